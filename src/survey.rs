//! What `crates/survey` needs from inside the library: the timing of single kernels.

use std::sync::Arc;

use kestrelfft_compiler::descriptor::Descriptor;
use kestrelfft_compiler::planner::Candidate;
use kestrelfft_compiler::problem::Problem;
use kestrelfft_compiler::target::Limits;

use crate::api::PlanBuilder;
use crate::device::{self, AnyDevice, CudaDevice, Device, Options};
use crate::error::Result;
use crate::transform::measure::Times;

#[allow(unsafe_code)]
pub fn descriptor(builder: &PlanBuilder) -> std::result::Result<Descriptor, Box<dyn std::error::Error + Send + Sync>> {
    // SAFETY: the builder outlives the descriptor, and owns what that points to.
    Ok(unsafe { builder.to_raw()?.descriptor() }?)
}

/// The default device.
pub struct Stopwatch(AnyDevice);

impl Stopwatch {
    pub fn open(cuda: bool) -> Result<Self> {
        Ok(Self(match cuda {
            true => Arc::new(CudaDevice::open(None, Options::default())?).into(),
            false => Arc::new(Device::open(Options::default())?).into(),
        }))
    }

    /// The device's name and limits.
    pub fn gpu(&self) -> (&str, Limits) {
        match &self.0 {
            AnyDevice::Vulkan(device) => {
                (&device.engine.gpu.properties.name, device::limits(&device.engine.gpu.properties))
            }
            AnyDevice::Cuda(device) => (&device.runtime.gpu.properties.name, CudaDevice::limits(&device.runtime.gpu)),
        }
    }

    pub fn time(&self, problem: &Problem, candidates: &[Candidate]) -> Result<Times> {
        self.0.plans().time_all(problem, candidates)
    }
}
