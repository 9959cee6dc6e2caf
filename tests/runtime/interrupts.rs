//! The interrupt callback ends every kind of wait, and leaves the device usable.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::call;
use crate::support::*;

thread_local! {
    /// How many more questions get the answer "go on". None on threads that are not the test's.
    static PATIENCE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// `user` counts the questions on other threads.
unsafe extern "C" fn interrupt(user: *mut c_void) -> i32 {
    let Some(left) = PATIENCE.get() else {
        // SAFETY: the counter outlives the device.
        unsafe { &*user.cast::<AtomicU32>() }.fetch_add(1, Ordering::Relaxed);
        return 0;
    };
    PATIENCE.set(Some(left.wrapping_sub(1)));
    (left == 0).into()
}

#[test]
fn every_wait_can_be_interrupted_on_the_callers_thread_and_repeated() {
    const LEN: u64 = 40 * MIB;
    let strays = AtomicU32::new(0);
    let desc = kfft_device_desc {
        flags: KFFT_DEVICE_FORCE_STAGING,
        interrupt: Some(interrupt),
        interrupt_user: std::ptr::from_ref(&strays).cast_mut().cast(),
        ..Default::default()
    };
    let device = Device::with(desc).unwrap();
    let (pool, semaphore, other) = (device.host_pool(), device.semaphore(), device.queue());
    let (queue, buffer, ones) = (device.bounded_queue(0, 3, 0), pool.buffer(LEN), vec![1; LEN as usize]);
    let (mark, turn) = (Cell::new(0), Cell::new(0));
    let waits: [&dyn Fn() -> Outcome<()>; 9] = [
        &|| queue.finish(),
        &|| queue.elapsed(mark.get(), mark.get()).map(drop),
        &|| queue.set(&buffer, 1),
        &|| check(kfft_device_finish(device.raw, KFFT_FOREVER)),
        &|| semaphore.wait(turn.get(), KFFT_FOREVER),
        &|| buffer.mapped(|_| ()),
        &|| other.read(&buffer, LEN - 1, 1).map(drop),
        // These run on several threads, of which only the last meets the held command.
        &|| other.read(&buffer, 0, LEN).map(drop),
        &|| other.write(&buffer, 0, &ones),
    ];
    for (index, wait) in waits.iter().enumerate() {
        turn.set(turn.get() + 1);
        PATIENCE.set(Some(u32::MAX));
        other.set(&buffer, 1).and_then(|()| other.finish()).unwrap();
        queue
            .await_signal(&semaphore, turn.get())
            .and_then(|()| queue.fill(&buffer, 30 * MIB, 10 * MIB, &[1]))
            .unwrap();
        mark.set(queue.mark().unwrap());
        PATIENCE.set(Some(1));
        assert_fails(wait(), KFFT_ERROR_INTERRUPTED, &["interrupt"]);

        PATIENCE.set(Some(u32::MAX));
        let bystander = device.queue();
        assert_eq!(bystander.contents(&bystander.upload(&pool, &[5; 9])), [5; 9], "after wait {index}");
        semaphore.signal(turn.get()).and_then(|()| wait()).and_then(|()| queue.finish()).unwrap();
        assert_bytes(&other.contents(&buffer), &ones, index);
    }
    assert_eq!(strays.load(Ordering::Relaxed), 0);
}

#[test]
fn a_long_transfer_of_many_short_waits_can_be_interrupted() {
    /// Holds up each part of a transfer, on the thread that records it, so that all of them take long enough.
    unsafe extern "C" fn dawdle(_: *mut c_void, _: i32, line: *const std::ffi::c_char) {
        if text(line).starts_with("op ") {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
    unsafe extern "C" fn always(_: *mut c_void) -> i32 {
        1
    }
    take_turn();
    let desc = kfft_device_desc {
        flags: KFFT_DEVICE_FORCE_STAGING,
        log: Some(dawdle),
        log_level: KFFT_LOG_TRACE,
        interrupt: Some(always),
        ..Default::default()
    };
    let device = created(|out| call!(kfft_device_create(&desc, out))).unwrap();
    let pool = created(|out| call!(kfft_pool_create(device, std::ptr::null(), out))).unwrap();
    let queue = created(|out| call!(kfft_queue_create(device, std::ptr::null(), out))).unwrap();
    let buffer = created(|out| call!(kfft_buffer_create(pool, 128 * MIB, 0, out))).unwrap();
    let mut bytes = vec![1_u8; 128 * MIB as usize];
    let written = call!(kfft_queue_write(queue, buffer, 0, bytes.as_ptr().cast(), 128 * MIB));
    let read = call!(kfft_queue_read(queue, buffer, 0, bytes.as_mut_ptr().cast(), 128 * MIB));
    check(kfft_device_shutdown(device)).unwrap();
    [written, read].into_iter().for_each(|outcome| assert_fails(outcome, KFFT_ERROR_INTERRUPTED, &["interrupt"]));
}
