//! One queue's batches: the one being recorded and those in flight.

use std::collections::VecDeque;
use std::ops::{AddAssign, SubAssign};
use std::sync::Arc;

use smallvec::SmallVec;

use super::command::{Command, Keep, Op};
use crate::error::Result;
use crate::log::Level;
use crate::memory::{Buffer, Use, Uses};
use crate::vulkan::{CommandBuffer, Gpu, Timeline};

/// A batch this long is submitted unasked, so that the device works while the host records the next.
const OPS_PER_BATCH: usize = 128;

const SPARE_COMMAND_BUFFERS: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub commands: u64,
    pub bytes: u64,
    pub staged_bytes: u64,
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        self.commands += other.commands;
        self.bytes += other.bytes;
        self.staged_bytes += other.staged_bytes;
    }
}

impl SubAssign for Load {
    fn sub_assign(&mut self, other: Self) {
        self.commands -= other.commands;
        self.bytes -= other.bytes;
        self.staged_bytes -= other.staged_bytes;
    }
}

/// What finished work held. Dropping it can call the driver, so that happens outside the lock.
pub type Garbage = Vec<Keep>;

struct Batch {
    commands: CommandBuffer,
    value: u64,
    waits: Uses,
    keep: Vec<Keep>,
    load: Load,
    ops: usize,
    writes_host_memory: bool,
    /// Ended, but its submission failed.
    sealed: bool,
}

impl Batch {
    fn keep(&mut self, kept: Keep) {
        if !self.keep.iter().rev().take(8).any(|known| Arc::ptr_eq(known, &kept)) {
            self.keep.push(kept);
        }
    }
}

pub struct Stream {
    gpu: Arc<Gpu>,
    pub timeline: Arc<Timeline>,
    pub hardware_queue: usize,
    /// Admitted and not yet complete.
    pub load: Load,
    /// Its queue was released; it goes when its work has.
    pub closed: bool,
    epoch: u64,
    /// A submission's waits hold for all later ones too.
    waited: Uses,
    open: Option<Batch>,
    in_flight: VecDeque<Batch>,
    spare: Vec<CommandBuffer>,
    /// Already begun, for the next batch.
    ready: Option<CommandBuffer>,
}

