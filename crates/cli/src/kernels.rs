//! `kestrelfft kernels`. It runs nothing, so a driver without its GPU will do.

use std::path::PathBuf;

use kestrelfft::survey::{Effort, KernelReport, Planner, descriptor};
use kestrelfft_compiler::problem::Operation as Planned;
use kestrelfft_verify::trial::{Result, plan_builder};
use kestrelfft_verify::{Operation, Problem, parallel};

use crate::progress::{Progress, say};
use crate::{bench, devices};

#[derive(clap::Args)]
pub struct Options {
    /// Exactly as your program will plan them, batch included [default: the benchmark's suite]
    problems: Vec<Problem>,
    /// Take the benchmark's everyday shapes
    #[arg(long, conflicts_with_all = ["problems", "sweep"])]
    everyday: bool,
    /// Take N of the benchmark's random shapes
    #[arg(long, value_name = "N", conflicts_with = "problems")]
    sweep: Option<u64>,
    /// Draws other shapes for --sweep
    #[arg(long, default_value_t = 0, requires = "sweep")]
    seed: u64,
    /// Take the inverses of forward transforms
    #[arg(long)]
    inverse: bool,
    /// Write each kernel's SPIR-V or PTX into this directory, in place of compiling it
    #[arg(long, value_name = "DIRECTORY")]
    save: Option<PathBuf>,
}

pub fn run(options: &Options, device_options: &devices::Options) -> Result<()> {
    let device = device_options.open()?;
    let mut problems = options.problems.clone();
    if problems.is_empty() {
        problems = bench::problems(&device.info, options.everyday, options.sweep, options.seed)?;
    }
    for problem in problems.iter_mut().filter(|problem| options.inverse && problem.operation == Operation::Forward) {
        problem.operation = Operation::Inverse;
    }
    let (planner, progress) = (devices::planner(&device)?, Progress::new(problems.len()));
    let reports = parallel::map_on(parallel::cores(), &problems, |problem| {
        let report = progress.step(problem, || report(&planner, problem, options.save.is_none()));
        report.map_err(|cause| format!("{problem}: {cause}"))
    });
    drop(progress);

    say(format_args!("# {}, with the table {}", devices::title(&device.info), planner.target().family.name));
    say("threads\tsubgroup\tshared\tlive\tmost live\tregisters\tspills\tproblem\trecipe");
    let mut spills = Vec::new();
    for (problem, report) in problems.iter().zip(reports) {
        let (recipe, kernels) = report?;
        for KernelReport { threads, subgroup_size, shared_bytes, live_registers, most_live, source, statistics } in
            kernels
        {
            let [subgroup, registers, spilled] =
                [subgroup_size.map(u64::from), statistics.registers(), statistics.spills()]
                    .map(|figure| figure.map_or("-".into(), |known| known.to_string()));
            say(format_args!(
                "{threads}\t{subgroup}\t{shared_bytes}\t{live_registers}\t{most_live}\t{registers}\t{spilled}\t{problem}\t{recipe}"
            ));
            spills.push(statistics.spills());
            if let Some(directory) = &options.save {
                let path = directory.join(format!("{}.{}", spills.len(), if device.is_cuda() { "ptx" } else { "spv" }));
                let text = if device.is_cuda() { &source[..source.len() - 1] } else { &source };
                let saved = std::fs::create_dir_all(directory).and_then(|()| std::fs::write(&path, text));
                saved.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
            }
        }
    }
    let (kernels, plans) = (spills.len(), problems.len());
    say(match spills.iter().all(Option::is_some) {
        true => format!(
            "# {} of {kernels} kernels spill, in {plans} plans",
            spills.iter().filter(|&&of| of > Some(0)).count()
        ),
        false => format!("# {kernels} kernels in {plans} plans, with no word of spills from the driver"),
    });
    device.no_warnings()
}

type Report = std::result::Result<(String, Vec<KernelReport>), Box<dyn std::error::Error + Send + Sync>>;

fn report(planner: &Planner, problem: &Problem, with_statistics: bool) -> Report {
    let effort = match problem {
        Problem { general: true, .. } => Effort::General,
        Problem { measure: true, .. } => Effort::Measure,
        _ => Effort::Estimate,
    };
    let operation = match problem.operation {
        Operation::Forward => Planned::Forward,
        Operation::Inverse => Planned::Inverse,
        Operation::Convolve => Planned::Convolve,
    };
    let plan = (descriptor(&plan_builder(problem))?, effort);
    Ok(planner.report(plan, (operation, problem.overlap.is_some()), with_statistics)?)
}
