//! The part of the C ABI that has Vulkan's types, and so a header of its own: `kestrelfft_vulkan.h`.

mod device;
mod execution;
mod objects;

pub use device::*;
pub use execution::*;
pub use objects::*;
