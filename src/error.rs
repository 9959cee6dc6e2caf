//! A failure is a kind, which becomes the C status, and a sentence that names the cause.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    InvalidArgument,
    InvalidHandle,
    NoDevice,
    Unsupported,
    OutOfDeviceMemory,
    OutOfHostMemory,
    PoolLimit,
    Uninitialized,
    QueueCommandLimit,
    QueueByteLimit,
    Deadline,
    Timeout,
    DeviceLost,
    MapFailed,
    BadData,
    Internal,
    Interrupted,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{sentence}")]
pub struct Error {
    pub kind: Kind,
    pub sentence: String,
}

impl Error {
    /// Out of line, so that the checks on hot paths stay small.
    #[cold]
    #[inline(never)]
    pub fn new(kind: Kind, sentence: std::fmt::Arguments) -> Self {
        Self { kind, sentence: sentence.to_string() }
    }

    /// For a refusal that starts with the name of a field of `parent`.
    pub fn within(self, parent: std::fmt::Arguments) -> Self {
        Self::new(self.kind, format_args!("{parent}.{self}"))
    }

    /// Whether asking for less memory, or freeing some, could help.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self.kind, Kind::OutOfDeviceMemory | Kind::OutOfHostMemory | Kind::PoolLimit)
    }
}

impl From<kestrelfft_compiler::Error> for Error {
    fn from(refusal: kestrelfft_compiler::Error) -> Self {
        match refusal {
            kestrelfft_compiler::Error::Invalid(sentence) => Self { kind: Kind::InvalidArgument, sentence },
            kestrelfft_compiler::Error::Unsupported(sentence) => Self { kind: Kind::Unsupported, sentence },
        }
    }
}

/// Builds an [`Error`] from a kind and a format string.
macro_rules! error {
    ($kind:ident, $($sentence:tt)+) => {
        $crate::error::Error::new($crate::error::Kind::$kind, format_args!($($sentence)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($sentence:tt)+) => {
        if !$condition {
            return Err($crate::error::error!($kind, $($sentence)+));
        }
    };
}

pub(crate) use {ensure, error};

/// An empty vector with room for `count` items. For sizes that the caller controls, where `Vec` would abort.
pub fn try_vec<T>(count: usize, purpose: &str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| {
        error!(OutOfHostMemory, "{purpose} needs {} bytes of host memory", count.saturating_mul(size_of::<T>()))
    })?;
    Ok(items)
}
