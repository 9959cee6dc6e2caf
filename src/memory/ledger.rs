//! A pool's bookkeeping: its slabs, their ranges, and the statistics. It neither allocates nor waits.
//!
//! A range is *leased* while a buffer has it. After its release it is *pending* for as long as unfinished work uses it,
//! but can be leased again at once, since the slab's history orders the next owner behind that work. A slab in which
//! nothing is leased is *vacant*. It can go back to the driver once nothing in it is pending either.

use std::collections::BTreeSet;
use std::sync::Arc;

use slotmap::{KeyData, SlotMap, new_key_type};

use super::history::Uses;
use super::intervals::Intervals;
use super::ranges::{RangeAllocator, RangeId};
use super::slab::{Region, Slab};
use super::waitlist::{Reach, Waitlist};
use crate::vulkan::Timeline;

new_key_type! {
    struct SlabId;
}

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

/// What becomes of a slab that holds no buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tenure {
    /// It serves later buffers.
    Reusable,
    /// Likewise, and the caller asked for it, so it is never outgrown.
    Reserved,
    /// These two go back to the driver as soon as no work uses them.
    Dedicated,
    Outgrown,
}

struct SlabEntry {
    slab: Arc<Slab>,
    tenure: Tenure,
    /// The piece that covers the slab, while no buffer lives in it.
    vacant: Option<RangeId>,
    /// Bytes below this have been handed out before.
    high_water: u64,
    /// Released ranges that unfinished work still uses.
    pending: Intervals<Uses>,
}

impl SlabEntry {
    fn len(&self) -> u64 {
        self.slab.block.len()
    }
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
    slabs: SlotMap<SlabId, SlabEntry>,
    ranges: RangeAllocator<SlabId>,
    stats: PoolStats,
    /// The vacant slabs that can serve later buffers, by length, and their sum.
    vacant: BTreeSet<(u64, SlabId)>,
    vacant_bytes: u64,
    /// The other vacant slabs: those that work still uses, and those that can go.
    ending: BTreeSet<SlabId>,
    ended: Vec<SlabId>,
    outgrown_bytes: u64,
    /// Each pending range, as its start and end, once for each queue that uses it. Some have been leased again since.
    pending: Waitlist<(SlabId, u64, u64)>,
    /// The length of that list at which it is next swept unasked; it doubles, so that costs constant time per release.
    sweep_at: usize,
    /// The last idle release, not yet merged: programs often ask for the same size again at once.
    parked: Option<Lease>,
    /// Released ranges whose work waits for a signal that may never come. A next owner would inherit that wait.
    quarantined: Waitlist<RangeId>,
}

impl Ledger {
    pub fn reserved_bytes(&self) -> u64 {
        self.stats.reserved_bytes
    }

    /// The size of the slabs that were outgrown and have yet to go.
    pub fn outgrown_bytes(&self) -> u64 {
        self.outgrown_bytes
    }

    pub fn used_bytes(&self) -> u64 {
        self.stats.used_bytes
    }

    /// The size of the slabs that hold no buffer, and can serve later ones.
    pub fn vacant_bytes(&mut self) -> u64 {
        self.unpark();
        self.vacant_bytes
    }

    pub fn largest_free(&mut self) -> u64 {
        self.unpark();
        self.ranges.largest_free()
    }

    pub fn is_idle(&mut self) -> bool {
        self.sweep(Reach::Round);
        self.stats.used_bytes + self.stats.pending_bytes == 0
    }

    /// Takes note of all work that has finished or is no longer held. Other calls look at only a few queues each.
    pub fn catch_up(&mut self) {
        self.sweep(Reach::All);
        self.end_quarantine(Reach::All);
    }

    pub fn stats(&mut self) -> PoolStats {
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
        if thorough {
            self.catch_up();
        }
        let id = if thorough { self.ranges.search(len) } else { self.ranges.find(len) }?;
        Some(self.take(id, len))
    }

    /// Adds a slab and leases its first `len` bytes.
    pub fn lease_new(&mut self, slab: Arc<Slab>, dedicated: bool, len: u64) -> Lease {
        let id = self.add(slab, if dedicated { Tenure::Dedicated } else { Tenure::Reusable });
        self.take(id, len)
    }

    pub fn add_reserved(&mut self, slab: Arc<Slab>) {
        let id = self.add(slab, Tenure::Reserved);
        self.free(id);
    }

