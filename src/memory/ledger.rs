//! A pool's bookkeeping: its slabs, their ranges, and the statistics. It neither allocates nor waits.

use std::sync::Arc;

use slotmap::{SlotMap, new_key_type};

use super::history::{Use, Uses};
use super::intervals::Intervals;
use super::pool::PoolStats;
use super::ranges::{RangeAllocator, RangeId};
use super::slab::{Region, Slab};

new_key_type! {
    struct SlabId;
}

struct Entry {
    slab: Arc<Slab>,
    /// It serves one buffer and then goes back to the driver.
    dedicated: bool,
    /// The piece that covers the slab, while no buffer lives in it.
    vacant: Option<RangeId>,
    /// Bytes below this have been handed out before.
    high_water: u64,
    /// Released ranges that unfinished work still uses.
    pending: Intervals<Uses>,
}

pub struct Lease {
    pub id: RangeId,
    pub region: Region,
    pub reused: bool,
    pub dedicated: bool,
    /// An earlier owner's work may still be running on it.
    pub inherits_work: bool,
}

#[derive(Default)]
pub struct Ledger {
    slabs: SlotMap<SlabId, Entry>,
    ranges: RangeAllocator<SlabId>,
    stats: PoolStats,
    vacant_bytes: u64,
    vacant_dedicated: usize,
    /// For each queue, its earliest pending use: until one of them is over, a sweep would find nothing.
    earliest: Vec<Use>,
    /// The last idle release, not yet merged: programs often ask for the same size again at once.
    parked: Option<Lease>,
    /// Released ranges whose work waits for a signal that may never come. A next owner would inherit that wait.
    quarantined: Vec<(RangeId, Uses)>,
}

impl Ledger {
    pub fn reserved_bytes(&self) -> u64 {
        self.stats.reserved_bytes
    }

    pub fn used_bytes(&self) -> u64 {
        self.stats.used_bytes
    }

    /// The size of the slabs that hold no buffer.
    pub fn vacant_bytes(&mut self) -> u64 {
        self.unpark();
        self.vacant_bytes
    }

    pub fn largest_free(&mut self) -> u64 {
        self.unpark();
        self.ranges.largest_free()
    }

    pub fn stats(&mut self) -> PoolStats {
        self.sweep();
        PoolStats { largest_free_bytes: self.largest_free(), slabs: self.slabs.len() as u64, ..self.stats }
    }

    /// Leases free memory. Only the `thorough` search can take more than constant time.
    #[inline]
    pub fn lease(&mut self, len: u64, thorough: bool) -> Option<Lease> {
        if let Some(parked) = self.parked.take_if(|parked| parked.region.len == len) {
            self.count_lease(len, true);
            return Some(Lease { reused: true, inherits_work: false, ..parked });
        }
        self.unpark();
        let id = if thorough { self.ranges.search(len) } else { self.ranges.find(len) }?;
        Some(self.take(id, len))
    }

    /// Adds a slab and leases its first `len` bytes.
    pub fn lease_new(&mut self, slab: Arc<Slab>, dedicated: bool, len: u64) -> Lease {
        let id = self.add(slab, dedicated);
        self.take(id, len)
    }

    pub fn add_vacant(&mut self, slab: Arc<Slab>) {
        let id = self.add(slab, false);
        self.free(id);
    }

    /// Ends a lease in a shared slab that no work uses. Until something else happens, its slab is not seen as vacant.
    pub fn park(&mut self, lease: Lease) {
        self.unpark();
        self.stats.used_bytes -= lease.region.len;
        self.parked = Some(lease);
    }

    /// Ends a lease whose memory `uses` may still be working on.
    pub fn release(&mut self, id: RangeId, uses: Uses) {
        let piece = *self.ranges.piece(id);
        self.stats.used_bytes -= piece.len;
        let held = uses.are_held().then(|| uses.clone());
        if !uses.is_empty() {
            if self.stats.pending_bytes + piece.len > self.stats.peak_pending_bytes {
                self.sweep();
            }
            uses.iter().for_each(|one| note_earliest(&mut self.earliest, one));
            self.slabs[piece.slab].pending.set(piece.start..piece.start + piece.len, uses);
            self.stats.pending_bytes += piece.len;
            self.stats.peak_pending_bytes = self.stats.peak_pending_bytes.max(self.stats.pending_bytes);
        }
        match held {
            Some(uses) => self.quarantined.push((id, uses)),
            None => self.free(id),
        }
    }

    /// The work that keeps vacant slabs from going back to the driver.
    pub fn uses_of_vacant_slabs(&mut self) -> Uses {
        self.unpark();
        let mut uses = Uses::default();
        for entry in self.slabs.values().filter(|entry| entry.vacant.is_some()) {
            entry.pending.overlapping(0..u64::MAX).for_each(|(_, pending)| uses.add_all(pending));
        }
        uses
    }

