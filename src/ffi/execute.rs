//! Running plans.

use std::ffi::c_void;

use kestrelfft_compiler::problem::{FILTER, INPUT, NAMED, OUTPUT, OperandId, Operation, PerOperand, Problem, WINDOW};
use smallvec::smallvec;

use super::arguments::{array, check_flags, descriptor, nonzero_or, optional_array, sized_struct};
use super::buffer::kfft_buffer;
use super::handles::{self, Owned};
use super::plan::kfft_plan;
use super::plan_desc::{direction_of, operation_of};
use super::pool::kfft_pool;
use super::queue::kfft_queue;
use super::status::{gate, kfft_status};
use crate::error::{Result, ensure, error};
use crate::queue::Workspace;
use crate::transform::{Execution, Settings, Span};

/// The input may be used as scratch, and is unspecified afterwards.
pub const KFFT_EXEC_OVERWRITE_INPUT: u32 = 1;

/// What may differ from one execution of a plan to the next.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_exec_desc {
    pub struct_size: u32,
    /// KFFT_EXEC_ bits.
    pub flags: u32,
    /// For KFFT_CONVOLVE; otherwise NULL. It may not overlap the output.
    pub filter: *mut kfft_buffer,
    /// Multiplies the input as it is loaded; NULL for none. It may not overlap the output.
    pub window: *mut kfft_buffer,
    /// Where scratch comes from, for the length of this execution. NULL: the device's own pool.
    pub scratch_pool: *mut kfft_pool,
    /// Where each array begins in its buffer, in bytes.
    pub input_offset: u64,
    pub output_offset: u64,
    pub filter_offset: u64,
    pub window_offset: u64,
    /// Run as if the plan's first batch axis had this smaller length, with the same strides. 0: its whole length.
    pub batch: u64,
    /// Scratch of the caller's own, in place of a pool's: 16-byte aligned, apart from the arrays, and unspecified
    /// afterwards. kfft_plan_get_info gives its size; with less, the batch is worked in slices if it can be.
    pub scratch: *mut kfft_buffer,
    /// Since 1.1, like the fields after it. A buffer for each of the plan's named arrays, in their order.
    pub arrays: *const *mut kfft_buffer,
    /// Where each of those begins in its buffer, in bytes. NULL: at 0.
    pub array_offsets: *const u64,
    /// A value for each of the plan's scalars, in their order.
    pub scalars: *const f64,
    /// For each axis, the index in the plan's global_shape at which these arrays begin. NULL: 0.
    pub origin: *const u64,
    pub array_count: u32,
    pub scalar_count: u32,
}
sized_struct!(kfft_exec_desc, 72);

/// Enqueues a transform; `direction` is KFFT_FORWARD or KFFT_INVERSE. Only the output's elements are written. Input and
/// output may be the same or overlap: the result is as if the input had been read first. The same complex layout at the
/// same address, and FFTW's padded real layout, cost no extra trip through memory.
#[unsafe(no_mangle)]
#[expect(clippy::not_unsafe_ptr_arg_deref, reason = "a handle is a key, and is never followed")]
pub extern "C" fn kfft_queue_fft(
    queue: *mut kfft_queue,
    plan: *mut kfft_plan,
    direction: i32,
    input: *mut kfft_buffer,
    output: *mut kfft_buffer,
) -> kfft_status {
    // SAFETY: the descriptor has no pointers.
    gate(|| unsafe { execute(queue, plan, direction_of(direction), Ok(kfft_exec_desc::default()), input, output) })
}

/// Enqueues KFFT_CONVOLVE with a complex or real plan. By default `filter` is one packed spectrum over the transformed
/// axes, in natural order, shared by the whole batch. It may not overlap the output.
#[unsafe(no_mangle)]
#[expect(clippy::not_unsafe_ptr_arg_deref, reason = "a handle is a key, and is never followed")]
pub extern "C" fn kfft_queue_convolve(
    queue: *mut kfft_queue,
    plan: *mut kfft_plan,
    filter: *mut kfft_buffer,
    input: *mut kfft_buffer,
    output: *mut kfft_buffer,
) -> kfft_status {
    let desc = kfft_exec_desc { filter, ..Default::default() };
    // SAFETY: the descriptor has only a handle.
    gate(|| unsafe { execute(queue, plan, Ok(Operation::Convolve), Ok(desc), input, output) })
}

