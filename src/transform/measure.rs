//! Times the planner's best few recipes on scratch data.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kestrelfft_compiler::planner::{self, Breadth, Candidate, Passes, Recipe, Variant};
use kestrelfft_compiler::problem::{Operand, OperandSet, Problem};
use kestrelfft_compiler::target::Target;
use smallvec::smallvec;

use super::arguments::{Argument, Arguments, Settings};
use super::compiled::Run;
use super::kernels::{Kernels, OnDevice};
use crate::error::Result;
use crate::log::Level;
use crate::threads::map_parallel;

const BREADTH: Breadth = Breadth { candidates: 4, lineups: 6 };

/// An idle GPU needs about this long under load to reach its full clock.
const WARM_UP: Duration = Duration::from_millis(400);

/// Each timing repeats a kernel until it covers about this long, and the best of a few counts.
const TIMING_US: f64 = 500.0;
const TIMINGS: usize = 3;

/// For each candidate, each of its dispatches and each lineup for that, microseconds.
pub type Times = Vec<Vec<Vec<f64>>>;

pub(super) fn fastest(
    (kernels, on_device): (&Kernels, OnDevice),
    target: &Target,
    problem: &Problem,
) -> Result<Recipe> {
    let candidates = planner::rank(problem, target, BREADTH)?;
    let times = time_all((kernels, on_device), target, problem, &candidates)?;
    let best = |(candidate, times): (&Candidate, Vec<Vec<f64>>)| {
        let pick = |at: usize| (0..times[at].len()).min_by(|&a, &b| times[at][a].total_cmp(&times[at][b])).unwrap_or(0);
        let (recipe, time) = (candidate.recipe(pick), (0..times.len()).map(|at| times[at][pick(at)]).sum::<f64>());
        kernels.back_end.log().write(Level::Info, format_args!("measured {time:.1} us: {recipe}"));
        (recipe, time)
    };
    Ok(candidates.iter().zip(times).map(best).min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a candidate").0)
}

pub fn time_all(
    (kernels, on_device): (&Kernels, OnDevice),
    target: &Target,
    problem: &Problem,
    candidates: &[Candidate],
) -> Result<Times> {
    let variant = Variant::of_whole_buffers(problem, OperandSet::default())?;
    let mut entries = Vec::new();
    for (index, candidate) in candidates.iter().enumerate() {
        for (dispatch, lineups) in candidate.dispatches.iter().enumerate() {
            entries.extend((0..lineups.len()).map(|lineup| (index, dispatch, lineup)));
        }
    }
    let built = map_parallel(entries.clone(), |(index, dispatch, lineup)| {
        let recipe = candidates[index].recipe(|other| if other == dispatch { lineup } else { 0 });
        let passes = Passes::new(problem, &recipe, &variant, target);
        let build = |module| kernels.build(module, on_device).map(Arc::new);
        Ok((passes.list[dispatch].modules.iter().map(build).collect::<Result<Vec<_>>>()?, passes))
    })?;
    let all_passes = || built.iter().map(|(_, passes)| passes);
    let items = all_passes().map(Passes::most_items).fold(problem.batch(), u64::min).max(1);
    let largest = |area: usize| all_passes().map(|passes| passes.scratch_bytes(items)[area]).max().unwrap_or(0);
    // Bytes that are ordinary numbers in every precision: zeros would run faster than real data.
    let noise: Vec<u8> = (0..=255u8).map(|index| 0x30 | index.wrapping_mul(157) & 0x8f).collect();
    let ledger = all_passes().map(|passes| passes.ledger_bytes(items)).max().unwrap_or(0);
    let sizes = sizes(problem, [0, 1].map(largest), ledger, noise.len() as u64);
    let bed = kernels.back_end.test_bed(problem, &sizes, &noise)?;
    let time = |(kernels, passes): &(Vec<_>, Passes), dispatch: usize| -> Result<f64> {
        let once = Run { dispatch: &passes.list[dispatch], kernels, first: 0, items };
        let run = |repeats: usize| bed.run(once, repeats).map(|us| us / repeats as f64);
        let repeats = (TIMING_US / run(1)?).clamp(1.0, 64.0) as usize;
        (0..TIMINGS).try_fold(f64::INFINITY, |best, _| Ok(best.min(run(repeats)?)))
    };
    let mut times: Times = candidates.iter().map(|candidate| vec![Vec::new(); candidate.dispatches.len()]).collect();
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        time(&built[0], 0)?;
    }
    for ((index, dispatch, _), built) in entries.into_iter().zip(&built) {
        times[index][dispatch].push(time(built, dispatch)?);
    }
    Ok(times)
}

/// Of the operands that are not optional, of the scratch and of the ledger, as multiples of `unit`.
fn sizes(problem: &Problem, scratch: [u64; 2], ledger: u64, unit: u64) -> Arguments<u64> {
    let rounded = |bytes: u64| bytes.max(1).next_multiple_of(unit);
    let argument = |Operand { layout, .. }: &Operand| Argument {
        memory: rounded(layout.span_bytes()),
        first_element: layout.first_element_offset(),
    };
    let is_needed = |operand: &&Operand| operand.is_used() && !operand.is_optional;
    let needed = problem.operands.iter().map(|operand| operand.as_ref().filter(is_needed).map(argument));
    let settings = Settings { scalars: smallvec![1.0; problem.formulas.scalars], ..Settings::default() };
    let (scratch, ledger) = (scratch.map(rounded).map(Some), Some(rounded(ledger)));
    Arguments { scratch, ledger, ..Arguments::new(problem, needed.collect(), &settings) }
}
