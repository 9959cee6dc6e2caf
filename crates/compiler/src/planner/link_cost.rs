//! Estimates the time of a dispatch whose passes may be linked. The limits are those of `cost`, summed over the legs.
//!
//! - A *relay* spares memory the trips of its middles, as far as the cache keeps them. But they still travel to the
//!   cache and back, which is a limit of its own, and all legs get the registers and shared memory of the greediest.
//! - A *cluster* spares those trips altogether. But a workgroup's latency is that of all legs in a row.

use super::cost::{self, Demand, moved_bytes, soft_max};
use super::footprint::footprints;
use super::linking::{across, inbox_bytes};
use super::profile::{Profile, Trip};
use super::recipe::Lineup;
use super::segment::Segment;
use crate::kernel::Link;
use crate::problem::{INPUT, OUTPUT};
use crate::target::Target;

/// What the cost model counts of a dispatch.
#[derive(Clone, Debug)]
pub struct Outline {
    pub(super) legs: Vec<Profile>,
    pub(super) link: Option<Link>,
    pub(super) parcels: f64,
    /// Of the middles that no later leg overwrites.
    pub(super) stale_bytes: f64,
    /// Parcels lie side by side in memory, as columns do.
    is_across: bool,
}

impl Outline {
    pub(super) fn new(legs: &[Segment], lineup: &Lineup, target: &Target) -> Self {
        let profiles = legs.iter().zip(&lineup.schedules).map(|(leg, schedule)| {
            let sides = footprints(leg);
            Profile::new(leg, &sides, &schedule.complete(leg, &sides, target), target)
        });
        Self::of(legs, profiles.collect(), lineup)
    }

    pub(super) fn of(legs: &[Segment], mut profiles: Vec<Profile>, lineup: &Lineup) -> Self {
        // All legs have as much shared memory as the greediest.
        let is_cluster = matches!(lineup.link, Some(Link::Cluster { .. }));
        let inboxes = legs.iter().zip(&lineup.schedules).skip(1).filter(|_| is_cluster);
        let inboxes = inboxes.map(|(leg, schedule)| inbox_bytes(leg, &schedule.lanes) as f64);
        let shared_bytes = profiles.iter().map(|leg| leg.shared_bytes).chain(inboxes).fold(0.0, f64::max);
        profiles.iter_mut().for_each(|leg| leg.shared_bytes = shared_bytes);
        let tiles =
            |&slot: &usize| legs[0].grid_len(slot).unwrap_or(1).div_ceil(lineup.schedules[0].lanes[slot]) as f64;
        Self {
            legs: profiles,
            link: lineup.link,
            parcels: legs[0].parcel.iter().map(tiles).product(),
            stale_bytes: stale_bytes(legs),
            is_across: legs.len() > 1 && across(legs).is_some(),
        }
    }

    fn groups(&self) -> f64 {
        match self.link {
            Some(Link::Cluster { size }) => self.parcels * size as f64,
            _ => self.legs.iter().map(|leg| leg.groups).sum(),
        }
    }

    fn middle_bytes(&self) -> f64 {
        self.legs[1..].iter().map(|leg| leg.trips[0].bytes).sum()
    }
}

fn stale_bytes(legs: &[Segment]) -> f64 {
    let is_stale = |&leg: &usize| legs[leg..].iter().all(|later| later.places[OUTPUT] != legs[leg].places[INPUT]);
    (1..legs.len()).filter(is_stale).map(|leg| legs[leg].bytes[0]).sum()
}

/// No schedules of the legs are estimated to be faster.
pub fn floor(legs: &[Segment], link: Link, target: &Target) -> f64 {
    let (costs, ends) = (&target.family.costs, legs[0].bytes[0] + legs[legs.len() - 1].bytes[1]);
    let all: f64 = legs.iter().flat_map(|leg| leg.bytes).sum();
    let (chores, bytes) = match link {
        Link::Relay { .. } => {
            (legs.len(), soft_max([ends + costs.link_stale_byte * stale_bytes(legs), costs.link_cached_byte * all], 3))
        }
        Link::Cluster { .. } => (0, ends * (1.0 + costs.link_cluster_byte)),
    };
    costs.launch_us + costs.link_chore_us * chores as f64 + bytes / target.bytes_per_us
}

