//! Turns a kernel's steps into IR.
//!
//! A step that computes *gathers* the points that its threads need, and leaves *fragments*: values in registers, with
//! their coordinates. Gathering goes back through the reads since the last such step, and ends at device memory or at
//! that step's fragments. There it costs an exchange, unless every thread already holds what it asks for.

mod addressing;
mod cluster;
mod deal;
mod edges;
mod exchange;
mod factors;
mod formulas;
mod gather;
mod generator;
mod mapping;
mod memory;
mod overlaps;
mod packed;
mod padding;
mod rader;
mod real_bins;
mod relay;
mod remap;
mod stockham;
mod sums;
mod untangle;

use self::generator::{End, Fragment, Generator, Held, Origin, Point};
pub use self::relay::MOST_RELAYED_TILES;
pub use self::stockham::loaded_twiddles;
pub use self::sums::LONGEST_PLAIN_SUM;
use super::ir::{Complex, Program};
use super::link::{Chore, Link, ModuleSpec};
use super::spec::{Dim, Extents, Order, Step};
use super::tables::TableSet;
use crate::format::Precision;
use crate::formula::Type;

pub fn generate(module: &ModuleSpec) -> (Program, TableSet) {
    let spec = &module.legs[0];
    let mut generator = Generator {
        spec,
        program: Program::new(if spec.precision == Precision::F64 { Type::F64 } else { Type::F32 }),
        tables: TableSet::new(spec.precision),
        origin: Origin::new(),
        ends: [End::Memory; 2],
        extents: Extents::new(&spec.dims),
        held: None,
        reads: Vec::new(),
        shared_in_use: false,
        registers: module.registers as usize,
        needs_fences: module.needs_fences,
        fences_loads: false,
        shared_is_free: 0,
        rader: Default::default(),
        is_inside: None,
    };
    match (module.link, module.chore) {
        (_, Some(Chore::Clear)) => generator.clear(module),
        (_, Some(Chore::CatchUp(leg))) => generator.catch_up(module, leg),
        (Some(Link::Relay { lag }), _) => generator.relay(module, lag),
        (Some(Link::Cluster { size }), _) => generator.cluster(module, size),
        (None, _) => {
            let group = generator.group();
            let origin = deal::take_apart(&mut generator.program, spec, &[(&spec.grid, group, None)]);
            generator.leg(module, 0, origin, [End::Memory; 2], false);
        }
    }
    (generator.program, generator.tables)
}

impl<'a> Generator<'a> {
    /// All that one pass does to the tile at `origin`.
    fn leg(&mut self, module: &'a ModuleSpec, leg: usize, origin: Origin, ends: [End<'a>; 2], shared_in_use: bool) {
        let spec = &module.legs[leg];
        self.fences_loads = self.needs_fences;
        (self.spec, self.origin, self.ends, self.shared_in_use) = (spec, origin, ends, shared_in_use);
        self.extents = Extents::new(&spec.dims);
        self.kernel();
    }

    fn kernel(&mut self) {
        let (spec, (laps, origins)) = (self.spec, self.begin_laps());
        let (mut points, mut values, order) = match &spec.mapping {
            Some(mapping) => self.load_tiles(mapping, &origins),
            None if spec.edges.terms.is_none() && spec.edges.store.is_none() => {
                let (fragments, _) = self.transform();
                return self.store_fragments(&fragments);
            }
            None => {
                let (fragments, order) = self.transform();
                let (points, values) = self.carried(fragments);
                (points, values, order)
            }
        };
        if let Some(terms) = &spec.edges.terms {
            let outer = self.as_stored(&points);
            values = self.evaluate(terms, &outer, &values);
        }
        if let Some(frames) = spec.edges.merged {
            (points, values) = self.merge(frames, &order, &points, values);
        }
        if let Some(sum) = &spec.edges.sum {
            (points, values) = self.sum(sum, (laps, &origins), &order, points, values);
        }
        let outer = self.as_stored(&points);
        self.store_values(&outer, values);
    }

    /// Goes through the steps. Gives the order of the last deal too.
    fn transform(&mut self) -> (Vec<Fragment>, Order) {
        let steps = &self.spec.steps;
        let is_long = |step: &Step| matches!(step, Step::Write(remap) if self.spec.dims[remap.slot] == Dim::Derived);
        let leaves_tile = steps.iter().position(is_long).filter(|_| self.sums_long_axis());
        for (position, step) in steps.iter().enumerate() {
            // The sum must tell a point that has no place in the tile from one that has none in the long axis.
            for held in self.held.iter_mut().filter(|_| leaves_tile == Some(position)) {
                for Fragment { point, .. } in &mut held.fragments {
                    point.busy = self.program.and(point.busy, point.exists);
                }
            }
            self.step(step, &steps[position + 1..]);
        }
        (self.take_fragments(), self.held.take().expect("a kernel gathers").order)
    }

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
            Step::Apply { formula, mirror } => self.apply(formula, mirror.as_ref()),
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
