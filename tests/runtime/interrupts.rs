//! The interrupt callback ends every kind of wait, and leaves the device usable.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use crate::support::*;

thread_local! {
    /// How many more questions get the answer "go on". None on threads that are not the test's.
    static PATIENCE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// The questions on threads that are not the test's.
static STRAYS: AtomicU32 = AtomicU32::new(0);

fn interrupt() -> bool {
    let Some(left) = PATIENCE.get() else {
        STRAYS.fetch_add(1, Ordering::Relaxed);
        return false;
    };
    PATIENCE.set(Some(left.wrapping_sub(1)));
    left == 0
}

#[test]
fn every_wait_can_be_interrupted_on_the_callers_thread_and_repeated() {
    const LEN: usize = 40 * MIB;
    let device = TestDevice::with(profile::builder().flags(DeviceFlags::FORCE_STAGING).interrupt(interrupt)).unwrap();
    let (pool, semaphore, other) = (device.host_pool(), device.semaphore(), device.queue());
    let (queue, buffer, ones) = (device.bounded_queue(3, 0), pool.buffer(LEN), vec![1; LEN]);
    let (mark, turn) = (Cell::new(queue.mark().unwrap()), Cell::new(0));
    queue.finish().unwrap();
    let waits: [&dyn Fn() -> Result<()>; 9] = [
        &|| queue.finish(),
        &|| queue.elapsed(mark.get(), mark.get()).map(drop),
        &|| queue.set(&buffer, 1),
        &|| device.finish(),
        &|| semaphore.wait(turn.get()),
        &|| buffer.mapped(|_| ()),
        &|| other.fetch(&buffer, LEN - 1, 1).map(drop),
        // These run on several threads, of which only the last meets the held command.
        &|| other.fetch(&buffer, 0, LEN).map(drop),
        &|| other.write(&buffer, 0, &ones),
    ];
    for (index, wait) in waits.iter().enumerate() {
        turn.set(turn.get() + 1);
        PATIENCE.set(Some(u32::MAX));
        other.set(&buffer, 1).and_then(|()| other.finish()).unwrap();
        queue
            .wait_semaphore(&semaphore, turn.get())
            .and_then(|()| queue.fill(&buffer, 30 * MIB, 10 * MIB, &[1]))
            .unwrap();
        mark.set(queue.mark().unwrap());
        PATIENCE.set(Some(1));
        assert_fails(wait(), Status::Interrupted, &["interrupt"]);

        PATIENCE.set(Some(u32::MAX));
        let bystander = device.queue();
        assert_eq!(bystander.contents(&bystander.upload(&pool, &[5; 9]).unwrap()), [5; 9], "after wait {index}");
        semaphore.signal(turn.get()).and_then(|()| wait()).and_then(|()| queue.finish()).unwrap();
        assert_bytes(&other.contents(&buffer), &ones, index);
    }
    assert_eq!(STRAYS.load(Ordering::Relaxed), 0);
}

#[test]
fn a_long_transfer_of_many_short_waits_can_be_interrupted() {
    /// Holds up each part of a transfer, on the thread that records it, so that all of them take long enough.
    fn dawdle(_: LogLevel, line: &str) {
        if line.starts_with("op ") {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    take_turn();
    let builder = Device::builder().flags(DeviceFlags::FORCE_STAGING).log(LogLevel::Trace, dawdle).interrupt(|| true);
    let device = &builder.open().unwrap();
    let (queue, buffer, mut bytes) = (device.queue(), device.pool().buffer(128 * MIB), vec![1; 128 * MIB]);
    let (written, read) = (queue.write(&buffer, 0, &bytes), queue.read(&buffer, 0, &mut bytes));
    device.shutdown().unwrap();
    [written, read].into_iter().for_each(|outcome| assert_fails(outcome, Status::Interrupted, &["interrupt"]));
}
