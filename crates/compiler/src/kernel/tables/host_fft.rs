//! An f64 FFT on the host, for the fixed spectra of Rader's and Bluestein's algorithms. Lengths have small factors.

use num_complex::Complex64;

use super::host::Host;
use crate::numbers::{prime_factors, root_of_unity, root_of_unity_less_one};

/// Blocks of at least this many points are worth a thread.
const PARALLEL_FROM: usize = 1 << 14;

/// The roots of unity of one order, in memory proportional to its square root.
struct Roots {
    order: usize,
    shift: u32,
    coarse: Vec<Complex64>,
    fine_less_one: Vec<Complex64>,
}

impl Roots {
    fn new(order: u64) -> Self {
        let shift = if order <= 1 << 12 { 0 } else { order.ilog2() / 2 };
        let coarse = (0..=order >> shift).map(|power| root_of_unity(power << shift, order)).collect();
        let fine_less_one = (0..1 << shift).map(|power| root_of_unity_less_one(power, order)).collect();
        Self { order: order as usize, shift, coarse, fine_less_one }
    }

    fn get(&self, power: usize) -> Complex64 {
        let coarse = self.coarse[power >> self.shift];
        coarse + coarse * self.fine_less_one[power & ((1 << self.shift) - 1)]
    }
}

/// The DFT of `signal(0..len)`, divided by `len`.
pub fn scaled_spectrum<H: Host>(
    len: u64,
    signal: &(dyn Fn(u64) -> Complex64 + Sync),
    host: &H,
) -> Result<impl Iterator<Item = Complex64> + use<H>, H::Error> {
    let mut data = host.reserve(len as usize, "computing a plan's table")?;
    data.resize(len as usize, Complex64::ZERO);
    let block = PARALLEL_FROM.max(data.len() / 64);
    host.for_each((0..).step_by(block).zip(data.chunks_mut(block)).collect(), |(start, block): (u64, &mut [_])| {
        (start..).zip(block).for_each(|(j, value)| *value = signal(j));
        Ok(())
    })?;
    let radices: Vec<_> = prime_factors(len).into_iter().map(|factor| factor as usize).collect();
    transform(&mut data, &radices, &Roots::new(len), host)?;
    // Decimation in frequency leaves the bins with their digits reversed.
    let strides: Vec<_> = (1..=radices.len()).map(|done| radices[done..].iter().product::<usize>()).collect();
    let (mut digits, mut position) = (vec![0; radices.len()], 0);
    Ok((0..len).map(move |_| {
        let bin = data[position] / len as f64;
        for ((digit, radix), stride) in digits.iter_mut().zip(&radices).zip(&strides) {
            (*digit, position) = (*digit + 1, position + stride);
            if *digit < *radix {
                break;
            }
            (*digit, position) = (0, position - radix * stride);
        }
        bin
    }))
}

fn transform<H: Host>(data: &mut [Complex64], radices: &[usize], roots: &Roots, host: &H) -> Result<(), H::Error> {
    let Some((&radix, later)) = radices.split_first() else { return Ok(()) };
    let (rest, step) = (data.len() / radix, roots.order / data.len());
    if radix == 2 {
        let (low, high) = data.split_at_mut(rest);
        for (j, (a, b)) in low.iter_mut().zip(high).enumerate() {
            (*a, *b) = (*a + *b, (*a - *b) * roots.get(j * step));
        }
    } else {
        odd_stage(data, radix, roots);
    }
    // Only the top few levels branch, which bounds the number of threads.
    if rest >= PARALLEL_FROM && step < 16 {
        host.for_each(data.chunks_mut(rest).collect(), |block| transform(block, later, roots, host))
    } else {
        data.chunks_mut(rest).try_for_each(|block| transform(block, later, roots, host))
    }
}

fn odd_stage(data: &mut [Complex64], radix: usize, roots: &Roots) {
    let (rest, step) = (data.len() / radix, roots.order / data.len());
    let small: smallvec::SmallVec<[_; 16]> = (0..radix).map(|power| roots.get(power * rest * step)).collect();
    let mut column = small.clone();
    for j in 0..rest {
        column.iter_mut().enumerate().for_each(|(n, value)| *value = data[j + n * rest]);
        for k in 0..radix {
            let (mut sum, mut power) = (column[0], 0);
            for value in &column[1..] {
                power = if power + k < radix { power + k } else { power + k - radix };
                sum += value * small[power];
            }
            data[j + k * rest] = sum * roots.get(j * k * step);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct OneThread;

    impl Host for OneThread {
        type Error = ();

        fn reserve<T>(&self, count: usize, _: &str) -> Result<Vec<T>, ()> {
            Ok(Vec::with_capacity(count))
        }

        fn for_each<I>(&self, items: Vec<I>, work: impl Fn(I) -> Result<(), ()>) -> Result<(), ()> {
            items.into_iter().try_for_each(work)
        }
    }

    #[test]
    fn matches_the_definition() {
        for len in [1, 2, 126, 1008, 5 * 61, 3 << 15] {
            let signal = |j: u64| Complex64::new((j as f64 * 0.37).sin(), (j * j % 11) as f64 - 5.0);
            let spectrum: Vec<_> = scaled_spectrum(len, &signal, &OneThread).unwrap().collect();
            assert_eq!(spectrum.len() as u64, len);
            for k in (0..len).step_by(len.div_ceil(23) as usize | 1) {
                let root =
                    |j: u64| Complex64::from_polar(1.0, -std::f64::consts::TAU * (j * k % len) as f64 / len as f64);
                let expected = (0..len).map(|j| signal(j) * root(j)).sum::<Complex64>() / len as f64;
                assert!((spectrum[k as usize] - expected).norm() < 1e-13, "bin {k} of {len}");
            }
        }
    }
}
