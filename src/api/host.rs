//! Transforms of slices in the host's memory.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::null_mut;

use bytemuck::Pod;

use super::bindings::{Bindings, List, pointer_and_count};
use super::call::{call, defer_panic, receive, resume_panic};
use super::element::Element;
use super::error::{Error, Result};
use super::plan::Plan;
use super::pool::Pool;
use super::transform::Operation;
use crate::ffi::*;

type Progress<'a> = Box<dyn FnMut(f64) -> ControlFlow<()> + 'a>;

/// The slices and options of one transform of host arrays, for [`Plan::execute_host`]. Each slice begins at the lowest
/// address that its layout touches.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use kestrelfft::num_complex::Complex32;
/// use kestrelfft::{Device, HostArguments, Kind, Operation, Plan, Precision, Prepare};
///
/// // The volume has 8 MiB, of which the device never holds more than 2.
/// let builder = Plan::builder(Kind::Complex, Precision::F32, &[64, 128, 128]).prepare(Prepare::NOTHING);
/// let (plan, mut volume) = (builder.build(&Device::open()?)?, vec![Complex32::ONE; 1 << 20]);
/// let arguments = HostArguments::in_place(&mut volume).max_device_bytes(2 << 20).progress(|fraction| {
///     println!("{:.0}%", 100.0 * fraction);
///     ControlFlow::Continue(())
/// });
/// plan.execute_host(Operation::Forward, arguments)?;
/// assert_eq!(volume[..2], [1048576.0, 0.0].map(Complex32::from));
/// # Ok::<(), kestrelfft::Error>(())
/// ```
#[must_use]
pub struct HostArguments<'a> {
    /// Input, output, filter and window.
    slices: [Option<Slice<'a>>; 4],
    /// Of the input and the output, in elements.
    offsets: [usize; 2],
    bindings: Bindings<Slice<'a>>,
    max_device_bytes: Option<usize>,
    pool: Option<&'a Pool>,
    progress: Option<Progress<'a>>,
}

#[derive(Clone, Copy, Debug)]
struct Slice<'a> {
    start: *mut u8,
    bytes: usize,
    element: Element,
    element_bytes: usize,
    is_mutable: bool,
    borrow: PhantomData<&'a [u8]>,
}

/// What a transform of host arrays takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostInfo {
    /// How often the data goes to the device and back. The time is about in proportion.
    pub crossings: usize,
    /// Of the device's memory.
    pub device_bytes: usize,
    /// The smallest [`max_device_bytes`](HostArguments::max_device_bytes) that would do.
    pub least_device_bytes: usize,
    /// Of the host's memory, for data between crossings that the output cannot hold.
    pub host_bytes: usize,
}

impl<'a> Slice<'a> {
    fn shared<T: Pod>(slice: &'a [T]) -> Self {
        let (start, bytes, element) = (slice.as_ptr().cast_mut().cast(), size_of_val(slice), Element::of::<T>());
        Self { start, bytes, element, element_bytes: size_of::<T>(), is_mutable: false, borrow: PhantomData }
    }

    fn exclusive<T: Pod>(slice: &'a mut [T]) -> Self {
        let start = slice.as_mut_ptr().cast();
        Self { start, is_mutable: true, ..Self::shared(slice) }
    }

    /// C takes 0 bytes as unchecked, so those are NULL.
    fn to_raw(self, offset: usize) -> (*mut c_void, u64) {
        let skipped = offset.saturating_mul(self.element_bytes);
        if skipped < self.bytes {
            (self.start.wrapping_add(skipped).cast(), (self.bytes - skipped) as u64)
        } else {
            (null_mut(), 0)
        }
    }
}

impl<'a> HostArguments<'a> {
    /// The input stays as it is, whatever happens.
    pub fn new<I: Pod, O: Pod>(input: &'a [I], output: &'a mut [O]) -> Self {
        Self::from_input(input).with(1, Slice::exclusive(output))
    }

    /// One slice is both input and output, and may have the type of either.
    pub fn in_place<T: Pod>(data: &'a mut [T]) -> Self {
        let data = Slice::exclusive(data);
        Self::empty().with(0, data).with(1, data)
    }

    /// For a plan whose `store` writes only named arrays.
    pub fn from_input<I: Pod>(input: &'a [I]) -> Self {
        Self::empty().with(0, Slice::shared(input))
    }

    /// For a plan whose `load` does not mention `x`.
    pub fn to_output<O: Pod>(output: &'a mut [O]) -> Self {
        Self::empty().with(1, Slice::exclusive(output))
    }

