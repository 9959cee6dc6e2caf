//! What a physical device offers, and whether that is enough.

use std::cmp::Reverse;
use std::ffi::CStr;

use ash::{amd, arm, khr, nv, vk};

use super::call::call;
use super::features::{Feature, FeatureStructs, Features};
use super::flags::USAGE;
use super::handle_types::{HOST_POINTER, SHARED_MEMORY, SHARED_SEMAPHORE};
use crate::error::{Result, error};

/// In order of preference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceType {
    Discrete,
    Integrated,
    Virtual,
    Cpu,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Properties {
    pub name: String,
    pub driver: String,
    pub driver_id: vk::DriverId,
    pub device_type: DeviceType,
    pub uuid: [u8; 16],
    pub driver_uuid: [u8; 16],
    pub vendor_id: u32,
    pub model_id: u32,
    /// Changes whenever compiled pipelines stop being valid.
    pub pipeline_uuid: [u8; 16],
    pub memory_bytes: u64,
    /// In memory of any kind.
    pub largest_buffer_bytes: u64,
    /// What sets that limit.
    pub buffer_limit: &'static str,
    pub shared_bytes: u32,
    pub max_threads: u32,
    pub max_groups: [u32; 3],
    pub subgroup_size: u32,
    /// The least and the greatest that the hardware has, which a kernel can ask for with `SubgroupSizeControl`.
    pub subgroup_sizes: [u32; 2],
    /// In a workgroup that asks for a size.
    pub max_subgroups: u32,
    /// Multiprocessors or compute units; 0 where the driver does not say.
    pub processors: u32,
    /// Those that compute. The transfer queues are numbered after them.
    pub hardware_queues: u32,
    pub transfer_queues: u32,
    pub features: Features,
    pub timestamp_bits: u32,
    pub timestamp_period_ns: f64,
    pub shares_only_dedicated: bool,
    pub host_import_alignment: u64,
    /// How far a semaphore's pending values may lie from its current one.
    pub semaphore_reach: u64,
    /// Whether kernels can have signed zeros, infinities and NaN minded, in f32 and in f64.
    pub preserves_specials: [bool; 2],
    /// Whether kernels can have the subnormal numbers of f16 kept, and leave the other widths as they are.
    pub preserves_f16_subnormals: bool,
    pub kernel_limits: KernelLimits,
}

impl Properties {
    /// The proprietary one, whose habits the library works around.
    pub fn has_nvidias_driver(&self) -> bool {
        self.driver_id == vk::DriverId::NVIDIA_PROPRIETARY
    }

    /// Whether the host should reach device memory itself. NVIDIA's driver keeps the paths that were measured on it.
    pub fn has_unified_memory(&self) -> bool {
        self.device_type == DeviceType::Integrated && !self.has_nvidias_driver()
    }
}

/// The limits that only a caller's kernel can meet.
#[derive(Clone, Debug, Default)]
pub struct KernelLimits {
    pub group_size: [u32; 3],
    pub push_bytes: u32,
    pub sets: u32,
    pub bindings: u32,
    pub binding_bytes: u64,
    pub binding_alignment: u64,
    /// `VkSubgroupFeatureFlags`.
    pub subgroup_operations: u32,
    /// For f32, in the order of SPIR-V's capabilities from `DenormPreserve` on.
    pub float_controls: [bool; 5],
}

pub struct Adapter {
    pub(super) raw: vk::PhysicalDevice,
    /// Of the compute queues, and of the transfer queues.
    pub(super) queue_families: [u32; 2],
    pub properties: Properties,
    /// Why the library cannot run on this device.
    pub rejection: Option<String>,
}

/// Each one slows device creation, and the device runs few of them at once.
const MAX_HARDWARE_QUEUES: u32 = 4;

/// Pools and drivers round a size up, so the largest must be a multiple of this.
const PAGE_BYTES: u64 = 4096;

