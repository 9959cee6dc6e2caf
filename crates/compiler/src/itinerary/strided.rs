//! A copy between a box of the host's memory and a buffer, which can be done in pieces.

use std::ops::Range;

use super::view::Memory;
use crate::problem::PerAxis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Loop {
    pub count: u64,
    pub host: i64,
    pub buffer: i64,
}

/// Offsets and steps are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strided {
    pub memory: Memory,
    host: i64,
    buffer: u64,
    run_bytes: u64,
    /// Outermost first. In the buffer they go upwards, and each steps over all that the later ones reach.
    loops: PerAxis<Loop>,
}

/// `count` runs of contiguous bytes, the first at these offsets.
#[derive(Clone, Copy, Debug)]
pub struct Runs {
    pub count: u64,
    pub bytes: u64,
    pub host: i64,
    pub host_step: i64,
    pub buffer: u64,
    pub buffer_step: u64,
}

impl Strided {
    /// The first run is at the offsets `host` and `buffer`. The loops come in any order and direction.
    pub(super) fn new(
        memory: Memory,
        [mut host, mut buffer]: [i64; 2],
        mut run_bytes: u64,
        loops: impl Iterator<Item = Loop>,
    ) -> Self {
        let mut rising = PerAxis::from_iter(loops.filter(|one| one.count > 1 && one.buffer != 0));
        for one in rising.iter_mut().filter(|one| one.buffer < 0) {
            let last = one.count as i64 - 1;
            (host, buffer) = (host + one.host * last, buffer + one.buffer * last);
            (one.host, one.buffer) = (-one.host, -one.buffer);
        }
        rising.sort_by_key(|one| one.buffer);
        let mut loops = PerAxis::<Loop>::new();
        for outer in rising {
            let continues = |count: u64, steps: [i64; 2]| {
                steps.map(|step| step.checked_mul(count as i64)) == [Some(outer.host), Some(outer.buffer)]
            };
            match loops.last_mut() {
                None if continues(run_bytes, [1, 1]) => run_bytes *= outer.count,
                Some(inner) if continues(inner.count, [inner.host, inner.buffer]) => inner.count *= outer.count,
                _ => loops.push(outer),
            }
        }
        loops.reverse();
        Self { memory, host, buffer: buffer as u64, run_bytes, loops }
    }

    pub fn bytes(&self) -> u64 {
        self.loops.iter().map(|one| one.count).product::<u64>() * self.run_bytes
    }

    /// Gives the runs that lie in `piece` of the buffer, cut at its ends.
    pub fn for_each(&self, piece: &Range<u64>, visit: &mut impl FnMut(Runs)) {
        self.walk(&self.loops, self.host, self.buffer, piece, visit);
    }

    fn walk(&self, loops: &[Loop], host: i64, buffer: u64, piece: &Range<u64>, visit: &mut impl FnMut(Runs)) {
        let Some((outer, inner)) = loops.split_first() else {
            let (start, end) = (buffer.max(piece.start), (buffer + self.run_bytes).min(piece.end));
            if start < end {
                let host = host + (start - buffer) as i64;
                visit(Runs { count: 1, bytes: end - start, host, host_step: 0, buffer: start, buffer_step: 0 });
            }
            return;
        };
        let step = outer.buffer as u64;
        let turns =
            piece.start.saturating_sub(buffer) / step..outer.count.min(piece.end.saturating_sub(buffer).div_ceil(step));
        let at = |turn: u64| (host + outer.host * turn as i64, buffer + step * turn);
        if inner.is_empty() && turns.end > turns.start + 2 {
            // Only the first and the last run can be cut.
            let ((host, buffer), count) = (at(turns.start + 1), turns.end - turns.start - 2);
            visit(Runs { count, bytes: self.run_bytes, host, host_step: outer.host, buffer, buffer_step: step });
            for (host, buffer) in [turns.start, turns.end - 1].map(at) {
                self.walk(inner, host, buffer, piece, visit);
            }
        } else {
            turns.map(at).for_each(|(host, buffer)| self.walk(inner, host, buffer, piece, visit));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_any_size_copy_each_byte_once_and_contiguous_loops_become_one_run() {
        // Rows 0 to 4 of a matrix of 3-byte numbers, backwards, and of each the columns 1 to 6 of 8.
        let loops = [Loop { count: 6, host: 3, buffer: 3 }, Loop { count: 5, host: 24, buffer: -20 }];
        let copy = Strided::new(Memory::Spare(0), [3, 80], 3, loops.into_iter());
        assert_eq!((copy.run_bytes, copy.loops.len(), copy.bytes()), (18, 1, 90));
        let expected = Vec::from_iter((0..100).map(|at| (at % 20 < 18).then_some((4 - at / 20) * 24 + 3 + at % 20)));
        for size in 1..=100 {
            let mut found = vec![None; 100];
            for piece in (0..100).step_by(size).map(|start| start..start + size as u64) {
                copy.for_each(&piece, &mut |runs| {
                    for (turn, byte) in (0..runs.count).flat_map(|turn| (0..runs.bytes).map(move |byte| (turn, byte))) {
                        let at = runs.buffer + turn * runs.buffer_step + byte;
                        let host = runs.host + turn as i64 * runs.host_step + byte as i64;
                        assert!(piece.contains(&at) && found[at as usize].replace(host).is_none());
                    }
                });
            }
            assert_eq!(found, expected, "in pieces of {size}");
        }
    }
}
