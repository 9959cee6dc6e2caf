//! Integer expressions, kept as sums of *atoms* (run-time values of known range) times constants.
//!
//! Division simplifies wherever the ranges allow, so stages can state their indices plainly and still get addresses of
//! the form register plus constant.

use std::ops::{Add, Mul, Sub};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Address, Node, Program, Truth, Uint, UintOp};
use crate::kernel::numbers::gcd;

type Terms = SmallVec<[(Uint, i64); 3]>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Index {
    /// Sorted by atom, without zero coefficients.
    terms: Terms,
    pub constant: i64,
}

impl Index {
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn without_constant(&self) -> Self {
        Self { terms: self.terms.clone(), constant: 0 }
    }

    pub fn coefficients(&self) -> impl Iterator<Item = i64> {
        self.terms.iter().map(|(_, coefficient)| *coefficient)
    }

    pub fn is_even(&self) -> bool {
        self.coefficients().chain([self.constant]).all(|value| value % 2 == 0)
    }

    /// The quotient of the terms that `divisor` divides, and the rest.
    fn split(&self, divisor: i64) -> (Self, Self) {
        let (whole, rest): (Terms, _) =
            self.terms.iter().copied().partition(|(_, coefficient)| coefficient % divisor == 0);
        let terms = whole.into_iter().map(|(atom, coefficient)| (atom, coefficient / divisor)).collect();
        (Self { terms, constant: 0 }, Self { terms: rest, constant: self.constant })
    }
}

impl From<u64> for Index {
    fn from(constant: u64) -> Self {
        Self { terms: smallvec![], constant: constant as i64 }
    }
}

impl Add for Index {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        for (atom, coefficient) in other.terms {
            match self.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(found) => self.terms[found].1 = self.terms[found].1.wrapping_add(coefficient),
                Err(place) => self.terms.insert(place, (atom, coefficient)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self + other.constant
    }
}

impl Add<i64> for Index {
    type Output = Self;

    fn add(self, constant: i64) -> Self {
        Self { constant: self.constant.wrapping_add(constant), ..self }
    }
}

impl<T: Mul<i64, Output = T>> Sub<T> for Index
where
    Index: Add<T, Output = Index>,
{
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(other.mul(-1))
    }
}

impl Mul<i64> for Index {
    type Output = Self;

    fn mul(mut self, factor: i64) -> Self {
        self.terms.iter_mut().for_each(|term| term.1 = term.1.wrapping_mul(factor));
        self.terms.retain(|term| term.1 != 0);
        Self { constant: self.constant.wrapping_mul(factor), ..self }
    }
}

#[derive(Clone, Copy)]
struct Atom {
    max: i64,
    /// The same for all threads of a workgroup.
    uniform: bool,
}

struct Division {
    dividend: Index,
    divisor: i64,
    quotient: Uint,
}

#[derive(Default)]
pub(super) struct Atoms {
    known: FxHashMap<Uint, Atom>,
    by_remainder: FxHashMap<Uint, Division>,
}

