//! What one crossing computes, before it is cut into bricks.

use smallvec::smallvec;

use super::view::{Memory, SPARES, View};
use crate::descriptor::{Descriptor, Job};
use crate::format::{Format, Precision};
use crate::problem::{Axis, Kind, Norm, Operation, PerAxis, PerOperand, Role};

#[derive(Clone)]
pub struct Step {
    /// Of the whole array, and with one operation. Its strides and formats count for nothing.
    pub descriptor: Descriptor,
    /// For each of its operands that is used. They go by index along a free axis, and by position along any other.
    pub views: PerOperand<View>,
    /// A bit for each axis along which it may be cut.
    pub free: u32,
    /// Its formulas are the caller's, so they take the caller's scalars and origin.
    pub is_callers: bool,
    /// Its formulas read what the output holds.
    pub reads_output: bool,
}

impl Step {
    /// Unscaled, and along one axis at most. `job` names the operation.
    pub fn plain(
        precision: Precision,
        lens: &[u64],
        along: Option<(usize, Role)>,
        job: Job,
        ends: [Option<View>; 2],
    ) -> Self {
        let kind = match along {
            None => Kind::Map,
            Some((_, Role::Halved)) => Kind::Real,
            Some(_) => Kind::Complex,
        };
        let mut descriptor = Descriptor::packed(kind, precision, lens[0], &lens[1..]);
        let role = |axis: usize| along.filter(|(own, _)| *own == axis).map_or(Role::Batch, |(_, role)| role);
        descriptor.axes = lens.iter().enumerate().map(|(axis, &len)| Axis { len, role: role(axis) }).collect();
        descriptor.norm = Norm::None;
        descriptor.job = Job { global_shape: if job.has_formulas() { lens.into() } else { Vec::new() }, ..job };
        let ([input, output], free) = (ends, descriptor.batch_axes());
        Self { descriptor, views: smallvec![input, output, None, None], free, is_callers: false, reads_output: false }
    }

    pub fn operation(&self) -> Operation {
        self.descriptor.job.operation.expect("a step has one operation")
    }

    pub fn is_free(&self, axis: usize) -> bool {
        self.free >> axis & 1 == 1
    }

    /// The lengths of the part that cannot be cut.
    pub fn one_transform(&self) -> PerAxis<u64> {
        self.descriptor
            .axes
            .iter()
            .enumerate()
            .map(|(index, axis)| if self.is_free(index) { 1 } else { axis.len })
            .collect()
    }
}

/// What a spare array holds.
#[derive(Clone, Copy)]
pub enum Spare {
    /// A copy of the input, which is in the output's way.
    Input,
    /// Between two transforms.
    Reals,
    Complexes,
    /// The last bin of each row of a real spectrum, whose other bins fill the signal's row.
    LastBins,
    /// Between the steps of a long axis.
    Matrix,
    /// Likewise, but only the two rows that the output has no room for.
    OuterRows,
    /// The spectrum of Bluestein's filter.
    Taps,
}

/// The host's memory for data that the output cannot hold.
pub struct Spares {
    pub bytes: [u64; SPARES],
    /// The caller's axes as the output nests them, which spare arrays imitate.
    pub fastest_first: PerAxis<usize>,
}

impl Spares {
    /// Arrays of one kind share their memory.
    pub fn take(&mut self, spare: Spare, lens: &[u64], format: Format) -> View {
        let (view, bytes) = View::packed(Memory::Spare(spare as usize), lens, format, &self.fastest_first);
        self.bytes[spare as usize] = bytes.max(self.bytes[spare as usize]);
        view
    }
}
