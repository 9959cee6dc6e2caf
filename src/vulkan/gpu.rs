//! The logical device, with its hardware queues and its kinds of memory.
//!
//! Calls on the device go through `Gpu::call`, which remembers for good if one of them reports that the device is lost.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;
use parking_lot::Mutex;

use super::adapter::{Adapter, Properties};
use super::call::call;
use super::disposal::Disposal;
use super::features::{Feature, FeatureStructs};
use super::flags::memory_type;
use super::hardware_queue::HardwareQueue;
use super::instance::{Instance, LIFECYCLE};
use super::tokens::Tokens;
use crate::error::{Kind, Result, ensure};
use crate::log::Log;
use crate::os;

/// The 128 bytes that every device offers.
pub const PUSH_CONSTANT_WORDS: usize = 32;

/// How long to wait for work that is not the library's, which may itself be waiting for the calling thread.
pub const PATIENCE: Duration = Duration::from_secs(1);

/// The caller's answer to whether a long wait should be given up.
pub type Interrupt = Box<dyn Fn() -> bool + Send + Sync>;

pub struct Gpu {
    pub properties: Properties,
    pub interrupt: OnceLock<Interrupt>,
    pub(super) physical: vk::PhysicalDevice,
    pub(super) queue_families: [u32; 2],
    pub(super) queues: Vec<HardwareQueue>,
    /// Of all the library's own pipelines: push constants, and no descriptors.
    pub(super) layout: vk::PipelineLayout,
    /// Keeps the destruction of a buffer apart from updates of descriptor sets. If a set that last held the buffer is
    /// reused meanwhile, validation layers take the set's new command buffer for invalid.
    pub(super) rebinding: Mutex<()>,
    tokens: Tokens,
    disposal: Option<Disposal>,
    lost: AtomicBool,
    closing: AtomicBool,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    device: LogicalDevice,
    open: Arc<()>,
}

struct LogicalDevice {
    raw: ash::Device,
    instance: Arc<Instance>,
}

/// The handles by which other Vulkan code can use a device.
pub struct NativeDevice<'gpu> {
    pub lookup: vk::PFN_vkGetInstanceProcAddr,
    pub instance: vk::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: vk::Device,
    pub queue_family: u32,
    pub queue: &'gpu HardwareQueue,
}

impl Gpu {
    /// Enables the features that `adapter.properties` lists.
    pub fn open(instance: Arc<Instance>, adapter: Adapter) -> Result<Arc<Self>> {
        let device = LogicalDevice { raw: create_device(&instance, &adapter)?, instance };
        let queues = queue_counts(&adapter)
            .flat_map(|(family, count)| (0..count).map(move |index| (family, index)))
            // SAFETY: the device was created with this many queues of this family.
            .map(|(family, index)| HardwareQueue::new(unsafe { device.raw.get_device_queue(family, index) }, None))
            .collect();
        Self::new(device, adapter, queues)
    }

    /// Uses a device of a borrowed instance.
    pub(super) fn borrow(
        instance: Arc<Instance>,
        adapter: Adapter,
        raw: ash::Device,
        queue: HardwareQueue,
    ) -> Result<Arc<Self>> {
        Self::new(LogicalDevice { raw, instance }, adapter, vec![queue])
    }

    fn new(device: LogicalDevice, adapter: Adapter, queues: Vec<HardwareQueue>) -> Result<Arc<Self>> {
        let is_metal = adapter.properties.driver_id == vk::DriverId::MOLTENVK;
        let mut disposal = is_metal.then(|| Disposal::new((&device.raw, &queues))).transpose()?;
        let layout = create_pipeline_layout(&device.raw, &[], 4 * PUSH_CONSTANT_WORDS as u32)
            .inspect_err(|_| disposal.iter_mut().for_each(|disposal| disposal.destroy(&device.raw)))?;
        // SAFETY: the device belongs to this instance.
        let memory = unsafe { device.instance.raw.get_physical_device_memory_properties(adapter.raw) };
        let tokens = adapter.properties.has_nvidias_driver().then(|| Tokens::new(&device.raw, &memory));
        Ok(Arc::new(Self {
            layout,
            rebinding: Mutex::default(),
            tokens: tokens.unwrap_or_default(),
            disposal,
            properties: adapter.properties,
            physical: adapter.raw,
            queue_families: adapter.queue_families,
            queues,
            lost: AtomicBool::new(false),
            closing: AtomicBool::new(false),
            memory,
            interrupt: OnceLock::new(),
            device,
            open: Arc::default(),
        }))
    }

