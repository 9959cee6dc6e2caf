//! An execution that is valid and compiled, and the slices in which it works through its batch.

use std::sync::Arc;

use kestrelfft_compiler::planner::Variant;
use kestrelfft_compiler::problem::Problem;

use super::arguments::Portion;
use super::catalog::Catalog;
use super::compiled::{Executable, Run};
use super::plan::Plan;
use crate::error::{Result, ensure};
use crate::queue::Workspace;

/// Each takes host memory until the work has finished.
const MOST_SLICES: u64 = 1 << 16;

pub struct Launch<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    pub problem: &'a Problem,
    /// Of the merged batch: all of them, and how many are worked on at a time.
    items: u64,
    slice: u64,
    pub variant: Variant,
    pub executable: Arc<Executable>,
    /// Input and output overlap in a way that no passes can work with.
    pub copies_input: bool,
}

impl<'a> Launch<'a> {
    /// Takes what [`Arguments::variant`](super::arguments::Arguments::variant) gave, and compiles it if it is new.
    pub fn new(
        catalog: &'a Catalog,
        plan: &'a Plan,
        portion: &Portion<'a>,
        (variant, copies_input): (Variant, bool),
    ) -> Result<Self> {
        let (executable, problem, items) = (catalog.executable(plan, &variant)?, portion.problem, portion.items);
        let chunk = executable.passes.chunk.map_or(items, |chunk| chunk.max(items.div_ceil(MOST_SLICES)));
        let slice = items.min(chunk).min(executable.passes.most_items());
        Ok(Self { catalog, plan, problem, items, slice, variant, executable, copies_input })
    }

    /// Halves the slice until its two areas of scratch are `affordable`, and `take` has the memory for them.
    pub fn find_scratch<S>(&mut self, affordable: u64, mut take: impl FnMut([u64; 2]) -> Result<S>) -> Result<S> {
        let mut laid_out_for = self.problem.batch();
        let scratch = loop {
            let (slice, passes) = (self.slice, &self.executable.passes);
            let areas = passes.scratch_bytes(slice);
            let bytes = Workspace::footprint(areas);
            // Unless the batch is its slowest axis, scratch shrinks with the slice only if it is laid out anew.
            let can_tighten = slice < laid_out_for && !passes.scratch_is_by_item();
            let is_last_try = slice == 1 && !can_tighten;
            if bytes <= affordable || is_last_try {
                match take(areas) {
                    Err(failure) if failure.is_out_of_memory() && !is_last_try => {}
                    outcome => break outcome?,
                }
            }
            if can_tighten && (slice == 1 || bytes / laid_out_for * slice <= affordable) {
                // Powers of two, so that a plan gathers few such variants.
                (self.slice, laid_out_for) = (1 << slice.ilog2(), 1 << slice.ilog2());
                let variant = Variant { slice: Some(self.slice), ..self.variant };
                self.executable = self.catalog.executable(self.plan, &variant)?;
            } else {
                self.slice = slice.next_power_of_two() / 2;
            }
        };
        let (items, slice, slices) = (self.items, self.slice, self.items.div_ceil(self.slice));
        ensure!(
            slices <= MOST_SLICES,
            OutOfHostMemory,
            "the scratch holds {slice} of {items} items, which makes {slices} slices; the most is {MOST_SLICES}"
        );
        Ok(scratch)
    }

    /// For any slice.
    pub fn ledger_bytes(&self) -> u64 {
        self.executable.passes.ledger_bytes(self.slice)
    }

    /// In order: each dispatch over each slice.
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let firsts = (0..self.items).step_by(self.slice as usize);
        firsts.flat_map(|first| self.executable.runs(first, self.slice.min(self.items - first)))
    }
}