/// Enqueues KFFT_FORWARD, KFFT_INVERSE or KFFT_CONVOLVE, with the options in `desc`, which may be NULL. `input` may be
/// NULL if the plan's formulas do not read it, and `output` if they do not write it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_queue_execute(
    queue: *mut kfft_queue,
    plan: *mut kfft_plan,
    operation: i32,
    desc: *const kfft_exec_desc,
    input: *mut kfft_buffer,
    output: *mut kfft_buffer,
) -> kfft_status {
    // SAFETY: the caller's pointers.
    gate(|| unsafe { execute(queue, plan, operation_of(operation), descriptor(desc), input, output) })
}

/// Takes `operation` and `desc` unchecked, so that a bad handle is reported first.
///
/// The pointers in `desc` address what the header says.
unsafe fn execute(
    queue: *mut kfft_queue,
    plan: *mut kfft_plan,
    operation: Result<Operation>,
    desc: Result<kfft_exec_desc>,
    input: *mut kfft_buffer,
    output: *mut kfft_buffer,
) -> Result<()> {
    let queue = handles::get("queue", queue)?;
    // SAFETY: passed on from the caller.
    unsafe { execution(&queue, plan, operation, desc, input, output) }?.enqueue(&queue.device.plans, &queue.object)
}

/// Looks up handles of the same device as `first`. Otherwise as for `execute`.
pub(super) unsafe fn execution<T>(
    first: &Owned<T>,
    plan: *mut kfft_plan,
    operation: Result<Operation>,
    desc: Result<kfft_exec_desc>,
    input: *mut kfft_buffer,
    output: *mut kfft_buffer,
) -> Result<Execution> {
    let plan = first.sibling("plan", plan)?;
    // An array that the formulas leave alone needs no buffer, and one that is given is ignored.
    let end = |id: OperandId, name: &str, handle: *mut kfft_buffer| {
        let is_used = plan.problems().any(|problem| problem.operand(id).is_used());
        (is_used || !handle.is_null())
            .then(|| first.sibling(name, handle))
            .transpose()
            .map(|given| given.filter(|_| is_used))
    };
    let (input, output) = (end(INPUT, "input", input)?, end(OUTPUT, "output", output)?);
    let (operation, desc) = (operation?, desc?);
    let problem = plan.problem(operation)?;
    let options = Options {
        flags: desc.flags,
        has_filter: !desc.filter.is_null(),
        batch: desc.batch,
        array_count: desc.array_count,
    };
    // SAFETY: passed on from the caller.
    let (settings, arrays, offsets) = unsafe {
        let settings = options.settings(problem, (desc.scalars, desc.scalar_count), desc.origin)?;
        let offsets = optional_array("array_offsets", desc.array_offsets, desc.array_count.into())?;
        (settings, array("arrays", desc.arrays, desc.array_count.into())?, offsets)
    };
    let operand = |wanted: bool, name: &str, handle: *mut kfft_buffer, offset| {
        wanted.then(|| first.sibling(name, handle).map(|buffer| (buffer, offset))).transpose()
    };
    // In the order of the operands' numbers.
    let mut buffers: PerOperand<_> = smallvec![
        input.map(|input| (input, desc.input_offset)),
        output.map(|output| (output, desc.output_offset)),
        operand(problem.operands[FILTER].is_some(), "filter", desc.filter, desc.filter_offset)?,
        operand(!desc.window.is_null(), "window", desc.window, desc.window_offset)?,
    ];
    for (index, &handle) in arrays.iter().enumerate() {
        buffers.push(operand(
            true,
            &problem.operand(NAMED + index).name,
            handle,
            offsets.get(index).copied().unwrap_or(0),
        )?);
    }
    Ok(Execution {
        plan,
        operation,
        buffers,
        workspace: match (desc.scratch_pool.is_null(), desc.scratch.is_null()) {
            (true, true) => Workspace::Own(None),
            (false, true) => Workspace::Pool(first.sibling("scratch_pool", desc.scratch_pool)?),
            (true, false) => Workspace::Buffer(first.sibling("scratch", desc.scratch)?, 0),
            (false, false) => return Err(error!(InvalidArgument, "scratch and scratch_pool are both set")),
        },
        settings,
    })
}

