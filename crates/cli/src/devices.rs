//! Choosing a device, and `kestrelfft info`.

use std::path::PathBuf;

use kestrelfft::*;
use kestrelfft_verify::Precision;
use kestrelfft_verify::trial::Result;
use kestrelfft_verify::trial::api::{self, Device, Listener, text};

use crate::progress::say;

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct Options {
    /// An index, a UUID or part of a name [default: $KFFT_DEVICE, else the best device]
    #[arg(long, global = true)]
    device: Option<String>,
    /// Turn on Vulkan's validation layers; any message is a failure
    #[arg(long, global = true)]
    validate: bool,
    /// Behave as the smallest device: 16 KiB of shared memory, 128 threads, no int64, few groups per dispatch
    #[arg(long, global = true)]
    small_device: bool,
    /// Import this blob of `kestrelfft tune` first
    #[arg(long, global = true, value_name = "FILE")]
    tuning: Option<PathBuf>,
    /// Print what the planner chooses, and every problem that passes
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

impl Options {
    pub fn open(&self) -> Result<Device> {
        let mut desc = kfft_device_desc {
            flags: if self.validate { KFFT_DEVICE_VALIDATE } else { 0 },
            log_level: if self.verbose { KFFT_LOG_INFO } else { KFFT_LOG_WARNING },
            ..Default::default()
        };
        if let Some(wanted) = &self.device {
            (desc.select, desc.index) = (KFFT_SELECT_INDEX, find(wanted)?);
        }
        let listener: Listener = Box::new(|_, message| eprintln!("{message}"));
        let device = Device::open(if self.small_device { api::smallest_limits(desc) } else { desc }, Some(listener))?;
        if let Some(path) = &self.tuning {
            let blob = std::fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
            device.import_tuning(&blob).map_err(|failure| format!("{}: {failure}", path.display()))?;
        }
        Ok(device)
    }
}

fn find(wanted: &str) -> Result<u32> {
    let lowercase = wanted.to_lowercase();
    let matches = |info: &&kfft_device_info| match wanted.parse::<u32>() {
        Ok(index) => info.index == index,
        Err(_) => {
            uuid(info).replace('-', "") == lowercase.trim_start_matches("gpu-").replace('-', "")
                || text(&info.name).to_lowercase().contains(&lowercase)
        }
    };
    let found = api::list_devices()?.iter().find(matches).map(|info| info.index);
    Ok(found.ok_or_else(|| format!("no device matches `{wanted}`; `kestrelfft info` lists them"))?)
}

fn uuid(info: &kfft_device_info) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(info.uuid));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

pub fn title(info: &kfft_device_info) -> String {
    format!("{} ({})", text(&info.name), text(&info.driver))
}

pub fn supports(device: &Device, precision: Precision) -> bool {
    match precision {
        Precision::F32 => true,
        Precision::F64 => device.info.features & KFFT_FEATURE_F64 != 0,
        Precision::F16 => device.info.features & KFFT_FEATURE_F16 != 0,
    }
}

/// Lists all devices, and fails if the options choose none.
pub fn list(options: &Options) -> Result<()> {
    let version = kfft_version();
    say(format_args!("KestrelFFT {}.{}.{}", version >> 16, version >> 8 & 255, version & 255));
    let (listed, chosen) = (api::list_devices()?, options.open().map(|device| device.info));
    for info in &listed {
        match &chosen {
            Ok(chosen) if chosen.index == info.index => describe(chosen, "  [chosen]"),
            _ => describe(info, ""),
        }
    }
    chosen.map(drop)
}

fn describe(info: &kfft_device_info, mark: &str) {
    let kind = match info.device_type {
        KFFT_DEVICE_TYPE_DISCRETE => "discrete GPU",
        KFFT_DEVICE_TYPE_INTEGRATED => "integrated GPU",
        KFFT_DEVICE_TYPE_VIRTUAL => "virtual GPU",
        KFFT_DEVICE_TYPE_CPU => "CPU",
        _ => "other",
    };
    let has = |feature| if info.features & feature == 0 { "no" } else { "yes" };
    let rows = [
        ("type", format!("{kind}, vendor {:#06x}", info.vendor_id)),
        ("uuid", uuid(info)),
        ("memory", format!("{} MiB", info.memory_bytes >> 20)),
        ("workgroup", format!("{} threads, {} KiB shared", info.max_threads, info.max_shared_bytes >> 10)),
        ("subgroup", format!("{} threads", info.subgroup_size)),
        ("processors", if info.processors == 0 { "unknown".into() } else { info.processors.to_string() }),
        ("queues", info.hardware_queues.to_string()),
        ("f64", has(KFFT_FEATURE_F64).into()),
        ("f16", has(KFFT_FEATURE_F16).into()),
        ("timestamps", has(KFFT_FEATURE_MARKS).into()),
        ("sharing", {
            let (buffers, semaphores) = (has(KFFT_FEATURE_SHARED_BUFFERS), has(KFFT_FEATURE_SHARED_SEMAPHORES));
            format!("buffers {buffers}, semaphores {semaphores}, host memory {}", has(KFFT_FEATURE_HOST_IMPORT))
        }),
        ("usable", format!("{} {}", has(KFFT_FEATURE_USABLE), text(&info.rejection))),
    ];
    say(format_args!("\n{}: {}{mark}", info.index, title(info)));
    rows.iter().for_each(|(name, value)| say(format_args!("   {name:<11} {}", value.trim_end())));
}
