//! Passes that share a dispatch.

use kestrelfft::{Arguments, DeviceBuilder, Operation};
use kestrelfft_verify::cases::{lines, random_batch, sample};
use kestrelfft_verify::trial::check_plan;
use kestrelfft_verify::{Problem, parallel};

use crate::harness::{Harness, random_input};
use crate::linked::linked;

/// So that short transforms take several passes.
fn small_workgroups(builder: DeviceBuilder) -> DeviceBuilder {
    builder.max_shared_bytes(16384).max_threads(128)
}

#[test]
fn each_kind_of_transform_is_relayed() {
    let harness = Harness::with(small_workgroups);
    let texts = lines(
        "c2c:f32:16384
         c2c:f32:120x128:inverse:in-place
         c2c:f64:24x20x32
         c2c:f16:128x128
         r2c:f32:32768
         r2c:f32:200x150:inverse
         dct2:f32:200x160
         c2c:f32:4099
         c2c:f32:128x128:convolve
         c2c:f32:8192xBATCH:axes=0",
    );
    harness.check(texts.map(|text| linked(&harness.device, text, "relay")));
}

/// Here a relay's dispatch is cut into many, so that workgroups cannot wait for those of the next.
#[test]
fn a_relay_is_right_on_the_smallest_device() {
    let harness = Harness::small();
    harness.check(["c2c:f32:16384", "r2c:f32:128x256:convolve"].map(|text| linked(&harness.device, text, "relay")));
}

#[test]
fn random_batches() {
    Harness::with(small_workgroups).check(sample(12, 1, |random| random_batch([1 << 13, 1 << 15], 1 << 19, random)));
}

#[test]
fn one_relay_runs_on_several_queues_at_once() {
    let harness = Harness::with(small_workgroups);
    let shared = linked(&harness.device, "c2c:f32:128x128", "relay");
    let plan = harness.plan(&shared);
    parallel::map_on(3, 0..3, |seed| {
        check_plan(&harness.device, &plan, &Problem { seed: Some(seed), ..shared.clone() }).unwrap();
    });
}

#[test]
fn a_relay_gives_the_same_bits_in_place() {
    let harness = Harness::with(small_workgroups);
    for text in ["c2c:f32:16384", "c2c:f32:128x128"] {
        let problem = linked(&harness.device, text, "relay");
        let (plan, input) = (harness.plan(&problem), random_input(&problem));
        let buffer = harness.holding(&input);
        harness.queue.execute(&plan, Operation::Forward, &Arguments::new(&buffer, &buffer)).unwrap();
        assert!(harness.contents(&buffer, input.len()) == harness.output(&plan, &problem, &input), "{text}");
    }
}
