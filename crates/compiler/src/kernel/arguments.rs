//! What a kernel is told at each dispatch, and where that lies among its 32-bit words.

use crate::problem::{NAMED, OperandId, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The number of the dispatch's first workgroup.
    FirstGroup,
    /// The length of the open slot, and the item of the batch at which it begins.
    Count,
    FirstItem,
    /// These two are addresses. Table 0 is the buffer with the kernel's own tables.
    Operand(OperandId),
    Table(usize),
    Uniform(usize),
    /// These two are the sizes of a general plan's operand, the second along a slot.
    Extent(OperandId),
    Stride(OperandId, Slot),
    /// These three are a relay's addresses: of the data after a leg, of its counters, and of its postponed tiles.
    Middle(usize),
    Counters,
    Postponed,
    /// How many workgroups share a relay's chore.
    Groups,
}

#[derive(Clone, Debug)]
pub struct Parameters {
    /// Each with its first word, and how many it has.
    pub list: Vec<(Argument, usize, usize)>,
    end: usize,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { list: Vec::new(), end: 4 + 2 * NAMED }
    }
}

impl Parameters {
    /// The push constants that every Vulkan device has.
    pub const PUSHED_WORDS: usize = 32;
    /// Under Vulkan, a kernel with more words finds these and all later ones in memory. Their address takes their
    /// place.
    pub const FIRST_IN_MEMORY: usize = Self::PUSHED_WORDS - 2;

    pub fn words(&self) -> usize {
        self.end.max(Self::PUSHED_WORDS)
    }

    /// Those of a plain transform keep their places, since a tuning blob's code serves only an identical kernel.
    pub(super) fn place(&mut self, argument: Argument, words: usize) -> usize {
        let known = self.list.iter().find(|(known, ..)| *known == argument);
        known.map(|&(_, first, _)| first).unwrap_or_else(|| {
            let first = match argument {
                Argument::FirstGroup => 0,
                Argument::Count => 1,
                Argument::Operand(id @ ..NAMED) => 2 + 2 * id,
                Argument::Table(0) => 2 + 2 * NAMED,
                _ => self.end,
            };
            self.end = self.end.max(first + words);
            self.list.push((argument, first, words));
            first
        })
    }
}
