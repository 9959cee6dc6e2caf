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

/// A kernel that may spill a few registers counts as this much slower. So it is picked to save a pass, and seldom else.
const DOUBTFUL_TIME: f64 = 1.15;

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

    /// Likewise, but without those that would spill where the target minds that. May be empty.
    pub fn best_that_fit(&self, target: &Target, count: usize) -> Vec<(Lineup, f64)> {
        if target.family.spills == Spills::Priced {
            return self.best(target, count);
        }
        let (mut fitting, mut tried) = (Vec::<(Lineup, f64)>::new(), 0);
        // The best usually fit, and listing all takes much longer.
        for breadth in [count, usize::MAX] {
            for (lineup, time) in self.best(target, breadth).into_iter().skip(std::mem::replace(&mut tried, breadth)) {
                if let Some(charged) = self.surcharge(&lineup, target).map(|factor| factor * time) {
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

    /// What a lineup's time is multiplied by for the risk that it spills. None if it would.
    fn surcharge(&self, lineup: &Lineup, target: &Target) -> Option<f64> {
        let mut fullest: f64 = 0.0;
        for (leg, schedule) in self.legs.iter().zip(&lineup.schedules) {
            let (spec, most) = (schedule.complete(leg, &footprints(leg), target), target.most_live(schedule.threads));
            (spec.held_words() <= most.into()).then_some(())?;
            let live = Some(compile(&module(vec![spec], target)).live_registers()).filter(|&live| live <= most)?;
            fullest = fullest.max(f64::from(live) / f64::from(most));
        }
        Some(if fullest > 1.0 - target.family.doubtful_share { DOUBTFUL_TIME } else { 1.0 })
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
