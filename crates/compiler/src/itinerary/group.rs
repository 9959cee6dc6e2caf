//! The step that transforms a group of axes, with those of the caller's formulas that ride on it.

use smallvec::smallvec;

use super::phase::{Phase, Work};
use super::router::Router;
use super::step::Step;
use super::view::View;
use crate::descriptor::{Array, Descriptor, Side};
use crate::formula::Stage;
use crate::problem::{Axis, FILTER, INPUT, Kind, NAMED, OUTPUT, OperandId, PerOperand, Role, WINDOW};

impl Router<'_> {
    /// `ends` are None where they are the caller's input and output.
    pub(super) fn group(
        &self,
        phase: &Phase,
        [was_spectrum, is_spectrum]: [bool; 2],
        [source, target]: [Option<View>; 2],
    ) -> Step {
        let (given, Phase { work, operation, stages: [loads, is_middle, stores] }) = (self.descriptor, *phase);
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
            let is_used_in = |stage: Stage| phase.stages[stage as usize] && self.problem.operand(id).is_used_in(stage);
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
}
