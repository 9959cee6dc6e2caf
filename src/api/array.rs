//! Arrays that formulas name.

use super::error::{Error, Result};
use super::format::Format;
use super::frames::Frames;
use super::transform::MAX_RANK;
use crate::ffi::*;

/// Declares an array that a plan's formulas read or write by name, for
/// [`PlanBuilder::array`](crate::PlanBuilder::array).
///
/// It is indexed like the input's buffer in `load`, like the whole spectrum in `middle`, and like the output's buffer
/// in `store`. By default it is packed, and holds real numbers: `f64` if the plan does, and otherwise `f32`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Array {
    pub(super) name: String,
    format: Option<Format>,
    broadcast: Vec<usize>,
    strides: Option<Vec<isize>>,
    pub(super) frames: Vec<Frames>,
}

impl Array {
    /// An array of this name.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), format: None, broadcast: Vec::new(), strides: None, frames: Vec::new() }
    }

    /// What its elements are.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The axes along which it repeats.
    pub fn broadcast(self, axes: &[usize]) -> Self {
        Self { broadcast: axes.into(), ..self }
    }

    /// A stride for each axis of the plan. By default it is packed over the axes along which it does not repeat.
    pub fn strides(self, strides: &[isize]) -> Self {
        Self { strides: Some(strides.into()), ..self }
    }

    /// Cuts one more of its axes into frames, pads it or rolls it. It is then not used after a sum.
    pub fn frames(mut self, frames: Frames) -> Self {
        self.frames.push(frames);
        self
    }

    /// The descriptor for a plan of `rank` axes, without its name and its frames.
    pub(super) fn to_raw(&self, rank: usize) -> Result<kfft_array_desc> {
        let name = &self.name;
        if let Some(axis) = self.broadcast.iter().find(|&&axis| axis >= rank.min(MAX_RANK)) {
            return Err(Error::invalid(format!(
                "array {name:?} repeats along axis {axis}, but the shape has {rank} axes"
            )));
        }
        if let Some(count) = self.strides.as_ref().map(Vec::len).filter(|&count| count != rank) {
            return Err(Error::invalid(format!("array {name:?} has {count} strides, but the shape has {rank} axes")));
        }
        let mut strides = [0; MAX_RANK];
        strides.iter_mut().zip(self.strides.iter().flatten()).for_each(|(entry, &stride)| *entry = stride as i64);
        let (format, imag_offset) = self.format.map_or((0, 0), Format::to_raw);
        Ok(kfft_array_desc {
            name: std::ptr::null(),
            format,
            broadcast: self.broadcast.iter().fold(0, |bits, axis| bits | 1 << axis),
            frames_count: 0,
            reserved: 0,
            imag_offset,
            strides,
            frames: std::ptr::null(),
        })
    }
}

/// One of a plan's named arrays, from [`Plan::array_info`](crate::Plan::array_info).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayInfo {
    /// With the default filled in, and without an `imag_offset`.
    pub format: Format,
    /// The least that its buffer must hold.
    pub bytes: usize,
    /// Whether a formula reads what it holds.
    pub is_read: bool,
    /// Whether the `store` assigns to it.
    pub is_written: bool,
}
