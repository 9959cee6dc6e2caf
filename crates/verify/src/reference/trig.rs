//! Cosine and sine transforms, through a DFT of their whole period.
//!
//! All eight are `y[k] = 2 sum x[j] cos or sin(pi (2j + a)(2k + b) / 4m)`, for a half period m and phases a and b.
//! A point that lies on an axis of symmetry, where 2j + a is 0 or 2m, counts half. The inverse swaps a and b.
//!
//! With `r = exp(-2 pi i / 8m)`, the cosine is the real part of `r^(2jb) r^(4jk) r^(a (2k + b))`. The first factor
//! depends only on j and the last only on k, and the middle one is that of a DFT of 2m points. So the input is
//! weighted, padded with zeros to 2m and transformed, and the bins are weighted again.

use super::dft::Dft;
use super::number::{Complex, Real};
use super::roots::Roots;
use crate::problem::Trig;

/// a and b.
fn phases(trig: Trig) -> (usize, usize) {
    match trig {
        Trig::Dct1 => (0, 0),
        Trig::Dct2 => (1, 0),
        Trig::Dct3 => (0, 1),
        Trig::Dct4 | Trig::Dst4 => (1, 1),
        Trig::Dst1 => (2, 2),
        Trig::Dst2 => (1, 2),
        Trig::Dst3 => (2, 1),
    }
}

pub struct TrigTransform<T> {
    period: usize,
    dft: Dft<T>,
    before: Vec<Complex<T>>,
    after: Vec<Complex<T>>,
}

impl<T: Real> TrigTransform<T> {
    /// Unscaled; `orthogonal` only moves weight between the points of symmetry of the input and the output.
    pub fn new(trig: Trig, len: usize, inverse: bool, orthogonal: bool) -> Self {
        let period = 2 * trig.half_period(len);
        let (a, b) = if inverse { (phases(trig).1, phases(trig).0) } else { phases(trig) };
        let (one, two, roots) = (T::from(1.0), T::from(2.0), Roots::new(4 * period));
        let edge = if orthogonal { two.root() } else { one };
        let on_edge = |twice: usize| twice.is_multiple_of(period);
        // The sine is the real part of i exp(-ix).
        let is_sine = matches!(trig, Trig::Dst1 | Trig::Dst2 | Trig::Dst3 | Trig::Dst4);
        let turn = if is_sine { 3 * period } else { 0 };
        let before = |j| roots.at(2 * j * b).scaled(if on_edge(2 * j + a) { edge } else { two });
        let after = |k| roots.at(a * (2 * k + b) + turn).scaled(if on_edge(2 * k + b) { one / edge } else { one });
        Self {
            period,
            dft: Dft::new(period),
            before: (0..len).map(before).collect(),
            after: (0..len).map(after).collect(),
        }
    }

    pub fn run(&self, line: &mut Vec<Complex<T>>) {
        line.iter_mut().zip(&self.before).for_each(|(value, weight)| *value = weight.scaled(value.re));
        line.resize(self.period, Complex::zero());
        self.dft.run(line);
        line.truncate(self.after.len());
        line.iter_mut().zip(&self.after).for_each(|(value, &weight)| *value = Complex::real((*value * weight).re));
    }
}
