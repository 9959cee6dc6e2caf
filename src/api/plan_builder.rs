//! The builder of plans.

use std::ffi::{CStr, CString, c_char};
use std::fmt;
use std::sync::Arc;

use super::array::Array;
use super::bindings::{Names, pointer_and_count};
use super::device::Device;
use super::error::{Error, Result};
use super::format::Format;
use super::frames::Frames;
use super::plan::Plan;
use super::plan_types::Types;
use super::transform::{Kind, MAX_RANK, Norm, Operation, PlanFlags, Precision, Prepare, R2r, Shift};
use crate::ffi::*;

/// Describes a transform between a signal and a spectrum. By default every axis is transformed, and both are packed in
/// row-major order.
///
/// Strides, extents, origins and shifts have an entry for each axis of the shape. Strides count elements and may be
/// negative: a buffer begins at the lowest address that its layout touches. An input's elements may overlap, and an
/// output's may not. A mistake is reported by [`build`](Self::build).
///
/// ```
/// use kestrelfft::{Device, Kind, Operation, Plan, PlanFlags, Precision};
///
/// // The power spectra of 100 frames of 256 samples, 64 samples apart.
/// let spectrogram = Plan::builder(Kind::Real, Precision::F32, &[100, 256])
///     .axes(&[1])
///     .signal_strides(&[64, 1])
///     .flags(PlanFlags::POWER)
///     .build(&Device::open()?)?;
/// let info = spectrogram.info(Operation::Forward)?;
/// assert_eq!((info.input_bytes, info.output_bytes), (4 * (99 * 64 + 256), 4 * 100 * 129));
/// # Ok::<(), kestrelfft::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct PlanBuilder {
    /// Boxed because every setter moves the builder, and this is a kilobyte. Its pointers are NULL.
    desc: Box<kfft_plan_desc>,
    pointees: Box<Pointees>,
    names: Names,
    /// The first mistake that the descriptor cannot express.
    refusal: Option<Error>,
}

/// What a descriptor points to.
#[derive(Clone, Default)]
struct Pointees {
    load: Option<CString>,
    middle: Option<CString>,
    store: Option<CString>,
    scalars: Option<CString>,
    arrays: Vec<kfft_array_desc>,
    /// Shared, so that the `arrays` of a clone still point to them.
    array_names: Vec<Arc<CStr>>,
    array_frames: Vec<Arc<[kfft_frames]>>,
    input_frames: Vec<kfft_frames>,
    output_frames: Vec<kfft_frames>,
}

// SAFETY: its only pointers are to `array_names` and `array_frames`, which never change.
unsafe impl Send for Pointees {}
// SAFETY: as for Send.
unsafe impl Sync for Pointees {}

type Field<T> = fn(&mut kfft_plan_desc) -> &mut [T; MAX_RANK];

impl Plan {
    /// Starts to describe a transform. `shape` is the signal's, slowest axis first, with its batch axes.
    #[doc(alias("kfft_plan_create_1d", "kfft_plan_create_2d", "kfft_plan_create_3d"))]
    pub fn builder(kind: Kind, precision: Precision, shape: &[usize]) -> PlanBuilder {
        let rank = shape.len().try_into().unwrap_or(u32::MAX);
        let desc = kfft_plan_desc { kind: kind as i32, precision: precision as i32, rank, ..Default::default() };
        let names = Names { rank: Some(shape.len()), ..Names::default() };
        let builder = PlanBuilder { desc: Box::new(desc), pointees: Box::default(), names, refusal: None };
        builder.lengths("shape", shape, |desc| &mut desc.shape)
    }
}

impl PlanBuilder {
    /// The axes that are transformed. The others are batch axes.
    pub fn axes(mut self, axes: &[usize]) -> Self {
        let rank = MAX_RANK.min(self.desc.rank as usize);
        self.desc.axes = axes.iter().filter(|&&axis| axis < rank).fold(0, |bits, axis| bits | 1 << axis);
        let is_valid = !axes.is_empty() && self.desc.axes.count_ones() as usize == axes.len();
        self.require(is_valid, || format!("axes is {axes:?}, but must name one or more of the {rank} axes, each once"))
    }

