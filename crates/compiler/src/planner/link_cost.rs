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
use super::schedule::Schedule;
use super::segment::Segment;
use crate::kernel::Link;
use crate::problem::{INPUT, OUTPUT};
use crate::target::{Family, Target};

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
    cuts: Vec<Cut>,
}

/// What makes it hard for a cluster's sender to find a point's place.
#[derive(Clone, Copy, Debug)]
struct Cut {
    /// The lanes of the sender, and of the receiver, are no power of two.
    is_odd: [bool; 2],
    /// Some of their tiles stick out.
    is_ragged: bool,
}

impl Cut {
    fn new((legs, schedules): (&[Segment], &[Schedule])) -> Self {
        let sticks_out = |(leg, schedule): (&Segment, &Schedule)| {
            schedule
                .lanes
                .iter()
                .enumerate()
                .any(|(slot, &lanes)| leg.grid_len(slot).is_some_and(|len| len % lanes > 0))
        };
        let is_odd = [0, 1].map(|side| schedules[side].lanes.iter().any(|lanes| !lanes.is_power_of_two()));
        Self { is_odd, is_ragged: legs.iter().zip(schedules).any(sticks_out) }
    }
}

impl Outline {
    /// What it loads first and stores last.
    pub fn least_bytes(&self) -> f64 {
        self.legs[0].trips[0].bytes + self.legs[self.legs.len() - 1].trips[1].bytes
    }

    pub(super) fn new(legs: &[Segment], lineup: &Lineup, target: &Target) -> Self {
        let profile = |(leg, schedule)| Profile::of(leg, &footprints(leg), schedule, target);
        Self::of(legs, legs.iter().zip(&lineup.schedules).map(profile).collect(), lineup)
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
            cuts: legs.windows(2).zip(lineup.schedules.windows(2)).map(Cut::new).collect(),
        }
    }

    fn cuts(&self) -> f64 {
        self.cuts.len() as f64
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
    let (costs, cuts) = (&target.family.costs, outline.cuts());
    let Some(link) = outline.link else { return cost::time(&outline.legs[0], target) };
    let mut demands = Vec::from_iter(outline.legs.iter().map(|leg| Demand::new(leg, &target.family)));
    let (more_registers, chores) = match link {
        Link::Relay { .. } => (costs.link_relay_registers * cuts, cuts + 1.0),
        Link::Cluster { .. } => {
            add_sending(&mut demands, outline, &target.family);
            (costs.link_cluster_registers * cuts * cuts, 0.0)
        }
    };
    let linked = Linked { outline, demands, target, traffic: Traffic::new(outline, &target.family) };
    let total = |spread: f64| {
        let resident = linked.each().map(|(leg, of)| of.resident(leg, target, spread * (1.0 + more_registers)));
        let resident = resident.fold(f64::INFINITY, f64::min);
        match link {
            Link::Relay { lag } => linked.relay(lag as f64, resident),
            Link::Cluster { size } => linked.cluster(size as f64, resident),
        }
    };
    let running = [costs.fewer_registers, 1.0, costs.more_registers].map(total).iter().sum::<f64>() / 3.0;
    let code_length = linked.demands.iter().map(|demand| demand.code_length).sum::<f64>();
    let fetching =
        costs.code_length_share * code_length / (cuts + 1.0) + (code_length / costs.link_longest_code).powi(4);
    costs.launch_us + costs.link_chore_us * chores + running * (1.0 + fetching)
}

/// What a cluster's legs spend on their stores to inboxes.
fn add_sending(demands: &mut [Demand], outline: &Outline, family: &Family) {
    let costs = &family.costs;
    for ((demand, leg), cut) in demands.iter_mut().zip(&outline.legs).zip(&outline.cuts) {
        let Trip { accesses, sectors, used_bytes, .. } = leg.trips[1];
        let unused = (sectors - used_bytes / family.sector_bytes as f64).max(0.0);
        let per_access = costs.link_turns_per_sector * sectors
            + costs.link_turns_per_unused_sector * unused
            + costs.link_odd_turns * f64::from(cut.is_odd[0]);
        demand.turns += demand.warps * (accesses * per_access + costs.link_barrier_turns);
        demand.instructions += accesses
            * (costs.link_dividing_instructions * f64::from(cut.is_odd[1])
                + costs.link_ragged_instructions * f64::from(cut.is_ragged));
    }
}

/// Bytes, with what poor patterns of access add to them.
struct Traffic {
    /// Of the first load, the last store and the tables.
    ends: f64,
    /// With the middles too.
    all: f64,
    /// The part of that which the patterns add.
    excess: f64,
    /// What the ends lose because other parcels' parts of their lines move at another time.
    apart: f64,
}

