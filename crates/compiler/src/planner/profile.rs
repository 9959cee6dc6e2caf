//! Counts what a kernel does, without compiling it.

use smallvec::SmallVec;

use super::footprint::Footprint;
use super::mapping::VECTOR_BYTES;
use super::radices::twiddle_work;
use super::schedule::Schedule;
use super::segment::Segment;
use crate::formula::Formula;
use crate::kernel::{Deal, Dim, Extents, Factor, KernelSpec, LONGEST_PLAIN_SUM, Map, Step, butterfly_operations};
use crate::problem::{Frames, INPUT, NAMED, OperandId};
use crate::target::{Family, Target};

/// A warp's access counts as scattered if it touches this many times the cache lines that it must, or the sectors.
const SCATTERED_LINES: f64 = 1.4;
const SCATTERED_SECTORS: f64 = 1.15;

/// The integer instructions that code generation spends on a deal's first round. Each further one takes one if its
/// shares lie at constant distances from the first's, and otherwise divides anew.
const DEAL_INSTRUCTIONS: f64 = 8.0;
const IRREGULAR_ROUND_INSTRUCTIONS: f64 = 5.0;

/// Floating-point operations for each point: of a complex product, of untangling, and of a twiddle between digits,
/// which is itself a product of table entries.
const PRODUCT_OPERATIONS: f64 = 4.0;
const UNTANGLE_OPERATIONS: f64 = 8.0;
const TWIDDLE_OPERATIONS: f64 = 11.0;

/// What padding usually makes of an exchange's size.
const PADDED_SIZE: f64 = 1.06;

/// With less room than this an exchange gets no padding, and then takes about so many times as long.
const LEAST_ROOM: f64 = 1.005;
const CRAMPED_CONFLICTS: f64 = 2.8;

/// The load or the store.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trip {
    /// For the whole kernel.
    pub bytes: f64,
    /// Contiguous bytes of one tile.
    pub run: f64,
    /// The power of two that the starts of those runs are multiples of, up to a cache line.
    pub alignment: f64,
    /// The bytes between one tile's runs, where they are furthest apart.
    pub pitch: f64,
    /// Per thread.
    pub accesses: f64,
    /// How often each of those would have to double in order to move 16 bytes.
    pub narrowness: f64,
    /// What one warp's access touches, and what it uses of that.
    pub lines: f64,
    pub sectors: f64,
    pub used_bytes: f64,
}

/// Counts are per thread and lap.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub groups: f64,
    pub laps: f64,
    pub threads: f64,
    /// 32-bit words per real number.
    pub words: f64,
    /// The most points held at once.
    pub points: f64,
    pub radix: f64,
    pub arithmetic: f64,
    /// Integer instructions and selections.
    pub bookkeeping: f64,
    pub shared_accesses: f64,
    /// Real numbers through shared memory, weighted by bank conflicts.
    pub shared_reals: f64,
    pub table_loads: f64,
    /// Bytes per thread from tables and filters too large for the nearest cache.
    pub far_bytes: f64,
    pub barriers: f64,
    /// The largest exchange, before it is cut into slices.
    pub tile_bytes: f64,
    pub shared_bytes: f64,
    pub slices: f64,
    /// Deals in which some threads have no work, so that their stores are conditional.
    pub ragged_deals: f64,
    pub trips: [Trip; 2],
    /// It stores where it has just loaded, so the cache has the sectors that it fills only in part.
    pub is_in_place: bool,
    /// Whether it has a long formula or a sum. The rest is about those: their instructions for one point, their f64
    /// instructions for all, and whether they branch.
    pub has_formulas: bool,
    pub formula_length: f64,
    pub formula_doubles: f64,
    pub has_branches: bool,
    /// What the middle of a convolution reads of the caller's named arrays, in all and without repeats.
    pub middle_bytes: f64,
}

impl Profile {
    pub(super) fn of(segment: &Segment, sides: &[Footprint; 2], schedule: &Schedule, target: &Target) -> Self {
        Self::new(segment, sides, &schedule.complete(segment, sides, target), target)
    }