    /// How the two directions are scaled.
    pub fn norm(mut self, norm: Norm) -> Self {
        self.desc.norm = norm as i32;
        self
    }

    /// For [`Kind::R2r`]: the transform along `axis`. Each transformed axis needs one.
    pub fn r2r(mut self, axis: usize, transform: R2r) -> Self {
        let rank = self.desc.rank as usize;
        if let Some(entry) = self.desc.r2r.get_mut(axis) {
            *entry = transform as i32;
        }
        self.require(axis < rank, || format!("r2r names axis {axis}, but the shape has {rank} axes"))
    }

    /// Adds these flags.
    pub fn flags(mut self, flags: PlanFlags) -> Self {
        self.desc.flags |= flags.bits();
        self
    }

    /// Adds to what [`build`](Self::build) compiles.
    pub fn prepare(mut self, prepare: Prepare) -> Self {
        self.desc.prepare |= prepare.bits();
        self
    }

    /// The signal's strides.
    pub fn signal_strides(self, strides: &[isize]) -> Self {
        self.strides("signal_strides", strides, |desc| &mut desc.signal_strides)
    }

    /// How many points of each transformed axis the signal's buffer holds, from its origin on; 0 for all. The others
    /// read as zeros and are not written, which pads an input and crops an output.
    pub fn signal_extent(self, extent: &[usize]) -> Self {
        self.lengths("signal_extent", extent, |desc| &mut desc.signal_extent)
    }

    /// The first point of each transformed axis that the signal's buffer holds.
    pub fn signal_origin(self, origin: &[usize]) -> Self {
        self.lengths("signal_origin", origin, |desc| &mut desc.signal_origin)
    }

    /// The order of each transformed axis of the signal. Origin and extent count along the shifted axis.
    pub fn signal_shift(self, shift: &[Shift]) -> Self {
        self.per_axis("signal_shift", shift, |shift| shift as i32, |desc| &mut desc.signal_shift)
    }

    /// The spectrum's strides.
    pub fn spectrum_strides(self, strides: &[isize]) -> Self {
        self.strides("spectrum_strides", strides, |desc| &mut desc.spectrum_strides)
    }

    /// As [`signal_extent`](Self::signal_extent), for the spectrum.
    pub fn spectrum_extent(self, extent: &[usize]) -> Self {
        self.lengths("spectrum_extent", extent, |desc| &mut desc.spectrum_extent)
    }

    /// As [`signal_origin`](Self::signal_origin), for the spectrum.
    pub fn spectrum_origin(self, origin: &[usize]) -> Self {
        self.lengths("spectrum_origin", origin, |desc| &mut desc.spectrum_origin)
    }

    /// As [`signal_shift`](Self::signal_shift), for the spectrum.
    pub fn spectrum_shift(self, shift: &[Shift]) -> Self {
        self.per_axis("spectrum_shift", shift, |shift| shift as i32, |desc| &mut desc.spectrum_shift)
    }

    /// The strides of a convolution's output. It has the signal's layout until its strides, extent or origin are set.
    /// The other two then default to the whole axis, packed.
    pub fn output_strides(self, strides: &[isize]) -> Self {
        self.strides("output_strides", strides, |desc| &mut desc.output_strides)
    }

    /// As [`signal_extent`](Self::signal_extent), for a convolution's output.
    pub fn output_extent(self, extent: &[usize]) -> Self {
        self.lengths("output_extent", extent, |desc| &mut desc.output_extent)
    }

    /// As [`signal_origin`](Self::signal_origin), for a convolution's output.
    pub fn output_origin(self, origin: &[usize]) -> Self {
        self.lengths("output_origin", origin, |desc| &mut desc.output_origin)
    }

    /// The strides of a convolution's filter, which is a whole spectrum in natural order. By default it is packed and
    /// shared by the batch. A stride on a batch axis gives each channel its own.
    pub fn filter_strides(self, strides: &[isize]) -> Self {
        self.strides("filter_strides", strides, |desc| &mut desc.filter_strides)
    }

