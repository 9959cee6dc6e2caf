//! Runs problems through the C ABI and judges the results against an independent reference.
//!
//! The tool and the transform tests both use it.

#![deny(unsafe_code)]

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
#[cfg(test)]
mod tests;
pub mod tones;
pub mod trial;
pub mod verdict;
