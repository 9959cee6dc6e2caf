//! The forward DFT of any length n: `X[k] = sum x[j] w^(jk)`, where `w = exp(-2 pi i / n)`.
//!
//! A power of two is halved again and again. Its even bins are the DFT of `x[j] + x[j + n/2]`, and its odd bins that of
//! `(x[j] - x[j + n/2]) w^j`. That takes (n / 2) log2 n complex products.
//!
//! Any other length takes Bluestein's algorithm. Since `2jk = j^2 + k^2 - (k - j)^2`, the chirp
//! `c[j] = exp(-pi i j^2 / n)` turns the sum into a convolution: `X[k] = c[k] sum (x[j] c[j]) conj(c[k - j])`. That
//! takes two transforms whose length is a power of two of at least 2n - 1.

use super::number::{Complex, Real};
use super::roots::Roots;
use crate::parallel::{self, GRAIN};

struct PowerOfTwo<T> {
    /// From `half` on: the first `half` roots of order `2 * half`.
    twiddles: Vec<Complex<T>>,
}

impl<T: Real> PowerOfTwo<T> {
    fn new(len: usize) -> Self {
        let roots = Roots::new(len);
        let twiddle = |at: usize| {
            let level = at.max(1).ilog2();
            roots.at(at.saturating_sub(1 << level) * (len >> (level + 1)))
        };
        Self { twiddles: (0..len).map(twiddle).collect() }
    }

    /// Decimation in frequency, which leaves the bins in bit-reversed order.
    fn scrambled(&self, line: &mut [Complex<T>]) {
        let half = line.len() / 2;
        let (low, high) = line.split_at_mut(half);
        for at in 0..half {
            (low[at], high[at]) = (low[at] + high[at], (low[at] - high[at]) * self.twiddles[half + at]);
        }
        if half >= 4 * GRAIN {
            parallel::map([low, high], |part| self.scrambled(part));
        } else if half > 1 {
            self.scrambled(low);
            self.scrambled(high);
        }
    }

    fn run(&self, line: &mut [Complex<T>]) {
        self.scrambled(line);
        for at in 1..line.len() {
            let reversed = at.reverse_bits() >> (usize::BITS - line.len().ilog2());
            if at < reversed {
                line.swap(at, reversed);
            }
        }
    }
}

pub struct Dft<T> {
    inner: PowerOfTwo<T>,
    /// exp(-pi i j^2 / len); empty for a power of two.
    chirp: Vec<Complex<T>>,
    /// The spectrum of the conjugate chirp, with the scale of the inverse transform.
    filter: Vec<Complex<T>>,
}

impl<T: Real> Dft<T> {
    pub fn new(len: usize) -> Self {
        if len.is_power_of_two() {
            return Self { inner: PowerOfTwo::new(len), chirp: Vec::new(), filter: Vec::new() };
        }
        let (padded, roots) = ((2 * len - 1).next_power_of_two(), Roots::new(2 * len));
        let (inner, scale) = (PowerOfTwo::new(padded), T::whole(padded).reciprocal());
        let chirp = Vec::from_iter((0..len).map(|at| roots.at(at * at)));
        let tap = |at: usize| chirp.get(at.min(padded - at)).map_or(Complex::zero(), |tap| tap.conj().scaled(scale));
        let mut filter = Vec::from_iter((0..padded).map(tap));
        inner.run(&mut filter);
        Self { inner, chirp, filter }
    }

    pub fn run(&self, line: &mut Vec<Complex<T>>) {
        if self.chirp.is_empty() {
            return self.inner.run(line);
        }
        line.iter_mut().zip(&self.chirp).for_each(|(value, &chirp)| *value = *value * chirp);
        line.resize(self.filter.len(), Complex::zero());
        self.inner.run(line);
        // The inverse transform is the forward one between two conjugations.
        line.iter_mut().zip(&self.filter).for_each(|(value, &tap)| *value = (*value * tap).conj());
        self.inner.run(line);
        line.truncate(self.chirp.len());
        line.iter_mut().zip(&self.chirp).for_each(|(value, &chirp)| *value = value.conj() * chirp);
    }
}
