//! The commands of one submission, with what they wait for, signal and keep alive.

use std::sync::Arc;

use super::command::Keep;
use super::semaphores::{Gate, Signal};
use super::stream::Load;
use crate::error::Result;
use crate::memory::{Slab, Uses};
use crate::vulkan::{CommandBuffer, Passage, Timeline};

pub struct Batch {
    pub commands: CommandBuffer,
    pub value: u64,
    pub waits: Uses,
    pub gates: Vec<Gate>,
    pub signal: Option<Signal>,
    pub keep: Vec<Keep>,
    pub load: Load,
    pub ops: usize,
    pub writes_host_memory: bool,
    /// Shared memory is the library's only from its first use in a batch to the batch's end.
    acquired: Vec<Arc<Slab>>,
    /// Nothing more can be recorded.
    pub sealed: bool,
}

impl Batch {
    pub fn new(commands: CommandBuffer, value: u64) -> Self {
        let (waits, gates, keep, load, acquired) = Default::default();
        let (writes_host_memory, sealed) = (false, false);
        Self { commands, value, waits, gates, signal: None, keep, load, ops: 0, writes_host_memory, acquired, sealed }
    }

    pub fn keep(&mut self, kept: Keep) {
        if !self.keep.iter().rev().take(8).any(|known| Arc::ptr_eq(known, &kept)) {
            self.keep.push(kept);
        }
    }

    pub fn acquire_if_shared(&mut self, slab: &Arc<Slab>) {
        if slab.block.is_shared() && !self.acquired.iter().any(|known| Arc::ptr_eq(known, slab)) {
            self.commands.encoder.pass_ownership(&slab.block, Passage::Acquire);
            self.acquired.push(slab.clone());
        }
    }

    pub fn seal(&mut self) -> Result<()> {
        for slab in self.acquired.drain(..) {
            self.commands.encoder.pass_ownership(&slab.block, Passage::Release);
        }
        if self.writes_host_memory {
            self.commands.encoder.host_barrier();
        }
        self.commands.end()?;
        self.sealed = true;
        Ok(())
    }

    /// Whether the driver would have to wait for a signal that it has yet to be given. That would hold up all that
    /// shares the hardware queue, perhaps the signal itself.
    pub fn is_blocked(&self) -> bool {
        self.waits.are_held() || !self.gates.iter().all(Gate::is_open)
    }

    /// Gives the sealed batch to the driver.
    pub fn dispatch(&self, timeline: &Timeline) -> Result<()> {
        let waits = self.waits.iter().map(|wait| (&wait.timeline.semaphore, wait.value));
        let gates = self.gates.iter().map(|gate| (&gate.semaphore.raw, gate.value));
        let signal = self.signal.iter().map(|signal| (&signal.semaphore.raw, signal.value));
        self.commands.submit(waits.chain(gates), [(&timeline.semaphore, self.value)].into_iter().chain(signal))?;
        self.signal.iter().for_each(|signal| signal.semaphore.note_dispatched(signal.value));
        Ok(())
    }
}
