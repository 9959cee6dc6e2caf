//! Makes a device's plans, each once, and completes them as they are used.

use std::sync::Arc;

use kestrelfft_compiler::Precision;
use kestrelfft_compiler::descriptor::Descriptor;
use kestrelfft_compiler::internal::{General, table_jobs};
use kestrelfft_compiler::kernel::{self, Module, Table};
use kestrelfft_compiler::planner::{self, Dispatch, Passes, Recipe, Variant};
use kestrelfft_compiler::problem::{INPUT, OperandSet, Operation, Problem};
use kestrelfft_compiler::target::{Spills, Target};
use parking_lot::Mutex;

use super::arguments::Settings;
use super::back_end::{BackEnd, TableWork};
use super::cache::Cache;
use super::compiled::{Binding, Constants, Executable, Kernel};
use super::kernels::Kernels;
use super::measure;
use super::plan::{Effort, Key, Plan};
use crate::error::{Result, ensure};
use crate::log::Level;
use crate::queue::{VECTOR_BYTES, Workspace};
use crate::threads::map_parallel;
use crate::vulkan::Feature;

/// What the tables of released plans may occupy: this part of the device's memory within these bounds, and only the
/// lower bound once memory runs out.
const SHARE_OF_MEMORY: u64 = 4;
const CACHED_TABLE_BYTES: (u64, u64) = (256 << 20, 2 << 30);

/// From this many entries on, the host takes longer over a table than the driver does to compile kernels for it.
const LONG_TABLE: u64 = 1 << 23;

/// So many recipes of one problem are compiled at most, in search of one that does not spill.
const MOST_TRIES: usize = 4;

pub struct Catalog {
    /// A tuning blob may bring other costs.
    target: Mutex<Arc<Target>>,
    plans: Mutex<Cache<Key, Arc<Plan>>>,
    pub kernels: Kernels,
}

impl Catalog {
    pub fn new(back_end: Box<dyn BackEnd>, target: Target, entries: usize) -> Arc<Self> {
        let (least, most) = CACHED_TABLE_BYTES;
        let bytes = (back_end.properties().memory_bytes / SHARE_OF_MEMORY).clamp(least, most);
        let (plans, kernels) = (Cache::new(entries, bytes).into(), Kernels::new(back_end, entries, bytes));
        let catalog = Arc::new(Self { target: Arc::new(target).into(), plans, kernels });
        let weak = Arc::downgrade(&catalog);
        catalog.kernels.back_end.when_memory_runs_out(Box::new(move || {
            if let Some(catalog) = weak.upgrade() {
                catalog.plans.lock().shrink_to(least);
                catalog.kernels.shrink_to(least);
            }
        }));
        catalog
    }

    pub fn target(&self) -> Arc<Target> {
        self.target.lock().clone()
    }

    /// Cached plans were chosen for the old one, so later requests plan anew.
    pub fn retarget(&self, target: Target) {
        *self.target.lock() = Arc::new(target);
        self.plans.lock().clear();
    }

    /// A plan, with the variants that `to_prepare` names ready to run.
    pub fn plan(
        &self,
        descriptor: Descriptor,
        effort: Effort,
        to_prepare: impl FnOnce(&Plan) -> Result<Vec<Variant>>,
    ) -> Result<Arc<Plan>> {
        self.kernels.back_end.ensure_alive()?;
        let key = (descriptor, effort);
        let cached = self.plans.lock().get(&key);
        let plan = cached.clone().map_or_else(|| self.new_plan(Arc::new(key)), Ok)?;
        self.prepare(&plan, &to_prepare(&plan)?)?;
        Ok(cached.unwrap_or_else(|| self.plans.lock().insert(plan.key.clone(), plan)))
    }

    /// How many passes a problem takes, and its recipe as it prints.
    pub fn describe(&self, plan: &Plan, problem: &Problem) -> Result<(usize, String)> {
        let Some(general) = plan.general(problem) else {
            return self.recipe(plan, problem).map(|recipe| (recipe.passes(), recipe.to_string()));
        };
        let own = self.own_plan(general.descriptor.clone())?;
        let (passes, recipe) = self.describe(&own, own.problem(Operation::Convolve)?)?;
        Ok((passes, format!("general({}) {recipe}", general.padded())))
    }

