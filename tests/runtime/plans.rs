//! Transforms as commands: their order, their scratch and their refusals. `tests/transforms` checks their values.

use crate::support::signals::{floats, signal};
use crate::support::*;

const COMPLEX_BYTES: u64 = 8;

fn small_device() -> Device {
    Device::with(small_workgroups()).unwrap()
}

#[track_caller]
fn assert_close(actual: &[u8], expected: &[u8]) {
    let close = |(left, right): (f32, f32)| (left - right).abs() < 1e-5;
    assert!(actual.len() == expected.len() && floats(actual).into_iter().zip(floats(expected)).all(close));
}

#[test]
fn multi_pass_transforms_hop_between_queues_and_threads_in_order() {
    let device = small_device();
    let (pool, queues) = (device.pool(), [device.queue(), device.queue(), device.queue()]);
    // A power of two, and a prime.
    for n in [1 << 15, 10_007] {
        let plan = device.plan_1d(2, n).unwrap();
        let info = plan.info(KFFT_FORWARD);
        assert!(info.passes > 1 && info.in_place_scratch_bytes > 0);
        let round_trips = |seed: u64| {
            let (mut random, original) = (fastrand::Rng::with_seed(seed), signal(seed, 2 * n));
            let mut any_queue = || random.choice(&queues).unwrap();
            let mut data = any_queue().upload(&pool, &original);
            for _ in 0..3 {
                let spectrum = pool.buffer_with(data.len(), KFFT_BUFFER_UNINITIALIZED).unwrap();
                any_queue().fft(&plan, KFFT_FORWARD, &data, &spectrum).unwrap();
                any_queue().set(&data, 0xff).unwrap();
                any_queue().fft(&plan, KFFT_INVERSE, &spectrum, &spectrum).unwrap();
                data = spectrum;
            }
            assert_close(&any_queue().contents(&data), &original);
        };
        std::thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || round_trips(seed))));
    }
    assert!(ordering::check(&device.trace()).unwrap() > 100);
}

#[test]
fn a_transform_is_one_command_and_keeps_its_plan_and_tables_alive() {
    let device = small_device();
    let (pool, queue, n) = (device.pool(), device.queue(), 1 << 15);
    let (plan, original) = (device.plan_1d(1, n).unwrap(), signal(1, n));
    let buffer = queue.upload(&pool, &original);
    queue.finish().unwrap();
    [KFFT_FORWARD, KFFT_INVERSE].into_iter().for_each(|way| queue.fft(&plan, way, &buffer, &buffer).unwrap());
    assert_eq!(queue.held(), (2, 2 * n * COMPLEX_BYTES));
    drop(plan);
    check(kfft_device_trim(device.raw)).unwrap();
    assert_close(&queue.contents(&buffer), &original);
}

#[test]
fn a_refused_transform_changes_nothing() {
    let (device, other) = (Device::open(), Device::open());
    let (pool, queue, plan) = (device.pool(), device.queue(), device.plan_1d(1, 16).unwrap());
    let bytes = 16 * COMPLEX_BYTES;
    let (input, short) = (pool.buffer(bytes), pool.buffer(bytes - 1));
    let lease = pool.buffer_with(bytes, KFFT_BUFFER_UNINITIALIZED).unwrap();
    let (foreign_plan, foreign_buffer) = (other.plan_1d(1, 16).unwrap(), other.pool().buffer(bytes));
    let (narrow, late) = (device.bounded_queue(0, 0, bytes - 1), device.queue());
    late.set_deadline(0);
    for (outcome, status, word) in [
        (queue.fft(&plan, KFFT_FORWARD, &short, &lease), KFFT_ERROR_INVALID_ARGUMENT, "127"),
        (queue.fft(&plan, KFFT_FORWARD, &input, &short), KFFT_ERROR_INVALID_ARGUMENT, "128"),
        (queue.fft(&plan, 0, &input, &lease), KFFT_ERROR_INVALID_ARGUMENT, "direction"),
        (queue.fft(&foreign_plan, KFFT_FORWARD, &input, &lease), KFFT_ERROR_INVALID_ARGUMENT, "another device"),
        (queue.fft(&plan, KFFT_FORWARD, &foreign_buffer, &lease), KFFT_ERROR_INVALID_ARGUMENT, "another device"),
        (queue.fft(&plan, KFFT_FORWARD, &lease, &lease), KFFT_ERROR_UNINITIALIZED, "input"),
        (narrow.fft(&plan, KFFT_FORWARD, &input, &lease), KFFT_ERROR_QUEUE_BYTE_LIMIT, "128"),
        (late.fft(&plan, KFFT_FORWARD, &input, &lease), KFFT_ERROR_DEADLINE, "deadline"),
    ] {
        assert_fails(outcome, status, &[word]);
    }
    assert_eq!((queue.held(), narrow.held(), late.held(), lease.info().initialized), ((0, 0), (0, 0), (0, 0), 0));
}

