//! Adds up a kernel's results along some slots, in an order that is fixed, and without a running sum's error.
//!
//! The tiles along those slots are dealt to the workgroups that *share* the sum, like cards. A workgroup goes through
//! its tiles in a loop, and each thread adds the terms of its points to sums of its own. After the last lap, the lanes
//! of the tile are *folded* into one by a tree through shared memory.
//!
//! Take 1,000 frames, with 4 to a tile and 5 shares. Share 2 takes the tiles 2, 7, 12 and so on, in 50 laps. The thread
//! with bin 9 of lane 1 adds up that bin of the frames 9, 29, 49 and so on. The fold adds the four lanes, and another
//! kernel, in the same way, the five shares.
//!
//! Only the loop is a running sum. If it is long, it also adds up what each addition loses.
//!
//! An axis that the kernel transforms is all in the tile, and is folded like the lanes. A long one is summed along its
//! digits: the last by the fold, and the others by the loop.

use smallvec::SmallVec;

use super::generator::{Generator, Point, Values};
use crate::formula::Op;
use crate::kernel::ir::{Id, Index, Laps, Truth};
use crate::kernel::spec::{Deal, Dim, Map, Order, Remap, Step, Sum};

/// The coordinates of a tile's first point.
pub type Origin = SmallVec<[Index; 4]>;

/// Up to this many laps, a running sum is as good as the transform before it.
pub const LONGEST_PLAIN_SUM: u64 = 16;

/// How many lanes a thread adds in one stage of the fold.
const FOLD_RADIX: u64 = 16;

