//! Commands that move bytes. Offsets and lengths are in bytes, and need no alignment.

use std::ffi::c_void;

use super::arguments::{array, bytes_mut};
use super::buffer::kfft_buffer;
use super::handles;
use super::queue::kfft_queue;
use super::status::{gate, kfft_status};
use crate::queue::Queue;

/// Copies `bytes` bytes from the caller's memory, at any offset, and is done with `src` when it returns. It may
/// wait for the queue's earlier commands, even on a non-blocking queue, if it has more than 4 MiB or the queue already
/// stages 64 MiB. Behind a semaphore that has no signal yet, the first limit is 32 MiB. For a transfer that never
/// waits, copy from a KFFT_MEMORY_HOST buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_write(
    queue: *mut kfft_queue,
    dst: *mut kfft_buffer,
    offset: u64,
    src: *const c_void,
    bytes: u64,
) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        let target = queue.sibling("dst", dst)?.view("dst", offset, bytes)?;
        // SAFETY: the caller's pointer.
        queue.object.write(&target, unsafe { array("src", src.cast(), bytes) }?)
    })
}

/// Copies `bytes` bytes to the caller's memory, from any offset, and returns when they are in `dst`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_read(
    queue: *mut kfft_queue,
    src: *mut kfft_buffer,
    offset: u64,
    dst: *mut c_void,
    bytes: u64,
) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        let source = queue.sibling("src", src)?.view("src", offset, bytes)?;
        // SAFETY: the caller's pointer.
        queue.object.read(&source, unsafe { bytes_mut("dst", dst, bytes) }?)
    })
}

/// Enqueues a copy between any two buffers, at any offsets. Overlapping ranges behave as in memmove.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_queue_copy(
    queue: *mut kfft_queue,
    src: *mut kfft_buffer,
    src_offset: u64,
    dst: *mut kfft_buffer,
    dst_offset: u64,
    bytes: u64,
) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        let (source, target) = (queue.sibling("src", src)?, queue.sibling("dst", dst)?);
        queue.object.copy(&source.view("src", src_offset, bytes)?, &target.view("dst", dst_offset, bytes)?)
    })
}

/// Enqueues a fill, at any offset, with a pattern of 1 to 256 bytes. `bytes` is a multiple of `pattern_bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_fill(
    queue: *mut kfft_queue,
    dst: *mut kfft_buffer,
    offset: u64,
    bytes: u64,
    pattern: *const c_void,
    pattern_bytes: u32,
) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        let target = queue.sibling("dst", dst)?.view("dst", offset, bytes)?;
        Queue::check_pattern(pattern_bytes.into(), bytes)?;
        // SAFETY: the caller's pointer.
        queue.object.fill(&target, unsafe { array("pattern", pattern.cast(), pattern_bytes.into()) }?)
    })
}

/// As kfft_queue_fill, with the pattern that `src` holds at `src_offset` when the command runs. It may lie in `dst`.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_queue_fill_from(
    queue: *mut kfft_queue,
    src: *mut kfft_buffer,
    src_offset: u64,
    pattern_bytes: u32,
    dst: *mut kfft_buffer,
    dst_offset: u64,
    bytes: u64,
) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        let (source, target) = (queue.sibling("src", src)?, queue.sibling("dst", dst)?);
        Queue::check_pattern(pattern_bytes.into(), bytes)?;
        let pattern = source.view("src", src_offset, pattern_bytes.into())?;
        queue.object.fill_from(&pattern, &target.view("dst", dst_offset, bytes)?)
    })
}
