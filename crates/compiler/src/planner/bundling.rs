//! Gives a thread neighbouring shares in the steps beside memory, so that it moves 16 bytes at once.
//!
//! Take a row of 16 complex f32 points, radix 4 and 2 threads. Thread 0 usually takes the shares 0 and 2, which are the
//! points `0 4 8 12` and `2 6 10 14`, in eight loads. In a *bundle* it takes the shares 0 and 1, and loads `0 1`, `4 5`,
//! `8 9` and `12 13`. The arithmetic is the same, and so are the results.

use super::footprint::Footprint;
use super::mapping::VECTOR_BYTES;
use super::segment::Segment;
use crate::kernel::{Array, Deal, Dim, Extents, KernelSpec, Map, Step};

/// A map has a way of its own, and the order of a sum's terms must not depend on how its buffers are aligned.
pub fn bundle(spec: &mut KernelSpec, segment: &Segment, sides: &[Footprint; 2]) {
    let mut deals = (0..spec.steps.len()).filter(|&position| spec.steps[position].deal().is_some());
    let (first, last) = (deals.clone().next(), deals.next_back());
    let (Some(first), Some(last), None, None) = (first, last, &spec.mapping, &spec.edges.terms) else { return };
    for (side, position, outer) in [(0, first, 0..first), (1, last, last + 1..spec.steps.len())] {
        let mut tile = Extents::new(&spec.dims);
        spec.steps[..position].iter().for_each(|step| tile.apply(step, &spec.dims));
        let access = sides[side].seen_by(&spec.steps[position]);
        let is_in_order = spec.steps[outer].iter().all(keeps_neighbours);
        if let Step::Regroup(deal) | Step::Butterflies { deal, .. } = &mut spec.steps[position]
            && let Some(bundle) = widest(deal, &tile, &spec.dims, segment.lead(side), access).filter(|_| is_in_order)
            && (Deal { bundle, ..deal.clone() }).rounds(&tile, spec.threads) == deal.rounds(&tile, spec.threads)
        {
            deal.bundle = deal.bundle.max(bundle);
        }
    }
}

/// How many shares make a vector, if the array's layout has whole and aligned ones.
fn widest(deal: &Deal, tile: &Extents, dims: &[Dim], array: &Array, access: (&[u64], u64, u64)) -> Option<u64> {
    let (strides, accesses, bytes) = access;
    let vector = (u64::from(array.vector.min(4)) * array.number.bytes()).min(VECTOR_BYTES);
    let (fastest, bundle) = (deal.fastest_slot(tile)?, vector / bytes);
    let is_whole = match dims[fastest] {
        Dim::Tiled { len, .. } => len.is_multiple_of(bundle),
        dim => !matches!(dim, Dim::Open { .. }),
    };
    let is_aligned = |&slot: &usize| slot == fastest || strides[slot].is_multiple_of(vector);
    let is_plain = accesses == 1 && strides[fastest] == bytes && array.frames.is_empty() && array.sized_as.is_none();
    let is_even = deal.shares_along(fastest, tile).is_multiple_of(bundle);
    (is_plain && is_whole && is_even && deal.order.iter().all(is_aligned)).then_some(bundle)
}

fn keeps_neighbours(step: &Step) -> bool {
    match step {
        Step::Read(remap) | Step::Write(remap) => matches!(remap.map, Map::Digits(_) | Map::Neighbours | Map::RealPart),
        _ => matches!(step, Step::Multiply { .. } | Step::RealBins(_)),
    }
}
