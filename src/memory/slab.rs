//! A block of memory with its history, and byte ranges of it.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::history::{History, Use, Uses};
use crate::vulkan::Block;

pub struct Slab {
    /// Another API's mapping of the block, which goes first.
    pub alias: OnceLock<Box<dyn Any + Send + Sync>>,
    pub block: Block,
    /// The application has its Vulkan handle, and may order its own work on it by barriers, which the host cannot
    /// follow.
    pub is_lent: AtomicBool,
    history: Mutex<History>,
}

impl Slab {
    pub fn new(block: Block) -> Arc<Self> {
        Arc::new(Self { alias: OnceLock::new(), block, is_lent: false.into(), history: Mutex::default() })
    }

    pub fn whole(self: Arc<Self>) -> Region {
        Region { start: 0, len: self.block.len(), slab: self }
    }
}

/// Keeps its memory allocated, but not reserved: that takes a `Buffer`.
#[derive(Clone)]
pub struct Region {
    pub slab: Arc<Slab>,
    pub start: u64,
    pub len: u64,
}

impl Region {
    pub fn slice(&self, offset: u64, len: u64) -> Self {
        assert!(offset + len <= self.len, "{offset}+{len} lies outside a region of {} bytes", self.len);
        Self { slab: self.slab.clone(), start: self.start + offset, len }
    }

    /// Splits off the ragged edges around a body of whole, aligned units. Each part comes with its offset.
    pub fn split_aligned(&self, unit: u64) -> (impl Iterator<Item = (u64, Self)>, Option<(u64, Self)>) {
        let head = (self.start.next_multiple_of(unit) - self.start).min(self.len);
        let body = (self.len - head) / unit * unit;
        let part = |offset: u64, len: u64| (len > 0).then(|| (offset, self.slice(offset, len)));
        ([part(0, head), part(head + body, self.len - head - body)].into_iter().flatten(), part(head, body))
    }

    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.len
    }

    pub fn block(&self) -> &Block {
        &self.slab.block
    }

    pub fn address(&self) -> u64 {
        self.block().address() + self.start
    }

    /// The least region that holds both, which are of one slab.
    pub fn hull(&self, other: &Region) -> Self {
        let start = self.start.min(other.start);
        Self { slab: self.slab.clone(), start, len: self.range().end.max(other.range().end) - start }
    }

    pub fn overlaps(&self, other: &Region) -> bool {
        Arc::ptr_eq(&self.slab, &other.slab) && self.start.max(other.start) < self.range().end.min(other.range().end)
    }

    /// Adds to `conflicts` the unfinished work that an access to the region must follow.
    pub fn collect_conflicts(&self, writing: bool, conflicts: &mut Uses) {
        self.slab.history.lock().collect_conflicts(self.range(), writing, conflicts);
    }

    pub fn conflicts(&self, writing: bool) -> Uses {
        let mut conflicts = Uses::default();
        self.collect_conflicts(writing, &mut conflicts);
        conflicts
    }

    /// The work that still touches the region.
    pub fn unfinished_uses(&self) -> Uses {
        self.slab.history.lock().unfinished_uses(self.range())
    }

    pub fn record(&self, writing: bool, by: &Use) {
        self.slab.history.lock().record(self.range(), writing, by);
    }
}
