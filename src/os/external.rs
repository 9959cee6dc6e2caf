//! How shared memory and shared semaphores are named, in a form that every system has.

use std::ffi::c_void;

/// Whether the system shares by NT handles, and not by file descriptors.
pub const USES_NT_HANDLES: bool = cfg!(windows);

/// A file descriptor or an NT handle, whichever the system uses. It owns nothing.
#[derive(Clone, Copy)]
pub struct RawExternal {
    pub fd: i32,
    pub handle: *mut c_void,
}

impl RawExternal {
    pub fn from_fd(fd: i32) -> Self {
        Self { fd, handle: std::ptr::null_mut() }
    }

    pub fn from_handle(handle: *mut c_void) -> Self {
        Self { fd: -1, handle }
    }
}
