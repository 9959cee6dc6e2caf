//! Seeded random descriptors and blobs. FUZZ_SEED and FUZZ_SCALE choose other and longer runs.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use fastrand::Rng;

use crate::call;
use crate::formula_desc::Described;
use crate::support::fuzzing::rounds;
use crate::support::raw::owned;
use crate::support::signals::*;
use crate::support::*;

/// Mostly small, and often at an edge.
fn number(random: &mut Rng) -> u64 {
    match random.u32(..10) {
        0..6 => random.u64(..12),
        6 => random.u64(..5000),
        7 => (1u64 << random.u32(..64)).wrapping_add(random.u64(..3)).wrapping_sub(1),
        8 => random.u64(..) >> random.u32(..64),
        _ => random.u64(..200).wrapping_neg(),
    }
}

/// A valid descriptor, with a few fields then set at random.
fn descriptor(random: &mut Rng) -> kfft_plan_desc {
    let rank = random.u32(1..=8).min(random.u32(1..=8));
    let (kind, precision, norm, axes) =
        (random.i32(0..3), random.i32(0..3), random.i32(0..4), random.u32(1..1 << rank));
    let mut desc =
        kfft_plan_desc { kind, precision, norm, rank, axes, prepare: KFFT_PREPARE_NOTHING, ..Default::default() };
    for axis in 0..rank as usize {
        desc.shape[axis] = random.u64(1..=if rank > 3 { 4 } else { 12 });
        desc.r2r[axis] = if kind == KFFT_KIND_R2R && axes >> axis & 1 != 0 { random.i32(1..=8) } else { 0 };
    }
    for _ in 0..random.u32(..5) {
        let (axis, value) = (random.usize(..rank as usize), number(random));
        let lengths = [&mut desc.shape, &mut desc.signal_extent, &mut desc.signal_origin, &mut desc.spectrum_extent];
        let more = [&mut desc.spectrum_origin, &mut desc.output_extent, &mut desc.output_origin];
        let strides = [
            &mut desc.signal_strides,
            &mut desc.spectrum_strides,
            &mut desc.output_strides,
            &mut desc.filter_strides,
            &mut desc.window_strides,
        ];
        match random.u32(..10) {
            0..3 => desc.shape[axis] = value,
            3..5 => random.choice(Vec::from_iter(lengths.into_iter().chain(more))).unwrap()[axis] = value,
            5..8 => *random.choice(strides).unwrap() = [(); 8].map(|()| number(random) as i64),
            8 => {
                random.choice([&mut desc.signal_shift, &mut desc.spectrum_shift, &mut desc.r2r]).unwrap()[axis] =
                    (value % 4) as i32
            }
            _ => desc.flags = random.u32(..8),
        }
    }
    desc
}

#[track_caller]
fn sound<T>(outcome: Result<T>, seed: u64) -> Option<T> {
    let expected = [Status::InvalidArgument, Status::Unsupported];
    outcome.map_err(|failure| assert!(expected.contains(&failure.status()), "seed {seed}: {failure:?}")).ok()
}

/// The array between the two guards of `whole` is all that may have changed.
#[track_caller]
fn assert_guarded(queue: &Queue, whole: &Buffer, may_change: bool, seed: u64) {
    let (mut bytes, len) = (queue.contents(whole), whole.len());
    bytes.drain(256..if may_change { len - 256 } else { 256 });
    assert!(bytes.iter().all(|&byte| byte == 0x11), "seed {seed}");
}

#[test]
fn any_plan_descriptor_is_planned_or_refused_and_stays_within_its_sizes() {
    let device = TestDevice::open();
    let (pool, queue, mut counts) = (device.pool(), device.queue(), [0; 3]);
    for (seed, mut random) in rounds(1500) {
        let desc = descriptor(&mut random);
        let Some(plan) = sound(owned(Plan::from_raw, |out| call!(kfft_plan_create(device.as_raw(), &desc, out))), seed)
        else {
            counts[0] += 1;
            continue;
        };
        let operation = random.choice([Operation::Forward, Operation::Inverse, Operation::Convolve]).unwrap();
        let Some(info) = sound(plan.info(operation), seed) else { continue };
        counts[1] += 1;
        let sizes = [info.input_bytes, info.output_bytes, info.filter_bytes, info.scratch_bytes];
        if seed % 16 != 0 || sizes.iter().any(|&bytes| bytes > 64 * KIB) {
            continue;
        }
        // Each array between guards.
        let [input, output, filter, scratch] =
            sizes.map(|bytes| queue.upload(&pool, &vec![0x11; bytes + 512]).unwrap());
        let views = [&input, &output, &filter, &scratch].map(|whole| whole.view(256, whole.len() - 512).unwrap());
        let mut arguments = Arguments::new(&views[0], &views[1]).scratch(&views[3]);
        if operation == Operation::Convolve {
            arguments = arguments.filter(&views[2]);
        }
        queue.execute(&plan, operation, &arguments).unwrap_or_else(|failure| panic!("seed {seed}: {failure:?}"));
        for (whole, may_change) in [(&input, false), (&output, true), (&filter, false), (&scratch, true)] {
            assert_guarded(&queue, whole, may_change, seed);
        }
        counts[2] += 1;
    }
    println!("{counts:?} descriptors were refused, planned and run");
    assert!(counts.iter().all(|&count| count > 20), "{counts:?}");
}