    pub(super) fn new(segment: &Segment, sides: &[Footprint; 2], spec: &KernelSpec, target: &Target) -> Self {
        let profile = Self {
            groups: spec.groups(segment.count) as f64,
            laps: spec.laps() as f64,
            threads: spec.threads.next_multiple_of(target.subgroup).into(),
            words: f64::from(spec.precision.real_bytes() / 4),
            has_formulas: spec.has_formulas(),
            is_in_place: segment.places[segment.leads[0]] == segment.places[segment.leads[1]],
            ..Self::default()
        };
        let extents = Extents::new(&spec.dims);
        let mut counter = Counter {
            spec,
            family: &target.family,
            profile,
            extents: extents.clone(),
            held: 0.0,
            last: None,
            moved: false,
            scattered: false,
            real: spec.edges.load.as_ref().map_or(spec.operand(INPUT).parts as usize, |load| load.carried.len()) == 1,
            tile_held: extents.clone(),
        };
        spec.edges.load.iter().for_each(|load| counter.evaluate(load, segment.leads[0]));
        let (mut first, mut last) = (None, None);
        for step in &spec.steps {
            let before = counter.extents.clone();
            counter.count(step, &before);
            step.formula().into_iter().for_each(|formula| counter.read_in_middle(formula, segment));
            if step.deal().is_some() {
                last = Some((step, before, counter.held));
                first = first.or(last.clone());
            }
        }
        counter.finish(segment.leads[1]);
        let (mut profile, tiles) = (counter.profile, [extents, counter.extents]);
        for (side, (step, at_deal, held)) in [first, last].into_iter().flatten().enumerate() {
            let trip = trip(spec, &target.family, &sides[side], step, &at_deal, &tiles[side]);
            // Padding and cropping leave some of a thread's points without an access.
            let stored = tiles[side].points() as f64 * sides[side].element_bytes as f64
                / f64::from(spec.threads)
                / (trip.used_bytes / target.family.warp as f64);
            let is_once = side == 1
                && spec.edges.terms.as_ref().is_some_and(|terms| terms.operands().all(|id| id != segment.leads[1]));
            let accesses = (held * trip.accesses).min(stored.ceil() + 1.0) / if is_once { profile.laps } else { 1.0 };
            profile.trips[side] = Trip { bytes: segment.bytes[side], accesses, ..trip };
        }
        profile
    }

    pub(super) fn is_uncoalesced(&self, side: usize, target: &Target) -> bool {
        let (trip, Family { sector_bytes, line_bytes, .. }) = (&self.trips[side], target.family);
        let unavoidable = trip.used_bytes / trip.run.min(line_bytes as f64);
        trip.lines > SCATTERED_LINES * unavoidable.max(1.0)
            || trip.sectors * sector_bytes as f64 > SCATTERED_SECTORS * trip.used_bytes && trip.run > trip.used_bytes
    }
}

struct Counter<'a> {
    spec: &'a KernelSpec,
    family: &'a Family,
    profile: Profile,
    extents: Extents,
    /// Points per thread.
    held: f64,
    /// As the threads hold it, before any pending reads.
    tile_held: Extents,
    /// The last deal, if the threads still hold the points that it gave them.
    last: Option<&'a Deal>,
    /// The next gather asks for other points than those, or for scattered ones.
    moved: bool,
    scattered: bool,
    real: bool,
}

