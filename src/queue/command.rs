//! A command as plain data: operations, the memory they touch, and the buffers whose state they change.

use std::any::Any;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use crate::error::{Result, error};
use crate::memory::{Buffer, Contents, Region, Uses};
use crate::vulkan::{CommandBuffer, PUSH_CONSTANT_WORDS, Pipeline, Timestamps};

/// Something that must outlive the work that uses it. It must not hold the engine, which would then never drop.
pub type Keep = Arc<dyn Any + Send + Sync>;

/// Word 0 is the index of a dispatch's first group, which the recorder fills in.
pub type Constants = SmallVec<[u32; PUSH_CONSTANT_WORDS]>;

pub type Regions = SmallVec<[Region; 2]>;

enum Action {
    Dispatch { pipeline: Arc<Pipeline>, constants: Constants, groups: u32 },
    Copy,
    Fill(u32),
    Timestamp(Arc<Timestamps>, u32),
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

    /// Records the operation, and returns what it needs kept alive besides its memory.
    pub(super) fn encode(&self, commands: &mut CommandBuffer, max_groups: u32) -> Option<Keep> {
        match &self.action {
            Action::Dispatch { pipeline, constants, groups } => {
                let mut constants = constants.clone();
                for first in (0..*groups).step_by(max_groups as usize) {
                    constants[0] = first;
                    commands.dispatch(pipeline, &constants, max_groups.min(groups - first));
                }
                Some(pipeline.clone())
            }
            Action::Copy => {
                let (source, target) = (&self.reads[0], &self.writes[0]);
                commands.copy(source.block(), source.start, target.block(), target.start, target.len);
                None
            }
            Action::Fill(word) => {
                let target = &self.writes[0];
                commands.fill(target.block(), target.start, target.len, *word);
                None
            }
            Action::Timestamp(timestamps, slot) => {
                commands.timestamp(timestamps, *slot);
                Some(timestamps.clone())
            }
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
