//! What the planner knows of a GPU: the limits that its driver reports, and the table of its family.

mod costs;
mod family;
mod fitted;
mod gpu;
mod h100;
mod h100_cuda;
mod limits;
mod registers;
mod tables;

pub use self::costs::Costs;
pub use self::family::{Family, Spills, Subgroup};
pub use self::gpu::Target;
pub use self::limits::{BackEnd, Class, Limits, Processor};
