//! Bluestein's algorithm: a DFT of any length `n`, as a convolution of a length that has only small factors.
//!
//! Since `2jk = j² + k² - (k - j)²`, with the *chirp* `c[j] = exp(-πi j² / n)`:
//!
//! ```text
//! X[k] = Σ x[j] exp(-2πi jk / n) = c[k] Σ (x[j] c[j]) conj c[k - j]
//! ```
//!
//! The sum is a convolution. For `m` bins, `k - j` takes `n + m - 1` values, so a cyclic convolution of at least that
//! length gives it: `2n - 1` for a complex signal, and about `3n / 2` for a real one. The spectrum of `conj c` is a
//! table.
//!
//! It costs two transforms of the padded length and three products. Where that length fits a workgroup it is one trip
//! through memory. Where it needs two kernels it is three, since the product joins the middle two into one.

use super::chain::{Chain, adjoint};
use super::method::Core;
use crate::kernel::{Factor, Map, Table};
use crate::problem::Slot;

impl Chain {
    /// `inner` appends a complex transform of `padded` points.
    pub(super) fn bluestein(&mut self, slot: Slot, core: Core, padded: u64, inner: impl FnOnce(&mut Self)) {
        let (len, outputs) = (core.len, core.bins());
        let chirp = Factor::Table { slot, table: Table::Chirp { len } };
        let prefix = Map::Stored { rotation: 0, origin: 0 };
        self.multiply(chirp.clone());
        self.read(slot, prefix.clone(), len, padded);
        let start = self.items.len();
        inner(self);
        let back = adjoint(self.items[start..].to_vec());
        self.multiply(Factor::Table { slot, table: Table::ChirpSpectrum { len, outputs, padded } });
        self.items.extend(back);
        self.write(slot, prefix, outputs, padded);
        self.multiply(chirp);
    }
}
