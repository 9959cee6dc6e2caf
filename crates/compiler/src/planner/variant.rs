//! What one execution's buffers add to a problem. A plan has passes for each variant that it has met.

use crate::error::Result;
use crate::problem::{OperandSet, Operation, Problem, present};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub operation: Operation,
    /// Input and output start at one address, and keep the batch's items apart.
    pub in_place: bool,
    /// The input's elements are distinct, and may be overwritten.
    pub overwrite_input: bool,
    /// The optional operands that are given.
    pub optional: OperandSet,
    /// The operands whose first element is not aligned to two real numbers.
    pub unpaired: OperandSet,
    /// Scratch is laid out for this many items instead of the whole batch.
    pub slice: Option<u64>,
}

impl Variant {
    /// The one that the planner chooses for: out of place and aligned, with no optional operand.
    pub fn usual(operation: Operation) -> Self {
        let (optional, unpaired) = Default::default();
        Self { operation, in_place: false, overwrite_input: false, optional, unpaired, slice: None }
    }

    /// For operands that each start a buffer of their own.
    pub fn of_whole_buffers(problem: &Problem, optional: OperandSet) -> Result<Self> {
        problem.check_given(optional)?;
        let unpaired = present(&problem.operands)
            .filter(|(id, operand)| !operand.is_optional() || optional.contains(*id))
            .filter(|(_, operand)| !operand.layout.format.is_paired(operand.layout.first_element_offset()))
            .map(|(id, _)| id);
        Ok(Self { optional, unpaired: unpaired.collect(), ..Self::usual(problem.operation) })
    }

    /// Settles a wish to run in place: where that cannot be, the input is copied first. Either way it may be
    /// overwritten.
    pub fn settled(self, problem: &Problem) -> Self {
        let overwrite_input = (self.overwrite_input || self.in_place) && problem.input_is_distinct;
        Self { in_place: self.in_place && problem.can_run_in_place, overwrite_input, ..self }
    }
}
