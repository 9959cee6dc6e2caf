//! A check for arrays too large for the host: a few tones and impulses, whose transform is a few impulses and tones.
//!
//! Both sides are dense and have a closed form, so they are made and compared piece by piece.

use std::ops::Range;

use kestrelfft::KFFT_MEMORY_DEVICE;

use super::api::{Device, Plan};
use super::error::{Result, require};
use super::layout::{Layout, Layouts, unflatten};
use super::parallel::{self, GRAIN};
use super::problem::{Kind, Operation, Precision, Problem};
use super::random::Random;
use super::reference::number::{Complex, DoubleDouble, Real};
use super::reference::roots::Roots;
use super::reference::{Deviation, scale};
use super::trial::OUTPUT_GUARD;

const TERMS: usize = 3;
/// Along a row, a tone is worked out afresh after this many points, and from a table in between.
const RUN: usize = 512;
/// Elements per transfer.
const PIECE: usize = 1 << 24;

#[derive(Clone)]
struct Term<T> {
    /// An impulse's indices, or a tone's frequencies.
    at: Vec<usize>,
    amplitude: Complex<T>,
}

/// The signal or the spectrum of one item of the batch.
struct Waveform<T> {
    roots: Vec<Roots<T>>,
    impulses: Vec<Term<T>>,
    /// Each with its first RUN values along the last axis.
    tones: Vec<(Term<T>, Vec<Complex<T>>)>,
}

impl<T: Real> Waveform<T> {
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
    fn visit(&self, layout: &Layout, elements: Range<usize>, mut visit: impl FnMut(usize, T)) {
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

/// Runs the problem once and measures the error of its whole output.
pub fn run(device: &Device, plan: &Plan, problem: &Problem) -> Result<Deviation> {
    let has_closed_form = problem.kind != Kind::Trig && problem.operation != Operation::Convolve;
    require!(
        problem.is_plain() && has_closed_form && problem.precision != Precision::F16,
        "`tones` needs a packed c2c or r2c transform, forward or inverse, in f32 or f64"
    );
    match problem.precision {
        Precision::F64 => run_in::<DoubleDouble>(device, plan, problem),
        _ => run_in::<f64>(device, plan, problem),
    }
}

fn run_in<T: Real>(device: &Device, plan: &Plan, problem: &Problem) -> Result<Deviation> {
    let (Layouts { input, output, .. }, inverse) = (Layouts::planned(problem), problem.operation == Operation::Inverse);
    let (one, points) = (T::from(1.0), problem.lengths().iter().product());
    let scale = scale::<T>(problem.norm, inverse, points);
    let mut sides =
        Waveform::pair(problem, if inverse { [scale, T::whole(points).reciprocal()] } else { [one, scale] });
    sides.rotate_left(usize::from(inverse));
    let [given, expected] = sides;

    let (pool, queue) = (device.pool(KFFT_MEMORY_DEVICE, 0)?, device.queue()?);
    let in_place = problem.overlap.is_some();
    let source = pool.buffer(input.bytes().max(if in_place { output.bytes() } else { 0 }))?;
    let target = if in_place { source.view(0, output.bytes()) } else { pool.buffer(output.bytes()) }?;
    queue.fill(&target, output.bytes(), &OUTPUT_GUARD)?;
    let mut host = vec![0; (16 * PIECE).min(input.bytes().max(output.bytes()))];

    for piece in parallel::pieces(input.bytes() / input.element_bytes(), PIECE) {
        let bytes = &mut host[..piece.len() * input.element_bytes()];
        parallel::map(tasks(&input, &piece, bytes), |(elements, bytes)| {
            given.visit(&input, elements, |at, value| input.precision.set(bytes, at, value.rounded()));
        });
        queue.write(&source, piece.start * input.element_bytes(), bytes)?;
    }
    queue.execute(plan, problem.operation as i32, &Default::default(), &source, &target)?;
    let mut deviations = Vec::new();
    for piece in parallel::pieces(output.bytes() / output.element_bytes(), PIECE) {
        let bytes = &mut host[..piece.len() * output.element_bytes()];
        queue.read(&target, piece.start * output.element_bytes(), bytes)?;
        deviations.extend(parallel::map(tasks(&output, &piece, bytes), |(elements, bytes)| {
            let mut deviation = Deviation::default();
            expected.visit(&output, elements, |at, value| deviation.note(value, output.precision.get(bytes, at)));
            deviation
        }));
    }
    Ok(deviations.into_iter().sum())
}

/// Splits a piece's elements and their bytes among the cores.
fn tasks<'a>(layout: &Layout, piece: &Range<usize>, bytes: &'a mut [u8]) -> Vec<(Range<usize>, &'a mut [u8])> {
    let elements = parallel::pieces(piece.len(), GRAIN).map(|part| piece.start + part.start..piece.start + part.end);
    elements.zip(bytes.chunks_mut(GRAIN * layout.element_bytes())).collect()
}
