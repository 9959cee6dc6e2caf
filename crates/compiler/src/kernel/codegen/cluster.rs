//! Runs several passes in one trip through memory, in a *cluster* of workgroups that can write to each other's shared
//! memory. Only CUDA has those.
//!
//! A cluster holds one parcel, and its workgroup of *rank* `r` runs tile `r` of every leg. Where a leg would store a
//! point, it sends it to the *inbox* of the workgroup whose next tile has it. The inbox is that tile, in the order of
//! the memory that it stands in for, at the start of the workgroup's shared memory.
//!
//! Take an image of 256 × 256 points and 16 workgroups. Rank 2 transforms rows 32 to 47. Their point `(33, 70)` lies in
//! columns 64 to 79, so it goes to rank 4, as entry `33 * 16 + 6`.
//!
//! Exchanges use the same memory, so a cut has two barriers: all have read what they need of it, and all have sent.

use super::addressing::Access;
use super::deal::take_apart;
use super::generator::{End, Generator, Point};
use crate::formula::Op;
use crate::kernel::ir::{Barrier, Id, Index, Otherwise, Pointer, Truth};
use crate::kernel::link::ModuleSpec;
use crate::kernel::spec::{Dim, Extents, KernelSpec, Order};
use crate::problem::INPUT;

/// The slots of a leg's inbox, fastest first.
fn inbox_order(spec: &KernelSpec) -> Order {
    let strides = &spec.operand(INPUT).strides;
    let mut order = Order::from_iter((0..strides.len()).filter(|&slot| strides[slot] > 0));
    order.sort_by_key(|&slot| strides[slot]);
    order
}

impl<'a> Generator<'a> {
    pub(super) fn cluster(&mut self, module: &'a ModuleSpec, size: u64) {
        let (group, by) = (self.group(), self.program.uint(size as u32));
        let [parcel, rank] = [Op::Divide, Op::Remainder].map(|op| self.program.uint_op(op, group, by));
        for (leg, spec) in module.legs.iter().enumerate() {
            let (within, along) = module.grid(leg);
            let origin = take_apart(&mut self.program, spec, &[(within, rank, Some(size)), (along, parcel, None)]);
            let load = if leg > 0 { End::Inbox(module, leg) } else { End::Memory };
            let store = if leg + 1 < module.legs.len() { End::Inbox(module, leg + 1) } else { End::Memory };
            self.shared_is_free = self.program.mark();
            self.leg(module, leg, origin, [load, store], leg > 0);
        }
    }

    /// As `load`, from the workgroup's own inbox.
    pub(super) fn receive(&mut self, points: &[Point]) -> Vec<Option<Id>> {
        let (spec, mut pieces) = (self.spec, Vec::new());
        let (array, order) = (spec.operand(INPUT), inbox_order(spec));
        let entry_bytes = Extents::new(&spec.dims).points() * array.element_bytes();
        self.program.shared_words = self.program.shared_words.max(entry_bytes.div_ceil(spec.word_bytes().into()));
        for point in points {
            let (_, guard) = self.locate(array, point, point.exists, Access { is_store: false, is_plain: false });
            let in_tile = order.iter().map(|&slot| (slot, point.at[slot].clone() - self.origin[slot].clone()));
            let in_tile = Vec::from_iter(in_tile);
            let loaded = (guard != Truth::Never).then(|| {
                let pointer = self.inbox_pointer(spec, &in_tile, None);
                self.program.load(pointer, array.parts, guard.guard(), Otherwise::Zero)
            });
            pieces.extend((0..array.parts).map(|part| loaded.map(|loaded| self.program.part(loaded, part))));
        }
        self.shared_is_free = self.program.mark();
        pieces
    }

    /// As `store`, to the inboxes of the leg `to`.
    pub(super) fn send(&mut self, (module, to): (&ModuleSpec, usize), points: &[Point], values: &[Id]) {
        let (array, next, (within, along)) =
            (self.spec.operand(self.spec.edges.target), &module.legs[to], module.grid(to));
        self.program.replace_mark(self.shared_is_free, Barrier::ClusterFree);
        self.program.synchronise(Barrier::ClusterWait);
        for (point, values) in points.iter().zip(values.chunks(array.parts as usize)) {
            let wanted = self.program.and(point.busy, point.exists);
            let (_, guard) = self.locate(array, point, wanted, Access { is_store: true, is_plain: false });
            if guard == Truth::Never {
                continue;
            }
            // The two legs may merge slots differently, but they agree on a point's offset in the parcel.
            let mut offset = Index::default();
            for (slot, at) in point.at.iter().enumerate() {
                let coordinate = match self.spec.dims[slot] {
                    _ if along.contains(&slot) => at.clone() - self.origin[slot].clone(),
                    Dim::Tiled { len, .. } if array.strides[slot] > 0 => self.program.clamp(at, len - 1),
                    _ => at.clone(),
                };
                offset = offset + coordinate * array.strides[slot];
            }
            let (mut offset, mut rank, mut in_tile) = (self.program.simplify(offset), Index::default(), Vec::new());
            for slot in inbox_order(next).into_iter().rev() {
                let mut coordinate;
                (coordinate, offset) = self.program.div_rem(&offset, next.operand(INPUT).strides[slot] as u64);
                if let Some(place) = within.iter().position(|&other| other == slot) {
                    let tile;
                    (tile, coordinate) = self.program.div_rem(&coordinate, next.dims[slot].in_tile());
                    rank = rank + tile * within[..place].iter().map(|&slot| next.tiles(slot, 0) as i64).product();
                }
                in_tile.insert(0, (slot, coordinate));
            }
            let pointer = self.inbox_pointer(next, &in_tile, Some(rank));
            self.program.store(pointer, values, guard.guard());
        }
        self.program.synchronise(Barrier::ClusterSent);
        self.program.synchronise(Barrier::ClusterWait);
    }

    /// `in_tile` has a point's coordinates within a tile of `leg`, in the order of its inbox.
    fn inbox_pointer(&mut self, leg: &KernelSpec, in_tile: &[(usize, Index)], rank: Option<Index>) -> Pointer {
        let nest = |entry: Index, (slot, at): &(usize, Index)| entry * leg.dims[*slot].in_tile() as i64 + at.clone();
        let entry = self.program.simplify(in_tile.iter().rev().fold(Index::default(), nest));
        let bytes = entry * leg.operand(INPUT).element_bytes() as i64;
        // The rank takes the place of the index's high bits, so that must not be negative.
        let least = self.program.range(&bytes).0;
        let (index, rank) = (self.program.lower(&(bytes - least)), rank.map(|rank| self.program.lower(&rank)));
        Pointer::Inbox { rank, index, offset: least as i32 }
    }
}
