//! Cooley and Tukey's algorithm across kernels: a DFT too long for a workgroup, as shorter ones along its *digits*.
//!
//! For `n = a b`, write the signal's index as `j = b j₁ + j₂` and the spectrum's as `k = k₁ + a k₂`. With
//! `w(m) = exp(-2πi / m)`:
//!
//! ```text
//! X[k] = Σ_j₂  w(b)^(j₂ k₂)  w(n)^(j₂ k₁)  Σ_j₁  w(a)^(j₁ k₁)  x[j]
//!              second DFT    twiddle             first DFT
//! ```
//!
//! So the first digit is the slowest of the signal and the fastest of the spectrum. More digits split `b` in the same
//! way.
//!
//! It costs a trip through memory for each digit, and a complex product per point between them. The first kernel
//! transposes, so the others can work in place. *Fused* digits share one kernel, which lets one of them be a prime for
//! Rader's algorithm. Of a real signal the first digit keeps only its lower bins, which halves all later work; the bins
//! that come out above `n / 2` are stored as the conjugates of their mirror images.

use smallvec::SmallVec;

use super::chain::{Chain, Item};
use super::method::{Core, Method};
use crate::kernel::{Digit, Factor, Map};
use crate::problem::Slot;

impl Chain {
    /// `inner` appends the transform of one digit.
    pub(super) fn cooley_tukey(
        &mut self,
        slot: Slot,
        Core { len, real }: Core,
        digits: &[(u64, Method)],
        fused: bool,
        inner: impl Fn(&mut Self, Slot, Core, &Method),
    ) {
        let first_slot = self.axis_of.len();
        self.axis_of.extend(std::iter::repeat_n(self.axis_of[slot], digits.len()));
        let core_at = |position: usize| Core { len: digits[position].0, real: real && position == 0 };
        let (mut signal, mut spectrum, mut done) = (SmallVec::new(), SmallVec::new(), 1);
        for (position, &(digit_len, _)) in digits.iter().enumerate() {
            let slot = first_slot + position;
            signal.push(Digit { slot, len: digit_len, weight: len / done / digit_len });
            spectrum.push(Digit { slot, len: core_at(position).bins(), weight: done });
            done *= digit_len;
        }
        self.read(slot, Map::Digits(signal.clone()), len, len);
        for (position, (digit, (_, method))) in signal.iter().zip(digits).enumerate() {
            inner(self, digit.slot, core_at(position), method);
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
