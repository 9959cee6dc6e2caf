//! The clock, the hooks and the loader that every POSIX system has.

use std::mem::ManuallyDrop;

use libloading::Library;
use libloading::os::unix;

/// `CLOCK_MONOTONIC` in nanoseconds, which callers can also read for themselves.
pub fn monotonic_ns() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec, and this clock always exists.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Runs `handler` in each child that is forked from now on. It must take no lock: the holder may be gone.
pub fn at_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: the library's code is never unmapped.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Runs `handler` at exit, before the handlers of the drivers that are loaded by now.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library's code is never unmapped.
    unsafe { libc::atexit(handler) };
}

/// Other threads run until the exit is over.
#[inline]
pub fn exit_has_ended_threads() -> bool {
    false
}

/// Only glibc tells an exit handler the status, so under another C library the exit takes its course.
#[cfg(not(target_env = "gnu"))]
pub fn cut_exit_short_if(_: fn() -> bool) {}

/// Whether the process has memory at all `len` bytes from `page`, which is the start of a page.
pub fn is_mapped(page: *mut u8, len: usize) -> bool {
    // SAFETY: an asynchronous sync changes nothing, and fails where the range is not mapped.
    unsafe { libc::msync(page.cast(), len, libc::MS_ASYNC) == 0 }
}

/// Loads a shared library, never to unload it. One that lacks a function of its own dependencies fails here, and not
/// in the middle of a call.
///
/// The library's initialisers are sound.
pub unsafe fn load_for_good(name: &str) -> Option<ManuallyDrop<Library>> {
    // SAFETY: passed on from the caller.
    let library = unsafe { unix::Library::open(Some(name), unix::RTLD_NOW) }.ok()?;
    Some(ManuallyDrop::new(library.into()))
}
