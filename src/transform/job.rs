//! One operation of a problem, normalised for the planner: trivial axes dropped and batch axes merged.

use std::fmt;

use super::layout::{Layout, Storage};
use super::problem::{Axis, Kind, Norm, Operation, Problem, Role};
use crate::error::{Result, ensure};
use crate::kernel::{Precision, Slot};

/// The slot of the batch axis whose length is given at dispatch.
pub const OPEN: Slot = 0;

/// Coordinates are 32-bit, with room for a tile that sticks out.
pub const MAX_COUNT: u64 = (1 << 31) - 1;

/// Leaves room for padding in 64-bit sizes, and is beyond any device.
const MAX_POINTS: u64 = 1 << 52;

/// The caller's arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Input,
    Output,
    Filter,
    Window,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub complex: bool,
    pub precision: Precision,
}

impl Element {
    pub fn reals(self) -> i64 {
        1 + i64::from(self.complex)
    }

    pub fn bytes(self) -> u64 {
        self.reals() as u64 * u64::from(self.precision.real_bytes())
    }
}

#[derive(Clone, Debug)]
pub struct JobAxis {
    pub axis: Axis,
    sides: [Storage; 4],
}

impl JobAxis {
    pub fn on(&self, side: Side) -> Storage {
        self.sides[side as usize]
    }

    /// Whether the two can be walked as one axis, with `inner` the faster.
    fn continues(&self, inner: &JobAxis) -> bool {
        let pairs = self.sides.iter().zip(inner.sides);
        pairs.into_iter().all(|(outer, inner)| inner.stride.checked_mul(inner.extent as i64) == Some(outer.stride))
    }
}

/// An axis's place in `axes` is its slot.
#[derive(Clone, Debug)]
pub struct Job {
    pub operation: Operation,
    pub kind: Kind,
    pub norm: Norm,
    pub power: bool,
    pub correlate: bool,
    pub axes: Vec<JobAxis>,
    elements: [Element; 4],
}

impl Job {
    pub fn new(problem: &Problem, operation: Operation) -> Result<Self> {
        let arrays = problem.arrays(operation)?;
        let layouts = [&arrays.input, &arrays.output, arrays.filter.as_ref().unwrap_or(&arrays.window), &arrays.window];
        let working = problem.precision.working();
        let precisions = [problem.precision, problem.precision, working, working];
        let elements =
            std::array::from_fn(|side| Element { complex: layouts[side].components == 2, precision: precisions[side] });
        let points = problem.axes.iter().fold(1u64, |points, axis| points.saturating_mul(axis.len.max(1)));
        ensure!(points <= MAX_POINTS, Unsupported, "the shape has {points} points, and no device holds more than 2^52");
        let axis = |(index, &axis): (usize, &Axis)| JobAxis { axis, sides: layouts.map(|layout| layout.axes[index]) };
        let matters = |axis: &JobAxis| axis.axis.len > 1 || matches!(axis.axis.role, Role::Halved | Role::Trig(_));
        let mut axes: Vec<_> = problem.axes.iter().enumerate().map(axis).filter(matters).collect();
        let open = take_batch(&mut axes).unwrap_or_else(|| single_item(layouts));
        let longest = axes.iter().map(|axis| axis.axis.len).max().unwrap_or(0);
        ensure!(
            longest <= MAX_COUNT,
            Unsupported,
            "a batch axis has length {longest}, but only the first may exceed {MAX_COUNT}"
        );
        axes.insert(OPEN, open);
        let Problem { kind, norm, power, correlate, .. } = *problem;
        Ok(Self { operation, kind, norm, power, correlate, axes, elements })
    }

    pub fn element(&self, side: Side) -> Element {
        self.elements[side as usize]
    }

    pub fn working(&self) -> Precision {
        self.element(Side::Input).precision.working()
    }

    pub fn batch(&self) -> u64 {
        self.axes[OPEN].axis.len
    }

    /// The transformed slots, in the order of a forward transform: the halved one, then from the fastest in memory.
    pub fn transformed(&self) -> Vec<Slot> {
        let signal = if self.operation == Operation::Inverse { Side::Output } else { Side::Input };
        let mut slots: Vec<_> =
            (0..self.axes.len()).rev().filter(|&slot| self.axes[slot].axis.role != Role::Batch).collect();
        slots.sort_by_key(|&slot| {
            (self.axes[slot].axis.role != Role::Halved, self.axes[slot].on(signal).stride.unsigned_abs())
        });
        slots
    }

    /// The axes as the output nests them, fastest first. Scratch is laid out likewise.
    pub fn memory_order(&self) -> Vec<Slot> {
        let mut slots: Vec<_> = (0..self.axes.len()).rev().collect();
        slots.sort_by_key(|&slot| (self.axes[slot].on(Side::Output).stride.unsigned_abs(), slot == OPEN));
        slots
    }

    /// What the norm multiplies the result by.
    pub fn scale(&self) -> f64 {
        let period = |Axis { len, role }: Axis| match role {
            Role::Batch => 1,
            Role::Fourier | Role::Halved => len,
            Role::Trig(trig) => trig.period(len),
        };
        let points: f64 = self.axes.iter().map(|axis| period(axis.axis) as f64).product();
        match (self.norm, self.operation) {
            (Norm::None, _) | (Norm::Backward, Operation::Forward) | (Norm::Forward, Operation::Inverse) => 1.0,
            (Norm::Ortho, Operation::Forward | Operation::Inverse) => 1.0 / points.sqrt(),
            _ => 1.0 / points,
        }
    }
}

impl fmt::Display for Job {
    /// The key of a stored choice. Exported blobs hold it, so its wording must not change.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (input, output) = (self.element(Side::Input), self.element(Side::Output));
        let operation = ["forward", "inverse", "convolve"][self.operation as usize];
        write!(out, "{operation} f{} {}>{}", 8 * input.precision.real_bytes(), input.reals(), output.reals())?;
        self.axes.iter().try_for_each(|axis| {
            let role = match axis.axis.role {
                Role::Batch => "batch".into(),
                Role::Fourier => "complex".into(),
                Role::Halved => "real".into(),
                Role::Trig(trig) => format!("{}{}", if trig.sine { "dst" } else { "dct" }, trig.number),
            };
            let (input, output) = (axis.on(Side::Input), axis.on(Side::Output));
            write!(
                out,
                " {role}:{}:{}*{}>{}*{}",
                axis.axis.len, input.extent, input.stride, output.extent, output.stride
            )
        })
    }
}

/// Removes the first batch axis, merged with every other one that it continues.
fn take_batch(axes: &mut Vec<JobAxis>) -> Option<JobAxis> {
    let mut open = axes.remove(axes.iter().position(|axis| axis.axis.role == Role::Batch)?);
    while let Some(inner) = axes.iter().position(|axis| axis.axis.role == Role::Batch && open.continues(axis)) {
        let inner = axes.remove(inner);
        open.axis.len *= inner.axis.len;
        open.sides = inner.sides.map(|side| Storage { extent: open.axis.len, ..side });
    }
    Some(open)
}

/// A batch of one, with the strides of a packed batch so that it shares that one's kernels.
fn single_item(layouts: [&Layout; 4]) -> JobAxis {
    let mut sides = layouts.map(|_| Storage { stride: 0, extent: 1, origin: 0, rotation: 0 });
    for side in [Side::Input as usize, Side::Output as usize] {
        sides[side].stride = (layouts[side].span_bytes() / layouts[side].element_bytes()) as i64;
    }
    JobAxis { axis: Axis { len: 1, role: Role::Batch }, sides }
}
