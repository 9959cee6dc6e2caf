//! Fits the costs to timings.
//!
//! The estimates have two uses. Their size compares decompositions and paces the queue, so they should be near the
//! timings. Their order picks each kernel's schedule, so the one with the least estimate should be nearly the fastest.
//! The fit first minimises the error alone, and then the error plus the *regret*: how much slower the pick is,
//! among a kernel's schedules and among a problem's recipes.
//!
//! The model rounds to whole warps and waves, so it has no useful gradient. The search therefore moves one cost at a
//! time, keeps what helps, and shortens its steps when nothing does.

use std::fmt;
use std::ops::Range;

use kestrelfft_compiler::planner::{Outline, estimated_us};
use kestrelfft_compiler::target::{Costs, Target};

/// One kernel's schedules, each with its measured microseconds.
pub type Timings = Vec<(Outline, f64)>;

/// A GPU under one back end, and the kernels that were timed on it.
pub struct Survey {
    pub target: Target,
    pub kernels: Vec<Timings>,
    /// For each problem, the ways to run it: each as its kernels' places in the list.
    pub problems: Vec<Vec<Range<usize>>>,
}

/// A kernel that moves this much runs at the speed of memory at best, whatever the caches hold.
const BEYOND_CACHES_BYTES: f64 = 400e6;

impl Survey {
    /// The speed of the fastest kernel that is too large for any cache, if there is one.
    pub fn bytes_per_us(&self) -> Option<f64> {
        let sizes = self.kernels.iter().flatten().map(|(outline, us)| (outline.least_bytes(), us));
        sizes.filter(|(bytes, _)| *bytes >= BEYOND_CACHES_BYTES).map(|(bytes, us)| bytes / us).reduce(f64::max)
    }

    /// The problems whose places in the list `is_wanted` accepts.
    pub fn part(&self, is_wanted: impl Fn(usize) -> bool) -> Self {
        let mut kernels = Vec::new();
        let mut copy = |way: &Range<usize>| {
            kernels.extend_from_slice(&self.kernels[way.clone()]);
            kernels.len() - way.len()..kernels.len()
        };
        let wanted = self.problems.iter().enumerate().filter(|(place, _)| is_wanted(*place));
        let problems = wanted.map(|(_, ways)| ways.iter().map(&mut copy).collect()).collect();
        Self { target: self.target.clone(), kernels, problems }
    }
}

/// As parts of a cost's value. A cost of 0 moves as if it were `SMALL_COST`.
const STEPS: [f64; 5] = [0.3, 0.15, 0.07, 0.03, 0.015];
const SMALL_COST: f64 = 0.05;

/// A smaller gain is noise, and would let the costs that a survey says little about wander.
const LEAST_GAIN: f64 = 2e-4;

/// A pick that jumps between near ties would fit noise. So the fit sees a schedule as picked with odds that fall as
/// this power of its estimate: one that is estimated 1% slower has half the odds.
const SHARPNESS: i32 = 70;
const RECIPE_SHARPNESS: i32 = 30;

/// Means over the kernels, as parts of a time.
pub struct Quality {
    /// The root mean square of the logarithm of estimate over timing, weighted towards a kernel's fastest schedules.
    error: f64,
    regret: f64,
    smooth_regret: f64,
    /// The same two for whole problems, where the pick is also among decompositions and links.
    pub recipe_regret: f64,
    smooth_recipe_regret: f64,
}

impl Quality {
    pub fn of(Survey { target, kernels, problems }: &Survey, costs: Costs) -> Self {
        let mut target = target.clone();
        target.family.costs = costs;
        let (mut squares, mut picks) = (0.0, Vec::new());
        for timings in kernels {
            let pairs = Vec::from_iter(timings.iter().map(|(outline, us)| (estimated_us(outline, &target), *us)));
            let pick =
                Pick::among(&Vec::from_iter(pairs.iter().map(|&(estimate, us)| Pick::only(estimate, us))), SHARPNESS);
            squares +=
                mean(pairs.iter().map(|(estimate, us)| ((pick.fastest / us).powi(2), (estimate / us).ln().powi(2))));
            picks.push(pick);
        }
        let of_problem = |ways: &Vec<Range<usize>>| {
            let totals = ways.iter().map(|way| picks[way.clone()].iter().fold(Pick::only(0.0, 0.0), Pick::then));
            Pick::among(&Vec::from_iter(totals), RECIPE_SHARPNESS)
        };
        let [regret, smooth_regret] = regrets(&picks);
        let [recipe_regret, smooth_recipe_regret] = regrets(&Vec::from_iter(problems.iter().map(of_problem)));
        Self {
            error: (squares / kernels.len() as f64).sqrt(),
            regret,
            smooth_regret,
            recipe_regret,
            smooth_recipe_regret,
        }
    }
}

/// What the model makes of some choices: its least estimate, and the times of that choice, of one that it takes by its
/// odds, and of the fastest.
#[derive(Clone, Copy)]
struct Pick {
    estimate: f64,
    us: f64,
    smooth_us: f64,
    fastest: f64,
}

impl Pick {
    fn only(estimate: f64, us: f64) -> Self {
        Self { estimate, us, smooth_us: us, fastest: us }
    }