impl Stream {
    pub fn new(gpu: Arc<Gpu>, timeline: Arc<Timeline>, hardware_queue: usize) -> Self {
        let (load, waited, open, in_flight, spare) = Default::default();
        Self {
            gpu,
            timeline,
            hardware_queue,
            load,
            closed: false,
            epoch: 0,
            waited,
            open,
            in_flight,
            spare,
            ready: None,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.open.is_none() && self.in_flight.is_empty()
    }

    pub fn oldest_in_flight(&self) -> Option<u64> {
        self.in_flight.front().map(|batch| batch.value)
    }

    /// The value that the timeline reaches when everything recorded so far has finished.
    pub fn latest_value(&self) -> u64 {
        self.open.as_ref().map_or(self.timeline.submitted(), |batch| batch.value)
    }

    pub fn must_wait_for(&self, other: &Use) -> bool {
        !Arc::ptr_eq(&other.timeline, &self.timeline) && !self.waited.covers(other) && !other.is_over()
    }

    /// Readies a batch that starts after `waits`, which are submitted. Recording into it cannot fail.
    pub fn prepare(&mut self, waits: &Uses, garbage: &mut Garbage) -> Result<()> {
        // Waits hold up a whole batch, so earlier commands leave without them.
        if self.open.as_ref().is_some_and(|batch| batch.sealed || batch.ops > 0 && !waits.is_empty()) {
            self.submit()?;
        }
        let batch = match self.open.take() {
            Some(batch) => batch,
            None => self.begin_batch(garbage)?,
        };
        self.open.insert(batch).waits.add_all(waits);
        self.waited.retain(|known| !known.is_known_over());
        self.waited.add_all(waits);
        Ok(())
    }

    /// Records into the prepared batch, behind a barrier if earlier work on this queue conflicts.
    pub fn encode(&mut self, op: &Op) {
        let batch = self.open.as_mut().expect("a batch was prepared");
        let mut conflicts = Uses::default();
        op.accesses().for_each(|(region, writing)| region.collect_conflicts(writing, &mut conflicts));
        if conflicts.iter().any(|other| Arc::ptr_eq(&other.timeline, &self.timeline) && other.epoch == self.epoch) {
            batch.commands.barrier();
            self.epoch += 1;
        }
        if let Some(kept) = op.encode(&mut batch.commands, self.gpu.properties.max_groups) {
            batch.keep(kept);
        }
        let this_use = Use { timeline: self.timeline.clone(), value: batch.value, epoch: self.epoch };
        for (region, writing) in op.accesses() {
            region.record(writing, &this_use);
            batch.keep(region.slab.clone());
            batch.writes_host_memory |= writing && region.block().is_host_accessible();
        }
        trace(&self.gpu, &this_use, op);
        if op.holds_back_later_work() {
            batch.commands.barrier();
            self.epoch += 1;
        }
        batch.ops += 1;
    }

    /// Makes the latest batch answer for `load`, which is already counted, and take over the command's buffers.
    pub fn attach(&mut self, mut load: Load, command: &mut Command) {
        let Some(batch) = self.open.as_mut().or(self.in_flight.back_mut()) else {
            self.load -= load;
            return;
        };
        // Admission counted the most that the command could stage.
        self.load.staged_bytes -= load.staged_bytes;
        load.staged_bytes = command.staging.iter().map(Buffer::capacity).sum();
        self.load.staged_bytes += load.staged_bytes;
        batch.keep.extend(command.staging.drain(..).chain(command.held.drain(..)).map(|held| Arc::new(held) as Keep));
        batch.load += load;
        if batch.ops >= OPS_PER_BATCH {
            // The command stays accepted; the next call retries the submission and reports its failure.
            let _ = self.submit();
        }
    }

    /// Returns the value that stands for all work so far.
    pub fn submit(&mut self) -> Result<u64> {
        if let Some(batch) = &mut self.open {
            if !batch.sealed {
                if batch.writes_host_memory {
                    batch.commands.host_barrier();
                }
                batch.commands.end()?;
                batch.sealed = true;
            }
            let waits: SmallVec<[_; 4]> = batch.waits.iter().map(|wait| (&*wait.timeline, wait.value)).collect();
            batch.commands.submit(&waits, batch.value)?;
        }
        self.in_flight.extend(self.open.take());
        Ok(self.timeline.submitted())
    }

    /// Lets go of finished batches.
    pub fn retire(&mut self, garbage: &mut Garbage) -> Result<()> {
        while let Some(value) = self.oldest_in_flight()
            && self.timeline.has_reached(value)?
        {
            let batch = self.in_flight.pop_front().expect("a batch is in flight");
            self.load -= batch.load;
            garbage.extend(batch.keep);
            if self.spare.len() < SPARE_COMMAND_BUFFERS {
                self.spare.push(batch.commands);
            }
        }
        Ok(())
    }

    /// Uses time that would be spent waiting. A failure is left for the next batch to meet.
    pub fn ready_next_batch(&mut self) {
        if self.ready.is_none() && !self.in_flight.is_empty() {
            self.ready = self.begin_commands().ok();
        }
    }

    fn begin_commands(&mut self) -> Result<CommandBuffer> {
        let new = || CommandBuffer::new(&self.gpu, &self.timeline, self.hardware_queue);
        let mut commands = self.spare.pop().map_or_else(new, Ok)?;
        commands.begin().map(|()| commands)
    }

    fn begin_batch(&mut self, garbage: &mut Garbage) -> Result<Batch> {
        self.retire(garbage)?;
        let commands = self.ready.take().map_or_else(|| self.begin_commands(), Ok)?;
        let (waits, keep, load) = Default::default();
        let value = self.timeline.submitted() + 1;
        Ok(Batch { commands, value, waits, keep, load, ops: 0, writes_host_memory: false, sealed: false })
    }
}

fn trace(gpu: &Gpu, at: &Use, op: &Op) {
    if gpu.log().wants(Level::Trace) {
        let verb = |writing| if writing { "write" } else { "read" };
        let accesses: String = op
            .accesses()
            .map(|(region, writing)| format!(" {}={}+{}", verb(writing), region.address(), region.len))
            .collect();
        gpu.log().trace(format_args!("op queue={} value={}{accesses}", at.timeline.id(), at.value));
    }
}
