//! Transposes and overlap-adds that are large enough for several tiles, with their margins and their merged frames.

use kestrelfft_verify::Random;
use kestrelfft_verify::job::{Array, Edge, Format, Frames, Job, Number, Parts};
use kestrelfft_verify::trial::WatchedDevice;

use crate::jobs::{assert_some_recipe_has, check_all, job};
use crate::on_each_device;

/// With the axes in this order, fastest first, and sometimes with gaps.
fn strides(shape: &[usize], order: &[usize], random: &mut Random) -> Vec<isize> {
    let (mut strides, mut span) = (vec![0; shape.len()], 1);
    for &axis in order {
        strides[axis] = span as isize;
        span = span * shape[axis] + random.pick(&[0, 0, 0, 1, 6]);
    }
    strides
}

fn transpose(random: &mut Random) -> Job {
    let long = 520 + random.below(200);
    let mut shape = vec![random.pick(&[long, 640]), random.pick(&[2, 3, 4, 40, 67, 132]), random.pick(&[1, 1, 2, 3])];
    let mut axes = [0, 1, 2];
    random.shuffle(&mut axes);
    shape = Vec::from_iter((0..3).map(|axis| shape[axes.iter().position(|&own| own == axis).unwrap()]));
    let [long, short, rest] = axes;

    let number = random.pick(&[Number::U8, Number::U8, Number::F16, Number::I16, Number::F32, Number::F64]);
    let format = Format { number, parts: random.pick(&[Parts::Real, Parts::Real, Parts::Interleaved, Parts::Split]) };
    let store = random.pick(&["", "", "", "x + index(0) - index(1) * index(2)"]);
    let mut job = job("map:f32:1", ["", "", store], Vec::new());
    let orders = [random.pick(&[[short, long, rest], [short, long, rest], [long, rest, short]]), [long, short, rest]];
    for (array, order) in job.arrays.iter_mut().zip(orders) {
        array.layout.strides = strides(&shape, &order, random);
        array.offset = random.pick(&[0, 0, 0, 1]);
    }
    (job.arrays[Job::INPUT].format, job.problem.shape) = (Some(format), shape);
    job
}

fn transposes_of_any_format_and_pitch(device: &WatchedDevice) {
    check_all(device, (0..24).map(|seed| (format!("transpose {seed}"), transpose(&mut Random::new(seed, 0)))));
}

fn overlap_add(least_count: usize, random: &mut Random) -> Job {
    let (points, count) = (random.pick(&[64, 100, 127, 256]), least_count + random.below(50));
    let hop = random.pick(&[points / 4, points / 3, 7]);
    let transform = format!("{}:{points}:batch={count}:inverse", random.pick(&["r2c:f32", "c2c:f32", "r2c:f64"]));
    let store = random.pick(&["overlap_add(x * w)", "overlap_add(x * w) / (1 + overlap_add(w * w))"]);
    let mut job = job(&transform, ["", "", store], vec![Array { broadcast: vec![0], ..Array::new("w") }]);
    job.arrays[Job::OUTPUT].layout.extent = vec![0, random.pick(&[0, 0, points - 5])];
    let start = random.pick(&[0, 9, -(points as isize) / 2]);
    job.output_frames.push(Frames {
        axis: 1,
        length: count * hop + random.below(400),
        hop,
        start,
        ..Frames::default()
    });
    job
}

fn frames_that_a_workgroup_merges(device: &WatchedDevice) {
    // A large GPU merges frames only if there are enough to keep it busy.
    let count = |seed| if seed == 0 { 5000 } else { 300 };
    let jobs = (0..8).map(|seed| (format!("overlap-add {seed}"), overlap_add(count(seed), &mut Random::new(seed, 0))));
    assert_some_recipe_has(&check_all(device, jobs), &["merged="]);
}

/// Each formula reads an array that is rolled, padded or cut into frames in a way of its own. Outputs are rolled too.
fn with_framed_arrays(random: &mut Random) -> Job {
    let shape = random.pick(&["64", "45", "37", "167", "12x10", "9000"]);
    let transform = format!("{}:{shape}:batch=5:convolve", random.pick(&["c2c:f32", "r2c:f32", "c2c:f64"]));
    let mut job = job(&transform, ["x * a", "x * b", ""], ["a", "b", "c"].map(Array::new).into());
    let lens = job.problem.shape.clone();
    for array in &mut job.arrays[2..] {
        let axis = random.below(lens.len());
        let (len, hop) = (lens[axis], if axis == 0 { 0 } else { random.pick(&[0, 0, 3]) });
        let (length, start) = (random.pick(&[len, len / 2, len + 9]), random.below(len) as isize - len as isize / 2);
        array.frames.push(Frames { axis, length, frame_axis: 0, hop, start, edge: random.pick(Edge::ALL) });
    }
    let axis = random.below(lens.len());
    let (length, start) = (lens[axis] + random.pick(&[0, 0, 3]), random.below(lens[axis]) as isize - 2);
    let roll = Frames { axis, length, start, edge: Edge::Wrap, ..Frames::default() };
    job.output_frames.extend(random.one_in(2).then_some(roll));
    job.arrays.push(Array { frames: vec![Frames { start: 1, ..roll }], ..Array::new("d") });
    job.store = Some("d = abs(x); x + c".into());
    job
}

fn arrays_with_frames_of_their_own(device: &WatchedDevice) {
    check_all(device, (0..16).map(|seed| (format!("frames {seed}"), with_framed_arrays(&mut Random::new(seed, 0)))));
}

on_each_device!(transposes_of_any_format_and_pitch, frames_that_a_workgroup_merges, arrays_with_frames_of_their_own);
