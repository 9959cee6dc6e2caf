//! What the library asks of the C runtime.

#![allow(unsafe_code)]

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Result, ensure};

static FORKED: AtomicBool = AtomicBool::new(false);

/// `CLOCK_MONOTONIC` in nanoseconds, which callers can also read for themselves.
pub fn monotonic_ns() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec, and this clock always exists.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Runs `handler` at exit, before the handlers of the drivers that are loaded by now.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library's code is never unmapped.
    unsafe { libc::atexit(handler) };
}

/// From now on a forked child is refused: it would have a driver's state and locks, but not its threads.
pub fn before_driver() -> Result<()> {
    extern "C" fn in_child() {
        FORKED.store(true, Ordering::Relaxed);
    }
    static REGISTERED: Once = Once::new();
    // SAFETY: the handler only stores to an atomic, and the library's code is never unmapped.
    REGISTERED.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    ensure_not_forked()
}

#[inline]
pub fn ensure_not_forked() -> Result<()> {
    ensure!(
        !FORKED.load(Ordering::Relaxed),
        Unsupported,
        "this process was forked from one that had used a Vulkan driver, which does not survive that; fork first, or exec"
    );
    Ok(())
}