    /// The one that the device remembers, or else the measured or the estimated best.
    fn recipe<'a>(&self, plan: &'a Plan, problem: &Problem) -> Result<&'a Recipe> {
        let chosen = &plan.recipes[problem.operation as usize];
        if let Some(recipe) = chosen.get() {
            return Ok(recipe);
        }
        let choice = self.kernels.learned.choice(problem);
        let recipe = match choice.and_then(|choice| planner::recall(problem, &self.target(), &choice)) {
            Some(recipe) => recipe,
            None if plan.effort() == Effort::Measure && !problem.is_empty => self.measure(problem)?,
            None => self.estimate(problem)?,
        };
        self.kernels.back_end.log().write(Level::Info, format_args!("{:?}: {recipe}", problem.operation));
        Ok(chosen.get_or_init(|| recipe))
    }

    /// The cost model's choice. If the driver reports that it spills, the choice among those that need fewer registers.
    fn estimate(&self, problem: &Problem) -> Result<Recipe> {
        let mut target = self.target();
        let first = planner::estimate(problem, &target)?;
        if target.family.spills != Spills::Reported || problem.is_empty {
            return Ok(first);
        }
        let mut recipe = first.clone();
        for _ in 0..MOST_TRIES {
            let passes = Passes::new(problem, &recipe, &Variant::usual(problem.operation).settled(problem), &target);
            let Some(spilling) = self.spilling(&passes)? else { return Ok(recipe) };
            self.kernels.back_end.log().write(Level::Info, format_args!("the driver reports a spill in {recipe}"));
            target = Arc::new(target.having_spilled(spilling.threads(), spilling.live_registers()));
            recipe = planner::estimate(problem, &target)?;
        }
        Ok(first)
    }

    /// The kernels stay in the cache, so a recipe that is kept compiles once.
    fn spilling<'a>(&self, passes: &'a Passes) -> Result<Option<Module<'a>>> {
        for (module, kernel) in passes.modules().zip(self.compile(passes)?) {
            if self.kernels.back_end.statistics(&kernel.code)?.spills() > Some(0) {
                return Ok(Some(kernel::compile(module)));
            }
        }
        Ok(None)
    }

    fn compile(&self, passes: &Passes) -> Result<Vec<Arc<Kernel>>> {
        self.kernels.generated(&Vec::from_iter(passes.modules()), &|table, precision| self.long_table(table, precision))
    }

    /// The scratch for the whole batch at once, with any copy of the input.
    pub fn scratch_bytes(&self, plan: &Plan, problem: &Problem, in_place: bool) -> Result<u64> {
        if problem.is_empty {
            return Ok(0);
        }
        let in_place = in_place && problem.operand(INPUT).is_read;
        let variant = Variant { in_place, ..Variant::usual(problem.operation) }.settled(problem);
        let input_copy = match in_place && !variant.in_place {
            true => Workspace::stand_in_footprint(problem.operand(INPUT).layout.span_bytes()),
            false => 0,
        };
        let passes = self.passes(plan, &variant)?;
        let ledger = u64::from(self.kernels.back_end.counts_ledger_as_scratch()) * passes.ledger_bytes(problem.batch());
        Ok(input_copy
            + ledger.next_multiple_of(VECTOR_BYTES)
            + Workspace::footprint(passes.scratch_bytes(problem.batch())))
    }

    /// For the whole batch, out of place.
    pub fn estimated_us(&self, plan: &Plan, problem: &Problem) -> Result<f64> {
        if problem.is_empty {
            return Ok(0.0);
        }
        let time = |dispatch: &Dispatch| dispatch.groups(problem.batch()) as f64 * dispatch.us_per_group;
        let passes = self.passes(plan, &Variant::usual(problem.operation).settled(problem))?;
        Ok(passes.list.iter().map(time).sum())
    }

    pub fn import(&self, blob: &[u8]) -> Result<()> {
        self.kernels.learned.import(blob, &self.target()).map(|target| self.retarget(target))
    }

    pub fn clear(&self) {
        self.plans.lock().clear();
        self.kernels.clear();
    }

    pub(super) fn executable(&self, plan: &Plan, variant: &Variant) -> Result<Arc<Executable>> {
        if let Some(executable) = plan.executables.lock().get(variant) {
            return Ok(executable.clone());
        }
        let executable = Arc::new(match general(plan, variant)? {
            Some(general) => self.bind(general, variant, plan.descriptor().precision.working())?,
            None => {
                let passes = Arc::new(self.passes(plan, variant)?);
                ensure!(passes.most_items() > 0, Unsupported, "one item of the batch needs 2^31 workgroups or more");
                Executable { kernels: self.compile(&passes)?, passes, binding: None }
            }
        });
        let executable = plan.executables.lock().entry(*variant).or_insert(executable).clone();
        self.weigh_again(plan);
        Ok(executable)
    }

    /// For a plan that has come to keep more tables alive.
    pub(super) fn weigh_again(&self, plan: &Plan) {
        self.plans.lock().weigh_again(&plan.key);
    }

    /// A plan of the library's own, with nothing compiled yet.
    fn own_plan(&self, descriptor: Descriptor) -> Result<Arc<Plan>> {
        self.plan(descriptor, Effort::Estimate, |_| Ok(Vec::new()))
    }

    /// The general plan's passes, with the tables and the sizes of one problem.
    fn bind(&self, general: General, variant: &Variant, precision: Precision) -> Result<Executable> {
        let General { descriptor, scalars, tables, sizes } = general;
        let own = self.own_plan(descriptor)?;
        let Executable { passes, kernels, .. } = &*self.executable(&own, &variant.as_general())?;
        let on_device = |table, precision| self.compute_table(table, precision);
        let computed = self.kernels.tables(&tables.map(|(_, table)| table), (precision, true), &on_device)?;
        let tables = tables.iter().map(|(id, _)| *id).zip(computed).collect();
        let uniforms = own.problem(Operation::Convolve)?.formulas.uniforms.evaluate(&scalars, &[]);
        Ok(Executable {
            passes: passes.clone(),
            kernels: kernels.clone(),
            binding: Some(Binding { tables, sizes, uniforms }),
        })
    }

    pub(super) fn long_table(&self, table: Table, precision: Precision) -> Result<Option<Arc<dyn Constants>>> {
        if table.entries() < LONG_TABLE { Ok(None) } else { self.compute_table(table, precision) }
    }

    /// None if the device lacks f64, or if the table's numbers in f64 would take half of its memory.
    fn compute_table(&self, table: Table, precision: Precision) -> Result<Option<Arc<dyn Constants>>> {
        let (device, entry_bytes) = (self.kernels.back_end.properties(), table.entry_bytes(precision));
        let has_room = 2 * table.entries() * table.entry_bytes(Precision::F64) <= device.memory_bytes;
        let jobs = table_jobs(table, precision).filter(|_| device.features.has(Feature::Float64) && has_room);
        let Some(jobs) = jobs else { return Ok(None) };
        let plans = jobs.iter().map(|job| self.own_plan(job.descriptor.clone())).collect::<Result<Vec<_>>>()?;
        let work = jobs.iter().zip(&plans).map(|(job, plan)| {
            let problem = plan.problem(Operation::Forward)?;
            let variant = Variant { in_place: true, ..Variant::usual(Operation::Forward) }.settled(problem);
            let settings = Settings { scalars: job.scalars[..].into(), ..Settings::default() };
            let (items, offset) = (job.items, job.first * entry_bytes);
            Ok(TableWork { problem, executable: self.executable(plan, &variant)?, settings, items, offset })
        });
        self.kernels.back_end.compute_table(table.entries() * entry_bytes, &work.collect::<Result<Vec<_>>>()?).map(Some)
    }

    /// Leaves the cache alone.
    pub(super) fn new_plan(&self, key: Key) -> Result<Arc<Plan>> {
        let (precision, device) = (key.0.precision, self.kernels.back_end.properties());
        let plan = Plan::new(key, &self.target())?;
        let needs = [
            (
                Precision::F64,
                Feature::Float64,
                "f64",
                "a formula or a format needs f64",
                Problem::computes_in_f64 as fn(&_) -> _,
            ),
            (
                Precision::F16,
                Feature::Storage16,
                "16-bit storage",
                "a format is KFFT_FORMAT_F16",
                Problem::converts_f16,
            ),
        ];
        for (needing, feature, name, cause, is_needed) in needs {
            let cause = if precision == needing { format!("precision is {precision:?}") } else { cause.into() };
            let is_supported = device.features.has(feature) || !plan.problems().any(is_needed);
            ensure!(is_supported, Unsupported, "{cause}, but {} has no {name}", device.name);
        }
        Ok(Arc::new(plan))
    }

    fn prepare(&self, plan: &Plan, variants: &[Variant]) -> Result<()> {
        let mut missing = Vec::new();
        for variant in variants {
            let problem = plan.problem(variant.operation)?;
            let variant = variant.settled(problem);
            if !problem.is_empty && !plan.executables.lock().contains_key(&variant) {
                missing.push(variant);
            }
            // Measurements must not disturb each other.
            if plan.effort() == Effort::Measure {
                self.recipe(plan, problem)?;
            }
        }
        map_parallel(missing, |variant| self.executable(plan, &variant)).map(drop)
    }

    pub(super) fn passes(&self, plan: &Plan, variant: &Variant) -> Result<Passes> {
        if let Some(general) = general(plan, variant)? {
            return self.passes(&*self.own_plan(general.descriptor)?, &variant.as_general());
        }
        let problem = plan.problem(variant.operation)?;
        Ok(Passes::new(problem, self.recipe(plan, problem)?, variant, &self.target()))
    }

    /// Without the memory to measure in, the cost model decides after all.
    fn measure(&self, problem: &Problem) -> Result<Recipe> {
        match measure::fastest(
            (&self.kernels, &|table, precision| self.long_table(table, precision)),
            &self.target(),
            problem,
        ) {
            Err(failure) if failure.is_out_of_memory() => Ok(planner::estimate(problem, &self.target())?),
            outcome => outcome.inspect(|fastest| {
                self.kernels.learned.remember_choice(problem, fastest.to_string());
                // As for an import.
                self.plans.lock().clear();
            }),
        }
    }
}

/// General kernels take no window.
fn general(plan: &Plan, variant: &Variant) -> Result<Option<General>> {
    Ok(plan.general(plan.problem(variant.operation)?).filter(|_| variant.optional == OperandSet::default()))
}
