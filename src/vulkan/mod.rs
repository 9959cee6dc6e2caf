//! Owning wrappers around Vulkan: the only code that calls ash and gpu-allocator.

mod adapter;
mod block;
mod call;
mod commands;
#[cfg(feature = "fault-injection")]
pub mod faults;
mod gpu;
mod instance;
mod pipeline;
mod timeline;
mod timestamps;

pub use adapter::{Adapter, DeviceType, Properties};
pub use block::{Block, Location};
pub use commands::CommandBuffer;
pub use gpu::Gpu;
pub use instance::Instance;
pub use pipeline::{PUSH_CONSTANT_WORDS, Pipeline};
pub use timeline::Timeline;
pub use timestamps::Timestamps;
