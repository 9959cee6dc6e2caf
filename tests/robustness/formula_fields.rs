//! Mistakes in what descriptors point to, and in the counts of it, which `bad_calls` cannot reach from the headers.

use std::ptr::{null, null_mut};

use crate::call;
use crate::formula_desc::{Described, WRONG_FORMATS};
use crate::sizes::MemoryCap;
use crate::support::*;

const INVALID: Status = Status::InvalidArgument;

/// A mistake, and a word that the sentence about it must have.
type Mistake<'a, T> = (&'a dyn Fn(&mut T), &'a str);

/// Makes each mistake in turn, and reports all that are not refused as due.
#[track_caller]
fn assert_refused<T, U>(valid: impl Fn() -> T, call: impl Fn(&T) -> Result<U>, status: Status, all: &[Mistake<T>]) {
    let faults = all.iter().enumerate().filter_map(|(index, (spoil, word))| {
        let mut spoilt = valid();
        spoil(&mut spoilt);
        let failure = call(&spoilt).err();
        let is_due = failure.as_ref().is_some_and(|one| one.status() == status && one.sentence().contains(word));
        (!is_due).then(|| format!("mistake {index}, about {word}, gave {failure:?}"))
    });
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    call(&valid()).unwrap();
}

#[test]
fn a_plan_refuses_wrong_texts_arrays_and_frames() {
    let (device, _cap) = (TestDevice::open(), MemoryCap::new());
    let refused = |status, all: &[Mistake<Described>]| {
        assert_refused(Described::new, |described| described.create(&device), status, all);
    };
    refused(
        INVALID,
        &[
            (&|it| it.nulls[0] = true, "arrays"),
            (&|it| it.nulls[1] = true, "input_frames"),
            (&|it| it.nulls[2] = true, "output_frames"),
            (&|it| it.desc.array_count = 1, "mask"),
            (&|it| it.desc.input_frames_count = 2, "input_frames"),
            (&|it| it.desc.output_frames_count = 2, "output_frames"),
            (&|it| it.desc.input_frames_count = u32::MAX, "input_frames"),
            (&|it| it.desc.output_frames_count = u32::MAX, "output_frames"),
            (&|it| it.desc.load = c"".as_ptr(), "load"),
            (&|it| it.desc.load = c"x + \xff".as_ptr(), "load"),
            (&|it| it.desc.store = c"x +".as_ptr(), "store"),
            (&|it| it.desc.scalars = null(), "\"a\""),
            (&|it| it.desc.scalars = c"a, b, a".as_ptr(), "\"a\""),
            (&|it| it.desc.scalars = c"a, b, mask".as_ptr(), "mask"),
            (&|it| it.desc.scalars = c"a, b, 2c".as_ptr(), "2c"),
            (&|it| it.desc.scalars = c"a, b, \xff".as_ptr(), "scalars"),
            (&|it| (it.desc.middle, it.desc.operation) = (c"x".as_ptr(), KFFT_FORWARD), "middle"),
            (&|it| it.desc.flags = KFFT_PLAN_POWER, "POWER"),
            (&|it| it.desc.global_shape[1] = 5, "global_shape"),
        ],
    );
    refused(
        INVALID,
        &[
            (&|it| it.arrays[1].name = null(), "name"),
            (&|it| it.arrays[2].name = c"".as_ptr(), "name"),
            (&|it| it.arrays[2].name = c"a b".as_ptr(), "a b"),
            (&|it| it.arrays[2].name = c"x".as_ptr(), "\"x\""),
            (&|it| it.arrays[2].name = c"mask".as_ptr(), "mask"),
            (&|it| it.arrays[0].broadcast = 1 << 2, "broadcast"),
            (&|it| it.arrays[0].frames_count = 1, "frames"),
            (&|it| it.arrays[1].frames_count = u32::MAX, "frames_count"),
            (&|it| it.arrays[1].broadcast = 1, "repeat"),
            (&|it| it.arrays[0].reserved = 1, "reserved"),
            (&|it| it.arrays[0].imag_offset = 6, "imag_offset"),
            (&|it| it.arrays[0].strides[1] = i64::MIN, "window"),
            (&|it| it.arrays[2].broadcast = 1 << 1, "power"),
            (&|it| (it.arrays[2].frames, it.arrays[2].frames_count) = (it.arrays[1].frames, 1), "power"),
            (&|it| (it.arrays[2].format, it.arrays[2].imag_offset) = (KFFT_FORMAT_I8 | KFFT_FORMAT_SPLIT, 1), "power"),
        ],
    );
    for format in WRONG_FORMATS {
        refused(INVALID, &[(&|it| it.arrays[1].format = format, "format")]);
    }
    let sides: [fn(&mut Described) -> &mut kfft_frames; 2] =
        [|it| &mut it.input_frames[0], |it| &mut it.output_frames[0]];
    for frames in sides {
        refused(
            INVALID,
            &[
                (&|it| frames(it).axis = 2, "axis"),
                (&|it| frames(it).axis = u32::MAX, "axis"),
                (&|it| frames(it).frame_axis = 1, "frame_axis"),
                (&|it| frames(it).frame_axis = u32::MAX, "frame_axis"),
                (&|it| frames(it).length = 0, "length"),
                (&|it| frames(it).edge = KFFT_EDGE_WRAP + 1, "edge"),
                (&|it| frames(it).edge = -1, "edge"),
                (&|it| frames(it).reserved = 1, "reserved"),
            ],
        );
        refused(
            Status::Unsupported,
            &[
                (&|it| frames(it).length = 1 << 31, "frames"),
                (&|it| frames(it).hop = u64::MAX, "frames"),
                (&|it| frames(it).start = i64::MIN, "frames"),
            ],
        );
    }
    refused(INVALID, &[(&|it| it.output_frames[0].edge = KFFT_EDGE_REFLECT, "edge")]);
    // The count is refused before the list is read.
    refused(Status::Unsupported, &[(&|it| it.desc.array_count = u32::MAX, "array")]);
}

