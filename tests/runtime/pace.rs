//! When work is submitted unasked. Pinned memory makes modest sizes count as long on every device.

use std::time::Duration;

use crate::support::signals::*;
use crate::support::*;

/// Polls without submitting. The limit only turns a hang into a failure.
fn await_completion(queue: &Queue) {
    let start = std::time::Instant::now();
    while queue.held().0 > 0 {
        assert!(start.elapsed().as_secs() < 120, "the work never started");
        std::thread::yield_now();
    }
}

#[test]
fn a_long_command_starts_at_once_and_those_behind_it_without_another_call() {
    let device = TestDevice::open();
    let (pool, queue, plan) = (device.host_pool(), device.queue(), device.plan_1d(2048, 256).unwrap());
    let [first, second] = [0; 2].map(|_| pool.buffer(4 * MIB));
    let word = pool.buffer(4);
    let kernel = device.kernel(&glsl("layout(binding = 0) buffer B { uint x[]; }; void main() { x[0] = 1; }")).unwrap();
    let commands: [&dyn Fn() -> Result<()>; 5] = [
        &|| queue.set(&first, 1),
        &|| queue.copy(&first, 0, &second, 0, 4 * MIB),
        &|| queue.forward(&plan, &first, &second),
        &|| queue.run(&kernel, Dispatch::new([1, 1, 1]).bind(0, 0, &second, Access::Write)),
        &|| queue.run(&kernel, Dispatch::new([60, 60, 60]).bind(0, 0, &word, Access::Write)),
    ];
    for command in commands {
        let before = device.traced("submit");
        command().unwrap();
        assert_eq!(device.traced("submit"), before + 1);
        await_completion(&queue);
    }
    for count in [2, 3, 40] {
        commands.iter().cycle().take(count).for_each(|command| command().unwrap());
        await_completion(&queue);
    }
}

#[test]
fn short_commands_start_once_they_add_up() {
    let device = TestDevice::open();
    let (buffer, queue) = (device.host_pool().buffer(256 * KIB), device.queue());
    (0..2).for_each(|_| queue.set(&buffer, 1).unwrap());
    assert_eq!(device.traced("submit"), 0);
    (0..38).for_each(|_| queue.set(&buffer, 1).unwrap());
    assert!((1..=10).contains(&device.traced("submit")));
}

#[test]
fn tiny_transforms_share_their_submissions() {
    let device = TestDevice::open();
    let (plan, queue) = (device.plan_1d(1, 64).unwrap(), device.queue());
    let (input, output) = (queue.upload(&device.pool(), &signal(1, 64)).unwrap(), device.pool().buffer(8 * 64));
    let before = device.traced("submit");
    (0..1000).for_each(|_| queue.forward(&plan, &input, &output).unwrap());
    assert!((1..=10).contains(&(device.traced("submit") - before)));
    assert_accurate(&queue.contents(&output), &spectrum(&signal(1, 64), 64));
}

#[test]
fn a_long_transform_fill_or_copy_is_cut_into_several_submissions() {
    // Three rows repeat, so a part that started at a wrong row would show.
    let (n, repeats) = (100, 40_001);
    let (rows, bytes) = (signal(1, 3 * n), 8 * 3 * n * repeats);
    let device = TestDevice::open();
    let (pool, queue, plan) = (device.host_pool(), device.queue(), device.plan_1d(3 * repeats, n).unwrap());
    let (data, copy) = (pool.buffer(2 * bytes), pool.buffer(bytes + 1));
    let submissions = |command: &dyn Fn() -> Result<()>| {
        let before = device.traced("submit");
        command().unwrap();
        assert_eq!(queue.flush(Duration::MAX).map(|flushed| flushed.commands <= 1), Ok(true));
        device.traced("submit") - before
    };
    assert!(submissions(&|| queue.set(&data, 9)) > 1);
    assert!(data.mapped(|bytes| bytes.iter().all(|&byte| byte == 9)).unwrap());

    data.mapped(|bytes| bytes.chunks_mut(rows.len()).for_each(|part| part.copy_from_slice(&rows))).unwrap();
    assert!(submissions(&|| queue.forward(&plan, &data, &data)) > 1);
    assert!(submissions(&|| queue.copy(&data, 0, &copy, 1, bytes)) > 1);
    let result = queue.fetch(&copy, 1, bytes).unwrap();
    assert_accurate(&result[..rows.len()], &spectrum(&rows, n));
    assert!(result.chunks(rows.len()).all(|part| *part == result[..rows.len()]));
    assert_bytes(&queue.fetch(&data, bytes, rows.len()).unwrap(), &rows, "the rows after the batch");
}

#[test]
fn all_parts_of_a_long_command_wait_for_a_signal() {
    let device = TestDevice::open();
    let (buffer, queue, semaphore) = (device.host_pool().buffer(256 * MIB), device.queue(), device.semaphore());
    let start = buffer.mapped(|bytes| bytes.as_ptr()).unwrap();
    queue.wait_semaphore(&semaphore, 1).and_then(|()| queue.set(&buffer, 3)).unwrap();
    assert_fails(queue.finish_timeout(Duration::from_millis(20)), Status::Timeout, &[]);
    // SAFETY: the mapping lasts as long as the buffer, and the fill is held back.
    assert_eq!([0, 256 * MIB - 1].map(|at| unsafe { *start.add(at) }), [0, 0]);
    semaphore.signal(1).unwrap();
    assert!(buffer.mapped(|bytes| bytes.iter().all(|&byte| byte == 3)).unwrap());
}

#[test]
fn tiny_reads_of_new_buffers_in_reused_memory_share_their_submissions() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    let sums = queue.upload(&pool, &[1; 1000]).unwrap();
    (0..1000).for_each(|at| queue.copy(&pool.buffer(256), 9, &sums, at, 1).unwrap());
    assert!(device.traced("submit") < 50);
    assert_eq!(queue.contents(&sums), [0; 1000]);
}

#[test]
fn work_still_starts_by_itself_after_bursts_that_were_awaited_at_once() {
    let device = TestDevice::open();
    let (buffer, queue) = (device.host_pool().buffer(2 * MIB), device.queue());
    for round in 0..20 {
        queue.set(&buffer, 1).and_then(|()| queue.mark()).and_then(|_| queue.finish()).unwrap();
        queue.set(&buffer, round).unwrap();
        await_completion(&queue);
        assert_eq!(queue.fetch(&buffer, MIB, 1).unwrap(), [round]);
    }
}
