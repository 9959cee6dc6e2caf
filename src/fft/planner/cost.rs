//! Estimates a kernel's time, in microseconds, from its profile.

use super::draft::Draft;
use super::machine::Machine;
use super::profile::{Profile, SECTOR_BYTES, Trip};

const LAUNCH_US: f64 = 2.0;

/// No schedule of the draft is estimated to be faster.
pub fn floor(draft: &Draft, machine: &Machine) -> f64 {
    LAUNCH_US + (draft.bytes[0] + draft.bytes[1]) / bandwidth(draft.bytes[0] + draft.bytes[1], machine)
}

fn bandwidth(bytes: f64, machine: &Machine) -> f64 {
    machine.bytes_per_us * if bytes <= machine.cache_bytes { 1.7 } else { 1.0 }
}

pub fn time(profile: &Profile, machine: &Machine) -> f64 {
    let [load, store] = &profile.trips;
    let moved = |trip: &Trip, price: f64| {
        let ragged = if trip.alignment < SECTOR_BYTES as f64 { 3.0 } else { 1.0 };
        let scattered = (trip.sectors * SECTOR_BYTES as f64 / trip.used_bytes - 1.0).max(0.0);
        trip.bytes * ((SECTOR_BYTES as f64 / trip.run).max(1.0) + price * (ragged * 4.0 / trip.run + 0.1 * scattered))
    };
    let memory = (moved(load, 1.0) + moved(store, 2.0)) / bandwidth(load.bytes + store.bytes, machine);

    let warps = profile.threads / 32.0;
    let budget = (machine.group_registers as f64 / profile.threads).min(255.0);
    let wanted =
        2.0 * profile.words * (profile.points + if profile.slices > 1.0 { profile.points / 4.0 } else { 0.0 }) + 22.0;
    let spills = (wanted - budget).max(0.0) * (profile.barriers / 4.0 + 1.0);
    let registers = wanted.min(budget) * profile.threads;
    let resident = [
        machine.processor_registers as f64 / registers,
        machine.processor_shared_bytes as f64 / profile.shared_bytes,
        machine.processor_threads as f64 / profile.threads,
    ]
    .into_iter()
    .fold(32.0, f64::min)
    .floor()
    .max(1.0);

    let arithmetic = profile.arithmetic * if profile.words > 1.0 { machine.f64_cost } else { 1.0 };
    let others = profile.bookkeeping
        + profile.shared_accesses
        + profile.table_loads
        + load.accesses
        + store.accesses
        + profile.barriers
        + spills
        + 30.0;
    let issue = (arithmetic + others) * warps / 4.0;
    let memory_unit = warps
        * (profile.words * (profile.shared_reals + 2.0 * profile.table_loads)
            + load.accesses * load.lines
            + store.accesses * store.lines
            + spills);
    let transfer = ((load.bytes + store.bytes) / profile.groups + profile.far_bytes * profile.threads) / 50.0;
    let latency =
        1200.0 + transfer + issue.max(2.0 * (arithmetic + others)) + 0.5 * memory_unit + 40.0 * profile.barriers;

    let per_processor = (profile.groups / machine.processors).ceil();
    let busy = per_processor * (1.1 * issue).max(memory_unit) / machine.cycles_per_us;
    let waiting = (per_processor / resident).ceil() * latency / machine.cycles_per_us;
    LAUNCH_US + [memory, busy, waiting].into_iter().map(|part| part.powi(4)).sum::<f64>().powf(0.25)
}
