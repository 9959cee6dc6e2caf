//! A call on host arrays, and what every part of its route asks about it.

use super::view::{Memory, Stretch, View};
use crate::descriptor::Descriptor;
use crate::problem::{Kind, OperandId, Operation, PerAxis, Problem, Role, WINDOW};

/// How the input lies to the arrays that are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overlap {
    Apart,
    /// It meets only the output, and their first elements are at one address.
    InPlace,
    Otherwise,
}

/// What the arrays of a call add to its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub operation: Operation,
    pub overlap: Overlap,
    pub has_window: bool,
}

#[derive(Clone, Copy)]
pub struct Router<'a> {
    pub descriptor: &'a Descriptor,
    pub problem: &'a Problem,
    pub request: Request,
}

impl Router<'_> {
    pub(super) fn rank(&self) -> usize {
        self.descriptor.axes.len()
    }

    pub(super) fn halved_axis(&self) -> Option<usize> {
        self.descriptor.axes.iter().position(|axis| axis.role == Role::Halved)
    }

    pub(super) fn is_given(&self, id: OperandId) -> bool {
        self.problem.operands[id].as_ref().is_some_and(|of| of.is_used() && (id != WINDOW || self.request.has_window))
    }

    pub(super) fn stored(&self, id: OperandId) -> View {
        View::new(Memory::Operand(id), &self.problem.operand(id).layout)
    }

    /// An operand that is padded and shifted like `end`, by index instead of position along the `chosen` axes.
    pub(super) fn by_index(&self, id: OperandId, end: OperandId, chosen: impl Fn(usize) -> bool) -> View {
        let spectrum = [Operation::Inverse, Operation::Forward][end];
        let (lens, stored) = (self.lens(self.request.operation == spectrum), &self.problem.operand(end).view);
        let axes = (0..self.rank()).filter(|&axis| chosen(axis));
        axes.fold(self.stored(id), |view, axis| {
            view.remapped(axis, lens[axis], &Stretch::stored(stored[axis], lens[axis]))
        })
    }

    pub(super) fn lens(&self, is_spectrum: bool) -> PerAxis<u64> {
        self.descriptor.axes.iter().map(|axis| if is_spectrum { axis.bins() } else { axis.len }).collect()
    }

    pub(super) fn is_complex(&self, is_spectrum: bool) -> bool {
        self.problem.kind == Kind::Complex || self.problem.kind == Kind::Real && is_spectrum
    }

    pub(super) fn global_shape(&self) -> Vec<u64> {
        let whole = |axis: usize| self.descriptor.job.global_shape.get(axis).copied().unwrap_or(0);
        self.lens(false).into_iter().enumerate().map(|(axis, len)| len.max(whole(axis))).collect()
    }

    /// A statement that makes those bins exactly real that are their own mirror image, if the result has such.
    pub(super) fn real_bins(&self, index: impl Fn(usize) -> String) -> Option<String> {
        let (Problem { kind, operation, formulas, .. }, axes) = (self.problem, &self.descriptor.axes);
        let is_spectrum = matches!(
            (kind, operation),
            (Kind::Complex, Operation::Inverse) | (Kind::Complex | Kind::Real, Operation::Forward)
        );
        let transformed = (0..axes.len()).filter(|&axis| axes[axis].role != Role::Batch);
        let own = Vec::from_iter(transformed.map(|axis| format!("(2 * {} % {} == 0)", index(axis), axes[axis].len)));
        let applies = is_spectrum && formulas.loads_real && !self.descriptor.power;
        applies.then(|| format!("x = complex(real(x), where({}, 0, imag(x)));", own.join(" & ")))
    }
}
