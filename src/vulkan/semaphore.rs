//! A timeline semaphore: the library's own, one shared through a file descriptor, or the application's.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ash::{khr, vk};

use super::features::Feature;
use super::gpu::Gpu;
use super::handle_types::SHARED_SEMAPHORE;
use crate::error::{Result, ensure};
use crate::os::ExternalHandle;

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
        Ok(Self { gpu: gpu.clone(), raw, origin, confirmed: 0.into() })
    }

    /// Leaves `original` to the caller.
    pub fn import(gpu: &Arc<Gpu>, original: i32) -> Result<Self> {
        gpu.require(Feature::SharedSemaphores, "importing a timeline semaphore")?;
        let (file, semaphore) = (ExternalHandle::duplicate(original)?, Self::new(gpu, false)?);
        file.hand_over(|copy| {
            let info =
                vk::ImportSemaphoreFdInfoKHR::default().semaphore(semaphore.raw).handle_type(SHARED_SEMAPHORE).fd(copy);
            // SAFETY: the extension is enabled, and no work knows the semaphore yet.
            gpu.import("vkImportSemaphoreFdKHR", |_| unsafe { semaphore.sharing().import_semaphore_fd(&info) })
        })?;
        Ok(semaphore)
    }

    /// `raw` is a timeline semaphore of this device, and outlives the result.
    pub unsafe fn borrow(gpu: &Arc<Gpu>, raw: vk::Semaphore) -> Result<Self> {
        ensure!(raw != vk::Semaphore::null(), InvalidArgument, "semaphore is VK_NULL_HANDLE");
        Ok(Self { gpu: gpu.clone(), raw, origin: Origin::Borrowed, confirmed: 0.into() })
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
        let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(self.raw).handle_type(SHARED_SEMAPHORE);
        // SAFETY: the semaphore was created for this kind of export, and the driver gives the new descriptor away.
        self.gpu.call("vkGetSemaphoreFdKHR", |_| unsafe {
            self.sharing().get_semaphore_fd(&info).map(|new| ExternalHandle::from_fd(new))
        })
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

    fn sharing(&self) -> khr::external_semaphore_fd::Device {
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
