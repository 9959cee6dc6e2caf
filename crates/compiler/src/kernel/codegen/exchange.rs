//! Passes a tile between threads through shared memory.
//!
//! Every thread writes the points that it holds, waits at a barrier, and reads those that it needs next. Shared memory
//! is scarce, and the less a workgroup takes, the more of them run at once. So there are two ways to need less. A
//! *split* exchange sends the real parts and then the imaginary parts. An exchange in *slices* sends a part of the tile
//! at a time. Each costs further barriers: two for every part of every slice.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::generator::{Fragment, Generator, Held, Point, Values};
use super::padding::{Cell, Padding};
use crate::formula::{Op, Type};
use crate::kernel::ir::{Barrier, Complex, Float, Id, Index, Loaded, Otherwise, Pointer, Real, Truth};
use crate::kernel::spec::{Deal, Dim, Extents, Order};
use crate::problem::Slot;

/// Where the holders write and the gatherers read.
struct Traffic {
    writes: Vec<Cell>,
    reads: Vec<Cell>,
    slices: u64,
    padding: Padding,
}

impl Generator<'_> {
    pub(super) fn exchange(&mut self, held: Held, wanted: &[Point], deal: &Deal) -> Vec<Complex> {
        if let Some(values) = self.already_held(&held, wanted) {
            return values;
        }
        let traffic = self.route(&held, wanted, deal);
        self.program.shared_words = self.program.shared_words.max(traffic.padding.entries);
        let [re, im]: [Vec<Real>; 2] =
            [0, 1].map(|part| held.fragments.iter().map(|held| [held.value.re, held.value.im][part]).collect());
        let is_real = im.iter().all(|im| im.is_zero());
        let mut parts = match (self.spec.split, is_real) {
            (true, true) => self.pass(&traffic, &[re]),
            (true, false) => [self.pass(&traffic, &[re]), self.pass(&traffic, &[im])].concat(),
            (false, _) => self.pass(&traffic, &[re, im]),
        };
        parts.truncate(if is_real { 1 } else { 2 });
        let value = |position: usize| Complex {
            re: parts[0][position],
            im: parts.get(1).map_or(Real::ZERO, |im| im[position]),
        };
        (0..wanted.len()).map(value).collect()
    }

    /// Likewise for values of any types, two floats of shared memory at a time.
    pub(super) fn exchange_values(
        &mut self,
        (points, order): (&[Point], &Order),
        values: &[Values],
        wanted: &[Point],
        deal: &Deal,
    ) -> Vec<Values> {
        let types = Vec::from_iter(values[0].iter().map(|&value| self.program.type_of(value)));
        let sent = Vec::from_iter(
            values.iter().map(|values| Vec::from_iter(values.iter().flat_map(|&value| self.as_floats(value)))),
        );
        let mut received = vec![Vec::new(); wanted.len()];
        for first in (0..sent[0].len()).step_by(2) {
            let fragment = |(point, floats): (&Point, &Vec<Id>)| {
                let [re, im] = [first, first + 1].map(|at| floats.get(at).map_or(Real::ZERO, |&id| Float(id).into()));
                Fragment { point: point.clone(), value: Complex { re, im } }
            };
            let fragments = points.iter().zip(&sent).map(fragment).collect();
            let held = Held { fragments, extents: self.extents.clone(), order: order.clone() };
            for (floats, value) in received.iter_mut().zip(self.exchange(held, wanted, deal)) {
                floats.extend([value.re, value.im].map(|part| self.program.float(part).0));
            }
        }
        let restore = |floats: Vec<Id>| {
            let mut floats = floats.into_iter();
            types.iter().map(|&ty| self.take_floats(ty, &mut floats)).collect()
        };
        received.into_iter().map(restore).collect()
    }

    /// A kernel in f64 passes only that type. Any other travels as the bits of f32 numbers, which moving them keeps.
    fn as_floats(&mut self, value: Id) -> Values {
        if self.program.type_of(value) == self.program.float {
            return Values::from_elem(value, 1);
        }
        let words = self.program.words_of(value);
        words.into_iter().map(|word| self.program.op(Op::Reinterpret(Type::F32), &[word])).collect()
    }

    fn take_floats(&mut self, ty: Type, floats: &mut impl Iterator<Item = Id>) -> Id {
        if ty == self.program.float {
            return floats.next().expect("it was sent");
        }
        let word = |float: Id| self.program.op(Op::Reinterpret(Type::Word), &[float]);
        let words = Values::from_iter(floats.take(ty.words()).map(word));
        self.program.join_words(ty, &words)
    }

    fn already_held(&mut self, held: &Held, wanted: &[Point]) -> Option<Vec<Complex>> {
        let in_tile = |point: &Point| -> SmallVec<[Index; 4]> {
            point.at.iter().zip(&held.extents.0).filter(|(_, extent)| **extent > 1).map(|(at, _)| at.clone()).collect()
        };
        let by_place: FxHashMap<_, _> =
            held.fragments.iter().map(|fragment| (in_tile(&fragment.point), fragment)).collect();
        let find = |point: &Point| match point.exists {
            Truth::Never => Some(Complex::ZERO),
            exists => {
                let fragment = by_place.get(&in_tile(point))?;
                [Truth::Always, exists].contains(&fragment.point.exists).then_some(fragment.value)
            }
        };
        let found: Vec<_> = wanted.iter().map(find).collect::<Option<_>>()?;
        Some(
            found
                .into_iter()
                .zip(wanted)
                .map(|(value, point)| self.program.select(point.exists, value, Complex::ZERO))
                .collect(),
        )
    }

    /// Lays the tile out in the readers' order or the writers', whichever conflicts less.
    fn route(&mut self, held: &Held, wanted: &[Point], deal: &Deal) -> Traffic {
        let (extents, points) = (&held.extents, held.extents.points());
        let complete = |order: &Order| -> Order {
            let others = (0..extents.0.len()).filter(|slot| !order.contains(slot));
            order.iter().copied().chain(others).filter(|&slot| extents.0[slot] > 1).collect()
        };
        let mut orders = vec![complete(&deal.order), complete(&held.order)];
        let (per_slice, lines) = (self.spec.points_per_slice(extents, deal), extents.lines(deal.slot));
        // Slices are cut across the readers' lines. One with a whole number of points of each is a tile of its own.
        let is_across = per_slice < points && extents.0[deal.slot] > deal.per_line;
        let cut = (is_across && per_slice.is_multiple_of(lines)).then_some((deal.slot, per_slice / lines));
        if is_across {
            orders.insert(0, orders[0].clone());
            orders[0].sort_by_key(|&slot| slot == deal.slot);
        }
        if per_slice < points && cut.is_none() {
            orders.truncate(1);
        }
        let orders =
            Vec::from_iter((0..orders.len()).filter(|&at| !orders[..at].contains(&orders[at])).map(|at| &orders[at]));
        let candidate = |order: &Order| {
            let mut cell = |point: &Point, guard: Truth| {
                let (slice, entry) = match self.position(point, order, extents, cut) {
                    (_, position) if per_slice < points && cut.is_none() => self.program.div_rem(&position, per_slice),
                    place => place,
                };
                Cell { slice, entry, guard }
            };
            let reads: Vec<_> = wanted.iter().map(|point| cell(point, point.exists)).collect();
            let mut writes: Vec<_> = held.fragments.iter().map(|held| cell(&held.point, held.point.exists)).collect();
            for (cell, held) in writes.iter_mut().zip(&held.fragments) {
                cell.guard = self.program.and(cell.guard, held.point.busy);
            }
            let padding = Padding::choose(&mut self.program, self.spec, [&writes, &reads], per_slice);
            Traffic { writes, reads, slices: points.div_ceil(per_slice), padding }
        };
        orders
            .into_iter()
            .map(candidate)
            .min_by(|a, b| a.padding.cost.total_cmp(&b.padding.cost))
            .expect("there is an order")
    }

    /// A point's slice, and its entry there. A `cut` is a slot, and how many of its points a slice has.
    fn position(
        &mut self,
        point: &Point,
        order: &Order,
        extents: &Extents,
        cut: Option<(Slot, u64)>,
    ) -> (Index, Index) {
        let (mut slice, mut entry) = (Index::default(), Index::default());
        for &slot in order.iter().rev() {
            debug_assert!(self.spec.dims[slot] != Dim::Derived);
            let (mut at, mut extent) = (point.at[slot].clone() - self.origin[slot].clone(), extents.0[slot]);
            if let Some((_, part)) = cut.filter(|&(of, _)| of == slot) {
                let along = self.program.simplify(at);
                ((slice, at), extent) = (self.program.div_rem(&along, part), part);
            }
            entry = entry * extent as i64 + at;
        }
        (slice, self.program.simplify(entry))
    }

    /// Sends one or two parts of every fragment, and returns those parts of every wanted point.
    fn pass(&mut self, traffic: &Traffic, parts: &[Vec<Real>]) -> Vec<Vec<Real>> {
        let mut loaded: Vec<Option<Loaded>> = vec![None; traffic.reads.len()];
        for slice in 0..traffic.slices {
            if std::mem::replace(&mut self.shared_in_use, true) {
                self.program.barrier();
            }
            for (position, pointer, guard) in self.accesses(&traffic.writes, slice, &traffic.padding) {
                let values: Vec<_> = parts.iter().map(|part| self.program.float(part[position]).0).collect();
                self.program.store(pointer, &values, guard.guard());
            }
            // In place, other threads will store where this one has loaded.
            let fences = std::mem::take(&mut self.fences_loads);
            self.program.synchronise(if fences { Barrier::Device } else { Barrier::Shared });
            for (position, pointer, guard) in self.accesses(&traffic.reads, slice, &traffic.padding) {
                let unread =
                    if traffic.reads[position].guard == Truth::Always { Otherwise::Anything } else { Otherwise::Zero };
                let otherwise = loaded[position].map_or(unread, Otherwise::Keep);
                loaded[position] = Some(self.program.load(pointer, parts.len() as u32, guard.guard(), otherwise));
            }
        }
        self.shared_is_free = self.program.mark();
        let mut part = |index: u32| {
            loaded
                .iter()
                .map(|loaded| loaded.map_or(Real::ZERO, |loaded| self.program.component(loaded, index)))
                .collect()
        };
        (0..parts.len() as u32).map(&mut part).collect()
    }

    /// The cells that may lie in `slice`, with their positions in the list.
    fn accesses(&mut self, cells: &[Cell], slice: u64, padding: &Padding) -> Vec<(usize, Pointer, Truth)> {
        let mut accesses = Vec::new();
        for (position, cell) in cells.iter().enumerate() {
            let in_slice = self.program.equals(&cell.slice, slice);
            let guard = self.program.and(cell.guard, in_slice);
            if guard != Truth::Never {
                let entry = padding.apply(&mut self.program, &cell.entry);
                let index = self.program.lower(&entry.without_constant());
                accesses.push((position, Pointer::Shared { index, offset: entry.constant as u32 }, guard));
            }
        }
        accesses
    }
}
