//! The timeline semaphore that counts a stream's batches.
//!
//! Batch n raises the semaphore to n when it finishes, so one number stands for that batch and all before it. The
//! timeline remembers the highest number that is submitted, the first that is held back from the driver, and the
//! highest that was seen to finish. Any thread may read those without a lock.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::gpu::Gpu;
use super::semaphore::Semaphore;
use super::wait::Wait;
use crate::error::Result;
use crate::os::monotonic_ns;

pub struct Timeline {
    pub semaphore: Semaphore,
    id: u64,
    submitted: AtomicU64,
    /// The first submitted value whose batch the driver has yet to be given.
    held_from: AtomicU64,
    reached: AtomicU64,
    /// On the monotonic clock.
    busy_until: AtomicU64,
}

impl Timeline {
    pub fn new(gpu: &Arc<Gpu>, id: u64) -> Result<Self> {
        let semaphore = Semaphore::new(gpu, false)?;
        Ok(Self {
            semaphore,
            id,
            submitted: 0.into(),
            held_from: u64::MAX.into(),
            reached: 0.into(),
            busy_until: 0.into(),
        })
    }

    /// Unique within the device.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    pub fn set_submitted(&self, value: u64) {
        self.submitted.store(value, Ordering::Release);
    }

    /// How much longer the submitted work is likely to take.
    pub fn time_left(&self) -> Duration {
        Duration::from_nanos(self.busy_until.load(Ordering::Relaxed).saturating_sub(monotonic_ns()))
    }

    /// How long a wait for `value` is likely to take. For any but the latest that is unknown, and counts as short.
    pub fn time_until(&self, value: u64) -> Duration {
        if value == self.submitted() { self.time_left() } else { Duration::ZERO }
    }

    pub fn set_time_left(&self, time: Duration) {
        self.busy_until.store(monotonic_ns() + time.as_nanos() as u64, Ordering::Relaxed);
    }

    /// Whether `value` lies behind a wait that nothing is yet known to end.
    pub fn is_held(&self, value: u64) -> bool {
        value >= self.held_from.load(Ordering::Acquire)
    }

    /// Whether a submitted batch is held back from the driver.
    pub fn has_held_work(&self) -> bool {
        self.is_held(self.submitted())
    }

    /// The highest submitted value that is not held.
    pub fn given_to_driver(&self) -> u64 {
        self.submitted().min(self.held_from.load(Ordering::Acquire) - 1)
    }

    pub fn hold_from(&self, value: Option<u64>) {
        self.held_from.store(value.unwrap_or(u64::MAX), Ordering::Release);
    }

    /// The value last seen, without asking the driver.
    pub fn reached(&self) -> u64 {
        self.reached.load(Ordering::Acquire)
    }

    /// Asks the driver unless the answer is already known.
    pub fn has_reached(&self, value: u64) -> Result<bool> {
        let gpu = &self.semaphore.gpu;
        gpu.ensure_alive()?;
        if self.reached() < value && value <= self.submitted() {
            let current = self.semaphore.value()?;
            // Drivers release the waiters of a lost device by signalling the largest value.
            if current == u64::MAX {
                gpu.latch_loss();
            }
            gpu.ensure_alive()?;
            // Work can finish before the thread that submitted it has said so.
            let current = current.min(self.submitted());
            #[cfg(feature = "fault-injection")]
            let current = if super::faults::STALLED.load(Ordering::Acquire) { 0 } else { current };
            if current > self.reached() {
                gpu.log().trace(format_args!("reached queue={} value={current}", self.id));
                self.reached.fetch_max(current, Ordering::AcqRel);
            }
        }
        Ok(self.reached() >= value)
    }

    /// Whether work up to `value` can no longer touch memory.
    pub fn is_over(&self, value: u64) -> bool {
        self.has_reached(value).unwrap_or_else(|_| self.semaphore.gpu.is_lost())
    }

    /// Waits for a submitted value. Returns false if `timeout` passes first.
    pub fn wait(&self, value: u64, timeout: Duration) -> Result<bool> {
        self.resume(&mut Wait::begin(), value, self.time_until(value), timeout)
    }

    /// As `wait`, as part of a wait that has begun and may last `limit` in all. See [`Wait::until`].
    pub fn resume(&self, wait: &mut Wait, value: u64, expected: Duration, limit: Duration) -> Result<bool> {
        wait.until((&self.semaphore, value), expected, limit, || {
            if self.is_held(value) {
                self.semaphore.gpu.ensure_not_closing()?;
            }
            self.has_reached(value)
        })
    }

    /// Waits for all that the driver was given, whether or not the device is lost.
    pub fn drain(&self, deadline: Option<Instant>) {
        self.semaphore.drain(self.given_to_driver(), deadline);
    }
}
