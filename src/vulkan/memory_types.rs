//! Which of a device's memory types serves which purpose, and how the host can reach it.

use ash::vk::{self, MemoryPropertyFlags as Flags};

use super::adapter::Properties;
use super::flags::{HOST_MEMORY, memory_type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Device,
    /// Pinned and mapped.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Whatever the host can map of this is coherent.
    Buffers(Location),
    /// Host memory that only the library touches, and can therefore flush.
    Staging,
}

impl Purpose {
    pub fn location(self) -> Location {
        match self {
            Self::Buffers(location) => location,
            Self::Staging => Location::Host,
        }
    }
}

/// What the host does with a block's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HostAccess {
    None,
    /// The memory is uncached, so reads are faster through cached staging memory.
    Writes,
    Full,
    /// Full, with a flush after each write and an invalidation before each read.
    Flushed,
}

/// The type among `allowed` for `purpose`.
pub(super) fn choose(
    device: &Properties,
    memory: &vk::PhysicalDeviceMemoryProperties,
    allowed: u32,
    purpose: Purpose,
) -> Option<(u32, HostAccess)> {
    let [cached_and_coherent, coherent] = HOST_MEMORY;
    let of = |index: u32| memory.memory_types[index as usize];
    // NVIDIA's driver keeps the choices that were measured on it.
    let is_free = !device.has_nvidias_driver();
    let cached = if is_free { Flags::HOST_VISIBLE | Flags::HOST_CACHED } else { cached_and_coherent };
    let staging = memory_type(memory, allowed, &[cached_and_coherent, cached, coherent]);
    let mut is_mapped = true;
    let index = match purpose {
        Purpose::Staging => staging?,
        Purpose::Buffers(Location::Host) => memory_type(memory, allowed, &HOST_MEMORY)?,
        Purpose::Buffers(Location::Device) => {
            let first = memory_type(memory, allowed, &[Flags::DEVICE_LOCAL])?;
            // Where the host can map only another heap, that is a small window.
            let beside = (0..memory.memory_type_count).filter(|&index| of(index).heap_index == of(first).heap_index);
            let beside = allowed & beside.map(|index| 1 << index).sum::<u32>();
            let mappable = memory_type(memory, beside, &HOST_MEMORY.map(|flags| flags | Flags::DEVICE_LOCAL));
            let unified = mappable.filter(|_| device.has_unified_memory());
            is_mapped = unified.is_some() || of(first).property_flags.contains(cached_and_coherent);
            unified.unwrap_or(first)
        }
    };
    let is_cached = |index| of(index).property_flags.contains(Flags::HOST_CACHED);
    let access = match () {
        _ if !is_mapped => HostAccess::None,
        _ if !of(index).property_flags.contains(coherent) => HostAccess::Flushed,
        _ if !is_cached(index) && staging.is_some_and(is_cached) => HostAccess::Writes,
        _ => HostAccess::Full,
    };
    Some((index, access))
}

#[cfg(test)]
mod tests {
    use ash::vk::DriverId as Driver;

    use super::HostAccess::{Flushed, Full, None as Unmapped, Writes};
    use super::*;
    use crate::vulkan::adapter::DeviceType::{self, Cpu, Discrete, Integrated};

    /// The choices for device buffers, host buffers and staging. Each of `types` is its heap and its flags: local,
    /// visible, coherent (k), cached, protected, lazy (z), and uncached on the device. A `-` is not for buffers.
    fn chosen(driver_id: Driver, device_type: DeviceType, types: &str) -> [(u32, HostAccess); 3] {
        let (mut memory, mut allowed) = (vk::PhysicalDeviceMemoryProperties::default(), 0);
        for (index, text) in types.split(' ').enumerate() {
            let bits = [('l', 1), ('v', 2), ('k', 4), ('c', 8), ('z', 0x10), ('p', 0x20), ('u', 0xc0)];
            let flags = bits.iter().filter(|(letter, _)| text.contains(*letter)).map(|(_, bit)| bit).sum();
            memory.memory_types[index] =
                vk::MemoryType { property_flags: Flags::from_raw(flags), heap_index: text[..1].parse().unwrap() };
            memory.memory_type_count += 1;
            allowed |= u32::from(!text.contains('-')) << index;
        }
        let device = Properties { driver_id, device_type, ..Properties::default() };
        [Purpose::Buffers(Location::Device), Purpose::Buffers(Location::Host), Purpose::Staging]
            .map(|purpose| choose(&device, &memory, allowed, purpose).unwrap())
    }

