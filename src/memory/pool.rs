//! A pool's policy: when it grows, by how much, and what it tries before it refuses.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::history::Uses;
use super::ledger::{Lease, Ledger, PoolStats};
use super::slab::Slab;
use crate::error::{Kind, Result, ensure};
use crate::vulkan::{ATOM_BYTES, Block, Gpu, Location, Purpose};

/// Every buffer starts at a multiple of this, which suits any vector access and any descriptor.
pub const ALIGNMENT: u64 = 256;
const _: () = assert!(ALIGNMENT.is_multiple_of(ATOM_BYTES), "flushing one buffer must leave its neighbours alone");

/// Slabs double with what the pool's buffers use, between these sizes. A larger request gets a slab of its own size.
const SMALLEST_SLAB: u64 = 2 << 20;
const LARGEST_SLAB: u64 = 256 << 20;

/// The most room to grow that one outgrown slab earns its successor.
const FIRST_HEADROOM: u64 = 64 << 20;

/// A slab's spare room counts towards the cap, but cannot serve a larger buffer. So it takes at most this part of it.
const SLABS_PER_CAP: u64 = 8;

/// Long enough for a driver that frees memory only behind its work to show that it has none.
const IDLE_ROUND_TRIP: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AllocationKind {
    /// A range of a slab that other buffers use too.
    Suballocated,
    /// An allocation of its own, which goes back to the driver with the buffer.
    Dedicated,
    /// Likewise, since a file descriptor exposes a whole allocation.
    Exportable,
}

/// What a pool needs from the queues in order to get memory back.
pub trait Reclaim {
    /// Submits and awaits `uses`, and lets go of all finished work.
    fn settle(&self, uses: &Uses) -> Result<()>;
    /// Releases the tables that only caches keep.
    fn shrink_caches(&self);
    /// Finishes all work, and returns the memory that it held, and the library's own idle memory, to the driver.
    fn release_spare_memory(&self) -> Result<()>;
}

/// What a pool keeps of its slabs that hold no buffer.
#[derive(Clone, Copy)]
pub struct Retention {
    pub bytes: u64,
    /// The caller chose it, so even slabs that the buffers have outgrown are kept.
    pub is_chosen: bool,
}

/// The pools of a device.
#[derive(Default)]
pub struct Roster {
    /// By their addresses.
    all: Mutex<FxHashMap<usize, Weak<Pool>>>,
    /// Those that have memory to return once some work has finished.
    overdue: Mutex<VecDeque<Weak<Pool>>>,
}

impl Roster {
    pub fn count_overdue(&self) -> usize {
        self.overdue.lock().len()
    }

    fn return_idle_device_memory(&self) {
        let pools = Vec::from_iter(self.all.lock().values().filter_map(Weak::upgrade));
        for pool in pools.iter().filter(|pool| pool.location() == Location::Device) {
            let leaving = pool.ledger.lock().shed_idle();
            drop(leaving);
        }
    }

    /// Lets the overdue pool whose turn it is return what it can. Returns whether it is still overdue.
    pub fn visit_next(&self) -> bool {
        let next = self.overdue.lock().pop_front();
        next.and_then(|pool| pool.upgrade()).is_some_and(|pool| {
            pool.is_overdue.store(false, Ordering::SeqCst);
            pool.enforce_retention();
            pool.is_overdue.load(Ordering::SeqCst)
        })
    }
}

pub struct Pool {
    gpu: Arc<Gpu>,
    purpose: Purpose,
    max_bytes: u64,
    retention: AtomicU64,
    keeps_outgrown: AtomicBool,
    ledger: Mutex<Ledger>,
    /// Held in place of the ledger's lock while the driver makes a slab, which can take tens of milliseconds.
    growth: Mutex<()>,
    roster: Arc<Roster>,
    is_overdue: AtomicBool,
    this: Weak<Self>,
}

impl Pool {
    /// `u64::MAX` lifts either cap.
    pub fn new(
        gpu: &Arc<Gpu>,
        roster: &Arc<Roster>,
        purpose: Purpose,
        max_bytes: u64,
        retention: Retention,
    ) -> Arc<Self> {
        let pool = Arc::new_cyclic(|this| Self {
            gpu: gpu.clone(),
            purpose,
            max_bytes,
            retention: retention.bytes.into(),
            keeps_outgrown: retention.is_chosen.into(),
            ledger: Mutex::default(),
            growth: Mutex::default(),
            roster: roster.clone(),
            is_overdue: false.into(),
            this: this.clone(),
        });
        roster.all.lock().insert(pool.this.as_ptr().addr(), pool.this.clone());
        pool
    }

    pub fn max_bytes(&self) -> u64 {
        self.max_bytes
    }

    pub fn location(&self) -> Location {
        self.purpose.location()
    }

    /// Memory that is free now, unless another thread is using the pool.
    #[inline]
    pub(super) fn try_lease(&self, len: u64) -> Option<Lease> {
        let capacity = len.checked_next_multiple_of(ALIGNMENT).filter(|_| len > 0 && !self.gpu.is_lost())?;
        self.ledger.try_lock()?.lease(capacity, false)
    }

