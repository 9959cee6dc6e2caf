//! Which points belong to which workgroup and thread.
//!
//! A step works on the tile's *lines* along one slot. Its [`Deal`] cuts each line into `per_line` *shares*: share `s`
//! is the points `s`, `s + per_line`, and so on, which is what one butterfly reads. The shares of all lines are
//! numbered in the deal's order of slots, and thread `t` takes number `t`. If there are more shares than threads, it
//! takes another in each further *round*.
//!
//! Take 2 rows of 16 points, radix 4 and 4 threads. Then `per_line` is 4, and there are 8 shares, in two rounds:
//!
//! | Thread | Rows are contiguous in memory | | Columns are | |
//! |---|---|---|---|---|
//! | | round 0 | round 1 | round 0 | round 1 |
//! | 0 | row 0: 0 4 8 12 | row 1: 0 4 8 12 | row 0: 0 4 8 12 | row 0: 2 6 10 14 |
//! | 1 | row 0: 1 5 9 13 | row 1: 1 5 9 13 | row 1: 0 4 8 12 | row 1: 2 6 10 14 |
//! | 2 | row 0: 2 6 10 14 | row 1: 2 6 10 14 | row 0: 1 5 9 13 | row 0: 3 7 11 15 |
//! | 3 | row 0: 3 7 11 15 | row 1: 3 7 11 15 | row 1: 1 5 9 13 | row 1: 3 7 11 15 |
//!
//! Either way neighbouring threads get neighbours in memory, so their loads coalesce. The code holds each point once,
//! as an expression of `t`: on the left, point `k` of round `r` is row `r`, column `t + 4k`.

use smallvec::smallvec;

use super::generator::{Generator, Origin, Point};
use crate::formula::Op;
use crate::kernel::arguments::Argument;
use crate::kernel::ir::{Index, Program, Truth, Uint};
use crate::kernel::spec::{Deal, Dim, KernelSpec};
use crate::problem::{MAX_COUNT, Slot};

/// The coordinates of a tile's first point. Each of the `parts` has some slots of the grid, and the tile's number along
/// them. A part that gives a count has that many numbers, and those that are left over lie beyond its last slot's end.
pub fn take_apart(program: &mut Program, spec: &KernelSpec, parts: &[(&[Slot], Uint, Option<u64>)]) -> Origin {
    let mut origin: Origin = smallvec![Index::default(); spec.dims.len()];
    for &(slots, mut rest, mut count) in parts {
        for (position, &slot) in slots.iter().enumerate() {
            let (tiles, most_tiles) = (program.tiles(spec, slot), spec.tiles(slot, MAX_COUNT + 1));
            let is_last = position + 1 == slots.len();
            let tile = if is_last { rest } else { program.uint_op(Op::Remainder, rest, tiles) };
            let most = count.filter(|_| is_last).unwrap_or(most_tiles);
            origin[slot] = program.uniform(tile, most - 1) * spec.dims[slot].in_tile() as i64;
            (rest, count) = (program.uint_op(Op::Divide, rest, tiles), count.map(|count| count.div_ceil(most_tiles)));
        }
    }
    origin
}

impl Program {
    /// Along one slot of the grid.
    pub(super) fn tiles(&mut self, spec: &KernelSpec, slot: Slot) -> Uint {
        let Dim::Open { lanes } = spec.dims[slot] else { return self.uint(spec.tiles(slot, 0) as u32) };
        let count = self.argument(Argument::Count);
        let [spare, by] = [lanes - 1 + spec.margin(slot), lanes].map(|number| self.uint(number as u32));
        let rounded = self.uint_op(Op::Add, count, spare);
        self.uint_op(Op::Divide, rounded, by)
    }
}

impl Generator<'_> {
    /// The workgroup's number, counted from the first part of a dispatch that goes in several.
    pub(super) fn group(&mut self) -> Uint {
        let (group, first) = (self.program.group(), self.program.argument(Argument::FirstGroup));
        self.program.uint_op(Op::Add, group, first)
    }

    /// Deals the first `count` points of every line. A thread gets one share of a line in each round.
    pub(super) fn deal(&mut self, deal: &Deal, count: u64) -> Vec<Vec<Point>> {
        let threads = u64::from(self.spec.threads);
        let bundles = self.extents.lines(deal.slot) * deal.per_line / deal.bundle;
        let rounds = bundles.div_ceil(threads);
        // Equal rounds differ by constants only. Single points go out in full rounds, which keeps them aligned.
        let is_even = bundles.is_multiple_of(rounds) && count > deal.per_line;
        let per_round = if is_even { bundles / rounds } else { threads };
        let thread = self.program.thread(self.spec.threads);
        let round = |(first, member): (u64, u64)| {
            let dealt = per_round.min(bundles - first);
            let share = (self.program.clamp(&thread, dealt - 1) + first as i64) * deal.bundle as i64 + member as i64;
            let busy = self.program.less(&thread, dealt);
            let start = self.first_point(deal, share, busy);
            (0..count)
                .step_by(deal.per_line as usize)
                .map(|offset| self.later_point(&start, deal, offset, count))
                .collect()
        };
        let members = |first: u64| (0..deal.bundle).map(move |member| (first, member));
        (0..bundles).step_by(per_round as usize).flat_map(members).map(round).collect()
    }

    fn first_point(&mut self, deal: &Deal, mut share: Index, busy: Truth) -> Point {
        let mut at = self.origin.clone();
        for &slot in &deal.order {
            let (rest, coordinate) = self.program.div_rem(&share, deal.shares_along(slot, &self.extents));
            (share, at[slot]) = (rest, at[slot].clone() + coordinate);
        }
        Point { at, busy, exists: Truth::Always }
    }

    /// The last points of a line may run out before its threads do.
    fn later_point(&mut self, start: &Point, deal: &Deal, offset: u64, count: u64) -> Point {
        let origin = self.origin[deal.slot].clone();
        let place = start.at[deal.slot].clone() - origin.clone();
        let needed = self.program.less(&place, count - offset);
        let coordinate = origin + self.program.clamp(&place, count - offset - 1) + offset as i64;
        Point { busy: self.program.and(start.busy, needed), ..start.moved(deal.slot, coordinate) }
    }
}
