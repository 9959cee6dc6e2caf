//! What can go wrong: a call that the library refuses, or anything else as a sentence.

pub type Result<T> = std::result::Result<T, Error>;

/// Why a check or a command of the tool failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {}", .0.status().name(), .0.sentence())]
    Library(kestrelfft::Error),
    #[error("{0}")]
    Other(String),
}

impl From<kestrelfft::Error> for Error {
    fn from(refusal: kestrelfft::Error) -> Self {
        Self::Library(refusal)
    }
}

impl From<String> for Error {
    fn from(sentence: String) -> Self {
        Self::Other(sentence)
    }
}