    /// None if `len` is 0.
    pub(super) fn lease(&self, len: u64, kind: AllocationKind, reclaim: &dyn Reclaim) -> Result<Option<Lease>> {
        self.gpu.ensure_alive()?;
        if len == 0 {
            return Ok(None);
        }
        let capacity = self.capacity_for(len)?;
        // An importer repeats the size of the Vulkan buffer, and is told only this one.
        let capacity = if kind == AllocationKind::Exportable { len } else { capacity };
        let lease_free = |thorough| match kind {
            AllocationKind::Suballocated => self.ledger.lock().lease(capacity, thorough),
            AllocationKind::Dedicated | AllocationKind::Exportable => None,
        };
        let lease = match lease_free(false) {
            Some(lease) => lease,
            None => self.persist(capacity, reclaim, || match lease_free(false) {
                Some(lease) => Ok(lease),
                None => self.grow(capacity, kind, reclaim).or_else(|failure| lease_free(true).ok_or(failure)),
            })?,
        };
        Ok(Some(lease))
    }

    /// Makes sure that `len` contiguous bytes are free.
    pub fn reserve(&self, len: u64, reclaim: &dyn Reclaim) -> Result<()> {
        self.gpu.ensure_alive()?;
        let capacity = self.capacity_for(len)?;
        let retention = self.retention.load(Ordering::Relaxed).max(capacity);
        let is_missing = || capacity > 0 && !self.ledger.lock().reserve(capacity);
        // The largest slabs are shed first, so the others must leave this one its share of the retention cap.
        let for_others = if is_missing() { retention - capacity } else { retention };
        if self.ledger.lock().vacant_bytes() > for_others {
            self.trim(retention - capacity, reclaim)?;
        }
        self.persist(capacity, reclaim, || {
            let grow = || {
                self.return_outgrown(capacity);
                self.make_room(capacity, reclaim);
                self.new_slab(capacity, AllocationKind::Suballocated)
            };
            let slab = is_missing().then(grow).transpose()?;
            self.retention.fetch_max(capacity, Ordering::Relaxed);
            slab.into_iter().for_each(|slab| self.ledger.lock().add_reserved(slab));
            Ok(())
        })
    }

    pub fn set_retention(&self, bytes: u64) {
        self.retention.store(bytes, Ordering::Relaxed);
        self.keeps_outgrown.store(true, Ordering::Relaxed);
        self.enforce_retention();
    }

    pub fn enforce_retention(&self) {
        self.shed(self.ledger.lock(), self.retention.load(Ordering::Relaxed));
    }

    /// Returns slabs that hold no buffer to the driver, down to `keep` bytes of them, waiting for their last work.
    pub fn trim(&self, keep: u64, reclaim: &dyn Reclaim) -> Result<()> {
        let uses = self.ledger.lock().uses_of_vacant_slabs();
        let settled = reclaim.settle(&uses);
        self.shed(self.current_ledger(), keep);
        self.gpu.collect_freed(IDLE_ROUND_TRIP);
        settled
    }

    pub fn stats(&self) -> PoolStats {
        self.shed(self.current_ledger(), self.retention.load(Ordering::Relaxed));
        self.ledger.lock().stats()
    }

    /// Whether neither a buffer nor unfinished work uses any of its memory.
    pub fn is_idle(&self) -> bool {
        self.ledger.lock().is_idle()
    }

    /// Memory that no command `touched` can be busy only with an earlier owner's work.
    #[inline]
    pub(super) fn release(&self, lease: Lease, touched: bool) {
        let uses = (touched || lease.inherits_work).then(|| lease.region.unfinished_uses());
        let mut ledger = self.ledger.lock();
        let retention = self.retention.load(Ordering::Relaxed);
        if uses.as_ref().is_none_or(Uses::is_empty) && !lease.dedicated && ledger.reserved_bytes() <= retention {
            return ledger.park(lease);
        }
        ledger.release(lease.id, uses.unwrap_or_default());
        self.shed(ledger, retention);
    }

