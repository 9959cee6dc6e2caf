//! The shapes that one operation goes through.

use super::side::{Side, frames};
use super::types::Descriptor;
use crate::error::Result;
use crate::formula::{Coordinate, Stage};
use crate::problem::{Axis, Frames, Kind, Operation, PerAxis, Role, Storage};

/// The input or the output.
pub struct End {
    pub side: Side,
    /// Without strides, and as the transform sees it.
    pub axes: PerAxis<Storage>,
    pub frames: Vec<Frames>,
    pub is_spectrum: bool,
}

pub struct Shapes {
    pub input: End,
    pub spectrum: PerAxis<Storage>,
    pub output: End,
}

/// The extents of a buffer that holds these frames as long signals.
pub fn joined(axes: &[Storage], frames: &[Frames]) -> PerAxis<u64> {
    let mut extents: PerAxis<_> = axes.iter().map(|axis| axis.extent).collect();
    for Frames { framing, .. } in frames {
        extents[framing.axis] = framing.length;
        framing.frame_axis.into_iter().for_each(|axis| extents[axis] = 1);
    }
    extents
}

impl Shapes {
    pub fn at(&self, stage: Stage) -> &[Storage] {
        match stage {
            Stage::Load => &self.input.axes,
            Stage::Middle => &self.spectrum,
            Stage::Store | Stage::Totals => &self.output.axes,
        }
    }
}

impl Descriptor {
    pub(super) fn shapes(&self, operation: Operation) -> Result<Shapes> {
        let (job, bins) = (&self.job, PerAxis::from_iter(self.axes.iter().map(Axis::bins)));
        let fixed = if self.kind == Kind::Map { 0 } else { self.batch_axes() };
        let end = |side: Side, is_spectrum: bool, name: (&str, bool), framings: &[_]| -> Result<_> {
            let axes = side.shape(&if is_spectrum { bins.clone() } else { self.lens() }, fixed)?;
            Ok(End { frames: frames(name, framings, &axes, self.batch_axes())?, side, axes, is_spectrum })
        };
        let [input, output] = self.ends(operation);
        Ok(Shapes {
            input: end(input, operation == Operation::Inverse, ("input_frames", false), &job.input_frames)?,
            spectrum: bins.iter().copied().map(Storage::whole).collect(),
            output: end(output, operation == Operation::Forward, ("output_frames", true), &job.output_frames)?,
        })
    }

    /// The input's side and the output's.
    pub(crate) fn ends(&self, operation: Operation) -> [Side; 2] {
        match operation {
            Operation::Forward => [self.signal.clone(), self.spectrum.clone()],
            Operation::Inverse => [self.spectrum.clone(), self.signal.clone()],
            Operation::Convolve => [self.signal.clone(), self.convolved()],
        }
    }

    /// Likewise, but a convolution's output is without what it inherits.
    pub(crate) fn ends_mut(&mut self, operation: Operation) -> [&mut Side; 2] {
        match operation {
            Operation::Forward => [&mut self.signal, &mut self.spectrum],
            Operation::Inverse => [&mut self.spectrum, &mut self.signal],
            Operation::Convolve => [&mut self.signal, &mut self.output],
        }
    }

    /// A convolution's output, with what it inherits from the signal.
    fn convolved(&self) -> Side {
        let (own, signal) = (&self.output, &self.signal);
        let mut side = if own.has_default_layout() { signal.clone() } else { own.clone() };
        if self.job.has_frames() {
            side.placing.strides = own.placing.strides.clone();
        }
        let inherits = own.placing.format.is_none() && self.job.store.is_none();
        side.placing.format = if inherits { signal.placing.format } else { own.placing.format };
        if !inherits || own.placing.imag_offset != 0 || self.job.has_frames() {
            side.placing.imag_offset = own.placing.imag_offset;
        }
        side
    }

    /// By [`Stage`].
    pub(super) fn coordinates(&self, shapes: &Shapes) -> [Vec<Coordinate>; 4] {
        let along = |storages: &[Storage], is_spectrum: bool| -> Vec<_> {
            let coordinate = |(index, (axis, &Storage { extent, origin, rotation, .. })): (usize, (&Axis, _))| {
                let size = self.job.global_shape.get(index).map_or(0, |&whole| whole).max(axis.len);
                let (len, is_halved) = (if is_spectrum { axis.bins() } else { axis.len }, axis.role == Role::Halved);
                Coordinate {
                    len,
                    extent,
                    origin,
                    rotation,
                    size,
                    is_part: size > axis.len,
                    is_halved: is_halved && is_spectrum || self.job.global_halved_axes >> index & 1 == 1,
                }
            };
            self.axes.iter().zip(storages).enumerate().map(coordinate).collect()
        };
        let [load, store] = [&shapes.input, &shapes.output].map(|end| along(&end.axes, end.is_spectrum));
        let mut totals = store.clone();
        for Frames { framing, .. } in &shapes.output.frames {
            let len = framing.length;
            totals[framing.axis] =
                Coordinate { len, extent: len, origin: 0, rotation: 0, size: len, is_part: false, is_halved: false };
        }
        [load, along(&shapes.spectrum, true), store, totals]
    }
}
