//! Signals and waits, and what a wait ahead of its signal must not hold up.

use std::os::fd::AsFd;
use std::time::Duration;

use crate::call;
use crate::support::signals::*;
use crate::support::*;

const BRIEFLY: Duration = Duration::from_millis(20);

#[test]
fn a_signal_follows_the_queues_commands_without_a_submit() {
    let device = TestDevice::open();
    let (queue, semaphore, buffer) = (device.queue(), device.semaphore(), device.host_pool().buffer(MIB));
    let address = buffer.mapped(|bytes| bytes.as_ptr()).unwrap();
    assert_fails(semaphore.wait_timeout(1, Duration::ZERO), Status::Timeout, &["reach 1"]);
    queue.set(&buffer, 9).and_then(|()| queue.signal_semaphore(&semaphore, 5)).unwrap();
    semaphore.wait(5).unwrap();
    // SAFETY: the mapping lasts as long as the buffer, and the fill has finished.
    assert_eq!((unsafe { *address.add(MIB - 1) }, semaphore.value()), (9, Ok(5)));
}

#[test]
fn a_wait_holds_back_only_what_depends_on_it() {
    for flags in BOTH_TRANSFERS {
        let device = TestDevice::with_flags(flags);
        let (pool, semaphore) = (device.pool(), device.semaphore());
        let [held, dependent, free] = [(); 3].map(|()| device.queue());
        let (first, second, host) = (pool.buffer(MIB), pool.buffer(MIB), device.host_pool().buffer(MIB));
        held.wait_semaphore(&semaphore, 1).and_then(|()| held.set(&first, 1)).unwrap();
        dependent.copy(&first, 0, &second, 0, MIB).and_then(|()| dependent.copy(&second, 0, &host, 0, MIB)).unwrap();
        for queue in [&held, &dependent] {
            assert_fails(queue.finish_timeout(BRIEFLY), Status::Timeout, &[]);
        }

        // Tables, long transfers, trimming and transforms all go on.
        let (original, noise) = (signal(1, 700), noise(2, 3 * MIB));
        let data = free.upload(&pool, &original).unwrap();
        free.forward(&device.plan_1d(1, 700).unwrap(), &data, &data).unwrap();
        assert_accurate(&free.contents(&data), &spectrum(&original, 700));
        assert_bytes(&free.contents(&free.upload(&pool, &noise).unwrap()), &noise, flags);
        device.trim().and_then(|()| pool.trim(0)).unwrap();

        free.signal_semaphore(&semaphore, 1).unwrap();
        assert!(host.mapped(|bytes| bytes.iter().all(|&byte| byte == 1)).unwrap());
    }
}

#[test]
fn memory_behind_an_unsignalled_wait_is_not_reused() {
    let device = TestDevice::open();
    let (pool, semaphore) = (device.capped_pool(512), device.semaphore());
    let [held, dependent, free] = [(); 3].map(|()| device.queue());
    let (first, second) = (pool.buffer(256), pool.buffer(256));
    held.wait_semaphore(&semaphore, 1).and_then(|()| held.set(&first, 1)).unwrap();
    dependent.copy(&first, 0, &second, 0, 256).unwrap();
    drop((first, second));
    assert_eq!((pool.stats().unwrap().used_bytes, pool.stats().unwrap().pending_bytes), (0, 512));
    assert_fails(<Buffer>::new(&pool, 256), Status::PoolLimit, &[]);
    semaphore.signal(1).unwrap();
    let buffers = [pool.buffer(256), pool.buffer(256)];
    assert!(buffers.iter().all(|buffer| buffer.info().unwrap().reused && free.contents(buffer) == [0; 256]));
}

#[test]
fn queues_take_turns_through_waits_that_were_all_enqueued_first() {
    let device = TestDevice::open();
    let (pool, semaphore, queues) = (device.pool(), device.semaphore(), [device.queue(), device.queue()]);
    let (turns, replies, buffer) = (20, device.semaphore(), pool.buffer(20));
    for turn in 1..=turns {
        queues[0].wait_semaphore(&semaphore, turn).unwrap();
        queues[0]
            .fill(&buffer, turn as usize - 1, 1, &[turn as u8])
            .and_then(|()| queues[0].signal_semaphore(&replies, turn))
            .unwrap();
    }
    for turn in 1..=turns {
        queues[1]
            .wait_semaphore(&replies, turn - 1)
            .and_then(|()| queues[1].signal_semaphore(&semaphore, turn))
            .unwrap();
    }
    assert_eq!(queues[1].contents(&buffer), Vec::from_iter(1..=turns as u8));
}

#[test]
fn signals_must_rise_and_run_in_the_order_of_the_calls() {
    let device = TestDevice::open();
    let (start, semaphore, held, free) = (device.semaphore(), device.semaphore(), device.queue(), device.queue());
    let invalid = Status::InvalidArgument;
    semaphore.signal(3).unwrap();
    assert_fails(semaphore.signal(3), invalid, &["above 3"]);
    held.wait_semaphore(&start, 1).and_then(|()| held.signal_semaphore(&semaphore, 5)).unwrap();
    assert_fails(free.signal_semaphore(&semaphore, 4), invalid, &["above 5"]);
    assert_fails(semaphore.signal(9), invalid, &["yet to signal 5"]);
    for outcome in [
        free.signal_semaphore(&semaphore, u64::MAX),
        free.wait_semaphore(&semaphore, u64::MAX),
        semaphore.wait_timeout(u64::MAX, Duration::ZERO),
    ] {
        assert_fails(outcome, invalid, &["reaches only"]);
    }
    assert_eq!(free.held(), (0, 0));
    free.signal_semaphore(&semaphore, 6).unwrap();
    assert_fails(semaphore.wait_timeout(4, BRIEFLY), Status::Timeout, &[]);
    start.signal(1).and_then(|()| semaphore.wait(6)).unwrap();
}

