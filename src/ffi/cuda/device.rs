//! Listing and opening devices of the CUDA back end.

use std::ffi::c_void;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::cuda::{Context, Gpu};
use crate::device::CudaDevice;
use crate::error::Result;
use crate::ffi::arguments::{Out, descriptor};
use crate::ffi::device::{kfft_device, own};
use crate::ffi::device_desc::{kfft_device_desc, options};
use crate::ffi::device_info::{describe_cuda, kfft_device_info, list};
use crate::ffi::handles::{self, Owned};
use crate::ffi::status::{gate, kfft_status};

/// As kfft_device_list, for the GPUs that CUDA sees, in its order. KFFT_ERROR_NO_DEVICE means that there is no driver,
/// one for a CUDA before 12.0, or no GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_cuda_device_list(
    infos: *mut kfft_device_info,
    capacity: u32,
    count: *mut u32,
) -> kfft_status {
    // SAFETY: the caller's pointers.
    gate(|| unsafe { list(infos, capacity, count, || Ok(Gpu::list()?.iter().map(describe_cuda).collect())) })
}

/// Gives a new handle to the device that the whole process shares for the calling thread's current context. A thread
/// that has none gets the primary context of GPU 0, as from CUDA's runtime. Only the first call for a context opens a
/// device, and its cache of plans then outlasts the handles. Since other code may be using it,
/// kfft_device_shutdown only releases the one handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_cuda_device_current(out: *mut *mut kfft_device) -> kfft_status {
    // SAFETY: the caller's pointer.
    gate(|| unsafe { handles::create(out, shared_device) })
}

/// Opens a device of your own in `context`, a CUcontext. If that is NULL, `desc` may select a GPU by index or UUID, for
/// its primary context; by default the context is the one that kfft_cuda_device_current would use.
///
/// `desc` may be NULL. Only the kfft_host_ calls ask its interrupt callback. KFFT_DEVICE_VALIDATE, _FORCE_STAGING and
/// _NO_INT64 get KFFT_ERROR_UNSUPPORTED, and a GPU below compute capability 7.0 gets KFFT_ERROR_NO_DEVICE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_cuda_device_create(
    desc: *const kfft_device_desc,
    context: *mut c_void,
    out: *mut *mut kfft_device,
) -> kfft_status {
    let make = || {
        // SAFETY: the caller's pointer.
        let options = options(&unsafe { descriptor(desc) }?)?;
        // SAFETY: the caller's context.
        let context = (!context.is_null()).then(|| unsafe { Context::borrow(context.addr()) }).transpose()?;
        CudaDevice::open(context, options).map(own)
    };
    // SAFETY: the caller's pointer.
    gate(|| unsafe { handles::create(out, make) })
}

/// Gives the device's CUcontext. The reference to a primary context that the library retained stays the library's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_cuda_device_get_context(
    device: *mut kfft_device,
    context: *mut *mut c_void,
) -> kfft_status {
    gate(|| {
        let device = handles::get_cuda("device", device)?.device;
        // SAFETY: the caller's pointer.
        let context = unsafe { Out::new("context", context) }?;
        context.set(std::ptr::without_provenance_mut(device.runtime.context.handle()));
        Ok(())
    })
}

fn shared_device() -> Result<Owned<(), Arc<CudaDevice>>> {
    /// The library's own handle of each shared device.
    static SHARED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    let handle = |bits: &usize| std::ptr::without_provenance_mut::<kfft_device>(*bits);
    let context = Context::of_this_thread()?;
    let mut shared = SHARED.lock();
    let mut devices = shared.iter().filter_map(|bits| handles::get_cuda("", handle(bits)).ok());
    if let Some(found) = devices.find(|owned| owned.device.runtime.context.id == context.id) {
        return Ok(found);
    }
    shared.retain(|bits| {
        let alive = handles::get_cuda("", handle(bits)).and_then(|owned| owned.device.runtime.context.ensure_alive());
        alive.inspect_err(|_| _ = handles::release(handle(bits))).is_ok()
    });
    let mut device = CudaDevice::open(Some(context), options(&kfft_device_desc::default())?)?;
    device.is_shared = true;
    let opened = own(device);
    shared.push(handles::insert::<kfft_device>(opened.clone())?.addr());
    Ok(opened)
}
