//! Calls the C ABI, and runs the caller's closures when it calls back.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use super::error::{Error, Result};
use crate::ffi::{KFFT_FOREVER, kfft_status};

type Panic = Box<dyn Any + Send>;

thread_local! {
    static IS_BARRED: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: Cell<Option<Panic>> = const { Cell::new(None) };
}

/// Makes one call.
#[inline]
pub fn call(function: impl FnOnce() -> kfft_status) -> Result<()> {
    if IS_BARRED.get() {
        return Err(Error::invalid(
            "a closure that logs, or that has or locks a Vulkan queue, cannot call the library",
        ));
    }
    Error::check(function()).inspect_err(|_| resume_panic())
}

/// Makes a call that stores its result through a pointer.
#[inline]
pub fn receive<T: Default>(function: impl FnOnce(&mut T) -> kfft_status) -> Result<T> {
    let mut result = T::default();
    call(|| function(&mut result)).map(|()| result)
}

/// Runs a closure that may not call the library, because its thread holds a lock or is inside a Vulkan call.
pub fn barred<T>(closure: impl FnOnce() -> T) -> std::thread::Result<T> {
    let outer = IS_BARRED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(closure));
    IS_BARRED.set(outer);
    outcome
}

/// Keeps a closure's panic, which cannot unwind through C, until the call that it makes fail has returned.
pub fn defer_panic(panic: Panic) {
    // The storage is already gone when a thread's destructors call in.
    let _ = CAUGHT.try_with(|caught| caught.set(Some(panic)));
}

#[cold]
pub fn resume_panic() {
    if let Ok(Some(panic)) = CAUGHT.try_with(Cell::take) {
        repeat_panic(panic);
    }
}

/// A panic inside a call is not printed, so its message is raised anew.
pub fn repeat_panic(panic: Panic) -> ! {
    match panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()) {
        Some(message) => panic!("{message}"),
        None => panic::resume_unwind(panic),
    }
}

#[inline]
pub fn nanoseconds(timeout: Duration) -> u64 {
    timeout.as_nanos().try_into().unwrap_or(KFFT_FOREVER)
}
