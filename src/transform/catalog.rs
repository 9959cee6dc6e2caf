//! A device's plans, each made once and shared.

use std::sync::Arc;

use parking_lot::Mutex;

use super::cache::Cache;
use super::job::Job;
use super::kernels::Kernels;
use super::plan::{Effort, Key, Plan};
use super::planner::{Machine, Variant};
use super::problem::Problem;
use super::request::Request;
use crate::error::{Result, ensure};
use crate::kernel::Precision;
use crate::queue::Engine;
use crate::vulkan::Feature;

/// What the tables of released plans may occupy: this part of the device's memory within these bounds, and only the
/// lower bound once memory runs out.
const SHARE_OF_MEMORY: u64 = 4;
const CACHED_TABLE_BYTES: (u64, u64) = (256 << 20, 2 << 30);

pub struct Catalog {
    pub(super) engine: Arc<Engine>,
    pub(super) machine: Machine,
    plans: Mutex<Cache<Key, Arc<Plan>>>,
    pub kernels: Kernels,
}

impl Catalog {
    pub fn new(engine: &Arc<Engine>, machine: Machine, entries: usize) -> Arc<Self> {
        let (least, most) = CACHED_TABLE_BYTES;
        let bytes = (engine.gpu.properties.memory_bytes / SHARE_OF_MEMORY).clamp(least, most);
        let (plans, kernels) = (Cache::new(entries, bytes).into(), Kernels::new(engine, entries, bytes));
        let catalog = Arc::new(Self { engine: engine.clone(), machine, plans, kernels });
        let weak = Arc::downgrade(&catalog);
        engine.when_memory_runs_out(move || {
            if let Some(catalog) = weak.upgrade() {
                catalog.plans.lock().shrink_to(least);
                catalog.kernels.shrink_to(least);
            }
        });
        catalog
    }

    /// A plan, with the variants that `to_prepare` names ready to run.
    pub fn plan(
        &self,
        request: Request,
        effort: Effort,
        to_prepare: impl FnOnce(&Problem) -> Result<Vec<Variant>>,
    ) -> Result<Arc<Plan>> {
        self.engine.gpu.ensure_alive()?;
        let key = (request, effort);
        let cached = self.plans.lock().get(&key);
        let plan = cached.clone().map_or_else(|| self.new_plan(Arc::new(key)), Ok)?;
        plan.prepare(self, &to_prepare(&plan.problem)?)?;
        Ok(cached.unwrap_or_else(|| self.plans.lock().insert(plan.key.clone(), plan)))
    }

    /// To be called when a plan has compiled more.
    pub(super) fn weigh_again(&self, plan: &Plan) {
        self.plans.lock().weigh_again(&plan.key);
    }

    fn new_plan(&self, key: Key) -> Result<Arc<Plan>> {
        let (problem, device) = (Problem::new(&key.0)?, &self.engine.gpu.properties);
        let (supported, name) = match problem.precision {
            Precision::F16 => (device.features.has(Feature::Storage16), "16-bit storage"),
            Precision::F32 => (true, ""),
            Precision::F64 => (device.features.has(Feature::Float64), "f64"),
        };
        ensure!(supported, Unsupported, "precision is {:?}, but {} has no {name}", problem.precision, device.name);
        Plan::new(key, problem).map(Arc::new)
    }

    /// Cached plans were chosen without these records, so later requests plan anew.
    pub fn import(&self, blob: &[u8]) -> Result<()> {
        self.kernels.learned.import(blob).map(|()| self.plans.lock().clear())
    }

    /// As for an import.
    pub(super) fn remember_choice(&self, job: &Job, choice: String) {
        self.kernels.learned.remember_choice(job, choice);
        self.plans.lock().clear();
    }

    pub fn clear(&self) {
        self.plans.lock().clear();
        self.kernels.clear();
    }
}
