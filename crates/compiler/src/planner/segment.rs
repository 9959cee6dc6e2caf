//! A *segment* is the part of a chain that one kernel computes, with its operands in place but no threads chosen yet.

use std::sync::Arc;

use smallvec::SmallVec;

use super::placement::{Place, Tensor, array_of};
use super::variant::Variant;
use crate::algorithm::{Decomposition, Item, is_derived, is_whole, spans_kernels};
use crate::format::Precision;
use crate::formula::Formula;
use crate::kernel::{Array, Dim, Edges, Factor, Map, Order, Remap, Step, Sum};
use crate::problem::{
    Frames, INPUT, Kind, MAX_COUNT, OPEN, OUTPUT, OperandId, PerAxis, PerOperand, Problem, Slot, present,
};

/// The slot `outer` continues `inner`, and takes it over.
pub type Merge = (Slot, Slot);

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub precision: Precision,
    /// With one lane each.
    pub dims: SmallVec<[Dim; 6]>,
    /// The input and the output stand for the tensors that it loads and stores. One without a place only gives a shape.
    pub operands: PerOperand<Array>,
    pub places: PerOperand<Place>,
    pub positions: PerAxis<Option<Slot>>,
    pub edges: Edges,
    pub items: Vec<Item>,
    /// Only for a kernel without transforms: the frames that it adds up, if any.
    pub overlaps: Option<Vec<Frames>>,
    pub copies_bits: bool,
    /// The length of the open slot.
    pub count: u64,
    /// How much of that each item of the batch accounts for.
    pub count_per_item: u64,
    /// These two are for the load and the store: the bytes of all arrays, and the array that has most of them.
    pub bytes: [f64; 2],
    pub leads: [OperandId; 2],
    /// At the side that has more.
    pub points: f64,
    /// If it is a leg: the slots along which its parcels lie, fastest first. All legs must see those alike.
    pub parcel: Order,
    /// Optional operands that this variant lacks. Slots merge only where these agree too, so that all variants do
    /// alike.
    absent: Vec<Array>,
}

/// What a segment's kernel is to do, and between which tensors.
pub struct Task<'a> {
    pub items: &'a [Item],
    pub ends: [&'a Tensor; 2],
    /// Whether it is the first kernel of the chain, and whether it is the last.
    pub is_outermost: [bool; 2],
    pub decomposition: &'a Decomposition,
    /// The axis of which each slot is a digit.
    pub axis_of: &'a [Slot],
}

impl Segment {
    pub fn new(problem: &Problem, variant: &Variant, task: &Task) -> Self {
        let &Task { items, ends: [from, to], is_outermost: [is_first, is_last], decomposition, axis_of } = task;
        let (&Decomposition { shares, merged, .. }, formulas) = (decomposition, &problem.formulas);
        let is_map = problem.kind == Kind::Map;
        // A kernel that starts from a long axis sees its digits from the first.
        let mut lens = from.extents.0.clone();
        for item in items {
            match item {
                Item::Step(Step::Read(remap)) if is_map => lens[remap.slot] = remap.inner,
                Item::Step(Step::Read(remap @ Remap { map: Map::Digits(digits), .. }))
                    if spans_kernels(remap, items) =>
                {
                    digits.iter().for_each(|digit| lens[digit.slot] = digit.len)
                }
                _ => {}
            }
        }
        let dim = |slot: Slot| match lens[slot] {
            _ if is_derived(items, slot) => Dim::Derived,
            len if is_whole(items, slot) && !is_map => Dim::Whole { len },
            len => shared_out(slot, len),
        };
        let is_given = |id: OperandId| !problem.operand(id).is_optional || variant.optional.contains(id);
        let windowed = formulas.windowed_load.as_ref().filter(|formula| formula.reads().all(is_given));
        let load = windowed.or(formulas.load.as_ref()).filter(|_| is_first).cloned();
        let mut edges = Edges { load, terms: None, merged: None, sum: None, store: None, target: OUTPUT };
        match &formulas.sum {
            _ if !is_last => {}
            None => edges.store = formulas.store.clone().filter(|store| !store.stores.is_empty()),
            Some(sum) if !sum.frames.is_empty() => {
                edges.terms = Some(sum.terms.clone());
                edges.merged =
                    problem.overlaps().pop().filter(|_| merged > 1).map(|all| Frames { count: merged, ..all });
            }
            Some(sum) => {
                let is_summed = |slot: &Slot| problem.summed().any(|axis| axis == axis_of[*slot]);
                let digits = (problem.axes.len()..lens.len()).filter(is_summed);
                (edges.terms, edges.sum) = (Some(sum.terms.clone()), Some(summing(problem.summed().chain(digits))));
                edges.store = formulas.store.clone().filter(|_| shares == 1);
            }
        }
        if is_last && to.place != Place::Operand(OUTPUT) {
            edges.target = problem.operands.len();
        }

        let mut segment = Self::between(problem, variant, [from, to], (0..lens.len()).map(dim).collect(), edges, items);
        segment.overlaps = is_map.then(Vec::new);
        segment.precision = if is_map { Precision::F32 } else { problem.working };
        let absent = present(&problem.operands).map(|(id, _)| id).filter(|&id| is_first && !is_given(id));
        segment.absent = absent.map(|id| array_along(problem, variant, id, lens.len())).collect();
        if is_last && shares > 1 {
            segment.share_sums(shares);
        }
        segment
    }

