//! A random job's transform and shapes.

use crate::cases::layouts::random_options;
use crate::cases::shapes::varied;
use crate::job::{Edge, Frames, Job};
use crate::problem::{Kind, LayoutOptions, Operation, Problem, entry};
use crate::random::{Random, is_smooth};

/// A job without formulas and formats, and what its store has to do.
pub struct Geometry {
    pub job: Job,
    pub summed_axes: Vec<usize>,
    pub adds_frames: bool,
}

pub fn draw(most_points: usize, random: &mut Random) -> Geometry {
    let (sums, frames_output) =
        random.pick(&[(false, false), (false, false), (false, false), (true, false), (true, false), (false, true)]);
    let frames_input = random.one_in(5);
    let mut job = Job::new(transform(most_points, sums || frames_output || frames_input, random));
    let batch_axes = Vec::from_iter((0..job.problem.shape.len()).filter(|axis| !job.problem.axes.contains(axis)));
    let mut summed_axes = Vec::new();
    if sums {
        summed_axes.extend(batch_axes.iter().filter(|_| random.one_in(2)));
        if random.one_in(2) {
            summed_axes.extend(job.problem.axes.iter().filter(|_| !random.one_in(3)));
        }
        summed_axes.extend(summed_axes.is_empty().then(|| random.pick(&batch_axes)));
    }
    let [input_frames, output_frames] = [frames_input, frames_output]
        .map(|wanted| if wanted { frame_axes(&job, &batch_axes, random) } else { Vec::new() });
    let kept = Vec::from_iter(input_frames.iter().chain(&output_frames).filter_map(|&(_, frame_axis)| frame_axis));
    rearrange(&mut job, &kept, &summed_axes, sums || frames_input || frames_output, random);

    let [input_lens, output_lens] = [Job::INPUT, Job::OUTPUT].map(|side| buffer_lens(&job, side));
    job.input_frames
        .extend(input_frames.into_iter().map(|axes| frames(&input_lens, axes, random.pick(Edge::ALL), random)));
    job.output_frames.extend(output_frames.into_iter().map(|axes| frames(&output_lens, axes, Edge::Zero, random)));
    let overlaps = job.output_frames.iter().any(|frames| (1..output_lens[frames.axis]).contains(&frames.hop));
    let adds_frames = overlaps || job.output_frames.iter().any(|frames| frames.hop > 0) && random.one_in(3);
    if random.one_in(5) {
        place_in_larger_array(&mut job, random);
    }
    if random.one_in(4) {
        shorten_batch(&mut job, &summed_axes, random);
    }
    Geometry { job, summed_axes, adds_frames }
}

fn transform(most_points: usize, needs_batch: bool, random: &mut Random) -> Problem {
    let is_map = random.one_in(4);
    let rank = random.pick(&[1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5, 8]).max(1 + usize::from(needs_batch && !is_map));
    let transformed = if is_map { 0 } else { random.pick(&[1, 1, 1, 2, 2, 3]).min(rank - usize::from(needs_batch)) };
    let (mut order, mut shape, mut room) = (Vec::from_iter(0..rank), vec![1; rank], most_points);
    if random.one_in(2) {
        random.shuffle(&mut order);
    }
    let mut axes = order[rank - transformed..].to_vec();
    axes.sort_unstable();
    // The last axis to choose gets all the room that is left, and it is more often a transformed one.
    if random.one_in(3) {
        random.shuffle(&mut order);
    }
    let few = random.pick(&[3, 6, 12, 80]);
    for (nth, &axis) in order.iter().enumerate() {
        let (least, most) =
            if nth + 1 == rank { (room.div_ceil(8), room) } else { (room.min(2), few.min(room.isqrt() + 1).min(room)) };
        shape[axis] = if nth + 1 < rank && random.one_in(10) { 1 } else { length(least, most, random) };
        room /= shape[axis];
    }
    let kind = if is_map {
        Kind::Complex
    } else {
        random.pick(&[Kind::Complex, Kind::Complex, Kind::Real, Kind::Real, Kind::Trig])
    };
    let varied = varied(kind, &Vec::from_iter(axes.iter().map(|&axis| shape[axis])), random);
    let mut problem = Problem { shape, axes, signal: LayoutOptions::default(), overlap: None, ..varied };
    if is_map {
        problem.norm = Default::default();
        problem.operation = if random.one_in(8) { Operation::Inverse } else { Operation::Forward };
    } else if kind != Kind::Trig && random.one_in(3) {
        problem.operation = Operation::Convolve;
    }
    Problem { seed: Some(random.below(1000) as u64), ..problem }
}

/// One for each method: Rader's algorithm likes a prime after a smooth number, and Bluestein's takes the others.
fn length(least: usize, most: usize, random: &mut Random) -> usize {
    let len = random.scaled(least, most);
    let mut primes = (2..=len).rev().filter(|&len| (2..=len.isqrt()).all(|factor| !len.is_multiple_of(factor)));
    match random.below(8) {
        0 => primes.find(|prime| is_smooth(prime - 1, 7)).unwrap_or(len),
        1 => primes.next().unwrap_or(len),
        2 => len,
        3 | 4 => 1 << len.ilog2(),
        _ => random.smooth(least, most, 7),
    }
}