impl Traffic {
    fn new(Outline { legs, is_across, .. }: &Outline, family: &Family) -> Self {
        let (costs, line_bytes, last) = (&family.costs, family.line_bytes as f64, legs.len() - 1);
        let moved = Vec::from_iter(legs.iter().map(|leg| moved_bytes(leg, family)));
        let (all, tables) = (moved.iter().flatten().sum::<f64>(), moved.iter().map(|of| of[2]).sum::<f64>());
        let apart = |trip: &Trip| {
            let (shortness, is_misaligned) = (line_bytes / trip.run, trip.alignment < trip.run.min(line_bytes / 2.0));
            let misaligned = costs.link_across_misaligned_run * f64::from(is_misaligned);
            trip.bytes * shortness * (costs.link_across_short_run * shortness + misaligned)
        };
        Self {
            ends: moved[0][0] + moved[last][1] + tables,
            all,
            excess: all - tables - legs.iter().flat_map(|leg| leg.trips).map(|trip| trip.bytes).sum::<f64>(),
            apart: f64::from(*is_across) * (apart(&legs[0].trips[0]) + apart(&legs[last].trips[1])),
        }
    }
}

struct Linked<'a> {
    outline: &'a Outline,
    demands: Vec<Demand>,
    traffic: Traffic,
    target: &'a Target,
}

impl Linked<'_> {
    fn each(&self) -> impl Iterator<Item = (&Profile, &Demand)> {
        self.outline.legs.iter().zip(&self.demands)
    }

    /// Microseconds, if `resident` workgroups fit a processor.
    fn relay(&self, lag: f64, resident: f64) -> f64 {
        let Self { outline, target, traffic: Traffic { ends, all, excess, apart }, .. } = *self;
        let (family, costs) = (&target.family, &target.family.costs);
        let (cuts, groups, at_once) = (outline.cuts(), outline.groups(), resident * target.processors);

        let waiting = outline.middle_bytes() * (groups / outline.parcels + lag.max(at_once)) / groups;
        let lost = 1.0 / (1.0 + (costs.link_cache_share * target.cache_bytes() / waiting).powi(3));
        let least = ends + costs.link_stale_byte * outline.stale_bytes;
        let memory = apart + least + lost * (all - least);
        let shortness = |trip: &Trip| trip.bytes * (family.line_bytes as f64 / trip.run - 1.0).max(0.0);
        let short: f64 = outline.legs.iter().flat_map(|leg| &leg.trips).map(shortness).sum();
        let cached = costs.link_cached_byte * (all + (costs.link_cached_excess - 1.0) * excess)
            + costs.link_cached_short_run * short;

        let busy: f64 = self.each().map(|(leg, demand)| leg.groups * demand.busy(leg, family)).sum();
        let latency = self.each().map(|(leg, demand)| leg.groups * demand.latency(leg, target)).sum::<f64>() / groups;
        let latency = (latency + costs.link_relay_cycles * 2.0 * cuts / (cuts + 1.0))
            * (1.0 + costs.link_waiting_share * (at_once / lag).powi(2));
        let cycles = soft_max([busy / target.processors, latency * (groups / at_once + cuts)], 3);
        soft_max([memory / target.bytes_per_us, cached / target.bytes_per_us, cycles / family.cycles_per_us], 3)
    }

    /// Likewise.
    fn cluster(&self, size: f64, resident: f64) -> f64 {
        let Self { outline, target, traffic: Traffic { ends, apart, .. }, .. } = *self;
        let (family, costs) = (&target.family, &target.family.costs);
        // A cluster lies within one neighbourhood of processors, which leaves some of their room unused.
        let clusters = (family.neighbourhood * resident / size).floor().max(1.0);
        let at_once = (clusters * target.processors / family.neighbourhood * costs.link_usable_share).floor().max(1.0);

        let busy: f64 = self.each().map(|(leg, demand)| demand.busy(leg, family)).sum();
        let barriers = size * (costs.link_member_cycles + costs.link_member_warp_cycles * self.demands[0].warps);
        let latency = self.each().map(|(leg, demand)| demand.latency(leg, target)).sum::<f64>()
            + outline.cuts() * (costs.link_cluster_cycles + barriers - costs.latency_cycles);
        let [per_processor, waves] = [outline.groups() / target.processors, outline.parcels / at_once].map(f64::ceil);
        let cycles = soft_max([per_processor * busy, waves * latency], 3);
        let memory = (ends + apart) * (1.0 + costs.link_cluster_byte);
        soft_max([memory / target.bytes_per_us, cycles / family.cycles_per_us], 3)
    }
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
    time(&Outline { legs, parcels, stale_bytes: outline.stale_bytes * times, ..outline.clone() }, target) / groups
}
