//! Lists plausible schedules for the legs of a link together, and keeps those that the cost model likes best.
//!
//! The legs must agree on their threads, on `split`, and on their lanes along the parcels. For each such agreement
//! every leg offers its few best schedules, and all ways to combine those are estimated.

use std::ops::RangeInclusive;

use super::cost;
use super::footprint::{Footprint, footprints};
use super::link_cost::{self, Outline};
use super::linking::{across, inbox_bytes};
use super::profile::Profile;
use super::radices::Radices;
use super::recipe::Lineup;
use super::schedule::{Lanes, Schedule};
use super::schedule_search::{exchanges, radix_options, regroupings, thread_counts, tile_points, tiles, with_threads};
use super::segment::Segment;
use crate::kernel::{Link, MOST_RELAYED_TILES};
use crate::problem::Slot;
use crate::target::Target;

/// Of the points that a thread holds, in words of their real parts.
const HELD_WORDS: RangeInclusive<u64> = 8..=40;

/// A cluster's workgroups wait for each other, so they pay only where each has few warps, and where a processor holds
/// several. With 16 workgroups that is 131,072 points of f32 on an H100.
const LEAST_CLUSTERED_WORDS: u64 = 16;
const LEAST_RESIDENT: f64 = 3.0;

/// Outside these, workgroups are too many to count their tiles cheaply, or too few to hide each other's waits.
const RELAY_THREADS: RangeInclusive<u32> = 96..=640;

/// As multiples of the bytes that the cache keeps.
const LAGS: [f64; 3] = [0.15, 0.3, 0.5];

/// How many schedules a leg offers for one agreement.
const OFFERS: usize = 2;

/// A cluster may leave this part of a leg's workgroups without points.
const MOST_IDLE: f64 = 0.25;

/// Lanes that are a multiple of this start at a sector.
const ALIGNED_LANES: u64 = 4;

struct Leg<'a> {
    segment: &'a Segment,
    sides: [Footprint; 2],
    options: Vec<Vec<Radices>>,
    /// Whether the load, and the store, go to device memory.
    is_stored: [bool; 2],
}

/// A link, with the tiles that each leg may have in it.
type Tiling = (Link, Vec<Vec<Lanes>>);

/// With their estimates in microseconds, best first. Only the kind of `link` matters. May be empty.
pub fn best(segments: &[Segment], link: Link, target: &Target, count: usize) -> Vec<(Lineup, f64)> {
    let is_relay = matches!(link, Link::Relay { .. });
    let leg = |(index, segment)| {
        let is_stored = [index == 0, index + 1 == segments.len()].map(|is_end| is_end || is_relay);
        Leg { segment, sides: footprints(segment), options: radix_options(segment, target), is_stored }
    };
    let legs = Vec::from_iter(segments.iter().enumerate().map(leg));
    let mut rated: Vec<(Lineup, f64)> = Vec::new();
    for (link, tiles) in
        if is_relay { relay_tilings(&legs, target) } else { cluster_tilings(&legs, across(segments), target) }
    {
        for threads in common_threads(&legs, &tiles, is_relay, target) {
            let offers = Vec::from_iter(legs.iter().zip(&tiles).map(|(leg, tiles)| leg.offers(tiles, threads, target)));
            for picks in [false, true].into_iter().flat_map(|split| combinations(&offers, usize::from(split))) {
                let (schedules, profiles) = picks.into_iter().cloned().unzip();
                let mut lineup = Lineup { schedules, link: Some(link) };
                let mut outline = Outline::of(segments, profiles, &lineup);
                for link in with_lags(link, &outline, target) {
                    (lineup.link, outline.link) = (Some(link), Some(link));
                    let time = link_cost::time(&outline, target);
                    let rank = rated.partition_point(|(_, better)| *better <= time);
                    if rank < count {
                        rated.insert(rank, (lineup.clone(), time));
                        rated.truncate(count);
                    }
                }
            }
        }
    }
    rated
}