impl<'a> Counter<'a> {
    fn count(&mut self, step: &'a Step, before: &Extents) {
        self.extents.apply(step, &self.spec.dims);
        let line = |deal: &Deal| before.0[deal.slot];
        match step {
            Step::Regroup(deal) => _ = self.gather(deal, 1, before),
            Step::Butterflies { deal, radix, done, .. } => {
                let rounds = self.gather(deal, *radix, before);
                let (operations, loads) = if *done > 1 { twiddle_work(*radix) } else { (0.0, 0.0) };
                let pruned = if std::mem::take(&mut self.real) { 0.5 } else { 1.0 };
                self.profile.arithmetic += rounds * (pruned * f64::from(butterfly_operations(*radix)) + operations);
                self.profile.table_loads += rounds * loads;
                self.profile.radix = self.profile.radix.max(*radix as f64);
                self.moved = done * radix < line(deal);
            }
            Step::Untangle { deal, .. } => {
                let pairs = (line(deal).min(self.extents.0[deal.slot]) / 2 + 1).div_ceil(deal.per_line);
                self.gather(deal, 2 * pairs, before);
                self.profile.arithmetic += UNTANGLE_OPERATIONS * self.held;
                self.profile.table_loads += self.held / 2.0;
            }
            Step::Read(remap) | Step::Write(remap) => {
                let reading = matches!(step, Step::Read(_));
                match remap.map {
                    Map::Digits(_) => {}
                    Map::RealPart | Map::SineBins => self.real |= !reading,
                    Map::Neighbours | Map::Opposites | Map::Mirrored => self.real = !reading,
                    _ => self.profile.bookkeeping += self.typical_points(),
                }
            }
            Step::Multiply { factor, .. } => self.multiply(work_of(factor, self.family)),
            Step::RaderProduct { .. } => self.multiply((PRODUCT_OPERATIONS, 1.0, false)),
            Step::RaderInput { .. } | Step::RaderOutput { .. } => {
                self.profile.table_loads += self.typical_points();
                self.profile.bookkeeping += 2.0 * self.typical_points();
                (self.moved, self.scattered) = (true, true);
            }
            Step::Apply { formula, .. } => {
                self.evaluate(formula, INPUT);
                self.real = formula.carried.len() == 1;
            }
            // It touches a few points only.
            Step::RealBins(_) => {}
        }
        if !matches!(step, Step::Read(_) | Step::RaderInput { .. } | Step::Multiply { .. } | Step::Apply { .. }) {
            self.tile_held.clone_from(&self.extents);
        }
    }

    fn typical_points(&self) -> f64 {
        self.extents.points() as f64 / f64::from(self.spec.threads)
    }

    /// The accesses to the operand `lead` are those of a trip.
    fn evaluate(&mut self, formula: &Formula, lead: OperandId) {
        // Arithmetic counts in the kernel's own precision.
        let (singles, doubles, f64_cost) =
            (f64::from(formula.work.singles), f64::from(formula.work.doubles), self.family.f64_cost);
        let operations =
            if self.profile.words > 1.0 { singles / f64_cost + doubles } else { singles + doubles * f64_cost };
        self.multiply((operations, 0.0, false));
        formula.operands().filter(|&id| id != lead).for_each(|_| self.multiply((0.0, 1.0, true)));
        if formula.is_long() || self.spec.edges.sum.is_some() {
            // A last round costs as much with few threads as with all.
            let points = self.typical_points().max(self.held);
            self.profile.arithmetic += operations * (points - self.typical_points());
            self.profile.formula_length += singles + doubles;
            self.profile.formula_doubles += doubles * points;
            self.profile.has_branches |= formula.work.has_branches;
        }
    }

    fn read_in_middle(&mut self, formula: &Formula, segment: &Segment) {
        for array in formula.reads().filter(|&id| id >= NAMED).map(|id| self.spec.operand(id)) {
            let still = (0..array.strides.len()).filter(|&slot| array.strides[slot] == 0 && !segment.is_counted(slot));
            let repeats: f64 = still.filter_map(|slot| segment.grid_len(slot)).map(|len| len as f64).product();
            let points = self.extents.points() as f64 * self.profile.groups * self.profile.laps;
            self.profile.middle_bytes += points * array.element_bytes() as f64 / repeats;
        }
    }

    /// What follows the steps. Of a sum, only that which each lap does counts.
    fn finish(&mut self, lead: OperandId) {
        let edges = &self.spec.edges;
        edges.terms.as_ref().or(edges.store.as_ref()).into_iter().for_each(|formula| self.evaluate(formula, lead));
        if let Some(terms) = edges.terms.as_ref().filter(|_| self.spec.laps() > 1) {
            let (sums, is_long) = (terms.carried.len() as f64 * self.held, self.spec.laps() > LONGEST_PLAIN_SUM);
            self.profile.arithmetic += sums * if is_long { 4.0 } else { 1.0 };
            // A point has two numbers.
            self.profile.points += sums * if is_long { 1.0 } else { 0.5 };
        }
        edges.merged.zip(edges.terms.as_ref()).into_iter().for_each(|(frames, terms)| self.merge(frames, terms));
    }

