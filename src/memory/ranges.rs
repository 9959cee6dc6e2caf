//! Cuts slabs into ranges in constant time, by two-level segregated fit (TLSF).
//!
//! Free pieces are listed by size: first by power of two, and within that in 32 classes. A bitmap for each level marks
//! the lists that are not empty, so two bit scans find a piece that is large enough. A piece that is given back merges
//! with its free neighbours.

use slotmap::{SlotMap, new_key_type};

new_key_type! {
    pub struct RangeId;
}

const CLASS_BITS: u32 = 5;
const CLASSES_PER_LEVEL: usize = 1 << CLASS_BITS;
const LEVELS: usize = 64;

#[derive(Clone, Copy)]
pub struct Piece<S> {
    pub slab: S,
    pub start: u64,
    pub len: u64,
    free: bool,
    /// Neighbours in the slab.
    below: Option<RangeId>,
    above: Option<RangeId>,
    /// Neighbours in the list of free pieces of one class.
    previous: Option<RangeId>,
    next: Option<RangeId>,
}

pub struct RangeAllocator<S> {
    pieces: SlotMap<RangeId, Piece<S>>,
    heads: Vec<Option<RangeId>>,
    occupied_levels: u64,
    occupied_classes: [u32; LEVELS],
}

impl<S: Copy> Default for RangeAllocator<S> {
    fn default() -> Self {
        Self {
            pieces: SlotMap::with_key(),
            heads: vec![None; LEVELS * CLASSES_PER_LEVEL],
            occupied_levels: 0,
            occupied_classes: [0; LEVELS],
        }
    }
}

/// Grows with `len`, so every piece of a higher class is longer.
fn class_of(len: u64) -> usize {
    let shift = len.ilog2().saturating_sub(CLASS_BITS);
    shift as usize * CLASSES_PER_LEVEL + (len >> shift) as usize
}

impl<S: Copy> RangeAllocator<S> {
    pub fn piece(&self, id: RangeId) -> &Piece<S> {
        &self.pieces[id]
    }

    /// Adds a slab as one taken piece.
    pub fn add_slab(&mut self, slab: S, len: u64) -> RangeId {
        self.pieces.insert(Piece {
            slab,
            start: 0,
            len,
            free: false,
            below: None,
            above: None,
            previous: None,
            next: None,
        })
    }

    /// Removes a piece that covers its whole slab.
    pub fn remove_slab(&mut self, id: RangeId) {
        if self.pieces[id].free {
            self.unlink(id);
        }
        self.pieces.remove(id);
    }

    /// A free piece of at least `len` bytes, in constant time. It may overlook one that only just fits.
    pub fn find(&self, len: u64) -> Option<RangeId> {
        let class = class_of(len);
        // Trying the request's own class first lets a hole be reused for its own size.
        let own = self.heads[class].filter(|&head| self.pieces[head].len >= len);
        own.or_else(|| self.heads[self.first_occupied_class(class + 1)?])
    }

    /// As `find`, but it overlooks nothing.
    pub fn search(&self, len: u64) -> Option<RangeId> {
        self.find(len).or_else(|| self.members(class_of(len)).find(|&id| self.pieces[id].len >= len))
    }

    /// Takes the first `len` bytes of a piece that covers its slab or is free.
    pub fn take(&mut self, id: RangeId, len: u64) {
        if self.pieces[id].free {
            self.unlink(id);
        }
        let whole = self.pieces[id];
        if whole.len > len {
            let rest =
                self.pieces.insert(Piece { start: whole.start + len, len: whole.len - len, below: Some(id), ..whole });
            if let Some(above) = whole.above {
                self.pieces[above].below = Some(rest);
            }
            (self.pieces[id].len, self.pieces[id].above) = (len, Some(rest));
            self.link(rest);
        }
    }

    /// Frees a taken piece, and returns the free piece that it became part of.
    pub fn give_back(&mut self, mut id: RangeId) -> RangeId {
        if let Some(above) = self.pieces[id].above.filter(|&above| self.pieces[above].free) {
            self.unlink(above);
            self.absorb(id, above);
        }
        if let Some(below) = self.pieces[id].below.filter(|&below| self.pieces[below].free) {
            self.unlink(below);
            self.absorb(below, id);
            id = below;
        }
        self.link(id);
        id
    }

    pub fn largest_free(&self) -> u64 {
        let Some(level) = self.occupied_levels.checked_ilog2() else { return 0 };
        let class = level as usize * CLASSES_PER_LEVEL + self.occupied_classes[level as usize].ilog2() as usize;
        self.members(class).map(|id| self.pieces[id].len).max().unwrap_or(0)
    }

