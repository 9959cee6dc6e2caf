//! What a driver reports of its GPU.

use crate::kernel::Abilities;

/// What one processor holds at once, as CUDA reports it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Processor {
    pub threads: u32,
    pub groups: u32,
    pub shared_bytes: u32,
    /// What the driver takes of that for each workgroup.
    pub reserved_shared_bytes: u32,
    /// Whether workgroups can form clusters.
    pub has_clusters: bool,
}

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

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    pub back_end: BackEnd,
    pub vendor_id: u32,
    pub model_id: u32,
    pub class: Class,
    /// 0 if the driver does not say.
    pub processors: u32,
    pub memory_bytes: u64,
    /// For one workgroup.
    pub shared_bytes: u32,
    pub max_threads: u32,
    pub subgroup_size: u32,
    /// The least and the greatest, and the most subgroups in a workgroup. Zeros if the driver does not say.
    pub subgroup_sizes: [u32; 2],
    pub max_subgroups: u32,
    /// Whether a kernel may ask for one of those sizes.
    pub controls_subgroups: bool,
    pub abilities: Abilities,
}