    /// Ends a lease in a reusable slab that no work uses. Until something else happens, its slab is not seen as vacant.
    pub fn park(&mut self, lease: Lease) {
        self.unpark();
        self.stats.used_bytes -= lease.region.len;
        self.parked = Some(lease);
    }

    /// Ends a lease whose memory `uses` may still be working on.
    pub fn release(&mut self, id: RangeId, uses: Uses) {
        let piece = *self.ranges.piece(id);
        self.stats.used_bytes -= piece.len;
        if !uses.is_empty() {
            if self.stats.pending_bytes + piece.len > self.stats.peak_pending_bytes
                || self.pending.len() > self.sweep_at
            {
                self.sweep(Reach::Round);
            }
            let range = piece.start..piece.start + piece.len;
            uses.iter().for_each(|one| self.pending.add(one, (piece.slab, range.start, range.end)));
            self.slabs[piece.slab].pending.set(range, uses);
            self.stats.pending_bytes += piece.len;
            self.stats.peak_pending_bytes = self.stats.peak_pending_bytes.max(self.stats.pending_bytes);
        }
        self.free_unless_held(id);
    }

    /// The work that keeps vacant slabs from going back to the driver.
    pub fn uses_of_vacant_slabs(&mut self) -> Uses {
        self.unpark();
        self.catch_up();
        let mut uses = Uses::default();
        for &id in self.vacant.iter().map(|(_, id)| id).chain(&self.ending) {
            self.slabs[id].pending.overlapping(0..u64::MAX).for_each(|(_, pending)| uses.add_all(pending));
        }
        uses
    }

    /// Removes idle slabs until vacant ones hold at most `keep` bytes. The caller drops them, outside its lock.
    pub fn shed(&mut self, keep: u64) -> Vec<Arc<Slab>> {
        if self.vacant_bytes() > keep || !self.ending.is_empty() {
            self.sweep(Reach::Round);
        }
        let mut leaving = std::mem::take(&mut self.ended);
        // The smallest slab that is enough goes, or else the largest, so that one huge release does not flush the rest.
        // A slab that is due to go but still busy counts as gone for the same reason.
        let mut excess = self.vacant_bytes.saturating_sub(keep);
        let mut not_chosen = ..(u64::MAX, SlabId::default());
        while excess > 0 {
            let least = (excess, SlabId::from(KeyData::from_ffi(0)));
            let enough = self.vacant.range(least.min(not_chosen.end)..not_chosen.end).next();
            let &(len, id) = enough.or(self.vacant.range(not_chosen).next_back()).expect("the excess is in slabs");
            (excess, not_chosen) = (excess.saturating_sub(len), ..(len, id));
            leaving.extend(self.slabs[id].pending.is_empty().then_some(id));
        }
        leaving.into_iter().map(|id| self.remove(id)).collect()
    }

    /// Removes the vacant slabs that no work uses, unless they are reserved. The caller drops them, outside its lock.
    pub fn shed_idle(&mut self) -> Vec<Arc<Slab>> {
        self.unpark();
        self.catch_up();
        let is_idle = |id: &SlabId| self.slabs[*id].tenure == Tenure::Reusable && self.slabs[*id].pending.is_empty();
        let mut leaving = Vec::from_iter(self.vacant.iter().map(|(_, id)| *id).filter(is_idle));
        leaving.append(&mut self.ended);
        leaving.into_iter().map(|id| self.remove(id)).collect()
    }

    /// Whether `shed` has more to do once some work has finished.
    pub fn awaits_work(&self, keep: u64) -> bool {
        self.vacant_bytes > keep || !self.ending.is_empty() || !self.quarantined.is_empty()
    }

    /// Gives up the vacant slabs that are shorter than `len` and not reserved. A later `shed` removes them.
    pub fn outgrow(&mut self, len: u64) {
        self.unpark();
        let shorter = self.vacant.iter().take_while(|(shorter, _)| *shorter < len);
        for (len, id) in Vec::from_iter(shorter.filter(|(_, id)| self.slabs[*id].tenure == Tenure::Reusable).copied()) {
            let piece = self.occupy(id).expect("the slab is vacant");
            self.ranges.take(piece, len);
            self.slabs[id].tenure = Tenure::Outgrown;
            self.outgrown_bytes += len;
            self.free(piece);
        }
    }

