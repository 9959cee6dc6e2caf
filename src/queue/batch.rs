//! The commands of one submission, with what they wait for, signal and keep alive.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::command::Owner;
use super::load::Load;
use super::op::Op;
use super::pace::Speeds;
use super::semaphore::SemaphorePoint;
use crate::error::Result;
use crate::memory::{Buffer, Slab, Uses};
use crate::vulkan::{CommandBuffer, Encoder, OwnershipTransfer, Timeline};

/// What a batch has recorded. It keeps the memory and pipelines alive, and lets the batch be recorded again.
#[derive(Default)]
pub struct Payload {
    /// Each with whether a barrier comes before it.
    ops: Vec<(bool, Op)>,
    /// Reserved until the work has finished.
    pub buffers: Vec<Buffer>,
    pub owners: Vec<Owner>,
    /// Shared memory is the library's only from its first use in a batch to the batch's end.
    acquired: Vec<Arc<Slab>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Recording,
    /// It must be recorded again: the driver ran out of memory, which it tells only at the end.
    Spoiled,
    Ended,
}

pub struct Batch {
    pub commands: CommandBuffer,
    pub value: u64,
    /// For other streams' work.
    pub waits: Uses,
    pub semaphore_waits: Vec<SemaphorePoint>,
    pub signal: Option<SemaphorePoint>,
    pub payload: Payload,
    pub load: Load,
    /// How long the device is likely to take for its operations.
    pub estimate: Duration,
    /// When it is submitted unless a call has done so.
    pub due: Option<Instant>,
    pub writes_host_memory: bool,
    phase: Phase,
}

impl Batch {
    pub fn new(commands: CommandBuffer, value: u64) -> Self {
        let (waits, semaphore_waits, signal, payload, load) = Default::default();
        Self {
            commands,
            value,
            waits,
            semaphore_waits,
            signal,
            payload,
            load,
            estimate: Duration::ZERO,
            due: None,
            writes_host_memory: false,
            phase: Phase::Recording,
        }
    }

    pub fn ops(&self) -> usize {
        self.payload.ops.len()
    }

    /// For how long it keeps the device busy. A chain of small transforms spends most of that at its barriers.
    pub fn duration(&self, speeds: &Speeds) -> Duration {
        let barriers = self.payload.ops.iter().filter(|(after_barrier, _)| *after_barrier).count();
        self.estimate + barriers as u32 * speeds.barrier
    }

    pub fn is_recording(&self) -> bool {
        self.phase == Phase::Recording
    }

    pub fn push(&mut self, after_barrier: bool, op: Op) {
        self.writes_host_memory |= op.accesses().any(|(region, writing)| writing && region.block().may_be_mapped());
        match self.phase {
            Phase::Recording => encode(&mut self.commands.encoder, &mut self.payload.acquired, after_barrier, &op),
            // Its submission failed in the middle of a command.
            Phase::Spoiled | Phase::Ended => self.phase = Phase::Spoiled,
        }
        self.payload.ops.push((after_barrier, op));
    }

    /// Whether the driver would have to wait for a signal that it has yet to be given. That would hold up all that
    /// shares the hardware queue, perhaps the signal itself.
    pub fn is_blocked(&self) -> bool {
        self.waits.are_held() || !self.semaphore_waits.iter().all(SemaphorePoint::is_assured)
    }

    /// Gives the batch to the driver. After a failure it can be tried again.
    pub fn give_to_driver(&mut self, timeline: &Timeline) -> Result<()> {
        self.end()?;
        let waits = self.waits.iter().map(|wait| (&wait.timeline.semaphore, wait.value));
        let others = self.semaphore_waits.iter().map(|wait| (&wait.semaphore.raw, wait.value));
        let signal = self.signal.as_ref().map(|signal| (&signal.semaphore.raw, signal.value));
        // The timeline comes last, since it tells when the other semaphore may be destroyed.
        self.commands.submit(waits.chain(others), signal, (&timeline.semaphore, self.value))?;
        self.signal.iter().for_each(|signal| signal.semaphore.note_assured(signal.value));
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        let Payload { ops, acquired, .. } = &mut self.payload;
        match self.phase {
            Phase::Ended => return Ok(()),
            Phase::Recording => self.phase = Phase::Spoiled,
            Phase::Spoiled => {
                self.commands.begin()?;
                ops.iter()
                    .for_each(|(after_barrier, op)| encode(&mut self.commands.encoder, acquired, *after_barrier, op));
            }
        }
        release(&mut self.commands.encoder, acquired);
        if self.writes_host_memory {
            self.commands.encoder.host_barrier();
        }
        self.commands.end().map(|()| self.phase = Phase::Ended)
    }
}

/// Records `op`, having acquired the shared memory that it is the first to use.
pub fn encode(encoder: &mut Encoder, acquired: &mut Vec<Arc<Slab>>, after_barrier: bool, op: &Op) {
    for (region, _) in op.accesses().filter(|(region, _)| region.block().is_shared() && op.runs_here()) {
        if !acquired.iter().any(|known| Arc::ptr_eq(known, &region.slab)) {
            encoder.transfer_ownership(region.block(), OwnershipTransfer::Acquire);
            acquired.push(region.slab.clone());
        }
    }
    if after_barrier {
        encoder.barrier();
    }
    op.encode(encoder);
}

pub fn release(encoder: &mut Encoder, acquired: &mut Vec<Arc<Slab>>) {
    acquired.drain(..).for_each(|slab| encoder.transfer_ownership(&slab.block, OwnershipTransfer::Release));
}
