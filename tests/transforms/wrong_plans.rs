//! The checks can fail: given the plan of a slightly different problem, each names the fault.

use kestrelfft_verify::cases::problem;
use kestrelfft_verify::trial::check_plan;

use crate::harness::Harness;

#[test]
fn the_wrong_plan_does_not_pass() {
    let harness = Harness::new();
    for (checked, planned, fault) in [
        ("c2c:f32:8", "c2c:f32:8:norm=ortho", "the relative error"),
        ("c2c:f64:8:tones", "c2c:f64:8:spectrum-shift=fft", "the relative error"),
        ("c2c:f32:8", "c2c:f32:8:spectrum-extent=7", "56 output bytes"),
        // The same span, with elements where the gaps should be.
        ("c2c:f32:2x2:signal-strides=4,1", "c2c:f32:2x2:signal-strides=3,2", "error is NaN"),
        ("c2c:f32:2x2:spectrum-strides=4,1", "c2c:f32:2x2:spectrum-strides=3,2", "of the output buffer changed"),
    ] {
        let failure = check_plan(&harness.device, &harness.plan(&problem(planned)), &problem(checked)).unwrap_err();
        assert!(failure.to_string().contains(fault), "{checked}: {failure}");
    }
}
