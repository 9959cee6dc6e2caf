//! Seeded random numbers (SplitMix64), the same on every machine.

/// A sequence of random numbers. It is written out here so that a seed means the same problem in every release.
pub struct Random(u64);

impl Random {
    /// Every `stream` of a seed is a sequence of its own.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).bits() ^ stream).bits())
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform from -1 to 1.
    pub fn signed(&mut self) -> f64 {
        self.bits() as i64 as f64 / (1u64 << 63) as f64
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// From `least` to `most`, with every octave equally likely.
    pub fn scaled(&mut self, least: usize, most: usize) -> usize {
        let ratio = (most + 1) as f64 / least as f64;
        ((least as f64 * ratio.powf(self.signed().abs())) as usize).clamp(least, most.max(least))
    }

    /// As `scaled`, rounded down to a number whose prime factors are at most `largest_prime`.
    pub fn smooth(&mut self, least: usize, most: usize, largest_prime: usize) -> usize {
        (1..=self.scaled(least, most)).rev().find(|&len| is_smooth(len, largest_prime)).unwrap_or(1)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }
}

/// Whether no prime factor of `len` exceeds `largest_prime`.
pub fn is_smooth(mut len: usize, largest_prime: usize) -> bool {
    for factor in 2..=largest_prime {
        while len > 1 && len.is_multiple_of(factor) {
            len /= factor;
        }
    }
    len <= 1
}
