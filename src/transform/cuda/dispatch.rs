//! The launch of a dispatch.

use kestrelfft_compiler::problem::Problem;

use crate::cuda::Work;
use crate::error::Result;
use crate::transform::arguments::{Arguments, Span};
use crate::transform::compiled::Run;

impl Arguments<Span> {
    pub(super) fn launch(&self, work: &Work, problem: &Problem, run: Run) -> Result<()> {
        run.kernels.iter().enumerate().try_for_each(|(module, kernel)| {
            let (mut words, groups) = self.words(problem, run, module);
            work.launch(kernel.code.downcast_ref().expect("CUDA loaded the kernel"), &mut words, groups)
        })
    }
}
