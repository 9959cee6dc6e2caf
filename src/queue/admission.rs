//! A queue's bounds and deadline: whether a command is accepted, made to wait, or refused.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::command::Command;
use super::load::{Bounds, Load};
use super::scheduler::Scheduler;
use super::staging::STAGING_BYTES;
use crate::error::{Result, ensure};
use crate::os;
use crate::vulkan::{Timeline, Wait};

const NO_DEADLINE: u64 = u64::MAX;

/// A wait for room looks again this often, since the deadline may have moved.
const RECHECK: Duration = Duration::from_millis(5);

/// Room for one command, which is given back unless the command is recorded.
pub struct Permit<'queue> {
    scheduler: &'queue Scheduler,
    timeline: &'queue Timeline,
    load: Option<Load>,
}

impl Permit<'_> {
    /// Records the command, or its last part. Returns the value at which it is complete.
    pub fn record(mut self, command: Command) -> Result<u64> {
        let value = self.scheduler.enqueue(self.timeline, command, self.load.unwrap_or_default())?;
        self.load = None;
        Ok(value)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        if let Some(load) = self.load {
            // On a lost device the load no longer matters.
            let _ = self.scheduler.with_stream(self.timeline, |stream, _| {
                stream.load -= load;
                Ok(())
            });
        }
    }
}

pub struct Admission {
    pub bounds: Bounds,
    /// On the monotonic clock.
    deadline: AtomicU64,
}

impl Admission {
    pub fn new(bounds: Bounds) -> Self {
        Self { bounds, deadline: NO_DEADLINE.into() }
    }

    pub fn set_deadline(&self, monotonic_ns: u64) {
        self.deadline.store(monotonic_ns, Ordering::Relaxed);
    }

    /// Finds room in the stream for a command that writes `bytes`, and holds `staged_bytes` of staging memory.
    pub fn admit<'queue>(
        &self,
        scheduler: &'queue Scheduler,
        timeline: &'queue Timeline,
        bytes: u64,
        staged_bytes: u64,
    ) -> Result<Permit<'queue>> {
        let max_bytes = self.bounds.max_bytes;
        ensure!(
            bytes <= max_bytes,
            QueueByteLimit,
            "a command of {bytes} bytes exceeds the queue's max_bytes, {max_bytes}"
        );
        let load = Load { commands: 1, bytes, staged_bytes };
        let fits = |held: Load| {
            self.bounds.refusal(held, bytes).is_none()
                && (staged_bytes == 0 || held.staged_bytes + staged_bytes <= 2 * STAGING_BYTES)
        };
        let mut wait = None;
        loop {
            let patience = self.time_left()?.min(RECHECK);
            let obstacle = scheduler.with_stream(timeline, |stream, garbage| {
                if !fits(stream.load) {
                    stream.retire(garbage)?;
                }
                if fits(stream.load) {
                    stream.load += load;
                    return Ok(None);
                }
                stream.submit()?;
                match self.bounds.refusal(stream.load, bytes) {
                    Some(refusal) if !self.bounds.blocking => Err(refusal),
                    _ => Ok(Some(stream.oldest_in_flight())),
                }
            })?;
            match obstacle {
                None => return Ok(Permit { scheduler, timeline, load: Some(load) }),
                Some(Some(oldest)) => {
                    let wait = wait.get_or_insert_with(Wait::begin);
                    // Waking late does no harm while the device has all the later work to go on with.
                    timeline.resume(wait, oldest, timeline.time_left(), wait.elapsed() + patience)?;
                }
                // The room is taken by commands that other threads have yet to record.
                Some(None) => std::thread::sleep(Duration::from_micros(50)),
            }
        }
    }

    fn time_left(&self) -> Result<Duration> {
        let deadline = self.deadline.load(Ordering::Relaxed);
        if deadline == NO_DEADLINE {
            return Ok(Duration::MAX);
        }
        let now = os::monotonic_ns();
        ensure!(now < deadline, Deadline, "the queue's deadline, {deadline} ns, passed {} ns ago", now - deadline);
        Ok(Duration::from_nanos(deadline - now))
    }
}
