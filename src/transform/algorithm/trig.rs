//! Cosine and sine transforms, each as a DFT between changes of order and phase. Scaled as SciPy's are.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::{Chain, Core, Method};
use crate::kernel::{Constant, Factor, Map, Slot};
use crate::transform::problem::Trig;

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
                self.real(slot, period, method);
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
        self.real(slot, 2 * (len - 1), method);
        self.write(slot, Map::RealPart, len, len);
        scale_ends(self, FRAC_1_SQRT_2);
    }

    /// Makhoul's algorithm, less its factor of two. The sine form alternates the input and reverses the output.
    fn type_2(&mut self, slot: Slot, len: u64, sine: bool, first_bin: Option<f64>, method: &Method) {
        let bins = len / 2 + 1;
        if sine {
            self.multiply(Factor::Alternating { slot });
        }
        self.read(slot, Map::EvensThenOdds, len, len);
        self.real(slot, len, method);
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
            self.fourier(slot, core, method);
            self.multiply(phase(4, 0));
            self.write(slot, Map::Opposites, len, core.len);
        } else {
            self.multiply(Factor::Alternating { slot });
            self.read(slot, Map::EvensThenOdds, len, len);
            self.read(slot, Map::RealPart, len, len);
            self.multiply(phase(4, 0));
            self.fourier(slot, core, method);
            self.multiply(phase(2, 1));
            self.write(slot, Map::RealPart, len, len);
        }
        if sine {
            self.multiply(Factor::Alternating { slot });
        }
        self.multiply(Factor::Constant(Constant::new(2.0)));
    }
}
