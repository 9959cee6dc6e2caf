//! Rader's algorithm: without its zeroth point, a DFT of prime length `p` is a cyclic convolution of length `p - 1`.
//!
//! Let `g` be a primitive root, so that its powers modulo `p` run through all of `1..p`. With `j = g^a`, `k = g^-b` and
//! `w = exp(-2πi / p)`, the product `jk` becomes `g^(a - b)`:
//!
//! ```text
//! X[g^-b] = x[0] + Σ_a x[g^a] w^(g^-(b - a))        X[0] = x[0] + Σ_a x[g^a]
//! ```
//!
//! So permute, transform, multiply by a table, transform back and permute again. The sum in `X[0]` is bin 0 of the
//! first transform. For `p = 5` and `g = 2` the inputs go in as `x1 x2 x4 x3`, and the bins come out as `X1 X3 X4 X2`.
//!
//! It costs two transforms of `p - 1` points, about half of what Bluestein's algorithm takes, but both permutations
//! scatter their accesses to shared memory.

use super::generator::{Fragment, Generator, Point, ZerothPoints};
use crate::kernel::ir::{Complex, Index, Truth};
use crate::kernel::spec::Step;
use crate::kernel::tables::Table;
use crate::problem::Slot;

impl Generator<'_> {
    pub(super) fn plan_zeroth_points(&mut self, slot: Slot, later: &[Step]) {
        let before_product = later.iter().take_while(|step| !matches!(step, Step::RaderProduct { .. }));
        let deal = before_product.filter_map(Step::deal).last().expect("a transform precedes the product");
        let len = self.extents.0[slot];
        let firsts = self.deal(deal, len).into_iter().map(|share| share[0].moved(slot, Index::default()));
        self.rader = ZerothPoints { prime: len + 1, points: firsts.collect(), ..Default::default() };
    }

    /// The points of the prime length that the convolution's `points` come from, followed by the zeroth points.
    pub(super) fn rader_sources(&mut self, slot: Slot, points: &[Point]) -> Vec<Point> {
        let mut sources: Vec<_> = points.iter().map(|point| self.permuted(point, slot, false)).collect();
        sources.extend_from_slice(&self.rader.points);
        sources
    }

    pub(super) fn rader_product(&mut self, slot: Slot, inverse: bool) -> Vec<Fragment> {
        let mut fragments = self.take_fragments();
        let per_share = fragments.len() / self.rader.inputs.len();
        for (share, zeroth) in fragments.chunks_mut(per_share).zip(std::mem::take(&mut self.rader.inputs)) {
            let total = self.program.add(share[0].value, zeroth);
            for Fragment { point, value } in share.iter_mut() {
                let weight = self.look_up(Table::RaderSpectrum { prime: self.rader.prime, inverse }, &point.at[slot]);
                *value = self.program.multiply(*value, weight);
            }
            // Added to bin 0, the zeroth input reaches every output.
            let Fragment { point, value } = &mut share[0];
            let exists = self.program.equals(&point.at[slot], 0);
            let offset = self.program.select(exists, zeroth, Complex::ZERO);
            *value = self.program.add(*value, offset);
            if exists != Truth::Never {
                self.rader
                    .outputs
                    .push(Fragment { point: Point { exists, ..point.moved(slot, Index::default()) }, value: total });
            }
        }
        fragments
    }

    pub(super) fn rader_output(&mut self, slot: Slot) -> Vec<Fragment> {
        let mut fragments = self.take_fragments();
        fragments.iter_mut().for_each(|fragment| fragment.point = self.permuted(&fragment.point, slot, true));
        fragments.append(&mut self.rader.outputs);
        fragments
    }

    fn permuted(&mut self, point: &Point, slot: Slot, descending: bool) -> Point {
        let prime = self.rader.prime;
        let (address, offset) = self.table_entry(Table::Powers { prime, descending }, &point.at[slot]);
        point.moved(slot, self.program.load_index(address, offset, prime - 1))
    }
}
