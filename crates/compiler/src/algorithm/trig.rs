//! Cosine and sine transforms, each as a DFT between changes of order and phase. Scaled as SciPy's are.
//!
//! A cosine or sine transform of `n` points is the DFT of a longer signal: the input with its reflection. Only type 1
//! computes that DFT. The others use the symmetry to get by with one of at most `n` points. With
//! `w(m) = exp(-2πi / m)`:
//!
//! | Type | Steps | Its DFT |
//! |---|---|---|
//! | DCT-I | Append the reflection; keep the real parts. | real, `2(n - 1)` |
//! | DST-I | Append the negated reflection; keep the negated imaginary parts. | real, `2(n + 1)` |
//! | II | See below. | real, `n` |
//! | III | The adjoint of type II. | real, `n` |
//! | IV, even `n` | Make `x[2j] + i x[n-1-2j]` one point, with a phase before and after. | complex, `n / 2` |
//! | IV, odd `n` | Reorder as for type II, with signs, and a phase before and after. | complex, `n` |
//!
//! Type II is Makhoul's algorithm. In `y[k] = 2 Σ x[j] cos(π k (2j + 1) / 2n)`, list the even points and then the odd
//! ones backwards: `v = x0 x2 x4 x5 x3 x1`. At place `m` of `v` the angle is then `π k (4m + 1) / 2n`, up to sign and
//! whole turns, so `y[k] = 2 Re(w(4n)^k V[k])`. The same product's imaginary part is `-y[n - k] / 2`, so the lower bins
//! of `V` give all of `y`.
//!
//! The changes of order ride on the kernel's load and store, and each phase is one complex product per point. So a
//! transform takes as many trips through memory as its DFT.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::chain::Chain;
use super::method::{Core, Method};
use crate::kernel::{Constant, Factor, Map};
use crate::problem::{Slot, Trig};

pub fn core(trig: Trig, len: u64) -> Core {
    match trig.number {
        1 => Core { len: trig.period(len), real: true },
        4 => Core { len: if len.is_multiple_of(2) { len / 2 } else { len }, real: false },
        _ => Core { len, real: true },
    }
}

impl Chain {
    pub(super) fn trig(&mut self, slot: Slot, len: u64, trig: Trig, orthogonal: bool, method: &Method) {
        let first_bin = |scale: f64| orthogonal.then_some(scale);
        match (trig.number, trig.sine) {
            (1, false) => self.cosine_1(slot, len, orthogonal, method),
            (1, true) => {
                let period = trig.period(len);
                self.read(slot, Map::OddExtension, len, period);
                self.dft(slot, Core { len: period, real: true }, method);
                self.write(slot, Map::SineBins, len, len + 2);
            }
            (2, sine) => {
                self.type_2(slot, len, sine, first_bin(FRAC_1_SQRT_2), method);
                self.multiply(Factor::Constant(Constant::new(2.0)));
            }
            // Reading the lower bins supplies the factor of two.
            (3, sine) => self.backwards(|chain| chain.type_2(slot, len, sine, first_bin(SQRT_2), method)),
            (_, sine) => self.type_4(slot, len, sine, method),
        }
    }

    fn cosine_1(&mut self, slot: Slot, len: u64, orthogonal: bool, method: &Method) {
        let scale_ends = |chain: &mut Self, scale: f64| {
            for position in [0, len - 1].into_iter().filter(|_| orthogonal) {
                chain.multiply(Factor::At { slot, position, scale: Constant::new(scale) });
            }
        };
        scale_ends(self, SQRT_2);
        self.read(slot, Map::EvenExtension, len, 2 * (len - 1));
        self.dft(slot, Core { len: 2 * (len - 1), real: true }, method);
        self.write(slot, Map::RealPart, len, len);
        scale_ends(self, FRAC_1_SQRT_2);
    }

    /// Less its factor of two. The sine form alternates the input and reverses the output.
    fn type_2(&mut self, slot: Slot, len: u64, sine: bool, first_bin: Option<f64>, method: &Method) {
        let bins = len / 2 + 1;
        if sine {
            self.multiply(Factor::Alternating { slot });
        }
        self.read(slot, Map::EvensThenOdds, len, len);
        self.dft(slot, Core { len, real: true }, method);
        self.multiply(Factor::Phase { slot, len: bins, step: 1, start: 0, order: 4 * len });
        self.write(slot, Map::Mirrored, len, bins);
        if let Some(scale) = first_bin {
            self.multiply(Factor::At { slot, position: 0, scale: Constant::new(scale) });
        }
        if sine {
            self.write(slot, Map::Reversed, len, len);
        }
    }

    /// Either fold turns the angle `π(2n + 1)(2k + 1) / 4N` into a DFT's, plus one term in `n` and one in `k`.
    /// The sine form reverses the input and alternates the output.
    fn type_4(&mut self, slot: Slot, len: u64, sine: bool, method: &Method) {
        let core = core(Trig { sine, number: 4 }, len);
        let phase = |step: u64, start: u64| Factor::Phase { slot, len: core.len, step, start, order: 8 * len };
        if sine {
            self.read(slot, Map::Reversed, len, len);
        }
        if core.len < len {
            self.read(slot, Map::Opposites, len, core.len);
            self.multiply(phase(4, 1));
            self.dft(slot, core, method);
            self.multiply(phase(4, 0));
            self.write(slot, Map::Opposites, len, core.len);
        } else {
            self.multiply(Factor::Alternating { slot });
            self.read(slot, Map::EvensThenOdds, len, len);
            self.read(slot, Map::RealPart, len, len);
            self.multiply(phase(4, 0));
            self.dft(slot, core, method);
            self.multiply(phase(2, 1));
            self.write(slot, Map::RealPart, len, len);
        }
        if sine {
            self.multiply(Factor::Alternating { slot });
        }
        self.multiply(Factor::Constant(Constant::new(2.0)));
    }
}
