//! What the planner knows of a GPU: the limits that its driver reports, and the table of its family.

mod costs;
mod family;
mod h100;
mod h100_cuda;

pub use self::costs::Costs;
pub use self::family::{Family, Processor};
use crate::format::Precision;
use crate::kernel::Abilities;

const NVIDIA: u32 = 0x10de;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Class {
    /// On a card of its own.
    Discrete,
    Cpu,
    #[default]
    Other,
}

/// What runs the kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum BackEnd {
    #[default]
    Vulkan,
    Cuda(Processor),
}

/// What a driver reports.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    pub back_end: BackEnd,
    pub vendor_id: u32,
    pub class: Class,
    /// 0 if the driver does not say.
    pub processors: u32,
    pub memory_bytes: u64,
    /// For one workgroup.
    pub shared_bytes: u32,
    pub max_threads: u32,
    pub subgroup_size: u32,
    pub abilities: Abilities,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub family: Family,
    /// Of device memory, reads and writes together.
    pub bytes_per_us: f64,
    /// Of pinned host memory.
    pub host_bytes_per_us: f64,
    pub(crate) shared_bytes: u32,
    pub(crate) max_threads: u32,
    pub(crate) abilities: Abilities,
    /// Thread counts are multiples of this.
    pub(crate) subgroup: u32,
    pub(crate) processors: f64,
    pub(crate) processor_shared_bytes: u32,
}

impl Target {
    pub fn new(limits: &Limits) -> Self {
        let processors = match (limits.processors, limits.class) {
            (0, Class::Discrete) => 32.0,
            (0, Class::Cpu) => 2.0,
            (0, Class::Other) => 8.0,
            (known, _) => known.into(),
        };
        // Vulkan does not tell memory speed. Only the data-centre chips have this much memory per multiprocessor
        // without being slow at f64; a wrong guess costs little, since both kinds want few trips and full warps.
        let data_centre = limits.memory_bytes as f64 / processors > 3.5e8 && processors >= 80.0;
        let family = match limits.vendor_id {
            NVIDIA if data_centre => family::NVIDIA_DATA_CENTRE,
            NVIDIA => family::NVIDIA_CONSUMER,
            _ if limits.class == Class::Cpu => family::CPU,
            _ => family::ANY,
        };
        let family = match limits.back_end {
            BackEnd::Cuda(processor) => family.under_cuda(processor, data_centre),
            BackEnd::Vulkan => family,
        };
        let unified_bytes_per_us = processors * family::ANY.processor_bytes_per_us;
        Self {
            bytes_per_us: processors * family.processor_bytes_per_us,
            host_bytes_per_us: if limits.class == Class::Discrete {
                family.bus_bytes_per_us
            } else {
                unified_bytes_per_us
            },
            shared_bytes: limits.shared_bytes,
            max_threads: limits.max_threads.min(1024),
            abilities: limits.abilities,
            subgroup: limits.subgroup_size.clamp(32, 64),
            processors,
            processor_shared_bytes: family.processor_shared_bytes.unwrap_or(limits.shared_bytes.max(64 << 10)),
            family,
        }
    }

    pub(crate) fn can_link(&self) -> bool {
        self.family.makes_progress || self.family.largest_cluster > 1
    }

    /// What the last cache keeps for a later pass.
    pub(crate) fn cache_bytes(&self) -> f64 {
        self.processors * self.family.processor_cache_bytes
    }

    /// The most shared memory that a workgroup of `bytes` may grow to, with no fewer of them fitting a processor.
    pub(crate) fn snug_shared_bytes(&self, bytes: f64) -> u32 {
        let resident = self.resident_with(bytes).clamp(1.0, 16.0) as u32;
        (self.processor_shared_bytes / resident - self.family.reserved_shared_bytes).min(self.shared_bytes) / 256 * 256
    }

    /// How many workgroups with this much shared memory fit a processor, as far as that memory decides.
    pub(crate) fn resident_with(&self, shared_bytes: f64) -> f64 {
        f64::from(self.processor_shared_bytes) / (shared_bytes + f64::from(self.family.reserved_shared_bytes))
    }

    /// The most points that a workgroup can hold, leaving a quarter of its registers for everything else.
    pub(crate) fn max_tile(&self, precision: Precision) -> u64 {
        let registers_per_point = u64::from(precision.real_bytes()) / 2;
        (self.family.group_registers * 3 / 4).min(u64::from(self.max_threads) * 64) / registers_per_point
    }
}
