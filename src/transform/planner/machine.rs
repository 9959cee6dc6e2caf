//! What the planner knows of a device. Everything that depends on the vendor is decided here.

use crate::kernel::Precision;
use crate::vulkan::{DeviceType, Feature, Properties};

const NVIDIA: u32 = 0x10de;

#[derive(Clone, Debug)]
pub struct Machine {
    // Limits.
    pub shared_bytes: u32,
    pub max_threads: u32,
    pub int64: bool,
    /// The most points that a thread should hold.
    pub max_points: u64,
    /// 32-bit registers that one workgroup may use.
    pub group_registers: u64,

    // Estimates, for the cost model.
    pub subgroup: u32,
    pub processors: f64,
    pub processor_registers: f64,
    pub processor_shared_bytes: u32,
    pub processor_threads: f64,
    pub cycles_per_us: f64,
    /// Of device memory, reads and writes together.
    pub bytes_per_us: f64,
    /// Of pinned host memory.
    pub host_bytes_per_us: f64,
    /// How many f32 operations one f64 operation is worth.
    pub f64_cost: f64,
}

impl Machine {
    pub fn new(device: &Properties) -> Self {
        let processors = match (device.processors, device.device_type) {
            (0, DeviceType::Discrete) => 32.0,
            (0, DeviceType::Cpu) => 2.0,
            (0, _) => 8.0,
            (known, _) => known.into(),
        };
        let portable = Self {
            shared_bytes: device.shared_bytes,
            max_threads: device.max_threads.min(1024),
            int64: device.features.has(Feature::Int64),
            max_points: 32,
            group_registers: 48 << 10,
            subgroup: device.subgroup_size.clamp(32, 64),
            processors,
            processor_registers: 65536.0,
            processor_shared_bytes: device.shared_bytes.max(64 << 10),
            processor_threads: 2048.0,
            cycles_per_us: 1800.0,
            bytes_per_us: processors * 12e3,
            host_bytes_per_us: if device.device_type == DeviceType::Discrete { 25e3 } else { processors * 12e3 },
            f64_cost: 16.0,
        };
        if device.vendor_id != NVIDIA {
            return portable;
        }
        // Vulkan does not tell memory speed. Only the data-centre chips have this much memory per multiprocessor
        // without being slow at f64; a wrong guess costs little, since both kinds want few trips and full warps.
        let data_centre = device.memory_bytes as f64 / processors > 3.5e8 && processors >= 80.0;
        let (bytes_per_us, f64_cost) =
            if data_centre { (processors * 23e3, 1.25) } else { (portable.bytes_per_us, 32.0) };
        Self {
            max_points: 64,
            group_registers: 64 << 10,
            // Under Vulkan a multiprocessor has no more for all of its workgroups than for one.
            processor_shared_bytes: 48 << 10,
            bytes_per_us,
            f64_cost,
            ..portable
        }
    }

    /// The most shared memory that a workgroup of `bytes` may grow to, with no fewer of them fitting a processor.
    pub fn snug_shared_bytes(&self, bytes: f64) -> u32 {
        let resident = (f64::from(self.processor_shared_bytes) / bytes).clamp(1.0, 16.0) as u32;
        (self.processor_shared_bytes / resident).min(self.shared_bytes) / 256 * 256
    }

    /// The most points that a workgroup can hold, leaving a quarter of its registers for everything else.
    pub fn max_tile(&self, precision: Precision) -> u64 {
        let registers_per_point = u64::from(precision.real_bytes()) / 2;
        (self.group_registers * 3 / 4).min(u64::from(self.max_threads) * 64) / registers_per_point
    }
}
