//! What the library asks of the C runtime: its clock, and word of forks and of the exit.

#![allow(unsafe_code)]

use std::sync::Once;
use std::sync::atomic::{AtomicU8, Ordering};

use crate::error::{Result, error};

const RUNNING: u8 = 0;
const FORKED: u8 = 1;
/// The main thread has begun to exit, and only it may still use the library.
const LEAVING: u8 = 2;
const EXITING: u8 = 3;

static STATE: AtomicU8 = AtomicU8::new(RUNNING);

/// `CLOCK_MONOTONIC` in nanoseconds, which callers can also read for themselves.
pub fn monotonic_ns() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec, and this clock always exists.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Refuses a call if drivers can no longer be used.
#[inline]
pub fn ensure_running() -> Result<()> {
    match STATE.load(Ordering::Relaxed) {
        RUNNING => Ok(()),
        LEAVING if is_main_thread() => Ok(()),
        FORKED => Err(error!(
            Unsupported,
            "this process was forked from one that had used a Vulkan driver, which does not survive that; fork first, \
             or exec"
        )),
        _ => Err(error!(DeviceLost, "the process is exiting, and its drivers with it")),
    }
}

/// From now on a forked child is refused: it would have a driver's state and locks, but not its threads.
pub fn before_driver() -> Result<()> {
    extern "C" fn in_child() {
        STATE.store(FORKED, Ordering::Relaxed);
    }
    static REGISTERED: Once = Once::new();
    // SAFETY: the handler only stores to an atomic, and the library's code is never unmapped.
    REGISTERED.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    ensure_running()
}

/// Ends the exit of a forked child before the handlers that are registered by now, with its streams flushed.
pub fn shorten_exit_of_children() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::{c_int, c_void};
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        }
        extern "C" fn leave(status: c_int, _: *mut c_void) {
            if STATE.load(Ordering::Relaxed) == FORKED {
                // SAFETY: these are the steps that `exit` itself ends with.
                unsafe {
                    libc::fflush(std::ptr::null_mut());
                    libc::_exit(status)
                }
            }
        }
        static REGISTERED: Once = Once::new();
        // SAFETY: this is glibc's signature, and the library's code is never unmapped.
        REGISTERED.call_once(|| _ = unsafe { on_exit(leave, std::ptr::null_mut()) });
    }
}

/// Runs `handler` at exit, before the handlers of the drivers that are loaded by now.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library's code is never unmapped.
    unsafe { libc::atexit(handler) };
}

pub fn shut_out_other_threads() {
    STATE.store(LEAVING, Ordering::SeqCst);
}

pub fn begin_exit() {
    STATE.store(EXITING, Ordering::Relaxed);
}

pub fn is_main_thread() -> bool {
    // SAFETY: these calls take nothing and cannot fail.
    #[cfg(target_os = "linux")]
    return unsafe { libc::gettid() == libc::getpid() };
    #[cfg(not(target_os = "linux"))]
    false
}

/// Whether the exit has shut this thread out.
pub fn is_exiting() -> bool {
    match STATE.load(Ordering::Relaxed) {
        LEAVING => !is_main_thread(),
        state => state == EXITING,
    }
}
