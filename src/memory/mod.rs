//! Pools, buffers and the record of who last used each byte.

mod buffer;
mod history;
mod intervals;
mod ledger;
mod pool;
mod ranges;
mod slab;
mod waitlist;

pub use buffer::{Buffer, Contents};
pub use history::{Use, Uses};
pub use pool::{ALIGNMENT, Overdue, Placement, Pool, Reclaim, Retention};
pub use slab::{Region, Slab};
