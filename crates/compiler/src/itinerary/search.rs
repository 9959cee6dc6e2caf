//! Finds the itinerary with the fewest crossings that a budget allows, and the size of its bricks.
//!
//! Several *couriers* each take a brick up, transform it and bring it down, and so keep the bus busy. Each has its own
//! part of the device's memory. The tables of all crossings stay there throughout.

use super::crossing::{ALIGNMENT, Crossing};
use super::route::Route;
use super::router::{Request, Router};
use super::step::Step;
use super::view::{SPARES, View};
use crate::descriptor::Descriptor;
use crate::problem::{PerAxis, Problem, present};

/// So many can upload, transform and download at once. Bricks shrink to make room for them.
const OVERLAPPING_COURIERS: u64 = 3;

/// A brick grows until it has the first of a pair's bytes, unless the host can copy it in runs of the second.
const WANTED: [(u64, u64); 3] = [(4 << 20, u64::MAX), (128 << 20, 16 << 10), (u64::MAX, 256)];

/// No budget makes a brick smaller than so many points, or than this share of a small step. Each brick costs a round
/// trip to the device, so a large array would take hours.
const LEAST_POINTS: u64 = 4096;
const LEAST_SHARE: u64 = 32;

/// What a brick's plan takes on the device beside its arrays.
#[derive(Clone, Copy)]
pub struct Needs {
    pub scratch_bytes: u64,
    /// Those of each execution that the library takes from its own pool.
    pub ledger_bytes: u64,
    pub table_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// All couriers share one buffer.
    pub buffer_bytes: u64,
    pub couriers: u64,
}

pub struct Itinerary {
    /// Each with its needs, and how many couriers it has.
    pub crossings: Vec<(Crossing, Needs, u64)>,
    /// For all couriers of any one crossing.
    pub buffer_bytes: u64,
    /// With the tables and the ledgers. This is what the budget counts.
    pub device_bytes: u64,
    /// By [`Memory::Spare`](super::Memory::Spare).
    pub spare_bytes: [u64; SPARES],
}

/// `weigh` plans a crossing's bricks.
pub struct Search<'a, W> {
    router: Router<'a>,
    limits: Limits,
    weigh: W,
}

impl Needs {
    /// What one courier has of the buffer.
    pub fn courier_bytes(&self, crossing: &Crossing) -> u64 {
        crossing.cargo_bytes + self.scratch_bytes.next_multiple_of(ALIGNMENT)
    }
}

impl<'a, E, W: FnMut(&Crossing) -> Result<Needs, E>> Search<'a, W> {
    /// The problem is the descriptor's, and is not empty.
    pub fn new(descriptor: &'a Descriptor, problem: &'a Problem, request: Request, limits: Limits, weigh: W) -> Self {
        Self { router: Router { descriptor, problem, request }, limits, weigh }
    }

    /// It may miss one that is close to the [smallest](Self::smallest).
    pub fn within(&mut self, budget: u64) -> Result<Option<Itinerary>, E> {
        let mut most_points = u64::MAX;
        loop {
            let routes = self.router.routes(most_points);
            for route in &routes {
                if let Some(itinerary) = self.lay_out(route, budget)? {
                    return Ok(Some(itinerary));
                }
            }
            let steps = routes.last().into_iter().flat_map(|route| &route.steps);
            match steps.map(|step| step.one_transform().iter().product::<u64>()).max() {
                Some(points) if (2..=most_points).contains(&points) => most_points = points - 1,
                _ => return Ok(None),
            }
        }
    }

    /// With one byte less than it takes, [`within`](Self::within) finds none. None if no buffer is large enough.
    pub fn smallest(&mut self) -> Result<Option<Itinerary>, E> {
        let (mut too_few, mut best) = (0, None::<Itinerary>);
        loop {
            let budget = match &best {
                None if too_few >= 1 << 62 => return Ok(None),
                None => ALIGNMENT.max(2 * too_few),
                Some(best) if best.device_bytes <= too_few + 1 => break,
                Some(best) => too_few.midpoint(best.device_bytes),
            };
            match self.within(budget)? {
                Some(smaller) => best = Some(smaller),
                None => too_few = budget,
            }
        }
        Ok(best)
    }

