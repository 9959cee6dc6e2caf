//! Timeline semaphores.

use std::time::Duration;

use ash::vk;

use super::call::{call, nanoseconds, receive};
use super::device::Device;
use super::error::Result;
use super::external;
use super::handle::{Handle, raw_handle};
use crate::ffi::*;

/// A 64-bit counter that only rises, for ordering queues against other processes, other APIs and the host. The
/// library's own commands never need one.
///
/// ```
/// use kestrelfft::{Device, Queue, Semaphore};
///
/// let device = Device::open()?;
/// let (queue, semaphore) = (Queue::new(&device)?, Semaphore::new(&device)?);
/// queue.signal_semaphore(&semaphore, 5)?;
/// semaphore.wait(5)?;
/// assert_eq!(semaphore.value()?, 5);
/// # Ok::<(), kestrelfft::Error>(())
/// ```
#[derive(Debug)]
pub struct Semaphore {
    handle: Handle<kfft_semaphore>,
}

impl Semaphore {
    /// A semaphore with the value 0.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_flags(device, 0)
    }

    /// As [`new`](Self::new), and it can be [exported](Self::export).
    pub fn exportable(device: &Device) -> Result<Self> {
        Self::with_flags(device, KFFT_SEMAPHORE_EXPORTABLE)
    }

    fn with_flags(device: &Device, flags: u32) -> Result<Self> {
        // SAFETY: the pointer comes from a reference.
        Ok(Self { handle: device.handle.child(|out| unsafe { kfft_semaphore_create(device.as_raw(), flags, out) })? })
    }

    /// The value that the semaphore has now.
    pub fn value(&self) -> Result<u64> {
        // SAFETY: the pointer comes from a reference.
        receive(|value| unsafe { kfft_semaphore_get_value(self.as_raw(), value) })
    }

    /// Raises the semaphore to `value` from the host. No other signal of it may be pending.
    pub fn signal(&self, value: u64) -> Result<()> {
        call(|| kfft_semaphore_signal(self.as_raw(), value))
    }

    /// Waits on the host until the semaphore has at least `value`.
    pub fn wait(&self, value: u64) -> Result<()> {
        self.wait_timeout(value, Duration::MAX)
    }

    /// As [`wait`](Self::wait), but gives up with [`Timeout`](crate::Status::Timeout). A timeout of zero polls.
    pub fn wait_timeout(&self, value: u64, timeout: Duration) -> Result<()> {
        call(|| kfft_semaphore_wait(self.as_raw(), value, nanoseconds(timeout)))
    }

    /// A new `OwnedFd`, or on Windows an `OwnedHandle`, of an [exportable](Self::exportable) semaphore.
    pub fn export(&self) -> Result<external::Owned> {
        // SAFETY: the pointer comes from a reference.
        let raw = receive(|raw| unsafe { external::export_semaphore(self.as_raw(), raw) })?;
        // SAFETY: it is new, and the caller's to close.
        Ok(unsafe { external::own(raw) })
    }

    /// A semaphore that this library or any Vulkan program exported. `exported` is a `BorrowedFd`, or on Windows a
    /// `BorrowedHandle`, and is duplicated.
    ///
    /// # Safety
    ///
    /// `exported` is an opaque descriptor or NT handle of a timeline semaphore of the same GPU and driver. Signals
    /// through all of its handles together run in rising order.
    pub unsafe fn import(device: &Device, exported: external::Borrowed) -> Result<Self> {
        let raw = external::lend(exported);
        // SAFETY: passed on from the caller.
        let import = |out: &mut _| unsafe { external::import_semaphore(device.as_raw(), raw, out) };
        Ok(Self { handle: device.handle.child(import)? })
    }

    /// Vulkan's timeline semaphore. Keep this one until your own work on it has finished.
    pub fn vulkan(&self) -> Result<vk::Semaphore> {
        // SAFETY: the pointer comes from a reference.
        receive(|native| unsafe { kfft_vulkan_get_semaphore(self.as_raw(), native) })
    }

    /// A semaphore over one of the application's.
    ///
    /// # Safety
    ///
    /// `semaphore` is a timeline semaphore of this device. It lives until the result is dropped and the queues that
    /// used it have finished. Its signals, the application's included, run in rising order.
    pub unsafe fn from_vulkan(device: &Device, semaphore: vk::Semaphore) -> Result<Self> {
        // SAFETY: passed on from the caller.
        let wrap = |out: &mut _| unsafe { kfft_vulkan_wrap_semaphore(device.as_raw(), semaphore, out) };
        Ok(Self { handle: device.handle.child(wrap)? })
    }

    raw_handle!(kfft_semaphore, from_raw);
}
