//! `kestrelfft check`.

use std::str::FromStr;
use std::time::Instant;

use clap::ValueEnum;
use kestrelfft_verify::accuracy::FUNCTIONS;
use kestrelfft_verify::cases::JobName;
use kestrelfft_verify::job::{Job, Number};
use kestrelfft_verify::trial::{self, Budget, Result, WatchedDevice};
use kestrelfft_verify::{Kind, Layouts, Precision, Problem, cases, error_bound, parallel, require};

use crate::bench::parse_bytes;
use crate::devices;
use crate::progress::{Progress, say};

#[derive(clap::Args)]
pub struct Options {
    /// Such as c2c:f32:64x48:batch=3, or job:0:17:512 [default: a quick, representative set]
    #[arg(conflicts_with_all = ["full", "part"])]
    problems: Vec<Given>,
    /// Run the long sweep: all its parts
    #[arg(long, conflicts_with = "part")]
    full: bool,
    /// Run these parts of the long sweep
    #[arg(long, value_delimiter = ',')]
    part: Vec<Part>,
    /// Run only every Nth problem of each part
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// Leave out the guard bytes, so that a memory checker sees every access beyond an array
    #[arg(long)]
    unguarded: bool,
    /// Keep the arrays in the host's memory, with this much of the device's: free, least, middling, or a size like 2M
    #[arg(long, value_name = "BUDGET", value_parser = parse_budget)]
    host: Option<Budget>,
    /// Draws other problems for the parts that are random
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many problems to run at once [default: one per core]
    #[arg(long, short, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
}

#[derive(Clone)]
enum Given {
    Problem(Box<Problem>),
    Job(JobName),
}

impl FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        if text.starts_with("job") {
            text.parse().map(Self::Job)
        } else {
            text.parse().map(Box::new).map(Self::Problem)
        }
    }
}

