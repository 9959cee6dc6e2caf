use kestrelfft_verify::{Layouts, Norm, Operation, Precision, Problem};

use super::advanced::{Advanced, Side};
use super::cases::{Case, Pace, choose};
use super::cuda::Peer;
use super::data::Data;
use super::options::{Group, Options, parse_bytes};
use super::report::{Row, summary};
use super::transform::Measurement;

fn chosen(options: Options) -> Vec<String> {
    choose(&options).unwrap().iter().map(|case| case.problem.to_string()).collect()
}

#[test]
fn the_suite_covers_every_group() {
    let cases = choose(&Options::default()).unwrap();
    assert!(Group::of_suite().all(|group| cases.iter().any(|case| case.group == group)));
    assert!(cases.iter().all(|case| case.problem.is_plain() && case.problem.points() <= 1 << 27));
}

#[test]
fn a_sweep_has_every_group_and_precision_odd_pitches_and_all_sizes() {
    let cases = choose(&Options { sweep: Some(300), ..Options::default() }).unwrap();
    assert!(Group::of_suite().chain(Group::OF_SWEEP).all(|group| cases.iter().any(|case| case.group == group)));
    let problems = Vec::from_iter(cases.iter().filter(|case| !case.is_streamed()).map(|case| &case.problem));
    assert!(Precision::ALL.iter().all(|&precision| problems.iter().any(|problem| problem.precision == precision)));
    let odd = problems.iter().filter(|problem| !problem.is_plain() && problem.shape[problem.shape.len() - 1] % 2 == 1);
    assert!(odd.count() >= 5);
    let signal =
        |problem: &&Problem| Layouts::planned(&Problem { operation: Operation::Forward, ..(*problem).clone() });
    let sizes = Vec::from_iter(problems.iter().map(|problem| signal(problem).input.bytes() >> 20));
    assert!(sizes.iter().all(|size| (1..=2048).contains(size)), "{sizes:?}");
    assert!(sizes.iter().any(|&size| size < 6) && sizes.iter().any(|&size| size > 1500));
}

#[test]
fn a_sweep_depends_on_its_seed_alone() {
    let sweep = |seed| chosen(Options { sweep: Some(20), seed, ..Options::default() });
    assert_eq!(sweep(1), sweep(1));
    assert_ne!(sweep(1), sweep(2));
}

#[test]
fn options_reshape_the_cases() {
    let (group, bytes) = (vec![Group::Real], parse_bytes("4K").ok());
    assert_eq!(
        chosen(Options { group, bytes, inverse: true, in_place: true, ..Options::default() }),
        ["400:batch=2", "1024:batch=1", "1001:batch=1"]
            .map(|size| format!("r2c:f32:{size}:inverse:in-place:norm=none"))
    );
    let problems = ["c2c:f64:1024", "c2c:f32:8:batch=3"].map(|text| text.parse().unwrap()).into();
    assert_eq!(chosen(Options { problems, ..Options::default() }), ["c2c:f64:1024:batch=32768", "c2c:f32:8:batch=3"]);
}

#[test]
fn the_everyday_shapes_are_awaited_out_of_place_and_unscaled_beside_cufft() {
    let cases = choose(&Options { everyday: true, ..Options::default() }).unwrap();
    let listed = include_str!("everyday.txt").lines().skip(1);
    assert_eq!(cases.len(), 34);
    for (case, line) in cases.iter().zip(listed) {
        let unscaled = if case.problem.operation == Operation::Inverse { ":norm=none" } else { "" };
        assert_eq!(format!("{} {}", case.group.name(), case.problem), format!("{line}{unscaled}"));
        assert!(case.pace() == Pace::Awaited && Peer::offers(&case.problem), "{line}");
    }
}

#[test]
fn half_precision_is_scaled_where_it_would_overflow() {
    for (text, norm) in [("64", Norm::Backward), ("64:in-place", Norm::Ortho), ("16384x16384", Norm::Ortho)] {
        let problems = vec![format!("c2c:f16:{text}").parse().unwrap()];
        assert_eq!(choose(&Options { problems, ..Options::default() }).unwrap()[0].problem.norm, norm, "{text}");
    }
}

#[test]
fn cufft_takes_the_longest_batch_axis_and_a_loop_the_others() {
    let advanced = |text: &str| {
        let problem: Problem = text.parse().unwrap();
        let layouts = Layouts::planned(&problem);
        Advanced::new(&problem, [&layouts.input, &layouts.output])
    };
    let side = |embed: &[i64], stride, distance| Side { embed: embed.into(), stride, distance };
    for (text, input, output, batch, starts) in [
        ("c2c:f32:2x3x8:axes=2", side(&[], 1, 0), side(&[], 1, 0), 6, vec![[0, 0]]),
        ("r2c:f32:6x10x3:axes=0,1", side(&[6, 10], 3, 1), side(&[6, 6], 3, 1), 3, vec![[0, 0]]),
        ("c2c:f32:4x5x6:axes=0,2", side(&[4, 30], 1, 6), side(&[4, 30], 1, 6), 5, vec![[0, 0]]),
        ("r2c:f32:2x8x6:axes=1", side(&[8], 6, 1), side(&[5], 6, 1), 6, vec![[0, 0], [192, 240]]),
        ("r2c:f64:6x8x2:axes=1:inverse", side(&[5], 2, 10), side(&[8], 2, 16), 6, vec![[0, 0], [16, 8]]),
    ] {
        assert_eq!(advanced(text), Advanced { input, output, batch, starts }, "{text}");
    }
}

#[test]
fn a_wrong_number_shows_in_any_cycle() {
    // A transform of one point is the identity.
    let data = Data::new(&Case { group: Group::Given, problem: "c2c:f32:1:batch=200000".parse().unwrap() });
    let right = Vec::from_iter(data.cycle.iter().copied().cycle().take(8 * 200_000));
    assert_eq!(data.error(&right), 0.0);
    for at in [0, 150_001, 399_999] {
        let mut wrong = right.clone();
        Precision::F32.set(&mut wrong, at, 9.0);
        assert!(data.error(&wrong) > 1e-2);
    }
}

#[test]
fn the_summary_gives_geometric_means_without_the_streamed_cases() {
    let cases =
        [Group::Pow2, Group::Pow2, Group::Single].map(|group| Case { group, problem: "c2c:f32:8".parse().unwrap() });
    let taking = |time| Measurement {
        time,
        error: 1e-7,
        planning: 0.0,
        replanning: 0.0,
        scratch_bytes: 0,
        recipe: String::new(),
    };
    let row = |(case, theirs)| Row { case, ours: taking(1.0), cufft: Some(taking(theirs)), floor: None };
    let lines = summary(&Vec::from_iter(cases.iter().zip([2.0, 8.0, 0.5]).map(row)));
    let speedups = Vec::from_iter(lines.iter().map(|cells| format!("{} {}", cells[0], cells[5])));
    assert_eq!(speedups, ["pow2 4.000", "single 0.500", "f32 4.000", "all 4.000"]);
}
