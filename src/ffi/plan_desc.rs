//! The plan descriptor, and its translation into the compiler's types.

use std::ffi::c_char;

use kestrelfft_compiler::Precision;
use kestrelfft_compiler::descriptor::{Author, Descriptor, Job, MAX_ARRAYS, MAX_SCALARS, Shift, Side};
use kestrelfft_compiler::formula::MAX_TEXT_BYTES;
use kestrelfft_compiler::planner::Variant;
use kestrelfft_compiler::problem::{Axis, Kind, Norm, Operation, Role, Trig, WINDOW};

use super::arguments::{array, check_flags, constant, nonzero_or, sized_struct, text};
use super::formula_desc::{KFFT_MAX_RANK, framings, kfft_array_desc, kfft_frames, placing};
use crate::error::{Result, ensure, error};
use crate::transform::{Effort, Plan};

/// Signal to spectrum, with the exponent -2 pi i.
pub const KFFT_FORWARD: i32 = -1;
/// Spectrum to signal.
pub const KFFT_INVERSE: i32 = 1;
/// inverse(forward(input) * filter): a circular convolution, with the plan's norm on both transforms.
pub const KFFT_CONVOLVE: i32 = 2;

/// Complex signal, complex spectrum. Complex numbers are interleaved.
pub const KFFT_KIND_COMPLEX: i32 = 0;
/// Real signal; the spectrum keeps n / 2 + 1 bins of the last transformed axis. The inverse treats a spectrum that is
/// not Hermitian as NumPy's irfftn does.
pub const KFFT_KIND_REAL: i32 = 1;
/// Cosine and sine transforms, as SciPy defines them. The inverse is idct or idst of the same type.
pub const KFFT_KIND_R2R: i32 = 2;
/// Since 1.1. No transform: the spectrum is the signal, or what the formulas make of it. Every axis is a batch axis,
/// but may have an extent, an origin and a shift. Between equal kinds of number, and without formulas, it copies bits.
pub const KFFT_KIND_MAP: i32 = 3;

pub const KFFT_PRECISION_F32: i32 = 0;
pub const KFFT_PRECISION_F64: i32 = 1;
/// Input and output in f16. Arithmetic, intermediates, filters and windows are f32.
pub const KFFT_PRECISION_F16: i32 = 2;

/// The inverse is scaled by 1 / n.
pub const KFFT_NORM_BACKWARD: i32 = 0;
/// Both directions are scaled by 1 / sqrt(n); cosine and sine transforms are orthogonalised as in SciPy.
pub const KFFT_NORM_ORTHO: i32 = 1;
/// The forward transform is scaled by 1 / n.
pub const KFFT_NORM_FORWARD: i32 = 2;
/// Neither is scaled, as in FFTW and cuFFT.
pub const KFFT_NORM_NONE: i32 = 3;

pub const KFFT_DCT_1: i32 = 1;
pub const KFFT_DCT_2: i32 = 2;
pub const KFFT_DCT_3: i32 = 3;
pub const KFFT_DCT_4: i32 = 4;
pub const KFFT_DST_1: i32 = 5;
pub const KFFT_DST_2: i32 = 6;
pub const KFFT_DST_3: i32 = 7;
pub const KFFT_DST_4: i32 = 8;

/// The forward transform stores |X|^2 as real numbers, in which spectrum_strides then count. The plan has no inverse.
pub const KFFT_PLAN_POWER: u32 = 1;
/// Convolution multiplies by the conjugate of the filter, which gives correlation.
pub const KFFT_PLAN_CORRELATE: u32 = 2;
/// A window holds complex numbers instead of real ones. Only for operations whose input is complex.
pub const KFFT_PLAN_COMPLEX_WINDOW: u32 = 4;
/// Time the best few recipes on scratch data instead of trusting the cost model. The device remembers the choice.
/// Without the memory for a copy of the arrays, the cost model decides after all.
pub const KFFT_PLAN_MEASURE: u32 = 8;
/// Since 1.1. For lengths that do not come again: use general kernels, which compile once for a whole range of lengths
/// but run several times slower. They serve Fourier transforms along one axis, without formulas or a window.
/// transforms.md has the whole rule. All else is planned as usual.
pub const KFFT_PLAN_GENERAL: u32 = 16;

