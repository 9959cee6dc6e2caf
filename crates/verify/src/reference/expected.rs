//! A problem's right answer, and how far a buffer is from it.

use super::array::Array;
use super::deviation::Deviation;
use super::number::{Complex, DoubleDouble, Real};
use super::solve::{Inputs, solve};
use crate::layout::{Layout, Layouts};
use crate::parallel::{self, GRAIN};
use crate::precision::Precision;
use crate::problem::{Operation, Problem};
use crate::shape::walk;

/// The output that a problem should give for some inputs.
pub struct Expected(Values);

/// With about twice the digits of the problem's own precision, or more.
enum Values {
    Double(Array<f64>),
    DoubleDouble(Array<DoubleDouble>),
}

impl Expected {
    /// The result of the problem's operation.
    pub fn new(problem: &Problem, layouts: &Layouts, inputs: Inputs) -> Self {
        Self::after(&[problem.operation], problem, layouts, inputs)
    }

    /// The result of several operations of the problem's plan, each on the result of the last.
    pub fn after(operations: &[Operation], problem: &Problem, layouts: &Layouts, inputs: Inputs) -> Self {
        Self(match problem.precision {
            Precision::F64 => Values::DoubleDouble(solve(operations, problem, layouts, inputs)),
            _ => Values::Double(solve(operations, problem, layouts, inputs)),
        })
    }

    /// Compares it with the points that `output` holds.
    pub fn deviation(&self, layout: &Layout, output: &[u8]) -> Deviation {
        match &self.0 {
            Values::Double(expected) => deviation(expected, layout, output),
            Values::DoubleDouble(expected) => deviation(expected, layout, output),
        }
    }
}

fn deviation<T: Real>(expected: &Array<T>, layout: &Layout, output: &[u8]) -> Deviation {
    let of_piece = |points| {
        let mut deviation = Deviation::default();
        walk(&expected.shape, points, |flat, index| {
            let Some(element) = layout.locate(index) else { return };
            let (Complex { re, im }, first) = (expected.values[flat], element * layout.components);
            deviation.note(re, layout.precision.get(output, first));
            if layout.components == 2 {
                deviation.note(im, layout.precision.get(output, first + 1));
            }
        });
        deviation
    };
    parallel::map(parallel::pieces(expected.values.len(), GRAIN), of_piece).into_iter().sum()
}
