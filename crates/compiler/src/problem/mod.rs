//! What to compute: one operation, with its axes and its operands.
//!
//! A problem has fewer axes than the caller's arrays may have. Those of length 1 are dropped, and batch axes that can
//! be walked as one are merged. Shape `[8, 4, 1, 1024]`, packed and transformed along its last axis, becomes a batch of
//! 32 and a length of 1024. Each axis that is left has a [`Slot`], and the batch always has the first.

mod axis;
mod batch;
mod formulas;
mod frames;
mod layout;
mod operand;
pub(crate) mod overlap;

use std::fmt;

pub use self::axis::{Axis, Kind, Norm, Operation, Role, Slot, Trig};
use self::batch::Freedom;
pub use self::formulas::{Formulas, Sum};
pub use self::frames::{Edge, Frames, Framing};
pub use self::layout::{Layout, PerAxis, Storage, packed_strides};
pub use self::operand::{FILTER, INPUT, NAMED, OUTPUT, Operand, OperandId, OperandSet, PerOperand, WINDOW, present};
use crate::error::{Error, Result, ensure};
use crate::format::{Format, Number, Parts, Precision};

/// The slot of the batch axis whose length is given at dispatch.
pub(crate) const OPEN: Slot = 0;

/// Coordinates are 32-bit, with room for a tile that sticks out.
pub(crate) const MAX_COUNT: u64 = (1 << 31) - 1;

/// Leaves room for padding in 64-bit sizes, and is beyond any device.
const MAX_POINTS: u64 = 1 << 52;

/// The widest access of a thread.
const VECTOR_BYTES: u64 = 16;

#[derive(Clone, Debug)]
pub struct Problem {
    pub operation: Operation,
    pub operands: PerOperand<Operand>,
    pub formulas: Formulas,
    /// The caller's axis that an execution's batch counts along, its length, and whether it may be shortened.
    pub first_batch_axis: Option<(usize, u64, bool)>,
    /// Some axis has length 0, so there is nothing to do.
    pub is_empty: bool,
    pub(crate) kind: Kind,
    pub(crate) norm: Norm,
    /// Of the arithmetic.
    pub(crate) working: Precision,
    /// By slot.
    pub(crate) axes: Vec<Axis>,
    /// The slot of each of the caller's axes, if it has one to itself.
    pub(crate) slots: PerAxis<Option<Slot>>,
    /// How each operand stores each slot.
    stored: PerOperand<Vec<Storage>>,
    /// Input and output at one address keep the items of the batch apart, and so need no copy of the input.
    pub(crate) can_run_in_place: bool,
    /// No two elements of the input share memory, so it can serve as scratch.
    pub(crate) input_is_distinct: bool,
    /// Each dispatch gives the extents and the strides of all arrays but the filter.
    pub(crate) is_general: bool,
    /// The GPU's table has this, so the alignment of buffers matters up to 16 bytes.
    pub(crate) wants_vectors: bool,
}