pub const KFFT_PREPARE_FORWARD: u32 = 1;
pub const KFFT_PREPARE_INVERSE: u32 = 2;
pub const KFFT_PREPARE_CONVOLVE: u32 = 4;
/// Prepare the operations for use in place.
pub const KFFT_PREPARE_IN_PLACE: u32 = 8;
/// Prepare the operations for use with a window.
pub const KFFT_PREPARE_WINDOW: u32 = 16;
/// If no operation is named, prepare none in place of both directions.
pub const KFFT_PREPARE_NOTHING: u32 = 32;
/// Prepare the operations for use with KFFT_EXEC_OVERWRITE_INPUT.
pub const KFFT_PREPARE_OVERWRITE_INPUT: u32 = 64;

pub const KFFT_SHIFT_NONE: i32 = 0;
/// The axis is stored as NumPy's fftshift leaves it: index 0 lies at n / 2. Writing applies fftshift, reading
/// ifftshift.
pub const KFFT_SHIFT_FFTSHIFT: i32 = 1;
/// The axis is stored as ifftshift leaves it. Writing applies ifftshift, reading fftshift.
pub const KFFT_SHIFT_IFFTSHIFT: i32 = 2;

/// Describes a transform between a signal and a spectrum. Arrays are indexed by axis, slowest first, as in C and NumPy;
/// entries past `rank` are ignored.
///
/// A buffer begins at the lowest address that its layout touches, so strides may be negative, and is aligned to one
/// real number. An input's elements may overlap. An output's may not: with its axes sorted by |stride|, each stride
/// must exceed the span of the smaller ones.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_plan_desc {
    pub struct_size: u32,
    /// A KFFT_KIND_ constant.
    pub kind: i32,
    /// A KFFT_PRECISION_ constant.
    pub precision: i32,
    /// A KFFT_NORM_ constant.
    pub norm: i32,
    /// Of the whole array, batch axes included: 1 to KFFT_MAX_RANK.
    pub rank: u32,
    /// Bit i set: axis i is transformed. 0: all are. The others are batch axes.
    pub axes: u32,
    /// Of the signal. A transformed axis has 1 to 2^30 points; a batch axis may have none.
    pub shape: [u64; KFFT_MAX_RANK],
    /// In the signal's elements. All 0: packed row-major.
    pub signal_strides: [i64; KFFT_MAX_RANK],
    /// In the spectrum's elements. All 0: packed row-major.
    pub spectrum_strides: [i64; KFFT_MAX_RANK],
    /// For KFFT_KIND_R2R: a KFFT_DCT_ or KFFT_DST_ constant on each transformed axis. Otherwise 0.
    pub r2r: [i32; KFFT_MAX_RANK],
    /// KFFT_PLAN_ bits.
    pub flags: u32,
    /// KFFT_PREPARE_ bits: what to compile at creation. Anything else compiles at its first use. If no operation is
    /// named, both directions are prepared, or the plan's only operation.
    pub prepare: u32,
    /// How many points of a transformed axis the signal's buffer holds, starting at signal_origin. The others read as
    /// zeros and are not written, which pads an input and crops an output. 0: all from the origin on.
    pub signal_extent: [u64; KFFT_MAX_RANK],
    pub signal_origin: [u64; KFFT_MAX_RANK],
    /// A KFFT_SHIFT_ constant for each transformed axis. Origin and extent count along the shifted axis.
    pub signal_shift: [i32; KFFT_MAX_RANK],
    /// The same three for the spectrum.
    pub spectrum_extent: [u64; KFFT_MAX_RANK],
    pub spectrum_origin: [u64; KFFT_MAX_RANK],
    pub spectrum_shift: [i32; KFFT_MAX_RANK],
    /// The layout of a convolution's output, which is shifted like the signal. If these three are all 0, it is the
    /// signal's. Otherwise they default like the signal's: to the whole axis, packed.
    pub output_extent: [u64; KFFT_MAX_RANK],
    pub output_origin: [u64; KFFT_MAX_RANK],
    pub output_strides: [i64; KFFT_MAX_RANK],
    /// Of a convolution's filter: a whole spectrum in natural order, in complex elements. A stride on a batch axis
    /// gives each channel its own filter. All 0: packed over the transformed axes, and shared by the batch.
    pub filter_strides: [i64; KFFT_MAX_RANK],
    /// Of a window, which is indexed like the input's buffer; a stride of 0 repeats it along that axis. All 0: packed
    /// over the transformed axes, and shared by the batch.
    pub window_strides: [i64; KFFT_MAX_RANK],
    /// Since 1.1, like the fields after it. KFFT_FORMAT_ constants, for arrays that hold other numbers than `kind` and
    /// `precision` say. Strides count the elements of these formats.
    pub signal_format: u32,
    pub spectrum_format: u32,
    pub output_format: u32,
    pub filter_format: u32,
    pub window_format: u32,
    /// KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE: the only operation of the plan. 0: a plan with `middle` convolves,
    /// one with other formulas or with frames goes forward, and any other does all three.
    pub operation: i32,
    /// For KFFT_FORMAT_SPLIT; otherwise 0.
    pub signal_imag_offset: i64,
    pub spectrum_imag_offset: i64,
    pub output_imag_offset: i64,
    pub filter_imag_offset: i64,
    pub window_imag_offset: i64,
    /// Formulas like NumPy's, or NULL: for each point `x` of the input as it is read, of a convolution's spectrum, and
    /// of the result as it is written. For example "x * window / 32768" and "10 * log10(mean(abs2(x), 0) + floor)".
    /// They take the places of the window, the filter and KFFT_PLAN_POWER. formulas.md defines the language.
    pub load: *const c_char,
    pub middle: *const c_char,
    pub store: *const c_char,
    /// The names of the formulas' scalars, with commas or spaces between them. NULL: none.
    pub scalars: *const c_char,
    /// The arrays that the formulas name.
    pub arrays: *const kfft_array_desc,
    /// At most one for each axis.
    pub input_frames: *const kfft_frames,
    pub output_frames: *const kfft_frames,
    pub array_count: u32,
    pub input_frames_count: u32,
    pub output_frames_count: u32,
    /// Bit i set: axis i is a part of the halved axis of a larger real spectrum, so its `freq` is its `index`.
    pub global_halved_axes: u32,
    /// The lengths of a larger array whose indices the formulas see, from each execution's `origin` on. 0: `shape`.
    pub global_shape: [u64; KFFT_MAX_RANK],
}
sized_struct!(kfft_plan_desc, 248);

