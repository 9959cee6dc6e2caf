//! Failures.

use std::ffi::CStr;

use super::constants::constants;
use crate::ffi::*;

/// What every fallible call returns.
// The second parameter keeps `Result<T, E>` valid in a program that imports `kestrelfft::*`.
pub type Result<T, E = Error> = std::result::Result<T, E>;

constants! {
    /// Why a call failed.
    ///
    /// After [`Timeout`](Self::Timeout), [`Interrupted`](Self::Interrupted) and [`DeviceLost`](Self::DeviceLost), work
    /// may have run. Every other status is a refusal, after which nothing has changed.
    Status {
        /// An argument is wrong on any device.
        InvalidArgument = KFFT_ERROR_INVALID_ARGUMENT,
        /// The object's device was shut down, or its raw handle was released.
        InvalidHandle = KFFT_ERROR_INVALID_HANDLE,
        /// There is no Vulkan loader, no driver, or no device that fits.
        NoDevice = KFFT_ERROR_NO_DEVICE,
        /// The request is valid, but this device cannot do it.
        Unsupported = KFFT_ERROR_UNSUPPORTED,
        /// The device's memory is used up.
        OutOfDeviceMemory = KFFT_ERROR_OUT_OF_DEVICE_MEMORY,
        /// The host's memory is used up.
        OutOfHostMemory = KFFT_ERROR_OUT_OF_HOST_MEMORY,
        /// The pool's cap would be exceeded.
        PoolLimit = KFFT_ERROR_POOL_LIMIT,
        /// The command would read elements of an uninitialised buffer that nothing wrote.
        Uninitialized = KFFT_ERROR_UNINITIALIZED,
        /// A non-blocking queue holds as many commands as it may.
        QueueCommandLimit = KFFT_ERROR_QUEUE_COMMAND_LIMIT,
        /// The command does not fit the queue's bound on bytes: now, if the queue is non-blocking, or ever.
        QueueByteLimit = KFFT_ERROR_QUEUE_BYTE_LIMIT,
        /// The queue's deadline has passed.
        Deadline = KFFT_ERROR_DEADLINE,
        /// The wait ended first. The work goes on.
        Timeout = KFFT_ERROR_TIMEOUT,
        /// The device and its buffers' contents are gone for good.
        DeviceLost = KFFT_ERROR_DEVICE_LOST,
        /// The driver could not map host memory into the process.
        MapFailed = KFFT_ERROR_MAP_FAILED,
        /// A tuning blob or a SPIR-V module is damaged.
        BadData = KFFT_ERROR_BAD_DATA,
        /// A fault in the library or the driver.
        Internal = KFFT_ERROR_INTERNAL,
        /// The device's interrupt closure ended a wait. Commands that were accepted earlier go on.
        Interrupted = KFFT_ERROR_INTERRUPTED,
    }
}

impl Status {
    /// The name of C's constant, such as `KFFT_ERROR_TIMEOUT`.
    pub fn name(self) -> &'static str {
        // SAFETY: the name ends in NUL, and is valid for good.
        unsafe { CStr::from_ptr(kfft_status_name(self as i32)) }.to_str().unwrap_or_default()
    }
}

/// A failed call: a [`Status`] for programs, and a sentence that names the cause. It displays as the sentence.
///
/// ```
/// use kestrelfft::{Buffer, Device, Pool, Status};
///
/// let pool = Pool::builder().max_bytes(1 << 20).build(&Device::open()?)?;
/// let error = Buffer::<f32>::new(&pool, 1 << 20).unwrap_err();
/// assert_eq!(error.status(), Status::PoolLimit);
/// assert!(error.to_string().contains("max_bytes"));
/// # Ok::<(), kestrelfft::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{sentence}")]
pub struct Error {
    status: Status,
    sentence: String,
}

impl Error {
    /// Why the call failed.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The cause, for people. The wording may change between releases.
    pub fn sentence(&self) -> &str {
        &self.sentence
    }

    /// The outcome of the function of [`ffi`](crate::ffi) that has just returned `status` on this thread.
    #[inline]
    pub fn check(status: kfft_status) -> Result<()> {
        if status == KFFT_OK { Ok(()) } else { Err(Self::last(status)) }
    }

    #[cold]
    fn last(status: kfft_status) -> Self {
        // SAFETY: the sentence ends in NUL, and lasts until this thread's next failure.
        let sentence = unsafe { CStr::from_ptr(kfft_last_error()) }.to_string_lossy().into();
        Self { status: Status::from_raw(status).unwrap_or(Status::Internal), sentence }
    }

    pub(super) fn out_of_host_memory(sentence: String) -> Self {
        Self { status: Status::OutOfHostMemory, sentence }
    }

    /// A refusal of something that the C ABI cannot see.
    #[cold]
    pub(super) fn invalid(sentence: impl Into<String>) -> Self {
        Self { status: Status::InvalidArgument, sentence: sentence.into() }
    }
}