    /// The kernel that adds up the partial sums or the frames in `from`, and finishes the store formula.
    pub fn of_totals(problem: &Problem, variant: &Variant, from: &Tensor, merged: u64) -> Self {
        let overlaps = Vec::from_iter(problem.overlaps().into_iter().map(|frames| frames.merged(merged)));
        let mut extents = from.extents.clone();
        for frames in &overlaps {
            extents.0[frames.framing.axis] = frames.framing.length;
            frames.framing.frame_axis.into_iter().for_each(|slot| extents.0[slot] = frames.depth());
        }
        let dims = extents.0.iter().enumerate().map(|(slot, &len)| shared_out(slot, len)).collect();
        let sum = Some(summing(problem.summed().filter(|&slot| extents.0[slot] > 1)));
        let edges =
            Edges { load: None, terms: None, merged: None, sum, store: problem.formulas.store.clone(), target: OUTPUT };
        let to = Tensor {
            place: Place::Operand(OUTPUT),
            array: array_along(problem, variant, OUTPUT, extents.0.len()),
            extents,
        };
        let segment = Self::between(problem, variant, [from, &to], dims, edges, &[]);
        Self { precision: Precision::F32, overlaps: Some(overlaps), ..segment }
    }

    /// Finds the operands that the edges and the items use.
    fn between(
        problem: &Problem,
        variant: &Variant,
        [from, to]: [&Tensor; 2],
        dims: SmallVec<[Dim; 6]>,
        edges: Edges,
        items: &[Item],
    ) -> Self {
        let (Edges { load, terms, store, target, .. }, slots) = (&edges, dims.len());
        let mut operands = PerOperand::from_elem(None, problem.operands.len().max(target + 1));
        let mut places = PerOperand::from_elem(None, operands.len());
        (operands[INPUT], operands[*target]) = (Some(from.array.clone()), Some(to.array.clone()));
        let loaded = load.as_ref().map_or(vec![INPUT], |load| load.reads().collect());
        let carries = edges.stores_target();
        let stored = Vec::from_iter(
            carries.then_some(*target).into_iter().chain(terms.iter().chain(store).flat_map(|of| of.operands())),
        );
        for id in loaded.iter().chain(&stored).copied().chain(applied(items).flat_map(|formula| formula.operands())) {
            operands[id].get_or_insert_with(|| array_along(problem, variant, id, slots));
            let tensor = [(INPUT, from), (*target, to)].into_iter().find(|(end, _)| *end == id);
            places[id] = Some(tensor.map_or(Place::Operand(id), |(_, tensor)| tensor.place));
        }

        let mut before_sums = to.extents.clone();
        for &slot in edges.sum.iter().flat_map(|sum| &sum.slots) {
            before_sums.0[slot] = dims[slot].tiles(0) * dims[slot].in_tile();
        }
        let bytes_of = |side: usize, id: OperandId| {
            let (array, extents) = (operands[id].as_ref().expect("it was added"), [&from.extents, &before_sums][side]);
            let moving = extents.0.iter().zip(&array.strides).filter(|(_, stride)| **stride != 0);
            match id {
                INPUT => from.bytes(),
                _ if id == *target && carries => to.bytes(),
                _ => moving.map(|(&extent, _)| extent as f64).product::<f64>() * array.element_bytes() as f64,
            }
        };
        // All variants choose alike, and the first wins a tie.
        let lead = |side: usize, ids: &[OperandId]| {
            let always = ids.iter().rev().filter(|&&id| id == *target || !problem.operand(id).is_optional);
            always
                .max_by(|&&a, &&b| bytes_of(side, a).total_cmp(&bytes_of(side, b)))
                .map_or([INPUT, *target][side], |&id| id)
        };
        let formulas = edges.formulas().chain(applied(items));
        let indexed = formulas.fold(0, |bits, formula| bits | formula.work.positions);
        let indexed_axes = 0..(u32::BITS - indexed.leading_zeros()) as usize;
        Self {
            precision: problem.working,
            positions: indexed_axes.map(|axis| problem.slots[axis].filter(|_| indexed >> axis & 1 == 1)).collect(),
            items: items.to_vec(),
            overlaps: None,
            copies_bits: problem.formulas.copies_bits,
            count: to.extents.0[OPEN],
            count_per_item: 1,
            bytes: [(0, &loaded), (1, &stored)].map(|(side, ids)| ids.iter().map(|&id| bytes_of(side, id)).sum()),
            leads: [lead(0, &loaded), lead(1, &stored)],
            points: from.extents.points().max(before_sums.points()) as f64,
            parcel: Order::new(),
            absent: Vec::new(),
            dims,
            operands,
            places,
            edges,
        }
    }

