//! Checks one call on host arrays, finds the memory for it, and runs its crossings.

use std::ops::Range;
use std::sync::Arc;

use kestrelfft_compiler::itinerary::{Itinerary, Overlap, Request, uncut_axes};
use kestrelfft_compiler::problem::{INPUT, OUTPUT, OperandId, Operation, PerOperand, Problem, WINDOW, present};

use super::bus::{Arena, Bus};
use super::courier::{Errand, HostMemory};
use super::progress::{Progress, Report};
use super::tours::Tours;
use crate::error::{Error, Kind, Result, ensure, error};
use crate::transform::arguments::{Portion, Settings, Span};
use crate::transform::catalog::Catalog;
use crate::transform::plan::{Effort, Plan, Tour};

/// For less than this, asking the driver how much is free would take longer than the transform.
const WORTH_ASKING: u64 = 64 << 20;

pub struct HostExecution<'a> {
    pub catalog: &'a Catalog,
    pub bus: &'a dyn Bus,
    pub plan: &'a Plan,
    pub operation: Operation,
    /// For each operand that is given: its address, and how many bytes are there at most.
    pub arrays: PerOperand<Span>,
    pub settings: Settings,
    pub budget: Option<u64>,
}

/// A call that has its kernels and its device memory.
pub struct Prepared<'a> {
    call: &'a HostExecution<'a>,
    tour: Arc<Tour>,
    arena: Box<dyn Arena + 'a>,
}

