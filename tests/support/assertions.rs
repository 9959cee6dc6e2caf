//! Assertions about failures and bytes.

use kestrelfft::{Result, Status};

/// Asserts a failure with this status, whose sentence has all of `words`.
#[track_caller]
pub fn assert_fails<T>(outcome: Result<T>, status: Status, words: &[&str]) {
    let Err(failure) = outcome else { panic!("succeeded, where {status:?} was due") };
    assert_eq!(failure.status(), status, "{failure}");
    assert!(!failure.sentence().is_empty());
    for word in words {
        assert!(failure.sentence().contains(word), "{:?} lacks {word:?}", failure.sentence());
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
