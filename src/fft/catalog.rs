//! A device's plans, kernels and large tables, each made once and shared.

use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::cache::{Cache, Weigh};
use super::job::Job;
use super::plan::{Effort, Plan};
use super::planner::{Machine, Variant};
use super::problem::{Problem, Request};
use super::tuning::{Records, checksum};
use crate::error::{Result, ensure};
use crate::kernel::{self, KernelSpec, Precision, Table};
use crate::log::Level;
use crate::memory::Buffer;
use crate::queue::Engine;
use crate::threads::map_parallel;
use crate::vulkan::Pipeline;

/// What the tables of released plans may occupy.
const CACHED_TABLE_BYTES: u64 = 256 << 20;

/// Filled by the first kernel that needs it, while the others wait.
type SharedTable = Mutex<Option<Buffer>>;

pub struct Kernel {
    pub pipeline: Arc<Pipeline>,
    /// In the order of their addresses among the push constants. The first may be empty.
    pub tables: Vec<Buffer>,
    /// The driver's code as a tuning record, from the first export on.
    code: OnceLock<(Vec<u8>, Vec<u8>)>,
    _shared: Vec<Arc<SharedTable>>,
}

impl Weigh for Arc<Kernel> {
    fn bytes(&self) -> u64 {
        self.tables.iter().map(Buffer::len).sum()
    }
}

pub struct Catalog {
    pub(super) engine: Arc<Engine>,
    pub(super) machine: Machine,
    plans: Mutex<Cache<(Request, Effort), Arc<Plan>>>,
    kernels: Mutex<Cache<KernelSpec, Arc<Kernel>>>,
    tables: Mutex<FxHashMap<(Table, Precision), Weak<SharedTable>>>,
    /// Measured or imported.
    records: Mutex<Records>,
}

