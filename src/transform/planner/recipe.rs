//! The planner's results, as plain data.

use std::fmt;

use super::cost;
use super::draft::Draft;
use super::machine::Machine;
use super::placement::{Place, Placer, Rest, shapes};
use super::profile::Profile;
use super::schedule::Schedule;
use super::sides::footprints;
use crate::kernel::KernelSpec;
use crate::transform::algorithm::{Chain, Item, Outline};
use crate::transform::job::{Job, MAX_COUNT};
use crate::transform::problem::Operation;

/// What an execution's buffers add to its operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub operation: Operation,
    /// Input and output start at one address, and keep the batch's items apart.
    pub in_place: bool,
    /// The input's elements are distinct, and may be overwritten.
    pub overwrite_input: bool,
    pub window: bool,
    /// For each [`Side`](crate::transform::job::Side): it is aligned to two real numbers.
    pub paired: [bool; 4],
    /// Scratch is laid out for this many items instead of the whole batch.
    pub slice: Option<u64>,
}

impl Variant {
    pub fn usual(operation: Operation) -> Self {
        Self { operation, in_place: false, overwrite_input: false, window: false, paired: [true; 4], slice: None }
    }
}

/// Every choice that affects the arithmetic, so that all variants of a plan compute alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strategy {
    pub outline: Outline,
    pub schedules: Vec<Schedule>,
}

pub struct Pass {
    pub kernel: KernelSpec,
    pub from: Place,
    pub to: Place,
    /// The length of the open slot for one item of the batch.
    pub count_per_item: u64,
    /// Estimated.
    pub us_per_group: f64,
}

pub struct Recipe {
    pub passes: Vec<Pass>,
    /// For each array in scratch: its area, the bytes for one item of the batch, and for each further item.
    scratch: Vec<(usize, u64, u64)>,
}

impl Recipe {
    pub fn new(job: &Job, strategy: &Strategy, variant: &Variant, machine: &Machine) -> Self {
        let (mut drafts, rests) = drafts(job, &strategy.outline, variant);
        let (usual, _) = self::drafts(job, &strategy.outline, &Variant::usual(job.operation));
        // Scratch and the output merge wherever the usual variant does. The input may not, and then stays unused.
        let merges_alike =
            |(draft, mut usual): (&mut Draft, Draft)| usual.merge_all().into_iter().all(|merge| draft.try_merge(merge));
        if !drafts.iter_mut().zip(usual).all(merges_alike) {
            assert!(variant.overwrite_input, "a variant's slots do not merge like the usual one's");
            return Self::new(job, strategy, &Variant { overwrite_input: false, ..*variant }, machine);
        }
        let pass = |((draft, schedule), ends): ((&Draft, &Schedule), &[Rest])| {
            let sides = footprints(draft);
            let kernel = schedule.complete(draft, &sides, machine);
            let us_per_group = cost::time_per_group(&Profile::new(draft, &sides, &kernel, machine), machine);
            Pass { kernel, from: ends[0].place, to: ends[1].place, count_per_item: draft.count_per_item, us_per_group }
        };
        let in_scratch = |rest: &Rest| {
            let Place::Scratch(area) = rest.place else { return None };
            let (first, further) = rest.scratch_bytes();
            Some((area, first, further))
        };
        Self {
            passes: drafts.iter().zip(&strategy.schedules).zip(rests.windows(2)).map(pass).collect(),
            scratch: rests.iter().filter_map(in_scratch).collect(),
        }
    }

    /// The sizes of the two scratch areas.
    pub fn scratch_bytes(&self, items: u64) -> [u64; 2] {
        let bytes = |wanted: usize| {
            let arrays = self.scratch.iter().filter(|(area, ..)| *area == wanted);
            arrays.map(|(_, first, further)| first + further * (items - 1)).max().unwrap_or(0)
        };
        [bytes(0), bytes(1)]
    }

    /// Whether the batch is the slowest axis of all scratch.
    pub fn scratch_is_by_item(&self) -> bool {
        self.scratch.iter().all(|(_, first, further)| first <= further)
    }

    /// How many items of the batch one dispatch can take before a count overflows; 0 if even one is too many.
    pub fn most_items(&self) -> u64 {
        let most = |pass: &Pass| MAX_COUNT / pass.count_per_item.max(pass.kernel.groups(pass.count_per_item));
        self.passes.iter().map(most).min().unwrap_or(0)
    }

    pub fn overwrites_input(&self) -> bool {
        self.passes.iter().any(|pass| pass.to == Place::Input)
    }
}

pub(super) fn usual_drafts(job: &Job, outline: &Outline) -> Vec<Draft> {
    let (mut drafts, _) = drafts(job, outline, &Variant::usual(job.operation));
    drafts.iter_mut().for_each(|draft| _ = draft.merge_all());
    drafts
}

fn drafts(job: &Job, outline: &Outline, variant: &Variant) -> (Vec<Draft>, Vec<Rest>) {
    let chain = Chain::new(job, outline);
    let kernels: Vec<_> = chain.items.split(|item| *item == Item::Cut).collect();
    let placer = Placer { job, chain: &chain, variant };
    let shapes = shapes(job, &chain, variant.slice.unwrap_or(job.batch()));
    let rests = placer.place(&shapes, &kernels);
    let draft =
        |(index, items): (usize, &&[Item])| Draft::new(&placer, items, &rests[index], &rests[index + 1], index == 0);
    (kernels.iter().enumerate().map(draft).collect(), rests)
}

impl fmt::Display for Strategy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}{}",
            self.outline,
            Vec::from_iter(self.schedules.iter().map(|schedule| format!("[{schedule}]"))).join(" ")
        )
    }
}
