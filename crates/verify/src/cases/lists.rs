//! Problems that are written out, one to a line.

use crate::problem::Problem;

/// One of each kind of kernel and option.
pub fn quick() -> Vec<Problem> {
    listed(include_str!("quick.txt"))
}

/// Inputs that broke other FFT libraries, and their neighbours.
pub fn hard() -> Vec<Problem> {
    listed(include_str!("hard.txt"))
}

/// Those that take gigabytes.
pub fn huge() -> Vec<Problem> {
    listed(include_str!("huge.txt"))
}

/// The lines of a list, without its blank lines and comments.
pub fn lines(list: &str) -> impl Iterator<Item = &str> {
    list.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Parses a problem that is part of the program, and panics at a mistake.
#[track_caller]
pub fn problem(text: &str) -> Problem {
    text.parse().unwrap_or_else(|reason| panic!("{text}: {reason}"))
}

/// Likewise for a list.
pub fn listed(list: &str) -> Vec<Problem> {
    lines(list).map(problem).collect()
}
