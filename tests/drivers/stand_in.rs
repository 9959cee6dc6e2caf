//! The drivers that `c/loader.c` poses as, and what it has seen.

use std::sync::LazyLock;
use std::time::Duration;

use ash::vk::{self, DriverId, MemoryPropertyFlags as Flags, PhysicalDeviceType as Type};
use libloading::Library;

use crate::support::*;

/// Once it is loaded, its name stands for it.
static LOADER: LazyLock<Library> = LazyLock::new(|| {
    let path = toolchain::scratch_directory("other-drivers").join("libvulkan.so.1");
    let mut cc = toolchain::command("cc");
    cc.args(toolchain::STRICT).args(["-std=c99", "-shared", "-fPIC", "-Wl,-soname,libvulkan.so.1"]);
    toolchain::output(cc.args(["tests/drivers/c/loader.c", "-lpthread", "-ldl", "-o"]).arg(&path));
    // SAFETY: it has no initialisers.
    unsafe { Library::new(path) }.unwrap()
});

fn call<T>(name: &str, argument: T) {
    // SAFETY: each of the stand-in's functions takes one argument, which its callers here have right.
    unsafe { LOADER.get::<unsafe extern "C" fn(T)>(name.as_bytes()).unwrap()(argument) }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pose {
    id: DriverId,
    device_type: Type,
    pub max_buffer_bytes: usize,
    pub max_allocation_bytes: usize,
    pub budget_bytes: usize,
    memory: vk::PhysicalDeviceMemoryProperties,
    pub skips_work: bool,
}

#[repr(C)]
#[derive(Default)]
pub struct Seen {
    pub bytes_by_type: [usize; vk::MAX_MEMORY_TYPES],
    pub largest_request: usize,
    pub allocations: u64,
    pub budget_queries: u64,
    pub submissions: u64,
    pub slept_ns: u64,
    early_frees: u64,
}

pub const HEAP_BYTES: usize = 1024 * MIB;

const LOCAL: u32 = Flags::DEVICE_LOCAL.as_raw();
const VISIBLE: u32 = Flags::HOST_VISIBLE.as_raw();
const COHERENT: u32 = VISIBLE | Flags::HOST_COHERENT.as_raw();
const CACHED: u32 = VISIBLE | Flags::HOST_CACHED.as_raw();

impl Pose {
    pub fn apple() -> Self {
        Self::new(DriverId::MOLTENVK, Type::INTEGRATED_GPU, &[LOCAL, LOCAL | COHERENT | CACHED, LOCAL | CACHED])
    }

    /// One whose caches are not coherent with the host's.
    pub fn adreno() -> Self {
        Self::new(DriverId::MESA_TURNIP, Type::INTEGRATED_GPU, &[LOCAL | COHERENT, LOCAL | CACHED])
    }

    pub fn radeon() -> Self {
        Self::new(DriverId::MESA_RADV, Type::DISCRETE_GPU, &[LOCAL, COHERENT, LOCAL | COHERENT, COHERENT | CACHED])
    }

    pub fn nvidia() -> Self {
        Self { id: DriverId::NVIDIA_PROPRIETARY, ..Self::radeon() }
    }

    /// Heap 0 has the types that are local to the device, and heap 1 any others.
    fn new(id: DriverId, device_type: Type, types: &[u32]) -> Self {
        let mut memory = vk::PhysicalDeviceMemoryProperties::default();
        for (slot, &flags) in memory.memory_types.iter_mut().zip(types) {
            *slot = vk::MemoryType { property_flags: Flags::from_raw(flags), heap_index: (flags & LOCAL == 0).into() };
            memory.memory_heap_count = memory.memory_heap_count.max(slot.heap_index + 1);
        }
        memory.memory_type_count = types.len() as u32;
        memory.memory_heaps[0].flags = vk::MemoryHeapFlags::DEVICE_LOCAL;
        memory.memory_heaps[1].size = HEAP_BYTES as u64;
        let [max_buffer_bytes, max_allocation_bytes, budget_bytes] = [4 * HEAP_BYTES, 4 * HEAP_BYTES, HEAP_BYTES];
        Self { id, device_type, max_buffer_bytes, max_allocation_bytes, budget_bytes, memory, skips_work: false }
            .with_heap(HEAP_BYTES)
    }

    pub fn with_heap(mut self, bytes: usize) -> Self {
        self.memory.memory_heaps[0].size = bytes as u64;
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Runs `test` on a device, which it must leave closed, with no memory left or freed too early.
    pub fn run(self, test: impl FnOnce(TestDevice)) {
        self.run_on(Device::builder(), test);
    }

    pub fn run_on(self, builder: DeviceBuilder, test: impl FnOnce(TestDevice)) {
        self.take(|| test(TestDevice::with(builder).unwrap()));
    }

    /// As `run`, for a test that opens the device itself.
    pub fn take(self, test: impl FnOnce()) {
        take_turn();
        call("stand_in_pose", &raw const self);
        test();
        assert_eq!((seen().early_frees, allocated_bytes()), (0, 0), "memory was freed too early, or never");
    }
}

pub fn seen() -> Seen {
    let mut seen = Seen::default();
    call("stand_in_observe", &raw mut seen);
    seen
}

pub fn allocated_bytes() -> usize {
    seen().bytes_by_type.iter().sum()
}

/// The work so far has finished. Later work does once the host has slept this long, in which no real time passes.
pub fn stall_for(time: Duration) {
    call("stand_in_stall", time.as_nanos() as u64);
}

/// For longer than any call waits that is meant to give up.
pub fn stall() {
    stall_for(Duration::from_secs(30));
}
