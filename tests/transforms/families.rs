//! The kernels that other families of GPUs get, run on this one.

use kestrelfft::{LogLevel, Operation};
use kestrelfft_verify::cases::{lines, problem, random_layout, sample};

use crate::harness::Harness;
use crate::tables::use_table;

fn with_table(name: &str) -> Harness {
    let harness = Harness::new();
    use_table(&harness.device, name);
    harness
}

#[test]
fn bundles_are_right_at_any_alignment() {
    let texts = lines(
        "c2c:f32:256:batch=131
         c2c:f32:256:batch=131:in-place:views=8,8,0,0
         c2c:f32:200:batch=77:inverse:window:offsets=8,0,0,4
         c2c:f32:96x62:batch=5:signal-extent=5,90,61
         c2c:f32:64x34:axes=0:spectrum-shift=fft,0
         c2c:f32:512:batch=33:convolve
         c2c:f16:128:batch=259:views=4,0,0,0
         r2c:f32:512:batch=67:inverse
         r2c:f32:40x36:batch=23:in-place",
    );
    with_table("amd-gcn").check(texts.map(problem));
}

#[test]
fn random_layouts_under_other_tables() {
    for (seed, name) in (0..).zip(["amd-rdna", "intel-xe", "adreno-6", "default"]) {
        with_table(name).check(sample(10, seed, |random| random_layout(1 << 14, random)));
    }
}

#[test]
fn a_prime_whose_butterfly_would_spill_is_a_convolution() {
    let harness = with_table("mali");
    let problems = ["c2c:f32:11", "c2c:f64:899", "r2c:f32:26", "r2c:f32:93:inverse", "dct4:f32:31"].map(problem);
    for problem in &problems {
        let recipe = harness.outline(problem).describe(Operation::Forward).unwrap();
        assert!(recipe.contains("rader") || recipe.contains("bluestein"), "{problem}: {recipe}");
    }
    harness.check(problems);
}

#[test]
fn a_batch_goes_in_chunks_where_the_cache_is_large() {
    let dispatches = |name: &str| {
        let harness = with_table(name);
        harness.check(["c2c:f32:256x256:batch=11", "r2c:f32:256x500:batch=9:inverse"].map(problem));
        harness.logged(LogLevel::Trace).iter().filter(|line| line.starts_with("op ")).count()
    };
    assert!(dispatches("amd-rdna") > 2 * dispatches("amd-rdna-integrated"));
}
