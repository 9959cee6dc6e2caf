//! One stage of Stockham's FFT, which transforms any length with small factors inside one workgroup.
//!
//! It is Cooley and Tukey's recursion, arranged so that the result is in natural order without a reversal of digits.
//! Once stages with the product `done` have run, a line of `n` points is `n / done` blocks, and block `b` is the
//! spectrum of the inputs `b`, `b + n / done`, and so on. A stage of radix `r` merges `r` blocks into one. The thread
//! with share `s = done * block + phase` does this, where `w = exp(-2πi / (done r))`:
//!
//! ```text
//! reads       x[s + j n / r]                          for j in 0..r
//! multiplies  by the twiddles w^(j phase)
//! computes    one butterfly of r points
//! leaves      bin k at done r block + done k + phase
//! ```
//!
//! Every stage reads with the same pattern, neighbouring threads side by side. So the first can read device memory
//! directly, and the last, where `block` is 0, can write it. A length of `m` stages costs `m - 1` exchanges.

use super::generator::{Fragment, Generator};
use crate::kernel::butterfly::butterfly;
use crate::kernel::ir::{Barrier, Complex, Index};
use crate::kernel::spec::Deal;
use crate::kernel::tables::Table;

/// Loading twiddles before the exchange hides their latency, but beyond this it costs more in registers than it saves.
const MOST_POINTS_TO_LOAD_AHEAD: u64 = 16;

/// These powers of a stage's twiddle are loaded. Each other one is the product of two of them.
fn is_loaded_twiddle(power: u64) -> bool {
    power < 4 || power.is_multiple_of(4)
}

/// How many of the powers below `radix` are loaded.
pub fn loaded_twiddles(radix: u64) -> u64 {
    (radix - 1).min(3) + (radix - 1) / 4
}

impl Generator<'_> {
    pub(super) fn butterflies(&mut self, deal: &Deal, radix: u64, done: u64, inverse: bool) -> Vec<Fragment> {
        let shares = self.deal(deal, deal.per_line * radix);
        if done == 1 {
            self.program.forget_loads();
            if self.needs_fences && self.held.is_some() {
                self.program.synchronise(Barrier::Loads);
            }
        } else if shares.len() as u64 * radix <= MOST_POINTS_TO_LOAD_AHEAD {
            for share in &shares {
                let phase = self.program.div_rem(&share[0].at[deal.slot], done).1;
                (1..radix).for_each(|power| _ = self.twiddle_parts(power, &phase, radix, done));
            }
        }
        let values = self.gather(&shares.concat(), deal);
        let mut fragments = Vec::with_capacity(values.len());
        for (share, values) in shares.iter().zip(values.chunks(radix as usize)) {
            let (block, phase) = self.program.div_rem(&share[0].at[deal.slot], done);
            let twiddled =
                |(power, value): (u64, &Complex)| self.twiddle(value.conjugate_if(inverse), power, &phase, radix, done);
            let input: Vec<_> = (0..).zip(values).map(twiddled).collect();
            let first = block * (done * radix) as i64 + phase;
            for (k, value) in (0..).zip(butterfly(&mut self.program, &input)) {
                let point = share[0].moved(deal.slot, first.clone() + k * done as i64);
                fragments.push(Fragment { point, value: value.conjugate_if(inverse) });
            }
        }
        fragments
    }

    fn twiddle(&mut self, value: Complex, power: u64, phase: &Index, radix: u64, done: u64) -> Complex {
        if power == 0 || phase.as_constant() == Some(0) {
            return value;
        }
        let twiddle = match self.twiddle_parts(power, phase, radix, done) {
            (loaded, None) => loaded,
            (coarse, Some(fine)) => self.program.multiply(coarse, fine),
        };
        self.program.multiply(value, twiddle)
    }

    fn twiddle_parts(&mut self, power: u64, phase: &Index, radix: u64, done: u64) -> (Complex, Option<Complex>) {
        let mut load = |step: u64| self.look_up(Table::Roots { len: done, start: 0, step, order: done * radix }, phase);
        if is_loaded_twiddle(power) { (load(power), None) } else { (load(power - power % 4), Some(load(power % 4))) }
    }
}
