//! Looks at things that wait for the device a few at a time, so that no call pays for all the work in flight.

/// A round ends after this many that still wait. The next one goes on from there.
pub const MOST_UNFINISHED: usize = 16;

/// Visits up to `count` things in turn.
pub fn make_round(count: usize, mut is_next_unfinished: impl FnMut() -> bool) {
    (0..count).filter(|_| is_next_unfinished()).take(MOST_UNFINISHED).for_each(drop);
}
