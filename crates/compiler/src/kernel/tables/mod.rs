//! The constant tables that kernels read, computed on the host in f64.

mod host;
mod host_fft;

use num_complex::Complex64;

pub use self::host::Host;
use crate::format::Precision;
use crate::formula::TWO_OVER_PI;
use crate::numbers::{power_mod, primitive_root, root_of_unity, root_of_unity_less_one};

/// A table this long gets a buffer of its own, which kernels share.
const SHARED_FROM: u64 = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    /// The root of unity of this `order`, to the powers `start + step * i`.
    Roots { len: u64, start: u64, step: u64, order: u64 },
    /// The same from power 0, less one: the small half of a root that is looked up in two parts.
    RootsLessOne { len: u64, step: u64, order: u64 },
    /// The root to the powers from 0, times one half.
    HalvedRoots { len: u64, order: u64 },
    /// `exp(-πi j² / len)`.
    Chirp { len: u64 },
    /// The spectrum that Bluestein's algorithm multiplies by, to get `outputs` bins of a transform of `len` points.
    ChirpSpectrum { len: u64, outputs: u64, padded: u64 },
    /// The spectrum that Rader's algorithm multiplies by.
    RaderSpectrum { prime: u64, inverse: bool },
    /// Integers: the powers of the prime's primitive root, or of that root's inverse.
    Powers { prime: u64, descending: bool },
    /// Integers: the bits of 2 / π.
    TwoOverPi,
}

impl Table {
    pub fn entries(&self) -> u64 {
        match *self {
            Self::Roots { len, .. }
            | Self::RootsLessOne { len, .. }
            | Self::HalvedRoots { len, .. }
            | Self::Chirp { len } => len,
            Self::ChirpSpectrum { padded, .. } => padded,
            Self::RaderSpectrum { prime, .. } | Self::Powers { prime, .. } => prime - 1,
            Self::TwoOverPi => TWO_OVER_PI.len() as u64,
        }
    }

    pub fn entry_bytes(&self, precision: Precision) -> u64 {
        if matches!(self, Self::Powers { .. } | Self::TwoOverPi) { 4 } else { 2 * u64::from(precision.real_bytes()) }
    }

    pub fn bytes<H: Host>(&self, precision: Precision, host: &H) -> Result<Vec<u8>, H::Error> {
        let mut bytes = host.reserve((self.entries() * self.entry_bytes(precision)) as usize, "a plan's table")?;
        let mut push = |value: Complex64| match precision {
            Precision::F64 => bytes.extend_from_slice([value.re, value.im].map(f64::to_ne_bytes).as_flattened()),
            _ => bytes.extend_from_slice([value.re as f32, value.im as f32].map(f32::to_ne_bytes).as_flattened()),
        };
        let entries = 0..self.entries();
        match *self {
            Self::Roots { start, step, order, .. } => {
                entries.for_each(|i| push(root_of_unity(start + step * i, order)))
            }
            Self::RootsLessOne { step, order, .. } => {
                entries.for_each(|i| push(root_of_unity_less_one(step * i, order)))
            }
            Self::HalvedRoots { order, .. } => entries.for_each(|i| push(0.5 * root_of_unity(i, order))),
            Self::Chirp { len } => entries.for_each(|j| push(chirp(j, len))),
            Self::ChirpSpectrum { len, outputs, padded } => {
                let lag = |j: u64| if j < outputs { j } else { padded - j };
                let tap = |j: u64| if lag(j) < len { chirp(lag(j), len).conj() } else { Complex64::ZERO };
                host_fft::scaled_spectrum(padded, &tap, host)?.for_each(push);
            }
            Self::RaderSpectrum { prime, inverse } => {
                let powers: Vec<_> = powers(prime, true).collect();
                let tap = |j: u64| {
                    root_of_unity(if inverse { prime - powers[j as usize] } else { powers[j as usize] }, prime)
                };
                host_fft::scaled_spectrum(prime - 1, &tap, host)?.for_each(push);
            }
            Self::Powers { prime, descending } => {
                bytes.extend(powers(prime, descending).flat_map(|power| (power as u32).to_ne_bytes()));
            }
            Self::TwoOverPi => bytes.extend(TWO_OVER_PI.iter().flat_map(|word| word.to_ne_bytes())),
        }
        Ok(bytes)
    }
}

fn chirp(j: u64, len: u64) -> Complex64 {
    root_of_unity(j * j, 2 * len)
}

fn powers(prime: u64, descending: bool) -> impl Iterator<Item = u64> {
    let base = power_mod(primitive_root(prime), if descending { prime - 2 } else { 1 }, prime);
    std::iter::successors(Some(1), move |power| Some(power * base % prime)).take(prime as usize - 1)
}

/// The tables of one kernel.
pub struct TableSet {
    pub precision: Precision,
    /// Packed into one buffer, each at its offset.
    own: Vec<(Table, u64)>,
    own_bytes: u64,
    pub shared: Vec<Table>,
}

impl TableSet {
    pub fn new(precision: Precision) -> Self {
        Self { precision, own: Vec::new(), own_bytes: 0, shared: Vec::new() }
    }

    /// Which buffer holds the table (0 for the kernel's own), and at which offset.
    pub fn locate(&mut self, table: Table) -> (usize, u64) {
        if table.entries() >= SHARED_FROM {
            if !self.shared.contains(&table) {
                self.shared.push(table);
            }
            return (1 + self.shared.iter().take_while(|&&known| known != table).count(), 0);
        }
        let known = self.own.iter().find(|(known, _)| *known == table).map(|(_, offset)| *offset);
        let offset = known.unwrap_or_else(|| {
            let offset = self.own_bytes.next_multiple_of(32);
            self.own.push((table, offset));
            self.own_bytes = offset + table.entries() * table.entry_bytes(self.precision);
            offset
        });
        (0, offset)
    }

    /// The bytes of each of its buffers.
    pub fn sizes(&self) -> Vec<u64> {
        let shared = self.shared.iter().map(|table| table.entries() * table.entry_bytes(self.precision));
        shared.chain([self.own_bytes]).collect()
    }

    pub fn own_bytes<H: Host>(&self, host: &H) -> Result<Vec<u8>, H::Error> {
        let mut bytes = Vec::new();
        for (table, offset) in &self.own {
            bytes.resize(*offset as usize, 0);
            bytes.extend(table.bytes(self.precision, host)?);
        }
        Ok(bytes)
    }
}
