//! Linux: POSIX, with the names of its drivers and a few hooks of its own.

use std::path::PathBuf;

pub use super::descriptor::ExternalHandle;
pub use super::posix::*;

pub const CUDA_DRIVER: Option<&str> = Some("libcuda.so.1");
pub const TO_GET_LOADER: &str = "Debian and Ubuntu: apt-get install libvulkan1";
pub const TO_GET_DRIVER: &str = "install the GPU's own, or mesa-vulkan-drivers for one that runs on the CPU";
pub const TO_GET_VALIDATION: &str = "Debian and Ubuntu: apt-get install vulkan-validationlayers";

/// The names under which to look for Vulkan's loader, in order.
pub fn vulkan_loaders() -> Vec<PathBuf> {
    vec!["libvulkan.so.1".into()]
}

pub fn is_main_thread() -> bool {
    // SAFETY: these calls take nothing and cannot fail. Before 2.30, glibc has no function for the first.
    unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() }
}

/// If `condition` holds at exit, the process flushes C's streams and ends with the status that it gave, without running
/// the exit handlers that are registered by now.
#[cfg(target_env = "gnu")]
pub fn cut_exit_short_if(condition: fn() -> bool) {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn leave(status: c_int, condition: *mut c_void) {
        // SAFETY: it is the function that was registered below.
        let condition = unsafe { std::mem::transmute::<*mut c_void, fn() -> bool>(condition) };
        if condition() {
            // SAFETY: these are the steps that `exit` itself ends with.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status)
            }
        }
    }
    // SAFETY: this is glibc's signature, and the library's code is never unmapped.
    unsafe { on_exit(leave, condition as *mut c_void) };
}
