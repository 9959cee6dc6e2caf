//! The caller's queue: it admits commands to one stream, submits them and waits for them.
//!
//! A *ticket* is a value of that stream's timeline. The commands themselves are built in the files above this one.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::admission::{Admission, Permit};
use super::command::Command;
use super::engine::Engine;
use super::load::{Bounds, Load};
use super::marks::Marks;
use crate::error::{Result, ensure};
use crate::memory::{Region, Use};
use crate::vulkan::Timeline;

pub struct Queue {
    pub(super) engine: Arc<Engine>,
    pub(super) timeline: Arc<Timeline>,
    admission: Admission,
    marks: Marks,
    /// Its stream goes back to the engine.
    is_borrowed: bool,
}

impl Queue {
    pub fn new(engine: &Arc<Engine>, bounds: Bounds) -> Result<Self> {
        Ok(Self::on(engine, engine.scheduler.open_stream()?, bounds, false))
    }

    /// One without bounds for the length of a call, which seldom has to open a stream.
    pub fn borrow(engine: &Arc<Engine>) -> Result<Self> {
        let idle = engine.idle_streams.lock().pop();
        let bounds = Bounds { max_commands: u64::MAX, max_bytes: u64::MAX, blocking: true };
        Ok(Self::on(engine, idle.map_or_else(|| engine.scheduler.open_stream(), Ok)?, bounds, true))
    }

    fn on(engine: &Arc<Engine>, timeline: Arc<Timeline>, bounds: Bounds, is_borrowed: bool) -> Self {
        engine.queues.fetch_add(1, Ordering::Relaxed);
        Self {
            engine: engine.clone(),
            timeline,
            admission: Admission::new(bounds),
            marks: Marks::default(),
            is_borrowed,
        }
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn bounds(&self) -> Bounds {
        self.admission.bounds
    }

    pub fn set_deadline(&self, monotonic_ns: u64) {
        self.admission.set_deadline(monotonic_ns);
    }

    /// Finds room for a command that writes `bytes`.
    pub fn admit(&self, bytes: u64) -> Result<Permit<'_>> {
        self.admit_staged(bytes, 0)
    }

    /// As `admit`, but also waits until the queue may hold `staged_bytes` more staging memory.
    pub(super) fn admit_staged(&self, bytes: u64, staged_bytes: u64) -> Result<Permit<'_>> {
        self.admission.admit(&self.engine.scheduler, &self.timeline, bytes, staged_bytes)
    }

    /// The commands that are accepted and not yet complete.
    pub fn load(&self) -> Result<Load> {
        self.engine.scheduler.with_stream(&self.timeline, |stream, garbage| {
            stream.retire(garbage)?;
            Ok(stream.load)
        })
    }

    /// Starts all accepted work, and returns the ticket that stands for it.
    pub fn submit(&self) -> Result<u64> {
        self.engine.scheduler.with_stream(&self.timeline, |stream, _| stream.submit())
    }

    pub fn wait(&self, ticket: u64, timeout: Duration) -> Result<()> {
        self.check_ticket(ticket)?;
        let done = self.timeline.wait(ticket, timeout)?;
        self.engine.collect([&*self.timeline]);
        ensure!(done, Timeout, "the queue's work did not finish within {} ns", timeout.as_nanos());
        Ok(())
    }

    pub fn finish(&self, timeout: Duration) -> Result<()> {
        let scheduler = &self.engine.scheduler;
        let ticket = scheduler
            .with_stream(&self.timeline, |stream, _| stream.submit().inspect(|_| stream.ready_next_batch()))?;
        self.wait(ticket, timeout)
    }

    /// Finishes, and returns the load that was outstanding.
    pub fn flush(&self, timeout: Duration) -> Result<Load> {
        let (load, ticket) = self.engine.scheduler.with_stream(&self.timeline, |stream, garbage| {
            stream.retire(garbage)?;
            Ok((stream.load, stream.submit()?))
        })?;
        self.wait(ticket, timeout).map(|()| load)
    }

    /// Makes later work wait, on the device, for a ticket of `other`.
    pub fn wait_for(&self, other: &Queue, ticket: u64) -> Result<()> {
        other.check_ticket(ticket)?;
        let mut command = Command::default();
        command.after.add(&Use { timeline: other.timeline.clone(), value: ticket, epoch: 0 });
        self.engine.scheduler.record(&self.timeline, command).map(drop)
    }

    pub fn mark(&self) -> Result<u64> {
        self.marks.add(&self.engine.gpu, self.admit(0)?)
    }

    /// Waits for the later mark.
    pub fn elapsed_ns(&self, from: u64, to: u64) -> Result<u64> {
        self.marks.elapsed_ns(from, to, |value| self.submit().and_then(|_| self.wait(value, Duration::MAX)))
    }

    /// Whether a command on `region` could be held back for a signal.
    pub(super) fn is_held_up(&self, region: &Region) -> bool {
        self.timeline.has_held_work() || region.conflicts(true).are_held()
    }

    fn check_ticket(&self, ticket: u64) -> Result<()> {
        let latest = self.timeline.submitted();
        ensure!(ticket <= latest, InvalidArgument, "ticket is {ticket}, but the queue's latest is {latest}");
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.engine.queues.fetch_sub(1, Ordering::Relaxed);
        if self.is_borrowed && self.submit().is_ok() {
            self.engine.idle_streams.lock().push(self.timeline.clone());
        } else {
            self.engine.scheduler.close_stream(&self.timeline);
        }
    }
}
