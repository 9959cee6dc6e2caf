//! The GPUs that CUDA sees.

use std::ffi::{CStr, c_int};

use kestrelfft_compiler::target::Processor;

use super::driver::{Driver, receive};
use crate::error::Result;
use crate::vulkan::{DeviceType, Feature, Properties};

const NVIDIA: u32 = 0x10de;

/// The oldest that the generated PTX runs on.
const LEAST_CAPABILITY: (u32, u32) = (7, 0);

/// `CUdevice_attribute`.
enum Attribute {
    ThreadsPerBlock = 1,
    WarpSize = 10,
    Multiprocessors = 16,
    Integrated = 18,
    ThreadsPerMultiprocessor = 39,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    SharedPerMultiprocessor = 81,
    PageableAccess = 88,
    SharedPerBlockOnRequest = 97,
    BlocksPerMultiprocessor = 106,
    ReservedSharedPerBlock = 111,
    MemoryPools = 115,
    ClusterLaunch = 120,
}

pub struct Gpu {
    pub ordinal: usize,
    pub properties: Properties,
    pub processor: Processor,
    pub capability: (u32, u32),
    pub(super) has_pools: bool,
    /// Kernels can use any memory of the process.
    pub(super) reaches_pageable_memory: bool,
}

impl Gpu {
    pub fn list() -> Result<Vec<Self>> {
        let driver = Driver::get()?;
        // SAFETY: the driver is initialised.
        let count = receive(|count| unsafe { driver.cuDeviceGetCount(count) })?;
        (0..count as usize).map(Self::new).collect()
    }

    pub fn new(ordinal: usize) -> Result<Self> {
        let driver = Driver::get()?;
        let (device, mut name) = (driver.device(ordinal)?, [0; 256]);
        // SAFETY: the device comes from the driver, and the name's last byte stays NUL.
        let (uuid, memory_bytes) = unsafe {
            driver.cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int - 1, device)?;
            let uuid = receive(|uuid| driver.cuDeviceGetUuid_v2(uuid, device))?;
            (uuid, receive(|bytes| driver.cuDeviceTotalMem_v2(bytes, device))?)
        };
        // SAFETY: as above.
        let ask =
            |what: Attribute| receive(|value| unsafe { driver.cuDeviceGetAttribute(value, what as c_int, device) });
        let properties = Properties {
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
            driver: format!("CUDA {}.{}", driver.version.0, driver.version.1),
            device_type: if ask(Attribute::Integrated)? == 0 { DeviceType::Discrete } else { DeviceType::Integrated },
            uuid,
            vendor_id: NVIDIA,
            memory_bytes,
            shared_bytes: ask(Attribute::SharedPerBlockOnRequest)?,
            max_threads: ask(Attribute::ThreadsPerBlock)?,
            max_groups: [i32::MAX as u32, 1, 1],
            subgroup_size: ask(Attribute::WarpSize)?,
            processors: ask(Attribute::Multiprocessors)?,
            features: [Feature::Int64, Feature::Float64, Feature::Storage16].into_iter().collect(),
            ..Default::default()
        };
        Ok(Self {
            ordinal,
            properties,
            processor: Processor {
                threads: ask(Attribute::ThreadsPerMultiprocessor)?,
                groups: ask(Attribute::BlocksPerMultiprocessor)?,
                shared_bytes: ask(Attribute::SharedPerMultiprocessor)?,
                reserved_shared_bytes: ask(Attribute::ReservedSharedPerBlock)?,
                has_clusters: ask(Attribute::ClusterLaunch)? != 0,
            },
            capability: (ask(Attribute::CapabilityMajor)?, ask(Attribute::CapabilityMinor)?),
            has_pools: ask(Attribute::MemoryPools)? != 0,
            reaches_pageable_memory: ask(Attribute::PageableAccess)? != 0,
        })
    }

    /// Why the back end cannot run on it, if it cannot.
    pub fn rejection(&self) -> Option<String> {
        let ((major, minor), (least_major, least_minor)) = (self.capability, LEAST_CAPABILITY);
        (self.capability < LEAST_CAPABILITY).then(|| {
            format!("its compute capability is {major}.{minor}, and {least_major}.{least_minor} or more is needed")
        })
    }
}
