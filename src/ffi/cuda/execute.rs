//! Running plans on the caller's pointers.

use std::ffi::c_void;

use kestrelfft_compiler::problem::Operation;

use crate::cuda::CudaStream;
use crate::error::{Result, ensure};
use crate::ffi::arguments::{descriptor, sized_struct};
use crate::ffi::execute::{Options, Pointers};
use crate::ffi::handles::{self, Owned};
use crate::ffi::plan::kfft_plan;
use crate::ffi::plan_desc::{direction_of, operation_of};
use crate::ffi::status::{gate, kfft_status};
use crate::transform::{CudaExecution, Span};

/// What may differ from one execution of a plan to the next.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_cuda_exec_desc {
    pub struct_size: u32,
    /// KFFT_EXEC_ bits.
    pub flags: u32,
    /// For KFFT_CONVOLVE; otherwise NULL. It may not overlap the output.
    pub filter: *const c_void,
    /// Multiplies the input as it is loaded; NULL for none. It may not overlap the output.
    pub window: *const c_void,
    /// Scratch of your own, with which nothing is allocated: 16-byte aligned, apart from the arrays, and unspecified
    /// afterwards. NULL: the library takes what it needs from a pool of its own, in the stream's order.
    pub scratch: *mut c_void,
    /// kfft_plan_get_info gives the size. Arrays that overlap only in part need its scratch_bytes, its input_bytes and
    /// 512 more. With less, the batch is worked in slices if it can be, which may compile.
    pub scratch_bytes: u64,
    /// Run as if the plan's first batch axis had this smaller length, with the same strides. 0: its whole length.
    pub batch: u64,
    /// How many bytes there are at each array's pointer, so that too few can be refused. 0: not checked.
    pub input_bytes: u64,
    pub output_bytes: u64,
    pub filter_bytes: u64,
    pub window_bytes: u64,
    /// A pointer for each of the plan's named arrays, in their order.
    pub arrays: *const *mut c_void,
    /// How many bytes there are at each of those. NULL, or 0 for one of them: not checked.
    pub array_bytes: *const u64,
    /// A value for each of the plan's scalars, in their order. They are in host memory, and are read during the call.
    pub scalars: *const f64,
    /// For each axis, the index in the plan's global_shape at which these arrays begin. NULL: 0.
    pub origin: *const u64,
    pub array_count: u32,
    pub scalar_count: u32,
}
sized_struct!(kfft_cuda_exec_desc, 80);

/// Adds a transform to `stream`; `direction` is KFFT_FORWARD or KFFT_INVERSE. Each pointer is the lowest address that
/// its layout touches, and is aligned to one real number. Only the output's elements are written. Input and output may
/// be the same or overlap: the result is as if the input had been read first.
///
/// A use that kfft_plan_desc.prepare named neither compiles nor waits, if its pointers are aligned to two real numbers,
/// or for a map to 16 bytes. Any other compiles the first time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_cuda_fft(
    plan: *mut kfft_plan,
    direction: i32,
    input: *const c_void,
    output: *mut c_void,
    stream: *mut c_void,
) -> kfft_status {
    // SAFETY: the caller's stream and pointers.
    gate(|| unsafe { execute(plan, direction_of(direction), Ok(Default::default()), [input, output], stream) })
}

/// As kfft_cuda_fft, for KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE, with the options in `desc`, which may be NULL.
/// `input` may be NULL if the plan's formulas do not read it, and `output` if they do not write it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_cuda_execute(
    plan: *mut kfft_plan,
    operation: i32,
    desc: *const kfft_cuda_exec_desc,
    input: *const c_void,
    output: *mut c_void,
    stream: *mut c_void,
) -> kfft_status {
    // SAFETY: the caller's stream and pointers.
    gate(|| unsafe { execute(plan, operation_of(operation), descriptor(desc), [input, output], stream) })
}

/// Takes `operation` and `desc` unchecked, so that a bad handle is reported first.
///
/// The stream is alive, and each pointer has the memory that the plan's layouts span.
unsafe fn execute(
    plan: *mut kfft_plan,
    operation: Result<Operation>,
    desc: Result<kfft_cuda_exec_desc>,
    [input, output]: [*const c_void; 2],
    stream: *mut c_void,
) -> Result<()> {
    let Owned { object: plan, device } = handles::get_cuda("plan", plan)?;
    let (operation, desc) = (operation?, desc?);
    let problem = plan.problem(operation)?;
    let options = Options {
        flags: desc.flags,
        has_filter: !desc.filter.is_null(),
        batch: desc.batch,
        array_count: desc.array_count,
    };
    let pointers = Pointers {
        fixed: [input, output, desc.filter, desc.window],
        fixed_bytes: [desc.input_bytes, desc.output_bytes, desc.filter_bytes, desc.window_bytes],
        named: desc.arrays,
        named_bytes: desc.array_bytes,
    };
    // SAFETY: passed on from the caller, and the first of these checks the counts.
    let (settings, arrays) = unsafe {
        (options.settings(problem, (desc.scalars, desc.scalar_count), desc.origin)?, pointers.spans(problem)?)
    };
    let (has_scratch, bytes) = (!desc.scratch.is_null(), desc.scratch_bytes);
    ensure!(has_scratch || bytes == 0, InvalidArgument, "scratch is NULL, but scratch_bytes is {bytes}");
    let scratch = has_scratch.then(|| Span { address: desc.scratch.addr() as u64, bytes });
    let execution = CudaExecution { plan: &plan, operation, arrays, scratch, settings };
    // SAFETY: passed on from the caller.
    execution.run(&device.plans, &device.runtime, &unsafe { CudaStream::new(stream.addr()) })
}
