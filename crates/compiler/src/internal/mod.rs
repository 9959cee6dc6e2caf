//! Plans that the library makes for itself, as descriptors with formulas like any caller's.

mod general;
mod tables;

pub use self::general::General;
pub use self::tables::{TableJob, table_jobs};
use crate::descriptor::{Author, Descriptor, Job};
use crate::format::Precision;
use crate::problem::{Kind, Norm};

/// Unscaled and packed, with one batch axis.
fn descriptor(kind: Kind, precision: Precision, batch: u64, shape: &[u64], job: Job) -> Descriptor {
    let job = Job { author: Author::Library, ..job };
    Descriptor { norm: Norm::None, job, ..Descriptor::packed(kind, precision, batch, shape) }
}

fn names(list: &[&str]) -> Vec<String> {
    list.iter().map(|&name| name.into()).collect()
}