    /// Adds the slot of the shares. The partial sums have them in the place of the first summed slot.
    fn share_sums(&mut self, shares: u64) {
        let share = self.dims.len();
        self.dims.push(Dim::Tiled { len: shares, lanes: 1 });
        self.arrays().for_each(|array| array.strides.push(0));
        let sum = self.edges.sum.as_mut().expect("only a sum is shared");
        sum.share = Some(share);
        self.operands[self.edges.target].as_mut().expect("it stores partial sums").strides.swap(sum.slots[0], share);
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
        let is_of_parcel = self.parcel.contains(&outer) || self.parcel.contains(&inner);
        let are_alike = outer != inner && self.is_summed(outer) == self.is_summed(inner) && !is_of_parcel;
        if !are_alike || self.is_counted(outer) || self.is_counted(inner) || !self.arrays().all(continues) {
            return false;
        }
        self.arrays().for_each(|array| array.strides[outer] = std::mem::take(&mut array.strides[inner]));
        (self.dims[outer], self.dims[inner]) = (merged, Dim::Whole { len: 1 });
        self.edges.sum.iter_mut().for_each(|sum| sum.slots.retain(|slot| *slot != inner));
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

    pub fn is_summed(&self, slot: Slot) -> bool {
        self.edges.sum.as_ref().is_some_and(|sum| sum.slots.contains(&slot))
    }

    /// Whether the kernel needs the slot's own coordinate.
    pub fn is_counted(&self, slot: Slot) -> bool {
        let is_digit = self.items.iter().any(|item| match (item, item.remap().map(|remap| &remap.map)) {
            (_, Some(Map::Digits(digits)))
            | (Item::Step(Step::Multiply { factor: Factor::Twiddle { later: digits, .. }, .. }), _) => {
                digits.iter().any(|digit| digit.slot == slot)
            }
            _ => item.touches(slot),
        });
        let framed = self.operands.iter().flatten().flat_map(|array| array.frames.iter().map(|(frames, _)| frames));
        let mut framings =
            framed.chain(self.overlaps.iter().flatten()).chain(&self.edges.merged).map(|frames| frames.framing);
        is_digit
            || framings.any(|framing| framing.axis == slot || framing.frame_axis == Some(slot))
            || self.positions.contains(&Some(slot))
            || self.edges.sum.as_ref().is_some_and(|sum| sum.share == Some(slot))
    }

    fn arrays(&mut self) -> impl Iterator<Item = &mut Array> {
        self.operands.iter_mut().flatten().chain(&mut self.absent)
    }

    pub fn operand(&self, id: OperandId) -> &Array {
        self.operands[id].as_ref().expect("the segment has this operand")
    }

    pub fn lead(&self, side: usize) -> &Array {
        self.operand(self.leads[side])
    }

    /// How many points a slot that is shared out among tiles has.
    pub fn grid_len(&self, slot: Slot) -> Option<u64> {
        match self.dims[slot] {
            Dim::Tiled { len, .. } => Some(len),
            Dim::Open { .. } => Some(self.count),
            Dim::Whole { .. } | Dim::Derived => None,
        }
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Arc<Formula>> {
        self.edges.formulas().chain(applied(&self.items))
    }

    /// How many of those one tile may have. A fold needs shared memory, which knows only the digits of a long axis.
    pub fn most_lanes(&self, slot: Slot) -> u64 {
        let is_share = self.edges.sum.as_ref().is_some_and(|sum| sum.share == Some(slot));
        let keeps_long_axis = (0..self.dims.len()).any(|long| self.dims[long] == Dim::Derived && !self.is_summed(long));
        let is_single = is_share || self.is_summed(slot) && keeps_long_axis;
        self.fixed_lanes(slot).or(self.grid_len(slot).filter(|_| !is_single)).unwrap_or(1)
    }

    /// A tile has just the frames that it adds up.
    pub fn fixed_lanes(&self, slot: Slot) -> Option<u64> {
        self.edges.merged.filter(|frames| frames.framing.frame_axis == Some(slot)).map(|frames| frames.count)
    }
}

fn shared_out(slot: Slot, len: u64) -> Dim {
    match (slot, len) {
        (OPEN, _) => Dim::Open { lanes: 1 },
        (_, 1) => Dim::Whole { len },
        _ => Dim::Tiled { len, lanes: 1 },
    }
}

fn summing(slots: impl Iterator<Item = Slot>) -> Sum {
    Sum { slots: Order::from_iter(slots), share: None, unroll: 1 }
}

fn applied(items: &[Item]) -> impl Iterator<Item = &Arc<Formula>> {
    items.iter().filter_map(|item| if let Item::Step(step) = item { step.formula() } else { None })
}

/// An operand along the problem's own axes, for a kernel with so many slots.
fn array_along(problem: &Problem, variant: &Variant, id: OperandId, slots: usize) -> Array {
    let stride = |slot: Slot| if slot < problem.axes.len() { problem.stored(id, slot).stride } else { 0 };
    array_of(problem, variant, id, (0..slots).map(stride))
}
