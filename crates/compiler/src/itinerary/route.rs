//! Writes a problem out as steps: the caller's own plan if its items fit the device, and otherwise phase by phase.

use super::long_axis::LongAxis;
use super::phase::{Phase, Work};
use super::reduction::Dft;
use super::router::{Overlap, Router};
use super::step::{Spare, Spares, Step};
use super::view::{Memory, SPARES, View};
use crate::descriptor::{Descriptor, Job};
use crate::problem::{INPUT, Kind, Norm, OUTPUT, Operation, PerAxis, Problem, present};

pub struct Route {
    pub steps: Vec<Step>,
    pub spare_bytes: [u64; SPARES],
}

/// If the problem can only be one step: a bit for each axis that a sum, frames or a map's rearrangement ties up.
pub fn uncut_axes(descriptor: &Descriptor, problem: &Problem) -> Option<u32> {
    let sum = problem.formulas.sum.as_ref();
    let frames = present(&problem.operands).flat_map(|(_, operand)| &operand.frames);
    let frames = frames.chain(sum.into_iter().flat_map(|sum| &sum.frames));
    let framed = frames.flat_map(|frames| [Some(frames.framing.axis), frames.framing.frame_axis]).flatten();
    let rearranged = (0..descriptor.axes.len()).filter(|&axis| {
        let is_rearranged = |id| problem.operand(id).view[axis].is_rearranged(descriptor.axes[axis].len);
        problem.kind == Kind::Map && (is_rearranged(INPUT) || is_rearranged(OUTPUT))
    });
    let axes = framed.chain(rearranged).fold(sum.map_or(0, |sum| sum.axes), |bits, axis| bits | 1 << axis);
    (axes != 0 || sum.is_some()).then_some(axes)
}

impl Router<'_> {
    /// The routes whose transforms have at most `most_points` where they can, the best first.
    pub fn routes(&self, most_points: u64) -> Vec<Route> {
        let phases = self.phases(most_points);
        let mut fastest_first = PerAxis::from_iter((0..self.rank()).rev());
        fastest_first.sort_by_key(|&axis| self.problem.operand(OUTPUT).layout.axes[axis].stride.unsigned_abs());
        let mut spares = Spares { bytes: [0; SPARES], fastest_first };
        let whole = match phases[..] {
            [Phase { work: Work::Group(_), .. }] => self.as_one_step(),
            _ if uncut_axes(self.descriptor, self.problem).is_some() => return Vec::new(),
            _ => {
                let steps = self.in_phases(&phases, most_points, &mut spares);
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

    /// The caller's own plan, cut along its batch.
    fn as_one_step(&self) -> Step {
        let mut descriptor = self.descriptor.clone();
        descriptor.job.operation = Some(self.request.operation);
        descriptor.job.global_shape = if descriptor.job.has_formulas() { self.global_shape() } else { Vec::new() };
        let [_, output] = descriptor.ends_mut(self.request.operation);
        [_, *output] = self.descriptor.ends(self.request.operation);
        let views = (0..self.problem.operands.len()).map(|id| self.is_given(id).then(|| self.stored(id))).collect();
        let free = descriptor.batch_axes() & !uncut_axes(self.descriptor, self.problem).unwrap_or(0);
        Step { descriptor, views, free, is_callers: true, reads_output: self.problem.operand(OUTPUT).is_read }
    }

    fn in_phases(&self, phases: &[Phase], most_points: u64, spares: &mut Spares) -> Option<Vec<Step>> {
        let (mut steps, mut source) = (Vec::new(), None);
        // The axes that still have the input's padding, which nothing stores.
        let mut padded = PerAxis::from_iter(0..self.rank());
        let mut is_spectrum = self.request.operation == Operation::Inverse;
        for (position, phase) in phases.iter().enumerate() {
            let was_spectrum = is_spectrum;
            if self.halved_axis().is_some_and(|axis| phase.work.has(axis)) {
                is_spectrum = phase.operation == Operation::Forward;
            }
            padded.retain(|axis| !phase.work.has(*axis));
            let target = (position + 1 < phases.len()).then(|| {
                let is_safe = position > 0 || self.first_phase_may_write_output(phase.work, is_spectrum);
                let home = self.home(is_spectrum, is_safe, spares);
                padded.iter().fold(home, |home, &axis| self.without_padding(&home, axis))
            });
            match phase.work {
                Work::Group(_) => steps.push(self.group(phase, [was_spectrum, is_spectrum], [source, target.clone()])),
                Work::Long(axis) => {
                    steps.extend(self.long_axis(phase, axis, [source, target.clone()], spares).steps(most_points)?)
                }
            }
            source = target;
        }
        Some(steps)
    }

    fn long_axis<'a>(
        &self,
        phase: &Phase,
        axis: usize,
        ends: [Option<View>; 2],
        spares: &'a mut Spares,
    ) -> LongAxis<'a> {
        let ([source, target], Descriptor { axes, norm, .. }) = (ends, self.descriptor);
        let is_last = target.is_none();
        let [source, target] = [(source, INPUT), (target, OUTPUT)]
            .map(|(view, id)| view.unwrap_or_else(|| self.by_index(id, id, |_| true)));
        let meets_input = self.request.overlap != Overlap::Apart && source.touches(Memory::Operand(INPUT));
        let is_in_the_way = |memory: Memory| source.touches(memory) || meets_input && memory == Memory::Operand(OUTPUT);
        let is_free = !target.patches.iter().any(|patch| is_in_the_way(patch.memory));
        let scale = norm.scale(phase.operation, axes[axis].period() as f64);
        let real_bins = self.real_bins(|other| if other == axis { "j".into() } else { format!("index({other})") });
        let is_inverse = phase.operation == Operation::Inverse;
        LongAxis {
            dft: Dft::new(axis, axes[axis], is_inverse, *norm == Norm::Ortho, [&source, &target]),
            axis,
            precision: self.problem.working,
            finish: format!("{} x * {scale:e}", real_bins.filter(|_| is_last).unwrap_or_default()),
            may_use_output: is_free && (!is_last || self.output_is_whole_and_exact()),
            spares,
        }
    }
}
