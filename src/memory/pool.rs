//! A pool's policy: when it grows, by how much, and what it tries before it refuses.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::buffer::{Buffer, Contents};
use super::history::Uses;
use super::ledger::{Lease, Ledger};
use super::slab::Slab;
use crate::error::{Kind, Result, ensure, error};
use crate::vulkan::{Gpu, Location};

/// Every buffer starts at a multiple of this, which suits any vector access and any descriptor.
const ALIGNMENT: u64 = 256;

/// Slabs double with the pool, between these sizes. A larger request gets a slab of its own size.
const SMALLEST_SLAB: u64 = 2 << 20;
const LARGEST_SLAB: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct PoolStats {
    pub used_bytes: u64,
    pub pending_bytes: u64,
    pub reserved_bytes: u64,
    pub peak_used_bytes: u64,
    pub peak_pending_bytes: u64,
    pub peak_reserved_bytes: u64,
    pub largest_free_bytes: u64,
    pub fresh_count: u64,
    pub reused_count: u64,
    pub slabs: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Shared,
    /// An allocation of its own, which goes back to the driver with the buffer.
    Dedicated,
}

/// What a pool needs from the queues in order to get memory back.
pub trait Reclaim {
    /// Submits and awaits `uses`, and lets go of all finished work.
    fn settle(&self, uses: &Uses) -> Result<()>;
    /// Returns the library's own idle memory to the driver.
    fn release_spare_memory(&self) -> Result<()>;
}

pub struct Pool {
    gpu: Arc<Gpu>,
    location: Location,
    max_bytes: u64,
    retention: AtomicU64,
    ledger: Mutex<Ledger>,
}

impl Pool {
    /// `u64::MAX` lifts either cap.
    pub fn new(gpu: &Arc<Gpu>, location: Location, max_bytes: u64, retention: u64) -> Arc<Self> {
        Arc::new(Self { gpu: gpu.clone(), location, max_bytes, retention: retention.into(), ledger: Mutex::default() })
    }

    pub fn location(&self) -> Location {
        self.location
    }

    pub fn allocate(
        self: &Arc<Self>,
        len: u64,
        contents: Contents,
        placement: Placement,
        reclaim: &dyn Reclaim,
    ) -> Result<Buffer> {
        self.gpu.ensure_alive()?;
        if len == 0 {
            return Ok(Buffer::new(self.clone(), None, 0, contents));
        }
        let capacity = self.capacity_for(len)?;
        let lease = self.persist(reclaim, || {
            let mut ledger = self.ledger.lock();
            if placement == Placement::Dedicated {
                let slab = self.new_slab(&ledger, capacity)?;
                return Ok(ledger.lease_new(slab, true, capacity));
            }
            match ledger.lease(capacity, false) {
                Some(lease) => Ok(lease),
                None => self.grow(&mut ledger, capacity).or_else(|failure| ledger.lease(capacity, true).ok_or(failure)),
            }
        })?;
        Ok(Buffer::new(self.clone(), Some(lease), len, contents))
    }

    /// Makes sure that `len` contiguous bytes are free.
    pub fn reserve(&self, len: u64, reclaim: &dyn Reclaim) -> Result<()> {
        self.gpu.ensure_alive()?;
        let capacity = self.capacity_for(len)?;
        self.persist(reclaim, || {
            let mut ledger = self.ledger.lock();
            if ledger.largest_free() < capacity {
                let slab = self.new_slab(&ledger, capacity)?;
                ledger.add_vacant(slab);
            }
            Ok(())
        })?;
        self.retention.fetch_max(capacity, Ordering::Relaxed);
        Ok(())
    }

    pub fn set_retention(&self, bytes: u64) {
        self.retention.store(bytes, Ordering::Relaxed);
        self.enforce_retention();
    }

    pub fn enforce_retention(&self) {
        self.shed(self.retention.load(Ordering::Relaxed));
    }

    /// Returns slabs that hold no buffer to the driver, down to `keep` bytes of them, waiting for their last work.
    pub fn trim(&self, keep: u64, reclaim: &dyn Reclaim) -> Result<()> {
        let uses = self.ledger.lock().uses_of_vacant_slabs();
        let settled = reclaim.settle(&uses);
        self.shed(keep);
        settled
    }

    pub fn stats(&self) -> PoolStats {
        self.enforce_retention();
        self.ledger.lock().stats()
    }

    pub(super) fn release(&self, lease: &Lease) {
        let mut uses = lease.region.conflicts(true);
        uses.retain(|one| !one.is_over());
        let mut ledger = self.ledger.lock();
        ledger.release(lease.id, uses);
        let leaving = ledger.shed(self.retention.load(Ordering::Relaxed));
        drop(ledger);
        drop(leaving);
    }

    fn shed(&self, keep: u64) {
        let leaving = self.ledger.lock().shed(keep);
        drop(leaving);
    }

    /// Rounds up to the alignment, but never past the cap: a range that long fills its slab, so nothing follows it.
    fn capacity_for(&self, len: u64) -> Result<u64> {
        ensure!(
            len <= self.max_bytes,
            PoolLimit,
            "{len} bytes were requested from a pool whose max_bytes is {}",
            self.max_bytes
        );
        Ok(len.checked_next_multiple_of(ALIGNMENT).unwrap_or(len).min(self.max_bytes))
    }

    /// Retries `attempt` after giving up this pool's vacant slabs, and then the library's own.
    fn persist<T>(&self, reclaim: &dyn Reclaim, attempt: impl Fn() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(failure) if failure.is_out_of_memory() => self.trim(0, reclaim)?,
            outcome => return outcome,
        }
        match attempt() {
            Err(failure) if failure.is_out_of_memory() && failure.kind != Kind::PoolLimit => {
                reclaim.release_spare_memory()?;
                attempt()
            }
            outcome => outcome,
        }
    }

    fn grow(&self, ledger: &mut Ledger, len: u64) -> Result<Lease> {
        let room = (self.max_bytes - ledger.reserved_bytes()) / ALIGNMENT * ALIGNMENT;
        let usual = ledger.reserved_bytes().clamp(SMALLEST_SLAB, LARGEST_SLAB).min(room);
        // A whole number of such requests, so that equal buffers can fill a capped pool completely.
        let generous = usual / len * len;
        let roomy = (generous > len).then(|| self.new_slab(ledger, generous));
        let slab = match roomy {
            Some(Err(failure)) if !failure.is_out_of_memory() => return Err(failure),
            Some(Ok(slab)) => slab,
            _ => self.new_slab(ledger, len)?,
        };
        Ok(ledger.lease_new(slab, false, len))
    }

    fn new_slab(&self, ledger: &Ledger, len: u64) -> Result<Arc<Slab>> {
        let reserved = ledger.reserved_bytes();
        if len > self.max_bytes - reserved {
            return Err(match self.max_bytes {
                u64::MAX => error!(OutOfDeviceMemory, "no device has {len} bytes"),
                cap => error!(
                    PoolLimit,
                    "{len} more bytes do not fit: the pool holds {reserved} of its max_bytes, {cap}, and its largest \
                     free range has {}",
                    ledger.largest_free()
                ),
            });
        }
        Slab::new(&self.gpu, self.location, len)
    }
}
