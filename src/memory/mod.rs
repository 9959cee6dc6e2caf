//! Pools, buffers and the record of who last used each byte.
//!
//! A `Slab` is one allocation from the driver, with the `History` of the work that uses it. A `Region` is a range of a
//! slab's bytes. A `Pool` cuts its slabs into regions and leases them out. A `Buffer` holds such a lease until it is
//! dropped, and knows which of its bytes have been written.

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
pub use pool::{ALIGNMENT, AllocationKind, Pool, Reclaim, Retention, Roster};
pub use slab::{Region, Slab};
