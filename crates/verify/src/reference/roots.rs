//! Roots of unity to the full precision of the arithmetic, which f64's own `sin` and `cos` cannot give.
//!
//! Whole quarter turns are taken off the angle in integers, and so exactly. At most pi / 4 is left, where 28 terms of
//! the Taylor series of exp(ix) give 32 digits. The series is slow, so of all n roots of one order only about 2 sqrt(n)
//! come from it, and the others are products: `w^(a + b) = w^a w^b`.

use super::number::{Complex, Real};

/// exp(-2 pi i `step` / `order`), by the Taylor series of what is left after the nearest quarter turn.
pub fn root<T: Real>(step: usize, order: usize) -> Complex<T> {
    let step = step % order;
    let quarters = (4 * step + order / 2) / order;
    let angle = T::pi() * (T::whole(quarters * order) - T::whole(4 * step)) / T::whole(2 * order);
    let one = Complex::new(1.0, 0.0);
    let mut sum: Complex<T> = one;
    for term in (1..=28).rev() {
        sum = one + Complex { re: -sum.im, im: sum.re }.scaled(angle / T::whole(term));
    }
    (0..quarters).fold(sum, |sum, _| Complex { re: sum.im, im: -sum.re })
}

/// All roots of one order, each as a product from two short tables.
pub struct Roots<T> {
    order: usize,
    fine_bits: u32,
    fine: Vec<Complex<T>>,
    coarse: Vec<Complex<T>>,
}

impl<T: Real> Roots<T> {
    pub fn new(order: usize) -> Self {
        let fine_bits = order.ilog2().div_ceil(2);
        let fine = (0..1 << fine_bits).map(|step| root(step, order)).collect();
        let coarse = (0..order).step_by(1 << fine_bits).map(|step| root(step, order)).collect();
        Self { order, fine_bits, fine, coarse }
    }

    /// exp(-2 pi i `step` / order).
    #[inline]
    pub fn at(&self, step: usize) -> Complex<T> {
        let step = step % self.order;
        self.coarse[step >> self.fine_bits] * self.fine[step & (self.fine.len() - 1)]
    }
}
