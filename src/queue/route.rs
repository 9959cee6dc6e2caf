//! Sends long transfers over the device's transfer queues.
//!
//! A copy on a compute queue holds up the kernels of all other queues; one on a transfer queue runs beside them. The
//! transfer starts after its queue's earlier commands, and the later ones start after it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::Queue;
use super::command::Command;
use crate::error::Result;
use crate::memory::{Region, Use, Uses};
use crate::vulkan::{Timeline, Wait};

/// Going there and back takes two submissions, which is about what moving this much does.
const SHORTEST_CARRIED: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub enum Direction {
    Upload,
    Download,
}

/// The stream that runs the parts of one transfer: a transfer queue's, or else the queue's own.
pub struct Carrier<'queue> {
    queue: &'queue Queue,
    timeline: &'queue Arc<Timeline>,
    start: Uses,
}

impl Queue {
    /// Whether a transfer of `regions`, which are equally long, should take a transfer queue.
    pub(super) fn has_carrier(&self, regions: &[&Region]) -> bool {
        // All queues share the carriers, so one that waits for a signal must not hold them up.
        let suits = |region: &&Region| {
            region.len >= SHORTEST_CARRIED && region.block().suits_transfer_queues() && !self.is_held_up(region)
        };
        // A lone queue has nothing to overlap with, and its own transfers are a few percent faster.
        let is_shared = self.engine.carriers.is_some() && self.engine.queues.load(Ordering::Relaxed) > 1;
        is_shared && regions.iter().all(suits)
    }

    /// `prelude` runs first, on the queue itself: transfer queues are slow to zero what a transfer will read.
    pub(super) fn carrier(&self, direction: Direction, region: &Region, prelude: Command) -> Result<Carrier<'_>> {
        let mut carrier = Carrier { queue: self, timeline: &self.timeline, start: Uses::default() };
        let value = self.engine.scheduler.record(&self.timeline, prelude)?;
        if let Some(carriers) = self.engine.carriers.as_ref().filter(|_| self.has_carrier(&[region])) {
            carrier.start = carrier.until(value);
            carrier.timeline = &carriers[direction as usize];
        }
        Ok(carrier)
    }
}

impl Carrier<'_> {
    /// Records and submits one part. Returns the value at which it is complete.
    pub fn run(&self, mut part: Command) -> Result<u64> {
        let scheduler = &self.queue.engine.scheduler;
        part.after.add_all(&self.start);
        let value = scheduler.record(self.timeline, part)?;
        scheduler.with_stream(self.timeline, |stream, _| stream.submit()).map(|_| value)
    }

    /// A long transfer is many short waits, so it must ask for an interruption between them too.
    pub fn wait(&self, value: u64, wait: &mut Wait) -> Result<()> {
        wait.check_interrupt(&self.queue.engine.gpu)?;
        self.timeline.wait(value, Duration::MAX).map(drop)
    }

    /// What the queue must wait for if its last part is complete at `value`.
    pub fn until(&self, value: u64) -> Uses {
        let mut uses = Uses::default();
        uses.add(&Use { timeline: self.timeline.clone(), value, epoch: 0 });
        uses
    }
}
