//! Buffers and views: a range of memory, and which of its bytes have been written.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::intervals::Intervals;
use super::ledger::Lease;
use super::pool::{AllocationKind, Pool, Reclaim};
use super::slab::{Region, Slab};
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

enum Backing {
    /// An empty buffer has no lease.
    Pool(Arc<Pool>, Option<Lease>),
    /// Imported, or the application's.
    Foreign(Region),
}

struct Allocation {
    backing: Backing,
    contents: Contents,
    written: Mutex<Intervals<()>>,
    /// Its memory has been handed to a command.
    touched: AtomicBool,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Backing::Pool(pool, lease) = &mut self.backing
            && let Some(lease) = lease.take()
        {
            pool.release(lease, *self.touched.get_mut());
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
    pub fn allocate(
        pool: Arc<Pool>,
        len: u64,
        contents: Contents,
        kind: AllocationKind,
        reclaim: &dyn Reclaim,
    ) -> Result<Self> {
        let lease = pool.lease(len, kind, reclaim)?;
        Ok(Self::new(Backing::Pool(pool, lease), len, contents))
    }

    /// A buffer of memory that is free now, unless another thread is using the pool. It never waits.
    #[inline]
    pub fn try_allocate(pool: &Arc<Pool>, len: u64, contents: Contents) -> Option<Self> {
        let lease = pool.try_lease(len)?;
        Some(Self::new(Backing::Pool(pool.clone(), Some(lease)), len, contents))
    }

    /// All of a slab that belongs to no pool. What it holds is taken as written.
    pub fn foreign(slab: Arc<Slab>) -> Self {
        let len = slab.block.len();
        let buffer = Self::new(Backing::Foreign(slab.whole()), len, Contents::Uninitialized);
        buffer.mark_written();
        buffer
    }

    #[inline]
    fn new(backing: Backing, len: u64, contents: Contents) -> Self {
        let allocation = Arc::new(Allocation { backing, contents, written: Mutex::default(), touched: false.into() });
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
        self.lease().filter(|_| !self.is_view).map_or(self.len, |lease| lease.region.len)
    }

    pub fn was_reused(&self) -> bool {
        self.lease().is_some_and(|lease| lease.reused)
    }

    pub fn location(&self) -> Location {
        match &self.allocation.backing {
            Backing::Pool(pool, _) => pool.location(),
            Backing::Foreign(region) => region.block().location(),
        }
    }

    pub fn contents(&self) -> Contents {
        self.allocation.contents
    }

    /// The memory of a buffer that is not empty.
    pub fn region(&self) -> Region {
        self.allocation.touched.store(true, Ordering::Relaxed);
        let whole = match &self.allocation.backing {
            Backing::Pool(_, lease) => &lease.as_ref().expect("the buffer is not empty").region,
            Backing::Foreign(region) => region,
        };
        whole.slice(self.offset, self.len)
    }

    /// Its memory, if that is exportable or was imported from a descriptor.
    pub fn shared_region(&self) -> Option<Region> {
        (!self.is_empty()).then(|| self.region()).filter(|region| region.block().is_shared())
    }

    /// Where kernels find the buffer; 0 if it is empty. `name` is what a refusal calls it.
    pub fn address(&self, name: std::fmt::Arguments) -> Result<u64> {
        if self.is_empty() {
            return Ok(0);
        }
        let region = self.region();
        ensure!(
            region.block().is_addressable(),
            InvalidArgument,
            "{name} has no device address: its VkBuffer lacks VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, or is not \
             aligned to 16 bytes"
        );
        Ok(region.address())
    }

    /// The same for all views of one allocation, and no other's while that lives.
    pub fn allocation_id(&self) -> usize {
        Arc::as_ptr(&self.allocation).addr()
    }

    /// Whether `part` is a range of this buffer.
    pub fn contains(&self, part: &Buffer) -> bool {
        let (own, other) = (self.range(), part.range());
        Arc::ptr_eq(&self.allocation, &part.allocation) && own.start <= other.start && other.end <= own.end
    }

    /// The parts that nothing has written, last first.
    pub fn unwritten(&self) -> Vec<Buffer> {
        let gaps = self.allocation.written.lock().gaps(self.range());
        gaps.into_iter().map(|gap| self.slice(gap.start - self.offset, gap.end - gap.start)).collect()
    }

    /// Once false, it stays so.
    pub fn owes_zeros(&self) -> bool {
        self.contents() == Contents::Zeros && !self.allocation.written.lock().covers(self.range())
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

    fn lease(&self) -> Option<&Lease> {
        if let Backing::Pool(_, lease) = &self.allocation.backing { lease.as_ref() } else { None }
    }

    fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.len
    }
}
