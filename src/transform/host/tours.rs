//! Finds a plan's tour for a budget, and compiles it.

use std::sync::Arc;

use kestrelfft_compiler::descriptor::Descriptor;
use kestrelfft_compiler::itinerary::{Crossing, Itinerary, Limits, Needs, Request, Search};
use kestrelfft_compiler::planner::Variant;
use kestrelfft_compiler::problem::{INPUT, PerOperand, present};
use rustc_hash::FxHashMap;

use super::courier::most_channels;
use crate::error::Result;
use crate::memory::ALIGNMENT;
use crate::queue::Workspace;
use crate::threads::map_parallel;
use crate::transform::arguments::{Argument, Arguments, Portion, Settings, Span};
use crate::transform::catalog::Catalog;
use crate::transform::plan::{Effort, Plan, Tour, TourKey};

/// A plan forgets its oldest tour beyond these.
const MOST_TOURS: usize = 8;

/// The search for the tours of one request.
pub struct Tours<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    request: Request,
    /// The plans of the bricks that were weighed. The device's cache does not get them, since most are never used.
    weighed: FxHashMap<(Descriptor, Effort, bool), (Arc<Plan>, Needs)>,
}

impl<'a> Tours<'a> {
    pub fn new(catalog: &'a Catalog, plan: &'a Plan, request: Request) -> Self {
        Self { catalog, plan, request, weighed: FxHashMap::default() }
    }

    /// The best one. With no `budget`, the one that takes the least memory.
    pub fn find(&mut self, budget: Option<u64>, buffer_bytes: u64, effort: Effort) -> Result<Option<Arc<Tour>>> {
        let (plan, request) = (self.plan, self.request);
        let key = TourKey { request, budget, buffer_bytes, effort };
        if let Some(known) = plan.tours.lock().iter().find(|tour| tour.key == key) {
            return Ok(Some(known.clone()));
        }
        let limits = Limits { buffer_bytes, couriers: most_channels() };
        let weigh = |crossing: &Crossing| self.weigh(crossing, effort).map(|(_, needs)| needs);
        let mut search = Search::new(plan.descriptor(), plan.problem(request.operation)?, request, limits, weigh);
        let found = match budget {
            Some(budget) => search.within(budget)?,
            None => search.smallest()?,
        };
        found.map(|itinerary| self.remember(key, itinerary)).transpose()
    }

    pub fn compile(&self, tour: &Tour) -> Result<()> {
        if tour.plans.iter().all(|plan| !plan.executables.lock().is_empty()) {
            return Ok(());
        }
        map_parallel(tour.plans.iter().zip(&tour.itinerary.crossings).collect(), |(plan, (crossing, ..))| {
            self.catalog.executable(plan, &variant(plan, crossing)?.0)
        })?;
        self.catalog.weigh_again(self.plan);
        Ok(())
    }

    fn remember(&mut self, key: TourKey, itinerary: Itinerary) -> Result<Arc<Tour>> {
        let plans =
            itinerary.crossings.iter().map(|(crossing, ..)| self.weigh(crossing, key.effort).map(|(plan, _)| plan));
        let tour = Arc::new(Tour { key, plans: plans.collect::<Result<_>>()?, itinerary });
        let mut tours = self.plan.tours.lock();
        tours.truncate(MOST_TOURS - 1);
        tours.insert(0, tour.clone());
        Ok(tour)
    }

    fn weigh(&mut self, crossing: &Crossing, effort: Effort) -> Result<(Arc<Plan>, Needs)> {
        let (catalog, key) = (self.catalog, (crossing.descriptor.clone(), effort, crossing.is_in_place()));
        if let Some(known) = self.weighed.get(&key) {
            return Ok(known.clone());
        }
        let plan = catalog.new_plan(Arc::new((key.0.clone(), effort)))?;
        let (problem, (variant, copies_input)) = (plan.problem(crossing.operation)?, variant(&plan, crossing)?);
        let passes = catalog.passes(&plan, &variant)?;
        let copy = u64::from(copies_input) * Workspace::stand_in_footprint(problem.operand(INPUT).layout.span_bytes());
        let ledger = passes.ledger_bytes(problem.batch()).next_multiple_of(ALIGNMENT);
        let in_scratch = if catalog.kernels.back_end.counts_ledger_as_scratch() { ledger } else { 0 };
        let tables = passes.modules().map(|module| catalog.kernels.table_bytes(module));
        let bound = plan.general(problem).into_iter().flat_map(|general| general.tables);
        let bound = bound.map(|(_, table)| table.entries() * table.entry_bytes(plan.descriptor().precision.working()));
        let needs = Needs {
            scratch_bytes: copy + in_scratch + Workspace::footprint(passes.scratch_bytes(problem.batch())),
            ledger_bytes: ledger - in_scratch,
            table_bytes: tables.chain(bound.map(|bytes| bytes.next_multiple_of(ALIGNMENT))).sum(),
        };
        Ok(self.weighed.entry(key).or_insert((plan, needs)).clone())
    }
}

/// What the execution of a brick will find, and whether it copies its input.
fn variant(plan: &Plan, crossing: &Crossing) -> Result<(Variant, bool)> {
    let (problem, settings) = (plan.problem(crossing.operation)?, Settings::default());
    let mut operands = crossing.cargo.iter().map(|_| None).collect::<PerOperand<_>>();
    for (id, cargo) in present(&crossing.cargo) {
        let memory = Span { address: cargo.place.start, bytes: cargo.bytes() };
        operands[id] = Some(Argument { memory, first_element: problem.operand(id).layout.first_element_offset() });
    }
    let arguments = Arguments { operands, scratch: [None; 2], ledger: None, uniforms: Default::default(), sizes: None };
    arguments.variant(&Portion::new(problem, &crossing.cargo, &settings)?, true)
}
