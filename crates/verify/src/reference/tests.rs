//! The fast reference against the sums by which SciPy's manual defines each transform.

use std::f64::consts::{PI, SQRT_2};

use super::expected::Expected;
use super::number::{Complex, DoubleDouble, Real};
use super::roots::root;
use super::solve::{Inputs, solve};
use crate::cases::problem;
use crate::layout::Layouts;
use crate::precision::Precision;
use crate::problem::{Norm, Operation, Problem, Trig};
use crate::random::Random;
use crate::shape::unflatten;

type Values<T = f64> = Vec<Complex<T>>;

fn random(count: usize, stream: u64) -> Vec<f64> {
    let mut random = Random::new(7, stream);
    (0..count).map(|_| random.signed()).collect()
}

fn bytes(numbers: &[f64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_ne_bytes()).collect()
}

fn pairs<T: Real>(numbers: &[f64]) -> Values<T> {
    numbers.chunks(2).map(|pair| Complex::new(pair[0], pair[1])).collect()
}

/// `other` serves as both the filter and the window.
fn fast<T: Real>(problem: &Problem, input: &[f64], other: &[f64]) -> Values<T> {
    let inputs = Inputs { input: &bytes(input), filter: &bytes(other), window: &bytes(other) };
    solve(&[problem.operation], problem, &Layouts::planned(problem), inputs).values
}

#[track_caller]
fn assert_near<T: Real>(problem: &Problem, actual: &[Complex<T>], expected: &[Complex<T>], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (&actual, &expected) in actual.iter().zip(expected) {
        let distance = (actual - expected).re.rounded().hypot((actual - expected).im.rounded());
        assert!(distance < tolerance, "{problem}: off by {distance:e}");
    }
}

/// The unscaled DFT of a packed array over all its axes, one bin at a time.
fn slow_bin<T: Real>(shape: &[usize], values: &[Complex<T>], inverse: bool, bin: usize) -> Complex<T> {
    let (points, bin) = (values.len(), unflatten(shape, bin));
    values.iter().enumerate().fold(Complex::zero(), |sum, (flat, &value)| {
        let steps = unflatten(shape, flat).into_iter().zip(&bin).zip(shape).map(|((j, k), len)| j * k * (points / len));
        let phase: Complex<T> = root(steps.sum(), points);
        sum + value * if inverse { phase.conj() } else { phase }
    })
}

fn slow<T: Real>(shape: &[usize], values: &[Complex<T>], inverse: bool, scale: T) -> Values<T> {
    (0..values.len()).map(|bin| slow_bin(shape, values, inverse, bin).scaled(scale)).collect()
}

#[test]
fn roots_have_thirty_digits() {
    for step in 0..24 {
        let (root, angle) = (root::<f64>(step, 24), -2.0 * PI * step as f64 / 24.0);
        assert!((root.re - angle.cos()).abs() < 1e-15 && (root.im - angle.sin()).abs() < 1e-15);
    }
    let (twelfth, eighth) = (root::<DoubleDouble>(1, 12), root::<DoubleDouble>(3, 8));
    assert!((twelfth.im + 0.5.into()).rounded().abs() < 1e-30);
    assert!((eighth.re * eighth.re - 0.5.into()).rounded().abs() < 1e-30);
}

#[test]
fn complex_transforms_match_their_sums_in_double_double() {
    for shape in ["1", "2", "3", "16", "31", "6x4", "2x1x3x4"] {
        for (options, inverse, power) in [
            ("forward", false, 0),
            ("inverse", true, 2),
            ("norm=ortho", false, 1),
            ("inverse:norm=ortho", true, 1),
            ("norm=forward", false, 2),
            ("inverse:norm=forward", true, 0),
            ("inverse:norm=none", true, 0),
        ] {
            let problem = problem(&format!("c2c:f64:{shape}:{options}"));
            let input = random(2 * problem.points(), 0);
            let scale = (0..power)
                .fold(DoubleDouble::from(1.0), |scale, _| scale / DoubleDouble::whole(problem.points()).root());
            let expected = slow(&problem.shape, &pairs(&input), inverse, scale);
            assert_near(&problem, &fast(&problem, &input, &[]), &expected, 1e-28);
        }
    }
}

#[test]
fn arrays_that_take_several_threads_match_their_sums() {
    for shape in ["524288", "3x70001", "150x40x33"] {
        let problem = problem(&format!("c2c:f64:{shape}"));
        let (input, points) = (random(2 * problem.points(), 0), problem.points());
        let (actual, bins) = (fast::<f64>(&problem, &input, &[]), [points / 3 + 1, points - 2]);
        let expected = bins.map(|bin| slow_bin(&problem.shape, &pairs(&input), false, bin));
        assert_near(&problem, &bins.map(|bin| actual[bin]), &expected, 1e-9);
    }
}

#[test]
fn a_real_inverse_treats_any_spectrum_as_irfftn_does() {
    for (rows, len) in [(1, 1), (1, 8), (3, 7), (4, 6), (3, 2)] {
        let (problem, bins) = (problem(&format!("r2c:f64:{rows}x{len}:inverse:norm=none")), len / 2 + 1);
        let input = random(2 * rows * bins, 0);
        // The real part of the sum over the stored bins, counting twice those whose mirror image is not stored.
        let weighted = |at: usize| match (at / len, at % len) {
            (_, bin) if bin >= bins => Complex::zero(),
            (row, bin) => pairs(&input)[row * bins + bin].scaled(if 2 * bin % len == 0 { 1.0 } else { 2.0 }),
        };
        let sums = slow(&problem.shape, &Vec::from_iter((0..rows * len).map(weighted)), true, 1.0);
        let expected = Vec::from_iter(sums.iter().map(|sum| Complex::real(sum.re)));
        assert_near(&problem, &fast(&problem, &input, &[]), &expected, 1e-13);
    }
}

