//! Choosing a device, and `kestrelfft info`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use kestrelfft::survey::Planner;
use kestrelfft::{Device, DeviceFlags, DeviceInfo, DeviceType, Features, LogLevel};
use kestrelfft_compiler::target::{Family, Target};
use kestrelfft_verify::trial::{Error, Listener, Result, WatchedDevice, smallest_limits, smallest_sizes};
use kestrelfft_verify::{Precision, require};

use crate::progress::say;

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct Options {
    /// Run under CUDA instead of Vulkan; only NVIDIA's driver is needed
    #[arg(long, global = true)]
    pub cuda: bool,
    /// An index, a UUID or part of a name [default: $KFFT_DEVICE, else the best device]
    #[arg(long, global = true)]
    device: Option<String>,
    /// Turn on Vulkan's validation layers; any message is a failure
    #[arg(long, global = true)]
    validate: bool,
    /// Behave as the smallest device: 16 KiB of shared memory, 128 threads, no int64, few groups per dispatch
    #[arg(long, global = true)]
    small_device: bool,
    /// Plan with the table of another family of GPUs, such as amd-rdna
    #[arg(long, global = true, value_name = "FAMILY", value_parser = Family::named)]
    table: Option<Family>,
    /// Import this blob of `kestrelfft tune` or `kestrelfft refit` first
    #[arg(long, global = true, value_name = "FILE")]
    tuning: Option<PathBuf>,
    /// Print what the planner chooses, and every problem that passes
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

impl Options {
    pub fn open(&self) -> Result<WatchedDevice> {
        require!(!(self.cuda && self.validate), "--validate turns on Vulkan's layers, so it cannot go with --cuda");
        let mut builder = Device::builder();
        if let Some(wanted) = &self.device {
            builder = builder.index(find(&self.list()?, wanted)?);
        }
        if self.validate {
            builder = builder.flags(DeviceFlags::VALIDATE);
        }
        if self.small_device {
            builder = if self.cuda { smallest_sizes(builder) } else { smallest_limits(builder) };
        }
        let detail = if self.verbose { LogLevel::Info } else { LogLevel::Warning };
        let listener: Listener = Box::new(|_, message| eprintln!("{message}"));
        let open = if self.cuda { WatchedDevice::open_cuda } else { WatchedDevice::open };
        // Each buffer of a device with a log counts a reference to it, which `bench --memory` would time.
        let device = open(builder, (self.validate || self.verbose).then_some((detail, listener)))?;
        if let Some(family) = self.table {
            let planner = planner(&device)?;
            planner.retarget(Target::of_family(&planner.target().limits, family));
        }
        if let Some(path) = &self.tuning {
            import_tuning(&device, path)?;
        }
        Ok(device)
    }

    /// What gives another run of the tool the same device, planned for in the same way.
    pub fn arguments(&self, chosen: &DeviceInfo) -> Vec<OsString> {
        let flags = [(self.cuda, "--cuda"), (self.validate, "--validate"), (self.small_device, "--small-device")];
        let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.into());
        let values = [
            ("--device", Some(chosen.index.to_string().into())),
            ("--table", self.table.map(|family| family.name.into())),
            ("--tuning", self.tuning.clone().map(OsString::from)),
        ];
        flags.chain(values.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten()).collect()
    }

    fn list(&self) -> Result<Vec<DeviceInfo>> {
        Ok(if self.cuda { Device::list_cuda() } else { Device::list() }?)
    }
}

pub fn planner(device: &Device) -> Result<Planner> {
    Ok(Planner::of(device).map_err(|cause| cause.to_string())?)
}

#[allow(unsafe_code)]
fn import_tuning(device: &Device, path: &Path) -> Result<()> {
    let blob = std::fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    // SAFETY: the user vouches that `kestrelfft tune` wrote the file.
    let imported = unsafe { device.import_tuning(&blob) };
    Ok(imported.map_err(|refusal| format!("{}: {}", path.display(), Error::from(refusal)))?)
}

