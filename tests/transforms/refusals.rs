//! Bad plans and bad executions get a status and a sentence, and change nothing.

use kestrelfft::ffi::*;
use kestrelfft::{Buffer, DeviceFlags, Error, Plan, Status};
use kestrelfft_verify::cases::problem;
use kestrelfft_verify::trial::OUTPUT_GUARD;

use crate::harness::{Harness, assert_refused, descriptor, random_input};

#[test]
fn problems_beyond_the_limits() {
    let harness = Harness::new();
    for (text, words) in [
        ("c2c:f32:4x0", &["shape[1]", "0"][..]),
        ("c2c:f32:1073741825", &["shape[0]", "1073741825", "2^30"]),
        ("c2c:f32:1073741824x1073741824x1073741824", &["overflow"]),
        ("c2c:f32:8:batch=3:signal-strides=4611686018427387904,1", &["signal_strides", "overflow"]),
        ("dct1:f32:1", &["DCT-I", "at least 2"]),
        ("dct2:f32:8:power", &["KFFT_PLAN_POWER"]),
        ("dct2:f32:8:convolve", &["convolution", "R2R"]),
        ("c2c:f32:8:inverse:power", &["KFFT_PLAN_POWER"]),
        ("c2c:f32:8:batch=3:signal-strides=4,1:spectrum-strides=7,1", &["no usable direction", "overlap"]),
        ("c2c:f32:8:signal-origin=8", &["signal_origin[0]", "8"]),
        ("r2c:f32:8:spectrum-extent=6", &["spectrum_extent[0]", "6", "5"]),
        ("c2c:f32:8:batch=3:signal-shift=fft,0", &["axis 0", "not transformed"]),
        ("c2c:f32:8:prepare=1073741824", &["prepare"]),
    ] {
        assert_refused(harness.plan_in_c(&descriptor(text)), Status::InvalidArgument, words);
    }
}

#[test]
fn malformed_descriptors() {
    let (harness, good) = (Harness::new(), descriptor("c2c:f32:8x8"));
    for (desc, words) in [
        (kfft_plan_desc { rank: 0, ..good }, ["rank", "0"]),
        (kfft_plan_desc { rank: 9, ..good }, ["rank", "9"]),
        (kfft_plan_desc { axes: 4, ..good }, ["axes", "0x4"]),
        (kfft_plan_desc { kind: 4, ..good }, ["kind", "4"]),
        (kfft_plan_desc { kind: KFFT_KIND_R2R, ..good }, ["r2r[0]", "0"]),
        (kfft_plan_desc { r2r: [KFFT_DCT_2; 8], ..good }, ["r2r[0]", "2"]),
        (kfft_plan_desc { precision: -1, ..good }, ["precision", "-1"]),
        (kfft_plan_desc { norm: 4, ..good }, ["norm", "4"]),
        (kfft_plan_desc { flags: 32, ..good }, ["flags", "0x20"]),
        (kfft_plan_desc { spectrum_shift: [3; 8], ..good }, ["spectrum_shift", "3"]),
        (kfft_plan_desc { struct_size: 16, ..good }, ["struct_size", "16"]),
    ] {
        assert_refused(harness.plan_in_c(&desc), Status::InvalidArgument, &words);
    }
}

#[test]
fn precisions_that_the_device_lacks() {
    let harness = Harness::with(|builder| builder.flags(DeviceFlags::NO_F64 | DeviceFlags::NO_F16));
    for text in ["c2c:f64:8", "r2c:f16:8"] {
        assert_refused(harness.plan_in_c(&descriptor(text)), Status::Unsupported, &[]);
    }
    harness.check([problem("c2c:f32:37:batch=3"), problem("c2c:f32:40000")]);
}

