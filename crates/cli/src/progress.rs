//! Output that appears as it comes, above a progress bar where there is a terminal.

use std::fmt::Display;
use std::io::Write;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Prints a line. Where `println!` would panic on a closed pipe, it ends the program quietly.
pub fn say(line: impl Display) {
    if writeln!(std::io::stdout(), "{line}").is_err() {
        std::process::exit(1);
    }
}

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(steps: usize) -> Self {
        let style =
            ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}").expect("a valid template");
        Self(ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    /// Does one of the steps.
    pub fn step<T>(&self, name: impl Display, work: impl FnOnce() -> T) -> T {
        self.0.set_message(name.to_string());
        let result = work();
        self.0.inc(1);
        result
    }

    pub fn say(&self, line: impl Display) {
        self.0.suspend(|| say(line));
    }
}
