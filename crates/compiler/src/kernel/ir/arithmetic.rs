//! Real and complex arithmetic.
//!
//! A real number carries a constant factor that is applied as late as possible. Negation and scaling are then free, a
//! constant twiddle folds into the multiply-adds after it, and zeros drop out of the code altogether.

use std::ops::{Mul, Neg};

use num_complex::Complex64;

use super::node::{Float, Loaded};
use super::program::Program;
use super::truth::Truth;
use crate::formula::Op;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Real {
    /// None for zero.
    value: Option<Float>,
    factor: f64,
}

impl Real {
    pub const ZERO: Self = Self { value: None, factor: 1.0 };

    pub fn is_zero(self) -> bool {
        self.value.is_none()
    }
}

impl From<Float> for Real {
    fn from(value: Float) -> Self {
        Self { value: Some(value), factor: 1.0 }
    }
}

impl Mul<f64> for Real {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        if factor == 0.0 || self.is_zero() { Self::ZERO } else { Self { factor: self.factor * factor, ..self } }
    }
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Complex {
    pub re: Real,
    pub im: Real,
}

impl Complex {
    pub const ZERO: Self = Self { re: Real::ZERO, im: Real::ZERO };

    pub fn real(re: Real) -> Self {
        Self { re, im: Real::ZERO }
    }

    pub fn conjugate(self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    pub fn conjugate_if(self, condition: bool) -> Self {
        if condition { self.conjugate() } else { self }
    }

    pub fn times_i(self) -> Self {
        Self { re: -self.im, im: self.re }
    }
}

impl Mul<f64> for Complex {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }
}

impl Neg for Complex {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

impl Program {
    pub fn component(&mut self, loaded: Loaded, index: u32) -> Real {
        Float(self.part(loaded, index)).into()
    }

    /// Applies the factor.
    pub fn float(&mut self, real: Real) -> Float {
        match real.value {
            None => self.float_constant(0.0),
            Some(value) if real.factor == 1.0 => value,
            Some(value) if real.factor == -1.0 => Float(self.op(Op::Negate, &[value.0])),
            Some(value) => {
                let factor = self.float_constant(real.factor);
                self.float_op(Op::Multiply, factor, value)
            }
        }
    }

    pub fn add_reals(&mut self, a: Real, b: Real) -> Real {
        let (Some(x), Some(y)) = (a.value, b.value) else { return if a.is_zero() { b } else { a } };
        // The sum keeps the leader's factor. Ties go by age, so that a - b and b - a are one node.
        let rank = |real: Real, value: Float| (real.factor.abs() == 1.0, real.factor.abs(), std::cmp::Reverse(value));
        let (leader, led, factor, ratio) = match rank(a, x) >= rank(b, y) {
            true => (x, y, a.factor, b.factor / a.factor),
            false => (y, x, b.factor, a.factor / b.factor),
        };
        let sum = if ratio.abs() == 1.0 {
            self.float_op(if ratio > 0.0 { Op::Add } else { Op::Subtract }, leader, led)
        } else {
            let ratio = self.float_constant(ratio);
            Float(self.op(Op::MultiplyAdd, &[ratio.0, led.0, leader.0]))
        };
        Real::from(sum) * factor
    }

    pub fn multiply_reals(&mut self, a: Real, b: Real) -> Real {
        let (Some(x), Some(y)) = (a.value, b.value) else { return Real::ZERO };
        Real::from(self.float_op(Op::Multiply, x, y)) * (a.factor * b.factor)
    }

    /// `a * b + c * d`
    pub fn dot(&mut self, a: Real, b: Real, c: Real, d: Real) -> Real {
        let addend = self.multiply_reals(c, d);
        let (Some(x), Some(y)) = (a.value, b.value) else { return addend };
        if addend.is_zero() {
            return self.multiply_reals(a, b);
        }
        let factor = a.factor * b.factor;
        let addend = self.float(Real { factor: addend.factor / factor, ..addend });
        Real::from(Float(self.op(Op::MultiplyAdd, &[x.0, y.0, addend.0]))) * factor
    }

    pub fn select_real(&mut self, condition: Truth, then: Real, otherwise: Real) -> Real {
        match condition {
            Truth::If(condition) if then != otherwise => {
                let operands = [condition.0, self.float(then).0, self.float(otherwise).0];
                Float(self.op(Op::Select, &operands)).into()
            }
            Truth::Never => otherwise,
            _ => then,
        }
    }

    pub fn add(&mut self, a: Complex, b: Complex) -> Complex {
        Complex { re: self.add_reals(a.re, b.re), im: self.add_reals(a.im, b.im) }
    }

    /// The driver may not rearrange it.
    pub fn add_exactly(&mut self, a: Complex, b: Complex) -> Complex {
        let [re, im] = [(a.re, b.re), (a.im, b.im)].map(|(a, b)| {
            let operands = [self.float(a).0, self.float(b).0];
            Float(self.exact_op(Op::Add, &operands)).into()
        });
        Complex { re, im }
    }

    pub fn multiply(&mut self, a: Complex, b: Complex) -> Complex {
        Complex { re: self.dot(a.re, b.re, -a.im, b.im), im: self.dot(a.re, b.im, a.im, b.re) }
    }

    pub fn rotate(&mut self, a: Complex, by: Complex64) -> Complex {
        self.add(a * by.re, a.times_i() * by.im)
    }

    pub fn select(&mut self, condition: Truth, then: Complex, otherwise: Complex) -> Complex {
        Complex {
            re: self.select_real(condition, then.re, otherwise.re),
            im: self.select_real(condition, then.im, otherwise.im),
        }
    }

    fn float_constant(&mut self, value: f64) -> Float {
        Float(self.constant(self.float, value))
    }

    fn float_op(&mut self, op: Op, a: Float, b: Float) -> Float {
        Float(self.op(op, &[a.0, b.0]))
    }
}
