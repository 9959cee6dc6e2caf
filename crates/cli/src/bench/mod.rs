//! `kestrelfft bench`.

mod advanced;
mod backend;
mod cases;
mod columns;
mod contest;
#[allow(unsafe_code)]
mod cuda;
mod data;
mod floors;
mod jobs;
mod kestrel;
mod large;
mod memory;
mod options;
mod report;
mod sweep;
#[cfg(test)]
mod tests;
mod timing;
mod transform;

use std::time::Duration;

use kestrelfft::{DeviceType, Plan};
use kestrelfft_verify::trial::{Result, WatchedDevice};
use kestrelfft_verify::{Problem, require};

use self::backend::Backend;
use self::cases::Case;
use self::contest::Contest;
use self::cuda::{Cuda, Peer, time_hand_over};
use self::kestrel::Kestrel;
use self::memory::HandOver;
use self::options::Group;
pub use self::options::{Options, parse_bytes};
use self::timing::Timer;
use crate::devices;
use crate::progress::say;

/// The everyday shapes, a sweep with its seed, or else the suite, without the precisions that the device lacks.
pub fn problems(
    device: &kestrelfft::DeviceInfo,
    everyday: bool,
    sweep: Option<u64>,
    seed: u64,
) -> Result<Vec<Problem>> {
    let cases = cases::choose(&Options { everyday, sweep, seed, ..Options::default() })?;
    Ok(cases.into_iter().map(|case| case.problem).filter(|of| devices::supports(device, of.precision)).collect())
}

pub fn run(options: &Options, device_options: &devices::Options) -> Result<()> {
    require!(!(device_options.cuda && options.no_cuda), "--no-cuda keeps CUDA out, so it cannot go with --cuda");
    let stray = options.group.iter().find(|group| Group::OF_JOBS.contains(group) != options.jobs);
    if let Some(group) = stray {
        return Err(format!(
            "the group {} {} --jobs",
            group.name(),
            if options.jobs { "cannot go with" } else { "needs" }
        )
        .into());
    }
    let cases = if options.memory || options.jobs { Vec::new() } else { cases::choose(options)? };
    let device = &device_options.open()?;
    let peer = if options.no_cuda { Err("--no-cuda".to_string().into()) } else { Peer::load(device.info.uuid) };
    say(format_args!("# {}", devices::title(&device.info)));
    match &peer {
        Ok(peer) => say(format_args!("# {}", peer.versions()?)),
        Err(reason) => say(format_args!("# without {}: {reason}", if device.is_cuda() { "cuFFT" } else { "CUDA" })),
    }
    let timer = Timer::new(Duration::from_millis(match device.info.device_type {
        DeviceType::Cpu => 0,
        // A CUDA context keeps the clocks from dropping; without one they take 0.3 s to rise again.
        _ if device.is_cuda() || peer.is_ok() => 40,
        _ => 400,
    }));
    let peer = peer.as_ref().ok();
    let run = Run { options, cases, device, peer, timer };
    let failures = if device.is_cuda() {
        run.with(&Cuda::open(device.info.uuid, device)?, None)?
    } else {
        let ours = &Kestrel::new(device)?;
        run.with(ours, peer.map(|peer| Box::new(move || time_hand_over(peer, ours, timer)) as HandOver))?
    };
    require!(failures == 0, "{failures} failed");
    Ok(())
}

/// What is the same under either back end.
struct Run<'a> {
    options: &'a Options,
    cases: Vec<Case>,
    device: &'a WatchedDevice,
    peer: Option<&'a Peer>,
    timer: Timer,
}

impl Run<'_> {
    /// Returns the number of failures.
    fn with(self, ours: &impl Backend<Plan = Plan>, hand_over: Option<HandOver>) -> Result<usize> {
        let Self { options, cases, device, peer, timer } = self;
        match options {
            Options { memory: true, .. } => memory::run(device, ours, peer, hand_over, timer, options),
            Options { jobs: true, .. } => jobs::run(device, ours, peer, timer, options),
            _ => Ok(Contest::new(device, ours, peer, timer).run(&cases, options.tsv)),
        }
    }
}
