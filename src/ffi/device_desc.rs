//! The device descriptor, and its translation into options.

use std::ffi::{CString, c_char, c_void};

use super::arguments::{check_flags, constant, nonzero_or, sized_struct};
use crate::device::{Choice, Options, Restrictions};
use crate::error::{Result, ensure};
use crate::log::{Level, Log};
use crate::vulkan::Interrupt;

/// The device that the variable KFFT_DEVICE names, by index, UUID or part of its name. If it is unset: a discrete GPU,
/// else an integrated one, else a CPU driver.
pub const KFFT_SELECT_DEFAULT: i32 = 0;
pub const KFFT_SELECT_INDEX: i32 = 1;
pub const KFFT_SELECT_UUID: i32 = 2;

/// For kfft_device_desc.flags, like the next four: turn on Vulkan's validation layers, with synchronization
/// validation. Their messages go to the log.
pub const KFFT_DEVICE_VALIDATE: u32 = 1;
/// Transfer through staging memory even where the host can reach the device's.
pub const KFFT_DEVICE_FORCE_STAGING: u32 = 2;
/// Behave as a device without 64-bit integers.
pub const KFFT_DEVICE_NO_INT64: u32 = 4;
/// Behave as a device without f64.
pub const KFFT_DEVICE_NO_F64: u32 = 8;
/// Behave as a device without 16-bit storage.
pub const KFFT_DEVICE_NO_F16: u32 = 16;

/// Messages of the validation layers.
pub const KFFT_LOG_WARNING: i32 = 0;
/// Also what the planner chose and measured.
pub const KFFT_LOG_INFO: i32 = 1;
/// Also every access, barrier, submission and wait.
pub const KFFT_LOG_TRACE: i32 = 2;

/// Receives one message, valid during the call. It may run on any thread, several at once, until the device and all its
/// children are released, and must not call the library. The wording of messages is not part of the ABI.
pub type kfft_log_fn = Option<unsafe extern "C" fn(user: *mut c_void, level: i32, message: *const c_char)>;

/// Asked about every 50 ms while a call waits for the device: for results, for room in a queue, for memory, for the
/// timings of KFFT_PLAN_MEASURE, or for host arrays. If it returns anything but 0, that call gives up with
/// KFFT_ERROR_INTERRUPTED. Its command is then not accepted, though a write, a read or a transform of host arrays may
/// have stored some of its bytes. Compiling and the wait of a closing device are never interrupted.
///
/// It runs on the thread that made the call, so on several at once, until the device and all its children are released.
/// It may call the library, but must neither shut the device down nor repeat the call that is waiting.
pub type kfft_interrupt_fn = Option<unsafe extern "C" fn(user: *mut c_void) -> i32>;

/// Which device to open, and how.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_device_desc {
    pub struct_size: u32,
    /// KFFT_DEVICE_ bits.
    pub flags: u32,
    /// A KFFT_SELECT_ constant.
    pub select: i32,
    /// For KFFT_SELECT_INDEX: the place in kfft_device_list.
    pub index: u32,
    /// For KFFT_SELECT_UUID.
    pub uuid: [u8; 16],
    /// Behave as a device with this much shared memory per workgroup (at least 16384), if that is less. 0: no limit.
    pub max_shared_bytes: u32,
    /// Likewise for threads per workgroup (at least 128).
    pub max_threads: u32,
    /// Likewise for workgroups per dispatch.
    pub max_groups: u32,
    /// How many plans, and how many kernels, the device remembers after their release. 0: 256.
    pub cache_entries: u32,
    /// NULL: no logging.
    pub log: kfft_log_fn,
    pub log_user: *mut c_void,
    /// The most detailed KFFT_LOG_ level to receive.
    pub log_level: i32,
    /// Must be 0.
    pub reserved: u32,
    /// Since 1.1. NULL: waits are never interrupted.
    pub interrupt: kfft_interrupt_fn,
    pub interrupt_user: *mut c_void,
}
sized_struct!(kfft_device_desc, 4);

pub(super) fn options(desc: &kfft_device_desc) -> Result<Options> {
    let known = KFFT_DEVICE_VALIDATE
        | KFFT_DEVICE_FORCE_STAGING
        | KFFT_DEVICE_NO_INT64
        | KFFT_DEVICE_NO_F64
        | KFFT_DEVICE_NO_F16;
    check_flags("flags", desc.flags, known)?;
    check_flags("reserved", desc.reserved, 0)?;
    let flag = |bit: u32| desc.flags & bit != 0;
    let limit = |name: &str, value: u32, least: u32| {
        ensure!(value == 0 || value >= least, InvalidArgument, "{name} is {value}, below Vulkan's minimum of {least}");
        Ok((value != 0).then_some(value))
    };
    let choices = [Choice::Best, Choice::Index(desc.index as usize), Choice::Uuid(desc.uuid)];
    Ok(Options {
        choice: constant("select", desc.select, "KFFT_SELECT_", &choices.each_ref())?.clone(),
        restrictions: Restrictions {
            shared_bytes: limit("max_shared_bytes", desc.max_shared_bytes, 16384)?,
            threads: limit("max_threads", desc.max_threads, 128)?,
            groups: limit("max_groups", desc.max_groups, 1)?,
            no_int64: flag(KFFT_DEVICE_NO_INT64),
            no_f64: flag(KFFT_DEVICE_NO_F64),
            no_f16: flag(KFFT_DEVICE_NO_F16),
        },
        validate: flag(KFFT_DEVICE_VALIDATE),
        always_stage: flag(KFFT_DEVICE_FORCE_STAGING),
        cache_entries: nonzero_or(desc.cache_entries, 256) as usize,
        log: log(desc)?,
        interrupt: interrupt(desc),
    })
}

fn interrupt(desc: &kfft_device_desc) -> Option<Interrupt> {
    let (callback, user) = (desc.interrupt?, desc.interrupt_user.expose_provenance());
    // SAFETY: the caller promised a callback that takes this argument.
    Some(Box::new(move || unsafe { callback(std::ptr::with_exposed_provenance_mut(user)) } != 0))
}

fn log(desc: &kfft_device_desc) -> Result<Log> {
    let level = constant("log_level", desc.log_level, "KFFT_LOG_", &[Level::Warning, Level::Info, Level::Trace])?;
    let Some(callback) = desc.log else { return Ok(Log::default()) };
    let user = desc.log_user.expose_provenance();
    Ok(Log::new(level, move |level, message| {
        let message = CString::new(message).unwrap_or_default();
        // SAFETY: the caller promised a callback that takes these arguments on any thread.
        unsafe { callback(std::ptr::with_exposed_provenance_mut(user), level as i32, message.as_ptr()) };
    }))
}
