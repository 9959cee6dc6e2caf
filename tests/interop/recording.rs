//! Transforms recorded into an application's command buffers, and scratch that the caller supplies.

use crate::call;
use crate::support::signals::*;
use crate::support::*;
use crate::wrapping::{COPIED, DIRECT};

/// A prime that takes several passes and tables on small workgroups.
const N: u64 = 5003;

#[test]
fn an_execution_outlives_all_else_and_records_without_compiling_or_submitting() {
    let mut application = Application::new();
    let device = application.adopt_with(small_workgroups(), |_| ()).unwrap();
    let (original, pool, queue) = (signal(1, 2 * N), device.pool(), device.queue());
    let expected = spectrum(&original, N);
    for usage in [DIRECT, COPIED] {
        let plan = device.plan_1d(2, N).unwrap();
        let info = plan.info(KFFT_FORWARD);
        let copies = if usage == COPIED { info.input_bytes + info.output_bytes + 1024 } else { 0 };
        let garbage = vec![0xff; (info.scratch_bytes + copies) as usize];
        let [input, output, scratch] = [(usage, &original), (usage, &vec![0; original.len()]), (DIRECT, &garbage)]
            .map(|(usage, contents)| application.buffer(usage, contents));
        let wrapped = [&input, &output, &scratch].map(|buffer| buffer.wrap(&device).unwrap());
        let desc = kfft_exec_desc { scratch: wrapped[2].raw, ..Default::default() };
        let execution = plan.execution(KFFT_FORWARD, &desc, &wrapped[0], &wrapped[1]).unwrap();
        drop((plan, wrapped));
        // Any tables that were let go are now overwritten.
        check(kfft_device_trim(device.raw)).unwrap();
        queue.set(&pool.buffer(MIB), 0xff).and_then(|()| queue.finish()).unwrap();
        drop(device.plan_1d(1, N + 8).unwrap());

        let before = (device.logged("compiling"), device.trace().len());
        let commands = application
            .record(|commands| (0..2).for_each(|_| call!(kfft_execution_record(execution.raw, commands)).unwrap()));
        assert_eq!((device.logged("compiling"), device.trace().len()), before);
        assert!(output.contents().iter().all(|&byte| byte == 0));
        application.run(commands);
        assert_accurate(&output.contents(), &expected);
        assert!(input.contents() == original && scratch.contents() != garbage);
    }
}

#[test]
fn pending_writes_and_owed_zeros_come_before_a_recording_and_never_after_it() {
    let mut application = Application::new();
    let device = application.adopt();
    let (pool, queue, plan) = (device.pool(), device.queue(), device.plan_1d(1, 64).unwrap());
    let (input, output) = (pool.buffer(512), pool.buffer_with(512, KFFT_BUFFER_EXPORTABLE).unwrap());
    let original = [signal(1, 32), vec![0; 256]].concat();
    queue.write(&input, 0, &original[..256]).unwrap();
    let execution = plan.execution(KFFT_FORWARD, &Default::default(), &input, &output).unwrap();
    application.run(application.record(|commands| call!(kfft_execution_record(execution.raw, commands)).unwrap()));
    assert_accurate(&queue.contents(&output), &spectrum(&original, 64));
    // Even where the host could read the memory, only a command on the queue follows the application's barriers.
    let before = device.traced("op");
    assert_eq!((queue.contents(&input), device.traced("op")), (original, before + 1));
    assert_fails(
        call!(kfft_execution_record(execution.raw, Default::default())),
        KFFT_ERROR_INVALID_ARGUMENT,
        &["commands"],
    );
}

#[test]
fn supplied_scratch_is_all_that_is_used_and_less_of_it_slices_the_batch() {
    let device = Device::with(small_workgroups()).unwrap();
    let (pool, queue, plan) = (device.pool(), device.queue(), device.plan_1d(4, N).unwrap());
    let (original, needed) = (signal(2, 4 * N), plan.info(KFFT_FORWARD).in_place_scratch_bytes);
    let (data, room) = (pool.buffer(original.len() as u64), pool.buffer(needed + 256));
    let run = |scratch: &Buffer, scratch_pool| {
        queue.write(&data, 0, &original).and_then(|()| queue.set(&room, 0xff)).unwrap();
        let (desc, before) =
            (kfft_exec_desc { scratch: scratch.raw, scratch_pool, ..Default::default() }, device.traced("op"));
        queue.execute(&plan, KFFT_FORWARD, &desc, &data, &data).map(|()| device.traced("op") - before)
    };
    let (no_pool, expected, passes) = (std::ptr::null_mut(), spectrum(&original, N), plan.info(KFFT_FORWARD).passes);
    for (bytes, slices) in [(needed, 1), (needed - 1, 2), (needed / 3, 4)] {
        assert_eq!(run(&room.view(16, bytes).unwrap(), no_pool), Ok(slices * passes as usize));
        assert_accurate(&queue.contents(&data), &expected);
        assert!(queue.read(&room, 16 + bytes, needed + 240 - bytes).unwrap().iter().all(|&byte| byte == 0xff));
    }
    let invalid = KFFT_ERROR_INVALID_ARGUMENT;
    assert_fails(run(&room.view(0, 1000).unwrap(), no_pool), invalid, &["scratch has 1000 bytes"]);
    assert_fails(run(&room.view(8, needed).unwrap(), no_pool), invalid, &["scratch", "multiple of 16"]);
    assert_fails(run(&data, no_pool), invalid, &["scratch overlaps"]);
    assert_fails(run(&room, pool.raw), invalid, &["both"]);
    assert_eq!(queue.contents(&data), original);
}