/// The axes to cut into frames, each with the batch axis that counts them if there are several.
fn frame_axes(job: &Job, batch_axes: &[usize], random: &mut Random) -> Vec<(usize, Option<usize>)> {
    let (mut counting, mut cut) = (batch_axes.to_vec(), job.problem.axes.clone());
    random.shuffle(&mut counting);
    random.shuffle(&mut cut);
    if job.is_map() {
        cut = counting.split_off(counting.len() / 2);
    }
    counting.retain(|&axis| job.problem.shape[axis] > 1);
    cut.truncate(random.pick(&[1, 1, 2]));
    cut.into_iter().map(|axis| (axis, counting.pop().filter(|_| !random.one_in(6)))).collect()
}

fn frames(lens: &[usize], (axis, frame_axis): (usize, Option<usize>), edge: Edge, random: &mut Random) -> Frames {
    let len = lens[axis];
    let hop = frame_axis.map_or(0, |_| random.pick(&[len / 4, len / 2, len / 3 + 1, 1, len, len + 3]).max(1));
    let reach = frame_axis.map_or(0, |frame_axis| (lens[frame_axis] - 1) * hop) + len;
    let (half, within) = (len as isize / 2, random.below(len) as isize);
    let start = random.pick(&[0, -half, -half, -within, within / 4]);
    let length = match random.below(8) {
        // So short that a reflection bounces.
        0 if edge != Edge::Zero => random.scaled(1, len),
        1 => reach + random.below(len + 5),
        2..5 => reach.saturating_add_signed(start),
        _ => reach.saturating_add_signed(2 * start),
    };
    Frames { axis, length: length.max(1), frame_axis: frame_axis.unwrap_or(0), hop, start, edge }
}

/// Pads, crops and shifts, but not the `kept` axes.
fn rearrange(job: &mut Job, kept: &[usize], summed_axes: &[usize], reshapes: bool, random: &mut Random) {
    let (problem, rank) = (&job.problem, job.problem.shape.len());
    let mut axes = if job.is_map() { Vec::from_iter(0..rank) } else { problem.axes.clone() };
    axes.retain(|axis| !kept.contains(axis));
    let input = random_options(&whole_lens(problem, Job::INPUT), &axes, random);
    axes.retain(|axis| !(job.is_map() && summed_axes.contains(axis)));
    let mut output = random_options(&whole_lens(problem, Job::OUTPUT), &axes, random);
    if problem.operation == Operation::Convolve {
        // With strides, the output has a layout of its own. The real ones are drawn later.
        let own = LayoutOptions { shift: Vec::new(), strides: vec![1; rank], ..output };
        output = if reshapes || random.one_in(2) { own } else { LayoutOptions::default() };
    }
    (job.arrays[Job::INPUT].layout, job.arrays[Job::OUTPUT].layout) = (input, output);
}

fn whole_lens(problem: &Problem, side: usize) -> Vec<usize> {
    let is_spectrum = problem.operation == if side == Job::INPUT { Operation::Inverse } else { Operation::Forward };
    if is_spectrum { problem.bins() } else { problem.shape.clone() }
}

/// Those of the input's or the output's place, before frames and sums.
pub fn buffer_lens(job: &Job, side: usize) -> Vec<usize> {
    let is_like_input = job.problem.operation == Operation::Convolve && job.arrays[side].layout.strides.is_empty();
    let LayoutOptions { extent, origin, .. } = &job.arrays[if is_like_input { Job::INPUT } else { side }].layout;
    let lens = whole_lens(&job.problem, side).into_iter().enumerate();
    lens.map(|(axis, len)| if entry(extent, axis) > 0 { extent[axis] } else { len - entry(origin, axis) }).collect()
}

fn place_in_larger_array(job: &mut Job, random: &mut Random) {
    for (axis, &len) in job.problem.shape.iter().enumerate() {
        let is_framed = job.output_frames.iter().any(|frames| frames.axis == axis);
        let spare = if is_framed { 0 } else { random.pick(&[0, 1, len, 3 * len + 1, i32::MAX as usize - len]) };
        job.global_shape.push(if spare == 0 { 0 } else { len + spare });
        job.origin.push(random.below(spare + 1));
    }
}

fn shorten_batch(job: &mut Job, summed_axes: &[usize], random: &mut Random) {
    let Some(axis) = job.problem.first_batch_axis() else { return };
    let is_rearranged = job.arrays.iter().map(|array| &array.layout).any(|layout| {
        entry(&layout.extent, axis) + entry(&layout.origin, axis) > 0
            || entry(&layout.shift, axis) != Default::default()
    });
    let is_framed = job.input_frames.iter().chain(&job.output_frames).any(|frames| frames.axis == axis)
        || job.output_frames.iter().any(|frames| frames.hop > 0 && frames.frame_axis == axis);
    if !(is_rearranged || is_framed || summed_axes.contains(&axis)) {
        job.problem.run_batch = Some(1 + random.below(job.problem.shape[axis]));
    }
}
