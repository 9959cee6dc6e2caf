//! A problem with its strategies and compiled variants, each made when first needed.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::cache::{Weigh, Weight};
use super::catalog::Catalog;
use super::job::Job;
use super::kernels::Kernel;
use super::layout::Layout;
use super::measure;
use super::planner::{self, Recipe, Strategy, Variant, shares_memory_by_item};
use super::problem::{Operation, Problem};
use super::request::Request;
use crate::error::{Result, ensure};
use crate::log::Level;
use crate::queue::Workspace;
use crate::threads::map_parallel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    Estimate,
    Measure,
}

/// What a plan was made from. Shared, since a request takes most of a kilobyte.
pub(super) type Key = Arc<(Request, Effort)>;

/// One operation of a plan.
pub(super) struct Task {
    pub job: Job,
    /// Input and output at one address need no copy of the input.
    pub runs_in_place: bool,
    pub input_is_distinct: bool,
    strategy: OnceLock<Strategy>,
}

pub(super) struct Compiled {
    pub recipe: Recipe,
    pub kernels: Vec<Arc<Kernel>>,
}

pub struct Plan {
    pub(super) problem: Problem,
    pub(super) key: Key,
    tasks: [Option<Task>; 3],
    variants: Mutex<FxHashMap<Variant, Arc<Compiled>>>,
}

/// In bytes, apart from `passes`.
pub struct Sizes {
    pub passes: usize,
    pub input: u64,
    pub output: u64,
    pub filter: u64,
    pub window: u64,
    pub scratch: u64,
    pub scratch_in_place: u64,
}

impl Weigh for Arc<Plan> {
    fn weights(&self) -> Vec<Weight> {
        self.variants.lock().values().flat_map(|compiled| &compiled.kernels).flat_map(Weigh::weights).collect()
    }
}

impl Problem {
    /// The variant that whole buffers of their own call for.
    pub fn usual_variant(&self, operation: Operation, in_place: bool, window: bool) -> Result<Variant> {
        let arrays = self.arrays(operation)?;
        let is_paired =
            |layout: &Layout| layout.first_element_offset().is_multiple_of(2 * u64::from(layout.real_bytes));
        if window {
            self.check_window(operation)?;
        }
        let paired = [is_paired(&arrays.input), is_paired(&arrays.output), true, !window || is_paired(&arrays.window)];
        Ok(Variant { in_place, window, paired, ..Variant::usual(operation) })
    }

    pub(super) fn check_window(&self, operation: Operation) -> Result<()> {
        let arrays = self.arrays(operation)?;
        ensure!(
            arrays.window.components <= arrays.input.components,
            InvalidArgument,
            "flags has KFFT_PLAN_COMPLEX_WINDOW, but this operation's input is real"
        );
        Ok(())
    }
}

impl Plan {
    pub(super) fn new(key: Key, problem: Problem) -> Result<Self> {
        let mut tasks = [None, None, None];
        for operation in [Operation::Forward, Operation::Inverse, Operation::Convolve] {
            if let Ok(arrays) = problem.arrays(operation) {
                let job = Job::new(&problem, operation)?;
                let (runs_in_place, input_is_distinct) =
                    (shares_memory_by_item(&job), arrays.input.overlapping_axis().is_none());
                tasks[operation as usize] =
                    Some(Task { job, runs_in_place, input_is_distinct, strategy: OnceLock::new() });
            }
        }
        Ok(Self { problem, key, tasks, variants: Mutex::default() })
    }

    fn effort(&self) -> Effort {
        self.key.1
    }

    pub(super) fn task(&self, operation: Operation) -> Result<&Task> {
        self.problem.arrays(operation)?;
        Ok(self.tasks[operation as usize].as_ref().expect("a possible operation has a task"))
    }

    pub(super) fn prepare(&self, catalog: &Catalog, variants: &[Variant]) -> Result<()> {
        let mut missing = Vec::new();
        for variant in variants {
            let task = self.task(variant.operation)?;
            let variant = task.overlapping(*variant);
            if !self.problem.is_empty() && !self.variants.lock().contains_key(&variant) {
                missing.push(variant);
            }
            // Measurements must not disturb each other.
            if self.effort() == Effort::Measure {
                self.strategy(catalog, task)?;
            }
        }
        map_parallel(missing, |variant| self.compiled(catalog, &variant)).map(drop)
    }

