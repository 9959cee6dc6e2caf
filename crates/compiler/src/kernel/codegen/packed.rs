//! Transposes numbers that are narrower than a word. They stay packed from memory into shared memory, so that a tile
//! has as many bytes on their way as one of wider numbers does.

use smallvec::smallvec;

use super::addressing::Access;
use super::generator::{Generator, Point, Values};
use crate::formula::{Op, Type};
use crate::kernel::arguments::Argument;
use crate::kernel::ir::{Id, Index, Otherwise, Pointer, Truth};
use crate::kernel::spec::Order;
use crate::problem::{INPUT, Slot};

impl Generator<'_> {
    /// Loads the points, `count` neighbours to a word, and gives the `wanted` ones with anything in their upper bits.
    pub(super) fn pass_packed(
        &mut self,
        orders: &[Order; 2],
        count: u64,
        points: &[Point],
        wanted: &[Point],
    ) -> Vec<Values> {
        let (array, slot) = (self.spec.operand(INPUT), orders[0][0]);
        let words = Vec::from_iter(self.load_words(slot, count, points).into_iter().map(|word| smallvec![word]));
        let first = self.origin[slot].clone();
        let mut in_words = |point: &Point| {
            let (word, place) = self.program.div_rem(&(point.at[slot].clone() - first.clone()), count);
            (point.moved(slot, first.clone() + word), place)
        };
        let sent = Vec::from_iter(points.iter().step_by(count as usize).map(|point| in_words(point).0));
        let (wanted, places): (Vec<_>, Vec<_>) = wanted.iter().map(in_words).unzip();
        self.extents.0[slot] /= count;
        let words = self.exchange_values((&sent, &orders[0]), &words, &wanted, &self.whole_lines(&orders[1]));

        let mut unpack = |word: Id, number: Index| {
            let shift = self.program.lower(&(number * (8 * array.number.bytes() as i64)));
            self.program.op(Op::ShiftRight, &[word, shift.0])
        };
        let parts = i64::from(array.parts);
        let of_point = |(word, place): (Values, Index)| {
            (0..parts).map(|part| unpack(word[0], place.clone() * parts + part)).collect()
        };
        words.into_iter().zip(places).map(of_point).collect()
    }

    fn load_words(&mut self, slot: Slot, count: u64, points: &[Point]) -> Vec<Id> {
        let (array, plain) = (self.spec.operand(INPUT), Access { is_store: false, is_plain: true });
        let (bytes, per_word) = (array.number.bytes(), (4 / array.number.bytes()) as usize);
        let has_words =
            array.strides[slot] == array.parts.into() && array.part_stride == 1 && u64::from(array.vector) * bytes >= 4;
        let start = |point| self.locate(array, point, Truth::Always, plain).0 * bytes as i64;
        let starts = Vec::from_iter(points.iter().step_by(count as usize).map(start));
        let mut is_plain = self.is_plain(array, points);
        if has_words && !starts.iter().all(|start| self.program.is_multiple(start, 4)) {
            // The last word of a line then reaches past the tile.
            let is_within =
                self.is_within(slot, &(self.origin[slot].clone() + (self.extents.0[slot] + count - 1) as i64));
            is_plain = self.program.and(is_plain, is_within);
        }
        let load = |generator: &mut Self, is_plain: bool| {
            if is_plain && has_words {
                return starts.iter().map(|start| Some(generator.load_word(start))).collect();
            }
            let zero = generator.program.uint(0).0;
            let pieces =
                Vec::from_iter(generator.load_as(INPUT, points, is_plain).iter().map(|piece| piece.unwrap_or(zero)));
            pieces.chunks(per_word).map(|pieces| Some(generator.pack(pieces, 8 * bytes as u32))).collect()
        };
        self.load_either_way(is_plain, Type::Word, starts.len(), load).into_iter().flatten().collect()
    }

    /// The input's four bytes from `start` on, out of the one or two aligned words that they lie in.
    fn load_word(&mut self, start: &Index) -> Id {
        let (program, zero) = (&mut self.program, Index::default());
        let (base, skipped) = (program.address_argument(Argument::Operand(INPUT)), program.residue(start, 4));
        let [first, last] = [zero.clone(), program.clamp(&skipped, 1)].map(|word| {
            let (address, offset) = program.advance(base, &(start.clone() - skipped.clone() + word * 4));
            program.load(Pointer::word(address, offset), 1, None, Otherwise::Zero).0
        });
        if skipped == zero {
            return first;
        }
        let missing = program.residue(&(zero - skipped.clone()), 4);
        let [down, up] = [skipped, missing].map(|bytes| program.lower(&(bytes * 8)).0);
        let halves = [program.op(Op::ShiftRight, &[first, down]), program.op(Op::ShiftLeft, &[last, up])];
        program.op(Op::Or, &halves)
    }
}
