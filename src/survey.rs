//! What the tool and `crates/survey` need from inside the library: its tables, and single kernels.

use kestrelfft_compiler::descriptor::Descriptor;

use crate::api::{Device, PlanBuilder};
use crate::device::AnyDevice;
pub use crate::transform::probe::{KernelReport, blob_of_table};
pub use crate::transform::{Catalog, Effort};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[allow(unsafe_code)]
pub fn descriptor(builder: &PlanBuilder) -> Result<Descriptor> {
    // SAFETY: the builder outlives the descriptor, and owns what that points to.
    Ok(unsafe { builder.to_raw()?.descriptor() }?)
}

/// The planner of an open device.
pub struct Planner(AnyDevice);

impl Planner {
    pub fn of(device: &Device) -> Result<Self> {
        Ok(Self(crate::ffi::any_device(device.as_raw())?))
    }
}

impl std::ops::Deref for Planner {
    type Target = Catalog;

    fn deref(&self) -> &Catalog {
        self.0.plans()
    }
}
