//! The logical device: its hardware queues, its allocator and the latch for its loss.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::prelude::VkResult;
use ash::{khr, vk};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use parking_lot::Mutex;

use super::adapter::{Adapter, Properties};
use super::call::call;
use super::instance::{Instance, LIFECYCLE};
use super::pipeline;
use crate::error::{Kind, Result, ensure, error};
use crate::log::Log;

pub struct Gpu {
    pub properties: Properties,
    pub(super) queue_families: [u32; 2],
    pub(super) queues: Vec<Mutex<vk::Queue>>,
    pub(super) layout: vk::PipelineLayout,
    lost: AtomicBool,
    // Fields drop in order, and the allocator needs the device.
    pub(super) allocator: Mutex<Allocator>,
    device: OwnedDevice,
}

struct OwnedDevice {
    raw: ash::Device,
    instance: Arc<Instance>,
}

impl Gpu {
    /// Enables the optional features that `adapter.properties` lists.
    pub fn open(instance: Arc<Instance>, adapter: Adapter) -> Result<Arc<Self>> {
        let device = OwnedDevice { raw: create_device(&instance, &adapter)?, instance };
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: device.instance.raw.clone(),
            device: device.raw.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: Default::default(),
        })
        .map_err(|cause| error!(Internal, "the memory allocator could not start: {cause}"))?;
        let queues = queue_counts(&adapter)
            .flat_map(|(family, count)| (0..count).map(move |index| (family, index)))
            // SAFETY: the device was created with this many queues of this family.
            .map(|(family, index)| Mutex::new(unsafe { device.raw.get_device_queue(family, index) }))
            .collect();
        Ok(Arc::new(Self {
            layout: pipeline::create_layout(&device.raw)?,
            properties: adapter.properties,
            queue_families: adapter.queue_families,
            queues,
            lost: AtomicBool::new(false),
            allocator: Mutex::new(allocator),
            device,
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

    /// Waits for all submitted work. A failure means that nothing is running any more.
    pub fn wait_idle(&self) {
        for queue in &self.queues {
            // SAFETY: the lock gives exclusive use of the queue.
            let _ = unsafe { self.raw().queue_wait_idle(*queue.lock()) };
        }
        self.log().trace(format_args!("idle"));
    }

    pub(super) fn raw(&self) -> &ash::Device {
        &self.device.raw
    }

    pub(super) fn latch_loss(&self) {
        self.lost.store(true, Ordering::Release);
    }

    /// Makes a call, latching a loss: after one, a driver may report success again.
    pub(super) fn call<T>(&self, name: &str, function: impl FnOnce(&ash::Device) -> VkResult<T>) -> Result<T> {
        call(name, || function(self.raw())).inspect_err(|failure| {
            if failure.kind == Kind::DeviceLost {
                self.latch_loss();
            }
        })
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: pipelines and command buffers hold the `Gpu`, so none is left to use the layout.
        unsafe { self.raw().destroy_pipeline_layout(self.layout, None) };
    }
}

impl Drop for OwnedDevice {
    fn drop(&mut self) {
        let _lifecycle = LIFECYCLE.lock();
        // SAFETY: every child object holds the `Gpu` that owns this device, so all are destroyed.
        unsafe { self.raw.destroy_device(None) };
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
    let core = vk::PhysicalDeviceFeatures::default().shader_float64(properties.f64).shader_int64(properties.int64);
    let mut v11 = vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(properties.f16_storage);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true).buffer_device_address(true);
    let extensions = Vec::from_iter(adapter.portability_subset.then_some(khr::portability_subset::NAME.as_ptr()));
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .enabled_features(&core)
        .push_next(&mut v11)
        .push_next(&mut v12);
    let _lifecycle = LIFECYCLE.lock();
    // SAFETY: the adapter comes from this instance and offers everything that `info` enables.
    call("vkCreateDevice", || unsafe { instance.raw.create_device(adapter.raw, &info, None) })
}
