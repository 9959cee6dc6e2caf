//! Runs problems on a device, and judges the results. No other part of this crate uses the library.

#[allow(unsafe_code)]
pub mod api;
mod convert;
mod error;
mod guarded;
mod tones;
mod verdict;

pub use self::convert::{operation, plan_desc};
pub use self::error::{Error, Result};
pub use self::guarded::OUTPUT_GUARD;
pub use self::verdict::{Verdict, check, check_plan, within};
