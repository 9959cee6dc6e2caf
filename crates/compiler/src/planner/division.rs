//! The ways to divide a decomposition's kernels among dispatches, by linking neighbours.

use std::ops::Range;

use super::footprint::footprints;
use super::linking::has_inbox;
use super::passes::module;
use super::recipe::Lineup;
use super::segment::Segment;
use super::stations::Stations;
use super::{cost, link_cost, link_search, schedule_search};
use crate::kernel::{Link, compile};
use crate::target::{Spills, Target};

/// Each leg adds to the time that a module takes to compile.
const MOST_LEGS: usize = 3;

/// Beside the one without links.
const MOST_DIVISIONS: usize = 6;

/// The part by which a kernel that only just fits counts as slower, since it may spill. That grows from 0 where doubt
/// begins, and on past the limit. So such a kernel is picked to save a pass, and seldom else.
const FULL_KERNEL_SHARE: f64 = 0.3;

/// These stand for their kinds.
const LINKS: [Link; 2] = [Link::Cluster { size: 0 }, Link::Relay { lag: 0 }];

/// What one dispatch is to compute.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub legs: Vec<Segment>,
    link: Option<Link>,
}

impl Part {
    /// None if the kernels cannot be linked so, or could gain nothing by it.
    fn new(stations: &Stations, span: Range<usize>, link: Option<Link>, target: &Target) -> Option<Self> {
        let legs = stations.merged(span.clone()).filter(|legs| (legs.len() > 1) == link.is_some())?;
        let is_possible = link.is_none_or(|kind| {
            let (family, first) = (&target.family, &legs[0]);
            let middle = legs[1..].iter().map(|leg| leg.bytes[0]).fold(0.0, f64::max);
            let parcel = middle / first.parcel.iter().filter_map(|&slot| first.grid_len(slot)).product::<u64>() as f64;
            let fits = match kind {
                Link::Relay { .. } => family.makes_progress && (2.0 * parcel..middle).contains(&target.cache_bytes()),
                Link::Cluster { .. } => {
                    let room = (family.largest_cluster * u64::from(target.shared_bytes)) as f64;
                    family.largest_cluster > 1 && parcel <= room && legs[1..].iter().all(has_inbox)
                }
            };
            fits && stations.allow_link(span, &first.parcel, matches!(kind, Link::Relay { .. }))
        });
        is_possible.then_some(Self { legs, link })
    }

    /// The one from kernel `start` on that has lineups of the kind which prints as `lineup`.
    pub fn named(stations: &Stations, start: usize, lineup: &str, target: &Target) -> Option<Self> {
        let link = LINKS.into_iter().find(|link| lineup.starts_with(link.to_string().trim_end_matches('0')));
        let legs = Some(lineup.split('>').count()).filter(|&legs| legs <= MOST_LEGS)?;
        Self::new(stations, start..start + legs, link, target)
    }

    /// None of its lineups is estimated to be faster.
    pub fn floor(&self, target: &Target) -> f64 {
        self.link.map_or_else(|| cost::floor(&self.legs[0], target), |link| link_cost::floor(&self.legs, link, target))
    }

    /// With their estimates in microseconds, best first. Empty only for a link.
    pub fn best(&self, target: &Target, count: usize) -> Vec<(Lineup, f64)> {
        let Some(link) = self.link else {
            let schedules = schedule_search::best(&self.legs[0], target, count);
            return schedules.into_iter().map(|(schedule, time)| (schedule.into(), time)).collect();
        };
        link_search::best(&self.legs, link, target, count)
    }

    /// Likewise, but minding spills if the target does. No kernel has more than `fullest` times the live registers that
    /// fit. May be empty.
    pub fn best_that_fit(&self, target: &Target, count: usize, fullest: f64) -> Vec<(Lineup, f64)> {
        if target.family.spills == Spills::Priced {
            return self.best(target, count);
        }
        let (mut fitting, mut tried) = (Vec::<(Lineup, f64)>::new(), 0);
        // The best usually fit, and listing all takes much longer.
        for breadth in [count, usize::MAX] {
            for (lineup, time) in self.best(target, breadth).into_iter().skip(std::mem::replace(&mut tried, breadth)) {
                if let Some(fullness) = self.fullness(&lineup, target, fullest) {
                    let doubt = (1.0 - (1.0 - fullness) / target.family.doubtful_share).max(0.0);
                    let charged = time * (1.0 + FULL_KERNEL_SHARE * doubt);
                    fitting.insert(fitting.partition_point(|(_, better)| *better <= charged), (lineup, charged));
                    fitting.truncate(count);
                }
                if fitting.get(count - 1).is_some_and(|(_, last)| *last <= time) {
                    return fitting;
                }
            }
        }
        fitting
    }

    /// The live registers of a lineup's fullest kernel, over those that fit. None if that is above `fullest`.
    fn fullness(&self, lineup: &Lineup, target: &Target, fullest: f64) -> Option<f64> {
        self.legs.iter().zip(&lineup.schedules).try_fold(0.0, |so_far: f64, (leg, schedule)| {
            let (spec, most) = (schedule.complete(leg, &footprints(leg), target), target.most_live(schedule.threads));
            let part = |registers: f64| Some(registers / f64::from(most.max(1))).filter(|&part| part <= fullest);
            // That is known without generating the kernel.
            part(spec.held_words() as f64)?;
            Some(so_far.max(part(compile(&module(vec![spec], target)).live_registers().into())?))
        })
    }
}

/// The one without links comes first, and then those with the least floors.
pub fn list(stations: &Stations, target: &Target) -> Vec<Vec<Part>> {
    let floor = |parts: &Vec<Part>| parts.iter().map(|part| part.floor(target)).sum::<f64>();
    // For each number of kernels, the divisions of so many.
    let mut known: Vec<Vec<Vec<Part>>> = vec![vec![Vec::new()]];
    for end in 1..=stations.segments.len() {
        let linked = (end.saturating_sub(MOST_LEGS)..end - 1).flat_map(|start| LINKS.map(|link| (start, Some(link))));
        let mut divisions = Vec::new();
        for (start, link) in [(end - 1, None)].into_iter().chain(linked) {
            let Some(part) = Part::new(stations, start..end, link, target) else { continue };
            divisions.extend(known[start].iter().map(|earlier| [&earlier[..], std::slice::from_ref(&part)].concat()));
        }
        divisions[1..].sort_by(|a, b| floor(a).total_cmp(&floor(b)));
        divisions.truncate(1 + MOST_DIVISIONS);
        known.push(divisions);
    }
    known.pop().expect("there is a list for each number")
}
