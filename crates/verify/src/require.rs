//! An assertion that returns an error instead of panicking.

/// Fails with a formatted sentence unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($sentence:tt)+) => {
        match $condition {
            true => (),
            false => return Err(format!($($sentence)+).into()),
        }
    };
}
