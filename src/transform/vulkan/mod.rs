//! Plans under Vulkan.

mod back_end;
mod bus;
mod dispatch;
mod execution;

pub use execution::Execution;
pub use bus::VulkanBus;
