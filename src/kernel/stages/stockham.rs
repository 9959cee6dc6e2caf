//! One stage of a Stockham FFT: twiddles, then butterflies.

use super::{Fragment, Generator};
use crate::kernel::butterfly::butterfly;
use crate::kernel::ir::{Complex, Index};
use crate::kernel::spec::Deal;
use crate::kernel::tables::Table;

/// These powers of a stage's twiddle are loaded. Each other one is the product of two of them.
pub fn is_loaded_twiddle(power: u64) -> bool {
    power < 4 || power.is_multiple_of(4)
}

impl Generator<'_> {
    pub(super) fn butterflies(&mut self, deal: &Deal, radix: u64, done: u64, inverse: bool) -> Vec<Fragment> {
        let shares = self.deal(deal, deal.per_line * radix);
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
        let mut load =
            |power: u64| self.look_up(Table::Roots { len: done, start: 0, step: power, order: done * radix }, phase);
        let twiddle = if is_loaded_twiddle(power) {
            load(power)
        } else {
            let (coarse, fine) = (load(power - power % 4), load(power % 4));
            self.program.multiply(coarse, fine)
        };
        self.program.multiply(value, twiddle)
    }
}
