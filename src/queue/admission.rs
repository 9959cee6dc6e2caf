//! A queue's bounds and deadline: whether a command is accepted, made to wait, or refused.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::Queue;
use super::command::Command;
use super::stream::Load;
use super::transfer::STAGING_BYTES;
use crate::error::{Error, Result, ensure, error};
use crate::os;
use crate::vulkan::Wait;

pub const NO_DEADLINE: u64 = u64::MAX;

/// A wait for room looks again this often, since the deadline may have moved.
const RECHECK: Duration = Duration::from_millis(5);

#[derive(Clone, Copy)]
pub struct Bounds {
    pub max_commands: u64,
    pub max_bytes: u64,
    pub blocking: bool,
}

impl Bounds {
    fn refusal(&self, load: Load, bytes: u64) -> Option<Error> {
        let Self { max_commands, max_bytes, .. } = *self;
        if load.commands >= max_commands {
            return Some(error!(QueueCommandLimit, "the queue already holds its max_commands, {max_commands}"));
        }
        let held = load.bytes;
        (bytes > max_bytes - held).then(|| {
            error!(
                QueueByteLimit,
                "{bytes} more bytes do not fit: the queue holds {held} of its max_bytes, {max_bytes}"
            )
        })
    }
}

/// Room for one command, which is given back unless the command is recorded.
pub struct Permit<'queue> {
    queue: &'queue Queue,
    load: Option<Load>,
}

impl Permit<'_> {
    /// Records the command, or its last part. Returns the value at which it is complete.
    pub fn record(mut self, command: Command) -> Result<u64> {
        let value =
            self.queue.engine.scheduler.enqueue(&self.queue.timeline, command, self.load.unwrap_or_default())?;
        self.load = None;
        Ok(value)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        if let Some(load) = self.load {
            // On a lost device the load no longer matters.
            let _ = self.queue.engine.scheduler.with_stream(&self.queue.timeline, |stream, _| {
                stream.load -= load;
                Ok(())
            });
        }
    }
}

impl Queue {
    pub fn set_deadline(&self, monotonic_ns: u64) {
        self.deadline.store(monotonic_ns, Ordering::Relaxed);
    }

    /// Finds room for a command that writes `bytes`.
    pub fn admit(&self, bytes: u64) -> Result<Permit<'_>> {
        self.admit_staged(bytes, 0)
    }

    /// As `admit`, but also waits until the queue may hold `staged_bytes` more staging memory.
    pub(super) fn admit_staged(&self, bytes: u64, staged_bytes: u64) -> Result<Permit<'_>> {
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
            let obstacle = self.engine.scheduler.with_stream(&self.timeline, |stream, garbage| {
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
                None => return Ok(Permit { queue: self, load: Some(load) }),
                Some(Some(oldest)) => {
                    let wait = wait.get_or_insert_with(Wait::begin);
                    // Waking late does no harm while the device has all the later work to go on with.
                    self.timeline.resume(wait, oldest, self.timeline.time_left(), wait.elapsed() + patience)?;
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
