//! Transforms recorded into an application's command buffers, and scratch that the caller supplies.

use kestrelfft_verify::reference::{Expected, Inputs};
use kestrelfft_verify::trial::plan_builder;
use kestrelfft_verify::{Layouts, error_bound};

use crate::call;
use crate::support::linked::linked;
use crate::support::signals::*;
use crate::support::*;
use crate::wrapping::{COPIED, DIRECT};

/// A prime that takes several passes and tables on small workgroups.
const N: usize = 5003;

fn record(execution: &Execution, commands: ash::vk::CommandBuffer) {
    // SAFETY: the application is recording, and runs the commands while the execution lives.
    unsafe { execution.record(commands) }.unwrap();
}

#[test]
fn an_execution_outlives_all_else_and_records_without_compiling_or_submitting() {
    let mut application = Application::new();
    let device = application.adopt_with(small_workgroups()).unwrap();
    let (original, pool, queue) = (signal(1, 2 * N), device.pool(), device.queue());
    let expected = spectrum(&original, N);
    for usage in [DIRECT, COPIED] {
        let plan = device.plan_1d(2, N).unwrap();
        let info = plan.info(Operation::Forward).unwrap();
        let copies = if usage == COPIED { info.input_bytes + info.output_bytes + 1024 } else { 0 };
        let garbage = vec![0xff; info.scratch_bytes + copies];
        let [input, output, scratch] = [(usage, &original), (usage, &vec![0; original.len()]), (DIRECT, &garbage)]
            .map(|(usage, contents)| application.buffer(usage, contents));
        let wrapped = [&input, &output, &scratch].map(|buffer| buffer.wrap(&device).unwrap());
        let arguments = Arguments::new(&wrapped[0], &wrapped[1]).scratch(&wrapped[2]);
        let execution = Execution::new(&plan, Operation::Forward, &arguments).unwrap();
        drop((plan, wrapped));
        // Any tables that were let go are now overwritten.
        device.trim().unwrap();
        queue.set(&pool.buffer(MIB), 0xff).and_then(|()| queue.finish()).unwrap();
        drop(device.plan_1d(1, N + 8).unwrap());

        let before = (device.logged("compiling"), device.trace().len());
        let commands = application.record(|commands| (0..2).for_each(|_| record(&execution, commands)));
        assert_eq!((device.logged("compiling"), device.trace().len()), before);
        assert!(output.contents().iter().all(|&byte| byte == 0));
        application.run(commands);
        assert_accurate(&output.contents(), &expected);
        assert!(input.contents() == original && scratch.contents() != garbage);
    }
}

#[test]
fn a_relay_is_right_at_each_replay() {
    let mut application = Application::new();
    let device = application.adopt_with(Device::builder().max_shared_bytes(16384).max_threads(128)).unwrap();
    let problem = linked(&device, "c2c:f32:128x128", "relay");
    let (plan, layouts) = (plan_builder(&problem).build(&device).unwrap(), Layouts::planned(&problem));
    let (pool, queue) = (device.pool(), device.queue());
    let [input, output] = [(); 2].map(|()| pool.buffer(layouts.input.bytes()));
    let execution = Execution::new(&plan, Operation::Forward, &Arguments::new(&input, &output)).unwrap();
    for seed in 0..3 {
        let original = signal(seed, problem.points());
        queue.write(&input, 0, &original).and_then(|()| queue.finish()).unwrap();
        application.run(application.record(|commands| (0..2).for_each(|_| record(&execution, commands))));
        let expected = Expected::new(&problem, &layouts, Inputs { input: &original, filter: &[], window: &[] });
        assert!(expected.deviation(&layouts.output, &queue.contents(&output)).relative() <= error_bound(&problem));
    }
}

#[test]
fn pending_writes_and_owed_zeros_come_before_a_recording_and_never_after_it() {
    let mut application = Application::new();
    let device = application.adopt();
    let (pool, queue, plan) = (device.pool(), device.queue(), device.plan_1d(1, 64).unwrap());
    let (input, output) = (pool.buffer(512), <Buffer>::with_flags(&pool, 512, BufferFlags::EXPORTABLE).unwrap());
    let original = [signal(1, 32), vec![0; 256]].concat();
    queue.write(&input, 0, &original[..256]).unwrap();
    let execution = Execution::new(&plan, Operation::Forward, &Arguments::new(&input, &output)).unwrap();
    application.run(application.record(|commands| record(&execution, commands)));
    assert_accurate(&queue.contents(&output), &spectrum(&original, 64));
    // Even where the host could read the memory, only a command on the queue follows the application's barriers.
    let before = device.traced("op");
    assert_eq!((queue.contents(&input), device.traced("op")), (original, before + 1));
    assert_fails(
        call!(kfft_execution_record(execution.as_raw(), Default::default())),
        Status::InvalidArgument,
        &["commands"],
    );
}

#[test]
fn supplied_scratch_is_all_that_is_used_and_less_of_it_slices_the_batch() {
    let device = TestDevice::with(small_workgroups()).unwrap();
    let (pool, queue, plan) = (device.pool(), device.queue(), device.plan_1d(4, N).unwrap());
    let (original, needed) = (signal(2, 4 * N), plan.info(Operation::Forward).unwrap().in_place_scratch_bytes);
    let (data, room) = (pool.buffer(original.len()), pool.buffer(needed + 256));
    let run = |scratch: &Buffer, scratch_pool: Option<&Pool>| {
        queue.write(&data, 0, &original).and_then(|()| queue.set(&room, 0xff)).unwrap();
        let (arguments, before) = (Arguments::new(&data, &data).scratch(scratch), device.traced("op"));
        queue
            .execute(&plan, Operation::Forward, &scratch_pool.into_iter().fold(arguments, Arguments::scratch_pool))
            .map(|()| device.traced("op") - before)
    };
    let (expected, passes) = (spectrum(&original, N), plan.info(Operation::Forward).unwrap().passes);
    for (bytes, slices) in [(needed, 1), (needed - 1, 2), (needed / 3, 4)] {
        assert_eq!(run(&room.view(16, bytes).unwrap(), None), Ok(slices * passes));
        assert_accurate(&queue.contents(&data), &expected);
        assert!(queue.fetch(&room, 16 + bytes, needed + 240 - bytes).unwrap().iter().all(|&byte| byte == 0xff));
    }
    let invalid = Status::InvalidArgument;
    assert_fails(run(&room.view(0, 1000).unwrap(), None), invalid, &["scratch has 1000 bytes"]);
    assert_fails(run(&room.view(8, needed).unwrap(), None), invalid, &["scratch", "multiple of 16"]);
    assert_fails(run(&data, None), invalid, &["scratch overlaps"]);
    assert_fails(run(&room, Some(&pool)), invalid, &["both"]);
    assert_eq!(queue.contents(&data), original);
}
