//! One kernel of a chain, with its arrays in place but its threads not yet chosen.

use smallvec::SmallVec;

use super::placement::{Placer, Rest};
use crate::kernel::{Array, Dim, Factor, Map, Precision, Slot, Step, argument};
use crate::transform::algorithm::{Item, spans_kernels};
use crate::transform::job::{MAX_COUNT, OPEN, Side};

/// The slot `outer` continues `inner`, and takes it over.
pub type Merge = (Slot, Slot);

#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub precision: Precision,
    /// With one lane each.
    pub dims: SmallVec<[Dim; 6]>,
    pub load: Array,
    pub items: Vec<Item>,
    pub store: Array,
    /// The length of the open slot.
    pub count: u64,
    /// How much of that each item of the batch accounts for.
    pub count_per_item: u64,
    /// Loaded and stored, in that order.
    pub bytes: [f64; 2],
    /// Strides that merged slots must agree on, though this variant of the kernel may not use them.
    unused_window: Option<Array>,
}

/// Whether the kernel `items` holds all of `slot`.
pub fn is_whole(items: &[Item], slot: Slot) -> bool {
    items.iter().any(|item| item.touches(slot)) && !is_derived(items, slot)
}

fn is_derived(items: &[Item], slot: Slot) -> bool {
    items.iter().filter_map(Item::remap).any(|remap| remap.slot == slot && spans_kernels(remap, items))
}

impl Draft {
    pub fn new(placer: &Placer, items: &[Item], from: &Rest, to: &Rest, is_first: bool) -> Self {
        let (before, after) = (&from.shape.extents.0, &to.shape.extents.0);
        // A kernel that starts from a long axis sees its digits from the first.
        let mut lens = before.clone();
        for item in items {
            if let Item::Step(Step::Read(remap)) = item
                && let Map::Digits(digits) = &remap.map
                && spans_kernels(remap, items)
            {
                digits.iter().for_each(|digit| lens[digit.slot] = digit.len);
            }
        }
        let dim = |slot: Slot| match lens[slot] {
            _ if slot == OPEN => Dim::Open { lanes: 1 },
            _ if is_derived(items, slot) => Dim::Derived,
            len if len == 1 || is_whole(items, slot) => Dim::Whole { len },
            len => Dim::Tiled { len, lanes: 1 },
        };
        let array_of = |side: Side| {
            let stride = |slot: Slot| placer.job.axes.get(slot).map_or(0, |axis| axis.on(side).stride);
            placer.callers_array(side, (0..before.len()).map(stride))
        };
        let multiply = |side: Side, conjugate, remap| {
            let argument = if side == Side::Filter { argument::FILTER } else { argument::WINDOW };
            Item::Step(Step::Multiply { factor: Factor::Array { argument, array: array_of(side), remap }, conjugate })
        };
        let resolve = |item: &Item| match item.clone() {
            Item::Multiply { side, conjugate, remap } => multiply(side, conjugate, remap),
            other => other,
        };
        let window = (is_first && placer.variant.window).then(|| multiply(Side::Window, false, None));
        Self {
            precision: placer.job.working(),
            dims: (0..before.len()).map(dim).collect(),
            load: from.array.clone(),
            items: window.into_iter().chain(items.iter().map(resolve)).collect(),
            store: to.array.clone(),
            count: after[OPEN],
            count_per_item: 1,
            bytes: [from, to].map(|rest| rest.shape.extents.points() as f64 * rest.shape.element.bytes() as f64),
            unused_window: is_first.then(|| array_of(Side::Window)),
        }
    }

    /// Merges all slots that can be walked as one, so that tiles are full and aligned, and returns the merges.
    pub fn merge_all(&mut self) -> Vec<Merge> {
        let slots = self.dims.len();
        let mut merges = Vec::new();
        while let Some(merge) =
            (0..slots * slots).map(|pair| (pair / slots, pair % slots)).find(|&merge| self.try_merge(merge))
        {
            merges.push(merge);
        }
        merges
    }

    pub fn try_merge(&mut self, (outer, inner): Merge) -> bool {
        let Dim::Tiled { len: inner_len, .. } = self.dims[inner] else { return false };
        let merged = match self.dims[outer] {
            Dim::Tiled { len, lanes } if len * inner_len <= MAX_COUNT => Dim::Tiled { len: len * inner_len, lanes },
            open @ Dim::Open { .. } if self.count_per_item * inner_len <= MAX_COUNT => open,
            _ => return false,
        };
        let continues =
            |array: &mut Array| array.strides[inner].checked_mul(inner_len as i64) == Some(array.strides[outer]);
        if outer == inner || self.is_digit(outer) || self.is_digit(inner) || !self.arrays().all(continues) {
            return false;
        }
        self.arrays().for_each(|array| array.strides[outer] = std::mem::take(&mut array.strides[inner]));
        (self.dims[outer], self.dims[inner]) = (merged, Dim::Whole { len: 1 });
        for item in &mut self.items {
            let Item::Step(Step::RealBins(axes)) = item else { continue };
            for axis in axes {
                if axis.slot == outer {
                    axis.weight *= inner_len;
                } else if axis.slot == inner {
                    (axis.slot, axis.len) = (outer, axis.len.or(Some(inner_len / axis.weight)));
                }
            }
        }
        if outer == OPEN {
            self.count *= inner_len;
            self.count_per_item *= inner_len;
        }
        true
    }

    /// Whether a step needs the slot's own coordinate.
    fn is_digit(&self, slot: Slot) -> bool {
        self.items.iter().any(|item| match (item, item.remap().map(|remap| &remap.map)) {
            (_, Some(Map::Digits(digits)))
            | (Item::Step(Step::Multiply { factor: Factor::Twiddle { later: digits, .. }, .. }), _) => {
                digits.iter().any(|digit| digit.slot == slot)
            }
            _ => false,
        })
    }

    fn arrays(&mut self) -> impl Iterator<Item = &mut Array> {
        let factors = self.items.iter_mut().filter_map(|item| match item {
            Item::Step(Step::Multiply { factor: Factor::Array { array, .. }, .. }) => Some(array),
            _ => None,
        });
        [&mut self.load, &mut self.store].into_iter().chain(&mut self.unused_window).chain(factors)
    }

    /// How many points a slot that is shared out among workgroups has.
    pub fn grid_len(&self, slot: Slot) -> Option<u64> {
        match self.dims[slot] {
            Dim::Tiled { len, .. } => Some(len),
            Dim::Open { .. } => Some(self.count),
            Dim::Whole { .. } | Dim::Derived => None,
        }
    }
}
