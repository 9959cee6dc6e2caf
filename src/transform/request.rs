//! A plan as the caller describes it, and the layouts that its defaults stand for.

use super::layout::{Layout, PerAxis, Storage, packed_strides};
use super::problem::{Axis, Kind, Norm, Role, Trig};
use crate::error::{Result, ensure};
use crate::kernel::Precision;

/// The longest transformed axis. Padded for Bluestein's algorithm, its indices still fit 32 bits.
const MAX_LENGTH: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shift {
    None,
    /// As `fftshift` leaves an axis.
    Centered,
    /// As `ifftshift` leaves it.
    Uncentered,
}

/// One side of a transform as the caller gives it, with zeros for defaults.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SideSpec {
    pub name: &'static str,
    pub extent: PerAxis<u64>,
    pub origin: PerAxis<u64>,
    pub strides: PerAxis<i64>,
    pub shift: PerAxis<Shift>,
}

/// The key of the plan cache.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    pub kind: Kind,
    pub precision: Precision,
    pub norm: Norm,
    pub axes: Vec<Axis>,
    pub signal: SideSpec,
    pub spectrum: SideSpec,
    /// Of a convolution.
    pub output: SideSpec,
    pub filter_strides: PerAxis<i64>,
    pub window_strides: PerAxis<i64>,
    pub power: bool,
    pub correlate: bool,
    pub complex_window: bool,
}

impl SideSpec {
    pub(super) fn is_default(&self) -> bool {
        self.extent.iter().chain(&self.origin).all(|&value| value == 0)
            && self.strides.iter().all(|&stride| stride == 0)
    }

    /// The axis without its stride.
    fn storage(&self, index: usize, len: u64, role: Role) -> Result<Storage> {
        let (name, extent, origin, shift) = (self.name, self.extent[index], self.origin[index], self.shift[index]);
        if role == Role::Batch {
            ensure!(
                (extent == 0 || extent == len) && origin == 0 && shift == Shift::None,
                InvalidArgument,
                "{name}_extent, {name}_origin or {name}_shift is set on axis {index}, which is not transformed"
            );
            return Ok(Storage { stride: 0, extent: len, origin: 0, rotation: 0 });
        }
        ensure!(
            origin < len && extent <= len - origin,
            InvalidArgument,
            "{name}_origin[{index}] is {origin} and {name}_extent[{index}] is {extent}, but that axis has {len} points"
        );
        let rotation = match shift {
            Shift::None => 0,
            Shift::Centered => len / 2,
            Shift::Uncentered => len.div_ceil(2) % len,
        };
        Ok(Storage { stride: 0, extent: if extent == 0 { len - origin } else { extent }, origin, rotation })
    }
}

impl Request {
    pub(super) fn check_axes(&self) -> Result<()> {
        for (index, &Axis { len, role }) in self.axes.iter().enumerate().filter(|(_, axis)| axis.role != Role::Batch) {
            ensure!(
                (1..=MAX_LENGTH).contains(&len),
                InvalidArgument,
                "shape[{index}] is {len}, but the length of a transformed axis is 1 to 2^30 ({MAX_LENGTH})"
            );
            ensure!(
                len > 1 || role != Role::Trig(Trig { sine: false, number: 1 }),
                InvalidArgument,
                "shape[{index}] is 1, but a DCT-I needs a length of at least 2"
            );
        }
        Ok(())
    }

    pub(super) fn side(&self, side: &SideSpec, lens: &[u64], components: u32) -> Result<Layout> {
        let storages = lens.iter().zip(&self.axes).enumerate();
        let axes = storages
            .map(|(index, (&len, axis))| side.storage(index, len, axis.role))
            .collect::<Result<PerAxis<_>>>()?;
        let packed = packed_strides(&axes.iter().map(|axis| axis.extent).collect::<PerAxis<_>>())?.0;
        strided(side.name, Layout { axes, components, real_bytes: self.precision.real_bytes() }, &side.strides, &packed)
    }

    /// A filter or a window: by default packed over the transformed axes.
    pub(super) fn multiplier(&self, name: &str, strides: &[i64], extents: &[u64], components: u32) -> Result<Layout> {
        let is_batch = |index: usize| self.axes[index].role == Role::Batch;
        let shared: PerAxis<_> =
            (0..extents.len()).map(|index| if is_batch(index) { 1 } else { extents[index] }).collect();
        let mut packed = packed_strides(&shared)?.0;
        (0..extents.len()).filter(|&index| is_batch(index)).for_each(|index| packed[index] = 0);
        let axes = extents.iter().map(|&extent| Storage { stride: 0, extent, origin: 0, rotation: 0 }).collect();
        strided(name, Layout { axes, components, real_bytes: self.precision.working().real_bytes() }, strides, &packed)
    }
}

fn strided(name: &str, mut layout: Layout, given: &[i64], default: &[i64]) -> Result<Layout> {
    let strides = if given.iter().all(|&stride| stride == 0) { default } else { given };
    layout
        .axes
        .iter_mut()
        .zip(strides)
        .filter(|(axis, _)| axis.extent > 1)
        .for_each(|(axis, &stride)| axis.stride = stride);
    let extents = || Vec::from_iter(layout.axes.iter().map(|axis| axis.extent));
    ensure!(
        layout.checked_span_bytes().is_some(),
        InvalidArgument,
        "the {name} overflows: shape {:?} with {name}_strides {strides:?} spans 2^63 bytes or more",
        extents()
    );
    Ok(layout)
}
