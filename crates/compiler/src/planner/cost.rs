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
    let bytes = segment.bytes[0] + segment.bytes[1];
    target.family.costs.launch_us + bytes / bytes_per_us(bytes, target)
}

/// The speed of a kernel's `bytes`. If they are few, the work before it has left most of them in the cache.
fn bytes_per_us(bytes: f64, target: &Target) -> f64 {
    let costs = &target.family.costs;
    let hits = 1.0 / (1.0 + (bytes / (costs.cache_reach * target.cache_bytes())).powi(4));
    target.bytes_per_us * (1.0 + costs.cache_speedup * hits)
}

/// However the kernel regroups and exchanges its points, it is not estimated to be faster.
pub fn at_least(profile: &Profile, target: &Target) -> f64 {
    let (family, costs) = (&target.family, &target.family.costs);
    let [load, store] = profile.trips.map(|trip| Trip { sectors: 0.0, narrowness: 0.0, ..trip });
    let memory = effective_bytes(&[load, store], profile.is_in_place, family).iter().sum::<f64>()
        / bytes_per_us(load.bytes + store.bytes, target);
    let warps = profile.groups * profile.laps / target.processors * profile.threads / family.warp as f64;
    let busy = cycles_per(profile, costs)[0] * profile.arithmetic * warps / family.schedulers / family.cycles_per_us;
    let accesses = profile.table_loads + load.accesses.min(profile.points) + store.accesses.min(profile.points);
    costs.launch_us
        + soft_max([memory, busy, 0.0], 3) * (1.0 + costs.code_length_share * (profile.arithmetic + accesses))
}

pub fn time(profile: &Profile, target: &Target) -> f64 {
    let (family, costs) = (&target.family, &target.family.costs);
    let speed = bytes_per_us(profile.trips[0].bytes + profile.trips[1].bytes, target);
    let memory = moved_bytes(profile, family).iter().sum::<f64>() / speed;

    let demand = Demand::new(profile, family);
    let per_processor = (profile.groups / target.processors).ceil();
    let busy = per_processor * profile.laps * demand.busy(profile, family) / family.cycles_per_us;

    let latency = profile.laps * demand.latency(profile, target) / family.cycles_per_us;
    let total = |spread: f64| {
        let waves = (per_processor / demand.resident(profile, target, spread)).ceil();
        soft_max([memory, busy, waves * latency], 3) + costs.ramp_share * latency / profile.laps * (1.0 - 1.0 / waves)
    };
    let totals = [costs.fewer_registers, 1.0, costs.more_registers].map(total);
    let running = totals.iter().sum::<f64>() / totals.len() as f64;
    costs.launch_us + running * (1.0 + costs.code_length_share * demand.code_length)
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
pub fn soft_max<const N: usize>(limits: [f64; N], sharpness: i32) -> f64 {
    limits.iter().map(|limit| limit.powi(sharpness)).sum::<f64>().powf(1.0 / f64::from(sharpness))
}

/// The bytes of the load and the store, with what poor patterns of access add to them.
fn effective_bytes([load, store]: &[Trip; 2], is_in_place: bool, family: &Family) -> [f64; 2] {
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
            + per_unused_sector * unused_sectors
            + family.narrow_byte * trip.narrowness;
        trip.bytes * (1.0 + excess)
    };
    let loading =
        [costs.load_per_run, costs.load_per_short_run, costs.load_per_misaligned_run, costs.load_per_unused_sector];
    let misaligned = if is_in_place { costs.store_per_misaligned_run_in_place } else { costs.store_per_misaligned_run };
    let storing = [costs.store_per_run, costs.store_per_short_run, misaligned, costs.store_per_unused_sector];
    [bytes(load, loading), bytes(store, storing)]
}

/// What counts for the load, for the store, and for what else the kernel reads.
pub fn moved_bytes(profile: &Profile, family: &Family) -> [f64; 3] {
    let far_bytes = profile.far_bytes * profile.threads * profile.groups * profile.laps;
    let [load, store] = effective_bytes(&profile.trips, profile.is_in_place, family);
    [
        load,
        store,
        load / profile.trips[0].bytes.max(1.0) * profile.middle_bytes + family.costs.far_table_byte * far_bytes,
    ]
}

