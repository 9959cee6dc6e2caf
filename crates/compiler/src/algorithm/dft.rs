//! The DFT of one axis: follows a [`Method`] down to its direct transforms, calling each algorithm on the way.
//!
//! Stockham's and Rader's algorithms work within one kernel, so here they are single items. `kernel/codegen` has them.

use super::chain::{Chain, Item};
use super::method::{Core, Method};
use crate::problem::Slot;

impl Chain {
    pub(super) fn dft(&mut self, slot: Slot, core: Core, method: &Method) {
        let len = core.len;
        match method {
            _ if !core.real => self.complex_dft(slot, core, method),
            Method::Halves(inner) => self.halves(slot, len, |chain| chain.dft(slot, Core::complex(len / 2), inner)),
            Method::Digits { digits, fused: false } => self.cooley_tukey(slot, core, digits, false, Self::dft),
            _ => {
                let computed = if matches!(method, Method::Bluestein { .. }) { core.bins() } else { len };
                self.pruned(slot, len, computed, |chain| chain.complex_dft(slot, core, method));
            }
        }
    }

    /// Treats the signal as complex. Of a real core, only the lower bins are sure to be computed.
    fn complex_dft(&mut self, slot: Slot, core: Core, method: &Method) {
        match method {
            Method::Direct => self.items.push(Item::Dft { slot, inverse: false }),
            Method::Rader => self.items.push(Item::Rader { slot, inverse: false }),
            Method::Bluestein { padded, inner } => {
                self.bluestein(slot, core, *padded, |chain| chain.dft(slot, Core::complex(*padded), inner))
            }
            Method::Digits { digits, fused } => {
                self.cooley_tukey(slot, Core::complex(core.len), digits, *fused, Self::dft)
            }
            Method::Halves(_) => unreachable!("only a real signal is halved"),
        }
    }
}
