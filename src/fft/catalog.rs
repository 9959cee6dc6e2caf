//! A device's plans, each made once and shared.

use std::sync::Arc;

use parking_lot::Mutex;

use super::cache::Cache;
use super::job::Job;
use super::kernels::{CACHED_TABLE_BYTES, Kernels};
use super::plan::{Effort, Plan};
use super::planner::{Machine, Variant};
use super::problem::Problem;
use super::request::Request;
use crate::error::{Result, ensure};
use crate::kernel::Precision;
use crate::queue::Engine;
use crate::vulkan::Feature;

/// Boxed, since a request takes most of a kilobyte and the table has up to four slots for each entry.
type PlanKey = Box<(Request, Effort)>;

pub struct Catalog {
    pub(super) engine: Arc<Engine>,
    pub(super) machine: Machine,
    plans: Mutex<Cache<PlanKey, Arc<Plan>>>,
    pub kernels: Kernels,
}

impl Catalog {
    pub fn new(engine: &Arc<Engine>, entries: usize) -> Self {
        Self {
            engine: engine.clone(),
            machine: Machine::new(&engine.gpu.properties),
            plans: Cache::new(entries, CACHED_TABLE_BYTES).into(),
            kernels: Kernels::new(engine, entries),
        }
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
        let plan = cached.clone().map_or_else(|| self.new_plan(&key.0, effort), Ok)?;
        plan.prepare(self, &to_prepare(&plan.problem)?)?;
        Ok(cached.unwrap_or_else(|| self.plans.lock().insert(Box::new(key), plan)))
    }

    fn new_plan(&self, request: &Request, effort: Effort) -> Result<Arc<Plan>> {
        let (problem, device) = (Problem::new(request)?, &self.engine.gpu.properties);
        let (supported, name) = match problem.precision {
            Precision::F16 => (device.features.has(Feature::Storage16), "16-bit storage"),
            Precision::F32 => (true, ""),
            Precision::F64 => (device.features.has(Feature::Float64), "f64"),
        };
        ensure!(supported, Unsupported, "precision is {:?}, but {} has no {name}", problem.precision, device.name);
        Plan::new(problem, effort).map(Arc::new)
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
