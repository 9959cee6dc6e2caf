//! Problems whose passes are linked. Where that begins depends on the device's cache.

use kestrelfft::{Device, Prepare};
use kestrelfft_verify::Problem;
use kestrelfft_verify::cases::problem;
use kestrelfft_verify::trial::{operation, plan_builder};

/// With about the least odd batch for which its recipe has this `link`. `BATCH` in the text stands for that, and is
/// the first axis if it is missing.
#[track_caller]
pub fn linked(device: &Device, text: &str, link: &str) -> Problem {
    let text = if text.contains("BATCH") { text.into() } else { format!("{text}:batch=BATCH") };
    let problems = (1..14).map(|bits| problem(&text.replace("BATCH", &((1 << bits) + 1).to_string())));
    let is_linked = |problem: &Problem| {
        let plan = plan_builder(&Problem { prepare: Some(Prepare::NOTHING.bits()), ..problem.clone() }).build(device);
        plan.and_then(|plan| plan.describe(operation(problem.operation))).unwrap().contains(link)
    };
    let found = problems.take_while(|problem| problem.points() < 1 << 26).find(is_linked);
    found.unwrap_or_else(|| panic!("{text} gets no {link}, so it tests nothing here"))
}