    fn members(&self, class: usize) -> impl Iterator<Item = RangeId> {
        std::iter::successors(self.heads[class], |&id| self.pieces[id].next)
    }

    fn first_occupied_class(&self, from: usize) -> Option<usize> {
        let level = from / CLASSES_PER_LEVEL;
        let rest_of_level = self.occupied_classes[level] >> (from % CLASSES_PER_LEVEL);
        if rest_of_level != 0 {
            return Some(from + rest_of_level.trailing_zeros() as usize);
        }
        let higher = self.occupied_levels >> (level + 1);
        (higher != 0).then(|| {
            let level = level + 1 + higher.trailing_zeros() as usize;
            level * CLASSES_PER_LEVEL + self.occupied_classes[level].trailing_zeros() as usize
        })
    }

    fn absorb(&mut self, lower: RangeId, upper: RangeId) {
        let upper = self.pieces.remove(upper).expect("neighbours exist");
        self.pieces[lower].len += upper.len;
        self.pieces[lower].above = upper.above;
        if let Some(above) = upper.above {
            self.pieces[above].below = Some(lower);
        }
    }

    fn link(&mut self, id: RangeId) {
        let class = class_of(self.pieces[id].len);
        let next = self.heads[class].replace(id);
        let piece = &mut self.pieces[id];
        (piece.free, piece.previous, piece.next) = (true, None, next);
        if let Some(next) = next {
            self.pieces[next].previous = Some(id);
        }
        self.occupied_levels |= 1 << (class / CLASSES_PER_LEVEL);
        self.occupied_classes[class / CLASSES_PER_LEVEL] |= 1 << (class % CLASSES_PER_LEVEL);
    }

    fn unlink(&mut self, id: RangeId) {
        self.pieces[id].free = false;
        let Piece { len, previous, next, .. } = self.pieces[id];
        let class = class_of(len);
        match previous {
            Some(previous) => self.pieces[previous].next = next,
            None => self.heads[class] = next,
        }
        if let Some(next) = next {
            self.pieces[next].previous = previous;
        }
        if self.heads[class].is_none() {
            let level = class / CLASSES_PER_LEVEL;
            self.occupied_classes[level] &= !(1 << (class % CLASSES_PER_LEVEL));
            if self.occupied_classes[level] == 0 {
                self.occupied_levels &= !(1 << level);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allocator(len: u64) -> RangeAllocator<()> {
        let mut ranges = RangeAllocator::default();
        let whole = ranges.add_slab((), len);
        ranges.give_back(whole);
        ranges
    }

    fn allocate(ranges: &mut RangeAllocator<()>, len: u64) -> Option<RangeId> {
        ranges.search(len).inspect(|&id| ranges.take(id, len))
    }

    #[test]
    fn a_hole_is_reused_for_its_own_size() {
        let mut ranges = allocator(3 * 1001);
        let taken = [0; 3].map(|_| allocate(&mut ranges, 1001).unwrap());
        ranges.give_back(taken[1]);
        assert_eq!(ranges.find(1001).map(|id| ranges.piece(id).start), Some(1001));
        assert!(ranges.search(1002).is_none());
    }

    #[test]
    fn random_use_never_overlaps_and_refuses_only_when_nothing_fits() {
        const LEN: usize = 4096;
        let mut ranges = allocator(LEN as u64);
        let (mut owned, mut live) = ([false; LEN], Vec::new());
        let mut state = 7u64;
        for _ in 0..20_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let random = (state >> 33) as usize;
            let longest = owned.split(|&owned| owned).map(<[bool]>::len).max().unwrap() as u64;
            assert_eq!(ranges.largest_free(), longest);
            if random % 5 < 3 {
                let len = (random / 5 % 300 + 1) as u64;
                let Some(id) = allocate(&mut ranges, len) else {
                    assert!(longest < len);
                    continue;
                };
                let bytes = &mut owned[ranges.piece(id).start as usize..][..len as usize];
                assert!(!bytes.contains(&true));
                bytes.fill(true);
                live.push(id);
            } else if !live.is_empty() {
                let id = live.swap_remove(random / 5 % live.len());
                owned[ranges.piece(id).start as usize..][..ranges.piece(id).len as usize].fill(false);
                ranges.give_back(id);
            }
        }
        live.into_iter().for_each(|id| _ = ranges.give_back(id));
        assert_eq!(ranges.largest_free(), LEN as u64);
    }
}