// SAFETY: it is plain data, whose pointers only unsafe functions follow.
unsafe impl Send for kfft_plan_desc {}
// SAFETY: likewise.
unsafe impl Sync for kfft_plan_desc {}

impl kfft_plan_desc {
    /// Its pointers address what the header says.
    pub(crate) unsafe fn descriptor(&self) -> Result<Descriptor> {
        let kind = constant("kind", self.kind, "KFFT_KIND_", &[Kind::Complex, Kind::Real, Kind::Trig, Kind::Map])?;
        let precisions = [Precision::F32, Precision::F64, Precision::F16];
        let norms = [Norm::Backward, Norm::Ortho, Norm::Forward, Norm::None];
        let known =
            KFFT_PLAN_POWER | KFFT_PLAN_CORRELATE | KFFT_PLAN_COMPLEX_WINDOW | KFFT_PLAN_MEASURE | KFFT_PLAN_GENERAL;
        check_flags("flags", self.flags, known)?;
        let rank = self.rank as usize;
        ensure!((1..=KFFT_MAX_RANK).contains(&rank), InvalidArgument, "rank is {rank}, outside 1 to {KFFT_MAX_RANK}");
        let signal_shift = shifts("signal_shift", &self.signal_shift[..rank])?;
        let side = |name, extent: &[u64], origin: &[u64], shift: &[Shift], placing| Side {
            name,
            extent: extent[..rank].into(),
            origin: origin[..rank].into(),
            shift: shift.into(),
            placing,
        };
        let spectrum_shift = shifts("spectrum_shift", &self.spectrum_shift[..rank])?;
        let placing = |name, strides: &[i64], format, imag_offset| placing(name, &strides[..rank], format, imag_offset);
        let signal = placing("signal_format", &self.signal_strides, self.signal_format, self.signal_imag_offset)?;
        let spectrum =
            placing("spectrum_format", &self.spectrum_strides, self.spectrum_format, self.spectrum_imag_offset)?;
        let output = placing("output_format", &self.output_strides, self.output_format, self.output_imag_offset)?;
        Ok(Descriptor {
            kind,
            precision: constant("precision", self.precision, "KFFT_PRECISION_", &precisions)?,
            norm: constant("norm", self.norm, "KFFT_NORM_", &norms)?,
            axes: self.axes(kind)?,
            signal: side("signal", &self.signal_extent, &self.signal_origin, &signal_shift, signal),
            spectrum: side("spectrum", &self.spectrum_extent, &self.spectrum_origin, &spectrum_shift, spectrum),
            output: side("output", &self.output_extent, &self.output_origin, &signal_shift, output),
            filter: placing("filter_format", &self.filter_strides, self.filter_format, self.filter_imag_offset)?,
            window: placing("window_format", &self.window_strides, self.window_format, self.window_imag_offset)?,
            power: self.flags & KFFT_PLAN_POWER != 0,
            correlate: self.flags & KFFT_PLAN_CORRELATE != 0,
            complex_window: self.flags & KFFT_PLAN_COMPLEX_WINDOW != 0,
            // SAFETY: passed on from the caller.
            job: unsafe { self.job(rank) }?,
        })
    }

