//! How a device is opened, and what the planner is told of it.

use kestrelfft_compiler::kernel::Abilities;
use kestrelfft_compiler::target::{BackEnd, Class, Limits};

use super::select::Choice;
use crate::log::Log;
use crate::vulkan::{DeviceType, Feature, Interrupt, Properties};

/// Makes a device behave as a smaller one, to try out code for other hardware.
#[derive(Default)]
pub struct Restrictions {
    pub shared_bytes: Option<u32>,
    pub threads: Option<u32>,
    pub groups: Option<u32>,
    pub no_int64: bool,
    pub no_f64: bool,
    pub no_f16: bool,
}

impl Restrictions {
    pub(super) fn apply(&self, properties: &mut Properties) {
        properties.shared_bytes = properties.shared_bytes.min(self.shared_bytes.unwrap_or(u32::MAX));
        properties.max_threads = properties.max_threads.min(self.threads.unwrap_or(u32::MAX));
        properties.max_groups = properties.max_groups.map(|most| most.min(self.groups.unwrap_or(u32::MAX)));
        let denied = [
            (self.no_int64, &[Feature::Int64, Feature::Int64Atomics, Feature::SharedInt64Atomics][..]),
            (self.no_f64, &[Feature::Float64]),
            (self.no_f16, &[Feature::Storage16, Feature::UniformStorage16]),
        ];
        for (is_denied, features) in denied {
            features.iter().for_each(|&feature| properties.features.remove_if(feature, is_denied));
        }
    }
}

/// What the planner reads of a device.
pub fn limits(device: &Properties) -> Limits {
    Limits {
        back_end: BackEnd::Vulkan,
        vendor_id: device.vendor_id,
        model_id: device.model_id,
        class: match device.device_type {
            DeviceType::Discrete => Class::Discrete,
            DeviceType::Cpu => Class::Cpu,
            _ => Class::Other,
        },
        processors: device.processors,
        memory_bytes: device.memory_bytes,
        shared_bytes: device.shared_bytes,
        max_threads: device.max_threads,
        subgroup_size: device.subgroup_size,
        subgroup_sizes: device.subgroup_sizes,
        max_subgroups: device.max_subgroups,
        controls_subgroups: device.features.has(Feature::SubgroupSizeControl),
        abilities: Abilities {
            int64: device.features.has(Feature::Int64),
            storage8: device.features.has(Feature::Storage8),
            storage16: device.features.has(Feature::Storage16),
            specials: device.preserves_specials,
            f16_subnormals: device.preserves_f16_subnormals,
        },
    }
}

#[derive(Default)]
pub struct Options {
    pub choice: Choice,
    pub restrictions: Restrictions,
    pub validate: bool,
    pub always_stage: bool,
    pub cache_entries: usize,
    pub log: Log,
    pub interrupt: Option<Interrupt>,
}
