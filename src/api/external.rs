//! The standard library's owners of what names shared memory and semaphores: file descriptors, or handles on Windows.

pub use system::*;

#[cfg(unix)]
mod system {
    use std::os::fd::{AsRawFd, FromRawFd};
    pub use std::os::fd::{BorrowedFd as Borrowed, OwnedFd as Owned};

    use crate::ffi::kfft_shared_buffer;
    pub use crate::ffi::{kfft_semaphore_export as export_semaphore, kfft_semaphore_import as import_semaphore};

    /// `fd` is the caller's to close.
    pub unsafe fn own(fd: i32) -> Owned {
        // SAFETY: passed on from the caller.
        unsafe { Owned::from_raw_fd(fd) }
    }

    pub fn lend(borrowed: Borrowed) -> i32 {
        borrowed.as_raw_fd()
    }

    pub fn field(shared: &mut kfft_shared_buffer) -> &mut i32 {
        &mut shared.fd
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::io::{AsRawHandle, FromRawHandle, RawHandle};
    pub use std::os::windows::io::{BorrowedHandle as Borrowed, OwnedHandle as Owned};

    use crate::ffi::kfft_shared_buffer;
    pub use crate::ffi::{
        kfft_semaphore_export_handle as export_semaphore, kfft_semaphore_import_handle as import_semaphore,
    };

    /// `handle` is the caller's to close.
    pub unsafe fn own(handle: RawHandle) -> Owned {
        // SAFETY: passed on from the caller.
        unsafe { Owned::from_raw_handle(handle) }
    }

    pub fn lend(borrowed: Borrowed) -> RawHandle {
        borrowed.as_raw_handle()
    }

    pub fn field(shared: &mut kfft_shared_buffer) -> &mut RawHandle {
        &mut shared.handle
    }
}
