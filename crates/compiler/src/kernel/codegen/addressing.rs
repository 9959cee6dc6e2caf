//! Where a point lies in an array, and whether it may be touched.
//!
//! Most points lie well inside their array, at an offset that is linear in their coordinates. The others are in a tile
//! that sticks out, or in a frame that reaches past its signal's ends. An access to several points is *plain* if the
//! kernel knows that it has none of those, and needs guards and reflections otherwise.

use super::generator::{Generator, Point};
use crate::kernel::arguments::Argument;
use crate::kernel::array::Array;
use crate::kernel::ir::{Index, Truth};
use crate::kernel::spec::Dim;
use crate::problem::{Edge, Frames, Framing, MAX_COUNT, OPEN, Slot};

impl Generator<'_> {
    /// Whether a coordinate lies in its slot. The last tile may stick out, and so may the first if it has a margin.
    pub(super) fn is_within(&mut self, slot: Slot, coordinate: &Index) -> Truth {
        match self.spec.dims[slot] {
            Dim::Tiled { len, .. } if self.spec.margin(slot) > 0 => self.program.within(coordinate, 0..len),
            Dim::Tiled { len, .. } => self.program.less(coordinate, len),
            Dim::Open { lanes: 2.. } => {
                let count = self.program.argument(Argument::Count);
                self.program.less_than_value(coordinate, count)
            }
            _ => Truth::Always,
        }
    }

    /// Counted from the start of the batch, rather than of its slice. A slot that is None has one point.
    pub(super) fn position_along(&mut self, slot: Option<Slot>, point: &Point) -> Index {
        let own = slot.map_or(Index::default(), |slot| point.at[slot].clone());
        if slot != Some(OPEN) {
            return own;
        }
        let first = self.program.argument(Argument::FirstItem);
        own + self.program.uniform(first, MAX_COUNT)
    }

    pub(super) fn is_plain(&mut self, array: &Array, points: &[Point]) -> Truth {
        let mut is_plain = self.is_inside.unwrap_or(Truth::Always);
        for (frames, _) in &array.frames {
            let mut numbers = Vec::from_iter(points.iter().map(|point| self.frame(frames, point)));
            numbers.dedup();
            for number in numbers {
                let is_inner = self.program.within(&number, frames.inner());
                is_plain = self.program.and(is_plain, is_inner);
            }
        }
        is_plain
    }

    /// The point's offset in real numbers, and `guard` with what else must hold for it to be touched.
    pub(super) fn locate(&mut self, array: &Array, point: &Point, mut guard: Truth, access: Access) -> (Index, Truth) {
        let needs_guards = self.is_inside.is_none_or(|is_inside| is_inside != Truth::Always && !access.is_plain);
        let is_framed = |slot: Slot| {
            array
                .frames
                .iter()
                .any(|(Frames { framing, .. }, _)| framing.axis == slot || framing.frame_axis == Some(slot))
        };
        let mut offset = Index::default();
        for (slot, (coordinate, &stride)) in point.at.iter().zip(&array.strides).enumerate() {
            // An array that repeats along a slot can be read anywhere on it, unless that is a digit of a long axis.
            let repeats = stride == 0 && !is_framed(slot) && (slot == OPEN || !self.spec.dims.contains(&Dim::Derived));
            if needs_guards && (access.is_store || !repeats) {
                let is_within = self.is_within(slot, coordinate);
                guard = self.program.and(guard, is_within);
            }
            offset = offset + coordinate.clone() * if is_framed(slot) || array.sized_as.is_some() { 0 } else { stride };
        }
        if let Some(operand) = array.sized_as {
            for slot in (0..2).filter(|&slot| array.strides[slot] != 0) {
                let stride = self.program.argument(Argument::Stride(operand, slot));
                let stride = self.program.uniform(stride, u32::MAX.into());
                offset = offset + self.program.product(&point.at[slot], &stride) * array.parts.into();
            }
            let extent = self.program.argument(Argument::Extent(operand));
            let exists = self.program.less_than_value(&point.at[1], extent);
            guard = self.program.and(guard, exists);
        }
        for (frames @ Frames { framing, points, .. }, stride) in &array.frames {
            let start = self.frame(frames, point) * framing.hop as i64 + framing.start;
            let mut place = start.clone() + point.at[framing.axis].clone();
            if !access.is_plain {
                let beyond = start + self.program.clamp(&point.at[framing.axis], points - 1);
                let exists;
                (place, exists) = self.fold(framing, beyond);
                guard = self.program.and(guard, exists);
            }
            offset = offset + place * *stride;
        }
        (self.program.simplify(offset), guard)
    }

    fn frame(&mut self, frames: &Frames, point: &Point) -> Index {
        let number = self.position_along(frames.framing.frame_axis, point);
        self.program.clamp(&number, frames.count - 1)
    }

    /// The point of the signal that stands for `place`, if any does.
    fn fold(&mut self, &Framing { length, edge, .. }: &Framing, place: Index) -> (Index, Truth) {
        let (program, period) = (&mut self.program, 2 * (length - 1));
        let folded = match edge {
            Edge::Zero => return (place.clone(), program.within(&place, 0..length)),
            _ if length == 1 => Index::default(),
            Edge::Wrap => program.div_rem(&place, length).1,
            Edge::Nearest => {
                let (ahead, _) = program.piecewise(&place, 0, (0, 0), (1, 0));
                program.clamp(&ahead, length - 1)
            }
            Edge::Reflect => {
                let (ahead, _) = program.piecewise(&place, 0, (-1, 0), (1, 0));
                let (_, phase) = program.div_rem(&ahead, period);
                program.piecewise(&phase, length, (1, 0), (-1, period as i64)).0
            }
        };
        (folded, Truth::Always)
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    pub is_store: bool,
    pub is_plain: bool,
}
