//! A timeline semaphore: the library's own, one shared with another process or API, or the application's.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ash::{khr, vk};

use super::features::Feature;
use super::gpu::Gpu;
use super::handle_types::SHARED_SEMAPHORE;
use crate::error::{Result, ensure};
use crate::os::{ExternalHandle, RawExternal, USES_NT_HANDLES};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Own,
    Exportable,
    Borrowed,
}

pub struct Semaphore {
    pub(super) gpu: Arc<Gpu>,
    raw: vk::Semaphore,
    origin: Origin,
    /// A driver may be asked only once for a semaphore's NT handle, so exports copy this one.
    nt_handle: Option<ExternalHandle>,
    /// The highest value that is known to come from work that ran to its end.
    confirmed: AtomicU64,
}

impl Semaphore {
    pub fn new(gpu: &Arc<Gpu>, exportable: bool) -> Result<Self> {
        gpu.ensure_alive()?;
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SHARED_SEMAPHORE);
        let mut info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        if exportable {
            gpu.require(Feature::SharedSemaphores, "exporting a timeline semaphore")?;
            info = info.push_next(&mut export);
        }
        // SAFETY: timeline semaphores are enabled on every device that is used.
        let raw = gpu.call("vkCreateSemaphore", |device| unsafe { device.create_semaphore(&info, None) })?;
        let origin = if exportable { Origin::Exportable } else { Origin::Own };
        let mut semaphore = Self { gpu: gpu.clone(), raw, origin, nt_handle: None, confirmed: 0.into() };
        if exportable && USES_NT_HANDLES {
            semaphore.nt_handle = Some(semaphore.export()?);
        }
        Ok(semaphore)
    }

    /// Leaves `original` to the caller.
    pub fn import(gpu: &Arc<Gpu>, original: RawExternal) -> Result<Self> {
        gpu.require(Feature::SharedSemaphores, "importing a timeline semaphore")?;
        let (file, semaphore) = (ExternalHandle::duplicate(original)?, Self::new(gpu, false)?);
        file.hand_over(|RawExternal { fd, handle }| {
            if USES_NT_HANDLES {
                let info = vk::ImportSemaphoreWin32HandleInfoKHR::default().handle(handle as vk::HANDLE);
                let info = info.semaphore(semaphore.raw).handle_type(SHARED_SEMAPHORE);
                // SAFETY: the extension is enabled, and no work knows the semaphore yet.
                gpu.import("vkImportSemaphoreWin32HandleKHR", |_| unsafe {
                    semaphore.by_handle().import_semaphore_win32_handle(&info)
                })
            } else {
                let info = vk::ImportSemaphoreFdInfoKHR::default().fd(fd);
                let info = info.semaphore(semaphore.raw).handle_type(SHARED_SEMAPHORE);
                // SAFETY: likewise.
                gpu.import("vkImportSemaphoreFdKHR", |_| unsafe { semaphore.by_fd().import_semaphore_fd(&info) })
            }
        })?;
        Ok(semaphore)
    }

    /// `raw` is a timeline semaphore of this device, and outlives the result.
    pub unsafe fn borrow(gpu: &Arc<Gpu>, raw: vk::Semaphore) -> Result<Self> {
        ensure!(raw != vk::Semaphore::null(), InvalidArgument, "semaphore is VK_NULL_HANDLE");
        Ok(Self { gpu: gpu.clone(), raw, origin: Origin::Borrowed, nt_handle: None, confirmed: 0.into() })
    }

    pub fn native(&self) -> vk::Semaphore {
        self.raw
    }

    pub fn export(&self) -> Result<ExternalHandle> {
        ensure!(
            self.origin == Origin::Exportable,
            InvalidArgument,
            "semaphore was not created with KFFT_SEMAPHORE_EXPORTABLE"
        );
        self.gpu.ensure_alive()?;
        let raw = if let Some(handle) = &self.nt_handle {
            return handle.try_clone();
        } else if USES_NT_HANDLES {
            let info = vk::SemaphoreGetWin32HandleInfoKHR::default().semaphore(self.raw).handle_type(SHARED_SEMAPHORE);
            // SAFETY: the semaphore was created for this kind of export, and this is its only one.
            let get = |_: &_| unsafe { self.by_handle().get_semaphore_win32_handle(&info) };
            RawExternal::from_handle(self.gpu.call("vkGetSemaphoreWin32HandleKHR", get)? as _)
        } else {
            let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(self.raw).handle_type(SHARED_SEMAPHORE);
            // SAFETY: the semaphore was created for this kind of export.
            let get = |_: &_| unsafe { self.by_fd().get_semaphore_fd(&info) };
            RawExternal::from_fd(self.gpu.call("vkGetSemaphoreFdKHR", get)?)
        };
        // SAFETY: the driver has given it away.
        Ok(unsafe { ExternalHandle::from_raw(raw) })
    }

    /// Fails if the work behind the value was killed.
    #[inline]
    pub fn value(&self) -> Result<u64> {
        self.gpu.ensure_alive()?;
        // SAFETY: the semaphore is alive.
        let read = |device: &ash::Device| unsafe { device.get_semaphore_counter_value(self.raw) };
        let value = self.gpu.call("vkGetSemaphoreCounterValue", read)?;
        // A job that the kernel kills still signals. Mesa asks the kernel about that in its waits, even in one that has
        // nothing to wait for, but not when the counter is read.
        if value > self.confirmed.load(Ordering::Acquire) {
            self.sleep(value, Duration::ZERO)?;
            self.confirmed.fetch_max(value, Ordering::AcqRel);
        }
        Ok(value)
    }

    /// `value` is above the current one, and no signal is pending.
    pub fn signal(&self, value: u64) -> Result<()> {
        let info = vk::SemaphoreSignalInfo::default().semaphore(self.raw).value(value);
        // SAFETY: the semaphore is alive, and the caller checked the value.
        self.gpu.call("vkSignalSemaphore", |device| unsafe { device.signal_semaphore(&info) })
    }

    /// Sleeps in the driver. Returns whether `value` was reached.
    pub(super) fn sleep(&self, value: u64, timeout: Duration) -> Result<bool> {
        self.gpu.call("vkWaitSemaphores", |_| self.wait_raw(value, timeout))
    }

    /// Waits even after a loss, until the driver says that `value` is reached or never will be.
    pub(super) fn drain(&self, value: u64, deadline: Option<Instant>) {
        while deadline.is_none_or(|deadline| Instant::now() < deadline)
            && let Ok(false) | Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY) =
                self.wait_raw(value, Duration::from_millis(100))
        {}
    }

    fn wait_raw(&self, value: u64, timeout: Duration) -> ash::prelude::VkResult<bool> {
        let (semaphores, values) = ([self.raw], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is alive, and `info` outlives the call.
        match unsafe { self.gpu.raw().wait_semaphores(&info, timeout.as_nanos() as u64) } {
            Err(vk::Result::TIMEOUT) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn by_handle(&self) -> khr::external_semaphore_win32::Device {
        khr::external_semaphore_win32::Device::new(self.gpu.instance(), self.gpu.raw())
    }

    fn by_fd(&self) -> khr::external_semaphore_fd::Device {
        khr::external_semaphore_fd::Device::new(self.gpu.instance(), self.gpu.raw())
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        if self.origin != Origin::Borrowed {
            // SAFETY: batches hold the semaphores that they signal and wait for until they finish.
            unsafe { self.gpu.raw().destroy_semaphore(self.raw, None) };
        }
    }
}