    #[test]
    fn unified_memory_that_is_cached_and_coherent_serves_everything() {
        for (name, driver, types, index) in [
            ("Apple on macOS", Driver::MOLTENVK, "0l 0lvkc 0lvc 0lz-", 1),
            ("Iris Xe on i915", Driver::INTEL_OPEN_SOURCE_MESA, "0l 0lvk 0lvkc 0lp- 0l- 0lvk- 0lvkc-", 2),
            ("Iris Xe on xe", Driver::INTEL_OPEN_SOURCE_MESA, "0l 0lvkc 0l- 0lvkc-", 1),
            ("Lunar Lake", Driver::INTEL_OPEN_SOURCE_MESA, "0l- 0lvk 0lvkc 0lvk- 0lvkc-", 2),
            ("Adreno with coherent caches", Driver::MESA_TURNIP, "0lvk 0lvkc 0lvc", 1),
        ] {
            assert_eq!(chosen(driver, Integrated, types), [(index, Full); 3], "{name}");
        }
        assert_eq!(chosen(Driver::MESA_LLVMPIPE, Cpu, "0lvkc"), [(0, Full); 3]);
    }

    #[test]
    fn only_staging_takes_memory_that_is_not_coherent() {
        for (name, driver, types) in [
            ("Adreno", Driver::MESA_TURNIP, "0lvk 0lvc"),
            ("Meteor Lake on i915", Driver::INTEL_OPEN_SOURCE_MESA, "0lvk 0lvc 0lp- 0lvk- 0lvc-"),
        ] {
            assert_eq!(chosen(driver, Integrated, types), [(0, Writes), (0, Writes), (1, Flushed)], "{name}");
        }
    }

    #[test]
    fn uncached_memory_is_read_in_place_if_staging_is_no_better() {
        assert_eq!(chosen(Driver::MESA_PANVK, Integrated, "0lvk"), [(0, Full); 3]);
    }

    #[test]
    fn a_ryzen_maps_its_device_memory_unless_that_is_a_window() {
        let radv = "1l 1l- 0vk 1lvk 1lvk- 0vkc 0vkc- 1lu 0vku 1lvku 0vkcu";
        assert_eq!(chosen(Driver::MESA_RADV, Integrated, radv), [(3, Writes), (5, Full), (5, Full)]);
        let windows = "0l 1vk 2lvk 1vkc 0lu 1vku 2lvku 1vkcu";
        assert_eq!(chosen(Driver::AMD_PROPRIETARY, Integrated, windows), [(0, Unmapped), (3, Full), (3, Full)]);
    }

    #[test]
    fn a_discrete_card_is_never_mapped_over_the_bus() {
        for (name, driver, types, [device, host]) in [
            ("Radeon", Driver::MESA_RADV, "0l 0l- 1vk 2lvk 2lvk- 1vkc 1vkc-", [0, 5]),
            ("Radeon with resizable BAR", Driver::MESA_RADV, "1l 1l- 0vk 1lvk 1lvk- 0vkc 0vkc-", [0, 5]),
            ("Radeon in a Mac", Driver::MOLTENVK, "0l 1vkc 0lvc", [0, 1]),
            ("Arc Battlemage", Driver::INTEL_OPEN_SOURCE_MESA, "0l- 0l 1vkc 0lvk 0l- 1vkc- 0lvk-", [1, 2]),
            ("NVIDIA", Driver::NVIDIA_PROPRIETARY, "1 0l 1vk 1vkc 2lvk", [1, 3]),
            ("NVIDIA with resizable BAR", Driver::NVIDIA_PROPRIETARY, "1 0l 1vk 1vkc 0lvk", [1, 3]),
        ] {
            assert_eq!(chosen(driver, Discrete, types), [(device, Unmapped), (host, Full), (host, Full)], "{name}");
        }
    }

    #[test]
    fn nvidias_driver_gets_neither_mapped_device_memory_nor_flushes() {
        let choices = chosen(Driver::NVIDIA_PROPRIETARY, Integrated, "0l 0lvk 0lvc");
        assert_eq!(choices, [(0, Unmapped), (1, Full), (1, Full)]);
    }
}
