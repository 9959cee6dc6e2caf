//! What `crates/survey` needs from inside the library: the timing of single kernels.

use kestrelfft_compiler::descriptor::Descriptor;
use kestrelfft_compiler::planner::Candidate;
use kestrelfft_compiler::problem::Problem;
use kestrelfft_compiler::target::Limits;

use crate::device::{self, Device, Options};
use crate::error::Result;
use crate::ffi::kfft_plan_desc;
use crate::transform::measure::{self, Times};

pub fn descriptor(desc: &kfft_plan_desc) -> Result<Descriptor> {
    desc.descriptor()
}

/// The default device.
pub struct Stopwatch(Device);

impl Stopwatch {
    pub fn open() -> Result<Self> {
        Device::open(Options::default()).map(Self)
    }

    pub fn device_name(&self) -> &str {
        &self.0.engine.gpu.properties.name
    }

    pub fn limits(&self) -> Limits {
        device::limits(&self.0.engine.gpu.properties)
    }

    pub fn time(&self, problem: &Problem, candidates: &[Candidate]) -> Result<Times> {
        measure::time_all(&self.0.plans.kernels, &self.0.plans.target, problem, candidates)
    }
}
