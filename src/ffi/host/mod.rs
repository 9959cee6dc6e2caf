//! Arrays in the caller's own memory.

mod execute;
mod memory;

pub use execute::*;
