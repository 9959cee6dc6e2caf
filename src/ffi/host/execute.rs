//! Running plans on arrays in the caller's own memory.

use std::ffi::c_void;

use kestrelfft_compiler::problem::{Operation, present};

use super::memory::Arrays;
use crate::device::AnyDevice;
use crate::error::{Result, ensure};
use crate::ffi::arguments::{OutStruct, check_flags, descriptor, sized_struct};
use crate::ffi::execute::{Options, Pointers};
use crate::ffi::handles::{self, Owned};
use crate::ffi::plan::kfft_plan;
use crate::ffi::plan_desc::{direction_of, operation_of};
use crate::ffi::pool::kfft_pool;
use crate::ffi::status::{gate, kfft_status};
use crate::transform::{Bus, CudaBus, HostExecution, VulkanBus};
use crate::vulkan::Location;

/// Since 1.1. Gets the fraction of a transform that is done, on the thread that made the call: 0 before anything is
/// written, then more about every hundredth or every 50 ms, and 1 at the end. Before the end, returning anything but 0
/// cancels the transform with KFFT_ERROR_INTERRUPTED. It may call the library, but must not shut the device down.
pub type kfft_progress_fn = Option<unsafe extern "C" fn(user: *mut c_void, fraction: f64) -> i32>;

/// Since 1.1. What may differ from one transform of host arrays to the next. All its pointers are the host's.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_host_exec_desc {
    pub struct_size: u32,
    /// Must be 0.
    pub flags: u32,
    /// The most device memory to use, for buffers, scratch and tables together. 0: what is free. 2 MiB is enough for up
    /// to 2^24 points whose lengths have no prime factor above 1000, but sums and frames keep their axes whole.
    pub max_device_bytes: u64,
    /// Under Vulkan, where the buffers and the scratch come from. NULL: the device's own pool.
    pub pool: *mut kfft_pool,
    /// NULL: none.
    pub progress: kfft_progress_fn,
    pub progress_user: *mut c_void,
    /// For KFFT_CONVOLVE; otherwise NULL. It may not overlap the output.
    pub filter: *const c_void,
    /// Multiplies the input as it is loaded; NULL for none. It may not overlap the output.
    pub window: *const c_void,
    /// How many bytes there are at each array's pointer, so that too few can be refused. 0: not checked.
    pub input_bytes: u64,
    pub output_bytes: u64,
    pub filter_bytes: u64,
    pub window_bytes: u64,
    /// A pointer for each of the plan's named arrays, in their order.
    pub arrays: *const *mut c_void,
    /// How many bytes there are at each of those. NULL, or 0 for one of them: not checked.
    pub array_bytes: *const u64,
    /// A value for each of the plan's scalars, in their order.
    pub scalars: *const f64,
    /// For each axis, the index in the plan's global_shape at which these arrays begin. NULL: 0.
    pub origin: *const u64,
    pub array_count: u32,
    pub scalar_count: u32,
}
sized_struct!(kfft_host_exec_desc, 128);

/// Since 1.1. What a transform of host arrays takes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_host_info {
    pub struct_size: u32,
    /// How often the data goes to the device and back. The time is about in proportion.
    pub crossings: u32,
    /// Of the device's memory.
    pub device_bytes: u64,
    /// The smallest max_device_bytes that would do.
    pub least_device_bytes: u64,
    /// Of the host's memory, for data between crossings that the output cannot hold.
    pub host_bytes: u64,
}
sized_struct!(kfft_host_info, 32);

/// Since 1.1. Transforms an array in your own memory, which may be a mapped file and larger than the device's, and
/// returns when the result is there. It works under both back ends, and from several threads at once.
///
/// `direction` is KFFT_FORWARD or KFFT_INVERSE. Each pointer is the lowest address that its layout touches. Only the
/// output's elements are written. The addresses of input and output may be the same or overlap: the result is as if the
/// input had been read first. They may not be two mappings of the same memory. After a failure the output is
/// unspecified, but an input that is apart from it is intact.
///
/// The first call compiles kernels for the pieces in which the array travels. A plan that serves only host arrays
/// should have KFFT_PREPARE_NOTHING, so that it compiles none for the whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_host_fft(
    plan: *mut kfft_plan,
    direction: i32,
    input: *const c_void,
    output: *mut c_void,
) -> kfft_status {
    // SAFETY: the caller's pointers.
    gate(|| unsafe {
        with_call(plan, direction_of(direction), Ok(Default::default()), [input, output], |call, desc| run(call, desc))
    })
}

