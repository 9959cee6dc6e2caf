//! `kfft_plan_desc` in Rust's types.

use super::side::{Placing, Shift, Side};
use crate::format::Precision;
use crate::problem::{Axis, Framing, Kind, Norm, Operation, PerAxis, Role, Trig};

/// An array that formulas name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Array {
    pub name: String,
    pub placing: Placing,
    /// A bit for each axis along which it repeats.
    pub broadcast: u32,
    pub frames: Vec<Framing>,
}

/// Who has described a plan.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Author {
    #[default]
    Caller,
    /// Its axes may be as long as padding makes them.
    Library,
    /// Likewise, and its layouts only stand in for those that each dispatch gives.
    General,
}

/// What a plan does beside its transform.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Job {
    pub author: Author,
    pub operation: Option<Operation>,
    pub load: Option<String>,
    pub middle: Option<String>,
    pub store: Option<String>,
    pub arrays: Vec<Array>,
    pub scalars: Vec<String>,
    pub input_frames: Vec<Framing>,
    pub output_frames: Vec<Framing>,
    /// Empty, or with 0 for an axis that is not part of a longer one.
    pub global_shape: Vec<u64>,
    /// A bit for each axis that is a part of the halved one of a larger spectrum.
    pub global_halved_axes: u32,
}

/// The key of the plan cache.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Descriptor {
    pub kind: Kind,
    pub precision: Precision,
    pub norm: Norm,
    pub axes: Vec<Axis>,
    pub signal: Side,
    pub spectrum: Side,
    /// Of a convolution.
    pub output: Side,
    pub filter: Placing,
    pub window: Placing,
    pub power: bool,
    pub correlate: bool,
    pub complex_window: bool,
    pub job: Job,
}

impl Job {
    pub(crate) fn has_formulas(&self) -> bool {
        self.load.is_some() || self.middle.is_some() || self.store.is_some()
    }

    pub(crate) fn has_frames(&self) -> bool {
        !self.input_frames.is_empty() || !self.output_frames.is_empty()
    }

    /// None if the plan does all that it can.
    pub(super) fn only_operation(&self) -> Option<Operation> {
        let implied = if self.middle.is_some() { Operation::Convolve } else { Operation::Forward };
        self.operation.or((self.has_formulas() || self.has_frames()).then_some(implied))
    }
}

impl Descriptor {
    pub(crate) fn lens(&self) -> PerAxis<u64> {
        self.axes.iter().map(|axis| axis.len).collect()
    }

    /// A bit for each.
    pub(crate) fn batch_axes(&self) -> u32 {
        self.axes.iter().zip(0..).fold(0, |bits, (axis, index)| bits | u32::from(axis.role == Role::Batch) << index)
    }

    /// A batch of packed transforms. An R2R problem is of type DCT-II.
    pub(crate) fn packed(kind: Kind, precision: Precision, batch: u64, shape: &[u64]) -> Self {
        let role = |index: usize| match kind {
            Kind::Map => Role::Batch,
            Kind::Trig => Role::Trig(Trig { sine: false, number: 2 }),
            Kind::Real if index + 1 == shape.len() => Role::Halved,
            _ => Role::Fourier,
        };
        let mut axes = vec![Axis { len: batch, role: Role::Batch }];
        axes.extend(shape.iter().enumerate().map(|(index, &len)| Axis { len, role: role(index) }));
        let zeros = PerAxis::from_elem(0, axes.len());
        let placing = Placing { strides: PerAxis::from_elem(0, axes.len()), format: None, imag_offset: 0 };
        let shift = PerAxis::from_elem(Shift::None, axes.len());
        let side = |name| Side {
            name,
            extent: zeros.clone(),
            origin: zeros.clone(),
            shift: shift.clone(),
            placing: placing.clone(),
        };
        Self {
            kind,
            precision,
            norm: Norm::Backward,
            axes,
            signal: side("signal"),
            spectrum: side("spectrum"),
            output: side("output"),
            filter: placing.clone(),
            window: placing.clone(),
            power: false,
            correlate: false,
            complex_window: false,
            job: Job::default(),
        }
    }
}
