//! Queues: their bounds, and waiting for them.

use std::sync::Arc;

use super::arguments::{Out, OutStruct, check_flags, descriptor, nonzero_or, sized_struct, timeout};
use super::device::kfft_device;
use super::handles::{self, Handle};
use super::status::{gate, kfft_status};
use crate::device::Device;
use crate::os;
use crate::queue::{Bounds, Queue};

/// An ordered, bounded stream of commands. Work that takes the device about 50 microseconds or more starts by itself.
/// Shorter commands are collected into batches, and begin at the latest when the queue is submitted, waited on, full or
/// released, or when another queue needs their results.
pub struct kfft_queue;

impl Handle for kfft_queue {
    type Object = Arc<Queue>;
}

/// A full queue refuses a command instead of waiting for room.
pub const KFFT_QUEUE_NONBLOCKING: u32 = 1;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_queue_desc {
    pub struct_size: u32,
    /// KFFT_QUEUE_ bits.
    pub flags: u32,
    /// A bound on the commands that are accepted and not yet complete. One call is one command. 0: 4096.
    pub max_commands: u64,
    /// A bound on the bytes of those commands' destinations. A single command above it is always refused. 0: none.
    pub max_bytes: u64,
}
sized_struct!(kfft_queue_desc, 24);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_queue_load {
    pub struct_size: u32,
    /// The queue's KFFT_QUEUE_ bits.
    pub flags: u32,
    /// Accepted and not yet complete.
    pub commands: u64,
    pub bytes: u64,
    /// The bounds in force; KFFT_UNLIMITED for none.
    pub max_commands: u64,
    pub max_bytes: u64,
    /// Pinned memory that holds the data of unfinished writes.
    pub staged_bytes: u64,
}
sized_struct!(kfft_queue_load, 48);

/// A NULL `desc` gives a blocking queue with the default bounds. Queues are spread over the device's hardware queues,
/// so one's transfers can overlap another's transforms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_create(
    device: *mut kfft_device,
    desc: *const kfft_queue_desc,
    out: *mut *mut kfft_queue,
) -> kfft_status {
    let make = |device: &Device| {
        // SAFETY: the caller's pointer.
        let desc = unsafe { descriptor(desc) }?;
        check_flags("flags", desc.flags, KFFT_QUEUE_NONBLOCKING)?;
        let bounds = Bounds {
            max_commands: nonzero_or(desc.max_commands, 4096),
            max_bytes: nonzero_or(desc.max_bytes, u64::MAX),
            blocking: desc.flags & KFFT_QUEUE_NONBLOCKING == 0,
        };
        Queue::new(&device.engine, bounds).map(Arc::new)
    };
    // SAFETY: the caller's pointer.
    gate(|| unsafe { handles::create_on(device, out, make) })
}

/// Starts all accepted commands. Unless `ticket` is NULL, it receives a number that stands for them on this queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_submit(queue: *mut kfft_queue, ticket: *mut u64) -> kfft_status {
    // SAFETY: the caller's pointer.
    let ticket = unsafe { Out::optional(ticket) };
    gate(|| handles::get("queue", queue)?.object.submit().map(|value| ticket.set(value)))
}

/// Waits for one of this queue's tickets. KFFT_ERROR_TIMEOUT means not yet; a timeout of 0 polls.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_queue_wait(queue: *mut kfft_queue, ticket: u64, timeout_ns: u64) -> kfft_status {
    gate(|| handles::get("queue", queue)?.object.wait(ticket, timeout(timeout_ns)))
}

/// Makes the later commands of `queue` wait, on the device, for a ticket of `other`. Commands that share bytes never
/// need this.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_queue_wait_for(queue: *mut kfft_queue, other: *mut kfft_queue, ticket: u64) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        queue.object.wait_for(&*queue.sibling("other", other)?, ticket)
    })
}

/// Submits, and waits for all commands so far. A timeout of 0 submits and polls.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_queue_finish(queue: *mut kfft_queue, timeout_ns: u64) -> kfft_status {
    gate(|| handles::get("queue", queue)?.object.finish(timeout(timeout_ns)))
}

/// As kfft_queue_finish, and on success reports the commands and bytes that were outstanding. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_flush(
    queue: *mut kfft_queue,
    timeout_ns: u64,
    commands: *mut u64,
    bytes: *mut u64,
) -> kfft_status {
    // SAFETY: the caller's pointers.
    let (commands, bytes) = unsafe { (Out::optional(commands), Out::optional(bytes)) };
    gate(|| {
        let drained = handles::get("queue", queue)?.object.flush(timeout(timeout_ns))?;
        commands.set(drained.commands);
        bytes.set(drained.bytes);
        Ok(())
    })
}

/// A snapshot of what the queue holds. It submits nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_get_load(queue: *mut kfft_queue, load: *mut kfft_queue_load) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        // SAFETY: the caller's pointer.
        let out = unsafe { OutStruct::new("load", load) }?;
        let (load, bounds) = (queue.object.load()?, queue.object.bounds());
        out.set(kfft_queue_load {
            struct_size: 0,
            flags: if bounds.blocking { 0 } else { KFFT_QUEUE_NONBLOCKING },
            commands: load.commands,
            bytes: load.bytes,
            max_commands: bounds.max_commands,
            max_bytes: bounds.max_bytes,
            staged_bytes: load.staged_bytes,
        });
        Ok(())
    })
}

/// CLOCK_MONOTONIC, or on Windows the performance counter, in nanoseconds.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_now() -> u64 {
    os::monotonic_ns()
}

/// From this time of kfft_now on, new commands get KFFT_ERROR_DEADLINE, and so do those that are waiting for room.
/// Accepted commands still complete. KFFT_FOREVER clears the deadline. Cheap enough to call before every command.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_queue_set_deadline(queue: *mut kfft_queue, deadline_ns: u64) -> kfft_status {
    gate(|| handles::get("queue", queue).map(|queue| queue.object.set_deadline(deadline_ns)))
}

/// Enqueues a command that notes the device's time once all earlier ones have finished. A queue keeps its latest 1024
/// marks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_mark(queue: *mut kfft_queue, mark: *mut u64) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        // SAFETY: the caller's pointer.
        unsafe { Out::new("mark", mark) }?.set(queue.object.mark()?);
        Ok(())
    })
}

/// Waits for the mark `to`, and gives the device time since the earlier mark `from`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_elapsed(queue: *mut kfft_queue, from: u64, to: u64, ns: *mut u64) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        // SAFETY: the caller's pointer.
        unsafe { Out::new("ns", ns) }?.set(queue.object.elapsed_ns(from, to)?);
        Ok(())
    })
}

/// Submits what the queue holds, which still completes.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_queue_release(queue: *mut kfft_queue) -> kfft_status {
    gate(|| handles::release(queue))
}