/// Since 1.1. As kfft_host_fft, for KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE, with the options in `desc`, which may
/// be NULL. `input` may be NULL if the plan's formulas do not read it, and `output` if they do not write it.
///
/// A budget that is too small gives KFFT_ERROR_OUT_OF_DEVICE_MEMORY before anything is written, and the sentence has
/// the least that would do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_host_execute(
    plan: *mut kfft_plan,
    operation: i32,
    desc: *const kfft_host_exec_desc,
    input: *const c_void,
    output: *mut c_void,
) -> kfft_status {
    // SAFETY: the caller's pointers.
    gate(|| unsafe {
        with_call(plan, operation_of(operation), descriptor(desc), [input, output], |call, desc| run(call, desc))
    })
}

/// Since 1.1. Does what kfft_host_execute would before it touches an array: it plans, compiles, and sees whether the
/// device has the memory. The arrays' pointers are only compared. NULL stands for an input, an output or an entry of
/// `arrays` that is apart from all others, but for no filter and no window.
///
/// `info` may be NULL, which saves the search for least_device_bytes. That field is set even if the budget is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_host_prepare(
    plan: *mut kfft_plan,
    operation: i32,
    desc: *const kfft_host_exec_desc,
    input: *const c_void,
    output: *const c_void,
    info: *mut kfft_host_info,
) -> kfft_status {
    let prepare = |call: &HostExecution, _: &kfft_host_exec_desc| {
        // SAFETY: the caller's pointer.
        let out = (!info.is_null()).then(|| unsafe { OutStruct::new("info", info) }).transpose()?;
        let (mut info, prepared) = (kfft_host_info::default(), call.prepare());
        if let Ok(Some(prepared)) = &prepared {
            let itinerary = prepared.itinerary();
            (info.crossings, info.device_bytes) = (itinerary.crossings.len() as u32, itinerary.device_bytes);
            info.host_bytes = itinerary.spare_bytes.iter().sum();
        }
        if let Some(out) = out {
            out.set(kfft_host_info { least_device_bytes: call.least_bytes()?, ..info });
        }
        prepared.map(drop)
    };
    // SAFETY: the caller's pointers.
    gate(|| unsafe { with_call(plan, operation_of(operation), descriptor(desc), [input, output], prepare) })
}

/// The call's arrays have the memory that the plan's layouts span, and the callback takes its argument.
unsafe fn run(call: &HostExecution, desc: &kfft_host_exec_desc) -> Result<()> {
    call.check_arrays()?;
    let (callback, user) = (desc.progress, desc.progress_user.expose_provenance());
    let report = |fraction| {
        // SAFETY: passed on from the caller.
        callback.is_some_and(|call| unsafe { call(std::ptr::with_exposed_provenance_mut(user), fraction) } != 0)
    };
    let Some(prepared) = call.prepare()? else { return call.run_empty(&report) };
    // SAFETY: passed on from the caller.
    let arrays =
        unsafe { Arrays::new(call.plan.problem(call.operation)?, &call.arrays, prepared.itinerary().spare_bytes) }?;
    prepared.run(&arrays, &report)
}

/// Takes `operation` and `desc` unchecked, so that a bad handle is reported first.
///
/// The lists in `desc` are as long as the header says.
unsafe fn with_call(
    plan: *mut kfft_plan,
    operation: Result<Operation>,
    desc: Result<kfft_host_exec_desc>,
    [input, output]: [*const c_void; 2],
    work: impl FnOnce(&HostExecution, &kfft_host_exec_desc) -> Result<()>,
) -> Result<()> {
    let Owned { object: plan, device } = handles::get_any("plan", plan)?;
    let (operation, desc) = (operation?, desc?);
    let problem = plan.problem(operation)?;
    check_flags("flags", desc.flags, 0)?;
    let options = Options { flags: 0, has_filter: !desc.filter.is_null(), batch: 0, array_count: desc.array_count };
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
    let bus: &dyn Bus = match &device {
        AnyDevice::Vulkan(device) => {
            let owner = Owned { object: (), device: device.clone() };
            let pool = (!desc.pool.is_null()).then(|| owner.sibling("pool", desc.pool)).transpose()?;
            let is_device = pool.as_ref().is_none_or(|pool| pool.location() == Location::Device);
            ensure!(
                is_device,
                InvalidArgument,
                "pool is a KFFT_MEMORY_HOST pool, but the transform needs device memory"
            );
            &VulkanBus { engine: &device.engine, pool }
        }
        AnyDevice::Cuda(device) => {
            ensure!(
                desc.pool.is_null(),
                InvalidArgument,
                "pool is set, but the plan is of the CUDA back end, which has none"
            );
            present(&arrays).try_for_each(|(id, array)| {
                device.runtime.check_host_address(&problem.operand(id).name, array.address)
            })?;
            &CudaBus { runtime: &device.runtime, interrupt: device.interrupt.as_ref() }
        }
    };
    let budget = (desc.max_device_bytes != 0).then_some(desc.max_device_bytes);
    work(&HostExecution { catalog: device.plans(), bus, plan: &plan, operation, arrays, settings, budget }, &desc)
}
