//! Transforms: a problem (checked) becomes a recipe (passes, as plain data) and then a plan (pipelines and tables).
//!
//! `problem`, `job`, `algorithm` and `planner` are pure, and can be tested with invented device limits.

mod algorithm;
mod cache;
mod catalog;
mod execution;
mod job;
mod kernels;
mod layout;
mod learned;
mod measure;
mod passes;
mod plan;
mod planner;
mod problem;
mod request;
#[cfg(test)]
mod survey;
mod tuning;

pub use catalog::Catalog;
pub use execution::{Execution, Operand};
pub use layout::packed_strides;
pub use plan::{Effort, Plan};
pub use planner::{Machine, Variant};
pub use problem::{Axis, Kind, Norm, Operation, Problem, Role, Trig};
pub use request::{Request, Shift, SideSpec};

pub use crate::kernel::Precision;
