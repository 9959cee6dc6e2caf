//! Turns a kernel's steps into IR.
//!
//! A step that computes *gathers* the points that its threads need, and leaves *fragments*: values in registers, with
//! their coordinates. Gathering goes back through the reads since the last such step, and ends at device memory or at
//! that step's fragments. There it costs an exchange, unless every thread already holds what it asks for.

mod deal;
mod exchange;
mod factors;
mod global;
mod padding;
mod rader;
mod real_bins;
mod remap;
mod stockham;
mod untangle;

use smallvec::SmallVec;

pub use stockham::loaded_twiddles;

use super::ir::{Complex, Index, Program, Truth};
use super::spec::{Deal, Extents, KernelSpec, Order, Slot, Step, argument};
use super::tables::TableSet;

/// Coordinates in the whole array, as expressions of the thread and the workgroup.
#[derive(Clone)]
struct Point {
    at: SmallVec<[Index; 4]>,
    /// Whether the thread has work. One that has none repeats a neighbour's, and stores nothing.
    busy: Truth,
    /// Whether the point exists. One that does not reads as zero and is not stored.
    exists: Truth,
}

impl Point {
    fn moved(&self, slot: Slot, to: Index) -> Self {
        let mut moved = self.clone();
        moved.at[slot] = to;
        moved
    }
}

#[derive(Clone)]
struct Fragment {
    point: Point,
    value: Complex,
}

/// A tile in registers.
struct Held {
    fragments: Vec<Fragment>,
    extents: Extents,
    order: Order,
}

struct Generator<'a> {
    spec: &'a KernelSpec,
    program: Program,
    tables: TableSet,
    /// The coordinates of the tile's first point.
    origin: SmallVec<[Index; 4]>,
    extents: Extents,
    /// None until the first gather.
    held: Option<Held>,
    /// The steps that the next gather must go back through.
    reads: Vec<&'a Step>,
    /// Some thread may still be reading shared memory.
    shared_in_use: bool,
    rader: rader::ZerothPoints,
}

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

    fn take_fragments(&mut self) -> Vec<Fragment> {
        assert!(self.reads.is_empty(), "a read must be followed by a step that gathers");
        std::mem::take(&mut self.held.as_mut().expect("a kernel gathers before it writes").fragments)
    }

    /// The values at `points`, which `deal` gave out. Uses up the held fragments and the pending reads.
    fn gather(&mut self, points: &[Point], deal: &Deal) -> Vec<Complex> {
        match self.reads.pop() {
            Some(Step::Read(remap)) => self.read(remap, points, |generator, outer| generator.gather(outer, deal)),
            Some(Step::Multiply { factor, conjugate }) => {
                let values = self.gather(points, deal);
                self.multiply(factor, *conjugate, points, values)
            }
            Some(Step::RaderInput { slot }) => self.rader_input(*slot, points, deal),
            Some(step) => unreachable!("{step:?} is not deferred"),
            None => match self.held.take() {
                Some(held) => self.exchange(held, points, deal),
                None => self.load(argument::INPUT, &self.spec.load, points),
            },
        }
    }
}

fn fragments(points: Vec<Point>, values: Vec<Complex>) -> Vec<Fragment> {
    points.into_iter().zip(values).map(|(point, value)| Fragment { point, value }).collect()
}