    pub fn log(&self) -> &Log {
        &self.device.instance.log
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Acquire)
    }

    pub fn ensure_alive(&self) -> Result<()> {
        ensure!(!self.is_lost(), DeviceLost, "the device is lost; release its handles and create a new one");
        Ok(())
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.get().is_some_and(|interrupt| interrupt())
    }

    /// For a wait that only a signal from outside can end: once the handles are gone, nobody may be left to give it.
    pub fn ensure_not_closing(&self) -> Result<()> {
        ensure!(!self.closing.load(Ordering::Acquire), InvalidHandle, "the device was shut down during the wait");
        Ok(())
    }

    /// Refuses `purpose` unless the device has `feature` turned on.
    pub fn require(&self, feature: Feature, purpose: &str) -> Result<()> {
        let Properties { name, features, .. } = &self.properties;
        let why = if self.is_adopted() { ", or was created without it" } else { "" };
        ensure!(features.has(feature), Unsupported, "{purpose} needs {}, but {name} lacks it{why}", feature.name());
        Ok(())
    }

    pub fn is_adopted(&self) -> bool {
        self.device.instance.is_borrowed
    }

    /// Whether work may be submitted while the caller is outside the library.
    pub fn may_submit_unasked(&self) -> bool {
        !self.is_adopted() || self.queues[0].has_application_lock()
    }

    /// The result has no strong count once every Vulkan object of the library's on this device is destroyed.
    pub fn begin_closing(&self) -> Weak<()> {
        self.closing.store(true, Ordering::Release);
        Arc::downgrade(&self.open)
    }

    pub fn native(&self) -> NativeDevice<'_> {
        NativeDevice {
            lookup: self.device.instance.lookup,
            instance: self.instance().handle(),
            physical: self.physical,
            device: self.raw().handle(),
            queue_family: self.queue_families[0],
            queue: &self.queues[0],
        }
    }

    pub(super) fn instance(&self) -> &ash::Instance {
        &self.device.instance.raw
    }

    pub(super) fn raw(&self) -> &ash::Device {
        &self.device.raw
    }

    /// How much more device memory the process can take before the driver moves some of it out to the host's.
    pub fn room_in_budget(&self) -> u64 {
        // Where that is up to the driver, NVIDIA's refuses instead.
        let refuses = self.properties.has_nvidias_driver() && !os::PAGES_DEVICE_MEMORY;
        if refuses || !self.properties.features.has(Feature::MemoryBudget) {
            return u64::MAX;
        }
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut chain = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
        // SAFETY: the device has Vulkan 1.2, and the extension.
        unsafe { self.instance().get_physical_device_memory_properties2(self.physical, &mut chain) };
        memory_type(&self.memory, u32::MAX, &[vk::MemoryPropertyFlags::DEVICE_LOCAL]).map_or(u64::MAX, |index| {
            let heap = self.memory.memory_types[index as usize].heap_index as usize;
            budget.heap_budget[heap].saturating_sub(budget.heap_usage[heap])
        })
    }

    /// Frees `memory` as soon as the driver can bear that, without waiting. Its one buffer has been destroyed.
    pub(super) unsafe fn free(&self, memory: vk::DeviceMemory) {
        match &self.disposal {
            Some(disposal) => disposal.add(memory),
            // SAFETY: passed on from the caller.
            None => unsafe { self.raw().free_memory(memory, None) },
        }
        self.collect_freed(Duration::ZERO);
    }

    /// Whether memory that the library has let go of still waits for submitted work.
    pub fn is_freeing(&self) -> bool {
        self.disposal.as_ref().is_some_and(|disposal| !disposal.is_empty())
    }

    /// Gives such memory to the driver if that work finishes within `patience`. A failure is left for the next time.
    #[inline]
    pub fn collect_freed(&self, patience: Duration) {
        if let Some(disposal) = &self.disposal {
            let _ = self.latching(disposal.collect((self.raw(), &self.queues), patience));
        }
    }

    pub fn latch_loss(&self) {
        self.lost.store(true, Ordering::Release);
    }

    /// Makes a call, latching a loss: after one, a driver may report success again.
    pub(super) fn call<T>(&self, name: &str, function: impl FnOnce(&ash::Device) -> VkResult<T>) -> Result<T> {
        self.latching(call(name, || function(self.raw())))
    }

    pub(super) fn latching<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|failure| {
            if failure.kind == Kind::DeviceLost {
                self.latch_loss();
            } else {
                self.tokens.renew(self.raw());
            }
        })
    }

    /// Makes a call that imports something of the caller's. NVIDIA's driver has its own words for refusing that.
    pub(super) fn import<T>(&self, name: &str, function: impl FnOnce(&ash::Device) -> VkResult<T>) -> Result<T> {
        use vk::Result as Code;
        self.call(name, |device| match function(device) {
            Err(Code::ERROR_OUT_OF_DEVICE_MEMORY | Code::ERROR_INITIALIZATION_FAILED)
                if self.properties.has_nvidias_driver() =>
            {
                Err(Code::ERROR_INVALID_EXTERNAL_HANDLE)
            }
            outcome => outcome,
        })
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: pipelines and command buffers hold the `Gpu`, so none is left to use the layout.
        unsafe { self.raw().destroy_pipeline_layout(self.layout, None) };
        self.tokens.free(&self.device.raw);
        if self.is_freeing() && !self.is_adopted() {
            // SAFETY: no thread is left to use a queue. If the wait fails, nothing is running.
            let _ = unsafe { self.raw().device_wait_idle() };
        }
        self.collect_freed(PATIENCE);
        self.disposal.iter_mut().for_each(|disposal| disposal.destroy(&self.device.raw));
    }
}

