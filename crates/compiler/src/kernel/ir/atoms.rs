//! Between indices and nodes: values become atoms, and indices become values and addresses.

use smallvec::smallvec;

use super::index::{Atom, Index, Terms, UINT_MAX};
use super::node::{Address, Id, Node, Uint};
use super::program::Program;
use crate::formula::{Op, Type};

impl Program {
    pub fn thread(&mut self, threads: u32) -> Index {
        let thread = Uint(self.intern(Node::Thread));
        self.atom(thread, i64::from(threads) - 1, false)
    }

    pub fn group(&mut self) -> Uint {
        Uint(self.intern(Node::Group))
    }

    /// An index for a value that the caller knows to be at most `max` and the same throughout the workgroup.
    pub fn uniform(&mut self, value: Uint, max: u64) -> Index {
        self.atom(value, max as i64, true)
    }

    /// Likewise for a value that differs between threads.
    pub fn index_of(&mut self, value: Uint, max: u64) -> Index {
        self.atom(value, max as i64, false)
    }

    /// Loads an entry of a table whose entries are at most `max`.
    pub fn load_index(&mut self, address: Address, offset: i64, max: u64) -> Index {
        let value = self.load_uint(address, offset);
        self.atom(value, max as i64, false)
    }

    /// The least and the greatest value.
    pub fn range(&self, index: &Index) -> (i64, i64) {
        index.terms.iter().fold((index.constant, index.constant), |(low, high), (atom, coefficient)| {
            let reach = coefficient.saturating_mul(self.atoms.known[atom].max);
            (low.saturating_add(reach.min(0)), high.saturating_add(reach.max(0)))
        })
    }

    /// The value modulo 2^32.
    pub fn lower(&mut self, index: &Index) -> Uint {
        let mut sum = None;
        for &(atom, coefficient) in &index.terms {
            let weight = self.uint(coefficient as u32);
            let term = if coefficient == 1 { atom } else { self.uint_op(Op::Multiply, atom, weight) };
            sum = Some(sum.map_or(term, |sum| self.uint_op(Op::Add, sum, term)));
        }
        let constant = self.uint(index.constant as u32);
        sum.map_or(constant, |sum| if index.constant == 0 { sum } else { self.uint_op(Op::Add, sum, constant) })
    }

    /// `base + bytes`, as an address and a constant offset. The workgroup's share is added in 64 bits.
    pub fn advance(&mut self, mut base: Address, bytes: &Index) -> (Address, i64) {
        let (mut wide, narrow): (Terms, _) =
            bytes.terms.iter().copied().partition(|(atom, _)| self.atoms.known[atom].uniform);
        let mut offset = bytes.constant;
        let narrow = Index { terms: narrow, constant: 0 };
        let (low, high) = self.range(&narrow);
        if narrow.terms.len() > 1 && high.saturating_sub(low) <= UINT_MAX {
            wide.push((self.lower(&(narrow - low)), 1));
            offset = offset.wrapping_add(low);
        } else {
            wide.extend(narrow.terms);
        }
        for (value, weight) in wide {
            base = Address(self.intern(Node::Advance(base, value, weight)));
        }
        (base, offset)
    }

    /// The value in one thread of the first workgroup. What depends on memory gets an arbitrary one.
    pub fn evaluate(&self, index: &Index, thread: u32) -> i64 {
        let term = |&(atom, coefficient): &(Uint, i64)| {
            i64::from(self.evaluate_node(atom.0, thread)) % (self.atoms.known[&atom].max + 1) * coefficient
        };
        index.terms.iter().map(term).sum::<i64>() + index.constant
    }

    fn evaluate_node(&self, id: Id, thread: u32) -> u32 {
        match self.nodes[id as usize] {
            Node::Constant(_, value) => value as u32,
            Node::Thread => thread,
            Node::Op { op, ty: ty @ (Type::Word | Type::Bool), operands, .. } => {
                let mut values = [0; 3];
                (0..op.arity()).for_each(|at| values[at] = self.evaluate_node(operands[at], thread).into());
                op.evaluate(ty, values) as u32
            }
            Node::LoadUint(..) => (thread + id).wrapping_mul(0x9e37_79b9) >> 8,
            _ => 0,
        }
    }

    pub(super) fn atom(&mut self, value: Uint, max: i64, uniform: bool) -> Index {
        if max == 0 {
            return Index::default();
        }
        let max = max.min(UINT_MAX);
        self.atoms.known.entry(value).and_modify(|atom| atom.max = atom.max.min(max)).or_insert(Atom { max, uniform });
        Index { terms: smallvec![(value, 1)], constant: 0 }
    }

    pub(super) fn is_uniform(&self, index: &Index) -> bool {
        index.terms.iter().all(|(atom, _)| self.atoms.known[atom].uniform)
    }
}
