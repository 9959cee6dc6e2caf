//! A device's compiled kernels, the library's and the caller's, and their large tables: each made once and shared.

use std::sync::{Arc, OnceLock};

use kestrelfft_compiler::Precision;
use kestrelfft_compiler::kernel::{self, Host, Module, ModuleSpec, Table};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::back_end::BackEnd;
use super::cache::{Cache, Weigh, Weight};
use super::compiled::{Code, Constants, Kernel, SharedTable, TableSlot};
use super::learned::Learned;
use crate::error::{Error, Result, try_vec};
use crate::log::Level;
use crate::memory::ALIGNMENT;
use crate::threads::map_parallel;
use crate::user_kernel::{Source, UserKernel};
use crate::vulkan::Gpu;
use crate::weak_map::WeakMap;

/// Gives a table that the device has computed, or None if that is left to the host.
pub type OnDevice<'a> = &'a (dyn Fn(Table, Precision) -> Result<Option<Arc<dyn Constants>>> + Sync);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Generated(Arc<ModuleSpec>),
    Supplied(Arc<Source>),
}

#[derive(Clone)]
enum Cached {
    Generated(Arc<Kernel>),
    /// With the size of its module, which the key holds.
    Supplied(Arc<UserKernel>, u64),
}

impl Weigh for Cached {
    fn weights(&self) -> Vec<Weight> {
        match self {
            Self::Generated(built) => built.weights(),
            Self::Supplied(kernel, bytes) => vec![Weight { id: Arc::as_ptr(kernel).addr(), bytes: *bytes }],
        }
    }
}

/// Where tables are computed.
struct AllCores;

impl Host for AllCores {
    type Error = Error;

    fn reserve<T>(&self, count: usize, purpose: &str) -> Result<Vec<T>> {
        try_vec(count, purpose)
    }

    fn for_each<I: Send>(&self, items: Vec<I>, work: impl Fn(I) -> Result<()> + Sync) -> Result<()> {
        map_parallel(items, work).map(drop)
    }
}

pub struct Kernels {
    cache: Mutex<Cache<Key, Cached>>,
    /// A general plan's are kept apart, since the device and the host round differently.
    tables: Mutex<WeakMap<(Table, Precision, bool), TableSlot>>,
    pub(super) learned: Learned,
    pub(super) back_end: Box<dyn BackEnd>,
}

impl Kernels {
    pub(super) fn new(back_end: Box<dyn BackEnd>, entries: usize, bytes: u64) -> Self {
        let (learned, cache) = (Learned::new(back_end.key_prefixes()), Cache::new(entries, bytes).into());
        Self { cache, tables: Mutex::default(), learned, back_end }
    }

    pub fn supplied(&self, gpu: &Arc<Gpu>, source: Source) -> Result<Arc<UserKernel>> {
        gpu.ensure_alive()?;
        let source = Arc::new(source);
        let compile =
            || Ok(Cached::Supplied(Arc::new(UserKernel::compile(gpu, &source)?), 4 * source.code.len() as u64));
        match self.find_or(Key::Supplied(source.clone()), compile)? {
            Cached::Supplied(kernel, _) => Ok(kernel),
            Cached::Generated(_) => unreachable!("a key has a value of its kind"),
        }
    }

    /// Compiles those that are not cached, in parallel.
    pub(super) fn generated(&self, specs: &[&ModuleSpec], on_device: OnDevice) -> Result<Vec<Arc<Kernel>>> {
        let key = |spec: &ModuleSpec| Key::Generated(Arc::new(spec.clone()));
        let mut found: FxHashMap<_, _> = specs.iter().map(|&spec| (spec, self.cache.lock().get(&key(spec)))).collect();
        let missing = found.iter_mut().filter(|(_, kernel)| kernel.is_none()).collect();
        map_parallel(missing, |(&spec, kernel): (&&ModuleSpec, &mut Option<_>)| {
            *kernel = Some(self.find_or(key(spec), || Ok(Cached::Generated(Arc::new(self.build(spec, on_device)?))))?);
            Ok(())
        })?;
        let kernel = |spec: &&ModuleSpec| match &found[spec] {
            Some(Cached::Generated(kernel)) => kernel.clone(),
            _ => unreachable!("a key has a value of its kind"),
        };
        Ok(specs.iter().map(kernel).collect())
    }

