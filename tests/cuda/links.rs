//! Clusters and relays.

use kestrelfft_verify::cases::lines;

use crate::graphs::{MAY_KEEP_KERNELS, assert_replays};
use crate::job::{self, Job};
use crate::stream::{Mode, Stream};
use crate::support::linked::linked;
use crate::support::stand_in::alone_with;
use crate::support::*;
use crate::values::check_all;

/// So that the stand-in links batches which it can interpret in a moment.
const FEW_PROCESSORS: (&str, &str) = ("FAKE_CUDA_PROCESSORS", "16");

fn small_workgroups() -> DeviceBuilder {
    Device::builder().max_shared_bytes(24 << 10).max_threads(128)
}

/// It has no clusters.
fn oldest() -> DeviceBuilder {
    small_workgroups().index(1)
}

fn check_linked(builder: DeviceBuilder, link: &str, list: &str) {
    let device = builder.clone().open_cuda().unwrap();
    check_all(builder, lines(list).map(|text| linked(&device, text, link)).collect());
}

#[test]
fn each_kind_of_transform_runs_in_a_cluster() {
    let list = "c2c:f32:8192
                c2c:f32:100x120:inverse:in-place
                c2c:f64:64x64
                c2c:f16:128x128
                r2c:f32:128x160
                r2c:f32:16384:inverse
                c2c:f32:1000xBATCH:axes=0
                r2c:f32:2662xBATCH:axes=0";
    alone_with(&[FEW_PROCESSORS], || check_linked(small_workgroups(), "cluster", list));
}

const RELAYED: &str = "c2c:f32:8192\nr2c:f32:128x160:inverse\nc2c:f32:96x128:convolve:in-place";

#[test]
fn the_stand_in_relays() {
    alone_with(&[FEW_PROCESSORS], || check_linked(oldest(), "relay", RELAYED));
}

/// Every tile but those of the first leg is then postponed.
#[test]
fn a_stand_in_that_starts_workgroups_backwards_catches_up() {
    alone_with(&[FEW_PROCESSORS, ("FAKE_CUDA_BACKWARDS", "1")], || check_linked(oldest(), "relay", RELAYED));
}

#[test]
fn the_stand_in_replays_a_relay_whose_scratch_holds_anything() {
    alone_with(&[FEW_PROCESSORS, ("FAKE_CUDA_BACKWARDS", "1"), MAY_KEEP_KERNELS[0]], || {
        let device = oldest().open_cuda().unwrap();
        let text = linked(&device, "c2c:f32:96x128", "relay").to_string();
        let (plan, stream, mut job) = (job::plan(&device, &text), Stream::new(&device), Job::new(&device, &text));
        let marks = vec![0xa5u8; job.scratch_bytes(&plan)];
        let scratch = job::memory(&device, marks.len());
        stream.write(scratch.as_slice(), &marks).unwrap();
        for is_supplied in [true, false] {
            let arguments = if is_supplied { job.arguments().scratch(scratch.as_slice()) } else { job.arguments() };
            let graph = stream.capture(Mode::Global, || stream.execute(&plan, Operation::Forward, &arguments).unwrap());
            assert_replays(&graph, &mut job, &stream);
        }
    });
}