/// The fields that an execution has under either back end.
pub(super) struct Options {
    pub flags: u32,
    pub has_filter: bool,
    pub batch: u64,
    pub array_count: u32,
}

impl Options {
    /// `scalars` has as many values as its count says, and `origin` is NULL or has one for each of the plan's axes.
    pub unsafe fn settings(
        &self,
        problem: &Problem,
        (scalars, count): (*const f64, u32),
        origin: *const u64,
    ) -> Result<Settings> {
        check_flags("flags", self.flags, KFFT_EXEC_OVERWRITE_INPUT)?;
        let reason = if problem.operation == Operation::Convolve {
            "middle takes its place"
        } else {
            "the operation is not KFFT_CONVOLVE"
        };
        ensure!(!self.has_filter || problem.operands[FILTER].is_some(), InvalidArgument, "filter is set, but {reason}");
        let counts =
            [("array", self.array_count, problem.operands.len() - NAMED), ("scalar", count, problem.formulas.scalars)];
        for (name, given, wanted) in counts {
            if given as usize != wanted {
                let first =
                    problem.operands.get(NAMED + given as usize).into_iter().flatten().find(|_| name == "array");
                let missing = first.map_or(String::new(), |array| format!(", so the {} is missing", array.name));
                return Err(error!(InvalidArgument, "{name}_count is {given}, but the plan has {wanted}{missing}"));
            }
        }
        let rank = problem.formulas.rank() as u64;
        // SAFETY: passed on from the caller.
        let (scalars, origin) =
            unsafe { (array("scalars", scalars, count.into())?, optional_array("origin", origin, rank)?) };
        let (batch, overwrite_input) = ((self.batch != 0).then_some(self.batch), self.flags != 0);
        Ok(Settings { batch, overwrite_input, scalars: scalars.into(), origin: origin.into() })
    }
}

/// The arrays of an execution that takes pointers, and how many bytes each has, or 0.
pub(super) struct Pointers {
    /// Input, output, filter and window.
    pub fixed: [*const c_void; NAMED],
    pub fixed_bytes: [u64; NAMED],
    pub named: *const *mut c_void,
    pub named_bytes: *const u64,
}

impl Pointers {
    /// `named` has a value for each of the problem's named arrays, and so has `named_bytes` unless it is NULL.
    pub unsafe fn spans(&self, problem: &Problem) -> Result<PerOperand<Span>> {
        let count = (problem.operands.len() - NAMED) as u64;
        // SAFETY: passed on from the caller.
        let (sizes, named) =
            unsafe { (optional_array("array_bytes", self.named_bytes, count)?, array("arrays", self.named, count)?) };
        let span = |pointer: *const c_void, bytes| Span {
            address: pointer.expose_provenance() as u64,
            bytes: nonzero_or(bytes, u64::MAX),
        };
        let is_given = [
            problem.operand(INPUT).is_used(),
            problem.operand(OUTPUT).is_used(),
            problem.operands[FILTER].is_some(),
            !self.fixed[WINDOW].is_null(),
        ];
        let fixed = (0..NAMED).map(|id| is_given[id].then(|| span(self.fixed[id], self.fixed_bytes[id])));
        let named =
            named.iter().enumerate().map(|(index, &pointer)| span(pointer, sizes.get(index).copied().unwrap_or(0)));
        Ok(fixed.chain(named.map(Some)).collect())
    }
}
