//! The reference's arithmetic: f64, double-double, and complex numbers of either.
//!
//! A double-double is the sum of two f64s. The rounding error of an f64 sum or product is itself an f64, which a few
//! more operations find exactly. So each operation works on the high parts, and adds that error to what the low parts
//! contribute.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// The real numbers that the reference computes in.
pub trait Real:
    Copy
    + Send
    + Sync
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn rounded(self) -> f64;

    fn whole(count: usize) -> Self {
        Self::from(count as f64)
    }

    fn reciprocal(self) -> Self {
        Self::from(1.0) / self
    }

    /// One Newton step doubles the digits of f64's root.
    fn root(self) -> Self {
        let guess = Self::from(self.rounded().sqrt());
        (guess + self / guess) * Self::from(0.5)
    }

    fn pi() -> Self {
        Self::from(std::f64::consts::PI) + Self::from(1.224_646_799_147_353_2e-16)
    }
}

impl Real for f64 {
    #[inline]
    fn rounded(self) -> f64 {
        self
    }
}

/// The unevaluated sum of a number and a far smaller one: about 31 digits.
#[derive(Clone, Copy, Debug)]
pub struct DoubleDouble(f64, f64);

impl DoubleDouble {
    /// Exact, by Knuth's two-sum.
    #[inline]
    fn sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let part_of_b = sum - a;
        Self(sum, (a - (sum - part_of_b)) + (b - part_of_b))
    }

    /// Exact, by Dekker's splitting, which unlike `mul_add` is inlined on every processor.
    #[inline]
    fn product(a: f64, b: f64) -> Self {
        let split = |value: f64| {
            let scaled = value * 134_217_729.0;
            let high = scaled - (scaled - value);
            (high, value - high)
        };
        let (product, (a_high, a_low), (b_high, b_low)) = (a * b, split(a), split(b));
        Self(product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low)
    }

    #[inline]
    fn plus_small(self, small: f64) -> Self {
        let low = self.1 + small;
        let high = self.0 + low;
        Self(high, low - (high - self.0))
    }
}

impl Real for DoubleDouble {
    #[inline]
    fn rounded(self) -> f64 {
        self.0 + self.1
    }
}

impl From<f64> for DoubleDouble {
    #[inline]
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

impl Neg for DoubleDouble {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

impl<T: Real> Complex<T> {
    #[inline]
    pub fn new(re: f64, im: f64) -> Self {
        Self { re: re.into(), im: im.into() }
    }

    #[inline]
    pub fn zero() -> Self {
        Self::new(0.0, 0.0)
    }

    #[inline]
    pub fn real(re: T) -> Self {
        Self { re, im: 0.0.into() }
    }

    #[inline]
    pub fn conj(self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    #[inline]
    pub fn scaled(self, factor: T) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }
}

macro_rules! operator {
    ($(<$real:ident>)? $trait:ident::$method:ident for $type:ty, |$a:ident, $b:ident| $result:expr) => {
        impl$(<$real: Real>)? $trait for $type {
            type Output = Self;

            #[inline]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $result
            }
        }
    };
}

operator!(Add::add for DoubleDouble, |a, b| Self::sum(a.0, b.0).plus_small(a.1 + b.1));
operator!(Sub::sub for DoubleDouble, |a, b| a.add(-b));
operator!(Mul::mul for DoubleDouble, |a, b| Self::product(a.0, b.0).plus_small(a.0 * b.1 + a.1 * b.0));
operator!(Div::div for DoubleDouble, |a, b| {
    let guess = Self::from(a.0 / b.0);
    guess.plus_small((a - guess * b).rounded() / b.0)
});
operator!(<T> Add::add for Complex<T>, |a, b| Self { re: a.re + b.re, im: a.im + b.im });
operator!(<T> Sub::sub for Complex<T>, |a, b| Self { re: a.re - b.re, im: a.im - b.im });
operator!(<T> Mul::mul for Complex<T>, |a, b| Self { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re });
