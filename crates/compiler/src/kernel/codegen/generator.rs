//! The state of a kernel's generation. The other files of this folder each add methods to [`Generator`].

use smallvec::SmallVec;

use crate::kernel::ir::{Complex, Id, Index, Program, Truth};
use crate::kernel::link::ModuleSpec;
use crate::kernel::spec::{Extents, KernelSpec, Order, Step};
use crate::kernel::tables::TableSet;
use crate::problem::{INPUT, OperandId, Slot};

/// Coordinates in the whole array, as expressions of the thread and the workgroup.
#[derive(Clone)]
pub struct Point {
    pub at: SmallVec<[Index; 4]>,
    /// Whether the thread has work. One that has none repeats a neighbour's, and stores nothing.
    pub busy: Truth,
    /// Whether the point exists. One that does not reads as zero and is not stored.
    pub exists: Truth,
}

impl Point {
    pub fn moved(&self, slot: Slot, to: Index) -> Self {
        let mut moved = self.clone();
        moved.at[slot] = to;
        moved
    }
}

/// A value in a register of each thread, and the point that it belongs to.
#[derive(Clone)]
pub struct Fragment {
    pub point: Point,
    pub value: Complex,
}

/// What one point has in registers, of any types.
pub type Values = SmallVec<[Id; 2]>;

/// For Rader's algorithm. The zeroth point of each line bypasses the convolution, in the thread that holds the
/// convolution's bin 0.
#[derive(Default)]
pub struct ZerothPoints {
    pub prime: u64,
    pub points: Vec<Point>,
    pub inputs: Vec<Complex>,
    pub outputs: Vec<Fragment>,
}

/// A tile in registers.
pub struct Held {
    pub fragments: Vec<Fragment>,
    pub extents: Extents,
    pub order: Order,
}

/// The coordinates of a tile's first point.
pub type Origin = SmallVec<[Index; 4]>;

/// Where a leg finds its input, or leaves its result.
#[derive(Clone, Copy)]
pub enum End<'a> {
    Memory,
    /// Likewise, while a relay needs the cache for its parcels.
    Streamed,
    /// In the memory after this leg of a relay.
    Relayed(usize),
    /// In the inboxes of this leg of a cluster.
    Inbox(&'a ModuleSpec, usize),
}

pub struct Generator<'a> {
    pub spec: &'a KernelSpec,
    pub program: Program,
    pub tables: TableSet,
    pub origin: Origin,
    pub ends: [End<'a>; 2],
    pub extents: Extents,
    /// None until the first gather.
    pub held: Option<Held>,
    /// The steps that the next gather must go back through.
    pub reads: Vec<&'a Step>,
    /// Some thread may still be reading shared memory.
    pub shared_in_use: bool,
    pub registers: usize,
    pub needs_fences: bool,
    /// Whether the next exchange also orders device memory.
    pub fences_loads: bool,
    /// A mark after the last read of shared memory so far.
    pub shared_is_free: Id,
    pub rader: ZerothPoints,
    /// Where no point lies beyond the end of a slot. With None, each access finds that out for itself.
    pub is_inside: Option<Truth>,
}

impl<'a> Generator<'a> {
    pub fn end_of(&self, operand: OperandId) -> End<'a> {
        let side = [INPUT, self.spec.edges.target].iter().position(|&end| end == operand);
        side.map_or(End::Memory, |side| self.ends[side])
    }

    pub fn take_fragments(&mut self) -> Vec<Fragment> {
        assert!(self.reads.is_empty(), "a read must be followed by a step that gathers");
        std::mem::take(&mut self.held.as_mut().expect("a kernel gathers before it writes").fragments)
    }
}
