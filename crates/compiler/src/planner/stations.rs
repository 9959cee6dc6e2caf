//! A decomposition for one variant: its segments, and the tensors before, between and after them.

use std::ops::Range;

use super::linking::parcel_slots;
use super::placement::{Place, Tensor, parcels_stay_put, place};
use super::segment::{Segment, Task};
use super::variant::Variant;
use crate::algorithm::{self, Decomposition};
use crate::problem::{OUTPUT, Problem, Slot};

pub struct Stations {
    variant: Variant,
    /// With no slots merged yet.
    pub segments: Vec<Segment>,
    pub tensors: Vec<Tensor>,
}

impl Stations {
    pub fn new(problem: &Problem, decomposition: &Decomposition, variant: &Variant) -> Self {
        let chain = algorithm::chain(problem, decomposition);
        let (kernels, tensors) = (chain.kernels(), place(problem, &chain, variant, decomposition));
        let segment = |index: usize| {
            let ends = [&tensors[index], &tensors[index + 1]];
            let is_outermost = [index == 0, index + 1 == kernels.len()];
            let task = Task { items: kernels[index], ends, is_outermost, decomposition, axis_of: &chain.axis_of };
            Segment::new(problem, variant, &task)
        };
        let unfinished = tensors.last().filter(|last| last.place != Place::Operand(OUTPUT));
        let totals = unfinished.map(|sums| Segment::of_totals(problem, variant, sums, decomposition.merged));
        Self { variant: *variant, segments: (0..kernels.len()).map(segment).chain(totals).collect(), tensors }
    }

    /// For the variant that the planner chooses for.
    pub fn usual(problem: &Problem, decomposition: &Decomposition) -> Self {
        Self::new(problem, decomposition, &Variant::usual(problem.operation))
    }

    /// The segments of one dispatch, with no slots merged yet. None if they are several that cannot be linked.
    pub fn unmerged(&self, span: Range<usize>) -> Option<Vec<Segment>> {
        let mut legs = self.segments.get(span)?.to_vec();
        if legs.len() > 1 {
            let parcel = parcel_slots(&legs)?;
            legs.iter_mut().for_each(|leg| leg.parcel.clone_from(&parcel));
        }
        Some(legs)
    }

    /// The same with all merged that can be.
    pub fn merged(&self, span: Range<usize>) -> Option<Vec<Segment>> {
        let mut legs = self.unmerged(span)?;
        legs.iter_mut().for_each(|leg| _ = leg.merge_all());
        Some(legs)
    }

    /// Whether the legs may work on different parcels at once. Neighbouring tensors are safe, as for single passes.
    pub fn allow_link(&self, span: Range<usize>, parcel: &[Slot], uses_middles: bool) -> bool {
        let mut pairs = span.clone().flat_map(|from| (from + 2..=span.end).map(move |to| [from, to]));
        pairs.all(|[from, to]| {
            let kernels = [from, to - 1].map(|leg| &self.segments[leg].items[..]);
            let is_used = uses_middles || (from..to) == span;
            !is_used || parcels_stay_put(&self.variant, [from, to].map(|end| &self.tensors[end]), kernels, parcel)
        })
    }
}