    fn merge(&mut self, frames: Frames, terms: &Formula) {
        let (spec, held, parts) = (self.spec, self.typical_points(), terms.carried.len() as f64);
        let gathered =
            held * (frames.merged(frames.count).points * frames.depth()) as f64 / (frames.count * frames.points) as f64;
        let (profile, tile_bytes) = (&mut self.profile, self.extents.points() as f64 * f64::from(spec.word_bytes()));
        let (exchanges, slices) =
            (if spec.split { parts } else { (parts / 2.0).ceil() }, (tile_bytes / f64::from(spec.shared_bytes)).ceil());
        profile.shared_accesses += exchanges * (held + gathered) * slices.sqrt();
        profile.shared_reals += exchanges * (held + gathered) * if spec.split { 1.0 } else { 2.0 };
        profile.barriers += 2.0 * exchanges * slices;
        profile.arithmetic += parts * gathered;
        profile.shared_bytes = profile.shared_bytes.max(tile_bytes / slices);
        profile.tile_bytes = profile.tile_bytes.max(tile_bytes);
        profile.slices = profile.slices.max(slices);
    }

    fn multiply(&mut self, (operations, loads, far): (f64, f64, bool)) {
        let points = self.typical_points();
        self.profile.arithmetic += operations * points;
        self.profile.table_loads += loads * points;
        self.profile.far_bytes += if far { 8.0 * self.profile.words * points } else { 0.0 };
    }

    /// Returns the number of rounds.
    fn gather(&mut self, deal: &'a Deal, points: u64, before: &Extents) -> f64 {
        let (spec, profile) = (self.spec, &mut self.profile);
        let rounds = deal.rounds(before, spec.threads) as f64;
        let wanted = rounds * points as f64;
        profile.ragged_deals +=
            f64::from(!(before.lines(deal.slot) * deal.per_line).is_multiple_of(spec.threads.into()));
        let is_regular = deal.per_line.is_power_of_two() || u64::from(spec.threads).is_multiple_of(deal.per_line);
        profile.bookkeeping +=
            DEAL_INSTRUCTIONS + if is_regular { 1.0 } else { IRREGULAR_ROUND_INSTRUCTIONS } * (rounds - 1.0);
        if self.last.is_some_and(|last| self.moved || last != deal) {
            let parts = if spec.split && !self.real { 2.0 } else { 1.0 };
            let per_slice = spec.points_per_slice(&self.tile_held, deal);
            let (slices, word_bytes) =
                (self.tile_held.points().div_ceil(per_slice) as f64, f64::from(spec.word_bytes()));
            // In slices, each thread's writes are in the code once per slice.
            profile.shared_accesses += parts * (self.held * slices.sqrt() + wanted);
            let is_cramped = LEAST_ROOM * per_slice as f64 * word_bytes > spec.padded_bytes().into();
            let conflicts = match std::mem::take(&mut self.scattered) {
                _ if is_cramped => CRAMPED_CONFLICTS,
                true => 2.0,
                false => 1.0,
            };
            profile.shared_reals += if spec.split { parts } else { 2.0 } * (self.held + wanted) * conflicts;
            profile.barriers += 2.0 * parts * slices;
            let padded = (PADDED_SIZE * per_slice as f64 * word_bytes).min(spec.shared_bytes.into());
            profile.shared_bytes = profile.shared_bytes.max(padded);
            profile.tile_bytes = profile.tile_bytes.max(self.tile_held.points() as f64 * word_bytes);
            profile.slices = profile.slices.max(slices);
        }
        profile.points = profile.points.max(wanted);
        (self.held, self.last, self.moved) = (wanted, Some(deal), false);
        rounds
    }
}

