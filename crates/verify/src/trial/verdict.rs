//! Checking one problem from its plan to its error.

use std::fmt;

use kestrelfft::Plan;

use super::convert::{operation, plan_builder};
use super::device::WatchedDevice;
use super::error::{Error, Result};
use super::{guarded, tones};
use crate::bound::error_bound;
use crate::layout::Layouts;
use crate::problem::{Operation, Problem};
use crate::require;

/// How a problem fared. It prints as `kestrelfft check` reports it.
pub struct Verdict {
    pub problem: Problem,
    /// The plan's description of itself, if it could be made.
    pub recipe: Option<String>,
    /// The relative L2 error, if it is within the bound and nothing else went wrong.
    pub outcome: Result<f64>,
}

/// Plans the problem, and checks that plan.
pub fn check(device: &WatchedDevice, problem: &Problem) -> Verdict {
    let (problem, mut recipe) = (&device.adapted(problem), None);
    let outcome = plan_builder(problem).build(device).map_err(Error::from).and_then(|plan| {
        recipe = Some(plan.describe(operation(problem.operation))?);
        check_plan(device, &plan, problem)
    });
    Verdict { problem: problem.clone(), recipe, outcome }
}

/// Checks a plan that should be the problem's.
pub fn check_plan(device: &WatchedDevice, plan: &Plan, problem: &Problem) -> Result<f64> {
    check_sizes(plan, problem)?;
    let run = if problem.tones { tones::run } else { guarded::run };
    let deviation = run(&mut *device.backend()?, plan, problem);
    let outcome = deviation.and_then(|deviation| within(deviation.relative(), error_bound(problem)));
    match (outcome, device.no_warnings()) {
        (Err(failure), Err(warnings)) => Err(format!("{failure}; {warnings}").into()),
        (outcome, warnings) => warnings.and(outcome),
    }
}

/// NaN is within no bound.
pub fn within(error: f64, bound: f64) -> Result<f64> {
    require!(error <= bound, "the relative error is {error:.2e}, and its bound {bound:.2e}");
    Ok(error)
}

fn check_sizes(plan: &Plan, problem: &Problem) -> Result<()> {
    let (info, layouts) = (plan.info(operation(problem.operation))?, Layouts::planned(problem));
    let filter_bytes = if problem.operation == Operation::Convolve { layouts.filter.bytes() } else { 0 };
    for (name, reported, spanned) in [
        ("input", info.input_bytes, layouts.input.bytes()),
        ("output", info.output_bytes, layouts.output.bytes()),
        ("filter", info.filter_bytes, filter_bytes),
        ("window", info.window_bytes, layouts.window.bytes()),
    ] {
        require!(reported == spanned, "the plan reports {reported} {name} bytes for a layout of {spanned}");
    }
    Ok(())
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (problem, recipe) = (&self.problem, self.recipe.as_deref().unwrap_or("none"));
        match &self.outcome {
            Ok(error) => write!(out, "ok    {problem}  error {error:.1e}  {recipe}"),
            Err(failure) => write!(out, "FAIL  {problem}\n      {failure}\n      plan: {recipe}"),
        }
    }
}
