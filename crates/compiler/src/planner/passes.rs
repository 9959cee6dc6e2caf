//! Carries out a recipe for one variant: the kernels to run, and the memory that each works on.

use std::ops::Range;

use super::decompositions::MOST_LAPS;
use super::footprint::footprints;
use super::link_cost::{self, Outline};
use super::linking::{pack, spans};
use super::map_search;
use super::placement::{Place, Tensor};
use super::recipe::{Lineup, Recipe};
use super::schedule::Schedule;
use super::segment::Segment;
use super::stations::Stations;
use super::variant::Variant;
use crate::kernel::{Chore, KernelSpec, Link, ModuleSpec};
use crate::problem::{INPUT, MAX_COUNT, OPEN, OUTPUT, OperandSet, PerOperand, Problem};
use crate::target::{Spills, Target};

/// A chunk fills this part of the cache, which must also hold what its first pass reads.
const CHUNK_SHARE: f64 = 0.5;

/// A pass over a chunk must last as long as so many empty dispatches. On an H100 it lasts four, and gains nothing.
const LEAST_CHUNK_LAUNCHES: f64 = 10.0;

/// One pass, or several linked ones.
pub struct Dispatch {
    /// In the order in which they run. Only a relay has several, for its chores.
    pub modules: Vec<ModuleSpec>,
    /// Where each operand is. The input is the first leg's, and the target the last one's.
    pub places: PerOperand<Place>,
    /// The operands that it writes, and perhaps reads too.
    pub written: OperandSet,
    /// Where a relay's data is after each leg but the last.
    pub middles: Vec<Place>,
    /// The length of the open slot for one item of the batch.
    pub count_per_item: u64,
    /// Estimated.
    pub us_per_group: f64,
    /// So many workgroups keep the device busy.
    filling_groups: u64,
}

pub struct Passes {
    pub list: Vec<Dispatch>,
    /// For each array in scratch: its area, the bytes for one item of the batch, and for each further item.
    scratch: Vec<(usize, u64, u64)>,
    items_kept_together: u64,
    /// So many items should go through all dispatches before the next begin, to stay in the cache.
    pub chunk: Option<u64>,
}

impl Dispatch {
    fn new(legs: &[Segment], middles: &[Tensor], lineup: &Lineup, target: &Target) -> Self {
        let (first, last, link) = (&legs[0], &legs[legs.len() - 1], lineup.link);
        let complete = |(leg, schedule): (&Segment, &Schedule)| schedule.complete(leg, &footprints(leg), target);
        let mut kernels = Vec::from_iter(legs.iter().zip(&lineup.schedules).map(complete));
        let us_per_group = match kernels[0].mapping {
            Some(_) => {
                map_search::time(first, &footprints(first), &kernels[0], target) / kernels[0].groups(first.count) as f64
            }
            None => link_cost::time_per_group(&Outline::new(legs, lineup, target), target),
        };
        let written = kernels[kernels.len() - 1].edges.written().collect();
        let place = |id: usize| legs.iter().rev().find_map(|leg| *leg.places.get(id)?);
        let mut places = PerOperand::from_iter((0..last.places.len()).map(place));
        (places[INPUT], places[last.edges.target]) = (first.places[INPUT], last.places[last.edges.target]);

        let mut middles = Vec::from_iter(middles);
        if let Some(Link::Cluster { .. }) = link {
            for (cut, middle) in middles.drain(..).enumerate() {
                pack(middle, &first.parcel, kernels.get_disjoint_mut([cut, cut + 1]).expect("a cut has two legs"));
            }
        }
        let parcel_slots = if link.is_some() { first.parcel.len() } else { 0 };
        let module = ModuleSpec { parcel_slots, link, ..module(kernels, target) };
        let mut chores = vec![None];
        if let Some(Link::Relay { .. }) = link {
            chores.insert(0, Some(Chore::Clear));
            chores.extend((1..legs.len()).map(Chore::CatchUp).map(Some));
        }
        Self {
            modules: chores.into_iter().map(|chore| ModuleSpec { chore, ..module.clone() }).collect(),
            places,
            written,
            middles: middles.iter().map(|middle| middle.place).collect(),
            count_per_item: first.count_per_item,
            us_per_group,
            filling_groups: target.processors as u64,
        }
    }

    /// For so many items of the batch.
    pub fn groups(&self, items: u64) -> u64 {
        self.modules[0].groups(items.saturating_mul(self.count_per_item))
    }

    /// Likewise for a chore. Those are nearly always done at once, so they get few.
    pub fn groups_for(&self, module: &ModuleSpec, items: u64) -> u64 {
        let groups = self.groups(items);
        module.chore.map_or(groups, |_| groups.min(self.filling_groups).max(groups.div_ceil(MOST_LAPS)))
    }

    /// A relay's [ledger](ModuleSpec::ledger_bytes), or zeros.
    pub fn ledger_bytes(&self, items: u64) -> [u64; 2] {
        self.modules[0].ledger_bytes(items * self.count_per_item).unwrap_or_default()
    }
}

