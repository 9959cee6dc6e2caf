//! An input and its transform in closed form, for arrays too large for the host.
//!
//! The DFT of an impulse at p is the tone `exp(-2 pi i pk / n)`, and that of the tone `exp(2 pi i fj / n)` is an
//! impulse of height n at f. So a signal of a few impulses and tones has a spectrum of a few tones and impulses. For a
//! real signal each tone is paired with its conjugate. Neither side is sparse, and any piece of either can be computed
//! alone, with a complex product for each tone and point.

use std::ops::Range;

use super::number::{Complex, Real};
use super::roots::Roots;
use super::solve::scale;
use crate::layout::Layout;
use crate::problem::{Kind, Operation, Problem};
use crate::random::Random;
use crate::shape::unflatten;

const TERMS: usize = 3;
/// Along a row, a tone is worked out afresh after this many points, and from a table in between.
const RUN: usize = 512;

#[derive(Clone)]
struct Term<T> {
    /// An impulse's indices, or a tone's frequencies.
    at: Vec<usize>,
    amplitude: Complex<T>,
}

/// The signal or the spectrum of one item of the batch.
pub struct Waveform<T> {
    roots: Vec<Roots<T>>,
    impulses: Vec<Term<T>>,
    /// Each with its first RUN values along the last axis.
    tones: Vec<(Term<T>, Vec<Complex<T>>)>,
}

impl<T: Real> Waveform<T> {
    /// The input of a forward or inverse problem, and the output that it should give.
    pub fn input_and_output(problem: &Problem) -> [Self; 2] {
        let (inverse, points) = (problem.operation == Operation::Inverse, problem.lengths().iter().product());
        let scale = scale::<T>(problem.norm, inverse, points);
        let factors = if inverse { [scale, T::whole(points).reciprocal()] } else { [T::from(1.0), scale] };
        let [signal, spectrum] = Self::pair(problem, factors);
        if inverse { [spectrum, signal] } else { [signal, spectrum] }
    }

    /// The signal and its unscaled spectrum, multiplied by `factors`.
    fn pair(problem: &Problem, factors: [T; 2]) -> [Self; 2] {
        let (lengths, mut random) = (problem.lengths(), Random::new(problem.seed.unwrap_or(0), 0));
        let is_real = problem.kind == Kind::Real;
        let mut term = |is_real: bool| Term::<T> {
            at: lengths.iter().map(|&len| random.below(len)).collect(),
            amplitude: Complex::new(random.signed(), if is_real { 0.0 } else { random.signed() }),
        };
        let negated = |term: &Term<T>| Term {
            at: term.at.iter().zip(&lengths).map(|(at, len)| (len - at) % len).collect(),
            amplitude: term.amplitude,
        };
        let impulses = Vec::from_iter((0..TERMS).map(|_| term(is_real)));
        let mut peaks = Vec::from_iter((0..TERMS).map(|_| term(false)));
        if is_real {
            peaks.extend(Vec::from_iter(
                peaks.iter().map(|peak| Term { amplitude: peak.amplitude.conj(), ..negated(peak) }),
            ));
        }
        // With impulses this high, both parts have about the same energy.
        let points = T::whole(lengths.iter().product());
        let (height, [signal, spectrum]) = (points.root(), factors);
        let times = |terms: &[Term<T>], factor: T| {
            Vec::from_iter(
                terms.iter().map(|term| Term { at: term.at.clone(), amplitude: term.amplitude.scaled(factor) }),
            )
        };
        let tones = Vec::from_iter(peaks.iter().map(negated));
        [
            Self::new(&lengths, times(&impulses, height * signal), times(&tones, signal)),
            Self::new(&lengths, times(&peaks, points * spectrum), times(&impulses, height * spectrum)),
        ]
    }

    fn new(lengths: &[usize], impulses: Vec<Term<T>>, tones: Vec<Term<T>>) -> Self {
        let (roots, last) = (Vec::from_iter(lengths.iter().map(|&len| Roots::new(len))), lengths.len() - 1);
        let with_table = |tone: Term<T>| {
            let table = (0..RUN).map(|step| roots[last].at(step * tone.at[last])).collect();
            (tone, table)
        };
        Self { tones: tones.into_iter().map(with_table).collect(), roots, impulses }
    }

    /// The values from `start` on along the last axis.
    fn run(&self, start: &[usize], gain: T, values: &mut [Complex<T>]) {
        values.fill(Complex::zero());
        for (tone, table) in &self.tones {
            let phases = self.roots.iter().zip(start).zip(&tone.at).map(|((roots, at), rate)| roots.at(at * rate));
            let first = phases.fold(tone.amplitude.scaled(gain), |product, phase| product * phase);
            values.iter_mut().zip(table).for_each(|(value, &step)| *value = *value + first * step);
        }
        let last = start.len() - 1;
        for impulse in self.impulses.iter().filter(|impulse| impulse.at[..last] == start[..last]) {
            if let Some(value) = values.get_mut(impulse.at[last].wrapping_sub(start[last])) {
                *value = *value + impulse.amplitude.scaled(gain);
            }
        }
    }

    /// Visits the real numbers in a range of a buffer's elements, counting them from the start of that range.
    pub fn visit(&self, layout: &Layout, elements: Range<usize>, mut visit: impl FnMut(usize, T)) {
        let mut shape = layout.lens();
        let (last, batch_axes) = (shape.len() - 1, shape.len() - self.roots.len());
        let row_len = shape[last];
        if last > 0 {
            // The rows of a real transform in place are padded.
            shape[last] = layout.axes[last - 1].stride as usize;
        }
        let (mut element, mut values) = (elements.start, [Complex::zero(); RUN]);
        while element < elements.end {
            let index = unflatten(&shape, element);
            let count = RUN.min(elements.end - element).min(shape[last] - index[last]);
            let values = &mut values[..count.min(row_len.saturating_sub(index[last]))];
            // Each item has a gain of its own, so that mixing them up shows.
            let item = index[..batch_axes].iter().sum::<usize>();
            self.run(&index[batch_axes..], T::from(1.0 + Random::new(0, item as u64).signed() / 2.0), values);
            for (value, element) in values.iter().zip(element - elements.start..) {
                visit(element * layout.components, value.re);
                if layout.components == 2 {
                    visit(2 * element + 1, value.im);
                }
            }
            element += count;
        }
    }
}
