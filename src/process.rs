//! What the library asks of the C runtime.

#![allow(unsafe_code)]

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
