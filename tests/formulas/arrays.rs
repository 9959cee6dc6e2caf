//! Named arrays are ordered, checked and recorded like an input or an output.

use crate::support::signals::{bytes, floats};
use crate::support::*;

const N: usize = 1000;

fn plan(device: &Device) -> Plan {
    let builder = Plan::builder(Kind::Map, Precision::F32, &[N]).array(Array::new("gain")).array(Array::new("total"));
    builder
        .array(Array::new("copy"))
        .scalar("bias")
        .store("copy = x; total += x * gain; x + bias")
        .build(device)
        .unwrap()
}

fn arguments<'a>([input, output, gain, total, copy]: [&'a Buffer; 5]) -> Arguments<'a> {
    Arguments::new(input, output).array("gain", gain).array("total", total).array("copy", copy).scalar("bias", 0.5)
}

fn set(queue: &Queue, buffer: &Buffer, value: f32) {
    queue.fill(buffer, 0, buffer.len(), &value.to_ne_bytes()).unwrap();
}

#[test]
fn a_part_of_a_halved_axis_has_no_negative_frequency() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    let part = Plan::builder(Kind::Map, Precision::F32, &[3]).global_shape(&[8]).load("x + freq(0) * size(0)");
    for (builder, expected) in [(part.clone(), [16.0, 24.0, -32.0]), (part.global_halved_axis(0), [16.0, 24.0, 32.0])] {
        let (plan, zeros) = (builder.build(&device).unwrap(), pool.buffer(12));
        queue.execute(&plan, Operation::Forward, &Arguments::new(&zeros, &zeros).origin(&[2])).unwrap();
        assert_eq!(floats(&queue.read_to_vec(&zeros).unwrap()), expected);
    }
}

#[test]
fn executions_on_several_queues_follow_each_other_through_named_arrays() {
    let device = TestDevice::open();
    let (plan, pool, queues) = (plan(&device), device.pool(), [(); 3].map(|()| device.queue()));
    let [gain, total] = [(); 2].map(|()| pool.buffer(4 * N));
    let mut input = queues[0].upload(&pool, &bytes([2.0; N])).unwrap();
    for round in 0..6 {
        // Only the named arrays tie one round to the next.
        let [output, copy] = [(); 2].map(|()| pool.buffer(4 * N));
        set(&queues[(round + 1) % 3], &gain, 10f32.powi(round as i32));
        queues[round % 3]
            .execute(&plan, Operation::Forward, &arguments([&input, &output, &gain, &total, &copy]))
            .unwrap();
        input = copy;
    }
    assert_eq!(floats(&queues[1].contents(&total)), [222_222.0; N]);
    assert!(ordering::check(&device.trace()).unwrap() >= 20);
}

#[test]
fn an_array_that_is_read_must_have_been_written() {
    let device = TestDevice::open();
    let (plan, pool, queue) = (plan(&device), device.pool(), device.queue());
    let [input, output, gain, total, copy] =
        [(); 5].map(|()| <Buffer>::with_flags(&pool, 4 * N, BufferFlags::UNINITIALIZED).unwrap());
    let execute = || queue.execute(&plan, Operation::Forward, &arguments([&input, &output, &gain, &total, &copy]));
    for (buffer, name) in [(&input, "input"), (&gain, "gain"), (&total, "total")] {
        assert_fails(execute(), Status::Uninitialized, &[name]);
        assert_fails(queue.fetch(&copy, 0, 4), Status::Uninitialized, &[]);
        set(&queue, buffer, 3.0);
    }
    execute().unwrap();
    assert_eq!([&output, &total, &copy].map(|array| floats(&queue.contents(array))), [[3.5; N], [12.0; N], [3.0; N]]);
}

