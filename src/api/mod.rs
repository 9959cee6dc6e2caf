//! The safe Rust API: a client of the C ABI, with a file for each handle.

#![warn(missing_docs, missing_debug_implementations)]

mod arguments;
mod array;
mod bindings;
mod buffer;
mod call;
mod closures;
mod constants;
mod cuda;
mod device;
mod device_info;
mod element;
mod error;
mod execution;
mod external;
mod format;
mod frames;
mod handle;
mod host;
mod kernel;
mod library;
mod plan;
mod plan_builder;
mod plan_types;
mod pool;
mod queue;
mod semaphore;
mod transform;
mod vulkan;

pub use arguments::Arguments;
pub use array::{Array, ArrayInfo};
pub use buffer::{Buffer, BufferFlags, BufferInfo, SharedMemory};
pub use closures::LogLevel;
pub use cuda::{CudaArguments, CudaMemory, CudaSlice, CudaStream};
pub use device::{Device, DeviceBuilder, DeviceFlags};
pub use device_info::{DeviceInfo, DeviceType, Features};
pub use error::{Error, Result, Status};
pub use execution::Execution;
pub use format::{Format, Number};
pub use frames::{Edge, Frames};
pub use host::{HostArguments, HostInfo};
pub use kernel::{Access, Dispatch, Kernel, KernelBuilder, KernelInfo};
pub use library::{process_status, version};
pub use plan::{Plan, PlanInfo};
pub use plan_builder::PlanBuilder;
pub use pool::{Memory, Pool, PoolBuilder, PoolStats};
pub use queue::{Flushed, Mark, Queue, QueueBuilder, QueueLoad, Ticket};
pub use semaphore::Semaphore;
pub use transform::{Kind, MAX_RANK, Norm, Operation, PlanFlags, Precision, Prepare, R2r, Shift};
pub use vulkan::{VulkanApplication, VulkanBuffer, VulkanDevice};