impl HostExecution<'_> {
    /// Refuses arrays that cannot be read or written.
    pub fn check_arrays(&self) -> Result<()> {
        let problem = self.plan.problem(self.operation)?;
        let mut arrays = present(&self.arrays).filter(|_| !problem.is_empty);
        arrays
            .try_for_each(|(id, array)| array.holding(&problem.operand(id).name, &problem.operand(id).layout).map(drop))
    }

    /// None if there is nothing to do.
    pub fn prepare(&self) -> Result<Option<Prepared<'_>>> {
        let Some(mut tours) = self.tours()? else { return self.catalog.kernels.back_end.ensure_alive().map(|()| None) };
        let mut tour = self.first_choice(&mut tours)?;
        loop {
            let failure = match self.bus.arena(tour.itinerary.buffer_bytes) {
                Ok(arena) => match tours.compile(&tour) {
                    Ok(()) => return Ok(Some(Prepared { call: self, tour, arena })),
                    Err(failure) => failure,
                },
                Err(failure) => failure,
            };
            if !matches!(failure.kind, Kind::OutOfDeviceMemory | Kind::PoolLimit) {
                return Err(failure);
            }
            let taken = tour.itinerary.device_bytes;
            tour = self.or_smallest(&mut tours, taken / 2)?;
            let least = tour.itinerary.device_bytes;
            if least >= taken {
                return Err(Error::new(
                    failure.kind,
                    format_args!("{failure}; the transform needs {least} bytes at least{}", self.why_so_much()),
                ));
            }
        }
    }

    /// In place of [`Prepared::run`], if there is nothing to do.
    pub fn run_empty(&self, report: Report) -> Result<()> {
        Progress::begin(self.bus, report, 0).map(Progress::finish)
    }

    /// The smallest budget that would do.
    pub fn least_bytes(&self) -> Result<u64> {
        self.tours()?.map_or(Ok(0), |mut tours| Ok(self.smallest(&mut tours)?.itinerary.device_bytes))
    }

    fn tours(&self) -> Result<Option<Tours<'_>>> {
        let problem = Portion::new(self.plan.problem(self.operation)?, &self.arrays, &self.settings)?.problem;
        if problem.is_empty {
            return Ok(None);
        }
        let (operation, has_window) = (self.operation, self.arrays[WINDOW].is_some());
        Ok(Some(Tours::new(
            self.catalog,
            self.plan,
            Request { operation, overlap: self.overlap(problem)?, has_window },
        )))
    }

    fn first_choice(&self, tours: &mut Tours) -> Result<Arc<Tour>> {
        let (all, (buffer_bytes, _)) =
            (self.catalog.kernels.back_end.properties().memory_bytes, self.bus.largest_arena());
        // General kernels have larger tables, and save too little of a transform that takes several crossings.
        let is_general = self.plan.effort() == Effort::General && self.budget.is_none();
        let general = is_general.then(|| tours.find(Some(all), buffer_bytes, Effort::General)).transpose()?.flatten();
        let tour = match general.filter(|tour| tour.plans.len() == 1) {
            Some(tour) => tour,
            None => self.or_smallest(tours, self.budget.unwrap_or(all).min(all))?,
        };
        let needed = tour.itinerary.device_bytes;
        if let Some(budget) = self.budget.filter(|&budget| budget < needed) {
            return Err(error!(
                OutOfDeviceMemory,
                "max_device_bytes is {budget}, but the transform needs {needed} at least{}",
                self.why_so_much()
            ));
        }
        match (needed > WORTH_ASKING).then(|| self.bus.make_room(needed)).filter(|&room| room < needed) {
            // Rounded down, so that calls share their tours.
            Some(room) => self.or_smallest(tours, (room + 1).next_power_of_two() / 2),
            None => Ok(tour),
        }
    }

    fn or_smallest(&self, tours: &mut Tours, budget: u64) -> Result<Arc<Tour>> {
        tours.find(Some(budget), self.bus.largest_arena().0, Effort::Estimate)?.map_or_else(|| self.smallest(tours), Ok)
    }

    fn smallest(&self, tours: &mut Tours) -> Result<Arc<Tour>> {
        let (most, is_pools) = self.bus.largest_arena();
        if let Some(tour) = tours.find(None, most, Effort::Estimate)? {
            return Ok(tour);
        }
        let unlimited = tours.find(None, u64::MAX, Effort::Estimate)?;
        let needed = unlimited.map_or(u64::MAX, |tour| tour.itinerary.buffer_bytes);
        Err(match is_pools {
            true => error!(
                PoolLimit,
                "the pool's max_bytes is {most}, but the transform needs a buffer of {needed} at least{}",
                self.why_so_much()
            ),
            false => error!(
                OutOfDeviceMemory,
                "the transform needs a buffer of {needed} bytes at least, and the device's largest has {most}{}",
                self.why_so_much()
            ),
        })
    }

    /// The end of a sentence about the least memory.
    fn why_so_much(&self) -> &'static str {
        match self
            .plan
            .problem(self.operation)
            .is_ok_and(|problem| uncut_axes(self.plan.descriptor(), problem).is_some())
        {
            true => ", since it cannot be cut along the axes of a sum, of frames, or that a map pads or shifts",
            false => "",
        }
    }

    fn overlap(&self, problem: &Problem) -> Result<Overlap> {
        let address = |id: OperandId| self.arrays[id].map_or(0, |array| array.address);
        let ranges = |id: OperandId| {
            let at = move |offset: u64| address(id).saturating_add(offset);
            problem.operand(id).layout.planes().into_iter().map(move |plane| at(plane.start)..at(plane.end))
        };
        let meet = |one: &Range<u64>, other: Range<u64>| one.start.max(other.start) < one.end.min(other.end);
        // A call that only prepares may leave its pointers out.
        let given = || present(&self.arrays).map(|(id, _)| id).filter(|&id| address(id) != 0);
        let mut overlap = Overlap::Apart;
        for id in given().filter(|&id| problem.operand(id).is_written) {
            for other in given()
                .filter(|&other| other != id && ranges(id).any(|own| ranges(other).any(|range| meet(&own, range))))
            {
                let [name, other_name] = [id, other].map(|id| &problem.operand(id).name);
                ensure!(other == INPUT, InvalidArgument, "{other_name} overlaps {name}");
                let first = |id: OperandId| address(id).wrapping_add(problem.operand(id).layout.first_element_offset());
                let is_in_place = id == OUTPUT && first(INPUT) == first(OUTPUT);
                overlap = if is_in_place { Overlap::InPlace } else { Overlap::Otherwise };
            }
        }
        Ok(overlap)
    }
}

impl Prepared<'_> {
    pub fn itinerary(&self) -> &Itinerary {
        &self.tour.itinerary
    }

    pub fn run(&self, memory: &dyn HostMemory, report: Report) -> Result<()> {
        let HostExecution { catalog, bus, ref settings, .. } = *self.call;
        let errands = self.tour.plans.iter().zip(&self.tour.itinerary.crossings).map(
            |(plan, &(ref crossing, needs, couriers))| {
                Ok(Errand {
                    catalog,
                    plan,
                    problem: plan.problem(crossing.operation)?,
                    crossing,
                    needs,
                    couriers,
                    settings,
                })
            },
        );
        let errands = errands.collect::<Result<Vec<_>>>()?;
        let channels = errands.iter().map(Errand::channels).max().unwrap_or(0);
        let mut channels = (0..channels).map(|_| self.arena.channel()).collect::<Result<Vec<_>>>()?;
        let total = errands.iter().map(|errand| errand.crossing.bricks() * errand.bytes_per_brick()).sum();
        let progress = Progress::begin(bus, report, total)?;
        errands.iter().try_for_each(|errand| errand.run(&mut channels, memory, &progress))?;
        progress.finish();
        Ok(())
    }
}
