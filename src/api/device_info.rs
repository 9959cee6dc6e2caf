//! What a device offers.

use std::ffi::c_char;

use super::constants::constants;
use crate::ffi::*;

constants! {
    /// What kind of processor a device is.
    DeviceType {
        /// None of the others.
        Other = KFFT_DEVICE_TYPE_OTHER,
        /// A GPU with memory of its own.
        Discrete = KFFT_DEVICE_TYPE_DISCRETE,
        /// A GPU that shares the host's memory.
        Integrated = KFFT_DEVICE_TYPE_INTEGRATED,
        /// A GPU of a virtual machine.
        Virtual = KFFT_DEVICE_TYPE_VIRTUAL,
        /// A driver that runs on the host's cores.
        Cpu = KFFT_DEVICE_TYPE_CPU,
    }
}

bitflags::bitflags! {
    /// What a device can do.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        /// The library can run on the device.
        const USABLE = KFFT_FEATURE_USABLE;
        /// Plans can have [`Precision::F64`](crate::Precision::F64).
        const F64 = KFFT_FEATURE_F64;
        /// Plans can have [`Precision::F16`](crate::Precision::F16).
        const F16 = KFFT_FEATURE_F16;
        /// Queues can make marks.
        const MARKS = KFFT_FEATURE_MARKS;
        /// Buffers can be exported and imported as file descriptors, or on Windows as NT handles.
        const SHARED_BUFFERS = KFFT_FEATURE_SHARED_BUFFERS;
        /// Semaphores can be exported and imported as file descriptors, or on Windows as NT handles.
        const SHARED_SEMAPHORES = KFFT_FEATURE_SHARED_SEMAPHORES;
        /// [`Buffer::import_host`](crate::Buffer::import_host) works.
        const HOST_IMPORT = KFFT_FEATURE_HOST_IMPORT;
        /// The device is of the CUDA back end, and runs plans in a [`CudaStream`](crate::CudaStream).
        const CUDA = KFFT_FEATURE_CUDA;
    }
}

/// Describes a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The place in [`Device::list`](crate::Device::list).
    pub index: usize,
    /// What kind of processor it is.
    pub device_type: DeviceType,
    /// What it can do.
    pub features: Features,
    /// The same as in Vulkan and CUDA.
    pub uuid: [u8; 16],
    /// The largest device-local heap.
    pub memory_bytes: usize,
    /// The PCI vendor.
    pub vendor_id: u32,
    /// Shared memory per workgroup.
    pub max_shared_bytes: u32,
    /// Threads per workgroup.
    pub max_threads: u32,
    /// Threads per subgroup.
    pub subgroup_size: u32,
    /// Multiprocessors or compute units; 0 if the driver does not say.
    pub processors: u32,
    /// How many hardware queues the library spreads its queues over.
    pub hardware_queues: u32,
    /// What the driver calls the device.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// Why the device is not usable, if it is not.
    pub rejection: Option<String>,
    /// What the address and size of imported host memory must be multiples of; 0 without [`Features::HOST_IMPORT`].
    pub host_import_alignment: usize,
    /// No buffer in device memory can be larger. Some drivers stop near 4 GiB, whatever `memory_bytes` is.
    pub max_buffer_bytes: usize,
}

impl DeviceInfo {
    pub(super) fn new(raw: &kfft_device_info) -> Self {
        Self {
            index: raw.index as usize,
            device_type: DeviceType::from_raw(raw.device_type).unwrap_or(DeviceType::Other),
            features: Features::from_bits_retain(raw.features),
            uuid: raw.uuid,
            memory_bytes: raw.memory_bytes as usize,
            vendor_id: raw.vendor_id,
            max_shared_bytes: raw.max_shared_bytes,
            max_threads: raw.max_threads,
            subgroup_size: raw.subgroup_size,
            processors: raw.processors,
            hardware_queues: raw.hardware_queues,
            name: text(&raw.name),
            driver: text(&raw.driver),
            rejection: Some(text(&raw.rejection)).filter(|reason| !reason.is_empty()),
            host_import_alignment: raw.host_import_alignment as usize,
            max_buffer_bytes: raw.max_buffer_bytes as usize,
        }
    }
}

/// What a field holds before its first NUL.
pub(super) fn text(field: &[c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(field);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}
