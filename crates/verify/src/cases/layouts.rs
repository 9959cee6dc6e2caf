//! Random problems that mix everything a plan and an execution can ask for.

use super::shapes::{random_shape, varied, within_range};
use crate::layout::Layouts;
use crate::problem::{Kind, LayoutOptions, Operation, Problem, Shift};
use crate::random::Random;

/// A valid problem of at most `most_points` points.
pub fn random_layout(most_points: usize, random: &mut Random) -> Problem {
    let problem = random_axes(most_points, random);
    lay_out(problem, random)
}

/// A batch of about `points` points in all, whose items have `least` to `most`. Where such an item takes several passes
/// and the batch outgrows the cache, the passes are linked.
pub fn random_batch([least, most]: [usize; 2], points: usize, random: &mut Random) -> Problem {
    let item = random_shape(least, most, random);
    let (mut shape, place) = (item.lengths(), if random.one_in(4) { random.below(item.axes.len() + 1) } else { 0 });
    shape.insert(place, points.div_ceil(shape.iter().product()));
    let axes = (0..shape.len()).filter(|&axis| axis != place).collect();
    let (signal, spectrum) = Default::default();
    let problem = Problem { shape, axes, signal, spectrum, overlap: None, ..item };
    match random.below(6) {
        0..3 => lay_out(problem, random),
        3 if place == 0 => problem.in_place(),
        _ => problem,
    }
}

/// Lines of at most `most_points` points, planned as general. Some have options that general kernels do not serve.
pub fn random_general(most_points: usize, random: &mut Random) -> Problem {
    let (len, batch) = (random.scaled(1, most_points), random.pick(&[1, 1, 2, 7]));
    let line = varied(random.pick(&[Kind::Complex, Kind::Real]), &[len], random);
    let (shape, axes) = if random.one_in(4) { (vec![len, batch], vec![0]) } else { (vec![batch, len], vec![1]) };
    let (signal, spectrum) = Default::default();
    let mut problem = Problem { shape, axes, signal, spectrum, overlap: None, general: true, ..line };
    if random.one_in(3) {
        problem.signal = random_options(&problem.shape, &problem.axes, random);
        problem.spectrum = random_options(&problem.bins(), &problem.axes, random);
    }
    choose_strides(&mut problem, random);
    choose_execution(&mut problem, random);
    problem
}

fn lay_out(mut problem: Problem, random: &mut Random) -> Problem {
    fuse_steps(&mut problem, random);
    choose_strides(&mut problem, random);
    choose_execution(&mut problem, random);
    within_range(problem)
}

fn random_axes(most_points: usize, random: &mut Random) -> Problem {
    let rank = random.pick(&[1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8]);
    let transformed = random.pick(&[1, 1, 1, 2, 2, 3, 5]).min(rank);
    let (mut room, mut order, mut shape) = (most_points, Vec::from_iter(0..rank), vec![1; rank]);
    random.shuffle(&mut order);
    for (nth, &axis) in order.iter().enumerate() {
        // Transformed axes choose first, and leave something for the others.
        let share = if nth < transformed { (room >> (rank - 1 - nth)).max(2).min(room) } else { room.min(12) };
        let least = share.isqrt().min(4);
        shape[axis] = match random.below(10) {
            0 => 1,
            1..4 => random.scaled(least, share),
            _ => random.smooth(least, share, 7),
        };
        room /= shape[axis];
    }
    let mut axes = order[..transformed].to_vec();
    axes.sort_unstable();
    let lengths = Vec::from_iter(axes.iter().map(|&axis| shape[axis]));
    let kind = random.pick(&[Kind::Complex, Kind::Complex, Kind::Real, Kind::Real, Kind::Trig]);
    Problem { shape, axes, signal: LayoutOptions::default(), overlap: None, ..varied(kind, &lengths, random) }
}

fn fuse_steps(problem: &mut Problem, random: &mut Random) {
    if problem.kind != Kind::Trig && random.one_in(3) {
        problem.operation = Operation::Convolve;
        problem.correlate = random.one_in(3);
    }
    problem.power = problem.kind != Kind::Trig && problem.operation == Operation::Forward && random.one_in(4);
    problem.signal = random_options(&problem.shape, &problem.axes, random);
    if problem.operation != Operation::Convolve {
        problem.spectrum = random_options(&problem.bins(), &problem.axes, random);
    } else if random.one_in(2) {
        problem.output = LayoutOptions { shift: Vec::new(), ..random_options(&problem.shape, &problem.axes, random) };
    }
    problem.window = random.one_in(4);
    problem.complex_window = problem.window && Layouts::planned(problem).input.components == 2 && random.one_in(2);
}

