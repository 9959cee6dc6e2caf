//! Buffers and views: a leased range, and which of its bytes have been written.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::intervals::Intervals;
use super::ledger::Lease;
use super::pool::Pool;
use super::slab::Region;
use crate::error::{Result, ensure};
use crate::vulkan::Location;

/// What bytes hold before anything writes them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    /// Zeros, stored only when somebody needs them.
    Zeros,
    /// Nothing that may be read.
    Uninitialized,
}

struct Allocation {
    pool: Arc<Pool>,
    /// None for an empty buffer.
    lease: Option<Lease>,
    contents: Contents,
    written: Mutex<Intervals<()>>,
    /// Its memory has been handed to a command.
    touched: AtomicBool,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(lease) = self.lease.take() {
            self.pool.release(lease, *self.touched.get_mut());
        }
    }
}

/// A range of an allocation. Clones and views share it.
#[derive(Clone)]
pub struct Buffer {
    allocation: Arc<Allocation>,
    offset: u64,
    len: u64,
    is_view: bool,
}

impl Buffer {
    #[inline]
    pub(super) fn new(pool: Arc<Pool>, lease: Option<Lease>, len: u64, contents: Contents) -> Self {
        let allocation =
            Arc::new(Allocation { pool, lease, contents, written: Mutex::default(), touched: false.into() });
        Self { allocation, offset: 0, len, is_view: false }
    }

    /// A view of `len` bytes at `offset`. `name` is what a refusal calls this buffer.
    pub fn view(&self, name: &str, offset: u64, len: u64) -> Result<Self> {
        ensure!(
            offset.checked_add(len).is_some_and(|end| end <= self.len),
            InvalidArgument,
            "{name} has {} bytes, too few for {len} bytes at offset {offset}",
            self.len
        );
        Ok(self.slice(offset, len))
    }

    /// A view of a range that is known to fit.
    pub fn slice(&self, offset: u64, len: u64) -> Self {
        assert!(offset + len <= self.len, "{offset}+{len} lies outside a buffer of {} bytes", self.len);
        Self { allocation: self.allocation.clone(), offset: self.offset + offset, len, is_view: true }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// From the start of the allocation.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn capacity(&self) -> u64 {
        self.allocation.lease.as_ref().filter(|_| !self.is_view).map_or(self.len, |lease| lease.region.len)
    }

    pub fn was_reused(&self) -> bool {
        self.allocation.lease.as_ref().is_some_and(|lease| lease.reused)
    }

    pub fn location(&self) -> Location {
        self.allocation.pool.location()
    }

    pub fn contents(&self) -> Contents {
        self.allocation.contents
    }

    /// The memory of a buffer that is not empty.
    pub fn region(&self) -> Region {
        self.allocation.touched.store(true, Ordering::Relaxed);
        self.allocation.lease.as_ref().expect("the buffer is not empty").region.slice(self.offset, self.len)
    }

    /// The parts that nothing has written, last first.
    pub fn unwritten(&self) -> Vec<Buffer> {
        let gaps = self.allocation.written.lock().gaps(self.range());
        gaps.into_iter().map(|gap| self.slice(gap.start - self.offset, gap.end - gap.start)).collect()
    }

    pub fn mark_written(&self) {
        self.allocation.written.lock().cover(self.range());
    }

    /// Vouches for the bytes of an uninitialised buffer. Zeros that are still owed stay owed.
    pub fn commit(&self) {
        if self.contents() == Contents::Uninitialized {
            self.mark_written();
        }
    }

    /// Stores the zeros that a host buffer owes. No work may be pending on those bytes.
    pub fn zero_on_host(&self) {
        if self.contents() == Contents::Zeros {
            let region = self.region();
            let base = region.start - self.offset;
            let mut written = self.allocation.written.lock();
            written
                .gaps(self.range())
                .into_iter()
                .for_each(|gap| region.block().zero(base + gap.start..base + gap.end));
            written.cover(self.range());
        }
    }

    fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.len
    }
}
