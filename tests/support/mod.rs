//! What the tests share, beside the library's own Rust API.
//!
//! Every device runs under the validation layers and logs its trace. When its last handle goes, a validation message
//! or an unordered conflict fails the test.

#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

mod application;
mod assertions;
pub mod blobs;
mod device;
pub mod fuzzing;
pub mod header;
mod journal;
pub mod linked;
pub mod ordering;
mod process;
pub mod profile;
pub mod raw;
mod shortcuts;
pub mod signals;
pub mod stand_in;
pub mod tables;
pub mod toolchain;

pub use application::{Application, LAYERS_OWN_RACE};
pub use assertions::*;
pub use device::*;
pub use journal::Journal;
pub use kestrelfft::*;
pub use process::*;
pub use raw::{created, returned, text};
pub use shortcuts::*;
pub use signals::noise;
pub use toolchain::glsl;