impl Adapter {
    pub(super) fn inspect(instance: &ash::Instance, raw: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: `raw` was enumerated from this instance.
        let (core, memory, families) = unsafe {
            (
                instance.get_physical_device_properties(raw),
                instance.get_physical_device_memory_properties(raw),
                instance.get_physical_device_queue_family_properties(raw),
            )
        };
        let limits = &core.limits;
        let device_heaps =
            memory.memory_heaps_as_slice().iter().filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let properties = Properties {
            name: text(core.device_name_as_c_str().ok()),
            device_type: device_type(core.device_type),
            vendor_id: core.vendor_id,
            model_id: core.device_id,
            pipeline_uuid: core.pipeline_cache_uuid,
            memory_bytes: device_heaps.map(|heap| heap.size).max().unwrap_or(0),
            largest_buffer_bytes: memory.memory_heaps_as_slice().iter().map(|heap| heap.size).max().unwrap_or(0),
            buffer_limit: "largest heap",
            shared_bytes: limits.max_compute_shared_memory_size,
            max_threads: limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]),
            max_groups: limits.max_compute_work_group_count,
            timestamp_period_ns: limits.timestamp_period.into(),
            kernel_limits: KernelLimits {
                group_size: limits.max_compute_work_group_size,
                push_bytes: limits.max_push_constants_size,
                sets: limits.max_bound_descriptor_sets,
                bindings: limits.max_per_stage_descriptor_storage_buffers,
                binding_bytes: limits.max_storage_buffer_range.into(),
                binding_alignment: limits.min_storage_buffer_offset_alignment,
                ..KernelLimits::default()
            },
            ..Properties::default()
        };
        let mut adapter = Self { raw, queue_families: [0; 2], properties, rejection: None };
        if core.api_version < vk::API_VERSION_1_2 {
            let minor = vk::api_version_minor(core.api_version);
            adapter.rejection = Some(format!("its driver offers Vulkan 1.{minor}, and 1.2 is needed"));
            return Ok(adapter);
        }
        // SAFETY: the device belongs to this instance.
        let extensions = call("vkEnumerateDeviceExtensionProperties", || unsafe {
            instance.enumerate_device_extension_properties(raw)
        })?;
        let offers = |name: &CStr| extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        adapter.read_features(instance, offers);
        adapter.read_extended_properties(instance, offers);
        adapter.check_sharing(instance);
        let missing =
            adapter.properties.features.missing().map(Feature::name).or(adapter.choose_queue_families(&families));
        adapter.rejection = missing.map(|feature| format!("it lacks {feature}"));
        Ok(adapter)
    }

    /// Keeps to one queue of `family`, in place of the library's own choice.
    pub(super) fn use_one_queue(&mut self, instance: &ash::Instance, family: u32) -> Result<()> {
        // SAFETY: the device belongs to this instance.
        let families = unsafe { instance.get_physical_device_queue_family_properties(self.raw) };
        let found = families.get(family as usize).filter(|found| found.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let found = found.ok_or_else(|| error!(InvalidArgument, "queue_family is {family}, which cannot compute"))?;
        self.queue_families = [family; 2];
        (self.properties.hardware_queues, self.properties.transfer_queues) = (1, 0);
        self.properties.timestamp_bits = found.timestamp_valid_bits;
        Ok(())
    }

    fn read_extended_properties(&mut self, instance: &ash::Instance, offers: impl Fn(&CStr) -> bool) {
        let mut sizes = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        let mut host = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        let mut radeon = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
        let mut mali = vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM::default();
        let mut subgroups = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        if offers(nv::shader_sm_builtins::NAME) {
            chain = chain.push_next(&mut nvidia);
        }
        if offers(amd::shader_core_properties2::NAME) {
            chain = chain.push_next(&mut radeon);
        }
        if offers(arm::shader_core_builtins::NAME) {
            chain = chain.push_next(&mut mali);
        }
        if self.properties.features.has(Feature::SubgroupSizeControl) {
            chain = chain.push_next(&mut subgroups);
        }
        if offers(khr::maintenance4::NAME) {
            chain = chain.push_next(&mut sizes);
        }
        if self.properties.features.has(Feature::HostMemory) {
            chain = chain.push_next(&mut host);
        }
        // SAFETY: the device has Vulkan 1.2, and the chain names only extensions that it offers.
        unsafe { instance.get_physical_device_properties2(self.raw, &mut chain) };
        let properties = &mut self.properties;
        (properties.uuid, properties.driver_uuid) = (v11.device_uuid, v11.driver_uuid);
        properties.host_import_alignment = host.min_imported_host_pointer_alignment;
        // Vulkan lets a driver grant more than it says, and these two do.
        let grants_more = matches!(v12.driver_id, vk::DriverId::NVIDIA_PROPRIETARY | vk::DriverId::MESA_LLVMPIPE);
        let allocation_bytes = if grants_more { u64::MAX } else { v11.max_memory_allocation_size };
        for (bytes, name) in [(sizes.max_buffer_size, "maxBufferSize"), (allocation_bytes, "maxMemoryAllocationSize")] {
            let bytes = bytes / PAGE_BYTES * PAGE_BYTES;
            if bytes < properties.largest_buffer_bytes {
                (properties.largest_buffer_bytes, properties.buffer_limit) = (bytes, name);
            }
        }
        properties.kernel_limits.float_controls = [
            v12.shader_denorm_preserve_float32,
            v12.shader_denorm_flush_to_zero_float32,
            v12.shader_signed_zero_inf_nan_preserve_float32,
            v12.shader_rounding_mode_rte_float32,
            v12.shader_rounding_mode_rtz_float32,
        ]
        .map(|offered| offered == vk::TRUE);
        properties.preserves_specials =
            [v12.shader_signed_zero_inf_nan_preserve_float32, v12.shader_signed_zero_inf_nan_preserve_float64]
                .map(|offered| offered == vk::TRUE);
        properties.semaphore_reach = v12.max_timeline_semaphore_value_difference;
        properties.kernel_limits.subgroup_operations = v11.subgroup_supported_operations.as_raw();
        properties.subgroup_size = v11.subgroup_size;
        properties.subgroup_sizes = [subgroups.min_subgroup_size, subgroups.max_subgroup_size];
        properties.max_subgroups = subgroups.max_compute_workgroup_subgroups;
        let is_choosable = subgroups.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        properties.features.remove_if(Feature::SubgroupSizeControl, !is_choosable);
        properties.preserves_f16_subnormals = v12.shader_denorm_preserve_float16 == vk::TRUE
            && v12.denorm_behavior_independence != vk::ShaderFloatControlsIndependence::NONE;
        properties.processors =
            nvidia.shader_sm_count.max(radeon.active_compute_unit_count).max(mali.shader_core_count);
        properties.driver_id = v12.driver_id;
        properties.driver =
            format!("{} {}", text(v12.driver_name_as_c_str().ok()), text(v12.driver_info_as_c_str().ok()));
    }

    fn read_features(&mut self, instance: &ash::Instance, offers: impl Fn(&CStr) -> bool) {
        let mut structs = FeatureStructs::default();
        let mut chain = structs.chain(&offers);
        // SAFETY: the device has Vulkan 1.2.
        unsafe { instance.get_physical_device_features2(self.raw, &mut chain) };
        structs.core = chain.features;
        self.properties.features = Features::read(structs, offers);
        // Without the second, the first would forbid what other kernels do.
        let features = &mut self.properties.features;
        features.remove_if(Feature::MemoryModel, !features.has(Feature::DeviceScope));
    }

    /// An extension may be offered only for other kinds of object or handle than the library shares.
    fn check_sharing(&mut self, instance: &ash::Instance) {
        use vk::{ExternalMemoryFeatureFlags as Memory, ExternalSemaphoreFeatureFlags as Semaphore};
        let buffers = |handles| {
            let mut found = vk::ExternalBufferProperties::default();
            let buffer = vk::PhysicalDeviceExternalBufferInfo::default().usage(USAGE).handle_type(handles);
            // SAFETY: the query is part of Vulkan 1.1, and the kind of handle is too, or of an extension that is
            // offered.
            unsafe { instance.get_physical_device_external_buffer_properties(self.raw, &buffer, &mut found) };
            found.external_memory_properties.external_memory_features
        };
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let kind = vk::PhysicalDeviceExternalSemaphoreInfo::default().handle_type(SHARED_SEMAPHORE);
        let mut found = vk::ExternalSemaphoreProperties::default();
        // SAFETY: the query is part of Vulkan 1.1.
        unsafe {
            instance.get_physical_device_external_semaphore_properties(
                self.raw,
                &kind.push_next(&mut timeline),
                &mut found,
            )
        };
        let (files, semaphores) = (buffers(SHARED_MEMORY), found.external_semaphore_features);
        let features = &mut self.properties.features;
        let imports_host = features.has(Feature::HostMemory) && buffers(HOST_POINTER).contains(Memory::IMPORTABLE);
        features.remove_if(Feature::HostMemory, !imports_host);
        features.remove_if(Feature::SharedMemory, !files.contains(Memory::EXPORTABLE | Memory::IMPORTABLE));
        features
            .remove_if(Feature::SharedSemaphores, !semaphores.contains(Semaphore::EXPORTABLE | Semaphore::IMPORTABLE));
        self.properties.shares_only_dedicated = files.contains(Memory::DEDICATED_ONLY);
    }

    fn choose_queue_families(&mut self, families: &[vk::QueueFamilyProperties]) -> Option<&'static str> {
        let Some((index, family)) = compute_family(families) else { return Some("a compute queue") };
        let only_transfers = |family: &vk::QueueFamilyProperties| {
            let others = vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS;
            family.queue_flags.contains(vk::QueueFlags::TRANSFER) && !family.queue_flags.intersects(others)
        };
        let transfers = (0..).zip(families).find(|(_, family)| only_transfers(family));
        self.queue_families = [index, transfers.map_or(index, |(index, _)| index)];
        // One for each direction.
        self.properties.transfer_queues = transfers.map_or(0, |(_, family)| family.queue_count.min(2));
        self.properties.hardware_queues = family.queue_count.min(MAX_HARDWARE_QUEUES);
        self.properties.timestamp_bits = family.timestamp_valid_bits;
        None
    }
}

