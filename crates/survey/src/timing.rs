//! Makes a survey: chooses schedules worth timing, and times them.

use std::io::Write;
use std::mem::{Discriminant, discriminant};

use anyhow::{Context, Result};
use kestrelfft::Device;
use kestrelfft::survey::Planner;
use kestrelfft_compiler::kernel::Link;
use kestrelfft_compiler::planner::{self, Breadth, Candidate, Lineup};
use kestrelfft_compiler::target::Target;

use crate::problem::parse_problem;
use crate::record::{Gpu, Kernel, name_of};

const BREADTH: Breadth = Breadth { candidates: 40, lineups: 120 };

/// Of the candidates that are linked alike, so many are timed.
const MOST_ALIKE: usize = 2;

/// Above this many microseconds, an extra trip through memory is timed only if its estimate is within the factor.
const LARGE_US: f64 = 100.0;
const CLOSE: f64 = 1.25;

/// A schedule that is estimated at more than this times the best is never picked, and not timed. Many of those spill
/// heavily, and NVIDIA's driver 580 has hung in one.
const HOPELESS: f64 = 1.5;

pub struct Stopwatch(Planner);

impl Stopwatch {
    /// Writes the survey's first line.
    pub fn begin(device: &Device, mut out: impl Write) -> Result<Self> {
        let planner = Planner::of(device).map_err(anyhow::Error::from_boxed)?;
        let Target { limits, family, .. } = *planner.target();
        let gpu = Gpu { name: device.info()?.name, model: planner.model(), table: Some(family.name.into()), limits };
        writeln!(out, "{}", serde_json::to_string(&gpu)?)?;
        Ok(Self(planner))
    }

    /// The best decomposition gets `schedules` for each kernel, and the others half.
    pub fn time(&self, text: &str, schedules: usize, mut out: impl Write) -> Result<()> {
        let target = self.0.target();
        let problem = target.adapt(parse_problem(text).with_context(|| text.to_owned())?);
        let mut candidates = planner::rank(&problem, &target, BREADTH)?;
        let (fewest, best) = (candidates[0].recipe(|_| 0).passes(), candidates[0].time());
        let mut kinds = Vec::new();
        candidates.retain(|other| {
            kinds.push(kind(other));
            let is_close = best < LARGE_US || other.recipe(|_| 0).passes() <= fewest || other.time() < CLOSE * best;
            let is_hopeless = other.time() > HOPELESS * best
                && (!kind(other).is_empty() || kinds.iter().filter(|kind| kind.is_empty()).count() > 1);
            is_close && !is_hopeless && kinds.iter().filter(|&known| *known == kind(other)).count() <= MOST_ALIKE
        });
        kinds.clear();
        for candidate in &mut candidates {
            let count = schedules >> u32::from(kinds.contains(&kind(candidate)));
            candidate.dispatches.iter_mut().for_each(|listed| thin_out(listed, count));
            kinds.push(kind(candidate));
        }
        let times = self.0.time_all(&problem, &candidates).with_context(|| text.to_owned())?;
        for (candidate, times) in candidates.iter().zip(times) {
            let mut pass = 0;
            for (listed, times) in candidate.dispatches.iter().zip(times) {
                let named = listed.iter().map(|(lineup, _)| lineup.to_string());
                let times = named.zip(times.into_iter().map(|us| (100.0 * us).round() / 100.0)).collect();
                let kernel =
                    Kernel { problem: text.into(), decomposition: name_of(&candidate.decomposition), pass, times };
                writeln!(out, "{}", serde_json::to_string(&kernel)?)?;
                pass += listed[0].0.schedules.len();
            }
        }
        Ok(())
    }
}

/// The kinds of its links.
fn kind(candidate: &Candidate) -> Vec<Discriminant<Link>> {
    candidate.dispatches.iter().filter_map(|listed| listed[0].0.link.as_ref().map(discriminant)).collect()
}

/// Keeps the best `count / 2`, and as many spread over the rest: the model must also learn what is bad.
fn thin_out(ranked: &mut Vec<(Lineup, f64)>, count: usize) {
    let limit = HOPELESS * ranked[0].1;
    ranked.retain(|(_, estimate)| *estimate <= limit);
    let rest = ranked.split_off(ranked.len().min(count / 2));
    let step = rest.len().div_ceil(count / 2).max(1);
    ranked.extend(rest.into_iter().step_by(step));
}
