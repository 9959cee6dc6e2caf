//! Queues: admission, recording, submission and transfers.
//!
//! A call becomes a [`Command`]: a list of operations with the memory that each touches. The scheduler derives every
//! barrier and wait from those accesses, so no other code orders anything.

mod admission;
mod batch;
mod carrier;
mod command;
mod copy;
mod engine;
mod fill;
mod fixed_kernels;
mod marks;
mod outside;
mod pace;
mod scheduler;
mod scratch;
mod semaphores;
mod stream;
mod streams;
mod transfer;
mod watcher;
mod workspace;
mod zeroing;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub use admission::{Bounds, NO_DEADLINE};
pub use command::{Command, Constants, Coverage, Op, Regions};
pub use engine::Engine;
pub use outside::Detached;
pub use pace::Speeds;
pub use semaphores::{Gate, SharedSemaphore};
pub use stream::Load;
pub use workspace::Workspace;

use crate::error::{Result, ensure};
use crate::memory::Use;
use crate::vulkan::Timeline;

pub struct Queue {
    engine: Arc<Engine>,
    timeline: Arc<Timeline>,
    bounds: Bounds,
    deadline: AtomicU64,
    marks: marks::Marks,
}

impl Queue {
    pub fn new(engine: &Arc<Engine>, bounds: Bounds) -> Result<Self> {
        let timeline = engine.scheduler.open_stream()?;
        engine.queues.fetch_add(1, Ordering::Relaxed);
        Ok(Self { engine: engine.clone(), timeline, bounds, deadline: NO_DEADLINE.into(), marks: Default::default() })
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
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

    fn check_ticket(&self, ticket: u64) -> Result<()> {
        let latest = self.timeline.submitted();
        ensure!(ticket <= latest, InvalidArgument, "ticket is {ticket}, but the queue's latest is {latest}");
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.engine.queues.fetch_sub(1, Ordering::Relaxed);
        self.engine.scheduler.close_stream(&self.timeline);
    }
}
