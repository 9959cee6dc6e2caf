//! Listing, opening and releasing devices.

use std::any::Any;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::arguments::{OutStruct, descriptor, timeout};
use super::device_desc::{kfft_device_desc, options};
use super::device_info::{describe, describe_cuda, kfft_device_info, list};
use super::exit;
use super::handles::{self, Handle, Owned};
use super::status::{KFFT_FOREVER, gate, kfft_status};
use crate::device::{AnyDevice, Device};
use crate::error::ensure;
use crate::memory::Reclaim;
use crate::process;
use crate::vulkan::Adapter;

/// A GPU, with a cache of plans and kernels. Objects of two devices never mix, even on one GPU.
pub struct kfft_device;

impl Handle for kfft_device {
    type Object = ();
}

/// Stores in `count` how many Vulkan devices there are, usable or not, and describes the first `capacity` of them.
/// Set struct_size in infos[0]; it holds for the whole array. `infos` may be NULL if `capacity` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_device_list(infos: *mut kfft_device_info, capacity: u32, count: *mut u32) -> kfft_status {
    let info = |(index, adapter): (usize, &Adapter)| describe(index, &adapter.properties, adapter.rejection.as_deref());
    // SAFETY: the caller's pointers.
    gate(|| unsafe { list(infos, capacity, count, || Ok(Device::list()?.iter().enumerate().map(info).collect())) })
}

/// Opens a device; a NULL `desc` opens the default one. KFFT_ERROR_NO_DEVICE says what is missing, and why each device
/// was passed over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_device_create(desc: *const kfft_device_desc, out: *mut *mut kfft_device) -> kfft_status {
    // SAFETY: the caller's pointers.
    gate(|| unsafe { handles::create(out, || Device::open(options(&descriptor(desc)?)?).map(own)) })
}

/// Describes an open device, with the limits and features that its descriptor left it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_device_get_info(device: *mut kfft_device, info: *mut kfft_device_info) -> kfft_status {
    gate(|| {
        let device = handles::get_any("device", device)?.device;
        // SAFETY: the caller's pointer.
        unsafe { OutStruct::new("info", info) }?.set(match device {
            AnyDevice::Vulkan(device) => describe(device.index, &device.engine.gpu.properties, None),
            AnyDevice::Cuda(device) => describe_cuda(&device.runtime.gpu),
        });
        Ok(())
    })
}

/// Submits all the device's queues, released ones included, and waits for their commands so far. A CUDA device
/// waits for all the work of its context, and takes no timeout but KFFT_FOREVER.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_finish(device: *mut kfft_device, timeout_ns: u64) -> kfft_status {
    gate(|| match handles::get_any("device", device)?.device {
        AnyDevice::Vulkan(device) => device.engine.finish(timeout(timeout_ns)),
        AnyDevice::Cuda(device) => {
            ensure!(
                timeout_ns == KFFT_FOREVER,
                Unsupported,
                "timeout_ns is {timeout_ns}, but CUDA's waits have no limit"
            );
            device.runtime.context.synchronize()
        }
    })
}

/// Forgets cached plans and kernels, and returns the library's own idle scratch, staging and table memory to the
/// driver, waiting for the work that last used it. A CUDA device returns only the scratch of work that was awaited.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_trim(device: *mut kfft_device) -> kfft_status {
    gate(|| {
        let device = handles::get_any("device", device)?.device;
        device.plans().clear();
        match device {
            AnyDevice::Vulkan(device) => device.engine.release_spare_memory(),
            AnyDevice::Cuda(device) => device.runtime.release_spare_memory(),
        }
    })
}

/// The device closes with the last of its handles and its children's. That last release waits for work in flight, and
/// drops the commands that still wait for a semaphore's signal.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_release(device: *mut kfft_device) -> kfft_status {
    gate(|| handles::release(device))
}

/// Releases the device and every handle that came from it, and returns once its queues' work has finished, calls on
/// other threads have returned, and all its Vulkan objects are destroyed. From then on no callback runs, and whatever
/// the library borrowed (an adopted device, wrapped buffers, imported host memory) may be destroyed. Waits for a signal
/// that has not come are given up. Command buffers of your own that use its objects must have finished first.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_shutdown(device: *mut kfft_device) -> kfft_status {
    gate(|| {
        if device.is_null() || process::is_exiting() {
            return Ok(());
        }
        let owner = handles::get_any("device", device)?.device;
        if matches!(&owner, AnyDevice::Cuda(owner) if owner.is_shared) {
            return handles::release(device);
        }
        // The first keeps the id from passing to another device, and the second lives until this one has closed.
        let (_reserved, witness): (Weak<dyn Any>, Weak<dyn Any>) = match &owner {
            AnyDevice::Vulkan(device) => (Arc::downgrade(device) as _, device.engine.gpu.begin_closing() as _),
            AnyDevice::Cuda(device) => (Arc::downgrade(device) as _, Arc::downgrade(&device.runtime) as _),
        };
        let device = owner.id();
        drop(owner);
        // A call that is under way may still add a handle.
        handles::release_all(device);
        while witness.strong_count() > 0 && !process::is_exiting() {
            std::thread::sleep(Duration::from_micros(200));
            handles::release_all(device);
        }
        Ok(())
    })
}

pub(super) fn own<D>(device: D) -> Owned<(), Arc<D>> {
    exit::prepare();
    Owned { object: (), device: Arc::new(device) }
}

#[cfg(feature = "survey")]
pub(crate) fn any_device(device: *mut kfft_device) -> crate::error::Result<crate::device::AnyDevice> {
    Ok(handles::get_any("device", device)?.device)
}
