//! Sends long transfers over the device's transfer queues.
//!
//! A copy on a compute queue holds up the kernels of all other queues; one on a transfer queue runs beside them. The
//! transfer starts after its queue's earlier commands, and the later ones start after it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::command::Command;
use super::queue::Queue;
use crate::error::Result;
use crate::memory::{Region, Use, Uses};
use crate::vulkan::{Timeline, Wait};

/// Going there and back takes two submissions, which is about what moving this much does.
const WORTH_A_TRANSFER_QUEUE: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub enum Towards {
    Device,
    Host,
}

/// The stream that runs the parts of one transfer: a transfer queue's, or else the queue's own.
pub struct Route<'queue> {
    queue: &'queue Queue,
    timeline: &'queue Arc<Timeline>,
    start: Uses,
}

impl<'queue> Route<'queue> {
    /// Whether a transfer of `regions`, which are equally long, should take a transfer queue.
    pub fn takes_transfer_queue(queue: &Queue, regions: &[&Region]) -> bool {
        // All queues share the transfer streams, so one that waits for a signal must not hold them up.
        let suits = |region: &&Region| {
            region.len >= WORTH_A_TRANSFER_QUEUE && region.block().suits_transfer_queues() && !queue.is_held_up(region)
        };
        // A lone queue has nothing to overlap with, and its own transfers are a few percent faster.
        let is_shared = queue.engine.transfer_streams.is_some() && queue.engine.queues.load(Ordering::Relaxed) > 1;
        is_shared && regions.iter().all(suits)
    }

    /// `prelude` runs first, on the queue itself: transfer queues are slow to zero what a transfer will read.
    pub fn new(queue: &'queue Queue, towards: Towards, region: &Region, prelude: Command) -> Result<Self> {
        let mut route = Self { queue, timeline: &queue.timeline, start: Uses::default() };
        let value = queue.engine.scheduler.record(&queue.timeline, prelude)?;
        if let Some(streams) = &queue.engine.transfer_streams
            && Self::takes_transfer_queue(queue, &[region])
        {
            route.start = route.until(value);
            route.timeline = &streams[towards as usize];
        }
        Ok(route)
    }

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
