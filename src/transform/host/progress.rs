//! How far the couriers of one call are, and whether they should go on.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, ThreadId};
use std::time::Instant;

use parking_lot::Mutex;

use super::bus::Bus;
use crate::error::{Error, Result, ensure};
use crate::threads::INTERRUPT_INTERVAL;

/// Gets the fraction that is done, on the caller's thread alone, and says whether to cancel.
pub type Report<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// So much progress is reported even if no time has passed.
const WORTH_A_REPORT: f64 = 0.01;

pub struct Progress<'a> {
    bus: &'a dyn Bus,
    report: Report<'a>,
    caller: ThreadId,
    /// Of the bytes that cross the bus.
    done: AtomicU64,
    total: u64,
    /// The fraction of the last report, and when the device's interrupt callback was last asked.
    last: Mutex<(f64, Instant)>,
    failure: OnceLock<Error>,
}

impl<'a> Progress<'a> {
    pub fn begin(bus: &'a dyn Bus, report: Report<'a>, total: u64) -> Result<Self> {
        let (caller, last) = (thread::current().id(), (0.0, Instant::now()).into());
        let progress = Self { bus, report, caller, done: 0.into(), total, last, failure: OnceLock::new() };
        progress.tell(0.0).map(|()| progress)
    }

    pub fn advance(&self, bytes: u64) {
        self.done.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Fails once the call has failed or was cancelled. No lock of the library's may be held.
    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)?;
        if thread::current().id() != self.caller {
            return Ok(());
        }
        let (reported, asked) = &mut *self.last.lock();
        let fraction = self.done.load(Ordering::Relaxed) as f64 / self.total as f64;
        let is_due = asked.elapsed() >= INTERRUPT_INTERVAL;
        self.shared((|| {
            if is_due {
                ensure!(!self.bus.is_interrupted(), Interrupted, "the interrupt callback ended the transform");
                *asked = Instant::now();
            }
            if fraction < 1.0 && (is_due || fraction >= *reported + WORTH_A_REPORT) {
                *reported = fraction;
                self.tell(fraction)?;
            }
            Ok(())
        })())
    }

    /// A failure stops all couriers, and each of them then gives the first one.
    pub fn shared<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|failure| self.failure.get_or_init(|| failure).clone())
    }

    /// It is too late to cancel.
    pub fn finish(self) {
        (self.report)(1.0);
    }

    fn tell(&self, fraction: f64) -> Result<()> {
        ensure!(!(self.report)(fraction), Interrupted, "the progress callback cancelled the transform");
        Ok(())
    }
}
