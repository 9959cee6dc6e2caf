//! The device that is being checked.

use std::ops::Deref;
use std::sync::Arc;

use kestrelfft::{Device, DeviceBuilder, DeviceFlags, DeviceInfo, Features, LogLevel, Prepare};
use parking_lot::Mutex;

use super::backend::Backend;
use super::cuda::Cuda;
use super::error::Result;
use super::host::{Budget, Host};
use super::vulkan::Vulkan;
use crate::problem::Problem;
use crate::require;

/// Takes each message of a device's log that is not a warning.
pub type Listener = Box<dyn Fn(LogLevel, &str) + Send + Sync>;

/// A device that keeps the warnings of the validation layers, so that a check can fail on them.
pub struct WatchedDevice {
    device: Device,
    pub info: DeviceInfo,
    /// With this, trials keep their arrays in the host's memory.
    pub host_budget: Option<Budget>,
    warnings: Arc<Mutex<Vec<String>>>,
}

impl WatchedDevice {
    /// `log` says how detailed the log is, and who hears it. Only a device that does not validate can do without one.
    pub fn open(builder: DeviceBuilder, log: Option<(LogLevel, Listener)>) -> Result<Self> {
        Self::open_with(DeviceBuilder::open, builder, log)
    }

    /// Likewise, under CUDA.
    pub fn open_cuda(builder: DeviceBuilder, log: Option<(LogLevel, Listener)>) -> Result<Self> {
        Self::open_with(DeviceBuilder::open_cuda, builder, log)
    }

    fn open_with(
        open: fn(&DeviceBuilder) -> kestrelfft::Result<Device>,
        mut builder: DeviceBuilder,
        log: Option<(LogLevel, Listener)>,
    ) -> Result<Self> {
        let warnings = Arc::new(Mutex::new(Vec::new()));
        if let Some((detail, listener)) = log {
            let warnings = warnings.clone();
            builder = builder.log(detail, move |level, message| match level {
                LogLevel::Warning => warnings.lock().push(message.into()),
                _ => listener(level, message),
            });
        }
        let device = open(&builder)?;
        Ok(Self { info: device.info()?, device, host_budget: None, warnings })
    }

    pub fn is_cuda(&self) -> bool {
        self.info.features.contains(Features::CUDA)
    }

    pub(super) fn backend(&self) -> Result<Box<dyn Backend + '_>> {
        Ok(match self.host_budget {
            Some(budget) => Box::new(Host::new(budget)),
            None if self.is_cuda() => Box::new(Cuda::new(self)),
            None => Box::new(Vulkan::new(self)?),
        })
    }

    /// Without what its trials cannot do: host arrays have no shorter batch, and no use for the plan's own kernels.
    pub(super) fn adapted(&self, problem: &Problem) -> Problem {
        match self.host_budget {
            Some(_) => Problem { run_batch: None, prepare: Some(Prepare::NOTHING.bits()), ..problem.clone() },
            None => problem.clone(),
        }
    }

    /// Fails if the validation layers have spoken since the last call.
    pub fn no_warnings(&self) -> Result<()> {
        let warnings = std::mem::take(&mut *self.warnings.lock());
        require!(warnings.is_empty(), "validation: {}", warnings.join("\n"));
        Ok(())
    }
}

impl Deref for WatchedDevice {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

/// Restricts a device to the least that Vulkan promises, and to so few groups that dispatches must be split.
pub fn smallest_limits(builder: DeviceBuilder) -> DeviceBuilder {
    smallest_sizes(builder).flags(DeviceFlags::NO_INT64)
}

/// Those of the smallest limits that CUDA, which always has 64-bit integers, can take too.
pub fn smallest_sizes(builder: DeviceBuilder) -> DeviceBuilder {
    builder.max_shared_bytes(16384).max_threads(128).max_groups(61)
}
