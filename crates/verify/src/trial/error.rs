//! What can go wrong: a call that the library refuses, or anything else as a sentence.

use kestrelfft::kfft_status;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{name}: {sentence}")]
    Library { status: kfft_status, name: String, sentence: String },
    #[error("{0}")]
    Other(String),
}

impl From<String> for Error {
    fn from(sentence: String) -> Self {
        Self::Other(sentence)
    }
}
