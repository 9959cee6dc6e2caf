//! Runs problems and jobs on a device, and judges the results. No other part of this crate uses the library.
//!
//! ```
//! use kestrelfft::Device;
//! use kestrelfft_verify::trial::{WatchedDevice, check};
//!
//! let device = WatchedDevice::open(Device::builder(), None)?;
//! let verdict = check(&device, &"c2c:f32:6x10:batch=3:inverse".parse()?);
//! assert!(verdict.outcome.is_ok(), "{verdict}");
//! # Ok::<(), kestrelfft_verify::trial::Error>(())
//! ```

mod accuracy;
mod backend;
mod convert;
mod cuda;
mod device;
mod error;
mod guarded;
mod host;
mod job;
mod job_plan;
mod tones;
mod verdict;
mod vulkan;

pub use self::accuracy::check_function;
pub use self::backend::OUTPUT_GUARD;
pub use self::convert::{operation, plan_builder};
pub use self::device::{Listener, WatchedDevice, smallest_limits, smallest_sizes};
pub use self::error::{Error, Result};
pub use self::host::Budget;
pub use self::job::{JobVerdict, check_job, check_job_plan, run_job};
pub use self::job_plan::job_builder;
pub use self::verdict::{Verdict, check, check_plan, within};
