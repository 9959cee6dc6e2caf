//! Commands take effect in the order of the calls, and the checker notices when a trace does not show that.

use crate::support::*;

/// The traces of a read after a write, a write after a read and a write after a write, by one queue or by two.
/// The first command is not submitted before the second needs it, so no trace depends on timing.
fn traces_of_hazards(queue_count: usize) -> [Vec<String>; 3] {
    [(true, false), (false, true), (true, true)].map(|(first_writes, second_writes)| {
        let device = TestDevice::open();
        let (pool, queues) = (device.host_pool(), Vec::from_iter((0..queue_count).map(|_| device.queue())));
        let (shared, other) = (pool.buffer(200), pool.buffer(200));
        shared.mapped(|bytes| bytes.fill(1)).unwrap();
        let touch = |queue: &Queue, offset: usize, writes: bool| match writes {
            true => queue.fill(&shared, offset, 100, &[2]).unwrap(),
            false => queue.copy(&shared, offset, &other, offset, 100).unwrap(),
        };
        touch(&queues[0], 0, first_writes);
        touch(&queues[queue_count - 1], 96, second_writes);
        queues[queue_count - 1].finish().unwrap();
        assert_eq!(shared.mapped(|bytes| bytes[99]).unwrap(), 2);
        device.trace()
    })
}

/// Asserts that the checker accepts `trace`, and rejects it when any one line is changed as `edit` proposes.
#[track_caller]
fn assert_each_edit_fails(trace: &[String], edit: impl Fn(&str) -> Option<Vec<String>>) {
    assert!(ordering::check(trace).unwrap() > 0);
    let edits = Vec::from_iter(trace.iter().enumerate().filter_map(|(index, line)| Some((index, edit(line)?))));
    assert!(!edits.is_empty(), "nothing to change in {trace:#?}");
    for (index, replacement) in edits {
        let edited = [&trace[..index], &replacement, &trace[index + 1..]].concat();
        assert!(ordering::check(&edited).is_err(), "line {index} is not missed in {trace:#?}");
    }
}

#[test]
fn deleting_a_barrier_or_the_hosts_wait_fails_the_checker() {
    for trace in traces_of_hazards(1) {
        for event in ["barrier", "host-barrier", "submit", "reached"] {
            assert_each_edit_fails(&trace, |line| line.starts_with(event).then(Vec::new));
        }
    }
}

#[test]
fn deleting_a_wait_between_queues_fails_the_checker() {
    for trace in traces_of_hazards(2) {
        assert_each_edit_fails(&trace, |line| line.split_once(" wait=").map(|(submit, _)| vec![submit.into()]));
    }
}

#[test]
fn the_checker_rejects_a_wait_ahead_of_its_signal_an_early_free_and_unknown_lines() {
    let fault = |lines: &[&str]| ordering::check(&Vec::from_iter(lines.iter().map(|&line| line.into()))).unwrap_err();
    assert!(fault(&["submit queue=1 value=1 wait=2:1", "submit queue=2 value=1"]).contains("ahead"));
    assert!(fault(&["op queue=1 value=1 read=8+8", "submit queue=1 value=1", "host free=0+64"]).contains("ordered"));
    assert!(fault(&["op queue=1 value=1 write=8+8", "host read=8+1"]).contains("ordered"));
    assert!(fault(&["fence queue=1"]).contains("known"));
}

#[test]
fn commands_that_share_no_written_bytes_do_not_wait_for_each_other() {
    let device = TestDevice::open();
    let (pool, queues) = (device.pool(), [device.queue(), device.queue()]);
    let (source, target) = (queues[0].upload(&pool, &noise(1, 64)).unwrap(), pool.buffer(4 * 64));
    queues[0].finish().unwrap();
    for part in 0..4 {
        queues[part % 2].copy(&source, 0, &target, 64 * part, 64).unwrap();
    }
    queues.iter().for_each(|queue| queue.finish().unwrap());
    assert!(!device.trace().iter().any(|line| line.starts_with("barrier") || line.contains("wait=")));
    assert_eq!(queues[0].contents(&target), noise(1, 64).repeat(4));
}

#[test]
fn pattern_fills_on_different_queues_do_not_wait_for_each_other() {
    let device = TestDevice::open();
    let (buffer, queues) = (device.pool().buffer(600), [device.queue(), device.queue()]);
    queues[0].fill(&buffer, 0, 300, &[1, 2, 3]).unwrap();
    queues[1].fill(&buffer, 300, 300, &[4, 5, 6]).unwrap();
    queues[1].finish().unwrap();
    assert_eq!(queues[0].held(), (1, 300));
    assert_eq!(queues[1].fetch(&buffer, 297, 6).unwrap(), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn reused_memory_carries_its_last_use_to_its_next_owner() {
    let device = TestDevice::open();
    let (pool, elsewhere) = (device.capped_pool(KIB), device.pool());
    let (first, second) = (device.queue(), device.queue());
    let (old, copy) = (pool.buffer(KIB), elsewhere.buffer(KIB));
    first.set(&old, 5).unwrap();
    first.copy(&old, 0, &copy, 0, KIB).unwrap();
    drop(old);
    let new = pool.buffer(KIB);
    assert_eq!(
        (new.info().unwrap().reused, device.traced("submit")),
        (true, 0),
        "the last owner's work has not even started"
    );
    second.set(&new, 6).unwrap();
    assert_bytes(&second.contents(&new), &[6; KIB], "the next owner");
    assert_bytes(&second.contents(&copy), &[5; KIB], "the last owner");
}

#[test]
fn a_released_queue_still_orders_and_completes_its_work() {
    let device = TestDevice::open();
    let buffer = device.pool().buffer(1000);
    for round in 0..100 {
        device.queue().fill(&buffer, round, 1000 - round, &[round as u8]).unwrap();
    }
    assert_eq!(device.queue().contents(&buffer), Vec::from_iter((0..1000).map(|at: u32| at.min(99) as u8)));
}