/// The mistakes that the two descriptors of an execution have in common.
macro_rules! assert_lists_are_checked {
    ($valid:expr, $execute:expr) => {
        assert_refused(
            $valid,
            $execute,
            INVALID,
            &[
                (&|it| it.arrays = null(), "arrays"),
                (&|it| it.scalars = null(), "scalars"),
                (&|it| it.array_count = 0, "array"),
                (&|it| it.array_count = 2, "array"),
                (&|it| it.array_count = u32::MAX, "array"),
                (&|it| it.scalar_count = 0, "scalar"),
                (&|it| it.scalar_count = 1, "scalar"),
                (&|it| it.scalar_count = u32::MAX, "scalar"),
                (&|it| it.origin = [0, 1].as_ptr(), "origin"),
                (&|it| it.origin = [u64::MAX, 0].as_ptr(), "origin"),
                // That of a program which knows nothing of formulas.
                (&|it| it.struct_size = 80, "array"),
            ],
        )
    };
}

#[test]
fn an_execution_refuses_wrong_lists_and_buffers() {
    let (device, other) = (TestDevice::open(), TestDevice::open());
    let (pool, queue, plan) = (device.pool(), device.queue(), Described::new().create(&device).unwrap());
    let (owners, short, foreign) = ([(); 5].map(|()| pool.buffer(256)), pool.buffer(92), other.pool().buffer(256));
    let [input, output, window, mask, power] = owners.each_ref().map(Buffer::as_raw);
    let (arrays, scalars) = ([window, mask, power], [1.0, 2.0]);
    let valid = || kfft_exec_desc {
        arrays: arrays.as_ptr(),
        array_count: 3,
        scalars: scalars.as_ptr(),
        scalar_count: 2,
        ..Default::default()
    };
    let run = |desc: &_, operation, input, output| {
        call!(kfft_queue_execute(queue.as_raw(), plan.as_raw(), operation, desc, input, output))
    };
    let execute = |desc: &kfft_exec_desc| run(desc, KFFT_FORWARD, input, output);
    assert_lists_are_checked!(valid, execute);
    let mistakes: [Mistake<kfft_exec_desc>; 5] = [
        (&|it| it.array_offsets = [0, 0, 164].as_ptr(), "power"),
        (&|it| it.array_offsets = [0, 2, 0].as_ptr(), "mask"),
        (&|it| it.array_offsets = [u64::MAX - 3, 0, 0].as_ptr(), "window"),
        (&|it| it.window = window, "window"),
        (&|it| it.batch = 2, "batch"),
    ];
    assert_refused(valid, execute, INVALID, &mistakes);

    queue.finish().unwrap();
    let with = |power| execute(&kfft_exec_desc { arrays: [window, mask, power].as_ptr(), ..valid() });
    let released = pool.buffer(256).as_raw();
    for wrong in [null_mut(), released, queue.as_raw().cast()] {
        assert_fails(with(wrong), Status::InvalidHandle, &[]);
    }
    for wrong in [short.as_raw(), output, mask] {
        assert_fails(with(wrong), INVALID, &["power"]);
    }
    assert_fails(with(foreign.as_raw()), INVALID, &["device"]);
    assert_fails(run(&valid(), KFFT_INVERSE, input, output), INVALID, &[]);
    assert_fails(run(&valid(), KFFT_FORWARD, null_mut(), output), Status::InvalidHandle, &["input"]);
    assert_fails(run(&valid(), KFFT_FORWARD, input, null_mut()), Status::InvalidHandle, &["output"]);
    assert_fails(
        Error::check(kfft_queue_fft(queue.as_raw(), plan.as_raw(), KFFT_FORWARD, input, output)),
        INVALID,
        &["array"],
    );
    assert_eq!(queue.held(), (0, 0));
}

#[test]
fn so_does_one_under_cuda_on_the_stand_in() {
    take_turn();
    stand_in::alone(|| {
        let device = Device::builder().open_cuda().unwrap();
        let (plan, memory) =
            (Described::new().create(&device).unwrap(), CudaMemory::new(&device, Memory::Device, 1280));
        let start = memory.as_ref().unwrap().as_slice().as_ptr();
        let [input, output, window, mask, power] = std::array::from_fn(|index| start.wrapping_byte_add(256 * index));
        let (arrays, scalars) = ([window, mask, power], [1.0, 2.0]);
        let valid = || kfft_cuda_exec_desc {
            arrays: arrays.as_ptr(),
            array_count: 3,
            scalars: scalars.as_ptr(),
            scalar_count: 2,
            ..Default::default()
        };
        let execute = |desc: &kfft_cuda_exec_desc| {
            call!(kfft_cuda_execute(plan.as_raw(), KFFT_FORWARD, desc, input, output, null_mut()))
        };
        assert_lists_are_checked!(valid, execute);
        assert_refused(valid, execute, INVALID, &[(&|it| it.array_bytes = [0, 60, 92].as_ptr(), "power")]);
        let mut on_host = [0.0_f32; 24];
        for wrong in [null_mut(), power.wrapping_byte_add(2), output, mask, on_host.as_mut_ptr().cast()] {
            let arrays = [window, mask, wrong];
            assert_fails(execute(&kfft_cuda_exec_desc { arrays: arrays.as_ptr(), ..valid() }), INVALID, &["power"]);
        }
        device.finish().unwrap();
    });
}