    fn current_ledger(&self) -> MutexGuard<'_, Ledger> {
        let mut ledger = self.ledger.lock();
        ledger.catch_up();
        ledger
    }

    fn shed(&self, mut ledger: MutexGuard<Ledger>, keep: u64) {
        let leaving = ledger.shed(keep);
        let awaits_work = ledger.awaits_work(self.retention.load(Ordering::Relaxed));
        drop(ledger);
        drop(leaving);
        if awaits_work && !self.is_overdue.swap(true, Ordering::SeqCst) {
            self.roster.overdue.lock().push_back(self.this.clone());
        }
    }

    /// Buffers that each are a little larger than the last would otherwise leave a slab behind for every size.
    fn return_outgrown(&self, len: u64) {
        if !self.keeps_outgrown.load(Ordering::Relaxed) {
            self.ledger.lock().outgrow(len);
            self.enforce_retention();
        }
    }

    /// Rounds up to the alignment, but never past the cap: a range that long fills its slab, so nothing follows it.
    fn capacity_for(&self, len: u64) -> Result<u64> {
        ensure!(
            len <= self.max_bytes,
            PoolLimit,
            "{len} bytes were requested from a pool whose max_bytes is {}",
            self.max_bytes
        );
        Block::check_size(&self.gpu, self.location(), len)?;
        Ok(len.next_multiple_of(ALIGNMENT).min(self.max_bytes))
    }

    /// Runs `grow` for `len` bytes, again after giving up this pool's vacant slabs, and again after the library's own.
    fn persist<T>(&self, len: u64, reclaim: &dyn Reclaim, grow: impl Fn() -> Result<T>) -> Result<T> {
        let used = self.ledger.lock().used_bytes();
        ensure!(
            len <= self.max_bytes - used,
            PoolLimit,
            "{len} more bytes do not fit: buffers use {used} of the pool's max_bytes, {}",
            self.max_bytes
        );
        // Finished work may still hold slabs that the pool has given up, and the cap is on what is really held.
        reclaim.settle(&Uses::default())?;
        let attempt = || {
            let _growing = self.growth.lock();
            grow()
        };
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

    /// Gives back idle memory if a slab of `len` bytes would pass the driver's budget, and returns the room then left.
    /// It never waits: past the budget, a driver is slow but still works.
    pub fn make_room(&self, len: u64, reclaim: &dyn Reclaim) -> u64 {
        // Staging and scratch would otherwise keep taking each other's memory.
        if self.location() == Location::Host {
            return u64::MAX;
        }
        let mut room = self.gpu.room_in_budget();
        // Tables take longer to make again than slabs do.
        for with_caches in [false, true] {
            if room >= len {
                break;
            }
            if with_caches {
                reclaim.shrink_caches();
            }
            self.roster.return_idle_device_memory();
            room = self.gpu.room_in_budget();
        }
        room
    }

    fn grow(&self, len: u64, kind: AllocationKind, reclaim: &dyn Reclaim) -> Result<Lease> {
        let dedicated = kind != AllocationKind::Suballocated;
        if !dedicated {
            self.return_outgrown(len);
        }
        // Even past the budget, small buffers must share slabs.
        let room = self.make_room(if dedicated { len } else { len.max(SMALLEST_SLAB) }, reclaim).max(SMALLEST_SLAB);
        let generous = self.generous_slab(len, room.min(self.gpu.properties.largest_buffer_bytes));
        let slab = match (!dedicated && generous > len).then(|| self.new_slab(generous, kind)) {
            Some(Err(failure)) if !failure.is_out_of_memory() => return Err(failure),
            Some(Ok(slab)) => slab,
            _ => self.new_slab(len, kind)?,
        };
        Ok(self.ledger.lock().lease_new(slab, dedicated, len))
    }

    /// The size of a new slab that serves `len` bytes and later requests too, up to `most`. Less than `len` if there is
    /// no room.
    fn generous_slab(&self, len: u64, most: u64) -> u64 {
        let ledger = self.ledger.lock();
        let (reserved, used, outgrown) = (ledger.reserved_bytes(), ledger.used_bytes(), ledger.outgrown_bytes());
        let room = (self.max_bytes - reserved).min(self.max_bytes / SLABS_PER_CAP).min(most);
        // Spare room that took the pool past its retention cap would be freed and allocated again in each round.
        let retained = self.retention.load(Ordering::Relaxed).saturating_sub(reserved);
        let room = if retained >= len { room.min(retained) } else { room };
        // A whole number of such requests, so that equal buffers can fill a capped pool completely.
        let whole = used.clamp(SMALLEST_SLAB, LARGEST_SLAB).min(room) / len * len;
        if self.max_bytes != u64::MAX {
            return whole;
        }
        // Without a cap, outgrown slabs that work still uses would pile up, one for each size. The more there are, the
        // more room the next one leaves to grow.
        let headroom = outgrown.min(FIRST_HEADROOM).max(outgrown.saturating_sub(len)).min(len);
        whole.max((len + headroom).min(room) / ALIGNMENT * ALIGNMENT)
    }

    /// The caller holds `growth` until the slab is in the ledger, so the room cannot shrink meanwhile.
    fn new_slab(&self, len: u64, kind: AllocationKind) -> Result<Arc<Slab>> {
        let mut ledger = self.ledger.lock();
        ensure!(
            len <= self.max_bytes - ledger.reserved_bytes(),
            PoolLimit,
            "{len} more bytes do not fit: the pool holds {} of its max_bytes, {}, and its largest free range has {}",
            ledger.reserved_bytes(),
            self.max_bytes,
            ledger.largest_free()
        );
        drop(ledger);
        let block = match kind {
            AllocationKind::Exportable => Block::exportable(&self.gpu, len),
            _ => Block::new(&self.gpu, self.purpose, len),
        };
        block.map(Slab::new)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.roster.all.lock().remove(&self.this.as_ptr().addr());
    }
}