#[test]
fn a_device_closes_although_a_signal_never_comes() {
    let device = TestDevice::open();
    let (queue, semaphore, buffer) = (device.queue(), device.semaphore(), device.pool().buffer(8));
    queue
        .set(&buffer, 1)
        .and_then(|()| queue.wait_semaphore(&semaphore, 1))
        .and_then(|()| queue.set(&buffer, 2))
        .unwrap();
    device.shutdown().unwrap();
    assert_eq!(device.traced("idle"), 1);
    assert_fails(queue.finish(), Status::InvalidHandle, &["released"]);
}

#[test]
fn the_calls_for_nt_handles_are_refused_and_name_those_for_descriptors() {
    let (device, mut handle) = (TestDevice::open(), std::ptr::dangling_mut());
    let semaphore = device.semaphore();
    let exported = call!(kfft_semaphore_export_handle(semaphore.as_raw(), &mut handle));
    assert_fails(exported, Status::Unsupported, &["Windows", "call kfft_semaphore_export,"]);
    let imported = created(|out| call!(kfft_semaphore_import_handle(device.as_raw(), handle, out)));
    assert_fails(imported, Status::Unsupported, &["Windows", "call kfft_semaphore_import,"]);
}

#[test]
fn an_exported_semaphore_orders_two_devices_or_is_refused() {
    let (device, other, input) = (TestDevice::open(), TestDevice::open(), std::io::stdin());
    // SAFETY: the descriptor is of a timeline semaphore, or the device refuses every one.
    let import = |fd| unsafe { Semaphore::import(&other, fd) };
    assert_fails(device.semaphore().export(), Status::InvalidArgument, &["KFFT_SEMAPHORE_EXPORTABLE"]);
    let own = Semaphore::exportable(&device);
    if !device.has(Features::SHARED_SEMAPHORES) {
        return [own, import(input.as_fd())]
            .into_iter()
            .for_each(|one| assert_fails(one, Status::Unsupported, &["semaphore_fd"]));
    }
    let (own, buffer) = (own.unwrap(), <Buffer>::with_flags(&device.pool(), MIB, BufferFlags::EXPORTABLE).unwrap());
    let (file, shared) = (own.export().unwrap(), buffer.export().unwrap());
    let theirs = import(file.as_fd()).unwrap();
    let (imported, first, second) = (other.import(&shared).unwrap(), device.queue(), other.queue());
    second.wait_semaphore(&theirs, 1).and_then(|()| second.fill(&imported, 1, MIB - 1, &[2])).unwrap();
    second.signal_semaphore(&theirs, 2).unwrap();
    first
        .set(&buffer, 1)
        .and_then(|()| first.signal_semaphore(&own, 1))
        .and_then(|()| first.wait_semaphore(&own, 2))
        .unwrap();
    assert_eq!(first.fetch(&buffer, 0, 3).unwrap(), [1, 2, 2]);
}

#[test]
fn a_finished_queue_has_signalled_so_its_semaphore_may_go_at_once() {
    let device = TestDevice::open();
    let (queue, kept) = (device.queue(), device.semaphore());
    for value in 1..1500 {
        queue.signal_semaphore(&device.semaphore(), 1).and_then(|()| queue.finish()).unwrap();
        queue.signal_semaphore(&kept, value).and_then(|()| queue.finish()).unwrap();
        assert_eq!(kept.value(), Ok(value));
    }
}

#[test]
fn a_long_write_behind_a_wait_returns_before_the_signal() {
    let device = TestDevice::open();
    let (held, other, semaphore, data) = (device.queue(), device.queue(), device.semaphore(), noise(1, 32 * MIB));
    let buffer = device.pool().buffer(32 * MIB);
    held.wait_semaphore(&semaphore, 1).and_then(|()| held.write(&buffer, 0, &data[1..])).unwrap();
    other.write(&buffer, 0, &data).and_then(|()| semaphore.signal(1)).unwrap();
    assert_bytes(&held.contents(&buffer), &data, "the later write");
}

#[test]
fn a_shutdown_ends_the_waits_that_nobody_can_end_any_more() {
    let device = TestDevice::open();
    let (queue, semaphore, buffer) = (device.bounded_queue(1, 0), device.semaphore(), device.pool().buffer(8));
    queue.wait_semaphore(&semaphore, 1).unwrap();
    std::thread::scope(|scope| {
        let waiters =
            [scope.spawn(|| queue.finish()), scope.spawn(|| semaphore.wait(1)), scope.spawn(|| queue.set(&buffer, 1))];
        assert_fails(device.finish_timeout(BRIEFLY), Status::Timeout, &[]);
        device.shutdown().unwrap();
        waiters.into_iter().for_each(|waiter| assert_fails(waiter.join().unwrap(), Status::InvalidHandle, &[]));
    });
}
