//! An operand as one kernel sees it.

use smallvec::SmallVec;

use crate::format::Number;
use crate::problem::{Frames, OperandId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    /// For each slot, in real numbers.
    pub strides: SmallVec<[i64; 6]>,
    pub number: Number,
    /// How many real numbers an element has, and how far apart they are.
    pub parts: u32,
    pub part_stride: i64,
    /// Its address is aligned to this many real numbers, so that as many neighbours may move together.
    pub vector: u32,
    /// Each with the stride of its long signal.
    pub frames: Vec<(Frames, i64)>,
    /// Each dispatch gives the [`Sizes`] of this operand, which take the place of the strides.
    pub sized_as: Option<OperandId>,
}

/// Of a batch of lines, in elements: how many each has, and the strides of the batch and of the line.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub extent: u32,
    pub strides: [u32; 2],
}

impl Array {
    /// Of an element's numbers that lie side by side.
    pub fn adjacent_bytes(&self) -> u64 {
        self.number.bytes() * if self.part_stride == 1 { self.parts.into() } else { 1 }
    }

    pub fn element_bytes(&self) -> u64 {
        self.number.bytes() * u64::from(self.parts)
    }
}
