//! From what the caller says of an array to its layout.

use crate::error::{Error, Result, ensure};
use crate::format::{Format, Parts};
use crate::problem::{Edge, Frames, Framing, Layout, MAX_COUNT, PerAxis, Storage, packed_strides};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shift {
    None,
    /// As `fftshift` leaves an axis.
    Centered,
    /// As `ifftshift` leaves it.
    Uncentered,
}

/// How an array's elements lie in its buffer, with zeros and None for defaults.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Placing {
    pub strides: PerAxis<i64>,
    pub format: Option<Format>,
    pub imag_offset: i64,
}

/// One side of a transform as the caller gives it, with zeros for defaults.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Side {
    pub name: &'static str,
    pub extent: PerAxis<u64>,
    pub origin: PerAxis<u64>,
    pub shift: PerAxis<Shift>,
    pub placing: Placing,
}

impl Side {
    pub(super) fn has_default_layout(&self) -> bool {
        self.extent.iter().chain(&self.origin).all(|&value| value == 0) && self.placing.has_default_strides()
    }

    /// Its axes without their strides. Those with a bit in `fixed` cannot be padded or shifted.
    pub(super) fn shape(&self, lens: &[u64], fixed: u32) -> Result<PerAxis<Storage>> {
        lens.iter().enumerate().map(|(index, &len)| self.storage(index, len, fixed >> index & 1 == 1)).collect()
    }

    fn storage(&self, index: usize, len: u64, is_fixed: bool) -> Result<Storage> {
        let (name, extent, origin, shift) = (self.name, self.extent[index], self.origin[index], self.shift[index]);
        let is_whole = (extent == 0 || extent == len) && origin == 0;
        if is_fixed || len == 0 && is_whole {
            ensure!(
                is_whole && (shift == Shift::None || !is_fixed),
                Invalid,
                "{name}_extent, {name}_origin or {name}_shift is set on axis {index}, which is not transformed"
            );
            return Ok(Storage::whole(len));
        }
        ensure!(
            origin < len && extent <= len - origin,
            Invalid,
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

impl Placing {
    fn has_default_strides(&self) -> bool {
        self.strides.iter().all(|&stride| stride == 0)
    }

    /// It repeats along the axes with a bit in `broadcast`. By default it is packed, and repeats along the `shared`
    /// too.
    pub(super) fn layout(
        &self,
        name: &str,
        extents: &[u64],
        format: Format,
        shared: u32,
        broadcast: u32,
    ) -> Result<Layout> {
        let repeating = broadcast | if self.has_default_strides() { shared } else { 0 };
        let repeats = |index: usize| repeating >> index & 1 == 1;
        let own: PerAxis<_> = (0..extents.len()).map(|index| if repeats(index) { 1 } else { extents[index] }).collect();
        let mut strides = if self.has_default_strides() { packed_strides(&own)?.0 } else { self.strides.clone() };
        (0..extents.len()).filter(|&index| repeats(index)).for_each(|index| strides[index] = 0);
        let axis = |(&extent, &stride): (&u64, &i64)| Storage {
            stride: if extent > 1 { stride } else { 0 },
            ..Storage::whole(extent)
        };
        let is_split = format.parts == Parts::Split;
        let mut layout = Layout { axes: extents.iter().zip(&strides).map(axis).collect(), format, imag_offset: 0 };
        ensure!(
            is_split || self.imag_offset == 0,
            Invalid,
            "{} is set, but the format of the {name} is not split",
            field(name, "imag_offset")
        );
        let plane = layout.checked_span_bytes().unwrap_or(0) / format.real_bytes();
        layout.imag_offset =
            [self.imag_offset, plane as i64].into_iter().find(|&offset| is_split && offset != 0).unwrap_or(1);
        ensure!(
            layout.checked_span_bytes().is_some(),
            Invalid,
            "the {name} overflows: shape {extents:?} with {} {strides:?} spans 2^63 bytes or more",
            field(name, "strides")
        );
        Ok(layout)
    }
}

/// A side's fields begin with its name. A named array, whose name is quoted, has a struct of its own.
fn field(name: &str, field: &str) -> String {
    if name.ends_with('"') { format!("its {field}") } else { format!("{name}_{field}") }
}

pub(super) fn check_output(layout: &Layout, name: &str) -> Result<()> {
    layout.overlapping_axis().map_or(Ok(()), |(index, span)| {
        let culprit = match layout.axes.get(index) {
            Some(axis) => format!("{}[{index}] is {}", field(name, "strides"), axis.stride),
            None => format!("{} is {}", field(name, "imag_offset"), layout.imag_offset),
        };
        Err(Error::Invalid(format!(
            "the layout of the {name} cannot be an output, since its elements may overlap: {culprit}, which does not \
             exceed the span of the smaller strides, {span}"
        )))
    })
}

/// Checks the framings called `name` against the shape that they cut.
pub(super) fn frames(
    (name, is_written): (&str, bool),
    framings: &[Framing],
    shape: &[Storage],
    batch_axes: u32,
) -> Result<Vec<Frames>> {
    let (mut taken, rank) = (0u32, shape.len());
    let check = |(index, &framing): (usize, &Framing)| {
        let Framing { axis, frame_axis, length, hop, start, edge } = framing;
        for (field, axis) in [("axis", axis)].into_iter().chain(frame_axis.map(|axis| ("frame_axis", axis))) {
            ensure!(axis < rank, Invalid, "{name}[{index}].{field} is {axis}, but the rank is {rank}");
            ensure!(
                taken >> axis & 1 == 0,
                Invalid,
                "{name}[{index}].{field} is {axis}, but {name} has that axis already"
            );
            taken |= 1 << axis;
        }
        let is_batch = frame_axis.is_none_or(|axis| batch_axes >> axis & 1 == 1);
        ensure!(is_batch, Invalid, "{name}[{index}].frame_axis is transformed, but frames lie along a batch axis");
        ensure!(length > 0, Invalid, "{name}[{index}].length is 0, but a signal needs a point");
        let (count, points) = (frame_axis.map_or(1, |axis| shape[axis].extent), shape[axis].extent);
        let rolls = edge == Edge::Wrap && frame_axis.is_none() && points <= length;
        ensure!(
            edge == Edge::Zero || rolls || !is_written,
            Invalid,
            "{name}[{index}].edge is set, but an output can only wrap a single frame that fits its signal"
        );
        let reach = count.saturating_sub(1).saturating_mul(hop).saturating_add(points);
        ensure!(
            length.max(reach).max(hop).max(start.unsigned_abs()) <= MAX_COUNT,
            Unsupported,
            "{name}[{index}] has length {length} and start {start}, and its frames reach over {reach} points with \
             a hop of {hop}; the most for each is {MAX_COUNT}"
        );
        Ok(Frames { framing, count, points })
    };
    framings.iter().enumerate().map(check).collect()
}
