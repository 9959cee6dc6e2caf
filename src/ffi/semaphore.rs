//! Timeline semaphores.

use std::ffi::c_void;
use std::sync::Arc;

use super::arguments::{Out, check_flags, timeout};
use super::device::kfft_device;
use super::handles::{self, Handle};
use super::queue::kfft_queue;
use super::status::{gate, kfft_status};
use crate::device::Device;
use crate::error::{Result, ensure};
use crate::os::{RawExternal, USES_NT_HANDLES};
use crate::queue::{Command, SemaphorePoint, SharedSemaphore, signal_from_host};
use crate::vulkan::{Gpu, Semaphore};

/// A 64-bit counter that only rises, for ordering queues against other processes, other APIs and the host. The
/// library's own commands never need one.
pub struct kfft_semaphore;

impl Handle for kfft_semaphore {
    type Object = Arc<SharedSemaphore>;
}

/// The semaphore can be exported. Needs KFFT_FEATURE_SHARED_SEMAPHORES.
pub const KFFT_SEMAPHORE_EXPORTABLE: u32 = 1;

/// The signal has been submitted already, and depends on nothing that has not, so the device can wait for it by itself.
/// If that is not true, all the device's queues may hang.
pub const KFFT_WAIT_SUBMITTED: u32 = 1;

/// Creates a semaphore with the value 0. `flags` has KFFT_SEMAPHORE_ bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_semaphore_create(
    device: *mut kfft_device,
    flags: u32,
    out: *mut *mut kfft_semaphore,
) -> kfft_status {
    let make = |gpu: &Arc<Gpu>| {
        check_flags("flags", flags, KFFT_SEMAPHORE_EXPORTABLE)?;
        Semaphore::new(gpu, flags != 0)
    };
    // SAFETY: the caller's pointer.
    unsafe { create_semaphore(device, make, out) }
}

/// Gives a new opaque descriptor (closed on exec) of a KFFT_SEMAPHORE_EXPORTABLE semaphore. It is the caller's to
/// close. Windows has no descriptors, and gets KFFT_ERROR_UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_semaphore_export(semaphore: *mut kfft_semaphore, fd: *mut i32) -> kfft_status {
    gate(|| {
        let semaphore = handles::get("semaphore", semaphore)?;
        require_descriptors("kfft_semaphore_export_handle")?;
        // SAFETY: the caller's pointer.
        unsafe { Out::new("fd", fd) }?.set(semaphore.object.raw.export()?.into_raw().fd);
        Ok(())
    })
}

/// Imports the opaque descriptor of a timeline semaphore of the same GPU and driver. The library duplicates `fd`, so
/// the caller's stays open whether or not the call succeeds. Windows gets KFFT_ERROR_UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_semaphore_import(
    device: *mut kfft_device,
    fd: i32,
    out: *mut *mut kfft_semaphore,
) -> kfft_status {
    let make = |gpu: &Arc<Gpu>| {
        require_descriptors("kfft_semaphore_import_handle")?;
        Semaphore::import(gpu, RawExternal::from_fd(fd))
    };
    // SAFETY: the caller's pointer.
    unsafe { create_semaphore(device, make, out) }
}

/// Since 1.1. As kfft_semaphore_export, for Windows: gives a new opaque NT handle (not inherited), which is the
/// caller's to close. Other systems get KFFT_ERROR_UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_semaphore_export_handle(
    semaphore: *mut kfft_semaphore,
    handle: *mut *mut c_void,
) -> kfft_status {
    gate(|| {
        let semaphore = handles::get("semaphore", semaphore)?;
        require_nt_handles("kfft_semaphore_export")?;
        // SAFETY: the caller's pointer.
        unsafe { Out::new("handle", handle) }?.set(semaphore.object.raw.export()?.into_raw().handle);
        Ok(())
    })
}