impl Generator<'_> {
    /// Opens the loop, if the kernel needs one. Gives the tiles of a lap, and makes the first the current one.
    pub(super) fn begin_laps(&mut self) -> (Option<Laps>, Vec<Origin>) {
        let (spec, count) = (self.spec, self.spec.laps());
        let Some(sum) = &spec.edges.sum else { return (None, vec![self.origin.clone()]) };
        let (laps, lap) = (count > 1).then(|| self.program.begin_loop(count)).unzip();
        // The lap before may still be reading.
        self.shared_in_use = laps.is_some();
        let (share, shares) =
            sum.share.map_or((Index::default(), 1), |slot| (self.origin[slot].clone(), spec.dims[slot].tiles(0)));
        let tiled = self.tiled_slots(sum);
        let origin = |turn: i64| {
            let mut origin = self.origin.clone();
            let mut rest = (lap.clone().unwrap_or_default() * sum.unroll as i64 + turn) * shares as i64 + share.clone();
            for (position, &slot) in tiled.iter().enumerate() {
                let (dim, mut tile) = (spec.dims[slot], rest.clone());
                // The last slot takes the tiles that are too many, and so they lie beyond its end.
                if position + 1 < tiled.len() {
                    (rest, tile) = self.program.div_rem(&rest, dim.tiles(0));
                }
                origin[slot] = tile * dim.in_tile() as i64;
            }
            origin
        };
        let origins = Vec::from_iter((0..sum.unroll as i64).map(origin));
        self.origin.clone_from(&origins[0]);
        (laps, origins)
    }

    fn tiled_slots(&self, sum: &Sum) -> Order {
        sum.slots.iter().copied().filter(|&slot| matches!(self.spec.dims[slot], Dim::Tiled { .. })).collect()
    }

    pub(super) fn sums_long_axis(&self) -> bool {
        self.spec.edges.sum.iter().flat_map(|sum| &sum.slots).any(|&slot| self.spec.dims[slot] == Dim::Derived)
    }

    /// A point of the digits may stand for none, one or two of the long axis. Gives it the sum of their terms.
    fn back_to_digits(&mut self, points: Vec<Point>, terms: Vec<Values>) -> (Vec<Point>, Vec<Values>) {
        let mut all = Vec::from_iter(points.into_iter().zip(terms));
        for (point, terms) in &mut all {
            let exists = std::mem::replace(&mut point.exists, Truth::Always);
            terms.iter_mut().for_each(|term| *term = self.program.zero_unless(exists, *term));
            let long = point.at.iter_mut().zip(&self.spec.dims).filter(|(_, dim)| **dim == Dim::Derived);
            long.for_each(|(at, _)| *at = Index::default());
        }
        let add = |same: &[(Point, Values)]| {
            (same[0].0.clone(), self.add_up(&Vec::from_iter(same.iter().map(|(_, terms)| terms.clone()))))
        };
        all.chunk_by(|(a, _), (b, _)| (&a.at, a.busy) == (&b.at, b.busy)).map(add).unzip()
    }

    /// Takes the terms of each tile of the lap in turn, and closes the loop. Gives the points that have whole sums.
    pub(super) fn sum(
        &mut self,
        sum: &Sum,
        (laps, origins): (Option<Laps>, &[Origin]),
        order: &Order,
        mut points: Vec<Point>,
        mut terms: Vec<Values>,
    ) -> (Vec<Point>, Vec<Values>) {
        if self.sums_long_axis() {
            (points, terms) = self.back_to_digits(points, terms);
        }
        // A sum of a single tile leaves nothing for the other shares.
        let has_tile = match sum.share.filter(|_| self.tiled_slots(sum).is_empty()) {
            Some(share) => self.program.equals(&self.origin[share], 0),
            None => Truth::Always,
        };
        for (point, terms) in points.iter().zip(&mut terms) {
            let is_term = sum.slots.iter().fold(has_tile, |so_far, &slot| {
                let is_within = self.is_within(slot, &point.at[slot]);
                self.program.and(so_far, is_within)
            });
            terms.iter_mut().for_each(|term| *term = self.program.zero_unless(is_term, *term));
        }
        let per_tile = points.len() / origins.len();
        let of_lap = |first: usize| self.add_up(&Vec::from_iter(terms[first..].iter().step_by(per_tile).cloned()));
        let mut sums = Vec::from_iter((0..per_tile).map(of_lap));
        if let Some(laps) = laps {
            self.accumulate(laps, &mut sums);
        }

        points.truncate(per_tile);
        self.origin.clone_from(&origins[0]);
        for &slot in &sum.slots {
            let first = std::mem::take(&mut self.origin[slot]);
            points.iter_mut().for_each(|point| point.at[slot] = point.at[slot].clone() - first.clone());
        }
        for &slot in &sum.slots {
            while self.extents.0[slot] > 1 {
                let lanes = self.extents.0[slot];
                let deal = Deal::new(slot, lanes.div_ceil(FOLD_RADIX), order);
                let shares = self.deal(&deal, lanes);
                let mut gathered = self.exchange_values((&points, order), &sums, &shares.concat(), &deal).into_iter();
                let mut of_share = |share: &Vec<Point>| {
                    // The last lanes run out before the threads do.
                    let own = |point: &Point| if point.busy == share[0].busy { Truth::Always } else { point.busy };
                    let mut lanes = Vec::from_iter(gathered.by_ref().take(share.len()));
                    for (point, values) in share.iter().zip(&mut lanes) {
                        values.iter_mut().for_each(|value| *value = self.program.zero_unless(own(point), *value));
                    }
                    self.add_up(&lanes)
                };
                sums = shares.iter().map(&mut of_share).collect();
                points = shares.iter().map(|share| self.along_long_axes(&share[0])).collect();
                self.extents.0[slot] = deal.per_line;
            }
        }
        (points, sums)
    }

    /// A deal knows only digits. A long axis that shares its kernel with a fold is nothing more than those.
    fn along_long_axes(&mut self, point: &Point) -> Point {
        let spec = self.spec;
        spec.steps.iter().fold(point.clone(), |point, step| match step {
            Step::Write(remap @ Remap { map: Map::Digits(_), .. }) if spec.dims[remap.slot] == Dim::Derived => {
                self.follow(remap, &point).0
            }
            _ => point,
        })
    }

    /// In pairs.
    pub(super) fn add_up(&mut self, list: &[Values]) -> Values {
        if let [only] = list {
            return only.clone();
        }
        let (first, second) = list.split_at(list.len() / 2);
        let (first, second) = (self.add_up(first), self.add_up(second));
        first.into_iter().zip(second).map(|(a, b)| self.program.exact_op(Op::Add, &[a, b])).collect()
    }

    /// Replaces each term of a lap with its sum over all laps.
    fn accumulate(&mut self, laps: Laps, terms: &mut [Values]) {
        let (is_long, program) = (self.spec.laps() > LONGEST_PLAIN_SUM, &mut self.program);
        let mut add = |&term: &Id| {
            let [sum, lost] = [(); 2].map(|()| program.variable(program.type_of(term)));
            let old = program.get(sum);
            let new = program.exact_op(Op::Add, &[old, term]);
            if is_long {
                // Exact if the sum is the larger. If the term is, the error is no more than the term's own.
                let gained = program.exact_op(Op::Subtract, &[new, old]);
                let losses = [program.get(lost), program.exact_op(Op::Subtract, &[term, gained])];
                let losses = program.exact_op(Op::Add, &losses);
                program.set(lost, losses);
            }
            program.set(sum, new);
            (sum, lost)
        };
        let variables = Vec::from_iter(terms.iter().flatten().map(&mut add));
        program.end_loop(laps);
        for (term, (sum, lost)) in terms.iter_mut().flatten().zip(variables) {
            *term = program.get(sum);
            if is_long {
                // An infinite sum has lost NaN.
                let lost = program.get(lost);
                let mended = program.exact_op(Op::Add, &[*term, lost]);
                let is_nan = program.exact_op(Op::IsNan, &[mended]);
                *term = program.op(Op::Select, &[is_nan, *term, mended]);
            }
        }
    }
}