#[test]
fn a_plan_without_points_or_beyond_all_memory_is_refused() {
    let device = Device::open();
    assert_fails(device.plan_1d(1, 0), KFFT_ERROR_INVALID_ARGUMENT, &["0"]);
    assert_fails(device.plan_1d(1 << 62, 16), KFFT_ERROR_INVALID_ARGUMENT, &["overflow"]);
    let without_desc = created(|out| crate::call!(kfft_plan_create(device.raw, std::ptr::null(), out)));
    assert_fails(without_desc, KFFT_ERROR_INVALID_ARGUMENT, &["NULL"]);
    let (plan, empty) = (device.plan_1d(0, 16).unwrap(), device.pool().buffer(0));
    device.queue().fft(&plan, KFFT_FORWARD, &empty, &empty).unwrap();
}

#[test]
fn a_strided_transform_counts_as_writing_its_extent_but_leaves_zeros_in_its_gaps() {
    let device = Device::open();
    let (pool, queue) = (device.pool(), device.queue());
    let mut desc = kfft_plan_desc { rank: 1, ..Default::default() };
    (desc.shape[0], desc.signal_strides[0], desc.spectrum_strides[0]) = (4, 2, 2);
    let plan = device.plan(&desc).unwrap();
    let extent = 7 * COMPLEX_BYTES;
    queue.set(&pool.buffer(4 * KIB), 0xff).unwrap();
    let [input, lease] = [0; 2].map(|_| pool.buffer_with(extent, KFFT_BUFFER_UNINITIALIZED).unwrap());
    let zeroed = pool.buffer(extent);

    assert_fails(queue.fft(&plan, KFFT_FORWARD, &input, &lease), KFFT_ERROR_UNINITIALIZED, &["input"]);
    let complex = |re: f32| [re.to_ne_bytes(), [0; 4]].concat();
    for (index, re) in (0..).zip([1.0, 0.0, 0.0, 0.0]) {
        queue.write(&input, 2 * index * COMPLEX_BYTES, &complex(re)).unwrap();
    }
    [&lease, &zeroed].into_iter().for_each(|output| queue.fft(&plan, KFFT_FORWARD, &input, output).unwrap());
    assert_close(&queue.contents(&zeroed), &[1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0].map(complex).concat());
    assert_eq!(queue.contents(&lease)[8..16], [0xff; 8]);
}

#[test]
fn leave_to_overwrite_the_input_can_be_prepared() {
    for (extra, compiles) in [(0, true), (KFFT_PREPARE_OVERWRITE_INPUT, false)] {
        let (device, prepare) = (small_device(), KFFT_PREPARE_INVERSE | extra);
        let desc = kfft_plan_desc { kind: KFFT_KIND_REAL, rank: 2, shape: [250; 8], prepare, ..Default::default() };
        let (plan, pool) = (device.plan(&desc).unwrap(), device.pool());
        let (overwriting, before) =
            (kfft_exec_desc { flags: KFFT_EXEC_OVERWRITE_INPUT, ..Default::default() }, device.logged("compiling"));
        device.queue().execute(&plan, KFFT_INVERSE, &overwriting, &pool.buffer(MIB), &pool.buffer(MIB)).unwrap();
        assert_eq!(device.logged("compiling") > before, compiles);
    }
}

#[test]
fn large_tables_are_computed_once_although_several_kernels_share_them() {
    let device = Device::open();
    let mut desc = kfft_plan_desc { rank: 1, precision: KFFT_PRECISION_F64, ..Default::default() };
    desc.shape[0] = 6_000_011;
    for prepare in [KFFT_PREPARE_FORWARD, KFFT_PREPARE_FORWARD, KFFT_PREPARE_INVERSE] {
        drop(device.plan(&kfft_plan_desc { prepare, ..desc }).unwrap());
        drop(device.plan_1d(1, 100 + u64::from(prepare)).unwrap());
        assert_eq!(device.logged("computing a table"), 2, "the chirp and its spectrum");
    }
}
