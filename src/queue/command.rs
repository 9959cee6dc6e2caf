//! A command as plain data: its operations, what it waits for and signals, and the buffers whose state it changes.

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;

use super::op::Op;
use super::semaphore::SemaphorePoint;
use crate::error::{Result, error};
use crate::memory::{Buffer, Contents, Region, Uses};

/// An owner of memory that a command uses.
pub type Owner = Arc<dyn Any + Send + Sync>;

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
    pub(super) semaphore_wait: Option<SemaphorePoint>,
    pub(super) signal: Option<SemaphorePoint>,
    /// Staging memory, which the host refills and so may get back only once the work has finished.
    pub(super) staging: Vec<Buffer>,
    /// Other memory that stays reserved until the work has finished.
    pub(super) held: Vec<Buffer>,
    pub(super) owner: Option<Owner>,
    /// Device memory that may be reused as soon as the command is recorded.
    scratch: SmallVec<[Buffer; 1]>,
}

impl Command {
    /// Declares a read of a caller's buffer, refusing bytes that nothing wrote.
    pub fn read(&mut self, name: &str, buffer: &Buffer, coverage: Coverage) -> Result<()> {
        if buffer.contents() == Contents::Zeros {
            self.observed.extend(buffer.owes_zeros().then(|| buffer.clone()));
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
        if coverage == Coverage::Strided && buffer.owes_zeros() {
            self.observed.push(buffer.clone());
        }
        self.written.push(buffer.clone());
    }

    /// Reserves `buffer` until the command's work has finished, and returns its memory.
    pub fn hold(&mut self, buffer: Buffer) -> Region {
        let region = buffer.region();
        self.held.push(buffer);
        region
    }

    /// Keeps `owner` until the command's work has finished, so that no unrelated work inherits its memory and waits.
    pub fn keep(&mut self, owner: Owner) {
        self.owner = Some(owner);
    }

    /// The unfinished work that the command must follow.
    pub(super) fn conflicts(&self) -> Uses {
        let mut conflicts = self.after.clone();
        self.ops.iter().for_each(|op| op.collect_conflicts(&mut conflicts));
        conflicts
    }

    /// Reserves `buffer` until the command is recorded, and returns its memory.
    pub fn use_scratch(&mut self, buffer: Buffer) -> Region {
        let region = buffer.region();
        self.scratch.push(buffer);
        region
    }
}
