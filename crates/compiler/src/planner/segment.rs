//! A *segment* is the part of a chain that one kernel computes, with its operands in place but no threads chosen yet.

use smallvec::SmallVec;

use super::placement::{Tensor, array_of};
use super::variant::Variant;
use crate::algorithm::{Item, is_derived, is_whole, spans_kernels};
use crate::format::Precision;
use crate::kernel::{Array, Dim, Factor, Map, Step};
use crate::problem::{INPUT, MAX_COUNT, OPEN, OUTPUT, PerOperand, Problem, Slot};

/// The slot `outer` continues `inner`, and takes it over.
pub type Merge = (Slot, Slot);

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub precision: Precision,
    /// With one lane each.
    pub dims: SmallVec<[Dim; 6]>,
    /// The input and the output stand for the tensors that it loads and stores.
    pub operands: PerOperand<Array>,
    pub items: Vec<Item>,
    /// The length of the open slot.
    pub count: u64,
    /// How much of that each item of the batch accounts for.
    pub count_per_item: u64,
    /// Loaded and stored, in that order.
    pub bytes: [f64; 2],
    /// Optional operands that this variant lacks. Slots merge only where these agree too, so that all variants do
    /// alike.
    absent: Vec<Array>,
}

impl Segment {
    pub fn new(problem: &Problem, variant: &Variant, items: &[Item], from: &Tensor, to: &Tensor) -> Self {
        let (before, after) = (&from.extents.0, &to.extents.0);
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
        let mut operands: PerOperand<_> = problem.operands.iter().map(|_| None).collect();
        (operands[INPUT], operands[OUTPUT]) = (Some(from.array.clone()), Some(to.array.clone()));
        let (mut kept, mut absent) = (Vec::new(), Vec::new());
        for item in items {
            if let Item::Step(Step::Multiply { factor: Factor::Operand { operand: id, .. }, .. }) = *item {
                let stride = |slot: Slot| if slot < problem.axes.len() { problem.stored(id, slot).stride } else { 0 };
                let array = array_of(problem, variant, id, (0..before.len()).map(stride));
                if problem.operand(id).is_optional() && !variant.optional.contains(id) {
                    absent.push(array);
                    continue;
                }
                operands[id] = Some(array);
            }
            kept.push(item.clone());
        }
        Self {
            precision: problem.working(),
            dims: (0..before.len()).map(dim).collect(),
            operands,
            items: kept,
            count: after[OPEN],
            count_per_item: 1,
            bytes: [from, to].map(Tensor::bytes),
            absent,
        }
    }

    /// Merges all slots that can be walked as one, so that tiles are full and aligned, and returns the merges.
    ///
    /// The row pass over 3 packed images of 100 rows then sees a batch of 300 rows. With 8 rows to a tile that is 38
    /// tiles, of which one is not full, in place of 39 with three such.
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
        self.operands.iter_mut().flatten().chain(&mut self.absent)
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
