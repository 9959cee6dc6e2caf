//! Owning wrappers around Vulkan: the only code that calls ash.
//!
//! An `Instance` lists `Adapter`s, and one of those is opened as a `Gpu`. Every other object holds its `Gpu`, so the
//! device is destroyed last.

mod adapter;
mod application;
mod block;
mod call;
mod commands;
mod disposal;
mod encoder;
mod external;
#[cfg(feature = "fault-injection")]
pub mod faults;
mod features;
mod flags;
mod gpu;
mod handle_types;
mod hardware_queue;
mod instance;
mod memory_types;
mod pipeline;
mod semaphore;
mod timeline;
mod timestamps;
mod tokens;
mod user_pipeline;
mod wait;

pub use adapter::{Adapter, DeviceType, Properties};
pub use application::{ApplicationAdapter, ApplicationDevice};
pub use block::{ATOM_BYTES, Block, BufferKey, Sharing};
pub use commands::{CommandBuffer, CommandPool};
pub use encoder::{Encoder, OwnershipTransfer};
pub use external::not_shared;
pub use features::{Feature, FeatureStructs};
pub use flags::Usage;
pub use gpu::{Gpu, Interrupt, PATIENCE, PUSH_CONSTANT_WORDS};
pub use hardware_queue::QueueLock;
pub use instance::Instance;
pub use memory_types::{Location, Purpose};
pub use pipeline::{Pipeline, Wishes};
pub use semaphore::Semaphore;
pub use timeline::Timeline;
pub use timestamps::Timestamps;
pub use user_pipeline::{BindingPoint, DescriptorSets, UserPipeline};
pub use wait::Wait;
