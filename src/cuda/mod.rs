//! The only code that calls CUDA's driver: the objects that the CUDA back end runs on, and the bridge from Vulkan.

mod bridge;
mod context;
mod driver;
mod function;
mod gpu;
mod graph;
mod memory;
mod runtime;
mod staging;
mod stream;
mod work;

pub use bridge::Bridge;
pub use context::Context;
pub use function::Function;
pub use gpu::Gpu;
pub use memory::Allocation;
pub use runtime::Runtime;
pub use staging::{Stager, Transient};
pub use stream::{CudaStream, OwnStream};
pub use work::{Scratch, Work};
