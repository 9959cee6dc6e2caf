//! What holds for the whole process.

use super::call::call;
use super::error::Result;
use crate::ffi::{kfft_process_status, kfft_version};

/// The library's major, minor and patch version.
pub fn version() -> (u32, u32, u32) {
    let packed = kfft_version();
    (packed >> 16, (packed >> 8) & 0xff, packed & 0xff)
}

/// Whether this thread can use the library. Asking loads no driver and never waits.
///
/// It cannot in a child that was forked after its parent had listed or opened a device
/// ([`Unsupported`](crate::Status::Unsupported)), nor once the process has begun to exit with a device open
/// ([`DeviceLost`](crate::Status::DeviceLost)). Other calls then fail in the same way.
pub fn process_status() -> Result<()> {
    call(|| kfft_process_status())
}
