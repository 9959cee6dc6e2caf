//! What to compute: one operation, with its axes and its operands.
//!
//! A problem has fewer axes than the caller's arrays may have. Those of length 1 are dropped, and batch axes that can
//! be walked as one are merged. Shape `[8, 4, 1, 1024]`, packed and transformed along its last axis, becomes a batch of
//! 32 and a length of 1024. Each axis that is left has a [`Slot`], and the batch always has the first.

mod axis;
mod layout;
mod operand;
pub(crate) mod overlap;

use std::fmt;

pub use self::axis::{Axis, Kind, Norm, Operation, Role, Slot, Trig};
pub use self::layout::{Layout, PerAxis, Storage, packed_strides};
pub use self::operand::{INPUT, OUTPUT, Operand, OperandId, OperandSet, PerOperand, Purpose, present};
use crate::error::{Error, Result, ensure};
use crate::format::{Format, Precision};

/// The slot of the batch axis whose length is given at dispatch.
pub(crate) const OPEN: Slot = 0;

/// Coordinates are 32-bit, with room for a tile that sticks out.
pub(crate) const MAX_COUNT: u64 = (1 << 31) - 1;

/// Leaves room for padding in 64-bit sizes, and is beyond any device.
const MAX_POINTS: u64 = 1 << 52;

#[derive(Clone, Debug)]
pub struct Problem {
    pub operation: Operation,
    pub operands: PerOperand<Operand>,
    /// The caller's axis that an execution may shorten, and its length.
    pub first_batch_axis: Option<(usize, u64)>,
    /// Some axis has length 0, so there is nothing to do.
    pub is_empty: bool,
    pub(crate) kind: Kind,
    pub(crate) norm: Norm,
    /// The output is the squared magnitude of the spectrum.
    pub(crate) power: bool,
    /// By slot.
    pub(crate) axes: Vec<Axis>,
    /// How each operand stores each slot.
    stored: PerOperand<Vec<Storage>>,
    /// Input and output at one address keep the items of the batch apart, and so need no copy of the input.
    pub(crate) can_run_in_place: bool,
    /// No two elements of the input share memory, so it can serve as scratch.
    pub(crate) input_is_distinct: bool,
}

