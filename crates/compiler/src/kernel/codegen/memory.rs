//! Loads and stores in device memory, of the *pieces* that elements are stored in: floats, and integers of up to a
//! word. Neighbouring pieces move together wherever their alignment is certain.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::addressing::Access;
use super::generator::{End, Generator, Point};
use crate::formula::{Op, Type, pieces};
use crate::kernel::arguments::Argument;
use crate::kernel::array::Array;
use crate::kernel::ir::{Caching, Id, Index, Otherwise, Pointer, Truth, Unit};
use crate::problem::OperandId;

/// One access moves at most this much, and at most four floats.
const WIDEST_BYTES: u32 = 16;

/// Its offset in pieces, and the condition for touching it.
type Piece = (Index, Truth);

/// An access to neighbouring pieces, given by their positions in a list.
struct Move {
    pointer: Pointer,
    guard: Truth,
    members: SmallVec<[usize; 4]>,
    /// How many of them each number of the access holds.
    packed: usize,
}

pub fn pieces_per_element(array: &Array) -> usize {
    array.parts as usize * pieces(array.number).1
}

impl Generator<'_> {
    /// The pieces of each point in turn. Those that are not there read as zero, and are None if that is certain.
    pub(super) fn load(&mut self, operand: OperandId, points: &[Point]) -> Vec<Option<Id>> {
        if let End::Inbox(..) = self.end_of(operand) {
            return self.receive(points);
        }
        let array = self.spec.operand(operand);
        let (is_plain, count) = (self.is_plain(array, points), points.len() * pieces_per_element(array));
        let load = |generator: &mut Self, is_plain: bool| generator.load_as(operand, points, is_plain);
        self.load_either_way(is_plain, Unit::of(array.number).ty(), count, load)
    }

    /// What `load` gives, in a branch for each case unless it is known whether the access is plain.
    pub(super) fn load_either_way(
        &mut self,
        is_plain: Truth,
        ty: Type,
        count: usize,
        load: impl Fn(&mut Self, bool) -> Vec<Option<Id>>,
    ) -> Vec<Option<Id>> {
        let Truth::If(condition) = is_plain else { return load(self, is_plain == Truth::Always) };
        let variables = Vec::from_iter((0..count).map(|_| self.program.variable(ty)));
        let zero = self.program.constant(ty, 0.0);
        let load = |generator: &mut Self, is_plain: bool| {
            let pieces = load(generator, is_plain);
            pieces
                .iter()
                .zip(&variables)
                .for_each(|(piece, &variable)| generator.program.set(variable, piece.unwrap_or(zero)));
        };
        let arm = self.program.begin_if(condition);
        load(self, true);
        let arm = self.program.begin_else(arm);
        load(self, false);
        self.program.end_if(arm);
        variables.iter().map(|&variable| Some(self.program.get(variable))).collect()
    }

    /// `piece` gives the value at a position in the list of all the points' pieces.
    pub(super) fn store(&mut self, operand: OperandId, points: &[Point], piece: impl Fn(&mut Self, usize) -> Id) {
        let array = self.spec.operand(operand);
        let positions = 0..points.len() * pieces_per_element(array);
        if let End::Inbox(module, leg) = self.end_of(operand) {
            let values = Vec::from_iter(positions.map(|position| piece(self, position)));
            return self.send((module, leg), points, &values);
        }
        let condition = match self.is_plain(array, points) {
            Truth::If(condition) => condition,
            known => return self.store_as(operand, points, piece, known == Truth::Always),
        };
        let values = Vec::from_iter(positions.map(|position| piece(self, position)));
        let arm = self.program.begin_if(condition);
        self.store_as(operand, points, |_, position| values[position], true);
        let arm = self.program.begin_else(arm);
        self.store_as(operand, points, |_, position| values[position], false);
        self.program.end_if(arm);
    }

    pub(super) fn load_as(&mut self, operand: OperandId, points: &[Point], is_plain: bool) -> Vec<Option<Id>> {
        let (array, access) = (self.spec.operand(operand), Access { is_store: false, is_plain });
        let wanted: Vec<_> = points.iter().flat_map(|point| self.pieces(array, point, point.exists, access)).collect();
        // An array that repeats has many points at one place.
        let (mut distinct, mut known) = (Vec::new(), FxHashMap::default());
        let place = |piece| {
            *known.entry(piece).or_insert_with_key(|&piece: &&Piece| {
                distinct.push(piece.clone());
                distinct.len() - 1
            })
        };
        let places = Vec::from_iter(wanted.iter().map(place));

        let (moves, bits) = (self.moves(operand, &distinct), 8 * Unit::of(array.number).bytes());
        let load = |step: &Move| {
            self.program.load(
                step.pointer,
                (step.members.len() / step.packed) as u32,
                step.guard.guard(),
                Otherwise::Zero,
            )
        };
        let loaded: Vec<_> = moves.iter().map(load).collect();
        let mut values = vec![None; distinct.len()];
        for (step, loaded) in moves.iter().zip(loaded) {
            for (index, &member) in step.members.iter().enumerate() {
                let number = self.program.part(loaded, (index / step.packed) as u32);
                values[member] = Some(self.shifted(Op::ShiftRight, number, (index % step.packed) as u32 * bits));
            }
        }
        places.into_iter().map(|place| values[place]).collect()
    }

    fn store_as(
        &mut self,
        operand: OperandId,
        points: &[Point],
        piece: impl Fn(&mut Self, usize) -> Id,
        is_plain: bool,
    ) {
        let (array, access) = (self.spec.operand(operand), Access { is_store: true, is_plain });
        let (mut pieces, mut values) = (Vec::new(), Vec::new());
        for point in points {
            let wanted = self.program.and(point.busy, point.exists);
            for place in self.pieces(array, point, wanted, access) {
                values.push(piece(self, pieces.len()));
                pieces.push(place);
            }
        }
        for step in self.moves(operand, &pieces) {
            let members = Vec::from_iter(step.members.iter().map(|&member| values[member]));
            let bits = 8 * Unit::of(array.number).bytes();
            let numbers = Vec::from_iter(members.chunks(step.packed).map(|narrow| self.pack(narrow, bits)));
            self.program.store(step.pointer, &numbers, step.guard.guard());
        }
    }

    /// Narrow integers as one, the first in its low bits.
    pub(super) fn pack(&mut self, narrow: &[Id], bits: u32) -> Id {
        let [first, later @ ..] = narrow else { unreachable!("an access has pieces") };
        if later.is_empty() {
            return *first;
        }
        let (upper, mask) = (self.pack(later, bits), self.program.uint((1 << bits) - 1));
        let parts = [self.program.op(Op::And, &[*first, mask.0]), self.shifted(Op::ShiftLeft, upper, bits)];
        self.program.op(Op::Or, &parts)
    }

    fn shifted(&mut self, op: Op, value: Id, bits: u32) -> Id {
        if bits == 0 {
            return value;
        }
        let by = self.program.uint(bits);
        self.program.op(op, &[value, by.0])
    }

    fn pieces(
        &mut self,
        array: &Array,
        point: &Point,
        guard: Truth,
        access: Access,
    ) -> impl Iterator<Item = Piece> + use<> {
        let ((offset, guard), each) = (self.locate(array, point, guard, access), pieces(array.number).1 as i64);
        let (offset, part_stride) = (offset * each, array.part_stride);
        let within = move |piece: i64| piece / each * part_stride * each + piece % each;
        (0..pieces_per_element(array) as i64).map(move |piece| (offset.clone() + within(piece), guard))
    }

    /// Moves with one guard come together, so that they share a branch.
    fn moves(&mut self, operand: OperandId, list: &[Piece]) -> Vec<Move> {
        let (argument, caching) = match self.end_of(operand) {
            End::Relayed(leg) => (Argument::Middle(leg), Caching::Coherent),
            End::Streamed => (Argument::Operand(operand), Caching::Streaming),
            _ => (Argument::Operand(operand), Caching::Usual),
        };
        let (array, base) = (self.spec.operand(operand), self.program.address_argument(argument));
        let unit = Unit::of(array.number);
        let is_narrow = matches!(unit, Unit::Byte | Unit::Short);
        let most = (WIDEST_BYTES / unit.bytes()).min(if is_narrow { u32::MAX } else { 4 });
        let widest = most.min(array.vector * pieces(array.number).1 as u32) as usize;

        let mut taken: Vec<_> = list.iter().map(|(_, guard)| *guard == Truth::Never).collect();
        let positions: FxHashMap<&Piece, usize> = list.iter().zip(0..).collect();
        let mut followers = vec![SmallVec::<[usize; 4]>::new(); list.len()];
        for width in (1..=widest.ilog2()).rev().map(|bits| 1 << bits) {
            for (position, (offset, guard)) in list.iter().enumerate() {
                if taken[position] || !followers[position].is_empty() || !self.program.is_multiple(offset, width as i64)
                {
                    continue;
                }
                // The next in the list comes first, since another point may lie at the same offset.
                let follower = |distance: usize| {
                    let wanted = (offset.clone() + distance as i64, *guard);
                    let next = Some(position + distance).filter(|&next| list.get(next) == Some(&wanted));
                    next.or(positions.get(&wanted).copied())
                        .filter(|&other| !taken[other] && followers[other].is_empty())
                };
                followers[position] = (1..width).map(follower).collect::<Option<_>>().unwrap_or_default();
                followers[position].iter().for_each(|&follower| taken[follower] = true);
            }
        }

        let mut moves: Vec<Move> = Vec::new();
        for (position, (offset, guard)) in list.iter().enumerate().filter(|(position, _)| !taken[*position]) {
            let (address, offset) = self.program.advance(base, &(offset.clone() * unit.bytes().into()));
            let members: SmallVec<_> = [position].into_iter().chain(followers[position].iter().copied()).collect();
            let moved = if is_narrow { Unit::integer(unit.bytes() * members.len() as u32) } else { unit };
            let pointer = Pointer::Global { address, offset, unit: moved, caching };
            let packed = moved.bytes() / unit.bytes();
            let after_its_like =
                moves.iter().rposition(|other| other.guard == *guard).map_or(moves.len(), |last| last + 1);
            moves.insert(after_its_like, Move { pointer, guard: *guard, members, packed: packed as usize });
        }
        moves
    }
}
