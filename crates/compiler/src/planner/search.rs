//! Finds the best recipes for a problem, or the one that a tuning blob names.

use super::decompositions;
use super::division::{self, Part};
use super::link_cost::Outline;
use super::recipe::{Lineup, Recipe};
use super::stations::Stations;
use crate::algorithm::Decomposition;
use crate::error::{Result, ensure};
use crate::problem::{NAMED, Problem};
use crate::target::Target;

/// What a dispatch costs a caller beyond the GPU's time, as far as the GPU's work does not hide it.
const HOST_US: f64 = 1.0;

/// A decomposition, and for each of its dispatches the best lineups with their estimates in microseconds, best first.
pub struct Candidate {
    pub decomposition: Decomposition,
    pub dispatches: Vec<Vec<(Lineup, f64)>>,
}

impl Candidate {
    pub fn time(&self) -> f64 {
        self.dispatches.iter().map(|lineups| lineups[0].1 + HOST_US).sum()
    }

    /// `pick` gives the rank of each dispatch's lineup.
    pub fn recipe(&self, pick: impl Fn(usize) -> usize) -> Recipe {
        let lineups = self.dispatches.iter().enumerate().map(|(dispatch, lineups)| lineups[pick(dispatch)].0.clone());
        Recipe { decomposition: self.decomposition.clone(), lineups: lineups.collect() }
    }
}

/// How many candidates to find, and how many lineups for each dispatch.
#[derive(Clone, Copy)]
pub struct Breadth {
    pub candidates: usize,
    pub lineups: usize,
}

/// Bounds the planning time for high ranks.
const MOST_DECOMPOSITIONS: usize = 40;

/// Even a good kernel is estimated at a few percent above its floor, so a candidate is not worth scheduling unless its
/// floors would win by this much.
const WORTHWHILE_GAIN: f64 = 1.07;

/// The best candidates, best first. There is at least one. They have kernels that would spill only if all do.
pub fn rank(problem: &Problem, target: &Target, breadth: Breadth) -> Result<Vec<Candidate>> {
    let mut ranked = rank_up_to(problem, target, breadth, 1.0)?;
    if ranked.is_empty() {
        ranked = rank_up_to(problem, target, breadth, f64::INFINITY)?;
    }
    ensure!(!ranked.is_empty(), Unsupported, "an axis would have to be padded to 2^32 points or more");
    Ok(ranked)
}

/// Scheduling is the dear part. So each candidate starts from the time that its bytes alone take, and is dropped as
/// soon as the dispatches scheduled so far show that it cannot win.
fn rank_up_to(problem: &Problem, target: &Target, breadth: Breadth, fullest: f64) -> Result<Vec<Candidate>> {
    let mut ranked: Vec<Candidate> = Vec::new();
    let mut known: Vec<(Part, Vec<(Lineup, f64)>)> = Vec::new();
    // Sums differ less in their floors than in how well they fill the device, and middles in how well they hide waits.
    let waits = problem.formulas.middle.iter().flat_map(|middle| middle.reads()).any(|id| id >= NAMED);
    let gain = if problem.formulas.sum.is_some() || waits { 1.0 } else { WORTHWHILE_GAIN };
    // Callers are promised that formulas add no pass.
    let bare = problem.bare().map(|bare| estimate(&bare, target)).transpose()?;
    let most_passes = bare.map_or(usize::MAX, |recipe| recipe.passes());
    for decomposition in decompositions::list(problem, target).into_iter().take(MOST_DECOMPOSITIONS) {
        let stations = Stations::usual(problem, &decomposition);
        if stations.segments.iter().filter(|segment| segment.overlaps.is_none()).count() > most_passes {
            continue;
        }
        for parts in division::list(&stations, target) {
            let to_beat = ranked.get(breadth.candidates - 1).map_or(f64::INFINITY, Candidate::time) / gain;
            let mut least: f64 = parts.iter().map(|part| part.floor(target) + HOST_US).sum();
            let schedule = |part: &Part| {
                (least < to_beat).then_some(())?;
                let position = known.iter().position(|(other, _)| other == part).unwrap_or_else(|| {
                    known.push((part.clone(), part.best_that_fit(target, breadth.lineups, fullest)));
                    known.len() - 1
                });
                let lineups = known[position].1.clone();
                least += lineups.first()?.1 - part.floor(target);
                Some(lineups)
            };
            if let Some(dispatches) = parts.iter().map(schedule).collect() {
                ranked.push(Candidate { decomposition: decomposition.clone(), dispatches });
                ranked.sort_by(|a, b| a.time().total_cmp(&b.time()));
                ranked.truncate(breadth.candidates);
            }
        }
    }
    Ok(ranked)
}

/// The cost model's choice.
pub fn estimate(problem: &Problem, target: &Target) -> Result<Recipe> {
    Ok(rank(problem, target, Breadth { candidates: 1, lineups: 1 })?[0].recipe(|_| 0))
}

/// The recipe that prints as `choice`, if it is among those worth considering. A stored choice is only ever compared
/// with the planner's own, so no text can make it run something invalid.
pub fn recall(problem: &Problem, target: &Target, choice: &str) -> Option<Recipe> {
    let wanted: Vec<_> = choice.split('[').skip(1).map(|lineup| lineup.trim_end().trim_end_matches(']')).collect();
    let mut decompositions = decompositions::list(problem, target)
        .into_iter()
        .filter(|decomposition| choice.starts_with(&decomposition.to_string()));
    decompositions.find_map(|decomposition| {
        let (stations, mut start) = (Stations::usual(problem, &decomposition), 0);
        let find = |wanted: &&str| {
            let part = Part::named(&stations, start, wanted, target)?;
            start += part.legs.len();
            part.best(target, usize::MAX).into_iter().map(|(lineup, _)| lineup).find(|one| one.to_string() == *wanted)
        };
        let lineups = wanted.iter().map(find).collect::<Option<_>>().filter(|_| start == stations.segments.len())?;
        Some(Recipe { decomposition, lineups }).filter(|recipe| recipe.to_string() == choice)
    })
}

/// Every lineup that the planner considers for the dispatch which begins with kernel `start` and is linked as the
/// lineup `like` is, with what the cost model counts of it. For fitting, so a map has none.
pub fn outlines(
    problem: &Problem,
    decomposition: &Decomposition,
    (start, like): (usize, &str),
    target: &Target,
) -> Vec<(Lineup, Outline)> {
    let part = Part::named(&Stations::usual(problem, decomposition), start, like, target);
    let Some(part) = part.filter(|part| part.legs[0].overlaps.is_none()) else { return Vec::new() };
    let outlined = |(lineup, _): (Lineup, f64)| (lineup.clone(), Outline::new(&part.legs, &lineup, target));
    part.best(target, usize::MAX).into_iter().map(outlined).collect()
}
