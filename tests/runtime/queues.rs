//! Queues: bounds, deadlines, tickets, marks and batching. What needs a device that stands still is in `tests/faults`.

use std::time::{Duration, Instant};

use crate::call;
use crate::support::*;

fn flushed(queue: &Queue, timeout: Duration) -> Result<(usize, usize)> {
    queue.flush(timeout).map(|flushed| (flushed.commands, flushed.bytes))
}

#[test]
fn one_call_is_one_command_with_the_bytes_of_its_destination() {
    let device = TestDevice::open();
    let (buffer, queue) = (device.pool().buffer(1000), device.queue());
    let load = queue.load().unwrap();
    assert_eq!((load.nonblocking, load.max_commands, load.max_bytes), (false, 4096, usize::MAX));
    // These need zeroing, scratch and staging, none of which counts.
    queue.copy(&buffer, 0, &buffer, 1, 500).unwrap();
    queue.fill(&buffer, 1, 30, &[1, 2, 3]).unwrap();
    queue.write(&buffer, 0, &[1; 7]).unwrap();
    queue.mark().unwrap();
    assert_eq!(queue.held(), (4, 537));
    assert!(queue.load().unwrap().staged_bytes >= 7);
    assert_eq!(flushed(&queue, Duration::MAX), Ok((4, 537)));
    queue.contents(&buffer);
    assert_eq!(
        (queue.held(), queue.load().unwrap().staged_bytes, flushed(&queue, Duration::ZERO)),
        ((0, 0), 0, Ok((0, 0)))
    );
}

#[test]
fn a_full_non_blocking_queue_submits_and_refuses_with_the_bound_that_was_hit() {
    let device = TestDevice::open();
    let pool = device.pool();
    for (max_commands, max_bytes, status, words) in [
        (2, 1000, Status::QueueCommandLimit, ["max_commands", "2"]),
        (9, 250, Status::QueueByteLimit, ["max_bytes", "250"]),
    ] {
        let queue =
            Queue::builder().nonblocking(true).max_commands(max_commands).max_bytes(max_bytes).build(&device).unwrap();
        let load = queue.load().unwrap();
        assert_eq!((load.nonblocking, load.max_commands, load.max_bytes), (true, max_commands, max_bytes));
        let (buffer, lease) = (pool.buffer(100), <Buffer>::with_flags(&pool, 100, BufferFlags::UNINITIALIZED).unwrap());
        let commands: [&dyn Fn() -> Result<()>; 5] = [
            &|| queue.write(&lease, 0, &[2; 100]),
            &|| queue.fetch(&buffer, 0, 100).map(drop),
            &|| queue.copy(&buffer, 0, &lease, 0, 100),
            &|| queue.fill(&lease, 0, 100, &[2, 3]),
            &|| queue.fill_from(&buffer, 0, 4, &lease, 0, 100),
        ];
        for command in commands {
            (0..2).for_each(|_| queue.set(&buffer, 1).unwrap());
            let (ops, submissions) = (device.traced("op"), device.traced("submit"));
            assert_fails(command(), status, &words);
            assert_eq!((device.traced("op"), device.traced("submit")), (ops, submissions + 1));
            queue.finish().unwrap();
            assert_eq!((queue.held(), lease.info().unwrap().initialized), ((0, 0), false));
        }
    }
}

#[test]
fn a_command_above_the_byte_bound_is_always_refused() {
    let device = TestDevice::open();
    let buffer = device.pool().buffer(101);
    for nonblocking in [false, true] {
        let queue = Queue::builder().nonblocking(nonblocking).max_bytes(100).build(&device).unwrap();
        assert_fails(queue.set(&buffer, 1), Status::QueueByteLimit, &["101", "100"]);
        assert_fails(queue.fetch(&buffer, 0, 101), Status::QueueByteLimit, &["101", "100"]);
        assert_eq!(queue.fetch(&buffer, 1, 100).unwrap(), [0; 100]);
    }
}

#[test]
fn a_blocking_queue_makes_room_for_many_threads_and_stays_within_its_bounds() {
    let device = TestDevice::open();
    let buffer = device.pool().buffer(4 * 100 * 8);
    for (byte, max_commands, max_bytes) in [(1, 1, 0), (2, 100, 20)] {
        let queue = device.bounded_queue(max_commands, max_bytes);
        let fill_quarter = |quarter: usize| {
            for index in 0..100 {
                queue.fill(&buffer, (quarter * 100 + index) * 8, 8, &[byte]).unwrap();
                let load = queue.load().unwrap();
                assert!(load.commands <= load.max_commands && load.bytes <= load.max_bytes);
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|quarter| _ = scope.spawn(move || fill_quarter(quarter))));
        assert_eq!(device.queue().contents(&buffer), [byte; 3200]);
    }
}

#[test]
fn many_writes_stage_a_bounded_amount() {
    let device = TestDevice::open();
    let (buffer, queue) = (device.pool().buffer(4 * MIB), Queue::builder().nonblocking(true).build(&device).unwrap());
    let bytes = noise(1, 3 * MIB);
    let write_some = || {
        for _ in 0..15 {
            queue.write(&buffer, 0, &bytes).unwrap();
            assert!(queue.load().unwrap().staged_bytes <= 64 * MIB);
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(write_some)));
    assert_bytes(&queue.fetch(&buffer, 0, 3 * MIB).unwrap(), &bytes, "the buffer");
}

