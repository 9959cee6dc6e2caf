//! Memory by its address, and the launch of a dispatch on it.

use kestrelfft_compiler::problem::Problem;

use crate::cuda::Work;
use crate::error::Result;
use crate::transform::arguments::{Arguments, Memory};
use crate::transform::compiled::{Constants, Run};

#[derive(Clone, Copy)]
pub struct Span {
    pub address: u64,
    pub bytes: u64,
}

impl Memory for Span {
    fn address(&self) -> u64 {
        self.address
    }

    fn overlaps(&self, other: &Self) -> bool {
        let end = |span: &Self| span.address.saturating_add(span.bytes);
        self.address.max(other.address) < end(self).min(end(other))
    }

    fn of_table(table: &dyn Constants) -> Self {
        Self { address: table.address(), bytes: table.weight().bytes }
    }
}

impl Arguments<Span> {
    pub(super) fn launch(&self, work: &Work, problem: &Problem, run: Run) -> Result<()> {
        run.kernels.iter().enumerate().try_for_each(|(module, kernel)| {
            let (mut words, groups) = self.words(problem, run, module);
            work.launch(kernel.code.downcast_ref().expect("CUDA loaded the kernel"), &mut words, groups)
        })
    }
}
