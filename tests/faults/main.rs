//! What happens when the driver fails or the device stands still. Both are injected for the whole process, so these
//! tests have a binary of their own and take turns.

#[path = "../support/mod.rs"]
mod support;

mod driver;
mod formulas;
mod host;
mod loss;
mod memory;
mod run;
mod soak;
mod sweep;
mod waiting;
