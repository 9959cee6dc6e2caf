//! The caller's arrays that take part in a problem.
//!
//! Problems, kernels and executions each keep a list with one entry for each operand, at the operand's number. All that
//! handles them goes through that list, so a new operand needs only an entry from the descriptor and a buffer.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::frames::Frames;
use super::layout::{Layout, PerAxis, Storage};
use crate::formula::Stage;

/// An operand's number.
pub type OperandId = usize;

/// Every problem has these two, which give it its shape even if its formulas leave them alone.
pub const INPUT: OperandId = 0;
pub const OUTPUT: OperandId = 1;
pub const FILTER: OperandId = 2;
pub const WINDOW: OperandId = 3;
/// The first of the arrays that formulas name.
pub const NAMED: OperandId = 4;

/// By [`OperandId`], with None for an operand that plays no part.
pub type PerOperand<T> = SmallVec<[Option<T>; 4]>;

/// The entries that play a part, with their numbers.
pub fn present<T>(list: &[Option<T>]) -> impl Iterator<Item = (OperandId, &T)> + Clone {
    list.iter().enumerate().filter_map(|(id, entry)| Some((id, entry.as_ref()?)))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct OperandSet(u32);

impl OperandSet {
    pub fn contains(self, id: OperandId) -> bool {
        self.0 >> id & 1 == 1
    }
}

impl FromIterator<OperandId> for OperandSet {
    fn from_iter<I: IntoIterator<Item = OperandId>>(ids: I) -> Self {
        Self(ids.into_iter().fold(0, |bits, id| bits | 1 << id))
    }
}

#[derive(Clone, Debug)]
pub struct Operand {
    /// What refusals call it.
    pub name: Cow<'static, str>,
    /// Of its buffer, along the caller's axes.
    pub layout: Layout,
    /// The same as kernels walk it: with its padding and its shifts, cut into its frames, and before any sum.
    pub(crate) view: PerAxis<Storage>,
    pub(crate) frames: Vec<Frames>,
    /// A bit for each stage of the formulas that uses it.
    pub(crate) stages: u8,
    pub is_read: bool,
    pub is_written: bool,
    /// An execution may leave it out.
    pub is_optional: bool,
    /// Why an execution may not give this optional operand, if it may not.
    pub refusal: Option<&'static str>,
}

impl Operand {
    pub fn is_used(&self) -> bool {
        self.is_read || self.is_written
    }

    pub(crate) fn is_used_in(&self, stage: Stage) -> bool {
        self.stages >> stage as u8 & 1 == 1
    }

    /// Frames may leave out parts of the buffer.
    pub fn is_framed(&self) -> bool {
        !self.frames.is_empty()
    }
}
