//! From a real signal to its lower bins.
//!
//! Two rows never share a complex transform, since a NaN or a huge value would leak from one into the other.

use super::{Chain, Core, Item, Method};
use crate::kernel::{Map, Slot};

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