#[test]
fn bad_executions() {
    let (harness, good) = (Harness::new(), problem("c2c:f32:16:batch=4"));
    let (data, guards) = (random_input(&good), OUTPUT_GUARD.repeat(512));
    let (input, output, other) = (harness.holding(&data), harness.holding(&guards), harness.holding(&data));
    let view = |buffer: &Buffer, offset, bytes| buffer.view(offset, bytes).unwrap();
    let (short_input, short_output, odd, tiny) =
        (view(&input, 0, 508), view(&output, 0, 504), view(&output, 2, 512), view(&other, 0, 60));
    let none = kfft_exec_desc::default();
    let execute = |plan: &Plan, operation, desc: &kfft_exec_desc, input: &Buffer, output: &Buffer| {
        let (queue, plan) = (harness.queue.as_raw(), plan.as_raw());
        // SAFETY: the descriptor is as long as it says, and the handles in it are only looked up.
        Error::check(unsafe { kfft_queue_execute(queue, plan, operation, desc, input.as_raw(), output.as_raw()) })
    };
    let refused = |text: &str, operation, desc, input: &Buffer, output: &Buffer, words: &[&str]| {
        let outcome = execute(&harness.outline(&problem(text)), operation, &desc, input, output);
        assert_refused(outcome, Status::InvalidArgument, words);
    };
    let plain = &good.to_string();
    refused(plain, KFFT_FORWARD, none, &short_input, &output, &["input", "508", "512"]);
    refused(plain, KFFT_FORWARD, none, &input, &short_output, &["output", "504", "512"]);
    refused(plain, KFFT_FORWARD, none, &input, &odd, &["output", "align"]);
    for (operation, desc, words) in [
        (0, none, &["operation", "0"][..]),
        (KFFT_FORWARD, kfft_exec_desc { flags: 2, ..none }, &["flags"]),
        (KFFT_FORWARD, kfft_exec_desc { batch: 5, ..none }, &["batch", "5", "4"]),
        (KFFT_FORWARD, kfft_exec_desc { input_offset: 8, ..none }, &["input"]),
        (KFFT_FORWARD, kfft_exec_desc { output_offset: u64::MAX - 7, ..none }, &["output"]),
        (KFFT_FORWARD, kfft_exec_desc { output_offset: 6, ..none }, &["output", "align"]),
        (KFFT_FORWARD, kfft_exec_desc { filter: other.as_raw(), ..none }, &["filter"]),
        (KFFT_FORWARD, kfft_exec_desc { window: tiny.as_raw(), ..none }, &["window", "60", "64"]),
        (KFFT_FORWARD, kfft_exec_desc { window: output.as_raw(), ..none }, &["window", "overlap"]),
        (KFFT_CONVOLVE, kfft_exec_desc { filter: tiny.as_raw(), ..none }, &["filter", "60", "128"]),
        (KFFT_CONVOLVE, kfft_exec_desc { filter: output.as_raw(), filter_offset: 504, ..none }, &["filter", "overlap"]),
    ] {
        refused(plain, operation, desc, &input, &output, words);
    }
    for (text, operation, desc, words) in [
        ("c2c:f32:16:batch=4:signal-strides=8,1", KFFT_INVERSE, none, &["signal_strides[0]", "overlap"][..]),
        ("c2c:f32:16:power", KFFT_INVERSE, none, &["KFFT_PLAN_POWER"]),
        ("c2c:f32:16", KFFT_FORWARD, kfft_exec_desc { batch: 2, ..none }, &["batch"]),
        ("dct2:f32:16", KFFT_CONVOLVE, kfft_exec_desc { filter: other.as_raw(), ..none }, &["R2R"]),
        ("r2c:f32:16:complex-window", KFFT_FORWARD, kfft_exec_desc { window: other.as_raw(), ..none }, &["WINDOW"]),
    ] {
        refused(text, operation, desc, &input, &output, words);
    }
    let plan = harness.outline(&good);
    let no_filter = execute(&plan, KFFT_CONVOLVE, &none, &input, &output);
    assert_refused(no_filter, Status::InvalidHandle, &["filter"]);
    let as_direction = Error::check(kfft_queue_fft(
        harness.queue.as_raw(),
        plan.as_raw(),
        KFFT_CONVOLVE,
        input.as_raw(),
        output.as_raw(),
    ));
    assert_refused(as_direction, Status::InvalidArgument, &["direction", "2"]);

    assert!(harness.contents(&input, data.len()) == data && harness.contents(&output, guards.len()) == guards);
}
