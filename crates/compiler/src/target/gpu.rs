//! One GPU: its limits and its table together.

use super::{BackEnd, Class, Family, Limits, Subgroup, tables};
use crate::format::Precision;
use crate::kernel::Abilities;
use crate::problem::Problem;

#[derive(Clone, Debug)]
pub struct Target {
    pub family: Family,
    pub limits: Limits,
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
        Self::of_family(limits, tables::family_of(limits))
    }

    pub fn of_family(limits: &Limits, family: Family) -> Self {
        let processors = match (limits.processors, limits.class) {
            (0, Class::Discrete) => 32.0,
            (0, Class::Cpu) => 2.0,
            (0, Class::Other) => 8.0,
            (units, _) => (f64::from(units) / family.processor_units).ceil(),
        };
        let family = match limits.back_end {
            BackEnd::Cuda(processor) => family.under_cuda(processor, tables::is_data_centre(limits)),
            BackEnd::Vulkan => family,
        };
        let bytes_per_us = processors * family.processor_bytes_per_us;
        let chosen = chosen_subgroup(limits, &family);
        Self {
            limits: *limits,
            bytes_per_us,
            host_bytes_per_us: if limits.class == Class::Discrete { family.bus_bytes_per_us } else { bytes_per_us },
            shared_bytes: limits.shared_bytes,
            max_threads: limits
                .max_threads
                .min(chosen.map_or(1024, |size| size * limits.max_subgroups.min(1024 / size))),
            abilities: limits.abilities,
            subgroup: chosen.unwrap_or(limits.subgroup_size).clamp(32, 64),
            processors,
            processor_shared_bytes: family.processor_shared_bytes.max(limits.shared_bytes),
            family,
        }
    }

    /// The problem as it is planned for this GPU.
    pub fn adapt(&self, mut problem: Problem) -> Problem {
        problem.wants_vectors = self.family.wants_vectors();
        problem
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

/// The family's warp, if kernels should ask for it and can.
pub(super) fn chosen_subgroup(limits: &Limits, family: &Family) -> Option<u32> {
    let ([least, most], warp) = (limits.subgroup_sizes, family.warp as u32);
    let has_choice = limits.controls_subgroups && least < most && (least..=most).contains(&warp);
    (has_choice && family.subgroup != Subgroup::Any).then_some(warp)
}
