//! A table for each family of GPUs, and which of them a device has. `docs/platforms.md` says how each was tested.
//!
//! A table lists its fields by their source. Those that it leaves out come from the table that it is like, and are
//! assumed. The compilers are those of Mesa 25.0.

use super::family::{Family, Spills, Subgroup};
use super::{Class, Limits, h100};
use crate::error::{Error, Result};

macro_rules! table {
    (
        $name:literal like $base:expr;
        $(measured { $($measured:ident: $measurement:expr,)* })?
        $(from_compiler { $($read:ident: $reading:expr,)* })?
        $(assumed { $($assumed:ident: $assumption:expr,)* })?
    ) => {
        Family {
            name: $name,
            measured: &[$($(stringify!($measured),)*)?],
            from_compiler: &[$($(stringify!($read),)*)?],
            $($($measured: $measurement,)*)?
            $($($read: $reading,)*)?
            $($($assumed: $assumption,)*)?
            ..$base
        }
    };
}

/// For a GPU that has no table. It counts on few registers, and on nothing that could be unsafe.
const DEFAULT: Family = Family {
    name: "default",
    measured: &[],
    from_compiler: &[],
    max_points: 32,
    thread_registers: 128.0,
    group_registers: 48 << 10,
    processor_registers: 49152.0,
    register_step: 8.0,
    spills: Spills::Reported,
    registers_per_live: 1.0,
    spare_registers: 16.0,
    doubtful_share: 0.1,
    has_shared_offsets: true,
    processor_threads: 2048.0,
    processor_groups: 32.0,
    processor_shared_bytes: 64 << 10,
    reserved_shared_bytes: 0,
    processor_units: 1.0,
    padding_room: 1.03,
    warp: 32,
    subgroup: Subgroup::Any,
    schedulers: 4.0,
    cycles_per_us: 1800.0,
    f64_cost: 16.0,
    processor_bytes_per_us: 12e3,
    bus_bytes_per_us: 25e3,
    sector_bytes: 32,
    line_bytes: 128,
    narrow_byte: 0.1,
    distant_bytes: 524_288.0,
    near_table_entries: 1 << 13,
    processor_cache_bytes: 0.0,
    makes_progress: false,
    needs_fences: true,
    largest_cluster: 1,
    neighbourhood: 16.0,
    costs: h100::COSTS,
};

/// A workgroup that has started has a thread of the operating system, and a spill is a store like any other.
const CPU: Family = table! {
    "cpu" like DEFAULT;
    assumed {
        thread_registers: 256.0,
        processor_registers: 65536.0,
        spills: Spills::Priced,
        narrow_byte: 0.0,
        processor_cache_bytes: 1e6,
        makes_progress: true,
    }
};

const NVIDIA_DATA_CENTRE: Family = table! {
    "nvidia-data-centre" like DEFAULT;
    measured {
        max_points: 64,
        spills: Spills::Priced,
        // Under Vulkan a multiprocessor has no more for all of its workgroups than for one.
        processor_shared_bytes: 48 << 10,
        f64_cost: 1.25,
        processor_bytes_per_us: 23e3,
        processor_cache_bytes: 190e3,
        makes_progress: true,
        needs_fences: false,
        costs: h100::COSTS,
    }
    from_compiler {
        thread_registers: 256.0,
        group_registers: 64 << 10,
        processor_registers: 65536.0,
    }
    assumed {
        narrow_byte: 0.0,
    }
};

/// Since Ampere a multiprocessor holds 48 warps. The cache is that of the older cards, which is the smaller.
const NVIDIA_CONSUMER: Family = table! {
    "nvidia-consumer" like NVIDIA_DATA_CENTRE;
    assumed {
        processor_threads: 1536.0,
        processor_groups: 16.0,
        f64_cost: 64.0,
        processor_bytes_per_us: 12e3,
        processor_cache_bytes: 50e3,
    }
};

