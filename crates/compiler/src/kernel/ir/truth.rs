//! Conditions, decided while compiling wherever the ranges of their indices allow.

use super::index::Index;
use super::node::{Bool, Id, Node, Uint};
use super::program::Program;
use crate::formula::{Op, Type};
use crate::numbers::gcd;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Truth {
    Never,
    Always,
    If(Bool),
}

impl Truth {
    /// The guard of an access that can happen.
    pub fn guard(self) -> Option<Bool> {
        match self {
            Self::Never => unreachable!("an access that never happens is left out"),
            Self::Always => None,
            Self::If(condition) => Some(condition),
        }
    }
}

impl Program {
    pub fn not(&mut self, truth: Truth) -> Truth {
        match truth {
            Truth::Never => Truth::Always,
            Truth::Always => Truth::Never,
            Truth::If(condition) => Truth::If(match self.nodes[condition.0 as usize] {
                Node::Op { op: Op::Not, operands: [inner, ..], .. } => Bool(inner),
                _ => Bool(self.op(Op::Not, &[condition.0])),
            }),
        }
    }

    pub fn and(&mut self, a: Truth, b: Truth) -> Truth {
        match (a, b) {
            (Truth::Never, _) | (_, Truth::Never) => Truth::Never,
            (Truth::If(a), Truth::If(b)) if a != b => Truth::If(Bool(self.op(Op::And, &[a.min(b).0, a.max(b).0]))),
            (Truth::Always, other) | (other, _) => other,
        }
    }

    pub fn or(&mut self, a: Truth, b: Truth) -> Truth {
        let (a, b) = (self.not(a), self.not(b));
        let neither = self.and(a, b);
        self.not(neither)
    }

    /// A value of any type, or zero where the condition does not hold.
    pub fn zero_unless(&mut self, condition: Truth, value: Id) -> Id {
        let zero = self.constant(self.type_of(value), 0.0);
        match condition {
            Truth::Never => zero,
            Truth::Always => value,
            Truth::If(condition) if self.type_of(value) == Type::Bool => self.op(Op::And, &[condition.0, value]),
            Truth::If(condition) => self.op(Op::Select, &[condition.0, value, zero]),
        }
    }

    pub fn less(&mut self, index: &Index, bound: u64) -> Truth {
        let (low, high) = self.range(index);
        let bound = bound as i64;
        if high < bound || low >= bound {
            return if high < bound { Truth::Always } else { Truth::Never };
        }
        // Measured from its least value an index cannot wrap, and indices that differ by a constant share a node.
        // Those that pass the bound at the same step share the condition too.
        let step = index.coefficients().map(i64::unsigned_abs).fold(0, gcd);
        let bound = ((bound - low) as u64).next_multiple_of(step) as u32;
        let (value, bound) = (self.lower(&(index.clone() - low)), self.uint(bound));
        Truth::If(Bool(self.op(Op::Less, &[value.0, bound.0])))
    }

    pub fn less_than_value(&mut self, index: &Index, bound: Uint) -> Truth {
        let value = self.lower(index);
        Truth::If(Bool(self.op(Op::Less, &[value.0, bound.0])))
    }

    pub fn within(&mut self, index: &Index, range: std::ops::Range<u64>) -> Truth {
        if range.is_empty() {
            return Truth::Never;
        }
        let (below, before_end) = (self.less(index, range.start), self.less(index, range.end));
        let from_start = self.not(below);
        self.and(from_start, before_end)
    }

    pub fn equals(&mut self, index: &Index, value: u64) -> Truth {
        self.within(index, value..value + 1)
    }
}
