//! Tests of the parts of the tool that need no device.

mod layout;
mod reference;
mod syntax;

use crate::problem::Problem;

fn problem(text: &str) -> Problem {
    text.parse().unwrap_or_else(|reason| panic!("{text}: {reason}"))
}
