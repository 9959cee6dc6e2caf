//! Number theory, and accurate roots of unity.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4};

use num_complex::Complex64;
use smallvec::SmallVec;

pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// With repetition, smallest first.
pub fn prime_factors(mut n: u64) -> SmallVec<[u64; 16]> {
    let mut factors = SmallVec::new();
    let mut candidate = 2;
    while candidate * candidate <= n {
        if n.is_multiple_of(candidate) {
            factors.push(candidate);
            n /= candidate;
        } else {
            candidate += 1 + candidate % 2;
        }
    }
    factors.extend((n > 1).then_some(n));
    factors
}

pub fn largest_prime_factor(n: u64) -> u64 {
    prime_factors(n).last().copied().unwrap_or(1)
}

/// In increasing order.
pub fn divisors(n: u64) -> Vec<u64> {
    let mut divisors = vec![1];
    for powers in prime_factors(n).chunk_by(|a, b| a == b) {
        let known = divisors.len();
        for index in 0..known * powers.len() {
            divisors.push(divisors[index] * powers[0]);
        }
    }
    divisors.sort_unstable();
    divisors
}

/// For a modulus below 2^32.
pub fn power_mod(base: u64, exponent: u64, modulus: u64) -> u64 {
    (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
        let squared = power * power % modulus;
        if exponent >> bit & 1 == 1 { squared * base % modulus } else { squared }
    })
}

/// The smallest number whose powers run through all of `1..prime`.
pub fn primitive_root(prime: u64) -> u64 {
    let factors = prime_factors(prime - 1);
    let generates =
        |&candidate: &u64| factors.iter().all(|factor| power_mod(candidate, (prime - 1) / factor, prime) != 1);
    (1..prime).find(generates).expect("every prime has a primitive root")
}

/// `exp(-2πi power / order)`. The angle is reduced as an integer, so symmetric roots agree to the bit.
pub fn root_of_unity(power: u64, order: u64) -> Complex64 {
    let eighths = 8 * (power % order);
    let (octant, rest) = (eighths / order, eighths % order);
    let (sin, cos) = sin_cos_of_octant(if octant % 2 == 0 { rest } else { order - rest }, order);
    let (cos, sin) = match octant {
        0 => (cos, sin),
        1 => (sin, cos),
        2 => (-sin, cos),
        3 => (-cos, sin),
        4 => (-cos, -sin),
        5 => (-sin, -cos),
        6 => (sin, -cos),
        _ => (cos, -sin),
    };
    Complex64::new(cos, -sin)
}

/// The root less one, with full relative accuracy near one.
pub fn root_of_unity_less_one(power: u64, order: u64) -> Complex64 {
    let half_sine = root_of_unity(power, 2 * order).im;
    Complex64::new(-2.0 * half_sine * half_sine, root_of_unity(power, order).im)
}

/// Of the angle `π/4 * part / whole`, whose own rounding error is corrected for.
fn sin_cos_of_octant(part: u64, whole: u64) -> (f64, f64) {
    const FRAC_PI_4_REST: f64 = 3.061616997868383e-17;
    if part == whole {
        return (FRAC_1_SQRT_2, FRAC_1_SQRT_2);
    }
    let (part, whole) = (part as f64, whole as f64);
    let fraction = part / whole;
    let angle = fraction * FRAC_PI_4;
    let error = fraction.mul_add(FRAC_PI_4, -angle) + fraction * FRAC_PI_4_REST
        - fraction.mul_add(whole, -part) / whole * FRAC_PI_4;
    let (sin, cos) = angle.sin_cos();
    (sin + error * cos, cos - error * sin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_and_divisors() {
        assert_eq!(prime_factors(4862).as_slice(), [2, 11, 13, 17]);
        assert_eq!(largest_prime_factor(1_000_003), 1_000_003);
        for n in 1..200 {
            assert_eq!(divisors(n), Vec::from_iter((1..=n).filter(|divisor| n % divisor == 0)));
        }
    }

    #[test]
    fn known_primitive_roots() {
        assert_eq!([2, 3, 41, 191, 409, 1009].map(primitive_root), [1, 2, 6, 19, 21, 11]);
    }

    #[test]
    fn roots_match_the_exponential_in_every_octant() {
        for power in 0..2 * 97 {
            let expected = Complex64::from_polar(1.0, -std::f64::consts::TAU * (power % 97) as f64 / 97.0);
            assert!((root_of_unity(power, 97) - expected).norm() < 2e-15);
            assert!((root_of_unity_less_one(power, 97) + 1.0 - expected).norm() < 2e-15);
        }
        assert_eq!(root_of_unity(3 << 30, 1 << 32), Complex64::I);
        assert_eq!(root_of_unity(1, 12).im, -0.5);
    }
}