/// Cropped or shifted, or neither. At least half of an axis stays, so that the error is still that of a transform.
pub(super) fn random_options(lens: &[usize], axes: &[usize], random: &mut Random) -> LayoutOptions {
    let mut options = LayoutOptions::default();
    if random.one_in(3) {
        (options.extent, options.origin) = (vec![0; lens.len()], vec![0; lens.len()]);
        for &axis in axes {
            let dropped = random.below(lens[axis].div_ceil(2));
            options.origin[axis] = random.below(dropped + 1) * random.below(2);
            options.extent[axis] = (lens[axis] - dropped) * random.below(4).min(1);
        }
    }
    if random.one_in(4) {
        options.shift = vec![Shift::None; lens.len()];
        axes.iter().for_each(|&axis| options.shift[axis] = random.pick(Shift::ALL));
    }
    options
}

fn choose_strides(problem: &mut Problem, random: &mut Random) {
    let convolves = problem.operation == Operation::Convolve;
    let own_output = convolves && (problem.output != LayoutOptions::default() || random.one_in(3));
    if own_output {
        // With strides, the output has a layout of its own even if it is not cropped.
        problem.output.strides = vec![1; problem.shape.len()];
    }
    let layouts = Layouts::planned(problem);
    let mut input = random_strides(&layouts.input.extents(), random);
    let output = random_strides(&layouts.output.extents(), random);
    if (own_output || !convolves) && random.one_in(4) {
        // Sliding windows, or one item for the whole batch.
        problem.first_batch_axis().into_iter().for_each(|axis| input[axis] /= random.pick(&[2, 3, isize::MAX]));
    }
    let input = if random.one_in(4) { Vec::new() } else { input };
    let output = if !own_output && (convolves || random.one_in(4)) { Vec::new() } else { output };
    match problem.operation {
        Operation::Forward => (problem.signal.strides, problem.spectrum.strides) = (input, output),
        Operation::Inverse => (problem.spectrum.strides, problem.signal.strides) = (input, output),
        Operation::Convolve => (problem.signal.strides, problem.output.strides) = (input, output),
    }
    let mut multiplier_strides = |used: bool, extents: Vec<usize>| {
        let stored = Vec::from_iter(extents.iter().map(|&extent| if random.one_in(4) { 1 } else { extent }));
        let strides = random_strides(&stored, random).into_iter().zip(stored);
        let strides = strides.map(|(stride, extent)| if extent == 1 { 0 } else { stride });
        if used && random.one_in(2) { strides.collect() } else { Vec::new() }
    };
    problem.filter_strides = multiplier_strides(convolves, layouts.filter.extents());
    problem.window_strides = multiplier_strides(problem.window, layouts.window.extents());
}

/// Strides that an output may have: in any order, with gaps, and of either sign.
pub(super) fn random_strides(extents: &[usize], random: &mut Random) -> Vec<isize> {
    let mut order = Vec::from_iter((0..extents.len()).rev());
    if random.one_in(2) {
        random.shuffle(&mut order);
    }
    let (mut strides, mut span) = (vec![0; extents.len()], 1);
    for axis in order {
        let stride = span + if random.one_in(3) { 1 + random.below(span.min(5)) } else { 0 };
        span += (extents[axis] - 1) * stride;
        strides[axis] = stride as isize * if random.one_in(6) { -1 } else { 1 };
    }
    strides
}

fn choose_execution(problem: &mut Problem, random: &mut Random) {
    let (stored, working) = (problem.precision.bytes(), problem.precision.working().bytes());
    let mut misalignments = || match random.one_in(3) {
        true => [stored, stored, working, working].map(|real| real * random.below(5)).into(),
        false => Vec::new(),
    };
    (problem.views, problem.offsets) = (misalignments(), misalignments());
    let reals = Layouts::planned(problem).input.bytes() / stored;
    problem.overlap = match random.below(8) {
        0 => Some(0),
        1 => Some((random.scaled(1, reals) * stored) as isize * random.pick(&[-1, 1])),
        _ => None,
    };
    let sides_are_alike = problem.kind != Kind::Real && !problem.power && problem.operation != Operation::Convolve;
    if problem.overlap == Some(0) && sides_are_alike && random.one_in(2) {
        // The one layout on both sides, which is the fast way in place.
        let output = if problem.operation == Operation::Inverse { &problem.signal } else { &problem.spectrum };
        (problem.signal, problem.spectrum) = (output.clone(), output.clone());
    }
    problem.overwrite = random.one_in(5);
    let batch = problem.first_batch_axis().map(|axis| problem.shape[axis]);
    problem.run_batch = batch.filter(|_| random.one_in(4)).map(|batch| 1 + random.below(batch));
}