impl Problem {
    /// `axes` and the operands' layouts are the caller's, and have been checked.
    pub(crate) fn new(
        (operation, kind, norm, power): (Operation, Kind, Norm, bool),
        axes: &[Axis],
        operands: PerOperand<Operand>,
    ) -> Result<Self> {
        let points = axes.iter().fold(1u64, |points, axis| points.saturating_mul(axis.len.max(1)));
        ensure!(points <= MAX_POINTS, Unsupported, "the shape has {points} points, and no device holds more than 2^52");
        let matters = |axis: Axis| axis.len > 1 || matches!(axis.role, Role::Halved | Role::Trig(_));
        let mut kept: Vec<_> = (0..axes.len()).filter(|&index| matters(axes[index])).collect();
        let (batch, innermost) = take_batch(axes, &operands, &mut kept).unzip();
        let longest = kept.iter().map(|&index| axes[index].len).max().unwrap_or(0);
        ensure!(
            longest <= MAX_COUNT,
            Unsupported,
            "a batch axis has length {longest}, but only the first may exceed {MAX_COUNT}"
        );
        let open = Axis { len: batch.unwrap_or(1), role: Role::Batch };
        let slots_of = |operand: &Operand| {
            let stride =
                innermost.map_or_else(|| stride_of_one_item(operand), |index| operand.layout.axes[index].stride);
            let others = kept.iter().map(|&index| operand.layout.axes[index]);
            [Storage { stride, ..Storage::whole(open.len) }].into_iter().chain(others).collect()
        };
        let mut problem = Self {
            operation,
            first_batch_axis: axes.iter().position(|axis| axis.role == Role::Batch).map(|at| (at, axes[at].len)),
            is_empty: axes.iter().any(|axis| axis.len == 0),
            kind,
            norm,
            power,
            axes: [open].into_iter().chain(kept.iter().map(|&index| axes[index])).collect(),
            stored: operands.iter().map(|operand| operand.as_ref().map(slots_of)).collect(),
            operands,
            can_run_in_place: false,
            input_is_distinct: false,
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

    /// The distance from one item of the batch to the next, in bytes.
    pub fn item_stride(&self, id: OperandId) -> i64 {
        self.walk(id, OPEN).0
    }

    pub(crate) fn stored(&self, id: OperandId, slot: Slot) -> Storage {
        self.stored[id].as_ref().expect("the problem has this operand")[slot]
    }

    pub(crate) fn format(&self, id: OperandId) -> Format {
        self.operand(id).layout.format
    }

    /// The precision of the arithmetic.
    pub(crate) fn working(&self) -> Precision {
        self.format(INPUT).precision.working()
    }

    /// The transformed slots, in the order of a forward transform: the halved one, then from the fastest in memory.
    pub(crate) fn transformed(&self) -> Vec<Slot> {
        let signal = if self.operation == Operation::Inverse { OUTPUT } else { INPUT };
        let mut slots: Vec<_> =
            (0..self.axes.len()).rev().filter(|&slot| self.axes[slot].role != Role::Batch).collect();
        slots.sort_by_key(|&slot| {
            (self.axes[slot].role != Role::Halved, self.stored(signal, slot).stride.unsigned_abs())
        });
        slots
    }

    /// The axes as the output nests them, fastest first. Scratch is laid out likewise.
    pub(crate) fn memory_order(&self) -> Vec<Slot> {
        let mut slots: Vec<_> = (0..self.axes.len()).rev().collect();
        slots.sort_by_key(|&slot| (self.stored(OUTPUT, slot).stride.unsigned_abs(), slot == OPEN));
        slots
    }

    /// What the norm multiplies the result by.
    pub(crate) fn scale(&self) -> f64 {
        let period = |&Axis { len, role }: &Axis| match role {
            Role::Batch => 1,
            Role::Fourier | Role::Halved => len,
            Role::Trig(trig) => trig.period(len),
        };
        let points: f64 = self.axes.iter().map(|axis| period(axis) as f64).product();
        match (self.norm, self.operation) {
            (Norm::None, _) | (Norm::Backward, Operation::Forward) | (Norm::Forward, Operation::Inverse) => 1.0,
            (Norm::Ortho, Operation::Forward | Operation::Inverse) => 1.0 / points.sqrt(),
            _ => 1.0 / points,
        }
    }

    fn walk(&self, id: OperandId, slot: Slot) -> overlap::Walk {
        let Storage { stride, extent, .. } = self.stored(id, slot);
        (stride.wrapping_mul(self.format(id).bytes() as i64), extent)
    }

    /// As if each item of the batch were one tile.
    fn items_stay_apart(&self) -> bool {
        let slots = (0..self.axes.len()).map(|slot| (self.walk(INPUT, slot), self.walk(OUTPUT, slot)));
        let element_bytes = [INPUT, OUTPUT].map(|id| self.format(id).bytes());
        overlap::tiles_stay_apart(slots, element_bytes, |slot| self.axes[slot].role != Role::Batch)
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
        })
    }
}

/// Removes from `kept` the first batch axis, and every other one that continues it in all operands. Gives their
/// length together, and the fastest of them.
fn take_batch(axes: &[Axis], operands: &[Option<Operand>], kept: &mut Vec<usize>) -> Option<(u64, usize)> {
    let is_batch = |index: usize| axes[index].role == Role::Batch;
    let continues = |outer: usize, inner: usize| {
        let mut layouts = present(operands).map(|(_, operand)| &operand.layout.axes);
        layouts.all(|axes| axes[inner].stride.checked_mul(axes[inner].extent as i64) == Some(axes[outer].stride))
    };
    let mut innermost = kept.remove(kept.iter().position(|&index| is_batch(index))?);
    let mut len = axes[innermost].len;
    while let Some(position) = kept.iter().position(|&index| is_batch(index) && continues(innermost, index)) {
        innermost = kept.remove(position);
        len *= axes[innermost].len;
    }
    Some((len, innermost))
}

/// A batch of one gets the strides of a packed batch, so that it shares that one's kernels.
fn stride_of_one_item(Operand { purpose, layout, .. }: &Operand) -> i64 {
    match purpose {
        Purpose::Input | Purpose::Output => (layout.span_bytes() / layout.format.bytes()) as i64,
        Purpose::ScalesInput | Purpose::ScalesSpectrum { .. } => 0,
    }
}
