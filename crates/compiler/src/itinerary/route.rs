//! Writes a problem out as steps, and finds room in the host's memory for the data between them.
//!
//! The transformed axes are dealt into *groups* that fit the device, and each group or long axis is one *leg* of the
//! route. The caller's formulas ride on the groups at the ends and in the middle. Beside a long axis they take a map of
//! their own, since they count along the whole axis and its steps count along a matrix.
//!
//! The data between two legs lies in the output if that can hold it, so all legs but the first work in place.

use smallvec::smallvec;

use super::long_axis::LongAxis;
use super::reduction::Dft;
use super::step::{Spare, Spares, Step};
use super::view::{Memory, SPARES, Stretch, View};
use crate::descriptor::{Array, Descriptor, Job, Side};
use crate::format::{Format, Parts};
use crate::formula::Stage;
use crate::problem::overlap::tiles_stay_apart;
use crate::problem::{
    Axis, FILTER, INPUT, Kind, NAMED, Norm, OUTPUT, OperandId, Operation, PerAxis, PerOperand, Problem, Role, Storage,
    WINDOW, present,
};

/// An axis of at most so many points is never split: the tables of its steps would outweigh it.
const NEVER_LONG: u64 = 64;

/// How the input lies to the arrays that are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overlap {
    Apart,
    /// It meets only the output, and their first elements are at one address.
    InPlace,
    Otherwise,
}

/// What the arrays of a call add to its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub operation: Operation,
    pub overlap: Overlap,
    pub has_window: bool,
}

pub struct Route {
    pub steps: Vec<Step>,
    pub spare_bytes: [u64; SPARES],
}

#[derive(Clone, Copy)]
enum Work {
    /// A bit for each axis. None makes a map.
    Group(u32),
    Long(usize),
}

#[derive(Clone, Copy)]
struct Leg {
    work: Work,
    operation: Operation,
    /// Whether the caller's load, middle and store belong to it, or what takes their place.
    stages: [bool; 3],
}

#[derive(Clone, Copy)]
pub struct Router<'a> {
    pub descriptor: &'a Descriptor,
    pub problem: &'a Problem,
    pub request: Request,
}

impl Work {
    fn has(self, axis: usize) -> bool {
        match self {
            Self::Group(axes) => axes >> axis & 1 == 1,
            Self::Long(own) => own == axis,
        }
    }
}