impl Problem {
    /// `axes` and the operands' layouts are the caller's, and have been checked.
    pub(crate) fn new(
        (operation, kind, norm, working): (Operation, Kind, Norm, Precision),
        axes: &[Axis],
        operands: PerOperand<Operand>,
        formulas: Formulas,
    ) -> Result<Self> {
        let points = axes.iter().fold(1u64, |points, axis| points.saturating_mul(axis.len.max(1)));
        ensure!(points <= MAX_POINTS, Unsupported, "the shape has {points} points, and no device holds more than 2^52");
        let freedom = Freedom::new(axes, &operands, &formulas);
        let is_transformed = |axis: Axis| axis.len > 1 || matches!(axis.role, Role::Halved | Role::Trig(_));
        let matters = |&index: &usize| is_transformed(axes[index]) || freedom.framed >> index & 1 == 1;
        let mut kept: Vec<_> = (0..axes.len()).filter(matters).collect();
        let batch = freedom.take_batch(&operands, &mut kept);
        let batch_axes = kept.iter().map(|&index| axes[index]).filter(|axis| axis.role == Role::Batch);
        let longest = batch_axes.map(|axis| axis.len).max().unwrap_or(0);
        ensure!(
            longest <= MAX_COUNT,
            Unsupported,
            "a batch axis has length {longest}, but only the first may exceed {MAX_COUNT}"
        );
        let open = Axis { len: batch.iter().map(|&index| axes[index].len).product(), role: Role::Batch };
        let slots_of = |(id, operand): (OperandId, &Option<Operand>)| {
            let Operand { view, layout, .. } = operand.as_ref()?;
            // A batch of one gets the strides of a packed batch, so that it shares that one's kernels.
            let packed = if id <= OUTPUT { (layout.span_bytes() / layout.format.step_bytes()) as i64 } else { 0 };
            let stride = batch.last().map_or(packed, |&index| view[index].stride);
            let others = kept.iter().map(|&index| view[index]);
            Some([Storage { stride, ..Storage::whole(open.len) }].into_iter().chain(others).collect())
        };
        let slot = |index: usize| kept.iter().position(|&other| other == index).map(|place| place + 1);
        let own = |&index: &usize| if is_transformed(axes[index]) { axes[index] } else { Axis { len: 1, ..open } };
        let first_batch_axis = axes.iter().position(|axis| axis.role == Role::Batch).map(|index| {
            let mut scattered = operands[OUTPUT].iter().flat_map(|output| &output.frames);
            let is_free = batch.first() == Some(&index) && scattered.all(|of| of.framing.frame_axis != Some(index));
            (index, axes[index].len, is_free)
        });
        let mut problem = Self {
            operation,
            first_batch_axis,
            is_empty: axes.iter().any(|axis| axis.len == 0),
            kind,
            norm,
            working,
            axes: [open].into_iter().chain(kept.iter().map(own)).collect(),
            slots: (0..axes.len()).map(|index| slot(index).or((batch == [index]).then_some(OPEN))).collect(),
            stored: operands.iter().enumerate().map(slots_of).collect(),
            operands,
            formulas,
            can_run_in_place: false,
            input_is_distinct: false,
            is_general: false,
            wants_vectors: false,
        };
        problem.can_run_in_place = problem.items_stay_apart();
        problem.input_is_distinct = problem.operand(INPUT).layout.overlapping_axis().is_none();
        Ok(problem)
    }

    pub fn operand(&self, id: OperandId) -> &Operand {
        self.operands[id].as_ref().expect("the problem has this operand")
    }

    /// Refuses an execution that gives these operands, if it may not give one of them.
    pub fn check_given(&self, given: OperandSet) -> Result<()> {
        let mut operands = present(&self.operands).filter(|(id, _)| given.contains(*id));
        let refusal = operands.find_map(|(_, operand)| operand.refusal);
        refusal.map_or(Ok(()), |sentence| Err(Error::Invalid(sentence.into())))
    }

    /// The number of items in the merged batch.
    pub fn batch(&self) -> u64 {
        self.axes[OPEN].len
    }

    /// The distance from one item of the batch to the next, in bytes. Kernels find an item that is a frame themselves,
    /// and all items share the tables that a general plan adds to the operands.
    pub fn item_stride(&self, id: OperandId) -> i64 {
        let Some(Some(operand)) = self.operands.get(id) else { return 0 };
        let are_frames = self.frames(&operand.frames).any(|of| of.framing.frame_axis == Some(OPEN));
        if are_frames { 0 } else { self.walk(id, OPEN).0 }
    }

    /// The alignment of an operand's first element that lets kernels move most at once, in bytes.
    pub fn best_alignment(&self, id: OperandId) -> u64 {
        if self.kind == Kind::Map { VECTOR_BYTES } else { self.alignment_of(self.format(id).real_bytes()) }
    }

