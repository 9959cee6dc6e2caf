//! Where an array's elements lie in a buffer.

use std::ops::Range;

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::format::{Format, Parts};

pub type PerAxis<T> = SmallVec<[T; 8]>;

/// Row-major strides and the number of elements. An empty axis strides as if it had one element.
pub fn packed_strides(shape: &[u64]) -> Result<(PerAxis<i64>, u64)> {
    let mut strides = PerAxis::new();
    let mut span = 1i64;
    for &len in shape.iter().rev() {
        strides.insert(0, span);
        span = i64::try_from(len.max(1)).ok().and_then(|len| span.checked_mul(len)).ok_or_else(|| {
            Error::Invalid(format!("shape {shape:?} overflows: an array has fewer than 2^63 elements"))
        })?;
    }
    Ok((strides, if shape.contains(&0) { 0 } else { span as u64 }))
}

/// How one axis is stored: index `i` lies at position `(i + rotation) % len - origin`, if that is below `extent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Storage {
    /// In elements; 0 where the extent is at most 1.
    pub stride: i64,
    pub extent: u64,
    pub origin: u64,
    pub rotation: u64,
}

impl Storage {
    /// A whole axis in natural order, whose stride is yet to be set.
    pub(crate) fn whole(len: u64) -> Self {
        Self { stride: 0, extent: len, origin: 0, rotation: 0 }
    }

    /// Whether an axis of `len` points is stored otherwise than whole and in natural order.
    pub(crate) fn is_rearranged(self, len: u64) -> bool {
        self.extent != len || self.rotation != 0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub axes: PerAxis<Storage>,
    pub format: Format,
    /// In real numbers, from an element's real part to its imaginary part.
    pub imag_offset: i64,
}

impl Layout {
    pub fn is_empty(&self) -> bool {
        self.axes.iter().any(|axis| axis.extent == 0)
    }

    /// From the lowest byte touched to the highest; None if that overflows 63 bits.
    pub fn checked_span_bytes(&self) -> Option<u64> {
        let reach = |axis: Storage| axis.extent.saturating_sub(1).checked_mul(axis.stride.unsigned_abs());
        let steps = self.walks().try_fold(1u64, |span, axis| span.checked_add(reach(axis)?))?;
        let bytes = steps.checked_mul(self.format.step_bytes()).filter(|&bytes| i64::try_from(bytes).is_ok())?;
        Some(if self.is_empty() { 0 } else { bytes })
    }

    pub fn span_bytes(&self) -> u64 {
        self.checked_span_bytes().expect("a problem's layouts were checked")
    }

    /// The ranges of its span that hold its real parts and its imaginary parts, which are one unless it is split.
    pub fn planes(&self) -> [Range<u64>; 2] {
        let is_split = self.format.parts == Parts::Split;
        let (span, apart) =
            (self.span_bytes(), self.imag_offset.unsigned_abs() * self.format.real_bytes() * u64::from(is_split));
        [0..span - apart, apart..span]
    }

    /// How far the element at position 0 of every axis lies from the lowest byte.
    pub fn first_element_offset(&self) -> u64 {
        let backwards = self.walks().filter(|axis| axis.stride < 0);
        backwards.map(|axis| axis.extent.saturating_sub(1) * axis.stride.unsigned_abs()).sum::<u64>()
            * self.format.step_bytes()
    }

    /// The first axis whose stride does not exceed the span of the smaller ones, with that span. The planes of a split
    /// format count as one more axis.
    pub fn overlapping_axis(&self) -> Option<(usize, u64)> {
        let mut span = 0;
        self.by_stride().into_iter().find_map(|(index, axis)| {
            let smaller = span;
            span += (axis.extent - 1) * axis.stride.unsigned_abs();
            (axis.stride.unsigned_abs() <= smaller).then_some((index, smaller))
        })
    }

    /// Whether it touches every byte of its span.
    pub fn is_dense(&self) -> bool {
        let mut span = 0;
        self.by_stride().into_iter().all(|(_, axis)| {
            let adjoins = axis.stride.unsigned_abs() <= span + 1;
            span += (axis.extent - 1) * axis.stride.unsigned_abs();
            adjoins
        })
    }

    /// The axes, and then the two planes of a split format.
    fn walks(&self) -> impl Iterator<Item = Storage> {
        let planes = Storage { stride: self.imag_offset, ..Storage::whole(2) };
        self.axes.iter().copied().chain((self.format.parts == Parts::Split).then_some(planes))
    }

    fn by_stride(&self) -> PerAxis<(usize, Storage)> {
        let moving = self.walks().enumerate().filter(|(_, axis)| axis.extent > 1 && !self.is_empty());
        let mut axes: PerAxis<_> = moving.collect();
        axes.sort_by_key(|(_, axis)| axis.stride.unsigned_abs());
        axes
    }
}