impl Drop for LogicalDevice {
    fn drop(&mut self) {
        if !self.instance.is_borrowed {
            let _lifecycle = LIFECYCLE.lock();
            // SAFETY: every child object holds the `Gpu` that owns this device, so all are destroyed, and no thread is
            // left to use a queue. The wait covers what the caller submitted to one; if it fails, nothing is running.
            unsafe {
                let _ = self.raw.device_wait_idle();
                self.raw.destroy_device(None);
            }
        }
    }
}

/// Each family that is used, and how many of its queues.
fn queue_counts(adapter: &Adapter) -> impl Iterator<Item = (u32, u32)> {
    let counts = [adapter.properties.hardware_queues, adapter.properties.transfer_queues];
    adapter.queue_families.into_iter().zip(counts).filter(|&(_, count)| count > 0)
}

fn create_device(instance: &Instance, adapter: &Adapter) -> Result<ash::Device> {
    let properties = &adapter.properties;
    let priorities = vec![1.0; (properties.hardware_queues + properties.transfer_queues) as usize];
    let family_info = |(family, count): (u32, u32)| {
        vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&priorities[..count as usize])
    };
    let queues: Vec<_> = queue_counts(adapter).map(family_info).collect();
    let mut enabled = FeatureStructs::default();
    properties.features.enable_in(&mut enabled);
    let names = Vec::from_iter(properties.features.extensions().chain(properties.features.extensions_of_features()));
    let extensions = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
    let mut features = enabled.chain(|name| names.contains(&name));
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut features);
    let _lifecycle = LIFECYCLE.lock();
    // SAFETY: the adapter comes from this instance and offers everything that `info` enables.
    call("vkCreateDevice", || unsafe { instance.raw.create_device(adapter.raw, &info, None) })
}

pub(super) fn create_pipeline_layout(
    device: &ash::Device,
    sets: &[vk::DescriptorSetLayout],
    push_bytes: u32,
) -> Result<vk::PipelineLayout> {
    let ranges = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(push_bytes)];
    let ranges = &ranges[..usize::from(push_bytes > 0)];
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(ranges);
    // SAFETY: the sets and the range are within the device's limits.
    call("vkCreatePipelineLayout", || unsafe { device.create_pipeline_layout(&info, None) })
}
