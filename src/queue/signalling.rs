//! Signalling a shared semaphore from a queue or the host, and making a queue wait for one.

use std::sync::Arc;

use super::command::Command;
use super::engine::Engine;
use super::queue::Queue;
use super::semaphore::{SemaphorePoint, SharedSemaphore};
use crate::error::{Result, ensure};
use crate::memory::Use;

pub fn signal_from_host(engine: &Engine, semaphore: &SharedSemaphore, value: u64) -> Result<()> {
    let latest = semaphore.latest.lock();
    let current = semaphore.check_rise(&engine.gpu, value, &latest)?;
    let pending = latest.as_ref().map_or(0, |(pending, _)| *pending);
    ensure!(pending <= current, InvalidArgument, "value is {value}, but a queue has yet to signal {pending}");
    engine.scheduler.signal_and_release(|| semaphore.raw.signal(value))
}

impl Queue {
    /// Makes `command`, and all that follows it, wait for a semaphore. `is_submitted` vouches that a driver has the
    /// signal.
    pub fn wait_for_semaphore(&self, mut command: Command, point: SemaphorePoint, is_submitted: bool) -> Result<()> {
        point.semaphore.check_reach(&self.engine.gpu, point.value)?;
        let permit = self.admit(0)?;
        if is_submitted {
            point.semaphore.note_assured(point.value);
        } else if !point.is_assured() {
            ensure!(
                self.engine.gpu.may_submit_unasked(),
                Unsupported,
                "a wait ahead of its signal is submitted by a thread of the library, which needs lock_queue; adopt the \
                 device with it, or submit the signal first and pass KFFT_WAIT_SUBMITTED"
            );
            self.engine.scheduler.watch()?;
        }
        command.semaphore_wait = Some(point);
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
        semaphore.check_rise(&self.engine.gpu, value, &latest)?;
        latest.iter().for_each(|(_, earlier)| command.after.add(earlier));
        command.signal = Some(SemaphorePoint { semaphore: semaphore.clone(), value });
        let at = permit.record(command)?;
        *latest = Some((value, Use { timeline: self.timeline.clone(), value: at, epoch: 0 }));
        drop(latest);
        self.engine.scheduler.release_held();
        Ok(value)
    }
}
