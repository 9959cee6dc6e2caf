//! The caller's arrays that take part in a problem.
//!
//! Problems, kernels and executions each keep a list with one entry for each operand, at the operand's number. All that
//! handles them goes through that list, so a new operand needs only an entry from the descriptor and a buffer.

use smallvec::SmallVec;

use super::layout::Layout;

/// An operand's number.
pub type OperandId = usize;

/// Every problem has these two. A kernel loads the first and stores the second.
pub const INPUT: OperandId = 0;
pub const OUTPUT: OperandId = 1;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Input,
    Output,
    /// Multiplies the input as it is loaded. An execution may leave it out.
    ScalesInput,
    /// Multiplies the spectrum in the middle of a convolution.
    ScalesSpectrum {
        conjugate: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Operand {
    /// What refusals call it.
    pub name: &'static str,
    pub purpose: Purpose,
    /// Along the caller's axes.
    pub layout: Layout,
    /// Why an execution may not give this optional operand, if it may not.
    pub refusal: Option<&'static str>,
}

impl Operand {
    pub fn is_optional(&self) -> bool {
        self.purpose == Purpose::ScalesInput
    }
}
