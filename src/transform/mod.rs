//! Plans at run time: the compiler's results on a device, their caches, and their executions.

mod arguments;
mod blob;
mod cache;
mod catalog;
mod execution;
mod kernels;
mod learned;
pub mod measure;
mod plan;

pub use catalog::Catalog;
pub use execution::Execution;
pub use plan::{Effort, Plan};
