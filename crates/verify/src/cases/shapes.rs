//! Random packed problems.

use crate::precision::Precision;
use crate::problem::{Kind, Norm, Operation, Problem, Trig};
use crate::random::Random;

/// A packed batch of these lengths, with its direction, precision, norm, types and placement drawn at random.
pub fn varied(kind: Kind, lengths: &[usize], random: &mut Random) -> Problem {
    use Precision::{F16, F32, F64};
    let points: usize = lengths.iter().product();
    // Past a million points, scaled results would be subnormal in f16.
    let precision = random.pick(&[F32, F32, F32, F32, F32, F64, F64, if points < 1 << 20 { F16 } else { F32 }]);
    // Odd, so that the last workgroup is not full.
    let batch = if points > 1 << 16 { 1 } else { (2048 / points).max(2) | 1 };
    let mut problem = Problem::batched(kind, precision, batch, lengths);
    problem.operation = random.pick(&[Operation::Forward, Operation::Inverse]);
    problem.norm = random.pick(Norm::ALL);
    if kind == Kind::Trig {
        // A DCT-I of one point does not exist.
        problem.trig = lengths.iter().map(|&len| random.pick(&Trig::ALL[usize::from(len == 1)..])).collect();
    }
    if random.one_in(4) { problem.in_place() } else { problem }
}

/// A varied problem for each length.
pub fn each_length(kind: Kind, lengths: impl IntoIterator<Item = usize>, seed: u64) -> Vec<Problem> {
    lengths
        .into_iter()
        .map(|len| varied(kind, &[len], &mut Random::new(seed, (3 * len) as u64 + kind as u64)))
        .collect()
}

/// A varied problem of one to three axes with about `least` to `most` points, perhaps a convolution.
pub fn random_shape(least: usize, most: usize, random: &mut Random) -> Problem {
    let (mut points, mut lengths) = (random.scaled(least, most), Vec::new());
    for axes_left in (1..=random.pick(&[1, 1, 2, 3])).rev() {
        let even_share = (points as f64).powf(1.0 / f64::from(axes_left)) as usize;
        let (least, most) = if axes_left == 1 { (points, points) } else { (even_share.div_ceil(4), even_share * 2) };
        let largest_prime = random.pick(&[2, 7, 13, 31, 0, 0]);
        let len =
            if largest_prime == 0 { random.scaled(least, most) } else { random.smooth(least, most, largest_prime) };
        lengths.push(len);
        points = (points / len).max(1);
    }
    let mut problem = varied(random.pick(Kind::ALL), &lengths, random);
    if problem.kind != Kind::Trig && random.one_in(4) {
        problem.operation = Operation::Convolve;
    }
    within_range(problem)
}

/// Gives an f16 problem that multiplies spectra the orthonormal norm. Under any other, the products leave its range.
pub fn within_range(problem: Problem) -> Problem {
    let multiplies = problem.power || problem.operation == Operation::Convolve;
    if problem.precision == Precision::F16 && multiplies { Problem { norm: Norm::Ortho, ..problem } } else { problem }
}
