//! Why a problem is refused, in a sentence for the library's caller.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The description is wrong on any device.
    #[error("{0}")]
    Invalid(String),
    /// It is valid, but beyond a limit.
    #[error("{0}")]
    Unsupported(String),
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($sentence:tt)+) => {
        if !$condition {
            return Err($crate::error::Error::$kind(format!($($sentence)+)));
        }
    };
}

pub(crate) use ensure;
