//! The library's own work, and its own memory, order no commands that the caller left independent.

use std::time::Duration;

use crate::support::signals::*;
use crate::support::*;

/// Only turns a deadlock into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// The numbers by which the trace knows these new queues.
fn ids<const N: usize>(device: &TestDevice, queues: [&Queue; N]) -> [String; N] {
    queues.map(|queue| {
        queue.mark().unwrap();
        let line = device.trace().into_iter().rfind(|line| line.starts_with("op ")).unwrap();
        line.split([' ', '=']).nth(2).unwrap().into()
    })
}

/// Whether anything, on any stream, has waited for this queue.
fn was_awaited(device: &TestDevice, id: &str) -> bool {
    device.trace().iter().any(|line| line.contains(&format!(" wait={id}:")))
}

/// Reads the first buffer, and writes the second.
type Read<'a> = &'a dyn Fn(&Queue, &Buffer, &Buffer) -> Result<()>;

#[test]
fn a_second_reader_of_a_new_buffer_can_give_the_signal_that_the_first_waits_for() {
    for flags in BOTH_TRANSFERS {
        let device = TestDevice::with_flags(flags);
        let (pool, host, plan) = (device.pool(), device.host_pool(), device.plan_1d(1, 64).unwrap());
        let reading =
            "layout(binding = 0) readonly buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };";
        let kernel = device.kernel(&glsl(&format!("{reading} void main() {{ b[0] = a[1]; }}"))).unwrap();
        let reads: [Read; 5] = [
            &|queue, new, out| queue.copy(new, 0, out, 0, 2 * MIB),
            &|queue, new, out| queue.fill_from(new, 0, 4, out, 0, 512),
            &|queue, new, out| queue.forward(&plan, new, out),
            &|queue, new, out| queue.convolve(&plan, new, out, out),
            &|queue, new, out| {
                queue.run(&kernel, Dispatch::new([1; 3]).bind(0, 0, new, Access::Read).bind(0, 1, out, Access::Write))
            },
        ];
        for (read, source) in reads.iter().flat_map(|read| [(read, &pool), (read, &host)]) {
            let (first, second, semaphore) = (device.queue(), device.queue(), device.semaphore());
            let outputs = [&first, &second].map(|queue| queue.upload(&pool, &vec![1; 2 * MIB]).unwrap());
            second.set(&source.buffer(2 * MIB), 0xff).unwrap();
            let new = source.buffer(2 * MIB);
            first.wait_semaphore(&semaphore, 1).and_then(|()| read(&first, &new, &outputs[0])).unwrap();
            read(&second, &new, &outputs[1]).and_then(|()| second.finish_timeout(PATIENCE)).unwrap();
            assert_eq!(second.fetch(&new, MIB, 4).unwrap(), [0; 4]);
            second.signal_semaphore(&semaphore, 1).and_then(|()| first.finish_timeout(PATIENCE)).unwrap();
            outputs.iter().for_each(|output| assert_eq!(floats(&first.fetch(output, 0, 4).unwrap()), [0.0]));
        }
    }
}

#[test]
fn readers_of_new_buffers_wait_neither_for_each_other_nor_for_the_past_of_other_buffers() {
    let device = TestDevice::open();
    let (queues, pools) = ([0; 3].map(|_| device.queue()), [device.pool(), device.pool()]);
    let [previous, first, second] = &queues;
    let [_, first_id, second_id] = ids(&device, queues.each_ref());
    previous.touch(&pools[0].buffer(256));
    let (reused, fresh, sink) = (pools[0].buffer(256), pools[1].buffer(256), pools[1].buffer(1024));
    first.copy(&reused, 0, &sink, 0, 256).and_then(|()| first.copy(&fresh, 0, &sink, 256, 256)).unwrap();
    second.copy(&fresh, 0, &sink, 512, 256).and_then(|()| second.finish()).unwrap();
    assert!(!was_awaited(&device, &first_id) && !was_awaited(&device, &second_id));
    assert_eq!(first.contents(&sink), [0; 1024]);
}

#[test]
fn the_librarys_scratch_does_not_order_queues() {
    let device = TestDevice::with(small_workgroups()).unwrap();
    let (pool, queues, n) = (device.pool(), [device.queue(), device.queue()], 5003);
    let (plan, ids) = (device.plan_1d(1, n).unwrap(), ids(&device, queues.each_ref()));
    assert!(plan.info(Operation::Forward).unwrap().in_place_scratch_bytes > 0);
    let buffers = queues.each_ref().map(|queue| queue.upload(&pool, &signal(1, n + 1)).unwrap());
    for (queue, buffer) in queues.iter().zip(&buffers) {
        queue.copy(buffer, 8, buffer, 0, 8 * n).unwrap();
    }
    for (queue, buffer) in queues.iter().zip(&buffers) {
        queue.forward(&plan, buffer, buffer).unwrap();
    }
    let expected = spectrum(&signal(1, n + 1)[8..], n);
    for (queue, buffer) in queues.iter().zip(&buffers) {
        assert_accurate(&queue.fetch(buffer, 0, 8 * n).unwrap(), &expected);
    }
    assert!(!ids.iter().any(|id| was_awaited(&device, id)));
}

#[test]
fn a_new_plans_tables_do_not_wait_for_the_users_of_an_old_plan() {
    let device = TestDevice::with(profile::builder().cache_entries(1)).unwrap();
    let (pool, queues) = (device.pool(), [device.queue(), device.queue()]);
    let [old_user, _] = ids(&device, queues.each_ref());
    let buffers = queues.each_ref().map(|queue| queue.upload(&pool, &signal(1, 512)).unwrap());
    queues[0].forward(&device.plan_1d(1, 512).unwrap(), &buffers[0], &buffers[0]).unwrap();
    for n in [500, 480, 450] {
        queues[1].forward(&device.plan_1d(1, n).unwrap(), &buffers[1], &buffers[1]).unwrap();
    }
    queues[1].finish().unwrap();
    assert!(!was_awaited(&device, &old_user));
    assert_accurate(&queues[0].contents(&buffers[0]), &spectrum(&signal(1, 512), 512));
}