impl Catalog {
    pub fn new(engine: &Arc<Engine>, entries: usize) -> Self {
        Self {
            engine: engine.clone(),
            machine: Machine::new(&engine.gpu.properties),
            plans: Cache::new(entries, CACHED_TABLE_BYTES).into(),
            kernels: Cache::new(entries, CACHED_TABLE_BYTES).into(),
            tables: Mutex::default(),
            records: Mutex::default(),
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
        Ok(cached.unwrap_or_else(|| self.plans.lock().insert(key, plan)))
    }

    fn new_plan(&self, request: &Request, effort: Effort) -> Result<Arc<Plan>> {
        let (problem, device) = (Problem::new(request)?, &self.engine.gpu.properties);
        let (supported, name) = match problem.precision {
            Precision::F16 => (device.f16_storage, "16-bit storage"),
            Precision::F32 => (true, ""),
            Precision::F64 => (device.f64, "f64"),
        };
        ensure!(supported, Unsupported, "precision is {:?}, but {} has no {name}", problem.precision, device.name);
        Plan::new(problem, effort).map(Arc::new)
    }

    pub fn export(&self) -> Result<Vec<u8>> {
        let mut records = self.records.lock().clone();
        let kernels = self.kernels.lock().entries();
        let code = map_parallel(kernels, |(spec, kernel)| {
            if kernel.code.get().is_none() {
                let words = kernel::compile(&spec).words;
                let key = self.code_key(&words);
                let code = records.0.get(&key).cloned().map_or_else(|| Pipeline::code(&self.engine.gpu, &words), Ok)?;
                kernel.code.get_or_init(|| (key, code));
            }
            Ok(kernel.code.get().cloned())
        })?;
        records.0.extend(code.into_iter().flatten());
        records.encode()
    }

    pub fn import(&self, blob: &[u8]) -> Result<()> {
        Records::decode(blob).map(|records| self.learn(records))
    }

    /// The strategy that was measured for `job` on this model of GPU, as it prints.
    pub(super) fn choice(&self, job: &Job) -> Option<String> {
        String::from_utf8(self.records.lock().0.get(&self.choice_key(job))?.clone()).ok()
    }

    pub(super) fn remember_choice(&self, job: &Job, choice: String) {
        self.learn(Records([(self.choice_key(job), choice.into())].into()));
    }

    fn choice_key(&self, job: &Job) -> Vec<u8> {
        let device = &self.engine.gpu.properties;
        format!("choice {:x}:{:x} {job}", device.vendor_id, device.model_id).into()
    }

    /// Cached plans were chosen without these records, so later requests plan anew.
    fn learn(&self, records: Records) {
        self.records.lock().0.extend(records.0);
        self.plans.lock().clear();
    }

    pub fn clear(&self) {
        self.plans.lock().clear();
        self.kernels.lock().clear();
    }

    /// Compiles those that are not cached, in parallel.
    pub(super) fn kernels(&self, specs: &[&KernelSpec]) -> Result<Vec<Arc<Kernel>>> {
        let mut found: FxHashMap<_, _> = specs.iter().map(|&spec| (spec, self.kernels.lock().get(spec))).collect();
        let missing = found.iter_mut().filter(|(_, kernel)| kernel.is_none()).collect();
        map_parallel(missing, |(&spec, kernel): (&&KernelSpec, &mut Option<_>)| {
            let built = Arc::new(self.build(spec)?);
            *kernel = Some(self.kernels.lock().insert(spec.clone(), built));
            Ok(())
        })?;
        Ok(specs.iter().filter_map(|spec| found[spec].clone()).collect())
    }

    pub(super) fn build(&self, spec: &KernelSpec) -> Result<Kernel> {
        let module = kernel::compile(spec);
        let gpu = &self.engine.gpu;
        let saved = self.records.lock().0.get(&self.code_key(&module.words)).cloned();
        let verb = if saved.is_some() { "loading" } else { "compiling" };
        gpu.log().write(Level::Info, format_args!("{verb} a kernel of {} words", module.words.len()));
        let mut tables = vec![self.engine.upload_table(&module.tables.own_bytes()?)?];
        let shared: Vec<_> =
            module.tables.shared.iter().map(|&table| self.shared_table(table, spec.precision)).collect();
        // Computing the largest tables takes minutes and gigabytes, so first see whether the device could hold them.
        let unfilled = module
            .tables
            .shared
            .iter()
            .zip(&shared)
            .filter(|(_, slot)| slot.try_lock().is_some_and(|slot| slot.is_none()));
        self.engine.probe_tables(unfilled.map(|(table, _)| table.len() * table.entry_bytes(spec.precision)).sum())?;
        let pipeline = match saved {
            Some(code) => Pipeline::from_code(gpu, &module.words, &code)?,
            None => Pipeline::new(gpu, &module.words)?,
        };
        for (table, slot) in module.tables.shared.iter().zip(&shared) {
            let mut slot = slot.lock();
            if slot.is_none() {
                *slot = Some(self.engine.upload_table(&table.bytes(spec.precision)?)?);
            }
            tables.extend(slot.clone());
        }
        Ok(Kernel { pipeline: Arc::new(pipeline), tables, code: OnceLock::new(), _shared: shared })
    }

    fn code_key(&self, words: &[u32]) -> Vec<u8> {
        let device = &self.engine.gpu.properties;
        let (driver, module) =
            (u128::from_be_bytes(device.pipeline_uuid), checksum(words.iter().flat_map(|word| word.to_le_bytes())));
        format!("code {:x}:{:x} {driver:032x} {module:016x}", device.vendor_id, device.model_id).into()
    }

    fn shared_table(&self, table: Table, precision: Precision) -> Arc<SharedTable> {
        let mut tables = self.tables.lock();
        tables.retain(|_, table| table.strong_count() > 0);
        let shared = tables.get(&(table, precision)).and_then(Weak::upgrade).unwrap_or_default();
        tables.insert((table, precision), Arc::downgrade(&shared));
        shared
    }
}
