//! Runs problems through the C ABI and judges the results against an independent reference.
//!
//! The transform tests include this module too, so it uses nothing from the rest of the tool.

#[allow(unsafe_code)]
pub mod api;
pub mod bound;
pub mod cases;
pub mod error;
pub mod layout;
pub mod parallel;
pub mod precision;
pub mod problem;
pub mod random;
pub mod reference;
mod syntax;
pub mod tones;
pub mod trial;
pub mod verdict;
