//! The types of external handle that the library asks drivers for, and the extensions that bring them.

use std::ffi::CStr;

use ash::{khr, vk};

pub const SHARED_MEMORY: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
pub const SHARED_MEMORY_EXTENSION: &CStr = khr::external_memory_fd::NAME;
pub const SHARED_SEMAPHORE: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;
pub const SHARED_SEMAPHORE_EXTENSION: &CStr = khr::external_semaphore_fd::NAME;
pub const HOST_POINTER: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
