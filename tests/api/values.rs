//! Typed buffers through typed plans, against the transforms' definitions.

#![forbid(unsafe_code)]

use std::f64::consts::PI;

use bytemuck::Pod;
use half::f16;
use num_complex::{Complex, Complex32, Complex64};

use crate::support::signals::dft;
use crate::support::*;

const N: usize = 30;

/// Multiples of 1 / 256, which every precision holds exactly.
fn reals(seed: u64, len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| f32::from(random.i8(..)) / 256.0).collect()
}

fn complexes(seed: u64, len: usize) -> Vec<Complex32> {
    bytemuck::cast_slice(&reals(seed, 2 * len)).to_vec()
}

fn wide<T: Copy + Into<f64>>(values: &[Complex<T>]) -> Vec<Complex64> {
    values.iter().map(|value| Complex64::new(value.re.into(), value.im.into())).collect()
}

fn wide_reals(values: &[f32]) -> Vec<Complex64> {
    values.iter().map(|&value| f64::from(value).into()).collect()
}

#[track_caller]
fn assert_near(actual: &[Complex64], expected: &[Complex64], tolerance: f64) {
    let error: f64 = actual.iter().zip(expected).map(|(actual, expected)| (actual - expected).norm_sqr()).sum();
    let relative = (error / expected.iter().map(Complex64::norm_sqr).sum::<f64>()).sqrt();
    assert!(actual.len() == expected.len() && relative <= tolerance, "the relative error is {relative:e}");
}

fn there_and_back<T: Pod + Into<f64>>(device: &TestDevice, precision: Precision, narrow: fn(f32) -> T, tolerance: f64) {
    let (pool, queue) = (device.pool(), device.queue());
    let points = Vec::from_iter(complexes(1, N).iter().map(|point| Complex::new(narrow(point.re), narrow(point.im))));
    let plan = Plan::builder(Kind::Complex, precision, &[N]).build(device).unwrap();
    let (signal, spectrum) = (queue.upload(&pool, &points).unwrap(), Buffer::<Complex<T>>::new(&pool, N).unwrap());
    queue.forward(&plan, &signal, &spectrum).unwrap();
    assert_near(&wide(&queue.read_to_vec(&spectrum).unwrap()), &dft(&wide(&points)), tolerance);
    queue.inverse(&plan, &spectrum, &spectrum).unwrap();
    assert_near(&wide(&queue.read_to_vec(&spectrum).unwrap()), &wide(&points), 2.0 * tolerance);
}

#[test]
fn complex_transforms_match_the_definition_in_every_precision() {
    let device = TestDevice::open();
    there_and_back(&device, Precision::F32, f32::from, 5e-7);
    there_and_back(&device, Precision::F64, f64::from, 2e-15);
    there_and_back(&device, Precision::F16, f16::from_f32, 5e-4);
}

#[test]
fn a_real_transform_runs_in_place_on_a_buffer_of_either_type() {
    let device = TestDevice::open();
    let (pool, queue, samples) = (device.pool(), device.queue(), reals(2, N));
    let plan = Plan::builder(Kind::Real, Precision::F32, &[N]).build(&device).unwrap();
    let real = Buffer::<f32>::new(&pool, N + 2).unwrap();
    let complex = real.cast::<Complex32>().unwrap();
    queue.write(&real, 0, &samples).and_then(|()| queue.forward(&plan, &real, &real)).unwrap();
    assert_near(&wide(&queue.read_to_vec(complex).unwrap()), &dft(&wide_reals(&samples))[..N / 2 + 1], 5e-7);
    queue.inverse(&plan, complex, complex).unwrap();
    assert_near(&wide_reals(&queue.read_to_vec(&real).unwrap()[..N]), &wide_reals(&samples), 1e-6);
}

#[test]
fn a_cosine_transform_matches_the_definition() {
    let device = TestDevice::open();
    let (queue, samples) = (device.queue(), reals(3, N));
    let plan = Plan::builder(Kind::R2r, Precision::F32, &[N]).r2r(0, R2r::Dct2).build(&device).unwrap();
    let data = queue.upload(&device.pool(), &samples).unwrap();
    queue.forward(&plan, &data, &data).unwrap();
    let term =
        |j: usize, k: usize| 2.0 * f64::from(samples[j]) * (PI * (k * (2 * j + 1)) as f64 / (2 * N) as f64).cos();
    let expected = Vec::from_iter((0..N).map(|k| Complex64::from((0..N).map(|j| term(j, k)).sum::<f64>())));
    assert_near(&wide_reals(&queue.read_to_vec(&data).unwrap()), &expected, 5e-7);
}

#[test]
fn each_offset_counts_the_elements_of_its_own_buffer() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    let plan = Plan::builder(Kind::Real, Precision::F32, &[3, N]).axes(&[1]).build(&device).unwrap();
    let (samples, weights, taps) = (reals(4, 1 + 3 * N), reals(5, 2 + N), wide_reals(&reals(6, N)));
    let response = dft(&taps).into_iter().map(|bin| Complex32::new(bin.re as f32, bin.im as f32));
    let filter = queue.upload(&pool, &Vec::from_iter([Complex32::ONE; 3].into_iter().chain(response))).unwrap();
    let [input, window, output] =
        [&samples, &weights, &vec![7.0; 4 + 3 * N]].map(|values| queue.upload(&pool, values).unwrap());
    // An offset may come before its buffer.
    let arguments = Arguments::new(&input, &output).input_offset(1).output_offset(4).window_offset(2).window(&window);
    queue.execute(&plan, Operation::Convolve, &arguments.filter(&filter).filter_offset(3).batch(2)).unwrap();

    let term =
        |row: usize, j: usize, k: usize| taps[(N + k - j) % N] * f64::from(samples[1 + row * N + j] * weights[2 + j]);
    let expected = Vec::from_iter((0..2 * N).map(|at| (0..N).map(|j| term(at / N, j, at % N)).sum::<Complex64>()));
    let actual = queue.read_to_vec(&output).unwrap();
    assert_near(&wide_reals(&actual[4..4 + 2 * N]), &expected, 1e-6);
    assert_eq!([&actual[..4], &actual[4 + 2 * N..]].concat(), [7.0; 4 + N]);
}

#[test]
fn transfers_fills_and_views_count_elements() {
    let device = TestDevice::open();
    let (buffer, queue) = (Buffer::<[i16; 3]>::new(&device.pool(), 9).unwrap(), device.queue());
    let [zero, a, b, c] = [[0; 3], [1, 2, 3], [4, 5, 6], [-7, -8, -9]];
    queue.write(&buffer.view(1, 2).unwrap(), 1, &[c]).unwrap();
    queue.fill(&buffer, 3, 2, &[a, b]).unwrap();
    queue.copy(&buffer, 4, &buffer, 1, 1).unwrap();
    queue.fill_from(&buffer, 2, 2, &buffer, 5, 4).unwrap();
    assert_eq!(queue.read_to_vec(&buffer).unwrap(), [zero, b, c, a, b, c, a, c, a]);
    let mut pair = [zero; 2];
    queue.read(&buffer, 3, &mut pair).unwrap();
    assert_eq!((pair, buffer.len(), buffer.as_bytes().len()), ([a, b], 9, 54));
}
