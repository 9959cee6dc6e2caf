//! A kernel without transforms: it loads a tile in the input's order, and stores it in the output's.
//!
//! Each thread takes short *runs* of neighbours, which move as vectors. If the two orders differ, the tile passes
//! through shared memory in between, so that both sides are coalesced. Its values keep their types and their bits on
//! that way.
//!
//! A store that fills only a part of a sector of memory is slow. So if the output's rows do not start at sectors, each
//! line of the tile is *skewed*: moved back to where one starts. With sectors of 8 points, rows of 1,001 and 64 lanes,
//! the second tile stores the points from 64 to 127 of row 0, from 63 to 126 of row 1, and so on to 57 in row 7. It
//! loads a *margin* of 8 more points, from 56 on.

use super::generator::{Generator, Point, Values};
use super::sums::Origin;
use crate::kernel::ir::{Index, Truth};
use crate::kernel::spec::{Deal, Mapping, Order, Step};

impl Generator<'_> {
    /// The points of the tiles at `origins` as the store's order deals them, their values, and that order.
    pub(super) fn load_tiles(&mut self, mapping: &Mapping, origins: &[Origin]) -> (Vec<Point>, Vec<Values>, Order) {
        // A remap moves a coordinate out of its slot's range, so each point then minds its own bounds.
        let has_remaps = !self.spec.steps.is_empty() || !mapping.overlaps.is_empty();
        let mut is_inside = Truth::Always;
        for (slot, first) in origins.iter().flat_map(|origin| origin.iter().enumerate()).filter(|_| !has_remaps) {
            let before = Some(-(self.spec.margin(slot) as i64)).filter(|&before| before < 0);
            for end in before.into_iter().chain([self.extents.0[slot] as i64 - 1]) {
                let is_within = self.is_within(slot, &(first.clone() + end));
                is_inside = self.program.and(is_inside, is_within);
            }
        }
        self.is_inside = Some(is_inside);

        let Mapping { orders, runs, skew, .. } = mapping;
        let mut stored = self.deal_runs(&orders[1], runs[1], origins);
        stored.iter_mut().filter(|_| *skew > 0).for_each(|point| self.skew(mapping, point));
        let values = match origins {
            [origin] if orders[0] != orders[1] => self.load_crosswise(mapping, origin, &stored),
            _ => self.load_points(mapping, &stored),
        };
        (stored, values, orders[1].clone())
    }

    fn skew(&mut self, mapping: &Mapping, point: &mut Point) {
        let (slot, strides) = (mapping.orders[1][0], &self.spec.operand(mapping.lead).strides);
        let others = (0..point.at.len()).filter(|&other| other != slot);
        let line = others
            .fold(Index::default(), |sum, other| sum + point.at[other].clone() * (strides[other] / strides[slot]));
        point.at[slot] = point.at[slot].clone() - self.program.residue(&line, mapping.skew);
    }

    fn load_points(&mut self, mapping: &Mapping, points: &[Point]) -> Vec<Values> {
        let sources = self.through(points, |step| matches!(step, Step::Read(_)));
        let sources = Vec::from_iter(sources.into_iter().map(|point| self.among_frames(&mapping.overlaps, point)));
        self.load_values(&sources)
    }

    /// Loads the tile with its margin in the input's order, and hands each thread the `wanted` points.
    fn load_crosswise(&mut self, mapping: &Mapping, origin: &Origin, wanted: &[Point]) -> Vec<Values> {
        let (Mapping { orders, runs, skew, .. }, extents, mut start) = (mapping, self.extents.clone(), origin.clone());
        start[orders[1][0]] = start[orders[1][0]].clone() - *skew as i64;
        self.extents.0[orders[1][0]] += skew;
        let loaded = self.deal_runs(&orders[0], runs[0], &[start]);
        let values = if let Some(count) = mapping.packed {
            self.pass_packed(orders, count, &loaded, wanted)
        } else {
            let values = self.load_points(mapping, &loaded);
            self.exchange_values((&loaded, &orders[0]), &values, wanted, &self.whole_lines(&orders[1]))
        };
        (self.extents, self.origin) = (extents, origin.clone());
        values
    }

    /// Where the points lie in the arrays that the kernel stores.
    pub(super) fn as_stored(&mut self, points: &[Point]) -> Vec<Point> {
        match self.spec.mapping {
            Some(_) => self.through(points, |step| matches!(step, Step::Write(_))),
            None => points.to_vec(),
        }
    }

    pub(super) fn whole_lines(&self, order: &Order) -> Deal {
        Deal::new(order[0], self.extents.0[order[0]], order)
    }

    fn deal_runs(&mut self, order: &Order, run: u64, origins: &[Origin]) -> Vec<Point> {
        let (slot, mut points) = (order[0], Vec::new());
        self.extents.0[slot] /= run;
        for origin in origins {
            self.origin.clone_from(origin);
            for first in self.deal(&self.whole_lines(order), self.extents.0[slot]).concat() {
                let start = origin[slot].clone() + (first.at[slot].clone() - origin[slot].clone()) * run as i64;
                points.extend((0..run as i64).map(|place| first.moved(slot, start.clone() + place)));
            }
        }
        self.extents.0[slot] *= run;
        points
    }

    /// Follows the remaps of one side.
    fn through(&mut self, points: &[Point], is_on_side: fn(&Step) -> bool) -> Vec<Point> {
        let (spec, mut points) = (self.spec, points.to_vec());
        if spec.steps.is_empty() && spec.mapping.as_ref().is_some_and(|mapping| mapping.overlaps.is_empty()) {
            return points;
        }
        for point in &mut points {
            for slot in 0..point.at.len() {
                let is_within = self.is_within(slot, &point.at[slot]);
                point.exists = self.program.and(point.exists, is_within);
            }
            for step in spec.steps.iter().filter(|step| is_on_side(step)) {
                let (Step::Read(remap) | Step::Write(remap)) = step else { unreachable!("a map has only remaps") };
                *point = self.follow(remap, point).0;
            }
        }
        points
    }
}
