//! The `kestrelfft` command: it lists, checks, times and tunes devices. See `docs/tool.md`.

#![deny(unsafe_code)]

mod bench;
mod check;
mod devices;
mod kernels;
mod progress;
mod refit;
mod report;
mod tune;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Lists, checks, times and tunes the devices that KestrelFFT runs on.
#[derive(Parser)]
#[command(name = "kestrelfft", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    device: devices::Options,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices: Vulkan's, or with --cuda CUDA's.
    Info,
    /// Verify transforms against an independent reference.
    Check(check::Options),
    /// Time transforms, beside cuFFT where it can be loaded.
    Bench(bench::Options),
    /// Measure the best recipes for some transforms, and save them with their compiled kernels.
    Tune(tune::Options),
    /// Compile the kernels of some transforms, and list their registers and spills.
    Kernels(kernels::Options),
    /// Describe, check and time the device, into one file that you can send to KestrelFFT's developers.
    Report(report::Options),
    /// Fit the planner's table for a GPU to its report, and save that as a tuning blob.
    Refit(refit::Options),
}

fn main() -> ExitCode {
    let Arguments { command, device } = Arguments::parse();
    let outcome = match command {
        Command::Info => devices::list(&device),
        Command::Check(options) => check::run(&options, &device),
        Command::Bench(options) => bench::run(&options, &device),
        Command::Tune(options) => tune::run(&options, &device),
        Command::Kernels(options) => kernels::run(&options, &device),
        Command::Report(options) => report::run(&options, &device),
        Command::Refit(options) => refit::run(&options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("kestrelfft: {failure}");
            ExitCode::FAILURE
        }
    }
}