    /// For a plan that reads and writes only named arrays.
    pub fn empty() -> Self {
        let (slices, offsets, bindings, max_device_bytes, pool, progress) = Default::default();
        Self { slices, offsets, bindings, max_device_bytes, pool, progress }
    }

    /// The spectrum that a convolution multiplies by.
    pub fn filter<T: Pod>(self, filter: &'a [T]) -> Self {
        self.with(2, Slice::shared(filter))
    }

    /// Multiplies the input as it is loaded.
    pub fn window<T: Pod>(self, window: &'a [T]) -> Self {
        self.with(3, Slice::shared(window))
    }

    /// One of the plan's [named arrays](crate::PlanBuilder::array) that its formulas only read.
    pub fn array<T: Pod>(mut self, name: &str, slice: &'a [T]) -> Self {
        self.bindings.arrays.set(name, Slice::shared(slice));
        self
    }

    /// One that they write.
    pub fn array_mut<T: Pod>(mut self, name: &str, slice: &'a mut [T]) -> Self {
        self.bindings.arrays.set(name, Slice::exclusive(slice));
        self
    }

    /// The value of one of the plan's [scalars](crate::PlanBuilder::scalar). A new value compiles nothing.
    pub fn scalar(mut self, name: &str, value: f64) -> Self {
        self.bindings.scalars.set(name, value);
        self
    }

    /// For each axis, the index in the plan's [`global_shape`](crate::PlanBuilder::global_shape) at which these arrays
    /// begin.
    pub fn origin(mut self, origin: &[usize]) -> Self {
        self.bindings.origin = Some(origin.into());
        self
    }

    /// The element of its slice at which the input begins. In place, the result is as if it had been read first.
    pub fn input_offset(self, offset: usize) -> Self {
        Self { offsets: [offset, self.offsets[1]], ..self }
    }

    /// The element of its slice at which the output begins.
    pub fn output_offset(self, offset: usize) -> Self {
        Self { offsets: [self.offsets[0], offset], ..self }
    }

    /// The most device memory to use, for buffers, scratch and tables together. By default it is what is free.
    pub fn max_device_bytes(self, bytes: usize) -> Self {
        Self { max_device_bytes: Some(bytes), ..self }
    }

    /// Under Vulkan, takes the buffers and the scratch from this pool instead of the device's own.
    pub fn pool(self, pool: &'a Pool) -> Self {
        Self { pool: Some(pool), ..self }
    }

    /// Gets the fraction that is done, on the calling thread: 0 before anything is written, and 1 at the end. Before
    /// the end, a `Break` cancels the transform with [`Status::Interrupted`](crate::Status::Interrupted).
    pub fn progress(self, progress: impl FnMut(f64) -> ControlFlow<()> + 'a) -> Self {
        Self { progress: Some(Box::new(progress)), ..self }
    }

    fn with(mut self, place: usize, slice: Slice<'a>) -> Self {
        self.slices[place] = Some(slice);
        self
    }

