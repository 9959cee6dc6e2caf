//! What plans need of whatever runs their kernels: Vulkan or CUDA.

use std::sync::Arc;

use kestrelfft_compiler::kernel::Module;
use kestrelfft_compiler::problem::Problem;

use super::arguments::{Argument, Arguments, Settings};
use super::compiled::{Code, Constants, Executable, Run};
use super::statistics::Statistics;
use crate::error::Result;
use crate::log::Log;
use crate::vulkan::Properties;

/// How the keys of a tuning blob begin. `docs/tuning.md` defines them.
pub struct KeyPrefixes {
    /// Names the model of GPU.
    pub choice: String,
    /// Names the driver too.
    pub code: String,
}

/// An execution whose input and output are both a part of a table.
pub struct TableWork<'a> {
    pub problem: &'a Problem,
    pub executable: Arc<Executable>,
    pub settings: Settings,
    pub items: u64,
    /// In bytes.
    pub offset: u64,
}

impl TableWork<'_> {
    /// `take` gives memory of a size that is not 0.
    pub fn arguments<M: Clone>(&self, part: M, mut take: impl FnMut(u64) -> Result<M>) -> Result<Arguments<M>> {
        let ends = [(); 2].map(|()| Some(Argument { memory: part.clone(), first_element: 0 }));
        let ([first, second], ledger) =
            (self.executable.passes.scratch_bytes(self.items), self.executable.passes.ledger_bytes(self.items));
        let [first, second, ledger] = [first, second, ledger].map(|bytes| (bytes > 0).then(|| take(bytes)).transpose());
        let arguments = Arguments::new(self.problem, ends.into_iter().collect(), &self.settings);
        Ok(Arguments { scratch: [first?, second?], ledger: ledger?, ..arguments })
    }
}

pub trait BackEnd: Send + Sync {
    fn properties(&self) -> &Properties;
    fn log(&self) -> &Log;
    fn key_prefixes(&self) -> KeyPrefixes;
    fn ensure_alive(&self) -> Result<()>;
    /// Whether a relay's ledger is a part of the scratch that callers are told of, and may give.
    fn counts_ledger_as_scratch(&self) -> bool;
    /// `shrink_caches` releases tables that only caches keep.
    fn when_memory_runs_out(&self, shrink_caches: Box<dyn Fn() + Send + Sync>);

    /// The module in the language that the driver compiles.
    fn emit(&self, module: &Module) -> Vec<u8>;
    /// The driver's code for what `emit` gave, to be saved.
    fn machine_code(&self, module: &Module, source: &[u8]) -> Result<Vec<u8>>;
    /// Compiles `source`, unless `saved` has its machine code.
    fn load(&self, module: &Module, source: &[u8], saved: Option<&[u8]>) -> Result<Code>;
    /// Of a module that `has_statistics`.
    fn statistics(&self, code: &Code) -> Result<Statistics>;
    /// Frees what is left of kernels that were dropped.
    fn collect(&self) -> Result<()>;

    /// Fails if tables of this size could not be had.
    fn probe_tables(&self, bytes: u64) -> Result<()>;
    fn upload_table(&self, bytes: &[u8]) -> Result<Arc<dyn Constants>>;
    /// A table of this size, as the `jobs` leave it.
    fn compute_table(&self, bytes: u64, jobs: &[TableWork]) -> Result<Arc<dyn Constants>>;

    /// Memory of these sizes, full of copies of `noise`, to time the problem's kernels on.
    fn test_bed<'a>(
        &'a self,
        problem: &'a Problem,
        sizes: &Arguments<u64>,
        noise: &[u8],
    ) -> Result<Box<dyn TestBed + 'a>>;
}

pub trait TestBed {
    /// The GPU's microseconds for all the repeats of a run.
    fn run(&self, run: Run, repeats: usize) -> Result<f64>;
}
