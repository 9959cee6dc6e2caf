//! Plans with KFFT_PLAN_GENERAL.

use kestrelfft::{Operation, Status};
use kestrelfft_verify::cases::{listed, problem, random_general, sample};

use crate::harness::{Harness, assert_refused, compiled, descriptor};

#[test]
fn random_lines() {
    Harness::new().check(sample(25, 1, |random| random_general(1 << 11, random)));
}

#[test]
fn the_ends_of_a_range_in_several_passes() {
    Harness::small().check(listed(
        "c2c:f32:2049:general
         c2c:f32:8192:batch=3:general:inverse:in-place
         r2c:f32:10922:batch=3:general
         r2c:f64:10921:general:inverse",
    ));
}

#[test]
fn a_new_length_batch_or_stride_in_the_range_compiles_nothing() {
    let harness = Harness::new();
    let check = |text: &str| compiled(&harness, || harness.check([problem(&format!("r2c:f32:{text}:general"))]));
    assert!(check("1000:batch=1") > 0);
    for text in ["684:batch=1", "2731:batch=5", "1009:batch=2:signal-strides=3000,2:norm=ortho"] {
        assert_eq!(check(text), 0, "{text}");
    }
    assert!(check("2732:batch=1") > 0);
}

#[test]
fn what_general_kernels_do_not_serve_is_planned_as_usual() {
    let harness = Harness::new();
    let recipe = |text: &str| harness.outline(&problem(text)).describe(Operation::Forward).unwrap();
    assert!(recipe("c2c:f32:300:general").starts_with("general(1024) "));
    for text in ["c2c:f32:30x10", "dct2:f32:300", "r2c:f32:300:power", "c2c:f32:300:spectrum-shift=fft"] {
        assert_eq!(recipe(&format!("{text}:general")), recipe(text));
    }
    harness.check(listed("c2c:f32:300:general:window\nc2c:f32:300:general:convolve"));
}

#[test]
fn a_general_plan_cannot_be_measured() {
    let outcome = Harness::new().plan_in_c(&descriptor("c2c:f32:300:general:measure"));
    assert_refused(outcome, Status::InvalidArgument, &["KFFT_PLAN_MEASURE", "KFFT_PLAN_GENERAL"]);
}
