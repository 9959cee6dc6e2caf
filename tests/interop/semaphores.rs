//! Signals and waits, and what a wait ahead of its signal must not hold up.

use std::os::fd::{FromRawFd, OwnedFd};

use crate::call;
use crate::support::signals::*;
use crate::support::*;

const BRIEFLY: u64 = 20_000_000;

#[test]
fn a_signal_follows_the_queues_commands_without_a_submit() {
    let device = Device::open();
    let (queue, semaphore, buffer) = (device.queue(), device.semaphore(), device.host_pool().buffer(MIB));
    let address = buffer.mapped(|bytes| bytes.as_ptr()).unwrap();
    assert_fails(semaphore.wait(1, 0), KFFT_ERROR_TIMEOUT, &["reach 1"]);
    queue.set(&buffer, 9).and_then(|()| queue.signal(&semaphore, 5)).unwrap();
    semaphore.wait(5, KFFT_FOREVER).unwrap();
    // SAFETY: the mapping lasts as long as the buffer, and the fill has finished.
    assert_eq!((unsafe { *address.add(MIB as usize - 1) }, semaphore.value()), (9, Ok(5)));
}

#[test]
fn a_wait_holds_back_only_what_depends_on_it() {
    for flags in [0, KFFT_DEVICE_FORCE_STAGING] {
        let device = Device::with_flags(flags);
        let (pool, semaphore) = (device.pool(), device.semaphore());
        let [held, dependent, free] = [(); 3].map(|()| device.queue());
        let (first, second, host) = (pool.buffer(MIB), pool.buffer(MIB), device.host_pool().buffer(MIB));
        held.await_signal(&semaphore, 1).and_then(|()| held.set(&first, 1)).unwrap();
        dependent.copy(&first, 0, &second, 0, MIB).and_then(|()| dependent.copy(&second, 0, &host, 0, MIB)).unwrap();
        for queue in [&held, &dependent] {
            assert_fails(queue.finish_within(BRIEFLY), KFFT_ERROR_TIMEOUT, &[]);
        }

        // Tables, long transfers, trimming and transforms all go on.
        let (original, noise) = (signal(1, 700), noise(2, 3 * MIB));
        let data = free.upload(&pool, &original);
        free.fft(&device.plan_1d(1, 700).unwrap(), KFFT_FORWARD, &data, &data).unwrap();
        assert_accurate(&free.contents(&data), &spectrum(&original, 700));
        assert_bytes(&free.contents(&free.upload(&pool, &noise)), &noise, flags);
        check(kfft_device_trim(device.raw)).and_then(|()| pool.trim(0)).unwrap();

        free.signal(&semaphore, 1).unwrap();
        assert!(host.mapped(|bytes| bytes.iter().all(|&byte| byte == 1)).unwrap());
    }
}

#[test]
fn memory_behind_an_unsignalled_wait_is_not_reused() {
    let device = Device::open();
    let (pool, semaphore) = (device.capped_pool(512), device.semaphore());
    let [held, dependent, free] = [(); 3].map(|()| device.queue());
    let (first, second) = (pool.buffer(256), pool.buffer(256));
    held.await_signal(&semaphore, 1).and_then(|()| held.set(&first, 1)).unwrap();
    dependent.copy(&first, 0, &second, 0, 256).unwrap();
    drop((first, second));
    assert_eq!((pool.stats().used_bytes, pool.stats().pending_bytes), (0, 512));
    assert_fails(pool.buffer_with(256, 0), KFFT_ERROR_POOL_LIMIT, &[]);
    semaphore.signal(1).unwrap();
    let buffers = [pool.buffer(256), pool.buffer(256)];
    assert!(buffers.iter().all(|buffer| buffer.info().reused == 1 && free.contents(buffer) == [0; 256]));
}

#[test]
fn queues_take_turns_through_waits_that_were_all_enqueued_first() {
    let device = Device::open();
    let (pool, semaphore, queues) = (device.pool(), device.semaphore(), [device.queue(), device.queue()]);
    let (turns, replies, buffer) = (20, device.semaphore(), pool.buffer(20));
    for turn in 1..=turns {
        queues[0].await_signal(&semaphore, turn).unwrap();
        queues[0].fill(&buffer, turn - 1, 1, &[turn as u8]).and_then(|()| queues[0].signal(&replies, turn)).unwrap();
    }
    for turn in 1..=turns {
        queues[1].await_signal(&replies, turn - 1).and_then(|()| queues[1].signal(&semaphore, turn)).unwrap();
    }
    assert_eq!(queues[1].contents(&buffer), Vec::from_iter(1..=turns as u8));
}

