//! Polls a long list of unfinished things a few at a time.
//!
//! Many calls look whether some work has finished, to free what it held. Were each to look at everything, its cost
//! would grow with the work in flight. So a call makes one *round*, which stops early, and the next call goes on from
//! there.

/// A round ends after this many that still wait. The next one goes on from there.
pub const MOST_UNFINISHED: usize = 16;

/// Visits up to `count` things in turn.
pub fn make_round(count: usize, mut is_next_unfinished: impl FnMut() -> bool) {
    (0..count).filter(|_| is_next_unfinished()).take(MOST_UNFINISHED).for_each(drop);
}
