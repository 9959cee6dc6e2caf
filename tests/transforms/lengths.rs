//! Packed transforms of every small length, and of a sample of larger shapes.

use kestrelfft_verify::cases::{self, each_length, problem, random_shape, sample, varied};
use kestrelfft_verify::{Kind, Norm, Operation, Problem, Random, Trig};

use crate::harness::Harness;

#[test]
fn complex_to_256() {
    Harness::new().check(each_length(Kind::Complex, 1..=256, 0));
}

#[test]
fn real_to_256() {
    Harness::new().check(each_length(Kind::Real, 1..=256, 0));
}

/// Every check of a real transform looks at those bins. These reach them by each method, through merged axes, shifts
/// and crops.
#[test]
fn bins_that_are_their_own_mirror_image_are_exactly_real() {
    let problems = "
        r2c:f32:59:batch=3
        r2c:f16:118:batch=3:norm=ortho
        r2c:f64:2039
        r2c:f32:20014
        r2c:f32:30011:norm=forward
        r2c:f64:59049
        r2c:f32:118x94:batch=3
        r2c:f32:4078x6
        r2c:f32:30x74x118:batch=2:in-place
        r2c:f64:94x6x10x14:batch=2
        r2c:f32:94x5x118x3:axes=0,2
        r2c:f32:118x94x30:spectrum-shift=fft,ifft,0
        r2c:f32:118x94x30:spectrum-origin=50,0,3:spectrum-extent=20,60,13
        r2c:f32:118x94:spectrum-origin=1,0:spectrum-extent=20,0
        r2c:f32:118x94:batch=3:spectrum-strides=1,-3,354:scratch-cap=300000";
    [Harness::new, Harness::small].into_iter().for_each(|open| open().check(cases::listed(problems)));
}

#[test]
fn cosine_and_sine_to_256() {
    Harness::new().check(each_length(Kind::Trig, 1..=256, 0));
}

/// Each type has its own ends, and treats odd and even lengths apart.
#[test]
fn every_cosine_and_sine_type_at_its_edges() {
    let mut random = Random::new(0, 0);
    let mut problems = Vec::new();
    for &trig in Trig::ALL {
        for len in [usize::from(trig == Trig::Dct1) + 1, 3, 6, 37] {
            for operation in [Operation::Forward, Operation::Inverse] {
                let norm =
                    if (len % 2 == 0) == (operation == Operation::Forward) { Norm::Ortho } else { Norm::Backward };
                problems.push(Problem { trig: vec![trig], operation, norm, ..varied(Kind::Trig, &[len], &mut random) });
            }
        }
    }
    Harness::new().check(problems);
}

#[test]
fn every_norm_of_every_operation() {
    let operations =
        ["c2c:f32:6x5", "r2c:f32:5x6:inverse", "c2c:f64:12:convolve", "r2c:f32:15:convolve", "dct1,dst3:f32:5x4"];
    let with_norms = |text| Norm::ALL.iter().map(move |norm| problem(&format!("{text}:batch=7:norm={norm}")));
    Harness::new().check(operations.into_iter().flat_map(with_norms));
}

#[test]
fn a_sample_of_larger_shapes() {
    Harness::new().check(sample(12, 1, |random| random_shape(257, 1 << 16, random)));
}

#[test]
fn a_sample_of_larger_shapes_on_a_small_device() {
    Harness::small().check(sample(12, 2, |random| random_shape(1 << 10, 1 << 16, random)));
}

#[test]
fn inputs_that_broke_other_libraries() {
    Harness::new().check(cases::hard().into_iter().filter(|problem| problem.points() <= 1 << 22));
}

/// The closed forms are what `check --full` relies on for arrays of gigabytes.
#[test]
fn tones_and_impulses() {
    Harness::new().check(cases::listed(
        "c2c:f32:12x10x700:batch=3:inverse:tones
         c2c:f64:1100:batch=70:in-place:norm=ortho:tones
         r2c:f32:6x1000:batch=13:in-place:tones
         r2c:f64:9x35:batch=2:inverse:in-place:tones
         c2c:f32:256:batch=65539:tones",
    ));
}