/// In microseconds.
pub fn time(outline: &Outline, target: &Target) -> f64 {
    let (family, costs, legs) = (&target.family, &target.family.costs, &outline.legs);
    let Some(link) = outline.link else { return cost::time(&legs[0], target) };
    let moved = Vec::from_iter(legs.iter().map(|leg| moved_bytes(leg, family)));
    let excess = |leg: usize, side: usize| moved[leg][side] - legs[leg].trips[side].bytes;
    let split = |trip: &Trip| {
        let is_misaligned = trip.alignment < trip.run.min(family.line_bytes as f64 / 2.0);
        let shortness = family.line_bytes as f64 / trip.run;
        trip.bytes
            * (costs.link_across_short_run * shortness * shortness
                + costs.link_across_misaligned_run * shortness * f64::from(is_misaligned))
    };
    let apart = f64::from(outline.is_across) * (split(&legs[0].trips[0]) + split(&legs[legs.len() - 1].trips[1]));
    let ends = moved[0][0] + moved[legs.len() - 1][1] + moved.iter().map(|[.., others]| others).sum::<f64>() + apart;
    let (cuts, groups) = (legs.len() as f64 - 1.0, outline.groups());
    let mut demands = Vec::from_iter(legs.iter().map(|leg| Demand::new(leg, family)));
    if let Link::Cluster { .. } = link {
        for (demand, pair) in demands.iter_mut().zip(legs.windows(2)) {
            let (Trip { accesses, sectors, used_bytes, .. }, tile) =
                (pair[0].trips[1], pair[1].trips[0].bytes / pair[1].groups);
            let unused = (sectors - used_bytes / family.sector_bytes as f64).max(0.0);
            demand.turns += demand.warps
                * accesses
                * (costs.link_turns_per_sector * sectors + costs.link_turns_per_unused_sector * unused);
            demand.instructions +=
                costs.link_dividing_instructions * accesses * f64::from(!(tile as u64).is_power_of_two());
        }
    }
    let each = || legs.iter().zip(&demands);
    let in_us = |cycles: f64| cycles / family.cycles_per_us;

    let total = |spread: f64| {
        let spread = spread
            * (1.0
                + cuts
                    * if let Link::Relay { .. } = link {
                        costs.link_relay_registers
                    } else {
                        costs.link_cluster_registers * cuts
                    });
        let resident = each().map(|(leg, demand)| demand.resident(leg, target, spread)).fold(f64::INFINITY, f64::min);
        match link {
            Link::Relay { lag } => {
                let (all, at_once) = (moved.iter().flatten().sum::<f64>(), resident * target.processors);
                let round = groups / outline.parcels;
                let waiting = outline.middle_bytes() * (round + (lag as f64).max(at_once)) / groups;
                let lost = 1.0 / (1.0 + (costs.link_cache_share * target.cache_bytes() / waiting).powi(3));
                let stale = costs.link_stale_byte * outline.stale_bytes;
                let memory = ends + stale + lost * (all + apart - ends - stale);
                let busy: f64 = each().map(|(leg, demand)| leg.groups * demand.busy(leg, family)).sum();
                let cycles: f64 = each().map(|(leg, demand)| leg.groups * demand.latency(leg, target)).sum();
                let cycles = (cycles / groups + costs.link_relay_cycles * 2.0 * cuts / (cuts + 1.0))
                    * (1.0 + costs.link_waiting_share * (at_once / lag as f64).powi(2));
                let excess: f64 = (0..legs.len()).map(|leg| excess(leg, 0) + excess(leg, 1)).sum();
                let cached = costs.link_cached_byte * (all + (costs.link_cached_excess - 1.0) * excess);
                let limits = [memory, cached].map(|bytes| bytes / target.bytes_per_us);
                soft_max(
                    [limits[0], limits[1], in_us(busy / target.processors), in_us(cycles * (groups / at_once + cuts))],
                    3,
                )
            }
            Link::Cluster { size } => {
                // A cluster lies within one neighbourhood of processors, which leaves some of their room unused.
                let clusters = (family.neighbourhood * resident / size as f64).floor().max(1.0);
                let at_once =
                    (clusters * target.processors / family.neighbourhood * costs.link_usable_share).floor().max(1.0);
                let per_processor = (groups / target.processors).ceil();
                let busy: f64 = each().map(|(leg, demand)| demand.busy(leg, family)).sum();
                let cycles = each().map(|(leg, demand)| demand.latency(leg, target)).sum::<f64>()
                    + cuts
                        * (costs.link_cluster_cycles + costs.link_member_cycles * size as f64 - costs.latency_cycles);
                let memory = ends * (1.0 + costs.link_cluster_byte) / target.bytes_per_us;
                soft_max([memory, in_us(per_processor * busy), in_us((outline.parcels / at_once).ceil() * cycles)], 3)
            }
        }
    };
    let totals = [costs.fewer_registers, 1.0, costs.more_registers].map(total);
    let code_length = demands.iter().map(|demand| demand.code_length).sum::<f64>() / (cuts + 1.0);
    let chores = if let Link::Relay { .. } = link { costs.link_chore_us * (cuts + 1.0) } else { 0.0 };
    costs.launch_us + chores + totals.iter().sum::<f64>() / 3.0 * (1.0 + costs.code_length_share * code_length)
}

/// What each workgroup adds to the time of a dispatch that is large enough to keep every processor busy.
pub fn time_per_group(outline: &Outline, target: &Target) -> f64 {
    let groups = 1024.0 * target.processors;
    let times = groups / outline.groups();
    let enlarged = |leg: &Profile| Profile {
        groups: leg.groups * times,
        trips: leg.trips.map(|trip| Trip { bytes: trip.bytes * times, ..trip }),
        middle_bytes: leg.middle_bytes * times,
        ..leg.clone()
    };
    let (legs, parcels) = (outline.legs.iter().map(enlarged).collect(), outline.parcels * times);
    time(&Outline { legs, parcels, stale_bytes: outline.stale_bytes * times, ..*outline }, target) / groups
}
