//! KestrelFFT's planner and kernel compiler: from a description of a transform to modules and tables.
//!
//! Everything here is a pure function of its arguments, so it runs and is tested without a device. Each module uses
//! only those that are listed before it. `docs/architecture.md` follows one transform through all of them.
//!
//! | Module | Its job |
//! |---|---|
//! | [`formula`] | Compiles the caller's formulas, and functions such as `exp`, to the IR's operations |
//! | [`problem`] | What to compute: axes and operands |
//! | [`descriptor`] | Checks what the caller asks for, and gives a problem for each operation |
//! | [`kernel`] | What one kernel does, and its compilation into IR, and from there into SPIR-V or PTX |
//! | `algorithm` | Writes a problem out as a chain of steps, by Cooley and Tukey, Bluestein and others |
//! | [`target`] | What is known about a GPU |
//! | [`planner`] | Chooses the algorithms and threads that the cost model likes best, and gives the passes |
//! | [`internal`] | Describes the library's own plans: those that compute tables, and those that serve any length |
//! | [`itinerary`] | Cuts a problem on the host's arrays into plans that fit a budget of the device's memory |

#![forbid(unsafe_code)]

mod algorithm;
pub mod descriptor;
mod error;
mod format;
pub mod formula;
pub mod internal;
pub mod itinerary;
pub mod kernel;
mod numbers;
pub mod planner;
pub mod problem;
pub mod target;

pub use error::{Error, Result};
pub use format::{Format, Number, Parts, Precision};