    /// As [`Kernel::table_bytes`], without asking the driver to compile.
    pub(super) fn table_bytes(&self, spec: &ModuleSpec) -> u64 {
        let cached = self.cache.lock().get(&Key::Generated(Arc::new(spec.clone())));
        match cached {
            Some(Cached::Generated(kernel)) => kernel.table_bytes,
            _ => table_bytes(&kernel::compile(spec)),
        }
    }

    fn find_or(&self, key: Key, make: impl FnOnce() -> Result<Cached>) -> Result<Cached> {
        let found = self.cache.lock().get(&key);
        if let Some(found) = found {
            return Ok(found);
        }
        let made = make()?;
        let kept = self.cache.lock().insert(key, made);
        self.back_end.collect().map(|()| kept)
    }

    /// Leaves the cache alone.
    pub(super) fn build(&self, spec: &ModuleSpec, on_device: OnDevice) -> Result<Kernel> {
        let module = kernel::compile(spec);
        let memory = self.back_end.upload_table(&module.tables.own_bytes(&AllCores)?)?;
        let shared = self.tables(&module.tables.shared, (module.tables.precision, false), on_device)?;
        let tables = [SharedTable { memory, _slot: None }].into_iter().chain(shared).collect();
        Ok(Kernel {
            code: self.load(&module)?,
            parameters: module.parameters().clone(),
            tables,
            table_bytes: table_bytes(&module),
            record: OnceLock::new(),
        })
    }

    /// Computes those that nothing else holds.
    pub(super) fn tables(
        &self,
        wanted: &[Table],
        (precision, is_general): (Precision, bool),
        on_device: OnDevice,
    ) -> Result<Vec<SharedTable>> {
        let slot = |&table: &Table| self.tables.lock().get_or_insert((table, precision, is_general), Arc::default);
        let (slots, back_end) = (Vec::from_iter(wanted.iter().map(slot)), &self.back_end);
        // The largest take gigabytes, and the host minutes, so first see whether the device could hold them.
        let unfilled = wanted.iter().zip(&slots).filter(|(_, slot)| slot.try_lock().is_some_and(|slot| slot.is_none()));
        back_end.probe_tables(unfilled.map(|(table, _)| table.entries() * table.entry_bytes(precision)).sum())?;
        let fill = |(&table, slot): (&Table, Arc<TableSlot>)| {
            let memory = match &mut *slot.lock() {
                Some(filled) => filled.clone(),
                empty => {
                    back_end.log().write(Level::Info, format_args!("computing a table of {} entries", table.entries()));
                    let on_host = || back_end.upload_table(&table.bytes(precision, &AllCores)?);
                    empty.insert(on_device(table, precision)?.map_or_else(on_host, Ok)?).clone()
                }
            };
            Ok(SharedTable { memory, _slot: Some(slot) })
        };
        wanted.iter().zip(slots).map(fill).collect()
    }

    /// All that was learned, with the driver's code for the cached kernels.
    pub fn export(&self) -> Result<Vec<u8>> {
        let generated = self.cache.lock().entries().into_iter().filter_map(|entry| match entry {
            (Key::Generated(spec), Cached::Generated(built)) => Some((spec, built)),
            _ => None,
        });
        let records = map_parallel(generated.collect(), |(spec, built)| {
            if built.record.get().is_none() {
                let module = kernel::compile(&spec);
                let source = self.back_end.emit(&module);
                let key = self.learned.code_key(&source);
                let code = self.learned.find(&key).map_or_else(|| self.back_end.machine_code(&module, &source), Ok)?;
                built.record.get_or_init(|| (key, code));
            }
            Ok(built.record.get().cloned())
        })?;
        self.learned.export(records.into_iter().flatten())
    }

    pub(super) fn clear(&self) {
        self.cache.lock().clear();
    }

    pub(super) fn shrink_to(&self, bytes: u64) {
        self.cache.lock().shrink_to(bytes);
    }

    pub(super) fn load(&self, module: &Module) -> Result<Code> {
        let source = self.back_end.emit(module);
        let saved = self.learned.find(&self.learned.code_key(&source));
        let verb = if saved.is_some() { "loading" } else { "compiling" };
        self.back_end.log().write(Level::Info, format_args!("{verb} a kernel of {} bytes", source.len()));
        self.back_end.load(module, &source, saved.as_deref())
    }
}

fn table_bytes(module: &Module) -> u64 {
    module.tables.sizes().into_iter().map(|bytes| bytes.next_multiple_of(ALIGNMENT)).sum()
}