    /// Likewise for a transform's real numbers of this size.
    pub(crate) fn alignment_of(&self, real_bytes: u64) -> u64 {
        (real_bytes * if self.wants_vectors { 4 } else { 2 }).min(VECTOR_BYTES)
    }

    /// A slice of the batch begins at a multiple of this many items. A map's may be single elements, but it needs
    /// no scratch, so its slices are long.
    pub(crate) fn items_kept_together(&self) -> u64 {
        let points: u64 = self.axes[1..].iter().map(|axis| axis.len).product();
        let is_plain_map = self.kind == Kind::Map && self.formulas.sum.is_none();
        if is_plain_map && points <= MAX_COUNT / VECTOR_BYTES { VECTOR_BYTES } else { 1 }
    }

    /// Whether it needs a device with f64.
    pub fn computes_in_f64(&self) -> bool {
        self.kind != Kind::Map && self.working == Precision::F64 || self.formulas.all().any(|of| of.computes_in_f64())
    }

    /// Whether it needs a device with 16-bit storage.
    pub fn converts_f16(&self) -> bool {
        present(&self.operands).any(|(id, operand)| operand.is_used() && self.number(id) == Number::F16)
    }

    pub(crate) fn stored(&self, id: OperandId, slot: Slot) -> Storage {
        self.stored[id].as_ref().expect("the problem has this operand")[slot]
    }

    pub(crate) fn format(&self, id: OperandId) -> Format {
        self.operand(id).layout.format
    }

    /// As kernels move it.
    pub(crate) fn number(&self, id: OperandId) -> Number {
        if self.formulas.copies_bits { self.format(id).number.as_bits() } else { self.format(id).number }
    }

    /// With slots in place of the caller's axes.
    pub(crate) fn frames(&self, frames: &[Frames]) -> impl Iterator<Item = Frames> {
        frames.iter().map(|&frames| {
            let Framing { axis, frame_axis, .. } = frames.framing;
            let (axis, frame_axis) =
                (self.slots[axis].expect("a framed axis has a slot"), frame_axis.and_then(|axis| self.slots[axis]));
            Frames { framing: Framing { axis, frame_axis, ..frames.framing }, ..frames }
        })
    }

    /// For the planner alone: the same transform without the caller's arithmetic, if it has any.
    pub(crate) fn bare(&self) -> Option<Self> {
        (self.kind != Kind::Map && !self.formulas.key.is_empty()).then(|| {
            let middle = self.formulas.middle.as_ref().map(|_| Default::default());
            let mut bare = Self { formulas: Formulas { middle, ..Formulas::default() }, ..self.clone() };
            // Only formulas convert formats.
            bare.operands.iter_mut().flatten().for_each(|of| of.layout.format.number = self.working.number());
            bare
        })
    }

    /// The frames that an overlap-add adds up.
    pub(crate) fn overlaps(&self) -> Vec<Frames> {
        self.formulas.sum.iter().flat_map(|sum| self.frames(&sum.frames)).collect()
    }

    pub(crate) fn summed(&self) -> impl Iterator<Item = Slot> {
        let axes = self.formulas.sum.as_ref().map_or(0, |sum| sum.axes);
        self.slots.iter().zip(0..).filter_map(move |(slot, axis)| slot.filter(|_| axes >> axis & 1 == 1))
    }

    pub(crate) fn sums_transformed(&self) -> bool {
        self.summed().any(|slot| self.axes[slot].role != Role::Batch)
    }

    /// The transformed slots, in the order of a forward transform: the halved one, then from the fastest in memory.
    pub(crate) fn transformed(&self) -> Vec<Slot> {
        let signal = if self.operation == Operation::Inverse && !self.sums_transformed() { OUTPUT } else { INPUT };
        let mut slots: Vec<_> =
            (0..self.axes.len()).rev().filter(|&slot| self.axes[slot].role != Role::Batch).collect();
        slots.sort_by_key(|&slot| {
            (self.axes[slot].role != Role::Halved, self.stored(signal, slot).stride.unsigned_abs())
        });
        slots
    }