    pub(super) fn compiled(&self, catalog: &Catalog, variant: &Variant) -> Result<Arc<Compiled>> {
        if let Some(compiled) = self.variants.lock().get(variant) {
            return Ok(compiled.clone());
        }
        let recipe = self.recipe(catalog, variant)?;
        ensure!(recipe.most_items() > 0, Unsupported, "one item of the batch needs 2^31 workgroups or more");
        let kernels = catalog.kernels.generated(&Vec::from_iter(recipe.passes.iter().map(|pass| &pass.kernel)))?;
        let compiled = self.variants.lock().entry(*variant).or_insert(Arc::new(Compiled { recipe, kernels })).clone();
        catalog.weigh_again(self);
        Ok(compiled)
    }

    pub fn sizes(&self, catalog: &Catalog, operation: Operation) -> Result<Sizes> {
        let (arrays, task) = (self.problem.arrays(operation)?, self.task(operation)?);
        let usual = Variant::usual(operation);
        let recipe = self.recipe(catalog, &usual)?;
        let scratch = |recipe: &Recipe| {
            if self.problem.is_empty() { 0 } else { Workspace::footprint(recipe.scratch_bytes(task.job.batch())) }
        };
        let in_place = task.overlapping(Variant { in_place: true, ..usual });
        let input_copy = match in_place.in_place || self.problem.is_empty() {
            true => 0,
            false => Workspace::stand_in_footprint(arrays.input.span_bytes()),
        };
        Ok(Sizes {
            passes: recipe.passes.len(),
            input: arrays.input.span_bytes(),
            output: arrays.output.span_bytes(),
            filter: arrays.filter.as_ref().map_or(0, Layout::span_bytes),
            window: arrays.window.span_bytes(),
            scratch: scratch(&recipe),
            scratch_in_place: input_copy + scratch(&self.recipe(catalog, &in_place)?),
        })
    }

    pub fn describe(&self, catalog: &Catalog, operation: Operation) -> Result<String> {
        Ok(self.strategy(catalog, self.task(operation)?)?.to_string())
    }

    fn recipe(&self, catalog: &Catalog, variant: &Variant) -> Result<Recipe> {
        let task = self.task(variant.operation)?;
        Ok(Recipe::new(&task.job, self.strategy(catalog, task)?, variant, &catalog.machine))
    }

    fn strategy<'a>(&self, catalog: &Catalog, task: &'a Task) -> Result<&'a Strategy> {
        if let Some(strategy) = task.strategy.get() {
            return Ok(strategy);
        }
        let job = &task.job;
        let recalled =
            catalog.kernels.learned.choice(job).and_then(|choice| planner::recall(job, &catalog.machine, &choice));
        let strategy = match (recalled, self.effort()) {
            (Some(strategy), _) => strategy,
            (None, Effort::Measure) if !self.problem.is_empty() => {
                match measure::fastest(catalog, &self.problem, job) {
                    Err(failure) if failure.is_out_of_memory() => planner::estimate(job, &catalog.machine)?,
                    outcome => outcome.inspect(|fastest| catalog.remember_choice(job, fastest.to_string()))?,
                }
            }
            _ => planner::estimate(job, &catalog.machine)?,
        };
        catalog.engine.gpu.log().write(Level::Info, format_args!("{:?}: {strategy}", task.job.operation));
        Ok(task.strategy.get_or_init(|| strategy))
    }
}

impl Task {
    /// Settles a wish to run in place: where that cannot be, the input is copied first. Either way it may be
    /// overwritten.
    pub fn overlapping(&self, variant: Variant) -> Variant {
        let overwrite_input = (variant.overwrite_input || variant.in_place) && self.input_is_distinct;
        Variant { in_place: variant.in_place && self.runs_in_place, overwrite_input, ..variant }
    }
}