/// One that cannot draw, if there is one. On NVIDIA's other family, each awaited submission takes up to 20 µs longer.
fn compute_family(families: &[vk::QueueFamilyProperties]) -> Option<(u32, &vk::QueueFamilyProperties)> {
    let computing = (0..).zip(families).filter(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
    computing
        .min_by_key(|(_, family)| (family.queue_flags.contains(vk::QueueFlags::GRAPHICS), Reverse(family.queue_count)))
}

fn text(raw: Option<&CStr>) -> String {
    raw.unwrap_or_default().to_string_lossy().into_owned()
}

fn device_type(raw: vk::PhysicalDeviceType) -> DeviceType {
    match raw {
        vk::PhysicalDeviceType::DISCRETE_GPU => DeviceType::Discrete,
        vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceType::Integrated,
        vk::PhysicalDeviceType::VIRTUAL_GPU => DeviceType::Virtual,
        vk::PhysicalDeviceType::CPU => DeviceType::Cpu,
        _ => DeviceType::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_goes_to_a_family_that_cannot_draw_and_then_to_the_one_with_most_queues() {
        let chosen = |families: &[(u32, u32)]| {
            let family = |&(flags, queue_count)| vk::QueueFamilyProperties {
                queue_flags: vk::QueueFlags::from_raw(flags),
                queue_count,
                ..Default::default()
            };
            compute_family(&Vec::from_iter(families.iter().map(family))).map(|(index, _)| index)
        };
        let h100 = [(0xf, 16), (0xc, 2), (0xe, 8), (0x2c, 7), (0x10c, 1)];
        assert_eq!(chosen(&h100), Some(2));
        assert_eq!(chosen(&[(0x7, 1), (0x7, 2), (0x4, 4)]), Some(1));
        assert_eq!(chosen(&[(0x5, 1)]), None);
    }
}
