//! Which of a chain's kernels could be [linked](crate::kernel::Link), and what that asks of their segments.

use std::ops::Range;

use super::placement::Tensor;
use super::schedule::{Lanes, tiled};
use super::segment::Segment;
use crate::kernel::{Dim, Extents, KernelSpec, Order};
use crate::problem::{INPUT, OPEN, Slot};

/// The slots along which the parcels of these legs lie, fastest first. None if they cannot be linked.
///
/// Those slots are shared out in every leg, and the data between the legs has them as they are: not within a long axis.
pub fn parcel_slots(legs: &[Segment]) -> Option<Order> {
    let is_plain = |leg: &Segment| leg.overlaps.is_none() && leg.edges.sum.is_none() && leg.edges.merged.is_none();
    let stride = |leg: &Segment, slot: Slot| leg.operand(INPUT).strides[slot].unsigned_abs();
    let is_common = |&slot: &Slot| {
        let is_alike = |leg: &Segment| leg.dims[slot] == legs[0].dims[slot] && (slot == OPEN || stride(leg, slot) > 0);
        legs[0].grid_len(slot).is_some() && legs[1..].iter().all(is_alike)
    };
    legs.iter().all(is_plain).then(|| {
        let mut slots = Order::from_iter((0..legs[0].dims.len()).rev().filter(is_common));
        slots.sort_by_key(|&slot| stride(&legs[1], slot));
        slots
    })
}

/// The slot of the parcels that is faster in memory than all within them, if one is.
pub fn across(legs: &[Segment]) -> Option<Slot> {
    let strides = &legs[1].operand(INPUT).strides;
    let moves = |&slot: &Slot| strides[slot] != 0 && legs[1].grid_len(slot) != Some(1);
    let fastest = (0..strides.len()).filter(moves).min_by_key(|&slot| strides[slot].unsigned_abs());
    fastest.filter(|slot| legs[0].parcel.contains(slot))
}

/// Whether a sender can tell where in this leg's tiles a point belongs.
pub fn has_inbox(leg: &Segment) -> bool {
    leg.dims.iter().zip(&leg.operand(INPUT).strides).all(|(dim, &stride)| *dim != Dim::Derived || stride == 0)
}

pub fn inbox_bytes(leg: &Segment, lanes: &Lanes) -> u64 {
    Extents::new(&tiled(leg, lanes)).points() * leg.operand(INPUT).element_bytes()
}

/// Packs the `middle` between two legs of a cluster, with one tile's worth of the `parcel` slots. It keeps the order of
/// its slots, so that those which a leg has merged still continue each other.
pub fn pack(middle: &Tensor, parcel: &[Slot], [sender, receiver]: [&mut KernelSpec; 2]) {
    let distance = |slot: Slot| middle.array.strides[slot].unsigned_abs();
    let extent = |slot: Slot| if parcel.contains(&slot) { sender.dims[slot].in_tile() } else { middle.extents.0[slot] };
    let mut slots = Vec::from_iter((0..middle.extents.0.len()).filter(|&slot| extent(slot) > 1));
    slots.sort_by_key(|&slot| distance(slot));
    let (mut packed, mut stride) = (Vec::new(), 1);
    for slot in slots {
        packed.push((slot, stride));
        stride *= extent(slot) as i64;
    }
    let target = sender.edges.target;
    for array in [&mut sender.operands[target], &mut receiver.operands[INPUT]].into_iter().flatten() {
        for (slot, stride) in array.strides.iter_mut().enumerate() {
            // A merged slot has taken over the stride of its fastest part.
            let is_same = |&&(other, _): &&(Slot, i64)| match parcel.contains(&slot) || parcel.contains(&other) {
                true => other == slot,
                false => distance(other) == stride.unsigned_abs(),
            };
            *stride = packed.iter().find(is_same).map_or(0, |(_, packed)| *packed);
        }
    }
}

/// The spans of a chain's kernels, given how many each dispatch has.
pub fn spans(counts: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    counts.scan(0, |start, count| Some(std::mem::replace(start, *start + count)..*start)).collect()
}
