//! Turns a kernel's steps into IR.
//!
//! A step that computes *gathers* the points that its threads need, and leaves *fragments*: values in registers, with
//! their coordinates. Gathering goes back through the reads since the last such step, and ends at device memory or at
//! that step's fragments. There it costs an exchange, unless every thread already holds what it asks for.

mod deal;
mod exchange;
mod factors;
mod gather;
mod generator;
mod memory;
mod padding;
mod rader;
mod real_bins;
mod remap;
mod stockham;
mod untangle;

use self::generator::{Fragment, Generator, Held, Point};
pub use self::stockham::loaded_twiddles;
use super::ir::{Complex, Program};
use super::spec::{Extents, KernelSpec, Step};
use super::tables::TableSet;

pub fn generate(spec: &KernelSpec) -> (Program, TableSet) {
    let mut program = Program::default();
    let mut generator = Generator {
        spec,
        origin: deal::tile_origin(&mut program, spec),
        program,
        tables: TableSet::new(spec.precision),
        extents: Extents::new(&spec.dims),
        held: None,
        reads: Vec::new(),
        shared_in_use: false,
        rader: Default::default(),
    };
    for (position, step) in spec.steps.iter().enumerate() {
        generator.step(step, &spec.steps[position + 1..]);
    }
    let fragments = generator.take_fragments();
    generator.store(&fragments);
    (generator.program, generator.tables)
}

impl<'a> Generator<'a> {
    fn step(&mut self, step: &'a Step, later: &[Step]) {
        let before = self.extents.clone();
        self.extents.apply(step, &self.spec.dims);
        let deferred = self.held.is_none() || !self.reads.is_empty();
        let fragments = match step {
            Step::Read(_) => return self.reads.push(step),
            Step::Multiply { .. } if deferred => return self.reads.push(step),
            Step::RaderInput { slot } => {
                self.plan_zeroth_points(*slot, later);
                return self.reads.push(step);
            }
            Step::Multiply { factor, conjugate } => {
                let (points, values): (Vec<_>, _) =
                    self.take_fragments().into_iter().map(|held| (held.point, held.value)).unzip();
                let values = self.multiply(factor, *conjugate, &points, values);
                fragments(points, values)
            }
            Step::Write(remap) => {
                let held = self.take_fragments();
                self.write(remap, held)
            }
            Step::Power => {
                let mut held = self.take_fragments();
                for Fragment { value, .. } in &mut held {
                    *value = Complex::real(self.program.dot(value.re, value.re, value.im, value.im));
                }
                held
            }
            Step::RealBins(axes) => self.real_bins(axes),
            Step::Regroup(deal) => {
                let points = self.deal(deal, before.0[deal.slot]).concat();
                let values = self.gather(&points, deal);
                fragments(points, values)
            }
            Step::Butterflies { deal, radix, done, inverse } => self.butterflies(deal, *radix, *done, *inverse),
            Step::Untangle { deal, inverse } => {
                self.untangle(deal, before.0[deal.slot].min(self.extents.0[deal.slot]), *inverse)
            }
            Step::RaderProduct { slot, inverse } => self.rader_product(*slot, *inverse),
            Step::RaderOutput { slot } => self.rader_output(*slot),
        };
        let order = step.deal().map(|deal| deal.order.clone()).or(self.held.take().map(|held| held.order));
        self.held = Some(Held { fragments, extents: self.extents.clone(), order: order.unwrap_or_default() });
    }
}

fn fragments(points: Vec<Point>, values: Vec<Complex>) -> Vec<Fragment> {
    points.into_iter().zip(values).map(|(point, value)| Fragment { point, value }).collect()
}
