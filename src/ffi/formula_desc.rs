//! What a plan's descriptor says of formats, named arrays and frames.

use std::ffi::c_char;

use kestrelfft_compiler::descriptor::{Array, Placing};
use kestrelfft_compiler::formula::MAX_TEXT_BYTES;
use kestrelfft_compiler::problem::{Edge, Framing};
use kestrelfft_compiler::{Format, Number, Parts};

use super::arguments::{array, check_flags, constant, text};
use crate::error::{Result, ensure, error};

/// The most axes that an array may have.
pub const KFFT_MAX_RANK: usize = 8;

/// Since 1.1. A format is one of these kinds of number, perhaps with KFFT_FORMAT_COMPLEX or _SPLIT added. A format of 0
/// is the array's default. A bool takes one byte. Integers are stored rounded and saturated.
pub const KFFT_FORMAT_BOOL: u32 = 1;
pub const KFFT_FORMAT_I8: u32 = 2;
pub const KFFT_FORMAT_U8: u32 = 3;
pub const KFFT_FORMAT_I16: u32 = 4;
pub const KFFT_FORMAT_U16: u32 = 5;
pub const KFFT_FORMAT_I32: u32 = 6;
pub const KFFT_FORMAT_U32: u32 = 7;
pub const KFFT_FORMAT_I64: u32 = 8;
pub const KFFT_FORMAT_F16: u32 = 9;
pub const KFFT_FORMAT_BF16: u32 = 10;
pub const KFFT_FORMAT_F32: u32 = 11;
pub const KFFT_FORMAT_F64: u32 = 12;
/// An element is two numbers side by side.
pub const KFFT_FORMAT_COMPLEX: u32 = 256;
/// An element is two numbers, in two planes of the same layout. Strides count numbers. The array's imag_offset says how
/// many numbers after the real parts the imaginary ones lie, and may be negative. 0: as many as one plane spans.
pub const KFFT_FORMAT_SPLIT: u32 = 512;

/// Since 1.1. What an input reads as beyond the ends of a framed signal, here of 1 2 3. Zeros: 0 0 | 1 2 3 | 0 0.
pub const KFFT_EDGE_ZERO: i32 = 0;
/// 3 2 | 1 2 3 | 2 1
pub const KFFT_EDGE_REFLECT: i32 = 1;
/// 1 1 | 1 2 3 | 3 3
pub const KFFT_EDGE_NEAREST: i32 = 2;
/// 2 3 | 1 2 3 | 1 2
pub const KFFT_EDGE_WRAP: i32 = 3;

/// Since 1.1. An array that formulas read or write by name. It is indexed like the input's buffer in `load`, like the
/// whole spectrum in `middle`, and like the output's buffer in `store`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_array_desc {
    pub name: *const c_char,
    /// KFFT_FORMAT_ constants. 0: real f32, or f64 in an f64 plan.
    pub format: u32,
    /// Bit i set: the array repeats along axis i, whatever its stride there.
    pub broadcast: u32,
    pub frames_count: u32,
    /// Must be 0.
    pub reserved: u32,
    /// For KFFT_FORMAT_SPLIT; otherwise 0.
    pub imag_offset: i64,
    /// In its elements. All 0: packed row-major over the axes along which it does not repeat.
    pub strides: [i64; KFFT_MAX_RANK],
    /// Cuts it into frames, pads it or rolls it, at most once along each axis, as for the input or the output. It is
    /// then not used after a sum.
    pub frames: *const kfft_frames,
}

/// Since 1.1. Cuts a long signal into frames: point i of frame f is the signal's point start + f * hop + i. In the
/// buffer, `axis` then has `length` points, and `frame_axis` has one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_frames {
    /// The axis along which i counts.
    pub axis: u32,
    /// The batch axis along which f counts. Ignored if `hop` is 0, which makes one frame.
    pub frame_axis: u32,
    pub length: u64,
    pub hop: u64,
    /// Half a frame before the signal, for centred frames.
    pub start: i64,
    /// A KFFT_EDGE_ constant for an input. An output has 0, and drops what lies beyond its ends, or it wraps a
    /// single frame.
    pub edge: i32,
    /// Must be 0.
    pub reserved: u32,
}

const PARTS: [(Parts, u32); 3] =
    [(Parts::Real, 0), (Parts::Interleaved, KFFT_FORMAT_COMPLEX), (Parts::Split, KFFT_FORMAT_SPLIT)];

pub(super) fn format_to_raw(format: Format) -> u32 {
    KFFT_FORMAT_BOOL + format.number as u32 + PARTS[format.parts as usize].1
}

/// `name` is that of the format's field.
pub(super) fn placing(name: &str, strides: &[i64], format: u32, imag_offset: i64) -> Result<Placing> {
    let mut known = Number::ALL.into_iter().flat_map(|number| PARTS.map(|(parts, _)| Format { number, parts }));
    let unknown = || {
        error!(
            InvalidArgument,
            "{name} is {format}, which is no KFFT_FORMAT_ number, alone or with one of _COMPLEX and _SPLIT"
        )
    };
    let format =
        (format != 0).then(|| known.find(|&known| format_to_raw(known) == format).ok_or_else(unknown)).transpose()?;
    Ok(Placing { strides: strides.into(), format, imag_offset })
}

impl kfft_array_desc {
    /// Its name is NULL or ends in a NUL, and it has as many frames as it says.
    pub(super) unsafe fn array(&self, index: usize, rank: usize) -> Result<Array> {
        let field = |name: &str| format!("arrays[{index}].{name}");
        check_flags(&field("reserved"), self.reserved, 0)?;
        ensure!(!self.name.is_null(), InvalidArgument, "{} is NULL", field("name"));
        Ok(Array {
            // SAFETY: passed on from the caller.
            name: unsafe { text(&field("name"), self.name, MAX_TEXT_BYTES) }?.unwrap_or_default(),
            placing: placing(&field("format"), &self.strides[..rank], self.format, self.imag_offset)?,
            broadcast: self.broadcast,
            // SAFETY: passed on from the caller.
            frames: unsafe { framings(&field("frames"), self.frames, self.frames_count, rank) }?,
        })
    }
}

/// `list` is NULL, or has `count` entries.
pub(super) unsafe fn framings(name: &str, list: *const kfft_frames, count: u32, rank: usize) -> Result<Vec<Framing>> {
    ensure!(count as usize <= rank, InvalidArgument, "{name}_count is {count}, but the rank is {rank}");
    // SAFETY: passed on from the caller.
    let list = unsafe { array(name, list, count.into()) }?;
    list.iter().enumerate().map(|(index, frames)| frames.framing(name, index)).collect()
}

impl kfft_frames {
    /// `name` is the list's, and `index` its place there.
    fn framing(&self, name: &str, index: usize) -> Result<Framing> {
        let (Self { length, hop, start, .. }, edges) = (*self, [Edge::Zero, Edge::Reflect, Edge::Nearest, Edge::Wrap]);
        check_flags(&format!("{name}[{index}].reserved"), self.reserved, 0)?;
        let edge = constant(&format!("{name}[{index}].edge"), self.edge, "KFFT_EDGE_", &edges)?;
        Ok(Framing {
            axis: self.axis as usize,
            frame_axis: (hop > 0).then_some(self.frame_axis as usize),
            length,
            hop,
            start,
            edge,
        })
    }
}