/// Sorts each leg's usual tiles by their lanes along the parcels.
fn relay_tilings(legs: &[Leg], target: &Target) -> Vec<Tiling> {
    let usual = Vec::from_iter(legs.iter().map(|leg| tiles(leg.segment, &leg.sides, target)));
    let along = |lanes: &Lanes| Lanes::from_iter(legs[0].segment.parcel.iter().map(|&slot| lanes[slot]));
    let mut kinds = Vec::from_iter(usual[0].iter().map(along));
    kinds.sort_unstable();
    kinds.dedup();
    let tiling = |kind: Lanes| {
        let fits = |leg: &Leg, lanes: &Lanes| along(lanes) == kind && leg.tiles_per_parcel(lanes) <= MOST_RELAYED_TILES;
        let of_leg =
            |(leg, tiles): (&Leg, &Vec<Lanes>)| tiles.iter().filter(|lanes| fits(leg, lanes)).cloned().collect();
        (Link::Relay { lag: 0 }, legs.iter().zip(&usual).map(of_leg).collect())
    };
    kinds.into_iter().map(tiling).collect()
}

/// A cluster's size settles its tiles, but for their lanes along a parcel slot that is the fastest in memory.
fn cluster_tilings(legs: &[Leg], across: Option<Slot>, target: &Target) -> Vec<Tiling> {
    let (first, mut tilings) = (legs[0].segment, Vec::new());
    let mut widths =
        across.map_or(vec![1], |slot| [4, 8, 16, 32, 64].map(|lanes| first.most_lanes(slot).min(lanes)).into());
    widths.dedup();
    for (size, width) in
        (2..=target.family.largest_cluster).flat_map(|size| widths.iter().map(move |&width| (size, width)))
    {
        for multiple in [ALIGNED_LANES, 1] {
            let tile = |leg: &Leg| leg.share_of(size, multiple, across.map(|slot| (slot, width)), target);
            let Some(tiles) = legs.iter().map(tile).collect::<Option<Vec<_>>>() else { continue };
            let is_needed = legs.iter().zip(&tiles).any(|(leg, lanes)| leg.tiles_per_parcel(lanes) == size);
            let tiling = (Link::Cluster { size }, tiles.into_iter().map(|lanes| vec![lanes]).collect());
            tilings.extend(Some(tiling).filter(|tiling| is_needed && !tilings.contains(tiling)));
        }
    }
    tilings
}

/// Those that some leg would choose by itself, and that all can do with.
fn common_threads(legs: &[Leg], tiles: &[Vec<Lanes>], is_relay: bool, target: &Target) -> Vec<u32> {
    let mut counts = Vec::new();
    for (leg, lanes) in legs.iter().zip(tiles).flat_map(|(leg, tiles)| tiles.iter().map(move |lanes| (leg, lanes))) {
        let liked = thread_counts(leg.segment, lanes.clone(), &leg.options, target).into_iter().map(|of| of.threads);
        counts.extend(liked.filter(|&threads| leg.suits(lanes, threads)));
    }
    counts.sort_unstable();
    counts.dedup();
    counts.retain(|&threads| {
        let suits = |(leg, tiles): (&Leg, &Vec<Lanes>)| tiles.iter().any(|lanes| leg.suits(lanes, threads));
        (!is_relay || RELAY_THREADS.contains(&threads)) && legs.iter().zip(tiles).all(suits)
    });
    counts
}

/// Each way to take one offer of every leg.
fn combinations<T>(offers: &[[Vec<T>; 2]], kind: usize) -> Vec<Vec<&T>> {
    offers.iter().fold(vec![Vec::new()], |so_far, offers| {
        so_far.iter().flat_map(|picks| offers[kind].iter().map(move |offer| [&picks[..], &[offer]].concat())).collect()
    })
}

/// A relay's lags, as the workgroups in whose time the first leg writes so many bytes.
fn with_lags(link: Link, outline: &Outline, target: &Target) -> Vec<Link> {
    let Link::Relay { .. } = link else { return vec![link] };
    let per_byte = outline.legs.iter().map(|leg| leg.groups).sum::<f64>() / outline.legs[0].trips[1].bytes;
    let lag = |share: f64| ((share * target.cache_bytes() * per_byte) as u64).max(1).next_multiple_of(8);
    let mut links = Vec::from_iter(LAGS.map(|share| Link::Relay { lag: lag(share) }));
    links.dedup();
    links
}

