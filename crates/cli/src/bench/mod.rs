//! `kestrelfft bench`.

mod backend;
mod cases;
#[allow(unsafe_code)]
mod cuda;
mod data;
mod large;
mod memory;
mod report;
mod table;
#[cfg(test)]
mod tests;
mod timing;
mod transform;

use std::collections::HashMap;
use std::time::Duration;

use kestrelfft::KFFT_DEVICE_TYPE_CPU;

use self::backend::{Backend, Kestrel};
use self::cases::{Case, Group};
use self::cuda::Cuda;
use self::data::Data;
use self::report::Row;
use self::table::Table;
use self::timing::Timer;
use self::transform::Measurement;
use crate::devices;
use crate::progress::{Progress, say};
use kestrelfft_verify::bound::error_bound;
use kestrelfft_verify::error::{Result, require};
use kestrelfft_verify::layout::Layouts;
use kestrelfft_verify::problem::Problem;
use kestrelfft_verify::verdict::within;

#[derive(clap::Args, Default)]
pub struct Options {
    /// Packed problems such as c2c:f32:1080x1920; without `batch=`, one fills --bytes [default: the suite]
    #[arg(conflicts_with_all = ["group", "sweep"])]
    problems: Vec<Problem>,
    /// Time only these groups
    #[arg(long, short, value_delimiter = ',', ignore_case = true)]
    group: Vec<Group>,
    /// Time N random shapes, of each group's kind in turn
    #[arg(long, value_name = "N")]
    sweep: Option<u64>,
    /// Draws other shapes for --sweep
    #[arg(long, default_value_t = 0, requires = "sweep")]
    seed: u64,
    /// Time inverse transforms instead of forward ones
    #[arg(long)]
    inverse: bool,
    /// Transform in place, with FFTW's padding for real data
    #[arg(long)]
    in_place: bool,
    /// Let the planner time its candidates (KFFT_PLAN_MEASURE)
    #[arg(long)]
    measure: bool,
    /// The size of each batch, such as 4M, leaving out cases whose one item is larger [default: 512M]
    #[arg(long, value_parser = parse_bytes)]
    bytes: Option<usize>,
    /// Time allocation, copies, transfers and latency instead of the suite
    #[arg(long, conflicts_with_all = ["problems", "group", "sweep", "inverse", "in_place", "measure"])]
    memory: bool,
    /// Do not load CUDA, whose context also holds the GPU's clocks up
    #[arg(long)]
    no_cuda: bool,
    /// Print tab-separated values
    #[arg(long)]
    tsv: bool,
}

fn parse_bytes(text: &str) -> std::result::Result<usize, String> {
    let text = &text.trim().to_uppercase();
    let suffixed =
        [("K", 10), ("M", 20), ("G", 30)].iter().find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, *shift)));
    let (digits, shift) = suffixed.unwrap_or((text, 0));
    let bytes = digits.parse::<usize>().ok().and_then(|count| count.checked_mul(1 << shift));
    bytes.filter(|&bytes| bytes > 0).ok_or("expected a positive number of bytes, perhaps followed by K, M or G".into())
}

pub fn suite_problems() -> Result<Vec<Problem>> {
    Ok(cases::choose(&Options::default())?.into_iter().map(|case| case.problem).collect())
}

/// cuFFT's error only has to show that it computed the same transform.
const PEER_TOLERANCE: f64 = 10.0;

struct Contest {
    ours: Kestrel,
    cuda: Option<Cuda>,
    timer: Timer,
    /// The times of copies, by their rounded size.
    floors: HashMap<usize, f64>,
    /// Kept from case to case, since fresh pages are slow to touch.
    host: Vec<u8>,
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
        (KFFT_DEVICE_TYPE_CPU, _) => 0,
        // A CUDA context keeps the clocks from dropping; without one they take 0.3 s to rise again.
        (_, Ok(_)) => 40,
        (_, Err(_)) => 400,
    });
    let (cuda, timer) = (cuda.ok(), Timer { warm_up });
    let failures = match options.memory {
        true => memory::run(&ours, cuda.as_ref(), timer, options),
        false => Contest { ours, cuda, timer, floors: HashMap::new(), host: Vec::new() }.run(&cases, options.tsv),
    };
    require!(failures == 0, "{failures} failed");
    Ok(())
}