/// Polaris, Vega, and the Ryzen laptops that have Vega's compute units.
const AMD_GCN: Family = table! {
    "amd-gcn" like DEFAULT;
    from_compiler {
        thread_registers: 256.0,
        group_registers: 64 << 10,
        processor_registers: 65536.0,
        register_step: 4.0,
        spills: Spills::Foreseen,
        registers_per_live: 1.1,
        spare_registers: 8.0,
        has_shared_offsets: true,
        processor_threads: 2048.0,
        processor_shared_bytes: 64 << 10,
        warp: 64,
        schedulers: 4.0,
    }
    assumed {
        processor_groups: 16.0,
        cycles_per_us: 1400.0,
        processor_bytes_per_us: 7e3,
        bus_bytes_per_us: 12e3,
        sector_bytes: 64,
        line_bytes: 64,
        near_table_entries: 1 << 11,
    }
};

/// A processor is a pair of compute units. The registers are RDNA 2's, which has the fewest.
const AMD_RDNA_INTEGRATED: Family = table! {
    "amd-rdna-integrated" like DEFAULT;
    from_compiler {
        thread_registers: 256.0,
        group_registers: 128 << 10,
        processor_registers: 131_072.0,
        register_step: 16.0,
        spills: Spills::Foreseen,
        registers_per_live: AMD_GCN.registers_per_live,
        spare_registers: AMD_GCN.spare_registers,
        has_shared_offsets: true,
        processor_threads: 2048.0,
        processor_shared_bytes: 128 << 10,
        processor_units: 2.0,
        warp: 32,
        subgroup: Subgroup::Warp,
        schedulers: 4.0,
    }
    assumed {
        cycles_per_us: 2200.0,
        processor_bytes_per_us: 14e3,
        sector_bytes: 64,
        near_table_entries: 1 << 11,
    }
};

/// The cards have a large last cache, from RDNA 2 on. This is half of the least.
const AMD_RDNA: Family = Family { name: "amd-rdna", processor_cache_bytes: 1e6, ..AMD_RDNA_INTEGRATED };

/// Iris Xe, Arc A and the integrated GPUs before them. A subgroup has 128 registers of 32 bytes.
const INTEL_XE: Family = table! {
    "intel-xe" like DEFAULT;
    from_compiler {
        thread_registers: 128.0,
        group_registers: 64 << 10,
        processor_registers: 131_072.0,
        spills: Spills::Foreseen,
        registers_per_live: 1.0,
        spare_registers: 6.0,
        doubtful_share: 0.25,
        has_shared_offsets: false,
        warp: 16,
        subgroup: Subgroup::WarpOrHalf,
    }
    assumed {
        processor_shared_bytes: 128 << 10,
        processor_groups: 16.0,
        schedulers: 8.0,
        cycles_per_us: 1500.0,
        processor_bytes_per_us: 10e3,
        sector_bytes: 64,
        line_bytes: 64,
    }
};

/// Lunar Lake and Arc B. The registers have 64 bytes, and subgroups are twice as wide.
const INTEL_XE2: Family = table! {
    "intel-xe2" like INTEL_XE;
    from_compiler {
        thread_registers: 128.0,
        group_registers: 128 << 10,
        processor_registers: 131_072.0,
        spills: Spills::Foreseen,
        registers_per_live: 1.0,
        spare_registers: 6.0,
        doubtful_share: 0.45,
        has_shared_offsets: false,
        warp: 32,
        subgroup: Subgroup::WarpOrHalf,
    }
    assumed {
        schedulers: 4.0,
        cycles_per_us: 2000.0,
        processor_bytes_per_us: 16e3,
    }
};

/// The registers are from the source of Mesa's compiler for the M1 and M2. Metal's compiler was never seen.
const APPLE: Family = table! {
    "apple" like DEFAULT;
    from_compiler {
        thread_registers: 128.0,
        group_registers: 52 << 10,
        processor_registers: 53248.0,
        register_step: 4.0,
        processor_threads: 1024.0,
        warp: 32,
    }
    assumed {
        spills: Spills::Foreseen,
        cycles_per_us: 1300.0,
        processor_bytes_per_us: 10e3,
        sector_bytes: 64,
        near_table_entries: 1 << 10,
    }
};

