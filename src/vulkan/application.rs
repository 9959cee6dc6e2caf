//! An application's own Vulkan objects, which the library uses and never destroys.

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use ash::vk;

use super::adapter::Adapter;
use super::features::{FeatureStructs, Features};
use super::gpu::Gpu;
use super::hardware_queue::{HardwareQueue, QueueLock};
use super::instance::Instance;
use crate::error::{Result, ensure, error};
use crate::log::Log;

/// A physical device of the application's instance.
pub struct ApplicationAdapter {
    instance: Arc<Instance>,
    pub adapter: Adapter,
    /// Its place in the instance's list.
    pub index: usize,
}

/// The device that the application made of it.
pub struct ApplicationDevice {
    device: vk::Device,
    enabled: Features,
    queue: vk::Queue,
    queue_family: u32,
    queue_lock: Option<QueueLock>,
}

impl ApplicationAdapter {
    /// `instance` has Vulkan 1.2, comes from `lookup` (or else the system's loader), and outlives all that is made
    /// here.
    pub unsafe fn new(
        lookup: Option<vk::PFN_vkGetInstanceProcAddr>,
        instance: vk::Instance,
        physical_device: vk::PhysicalDevice,
        log: Log,
    ) -> Result<Self> {
        ensure!(instance != vk::Instance::null(), InvalidArgument, "instance is NULL");
        // SAFETY: passed on from the caller.
        let instance = unsafe { Instance::borrow(lookup, instance, log) }?;
        let mut adapters = instance.adapters()?.into_iter().enumerate();
        let (index, adapter) = adapters.find(|(_, adapter)| adapter.raw == physical_device).ok_or_else(|| {
            error!(InvalidArgument, "physical_device ({physical_device:?}) is not one of the instance's")
        })?;
        if let Some(rejection) = &adapter.rejection {
            return Err(error!(Unsupported, "{} is not usable: {rejection}", adapter.properties.name));
        }
        Ok(Self { instance, adapter, index })
    }

    pub fn adopt(self, application: ApplicationDevice) -> Result<Arc<Gpu>> {
        let Self { instance, mut adapter, .. } = self;
        if let Some(feature) = application.enabled.missing() {
            let name = feature.name();
            return Err(error!(Unsupported, "create_info does not enable {name}; see kfft_vulkan_get_features"));
        }
        adapter.properties.features = adapter.properties.features.intersection(application.enabled);
        adapter.use_one_queue(&instance.raw, application.queue_family)?;
        // SAFETY: the contract of `ApplicationDevice::new`.
        let device = unsafe { ash::Device::load(instance.raw.fp_v1_0(), application.device) };
        Gpu::borrow(instance, adapter, device, HardwareQueue::new(application.queue, application.queue_lock))
    }
}

impl ApplicationDevice {
    /// `device` was created from `info` on the adapter that will adopt it, and outlives the result; `queue` is one of
    /// its own, of `queue_family`.
    pub unsafe fn new(
        device: vk::Device,
        info: *const vk::DeviceCreateInfo,
        queue: vk::Queue,
        queue_family: u32,
        queue_lock: Option<QueueLock>,
    ) -> Result<Self> {
        ensure!(device != vk::Device::null(), InvalidArgument, "device is NULL");
        ensure!(queue != vk::Queue::null(), InvalidArgument, "queue is NULL");
        // SAFETY: passed on from the caller.
        let info = unsafe { info.as_ref() }.filter(|info| info.s_type == vk::StructureType::DEVICE_CREATE_INFO);
        let info = info.ok_or_else(|| error!(InvalidArgument, "create_info is NULL, or not a VkDeviceCreateInfo"))?;
        // SAFETY: a device was created from `info`, so all that it points to is valid.
        let enabled = unsafe {
            let names: &[*const c_char] = match info.enabled_extension_count {
                0 => &[],
                count => std::slice::from_raw_parts(info.pp_enabled_extension_names, count as usize),
            };
            Features::read(enabled_structs(info), |wanted| names.iter().any(|&name| CStr::from_ptr(name) == wanted))
        };
        Ok(Self { device, enabled, queue, queue_family, queue_lock })
    }
}

/// Gathers the features of a valid `info`, which may come in the structs of a version or of an extension.
unsafe fn enabled_structs(info: &vk::DeviceCreateInfo) -> FeatureStructs {
    // SAFETY: passed on from the caller.
    let core = unsafe { info.p_enabled_features.as_ref() }.copied().unwrap_or_default();
    let mut found = FeatureStructs { core, ..Default::default() };
    let mut next = info.p_next.cast::<vk::BaseInStructure>();
    // SAFETY: every link of a valid chain starts with these two fields.
    while let Some(&vk::BaseInStructure { s_type, p_next, .. }) = unsafe { next.as_ref() } {
        macro_rules! read {
            ($type:ident, |$link:ident| $take:expr) => {
                if s_type == <vk::$type as vk::TaggedStructure>::STRUCTURE_TYPE {
                    // SAFETY: the tag names this type.
                    let $link = unsafe { next.cast::<vk::$type>().read() };
                    $take;
                }
            };
            ($type:ident, $part:ident: $($field:ident),+) => {
                read!($type, |link| { $(found.$part.$field = link.$field;)+ })
            };
        }
        read!(PhysicalDeviceFeatures2, |link| found.core = link.features);
        read!(PhysicalDeviceVulkan11Features, |link| found.v11 = link);
        read!(PhysicalDeviceVulkan12Features, |link| found.v12 = link);
        read!(PhysicalDevice16BitStorageFeatures, v11: storage_buffer16_bit_access,
            uniform_and_storage_buffer16_bit_access, storage_push_constant16);
        read!(PhysicalDeviceVariablePointersFeatures, v11: variable_pointers_storage_buffer, variable_pointers);
        read!(PhysicalDeviceTimelineSemaphoreFeatures, v12: timeline_semaphore);
        read!(PhysicalDeviceBufferDeviceAddressFeatures, v12: buffer_device_address);
        read!(PhysicalDevice8BitStorageFeatures, v12: storage_buffer8_bit_access,
            uniform_and_storage_buffer8_bit_access, storage_push_constant8);
        read!(PhysicalDeviceShaderFloat16Int8Features, v12: shader_float16, shader_int8);
        read!(PhysicalDeviceShaderAtomicInt64Features, v12: shader_buffer_int64_atomics, shader_shared_int64_atomics);
        read!(PhysicalDeviceVulkanMemoryModelFeatures, v12: vulkan_memory_model, vulkan_memory_model_device_scope);
        read!(PhysicalDeviceScalarBlockLayoutFeatures, v12: scalar_block_layout);
        read!(PhysicalDeviceShaderSubgroupExtendedTypesFeatures, v12: shader_subgroup_extended_types);
        read!(PhysicalDeviceSubgroupSizeControlFeatures, subgroups: subgroup_size_control);
        read!(PhysicalDeviceVulkan13Features, subgroups: subgroup_size_control);
        read!(PhysicalDevicePipelineExecutablePropertiesFeaturesKHR, statistics: pipeline_executable_info);
        next = p_next;
    }
    found
}
