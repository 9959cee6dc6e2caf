//! Statuses, the last error, the version, and the gate that every export passes through.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};

use crate::error::{Kind, Result};
use crate::{process, threads};

/// KFFT_OK or a KFFT_ERROR_ value. Later releases may add more.
pub type kfft_status = i32;

pub const KFFT_OK: kfft_status = 0;
/// An argument is wrong on any device.
pub const KFFT_ERROR_INVALID_ARGUMENT: kfft_status = 1;
/// A handle is NULL, released, of another type or from another copy of the library.
pub const KFFT_ERROR_INVALID_HANDLE: kfft_status = 2;
/// There is no Vulkan loader, no driver that is recent enough, or no device that fits.
pub const KFFT_ERROR_NO_DEVICE: kfft_status = 3;
/// The request is valid, but this device cannot do it.
pub const KFFT_ERROR_UNSUPPORTED: kfft_status = 4;
pub const KFFT_ERROR_OUT_OF_DEVICE_MEMORY: kfft_status = 5;
pub const KFFT_ERROR_OUT_OF_HOST_MEMORY: kfft_status = 6;
/// The pool's max_bytes would be exceeded.
pub const KFFT_ERROR_POOL_LIMIT: kfft_status = 7;
/// The command would read bytes of an uninitialised buffer that nothing wrote.
pub const KFFT_ERROR_UNINITIALIZED: kfft_status = 8;
/// A non-blocking queue holds its max_commands.
pub const KFFT_ERROR_QUEUE_COMMAND_LIMIT: kfft_status = 9;
/// The command does not fit the queue's max_bytes: now, if the queue is non-blocking, or ever.
pub const KFFT_ERROR_QUEUE_BYTE_LIMIT: kfft_status = 10;
/// The queue's deadline has passed.
pub const KFFT_ERROR_DEADLINE: kfft_status = 11;
/// The wait ended first. The work goes on.
pub const KFFT_ERROR_TIMEOUT: kfft_status = 12;
/// The device and its buffers' contents are gone for good. Its handles can still be released.
pub const KFFT_ERROR_DEVICE_LOST: kfft_status = 13;
/// The driver could not map host memory into the process.
pub const KFFT_ERROR_MAP_FAILED: kfft_status = 14;
/// A tuning blob or a SPIR-V module is damaged.
pub const KFFT_ERROR_BAD_DATA: kfft_status = 15;
/// A fault in the library or the driver.
pub const KFFT_ERROR_INTERNAL: kfft_status = 16;
/// Since 1.1. The device's interrupt callback ended a wait. Commands that were accepted earlier go on.
pub const KFFT_ERROR_INTERRUPTED: kfft_status = 17;

/// A timeout or deadline that never passes.
pub const KFFT_FOREVER: u64 = u64::MAX;

pub const KFFT_VERSION_MAJOR: u32 = 1;
pub const KFFT_VERSION_MINOR: u32 = 1;
pub const KFFT_VERSION_PATCH: u32 = 0;
/// This header's version. A library whose kfft_version is at least this has all that the header declares.
pub const KFFT_VERSION: u32 = KFFT_VERSION_MAJOR << 16 | KFFT_VERSION_MINOR << 8 | KFFT_VERSION_PATCH;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The library's version, as major << 16 | minor << 8 | patch.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_version() -> u32 {
    KFFT_VERSION
}