/// Mostly a valid one.
fn format(random: &mut Rng) -> u32 {
    random.u32(..=13) | random.choice([0, KFFT_FORMAT_COMPLEX, KFFT_FORMAT_COMPLEX, KFFT_FORMAT_SPLIT]).unwrap()
}

/// A valid descriptor with formulas, with a few fields then set at random.
fn with_formulas(random: &mut Rng) -> Described {
    const STORES: [&CStr; 5] = [
        c"power = abs2(x); x + b",
        c"power += real(x) * b",
        c"power = mean(abs2(x), 0) + b; out += x",
        c"power = abs(sum(x)) + b",
        c"power = b * overlap_add(real(x))",
    ];
    let mut it = Described::new();
    (it.desc.store, it.desc.output_frames_count) = (random.choice(STORES).unwrap().as_ptr(), random.u32(..2));
    it.desc.kind = random.choice([KFFT_KIND_COMPLEX, KFFT_KIND_REAL, KFFT_KIND_MAP]).unwrap();
    it.desc.axes = if it.desc.kind == KFFT_KIND_MAP { 0 } else { it.desc.axes };
    for _ in 0..random.u32(..4) {
        let (desc, array, axis, value) =
            (&mut it.desc, &mut it.arrays[random.usize(..3)], random.usize(..2), number(random));
        let frames = if random.bool() { &mut it.input_frames[0] } else { &mut it.output_frames[0] };
        let (formats, offsets) = (
            [&mut desc.signal_format, &mut desc.spectrum_format, &mut desc.output_format, &mut array.format],
            [
                &mut desc.signal_imag_offset,
                &mut desc.spectrum_imag_offset,
                &mut desc.output_imag_offset,
                &mut array.imag_offset,
            ],
        );
        let (format_field, imag_offset) = formats.into_iter().zip(offsets).nth(random.usize(..4)).unwrap();
        match random.u32(..16) {
            0..3 => *format_field = format(random),
            3 => (*format_field, *imag_offset) = (random.u32(1..=12) | KFFT_FORMAT_SPLIT, value as i64),
            4 => (array.broadcast, array.frames_count) = (random.u32(..5), random.u32(..2)),
            5..7 => {
                let strides = [&mut array.strides, &mut desc.signal_strides, &mut desc.spectrum_strides];
                *random.choice(strides).unwrap() = [(); 8].map(|()| number(random) as i64);
            }
            7..9 => *random.choice([&mut frames.length, &mut frames.hop]).unwrap() = value,
            9..11 => (frames.start, frames.edge) = (value as i64, random.i32(0..4)),
            11 => (frames.axis, frames.frame_axis) = (random.u32(..3), random.u32(..3)),
            12 => {
                (desc.operation, desc.middle) = (random.i32(-1..3), random.choice([null(), c"x * a".as_ptr()]).unwrap())
            }
            13 => random.choice([&mut desc.signal_shift, &mut desc.spectrum_shift]).unwrap()[axis] = random.i32(0..3),
            _ => {
                let lengths =
                    [&mut desc.shape, &mut desc.global_shape, &mut desc.signal_extent, &mut desc.spectrum_origin];
                random.choice(lengths).unwrap()[axis] = value;
            }
        }
    }
    it
}