    /// As for `descriptor`.
    unsafe fn job(&self, rank: usize) -> Result<Job> {
        check_flags("global_halved_axes", self.global_halved_axes, (1 << rank) - 1)?;
        let count = self.array_count;
        ensure!(count as usize <= MAX_ARRAYS, Unsupported, "array_count is {count}; the most is {MAX_ARRAYS}");
        // SAFETY: passed on from the caller.
        let framings = |name: &str, list, count| unsafe { framings(name, list, count, rank) };
        // SAFETY: passed on from the caller.
        let text = |name: &str, pointer| unsafe { text(name, pointer, MAX_TEXT_BYTES) };
        // SAFETY: passed on from the caller.
        let arrays = unsafe {
            array("arrays", self.arrays, count.into())?.iter().enumerate().map(|(index, of)| of.array(index, rank))
        };
        let scalars = text("scalars", self.scalars)?.unwrap_or_default();
        let scalars =
            scalars.split(|letter: char| letter == ',' || letter.is_whitespace()).filter(|name| !name.is_empty());
        let global_shape = &self.global_shape[..rank];
        Ok(Job {
            author: Author::Caller,
            operation: (self.operation != 0).then(|| operation_of(self.operation)).transpose()?,
            load: text("load", self.load)?,
            middle: text("middle", self.middle)?,
            store: text("store", self.store)?,
            arrays: arrays.collect::<Result<_>>()?,
            scalars: scalars.take(MAX_SCALARS + 1).map(String::from).collect(),
            input_frames: framings("input_frames", self.input_frames, self.input_frames_count)?,
            output_frames: framings("output_frames", self.output_frames, self.output_frames_count)?,
            global_shape: if global_shape.iter().any(|&len| len > 0) { global_shape.into() } else { Vec::new() },
            global_halved_axes: self.global_halved_axes,
        })
    }

    pub(super) fn effort(&self) -> Result<Effort> {
        match [KFFT_PLAN_MEASURE, KFFT_PLAN_GENERAL].map(|flag| self.flags & flag != 0) {
            [true, true] => Err(error!(
                InvalidArgument,
                "flags has KFFT_PLAN_MEASURE, but KFFT_PLAN_GENERAL leaves nothing to choose"
            )),
            [true, _] => Ok(Effort::Measure),
            [_, true] => Ok(Effort::General),
            _ => Ok(Effort::Estimate),
        }
    }

