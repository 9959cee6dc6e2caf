//! What all the tests of a process share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Makes other tests that call this wait until the calling test's thread has ended.
///
/// The validation layer (1.3.239, at least) keeps its devices in a table without a lock. Opening or closing one can
/// crash a call that another thread is making on a different one.
pub fn take_turn() {
    static TURN: Mutex<()> = Mutex::new(());
    thread_local! {
        static HELD: MutexGuard<'static, ()> = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    }
    HELD.with(|_| ());
}

pub fn open_descriptors() -> usize {
    std::fs::read_dir("/proc/self/fd").unwrap().count()
}
