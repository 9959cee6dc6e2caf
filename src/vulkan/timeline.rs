//! A timeline semaphore, with the highest values known to be submitted and reached.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ash::vk;

use super::gpu::Gpu;
use crate::error::Result;

/// Sleeping in the driver adds about 30 µs to a wait, so short waits poll.
const POLLING: Duration = Duration::from_micros(200);

/// Sleeps are cut into slices so that a loss seen by another thread ends them.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

pub struct Timeline {
    gpu: Arc<Gpu>,
    pub(super) raw: vk::Semaphore,
    id: u64,
    pub(super) submitted: AtomicU64,
    reached: AtomicU64,
}

impl Timeline {
    pub fn new(gpu: &Arc<Gpu>, id: u64) -> Result<Self> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled on every device that is opened.
        let raw = gpu.call("vkCreateSemaphore", |device| unsafe { device.create_semaphore(&info, None) })?;
        Ok(Self { gpu: gpu.clone(), raw, id, submitted: AtomicU64::new(0), reached: AtomicU64::new(0) })
    }

    /// Unique within the device.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    /// The value last seen, without asking the driver.
    pub fn reached(&self) -> u64 {
        self.reached.load(Ordering::Acquire)
    }

    /// Asks the driver unless the answer is already known.
    pub fn has_reached(&self, value: u64) -> Result<bool> {
        self.gpu.ensure_alive()?;
        if self.reached() < value && value <= self.submitted() {
            // SAFETY: the semaphore is alive.
            let current = self
                .gpu
                .call("vkGetSemaphoreCounterValue", |device| unsafe { device.get_semaphore_counter_value(self.raw) })?;
            // Drivers release the waiters of a lost device by signalling the largest value.
            if current == u64::MAX {
                self.gpu.latch_loss();
            }
            self.gpu.ensure_alive()?;
            // Work can finish before the thread that submitted it has said so.
            let current = current.min(self.submitted());
            #[cfg(feature = "fault-injection")]
            let current = if super::faults::STALLED.load(Ordering::Acquire) { 0 } else { current };
            if current > self.reached() {
                self.gpu.log().trace(format_args!("reached queue={} value={current}", self.id));
                self.reached.fetch_max(current, Ordering::AcqRel);
            }
        }
        Ok(self.reached() >= value)
    }

    /// Whether work up to `value` can no longer touch memory.
    pub fn is_over(&self, value: u64) -> bool {
        self.has_reached(value).unwrap_or_else(|_| self.gpu.is_lost())
    }

    /// Waits for a submitted value. Returns false if `timeout` passes first.
    pub fn wait(&self, value: u64, timeout: Duration) -> Result<bool> {
        let start = Instant::now();
        while !self.has_reached(value)? {
            let waited = start.elapsed();
            if waited >= timeout {
                return Ok(false);
            }
            if waited < POLLING {
                std::hint::spin_loop();
            } else {
                self.sleep(value, (timeout - waited).min(LONGEST_SLEEP))?;
            }
        }
        Ok(true)
    }

    fn sleep(&self, value: u64, timeout: Duration) -> Result<()> {
        let (semaphores, values) = ([self.raw], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        self.gpu.call("vkWaitSemaphores", |device| {
            // SAFETY: the semaphore is alive, and `info` outlives the call.
            match unsafe { device.wait_semaphores(&info, timeout.as_nanos() as u64) } {
                Err(vk::Result::TIMEOUT) => Ok(()),
                outcome => outcome,
            }
        })
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: batches hold the timelines that they signal and wait for until they finish.
        unsafe { self.gpu.raw().destroy_semaphore(self.raw, None) };
    }
}
