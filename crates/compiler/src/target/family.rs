//! A table for each family of GPUs: what the planner needs to know, and no driver tells.

use super::costs::Costs;
use super::{h100, h100_cuda};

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

/// A *processor* is what runs a workgroup: NVIDIA's multiprocessor, or AMD's compute unit.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// The most points that a thread should hold.
    pub max_points: u64,
    /// The 32-bit registers that one thread, one workgroup and one processor may use.
    pub thread_registers: f64,
    pub group_registers: u64,
    pub processor_registers: f64,
    /// A thread's registers come in multiples of this.
    pub register_step: f64,
    /// What a processor holds at once.
    pub processor_threads: f64,
    pub processor_groups: f64,
    /// For all its workgroups together. None: 64 KiB, or the limit for one workgroup if that is more.
    pub processor_shared_bytes: Option<u32>,
    /// What the driver takes of that for each workgroup.
    pub reserved_shared_bytes: u32,
    /// A kernel asks for this multiple of its tile's bytes, so that it can pad them.
    pub padding_room: f64,
    /// The threads that issue an instruction together.
    pub warp: u64,
    /// A processor issues for this many warps at once, and gives each of those schedulers a share of its registers.
    pub schedulers: f64,
    pub cycles_per_us: f64,
    /// How many f32 operations one f64 operation is worth.
    pub f64_cost: f64,
    /// Each processor's share of the speed of device memory, reads and writes together.
    pub processor_bytes_per_us: f64,
    /// The speed of pinned host memory, if the GPU is on a card of its own.
    pub bus_bytes_per_us: f64,
    /// The least that moves to or from memory, and what a cache looks up at once.
    pub sector_bytes: u64,
    pub line_bytes: u64,
    /// Runs that lie this far apart are on many pages.
    pub distant_bytes: f64,
    /// A table with more entries misses the nearest cache.
    pub near_table_entries: u64,
    /// Each processor's share of what the last cache keeps for a later pass, while other data streams through it.
    pub processor_cache_bytes: f64,
    /// Whether workgroups that have started get on while others wait for them.
    pub makes_progress: bool,
    /// Whether a relay's loads of its counters acquire. That adds nothing where coherent loads always go to the last
    /// cache, and never pass a barrier. NVIDIA's do, and its Vulkan driver makes a slow fence of it.
    pub acquires: bool,
    /// The most workgroups in a cluster.
    pub largest_cluster: u64,
    /// How many processors lie so close together that a cluster can span them.
    pub neighbourhood: f64,
    pub costs: Costs,
}

/// Assumed, but for the costs, which are the only ones that were measured.
pub const ANY: Family = Family {
    max_points: 32,
    thread_registers: 256.0,
    group_registers: 48 << 10,
    processor_registers: 65536.0,
    register_step: 8.0,
    processor_threads: 2048.0,
    processor_groups: 32.0,
    processor_shared_bytes: None,
    reserved_shared_bytes: 0,
    padding_room: 1.03,
    warp: 32,
    schedulers: 4.0,
    cycles_per_us: 1800.0,
    f64_cost: 16.0,
    processor_bytes_per_us: 12e3,
    bus_bytes_per_us: 25e3,
    sector_bytes: 32,
    line_bytes: 128,
    distant_bytes: 524_288.0,
    near_table_entries: 1 << 13,
    processor_cache_bytes: 0.0,
    makes_progress: false,
    acquires: true,
    largest_cluster: 1,
    neighbourhood: 16.0,
    costs: h100::COSTS,
};

/// Assumed. A workgroup that has started has a thread of the operating system.
pub const CPU: Family = Family { processor_cache_bytes: 1e6, makes_progress: true, ..ANY };

/// Measured on an H100.
pub const NVIDIA_DATA_CENTRE: Family = Family {
    max_points: 64,
    group_registers: 64 << 10,
    // Under Vulkan a multiprocessor has no more for all of its workgroups than for one.
    processor_shared_bytes: Some(48 << 10),
    f64_cost: 1.25,
    processor_bytes_per_us: 23e3,
    processor_cache_bytes: 190e3,
    makes_progress: true,
    acquires: false,
    ..ANY
};

/// Assumed to be like that, with slower memory and f64, and with the small cache of the older cards.
pub const NVIDIA_CONSUMER: Family = Family {
    f64_cost: 32.0,
    processor_bytes_per_us: ANY.processor_bytes_per_us,
    processor_cache_bytes: 50e3,
    ..NVIDIA_DATA_CENTRE
};

/// CUDA promises clusters of this size. A whole data-centre chip takes twice that, but a part of one may not.
const PORTABLE_CLUSTER: u64 = 8;

impl Family {
    pub(super) fn under_cuda(self, processor: Processor, is_data_centre: bool) -> Self {
        Self {
            processor_threads: processor.threads.into(),
            processor_groups: processor.groups.into(),
            processor_shared_bytes: Some(processor.shared_bytes),
            reserved_shared_bytes: processor.reserved_shared_bytes,
            // There is plenty, and entries of 16 bytes need a gap after every 8.
            padding_room: 1.13,
            acquires: true,
            costs: h100_cuda::COSTS,
            largest_cluster: if processor.has_clusters { PORTABLE_CLUSTER << u32::from(is_data_centre) } else { 1 },
            ..self
        }
    }
}