/// The 700 series. A kernel with a barrier must fit all of its waves at once.
const ADRENO_7: Family = table! {
    "adreno-7" like DEFAULT;
    from_compiler {
        thread_registers: 192.0,
        group_registers: 48 << 10,
        processor_registers: 49152.0,
        register_step: 4.0,
        spills: Spills::Foreseen,
        registers_per_live: 1.25,
        spare_registers: 0.0,
        doubtful_share: 0.3,
        has_shared_offsets: false,
        processor_shared_bytes: 32 << 10,
        warp: 64,
        subgroup: Subgroup::Warp,
        schedulers: 2.0,
    }
    assumed {
        processor_groups: 16.0,
        cycles_per_us: 700.0,
        processor_bytes_per_us: 6e3,
        sector_bytes: 64,
        line_bytes: 64,
        near_table_entries: 1 << 10,
    }
};

/// The 650 and the 660 have two thirds of those registers, and the compiler then spills too often to foresee.
const ADRENO_6: Family = Family {
    name: "adreno-6",
    group_registers: 32 << 10,
    processor_registers: 32768.0,
    spills: Spills::Reported,
    ..ADRENO_7
};

/// Valhall, from the source of Mesa's compiler. Shared memory is ordinary cached memory, so it limits nothing.
const MALI: Family = table! {
    "mali" like DEFAULT;
    from_compiler {
        thread_registers: 64.0,
        warp: 16,
    }
    assumed {
        max_points: 16,
        group_registers: 32 << 10,
        processor_registers: 32768.0,
        register_step: 32.0,
        spills: Spills::Foreseen,
        spare_registers: 12.0,
        processor_threads: 1024.0,
        processor_shared_bytes: 256 << 10,
        schedulers: 2.0,
        cycles_per_us: 850.0,
        processor_bytes_per_us: 4e3,
        sector_bytes: 64,
        line_bytes: 64,
        near_table_entries: 1 << 11,
    }
};

const FAMILIES: [Family; 13] = [
    NVIDIA_DATA_CENTRE,
    NVIDIA_CONSUMER,
    AMD_GCN,
    AMD_RDNA,
    AMD_RDNA_INTEGRATED,
    INTEL_XE,
    INTEL_XE2,
    APPLE,
    ADRENO_6,
    ADRENO_7,
    MALI,
    CPU,
    DEFAULT,
];

impl Family {
    pub fn all() -> &'static [Self] {
        &FAMILIES
    }

    pub fn named(name: &str) -> Result<Self> {
        let names = FAMILIES.map(|family| family.name).join(", ");
        let found = FAMILIES.into_iter().find(|family| family.name == name);
        found.ok_or_else(|| Error::Invalid(format!("there is no table {name:?}, only {names}")))
    }
}

const NVIDIA: u32 = 0x10de;
const AMD: u32 = 0x1002;
const INTEL: u32 = 0x8086;
const APPLE_INC: u32 = 0x106b;
const QUALCOMM: u32 = 0x5143;
const ARM: u32 = 0x13b5;

/// Vulkan names no architecture, but the least size of subgroup tells those of AMD apart, and those of Intel.
pub fn family_of(limits: &Limits) -> Family {
    match (limits.vendor_id, limits.subgroup_sizes[0]) {
        (NVIDIA, _) if is_data_centre(limits) => NVIDIA_DATA_CENTRE,
        (NVIDIA, _) => NVIDIA_CONSUMER,
        _ if limits.class == Class::Cpu => CPU,
        (AMD, 32) if limits.class == Class::Discrete => AMD_RDNA,
        (AMD, 32) => AMD_RDNA_INTEGRATED,
        (AMD, _) => AMD_GCN,
        (INTEL, 16) => INTEL_XE2,
        (INTEL, _) => INTEL_XE,
        (APPLE_INC, _) => APPLE,
        // The first byte is the series, up to the 730.
        (QUALCOMM, _) if limits.model_id >> 24 <= 6 => ADRENO_6,
        (QUALCOMM, _) => ADRENO_7,
        (ARM, _) => MALI,
        _ => DEFAULT,
    }
}

/// Vulkan does not tell memory speed. Only NVIDIA's data-centre chips have this much memory per multiprocessor without
/// being slow at f64; a wrong guess costs little, since both kinds want few trips and full warps.
pub fn is_data_centre(limits: &Limits) -> bool {
    limits.processors >= 80 && limits.memory_bytes as f64 / f64::from(limits.processors) > 3.5e8
}
