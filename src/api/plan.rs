//! Plans.

use std::ffi::c_char;

use super::array::ArrayInfo;
use super::bindings::Names;
use super::call::receive;
use super::device_info::text;
use super::element::Element;
use super::error::{Error, Result};
use super::format::Format;
use super::handle::{Handle, raw_handle};
use super::plan_types::{Elements, Types};
use super::transform::Operation;
use crate::ffi::*;

/// A transform with its kernels and tables. A [`Queue`](crate::Queue) or a [`CudaStream`](crate::CudaStream) runs it,
/// and several may do so at once.
///
/// With `R` for the [`Precision`](crate::Precision), its buffers hold by default:
///
/// | [`Kind`](crate::Kind) | Signal | Spectrum | Filter | Window |
/// |---|---|---|---|---|
/// | `Complex` | `Complex<R>` | `Complex<R>` | `Complex<R>` | `R` |
/// | `Real` | `R` | `Complex<R>` | `Complex<R>` | `R` |
/// | `R2r` | `R` | `R` | | `R` |
///
/// [`POWER`](crate::PlanFlags::POWER) makes the spectrum real, and
/// [`COMPLEX_WINDOW`](crate::PlanFlags::COMPLEX_WINDOW) makes the window complex. The filter and the window of an `f16`
/// plan are in `f32`. A [`Format`] or a formula may change any of these, and [`info`](Self::info) tells the result.
///
/// A buffer of another type is refused, unless it is a `Buffer<u8>`. One buffer that is both input and output may have
/// the type of either.
///
/// ```
/// use kestrelfft::num_complex::Complex32;
/// use kestrelfft::{Buffer, Device, Kind, Plan, Pool, Precision, Queue};
///
/// let device = Device::open()?;
/// let (pool, queue) = (Pool::new(&device)?, Queue::new(&device)?);
/// // Two rows of four real points, each with three bins.
/// let plan = Plan::builder(Kind::Real, Precision::F32, &[2, 4]).axes(&[1]).build(&device)?;
/// let signal = queue.upload(&pool, &[1.0_f32, 1.0, 1.0, 1.0, 1.0, -1.0, 1.0, -1.0])?;
/// let spectrum = Buffer::<Complex32>::new(&pool, 2 * 3)?;
/// queue.forward(&plan, &signal, &spectrum)?;
/// assert_eq!(queue.read_to_vec(&spectrum)?, [4.0, 0.0, 0.0, 0.0, 0.0, 4.0].map(Complex32::from));
/// # Ok::<(), kestrelfft::Error>(())
/// ```
#[derive(Debug)]
pub struct Plan {
    pub(super) handle: Handle<kfft_plan>,
    pub(super) names: Names,
    /// These two are unknown for a plan that C made. The second is its device's identity.
    pub(super) types: Option<Types>,
    pub(super) device: Option<usize>,
}

impl Plan {
    /// The sizes and formats of one operation. Nothing is compiled, unless the plan has yet to
    /// [measure](crate::PlanFlags::MEASURE) it.
    pub fn info(&self, operation: Operation) -> Result<PlanInfo> {
        // SAFETY: the pointer comes from a reference.
        let raw = receive(|info| unsafe { kfft_plan_get_info(self.as_raw(), operation as i32, info) })?;
        Ok(PlanInfo {
            passes: raw.passes as usize,
            input_bytes: raw.input_bytes as usize,
            output_bytes: raw.output_bytes as usize,
            filter_bytes: raw.filter_bytes as usize,
            window_bytes: raw.window_bytes as usize,
            scratch_bytes: raw.scratch_bytes as usize,
            in_place_scratch_bytes: raw.in_place_scratch_bytes as usize,
            input_format: Format::from_raw(raw.input_format),
            output_format: Format::from_raw(raw.output_format),
            filter_format: Format::from_raw(raw.filter_format),
            window_format: Format::from_raw(raw.window_format),
            array_count: raw.array_count as usize,
            scalar_count: raw.scalar_count as usize,
            estimated_time: std::time::Duration::from_nanos(raw.estimated_nanoseconds),
        })
    }

