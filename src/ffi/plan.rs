//! Creating plans, and asking them about themselves.

use std::ffi::c_char;
use std::sync::Arc;

use kestrelfft_compiler::problem::{FILTER, INPUT, NAMED, OUTPUT, OperandId, WINDOW};

use super::arguments::{Out, OutStruct, bytes_mut, copy_text, required, sized_struct};
use super::device::kfft_device;
use super::formula_desc::format_to_raw;
use super::handles::{self, Handle, Owned};
use super::kernel::{KFFT_ACCESS_READ, KFFT_ACCESS_WRITE};
use super::plan_desc::{kfft_plan_desc, operation_of};
use super::status::{gate, kfft_status};
use crate::error::{Result, error};
use crate::transform::Plan;

/// A transform with its kernels and tables. It holds no scratch, and may run on several queues at once.
pub struct kfft_plan;

impl Handle for kfft_plan {
    type Object = Arc<Plan>;
}

/// The sizes of one operation of a plan.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_plan_info {
    pub struct_size: u32,
    /// Kernels per execution. Each is one trip through memory, unless it is linked to the one before it.
    pub passes: u32,
    /// The least that each buffer must hold.
    pub input_bytes: u64,
    pub output_bytes: u64,
    /// 0 unless the operation is KFFT_CONVOLVE.
    pub filter_bytes: u64,
    pub window_bytes: u64,
    /// Scratch for the whole batch at once, out of place. With less to be had, the batch is worked in slices.
    pub scratch_bytes: u64,
    /// Likewise when input and output are the same buffer. A copy of the input, if one is needed, is never sliced.
    pub in_place_scratch_bytes: u64,
    /// Since 1.1, like the fields after it. KFFT_FORMAT_ constants, with the defaults filled in. 0 for an array that
    /// the operation does not use, whose bytes are 0 too.
    pub input_format: u32,
    pub output_format: u32,
    pub filter_format: u32,
    pub window_format: u32,
    /// How many named arrays and scalars an execution must give.
    pub array_count: u32,
    pub scalar_count: u32,
    /// What the cost model expects the device to take, out of place. It serves to compare plans, and may be far off on
    /// a GPU that the model was not fitted to.
    pub estimated_nanoseconds: u64,
}
sized_struct!(kfft_plan_info, 56);

/// Since 1.1. One of a plan's named arrays.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_array_info {
    pub struct_size: u32,
    /// KFFT_FORMAT_ constants, with the default filled in.
    pub format: u32,
    /// The least that its buffer must hold.
    pub bytes: u64,
    /// KFFT_ACCESS_READ, _WRITE, or both.
    pub access: u32,
    pub reserved: u32,
}
sized_struct!(kfft_array_info, 24);

/// Plans a transform and compiles its kernels. Equal plans and kernels are shared through the device's cache, so asking
/// again is cheap. KFFT_ERROR_UNSUPPORTED means that the device lacks the precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_plan_create(
    device: *mut kfft_device,
    desc: *const kfft_plan_desc,
    out: *mut *mut kfft_plan,
) -> kfft_status {
    // SAFETY: the caller's pointers.
    unsafe { create(device, || required("desc", desc), out) }
}

/// Plans `batch` packed transforms of `n` points, with KFFT_NORM_BACKWARD. `kind` is KFFT_KIND_COMPLEX or _REAL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_plan_create_1d(
    device: *mut kfft_device,
    kind: i32,
    precision: i32,
    batch: u64,
    n: u64,
    out: *mut *mut kfft_plan,
) -> kfft_status {
    // SAFETY: the caller's pointer.
    unsafe { create(device, || Ok(batched(kind, precision, &[batch, n])), out) }
}

/// As kfft_plan_create_1d, for the array `[batch][rows][columns]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_plan_create_2d(
    device: *mut kfft_device,
    kind: i32,
    precision: i32,
    batch: u64,
    rows: u64,
    columns: u64,
    out: *mut *mut kfft_plan,
) -> kfft_status {
    // SAFETY: the caller's pointer.
    unsafe { create(device, || Ok(batched(kind, precision, &[batch, rows, columns])), out) }
}

/// As kfft_plan_create_1d, for the array `[batch][planes][rows][columns]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_plan_create_3d(
    device: *mut kfft_device,
    kind: i32,
    precision: i32,
    batch: u64,
    planes: u64,
    rows: u64,
    columns: u64,
    out: *mut *mut kfft_plan,
) -> kfft_status {
    // SAFETY: the caller's pointer.
    unsafe { create(device, || Ok(batched(kind, precision, &[batch, planes, rows, columns])), out) }
}

