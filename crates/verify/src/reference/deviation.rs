//! The relative L2 error, sqrt(sum (expected - actual)^2 / sum expected^2), in parts that can be added up.

use std::iter::Sum;

use super::number::Real;

/// The sums of squares behind a relative L2 error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Deviation {
    difference: f64,
    expected: f64,
}

impl Deviation {
    /// Counts one real number.
    #[inline]
    pub fn note<T: Real>(&mut self, expected: T, actual: f64) {
        let difference = (expected - actual.into()).rounded();
        self.difference += difference * difference;
        self.expected += expected.rounded() * expected.rounded();
    }

    /// The error. It is NaN if any number was.
    pub fn relative(self) -> f64 {
        if self.difference == 0.0 { 0.0 } else { (self.difference / self.expected).sqrt() }
    }
}

impl Sum for Deviation {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            difference: sum.difference + part.difference,
            expected: sum.expected + part.expected,
        })
    }
}