    /// The strides of a window, which is indexed like the input's buffer. A stride of 0 repeats it along that axis. By
    /// default it is packed and shared by the batch.
    pub fn window_strides(self, strides: &[isize]) -> Self {
        self.strides("window_strides", strides, |desc| &mut desc.window_strides)
    }

    /// The signal's elements, if they are not what the kind and the precision say. Its strides count them.
    pub fn signal_format(mut self, format: Format) -> Self {
        (self.desc.signal_format, self.desc.signal_imag_offset) = format.to_raw();
        self
    }

    /// As [`signal_format`](Self::signal_format), for the spectrum.
    pub fn spectrum_format(mut self, format: Format) -> Self {
        (self.desc.spectrum_format, self.desc.spectrum_imag_offset) = format.to_raw();
        self
    }

    /// As [`signal_format`](Self::signal_format), for a convolution's output.
    pub fn output_format(mut self, format: Format) -> Self {
        (self.desc.output_format, self.desc.output_imag_offset) = format.to_raw();
        self
    }

    /// As [`signal_format`](Self::signal_format), for a convolution's filter.
    pub fn filter_format(mut self, format: Format) -> Self {
        (self.desc.filter_format, self.desc.filter_imag_offset) = format.to_raw();
        self
    }

    /// As [`signal_format`](Self::signal_format), for a window.
    pub fn window_format(mut self, format: Format) -> Self {
        (self.desc.window_format, self.desc.window_imag_offset) = format.to_raw();
        self
    }

    /// The plan's only operation. By default a plan with a [`middle`](Self::middle) convolves, one with other formulas
    /// or with frames goes forward, and any other does all three.
    pub fn operation(mut self, operation: Operation) -> Self {
        self.desc.operation = operation as i32;
        self
    }

    /// A formula for each point `x` of the input as it is read, such as `x * window / 32768`. It takes the place of an
    /// execution's window. `docs/formulas.md` defines the language.
    pub fn load(mut self, formula: &str) -> Self {
        self.pointees.load = self.text("load", formula);
        self
    }

    /// A formula for each point `x` of a convolution's spectrum. It takes the place of the filter.
    pub fn middle(mut self, formula: &str) -> Self {
        self.pointees.middle = self.text("middle", formula);
        self
    }

    /// A formula for each point `x` of the result as it is written, such as `10 * log10(mean(abs2(x), 0))`. It takes
    /// the place of [`PlanFlags::POWER`].
    pub fn store(mut self, formula: &str) -> Self {
        self.pointees.store = self.text("store", formula);
        self
    }

    /// Adds an array that the formulas name. Each execution [gives its buffer](crate::Arguments::array).
    pub fn array(mut self, array: Array) -> Self {
        let name = Arc::<CStr>::from(self.text("the name of an array", &array.name).unwrap_or_default());
        let list: Arc<[_]> = Arc::from_iter(array.frames.iter().map(|frames| frames.to_raw()));
        let (frames, frames_count) = pointer_and_count(&list);
        match array.to_raw(self.desc.rank as usize) {
            Ok(desc) => {
                self.pointees.arrays.push(kfft_array_desc { name: name.as_ptr(), frames, frames_count, ..desc })
            }
            Err(error) => _ = self.refusal.get_or_insert(error),
        }
        self.pointees.array_names.push(name);
        self.pointees.array_frames.push(list);
        self.names.arrays.push(array.name);
        self
    }

    /// Adds a scalar that the formulas name. Each execution [gives its value](crate::Arguments::scalar).
    pub fn scalar(mut self, name: &str) -> Self {
        self.names.scalars.push(name.into());
        self.pointees.scalars = self.text("the name of a scalar", &self.names.scalars.join(","));
        // C would take anything else for several names, or for none.
        let is_one = !name.is_empty() && !name.contains(|letter: char| letter == ',' || letter.is_whitespace());
        self.require(is_one, || format!("scalar is {name:?}, but must be one name"))
    }

    /// Cuts one more axis of the input into frames.
    pub fn input_frames(mut self, frames: Frames) -> Self {
        self.pointees.input_frames.push(frames.to_raw());
        self
    }

