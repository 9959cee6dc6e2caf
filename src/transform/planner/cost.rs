//! Estimates a kernel's time, in microseconds, from its profile.
//!
//! A kernel is limited by memory, by a processor's throughput, or by waiting, when too few workgroups fit a processor
//! to hide each other's latency. The constants are fitted to timings on an H100; `docs/architecture.md` says how.

use super::draft::Draft;
use super::machine::Machine;
use super::profile::{Profile, SECTOR_BYTES, Trip};

const LAUNCH_US: f64 = 1.55;

/// Among kernels that all run at the speed of memory, the short ones compile sooner and disappoint less often.
const PER_INSTRUCTION: f64 = 4e-5;

/// The driver's choice of registers is hard to foresee, so the estimate averages over these multiples of the guess.
const REGISTER_SPREAD: [f64; 3] = [0.87, 1.0, 1.13];

/// A processor issues for this many warps at once, and gives each of those schedulers a share of its registers.
const SCHEDULERS: f64 = 4.0;

/// What poor access patterns add to a trip's bytes. Runs count in units of 64 bytes.
struct Penalties {
    per_run: f64,
    per_short_run: f64,
    per_misaligned_run: f64,
    per_unused_sector: f64,
}

const LOAD: Penalties =
    Penalties { per_run: 0.086, per_short_run: 0.023, per_misaligned_run: 0.2, per_unused_sector: 0.0 };
/// A store of part of a sector costs far more than a load of one.
const STORE: Penalties =
    Penalties { per_run: 0.0, per_short_run: 0.089, per_misaligned_run: 0.54, per_unused_sector: 0.98 };

/// No schedule of the draft is estimated to be faster.
pub fn floor(draft: &Draft, machine: &Machine) -> f64 {
    LAUNCH_US + (draft.bytes[0] + draft.bytes[1]) / machine.bytes_per_us
}

/// However the kernel regroups and exchanges its points, it is not estimated to be faster.
pub fn at_least(profile: &Profile, machine: &Machine) -> f64 {
    let [load, store] = profile.trips.map(|trip| Trip { sectors: 0.0, ..trip });
    let memory = (effective_bytes(&load, &LOAD) + effective_bytes(&store, &STORE)) / machine.bytes_per_us;
    let warps = profile.groups / machine.processors * profile.threads / 32.0;
    let busy = 0.94 * profile.arithmetic * warps / SCHEDULERS / machine.cycles_per_us;
    let accesses = profile.table_loads + load.accesses.min(profile.points) + store.accesses.min(profile.points);
    LAUNCH_US + soft_max([memory, busy, 0.0], 3) * (1.0 + PER_INSTRUCTION * (profile.arithmetic + accesses))
}

pub fn time(profile: &Profile, machine: &Machine) -> f64 {
    let [load, store] = &profile.trips;
    let far_bytes = profile.far_bytes * profile.threads * profile.groups;
    let memory =
        (effective_bytes(load, &LOAD) + effective_bytes(store, &STORE) + 0.04 * far_bytes) / machine.bytes_per_us;

    let group = Group::new(profile, machine);
    let per_processor = (profile.groups / machine.processors).ceil();
    let cycles = soft_max([0.94 * group.instructions * group.warps / SCHEDULERS, 0.44 * group.memory_cycles, 105.0], 4);
    let busy = per_processor * cycles / machine.cycles_per_us;
    let latency = group.latency(profile, machine) / machine.cycles_per_us;
    let total = |spread: f64| {
        soft_max([memory, busy, (per_processor / group.resident(profile, machine, spread)).ceil() * latency], 3)
    };
    let running = REGISTER_SPREAD.map(total).iter().sum::<f64>() / REGISTER_SPREAD.len() as f64;
    LAUNCH_US + running * (1.0 + PER_INSTRUCTION * group.code_length)
}

/// What each workgroup adds to the time of a dispatch that is large enough to keep every processor busy.
pub fn time_per_group(profile: &Profile, machine: &Machine) -> f64 {
    let groups = 1024.0 * machine.processors;
    let trips = profile.trips.map(|trip| Trip { bytes: trip.bytes * groups / profile.groups, ..trip });
    time(&Profile { groups, trips, ..profile.clone() }, machine) / groups
}

/// Limits that are close to each other hurt more than the worst alone.
fn soft_max(limits: [f64; 3], sharpness: i32) -> f64 {
    limits.iter().map(|limit| limit.powi(sharpness)).sum::<f64>().powf(1.0 / f64::from(sharpness))
}