#[test]
fn a_bad_execution_is_refused_and_changes_nothing() {
    let (device, other) = (TestDevice::open(), TestDevice::open());
    let (plan, pool, queue) = (plan(&device), device.pool(), device.queue());
    let [input, output, gain, total, copy] = [(); 5].map(|()| queue.upload(&pool, &bytes([1.0; N + 1])).unwrap());
    let (short, foreign) = (pool.buffer(4 * N - 1), other.pool().buffer(4 * N));
    let right = || arguments([&input, &output, &gain, &total, &copy]);
    let named =
        |ends| Arguments::array(ends, "gain", &gain).array("total", &total).array("copy", &copy).scalar("bias", 0.0);
    for (arguments, words) in [
        (right().array("gain", &short), &["gain", "3999", "4000"][..]),
        (right().array_offset("total", 8), &["total", "4000"]),
        (right().array_offset("gain", 2), &["gain", "4"]),
        (right().array("copy", &foreign), &["another device"]),
        (right().array("copy", &total), &["copy", "total", "overlap"]),
        (right().array("copy", &gain).array_offset("copy", 4), &["copy", "gain", "overlap"]),
        (right().array("total", &output), &["total", "output", "overlap"]),
        (right().array("gain", &output), &["gain", "output", "overlap"]),
        (right().origin(&[1]), &["origin"]),
        (right().window(&gain), &["window"]),
    ] {
        assert_fails(queue.execute(&plan, Operation::Forward, &arguments), Status::InvalidArgument, words);
    }
    for (ends, missing) in [(Arguments::from_input(&input), "output"), (Arguments::to_output(&output), "input")] {
        assert_fails(queue.execute(&plan, Operation::Forward, &named(ends)), Status::InvalidHandle, &[missing]);
    }
    assert_fails(queue.execute(&plan, Operation::Inverse, &right()), Status::InvalidArgument, &["KFFT_FORWARD"]);
    let in_c = crate::call!(kfft_queue_execute(
        queue.as_raw(),
        plan.as_raw(),
        KFFT_FORWARD,
        std::ptr::null(),
        input.as_raw(),
        output.as_raw()
    ));
    assert_fails(in_c, Status::InvalidArgument, &["array_count", "3"]);
    assert!([&output, &gain, &total, &copy].iter().all(|array| floats(&queue.contents(array)) == [1.0; N + 1]));
}

#[test]
fn a_batch_cannot_shorten_an_axis_that_is_summed_rearranged_or_counts_output_frames() {
    let device = TestDevice::open();
    let (pool, queue, map) = (device.pool(), device.queue(), || Plan::builder(Kind::Map, Precision::F32, &[4, 8]));
    let (input, output) = (pool.buffer(128), pool.buffer(128));
    for builder in [
        map().store("sum(x, 0)"),
        map().signal_shift(&[Shift::FftShift, Shift::None]),
        map().spectrum_extent(&[3, 8]),
        map().output_frames(Frames::new(1, 32).every(0, 8)),
    ] {
        let (plan, arguments) = (builder.build(&device).unwrap(), Arguments::new(&input, &output));
        assert_fails(
            queue.execute(&plan, Operation::Forward, &arguments.clone().batch(2)),
            Status::InvalidArgument,
            &["batch"],
        );
        queue.execute(&plan, Operation::Forward, &arguments.batch(4)).unwrap();
    }
}

#[test]
fn a_recorded_execution_keeps_its_arrays_and_scalars() {
    const TERMS: usize = 30_000;
    let mut application = Application::new();
    let device = application.adopt();
    let (pool, queue) = (device.pool(), device.queue());
    let builder =
        Plan::builder(Kind::Map, Precision::F32, &[TERMS]).array(Array::new("gain")).array(Array::new("total"));
    let plan = builder.scalar("s").store("total += sum(x * gain) * (s + 1)").build(&device).unwrap();
    let [input, gain] = [2.0, 3.0].map(|value| queue.upload(&pool, &bytes([value; TERMS])).unwrap());
    let (total, scratch) = (pool.buffer(4), pool.buffer(plan.info(Operation::Forward).unwrap().scratch_bytes.max(16)));
    let executions = [0.0, 9.0].map(|s| {
        let arguments = Arguments::from_input(&input).array("gain", &gain).array("total", &total).scalar("s", s);
        Execution::new(&plan, Operation::Forward, &arguments.scratch(&scratch)).unwrap()
    });
    drop((plan, input, gain));
    device.trim().and_then(|()| queue.set(&pool.buffer(MIB), 0xff)).and_then(|()| queue.finish()).unwrap();
    let compiled = device.logged("compiling");
    for execution in [&executions[0], &executions[1], &executions[0]] {
        // SAFETY: the application is recording, and runs the commands while the execution lives.
        application.run(application.record(|commands| unsafe { execution.record(commands) }.unwrap()));
    }
    assert_eq!(
        (floats(&queue.contents(&total)), device.logged("compiling")),
        (vec![6.0 * 12.0 * TERMS as f32], compiled)
    );
}