/// Since 1.1. As kfft_semaphore_import, for Windows: `handle` is an opaque NT handle, and stays the caller's. Other
/// systems get KFFT_ERROR_UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_semaphore_import_handle(
    device: *mut kfft_device,
    handle: *mut c_void,
    out: *mut *mut kfft_semaphore,
) -> kfft_status {
    let make = |gpu: &Arc<Gpu>| {
        require_nt_handles("kfft_semaphore_import")?;
        Semaphore::import(gpu, RawExternal::from_handle(handle))
    };
    // SAFETY: the caller's pointer.
    unsafe { create_semaphore(device, make, out) }
}

fn require_descriptors(instead: &str) -> Result<()> {
    ensure!(!USES_NT_HANDLES, Unsupported, "Windows shares by NT handles, not by file descriptors; call {instead}");
    Ok(())
}

fn require_nt_handles(instead: &str) -> Result<()> {
    ensure!(USES_NT_HANDLES, Unsupported, "only Windows has NT handles; call {instead}, for a file descriptor");
    Ok(())
}

/// The value that the semaphore has now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_semaphore_get_value(semaphore: *mut kfft_semaphore, value: *mut u64) -> kfft_status {
    gate(|| {
        let semaphore = handles::get("semaphore", semaphore)?;
        // SAFETY: the caller's pointer.
        unsafe { Out::new("value", value) }?.set(semaphore.object.raw.value()?);
        Ok(())
    })
}

/// Raises the semaphore to `value` from the host. No other signal of it may be pending.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_semaphore_signal(semaphore: *mut kfft_semaphore, value: u64) -> kfft_status {
    gate(|| {
        let semaphore = handles::get("semaphore", semaphore)?;
        signal_from_host(&semaphore.device.engine, &semaphore.object, value)
    })
}

/// Waits on the host until the semaphore has at least `value`. A timeout of 0 polls.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_semaphore_wait(semaphore: *mut kfft_semaphore, value: u64, timeout_ns: u64) -> kfft_status {
    gate(|| {
        let semaphore = handles::get("semaphore", semaphore)?;
        semaphore.object.wait(&semaphore.device.engine.gpu, value, timeout(timeout_ns))
    })
}

/// Commands that use the semaphore still complete.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_semaphore_release(semaphore: *mut kfft_semaphore) -> kfft_status {
    gate(|| handles::release(semaphore))
}

/// Submits the queue, to raise the semaphore to `value` once all its commands so far have finished. `value` must be
/// above every earlier one. Signals through one handle run in the order of the calls, even on different queues.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_queue_signal_semaphore(
    queue: *mut kfft_queue,
    semaphore: *mut kfft_semaphore,
    value: u64,
) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        queue.object.signal(Command::default(), &queue.sibling("semaphore", semaphore)?, |_| value).map(drop)
    })
}

/// Makes the queue's later commands wait until the semaphore has at least `value`. It is a command like any other,
/// and the signal may come at any later time: until it has, a thread of the library holds back those commands and the
/// ones that need their results, while all others go on. Memory that held commands use is not reused. `flags` has
/// KFFT_WAIT_ bits.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_queue_wait_semaphore(
    queue: *mut kfft_queue,
    semaphore: *mut kfft_semaphore,
    value: u64,
    flags: u32,
) -> kfft_status {
    gate(|| {
        let queue = handles::get("queue", queue)?;
        let semaphore = queue.sibling("semaphore", semaphore)?;
        check_flags("flags", flags, KFFT_WAIT_SUBMITTED)?;
        queue.object.wait_for_semaphore(Command::default(), SemaphorePoint { semaphore, value }, flags != 0)
    })
}

/// `out` is NULL or writable.
pub(super) unsafe fn create_semaphore(
    device: *mut kfft_device,
    make: impl FnOnce(&Arc<Gpu>) -> Result<Semaphore>,
    out: *mut *mut kfft_semaphore,
) -> kfft_status {
    let make = |device: &Device| make(&device.engine.gpu).map(SharedSemaphore::new);
    // SAFETY: passed on from the caller.
    gate(|| unsafe { handles::create_on(device, out, make) })
}
