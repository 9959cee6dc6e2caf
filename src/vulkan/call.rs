//! The one path that every fallible Vulkan call takes.

use ash::prelude::VkResult;
use ash::vk;

use crate::error::{Error, Result, error};

pub fn call<T>(name: &str, function: impl FnOnce() -> VkResult<T>) -> Result<T> {
    #[cfg(feature = "fault-injection")]
    if let Some(code) = super::faults::next(name) {
        return Err(failure(name, code));
    }
    function().map_err(|code| failure(name, code))
}

fn failure(name: &str, code: vk::Result) -> Error {
    match code {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY => error!(OutOfHostMemory, "{name} ran out of host memory"),
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_TOO_MANY_OBJECTS => {
            error!(OutOfDeviceMemory, "{name} ran out of device memory")
        }
        vk::Result::ERROR_OUT_OF_POOL_MEMORY | vk::Result::ERROR_FRAGMENTATION => {
            error!(OutOfDeviceMemory, "{name} ran out of descriptors")
        }
        vk::Result::ERROR_INVALID_EXTERNAL_HANDLE => {
            error!(InvalidArgument, "{name} refused the descriptor or address as not matching this device and size")
        }
        vk::Result::ERROR_DEVICE_LOST => error!(DeviceLost, "{name} reported that the device is lost"),
        vk::Result::ERROR_MEMORY_MAP_FAILED => error!(MapFailed, "{name} could not map memory into the process"),
        vk::Result::ERROR_INCOMPATIBLE_DRIVER | vk::Result::ERROR_INITIALIZATION_FAILED => {
            error!(NoDevice, "{name} found no working Vulkan driver (VK_{code:?})")
        }
        _ => error!(Internal, "{name} failed with VK_{code:?}"),
    }
}