impl Router<'_> {
    /// The routes whose transforms have at most `most_points` where they can, the best first.
    pub fn routes(&self, most_points: u64) -> Vec<Route> {
        let legs = self.legs(most_points);
        let mut fastest_first = PerAxis::from_iter((0..self.rank()).rev());
        fastest_first.sort_by_key(|&axis| self.problem.operand(OUTPUT).layout.axes[axis].stride.unsigned_abs());
        let mut spares = Spares { bytes: [0; SPARES], fastest_first };
        let whole = match legs[..] {
            [Leg { work: Work::Group(_), .. }] => self.as_one_step(),
            _ if self.uncut_axes().is_some() => return Vec::new(),
            _ => {
                let steps = self.in_legs(&legs, most_points, &mut spares);
                return Vec::from_iter(steps.map(|steps| Route { steps, spare_bytes: spares.bytes }));
            }
        };
        let alone = |step: Step| Route { steps: vec![step], spare_bytes: [0; SPARES] };
        match self.request.overlap {
            Overlap::Apart => return vec![alone(whole)],
            Overlap::InPlace if self.problem.can_run_in_place => return vec![alone(whole)],
            _ => {}
        }
        // One brick would overwrite another's input. So there is only one, or the input is copied first.
        let (input, mut from_copy) = (self.stored(INPUT), whole.clone());
        let copy = spares.take(Spare::Input, &input.lens, self.problem.format(INPUT));
        let job = Job { operation: Some(Operation::Forward), ..Job::default() };
        let copying = Step::plain(self.problem.working, &copy.lens, None, job, [Some(input), Some(copy.clone())]);
        from_copy.views[INPUT] = Some(copy);
        vec![alone(Step { free: 0, ..whole }), Route { steps: vec![copying, from_copy], spare_bytes: spares.bytes }]
    }

    fn rank(&self) -> usize {
        self.descriptor.axes.len()
    }

    fn halved_axis(&self) -> Option<usize> {
        self.descriptor.axes.iter().position(|axis| axis.role == Role::Halved)
    }

    /// If the problem can only be one step: a bit for each axis that a sum, frames or a map's rearrangement ties up.
    fn uncut_axes(&self) -> Option<u32> {
        let (problem, sum) = (self.problem, self.problem.formulas.sum.as_ref());
        let frames = present(&problem.operands).flat_map(|(_, operand)| &operand.frames);
        let frames = frames.chain(sum.into_iter().flat_map(|sum| &sum.frames));
        let framed = frames.flat_map(|frames| [Some(frames.framing.axis), frames.framing.frame_axis]).flatten();
        let rearranged = (0..self.rank()).filter(|&axis| {
            let is_rearranged = |id| problem.operand(id).view[axis].is_rearranged(self.descriptor.axes[axis].len);
            problem.kind == Kind::Map && (is_rearranged(INPUT) || is_rearranged(OUTPUT))
        });
        let axes = framed.chain(rearranged).fold(sum.map_or(0, |sum| sum.axes), |bits, axis| bits | 1 << axis);
        (axes != 0 || sum.is_some()).then_some(axes)
    }

    fn legs(&self, most_points: u64) -> Vec<Leg> {
        let (Descriptor { axes, job, power, .. }, operation) = (self.descriptor, self.request.operation);
        let is_long = |axis: usize| axes[axis].len > most_points.max(NEVER_LONG);
        let signal = &self.problem.operand(if operation == Operation::Inverse { OUTPUT } else { INPUT }).layout;
        let mut transformed = Vec::from_iter((0..axes.len()).rev().filter(|&axis| axes[axis].role != Role::Batch));
        // A long axis needs no spare array if it comes first.
        transformed.sort_by_key(|&axis| {
            (axes[axis].role != Role::Halved, !is_long(axis), signal.axes[axis].stride.unsigned_abs())
        });
        let (mut works, mut points) = (Vec::new(), 1);
        for axis in transformed {
            let len = axes[axis].len;
            match works.last_mut() {
                _ if is_long(axis) => works.push(Work::Long(axis)),
                Some(Work::Group(group)) if points * len <= most_points.max(points).max(len) => {
                    (*group, points) = (*group | 1 << axis, points * len);
                }
                _ => {
                    works.push(Work::Group(1 << axis));
                    points = len;
                }
            }
        }
        if operation == Operation::Inverse && self.halved_axis().is_some() {
            works.rotate_left(1);
        }

        let leg = |work: Work, operation: Operation| Leg { work, operation, stages: [false; 3] };
        let map = leg(Work::Group(0), Operation::Forward);
        let mut legs = Vec::from_iter(works.iter().map(|&work| leg(work, operation)));
        if operation == Operation::Convolve {
            let group = works.pop_if(|work| matches!(work, Work::Group(_)));
            let middle = Leg { stages: [false, true, false], ..group.map_or(map, |group| leg(group, operation)) };
            let forward = works.iter().map(|&work| leg(work, Operation::Forward));
            legs =
                forward.chain([middle]).chain(works.iter().rev().map(|&work| leg(work, Operation::Inverse))).collect();
        }
        let is_group = |leg: Option<&Leg>| leg.is_some_and(|leg| matches!(leg.work, Work::Group(_)));
        if legs.is_empty() || !is_group(legs.first()) && (job.load.is_some() || self.request.has_window) {
            legs.insert(0, map);
        }
        let is_converted = self.problem.format(OUTPUT).is_complex() != self.is_complex(operation == Operation::Forward);
        if !is_group(legs.last()) && (job.store.is_some() || *power || is_converted) {
            legs.push(map);
        }
        legs[0].stages[Stage::Load as usize] = true;
        legs.last_mut().expect("it has a first").stages[Stage::Store as usize] = true;
        legs
    }

    /// The caller's own plan, cut along its batch.
    fn as_one_step(&self) -> Step {
        let mut descriptor = self.descriptor.clone();
        descriptor.job.operation = Some(self.request.operation);
        descriptor.job.global_shape = if descriptor.job.has_formulas() { self.global_shape() } else { Vec::new() };
        let [_, output] = descriptor.ends_mut(self.request.operation);
        [_, *output] = self.descriptor.ends(self.request.operation);
        let views = (0..self.problem.operands.len()).map(|id| self.is_given(id).then(|| self.stored(id))).collect();
        let free = descriptor.batch_axes() & !self.uncut_axes().unwrap_or(0);
        Step { descriptor, views, free, is_callers: true, reads_output: self.problem.operand(OUTPUT).is_read }
    }

    fn in_legs(&self, legs: &[Leg], most_points: u64, spares: &mut Spares) -> Option<Vec<Step>> {
        let (mut steps, mut source) = (Vec::new(), None);
        // The axes that still have the input's padding, which nothing stores.
        let mut padded = PerAxis::from_iter(0..self.rank());
        let mut is_spectrum = self.request.operation == Operation::Inverse;
        for (position, leg) in legs.iter().enumerate() {
            let was_spectrum = is_spectrum;
            if self.halved_axis().is_some_and(|axis| leg.work.has(axis)) {
                is_spectrum = leg.operation == Operation::Forward;
            }
            padded.retain(|axis| !leg.work.has(*axis));
            let target = (position + 1 < legs.len()).then(|| {
                let is_safe = position > 0 || self.first_leg_may_write_output(leg.work, is_spectrum);
                let home = self.home(is_spectrum, is_safe, spares);
                padded.iter().fold(home, |home, &axis| self.without_padding(&home, axis))
            });
            match leg.work {
                Work::Group(_) => steps.push(self.group(leg, [was_spectrum, is_spectrum], [source, target.clone()])),
                Work::Long(axis) => {
                    steps.extend(self.long_axis(leg, axis, [source, target.clone()], spares).steps(most_points)?)
                }
            }
            source = target;
        }
        Some(steps)
    }

    /// `ends` are None where they are the caller's input and output.
    fn group(&self, leg: &Leg, [was_spectrum, is_spectrum]: [bool; 2], [source, target]: [Option<View>; 2]) -> Step {
        let (given, Leg { work, operation, stages: [loads, is_middle, stores] }) = (self.descriptor, *leg);
        let (lens, is_map) = (self.lens(was_spectrum), matches!(work, Work::Group(0)));
        let axis = |index: usize| {
            if work.has(index) { given.axes[index] } else { Axis { len: lens[index], role: Role::Batch } }
        };
        let mut descriptor = Descriptor::packed(Kind::Map, given.precision, lens[0], &lens[1..]);
        descriptor.axes = (0..self.rank()).map(axis).collect();
        descriptor.kind = match given.kind {
            _ if is_map => Kind::Map,
            Kind::Real if !self.halved_axis().is_some_and(|axis| work.has(axis)) => Kind::Complex,
            kind => kind,
        };
        (descriptor.norm, descriptor.correlate) = (given.norm, given.correlate && is_middle && !is_map);
        descriptor.power = given.power && stores && !is_map;
        let [input_side, output_side] = given.ends(self.request.operation);
        let [own_input, own_output] = descriptor.ends_mut(operation);
        for (own, given, is_callers) in [(own_input, input_side, loads), (own_output, output_side, stores)] {
            for axis in (0..lens.len()).filter(|&axis| is_callers && work.has(axis)) {
                let Side { extent, origin, shift, .. } = &given;
                (own.extent[axis], own.origin[axis], own.shift[axis]) = (extent[axis], origin[axis], shift[axis]);
            }
        }

        // Its plan pads and shifts the axes of the group, and the views do that for the others.
        let beside = |id: OperandId, end: OperandId| self.by_index(id, end, |axis| !work.has(axis));
        let end = |id: OperandId| self.is_given(id).then(|| beside(id, id));
        let filter = (is_middle && self.is_given(FILTER)).then(|| self.stored(FILTER));
        let window = (loads && self.is_given(WINDOW)).then(|| beside(WINDOW, INPUT));
        let mut views: PerOperand<_> =
            smallvec![source.or_else(|| end(INPUT)), target.or_else(|| end(OUTPUT)), filter, window];
        let text = |text: &Option<String>, is_own: bool| text.clone().filter(|_| is_own);
        let job = &mut descriptor.job;
        job.operation = Some(operation);
        (job.load, job.middle) = (text(&given.job.load, loads), text(&given.job.middle, is_middle));
        job.store = text(&given.job.store, stores);
        let is_callers = job.has_formulas();
        for (id, array) in (NAMED..).zip(&given.job.arrays) {
            let is_used_in = |stage: Stage| leg.stages[stage as usize] && self.problem.operand(id).is_used_in(stage);
            let view = match [Stage::Load, Stage::Middle, Stage::Store].into_iter().find(|&stage| is_used_in(stage)) {
                Some(Stage::Load) => beside(id, INPUT),
                Some(Stage::Middle) => self.stored(id),
                Some(_) => beside(id, OUTPUT),
                None => continue,
            };
            job.arrays.push(array.clone());
            views.push(Some(view));
        }
        let reads_output = stores && self.problem.operand(OUTPUT).is_read;
        let mut step = Step { free: descriptor.batch_axes(), descriptor, views, is_callers, reads_output };
        if is_map {
            self.spell_out(&mut step, stores);
        }
        self.number_globally(&mut step, is_spectrum, stores);
        step
    }

    /// A map has no middle, window, filter or power, so it gets formulas for them.
    fn spell_out(&self, Step { descriptor, views, .. }: &mut Step, stores: bool) {
        let product = if self.descriptor.correlate { "x * conj(factor)" } else { "x * factor" };
        descriptor.job.load = descriptor.job.load.take().or(descriptor.job.middle.take());
        for (id, formula) in [(FILTER, product), (WINDOW, "x * factor")] {
            if let Some(view) = views[id].take() {
                let placing = descriptor.filter.clone();
                descriptor.job.arrays.push(Array { name: "factor".into(), placing, broadcast: 0, frames: Vec::new() });
                descriptor.job.load = Some(formula.into());
                views.push(Some(view));
            }
        }
        if stores && !descriptor.job.has_formulas() {
            descriptor.job.store = Some(if self.descriptor.power { "abs2(x)" } else { "x" }.into());
        }
    }

    /// Lets the formulas of a group see the indices of the whole array.
    fn number_globally(&self, Step { descriptor, is_callers, .. }: &mut Step, is_spectrum: bool, stores: bool) {
        let (given, job) = (&self.descriptor.job, &mut descriptor.job);
        // The caller's origin would move the bins that are looked for.
        let counts_from_zero = !*is_callers || given.global_shape.is_empty();
        if let Some(statement) = self.real_bins(|axis| format!("index({axis})")).filter(|_| stores && counts_from_zero)
        {
            job.store = Some(format!("{statement}\n{}", job.store.as_deref().unwrap_or("x")));
        }
        if *is_callers {
            (job.scalars, job.global_halved_axes) = (given.scalars.clone(), given.global_halved_axes);
            job.global_shape = self.global_shape();
        } else if job.has_formulas() {
            job.global_shape = self.lens(false).into_vec();
        }
        let halved = self.halved_axis().filter(|&axis| is_spectrum && descriptor.axes[axis].role == Role::Batch);
        job.global_halved_axes |= halved.filter(|_| *is_callers).map_or(0, |axis| 1 << axis);
    }

    /// A statement that makes those bins exactly real that are their own mirror image, if the result has such.
    fn real_bins(&self, index: impl Fn(usize) -> String) -> Option<String> {
        let (Problem { kind, operation, formulas, .. }, axes) = (self.problem, &self.descriptor.axes);
        let is_spectrum = matches!(
            (kind, operation),
            (Kind::Complex, Operation::Inverse) | (Kind::Complex | Kind::Real, Operation::Forward)
        );
        let transformed = (0..axes.len()).filter(|&axis| axes[axis].role != Role::Batch);
        let own = Vec::from_iter(transformed.map(|axis| format!("(2 * {} % {} == 0)", index(axis), axes[axis].len)));
        let applies = is_spectrum && formulas.loads_real && !self.descriptor.power;
        applies.then(|| format!("x = complex(real(x), where({}, 0, imag(x)));", own.join(" & ")))
    }

    fn long_axis<'a>(&self, leg: &Leg, axis: usize, ends: [Option<View>; 2], spares: &'a mut Spares) -> LongAxis<'a> {
        let ([source, target], Descriptor { axes, norm, .. }) = (ends, self.descriptor);
        let is_last = target.is_none();
        let [source, target] = [(source, INPUT), (target, OUTPUT)]
            .map(|(view, id)| view.unwrap_or_else(|| self.by_index(id, id, |_| true)));
        let meets_input = self.request.overlap != Overlap::Apart && source.touches(Memory::Operand(INPUT));
        let is_in_the_way = |memory: Memory| source.touches(memory) || meets_input && memory == Memory::Operand(OUTPUT);
        let is_free = !target.patches.iter().any(|patch| is_in_the_way(patch.memory));
        let scale = norm.scale(leg.operation, axes[axis].period() as f64);
        let real_bins = self.real_bins(|other| if other == axis { "j".into() } else { format!("index({other})") });
        let is_inverse = leg.operation == Operation::Inverse;
        LongAxis {
            dft: Dft::new(axis, axes[axis], is_inverse, *norm == Norm::Ortho, [&source, &target]),
            axis,
            precision: self.problem.working,
            finish: format!("{} x * {scale:e}", real_bins.filter(|_| is_last).unwrap_or_default()),
            may_use_output: is_free && (!is_last || self.output_is_whole_and_exact()),
            spares,
        }
    }

    /// Where the data lies between two legs. `is_spectrum` is about the halved axis.
    fn home(&self, is_spectrum: bool, may_use_output: bool, spares: &mut Spares) -> View {
        let (mut lens, is_complex) = (self.lens(is_spectrum), self.is_complex(is_spectrum));
        let format = Format::new(self.problem.working.number(), is_complex);
        let (stored, holds_spectrum) = (self.problem.format(OUTPUT), self.request.operation == Operation::Forward);
        let fits = may_use_output
            && self.output_is_whole_and_exact()
            && stored.is_complex() == self.is_complex(holds_spectrum);
        match self.halved_axis().filter(|_| is_spectrum != holds_spectrum) {
            None if fits => self.by_index(OUTPUT, OUTPUT, |_| true),
            // A row of n real numbers holds all but the last of its n / 2 + 1 bins.
            Some(axis) if fits && is_spectrum => {
                let bins = std::mem::replace(&mut lens[axis], 1);
                let last = Stretch { first: 0, ..Stretch::same(bins - 1..bins) };
                let last = spares.take(Spare::LastBins, &lens, format).remapped(axis, bins, &[last]);
                self.by_index(OUTPUT, OUTPUT, |other| other != axis).paired(axis, bins).and(last)
            }
            _ => spares.take(if is_complex { Spare::Complexes } else { Spare::Reals }, &lens, format),
        }
    }

    /// Whether the output has a place for every point, in the precision of the arithmetic, and holds nothing needed.
    fn output_is_whole_and_exact(&self) -> bool {
        let (output, lens) = (self.problem.operand(OUTPUT), self.lens(self.request.operation == Operation::Forward));
        let is_whole = output.view.iter().zip(lens).all(|(axis, len)| axis.extent == len);
        output.is_written && !output.is_read && is_whole && output.layout.format.number == self.problem.working.number()
    }

    /// Whether no brick would overwrite another's input. A long axis has read all of it by its second step.
    fn first_leg_may_write_output(&self, work: Work, is_spectrum: bool) -> bool {
        if self.request.overlap != Overlap::InPlace || matches!(work, Work::Long(_)) {
            return self.request.overlap == Overlap::Apart || matches!(work, Work::Long(_));
        }
        let [input, output] = [INPUT, OUTPUT].map(|id| self.problem.operand(id));
        let mut element_bytes = [input, output].map(|end| end.layout.format.step_bytes());
        let walks = |id: OperandId, step_bytes: u64| {
            let layout = &self.problem.operand(id).layout;
            let is_split = layout.format.parts == Parts::Split;
            let planes =
                Storage { stride: layout.imag_offset * i64::from(is_split), ..Storage::whole(1 + u64::from(is_split)) };
            PerAxis::from_iter(
                layout.axes.iter().chain([&planes]).map(|axis| (axis.stride * step_bytes as i64, axis.extent)),
            )
        };
        let [read, mut written] = [INPUT, OUTPUT].map(|id| walks(id, element_bytes[id]));
        let paired =
            self.halved_axis().filter(|&axis| is_spectrum && !output.layout.format.is_complex() && !work.has(axis));
        if let Some(axis) = paired {
            if output.layout.axes[axis].stride != 1 {
                return false;
            }
            element_bytes[OUTPUT] *= 2;
            written[axis] = (element_bytes[OUTPUT] as i64, self.descriptor.axes[axis].bins());
        }
        let order = |axis: &Storage| (axis.origin, axis.rotation);
        let keeps_order = (0..self.rank()).all(|axis| {
            let of_output = if paired == Some(axis) { (0, 0) } else { order(&output.view[axis]) };
            work.has(axis) || order(&input.view[axis]) == of_output
        });
        let in_brick = |axis: usize| axis == self.rank() || work.has(axis);
        keeps_order
            && read.last() == written.last()
            && tiles_stay_apart(read.into_iter().zip(written), element_bytes, in_brick)
    }

    fn without_padding(&self, view: &View, axis: usize) -> View {
        let (stored, len) = (self.problem.operand(INPUT).view[axis], view.lens[axis]);
        if stored.extent == len {
            return view.clone();
        }
        view.remapped(axis, len, &Stretch::stored(stored, len).map(|of| Stretch::same(of.within(&(0..stored.extent)))))
    }

    fn is_given(&self, id: OperandId) -> bool {
        self.problem.operands[id].as_ref().is_some_and(|of| of.is_used() && (id != WINDOW || self.request.has_window))
    }

    fn stored(&self, id: OperandId) -> View {
        View::new(Memory::Operand(id), &self.problem.operand(id).layout)
    }

    /// An operand that is padded and shifted like `end`, by index instead of position along the `chosen` axes.
    fn by_index(&self, id: OperandId, end: OperandId, chosen: impl Fn(usize) -> bool) -> View {
        let spectrum = [Operation::Inverse, Operation::Forward][end];
        let (lens, stored) = (self.lens(self.request.operation == spectrum), &self.problem.operand(end).view);
        let axes = (0..self.rank()).filter(|&axis| chosen(axis));
        axes.fold(self.stored(id), |view, axis| {
            view.remapped(axis, lens[axis], &Stretch::stored(stored[axis], lens[axis]))
        })
    }

    fn lens(&self, is_spectrum: bool) -> PerAxis<u64> {
        self.descriptor.axes.iter().map(|axis| if is_spectrum { axis.bins() } else { axis.len }).collect()
    }

    fn is_complex(&self, is_spectrum: bool) -> bool {
        self.problem.kind == Kind::Complex || self.problem.kind == Kind::Real && is_spectrum
    }

    fn global_shape(&self) -> Vec<u64> {
        let whole = |axis: usize| self.descriptor.job.global_shape.get(axis).copied().unwrap_or(0);
        self.lens(false).into_iter().enumerate().map(|(axis, len)| len.max(whole(axis))).collect()
    }
}
