//! `kestrelfft tune`.

use std::path::PathBuf;

use kestrelfft_verify::Problem;
use kestrelfft_verify::trial::{self, Error, Result, plan_builder};

use crate::bench;
use crate::devices;
use crate::progress::{Progress, say};

#[derive(clap::Args)]
pub struct Options {
    /// Exactly as your program will plan them, batch included [default: the benchmark's suite]
    problems: Vec<Problem>,
    /// Where to write the blob, for kfft_device_import_tuning or --tuning
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(options: &Options, device_options: &devices::Options) -> Result<()> {
    let device = device_options.open()?;
    say(devices::title(&device.info));
    let mut problems = options.problems.clone();
    if problems.is_empty() {
        problems = bench::problems(&device.info, false, None, 0)?;
    }
    let progress = Progress::new(problems.len());
    let tuned = problems.into_iter().try_for_each(|problem| {
        let measured = Problem { measure: true, ..problem.clone() };
        let recipe = progress
            .step(&problem, || plan_builder(&measured).build(&device)?.describe(trial::operation(problem.operation)));
        let recipe = recipe.map_err(|refusal| format!("{problem}: {}", Error::from(refusal)))?;
        progress.say(format_args!("{problem}  {recipe}"));
        Ok(())
    });
    drop(progress);
    // What was measured before a failure is still worth keeping.
    let (blob, path) = (device.export_tuning()?, options.output.display());
    std::fs::write(&options.output, &blob).map_err(|cause| format!("cannot write {path}: {cause}"))?;
    say(format_args!("wrote {} bytes to {path}", blob.len()));
    tuned.and_then(|()| device.no_warnings())
}
