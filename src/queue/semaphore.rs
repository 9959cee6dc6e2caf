//! Timeline semaphores that order a queue against work that the library cannot see.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use crate::error::{Result, ensure};
use crate::memory::Use;
use crate::vulkan::{Gpu, Semaphore, Wait};

pub struct SharedSemaphore {
    pub raw: Semaphore,
    /// The highest value that the driver is known to reach without further help.
    assured: AtomicU64,
    /// The latest value that a queue was told to signal, and that command. Signals must run in the order of their
    /// values.
    pub(super) latest: Mutex<Option<(u64, Use)>>,
}

/// A value of a semaphore, to wait for or to signal.
pub struct SemaphorePoint {
    pub semaphore: Arc<SharedSemaphore>,
    pub value: u64,
}

impl SemaphorePoint {
    /// Whether the signal has run, or a driver has been given it. A failure to find out counts as no.
    pub fn is_assured(&self) -> bool {
        let Self { semaphore, value } = self;
        if semaphore.assured.load(Ordering::Acquire) < *value {
            semaphore.note_assured(semaphore.raw.value().unwrap_or(0));
        }
        semaphore.assured.load(Ordering::Acquire) >= *value
    }
}

impl SharedSemaphore {
    pub fn new(raw: Semaphore) -> Arc<Self> {
        Arc::new(Self { raw, assured: AtomicU64::new(0), latest: Mutex::default() })
    }

    pub fn note_assured(&self, value: u64) {
        self.assured.fetch_max(value, Ordering::AcqRel);
    }

    pub fn wait(&self, gpu: &Gpu, value: u64, timeout: Duration) -> Result<()> {
        self.check_reach(gpu, value)?;
        let done = Wait::begin().until((&self.raw, value), Duration::ZERO, timeout, || {
            gpu.ensure_not_closing()?;
            Ok(self.raw.value()? >= value)
        })?;
        ensure!(done, Timeout, "the semaphore did not reach {value} within {} ns", timeout.as_nanos());
        Ok(())
    }

    /// Returns the current value.
    pub(super) fn check_reach(&self, gpu: &Gpu, value: u64) -> Result<u64> {
        let current = self.raw.value()?;
        // Drivers keep the largest value for telling of a lost device.
        let most = current.saturating_add(gpu.properties.semaphore_reach).min(u64::MAX - 1).max(current);
        ensure!(
            value <= most,
            InvalidArgument,
            "value is {value}, but from {current} the semaphore reaches only {most}"
        );
        Ok(current)
    }

    pub(super) fn check_rise(&self, gpu: &Gpu, value: u64, latest: &Option<(u64, Use)>) -> Result<u64> {
        let current = self.check_reach(gpu, value)?;
        let highest = latest.as_ref().map_or(current, |(pending, _)| current.max(*pending));
        ensure!(
            value > highest,
            InvalidArgument,
            "value is {value}, but a signal must raise the semaphore above {highest}"
        );
        Ok(current)
    }
}
