//! Estimates a kernel's time, in microseconds, from its profile and the target's table.
//!
//! Three things can limit a kernel, and the estimate is a little above the worst of them:
//!
//! - *Memory*: its bytes over the speed of memory, with a surcharge for short or misaligned runs.
//! - *Throughput*: the cycles in which its workgroups keep a processor busy, issuing or serving shared memory.
//! - *Latency*: a workgroup's time from start to end, times the number of waves in which they run. This wins when
//!   registers or shared memory let too few of them fit a processor to hide each other's waits.

use super::profile::{Profile, Trip};
use super::segment::Segment;
use crate::target::{Costs, Family, Target};

/// The costs count runs in memory for each this many bytes.
const RUN_UNIT_BYTES: f64 = 64.0;

/// From this many runs on, each a single f32 point, the cost of short runs grows only linearly.
const SHORTEST_RUNS: f64 = 8.0;

/// No schedule of the segment is estimated to be faster.
pub fn floor(segment: &Segment, target: &Target) -> f64 {
    target.family.costs.launch_us + (segment.bytes[0] + segment.bytes[1]) / target.bytes_per_us
}

/// However the kernel regroups and exchanges its points, it is not estimated to be faster.
pub fn at_least(profile: &Profile, target: &Target) -> f64 {
    let (family, costs) = (&target.family, &target.family.costs);
    let [load, store] = profile.trips.map(|trip| Trip { sectors: 0.0, ..trip });
    let memory = effective_bytes(&[load, store], family) / target.bytes_per_us;
    let warps = profile.groups * profile.laps / target.processors * profile.threads / family.warp as f64;
    let busy = cycles_per(profile, costs)[0] * profile.arithmetic * warps / family.schedulers / family.cycles_per_us;
    let accesses = profile.table_loads + load.accesses.min(profile.points) + store.accesses.min(profile.points);
    costs.launch_us
        + soft_max([memory, busy, 0.0], 3) * (1.0 + costs.code_length_share * (profile.arithmetic + accesses))
}

pub fn time(profile: &Profile, target: &Target) -> f64 {
    let (family, costs) = (&target.family, &target.family.costs);
    let far_bytes = profile.far_bytes * profile.threads * profile.groups * profile.laps;
    let [load, store] = profile.trips;
    let trips = [Trip { bytes: load.bytes + profile.middle_bytes, ..load }, store];
    let memory = (effective_bytes(&trips, family) + costs.far_table_byte * far_bytes) / target.bytes_per_us;

    let demand = Demand::new(profile, family);
    let per_processor = (profile.groups / target.processors).ceil();
    let [per_instruction, per_turn] = cycles_per(profile, costs);
    let issuing = per_instruction * demand.instructions * demand.warps / family.schedulers;
    let cycles = soft_max([issuing, per_turn * demand.turns, costs.least_group_cycles], 4);
    let busy = per_processor * profile.laps * cycles / family.cycles_per_us;

    let latency = profile.laps * demand.latency(profile, target) / family.cycles_per_us;
    let total = |spread: f64| {
        let waves = (per_processor / demand.resident(profile, target, spread)).ceil();
        soft_max([memory, busy, waves * latency], 3)
    };
    let totals = [costs.fewer_registers, 1.0, costs.more_registers].map(total);
    let running = totals.iter().sum::<f64>() / totals.len() as f64;
    costs.launch_us + running * (1.0 + costs.code_length_share * demand.code_length)
}

/// What each workgroup adds to the time of a dispatch that is large enough to keep every processor busy.
pub fn time_per_group(profile: &Profile, target: &Target) -> f64 {
    let groups = 1024.0 * target.processors;
    let trips = profile.trips.map(|trip| Trip { bytes: trip.bytes * groups / profile.groups, ..trip });
    let middle_bytes = profile.middle_bytes * groups / profile.groups;
    time(&Profile { groups, trips, middle_bytes, ..profile.clone() }, target) / groups
}

/// The value of a cost that kernels with formulas have their own of.
fn own(profile: &Profile, plain: f64, with_formulas: f64) -> f64 {
    if profile.has_formulas { with_formulas } else { plain }
}

/// Of an instruction and of a turn.
fn cycles_per(profile: &Profile, costs: &Costs) -> [f64; 2] {
    [
        own(profile, costs.cycles_per_instruction, costs.formula_cycles_per_instruction),
        own(profile, costs.cycles_per_turn, costs.formula_cycles_per_turn),
    ]
}

/// Limits that are close to each other hurt more than the worst alone.
fn soft_max(limits: [f64; 3], sharpness: i32) -> f64 {
    limits.iter().map(|limit| limit.powi(sharpness)).sum::<f64>().powf(1.0 / f64::from(sharpness))
}

/// The bytes of the load and the store, with what poor patterns of access add to them.
fn effective_bytes([load, store]: &[Trip; 2], family: &Family) -> f64 {
    let (costs, sector_bytes) = (&family.costs, family.sector_bytes as f64);
    let bytes = |trip: &Trip, [per_run, per_short_run, per_misaligned_run, per_unused_sector]: [f64; 4]| {
        let runs = RUN_UNIT_BYTES / trip.run;
        let unused_sectors = (trip.sectors * sector_bytes / trip.used_bytes - 1.0).max(0.0);
        let misaligned = per_misaligned_run * f64::from(trip.alignment < sector_bytes);
        let distant = costs.per_distant_run * f64::from(trip.pitch >= family.distant_bytes);
        // Runs that are shorter than a sector are no more misaligned or distant than a sector is.
        let excess = per_run * runs
            + per_short_run * runs * runs / (1.0 + runs / SHORTEST_RUNS)
            + (misaligned + distant) * runs.min(RUN_UNIT_BYTES / sector_bytes)
            + per_unused_sector * unused_sectors;
        trip.bytes * (1.0 + excess)
    };
    let loading =
        [costs.load_per_run, costs.load_per_short_run, costs.load_per_misaligned_run, costs.load_per_unused_sector];
    let storing =
        [costs.store_per_run, costs.store_per_short_run, costs.store_per_misaligned_run, costs.store_per_unused_sector];
    bytes(load, loading) + bytes(store, storing)
}

