//! What plans report, share and remember.

use kestrelfft::ffi::*;
use kestrelfft::{Buffer, Error, Operation, Status};
use kestrelfft_verify::cases::problem;
use kestrelfft_verify::trial::check_plan;
use kestrelfft_verify::{Problem, parallel};

use crate::harness::{Harness, assert_refused, compiled, created_plan, descriptor, random_input};

#[test]
fn shorthands_take_the_slowest_axis_first() {
    let harness = Harness::new();
    let (device, complex, real) = (harness.device.as_raw(), KFFT_KIND_COMPLEX, KFFT_KIND_REAL);
    // SAFETY: each `out` comes from a reference.
    let plans = unsafe {
        [
            created_plan(|out| kfft_plan_create_1d(device, complex, KFFT_PRECISION_F64, 5, 12, out)),
            created_plan(|out| kfft_plan_create_2d(device, real, KFFT_PRECISION_F32, 3, 6, 10, out)),
            created_plan(|out| kfft_plan_create_3d(device, complex, KFFT_PRECISION_F32, 2, 3, 4, 5, out)),
        ]
    };
    for (plan, text) in plans.iter().zip(["c2c:f64:12:batch=5", "r2c:f32:6x10:batch=3", "c2c:f32:3x4x5:batch=2"]) {
        for direction in ["forward", "inverse"] {
            check_plan(&harness.device, plan.as_ref().unwrap(), &problem(&format!("{text}:{direction}"))).unwrap();
        }
    }
}

#[test]
fn a_descriptor_of_the_first_release_means_defaults_for_the_rest() {
    let (harness, plain) = (Harness::new(), problem("c2c:f32:6x10"));
    let unread = descriptor("c2c:f32:6x10:power:signal-origin=1,1");
    let short = kfft_plan_desc { struct_size: std::mem::offset_of!(kfft_plan_desc, flags) as u32, axes: 0, ..unread };
    check_plan(&harness.device, &harness.plan_in_c(&short).unwrap(), &plain).unwrap();
}

#[test]
fn what_fits_a_workgroup_takes_one_pass_and_no_scratch() {
    let harness = Harness::new();
    for text in [
        "c2c:f32:1024",
        "c2c:f32:257",
        "c2c:f32:347",
        "c2c:f32:1024:convolve",
        "r2c:f32:1024:window:power:spectrum-shift=0,fft",
        "r2c:f32:1001:inverse",
        "dct2:f32:1024",
    ] {
        let info = harness.info(&problem(&format!("{text}:batch=4096")));
        assert_eq!((info.passes, info.scratch_bytes), (1, 0), "{text}");
    }
}

#[test]
fn the_sizes_of_a_plan_past_4_gib_are_reported_without_allocating() {
    let info = Harness::new().info(&problem("r2c:f64:900x900x900:batch=3:convolve"));
    let (signal, spectrum) = (900 * 900 * 900 * 8, 900 * 900 * 451 * 16);
    assert_eq!([info.input_bytes, info.output_bytes, info.filter_bytes], [3 * signal, 3 * signal, spectrum]);
    assert!(info.passes > 1 && info.scratch_bytes > 0);
}

#[test]
fn a_description_is_one_line_and_is_cut_like_snprintf() {
    let harness = Harness::new();
    let plan = harness.outline(&problem("dct2:f32:300x200"));
    let describe = |operation, field: &mut [u8]| {
        let mut needed = 0;
        // SAFETY: the pointers come from references, and the capacity is the slice's length.
        let status = unsafe {
            kfft_plan_describe(plan.as_raw(), operation, field.as_mut_ptr().cast(), field.len() as u64, &mut needed)
        };
        Error::check(status).map(|()| needed as usize)
    };
    let (whole, mut field) = (plan.describe(Operation::Forward).unwrap(), [1; 8]);
    assert!(whole.len() > 5 && !whole.contains('\n'));
    assert_eq!(describe(KFFT_FORWARD, &mut field[..5]).unwrap(), whole.len() + 1);
    assert!(field[..4] == whole.as_bytes()[..4] && field[4..] == [0, 1, 1, 1]);
    assert_refused(describe(KFFT_CONVOLVE, &mut []), Status::InvalidArgument, &["R2R"]);
    // SAFETY: the pointer comes from a reference.
    let unknown_operation = unsafe { kfft_plan_get_info(plan.as_raw(), 7, &mut kfft_plan_info::default()) };
    assert_refused(Error::check(unknown_operation), Status::InvalidArgument, &["operation", "7"]);
}

#[test]
fn plans_and_kernels_are_compiled_once_until_the_device_is_trimmed() {
    let (harness, first) = (Harness::new(), problem("c2c:f32:64:batch=100000"));
    assert_eq!(compiled(&harness, || harness.plan(&first)), 1);
    assert_eq!(compiled(&harness, || harness.plan(&first)), 0);
    assert_eq!(compiled(&harness, || harness.plan(&problem("c2c:f32:64:batch=100001"))), 0);
    harness.device.trim().unwrap();
    assert_eq!(compiled(&harness, || harness.plan(&first)), 1);
}

#[test]
fn the_cache_is_bounded_and_spares_live_plans() {
    let harness = Harness::with(|builder| builder.cache_entries(2));
    let problems = [4, 5, 6, 7, 8, 9].map(|len| problem(&format!("c2c:f32:{len}:batch=50")));
    let live = harness.plan(&problems[0]);
    problems[1..].iter().for_each(|problem| drop(harness.plan(problem)));
    assert_eq!(compiled(&harness, || harness.plan(&problems[5])), 0);
    assert_eq!(compiled(&harness, || harness.plan(&problems[1])), 1);
    assert_eq!(compiled(&harness, || check_plan(&harness.device, &live, &problems[0]).unwrap()), 0);
}

#[test]
fn what_was_not_prepared_compiles_at_its_first_use() {
    let (harness, problem) = (Harness::new(), problem("r2c:f32:48:batch=9:inverse"));
    assert_eq!(compiled(&harness, || harness.info(&problem)), 0);
    let plan = harness.outline(&problem);
    assert_eq!([(); 2].map(|()| compiled(&harness, || check_plan(&harness.device, &plan, &problem).unwrap())), [1, 0]);
}

#[test]
fn a_measured_plan_is_right_too() {
    Harness::new().check([problem("c2c:f32:12:batch=40:measure"), problem("r2c:f32:4x6:convolve:in-place:measure")]);
}

#[test]
fn threads_plan_at_once_and_share_a_plan_across_queues() {
    let (harness, shared) = (Harness::small(), problem("c2c:f32:6000:batch=3:in-place"));
    let plan = harness.outline(&shared);
    parallel::map_on(4, 0..4, |seed| {
        check_plan(&harness.device, &plan, &Problem { seed: Some(seed), ..shared.clone() }).unwrap();
        harness.check([problem(&format!("r2c:f32:{}:batch=9", 20 + seed % 2))]);
    });
}

#[test]
fn a_released_plan_completes_its_commands() {
    let (harness, problem) = (Harness::new(), problem("c2c:f32:211:batch=5"));
    let (plan, input) = (harness.plan(&problem), random_input(&problem));
    let (expected, buffer) = (harness.output(&plan, &problem, &input), harness.holding(&input));
    let target = Buffer::new(&harness.pool, input.len()).unwrap();
    harness.queue.forward(&plan, &buffer, &target).unwrap();
    drop((plan, buffer));
    harness.device.trim().unwrap();
    assert!(harness.contents(&target, input.len()) == expected);
}