#[test]
fn past_the_deadline_new_work_is_refused_and_accepted_work_completes() {
    let device = TestDevice::open();
    let (buffer, queue) = (device.pool().buffer(8), device.queue());
    queue.set_deadline(Some(Instant::now() + Duration::from_secs(3600))).unwrap();
    queue.set(&buffer, 1).unwrap();
    // Only C's call takes the very number that the sentence gives.
    let deadline = kfft_now();
    Error::check(kfft_queue_set_deadline(queue.as_raw(), deadline)).unwrap();
    for refused in [queue.set(&buffer, 2), queue.write(&buffer, 0, &[2]), queue.fetch(&buffer, 0, 1).map(drop)] {
        assert_fails(refused, Status::Deadline, &[&deadline.to_string()]);
    }
    assert_eq!(flushed(&queue, Duration::MAX), Ok((1, 8)));
    queue.set_deadline(None).unwrap();
    assert_eq!(queue.contents(&buffer), [1; 8]);
}

#[test]
fn deadlines_are_on_the_systems_monotonic_clock() {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    let before = kfft_now();
    // SAFETY: the pointer is to a live timespec.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) }, 0);
    assert!((before..=kfft_now()).contains(&(now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64)));
}

#[test]
fn a_ticket_stands_for_the_commands_before_it() {
    let device = TestDevice::open();
    let (buffer, queue) = (device.pool().buffer(8), device.queue());
    queue.wait_timeout(queue.submit().unwrap(), Duration::ZERO).unwrap();
    queue.set(&buffer, 1).unwrap();
    let ticket = queue.submit().unwrap();
    assert_eq!(queue.submit(), Ok(ticket));
    queue.fill(&buffer, 0, 4, &[2]).unwrap();
    queue.wait(ticket).unwrap();
    assert_eq!((queue.wait_timeout(ticket, Duration::ZERO), queue.held()), (Ok(()), (1, 4)));
    let (future, other) = (ticket.as_raw() + 1, device.queue());
    assert_fails(
        Error::check(kfft_queue_wait(queue.as_raw(), future, 0)),
        Status::InvalidArgument,
        &["ticket", &future.to_string()],
    );
    assert_fails(
        Error::check(kfft_queue_wait_for(other.as_raw(), queue.as_raw(), future)),
        Status::InvalidArgument,
        &["ticket"],
    );
    queue.wait_for(&queue, ticket).unwrap();
    assert_eq!(queue.contents(&buffer), [2, 2, 2, 2, 1, 1, 1, 1]);
}

#[test]
fn commands_are_batched_into_few_submissions() {
    let device = TestDevice::open();
    let (buffer, queue) = (device.pool().buffer(4), device.queue());
    (0..1000).for_each(|round| queue.set(&buffer, round as u8).unwrap());
    assert!(device.traced("submit") > 0, "a long stream starts unasked");
    assert_eq!(queue.contents(&buffer), [999u32 as u8; 4]);
    assert!(device.traced("submit") <= 10);
}

#[test]
fn the_time_between_marks_adds_up_and_fits_the_hosts_clock() {
    let device = TestDevice::open();
    let (buffer, queue) = (device.pool().buffer(4 * MIB), device.queue());
    let start = Instant::now();
    let [first, second, third] = [1, 2, 3].map(|byte| queue.set(&buffer, byte).and_then(|()| queue.mark()).unwrap());
    let [whole, early, late] =
        [(first, third), (first, second), (second, third)].map(|(from, to)| queue.elapsed(from, to).unwrap());
    assert!(!early.is_zero() && !late.is_zero() && whole.abs_diff(early + late).as_nanos() <= 2);
    assert!(whole <= start.elapsed());
    assert_eq!(queue.elapsed(second, second), Ok(Duration::ZERO));
    assert_fails(queue.elapsed(third, first), Status::InvalidArgument, &["later"]);
    let future = returned(|ns| call!(kfft_queue_elapsed(queue.as_raw(), first.as_raw(), third.as_raw() + 1, ns)));
    assert_fails(future, Status::InvalidArgument, &["to is"]);
    let latest = (0..1022).map(|_| queue.mark().unwrap()).max().unwrap();
    assert!(queue.elapsed(second, latest).unwrap() >= late);
    assert_fails(queue.elapsed(first, latest), Status::InvalidArgument, &["from is", "1024"]);
}

#[test]
fn the_oldest_mark_that_is_kept_has_its_time_while_slots_are_reused() {
    let device = TestDevice::open();
    let queue = device.queue();
    let mut marks = Vec::from_iter((0..1023).map(|_| queue.mark().unwrap()));
    for oldest in 0..200 {
        let (from, to) = (marks[oldest], marks[1022]);
        let before = queue.elapsed(from, to).unwrap();
        marks.push(queue.mark().unwrap());
        assert!(queue.elapsed(from, marks[oldest + 1023]).unwrap() >= before);
        assert_eq!(queue.elapsed(from, to), Ok(before));
    }
}

#[test]
fn finishing_the_device_covers_unsubmitted_and_released_queues() {
    let device = TestDevice::open();
    let (pool, kept, released) = (device.pool(), device.queue(), device.queue());
    let buffers = [pool.buffer(KIB), pool.buffer(KIB)];
    kept.set(&buffers[0], 1).and_then(|()| released.set(&buffers[1], 2)).unwrap();
    drop((released, buffers));
    device.finish().unwrap();
    assert_eq!((kept.held(), pool.stats().unwrap().pending_bytes, device.traced("reached")), ((0, 0), 0, 2));
}
