//! A thin, safe wrapper around the C ABI.
//!
//! Every device runs under the validation layers and logs its trace. When its last handle goes, a validation message
//! or an unordered conflict fails the test.

#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

mod application;
pub mod blobs;
pub mod header;
mod interop;
mod journal;
mod objects;
pub mod ordering;
mod profile;
mod queue;
pub mod signals;
pub mod toolchain;

use std::ffi::{CStr, c_char};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use application::Application;
pub use interop::*;
pub use kestrelfft::ffi::*;
pub use objects::*;

/// The layers (1.3.239, at least) report this fault of their own if one thread polls a semaphore while another signals
/// it from the host. The library never does both, but an application or CUDA's stand-in does one while it does the
/// other.
pub const LAYERS_OWN_RACE: &str = "UNASSIGNED-VkSemaphore-state-timeout";

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;

#[derive(Debug, PartialEq)]
pub struct Failure {
    pub status: kfft_status,
    pub sentence: String,
}

pub type Outcome<T> = Result<T, Failure>;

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

pub fn check(status: kfft_status) -> Outcome<()> {
    if status == KFFT_OK { Ok(()) } else { Err(Failure { status, sentence: text(kfft_last_error()) }) }
}

/// Makes a call that takes pointers.
#[macro_export]
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        #[allow(clippy::macro_metavars_in_unsafe, reason = "the arguments are what makes the call unsafe")]
        // SAFETY: the tests pass NULL, or pointers to as much live memory as the call is told of.
        let status = unsafe { $function($($argument),*) };
        $crate::support::check(status)
    }};
}

/// The result that `call` stores.
pub fn returned<T: Default>(call: impl FnOnce(&mut T) -> Outcome<()>) -> Outcome<T> {
    let mut result = T::default();
    call(&mut result).map(|()| result)
}

/// The handle that `call` stores, which must be NULL after a refusal.
pub fn created<H>(call: impl FnOnce(&mut *mut H) -> Outcome<()>) -> Outcome<*mut H> {
    let mut handle = std::ptr::without_provenance_mut(1);
    let outcome = call(&mut handle);
    assert_eq!(handle.is_null(), outcome.is_err(), "{outcome:?} left the handle {handle:p}");
    outcome.map(|()| handle)
}

/// Asserts a failure with this status, whose sentence has all of `words`.
#[track_caller]
pub fn assert_fails<T>(outcome: Outcome<T>, status: kfft_status, words: &[&str]) {
    let Err(failure) = outcome else { panic!("succeeded, where {} was due", text(kfft_status_name(status))) };
    assert_eq!(failure.status, status, "{}", failure.sentence);
    assert!(!failure.sentence.is_empty());
    for word in words {
        assert!(failure.sentence.contains(word), "{:?} lacks {word:?}", failure.sentence);
    }
}

/// As `assert_eq`, without printing megabytes.
#[track_caller]
pub fn assert_bytes(actual: &[u8], expected: &[u8], context: impl std::fmt::Debug) {
    if actual != expected {
        let at = actual.iter().zip(expected).take_while(|(left, right)| left == right).count();
        panic!("{context:?}: byte {at} of {} is {:?}, not {:?}", expected.len(), actual.get(at), expected.get(at));
    }
}

/// Copies a string that the library returned.
pub fn text(pointer: *const c_char) -> String {
    // SAFETY: the library's strings are never NULL, and end in NUL.
    unsafe { CStr::from_ptr(pointer) }.to_str().expect("the library's strings are UTF-8").to_owned()
}

pub fn noise(seed: u64, len: u64) -> Vec<u8> {
    let mut bytes = vec![0; len as usize];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
