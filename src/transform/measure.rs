//! Times the planner's best few recipes on scratch data.

use std::time::{Duration, Instant};

use super::catalog::Catalog;
use super::job::Job;
use super::kernels::Kernel;
use super::layout::Layout;
use super::passes::{Located, Memory};
use super::planner::{self, Breadth, Contender, Pass, Recipe, Strategy, Variant};
use super::problem::Problem;
use crate::error::Result;
use crate::log::Level;
use crate::memory::Buffer;
use crate::queue::{Bounds, Command, Queue};
use crate::threads::map_parallel;

const BREADTH: Breadth = Breadth { outlines: 3, schedules: 6 };

/// An idle GPU needs about this long under load to reach its full clock.
const WARM_UP: Duration = Duration::from_millis(400);

/// Each timing repeats a kernel until it covers about this long, and the best of a few counts.
const TIMING_US: f64 = 500.0;
const TIMINGS: usize = 3;

/// For each contender, each of its kernels and each of that kernel's schedules, microseconds.
pub(super) type Times = Vec<Vec<Vec<f64>>>;

pub(super) fn fastest(catalog: &Catalog, problem: &Problem, job: &Job) -> Result<Strategy> {
    let contenders = planner::rank(job, &catalog.machine, BREADTH)?;
    let times = time_all(catalog, problem, job, &contenders)?;
    let best = |(contender, kernels): (&Contender, Vec<Vec<f64>>)| {
        let pick = |kernel: usize| {
            (0..kernels[kernel].len()).min_by(|&a, &b| kernels[kernel][a].total_cmp(&kernels[kernel][b])).unwrap_or(0)
        };
        let (strategy, time) =
            (contender.strategy(pick), (0..kernels.len()).map(|kernel| kernels[kernel][pick(kernel)]).sum::<f64>());
        catalog.engine.gpu.log().write(Level::Info, format_args!("measured {time:.1} us: {strategy}"));
        (strategy, time)
    };
    Ok(contenders.iter().zip(times).map(best).min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a contender").0)
}

pub(super) fn time_all(catalog: &Catalog, problem: &Problem, job: &Job, contenders: &[Contender]) -> Result<Times> {
    let variant = problem.usual_variant(job.operation, false, false)?;
    let mut entries = Vec::new();
    for (index, contender) in contenders.iter().enumerate() {
        for (kernel, schedules) in contender.kernels.iter().enumerate() {
            entries.extend((0..schedules.len()).map(|schedule| (index, kernel, schedule)));
        }
    }
    let built = map_parallel(entries.clone(), |(index, kernel, schedule)| {
        let strategy = contenders[index].strategy(|other| if other == kernel { schedule } else { 0 });
        let recipe = Recipe::new(job, &strategy, &variant, &catalog.machine);
        Ok((catalog.kernels.build(&recipe.passes[kernel].kernel)?, recipe))
    })?;
    let bench = Bench::new(catalog, problem, job, &variant, built.iter().map(|(_, recipe)| recipe))?;
    let mut times: Times = contenders.iter().map(|contender| vec![Vec::new(); contender.kernels.len()]).collect();
    let start = Instant::now();
    while start.elapsed() < WARM_UP {
        bench.time(&built[0].1.passes[0], &built[0].0)?;
    }
    for ((index, kernel, _), (compiled, recipe)) in entries.into_iter().zip(&built) {
        times[index][kernel].push(bench.time(&recipe.passes[kernel], compiled)?);
    }
    Ok(times)
}

struct Bench<'a> {
    job: &'a Job,
    queue: Queue,
    memory: Memory,
    items: u64,
    _buffers: Vec<Buffer>,
}

impl<'a> Bench<'a> {
    fn new<'r>(
        catalog: &Catalog,
        problem: &Problem,
        job: &'a Job,
        variant: &Variant,
        recipes: impl Iterator<Item = &'r Recipe> + Clone,
    ) -> Result<Self> {
        let queue =
            Queue::new(&catalog.engine, Bounds { max_commands: u64::MAX, max_bytes: u64::MAX, blocking: true })?;
        // Bytes that are ordinary numbers in every precision: zeros would run faster than real data.
        let noise: Vec<u8> = (0..=255u8).map(|index| 0x30 | index.wrapping_mul(157) & 0x8f).collect();
        let mut buffers = Vec::new();
        let mut filled = |bytes: u64| {
            let bytes = bytes.max(1).next_multiple_of(noise.len() as u64);
            let buffer = queue.workspace().take_one(&catalog.engine, bytes)?;
            queue.fill(&buffer, &noise)?;
            buffers.push(buffer.clone());
            Ok(buffer.region())
        };
        let arrays = problem.arrays(variant.operation)?;
        let mut located = |layout: &Layout| {
            Ok(Located { region: filled(layout.span_bytes())?, first_element: layout.first_element_offset() })
        };
        let arrays = [
            Some(located(&arrays.input)?),
            Some(located(&arrays.output)?),
            arrays.filter.as_ref().map(located).transpose()?,
            None,
        ];
        let items = recipes.clone().map(Recipe::most_items).fold(job.batch(), u64::min).max(1);
        let largest = |area: usize| recipes.clone().map(|recipe| recipe.scratch_bytes(items)[area]).max().unwrap_or(0);
        let scratch = [Some(filled(largest(0))?), Some(filled(largest(1))?)];
        Ok(Self { job, queue, memory: Memory { arrays, scratch }, items, _buffers: buffers })
    }

    fn time(&self, pass: &Pass, kernel: &Kernel) -> Result<f64> {
        let repeats = (TIMING_US / self.run(pass, kernel, 1)?).clamp(1.0, 64.0) as usize;
        (0..TIMINGS).try_fold(f64::INFINITY, |best, _| Ok(best.min(self.run(pass, kernel, repeats)?)))
    }

    /// Microseconds per repeat.
    fn run(&self, pass: &Pass, kernel: &Kernel, repeats: usize) -> Result<f64> {
        let mut command = Command::default();
        command.ops.extend((0..repeats).map(|_| self.memory.dispatch(self.job, pass, kernel, 0, self.items)));
        let start = self.queue.mark()?;
        self.queue.admit(0)?.record(command)?;
        Ok(self.queue.elapsed_ns(start, self.queue.mark()?)? as f64 / 1e3 / repeats as f64)
    }
}
