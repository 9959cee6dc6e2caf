//! Arrays in the host's memory, within a budget of the device's.

use std::ops::ControlFlow;

use kestrelfft::{DeviceFlags, HostArguments, HostInfo, Memory, Operation, Plan, Pool, Precision, Prepare, Status};
use kestrelfft_verify::cases::{self, listed, problem, random_layout, sample, varied};
use kestrelfft_verify::trial::{self, Budget, check_job};
use kestrelfft_verify::{Kind, Layouts, Problem, Random};

use crate::harness::{Harness, assert_refused, compiled, random_input};

const MIB: usize = 1 << 20;

fn with_budget(mut harness: Harness, budget: Budget) -> Harness {
    harness.device.host_budget = Some(budget);
    harness
}

/// For arrays that are apart, unless the problem is in place.
fn info(harness: &Harness, problem: &Problem, budget: usize) -> HostInfo {
    let mut one = [0u8];
    let arguments = if problem.overlap.is_some() { HostArguments::in_place(&mut one) } else { HostArguments::empty() };
    let operation = trial::operation(problem.operation);
    harness.outline(problem).prepare_host(operation, &arguments.max_device_bytes(budget)).unwrap()
}

/// What the refusal of a budget of one byte names. Unlike `prepare_host`, it compiles nothing.
fn least_bytes(plan: &Plan, operation: Operation) -> usize {
    let refusal = plan.prepare_host(operation, &HostArguments::empty().max_device_bytes(1)).unwrap_err();
    let (_, rest) = refusal.sentence().split_once("needs ").unwrap_or_else(|| panic!("{refusal}"));
    rest.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn batches_volumes_and_long_axes_of_each_kind_at_the_least_budget() {
    with_budget(Harness::new(), Budget::Least).check(listed(
        "c2c:f32:100:batch=37
         c2c:f64:11x13x17:inverse:in-place
         r2c:f32:21x10x30
         r2c:f32:21x10x30:inverse:in-place
         c2c:f32:6000:norm=ortho
         c2c:f32:6000:inverse:in-place
         r2c:f64:6000
         r2c:f32:6075:inverse
         c2c:f32:4099
         r2c:f32:4099:inverse
         c2c:f32:50x60:convolve:signal-extent=40,45
         r2c:f32:5000:convolve:correlate
         dct2,dst3:f32:40x50:norm=ortho
         c2c:f16:60x70
         c2c:f32:2x2x2x2x2x2x2x2500",
    ));
}

#[test]
fn a_long_axis_of_each_cosine_and_sine_transform() {
    let kinds = ["dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"];
    let both = |kind| [format!("{kind}:f32:4200:norm=ortho"), format!("{kind}:f64:3375:inverse:in-place")];
    with_budget(Harness::new(), Budget::Least).check(kinds.into_iter().flat_map(both).map(|text| problem(&text)));
}

#[test]
fn random_layouts_whether_transfers_are_staged_or_not() {
    let staged = Harness::with(|builder| builder.flags(DeviceFlags::FORCE_STAGING));
    with_budget(staged, Budget::Least).check(sample(15, 1, |random| random_layout(1 << 12, random)));
    with_budget(Harness::new(), Budget::Middling).check(sample(15, 2, |random| random_layout(1 << 13, random)));
    with_budget(Harness::new(), Budget::Free).check(sample(10, 3, |random| random_layout(1 << 10, random)));
}

#[test]
fn formulas_see_the_whole_array() {
    let harness = with_budget(Harness::new(), Budget::Least);
    // One has an origin but no formula. The other's convolution stores only a named array, and pads its input.
    let once_wrong = ["job:0:624:4096", "job:0:812:512"].map(|name| name.parse().unwrap());
    for name in cases::job_names(20, 4, &[1 << 9, 1 << 12]).into_iter().chain(once_wrong) {
        let verdict = check_job(&harness.device, name, name.job());
        assert!(verdict.outcome.is_ok(), "{verdict}");
    }
}

#[test]
fn crossings_and_host_copies_are_as_the_manual_says() {
    let harness = Harness::new();
    for (text, crossings, host_bytes) in [
        ("c2c:f32:1024:batch=1000", 1, 0),
        ("c2c:f32:100x100x100", 2, 0),
        ("c2c:f32:100x100x100:in-place", 2, 0),
        ("r2c:f32:100x100x200:in-place", 2, 0),
        ("r2c:f32:100x100x200:inverse", 2, 100 * 100 * 8),
        ("c2c:f32:100x100x100:convolve", 3, 0),
        ("c2c:f32:1048576", 2, 0),
        ("c2c:f32:1048576:in-place", 2, 8 * MIB),
        ("c2c:f16:1000x1000", 2, 8_000_000),
    ] {
        let info = info(&harness, &problem(text), 2 * MIB);
        assert_eq!((info.crossings, info.host_bytes), (crossings, host_bytes), "{text}");
        assert!(info.least_device_bytes <= info.device_bytes && info.device_bytes <= 2 * MIB, "{text}: {info:?}");
    }
}

/// Of up to 2^24 points, with lengths that have no prime factor above 1000.
fn promised_problem(random: &mut Random) -> Problem {
    let mut lengths = vec![1; random.pick(&[1, 1, 2, 3, 8])];
    loop {
        let factor = random.pick(&[2, 2, 2, 3, 5, 7, 31, 127, 509, 719, 983, 997]);
        if lengths.iter().product::<usize>() * factor > 1 << 24 {
            break;
        }
        let axis = random.pick(&Vec::from_iter(0..lengths.len()));
        lengths[axis] *= factor;
    }
    lengths.retain(|&length| length > 1);
    let text = |problem: Problem| problem.to_string();
    let kind = random.pick(&[Kind::Complex, Kind::Real, Kind::Trig]);
    let kinds = text(varied(kind, &lengths, random)).split(':').next().unwrap().to_owned();
    let shape = Vec::from_iter(lengths.iter().map(usize::to_string)).join("x");
    problem(&format!("{kinds}:f64:{shape}{}", random.pick(&["", ":inverse"])))
}

#[test]
fn two_mib_are_enough_for_2_to_the_24_points() {
    let harness = Harness::new();
    let hardest = listed("c2c:f64:16777216\nr2c:f64:15904144:inverse\ndst1:f64:16777216\ndct4:f64:14910135");
    for problem in sample(40, 5, promised_problem).into_iter().chain(hardest) {
        let least = least_bytes(&harness.outline(&problem), trial::operation(problem.operation));
        assert!(least <= 2 * MIB, "{problem} needs {least} bytes");
    }
}

#[test]
fn a_small_budget_is_refused_untouched_with_the_least_that_does() {
    let (harness, problem) = (Harness::new(), problem("c2c:f32:90x80"));
    let (plan, input) = (harness.outline(&problem), random_input(&problem));
    let (least, mut output) = (least_bytes(&plan, Operation::Forward), vec![7u8; input.len()]);
    let refused = HostArguments::new(&input, &mut output).max_device_bytes(least - 1).progress(|_| unreachable!());
    assert_refused(plan.execute_host(Operation::Forward, refused), Status::OutOfDeviceMemory, &[&least.to_string()]);
    assert!(output.iter().all(|&byte| byte == 7));
    assert_eq!(info(&harness, &problem, least).least_device_bytes, least);
    with_budget(harness, Budget::Bytes(least)).check([problem]);
}

#[test]
fn the_refusal_says_why_a_sum_needs_so_much() {
    let (harness, arguments) = (Harness::new(), HostArguments::empty().max_device_bytes(MIB));
    let builder = Plan::builder(kestrelfft::Kind::Real, Precision::F32, &[4096, 1024]).axes(&[1]);
    let plan = builder.store("mean(abs2(x), 0)").prepare(Prepare::NOTHING).build(&harness.device).unwrap();
    assert_refused(plan.prepare_host(Operation::Forward, &arguments), Status::OutOfDeviceMemory, &["at least", "sum"]);
}

#[test]
fn the_callers_pool_gives_the_buffers_and_its_limit_is_a_budget() {
    let (harness, problem) = (Harness::new(), problem("c2c:f32:300x300"));
    let (plan, input) = (harness.outline(&problem), random_input(&problem));
    let run = |pool: &Pool, budget: usize| {
        let mut output = vec![0u8; input.len()];
        let arguments = HostArguments::new(&input, &mut output).pool(pool).max_device_bytes(budget);
        plan.execute_host(Operation::Forward, arguments).map(|()| pool.stats().unwrap())
    };
    let stats = run(&harness.pool, 100_000).unwrap();
    assert!((1..=100_000).contains(&stats.peak_used_bytes) && stats.used_bytes == 0, "{stats:?}");
    let capped = |bytes| Pool::builder().max_bytes(bytes).build(&harness.device).unwrap();
    assert!((1..=200_000).contains(&run(&capped(200_000), usize::MAX).unwrap().peak_reserved_bytes));
    assert_refused(run(&capped(256), usize::MAX), Status::PoolLimit, &["at least"]);
    let pinned = Pool::builder().memory(Memory::Host).build(&harness.device).unwrap();
    assert_refused(run(&pinned, usize::MAX), Status::InvalidArgument, &["pool"]);
}

#[test]
fn progress_rises_from_0_to_1_on_the_callers_thread_and_cancels() {
    let (harness, problem) = (Harness::new(), problem("c2c:f32:200x300"));
    let (plan, input, caller) = (harness.outline(&problem), random_input(&problem), std::thread::current().id());
    let run = |cancel_from: f64| {
        let (mut output, mut fractions) = (vec![7u8; input.len()], Vec::new());
        let arguments = HostArguments::new(&input, &mut output).max_device_bytes(60_000).progress(|fraction| {
            assert_eq!(std::thread::current().id(), caller);
            fractions.push(fraction);
            if fraction < cancel_from { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        (plan.execute_host(Operation::Forward, arguments), output, fractions)
    };
    let (outcome, whole, fractions) = run(1.0);
    assert!(outcome.is_ok() && fractions.is_sorted() && fractions.len() > 3, "{outcome:?} {fractions:?}");
    assert_eq!((fractions[0], fractions[fractions.len() - 1]), (0.0, 1.0));

    let (outcome, output, fractions) = run(0.0);
    assert_refused(outcome, Status::Interrupted, &["progress"]);
    assert!(fractions == [0.0] && output.iter().all(|&byte| byte == 7));
    let (outcome, output, fractions) = run(0.01);
    assert_refused(outcome, Status::Interrupted, &["progress"]);
    assert!(output != whole && fractions.iter().filter(|&&fraction| fraction >= 0.01).count() == 1);
    assert_eq!(compiled(&harness, || assert!(run(1.0).1 == whole)), 0);
}

#[test]
fn a_panic_in_the_progress_callback_reaches_the_caller() {
    let harness = Harness::new();
    let plan = harness.outline(&problem("c2c:f32:8"));
    for at in [0.0, 1.0] {
        let progress = |fraction| if fraction == at { panic!("at {at}") } else { ControlFlow::Continue(()) };
        let run = || plan.execute_host(Operation::Forward, HostArguments::in_place(&mut [0u8; 64]).progress(progress));
        let payload = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&format!("at {at}")));
    }
}

#[test]
fn short_slices_and_wrong_types_are_refused() {
    let harness = Harness::new();
    let plan = harness.outline(&problem("r2c:f32:8"));
    assert_refused(plan.forward_host(&[0f32; 7], &mut [0u8; 40]), Status::InvalidArgument, &["input"]);
    assert_refused(plan.forward_host(&[0f32; 8], &mut [0u8; 39]), Status::InvalidArgument, &["output"]);
    assert_refused(plan.forward_host(&[0f32; 0], &mut [0u8; 40]), Status::InvalidArgument, &["input"]);
    assert_refused(plan.inverse_host(&[0u8; 40], &mut [0f64; 8]), Status::InvalidArgument, &["output"]);
}

#[test]
fn threads_share_a_plan() {
    let (harness, problem) = (with_budget(Harness::new(), Budget::Bytes(40_000)), problem("r2c:f32:120x130"));
    let plan = harness.outline(&problem);
    assert!(Layouts::planned(&problem).input.bytes() > 40_000);
    std::thread::scope(|scope| {
        for seed in 0..4 {
            let (device, plan, own) = (&harness.device, &plan, Problem { seed: Some(seed), ..problem.clone() });
            scope.spawn(move || trial::check_plan(device, plan, &own).unwrap());
        }
    });
}