    /// Removes idle slabs until vacant ones hold at most `keep` bytes. The caller drops them, outside its lock.
    pub fn shed(&mut self, keep: u64) -> Vec<Arc<Slab>> {
        if self.vacant_bytes() <= keep && self.vacant_dedicated == 0 {
            return Vec::new();
        }
        self.sweep();
        let mut vacant: Vec<_> = self.slabs.iter().filter(|(_, entry)| entry.vacant.is_some()).collect();
        // The smallest slab that is enough goes, or else the largest, so that one huge release does not flush the rest.
        // A slab that is due to go but still busy counts as gone for the same reason.
        vacant.sort_by_key(|(_, entry)| (entry.dedicated, entry.slab.block.len()));
        let mut kept = self.vacant_bytes;
        let mut leaving = Vec::new();
        while let Some((_, last)) = vacant.last().filter(|(_, entry)| entry.dedicated || kept > keep) {
            let too_small = |(_, entry): &(_, &Entry)| last.dedicated || kept - entry.slab.block.len() > keep;
            let (id, entry) = vacant.remove(vacant.partition_point(too_small).min(vacant.len() - 1));
            kept -= entry.slab.block.len();
            if entry.pending.is_empty() {
                leaving.push(id);
            }
        }
        leaving.into_iter().map(|id| self.remove(id)).collect()
    }

    fn add(&mut self, slab: Arc<Slab>, dedicated: bool) -> RangeId {
        let len = slab.block.len();
        self.stats.reserved_bytes += len;
        self.stats.peak_reserved_bytes = self.stats.peak_reserved_bytes.max(self.stats.reserved_bytes);
        let entry = Entry { slab, dedicated, vacant: None, high_water: 0, pending: Intervals::default() };
        self.ranges.add_slab(self.slabs.insert(entry), len)
    }

    fn remove(&mut self, id: SlabId) -> Arc<Slab> {
        let entry = self.slabs.remove(id).expect("the slab is listed");
        self.ranges.remove_slab(entry.vacant.expect("the slab is vacant"));
        self.stats.reserved_bytes -= entry.slab.block.len();
        self.vacant_bytes -= entry.slab.block.len();
        self.vacant_dedicated -= usize::from(entry.dedicated);
        entry.slab
    }

    fn take(&mut self, id: RangeId, len: u64) -> Lease {
        self.ranges.take(id, len);
        let piece = self.ranges.piece(id);
        let entry = &mut self.slabs[piece.slab];
        let region = Region { slab: entry.slab.clone(), start: piece.start, len };
        if entry.vacant.take().is_some() {
            self.vacant_bytes -= entry.slab.block.len();
        }
        let inherited = if entry.pending.is_empty() { 0 } else { entry.pending.remove(region.range()) };
        self.stats.pending_bytes -= inherited;
        let (reused, dedicated) = (piece.start < entry.high_water, entry.dedicated);
        entry.high_water = entry.high_water.max(region.range().end);
        self.count_lease(len, reused);
        Lease { id, region, reused, dedicated, inherits_work: inherited > 0 }
    }

    fn count_lease(&mut self, len: u64, reused: bool) {
        *(if reused { &mut self.stats.reused_count } else { &mut self.stats.fresh_count }) += 1;
        self.stats.used_bytes += len;
        self.stats.peak_used_bytes = self.stats.peak_used_bytes.max(self.stats.used_bytes);
    }

    /// Frees the ranges that were only set aside.
    fn unpark(&mut self) {
        if let Some(parked) = self.parked.take() {
            self.free(parked.id);
        }
        if !self.quarantined.is_empty() {
            let cleared = Vec::from_iter(self.quarantined.extract_if(.., |(_, uses)| !uses.are_held()));
            cleared.into_iter().for_each(|(id, _)| self.free(id));
        }
    }

    fn free(&mut self, id: RangeId) {
        let entry = &mut self.slabs[self.ranges.piece(id).slab];
        let merged = if entry.dedicated { id } else { self.ranges.give_back(id) };
        if self.ranges.piece(merged).len == entry.slab.block.len() {
            entry.vacant = Some(merged);
            self.vacant_bytes += entry.slab.block.len();
            self.vacant_dedicated += usize::from(entry.dedicated);
        }
    }

    /// Forgets pending ranges whose work is over.
    fn sweep(&mut self) {
        if self.earliest.iter().filter(|earliest| earliest.is_over()).count() == 0 {
            return;
        }
        self.earliest.clear();
        for entry in self.slabs.values_mut() {
            entry.pending.retain(|range, uses| {
                uses.retain(|one| !one.is_over());
                uses.iter().for_each(|one| note_earliest(&mut self.earliest, one));
                if uses.is_empty() {
                    self.stats.pending_bytes -= range.end - range.start;
                }
                !uses.is_empty()
            });
        }
    }
}

fn note_earliest(earliest: &mut Vec<Use>, added: &Use) {
    match earliest.iter_mut().find(|known| Arc::ptr_eq(&known.timeline, &added.timeline)) {
        Some(known) => known.value = known.value.min(added.value),
        None => {
            // Without this, queues that are long gone would pile up between sweeps.
            if earliest.len() >= 64 {
                let mut seen_over = false;
                earliest.retain(|known| !known.is_known_over() || !std::mem::replace(&mut seen_over, true));
            }
            earliest.push(added.clone());
        }
    }
}