    fn among(choices: &[Self], sharpness: i32) -> Self {
        let least = *choices.iter().min_by(|a, b| a.estimate.total_cmp(&b.estimate)).expect("there is a choice");
        let odds = |choice: &Self| ((least.estimate / choice.estimate).powi(sharpness), choice.smooth_us);
        let fastest = choices.iter().map(|choice| choice.fastest).fold(f64::INFINITY, f64::min);
        Self { smooth_us: mean(choices.iter().map(odds)), fastest, ..least }
    }

    fn then(self, next: &Self) -> Self {
        let (estimate, us) = (self.estimate + next.estimate, self.us + next.us);
        Self { estimate, us, smooth_us: self.smooth_us + next.smooth_us, fastest: self.fastest + next.fastest }
    }
}

/// The plain one, and the smooth one.
fn regrets(picks: &[Pick]) -> [f64; 2] {
    let of = |us: fn(&Pick) -> f64| picks.iter().map(|pick| us(pick) / pick.fastest - 1.0).sum::<f64>();
    [of(|pick| pick.us), of(|pick| pick.smooth_us)].map(|sum| sum / picks.len().max(1) as f64)
}

impl fmt::Display for Quality {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [error, regret, of_recipes] = [self.error, self.regret, self.recipe_regret].map(|part| 100.0 * part);
        write!(out, "estimates are off by {error:.1}%, and the pick is {regret:.1}% slower than the fastest")?;
        write!(out, " ({of_recipes:.1}% for whole problems)")
    }
}

/// Of pairs of a weight and a value.
fn mean(weighted: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (weights, sum) =
        weighted.fold((0.0, 0.0), |(weights, sum), (weight, value)| (weights + weight, sum + weight * value));
    sum / weights
}

/// Moves the costs whose names begin with `prefix`, from those of the first survey's GPU. All surveys count alike.
pub fn fit(surveys: &[Survey], prefix: &str) -> Costs {
    let mut start = surveys[0].target.family.costs;
    let names = start.fields_mut().into_iter().map(|(name, _)| name);
    let fields = Vec::from_iter(names.enumerate().filter(|(_, name)| name.starts_with(prefix)).map(|(field, _)| field));
    let total = |costs: Costs, loss: fn(Quality) -> f64| surveys.iter().map(|one| loss(Quality::of(one, costs))).sum();
    let near = minimise(start, &fields, |costs| total(costs, |quality| quality.error));
    // A percent of regret is lost time, and a percent of error mostly is not.
    let loss = |quality: Quality| (quality.smooth_regret + quality.smooth_recipe_regret) / 2.0 + quality.error / 3.0;
    minimise(near, &fields, |costs| total(costs, loss))
}

fn minimise(mut best: Costs, fields: &[usize], loss: impl Fn(Costs) -> f64) -> Costs {
    let mut least = loss(best);
    for step in STEPS {
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for (field, step) in fields.iter().flat_map(|&field| [(field, step), (field, -step)]) {
                let moved = moved(best, field, step);
                let loss = loss(moved);
                if loss < least * (1.0 - LEAST_GAIN) {
                    (best, least, improved) = (moved, loss, true);
                }
            }
        }
    }
    best
}

/// Costs stay at or above 0, on which the planner's lower bounds rely, and keep the three digits that a table shows.
fn moved(mut costs: Costs, field: usize, step: f64) -> Costs {
    let (_, value) = costs.fields_mut().swap_remove(field);
    let exact = if *value == 0.0 { SMALL_COST * step.max(0.0) } else { *value * (1.0 + step) };
    *value = format!("{exact:.2e}").parse().expect("a number reads back");
    costs
}

#[cfg(test)]
mod tests {
    use kestrelfft_compiler::planner;
    use kestrelfft_compiler::target::Limits;

    use super::*;
    use crate::problem::parse_problem;

    #[test]
    fn the_costs_of_an_invented_gpu_are_found_again() {
        let limits = Limits { shared_bytes: 48 << 10, max_threads: 1024, processors: 40, ..Default::default() };
        let (start, mut invented) = (Target::new(&limits), Target::new(&limits));
        let costs = &mut invented.family.costs;
        (costs.launch_us, costs.cycles_per_turn, costs.store_per_run) = (6.0, 1.5, 0.3);
        let mut kernels = Vec::new();
        for text in ["c2c:f32:64", "c2c:f32:1000:batch=9000", "r2c:f32:4096:batch=999", "c2c:f32:900x700:batch=8"] {
            let problem = parse_problem(text).unwrap();
            let decomposition = &planner::decompositions(&problem, &start)[0];
            let passes = (0..).map(|pass| planner::outlines(&problem, decomposition, (pass, ""), &start));
            for listed in passes.take_while(|listed| !listed.is_empty()) {
                let some = listed.iter().step_by(listed.len().div_ceil(12));
                kernels.push(some.map(|(_, outline)| (outline.clone(), estimated_us(outline, &invented))).collect());
            }
        }
        let surveys = [Survey { target: start.clone(), kernels, problems: Vec::new() }];
        let [before, after] = [start.family.costs, fit(&surveys, "")].map(|costs| Quality::of(&surveys[0], costs));
        assert!(before.error > 0.3 && after.error < 0.03 && after.regret < 0.01, "{before}; then {after}");
        assert_eq!(Quality::of(&surveys[0], invented.family.costs).error, 0.0);

        let partly = fit(&surveys, "launch");
        assert!(partly.launch_us > 4.0);
        assert_eq!(Costs { launch_us: start.family.costs.launch_us, ..partly }, start.family.costs);
    }
}