/// What one workgroup asks of its processor.
struct Demand {
    warps: f64,
    /// Per thread: what it is likely to be given, and the most that it can be.
    registers: f64,
    max_registers: f64,
    /// Per thread, in issue slots.
    instructions: f64,
    code_length: f64,
    /// Of the unit that serves shared memory and the nearest cache.
    turns: f64,
}

impl Demand {
    fn new(profile: &Profile, family: &Family) -> Self {
        let ([load, store], costs) = (&profile.trips, &family.costs);
        let warps = profile.threads / family.warp as f64;
        let steps = (register_rows(family) / (warps / family.schedulers).ceil() / family.register_step).floor();
        let max_registers = (steps * family.register_step).min(family.thread_registers);
        let (data, is_sliced) = (2.0 * profile.words * profile.points, f64::from(profile.slices > 1.0));
        let overlap = costs.sliced_registers_per_data_word * is_sliced;
        let least_registers = data * (1.0 + overlap)
            + costs.least_registers
            + costs.least_registers_per_radix_word * profile.words * profile.radix;
        let spills = costs.accesses_per_spill
            * (least_registers - max_registers).max(0.0)
            * (profile.barriers / costs.barriers_per_respill + 1.0);
        let accesses = profile.shared_accesses + profile.table_loads + load.accesses + store.accesses + spills;
        let preamble = own(profile, costs.preamble_instructions, costs.formula_preamble_instructions);
        let others = accesses + profile.bookkeeping + profile.barriers + preamble;
        let arithmetic = profile.arithmetic * if profile.words > 1.0 { family.f64_cost } else { 1.0 }
            + costs.formula_double_slots * profile.formula_doubles;
        let length_penalty = 1.0 + (profile.arithmetic + others) / costs.instructions_to_double;
        let words = profile.words * (profile.shared_reals + costs.turns_per_table_word * profile.table_loads);
        Self {
            warps,
            registers: data * (costs.usual_registers_per_data_word + overlap)
                + costs.usual_registers
                + costs.usual_registers_per_table_word * profile.words * profile.table_loads
                + costs.formula_branch_registers * profile.words * f64::from(profile.has_branches),
            max_registers,
            instructions: (arithmetic + others) * length_penalty,
            code_length: profile.arithmetic
                + others
                + costs.sliced_access_instructions * is_sliced * profile.shared_accesses,
            turns: warps * (words + costs.turns_per_loaded_line * load.accesses * load.lines + spills),
        }
    }

    /// Cycles from start to finish.
    fn latency(&self, profile: &Profile, target: &Target) -> f64 {
        let (schedulers, costs) = (target.family.schedulers, &target.family.costs);
        let bytes =
            (profile.trips[0].bytes + profile.middle_bytes + profile.trips[1].bytes) / profile.groups / profile.laps;
        let moving = bytes / costs.latency_bytes_per_cycle;
        let per_scheduler = (self.warps / schedulers).ceil();
        let issuing = self.instructions
            * (costs.latency_per_instruction + costs.latency_per_instruction_and_warp * per_scheduler)
            + costs.formula_barrier_latency * profile.barriers * (self.warps - 1.0) * f64::from(profile.has_formulas);
        let is_cold = profile.groups < 2.0 * target.processors;
        let cold = costs.latency_per_cold_barrier * profile.barriers * f64::from(is_cold);
        let friction = costs.uneven_warps_share * f64::from(self.warps % schedulers > 0.0)
            + costs.many_slices_share * f64::from(profile.slices > 2.0)
            + costs.ragged_deal_share * profile.ragged_deals.min(3.0)
            + costs.held_word_share * profile.points * profile.words;
        let fixed = own(profile, costs.latency_cycles, costs.formula_latency_cycles)
            + costs.formula_length_latency * profile.formula_length
            + own(profile, 0.0, costs.formula_middle_latency) * f64::from(profile.middle_bytes > 0.0) * profile.points;
        (fixed + moving + issuing + costs.latency_per_turn * self.turns + cold) * (1.0 + friction)
    }

    /// How many fit a processor at once, if the driver gives `spread` times the usual registers.
    fn resident(&self, profile: &Profile, target: &Target, spread: f64) -> f64 {
        let family = &target.family;
        let registers = (self.registers * spread).min(self.max_registers);
        let by_registers = (register_rows(family) / registers).floor() * family.schedulers;
        let warps = by_registers.min(family.processor_threads / family.warp as f64);
        let by_shared = target.resident_with(profile.shared_bytes);
        (warps / self.warps).min(by_shared).floor().clamp(1.0, family.processor_groups)
    }
}

/// The registers that one scheduler has for each thread of a warp.
fn register_rows(family: &Family) -> f64 {
    family.processor_registers / family.schedulers / family.warp as f64
}
