//! Carries out a recipe for one variant: the kernels to run, and the memory that each works on.

use super::footprint::footprints;
use super::placement::{Place, Tensor, place};
use super::profile::Profile;
use super::recipe::Recipe;
use super::schedule::Schedule;
use super::segment::{Segment, Task};
use super::variant::Variant;
use super::{cost, map_search};
use crate::algorithm::{self, Decomposition};
use crate::kernel::KernelSpec;
use crate::problem::{INPUT, MAX_COUNT, OUTPUT, OperandSet, PerOperand, Problem};
use crate::target::Target;

/// One trip through memory.
pub struct Pass {
    pub kernel: KernelSpec,
    /// Where each of the kernel's operands is.
    pub places: PerOperand<Place>,
    /// Those that it writes, and perhaps reads too.
    pub written: OperandSet,
    /// The length of the open slot for one item of the batch.
    pub count_per_item: u64,
    /// Estimated.
    pub us_per_group: f64,
}

pub struct Passes {
    pub list: Vec<Pass>,
    /// For each array in scratch: its area, the bytes for one item of the batch, and for each further item.
    scratch: Vec<(usize, u64, u64)>,
    items_kept_together: u64,
}

impl Passes {
    pub fn new(problem: &Problem, recipe: &Recipe, variant: &Variant, target: &Target) -> Self {
        let (mut segments, tensors) = segments(problem, &recipe.decomposition, variant);
        let (usual, _) = self::segments(problem, &recipe.decomposition, &Variant::usual(problem.operation));
        // Scratch and the output merge wherever the usual variant does. The input may not, and then stays unused.
        let merges_alike = |(segment, mut usual): (&mut Segment, Segment)| {
            usual.merge_all().into_iter().all(|merge| segment.try_merge(merge))
        };
        if !segments.iter_mut().zip(usual).all(merges_alike) {
            assert!(variant.overwrite_input, "a variant's slots do not merge like the usual one's");
            return Self::new(problem, recipe, &Variant { overwrite_input: false, ..*variant }, target);
        }
        let pass = |(segment, schedule): (&Segment, &Schedule)| {
            let sides = footprints(segment);
            let kernel = schedule.complete(segment, &sides, target);
            let us_per_group = match kernel.mapping {
                Some(_) => map_search::time(segment, &sides, &kernel, target) / kernel.groups(segment.count) as f64,
                None => cost::time_per_group(&Profile::new(segment, &sides, &kernel, target), target),
            };
            let (places, written) = (segment.places.clone(), kernel.edges.written().collect());
            Pass { places, written, kernel, count_per_item: segment.count_per_item, us_per_group }
        };
        let in_scratch = |tensor: &Tensor| {
            let Place::Scratch(area) = tensor.place else { return None };
            let (first, further) = tensor.scratch_bytes();
            Some((area, first, further))
        };
        Self {
            list: segments.iter().zip(&recipe.schedules).map(pass).collect(),
            scratch: tensors.iter().filter_map(in_scratch).collect(),
            items_kept_together: problem.items_kept_together(),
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
        self.list.iter().map(most).min().unwrap_or(0) / self.items_kept_together * self.items_kept_together
    }

    pub fn overwrites_input(&self) -> bool {
        self.list.iter().any(|pass| pass.places[OUTPUT] == Some(Place::Operand(INPUT)))
    }
}

pub(super) fn usual_segments(problem: &Problem, decomposition: &Decomposition) -> Vec<Segment> {
    let (mut segments, _) = segments(problem, decomposition, &Variant::usual(problem.operation));
    segments.iter_mut().for_each(|segment| _ = segment.merge_all());
    segments
}

fn segments(problem: &Problem, decomposition: &Decomposition, variant: &Variant) -> (Vec<Segment>, Vec<Tensor>) {
    let chain = algorithm::chain(problem, decomposition);
    let (kernels, tensors) = (chain.kernels(), place(problem, &chain, variant, decomposition));
    let segment = |index: usize| {
        let (ends, is_outermost) = ([&tensors[index], &tensors[index + 1]], [index == 0, index + 1 == kernels.len()]);
        let task = Task { items: kernels[index], ends, is_outermost, decomposition, axis_of: &chain.axis_of };
        Segment::new(problem, variant, &task)
    };
    let unfinished = tensors.last().filter(|last| last.place != Place::Operand(OUTPUT));
    let totals = unfinished.map(|sums| Segment::of_totals(problem, variant, sums, decomposition.merged));
    ((0..kernels.len()).map(segment).chain(totals).collect(), tensors)
}
