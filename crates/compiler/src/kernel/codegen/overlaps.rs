//! Adds up overlapping frames. Each point of the signal gathers the frames that lie over it, so no two threads write
//! it.
//!
//! That happens twice. A tile of 8 frames with 1,024 points and a hop of 256 is *merged* into one frame of 2,816
//! points, which is a third of its size. Those frames have a hop of 2,048, and another kernel adds them up.

use super::generator::{Generator, Point, Values};
use crate::kernel::ir::Index;
use crate::kernel::spec::{Deal, Order};
use crate::problem::{Frames, Framing};

impl Generator<'_> {
    /// Gives the points of the tile's merged frame, and their sums.
    pub(super) fn merge(
        &mut self,
        frames: Frames,
        order: &Order,
        points: &[Point],
        mut terms: Vec<Values>,
    ) -> (Vec<Point>, Vec<Values>) {
        let (length, depth) = (frames.merged(frames.count).points, frames.depth());
        let (axis, slot) = (frames.framing.axis, frames.framing.frame_axis.expect("there are several frames"));
        for (point, terms) in points.iter().zip(&mut terms) {
            let is_frame = self.is_within(slot, &point.at[slot]);
            terms.iter_mut().for_each(|term| *term = self.program.zero_unless(is_frame, *term));
        }
        let (extents, first) = (self.extents.clone(), self.origin[slot].clone());
        (self.extents.0[axis], self.extents.0[slot]) = (length, 1);
        let merged = self.deal(&Deal::new(axis, length, order), length).concat();
        self.extents = extents;

        let (local, mut wanted) =
            (Frames { framing: Framing { length, start: 0, ..frames.framing }, ..frames }, Vec::new());
        for (point, back) in merged.iter().flat_map(|point| (0..depth).map(move |back| (point, back))) {
            let source = self.among_frames(&[local], point.moved(slot, back.into()));
            wanted.push(source.moved(slot, first.clone() + source.at[slot].clone()));
        }
        let deal = Deal::new(axis, frames.points, order);
        let gathered = self.exchange_values((points, order), &terms, &wanted, &deal);
        let number = self.program.div_rem(&first, frames.count).0;
        let sums = gathered.chunks(depth as usize).map(|terms| self.add_up(terms)).collect();
        (merged.iter().map(|point| point.moved(slot, number.clone())).collect(), sums)
    }

    /// From a point of the signal, and a count of frames back from the last that starts before it, to that frame's
    /// point.
    pub(super) fn among_frames(&mut self, overlaps: &[Frames], mut point: Point) -> Point {
        for frames @ &Frames { framing: Framing { axis, frame_axis, length, hop, start, .. }, count, points } in
            overlaps
        {
            let place = self.program.clamp(&point.at[axis], length - 1) - start;
            let (place, is_before) = self.program.piecewise(&place, 0, (0, 0), (1, 0));
            let last = if hop == 0 { Index::default() } else { self.program.div_rem(&place, hop).0 };
            let back = frame_axis.map_or(Index::default(), |slot| point.at[slot].clone());
            let (last, depth) = (self.program.clamp(&last, count - 1), frames.depth());
            let (back, last_start) = (self.program.clamp(&back, depth - 1), last.clone() * hop as i64);
            // Without the frames that come before, the rest fits 32 bits.
            let rest = self.program.simplify(place - last_start);
            let rest = self.program.clamp(&rest, points);
            let (frame, within) = (last - back.clone(), rest + back * hop as i64);
            let conditions = [
                self.program.not(is_before),
                self.program.within(&frame, 0..count),
                self.program.less(&within, points),
            ];
            point.exists = conditions.into_iter().fold(point.exists, |all, one| self.program.and(all, one));
            point.at[axis] = within;
            frame_axis.into_iter().for_each(|slot| point.at[slot] = frame.clone());
        }
        point
    }
}
