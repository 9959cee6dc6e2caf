//! The developer's commands for surveys. See `docs/cost-model.md`.

#![forbid(unsafe_code)]

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Result};
use clap::Parser;
use kestrelfft::Device;
use kestrelfft_compiler::planner::{self, Breadth};
use kestrelfft_survey::{fit, problem, record, table, timing};

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Time many schedules of each problem's kernels on the default device, and print the survey.
    Time {
        /// A file with a problem on each line, as `kestrelfft check` takes them, with any formulas after it.
        problems: PathBuf,
        /// How many schedules to time for each kernel.
        #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(4..))]
        schedules: u16,
        /// Use the CUDA back end.
        #[arg(long)]
        cuda: bool,
    },
    /// Fit the costs to surveys of one GPU, starting from its present costs.
    Fit {
        #[arg(required = true)]
        surveys: Vec<PathBuf>,
        /// Fit only the costs whose names begin with this.
        #[arg(long, default_value = "")]
        only: String,
        /// Replace the fields of the table in this Rust file.
        #[arg(long)]
        write: Option<PathBuf>,
    },
    /// Print the planner's best recipes, with their estimates, for the GPU of a survey.
    Rank {
        survey: PathBuf,
        #[arg(required = true)]
        problems: Vec<String>,
        /// How many to print for each problem.
        #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
        recipes: u16,
    },
}

fn read(path: &PathBuf) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Time { problems, schedules, cuda } => {
            let device = if cuda { Device::builder().open_cuda() } else { Device::builder().open() }?;
            let (problems, mut out) = (read(&problems)?, io::stdout().lock());
            let problems = Vec::from_iter(kestrelfft_verify::cases::lines(&problems));
            // A mistake in the last line should not wait for all the others.
            problems.iter().try_for_each(|text| problem::parse_problem(text).map(drop).context(text.to_string()))?;
            let stopwatch = timing::Stopwatch::begin(&device, &mut out)?;
            problems.into_iter().try_for_each(|text| stopwatch.time(text, schedules.into(), &mut out))
        }
        Command::Fit { surveys, only, write } => {
            let surveys = surveys.iter().map(|path| record::read(&read(path)?)).collect::<Result<Vec<_>>>()?;
            let costs = fit::fit(&surveys, &only);
            for survey @ fit::Survey { target, kernels, .. } in &surveys {
                println!("{} timings of {} kernels", kernels.iter().map(Vec::len).sum::<usize>(), kernels.len());
                println!("before: {}", fit::Quality::of(survey, target.family.costs));
                println!("after:  {}", fit::Quality::of(survey, costs));
            }
            match write {
                Some(path) => fs::write(&path, table::replace_fields(&read(&path)?, costs)?)?,
                None => print!("{}", table::fields(costs)),
            }
            Ok(())
        }
        Command::Rank { survey, problems, recipes } => {
            let target = record::target(&read(&survey)?)?;
            for text in problems {
                let problem = target.adapt(problem::parse_problem(&text).with_context(|| text.clone())?);
                for candidate in planner::rank(&problem, &target, Breadth { candidates: recipes.into(), lineups: 1 })? {
                    println!("{text}\t{:.1} us\t{}", candidate.time(), candidate.recipe(|_| 0));
                }
            }
            Ok(())
        }
    }
}
