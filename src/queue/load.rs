//! How much unfinished work a queue holds, and how much it may.

use std::ops::{AddAssign, SubAssign};

use crate::error::{Error, error};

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

#[derive(Clone, Copy)]
pub struct Bounds {
    pub max_commands: u64,
    pub max_bytes: u64,
    pub blocking: bool,
}

impl Bounds {
    /// Why a queue with this load has no room for a command that writes `bytes`.
    pub(super) fn refusal(&self, load: Load, bytes: u64) -> Option<Error> {
        let Self { max_commands, max_bytes, .. } = *self;
        if load.commands >= max_commands {
            return Some(error!(QueueCommandLimit, "the queue already holds its max_commands, {max_commands}"));
        }
        let held = load.bytes;
        (bytes > max_bytes - held).then(|| {
            error!(
                QueueByteLimit,
                "{bytes} more bytes do not fit: the queue holds {held} of its max_bytes, {max_bytes}"
            )
        })
    }
}
