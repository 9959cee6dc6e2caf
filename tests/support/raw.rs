//! Calls of C's functions, for what the Rust API cannot express.

use std::ffi::{CStr, c_char, c_void};

use ash::vk;
use kestrelfft::{Buffer, KFFT_PASS_BINDING, Result, kfft_kernel_buffer};

/// Makes a call that takes pointers.
#[macro_export]
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        #[allow(clippy::macro_metavars_in_unsafe, reason = "the arguments are what makes the call unsafe")]
        // SAFETY: the tests pass NULL, or pointers to as much live memory as the call is told of.
        let status = unsafe { $function($($argument),*) };
        kestrelfft::Error::check(status)
    }};
}

/// The result that `call` stores.
pub fn returned<T: Default>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut result = T::default();
    call(&mut result).map(|()| result)
}

/// The handle that `call` stores, which must be NULL after a refusal.
pub fn created<H>(call: impl FnOnce(&mut *mut H) -> Result<()>) -> Result<*mut H> {
    let mut handle = std::ptr::without_provenance_mut(1);
    let outcome = call(&mut handle);
    assert_eq!(handle.is_null(), outcome.is_err(), "{outcome:?} left the handle {handle:p}");
    outcome.map(|()| handle)
}

/// As `created`, and gives the handle to an owner's `from_raw`.
pub fn owned<H, T>(from_raw: unsafe fn(*mut H) -> T, call: impl FnOnce(&mut *mut H) -> Result<()>) -> Result<T> {
    // SAFETY: the handle is new, so nothing else will release it.
    created(call).map(|handle| unsafe { from_raw(handle) })
}

/// A buffer for a binding of set 0.
pub fn bound(buffer: &Buffer, binding: u32, access: u32) -> kfft_kernel_buffer {
    let (buffer, pass) = (buffer.as_raw(), KFFT_PASS_BINDING);
    kfft_kernel_buffer { buffer, access, pass, set: 0, binding, push_offset: 0, reserved: 0 }
}

/// Copies a string that the library returned.
pub fn text(pointer: *const c_char) -> String {
    // SAFETY: the library's strings are never NULL, and end in NUL.
    unsafe { CStr::from_ptr(pointer) }.to_str().expect("the library's strings are UTF-8").to_owned()
}

/// A `kfft_vulkan_queue_fn`.
pub extern "C" fn ignore_queue(_: *mut c_void, _: vk::Queue) {}
