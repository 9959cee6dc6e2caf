//! A map from disjoint byte ranges to values.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

pub type Ranges = SmallVec<[Range<u64>; 2]>;

#[derive(Default)]
pub struct Intervals<V> {
    /// Start to end and value.
    entries: BTreeMap<u64, (u64, V)>,
}

impl<V: Clone> Intervals<V> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The entries that share bytes with `range`, clipped to it, last first.
    pub fn overlapping(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, &V)> {
        self.entries
            .range(..range.end)
            .rev()
            .map(move |(&start, (end, value))| (start.max(range.start)..(*end).min(range.end), value))
            .take_while(|(shared, _)| !shared.is_empty())
    }

    /// The parts of `range` that no entry covers.
    pub fn gaps(&self, range: Range<u64>) -> Ranges {
        let mut gaps = Ranges::new();
        let mut end = range.end;
        for (covered, _) in self.overlapping(range.clone()) {
            gaps.push(covered.end..end);
            end = covered.start;
        }
        gaps.push(range.start..end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }

    /// Uncovers `range`, and returns how many of its bytes were covered.
    pub fn remove(&mut self, range: Range<u64>) -> u64 {
        self.split_at(range.start);
        self.split_at(range.end);
        let mut removed = 0;
        while let Some((&start, &(end, _))) = self.entries.range(range.clone()).next() {
            self.entries.remove(&start);
            removed += end - start;
        }
        removed
    }

    pub fn set(&mut self, range: Range<u64>, value: V) {
        if let Some(exact) = self.entries.get_mut(&range.start).filter(|(end, _)| *end == range.end) {
            exact.1 = value;
        } else if !range.is_empty() {
            self.remove(range.clone());
            self.entries.insert(range.start, (range.end, value));
        }
    }

    /// Changes the value of every byte in `range`; uncovered bytes start from the default. Entries that come out equal
    /// are joined, so a range that was set in many pieces does not stay slow to change.
    pub fn update(&mut self, range: Range<u64>, change: impl Fn(&mut V))
    where
        V: Default + PartialEq,
    {
        if let Some((_, exact)) = self.entries.get_mut(&range.start).filter(|(end, _)| *end == range.end) {
            return change(exact);
        }
        self.split_at(range.start);
        self.split_at(range.end);
        for gap in self.gaps(range.clone()) {
            self.entries.insert(gap.start, (gap.end, V::default()));
        }
        let mut absorbed = Vec::new();
        let mut run: Option<&mut (u64, V)> = None;
        for (&start, entry) in self.entries.range_mut(range) {
            change(&mut entry.1);
            match &mut run {
                Some(run) if run.1 == entry.1 => {
                    run.0 = entry.0;
                    absorbed.push(start);
                }
                _ => run = Some(entry),
            }
        }
        absorbed.iter().for_each(|start| _ = self.entries.remove(start));
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Range<u64>, &mut V) -> bool) {
        self.entries.retain(|&start, (end, value)| keep(start..*end, value));
    }

    /// As `retain`, for the entries that share bytes with `range`.
    pub fn retain_around(&mut self, range: Range<u64>, mut keep: impl FnMut(Range<u64>, &mut V) -> bool) {
        let mut leaving = Vec::new();
        let around = self.entries.range_mut(..range.end).rev().take_while(|(_, (end, _))| *end > range.start);
        for (&start, (end, value)) in around {
            leaving.extend((!keep(start..*end, value)).then_some(start));
        }
        leaving.iter().for_each(|start| _ = self.entries.remove(start));
    }

    fn split_at(&mut self, point: u64) {
        if let Some((_, (end, value))) =
            self.entries.range_mut(..point).next_back().filter(|(_, (end, _))| *end > point)
        {
            let upper = (std::mem::replace(end, point), value.clone());
            self.entries.insert(point, upper);
        }
    }
}

impl Intervals<()> {
    /// Neighbours are joined, so it takes one entry.
    pub fn covers(&self, range: Range<u64>) -> bool {
        range.is_empty()
            || self.entries.range(..=range.start).next_back().is_some_and(|(_, (end, ()))| *end >= range.end)
    }

    /// Covers `range`, joining it with the entries that it touches.
    pub fn cover(&mut self, range: Range<u64>) {
        if self.covers(range.clone()) {
            return;
        }
        let around = |point: u64| self.entries.range(..=point).next_back().filter(|(_, (end, ()))| *end >= point);
        let start = around(range.start).map_or(range.start, |(&start, _)| start);
        let end = around(range.end).map_or(range.end, |(_, &(end, ()))| end);
        self.set(start..end, ());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_a_value_per_byte() {
        let mut intervals = Intervals::<u32>::default();
        let mut model = [None; 64];
        let mut state = 1u64;
        let mut random = |limit: u64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) % limit
        };
        for step in 0..4000 {
            let start = random(64);
            let range = start..start + random(65 - start);
            let bytes = &mut model[range.start as usize..range.end as usize];
            let uncovered: u64 = intervals.gaps(range.clone()).iter().map(|gap| gap.end - gap.start).sum();
            assert_eq!(uncovered as usize, bytes.iter().filter(|byte| byte.is_none()).count());
            match random(3) {
                0 => {
                    intervals.set(range, step);
                    bytes.fill(Some(step));
                }
                1 => {
                    intervals.update(range, |value| *value += 1);
                    bytes.iter_mut().for_each(|byte| *byte = Some(byte.unwrap_or(0) + 1));
                }
                _ => {
                    assert_eq!(intervals.remove(range) as usize, bytes.iter().flatten().count());
                    bytes.fill(None);
                }
            }
            for (byte, expected) in (0..).zip(model) {
                assert_eq!(intervals.overlapping(byte..byte + 1).next().map(|(_, value)| *value), expected);
            }
        }
    }

    #[test]
    fn updating_joins_what_comes_out_equal() {
        let mut intervals = Intervals::default();
        (0..100).for_each(|piece| intervals.set(2 * piece..2 * piece + 1, piece));
        intervals.update(0..200, |value| *value = 7);
        assert_eq!(Vec::from_iter(intervals.overlapping(0..300)), [(0..200, &7)]);
    }

    #[test]
    fn covering_joins_neighbours() {
        let mut covered = Intervals::default();
        for range in [0..4, 8..12, 20..24, 4..8] {
            covered.cover(range);
        }
        assert_eq!(covered.len(), 2);
        assert_eq!(covered.gaps(0..30).as_slice(), [24..30, 12..20]);
    }
}
