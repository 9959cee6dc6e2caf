//! NT handles on their way to and from drivers.

use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, IntoRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::ERROR_INVALID_HANDLE;

use super::external::RawExternal;
use crate::error::{Result, ensure, error};

/// What names shared memory or a shared semaphore to another API or process. It is closed on drop, and not inherited.
pub struct ExternalHandle(OwnedHandle);

impl ExternalHandle {
    /// A handle of the library's own to what the caller's names.
    pub fn duplicate(RawExternal { handle, .. }: RawExternal) -> Result<Self> {
        // Negative values, such as INVALID_HANDLE_VALUE, would be copied as this process or thread.
        ensure!(handle.addr().cast_signed() > 0, InvalidArgument, "handle is {handle:p}, which is not open");
        // SAFETY: the handle is only duplicated, and that call checks it.
        let copy = unsafe { BorrowedHandle::borrow_raw(handle) }.try_clone_to_owned();
        copy.map(Self).map_err(|cause| match cause.raw_os_error().map(i32::cast_unsigned) {
            Some(ERROR_INVALID_HANDLE) => error!(InvalidArgument, "handle is {handle:p}, which is not open"),
            _ => error!(OutOfHostMemory, "the process has no handle to spare: {cause}"),
        })
    }

    /// A driver has just given `raw` away, and nothing else owns it.
    pub unsafe fn from_raw(raw: RawExternal) -> Self {
        // SAFETY: passed on from the caller.
        Self(unsafe { OwnedHandle::from_raw_handle(raw.handle) })
    }

    /// The result is the caller's to close.
    pub fn into_raw(self) -> RawExternal {
        RawExternal::from_handle(self.0.into_raw_handle())
    }

    pub fn try_clone(&self) -> Result<Self> {
        self.hand_over(Self::duplicate)
    }

    /// Lends the handle to an import. Neither Vulkan nor CUDA takes one over: each holds the object itself.
    pub fn hand_over<T>(&self, import: impl FnOnce(RawExternal) -> Result<T>) -> Result<T> {
        import(RawExternal::from_handle(self.0.as_raw_handle()))
    }
}