    /// The size and format of a named array, and what the formulas do with it.
    pub fn array_info(&self, name: &str) -> Result<ArrayInfo> {
        let index = self.names.array_index(name)? as u32;
        // SAFETY: the pointer comes from a reference.
        let raw = receive(|info| unsafe { kfft_plan_get_array_info(self.as_raw(), index, info) })?;
        let unknown = || Error::invalid(format!("array {name:?} has the unknown format {}", raw.format));
        Ok(ArrayInfo {
            format: Format::from_raw(raw.format).ok_or_else(unknown)?,
            bytes: raw.bytes as usize,
            is_read: raw.access & KFFT_ACCESS_READ != 0,
            is_written: raw.access & KFFT_ACCESS_WRITE != 0,
        })
    }

    /// Describes an operation's passes out of place, on one line, for people. The wording may change.
    pub fn describe(&self, operation: Operation) -> Result<String> {
        let describe = |field: &mut [c_char]| {
            let (start, capacity) = (field.as_mut_ptr(), field.len() as u64);
            // SAFETY: the pointer and the capacity are a slice's.
            receive(|needed| unsafe { kfft_plan_describe(self.as_raw(), operation as i32, start, capacity, needed) })
        };
        let mut field = vec![0; describe(&mut [])? as usize];
        describe(&mut field).map(|_| text(&field))
    }

    raw_handle!(kfft_plan);

    /// Takes over a handle from C. Such a plan accepts buffers of any type, and knows no array or scalar by name.
    ///
    /// # Safety
    ///
    /// Nothing else will release the handle. Under CUDA, it is run only in streams of the device that it came from.
    pub unsafe fn from_raw(raw: *mut kfft_plan) -> Self {
        Self { handle: Handle::new(raw, None), names: Names::default(), types: None, device: None }
    }

    /// What the operation's buffers must hold, if that is checked.
    #[inline]
    pub(super) fn elements(&self, operation: Operation) -> Result<Option<&Elements>> {
        self.types.as_ref().map(|types| types.of(operation, || self.ask_for_elements(operation))).transpose()
    }

    #[cold]
    fn ask_for_elements(&self, operation: Operation) -> Result<Elements> {
        let info = self.info(operation)?;
        let formats = [info.input_format, info.output_format, info.filter_format, info.window_format];
        let [input, output, filter, window] = formats.map(|format| format.map(Element::holding));
        let arrays = self.names.arrays.iter().map(|name| Ok(Element::holding(self.array_info(name)?.format)));
        Ok(Elements { input, output, filter, window, arrays: arrays.collect::<Result<_>>()? })
    }
}

/// The sizes and formats of one operation of a [`Plan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlanInfo {
    /// Kernels per execution, each one trip through memory.
    pub passes: usize,
    /// The least that the input must hold.
    pub input_bytes: usize,
    /// The least that the output must hold.
    pub output_bytes: usize,
    /// The least that the filter must hold; 0 unless the operation is a convolution.
    pub filter_bytes: usize,
    /// The least that a window must hold.
    pub window_bytes: usize,
    /// Scratch for the whole batch at once, out of place. With less to be had, the batch is worked in slices.
    pub scratch_bytes: usize,
    /// Likewise when input and output are the same buffer.
    pub in_place_scratch_bytes: usize,
    /// With the default filled in, and without an `imag_offset`. `None` if the formulas do not read the input.
    pub input_format: Option<Format>,
    /// Likewise. `None` if the formulas do not write the output.
    pub output_format: Option<Format>,
    /// Likewise. `None` unless the operation is a convolution with a filter.
    pub filter_format: Option<Format>,
    /// Likewise. `None` if the operation takes no window.
    pub window_format: Option<Format>,
    /// How many named arrays an execution must give.
    pub array_count: usize,
    /// How many scalars an execution must give.
    pub scalar_count: usize,
    /// What the cost model expects the device to take. It serves to compare plans.
    pub estimated_time: std::time::Duration,
}
