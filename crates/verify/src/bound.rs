//! The error that the library promises not to exceed.

use crate::precision::Precision;
use crate::problem::{Kind, Operation, Problem};
use crate::random::is_smooth;

/// The bound on the relative L2 error, for uniform random input.
pub fn error_bound(problem: &Problem) -> f64 {
    let mut periods = problem.lengths();
    periods.iter_mut().zip(&problem.trig).for_each(|(len, trig)| *len = trig.half_period(*len));
    let is_easy = problem.kind == Kind::Complex && periods.iter().all(|&len| len <= 16384 && is_smooth(len, 13));
    let one_transform = match problem.precision {
        Precision::F32 if is_easy => 3e-7,
        Precision::F32 => 5e-7,
        Precision::F64 => 1.5e-15,
        Precision::F16 => 1e-3,
    };
    // Rader's and Bluestein's algorithms take two transforms for one.
    let convolved_axes = periods.iter().filter(|&&len| !is_smooth(len, 31)).count();
    let transforms = if problem.operation == Operation::Convolve { 2.0 } else { 1.0 };
    one_transform * (convolved_axes.max(1) as f64).sqrt() * transforms
}
