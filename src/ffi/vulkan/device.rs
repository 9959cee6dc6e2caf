//! Adopting an application's device, and lending out the library's.

use std::ffi::{c_char, c_void};

use ash::vk::{
    Device as VkDevice, DeviceCreateInfo as VkDeviceCreateInfo, Instance as VkInstance, PFN_vkGetInstanceProcAddr,
    PhysicalDevice as VkPhysicalDevice, PhysicalDeviceFeatures as VkPhysicalDeviceFeatures,
    PhysicalDeviceVulkan11Features as VkPhysicalDeviceVulkan11Features,
    PhysicalDeviceVulkan12Features as VkPhysicalDeviceVulkan12Features, Queue as VkQueue,
};

use crate::device::{Choice, Device};
use crate::error::{Result, ensure, error};
use crate::ffi::arguments::{Out, OutStruct, descriptor, required, sized_struct};
use crate::ffi::device::{kfft_device, own};
use crate::ffi::device_desc::{kfft_device_desc, options};
use crate::ffi::handles;
use crate::ffi::status::{gate, kfft_status};
use crate::log::Log;
use crate::vulkan::{ApplicationAdapter, ApplicationDevice, FeatureStructs, QueueLock};

/// No release names more extensions than this.
pub const KFFT_VULKAN_MAX_EXTENSIONS: u32 = 32;

/// Runs on any thread, and must not call the library.
pub type kfft_vulkan_queue_fn = Option<unsafe extern "C" fn(user: *mut c_void, queue: VkQueue)>;

/// The same type as PFN_vkGetInstanceProcAddr.
pub type kfft_vulkan_lookup_fn = Option<PFN_vkGetInstanceProcAddr>;

/// A device as Vulkan knows it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_vulkan_device {
    pub struct_size: u32,
    /// Of `queue`. It must support compute.
    pub queue_family: u32,
    /// NULL: the system loader's vkGetInstanceProcAddr.
    pub get_instance_proc_addr: kfft_vulkan_lookup_fn,
    /// Created with an apiVersion of 1.2 or later.
    pub instance: VkInstance,
    pub physical_device: VkPhysicalDevice,
    pub device: VkDevice,
    pub queue: VkQueue,
    /// What `device` was created from. Its features and extensions are read during adoption, and only those are used.
    pub create_info: *const VkDeviceCreateInfo<'static>,
    /// Called before and after each of the library's submissions, so that the application can take the lock that guards
    /// its own. Do not call the library while holding that lock. If both are NULL, the library uses the queue only
    /// during calls on this device and its children, and the application must not use it then.
    pub lock_queue: kfft_vulkan_queue_fn,
    pub unlock_queue: kfft_vulkan_queue_fn,
    pub user: *mut c_void,
}
sized_struct!(kfft_vulkan_device, 80);

/// Before creating the device: turns on the features that the library needs, and those it can use that the GPU has, and
/// changes no other field. Only timelineSemaphore and bufferDeviceAddress must stay on. `application` needs only its
/// instance and physical device. A GPU that the library cannot run on gets KFFT_ERROR_UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_vulkan_get_features(
    application: *const kfft_vulkan_device,
    core: *mut VkPhysicalDeviceFeatures,
    v11: *mut VkPhysicalDeviceVulkan11Features,
    v12: *mut VkPhysicalDeviceVulkan12Features,
) -> kfft_status {
    gate(|| {
        let is_whole = !(core.is_null() || v11.is_null() || v12.is_null());
        ensure!(is_whole, InvalidArgument, "core, v11 or v12 is NULL, so the result has nowhere to go");
        let (v11, v12) = (v11.cast(), v12.cast());
        // SAFETY: the caller's pointers.
        unsafe {
            let features = inspect(&required("application", application)?, Log::default())?.adapter.properties.features;
            let mut structs = FeatureStructs { core: *core, v11: *v11, v12: *v12, ..Default::default() };
            features.enable_in(&mut structs);
            (*core, *v11, *v12) = (structs.core, structs.v11, structs.v12);
        }
        Ok(())
    })
}

