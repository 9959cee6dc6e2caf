//! Small f32 signals as bytes, and their transforms by the definition.

use num_complex::Complex64;

pub fn bytes(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_ne_bytes).collect()
}

pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&word| f32::from_ne_bytes(word)).collect()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
}

pub fn noise(seed: usize, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed as u64).fill(&mut bytes);
    bytes
}

/// Complex and uniform.
pub fn signal(seed: usize, points: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    bytes((0..2 * points).map(|_| random.f32() - 0.5))
}

pub fn dft(points: &[Complex64]) -> Vec<Complex64> {
    let n = points.len();
    let roots = Vec::from_iter((0..n).map(|k| Complex64::cis(-std::f64::consts::TAU * k as f64 / n as f64)));
    (0..n).map(|k| (0..n).map(|j| points[j] * roots[j * k % n]).sum()).collect()
}

/// The forward transform of each row of `n` complex points.
pub fn spectrum(signal: &[u8], n: usize) -> Vec<u8> {
    let points = Vec::from_iter(floats(signal).chunks(2).map(|pair| Complex64::new(pair[0].into(), pair[1].into())));
    bytes(points.chunks(n).flat_map(dft).flat_map(|bin| [bin.re as f32, bin.im as f32]))
}

/// Asserts the relative L2 error that one f32 transform may have.
#[track_caller]
pub fn assert_accurate(actual: &[u8], expected: &[u8]) {
    let square = |value: f32| f64::from(value).powi(2);
    let pairs = floats(actual).into_iter().zip(floats(expected));
    let (error, norm) = pairs.fold((0.0, 0.0), |(error, norm), (a, b)| (error + square(a - b), norm + square(b)));
    let relative = (error / norm).sqrt();
    assert!(actual.len() == expected.len() && relative <= 5e-7, "the relative error is {relative:e}");
}
