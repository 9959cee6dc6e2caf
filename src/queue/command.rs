//! A command as plain data: operations, the memory they touch, and the buffers whose state they change.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::semaphores::{Gate, Signal};
use crate::error::{Result, ensure, error};
use crate::memory::{Buffer, Contents, Region, Uses};
use crate::vulkan::{Bindings, Encoder, PUSH_CONSTANT_WORDS, Pipeline, Timestamps, Usage};

/// Word 0 is the index of a dispatch's first group, which the recorder fills in.
pub type Constants = SmallVec<[u32; PUSH_CONSTANT_WORDS]>;

pub type Regions = SmallVec<[Region; 2]>;

enum Action {
    Dispatch {
        pipeline: Arc<Pipeline>,
        constants: Constants,
        groups: u32,
    },
    Program {
        bindings: Bindings,
        push: Vec<u8>,
        groups: [u32; 3],
    },
    Copy,
    Fill(u32),
    Timestamp(Arc<Timestamps>, u32),
    /// Stands for work that another API does.
    Outside,
}

pub struct Op {
    action: Action,
    reads: Regions,
    writes: Regions,
}

impl Op {
    pub fn dispatch(pipeline: Arc<Pipeline>, constants: Constants, groups: u32, reads: Regions, write: Region) -> Self {
        Self { action: Action::Dispatch { pipeline, constants, groups }, reads, writes: smallvec![write] }
    }

    /// A dispatch of a caller's kernel.
    pub fn program(bindings: Bindings, push: Vec<u8>, groups: [u32; 3], reads: Regions, writes: Regions) -> Self {
        Self { action: Action::Program { bindings, push, groups }, reads, writes }
    }

    /// Records nothing, but is ordered as a write of `region`.
    pub fn outside(region: Region) -> Self {
        Self { action: Action::Outside, reads: Regions::new(), writes: smallvec![region] }
    }

    /// A copy by the transfer engine, between regions that do not overlap.
    pub fn copy(source: Region, target: Region) -> Self {
        Self { action: Action::Copy, reads: smallvec![source], writes: smallvec![target] }
    }

    /// Fills whole, aligned words.
    pub fn fill(target: Region, word: u32) -> Self {
        Self { action: Action::Fill(word), reads: Regions::new(), writes: smallvec![target] }
    }

    pub fn timestamp(timestamps: Arc<Timestamps>, slot: u32) -> Self {
        Self { action: Action::Timestamp(timestamps, slot), reads: Regions::new(), writes: Regions::new() }
    }

    /// Each region, and whether it is written.
    pub(super) fn accesses(&self) -> impl Iterator<Item = (&Region, bool)> {
        self.reads.iter().map(|region| (region, false)).chain(self.writes.iter().map(|region| (region, true)))
    }

    /// Whether later work must not start early, though it shares no memory with this.
    pub(super) fn holds_back_later_work(&self) -> bool {
        matches!(self.action, Action::Timestamp(..))
    }

    pub(super) fn runs_here(&self) -> bool {
        !matches!(self.action, Action::Outside)
    }

    /// An application's buffer may have been created for less than the library's are.
    pub(super) fn check_usage(&self) -> Result<()> {
        self.accesses().try_for_each(|(region, writing)| {
            let needed = match self.action {
                Action::Dispatch { .. } => Usage::SHADER_DEVICE_ADDRESS,
                Action::Copy | Action::Fill(_) if writing => Usage::TRANSFER_DST,
                Action::Copy => Usage::TRANSFER_SRC,
                _ => Usage::empty(),
            };
            ensure!(
                region.block().usage().contains(needed),
                InvalidArgument,
                "the command needs VK_BUFFER_USAGE_{needed:?}_BIT, which a wrapped VkBuffer's usage lacks"
            );
            Ok(())
        })
    }

    pub(super) fn encode(&self, encoder: &mut Encoder) {
        match &self.action {
            Action::Dispatch { pipeline, constants, groups } => encoder.dispatch(pipeline, constants, *groups),
            Action::Program { bindings, push, groups } => encoder.dispatch_program(bindings, push, *groups),
            Action::Copy => {
                let (source, target) = (&self.reads[0], &self.writes[0]);
                encoder.copy(source.block(), source.start, target.block(), target.start, target.len);
            }
            Action::Fill(word) => {
                let target = &self.writes[0];
                encoder.fill(target.block(), target.start, target.len, *word);
            }
            Action::Timestamp(timestamps, slot) => encoder.timestamp(timestamps, *slot),
            Action::Outside => {}
        }
    }
}

/// How much of a buffer a command touches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    /// A layout with gaps.
    Strided,
}

#[derive(Default)]
pub struct Command {
    pub ops: SmallVec<[Op; 1]>,
    /// Buffers that must hold their zeros before the operations run.
    pub(super) observed: SmallVec<[Buffer; 2]>,
    pub(super) written: SmallVec<[Buffer; 1]>,
    /// Work on other queues to wait for, beyond what the accesses imply.
    pub(super) after: Uses,
    pub(super) gate: Option<Gate>,
    pub(super) signal: Option<Signal>,
    /// Staging memory, which the host refills and so may get back only once the work has finished.
    pub(super) staging: Vec<Buffer>,
    /// Other memory that stays reserved until the work has finished.
    pub(super) held: Vec<Buffer>,
    /// Device memory that may be reused as soon as the command is recorded.
    scratch: SmallVec<[Buffer; 1]>,
}

impl Command {
    /// Declares a read of a caller's buffer, refusing bytes that nothing wrote.
    pub fn read(&mut self, name: &str, buffer: &Buffer, coverage: Coverage) -> Result<()> {
        if buffer.contents() == Contents::Zeros {
            self.observed.push(buffer.clone());
            return Ok(());
        }
        let fatal = |gap: &&Buffer| coverage == Coverage::Whole || gap.len() == buffer.len();
        buffer.unwritten().last().filter(fatal).map_or(Ok(()), |gap| {
            let (len, offset) = (gap.len(), gap.offset());
            Err(error!(
                Uninitialized,
                "{name} is uninitialised: nothing wrote the {len} bytes at offset {offset} of its allocation; write \
                 them or call kfft_buffer_commit"
            ))
        })
    }

    /// Declares a write of a caller's buffer.
    pub fn write(&mut self, buffer: &Buffer, coverage: Coverage) {
        if coverage == Coverage::Strided && buffer.contents() == Contents::Zeros {
            self.observed.push(buffer.clone());
        }
        self.written.push(buffer.clone());
    }

    /// Reserves `buffer` until the command's work has finished, and returns its memory.
    pub(super) fn hold(&mut self, buffer: Buffer) -> Region {
        let region = buffer.region();
        self.held.push(buffer);
        region
    }

    /// Reserves `buffer` until the command is recorded, and returns its memory.
    pub fn use_scratch(&mut self, buffer: Buffer) -> Region {
        let region = buffer.region();
        self.scratch.push(buffer);
        region
    }
}
