//! `kestrelfft bench`.

mod backend;
mod cases;
mod columns;
mod contest;
#[allow(unsafe_code)]
mod cuda;
mod data;
mod kestrel;
mod large;
mod memory;
mod options;
mod report;
#[cfg(test)]
mod tests;
mod timing;
mod transform;

use std::time::Duration;

use kestrelfft::DeviceType;
use kestrelfft_verify::trial::Result;
use kestrelfft_verify::{Problem, require};

use self::contest::Contest;
use self::cuda::Cuda;
use self::kestrel::Kestrel;
pub use self::options::Options;
use self::timing::Timer;
use crate::devices;
use crate::progress::say;

pub fn suite_problems() -> Result<Vec<Problem>> {
    Ok(cases::choose(&Options::default())?.into_iter().map(|case| case.problem).collect())
}

pub fn run(options: &Options, device_options: &devices::Options) -> Result<()> {
    let cases = if options.memory { Vec::new() } else { cases::choose(options)? };
    let ours = Kestrel::new(device_options.open()?)?;
    let cuda = if options.no_cuda { Err("--no-cuda".to_string().into()) } else { Cuda::load(ours.device.info.uuid) };
    say(format_args!("# {}", devices::title(&ours.device.info)));
    match &cuda {
        Ok(cuda) => say(format_args!("# {}", cuda.versions)),
        Err(reason) => say(format_args!("# without CUDA: {reason}")),
    }
    let warm_up = Duration::from_millis(match (ours.device.info.device_type, &cuda) {
        (DeviceType::Cpu, _) => 0,
        // A CUDA context keeps the clocks from dropping; without one they take 0.3 s to rise again.
        (_, Ok(_)) => 40,
        (_, Err(_)) => 400,
    });
    let (cuda, timer) = (cuda.ok(), Timer { warm_up });
    let failures = match options.memory {
        true => memory::run(&ours, cuda.as_ref(), timer, options),
        false => Contest::new(ours, cuda, timer).run(&cases, options.tsv),
    };
    require!(failures == 0, "{failures} failed");
    Ok(())
}
