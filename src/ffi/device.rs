//! Listing, opening and releasing devices.

use std::sync::Arc;
use std::time::Duration;

use super::arguments::{Out, OutStruct, descriptor, timeout};
use super::device_desc::{kfft_device_desc, options};
use super::device_info::{describe, kfft_device_info};
use super::exit;
use super::handles::{self, Handle, Owned};
use super::status::{gate, kfft_status};
use crate::device::Device;
use crate::memory::Reclaim;
use crate::process;

/// A GPU, with a cache of plans and kernels. Objects of two device handles never mix, even on one GPU.
pub struct kfft_device;

impl Handle for kfft_device {
    type Object = ();
}

/// Stores in `count` how many Vulkan devices there are, usable or not, and describes the first `capacity` of them.
/// Set struct_size in infos[0]; it holds for the whole array. `infos` may be NULL if `capacity` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_device_list(infos: *mut kfft_device_info, capacity: u32, count: *mut u32) -> kfft_status {
    gate(|| {
        // SAFETY: the caller's pointers.
        let (count, first) =
            unsafe { (Out::new("count", count)?, (capacity > 0).then(|| OutStruct::new("infos", infos)).transpose()?) };
        let adapters = Device::list()?;
        for (index, adapter) in adapters.iter().enumerate().take(capacity as usize) {
            let info = describe(index, &adapter.properties, adapter.rejection.as_deref());
            // SAFETY: the index is below the caller's capacity.
            first.iter().for_each(|first| unsafe { first.element(index) }.set(info));
        }
        count.set(adapters.len() as u32);
        Ok(())
    })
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
        let device = handles::get("device", device)?.device;
        // SAFETY: the caller's pointer.
        unsafe { OutStruct::new("info", info) }?.set(describe(device.index, &device.engine.gpu.properties, None));
        Ok(())
    })
}

/// Submits all the device's queues, released ones included, and waits for their commands so far.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_finish(device: *mut kfft_device, timeout_ns: u64) -> kfft_status {
    gate(|| handles::get("device", device)?.device.engine.finish(timeout(timeout_ns)))
}

/// Forgets cached plans and kernels, and returns the library's own idle scratch, staging and table memory to the
/// driver, waiting for the work that last used it.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_trim(device: *mut kfft_device) -> kfft_status {
    gate(|| {
        let device = handles::get("device", device)?.device;
        device.plans.clear();
        device.engine.release_spare_memory()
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
        let (device, witness) = handles::get("device", device)
            .map(|owned| (Arc::downgrade(&owned.device), owned.device.engine.gpu.begin_closing()))?;
        // A call that is under way may still add a handle.
        handles::release_all(&device);
        while witness.strong_count() > 0 && !process::is_exiting() {
            std::thread::sleep(Duration::from_micros(200));
            handles::release_all(&device);
        }
        Ok(())
    })
}

pub(super) fn own(device: Device) -> Owned<()> {
    exit::prepare();
    Owned { object: (), device: Arc::new(device) }
}