fn effective_bytes(trip: &Trip, penalties: &Penalties) -> f64 {
    let runs = 64.0 / trip.run;
    let unused_sectors = (trip.sectors * SECTOR_BYTES as f64 / trip.used_bytes - 1.0).max(0.0);
    let misaligned = penalties.per_misaligned_run * f64::from(trip.alignment < SECTOR_BYTES as f64);
    // Runs this far apart lie on many pages.
    let distant = 0.024 * f64::from(trip.pitch >= f64::from(1 << 19));
    let excess = penalties.per_run * runs
        + penalties.per_short_run * runs * runs / (1.0 + runs / 8.0)
        + (misaligned + distant) * runs.min(2.0)
        + penalties.per_unused_sector * unused_sectors;
    trip.bytes * (1.0 + excess)
}

/// What one workgroup asks of its processor.
struct Group {
    warps: f64,
    /// Per thread: what it is likely to be given, and the most that it can be.
    registers: f64,
    max_registers: f64,
    /// Per thread, in issue slots.
    instructions: f64,
    code_length: f64,
    /// Of the unit that serves shared memory and the nearest cache.
    memory_cycles: f64,
}

impl Group {
    fn new(profile: &Profile, machine: &Machine) -> Self {
        let [load, store] = &profile.trips;
        let warps = profile.threads / 32.0;
        let max_registers = (register_rows(machine) / (warps / SCHEDULERS).ceil() / 8.0).floor().min(32.0) * 8.0;
        let data = 2.0 * profile.words * profile.points;
        // Between slices a thread holds some of its new points beside its old ones.
        let overlap = 0.1 * f64::from(profile.slices > 1.0);
        let least_registers = data * (1.0 + overlap) + 27.0 + 0.36 * profile.words * profile.radix;
        let spills = 2.4 * (least_registers - max_registers).max(0.0) * (profile.barriers / 4.0 + 1.0);
        let accesses = profile.shared_accesses + profile.table_loads + load.accesses + store.accesses + spills;
        let others = accesses + profile.bookkeeping + profile.barriers + 10.0;
        let arithmetic = profile.arithmetic * if profile.words > 1.0 { machine.f64_cost } else { 1.0 };
        // Long straight-line code misses the instruction cache.
        let length_penalty = 1.0 + (profile.arithmetic + others) / 13_800.0;
        let words = profile.words * (profile.shared_reals + 4.1 * profile.table_loads);
        Self {
            warps,
            registers: data * (1.1 + overlap) + 19.3 + 0.19 * profile.words * profile.table_loads,
            max_registers,
            instructions: (arithmetic + others) * length_penalty,
            code_length: profile.arithmetic + others + 5.0 * overlap * profile.shared_accesses,
            memory_cycles: warps * (words + 1.5 * load.accesses * load.lines + spills),
        }
    }

    /// Cycles from start to finish.
    fn latency(&self, profile: &Profile, machine: &Machine) -> f64 {
        let tile_bytes = (profile.trips[0].bytes + profile.trips[1].bytes) / profile.groups;
        let issuing = self.instructions * (0.89 + 0.18 * (self.warps / SCHEDULERS).ceil());
        // A processor's first workgroups find its caches cold.
        let cold = 33.0 * profile.barriers * f64::from(profile.groups < 2.0 * machine.processors);
        let friction = 0.089 * f64::from(self.warps % SCHEDULERS > 0.0)
            + 0.076 * f64::from(profile.slices > 2.0)
            + 0.018 * profile.ragged_deals.min(3.0)
            + 0.0045 * profile.points * profile.words;
        (1500.0 + tile_bytes / 500.0 + issuing + 0.79 * self.memory_cycles + cold) * (1.0 + friction)
    }

    /// How many fit a processor at once.
    fn resident(&self, profile: &Profile, machine: &Machine, spread: f64) -> f64 {
        let warps = (register_rows(machine) / (self.registers * spread).min(self.max_registers)).floor() * SCHEDULERS;
        let by_shared = f64::from(machine.processor_shared_bytes) / profile.shared_bytes;
        (warps.min(machine.processor_threads / 32.0) / self.warps).min(by_shared).floor().clamp(1.0, 32.0)
    }
}

/// The registers that one scheduler has for each lane.
fn register_rows(machine: &Machine) -> f64 {
    machine.processor_registers / SCHEDULERS / 32.0
}
