//! The closures that a device calls back.

use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Weak};
use std::{fmt, process};

use ash::vk;

use super::call::{barred, defer_panic};
use super::constants::constants;
use crate::ffi::*;

constants! {
    /// How detailed a message of the log is.
    #[derive(PartialOrd, Ord)]
    LogLevel {
        /// Messages of the validation layers.
        Warning = KFFT_LOG_WARNING,
        /// What the planner chose and measured.
        Info = KFFT_LOG_INFO,
        /// Every access, barrier, submission and wait.
        Trace = KFFT_LOG_TRACE,
    }
}

type Log = Arc<dyn Fn(LogLevel, &str) + Send + Sync>;
pub type QueueHook = Arc<dyn Fn(vk::Queue) + Send + Sync>;

/// Every owner of one of the device's handles shares these, so they are dropped just after it has closed.
#[derive(Clone, Default)]
pub struct Closures {
    pub log: Option<Log>,
    pub interrupt: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    /// Lock, then unlock.
    pub queue_lock: Option<[QueueHook; 2]>,
}

impl Closures {
    /// Shares the closures, if there are any, and gives the argument for C's callbacks.
    ///
    /// Raw handles and the exit can keep a device open after its last owner has gone. So the argument is a weak
    /// reference that is never given back, which costs a hundred bytes or less.
    pub fn share(self) -> (Option<Arc<Self>>, *mut c_void) {
        if self.log.is_none() && self.interrupt.is_none() && self.queue_lock.is_none() {
            return (None, std::ptr::null_mut());
        }
        let shared = Arc::new(self);
        let user = Arc::downgrade(&shared).into_raw().cast_mut().cast();
        (Some(shared), user)
    }

    /// `user` comes from `share`.
    unsafe fn find(user: *mut c_void) -> Option<Arc<Self>> {
        // SAFETY: passed on from the caller. The reference is not dropped.
        ManuallyDrop::new(unsafe { Weak::from_raw(user.cast_const().cast::<Self>()) }).upgrade()
    }

    pub unsafe extern "C" fn on_log(user: *mut c_void, level: i32, message: *const c_char) {
        // SAFETY: the library passes back the argument that it was given, and a message that lasts for this call.
        let (closures, message) = unsafe { (Self::find(user), CStr::from_ptr(message).to_string_lossy()) };
        let level = LogLevel::from_raw(level).unwrap_or(LogLevel::Trace);
        // This may be a thread of the library's or the driver's, where a panic has no caller to go to.
        let _ = barred(move || closures?.log.as_ref().map(|log| log(level, &message)));
    }

    pub unsafe extern "C" fn on_interrupt(user: *mut c_void) -> i32 {
        // SAFETY: the library passes back the argument that it was given.
        let closures = unsafe { Self::find(user) };
        let ask = AssertUnwindSafe(move || closures?.interrupt.as_ref().map(|interrupt| interrupt()));
        panic::catch_unwind(ask).map_err(defer_panic).map_or(1, |answer| answer.unwrap_or(false).into())
    }

    pub unsafe extern "C" fn on_queue<const HOOK: usize>(user: *mut c_void, queue: vk::Queue) {
        // SAFETY: the library passes back the argument that it was given.
        let closures = unsafe { Self::find(user) };
        // Going on without the lock would race with the application.
        if barred(move || closures?.queue_lock.as_ref().map(|hooks| hooks[HOOK](queue))).is_err() {
            process::abort();
        }
    }
}

impl fmt::Debug for Closures {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Closures").finish_non_exhaustive()
    }
}