    /// Operations that are named must be possible; of the default two, those that are.
    pub(super) fn variants_to_prepare(&self, plan: &Plan) -> Result<Vec<Variant>> {
        let named = [
            (KFFT_PREPARE_FORWARD, Operation::Forward),
            (KFFT_PREPARE_INVERSE, Operation::Inverse),
            (KFFT_PREPARE_CONVOLVE, Operation::Convolve),
        ];
        let known = KFFT_PREPARE_FORWARD | KFFT_PREPARE_INVERSE | KFFT_PREPARE_CONVOLVE;
        check_flags(
            "prepare",
            self.prepare,
            known | KFFT_PREPARE_IN_PLACE | KFFT_PREPARE_WINDOW | KFFT_PREPARE_NOTHING | KFFT_PREPARE_OVERWRITE_INPUT,
        )?;
        let wants = |bit: u32| self.prepare & bit != 0;
        let variant = |operation| -> Result<_> {
            let optional = wants(KFFT_PREPARE_WINDOW).then_some(WINDOW).into_iter().collect();
            let whole = Variant::of_whole_buffers(plan.problem(operation)?, optional)?;
            let (in_place, overwrite_input) = (wants(KFFT_PREPARE_IN_PLACE), wants(KFFT_PREPARE_OVERWRITE_INPUT));
            Ok(Variant { in_place, overwrite_input, ..whole })
        };
        if wants(known | KFFT_PREPARE_NOTHING) {
            named.into_iter().filter(|(bit, _)| wants(*bit)).map(|(_, operation)| variant(operation)).collect()
        } else {
            Ok(plan.descriptor().usual_operations().flat_map(variant).collect())
        }
    }

    fn axes(&self, kind: Kind) -> Result<Vec<Axis>> {
        let (rank, all) = (self.rank, (1 << self.rank) - 1);
        ensure!(self.axes <= all, InvalidArgument, "axes is {:#x}, which names an axis beyond rank {rank}", self.axes);
        let is_whole = kind != Kind::Map || nonzero_or(self.axes, all) == all;
        ensure!(is_whole, InvalidArgument, "axes is {:#x}, but a map treats all axes alike: leave it 0", self.axes);
        let transformed = if kind == Kind::Map { 0 } else { nonzero_or(self.axes, all) };
        let axis = |index: usize| {
            let (r2r, is_transformed) = (self.r2r[index], transformed >> index & 1 != 0);
            let role = if kind == Kind::Trig && is_transformed {
                let types = (1..).zip(Trig::ALL).find_map(|(number, trig)| (number == r2r).then_some(trig));
                Role::Trig(types.ok_or_else(|| {
                    error!(
                        InvalidArgument,
                        "r2r[{index}] is {r2r}, which is not a KFFT_DCT_ or KFFT_DST_ constant (1 to 8)"
                    )
                })?)
            } else {
                ensure!(
                    r2r == 0,
                    InvalidArgument,
                    "r2r[{index}] is {r2r}, but only an R2R plan's transformed axes have a type"
                );
                match is_transformed {
                    false => Role::Batch,
                    true if kind == Kind::Real && index as u32 == transformed.ilog2() => Role::Halved,
                    true => Role::Fourier,
                }
            };
            Ok(Axis { len: self.shape[index], role })
        };
        (0..rank as usize).map(axis).collect()
    }
}

pub(super) fn direction_of(direction: i32) -> Result<Operation> {
    match direction {
        KFFT_FORWARD | KFFT_INVERSE => operation_of(direction),
        _ => Err(error!(InvalidArgument, "direction is {direction}, not KFFT_FORWARD (-1) or KFFT_INVERSE (1)")),
    }
}

pub(super) fn operation_of(operation: i32) -> Result<Operation> {
    match operation {
        KFFT_FORWARD => Ok(Operation::Forward),
        KFFT_INVERSE => Ok(Operation::Inverse),
        KFFT_CONVOLVE => Ok(Operation::Convolve),
        _ => Err(error!(
            InvalidArgument,
            "operation is {operation}, not KFFT_FORWARD (-1), KFFT_INVERSE (1) or KFFT_CONVOLVE (2)"
        )),
    }
}

fn shifts(name: &str, values: &[i32]) -> Result<Vec<Shift>> {
    let meanings = [Shift::None, Shift::Centered, Shift::Uncentered];
    values.iter().map(|&value| constant(name, value, "KFFT_SHIFT_", &meanings)).collect()
}