impl Contest {
    /// Returns the number of failures.
    fn run(&mut self, cases: &[Case], tsv: bool) -> usize {
        let (table, progress) = (Table { columns: report::COLUMNS, tsv }, Progress::new(cases.len()));
        progress.say(table.heading());
        let (mut rows, mut failures) = (Vec::new(), 0);
        for case in cases {
            let problem = &case.problem;
            if case.group != Group::Given && !devices::supports(&self.ours.device, problem.precision) {
                progress.step(problem, || {
                    progress.say(format_args!("# {problem}: the device lacks {}", problem.precision))
                });
                continue;
            }
            let note = |sentence| progress.say(format_args!("# {problem}: {sentence}"));
            match progress.step(problem, || self.time(case, note)) {
                Ok(row) => {
                    progress.say(table.row(row.cells()));
                    rows.push(row);
                }
                Err(failure) => {
                    progress.say(format_args!("# FAIL {problem}: {failure}"));
                    failures += 1;
                }
            }
        }
        drop(progress);
        say("# geometric means; the times of planning are medians, and the sizes the largest");
        report::summary(&rows).into_iter().for_each(|cells| say(table.row(cells)));
        failures
    }

    fn time<'a>(&mut self, case: &'a Case, note: impl Fn(String)) -> Result<Row<'a>> {
        // So that the plan is new to the device, and the last case's memory is free.
        self.ours.trim()?;
        // Only a device's first plan pays for the slabs that tables pass through.
        let _first = self.ours.plan(&"c2c:f32:35".parse::<Problem>()?)?;
        let (plan, planned) = transform::prepare(&self.ours, case)?;
        let Layouts { input, output, .. } = Layouts::planned(&case.problem);
        let (moved, memory) = (input.bytes() + output.bytes(), self.ours.device.info.memory_bytes);
        require!(moved as u64 <= memory, "it needs {moved} bytes, and the device has {memory}");

        let (data, bound) = (Data::new(case), error_bound(&case.problem) * case.operations().len() as f64);
        let measured = transform::measure(&self.ours, &plan, case, &data, self.timer, &mut self.host);
        let (time, error) = measured
            .and_then(|(time, error)| Ok((time, within(error, bound)?)))
            .map_err(|failure| format!("{failure}; plan: {}", planned.recipe))?;
        let floor = (!case.is_streamed()).then(|| self.floor(moved / 2)).transpose()?;
        self.ours.device.no_warnings()?;

        let cufft = self.cuda.as_ref().filter(|_| Cuda::offers(&case.problem)).map(|cuda| -> Result<_> {
            let (plan, planned) = transform::prepare(cuda, case)?;
            let (time, error) = transform::measure(cuda, &plan, case, &data, self.timer, &mut self.host)?;
            Ok(Measurement { time, error: within(error, PEER_TOLERANCE * bound)?, ..planned })
        });
        let cufft = cufft.and_then(|outcome| outcome.map_err(|failure| note(format!("cuFFT failed: {failure}"))).ok());
        Ok(Row { case, ours: Measurement { time, error, ..planned }, cufft, floor })
    }

    /// Sizes within a few percent share one measurement, which is scaled to each.
    fn floor(&mut self, bytes: usize) -> Result<f64> {
        let step = (bytes.next_power_of_two() / 32).max(16);
        let rounded = bytes.next_multiple_of(step);
        if !self.floors.contains_key(&rounded) {
            self.floors.insert(rounded, transform::copy_floor(&self.ours, self.timer, rounded)?);
        }
        Ok(self.floors[&rounded] * bytes as f64 / rounded as f64)
    }
}
