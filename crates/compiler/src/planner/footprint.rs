//! How a kernel's slots lie in the memory that it loads, or stores. These are its two *sides*, numbered 0 and 1.

use smallvec::SmallVec;

use super::segment::Segment;
use crate::algorithm::Item;
use crate::kernel::{Array, Dim, Map, Order, Step};

type Strides = SmallVec<[u64; 6]>;

/// As far apart as two addresses need to be to share nothing.
const SCATTERED: u64 = 128;

#[derive(Clone)]
pub struct Footprint {
    /// In bytes, without sign. Digits have those of their axis, weighted.
    pub strides: Strides,
    pub element_bytes: u64,
    /// The strides that the butterflies see, if they go to memory themselves.
    pub inner_strides: Strides,
    /// The accesses that they then make for each point, and the bytes of each.
    pub inner_accesses: u64,
    pub inner_bytes: u64,
    /// Of all slots that can be in a tile.
    pub order: Order,
}

/// The load's footprint and the store's.
pub fn footprints(segment: &Segment) -> [Footprint; 2] {
    let mut sides = [
        Footprint::new(segment.lead(0), segment.items.iter(), true),
        Footprint::new(segment.lead(1), segment.items.iter().rev(), false),
    ];
    let strides = sides.each_ref().map(|side| side.strides.clone());
    for (side, footprint) in sides.iter_mut().enumerate() {
        footprint.order = (0..segment.dims.len()).rev().filter(|&slot| segment.dims[slot] != Dim::Derived).collect();
        // A slot that does not move on this side goes where it does on the other.
        footprint
            .order
            .sort_by_key(|&slot| if strides[side][slot] > 0 { strides[side][slot] } else { strides[1 - side][slot] });
    }
    sides
}

impl Footprint {
    /// `items` run inwards from the memory.
    fn new<'a>(array: &Array, items: impl Iterator<Item = &'a Item>, loading: bool) -> Self {
        let real_bytes = array.number.bytes();
        let strides: Strides =
            array.strides.iter().map(|stride| stride.unsigned_abs().saturating_mul(real_bytes)).collect();
        let element_bytes = array.adjacent_bytes();
        let mut footprint = Self {
            inner_strides: strides.clone(),
            strides,
            element_bytes,
            inner_accesses: array.element_bytes() / element_bytes,
            inner_bytes: element_bytes,
            order: Order::new(),
        };
        let mut at_edge = true;
        for item in items {
            match (item, loading) {
                (Item::Step(Step::Read(remap)), true) | (Item::Step(Step::Write(remap)), false) => {
                    footprint.follow(remap.slot, &remap.map, at_edge, array.vector > 1);
                }
                (Item::Rader { slot, .. }, _) if at_edge => {
                    footprint.inner_strides[*slot] = footprint.inner_strides[*slot].max(SCATTERED)
                }
                _ => {}
            }
            at_edge &= item.transforms().is_none();
        }
        footprint
    }

    fn follow(&mut self, slot: usize, map: &Map, at_edge: bool, paired: bool) {
        if let Map::Digits(digits) = map {
            for digit in digits.iter().filter(|digit| self.strides[digit.slot] == 0).collect::<SmallVec<[_; 4]>>() {
                self.strides[digit.slot] = self.strides[slot].saturating_mul(digit.weight);
                self.inner_strides[digit.slot] = self.inner_strides[slot].saturating_mul(digit.weight);
            }
        } else if at_edge {
            let (spread, taps) = match map {
                Map::Neighbours if paired && self.inner_strides[slot] == self.inner_bytes => {
                    self.inner_bytes *= 2;
                    (2, 1)
                }
                Map::Neighbours | Map::Opposites => (2, 2),
                Map::EvensThenOdds => (2, 1),
                Map::Mirrored => (1, 2),
                _ => (1, 1),
            };
            self.inner_strides[slot] = self.inner_strides[slot].saturating_mul(spread);
            self.inner_accesses *= taps;
        }
    }

    /// For the step beside memory: its strides, its accesses for each point, and the bytes of each.
    pub fn seen_by(&self, step: &Step) -> (&[u64], u64, u64) {
        match step {
            Step::Regroup(_) => (&self.strides, 1, self.element_bytes),
            _ => (&self.inner_strides, self.inner_accesses, self.inner_bytes),
        }
    }

    /// How many contiguous bytes a tile of these extents has.
    pub fn run(&self, extents: &[u64]) -> u64 {
        self.order.iter().fold(self.element_bytes, |run, &slot| {
            if self.strides[slot] == run { run.saturating_mul(extents[slot]) } else { run }
        })
    }
}
