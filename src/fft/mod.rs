//! Transforms: a problem (checked) becomes a recipe (passes, as plain data) and then a plan (pipelines and tables).

mod layout;
mod pending;
mod problem;

pub use layout::packed_strides;
pub use pending::*;
pub use problem::{Axis, Kind, Norm, Operation, Precision, Problem, Request, Role, Shift, SideSpec, Trig};
