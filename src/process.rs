//! Whether drivers can still be used. They cannot in a forked child, nor once the exit has reached them.
//!
//! This is the one place that knows. The layers over the C ABI ask through `kfft_process_status`.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use crate::error::{Result, error};
use crate::os::{self, is_main_thread};

const RUNNING: u8 = 0;
const FORKED: u8 = 1;
/// The main thread has begun to exit, and only it may still use the library.
const LEAVING: u8 = 2;
const EXITING: u8 = 3;

static STATE: AtomicU8 = AtomicU8::new(RUNNING);
static HAS_USED_DRIVER: AtomicBool = AtomicBool::new(false);

#[inline]
fn state() -> u8 {
    if os::exit_has_ended_threads() { EXITING } else { STATE.load(Ordering::Relaxed) }
}

/// Refuses a call if drivers can no longer be used.
#[inline]
pub fn ensure_running() -> Result<()> {
    match state() {
        RUNNING => Ok(()),
        LEAVING if is_main_thread() => Ok(()),
        FORKED => Err(error!(
            Unsupported,
            "this process was forked from one that had used a Vulkan or CUDA driver, which does not survive that; fork \
             first, or exec"
        )),
        _ => Err(error!(DeviceLost, "the process is exiting, and its drivers with it")),
    }
}

/// From now on a forked child is refused: it would have a driver's state and locks, but not its threads.
pub fn before_driver() -> Result<()> {
    // In a static link, the program's own constructors may run before the library's.
    watch_forks();
    HAS_USED_DRIVER.store(true, Ordering::SeqCst);
    ensure_running()
}

// The first use of a driver would be too late: a fork that has begun skips the handlers that are registered meanwhile.
os::at_load!(watch_forks);

extern "C" fn watch_forks() {
    extern "C" fn in_child() {
        if HAS_USED_DRIVER.load(Ordering::Relaxed) {
            STATE.store(FORKED, Ordering::Relaxed);
        }
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| os::at_fork_in_child(in_child));
}

/// Ends the exit of a forked child before the handlers that are registered by now, with its streams flushed.
pub fn shorten_exit_of_children() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| os::cut_exit_short_if(|| STATE.load(Ordering::Relaxed) == FORKED));
}

pub fn shut_out_other_threads() {
    STATE.store(LEAVING, Ordering::SeqCst);
}

pub fn begin_exit() {
    STATE.store(EXITING, Ordering::Relaxed);
}

/// Whether the exit has shut this thread out.
pub fn is_exiting() -> bool {
    match state() {
        LEAVING => !is_main_thread(),
        state => state == EXITING,
    }
}