impl Passes {
    pub fn new(problem: &Problem, recipe: &Recipe, variant: &Variant, target: &Target) -> Self {
        let own = Stations::new(problem, &recipe.decomposition, variant);
        let usual = Stations::usual(problem, &recipe.decomposition);
        let (mut list, mut is_stored) = (Vec::new(), vec![true; own.tensors.len()]);
        for (lineup, span) in recipe.lineups.iter().zip(spans(recipe.lineups.iter().map(|of| of.schedules.len()))) {
            let Some(legs) = merged_alike(&own, &usual, span.clone()) else {
                assert!(variant.overwrite_input, "a variant's slots do not merge like the usual one's");
                return Self::new(problem, recipe, &Variant { overwrite_input: false, ..*variant }, target);
            };
            let (is_relay, middles) = (matches!(lineup.link, Some(Link::Relay { .. })), span.start + 1..span.end);
            if lineup.link.is_some() && own.allow_link(span, &legs[0].parcel, is_relay) {
                list.push(Dispatch::new(&legs, &own.tensors[middles.clone()], lineup, target));
                is_stored[middles].fill(is_relay);
            } else {
                // One after the other, the same kernels give the same bits.
                let alone = |(leg, schedule): (&[Segment], &Schedule)| {
                    Dispatch::new(leg, &[], &schedule.clone().into(), target)
                };
                list.extend(legs.chunks(1).zip(&lineup.schedules).map(alone));
            }
        }
        let in_scratch = |(tensor, is_stored): (&Tensor, bool)| {
            let (Place::Scratch(area), true) = (tensor.place, is_stored) else { return None };
            let (first, further) = tensor.scratch_bytes();
            Some((area, first, further))
        };
        let scratch = own.tensors.iter().zip(is_stored).filter_map(in_scratch).collect();
        let (items_kept_together, chunk) = (problem.items_kept_together(), chunk(problem, &own, target));
        Self { list, scratch, items_kept_together, chunk }
    }

    /// In the order in which they run.
    pub fn modules(&self) -> impl Iterator<Item = &ModuleSpec> {
        self.list.iter().flat_map(|dispatch| &dispatch.modules)
    }

    /// The sizes of the two scratch areas.
    pub fn scratch_bytes(&self, items: u64) -> [u64; 2] {
        let bytes = |wanted: usize| {
            let arrays = self.scratch.iter().filter(|(area, ..)| *area == wanted);
            arrays.map(|(_, first, further)| first + further * (items - 1)).max().unwrap_or(0)
        };
        [bytes(0), bytes(1)]
    }

    /// Enough for the ledger of each relay in turn.
    pub fn ledger_bytes(&self, items: u64) -> u64 {
        self.list.iter().map(|dispatch| dispatch.ledger_bytes(items).iter().sum()).max().unwrap_or(0)
    }

    /// Whether the batch is the slowest axis of all scratch.
    pub fn scratch_is_by_item(&self) -> bool {
        self.scratch.iter().all(|(_, first, further)| first <= further)
    }

    /// How many items of the batch one dispatch can take before a count overflows; 0 if even one is too many.
    pub fn most_items(&self) -> u64 {
        let most = |dispatch: &Dispatch| MAX_COUNT / dispatch.count_per_item.max(dispatch.groups(1));
        self.list.iter().map(most).min().unwrap_or(0) / self.items_kept_together * self.items_kept_together
    }

    pub fn overwrites_input(&self) -> bool {
        let input = Place::Operand(INPUT);
        self.list.iter().any(|of| of.places[OUTPUT] == Some(input) || of.middles.contains(&input))
    }
}

/// Before its legs are linked.
pub(super) fn module(legs: Vec<KernelSpec>, target: &Target) -> ModuleSpec {
    ModuleSpec {
        needs_fences: target.family.needs_fences,
        has_shared_offsets: target.family.has_shared_offsets,
        registers: match target.family.spills {
            Spills::Priced => target.family.thread_registers,
            _ => target.registers(legs[0].threads),
        } as u32,
        subgroups: target.subgroups(legs[0].threads),
        has_statistics: target.family.spills == Spills::Reported,
        legs,
        parcel_slots: 0,
        link: None,
        chore: None,
    }
}

/// Where no relay is allowed, barriers between chunks of the batch do its work, if they are far enough apart.
fn chunk(problem: &Problem, stations: &Stations, target: &Target) -> Option<u64> {
    let middle = stations.segments[1..].iter().map(|segment| segment.bytes[0]).reduce(f64::max)?;
    let bytes = CHUNK_SHARE * target.cache_bytes();
    let pays = 2.0 * bytes / target.bytes_per_us >= LEAST_CHUNK_LAUNCHES * target.family.costs.launch_us;
    let is_wanted = !target.family.makes_progress && pays && problem.memory_order()[0] != OPEN;
    Some((bytes / middle * problem.batch() as f64) as u64).filter(|&items| is_wanted && items > 0)
}

/// Scratch and the output merge wherever the usual variant does. The input may not, and must then stay unused.
fn merged_alike(own: &Stations, usual: &Stations, span: Range<usize>) -> Option<Vec<Segment>> {
    let usual = usual.unmerged(span.clone()).expect("a recipe links only what can be linked");
    let merge = |(leg, mut usual): (&Segment, Segment)| {
        let mut leg = leg.clone();
        leg.parcel.clone_from(&usual.parcel);
        usual.merge_all().into_iter().all(|merge| leg.try_merge(merge)).then_some(leg)
    };
    own.segments[span].iter().zip(usual).map(merge).collect()
}
