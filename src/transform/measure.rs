//! Times the planner's best few recipes on scratch data.

use std::time::{Duration, Instant};

use kestrelfft_compiler::planner::{self, Breadth, Candidate, Pass, Passes, Recipe, Variant};
use kestrelfft_compiler::problem::{Operand, OperandSet, Problem};
use kestrelfft_compiler::target::Target;

use super::arguments::{Argument, Arguments};
use super::kernels::{Kernel, Kernels};
use crate::error::Result;
use crate::log::Level;
use crate::memory::Buffer;
use crate::queue::{Bounds, Command, Queue};
use crate::threads::map_parallel;

const BREADTH: Breadth = Breadth { decompositions: 3, schedules: 6 };

/// An idle GPU needs about this long under load to reach its full clock.
const WARM_UP: Duration = Duration::from_millis(400);

/// Each timing repeats a kernel until it covers about this long, and the best of a few counts.
const TIMING_US: f64 = 500.0;
const TIMINGS: usize = 3;

/// For each candidate, each of its kernels and each of that kernel's schedules, microseconds.
pub type Times = Vec<Vec<Vec<f64>>>;

pub(super) fn fastest(kernels: &Kernels, target: &Target, problem: &Problem) -> Result<Recipe> {
    let candidates = planner::rank(problem, target, BREADTH)?;
    let times = time_all(kernels, target, problem, &candidates)?;
    let best = |(candidate, times): (&Candidate, Vec<Vec<f64>>)| {
        let pick = |kernel: usize| {
            (0..times[kernel].len()).min_by(|&a, &b| times[kernel][a].total_cmp(&times[kernel][b])).unwrap_or(0)
        };
        let (recipe, time) =
            (candidate.recipe(pick), (0..times.len()).map(|kernel| times[kernel][pick(kernel)]).sum::<f64>());
        kernels.engine.gpu.log().write(Level::Info, format_args!("measured {time:.1} us: {recipe}"));
        (recipe, time)
    };
    Ok(candidates.iter().zip(times).map(best).min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a candidate").0)
}

pub fn time_all(kernels: &Kernels, target: &Target, problem: &Problem, candidates: &[Candidate]) -> Result<Times> {
    let variant = Variant::of_whole_buffers(problem, OperandSet::default())?;
    let mut entries = Vec::new();
    for (index, candidate) in candidates.iter().enumerate() {
        for (kernel, schedules) in candidate.kernels.iter().enumerate() {
            entries.extend((0..schedules.len()).map(|schedule| (index, kernel, schedule)));
        }
    }
    let built = map_parallel(entries.clone(), |(index, kernel, schedule)| {
        let recipe = candidates[index].recipe(|other| if other == kernel { schedule } else { 0 });
        let passes = Passes::new(problem, &recipe, &variant, target);
        Ok((kernels.build(&passes.list[kernel].kernel)?, passes))
    })?;
    let bench = Bench::new(kernels, problem, built.iter().map(|(_, passes)| passes))?;
    let mut times: Times = candidates.iter().map(|candidate| vec![Vec::new(); candidate.kernels.len()]).collect();
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        bench.time(&built[0].1.list[0], &built[0].0)?;
    }
    for ((index, kernel, _), (compiled, passes)) in entries.into_iter().zip(&built) {
        times[index][kernel].push(bench.time(&passes.list[kernel], compiled)?);
    }
    Ok(times)
}

struct Bench<'a> {
    problem: &'a Problem,
    queue: Queue,
    arguments: Arguments,
    items: u64,
    _buffers: Vec<Buffer>,
}

impl<'a> Bench<'a> {
    fn new<'r>(
        kernels: &Kernels,
        problem: &'a Problem,
        all_passes: impl Iterator<Item = &'r Passes> + Clone,
    ) -> Result<Self> {
        let queue =
            Queue::new(&kernels.engine, Bounds { max_commands: u64::MAX, max_bytes: u64::MAX, blocking: true })?;
        // Bytes that are ordinary numbers in every precision: zeros would run faster than real data.
        let noise: Vec<u8> = (0..=255u8).map(|index| 0x30 | index.wrapping_mul(157) & 0x8f).collect();
        let mut buffers = Vec::new();
        let mut filled = |bytes: u64| -> Result<_> {
            let bytes = bytes.max(1).next_multiple_of(noise.len() as u64);
            let buffer = queue.workspace().take_one(&kernels.engine, bytes)?;
            queue.fill(&buffer, &noise)?;
            buffers.push(buffer.clone());
            Ok(buffer.region())
        };
        let mut argument = |Operand { layout, .. }: &Operand| -> Result<_> {
            Ok(Argument { region: filled(layout.span_bytes())?, first_element: layout.first_element_offset() })
        };
        let needed = problem.operands.iter().map(|operand| operand.as_ref().filter(|operand| !operand.is_optional()));
        let operands = needed.map(|operand| operand.map(&mut argument).transpose()).collect::<Result<_>>()?;
        let items = all_passes.clone().map(Passes::most_items).fold(problem.batch(), u64::min).max(1);
        let largest =
            |area: usize| all_passes.clone().map(|passes| passes.scratch_bytes(items)[area]).max().unwrap_or(0);
        let scratch = [Some(filled(largest(0))?), Some(filled(largest(1))?)];
        Ok(Self { problem, queue, arguments: Arguments { operands, scratch }, items, _buffers: buffers })
    }

    fn time(&self, pass: &Pass, kernel: &Kernel) -> Result<f64> {
        let repeats = (TIMING_US / self.run(pass, kernel, 1)?).clamp(1.0, 64.0) as usize;
        (0..TIMINGS).try_fold(f64::INFINITY, |best, _| Ok(best.min(self.run(pass, kernel, repeats)?)))
    }

    /// Microseconds per repeat.
    fn run(&self, pass: &Pass, kernel: &Kernel, repeats: usize) -> Result<f64> {
        let mut command = Command::default();
        command.ops.extend((0..repeats).map(|_| self.arguments.dispatch(self.problem, pass, kernel, 0, self.items)));
        let start = self.queue.mark()?;
        self.queue.admit(0)?.record(command)?;
        Ok(self.queue.elapsed_ns(start, self.queue.mark()?)? as f64 / 1e3 / repeats as f64)
    }
}