/// The constant's name, such as "KFFT_ERROR_TIMEOUT". Never NULL, and valid for good.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_status_name(status: kfft_status) -> *const c_char {
    let name: &CStr = match status {
        KFFT_OK => c"KFFT_OK",
        KFFT_ERROR_INVALID_ARGUMENT => c"KFFT_ERROR_INVALID_ARGUMENT",
        KFFT_ERROR_INVALID_HANDLE => c"KFFT_ERROR_INVALID_HANDLE",
        KFFT_ERROR_NO_DEVICE => c"KFFT_ERROR_NO_DEVICE",
        KFFT_ERROR_UNSUPPORTED => c"KFFT_ERROR_UNSUPPORTED",
        KFFT_ERROR_OUT_OF_DEVICE_MEMORY => c"KFFT_ERROR_OUT_OF_DEVICE_MEMORY",
        KFFT_ERROR_OUT_OF_HOST_MEMORY => c"KFFT_ERROR_OUT_OF_HOST_MEMORY",
        KFFT_ERROR_POOL_LIMIT => c"KFFT_ERROR_POOL_LIMIT",
        KFFT_ERROR_UNINITIALIZED => c"KFFT_ERROR_UNINITIALIZED",
        KFFT_ERROR_QUEUE_COMMAND_LIMIT => c"KFFT_ERROR_QUEUE_COMMAND_LIMIT",
        KFFT_ERROR_QUEUE_BYTE_LIMIT => c"KFFT_ERROR_QUEUE_BYTE_LIMIT",
        KFFT_ERROR_DEADLINE => c"KFFT_ERROR_DEADLINE",
        KFFT_ERROR_TIMEOUT => c"KFFT_ERROR_TIMEOUT",
        KFFT_ERROR_DEVICE_LOST => c"KFFT_ERROR_DEVICE_LOST",
        KFFT_ERROR_MAP_FAILED => c"KFFT_ERROR_MAP_FAILED",
        KFFT_ERROR_BAD_DATA => c"KFFT_ERROR_BAD_DATA",
        KFFT_ERROR_INTERNAL => c"KFFT_ERROR_INTERNAL",
        KFFT_ERROR_INTERRUPTED => c"KFFT_ERROR_INTERRUPTED",
        _ => c"unknown status",
    };
    name.as_ptr()
}

/// A sentence about the calling thread's last failure, valid until its next one. Empty if there was none; never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_last_error() -> *const c_char {
    LAST_ERROR.try_with(|sentence| sentence.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Since 1.1. Whether the calling thread can still use the library. Asking loads no driver and never waits for one.
///
/// It gives KFFT_ERROR_UNSUPPORTED in a child that was forked after any attempt to list, open, inspect or adopt
/// devices. It gives KFFT_ERROR_DEVICE_LOST late in the exit of a process that has ever had a device: once the exit
/// handlers that were registered after the first one was opened have run. While a device that the library opened on a
/// CPU driver is alive, other threads get that as soon as the main thread begins to exit. Calls on handles then fail
/// with the same status, except that during the exit a release or a shutdown does nothing and succeeds. On Windows,
/// "late" is after all the program's own exit handlers, when the system ends the other threads and turns to the DLLs.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_process_status() -> kfft_status {
    gate(process::ensure_running)
}

/// Runs an export's body, and turns its error or panic into a status and a sentence.
pub(super) fn gate(body: impl FnOnce() -> Result<()>) -> kfft_status {
    let Err(failure) = threads::contain(body) else { return KFFT_OK };
    let sentence = CString::new(failure.sentence.replace('\0', " ")).unwrap_or_default();
    // The storage is already gone when a thread's destructors call in.
    let _ = LAST_ERROR.try_with(|last| last.replace(sentence));
    match failure.kind {
        Kind::InvalidArgument => KFFT_ERROR_INVALID_ARGUMENT,
        Kind::InvalidHandle => KFFT_ERROR_INVALID_HANDLE,
        Kind::NoDevice => KFFT_ERROR_NO_DEVICE,
        Kind::Unsupported => KFFT_ERROR_UNSUPPORTED,
        Kind::OutOfDeviceMemory => KFFT_ERROR_OUT_OF_DEVICE_MEMORY,
        Kind::OutOfHostMemory => KFFT_ERROR_OUT_OF_HOST_MEMORY,
        Kind::PoolLimit => KFFT_ERROR_POOL_LIMIT,
        Kind::Uninitialized => KFFT_ERROR_UNINITIALIZED,
        Kind::QueueCommandLimit => KFFT_ERROR_QUEUE_COMMAND_LIMIT,
        Kind::QueueByteLimit => KFFT_ERROR_QUEUE_BYTE_LIMIT,
        Kind::Deadline => KFFT_ERROR_DEADLINE,
        Kind::Timeout => KFFT_ERROR_TIMEOUT,
        Kind::DeviceLost => KFFT_ERROR_DEVICE_LOST,
        Kind::MapFailed => KFFT_ERROR_MAP_FAILED,
        Kind::BadData => KFFT_ERROR_BAD_DATA,
        Kind::Internal => KFFT_ERROR_INTERNAL,
        Kind::Interrupted => KFFT_ERROR_INTERRUPTED,
    }
}