    /// Marks the slab of a free range of `len` bytes as reserved. Returns whether there is one.
    pub fn reserve(&mut self, len: u64) -> bool {
        self.unpark();
        let found = self.ranges.search(len).map(|id| self.ranges.piece(id).slab);
        found.inspect(|&slab| self.slabs[slab].tenure = Tenure::Reserved).is_some()
    }

    fn add(&mut self, slab: Arc<Slab>, tenure: Tenure) -> RangeId {
        let len = slab.block.len();
        self.stats.reserved_bytes += len;
        self.stats.peak_reserved_bytes = self.stats.peak_reserved_bytes.max(self.stats.reserved_bytes);
        let entry = SlabEntry { slab, tenure, vacant: None, high_water: 0, pending: Intervals::default() };
        self.ranges.add_slab(self.slabs.insert(entry), len)
    }

    fn remove(&mut self, id: SlabId) -> Arc<Slab> {
        let piece = self.occupy(id).expect("the slab is vacant");
        self.ranges.remove_slab(piece);
        let entry = self.slabs.remove(id).expect("the slab is listed");
        self.stats.reserved_bytes -= entry.len();
        self.outgrown_bytes -= if entry.tenure == Tenure::Outgrown { entry.len() } else { 0 };
        entry.slab
    }

    /// Ends a slab's vacancy, if it has one, and returns the piece that covers it.
    fn occupy(&mut self, id: SlabId) -> Option<RangeId> {
        let entry = &mut self.slabs[id];
        let piece = entry.vacant.take()?;
        if self.vacant.remove(&(entry.len(), id)) {
            self.vacant_bytes -= entry.len();
        }
        Some(piece)
    }

    fn take(&mut self, id: RangeId, len: u64) -> Lease {
        self.ranges.take(id, len);
        let piece = *self.ranges.piece(id);
        self.occupy(piece.slab);
        let entry = &mut self.slabs[piece.slab];
        let region = Region { slab: entry.slab.clone(), start: piece.start, len };
        let inherited = if entry.pending.is_empty() { 0 } else { entry.pending.remove(region.range()) };
        self.stats.pending_bytes -= inherited;
        let (reused, dedicated) = (piece.start < entry.high_water, entry.tenure == Tenure::Dedicated);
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
            self.end_quarantine(Reach::Round);
        }
    }

    fn end_quarantine(&mut self, reach: Reach) {
        for id in self.quarantined.take(reach, |timeline, value| !timeline.is_held(value)) {
            self.free_unless_held(id);
        }
    }

    fn free_unless_held(&mut self, id: RangeId) {
        let piece = self.ranges.piece(id);
        let pending = self.slabs[piece.slab].pending.overlapping(piece.start..piece.start + piece.len);
        let held = pending.flat_map(|(_, uses)| uses.iter()).find(|one| one.timeline.is_held(one.value)).cloned();
        match held {
            Some(held) => self.quarantined.add(&held, id),
            None => self.free(id),
        }
    }

    fn free(&mut self, id: RangeId) {
        let slab = self.ranges.piece(id).slab;
        let entry = &mut self.slabs[slab];
        if matches!(entry.tenure, Tenure::Dedicated | Tenure::Outgrown) {
            entry.vacant = Some(id);
            match entry.pending.is_empty() {
                true => self.ended.push(slab),
                false => _ = self.ending.insert(slab),
            }
            return;
        }
        let merged = self.ranges.give_back(id);
        if self.ranges.piece(merged).len == entry.len() {
            entry.vacant = Some(merged);
            self.vacant.insert((entry.len(), slab));
            self.vacant_bytes += entry.len();
        }
    }

    /// Forgets pending ranges whose work is over.
    fn sweep(&mut self, reach: Reach) {
        for (id, start, end) in self.pending.take(reach, Timeline::is_over) {
            let Some(entry) = self.slabs.get_mut(id) else { continue };
            entry.pending.retain_around(start..end, |range, uses| {
                uses.retain(|one| !one.is_over());
                if uses.is_empty() {
                    self.stats.pending_bytes -= range.end - range.start;
                }
                !uses.is_empty()
            });
            if entry.pending.is_empty() && self.ending.remove(&id) {
                self.ended.push(id);
            }
        }
        self.sweep_at = 2 * self.pending.len() + 64;
    }
}
