//! Plans under Vulkan.

mod back_end;
mod bus;
mod dispatch;
mod execution;

pub use bus::VulkanBus;
pub use execution::Execution;
