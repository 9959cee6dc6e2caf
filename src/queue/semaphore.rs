//! Timeline semaphores that order a queue against work that the library cannot see.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use super::Queue;
use super::command::Command;
use super::engine::Engine;
use crate::error::{Result, ensure};
use crate::memory::{Region, Use};
use crate::vulkan::{Semaphore, Wait};

pub struct SharedSemaphore {
    pub raw: Semaphore,
    /// The highest value that the driver is known to reach without further help.
    dispatched: AtomicU64,
    /// The latest value that a queue was told to signal, and that command. Signals must run in the order of their
    /// values.
    latest: Mutex<Option<(u64, Use)>>,
}

/// A wait for a semaphore.
pub struct Gate {
    pub semaphore: Arc<SharedSemaphore>,
    pub value: u64,
}

pub struct Signal {
    pub semaphore: Arc<SharedSemaphore>,
    pub value: u64,
}

impl Gate {
    /// Whether the signal has run, or is with a driver. A failure to find out leaves the gate closed.
    pub fn is_open(&self) -> bool {
        let Self { semaphore, value } = self;
        if semaphore.dispatched.load(Ordering::Acquire) < *value {
            semaphore.note_dispatched(semaphore.raw.value().unwrap_or(0));
        }
        semaphore.dispatched.load(Ordering::Acquire) >= *value
    }
}

impl SharedSemaphore {
    pub fn new(raw: Semaphore) -> Arc<Self> {
        Arc::new(Self { raw, dispatched: AtomicU64::new(0), latest: Mutex::default() })
    }

    pub fn note_dispatched(&self, value: u64) {
        self.dispatched.fetch_max(value, Ordering::AcqRel);
    }

    pub fn wait(&self, engine: &Engine, value: u64, timeout: Duration) -> Result<()> {
        self.check_reach(engine, value)?;
        let done = Wait::begin().until((&self.raw, value), Duration::ZERO, timeout, || {
            engine.gpu.ensure_not_closing()?;
            Ok(self.raw.value()? >= value)
        })?;
        ensure!(done, Timeout, "the semaphore did not reach {value} within {} ns", timeout.as_nanos());
        Ok(())
    }

    /// Signals from the host.
    pub fn signal(&self, engine: &Engine, value: u64) -> Result<()> {
        let latest = self.latest.lock();
        let current = self.check_rise(engine, value, &latest)?;
        let pending = latest.as_ref().map_or(0, |(pending, _)| *pending);
        ensure!(pending <= current, InvalidArgument, "value is {value}, but a queue has yet to signal {pending}");
        engine.scheduler.signal_and_release(|| self.raw.signal(value))
    }

    /// Returns the current value.
    fn check_reach(&self, engine: &Engine, value: u64) -> Result<u64> {
        let current = self.raw.value()?;
        // Drivers keep the largest value for telling of a lost device.
        let most = current.saturating_add(engine.gpu.properties.semaphore_reach).min(u64::MAX - 1).max(current);
        ensure!(
            value <= most,
            InvalidArgument,
            "value is {value}, but from {current} the semaphore reaches only {most}"
        );
        Ok(current)
    }

    fn check_rise(&self, engine: &Engine, value: u64, latest: &Option<(u64, Use)>) -> Result<u64> {
        let current = self.check_reach(engine, value)?;
        let highest = latest.as_ref().map_or(current, |(pending, _)| current.max(*pending));
        ensure!(
            value > highest,
            InvalidArgument,
            "value is {value}, but a signal must raise the semaphore above {highest}"
        );
        Ok(current)
    }
}

impl Queue {
    /// Whether a command on `region` could be held back for a signal.
    pub(super) fn is_held_up(&self, region: &Region) -> bool {
        self.timeline.has_held_work() || region.conflicts(true).are_held()
    }

    /// Makes `command`, and all that follows it, wait for a semaphore. `is_submitted` vouches that a driver has the
    /// signal.
    pub fn wait_for_semaphore(&self, mut command: Command, gate: Gate, is_submitted: bool) -> Result<()> {
        gate.semaphore.check_reach(&self.engine, gate.value)?;
        let permit = self.admit(0)?;
        if is_submitted {
            gate.semaphore.note_dispatched(gate.value);
        } else if !gate.is_open() {
            ensure!(
                self.engine.gpu.may_submit_unasked(),
                Unsupported,
                "a wait ahead of its signal is submitted by a thread of the library, which needs lock_queue; adopt the \
                 device with it, or submit the signal first and pass KFFT_WAIT_SUBMITTED"
            );
            self.engine.scheduler.watch()?;
        }
        command.gate = Some(gate);
        permit.record(command).map(drop)
    }

    /// Submits `command` and all before it, to signal a semaphore when they have finished. `value` picks the value
    /// from the latest that a queue was given; it is returned.
    pub fn signal(
        &self,
        mut command: Command,
        semaphore: &Arc<SharedSemaphore>,
        value: impl FnOnce(u64) -> u64,
    ) -> Result<u64> {
        let permit = self.admit(0)?;
        let mut latest = semaphore.latest.lock();
        let value = value(latest.as_ref().map_or(0, |(value, _)| *value));
        semaphore.check_rise(&self.engine, value, &latest)?;
        latest.iter().for_each(|(_, earlier)| command.after.add(earlier));
        command.signal = Some(Signal { semaphore: semaphore.clone(), value });
        let at = permit.record(command)?;
        *latest = Some((value, Use { timeline: self.timeline.clone(), value: at, epoch: 0 }));
        drop(latest);
        self.engine.scheduler.release_held();
        Ok(value)
    }
}