fn find(listed: &[DeviceInfo], wanted: &str) -> Result<usize> {
    let lowercase = wanted.to_lowercase();
    let matches = |info: &&DeviceInfo| match wanted.parse::<u32>() {
        Ok(index) => info.index == index as usize,
        Err(_) => {
            uuid(info).replace('-', "") == lowercase.trim_start_matches("gpu-").replace('-', "")
                || info.name.to_lowercase().contains(&lowercase)
        }
    };
    let found = listed.iter().find(matches).map(|info| info.index);
    Ok(found.ok_or_else(|| format!("no device matches `{wanted}`; `kestrelfft info` lists them"))?)
}

fn uuid(info: &DeviceInfo) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(info.uuid));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

pub fn title(info: &DeviceInfo) -> String {
    format!("{} ({})", info.name, info.driver)
}

pub fn supports(info: &DeviceInfo, precision: Precision) -> bool {
    match precision {
        Precision::F32 => true,
        Precision::F64 => info.features.contains(Features::F64),
        Precision::F16 => info.features.contains(Features::F16),
    }
}

/// Lists all devices, and fails if the options choose none.
pub fn list(options: &Options) -> Result<()> {
    let (major, minor, patch) = kestrelfft::version();
    say(format_args!("KestrelFFT {major}.{minor}.{patch}"));
    let (listed, chosen) = (options.list()?, options.open());
    for info in &listed {
        match &chosen {
            Ok(chosen) if chosen.info.index == info.index => {
                describe(&chosen.info, "  [chosen]");
                describe_table(&planner(chosen)?.target().family, options.verbose);
            }
            _ => describe(info, ""),
        }
    }
    chosen.map(drop)
}

fn describe_table(family: &Family, with_sources: bool) {
    say(format_args!("   {:<11} {}", "table", family.name));
    if with_sources {
        let listed = |fields: &[&str]| if fields.is_empty() { "nothing".into() } else { fields.join(", ") };
        say(format_args!("     measured: {}", listed(family.measured)));
        say(format_args!("     read from a compiler: {}", listed(family.from_compiler)));
        say("     assumed: the rest");
    }
}

fn describe(info: &DeviceInfo, mark: &str) {
    let kind = match info.device_type {
        DeviceType::Discrete => "discrete GPU",
        DeviceType::Integrated => "integrated GPU",
        DeviceType::Virtual => "virtual GPU",
        DeviceType::Cpu => "CPU",
        _ => "other",
    };
    let has = |feature| if info.features.contains(feature) { "yes" } else { "no" };
    let mut rows = vec![
        ("type", format!("{kind}, vendor {:#06x}", info.vendor_id)),
        ("uuid", uuid(info)),
        (
            "memory",
            format!("{} MiB, at most {} MiB in one buffer", info.memory_bytes >> 20, info.max_buffer_bytes >> 20),
        ),
        ("workgroup", format!("{} threads, {} KiB shared", info.max_threads, info.max_shared_bytes >> 10)),
        ("subgroup", format!("{} threads", info.subgroup_size)),
        ("processors", if info.processors == 0 { "unknown".into() } else { info.processors.to_string() }),
        ("f64", has(Features::F64).into()),
        ("f16", has(Features::F16).into()),
    ];
    if !info.features.contains(Features::CUDA) {
        let (buffers, semaphores) = (has(Features::SHARED_BUFFERS), has(Features::SHARED_SEMAPHORES));
        rows.extend([
            ("queues", info.hardware_queues.to_string()),
            ("timestamps", has(Features::MARKS).into()),
            (
                "sharing",
                format!("buffers {buffers}, semaphores {semaphores}, host memory {}", has(Features::HOST_IMPORT)),
            ),
        ]);
    }
    rows.push(("usable", format!("{} {}", has(Features::USABLE), info.rejection.as_deref().unwrap_or_default())));
    say(format_args!("\n{}: {}{mark}", info.index, title(info)));
    rows.iter().for_each(|(name, value)| say(format_args!("   {name:<11} {}", value.trim_end())));
}