#[test]
fn so_is_any_with_formulas_formats_and_frames() {
    let device = TestDevice::open();
    let (pool, queue, mut counts) = (device.pool(), device.queue(), [0; 3]);
    for (seed, mut random) in rounds(1500) {
        let described = with_formulas(&mut random);
        let Some(plan) = sound(described.create(&device), seed) else {
            counts[0] += 1;
            continue;
        };
        let mut operations = [Operation::Forward, Operation::Inverse, Operation::Convolve].into_iter();
        let planned = operations.find_map(|operation| Some((operation, sound(plan.info(operation), seed)?)));
        let Some((operation, info)) = planned else { continue };
        counts[1] += 1;
        let [window, mask, power] = [0, 1, 2].map(|index| {
            returned(|info| call!(kfft_plan_get_array_info(plan.as_raw(), index, info))).unwrap().bytes as usize
        });
        let sizes = [info.input_bytes, info.filter_bytes, window, mask, power, info.output_bytes, info.scratch_bytes];
        if seed % 8 != 0
            || sizes.iter().any(|&bytes| bytes > 64 * KIB)
            || described.desc.shape.iter().any(|&n| n > 5000)
        {
            continue;
        }
        let wholes = sizes.map(|bytes| queue.upload(&pool, &vec![0x11_u8; bytes + 512]).unwrap());
        let views = wholes.each_ref().map(|whole| whole.view(256, whole.len() - 512).unwrap());
        let ([input, filter, arrays @ .., output, scratch], scalars) =
            (views.each_ref().map(Buffer::as_raw), [1.0, 2.0]);
        let desc = kfft_exec_desc {
            filter: if info.filter_format.is_some() { filter } else { null_mut() },
            scratch,
            arrays: arrays.as_ptr(),
            array_count: 3,
            scalars: scalars.as_ptr(),
            scalar_count: 2,
            ..Default::default()
        };
        let output = if info.output_format.is_some() { output } else { null_mut() };
        call!(kfft_queue_execute(queue.as_raw(), plan.as_raw(), operation as i32, &desc, input, output))
            .unwrap_or_else(|failure| panic!("seed {seed}: {failure:?}"));
        wholes.iter().enumerate().for_each(|(index, whole)| assert_guarded(&queue, whole, index >= 4, seed));
        counts[2] += 1;
    }
    println!("{counts:?} descriptors with formulas were refused, planned and run");
    assert!(counts.iter().all(|&count| count > 20), "{counts:?}");
}

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.u32(1..4) {
        let at = random.usize(..=bytes.len());
        let end = bytes.len().min(at + random.usize(..5));
        let new = match random.u32(..4) {
            0 => number(random).to_string().into_bytes(),
            1 => (number(random) as u32).to_le_bytes().into(),
            2 => vec![*random.choice(b"[]*x= ()\xff\0").unwrap()],
            _ => Vec::new(),
        };
        bytes.splice(at..end, new);
    }
}

/// The driver's code is left as it is, since that is trusted.
#[test]
fn any_blob_with_a_right_checksum_is_refused_or_harmless() {
    let (device, n) = (TestDevice::open(), 24);
    let builder = Plan::builder(Kind::Complex, Precision::F32, &[n]).prepare(Prepare::FORWARD);
    let blob = builder.clone().flags(PlanFlags::MEASURE).build(&device).and_then(|_| device.export_tuning()).unwrap();
    let choices = blobs::rewritten(&blob, |key, value| {
        if key.starts_with(b"code") {
            (*key, *value) = Default::default();
        }
    });

    let (queue, original, mut imported) = (device.queue(), signal(1, n), [0; 2]);
    let (input, output) = (queue.upload(&device.pool(), &original).unwrap(), device.pool().buffer(8 * n));
    for (seed, mut random) in rounds(600) {
        let damaged = if random.bool() {
            blobs::rewritten(&choices, |_, value| damage(value, &mut random))
        } else {
            let mut body = choices[..choices.len() - 8].to_vec();
            damage(&mut body, &mut random);
            blobs::sealed(&body)
        };
        // SAFETY: the blob holds no code.
        let outcome = unsafe { device.import_tuning(&damaged) };
        imported[usize::from(outcome.is_ok())] += 1;
        if let Err(failure) = outcome {
            assert_eq!(failure.status(), Status::BadData, "seed {seed}");
            continue;
        }
        let plan = builder.build(&device).unwrap_or_else(|failure| panic!("seed {seed}: {failure:?}"));
        if seed % 8 == 0 {
            queue.set(&output, 0).and_then(|()| queue.forward(&plan, &input, &output)).unwrap();
            assert_accurate(&queue.contents(&output), &spectrum(&original, n));
        }
    }
    assert!(imported.iter().all(|&count| count > 20), "{imported:?}");
}
