//! Plans at run time: the compiler's results on a device, their caches, and their executions.

mod arguments;
mod back_end;
mod blob;
mod cache;
mod catalog;
mod compiled;
mod cuda;
mod host;
mod kernels;
mod launch;
mod learned;
mod measure;
mod plan;
#[cfg(feature = "survey")]
pub mod probe;
mod statistics;
mod vulkan;

pub use arguments::{Settings, Span};
pub use catalog::Catalog;
pub use cuda::{CudaBus, CudaExecution};
pub use host::{Bus, HostExecution, HostMemory};
pub use plan::{Effort, Plan};
pub use vulkan::{Execution, VulkanBus};
