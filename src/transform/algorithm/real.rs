//! From a real signal to its lower bins.
//!
//! Two rows never share a complex transform, since a NaN or a huge value would leak from one into the other.

use smallvec::SmallVec;

use super::{Chain, Core, Item, Method};
use crate::kernel::{Map, OwnMirrors, Slot};
use crate::transform::job::{Job, Side};

/// Where the output holds bins 0 and `len / 2` of each transformed axis. None if it is cropped to hold no real bin.
pub(super) fn own_mirrors(job: &Job) -> Option<Vec<OwnMirrors>> {
    let along = |slot: Slot| {
        let (axis, stored) = (job.axes[slot].axis, job.axes[slot].on(Side::Output));
        let bins = [0].into_iter().chain(axis.len.is_multiple_of(2).then_some(axis.len / 2));
        let positions = bins.filter_map(|bin| ((bin + stored.rotation) % axis.bins()).checked_sub(stored.origin));
        let positions = SmallVec::from_iter(positions.filter(|&position| position < stored.extent));
        (!positions.is_empty()).then_some(OwnMirrors { slot, positions, weight: 1, len: None })
    };
    job.transformed().into_iter().map(along).collect()
}

impl Chain {
    pub(super) fn real(&mut self, slot: Slot, len: u64, method: &Method) {
        let core = Core { len, real: true };
        match method {
            Method::Halves(inner) => {
                self.read(slot, Map::Neighbours, len, len / 2);
                self.fourier(slot, Core { len: len / 2, real: false }, inner);
                self.items.push(Item::Untangle { slot, inverse: false });
            }
            Method::Digits { digits, fused: false } => self.digits(slot, digits, false, true),
            // The compiler drops the arithmetic on zeros, and on the bins that are not kept.
            _ => {
                self.read(slot, Map::RealPart, len, len);
                self.fourier(slot, core, method);
                let computed = if matches!(method, Method::Bluestein { .. }) { core.bins() } else { len };
                self.write(slot, Map::OneSided { len }, core.bins(), computed);
            }
        }
    }
}
