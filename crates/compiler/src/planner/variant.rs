//! What one execution's buffers add to a problem. A plan has passes for each variant that it has met.

use crate::error::Result;
use crate::problem::{OUTPUT, OperandId, OperandSet, Operation, Problem, present};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub operation: Operation,
    /// Input and output start at one address, and keep the batch's items apart.
    pub in_place: bool,
    /// The input's elements are distinct, and may be overwritten.
    pub overwrite_input: bool,
    /// The optional operands that are given.
    pub optional: OperandSet,
    pub misalignments: Misalignments,
    /// Scratch is laid out for this many items instead of the whole batch.
    pub slice: Option<u64>,
}

/// For each operand, four bits: how often its best alignment must be halved before its first element has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Misalignments(u128);

impl Misalignments {
    /// From operands and the addresses of their first elements.
    pub fn new(problem: &Problem, addresses: impl Iterator<Item = (OperandId, u64)>) -> Self {
        let halvings =
            |id: OperandId, address: u64| problem.best_alignment(id).ilog2().saturating_sub(address.trailing_zeros());
        Self(addresses.fold(0, |bits, (id, address)| bits | u128::from(halvings(id, address)) << (4 * id)))
    }

    /// In bytes.
    pub(super) fn alignment(self, problem: &Problem, id: OperandId) -> u64 {
        problem.best_alignment(id) >> (self.0 >> (4 * id) & 15)
    }
}

impl Variant {
    /// The one that the planner chooses for: out of place and aligned, with no optional operand.
    pub fn usual(operation: Operation) -> Self {
        let (optional, misalignments) = Default::default();
        Self { operation, in_place: false, overwrite_input: false, optional, misalignments, slice: None }
    }

    /// For operands that each start a buffer of their own.
    pub fn of_whole_buffers(problem: &Problem, optional: OperandSet) -> Result<Self> {
        problem.check_given(optional)?;
        let given = present(&problem.operands)
            .filter(|(id, operand)| operand.is_used() && (!operand.is_optional || optional.contains(*id)));
        let misalignments = Misalignments::new(problem, given.map(|(id, of)| (id, of.layout.first_element_offset())));
        Ok(Self { optional, misalignments, ..Self::usual(problem.operation) })
    }

    /// As the general plan runs that stands in for its own. That reads an item whole before it writes any of it.
    pub fn as_general(self) -> Self {
        Self { misalignments: self.misalignments, ..Self::usual(Operation::Convolve) }
    }

    /// Settles a wish to run in place: where that cannot be, the input is copied first. Either way it may be
    /// overwritten, unless it is an output that is yet to be read.
    pub fn settled(self, problem: &Problem) -> Self {
        let in_place = self.in_place && problem.can_run_in_place;
        let is_free = problem.input_is_distinct && !(in_place && problem.operand(OUTPUT).is_read);
        Self { in_place, overwrite_input: (self.overwrite_input || self.in_place) && is_free, ..self }
    }
}