/// What one workgroup asks of its processor.
pub struct Demand {
    pub warps: f64,
    /// Per thread: what it is likely to be given, and the most that it can be.
    registers: f64,
    max_registers: f64,
    /// Per thread, in issue slots.
    pub instructions: f64,
    pub code_length: f64,
    /// Of the unit that serves shared memory and the nearest cache.
    pub turns: f64,
}

impl Demand {
    pub fn new(profile: &Profile, family: &Family) -> Self {
        let ([load, store], costs) = (&profile.trips, &family.costs);
        let warps = profile.threads / family.warp as f64;
        let max_registers = family.registers_in_group(profile.threads);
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
        let bookkeeping = costs.bookkeeping_instructions * profile.bookkeeping;
        let guards = costs.ragged_instructions_per_point * profile.ragged_deals * profile.points;
        let others = accesses + bookkeeping + guards + profile.barriers + preamble;
        let arithmetic = profile.arithmetic * if profile.words > 1.0 { family.f64_cost } else { 1.0 }
            + costs.formula_double_slots * profile.formula_doubles;
        let length_penalty = 1.0 + (profile.arithmetic + others) / costs.instructions_to_double;
        let words = profile.words * (profile.shared_reals + costs.turns_per_table_word * profile.table_loads);
        let lines = costs.turns_per_loaded_line * load.accesses * load.lines
            + costs.turns_per_stored_line * store.accesses * store.lines;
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
            turns: warps * (words + lines + spills),
        }
    }

    /// The cycles for which it keeps its processor busy.
    pub fn busy(&self, profile: &Profile, family: &Family) -> f64 {
        let [per_instruction, per_turn] = cycles_per(profile, &family.costs);
        let issuing = per_instruction * self.instructions * self.warps / family.schedulers;
        soft_max([issuing, per_turn * self.turns, family.costs.least_group_cycles], 4)
    }

    /// Cycles from start to finish.
    pub fn latency(&self, profile: &Profile, target: &Target) -> f64 {
        let (schedulers, costs) = (target.family.schedulers, &target.family.costs);
        let bytes =
            (profile.trips[0].bytes + profile.middle_bytes + profile.trips[1].bytes) / profile.groups / profile.laps;
        let moving = bytes / costs.latency_bytes_per_cycle;
        let per_scheduler = (self.warps / schedulers).ceil();
        let issuing = self.instructions
            * (costs.latency_per_instruction + costs.latency_per_instruction_and_warp * per_scheduler)
            + costs.formula_barrier_latency * profile.barriers * (self.warps - 1.0) * f64::from(profile.has_formulas);
        let is_cold = profile.groups < 2.0 * target.processors;
        let barriers =
            (costs.latency_per_barrier + costs.latency_per_cold_barrier * f64::from(is_cold)) * profile.barriers;
        let fetching = costs.latency_per_cold_instruction * self.code_length * f64::from(is_cold);
        let friction = costs.uneven_warps_share * f64::from(self.warps % schedulers > 0.0)
            + costs.many_slices_share * f64::from(profile.slices > 2.0)
            + costs.ragged_deal_share * profile.ragged_deals.min(6.0)
            + costs.held_word_share * profile.points * profile.words;
        let fixed = own(profile, costs.latency_cycles, costs.formula_latency_cycles)
            + costs.formula_length_latency * profile.formula_length
            + own(profile, 0.0, costs.formula_middle_latency) * f64::from(profile.middle_bytes > 0.0) * profile.points;
        (fixed + moving + issuing + costs.latency_per_turn * self.turns + barriers + fetching) * (1.0 + friction)
    }

    /// How many fit a processor at once, if the driver gives `spread` times the usual registers.
    pub fn resident(&self, profile: &Profile, target: &Target, spread: f64) -> f64 {
        let family = &target.family;
        let registers = (self.registers * spread).min(self.max_registers);
        let by_registers = (family.register_rows() / registers).floor() * family.schedulers;
        let warps = by_registers.min(family.processor_threads / family.warp as f64);
        let by_shared = target.resident_with(profile.shared_bytes);
        (warps / self.warps).min(by_shared).floor().clamp(1.0, family.processor_groups)
    }
}