fn parse_budget(text: &str) -> std::result::Result<Budget, String> {
    match text {
        "free" => Ok(Budget::Free),
        "least" => Ok(Budget::Least),
        "middling" => Ok(Budget::Middling),
        _ => parse_bytes(text).map(Budget::Bytes).map_err(|expected| format!("{expected}, or free, least or middling")),
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// One of each kind of kernel and option
    Quick,
    /// Inputs that broke other FFT libraries
    Hard,
    /// Random strides, crops, shifts, windows and overlaps
    Layouts,
    /// Random shapes of up to three axes and two million points
    Shapes,
    /// Large batches of such shapes and layouts, whose passes are linked
    Links,
    /// Random lengths on general kernels
    General,
    /// The accuracy of each function, and random jobs with formulas, formats, sums and frames
    Formulas,
    /// Past 4 GiB, 2^31 elements and an axis of 2^30, as far as the device's memory goes
    Huge,
    /// Complex transforms of every length to 4096
    Complex,
    /// Real ones likewise
    Real,
    /// Cosine and sine transforms likewise
    Trig,
}

impl Part {
    fn problems(self, seed: u64) -> Vec<Problem> {
        let every_length = |kind| cases::each_length(kind, 1..=4096, seed);
        match self {
            Self::Quick => cases::quick(),
            Self::Hard => cases::hard(),
            Self::Layouts => {
                cases::sample(600, seed, |random| cases::random_layout(1 << random.pick(&[9, 13, 18]), random))
            }
            Self::Shapes => cases::sample(300, seed, |random| cases::random_shape(1 << 12, 1 << 21, random)),
            Self::Links => cases::sample(60, seed, |random| cases::random_batch([1 << 14, 1 << 19], 12 << 20, random)),
            Self::General => cases::sample(150, seed, |random| cases::random_general(1 << 20, random)),
            Self::Formulas => Vec::new(),
            Self::Huge => cases::huge(),
            Self::Complex => every_length(Kind::Complex),
            Self::Real => every_length(Kind::Real),
            Self::Trig => every_length(Kind::Trig),
        }
    }

    fn job_names(self, seed: u64) -> Vec<JobName> {
        match self {
            Self::Formulas => {
                cases::job_names(1000, seed, &[1 << 9, 1 << 12, 1 << 9, 1 << 15, 1 << 12, 1 << 9, 1 << 18])
            }
            // Always the same ones, like the problems of this part.
            Self::Quick => cases::job_names(8, 0, &[1 << 9]),
            _ => Vec::new(),
        }
    }
}

struct Checker {
    device: WatchedDevice,
    jobs: usize,
    show_passes: bool,
    unguarded: bool,
}

/// How many arguments each function of the formulas is tried on.
const ARGUMENTS: usize = 1 << 16;

pub fn run(options: &Options, device_options: &devices::Options) -> Result<()> {
    let is_sweep = options.full || !options.part.is_empty();
    let mut device = device_options.open()?;
    device.host_budget = options.host;
    let checker = Checker {
        device,
        jobs: options.jobs.map_or(parallel::cores(), usize::from),
        show_passes: device_options.verbose || !is_sweep,
        unguarded: options.unguarded,
    };
    say(devices::title(&checker.device.info));
    let adjusted = |problem: Problem| Problem { unguarded: problem.unguarded || options.unguarded, ..problem };
    let mut failures = 0;
    if options.problems.is_empty() {
        let parts = match is_sweep {
            false => &[Part::Quick][..],
            true if options.full => Part::value_variants(),
            true => &options.part,
        };
        for part in parts {
            let name = part.to_possible_value().expect("no part is hidden");
            let problems = part.problems(options.seed).into_iter().step_by(options.every.into());
            let problems = problems.map(adjusted);
            let (runnable, skipped): (Vec<_>, Vec<_>) = problems.partition(|problem| checker.can_run(problem));
            if *part == Part::Formulas {
                failures += checker.run_functions(ARGUMENTS / usize::from(options.every), options.seed);
            } else {
                failures += checker.run(name.get_name(), &runnable, skipped.len())?;
            }
            let job_names = part.job_names(options.seed).into_iter().step_by(options.every.into());
            failures += checker.run_jobs(&Vec::from_iter(job_names));
        }
    } else {
        let (mut problems, mut job_names) = (Vec::new(), Vec::new());
        for given in &options.problems {
            match given {
                Given::Problem(problem) => problems.push(adjusted(*problem.clone())),
                Given::Job(name) => job_names.push(*name),
            }
        }
        failures = if problems.is_empty() { 0 } else { checker.run("given", &problems, 0)? };
        failures += checker.run_jobs(&job_names);
    }
    require!(failures == 0, "{failures} failed; `kestrelfft check PROBLEM`, with the same device options, replays one");
    Ok(())
}

/// An estimate, with scratch and tables for one item of the batch.
fn memory_needed(problem: &Problem) -> usize {
    let Layouts { input, output, .. } = Layouts::planned(problem);
    let buffers =
        if problem.overlap.is_some() { input.bytes().max(output.bytes()) } else { input.bytes() + output.bytes() };
    buffers + 2 * problem.lengths().iter().product::<usize>() * 2 * problem.precision.bytes()
}

impl Checker {
    fn can_run(&self, problem: &Problem) -> bool {
        let fits = self.device.host_budget.is_some() || memory_needed(problem) <= self.device.info.memory_bytes / 8 * 7;
        fits && devices::supports(&self.device.info, problem.precision)
    }

    /// Returns the number of failures.
    fn run(&self, name: &str, problems: &[Problem], skipped: usize) -> Result<usize> {
        let (start, progress) = (Instant::now(), Progress::new(problems.len()));
        let check = |problem: &Problem| {
            let verdict = progress.step(problem, || trial::check(&self.device, problem));
            if self.show_passes || verdict.outcome.is_err() {
                progress.say(&verdict);
            }
            verdict
        };
        // A large problem uses all cores by itself, and may need all of the device's memory.
        let (large, small): (Vec<_>, Vec<_>) = problems.iter().partition(|problem| problem.points() > 1 << 24);
        let mut verdicts = parallel::map_on(self.jobs, small, check);
        for problem in large {
            self.device.trim()?;
            verdicts.push(check(problem));
        }
        drop(progress);

        let passes =
            Vec::from_iter(verdicts.iter().filter_map(|one| Some((&one.problem, *one.outcome.as_ref().ok()?))));
        let (passed, failed, seconds) = (passes.len(), verdicts.len() - passes.len(), start.elapsed().as_secs_f64());
        say(format_args!("{name}: {passed} passed, {failed} failed, {skipped} beyond this device, in {seconds:.1} s"));
        for &precision in Precision::ALL.iter().filter(|_| !self.show_passes) {
            let shares = passes.iter().filter(|(problem, _)| problem.precision == precision);
            let shares = shares.map(|&(problem, error)| (100.0 * error / error_bound(problem), error, problem));
            if let Some((share, error, problem)) = shares.max_by(|a, b| a.0.total_cmp(&b.0)) {
                say(format_args!("      nearest to its bound: {error:.1e}, {share:.0}% of it, in {problem}"));
            }
        }
        Ok(failed)
    }

    /// Likewise for jobs.
    fn run_jobs(&self, names: &[JobName]) -> usize {
        if names.is_empty() {
            return 0;
        }
        let (start, progress) = (Instant::now(), Progress::new(names.len()));
        let check = |name: &JobName| {
            let verdict = progress.step(name, || {
                let mut job = name.job();
                job.problem.unguarded = self.unguarded;
                self.can_run_job(&job).then(|| trial::check_job(&self.device, name, job))
            });
            verdict.inspect(|verdict| {
                if self.show_passes || verdict.outcome.is_err() {
                    progress.say(verdict);
                }
            })
        };
        let verdicts = Vec::from_iter(parallel::map_on(self.jobs, names, check).into_iter().flatten());
        drop(progress);

        let passes = Vec::from_iter(verdicts.iter().filter_map(|one| Some((&one.name, one.outcome.as_ref().ok()?))));
        let (passed, failed, skipped) = (passes.len(), verdicts.len() - passes.len(), names.len() - verdicts.len());
        let seconds = start.elapsed().as_secs_f64();
        say(format_args!("jobs: {passed} passed, {failed} failed, {skipped} beyond this device, in {seconds:.1} s"));
        let nearest = passes.iter().max_by(|a, b| a.1.nearest.total_cmp(&b.1.nearest));
        if let Some((name, score)) = nearest.filter(|_| !self.show_passes) {
            say(format_args!("      nearest to its bound: {:.0}% of it, in {name}", 100.0 * score.nearest));
        }
        failed
    }

    fn can_run_job(&self, job: &Job) -> bool {
        let mut needs =
            [Precision::F16, Precision::F64].into_iter().filter(|&needed| job.mentions(Number::from(needed)));
        needs.all(|precision| devices::supports(&self.device.info, precision))
    }

    /// Prints each function's worst error among `count` arguments, and returns the number of failures.
    fn run_functions(&self, count: usize, seed: u64) -> usize {
        let precisions = [Precision::F32, Precision::F64];
        let outcomes = parallel::map_on(self.jobs, FUNCTIONS, |&function| {
            precisions.map(|precision| {
                let is_supported = devices::supports(&self.device.info, precision);
                is_supported.then(|| trial::check_function(&self.device, function, precision, count, seed))
            })
        });
        say(format_args!(
            "{:<24} {:>6} {:>6}",
            "worst error in ulp",
            precisions[0].to_string(),
            precisions[1].to_string()
        ));
        for (function, outcomes) in FUNCTIONS.iter().zip(&outcomes) {
            let [single, double] = outcomes.each_ref().map(|outcome| match outcome {
                Some(Ok(ulp)) => format!("{ulp:.2}"),
                Some(Err(_)) => "FAIL".into(),
                None => "-".into(),
            });
            let kind = if function.takes_complex { "complex" } else { "real" };
            say(format_args!("{:<16} {kind:<7} {single:>6} {double:>6}", function.formula));
        }
        let outcomes = Vec::from_iter(outcomes.iter().flatten().flatten());
        let failures = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.as_ref().err()));
        failures.iter().for_each(|failure| say(format_args!("FAIL  {failure}")));
        say(format_args!("functions: {} passed, {} failed", outcomes.len() - failures.len(), failures.len()));
        failures.len()
    }
}