/// Operations and table loads per point, and whether those miss the nearest cache.
fn work_of(factor: &Factor, family: &Family) -> (f64, f64, bool) {
    match factor {
        Factor::Constant(_) => (1.0, 0.0, false),
        Factor::At { .. } | Factor::Alternating { .. } => (0.5, 0.0, false),
        Factor::Table { table, .. } => (PRODUCT_OPERATIONS, 1.0, table.entries() > family.near_table_entries),
        Factor::Phase { .. } => (PRODUCT_OPERATIONS, 1.0, false),
        Factor::Twiddle { .. } => (TWIDDLE_OPERATIONS, 1.0, false),
    }
}

/// Lists the addresses that one warp touches in the step beside memory, and counts their lines and sectors. The
/// result has `accesses` per point.
fn trip(spec: &KernelSpec, family: &Family, side: &Footprint, step: &Step, at_deal: &Extents, tile: &Extents) -> Trip {
    let Family { warp, sector_bytes, line_bytes, .. } = *family;
    let deal = step.deal().expect("the step deals");
    let (strides, accesses, bytes) = side.seen_by(step);
    // A bundle's points count as neighbouring threads would. Its side has them side by side.
    let bundle = if deal.fastest_slot(at_deal).is_some_and(|slot| strides[slot] == bytes) { deal.bundle } else { 1 };
    let warp = warp * bundle;
    // A warp's addresses, as runs of equal length.
    let (mut threads, mut run, mut offsets) = (1, bytes, SmallVec::<[u64; 32]>::from_elem(0, 1));
    for &slot in &deal.order {
        let extent = deal.shares_along(slot, at_deal).min(warp.div_ceil(threads));
        if strides[slot] <= run && offsets.len() == 1 {
            run += strides[slot] * (extent - 1);
        } else {
            offsets = (0..extent)
                .flat_map(|index| {
                    offsets.iter().map(move |offset| offset.wrapping_add(strides[slot].wrapping_mul(index)))
                })
                .collect();
        }
        threads *= extent;
    }
    offsets.sort_unstable();
    let tile_run = side.run(&tile.0);
    let steps =
        (0..spec.dims.len()).filter(|&slot| spec.dims[slot] != Dim::Derived && side.strides[slot] > 0).map(|slot| {
            let is_outside = side.strides[slot] >= tile_run;
            let is_whole = matches!(spec.dims[slot], Dim::Whole { .. });
            if is_outside {
                side.strides[slot]
            } else if is_whole {
                line_bytes
            } else {
                side.strides[slot].wrapping_mul(tile.0[slot])
            }
        });
    let alignment = 1u64 << steps.fold(line_bytes, |bits, step| bits | step).trailing_zeros();
    let step_of_points = strides[deal.slot].wrapping_mul(deal.per_line);
    let warp_alignment =
        1u64 << offsets.iter().fold(alignment | step_of_points, |bits, offset| bits | offset).trailing_zeros();
    // On average over the alignments that occur.
    let touched = |unit: u64| {
        let shifts = (0..unit).step_by(warp_alignment.max(unit / 4) as usize);
        let count = |shift: u64| {
            let spans = offsets
                .iter()
                .map(|offset| (offset.wrapping_add(shift) / unit, offset.wrapping_add(shift + run - 1) / unit + 1));
            spans.fold((0, 0), |(total, covered), (first, end)| (total + end.saturating_sub(first.max(covered)), end)).0
        };
        shifts.clone().map(count).sum::<u64>() as f64 / shifts.count() as f64 * warp as f64 / threads as f64
    };
    Trip {
        bytes: 0.0,
        run: tile_run as f64,
        alignment: alignment as f64,
        pitch: side
            .strides
            .iter()
            .zip(&tile.0)
            .filter(|(_, extent)| **extent > 1)
            .map(|(stride, _)| *stride)
            .max()
            .unwrap_or(0) as f64,
        accesses: accesses as f64 / bundle as f64,
        narrowness: (VECTOR_BYTES / (bytes * bundle)).max(1).ilog2().into(),
        lines: touched(line_bytes),
        sectors: touched(sector_bytes),
        used_bytes: (bytes * warp) as f64,
    }
}
