//! Real numbers as the bytes of a buffer.

use crate::names::named;
use crate::parallel::{self, GRAIN};
use crate::random::Random;

named! {
    /// The format of the numbers in the input and the output.
    Precision {
        F32 = "f32",
        F64 = "f64",
        F16 = "f16",
    }
}

/// The smallest positive f16.
const HALF_UNIT: f64 = 1.0 / (1 << 24) as f64;

impl Precision {
    /// The size of one real number.
    pub fn bytes(self) -> usize {
        match self {
            Self::F16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// That of filters and windows.
    pub fn working(self) -> Self {
        if self == Self::F16 { Self::F32 } else { self }
    }

    /// The `at`th number in `bytes`.
    #[inline]
    pub fn get(self, bytes: &[u8], at: usize) -> f64 {
        match self {
            Self::F16 => from_half(u16::from_ne_bytes(bytes.as_chunks().0[at])),
            Self::F32 => f32::from_ne_bytes(bytes.as_chunks().0[at]).into(),
            Self::F64 => f64::from_ne_bytes(bytes.as_chunks().0[at]),
        }
    }

    /// Rounds `value` and makes it the `at`th number in `bytes`.
    #[inline]
    pub fn set(self, bytes: &mut [u8], at: usize, value: f64) {
        match self {
            Self::F16 => bytes.as_chunks_mut().0[at] = to_half(value).to_ne_bytes(),
            Self::F32 => bytes.as_chunks_mut().0[at] = (value as f32).to_ne_bytes(),
            Self::F64 => bytes.as_chunks_mut().0[at] = value.to_ne_bytes(),
        }
    }

    /// `bytes` bytes of numbers that are uniform from -1 to 1.
    pub fn random(self, bytes: usize, random: &mut Random) -> Vec<u8> {
        let (seed, mut numbers) = (random.bits(), vec![0; bytes]);
        parallel::map(numbers.chunks_mut(GRAIN * 16).zip(0..), |(chunk, stream)| {
            let mut random = Random::new(seed, stream);
            (0..chunk.len() / self.bytes()).for_each(|at| self.set(chunk, at, random.signed()));
        });
        numbers
    }
}

fn from_half(bits: u16) -> f64 {
    let (exponent, fraction) = (bits >> 10 & 31, u64::from(bits & 1023));
    let magnitude = match exponent {
        0 => fraction as f64 * HALF_UNIT,
        31 if fraction == 0 => f64::INFINITY,
        31 => f64::NAN,
        _ => ((1024 + fraction) << (exponent - 1)) as f64 * HALF_UNIT,
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

fn to_half(value: f64) -> u16 {
    if value.is_nan() {
        return 0x7e00;
    }
    let units = value.abs().min(65536.0) / HALF_UNIT;
    let shift = (units as u64).max(1024).ilog2() - 10;
    // The fraction's leading bit carries into the exponent, as does rounding up.
    let magnitude = ((shift as u16) << 10) + (units / (1u64 << shift) as f64).round_ties_even() as u16;
    u16::from(value.is_sign_negative()) << 15 | magnitude
}