/// Likewise for device extensions, which are needed only for sharing and on MoltenVK. Stores in `count` how many there
/// are, and the first `capacity` of their names, which are valid for good. `names` may be NULL if `capacity` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_vulkan_get_extensions(
    application: *const kfft_vulkan_device,
    names: *mut *const c_char,
    capacity: u32,
    count: *mut u32,
) -> kfft_status {
    gate(|| {
        ensure!(capacity == 0 || !names.is_null(), InvalidArgument, "names is NULL, but capacity is {capacity}");
        // SAFETY: the caller's pointers.
        let (count, inspected) =
            unsafe { (Out::new("count", count)?, inspect(&required("application", application)?, Log::default())?) };
        let features = inspected.adapter.properties.features;
        for (index, name) in features.extensions().enumerate().take(capacity as usize) {
            // SAFETY: the index is below the caller's capacity.
            unsafe { Out::optional(names.add(index)) }.set(name.as_ptr());
        }
        count.set(features.extensions().count() as u32);
        Ok(())
    })
}

/// Makes a device handle that works on the application's device and queue. `desc` may be NULL; it cannot select a
/// device or turn on validation. Call kfft_device_shutdown before destroying the VkDevice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_vulkan_adopt(
    application: *const kfft_vulkan_device,
    desc: *const kfft_device_desc,
    out: *mut *mut kfft_device,
) -> kfft_status {
    let make = || {
        // SAFETY: the caller's pointers.
        let (given, options) = unsafe { (required("application", application)?, options(&descriptor(desc)?)?) };
        let is_plain = matches!(options.choice, Choice::Best) && !options.validate;
        ensure!(
            is_plain,
            InvalidArgument,
            "desc has select or KFFT_DEVICE_VALIDATE, which the application has settled"
        );
        // SAFETY: the caller keeps its objects until the device has closed.
        let (inspected, device) = unsafe {
            let kfft_vulkan_device { device, create_info, queue, queue_family, .. } = given;
            let device = ApplicationDevice::new(device, create_info, queue, queue_family, queue_lock(&given)?)?;
            (inspect(&given, options.log.clone())?, device)
        };
        Device::adopt(inspected, device, options).map(own)
    };
    // SAFETY: the caller's pointer.
    gate(|| unsafe { handles::create(out, make) })
}

/// Gives the Vulkan handles of any device, up to and including `device`; the later fields are NULL. They stay the
/// library's, unless it adopted them. Destroy what you create on them before the device closes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_vulkan_get_device(
    device: *mut kfft_device,
    native: *mut kfft_vulkan_device,
) -> kfft_status {
    gate(|| {
        let device = handles::get("device", device)?.device;
        let found = device.engine.gpu.native();
        // SAFETY: the caller's pointer.
        unsafe { OutStruct::new("native", native) }?.set(kfft_vulkan_device {
            queue_family: found.queue_family,
            get_instance_proc_addr: Some(found.lookup),
            instance: found.instance,
            physical_device: found.physical,
            device: found.device,
            ..Default::default()
        });
        Ok(())
    })
}

/// Calls `work` with a VkQueue of that family, which the library does not use until it returns. Submit no wait there
/// ahead of its signal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_vulkan_use_queue(
    device: *mut kfft_device,
    work: kfft_vulkan_queue_fn,
    user: *mut c_void,
) -> kfft_status {
    gate(|| {
        let device = handles::get("device", device)?.device;
        let work = work.ok_or_else(|| error!(InvalidArgument, "work is NULL"))?;
        device.engine.gpu.ensure_alive()?;
        // SAFETY: the caller's callback, with its own argument.
        device.engine.gpu.native().queue.locked(|queue| unsafe { work(user, queue) });
        Ok(())
    })
}

/// The handles in `given` are the application's, and alive.
unsafe fn inspect(given: &kfft_vulkan_device, log: Log) -> Result<ApplicationAdapter> {
    // SAFETY: passed on from the caller.
    unsafe { ApplicationAdapter::new(given.get_instance_proc_addr, given.instance, given.physical_device, log) }
}

fn queue_lock(given: &kfft_vulkan_device) -> Result<Option<QueueLock>> {
    let (user, queue) = (given.user.expose_provenance(), given.queue);
    let boxed = |callback: unsafe extern "C" fn(*mut c_void, VkQueue)| {
        // SAFETY: the caller promised a callback that takes these arguments on any thread.
        Box::new(move || unsafe { callback(std::ptr::with_exposed_provenance_mut(user), queue) })
    };
    match (given.lock_queue, given.unlock_queue) {
        (Some(lock), Some(unlock)) => Ok(Some(QueueLock { lock: boxed(lock), unlock: boxed(unlock) })),
        (None, None) => Ok(None),
        _ => Err(error!(InvalidArgument, "only one of lock_queue and unlock_queue is set")),
    }
}
