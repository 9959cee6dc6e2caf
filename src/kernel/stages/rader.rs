//! Rader's algorithm: without its zeroth point, a transform of prime length is a cyclic convolution.

use super::{Fragment, Generator, Point};
use crate::kernel::ir::{Complex, Index, Truth};
use crate::kernel::spec::{Deal, Slot, Step};
use crate::kernel::tables::Table;

/// The zeroth point of each line bypasses the convolution, in the thread that holds the convolution's bin 0.
#[derive(Default)]
pub struct ZerothPoints {
    prime: u64,
    points: Vec<Point>,
    inputs: Vec<Complex>,
    outputs: Vec<Fragment>,
}

impl Generator<'_> {
    pub(super) fn plan_zeroth_points(&mut self, slot: Slot, later: &[Step]) {
        let before_product = later.iter().take_while(|step| !matches!(step, Step::RaderProduct { .. }));
        let deal = before_product.filter_map(Step::deal).last().expect("a transform precedes the product");
        let len = self.extents.0[slot];
        let firsts = self.deal(deal, len).into_iter().map(|share| share[0].moved(slot, Index::default()));
        self.rader = ZerothPoints { prime: len + 1, points: firsts.collect(), ..Default::default() };
    }

    pub(super) fn rader_input(&mut self, slot: Slot, points: &[Point], deal: &Deal) -> Vec<Complex> {
        let mut sources: Vec<_> = points.iter().map(|point| self.permuted(point, slot, false)).collect();
        sources.extend_from_slice(&self.rader.points);
        let mut values = self.gather(&sources, deal);
        self.rader.inputs = values.split_off(points.len());
        values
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
