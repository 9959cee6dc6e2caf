//! MoltenVK's work depends on all memory that had a buffer when it was submitted.

use std::time::Duration;

use crate::stand_in::*;
use crate::support::*;

fn dedicated(pool: &Pool, bytes: usize) -> Buffer {
    Buffer::with_flags(pool, bytes, BufferFlags::DEDICATED).unwrap()
}

/// Submits work that uses only `buffer`.
fn start(queue: &Queue, buffer: &Buffer) {
    queue.touch(buffer);
    queue.submit().unwrap();
}

#[test]
fn memory_outlasts_work_that_never_used_it_and_nobody_waits() {
    Pose::apple().run(|device| {
        let (pool, queue) = (device.pool(), device.queue());
        let (busy, others) = (pool.buffer(256), Vec::from_iter((0..100).map(|_| dedicated(&pool, 64 * KIB))));
        stall();
        start(&queue, &busy);
        let (before, submissions) = (allocated_bytes(), seen().submissions);
        drop(others);
        assert_eq!((allocated_bytes(), seen().slept_ns), (before, 0));
        // A Metal queue blocks at 64 unfinished submissions.
        assert!(seen().submissions - submissions < 16);
        stall_for(Duration::ZERO);
        queue.finish().and_then(|()| queue.finish()).unwrap();
        assert_eq!(allocated_bytes(), before - 100 * 64 * KIB);
    });
}

#[test]
fn memory_goes_although_the_device_is_never_idle() {
    Pose::apple().run(|device| {
        let (pool, queue) = (device.pool(), device.queue());
        let (busy, other) = (pool.buffer(256), dedicated(&pool, 8 * MIB));
        stall();
        start(&queue, &busy);
        let before = allocated_bytes();
        drop(other);
        // The work so far finishes, and more follows.
        stall();
        start(&queue, &busy);
        pool.stats().unwrap();
        assert_eq!((allocated_bytes(), queue.held().0), (before - 8 * MIB, 1));
    });
}

#[test]
fn trimming_an_idle_device_frees_at_once_and_a_busy_one_does_not_wait() {
    Pose::apple().run(|device| {
        let (pool, queue, busy) = (device.pool(), device.queue(), device.pool().buffer(256));
        let before = allocated_bytes();
        drop(pool.buffer(8 * MIB));
        stall_for(Duration::from_millis(1));
        pool.trim(0).unwrap();
        assert_eq!(allocated_bytes(), before);
        drop(pool.buffer(8 * MIB));
        stall();
        start(&queue, &busy);
        pool.trim(0).unwrap();
        assert_eq!((allocated_bytes(), queue.held().0), (before + 8 * MIB, 1));
    });
}

#[test]
fn memory_that_only_waits_is_reclaimed_before_a_refusal() {
    for is_held in [false, true] {
        Pose::apple().with_heap(64 * MIB).run(|device| {
            let (pool, queue, semaphore) = (device.pool(), device.queue(), device.semaphore());
            let (busy, other) = (pool.buffer(256), dedicated(&pool, 40 * MIB));
            stall();
            start(&queue, &busy);
            if is_held {
                queue.wait_semaphore(&semaphore, 1).unwrap();
                start(&queue, &busy);
            }
            drop(other);
            let _next = dedicated(&pool, 40 * MIB);
            assert_fails(<Buffer>::new(&pool, 40 * MIB), Status::OutOfDeviceMemory, &[]);
            assert_eq!(queue.held().0 > 0, is_held);
        });
    }
}

#[test]
fn an_applications_work_keeps_memory_but_holds_no_call_up_for_good() {
    Pose::apple().with_heap(64 * MIB).take(|| {
        let mut application = Application::new();
        let device = application.adopt();
        let pool = device.pool();
        let other = dedicated(&pool, 40 * MIB);
        stall();
        // The stand-in takes no note of the wait in this.
        application.run(application.record(|_| ()));
        drop(other);
        assert_fails(<Buffer>::new(&pool, 40 * MIB), Status::OutOfDeviceMemory, &[]);
        assert!(Duration::from_nanos(seen().slept_ns) < Duration::from_secs(2));
        stall_for(Duration::ZERO);
        drop(pool.buffer(40 * MIB));
        stall_for(Duration::from_millis(500));
        application.run(application.record(|_| ()));
    });
}

#[cfg(feature = "fault-injection")]
#[test]
fn memory_stays_while_its_signal_cannot_be_submitted() {
    Pose::apple().run(|device| {
        let (pool, queue) = (device.pool(), device.queue());
        let (busy, other) = (pool.buffer(256), dedicated(&pool, 8 * MIB));
        start(&queue, &busy);
        let before = allocated_bytes();
        inject_faults(Some("vkQueueSubmit"), 0, 1, ash::vk::Result::ERROR_OUT_OF_HOST_MEMORY.as_raw());
        drop(other);
        assert_eq!((inject_faults(None, 0, 0, 0), allocated_bytes()), (1, before));
        pool.trim(0).unwrap();
        assert_eq!(allocated_bytes(), before - 8 * MIB);
    });
}

#[test]
fn other_drivers_free_at_once() {
    Pose::radeon().run(|device| {
        let (pool, queue) = (device.pool(), device.queue());
        let (busy, other) = (pool.buffer(256), dedicated(&pool, 8 * MIB));
        stall();
        start(&queue, &busy);
        let (before, submissions) = (allocated_bytes(), seen().submissions);
        drop(other);
        assert_eq!((allocated_bytes(), seen().submissions), (before - 8 * MIB, submissions));
    });
}
