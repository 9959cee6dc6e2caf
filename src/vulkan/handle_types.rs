//! The types of external handle that the library asks drivers for, and the extensions that bring them.

use std::ffi::CStr;

use ash::khr;
use ash::vk::{ExternalMemoryHandleTypeFlags as Memory, ExternalSemaphoreHandleTypeFlags as Semaphore};

use crate::os::USES_NT_HANDLES;

pub const SHARED_MEMORY: Memory = if USES_NT_HANDLES { Memory::OPAQUE_WIN32 } else { Memory::OPAQUE_FD };
pub const SHARED_MEMORY_EXTENSION: &CStr =
    if USES_NT_HANDLES { khr::external_memory_win32::NAME } else { khr::external_memory_fd::NAME };
pub const SHARED_SEMAPHORE: Semaphore = if USES_NT_HANDLES { Semaphore::OPAQUE_WIN32 } else { Semaphore::OPAQUE_FD };
pub const SHARED_SEMAPHORE_EXTENSION: &CStr =
    if USES_NT_HANDLES { khr::external_semaphore_win32::NAME } else { khr::external_semaphore_fd::NAME };
pub const HOST_POINTER: Memory = Memory::HOST_ALLOCATION_EXT;
