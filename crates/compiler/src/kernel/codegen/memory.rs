//! Loads and stores in device memory. Neighbouring real numbers move together wherever their alignment is certain.

use rustc_hash::FxHashMap;

use super::generator::{Fragment, Generator, Point};
use crate::kernel::ir::{Complex, Index, Otherwise, Pointer, Real, Truth};
use crate::kernel::spec::{Array, Dim, argument};
use crate::problem::{OUTPUT, OperandId};

/// One real number: its offset in real numbers, and the condition for touching it.
type Scalar = (Index, Truth);

/// An access to one or two scalars, given by their positions in a list.
struct Move {
    pointer: Pointer,
    guard: Truth,
    members: smallvec::SmallVec<[usize; 2]>,
}

impl Generator<'_> {
    pub(super) fn load(&mut self, operand: OperandId, points: &[Point]) -> Vec<Complex> {
        let array = self.spec.operand(operand);
        let scalars: Vec<_> = points.iter().flat_map(|point| self.scalars(array, point, point.exists)).collect();
        let moves = self.moves(operand, &scalars);
        let load = |step: &Move| {
            self.program.load(step.pointer, step.members.len() as u32, step.guard.guard(), Otherwise::Zero)
        };
        let loaded: Vec<_> = moves.iter().map(load).collect();
        let mut reals = vec![Real::ZERO; scalars.len()];
        for (step, loaded) in moves.iter().zip(loaded) {
            (0..).zip(&step.members).for_each(|(index, &member)| reals[member] = self.program.component(loaded, index));
        }
        let value = |parts: &[Real]| Complex { re: parts[0], im: parts.get(1).copied().unwrap_or(Real::ZERO) };
        reals.chunks(array.format.reals() as usize).map(value).collect()
    }

    pub(super) fn store(&mut self, fragments: &[Fragment]) {
        let array = self.spec.operand(OUTPUT);
        let (mut scalars, mut floats) = (Vec::new(), Vec::new());
        for Fragment { point, value } in fragments {
            let wanted = self.program.and(point.busy, point.exists);
            for (scalar, real) in self.scalars(array, point, wanted).zip([value.re, value.im]) {
                scalars.push(scalar);
                floats.push(self.program.float(real));
            }
        }
        for step in self.moves(OUTPUT, &scalars) {
            let values: Vec<_> = step.members.iter().map(|&member| floats[member]).collect();
            self.program.store(step.pointer, &values, step.guard.guard());
        }
    }

    fn scalars(&mut self, array: &Array, point: &Point, mut guard: Truth) -> impl Iterator<Item = Scalar> + use<> {
        let mut offset = Index::default();
        for ((coordinate, dim), &stride) in point.at.iter().zip(&self.spec.dims).zip(&array.strides) {
            // The last tile of a slot may stick out.
            let inside = match *dim {
                Dim::Tiled { len, .. } => self.program.less(coordinate, len),
                Dim::Open { lanes: 2.. } => {
                    let count = self.program.argument(argument::COUNT);
                    self.program.less_than_value(coordinate, count)
                }
                _ => Truth::Always,
            };
            guard = self.program.and(guard, inside);
            offset = offset + coordinate.clone() * stride;
        }
        let offset = self.program.simplify(offset);
        (0..array.format.reals()).map(move |part| (offset.clone() + part, guard))
    }

    /// Moves with one guard come together, so that they share a branch.
    fn moves(&mut self, operand: OperandId, scalars: &[Scalar]) -> Vec<Move> {
        let (array, base) = (self.spec.operand(operand), self.program.address_argument(argument::address(operand)));
        let mut taken: Vec<_> = scalars.iter().map(|(_, guard)| *guard == Truth::Never).collect();
        let positions: FxHashMap<&Scalar, usize> = scalars.iter().zip(0..).collect();
        let mut partners = vec![None; scalars.len()];
        for (position, (offset, guard)) in
            scalars.iter().enumerate().filter(|(_, (offset, _))| array.paired && offset.is_even())
        {
            // A complex number's own other half comes first, since another point may lie at the same offset.
            let upper = (offset.clone() + 1, *guard);
            let next = Some(position + 1).filter(|&next| scalars.get(next) == Some(&upper));
            partners[position] = next
                .or(positions.get(&upper).copied())
                .filter(|&partner| !std::mem::replace(&mut taken[partner], true));
        }
        let mut moves: Vec<Move> = Vec::new();
        for (position, (offset, guard)) in scalars.iter().enumerate().filter(|(position, _)| !taken[*position]) {
            let (address, offset) =
                self.program.advance(base, &(offset.clone() * array.format.precision.real_bytes().into()));
            let members = [position].into_iter().chain(partners[position]).collect();
            let after_its_like =
                moves.iter().rposition(|other| other.guard == *guard).map_or(moves.len(), |last| last + 1);
            moves.insert(
                after_its_like,
                Move {
                    pointer: Pointer::Global { address, offset, precision: array.format.precision },
                    guard: *guard,
                    members,
                },
            );
        }
        moves
    }
}
