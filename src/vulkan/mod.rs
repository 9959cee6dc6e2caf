//! Owning wrappers around Vulkan: the only code that calls ash.

mod adapter;
mod application;
mod block;
mod call;
mod commands;
mod encoder;
mod external;
#[cfg(feature = "fault-injection")]
pub mod faults;
mod features;
mod gpu;
mod hardware_queue;
mod instance;
mod pipeline;
mod program;
mod semaphore;
mod timeline;
mod timestamps;
mod tokens;
mod wait;

pub use adapter::{Adapter, DeviceType, Properties};
pub use application::{ApplicationDevice, Guest};
pub use block::{Block, BufferKey, Location, Usage};
pub use commands::{CommandBuffer, CommandPool};
pub use encoder::{Encoder, Passage};
pub use external::{Sharing, not_shared};
pub use features::{Feature, FeatureStructs};
pub use gpu::Gpu;
pub use hardware_queue::QueueLock;
pub use instance::Instance;
pub use pipeline::{PUSH_CONSTANT_WORDS, Pipeline};
pub use program::{Bindings, Program, Slot};
pub use semaphore::Semaphore;
pub use timeline::Timeline;
pub use timestamps::Timestamps;
pub use wait::{Interrupt, Questions, Wait};
