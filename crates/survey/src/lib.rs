//! Times kernels on a GPU, and fits the cost model to the timings. See `docs/cost-model.md`.

#![forbid(unsafe_code)]

pub mod fit;
pub mod problem;
pub mod record;
pub mod table;
pub mod timing;

/// What a survey times, unless it is told otherwise.
pub const PROBLEMS: &str = include_str!("../problems.txt");
