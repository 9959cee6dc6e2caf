//! What the planner needs to know of a family of GPUs, and no driver tells. `tables.rs` has the values.

use super::costs::Costs;
use super::h100_cuda;
use super::limits::Processor;

/// Which size of subgroup a kernel asks for, where the driver lets it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subgroup {
    Any,
    Warp,
    /// Each subgroup has the same registers, so only a thread in half a warp has all `thread_registers`.
    WarpOrHalf,
}

/// What the planner does about kernels whose registers would spill to memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spills {
    /// The cost model counts them, as any other access.
    Priced,
    /// It counts each kernel's live registers, and takes only those that fit.
    Foreseen,
    /// Likewise, and it plans again if the driver reports a spill even so.
    Reported,
}

/// A *processor* is what runs a workgroup, such as NVIDIA's multiprocessor or AMD's compute unit.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub name: &'static str,
    /// The fields that were measured on such a GPU, and those that were read from its compiler's statistics or source.
    /// All others are assumed.
    pub measured: &'static [&'static str],
    pub from_compiler: &'static [&'static str],
    /// The most points that a thread should hold.
    pub max_points: u64,
    /// The 32-bit registers that one thread, one workgroup and one processor may use.
    pub thread_registers: f64,
    pub group_registers: u64,
    pub processor_registers: f64,
    /// A thread's registers come in multiples of this.
    pub register_step: f64,
    pub spills: Spills,
    /// The compiler takes at most so many registers for each that is live in our IR, and so many more.
    pub registers_per_live: f64,
    pub spare_registers: f64,
    /// Within this part of the most that can be live, it sometimes spills all the same.
    pub doubtful_share: f64,
    /// Whether an access to shared memory adds a constant to its address at no cost in registers.
    pub has_shared_offsets: bool,
    /// What a processor holds at once.
    pub processor_threads: f64,
    pub processor_groups: f64,
    /// For all its workgroups together, unless the driver allows more to one.
    pub processor_shared_bytes: u32,
    /// What the driver takes of that for each workgroup.
    pub reserved_shared_bytes: u32,
    /// So many of the units that the driver counts make one processor.
    pub processor_units: f64,
    /// A kernel asks for this multiple of its tile's bytes, so that it can pad them.
    pub padding_room: f64,
    /// The threads that issue an instruction together.
    pub warp: u64,
    pub subgroup: Subgroup,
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
    /// The part by which a load's or a store's bytes grow for each halving of a thread's access from 16 bytes.
    pub narrow_byte: f64,
    /// Runs that lie this far apart are on many pages.
    pub distant_bytes: f64,
    /// A table with more entries misses the nearest cache.
    pub near_table_entries: u64,
    /// Each processor's share of what the last cache keeps for a later pass, while other data streams through it.
    pub processor_cache_bytes: f64,
    /// Whether workgroups that have started get on while others wait for them.
    pub makes_progress: bool,
    /// Whether kernels must spell out the order of their accesses to device memory. NVIDIA's loads never pass a barrier
    /// and its coherent ones always go to the last cache, so there it adds nothing, but Vulkan makes it slow.
    pub needs_fences: bool,
    /// The most workgroups in a cluster.
    pub largest_cluster: u64,
    /// How many processors lie so close together that a cluster can span them.
    pub neighbourhood: f64,
    pub costs: Costs,
}

/// CUDA promises clusters of this size. A whole data-centre chip takes twice that, but a part of one may not.
const PORTABLE_CLUSTER: u64 = 8;

impl Family {
    pub(super) fn under_cuda(self, processor: Processor, is_data_centre: bool) -> Self {
        Self {
            processor_threads: processor.threads.into(),
            processor_groups: processor.groups.into(),
            processor_shared_bytes: processor.shared_bytes,
            reserved_shared_bytes: processor.reserved_shared_bytes,
            // There is plenty, and entries of 16 bytes need a gap after every 8.
            padding_room: 1.13,
            needs_fences: true,
            costs: h100_cuda::COSTS,
            largest_cluster: if processor.has_clusters { PORTABLE_CLUSTER << u32::from(is_data_centre) } else { 1 },
            ..self
        }
    }

    /// Whether a thread should take neighbouring points.
    pub(crate) fn wants_vectors(&self) -> bool {
        self.narrow_byte > 0.0
    }

    /// The registers that one scheduler has for each thread of a warp.
    pub(crate) fn register_rows(&self) -> f64 {
        self.processor_registers / self.schedulers / self.warp as f64
    }

    /// The most that each thread of a workgroup can have, which must fit one processor whole.
    pub(crate) fn registers_in_group(&self, threads: f64) -> f64 {
        let per_scheduler = (threads / self.warp as f64 / self.schedulers).ceil();
        let steps = (self.register_rows() / per_scheduler / self.register_step).floor();
        (steps * self.register_step).min(self.thread_registers)
    }
}
