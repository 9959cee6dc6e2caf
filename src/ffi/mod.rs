//! The C ABI. Doc comments here become the header, which is the manual.
//!
//! Every export trusts its caller on one point only: a pointer that is not NULL or a handle addresses what the header
//! says, for the length of the call.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod arguments;
mod bridge;
mod buffer;
mod commands;
mod cuda;
mod device;
mod device_desc;
mod device_info;
mod execute;
mod exit;
#[cfg(feature = "fault-injection")]
mod faults;
mod formula_desc;
mod handles;
mod host;
mod kernel;
mod plan;
mod plan_desc;
mod pool;
mod queue;
mod semaphore;
mod sharing;
mod status;
mod tuning;
mod vulkan;

pub use bridge::*;
pub use buffer::*;
pub use commands::*;
pub use cuda::*;
pub use device::*;
pub use device_desc::*;
pub use device_info::*;
pub use execute::*;
#[cfg(feature = "fault-injection")]
pub use faults::*;
pub use formula_desc::*;
pub use host::*;
pub use kernel::*;
pub use plan::*;
pub use plan_desc::*;
pub use pool::*;
pub use queue::*;
pub use semaphore::*;
pub use sharing::*;
pub use status::*;
pub use tuning::*;
pub use vulkan::*;