const UINT_MAX: i64 = u32::MAX as i64;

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

    /// Loads an entry of a table whose entries are at most `max`.
    pub fn load_index(&mut self, address: Address, offset: i64, max: u64) -> Index {
        let value = Uint(self.intern(Node::LoadUint(address, offset)));
        self.atom(value, max as i64, false)
    }

    /// The least and the greatest value.
    pub fn range(&self, index: &Index) -> (i64, i64) {
        index.terms.iter().fold((index.constant, index.constant), |(low, high), (atom, coefficient)| {
            let reach = coefficient.saturating_mul(self.atoms.known[atom].max);
            (low.saturating_add(reach.min(0)), high.saturating_add(reach.max(0)))
        })
    }

    /// Rounds down.
    pub fn div_rem(&mut self, index: &Index, divisor: u64) -> (Index, Index) {
        let divisor = divisor as i64;
        let (quotient, rest) = self.split_off_multiples(index, divisor);
        let high = self.range(&rest).1;
        if high < divisor {
            return (quotient, rest);
        }
        // Low terms that stay below a factor of the divisor cannot change the quotient.
        let mut factors: SmallVec<[i64; 3]> =
            rest.coefficients().map(|c| gcd(c.unsigned_abs(), divisor as u64) as i64).collect();
        factors.sort_unstable();
        for factor in factors.into_iter().rev().filter(|&factor| factor > 1) {
            let (upper, lower) = self.split_off_multiples(&rest, factor);
            if self.range(&lower).1 < factor {
                let (more, remainder) = self.div_rem(&upper, (divisor / factor) as u64);
                return (quotient + more, remainder * factor + lower);
            }
        }
        assert!(high <= UINT_MAX, "a dividend exceeds 32 bits");
        let (value, by, uniform) = (self.lower(&rest), self.uint(divisor as u32), self.is_uniform(&rest));
        let (more, remainder) = (self.uint_op(UintOp::Divide, value, by), self.uint_op(UintOp::Remainder, value, by));
        self.atoms.by_remainder.insert(remainder, Division { dividend: rest, divisor, quotient: more });
        (quotient + self.atom(more, high / divisor, uniform), self.atom(remainder, divisor - 1, uniform))
    }

    /// Brings an index into `0..=max`. One that lies outside may land anywhere in that range.
    pub fn clamp(&mut self, index: &Index, max: u64) -> Index {
        let (low, high) = self.range(index);
        if low >= 0 && high <= max as i64 {
            return index.clone();
        }
        let floor = low.clamp(0, max as i64);
        let (value, limit) = (self.lower(&(index.clone() - floor)), self.uint((max as i64 - floor) as u32));
        let (clamped, uniform) = (self.uint_op(UintOp::Minimum, value, limit), self.is_uniform(index));
        self.atom(clamped, max as i64 - floor, uniform) + floor
    }

    /// `slope * index + offset`, with one pair below `threshold` and the other from there on. Also says which applies.
    pub fn piecewise(&mut self, index: &Index, threshold: u64, below: (i64, i64), above: (i64, i64)) -> (Index, Truth) {
        let line = |(slope, offset): (i64, i64)| index.clone() * slope + offset;
        let is_below = self.less(index, threshold);
        let Truth::If(condition) = is_below else {
            return (line(if is_below == Truth::Always { below } else { above }), is_below);
        };
        let (low, high, threshold) = (self.range(index).0, self.range(index).1, threshold as i64);
        let ends = [(below, low), (below, threshold - 1), (above, threshold), (above, high)];
        let ends = ends.map(|((slope, offset), at)| slope * at + offset);
        let (least, most) = (ends.into_iter().fold(i64::MAX, i64::min), ends.into_iter().fold(i64::MIN, i64::max));
        let node = Node::SelectUint(condition, self.lower(&(line(below) - least)), self.lower(&(line(above) - least)));
        let (value, uniform) = (Uint(self.intern(node)), self.is_uniform(index));
        (self.atom(value, most - least, uniform) + least, is_below)
    }

    /// For indices that are not negative, and whose product fits 32 bits wherever it matters.
    pub fn product(&mut self, a: &Index, b: &Index) -> Index {
        match (a.as_constant(), b.as_constant()) {
            (Some(constant), _) => b.clone() * constant,
            (_, Some(constant)) => a.clone() * constant,
            _ => {
                let max = self.range(a).1.saturating_mul(self.range(b).1);
                let (x, y) = (self.lower(a), self.lower(b));
                let (value, uniform) = (self.uint_op(UintOp::Multiply, x, y), self.is_uniform(a) && self.is_uniform(b));
                self.atom(value, max, uniform)
            }
        }
    }

    /// Puts quotients and remainders back together, where both appear with matching weights.
    pub fn simplify(&self, mut index: Index) -> Index {
        loop {
            let whole = index.terms.iter().find_map(|&(remainder, weight)| {
                let Division { dividend, divisor, quotient } = self.atoms.by_remainder.get(&remainder)?;
                let parts = [(*quotient, weight.wrapping_mul(*divisor)), (remainder, weight)];
                index.terms.contains(&parts[0]).then(|| (parts, dividend.clone() * weight))
            });
            let Some((parts, dividend)) = whole else { return index };
            index.terms.retain(|term| !parts.contains(term));
            index = index + dividend;
        }
    }

    /// The value modulo 2^32.
    pub fn lower(&mut self, index: &Index) -> Uint {
        let mut sum = None;
        for &(atom, coefficient) in &index.terms {
            let weight = self.uint(coefficient as u32);
            let term = if coefficient == 1 { atom } else { self.uint_op(UintOp::Multiply, atom, weight) };
            sum = Some(sum.map_or(term, |sum| self.uint_op(UintOp::Add, sum, term)));
        }
        let constant = self.uint(index.constant as u32);
        sum.map_or(constant, |sum| if index.constant == 0 { sum } else { self.uint_op(UintOp::Add, sum, constant) })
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

    fn evaluate_node(&self, id: super::Id, thread: u32) -> u32 {
        let node = &self.nodes[id as usize];
        let operand = |position: usize| self.evaluate_node(node.operands()[position], thread);
        match node {
            Node::UintConstant(value) => *value,
            Node::Thread => thread,
            Node::UintOp(UintOp::Add, ..) => operand(0).wrapping_add(operand(1)),
            Node::UintOp(UintOp::Multiply, ..) => operand(0).wrapping_mul(operand(1)),
            Node::UintOp(UintOp::Divide, ..) => operand(0).checked_div(operand(1)).unwrap_or(0),
            Node::UintOp(UintOp::Remainder, ..) => operand(0).checked_rem(operand(1)).unwrap_or(0),
            Node::UintOp(UintOp::Minimum, ..) => operand(0).min(operand(1)),
            Node::Less(..) => (operand(0) < operand(1)).into(),
            Node::SelectUint(..) => operand(if operand(0) == 1 { 1 } else { 2 }),
            Node::LoadUint(..) => (thread + id).wrapping_mul(0x9e37_79b9) >> 8,
            _ => 0,
        }
    }

    fn atom(&mut self, value: Uint, max: i64, uniform: bool) -> Index {
        if max == 0 {
            return Index::default();
        }
        let max = max.min(UINT_MAX);
        self.atoms.known.entry(value).and_modify(|atom| atom.max = atom.max.min(max)).or_insert(Atom { max, uniform });
        Index { terms: smallvec![(value, 1)], constant: 0 }
    }

    fn is_uniform(&self, index: &Index) -> bool {
        index.terms.iter().all(|(atom, _)| self.atoms.known[atom].uniform)
    }

    /// `index = divisor * first + second`, where the least value of `second` lies in `0..divisor`.
    fn split_off_multiples(&self, index: &Index, divisor: i64) -> (Index, Index) {
        let (multiples, rest) = index.split(divisor);
        let carry = self.range(&rest).0.div_euclid(divisor);
        (multiples + carry, rest - carry * divisor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_and_ranges_hold_for_every_thread() {
        let mut program = Program::default();
        let thread = program.thread(96);
        for (inner, weight, constant, divisor) in
            [(8, 64, 24, 32), (5, 40, 17, 20), (7, -3, 200, 16), (16, 256, 48, 4096)]
        {
            let (high, low) = program.div_rem(&thread, inner);
            let index = high * weight + low + constant;
            let (quotient, remainder) = program.div_rem(&index, divisor);
            let (folded, _) = program.piecewise(&index, 190, (2, 0), (-2, 500));
            for thread in 0..96 {
                let value = i64::from(thread) / inner as i64 * weight + i64::from(thread) % inner as i64 + constant;
                let expected = [
                    value / divisor as i64,
                    value % divisor as i64,
                    if value < 190 { 2 * value } else { 500 - 2 * value },
                ];
                for (index, expected) in [&quotient, &remainder, &folded].into_iter().zip(expected) {
                    assert_eq!(program.evaluate(index, thread), expected);
                    assert!((program.range(index).0..=program.range(index).1).contains(&expected));
                }
            }
        }
    }

    #[test]
    fn regular_indices_stay_linear() {
        let mut program = Program::default();
        let thread = program.thread(128);
        assert_eq!(program.div_rem(&(thread.clone() + 384), 256), (1.into(), thread.clone() + 128));
        let (row, column) = program.div_rem(&(thread.clone() + 128), 17);
        assert_eq!(program.simplify(row * 34 + column * 2), thread * 2 + 256);
    }
}
