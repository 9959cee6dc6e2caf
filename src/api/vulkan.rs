//! Vulkan's own objects, on their way into and out of the library.

use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;

use ash::vk;

use super::call::{call, receive};
use super::closures::QueueHook;
use super::error::Result;
use crate::ffi::*;

/// The Vulkan objects of a program that wants the library to work on its own device and queue.
///
/// Start with the instance and the GPU. Ask for the [features](Self::enable_features) and
/// [extensions](Self::extensions) that the library wants, and create the device with them. Then add the
/// [device](Self::device) and the [queue](Self::queue), and [adopt](crate::DeviceBuilder::adopt) them.
#[derive(Clone)]
#[must_use]
pub struct VulkanApplication<'a> {
    raw: kfft_vulkan_device,
    create_info: Option<&'a vk::DeviceCreateInfo<'a>>,
    pub(super) queue_lock: Option<[QueueHook; 2]>,
}

// SAFETY: the pointers in `raw` are NULL, and the library only reads through `create_info`, which ash lets threads
// share.
unsafe impl Send for VulkanApplication<'_> {}
// SAFETY: as for Send.
unsafe impl Sync for VulkanApplication<'_> {}

impl<'a> VulkanApplication<'a> {
    /// `instance` was created with an API version of 1.2 or later.
    pub fn new(instance: vk::Instance, physical_device: vk::PhysicalDevice) -> Self {
        let raw = kfft_vulkan_device { instance, physical_device, ..Default::default() };
        Self { raw, create_info: None, queue_lock: None }
    }

    /// The `vkGetInstanceProcAddr` that the instance came from, if it is not the system loader's.
    pub fn get_instance_proc_addr(mut self, lookup: vk::PFN_vkGetInstanceProcAddr) -> Self {
        self.raw.get_instance_proc_addr = Some(lookup);
        self
    }

    /// The device, and what it was created from. The library uses only the features and extensions that this enables.
    pub fn device(mut self, device: vk::Device, create_info: &'a vk::DeviceCreateInfo<'a>) -> Self {
        (self.raw.device, self.create_info) = (device, Some(create_info));
        self
    }

    /// The queue that the library submits to, and its family, which must support compute.
    pub fn queue(mut self, queue: vk::Queue, queue_family: u32) -> Self {
        (self.raw.queue, self.raw.queue_family) = (queue, queue_family);
        self
    }

    /// Closures that run before and after each of the library's submissions, on any thread, to take and release the
    /// lock that guards the application's own. They cannot call the library, and a panic in one aborts the process.
    ///
    /// Without them, the library uses the queue only during calls on the device and its children.
    pub fn queue_lock(
        mut self,
        lock: impl Fn(vk::Queue) + Send + Sync + 'static,
        unlock: impl Fn(vk::Queue) + Send + Sync + 'static,
    ) -> Self {
        self.queue_lock = Some([Arc::new(lock), Arc::new(unlock)]);
        self
    }

    /// Turns on the features that the library needs, and those it can use that the GPU has. It changes no other field.
    /// Only `timeline_semaphore` and `buffer_device_address` must stay on.
    ///
    /// # Safety
    ///
    /// The instance is alive, and the physical device is one of its own.
    pub unsafe fn enable_features(
        &self,
        core: &mut vk::PhysicalDeviceFeatures,
        v11: &mut vk::PhysicalDeviceVulkan11Features,
        v12: &mut vk::PhysicalDeviceVulkan12Features,
    ) -> Result<()> {
        // SAFETY: the pointers come from references, and the caller vouches for the handles.
        call(|| unsafe { kfft_vulkan_get_features(&self.raw, core, v11, v12) })
    }

    /// The device extensions that the library can use. They are needed only for sharing, and on MoltenVK.
    ///
    /// # Safety
    ///
    /// As for [`enable_features`](Self::enable_features).
    pub unsafe fn extensions(&self) -> Result<Vec<&'static CStr>> {
        let mut names = [std::ptr::null(); KFFT_VULKAN_MAX_EXTENSIONS as usize];
        // SAFETY: the array has that capacity, and the caller vouches for the handles.
        let count = receive(|count| unsafe {
            kfft_vulkan_get_extensions(&self.raw, names.as_mut_ptr(), KFFT_VULKAN_MAX_EXTENSIONS, count)
        })?;
        // SAFETY: the names end in NUL, and are valid for good.
        Ok(names[..count as usize].iter().map(|&name| unsafe { CStr::from_ptr(name) }).collect())
    }

    /// The description for the functions of [`ffi`](crate::ffi), without the queue's lock.
    pub fn to_raw(&self) -> kfft_vulkan_device {
        let create_info = self.create_info.map_or(std::ptr::null(), |info| std::ptr::from_ref(info).cast());
        kfft_vulkan_device { create_info, ..self.raw }
    }
}

impl fmt::Debug for VulkanApplication<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("VulkanApplication").field("device", &self.raw.device).finish_non_exhaustive()
    }
}

/// A [`Device`](crate::Device) as Vulkan knows it. Destroy what you create on these handles before the device closes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VulkanDevice {
    /// Loads the functions of the instance.
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// The instance.
    pub instance: vk::Instance,
    /// The GPU.
    pub physical_device: vk::PhysicalDevice,
    /// The logical device.
    pub device: vk::Device,
    /// The family of the queue that [`Device::with_vulkan_queue`](crate::Device::with_vulkan_queue) lends.
    pub queue_family: u32,
}

/// Where a [`Buffer`](crate::Buffer) lies, as Vulkan knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VulkanBuffer {
    /// Other buffers may lie in the same one.
    pub buffer: vk::Buffer,
    /// What `buffer` was created for.
    pub usage: vk::BufferUsageFlags,
    /// The first byte in `buffer`.
    pub offset: vk::DeviceSize,
    /// The length.
    pub bytes: vk::DeviceSize,
}
