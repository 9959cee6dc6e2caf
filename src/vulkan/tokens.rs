//! Tiny allocations that exist only to be freed.
//!
//! Once an allocation or import has failed, NVIDIA's driver refuses every request of that size or more, on every device
//! of the process, until the process frees some memory. A retry could never succeed, even after CUDA or another process
//! had made room. So after each failure the library frees these tokens and allocates them again.

use ash::vk::{self, MemoryPropertyFlags as Flags};
use parking_lot::Mutex;

use super::flags::memory_type;

const TOKEN_BYTES: u64 = 256;

/// Memory types, each with its allocation or a null handle.
#[derive(Default)]
pub(super) struct Tokens(Mutex<Vec<(u32, vk::DeviceMemory)>>);

impl Tokens {
    /// One in device memory and one in the host's.
    pub fn new(device: &ash::Device, memory: &vk::PhysicalDeviceMemoryProperties) -> Self {
        let first_with = |flags| memory_type(memory, u32::MAX, &[flags]);
        let types = [Flags::DEVICE_LOCAL, Flags::HOST_CACHED].into_iter().filter_map(first_with);
        Self(Mutex::new(types.map(|index| (index, allocate(device, index))).collect()))
    }

    /// Makes the driver forget its failures.
    pub fn renew(&self, device: &ash::Device) {
        for (memory_type, token) in self.0.lock().iter_mut() {
            // SAFETY: nothing is bound to the memory, and a null handle may be freed.
            unsafe { device.free_memory(*token, None) };
            *token = allocate(device, *memory_type);
        }
    }

    pub fn free(&mut self, device: &ash::Device) {
        // SAFETY: as in `renew`.
        self.0.get_mut().drain(..).for_each(|(_, token)| unsafe { device.free_memory(token, None) });
    }
}

fn allocate(device: &ash::Device, memory_type: u32) -> vk::DeviceMemory {
    let info = vk::MemoryAllocateInfo::default().allocation_size(TOKEN_BYTES).memory_type_index(memory_type);
    // SAFETY: the type is one of the device's.
    unsafe { device.allocate_memory(&info, None) }.unwrap_or_default()
}