#[test]
fn signals_must_rise_and_run_in_the_order_of_the_calls() {
    let device = Device::open();
    let (start, semaphore, held, free) = (device.semaphore(), device.semaphore(), device.queue(), device.queue());
    let invalid = KFFT_ERROR_INVALID_ARGUMENT;
    semaphore.signal(3).unwrap();
    assert_fails(semaphore.signal(3), invalid, &["above 3"]);
    held.await_signal(&start, 1).and_then(|()| held.signal(&semaphore, 5)).unwrap();
    assert_fails(free.signal(&semaphore, 4), invalid, &["above 5"]);
    assert_fails(semaphore.signal(9), invalid, &["yet to signal 5"]);
    for outcome in
        [free.signal(&semaphore, u64::MAX), free.await_signal(&semaphore, u64::MAX), semaphore.wait(u64::MAX, 0)]
    {
        assert_fails(outcome, invalid, &["reaches only"]);
    }
    assert_eq!(free.held(), (0, 0));
    free.signal(&semaphore, 6).unwrap();
    assert_fails(semaphore.wait(4, BRIEFLY), KFFT_ERROR_TIMEOUT, &[]);
    start.signal(1).and_then(|()| semaphore.wait(6, KFFT_FOREVER)).unwrap();
}

#[test]
fn a_device_closes_although_a_signal_never_comes() {
    let device = Device::open();
    let (queue, semaphore, buffer) = (device.queue(), device.semaphore(), device.pool().buffer(8));
    queue
        .set(&buffer, 1)
        .and_then(|()| queue.await_signal(&semaphore, 1))
        .and_then(|()| queue.set(&buffer, 2))
        .unwrap();
    device.shut_down();
    assert_eq!(device.traced("idle"), 1);
    assert_fails(queue.finish(), KFFT_ERROR_INVALID_HANDLE, &["released"]);
}

#[test]
fn an_exported_semaphore_orders_two_devices_or_is_refused() {
    let (device, other) = (Device::open(), Device::open());
    let import = |fd| other.child(kfft_semaphore_release, |out| call!(kfft_semaphore_import(other.raw, fd, out)));
    let export = |semaphore: &Semaphore| returned(|fd| call!(kfft_semaphore_export(semaphore.raw, fd)));
    assert_fails(export(&device.semaphore()), KFFT_ERROR_INVALID_ARGUMENT, &["KFFT_SEMAPHORE_EXPORTABLE"]);
    let own = device.semaphore_with(KFFT_SEMAPHORE_EXPORTABLE);
    if !device.has(KFFT_FEATURE_SHARED_SEMAPHORES) {
        return [own, import(0)]
            .into_iter()
            .for_each(|one| assert_fails(one, KFFT_ERROR_UNSUPPORTED, &["semaphore_fd"]));
    }
    let (own, buffer) = (own.unwrap(), device.pool().buffer_with(MIB, KFFT_BUFFER_EXPORTABLE).unwrap());
    let (fd, (shared, _memory)) = (export(&own).unwrap(), buffer.export().unwrap());
    // SAFETY: the descriptor is the caller's.
    let (_file, theirs) = (unsafe { OwnedFd::from_raw_fd(fd) }, import(fd).unwrap());
    let (imported, first, second) = (other.import(&shared).unwrap(), device.queue(), other.queue());
    second.await_signal(&theirs, 1).and_then(|()| second.fill(&imported, 1, MIB - 1, &[2])).unwrap();
    second.signal(&theirs, 2).unwrap();
    first.set(&buffer, 1).and_then(|()| first.signal(&own, 1)).and_then(|()| first.await_signal(&own, 2)).unwrap();
    assert_eq!(first.read(&buffer, 0, 3).unwrap(), [1, 2, 2]);
}

#[test]
fn a_finished_queue_has_signalled_so_its_semaphore_may_go_at_once() {
    let device = Device::open();
    let (queue, kept) = (device.queue(), device.semaphore());
    for value in 1..1500 {
        queue.signal(&device.semaphore(), 1).and_then(|()| queue.finish()).unwrap();
        queue.signal(&kept, value).and_then(|()| queue.finish()).unwrap();
        assert_eq!(kept.value(), Ok(value));
    }
}

#[test]
fn a_long_write_behind_a_wait_returns_before_the_signal() {
    let device = Device::open();
    let (held, other, semaphore, data) = (device.queue(), device.queue(), device.semaphore(), noise(1, 32 * MIB));
    let buffer = device.pool().buffer(32 * MIB);
    held.await_signal(&semaphore, 1).and_then(|()| held.write(&buffer, 0, &data[1..])).unwrap();
    other.write(&buffer, 0, &data).and_then(|()| semaphore.signal(1)).unwrap();
    assert_bytes(&held.contents(&buffer), &data, "the later write");
}

#[test]
fn a_shutdown_ends_the_waits_that_nobody_can_end_any_more() {
    let device = Device::open();
    let (queue, semaphore, buffer) = (device.bounded_queue(0, 1, 0), device.semaphore(), device.pool().buffer(8));
    queue.await_signal(&semaphore, 1).unwrap();
    std::thread::scope(|scope| {
        let waiters = [
            scope.spawn(|| queue.finish()),
            scope.spawn(|| semaphore.wait(1, KFFT_FOREVER)),
            scope.spawn(|| queue.set(&buffer, 1)),
        ];
        assert_fails(check(kfft_device_finish(device.raw, BRIEFLY)), KFFT_ERROR_TIMEOUT, &[]);
        device.shut_down();
        waiters.into_iter().for_each(|waiter| assert_fails(waiter.join().unwrap(), KFFT_ERROR_INVALID_HANDLE, &[]));
    });
}
