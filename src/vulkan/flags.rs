//! The buffer usage and the memory types that the library asks drivers for.

use ash::vk::{self, MemoryPropertyFlags as Flags};

pub type Usage = vk::BufferUsageFlags;

/// Of every buffer that the library creates.
pub const USAGE: Usage = Usage::from_raw(
    Usage::STORAGE_BUFFER.as_raw()
        | Usage::TRANSFER_SRC.as_raw()
        | Usage::TRANSFER_DST.as_raw()
        | Usage::SHADER_DEVICE_ADDRESS.as_raw(),
);

const COHERENT: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());

/// In order of preference. The host reads only the first at full speed.
pub const HOST_MEMORY: [Flags; 2] = [Flags::from_raw(COHERENT.as_raw() | Flags::HOST_CACHED.as_raw()), COHERENT];

/// The first of `allowed` that has the best of `preferences` that any has.
pub fn memory_type(memory: &vk::PhysicalDeviceMemoryProperties, allowed: u32, preferences: &[Flags]) -> Option<u32> {
    let types = || (0..).zip(memory.memory_types_as_slice()).filter(|(index, _)| allowed >> index & 1 != 0);
    let with = |wanted: &Flags| types().find(|(_, found)| found.property_flags.contains(*wanted));
    preferences.iter().find_map(with).map(|(index, _)| index)
}
