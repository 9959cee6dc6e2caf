//! A *recipe* is all that the planner chooses for a problem.

use std::fmt;

use super::schedule::Schedule;
use crate::algorithm::Decomposition;

/// It fixes all arithmetic, so that every variant of a plan computes the same bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub decomposition: Decomposition,
    /// One for each kernel.
    pub schedules: Vec<Schedule>,
}

impl fmt::Display for Recipe {
    /// Tuning blobs hold this, so its wording must not change.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kernels = Vec::from_iter(self.schedules.iter().map(|schedule| format!("[{schedule}]")));
        write!(out, "{}{}", self.decomposition, kernels.join(" "))
    }
}
