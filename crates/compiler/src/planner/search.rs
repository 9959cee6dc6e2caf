//! Finds the best recipes for a problem, or the one that a tuning blob names.

use super::footprint::footprints;
use super::passes::usual_segments;
use super::profile::Profile;
use super::recipe::Recipe;
use super::schedule::Schedule;
use super::segment::Segment;
use super::{cost, decompositions, schedule_search};
use crate::algorithm::Decomposition;
use crate::error::{Result, ensure};
use crate::problem::{NAMED, Problem};
use crate::target::Target;

/// A decomposition, and for each of its kernels the best schedules with their estimates in microseconds, best first.
pub struct Candidate {
    pub decomposition: Decomposition,
    pub kernels: Vec<Vec<(Schedule, f64)>>,
}

impl Candidate {
    pub fn time(&self) -> f64 {
        self.kernels.iter().map(|schedules| schedules[0].1).sum()
    }

    /// `pick` gives the rank of each kernel's schedule.
    pub fn recipe(&self, pick: impl Fn(usize) -> usize) -> Recipe {
        let schedules = self.kernels.iter().enumerate().map(|(kernel, schedules)| schedules[pick(kernel)].0.clone());
        Recipe { decomposition: self.decomposition.clone(), schedules: schedules.collect() }
    }
}

/// How many candidates to find, and how many schedules for each kernel.
#[derive(Clone, Copy)]
pub struct Breadth {
    pub decompositions: usize,
    pub schedules: usize,
}

/// Even a good kernel is estimated at a few percent above its floor, so a decomposition is not worth scheduling unless
/// its floors would win by this much.
const WORTHWHILE_GAIN: f64 = 1.07;

/// The best candidates, best first. There is at least one.
///
/// Scheduling is the dear part. So each decomposition starts from the time that its bytes alone take, and is dropped as
/// soon as the kernels scheduled so far show that it cannot win.
pub fn rank(problem: &Problem, target: &Target, breadth: Breadth) -> Result<Vec<Candidate>> {
    let mut ranked: Vec<Candidate> = Vec::new();
    let mut known: Vec<(Segment, Vec<(Schedule, f64)>)> = Vec::new();
    // Sums differ less in their floors than in how well they fill the device, and middles in how well they hide waits.
    let waits = problem.formulas.middle.iter().flat_map(|middle| middle.reads()).any(|id| id >= NAMED);
    let gain = if problem.formulas.sum.is_some() || waits { 1.0 } else { WORTHWHILE_GAIN };
    // Callers are promised that formulas add no pass.
    let bare = problem.bare().map(|bare| estimate(&bare, target)).transpose()?;
    let most_kernels = bare.map_or(usize::MAX, |recipe| recipe.schedules.len());
    for decomposition in decompositions::list(problem, target) {
        let segments = usual_segments(problem, &decomposition);
        if segments.iter().filter(|segment| segment.overlaps.is_none()).count() > most_kernels {
            continue;
        }
        let to_beat = ranked.get(breadth.decompositions - 1).map_or(f64::INFINITY, Candidate::time) / gain;
        let mut least: f64 = segments.iter().map(|segment| cost::floor(segment, target)).sum();
        let mut kernels = Vec::new();
        for segment in &segments {
            if least >= to_beat {
                break;
            }
            let position = known.iter().position(|(other, _)| other == segment).unwrap_or_else(|| {
                known.push((segment.clone(), schedule_search::best(segment, target, breadth.schedules)));
                known.len() - 1
            });
            let schedules = known[position].1.clone();
            least += schedules[0].1 - cost::floor(segment, target);
            kernels.push(schedules);
        }
        if kernels.len() == segments.len() {
            ranked.push(Candidate { decomposition, kernels });
            ranked.sort_by(|a, b| a.time().total_cmp(&b.time()));
            ranked.truncate(breadth.decompositions);
        }
    }
    ensure!(!ranked.is_empty(), Unsupported, "an axis would have to be padded to 2^32 points or more");
    Ok(ranked)
}

/// The cost model's choice.
pub fn estimate(problem: &Problem, target: &Target) -> Result<Recipe> {
    Ok(rank(problem, target, Breadth { decompositions: 1, schedules: 1 })?[0].recipe(|_| 0))
}

/// The recipe that prints as `choice`, if it is among those worth considering. A stored choice is only ever compared
/// with the planner's own, so no text can make it run something invalid.
pub fn recall(problem: &Problem, target: &Target, choice: &str) -> Option<Recipe> {
    let wanted: Vec<_> = choice.split('[').skip(1).map(|kernel| kernel.trim_end().trim_end_matches(']')).collect();
    let mut decompositions = decompositions::list(problem, target)
        .into_iter()
        .filter(|decomposition| choice.starts_with(&decomposition.to_string()));
    decompositions.find_map(|decomposition| {
        let segments =
            Some(usual_segments(problem, &decomposition)).filter(|segments| segments.len() == wanted.len())?;
        let find = |(segment, wanted): (&Segment, &&str)| {
            let mut schedules =
                schedule_search::best(segment, target, usize::MAX).into_iter().map(|(schedule, _)| schedule);
            schedules.find(|schedule| schedule.to_string() == *wanted)
        };
        let schedules = segments.iter().zip(&wanted).map(find).collect::<Option<_>>()?;
        Some(Recipe { decomposition, schedules }).filter(|recipe| recipe.to_string() == choice)
    })
}

/// Every schedule that the planner considers for each kernel, with what the cost model counts of it. For fitting, so
/// a map has none.
pub fn profiles(problem: &Problem, decomposition: &Decomposition, target: &Target) -> Vec<Vec<(Schedule, Profile)>> {
    let of_kernel = |segment: &Segment| {
        let sides = footprints(segment);
        let profiled = |(schedule, _): (Schedule, f64)| {
            let profile = Profile::new(segment, &sides, &schedule.complete(segment, &sides, target), target);
            (schedule, profile)
        };
        let listed = segment.overlaps.is_none().then(|| schedule_search::best(segment, target, usize::MAX));
        listed.into_iter().flatten().map(profiled).collect()
    };
    usual_segments(problem, decomposition).iter().map(of_kernel).collect()
}
