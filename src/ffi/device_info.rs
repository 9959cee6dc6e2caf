//! What a device says of itself.

use std::ffi::c_char;

use super::arguments::{Out, OutStruct, copy_text, sized_struct};
use crate::cuda::Gpu;
use crate::error::Result;
use crate::vulkan::{DeviceType, Feature, Properties};

pub const KFFT_DEVICE_TYPE_OTHER: i32 = 0;
pub const KFFT_DEVICE_TYPE_DISCRETE: i32 = 1;
pub const KFFT_DEVICE_TYPE_INTEGRATED: i32 = 2;
pub const KFFT_DEVICE_TYPE_VIRTUAL: i32 = 3;
pub const KFFT_DEVICE_TYPE_CPU: i32 = 4;

/// The library can run on the device.
pub const KFFT_FEATURE_USABLE: u32 = 1;
pub const KFFT_FEATURE_F64: u32 = 2;
pub const KFFT_FEATURE_F16: u32 = 4;
/// Queues can make marks.
pub const KFFT_FEATURE_MARKS: u32 = 8;
/// Buffers can be exported and imported as file descriptors, or on Windows as NT handles.
pub const KFFT_FEATURE_SHARED_BUFFERS: u32 = 16;
/// So can semaphores.
pub const KFFT_FEATURE_SHARED_SEMAPHORES: u32 = 32;
/// kfft_buffer_import_host works.
pub const KFFT_FEATURE_HOST_IMPORT: u32 = 64;
/// Since 1.1. The device is of the CUDA back end, which kestrelfft_cuda.h describes.
pub const KFFT_FEATURE_CUDA: u32 = 128;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_device_info {
    pub struct_size: u32,
    /// The place in kfft_device_list, or in kfft_cuda_device_list.
    pub index: u32,
    /// A KFFT_DEVICE_TYPE_ constant.
    pub device_type: i32,
    /// KFFT_FEATURE_ bits.
    pub features: u32,
    /// The same as in Vulkan and CUDA.
    pub uuid: [u8; 16],
    /// The largest device-local heap.
    pub memory_bytes: u64,
    /// The PCI vendor.
    pub vendor_id: u32,
    /// Per workgroup.
    pub max_shared_bytes: u32,
    /// Per workgroup.
    pub max_threads: u32,
    pub subgroup_size: u32,
    /// Multiprocessors or compute units; 0 if the driver does not say.
    pub processors: u32,
    /// How many hardware queues the library spreads its queues over.
    pub hardware_queues: u32,
    pub name: [c_char; 256],
    pub driver: [c_char; 256],
    /// Why the device is not usable; empty if it is.
    pub rejection: [c_char; 256],
    /// What the address and size of imported host memory must be multiples of; 0 without KFFT_FEATURE_HOST_IMPORT.
    pub host_import_alignment: u64,
    /// Since 1.1. No buffer in device memory can be larger. Some drivers stop near 4 GiB, whatever memory_bytes is.
    pub max_buffer_bytes: u64,
}
sized_struct!(kfft_device_info, 832);

/// Stores how many devices `find` gives, and the first `capacity` of them.
///
/// `count` is NULL or writable, and so are `capacity` structs at `infos`.
pub(super) unsafe fn list(
    infos: *mut kfft_device_info,
    capacity: u32,
    count: *mut u32,
    find: impl FnOnce() -> Result<Vec<kfft_device_info>>,
) -> Result<()> {
    // SAFETY: passed on from the caller.
    let (count, first) =
        unsafe { (Out::new("count", count)?, (capacity > 0).then(|| OutStruct::new("infos", infos)).transpose()?) };
    let found = find()?;
    for (index, info) in found.iter().enumerate().take(capacity as usize) {
        // SAFETY: the index is below the caller's capacity.
        first.iter().for_each(|first| unsafe { first.element(index) }.set(*info));
    }
    count.set(found.len() as u32);
    Ok(())
}

pub(super) fn describe_cuda(gpu: &Gpu) -> kfft_device_info {
    let info = describe(gpu.ordinal, &gpu.properties, gpu.rejection().as_deref());
    kfft_device_info { features: info.features | KFFT_FEATURE_CUDA, max_buffer_bytes: info.memory_bytes, ..info }
}

pub(super) fn describe(index: usize, properties: &Properties, rejection: Option<&str>) -> kfft_device_info {
    let text = |text: &str| {
        let mut field = [0u8; 256];
        copy_text(text, &mut field);
        field.map(|byte| byte as c_char)
    };
    let has = |feature| properties.features.has(feature);
    let features = [
        (rejection.is_none(), KFFT_FEATURE_USABLE),
        (has(Feature::Float64), KFFT_FEATURE_F64),
        (has(Feature::Storage16), KFFT_FEATURE_F16),
        (has(Feature::SharedMemory), KFFT_FEATURE_SHARED_BUFFERS),
        (has(Feature::SharedSemaphores), KFFT_FEATURE_SHARED_SEMAPHORES),
        (has(Feature::HostMemory), KFFT_FEATURE_HOST_IMPORT),
        (properties.timestamp_bits > 0, KFFT_FEATURE_MARKS),
    ];
    kfft_device_info {
        struct_size: 0,
        index: index as u32,
        device_type: match properties.device_type {
            DeviceType::Discrete => KFFT_DEVICE_TYPE_DISCRETE,
            DeviceType::Integrated => KFFT_DEVICE_TYPE_INTEGRATED,
            DeviceType::Virtual => KFFT_DEVICE_TYPE_VIRTUAL,
            DeviceType::Cpu => KFFT_DEVICE_TYPE_CPU,
            DeviceType::Other => KFFT_DEVICE_TYPE_OTHER,
        },
        features: features.into_iter().filter_map(|(present, bit)| present.then_some(bit)).sum(),
        uuid: properties.uuid,
        memory_bytes: properties.memory_bytes,
        vendor_id: properties.vendor_id,
        max_shared_bytes: properties.shared_bytes,
        max_threads: properties.max_threads,
        subgroup_size: properties.subgroup_size,
        processors: properties.processors,
        hardware_queues: properties.hardware_queues,
        name: text(&properties.name),
        driver: text(&properties.driver),
        rejection: text(rejection.unwrap_or_default()),
        host_import_alignment: if has(Feature::HostMemory) { properties.host_import_alignment } else { 0 },
        max_buffer_bytes: properties.largest_buffer_bytes.min(properties.memory_bytes),
    }
}