    fn lay_out(&mut self, route: &Route, budget: u64) -> Result<Option<Itinerary>, E> {
        let least = route.steps.iter().map(|step| Crossing::new(step, &least_brick(step)).cargo_bytes).max();
        // Only the bricks' plans tell how large the tables are.
        let mut for_tables = 0;
        loop {
            let room = budget.saturating_sub(for_tables).min(self.limits.buffer_bytes);
            if least > Some(room) {
                return Ok(None);
            }
            let mut crossings = Vec::new();
            for step in &route.steps {
                let Some(crossing) = self.cut(step, room)? else { return Ok(None) };
                crossings.push(crossing);
            }
            let most = |bytes: fn(&Needs, &Crossing) -> u64| {
                crossings.iter().map(|(crossing, needs, couriers)| bytes(needs, crossing) * couriers).max().unwrap_or(0)
            };
            let buffer_bytes = most(Needs::courier_bytes);
            let beside = most(|needs, _| needs.ledger_bytes)
                + crossings.iter().map(|(_, needs, _)| needs.table_bytes).sum::<u64>();
            if buffer_bytes + beside <= budget {
                let (device_bytes, spare_bytes) = (buffer_bytes + beside, route.spare_bytes);
                return Ok(Some(Itinerary { crossings, buffer_bytes, device_bytes, spare_bytes }));
            }
            for_tables = beside;
        }
    }

    fn cut(&mut self, step: &Step, room: u64) -> Result<Option<(Crossing, Needs, u64)>, E> {
        let overlaps = |crossing: &Crossing, bytes: u64| bytes <= room / crossing.bricks().min(OVERLAPPING_COURIERS);
        let mut lens = least_brick(step);
        let mut ladder = vec![Crossing::new(step, &lens)];
        while let Some((run_bytes, axis)) = shortest_run(step, &lens) {
            let bytes = ladder[ladder.len() - 1].cargo_bytes;
            lens[axis] = step.descriptor.axes[axis].len.min(2 * lens[axis]);
            let larger = Crossing::new(step, &lens);
            let is_wanted = WANTED.iter().any(|&(enough, long_run)| bytes < enough && run_bytes < long_run);
            if !is_wanted || !overlaps(&larger, larger.cargo_bytes) {
                break;
            }
            ladder.push(larger);
        }
        while let Some(crossing) = ladder.pop() {
            let needs = (self.weigh)(&crossing)?;
            let bytes = needs.courier_bytes(&crossing);
            if overlaps(&crossing, bytes) || ladder.is_empty() && bytes <= room {
                let couriers = (room / bytes).min(crossing.bricks()).min(self.limits.couriers);
                return Ok(Some((crossing, needs, couriers)));
            }
        }
        Ok(None)
    }
}

fn least_brick(step: &Step) -> PerAxis<u64> {
    let (whole, mut lens) = (step.descriptor.lens(), step.one_transform());
    let points = |lens: &[u64]| lens.iter().fold(1, |points: u64, &len| points.saturating_mul(len));
    let least = LEAST_POINTS.min(points(&whole) / LEAST_SHARE);
    while let Some((_, axis)) = shortest_run(step, &lens).filter(|_| points(&lens) < least) {
        lens[axis] = whole[axis].min(2 * lens[axis]);
    }
    lens
}

/// Of the runs in which the host would copy bricks of these lengths: the bytes of the shortest, and the axis that
/// ends it. None if the brick is the whole step.
fn shortest_run(step: &Step, brick: &[u64]) -> Option<(u64, usize)> {
    let is_cut = |axis: usize| brick[axis] < step.descriptor.axes[axis].len;
    let run = |view: &View| {
        let patch = view.largest_patch();
        let mut axes = PerAxis::from_iter((0..brick.len()).rev().filter(|&axis| view.lens[axis] > 1));
        axes.sort_by_key(|&axis| patch.axes[axis].stride.unsigned_abs());
        // An array that repeats is too small to matter.
        let end = axes.iter().position(|&axis| is_cut(axis)).filter(|_| patch.axes[axes[0]].stride != 0)?;
        let extents = axes[..=end].iter().map(|&axis| if step.is_free(axis) { brick[axis] } else { view.lens[axis] });
        Some((extents.product::<u64>() * (view.number.bytes() << u32::from(view.is_complex())), axes[end]))
    };
    let any = (0..brick.len()).rfind(|&axis| is_cut(axis)).map(|axis| (u64::MAX - 1, axis));
    present(&step.views).filter_map(|(_, view)| run(view)).chain(any).min()
}
