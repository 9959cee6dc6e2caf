//! `kestrelfft refit`. It needs no GPU.

use std::fs;
use std::path::PathBuf;

use kestrelfft::survey::blob_of_table;
use kestrelfft_survey::fit::{Quality, fit};
use kestrelfft_survey::record;
use kestrelfft_verify::require;
use kestrelfft_verify::trial::Result;

use crate::progress::say;

#[derive(clap::Args)]
pub struct Options {
    /// What `kestrelfft report` wrote
    report: PathBuf,
    /// Where to write the blob, for kfft_device_import_tuning or --tuning
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

/// One in so many problems is kept from the fit, to judge it.
const HELD_OUT: usize = 4;

pub fn run(options: &Options) -> Result<()> {
    let (from, to) = (options.report.display(), options.output.display());
    let text = fs::read_to_string(&options.report).map_err(|cause| format!("cannot read {from}: {cause}"))?;
    let read = record::gpu(&text).and_then(|gpu| Ok((gpu, record::read(&text)?)));
    let (gpu, mut survey) = read.map_err(|cause| format!("{from}: {cause:#}"))?;
    require!(!gpu.model.is_empty(), "{from} names no model of GPU, so `kestrelfft report` did not write it");
    let count = survey.problems.len();
    require!(count >= HELD_OUT, "{from} has the kernels of {count} problems, and a fit needs {HELD_OUT} at least");
    let is_report = fs::canonicalize(&options.output).ok() == fs::canonicalize(&options.report).ok();
    require!(!is_report, "the blob would overwrite the report");
    say(format_args!("{}, with the table {}", gpu.name, survey.target.family.name));

    let is_held_out = |place: usize| place % HELD_OUT == HELD_OUT - 1;
    let before = Quality::of(&survey.part(is_held_out), survey.target.family.costs);
    if let Some(speed) = survey.bytes_per_us() {
        say(format_args!(
            "its memory moves {:.0} GB/s; the table had {:.0}",
            speed / 1e3,
            survey.target.bytes_per_us / 1e3
        ));
        survey.target.bytes_per_us = speed;
    }
    let costs = fit(&[survey.part(|place| !is_held_out(place))], "");
    let after = Quality::of(&survey.part(is_held_out), costs);
    say(format_args!("on {} of {count} problems, which the fit did not see:", count / HELD_OUT));
    say(format_args!("  before: {before}\n  after:  {after}"));
    if after.recipe_regret <= before.recipe_regret {
        survey.target.family.costs = costs;
    } else {
        say("the fitted costs pick worse, so the table keeps its own; a longer report may do better");
    }
    let blob = blob_of_table(&gpu.model, &survey.target).map_err(|cause| cause.to_string())?;
    fs::write(&options.output, blob).map_err(|cause| format!("cannot write {to}: {cause}"))?;
    say(format_args!("wrote {to}"));
    Ok(())
}
