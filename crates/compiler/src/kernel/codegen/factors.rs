//! Multiplies points by factors that depend on their coordinates, and reads tables.

use rustc_hash::FxHashMap;

use super::generator::{Generator, Point};
use super::remap::weighted_sum;
use crate::kernel::arguments::Argument;
use crate::kernel::ir::{Address, Caching, Complex, Index, Otherwise, Pointer, Unit};
use crate::kernel::spec::{Digit, Factor};
use crate::kernel::tables::Table;
use crate::problem::Slot;

/// Up to these lengths a run of roots is one table; beyond, each root is looked up in two parts. A twiddle's lookups
/// are scattered, so its table must stay small enough for the nearest cache.
const LONGEST_PHASE_TABLE: u64 = 1 << 14;
const LONGEST_TWIDDLE_TABLE: u64 = 1 << 10;

impl Generator<'_> {
    pub(super) fn multiply(
        &mut self,
        factor: &Factor,
        conjugate: bool,
        points: &[Point],
        values: Vec<Complex>,
    ) -> Vec<Complex> {
        let whole_tile = match factor {
            Factor::Twiddle { slot, later, order } => self.twiddles(*slot, later, *order, points),
            _ => Vec::new(),
        };
        let product = |(position, value): (usize, Complex)| {
            let at = &points[position].at;
            let multiplier = match *factor {
                Factor::Constant(scale) => return value * scale.get(),
                Factor::At { slot, position, scale } => {
                    let is_there = self.program.equals(&at[slot], position);
                    return self.program.select(is_there, value * scale.get(), value);
                }
                Factor::Alternating { slot } => {
                    let parity = self.program.div_rem(&at[slot], 2).1;
                    let is_even = self.program.equals(&parity, 0);
                    return self.program.select(is_even, value, -value);
                }
                Factor::Table { slot, table } => self.look_up(table, &at[slot]),
                Factor::Phase { slot, len, step, start, order } => {
                    self.root(&at[slot], [len, start, step, order], LONGEST_PHASE_TABLE)
                }
                Factor::Twiddle { .. } => whole_tile[position],
            };
            self.program.multiply(value, multiplier.conjugate_if(conjugate))
        };
        values.into_iter().enumerate().map(product).collect()
    }

    /// Points that do not exist have coordinates too, so the index is clamped unless it is known to fit.
    pub(super) fn table_entry(&mut self, table: Table, index: &Index) -> (Address, i64) {
        let (buffer, offset) = self.tables.locate(table);
        let base = self.program.address_argument(Argument::Table(buffer));
        let index = self.program.clamp(index, table.entries() - 1);
        self.program.advance(base, &(index * table.entry_bytes(self.spec.precision) as i64 + offset as i64))
    }

    pub(super) fn look_up(&mut self, table: Table, index: &Index) -> Complex {
        let (address, offset) = self.table_entry(table, index);
        let unit = Unit::of(self.spec.precision.number());
        let pointer = Pointer::Global { address, offset, unit, caching: Caching::Usual };
        let loaded = self.program.load(pointer, 2, None, Otherwise::Anything);
        Complex { re: self.program.component(loaded, 0), im: self.program.component(loaded, 1) }
    }

    /// Entry `index` of what would be `Table::Roots` with these four fields.
    fn root(&mut self, index: &Index, [len, start, step, order]: [u64; 4], longest_table: u64) -> Complex {
        if len <= longest_table {
            return self.look_up(Table::Roots { len, start, step, order }, index);
        }
        let fine_len = 1 << (len.ilog2() / 2);
        let index = self.program.clamp(index, len.next_multiple_of(fine_len) - 1);
        let (high, low) = self.program.div_rem(&index, fine_len);
        let coarse =
            self.look_up(Table::Roots { len: len.div_ceil(fine_len), start, step: step * fine_len, order }, &high);
        let fine = self.look_up(Table::RootsLessOne { len: fine_len, step, order }, &low);
        let correction = self.program.multiply(coarse, fine);
        // Rearranged into `coarse * (1 + fine)`, it would lose the low bits of `fine`.
        self.program.add_exactly(coarse, correction)
    }

    /// A thread's points on one line lie at constant distances. It looks up the first one's twiddle, which is its own,
    /// and those of a few distances, which it shares with the whole line; each twiddle is a product of at most three.
    fn twiddles(&mut self, slot: Slot, later: &[Digit], order: u64, points: &[Point]) -> Vec<Complex> {
        let line_of = |point: &Point| (point.at[slot].without_constant(), weighted_sum(point, later));
        let mut lines: FxHashMap<_, Vec<i64>> = FxHashMap::default();
        points.iter().for_each(|point| lines.entry(line_of(point)).or_default().push(point.at[slot].constant));
        lines.values_mut().for_each(|constants| constants.sort_unstable());
        let twiddle = |point: &Point| {
            let (line, own) = (line_of(point), point.at[slot].constant);
            let constants = &lines[&line];
            let (first, anchor) = (constants[0], constants[constants.partition_point(|&other| other < own) / 4 * 4]);
            let mut root = |power: Index| {
                let exponent = self.program.product(&power, &line.1);
                self.root(&exponent, [order, 0, 1, order], LONGEST_TWIDDLE_TABLE)
            };
            let start = root(line.0.clone() + first);
            let distances = [anchor - first, own - anchor].into_iter().filter(|&distance| distance > 0);
            let steps: Vec<_> = distances.map(|distance| root(Index::default() + distance)).collect();
            steps.into_iter().fold(start, |product, step| self.program.multiply(product, step))
        };
        points.iter().map(twiddle).collect()
    }
}