/// The matrix of the unscaled transform.
fn trig_entry(trig: Trig, len: usize, j: usize, k: usize) -> f64 {
    let (first, last, n, j, k) = (j == 0, j == len - 1, len as f64, j as f64, k as f64);
    let weight = |single: bool| if single { 1.0 } else { 2.0 };
    match trig {
        Trig::Dct1 => weight(first || last) * (PI * j * k / (n - 1.0)).cos(),
        Trig::Dct2 => 2.0 * (PI * (j + 0.5) * k / n).cos(),
        Trig::Dct3 => weight(first) * (PI * j * (k + 0.5) / n).cos(),
        Trig::Dct4 => 2.0 * (PI * (j + 0.5) * (k + 0.5) / n).cos(),
        Trig::Dst1 => 2.0 * (PI * (j + 1.0) * (k + 1.0) / (n + 1.0)).sin(),
        Trig::Dst2 => 2.0 * (PI * (j + 0.5) * (k + 1.0) / n).sin(),
        Trig::Dst3 => weight(last) * (PI * (j + 1.0) * (k + 0.5) / n).sin(),
        Trig::Dst4 => 2.0 * (PI * (j + 0.5) * (k + 0.5) / n).sin(),
    }
}

fn orthogonal_trig_entry(trig: Trig, len: usize, j: usize, k: usize) -> f64 {
    let (raised, lowered, period) = match trig {
        Trig::Dct1 => (j == 0 || j == len - 1, k == 0 || k == len - 1, 2 * len - 2),
        Trig::Dct2 => (false, k == 0, 2 * len),
        Trig::Dct3 => (j == 0, false, 2 * len),
        Trig::Dst1 => (false, false, 2 * len + 2),
        Trig::Dst2 => (false, k == len - 1, 2 * len),
        Trig::Dst3 => (j == len - 1, false, 2 * len),
        Trig::Dct4 | Trig::Dst4 => (false, false, 2 * len),
    };
    trig_entry(trig, len, j, k) * SQRT_2.powi(i32::from(raised) - i32::from(lowered)) / (period as f64).sqrt()
}

#[test]
fn cosine_and_sine_transforms_match_their_sums_and_invert() {
    for &trig in Trig::ALL {
        for len in usize::from(trig == Trig::Dct1) + 1..10 {
            let input = random(len, 0);
            for norm in [Norm::Backward, Norm::Ortho, Norm::Forward] {
                let entry = |j, k| match norm {
                    Norm::Ortho => orthogonal_trig_entry(trig, len, j, k),
                    Norm::Forward => trig_entry(trig, len, j, k) / (2 * trig.half_period(len)) as f64,
                    _ => trig_entry(trig, len, j, k),
                };
                let sums = Vec::from_iter((0..len).map(|k| (0..len).map(|j| input[j] * entry(j, k)).sum()));
                let forward = problem(&format!("{trig}:f64:{len}:norm={norm}"));
                let inverse = Problem { operation: Operation::Inverse, ..forward.clone() };
                for (problem, from, to) in [(forward, &input, &sums), (inverse, &sums, &input)] {
                    let expected = Vec::from_iter(to.iter().copied().map(Complex::real));
                    assert_near(&problem, &fast(&problem, from, &[]), &expected, 1e-13);
                }
            }
        }
    }
}

#[test]
fn convolution_and_correlation_match_their_sums() {
    let (input, filter) = (random(14, 0), random(14, 1));
    let (signal, taps) = (pairs::<f64>(&input), slow(&[7], &pairs(&filter), true, 1.0 / 7.0));
    for correlate in [false, true] {
        let problem = Problem { correlate, ..problem("c2c:f64:7:convolve") };
        let tap = |j: usize, k: usize| if correlate { taps[(7 + j - k) % 7].conj() } else { taps[(7 + k - j) % 7] };
        let expected =
            Vec::from_iter((0..7).map(|k| (0..7).fold(Complex::zero(), |sum, j| sum + signal[j] * tap(j, k))));
        assert_near(&problem, &fast(&problem, &input, &filter), &expected, 1e-14);
    }
}

#[test]
fn a_window_comes_before_the_transform_and_the_power_after() {
    let (problem, input, window) = (problem("r2c:f64:6:window:power"), random(6, 0), random(6, 1));
    let windowed = Vec::from_iter(input.iter().zip(&window).map(|(value, weight)| Complex::real(value * weight)));
    let power = slow(&[6], &windowed, false, 1.0).into_iter().map(|bin| Complex::real(bin.re.powi(2) + bin.im.powi(2)));
    assert_near(&problem, &fast(&problem, &input, &window), &Vec::from_iter(power), 1e-14);
}

#[test]
fn the_error_is_relative_and_sees_every_number() {
    let problem = problem("c2c:f32:2");
    let stored = |numbers: [f64; 4]| {
        let mut bytes = [0; 16];
        (0..4).for_each(|at| Precision::F32.set(&mut bytes, at, numbers[at]));
        bytes
    };
    let (layouts, input) = (Layouts::planned(&problem), stored([1.5, 2.0, 1.5, -2.0]));
    let expected = Expected::new(&problem, &layouts, Inputs { input: &input, filter: &[], window: &[] });
    let error = |numbers| expected.deviation(&layouts.output, &stored(numbers)).relative();
    assert_eq!([[3.0, 0.0, 0.0, 4.0], [4.0, 0.0, 0.0, 4.0], [3.0, 0.0, 0.0, 5.0]].map(error), [0.0, 0.2, 0.2]);
    assert!(error([3.0, f64::NAN, 0.0, 4.0]).is_nan());
}
