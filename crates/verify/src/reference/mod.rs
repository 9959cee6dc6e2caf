//! What a problem's output should be, in higher precision than the device's. It shares no code with the library.

pub mod array;
mod dft;
pub mod number;
pub mod roots;
mod trig;

use std::iter::Sum;

use self::array::Array;
use self::dft::Dft;
use self::number::{Complex, DoubleDouble, Real};
use self::trig::TrigTransform;
use super::layout::{Layout, Layouts, walk};
use super::parallel::{self, GRAIN};
use super::problem::{Norm, Operation, Precision, Problem};

/// The sums of squares behind a relative L2 error.
#[derive(Clone, Copy, Debug, Default)]
pub struct Deviation {
    difference: f64,
    expected: f64,
}

impl Deviation {
    #[inline]
    pub fn note<T: Real>(&mut self, expected: T, actual: f64) {
        let difference = (expected - actual.into()).rounded();
        self.difference += difference * difference;
        self.expected += expected.rounded() * expected.rounded();
    }

    /// NaN if any number was.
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

/// The contents of the buffers that an operation reads. Those that it does not use are ignored.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub input: &'a [u8],
    pub filter: &'a [u8],
    pub window: &'a [u8],
}

pub enum Expected {
    Double(Array<f64>),
    DoubleDouble(Array<DoubleDouble>),
}

impl Expected {
    pub fn new(problem: &Problem, layouts: &Layouts, inputs: Inputs) -> Self {
        Self::after(&[problem.operation], problem, layouts, inputs)
    }

    /// The result of several operations of the problem's plan, each on the result of the last.
    pub fn after(operations: &[Operation], problem: &Problem, layouts: &Layouts, inputs: Inputs) -> Self {
        match problem.precision {
            Precision::F64 => Self::DoubleDouble(solve(operations, problem, layouts, inputs)),
            _ => Self::Double(solve(operations, problem, layouts, inputs)),
        }
    }

    pub fn deviation(&self, layout: &Layout, output: &[u8]) -> Deviation {
        match self {
            Self::Double(expected) => deviation(expected, layout, output),
            Self::DoubleDouble(expected) => deviation(expected, layout, output),
        }
    }
}

/// A point's value; zero where the buffer does not hold it.
#[inline]
fn load<T: Real>(layout: &Layout, bytes: &[u8], index: &[usize]) -> Complex<T> {
    let number = |at| layout.precision.get(bytes, at);
    match layout.locate(index) {
        None => Complex::zero(),
        Some(element) if layout.components == 1 => Complex::new(number(element), 0.0),
        Some(element) => Complex::new(number(2 * element), number(2 * element + 1)),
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

/// The array always has the signal's shape: a real transform's layouts just leave out the upper bins.
pub fn solve<T: Real>(operations: &[Operation], problem: &Problem, layouts: &Layouts, inputs: Inputs) -> Array<T> {
    let mut array = Array::zeros(&layouts.shape);
    array.update(|index, _| load(&layouts.input, inputs.input, index));
    if problem.window {
        array.update(|index, value| value * load(&layouts.window, inputs.window, index));
    }
    for &operation in operations {
        transform(problem, &mut array, operation == Operation::Inverse);
        if operation == Operation::Convolve {
            array.update(|index, value| {
                let tap = load(&layouts.filter, inputs.filter, index);
                value * if problem.correlate { tap.conj() } else { tap }
            });
            transform(problem, &mut array, true);
        }
    }
    if problem.power {
        array.update(|_, value| value * value.conj());
    }
    array
}

/// What a norm scales a transform by, if its two directions together would multiply by `gain`.
pub fn scale<T: Real>(norm: Norm, inverse: bool, gain: usize) -> T {
    match (norm, inverse) {
        (Norm::Ortho, _) => T::whole(gain).root().reciprocal(),
        (Norm::Backward, true) | (Norm::Forward, false) => T::whole(gain).reciprocal(),
        _ => 1.0.into(),
    }
}

/// The halved axis comes last, as `irfftn` needs it.
fn transform<T: Real>(problem: &Problem, array: &mut Array<T>, inverse: bool) {
    for (nth, &axis) in problem.axes.iter().enumerate() {
        let len = problem.shape[axis];
        if let Some(&trig) = problem.trig.get(nth) {
            let transform = TrigTransform::new(trig, len, inverse, problem.norm == Norm::Ortho);
            let scale = scale(problem.norm, inverse, 2 * trig.half_period(len));
            array.update_lines(axis, |line| {
                transform.run(line);
                line.iter_mut().for_each(|value| *value = value.scaled(scale));
            });
            continue;
        }
        let (dft, scale) = (Dft::new(len), scale(problem.norm, inverse, len));
        let to_real = inverse && problem.halved_axis() == Some(axis);
        array.update_lines(axis, |line| {
            if to_real {
                (len / 2 + 1..len).for_each(|bin| line[bin] = line[len - bin].conj());
            }
            if inverse {
                line[1..].reverse();
            }
            dft.run(line);
            // The imaginary parts of bin 0 and the Nyquist bin reach only the imaginary parts of the result.
            line.iter_mut()
                .for_each(|value| *value = if to_real { Complex::real(value.re) } else { *value }.scaled(scale));
        });
    }
}
