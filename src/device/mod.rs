//! Devices of both back ends.

mod cuda;
mod options;
mod select;
mod vulkan;

use std::sync::Arc;

pub use cuda::CudaDevice;
pub use options::{Options, Restrictions};
pub use select::Choice;
pub use vulkan::Device;

use crate::transform::Catalog;

#[derive(Clone)]
pub enum AnyDevice {
    Vulkan(Arc<Device>),
    Cuda(Arc<CudaDevice>),
}

impl AnyDevice {
    pub fn plans(&self) -> &Catalog {
        match self {
            Self::Vulkan(device) => &device.plans,
            Self::Cuda(device) => &device.plans,
        }
    }

    /// No other device has it while anything refers to this one, even weakly.
    pub fn id(&self) -> usize {
        match self {
            Self::Vulkan(device) => Arc::as_ptr(device).addr(),
            Self::Cuda(device) => Arc::as_ptr(device).addr(),
        }
    }

    /// How many handles and calls hold it, this value included.
    pub fn holders(&self) -> usize {
        match self {
            Self::Vulkan(device) => Arc::strong_count(device),
            Self::Cuda(device) => Arc::strong_count(device),
        }
    }
}

impl From<Arc<Device>> for AnyDevice {
    fn from(device: Arc<Device>) -> Self {
        Self::Vulkan(device)
    }
}

impl From<Arc<CudaDevice>> for AnyDevice {
    fn from(device: Arc<CudaDevice>) -> Self {
        Self::Cuda(device)
    }
}
