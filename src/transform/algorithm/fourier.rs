//! Complex transforms of one axis: direct, by Rader, by Bluestein, or digit by digit.

use smallvec::SmallVec;

use super::{Chain, Core, Item, Method, adjoint};
use crate::kernel::{Digit, Factor, Map, Slot, Table};

impl Chain {
    /// Treats the signal as complex. Of a real core, only the lower bins are sure to be computed.
    pub(super) fn fourier(&mut self, slot: Slot, core: Core, method: &Method) {
        match method {
            Method::Direct => self.items.push(Item::Dft { slot, inverse: false }),
            Method::Rader => self.items.push(Item::Rader { slot, inverse: false }),
            Method::Bluestein { padded, inner } => self.bluestein(slot, core, *padded, inner),
            Method::Digits { digits, fused } => self.digits(slot, digits, *fused, false),
            Method::Halves(_) => unreachable!("only a real signal is halved"),
        }
    }

    /// Since `2jk = j² + k² - (k - j)²`, a DFT is a convolution with a chirp, between two products with it.
    fn bluestein(&mut self, slot: Slot, core: Core, padded: u64, inner: &Method) {
        let (len, outputs) = (core.len, core.bins());
        let chirp = Factor::Table { slot, table: Table::Chirp { len } };
        let prefix = Map::Stored { rotation: 0, origin: 0 };
        self.multiply(chirp.clone());
        self.read(slot, prefix.clone(), len, padded);
        let start = self.items.len();
        self.fourier(slot, Core { len: padded, real: false }, inner);
        let back = adjoint(self.items[start..].to_vec());
        self.multiply(Factor::Table { slot, table: Table::ChirpSpectrum { len, outputs, padded } });
        self.items.extend(back);
        self.write(slot, prefix, outputs, padded);
        self.multiply(chirp);
    }

    /// Cooley and Tukey. The first digit is the slowest of the signal and the fastest of the spectrum. If the signal is
    /// `real`, that digit keeps only its lower bins.
    pub(super) fn digits(&mut self, slot: Slot, digits: &[(u64, Method)], fused: bool, real: bool) {
        let len: u64 = digits.iter().map(|(len, _)| len).product();
        let first_slot = self.axis_of.len();
        self.axis_of.extend(std::iter::repeat_n(self.axis_of[slot], digits.len()));
        let (mut signal, mut spectrum, mut done) = (SmallVec::new(), SmallVec::new(), 1);
        for (slot, &(digit_len, _)) in (first_slot..).zip(digits) {
            let bins = Core { len: digit_len, real: real && done == 1 }.bins();
            signal.push(Digit { slot, len: digit_len, weight: len / done / digit_len });
            spectrum.push(Digit { slot, len: bins, weight: done });
            done *= digit_len;
        }
        self.read(slot, Map::Digits(signal.clone()), len, len);
        for (position, (digit, (_, method))) in signal.iter().zip(digits).enumerate() {
            if real && position == 0 {
                self.real(digit.slot, digit.len, method);
            } else {
                self.fourier(digit.slot, Core { len: digit.len, real: false }, method);
            }
            if position + 1 < digits.len() {
                let later = signal[position + 1..].into();
                self.multiply(Factor::Twiddle { slot: digit.slot, later, order: digit.len * digit.weight });
                self.items.extend((!fused).then_some(Item::Cut));
            }
        }
        self.write(slot, Map::Digits(spectrum), len, len);
        if real {
            self.write(slot, Map::Hermitian { digit: first_slot, base: digits[0].0 }, len / 2 + 1, len);
        }
    }
}