    /// The axes as the output nests them, fastest first. Scratch is laid out likewise.
    pub(crate) fn memory_order(&self) -> Vec<Slot> {
        // Such an output says nothing of how the transformed axes lie.
        if self.sums_transformed() {
            return (0..self.axes.len()).rev().collect();
        }
        let mut slots: Vec<_> = (0..self.axes.len()).rev().filter(|&slot| self.summed().all(|of| of != slot)).collect();
        slots.sort_by_key(|&slot| (self.stored(OUTPUT, slot).stride.unsigned_abs(), slot == OPEN));
        // The output has no place for the summed slots. They come last, but within an item if items are slowest.
        let slowest = slots.pop_if(|slot| *slot == OPEN && self.axes.len() - self.summed().count() > 1);
        slots.extend(Vec::from_iter(self.summed()).into_iter().rev().chain(slowest));
        slots
    }

    /// What the norm multiplies the result of an operation by.
    pub(crate) fn scale(&self, operation: Operation) -> f64 {
        self.norm.scale(operation, self.axes.iter().map(|axis| axis.period() as f64).product())
    }

    fn walk(&self, id: OperandId, slot: Slot) -> overlap::Walk {
        let Storage { stride, extent, .. } = self.stored(id, slot);
        (stride.wrapping_mul(self.format(id).step_bytes() as i64), extent)
    }

    /// As if each item of the batch were one tile.
    fn items_stay_apart(&self) -> bool {
        let ([input, output], is_batch) = ([INPUT, OUTPUT], |slot: Slot| self.axes[slot].role == Role::Batch);
        let is_plain = |id: OperandId| self.operand(id).is_used() && !self.operand(id).is_framed();
        let order = |id: OperandId, slot: Slot| (self.stored(id, slot).origin, self.stored(id, slot).rotation);
        let keeps_order = (0..self.axes.len()).all(|slot| !is_batch(slot) || order(input, slot) == order(output, slot));
        let planes = |id: OperandId| match self.operand(id).layout {
            Layout { format, imag_offset, .. } if format.parts == Parts::Split => {
                (imag_offset * format.real_bytes() as i64, 2)
            }
            _ => (0, 1),
        };
        let slots = (0..self.axes.len()).map(|slot| (self.walk(input, slot), self.walk(output, slot)));
        let element_bytes = [input, output].map(|id| self.format(id).step_bytes());
        let is_simple = self.formulas.sum.is_none() && is_plain(input) && is_plain(output) && keeps_order;
        is_simple
            && planes(input) == planes(output)
            && overlap::tiles_stay_apart(slots.chain([(planes(input), planes(output))]), element_bytes, |slot| {
                slot < self.axes.len() && !is_batch(slot)
            })
    }
}

impl fmt::Display for Problem {
    /// The key of a stored choice. Exported blobs hold it, so its wording must not change.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (input, output) = (self.format(INPUT), self.format(OUTPUT));
        let operation = ["forward", "inverse", "convolve"][self.operation as usize];
        write!(out, "{operation} f{} {}>{}", 8 * input.real_bytes(), input.reals(), output.reals())?;
        self.axes.iter().enumerate().try_for_each(|(slot, axis)| {
            let role = match axis.role {
                Role::Batch => "batch".into(),
                Role::Fourier => "complex".into(),
                Role::Halved => "real".into(),
                Role::Trig(trig) => format!("{}{}", if trig.sine { "dst" } else { "dct" }, trig.number),
            };
            let (input, output) = (self.stored(INPUT, slot), self.stored(OUTPUT, slot));
            write!(out, " {role}:{}:{}*{}>{}*{}", axis.len, input.extent, input.stride, output.extent, output.stride)
        })?;
        write!(out, "{}", self.formulas.key)
    }
}
