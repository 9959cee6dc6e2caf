//! Chooses how a job runs.
//!
//! An [`Outline`] fixes each axis's method and where kernels end. That gives a [`Draft`] of each kernel, which a
//! [`Schedule`] completes with lanes, threads and radices. The cost model ranks both. The winning [`Strategy`] fixes
//! all arithmetic, and becomes a [`Recipe`] for each [`Variant`] of aliasing and alignment.

mod candidates;
mod cost;
mod draft;
mod machine;
mod methods;
mod outlines;
mod placement;
mod profile;
mod radices;
mod recipe;
mod schedule;
mod sides;
#[cfg(test)]
mod tests;

pub use machine::Machine;
pub use placement::{Place, shares_memory_by_item};
pub use recipe::{Pass, Recipe, Strategy, Variant};

use self::draft::Draft;
use self::schedule::Schedule;
use super::algorithm::Outline;
use super::job::Job;
use crate::error::{Result, error};

/// A schedule and its estimated time in microseconds.
pub type Rated = (Schedule, f64);

/// An outline with the best schedules for each of its kernels, best first.
pub struct Contender {
    pub outline: Outline,
    pub kernels: Vec<Vec<Rated>>,
}

impl Contender {
    pub fn time(&self) -> f64 {
        self.kernels.iter().map(|schedules| schedules[0].1).sum()
    }

    pub fn strategy(&self, pick: impl Fn(usize) -> usize) -> Strategy {
        let schedules = self.kernels.iter().enumerate().map(|(kernel, schedules)| schedules[pick(kernel)].0.clone());
        Strategy { outline: self.outline.clone(), schedules: schedules.collect() }
    }
}

/// How many contenders to find, and how many schedules for each kernel.
#[derive(Clone, Copy)]
pub struct Breadth {
    pub outlines: usize,
    pub schedules: usize,
}

/// Even a good kernel is estimated at a few percent above its floor, so an outline is not worth scheduling unless its
/// floors would win by this much.
const WORTHWHILE_GAIN: f64 = 1.07;

/// The best contenders, best first. There is at least one.
pub fn rank(job: &Job, machine: &Machine, breadth: Breadth) -> Result<Vec<Contender>> {
    let mut ranked: Vec<Contender> = Vec::new();
    let mut known: Vec<(Draft, Vec<Rated>)> = Vec::new();
    for outline in outlines::list(job, machine) {
        let drafts = recipe::usual_drafts(job, &outline);
        let to_beat = ranked.get(breadth.outlines - 1).map_or(f64::INFINITY, Contender::time) / WORTHWHILE_GAIN;
        let mut least: f64 = drafts.iter().map(|draft| cost::floor(draft, machine)).sum();
        let mut kernels = Vec::new();
        for draft in &drafts {
            if least >= to_beat {
                break;
            }
            let position = known.iter().position(|(other, _)| other == draft).unwrap_or_else(|| {
                known.push((draft.clone(), candidates::best(draft, machine, breadth.schedules)));
                known.len() - 1
            });
            let schedules = known[position].1.clone();
            least += schedules[0].1 - cost::floor(draft, machine);
            kernels.push(schedules);
        }
        if kernels.len() == drafts.len() {
            ranked.push(Contender { outline, kernels });
            ranked.sort_by(|a, b| a.time().total_cmp(&b.time()));
            ranked.truncate(breadth.outlines);
        }
    }
    match ranked.is_empty() {
        true => Err(error!(Unsupported, "an axis would have to be padded to 2^32 points or more")),
        false => Ok(ranked),
    }
}

pub fn estimate(job: &Job, machine: &Machine) -> Result<Strategy> {
    Ok(rank(job, machine, Breadth { outlines: 1, schedules: 1 })?[0].strategy(|_| 0))
}

/// The strategy that prints as `choice`, if it is among those worth considering. A stored choice is only ever compared
/// with the planner's own, so no text can make it run something invalid.
pub fn recall(job: &Job, machine: &Machine, choice: &str) -> Option<Strategy> {
    let wanted: Vec<_> = choice.split('[').skip(1).map(|kernel| kernel.trim_end().trim_end_matches(']')).collect();
    let mut outlines =
        outlines::list(job, machine).into_iter().filter(|outline| choice.starts_with(&outline.to_string()));
    outlines.find_map(|outline| {
        let drafts = Some(recipe::usual_drafts(job, &outline)).filter(|drafts| drafts.len() == wanted.len())?;
        let find = |(draft, wanted): (&Draft, &&str)| {
            let mut schedules = candidates::best(draft, machine, usize::MAX).into_iter().map(|(schedule, _)| schedule);
            schedules.find(|schedule| schedule.to_string() == *wanted)
        };
        let schedules = drafts.iter().zip(&wanted).map(find).collect::<Option<_>>()?;
        Some(Strategy { outline, schedules }).filter(|strategy| strategy.to_string() == choice)
    })
}

/// What the cost model makes of each kernel of a strategy, for calibrating it.
#[cfg(test)]
pub fn profiles(job: &Job, strategy: &Strategy, machine: &Machine) -> Vec<profile::Profile> {
    let drafts = recipe::usual_drafts(job, &strategy.outline);
    let profile = |(draft, schedule): (&Draft, &Schedule)| {
        let sides = sides::footprints(draft);
        profile::Profile::new(draft, &sides, &schedule.complete(draft, &sides, machine), machine)
    };
    drafts.iter().zip(&strategy.schedules).map(profile).collect()
}
