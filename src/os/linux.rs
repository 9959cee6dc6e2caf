//! Linux: POSIX, with the names of its drivers and a few hooks of its own.

pub use super::descriptor::ExternalHandle;
pub use super::posix::{at_exit, at_fork_in_child, is_mapped, load_for_good, monotonic_ns};

/// The names under which to look for Vulkan's loader, in order.
pub const VULKAN_LOADERS: [&str; 1] = ["libvulkan.so.1"];

pub const CUDA_DRIVER: &str = "libcuda.so.1";

/// Has an `extern "C" fn()` called when the library is loaded.
macro_rules! at_load {
    ($function:path) => {
        #[used]
        #[allow(unsafe_code)]
        #[unsafe(link_section = ".init_array")]
        static AT_LOAD: extern "C" fn() = $function;
    };
}

pub(crate) use at_load;

pub fn is_main_thread() -> bool {
    // SAFETY: these calls take nothing and cannot fail.
    unsafe { libc::gettid() == libc::getpid() }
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

/// Only glibc tells an exit handler the status, so under another C library the exit takes its course.
#[cfg(not(target_env = "gnu"))]
pub fn cut_exit_short_if(_: fn() -> bool) {}
