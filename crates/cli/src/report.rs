//! `kestrelfft report`: a survey, with what the tool's other commands print among its lines.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fmt};

use kestrelfft_survey::record::Note;
use kestrelfft_survey::timing::Stopwatch;
use kestrelfft_verify::trial::{Error, Result, WatchedDevice};
use kestrelfft_verify::{Problem, cases, require};

use crate::devices;
use crate::progress::{Progress, say};

#[derive(clap::Args)]
pub struct Options {
    /// Packed batches, to check and time in place of the usual lists
    problems: Vec<Problem>,
    /// Where to write the report, which is text
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// How long to time kernels for `kestrelfft refit`, after the check and the benchmark
    #[arg(long, default_value_t = 300)]
    seconds: u64,
}

/// For each kernel. More problems teach the fit more than more schedules do.
const SCHEDULES: usize = 12;

pub fn run(options: &Options, device_options: &devices::Options) -> Result<()> {
    let (device, path) = (device_options.open()?, options.output.display());
    let mut report = Report(File::create(&options.output).map_err(|cause| format!("cannot write {path}: {cause}"))?);
    let stopwatch = Stopwatch::begin(&device, &report.0).map_err(told)?;
    let (major, minor, patch) = kestrelfft::version();
    report.note("version", format_args!("{major}.{minor}.{patch} on {} {}", env::consts::OS, env::consts::ARCH))?;

    let given = Vec::from_iter(options.problems.iter().map(Problem::to_string));
    let arguments = [Vec::from_iter(given.iter().map(OsString::from)), device_options.arguments(&device.info)].concat();
    let mut failed = Vec::new();
    for command in ["info", "check", "kernels", "bench --tsv"] {
        say(format_args!("running {command}"));
        let arguments = &arguments[if command == "info" { given.len() } else { 0 }..];
        failed.extend((!report.run(command, arguments)?).then_some(command));
    }
    let usual = cases::lines(kestrelfft_survey::PROBLEMS).filter(|_| given.is_empty());
    let problems = Vec::from_iter(given.iter().map(String::as_str).chain(usual));
    let timed = survey(&mut report, (&device, &stopwatch), &problems, Duration::from_secs(options.seconds))?;
    say(format_args!("wrote {path}, with the kernels of {timed} problems"));
    require!(failed.is_empty(), "{} failed, as the report tells; please send it all the same", failed.join(" and "));
    Ok(())
}

/// Gives the number of problems that were timed. One that fails, as for lack of memory, gets a note instead.
fn survey(
    report: &mut Report,
    (device, stopwatch): (&WatchedDevice, &Stopwatch),
    problems: &[&str],
    time: Duration,
) -> Result<usize> {
    say(format_args!("timing kernels for up to {} s", time.as_secs()));
    let can_run = |text: &&&str| devices::supports(&device.info, cases::problem(text).precision);
    let (start, progress, mut timed) = (Instant::now(), Progress::new(problems.len()), 0);
    for text in problems.iter().filter(can_run).take_while(|_| start.elapsed() < time) {
        match progress.step(text, || stopwatch.time(text, SCHEDULES, &report.0)) {
            Ok(()) => timed += 1,
            Err(failure) => report.note("survey", format_args!("{failure:#}"))?,
        }
    }
    Ok(timed)
}

/// Each line is written at once, so a crash leaves all before it.
struct Report(File);

impl Report {
    /// In a process of its own, which a driver may crash. Gives whether it succeeded.
    fn run(&mut self, command: &str, arguments: &[OsString]) -> Result<bool> {
        let tool = env::current_exe().map_err(told)?;
        let output = Command::new(tool).args(command.split(' ')).args(arguments).output().map_err(told)?;
        let text = [output.stdout, output.stderr].concat();
        for line in String::from_utf8_lossy(&text).lines().filter(|line| !line.is_empty()) {
            self.note(command, line)?;
        }
        self.note(command, output.status).map(|()| output.status.success())
    }

    fn note(&mut self, command: &str, line: impl fmt::Display) -> Result<()> {
        let note = Note { command: command.into(), line: impersonal(&line.to_string()) };
        writeln!(self.0, "{}", serde_json::to_string(&note).map_err(told)?).map_err(told)
    }
}

/// Without paths, which may have the user's name in them, and without UUIDs, which tell one card from all others.
fn impersonal(line: &str) -> String {
    let is_uuid = |word: &str| {
        word.split(|letter: char| !letter.is_ascii_hexdigit() && letter != '-')
            .any(|run| run.replace('-', "").len() >= 32)
    };
    let is_path = |word: &str| {
        let word = word.trim_start_matches(['(', '[', '"', '\'', '`']);
        word.contains('\\') || word.len() > 1 && word.starts_with(['/', '~']) || word.matches('/').count() > 1
    };
    let mut kept = String::new();
    for word in line.split_inclusive([' ', '\t']) {
        // A path may have spaces in it, so its end cannot be told.
        if is_path(word.trim_end()) {
            return kept + "(a path, and the rest of the line)";
        }
        kept += if is_uuid(word) { "(a UUID) " } else { word };
    }
    kept
}

fn told(cause: impl fmt::Display) -> Error {
    format!("cannot make the report: {cause:#}").into()
}

#[cfg(test)]
mod tests {
    use super::impersonal;

    #[test]
    fn paths_and_uuids_are_left_out() {
        for (line, kept) in [
            ("   uuid        6d657361-3232-2e33-2e36-000000000000", "   uuid        (a UUID) "),
            ("(UUID 6d65736132322e332e36000000000000): lost", "(UUID (a UUID) lost"),
            ("cannot read /home/a b/blob: gone", "cannot read (a path, and the rest of the line)"),
            ("at 'C:\\Users\\A B\\x.dll'", "at (a path, and the rest of the line)"),
            ("c2c:f32:64\t12.5 GB/s\t1 / 2", "c2c:f32:64\t12.5 GB/s\t1 / 2"),
        ] {
            assert_eq!(impersonal(line), kept);
        }
    }
}