/// `operation` is KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE. Nothing is compiled, unless the plan has
/// KFFT_PLAN_MEASURE and has yet to measure this operation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_plan_get_info(
    plan: *mut kfft_plan,
    operation: i32,
    info: *mut kfft_plan_info,
) -> kfft_status {
    gate(|| {
        let plan = handles::get_any("plan", plan)?;
        // SAFETY: the caller's pointer.
        let out = unsafe { OutStruct::new("info", info) }?;
        let (catalog, plan) = (plan.device.plans(), &plan.object);
        let problem = plan.problem(operation_of(operation)?)?;
        let layout = |id: OperandId| problem.operands[id].as_ref().filter(|of| of.is_used()).map(|of| &of.layout);
        let bytes = |id: OperandId| layout(id).map_or(0, |layout| layout.span_bytes());
        let format = |id: OperandId| layout(id).map_or(0, |layout| format_to_raw(layout.format));
        out.set(kfft_plan_info {
            struct_size: 0,
            passes: catalog.describe(plan, problem)?.0 as u32,
            input_bytes: bytes(INPUT),
            output_bytes: bytes(OUTPUT),
            filter_bytes: bytes(FILTER),
            window_bytes: bytes(WINDOW),
            scratch_bytes: catalog.scratch_bytes(plan, problem, false)?,
            in_place_scratch_bytes: catalog.scratch_bytes(plan, problem, true)?,
            input_format: format(INPUT),
            output_format: format(OUTPUT),
            filter_format: format(FILTER),
            window_format: format(WINDOW),
            array_count: (problem.operands.len() - NAMED) as u32,
            scalar_count: problem.formulas.scalars as u32,
            estimated_nanoseconds: (catalog.estimated_us(plan, problem)? * 1e3) as u64,
        });
        Ok(())
    })
}

/// Since 1.1. `index` is the array's place in kfft_plan_desc.arrays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_plan_get_array_info(
    plan: *mut kfft_plan,
    index: u32,
    info: *mut kfft_array_info,
) -> kfft_status {
    gate(|| {
        let plan = handles::get_any("plan", plan)?.object;
        // SAFETY: the caller's pointer.
        let out = unsafe { OutStruct::new("info", info) }?;
        // A plan with named arrays has one operation.
        let arrays = &plan.problems().next().expect("a plan can do something").operands[NAMED..];
        let missing = || error!(InvalidArgument, "index is {index}, but the plan has {} named arrays", arrays.len());
        let array = arrays.iter().flatten().nth(index as usize).ok_or_else(missing)?;
        out.set(kfft_array_info {
            format: format_to_raw(array.layout.format),
            bytes: array.layout.span_bytes(),
            access: u32::from(array.is_read) * KFFT_ACCESS_READ + u32::from(array.is_written) * KFFT_ACCESS_WRITE,
            ..Default::default()
        });
        Ok(())
    })
}

/// Describes an operation's passes out of place, on one line, for people: the wording is not part of the ABI. Like
/// snprintf, it writes at most `capacity` bytes, the closing NUL included. Unless `needed` is NULL, it receives the
/// capacity that the whole text takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_plan_describe(
    plan: *mut kfft_plan,
    operation: i32,
    text: *mut c_char,
    capacity: u64,
    needed: *mut u64,
) -> kfft_status {
    gate(|| {
        let plan = handles::get_any("plan", plan)?;
        // SAFETY: the caller's pointers.
        let (text, needed) = unsafe { (bytes_mut("text", text.cast(), capacity)?, Out::optional(needed)) };
        let problem = plan.object.problem(operation_of(operation)?)?;
        let (_, description) = plan.device.plans().describe(&plan.object, problem)?;
        copy_text(&description, text);
        needed.set(description.len() as u64 + 1);
        Ok(())
    })
}

/// Commands that use the plan still complete.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_plan_release(plan: *mut kfft_plan) -> kfft_status {
    gate(|| handles::release(plan))
}

/// `out` is NULL or writable, and the pointers in `desc` address what the header says.
unsafe fn create(
    device: *mut kfft_device,
    desc: impl FnOnce() -> Result<kfft_plan_desc>,
    out: *mut *mut kfft_plan,
) -> kfft_status {
    let make = || {
        let (device, desc) = (handles::get_any("device", device)?.device, desc()?);
        // SAFETY: passed on from the caller.
        let descriptor = unsafe { desc.descriptor() }?;
        let object = device.plans().plan(descriptor, desc.effort()?, |plan| desc.variants_to_prepare(plan))?;
        Ok(Owned { object, device })
    };
    // SAFETY: passed on from the caller.
    gate(|| unsafe { handles::create(out, make) })
}

fn batched(kind: i32, precision: i32, shape: &[u64]) -> kfft_plan_desc {
    let rank = shape.len() as u32;
    let mut desc = kfft_plan_desc { kind, precision, rank, axes: (1 << rank) - 2, ..Default::default() };
    desc.shape[..shape.len()].copy_from_slice(shape);
    desc
}