    /// Runs `call` with the descriptor, the input and the output, once they are known to suit the plan.
    fn with_raw<T>(
        &self,
        plan: &Plan,
        operation: Operation,
        call: impl FnOnce(kfft_host_exec_desc, [*mut c_void; 2]) -> Result<T>,
    ) -> Result<T> {
        let bound = self.bindings.bind(&plan.names)?;
        if let Some(wanted) = plan.elements(operation)? {
            let is_in_place = self.slices[0].is_some_and(|input| input.is_mutable);
            let fixed = ["input", "output", "filter", "window"].into_iter().zip([
                wanted.input,
                wanted.output,
                wanted.filter,
                wanted.window,
            ]);
            for ((name, own), slice) in fixed.zip(self.slices).filter_map(|(wanted, slice)| Some((wanted, slice?))) {
                let is_either = |end: &Element| is_in_place && slice.is_mutable && slice.element.suits(*end);
                if !wanted.input.iter().chain(&wanted.output).any(is_either) {
                    own.map_or(Ok(()), |own| slice.element.ensure_suits(own, name))?;
                }
            }
            for (((slice, _), &own), name) in bound.arrays.iter().zip(&wanted.arrays).zip(&plan.names.arrays) {
                slice.element.ensure_suits(own, format_args!("array {name:?}"))?;
            }
        }
        for (_, name) in bound.arrays.iter().zip(&plan.names.arrays).filter(|((slice, _), _)| !slice.is_mutable) {
            if plan.array_info(name)?.is_written {
                return Err(Error::invalid(format!("the plan writes the array {name:?}, so it needs `array_mut`")));
            }
        }
        let raw = |place: usize| {
            self.slices[place]
                .map_or((null_mut(), 0), |slice| slice.to_raw(self.offsets.get(place).copied().unwrap_or(0)))
        };
        let [(input, input_bytes), (output, output_bytes), (filter, filter_bytes), (window, window_bytes)] =
            [0, 1, 2, 3].map(raw);
        // C would take each of these for none at all.
        if self.slices[3].is_some() && window.is_null() && !input.is_null() {
            return Err(Error::invalid("window has 0 bytes"));
        }
        if self.max_device_bytes == Some(0) {
            return Err(Error::invalid("max_device_bytes is 0"));
        }
        let (pointers, bytes): (List<_>, List<_>) = bound.arrays.iter().map(|(slice, _)| slice.to_raw(0)).unzip();
        let ((arrays, array_count), (scalars, scalar_count)) =
            (pointer_and_count(&pointers), pointer_and_count(&bound.scalars));
        let desc = kfft_host_exec_desc {
            max_device_bytes: self.max_device_bytes.unwrap_or(0) as u64,
            pool: self.pool.map_or(null_mut(), Pool::as_raw),
            filter,
            window,
            input_bytes,
            output_bytes,
            filter_bytes,
            window_bytes,
            arrays,
            array_bytes: pointer_and_count(&bytes).0,
            scalars,
            origin: bound.origin(),
            array_count,
            scalar_count,
            ..Default::default()
        };
        call(desc, [input, output])
    }
}

impl fmt::Debug for HostArguments<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("HostArguments")
            .field("max_device_bytes", &self.max_device_bytes)
            .finish_non_exhaustive()
    }
}

impl Plan {
    /// Transforms a signal in the host's memory, which may be larger than the device's, and returns when the spectrum
    /// is there.
    #[doc(alias("kfft_host_fft"))]
    pub fn forward_host<I: Pod, O: Pod>(&self, signal: &[I], spectrum: &mut [O]) -> Result<()> {
        self.execute_host(Operation::Forward, HostArguments::new(signal, spectrum))
    }

    /// Likewise from spectrum to signal.
    pub fn inverse_host<I: Pod, O: Pod>(&self, spectrum: &[I], signal: &mut [O]) -> Result<()> {
        self.execute_host(Operation::Inverse, HostArguments::new(spectrum, signal))
    }

    /// Likewise for any operation. A budget that is too small is refused before anything is written.
    pub fn execute_host(&self, operation: Operation, mut arguments: HostArguments) -> Result<()> {
        unsafe extern "C" fn on_progress(user: *mut c_void, fraction: f64) -> i32 {
            // SAFETY: the library passes back its argument, on the calling thread and during the call.
            let progress = unsafe { &mut *user.cast::<Progress>() };
            panic::catch_unwind(AssertUnwindSafe(|| progress(fraction)))
                .map_err(defer_panic)
                .map_or(1, |flow| flow.is_break().into())
        }
        let mut progress = arguments.progress.take();
        arguments.with_raw(self, operation, |mut desc, [input, output]| {
            if let Some(progress) = &mut progress {
                desc.progress = Some(on_progress);
                desc.progress_user = std::ptr::from_mut(progress).cast();
            }
            // SAFETY: each pointer comes with its slice's size, and only exclusive slices are written.
            call(|| unsafe { kfft_host_execute(self.as_raw(), operation as i32, &desc, input, output) })
        })?;
        // The last report cannot make the call fail.
        resume_panic();
        Ok(())
    }

    /// Does what [`execute_host`](Self::execute_host) would before it touches a slice, and tells what that takes. The
    /// input and the output may be left out if they are apart.
    pub fn prepare_host(&self, operation: Operation, arguments: &HostArguments) -> Result<HostInfo> {
        let raw = arguments.with_raw(self, operation, |desc, [input, output]| {
            // SAFETY: the descriptor's lists are as long as it says, and no array is touched.
            receive(|info| unsafe { kfft_host_prepare(self.as_raw(), operation as i32, &desc, input, output, info) })
        })?;
        Ok(HostInfo {
            crossings: raw.crossings as usize,
            device_bytes: raw.device_bytes as usize,
            least_device_bytes: raw.least_device_bytes as usize,
            host_bytes: raw.host_bytes as usize,
        })
    }
}