impl Leg<'_> {
    /// The slots within a parcel that are shared out among tiles, with their lengths, slowest first.
    fn own_slots(&self) -> Vec<(Slot, u64)> {
        let side = &self.sides[usize::from(!self.is_stored[0])];
        let slots = side.order.iter().rev().filter(|slot| !self.segment.parcel.contains(slot));
        slots.filter_map(|&slot| Some((slot, self.segment.grid_len(slot)?))).collect()
    }

    fn tiles_per_parcel(&self, lanes: &Lanes) -> u64 {
        self.own_slots().into_iter().map(|(slot, len)| len.div_ceil(lanes[slot])).product()
    }

    /// The tile that cuts a parcel into at most `size` parts, slowest slot first. None if that leaves too many idle.
    fn share_of(&self, size: u64, multiple: u64, across: Option<(Slot, u64)>, target: &Target) -> Option<Lanes> {
        let (mut lanes, mut parts, mut filled) =
            (Lanes::from_elem(1, self.segment.dims.len()), size, 1.0 / size as f64);
        across.into_iter().for_each(|(slot, width)| lanes[slot] = width);
        for (slot, len) in self.own_slots() {
            let multiple = if across.is_none() && len > multiple * parts { multiple } else { 1 };
            lanes[slot] = len.div_ceil(parts).next_multiple_of(multiple).min(len);
            (parts, filled) = (parts / len.div_ceil(lanes[slot]), filled * len as f64 / lanes[slot] as f64);
        }
        let bytes = tile_points(self.segment, &lanes) * 2 * u64::from(self.segment.precision.real_bytes());
        let fits = target.resident_with(bytes as f64) >= LEAST_RESIDENT;
        (fits && filled >= 1.0 - MOST_IDLE).then_some(lanes)
    }

    fn suits(&self, lanes: &Lanes, threads: u32) -> bool {
        let words = tile_points(self.segment, lanes) * u64::from(self.segment.precision.real_bytes() / 4);
        let held = words.div_ceil(threads.into());
        HELD_WORDS.contains(&held) && (self.is_stored == [true; 2] || held >= LEAST_CLUSTERED_WORDS)
    }

    /// Its best schedules by themselves: those that do not split their exchanges, and those that do.
    fn offers(&self, tiles: &[Lanes], threads: u32, target: &Target) -> [Vec<(Schedule, Profile)>; 2] {
        let (segment, sides, mut rated) = (self.segment, &self.sides, Vec::new());
        let profile = |schedule: &Schedule| Profile::of(segment, sides, schedule, target);
        let is_clustered = self.is_stored != [true; 2];
        for lanes in tiles.iter().filter(|lanes| self.suits(lanes, threads)) {
            let inbox_bytes = if self.is_stored[0] { 0 } else { inbox_bytes(segment, lanes) };
            let plains = with_threads(segment, lanes, &self.options, threads, target);
            for schedule in plains.iter().flat_map(|plain| regroupings(plain, &profile(plain), target)) {
                if (0..2).any(|side| schedule.regroup[side] && !self.is_stored[side] && !schedule.radices.is_empty()) {
                    continue;
                }
                let half_bytes =
                    profile(&schedule).tile_bytes.max(inbox_bytes as f64 / 2.0).max(f64::from(is_clustered));
                for (split, shared_bytes) in exchanges(half_bytes, target) {
                    if !(is_clustered && split) && inbox_bytes <= shared_bytes.into() {
                        let schedule = Schedule { split, shared_bytes, ..schedule.clone() };
                        let profile = profile(&schedule);
                        rated.push((cost::time(&profile, target), schedule, profile));
                    }
                }
            }
        }
        rated.sort_by(|a, b| a.0.total_cmp(&b.0));
        [false, true].map(|split| {
            let of_kind = rated.iter().filter(|(_, schedule, _)| schedule.split == split);
            of_kind.take(OFFERS).map(|(_, schedule, profile)| (schedule.clone(), profile.clone())).collect()
        })
    }
}