    /// Joins frames along one more axis of the output. Where they overlap they are added, by `overlap_add`.
    pub fn output_frames(mut self, frames: Frames) -> Self {
        self.pointees.output_frames.push(frames.to_raw());
        self
    }

    /// The lengths of a larger array whose indices the formulas see, from each execution's
    /// [`origin`](crate::Arguments::origin) on.
    pub fn global_shape(self, shape: &[usize]) -> Self {
        self.lengths("global_shape", shape, |desc| &mut desc.global_shape)
    }

    /// Says that `axis` is a part of the halved axis of a larger real spectrum, so that its `freq` is its `index`.
    pub fn global_halved_axis(mut self, axis: usize) -> Self {
        let rank = MAX_RANK.min(self.desc.rank as usize);
        self.desc.global_halved_axes |= if axis < rank { 1 << axis } else { 0 };
        self.require(axis < rank, || format!("global_halved_axis is {axis}, but the shape has {rank} axes"))
    }

    /// Plans the transform and compiles its kernels. The device caches both, so asking again is cheap.
    pub fn build(&self, device: &Device) -> Result<Plan> {
        let desc = self.to_raw()?;
        // SAFETY: the pointers come from references, and the descriptor's point into `self`.
        let handle = device.handle.child(|out| unsafe { kfft_plan_create(device.as_raw(), &desc, out) })?;
        Ok(Plan { handle, types: Some(Types::new(&desc)), names: self.names.clone(), device: Some(device.identity) })
    }

    /// The descriptor for the functions of [`ffi`](crate::ffi).
    ///
    /// Its formulas, names, arrays and frames are pointers into the builder. Like those of [`CStr::as_ptr`], they
    /// dangle once their owner is changed or dropped, and only `unsafe` functions follow them.
    pub fn to_raw(&self) -> Result<kfft_plan_desc> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        let text = |text: &Option<CString>| text.as_deref().map_or(std::ptr::null::<c_char>(), CStr::as_ptr);
        let pointees = &*self.pointees;
        let (arrays, array_count) = pointer_and_count(&pointees.arrays);
        let (input_frames, input_frames_count) = pointer_and_count(&pointees.input_frames);
        let (output_frames, output_frames_count) = pointer_and_count(&pointees.output_frames);
        Ok(kfft_plan_desc {
            load: text(&pointees.load),
            middle: text(&pointees.middle),
            store: text(&pointees.store),
            scalars: text(&pointees.scalars),
            arrays,
            input_frames,
            output_frames,
            array_count,
            input_frames_count,
            output_frames_count,
            ..*self.desc
        })
    }

    fn text(&mut self, name: &str, text: &str) -> Option<CString> {
        let refusal = |at| Error::invalid(format!("{name} has a NUL character at byte {at}"));
        CString::new(text).map_err(|nul| self.refusal.get_or_insert_with(|| refusal(nul.nul_position()))).ok()
    }

    fn lengths(self, name: &str, lengths: &[usize], field: Field<u64>) -> Self {
        self.per_axis(name, lengths, |length| length as u64, field)
    }

    fn strides(self, name: &str, strides: &[isize], field: Field<i64>) -> Self {
        self.per_axis(name, strides, |stride| stride as i64, field)
    }

    fn per_axis<T: Copy, U>(mut self, name: &str, values: &[T], convert: fn(T) -> U, field: Field<U>) -> Self {
        field(&mut self.desc).iter_mut().zip(values).for_each(|(entry, &value)| *entry = convert(value));
        let (count, rank) = (values.len(), self.desc.rank as usize);
        self.require(count == rank, || format!("{name} has {count} entries, but the shape has {rank} axes"))
    }

    fn require(mut self, holds: bool, sentence: impl FnOnce() -> String) -> Self {
        self.refusal = self.refusal.or_else(|| (!holds).then(|| Error::invalid(sentence())));
        self
    }
}

impl fmt::Debug for PlanBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let shape = &self.desc.shape[..MAX_RANK.min(self.desc.rank as usize)];
        formatter.debug_struct("PlanBuilder").field("shape", &shape).finish_non_exhaustive()
    }
}
