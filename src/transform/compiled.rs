//! Kernels and passes that are ready to run, under either back end.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use kestrelfft_compiler::kernel::{Parameters, Sizes};
use kestrelfft_compiler::planner::{Dispatch, Passes};
use kestrelfft_compiler::problem::OperandId;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::cache::{Weigh, Weight};

/// A module that the driver has compiled, in the back end's own type.
pub type Code = Arc<dyn Any + Send + Sync>;

/// Device memory that holds tables.
pub trait Constants: Any + Send + Sync {
    /// 0 if it is empty.
    fn address(&self) -> u64;
    fn weight(&self) -> Weight;
}

/// Filled by the first who needs it, while the others wait.
pub type TableSlot = Mutex<Option<Arc<dyn Constants>>>;

/// Others find the table for as long as its slot lives.
#[derive(Clone)]
pub struct SharedTable {
    pub memory: Arc<dyn Constants>,
    pub _slot: Option<Arc<TableSlot>>,
}

pub struct Kernel {
    pub code: Code,
    pub parameters: Parameters,
    /// By their numbers among the arguments. The first may be empty.
    pub tables: Vec<SharedTable>,
    /// What they take in whole aligned buffers.
    pub table_bytes: u64,
    /// The driver's code as a tuning record, from the first export on.
    pub record: OnceLock<(Vec<u8>, Vec<u8>)>,
}

impl Weigh for Arc<Kernel> {
    fn weights(&self) -> Vec<Weight> {
        self.tables.iter().map(|table| table.memory.weight()).collect()
    }
}

/// The passes of one variant, and a compiled kernel for each of their modules.
pub struct Executable {
    pub passes: Arc<Passes>,
    pub kernels: Vec<Arc<Kernel>>,
    pub binding: Option<Binding>,
}

/// What makes a general plan's passes those of one problem.
pub struct Binding {
    pub tables: Vec<(OperandId, SharedTable)>,
    pub sizes: [(OperandId, Sizes); 3],
    pub uniforms: SmallVec<[u64; 8]>,
}

/// A dispatch with the kernels of its modules, on `items` of the batch from item `first` on.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub dispatch: &'a Dispatch,
    pub kernels: &'a [Arc<Kernel>],
    pub first: u64,
    pub items: u64,
}

impl Executable {
    /// In order, over one slice of the batch.
    pub fn runs(&self, first: u64, items: u64) -> impl Iterator<Item = Run<'_>> {
        let mut rest = &self.kernels[..];
        self.passes.list.iter().map(move |dispatch| {
            let kernels = rest.split_off(..dispatch.modules.len()).expect("each module has a kernel");
            Run { dispatch, kernels, first, items }
        })
    }

    pub fn weights(&self) -> impl Iterator<Item = Weight> {
        let bound = self.binding.iter().flat_map(|binding| &binding.tables).map(|(_, table)| table.memory.weight());
        self.kernels.iter().flat_map(Weigh::weights).chain(bound)
    }
}
