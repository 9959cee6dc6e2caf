//! Lists a segment's plausible schedules, and keeps those that the cost model likes best.
//!
//! The choices nest. For each tile (`tiles`) come a few thread counts with their radices (`thread_counts`). For each of
//! those come the ways to mend scattered accesses (`regroupings`), and for each of these the ways to exchange
//! (`exchanges`). The constants here only keep that list short; the cost model decides within it.

use smallvec::{SmallVec, smallvec};

use super::footprint::{Footprint, footprints};
use super::profile::Profile;
use super::radices::{Radices, factorisations, work_per_thread};
use super::schedule::{Lanes, Schedule, tiled};
use super::segment::Segment;
use super::{cost, map_search};
use crate::algorithm::Item;
use crate::format::Precision;
use crate::kernel::{Dim, Extents};
use crate::problem::Slot;
use crate::target::Target;

/// A tile with runs this long and this many points gains nothing from more lanes.
const AMPLE_RUN_BYTES: u64 = 256;
const AMPLE_POINTS: u64 = 4096;

/// Smaller tiles are tried only when there is too little work to fill the device.
const SMALL_POINTS: u64 = 512;

/// Up to this size, shared memory does not limit how many workgroups fit a processor.
const SMALL_EXCHANGE_BYTES: f64 = 6e3;

/// Thread counts compete within these classes of points per thread, which trade work against registers.
const CLASSES: [u64; 6] = [4, 8, 16, 24, 32, u64::MAX];

/// What a thread costs before any butterfly, in instructions.
const THREAD_WORK: f64 = 40.0;

/// A class keeps its second thread count only if that takes less than this multiple of the first one's work.
const RUNNER_UP_WORK: f64 = 1.15;

/// One transformed slot of a tile.
struct Transform {
    slot: Slot,
    /// In the tile, when the slot is transformed.
    points: u64,
    len: u64,
}

/// With their estimates in microseconds, best first. Never empty.
pub fn best(segment: &Segment, target: &Target, count: usize) -> Vec<(Schedule, f64)> {
    if segment.overlaps.is_some() {
        return map_search::best(segment, target, count);
    }
    let sides = footprints(segment);
    let options = radix_options(segment, target);
    let mut rated: Vec<(Schedule, f64)> = Vec::new();
    for lanes in tiles(segment, &sides, target) {
        for plain in thread_counts(segment, lanes, &options, target) {
            let profile = |schedule: &Schedule| Profile::of(segment, &sides, schedule, target);
            let plain_profile = profile(&plain);
            if rated.get(count - 1).is_some_and(|(_, to_beat)| cost::at_least(&plain_profile, target) >= *to_beat) {
                continue;
            }
            for regrouped in regroupings(&plain, &plain_profile, target) {
                let mut spec = regrouped.complete(segment, &sides, target);
                let split_bytes =
                    if regrouped == plain { plain_profile.tile_bytes } else { profile(&regrouped).tile_bytes };
                for (split, shared_bytes) in exchanges(split_bytes, target) {
                    (spec.split, spec.shared_bytes) = (split, shared_bytes);
                    let time = cost::time(&Profile::new(segment, &sides, &spec, target), target);
                    let rank = rated.partition_point(|(_, better)| *better <= time);
                    if rank < count {
                        rated.insert(rank, (Schedule { split, shared_bytes, ..regrouped.clone() }, time));
                        rated.truncate(count);
                    }
                }
            }
        }
    }
    rated
}

fn is_scarce(segment: &Segment, target: &Target) -> bool {
    segment.points < target.processors * 4.0 * AMPLE_POINTS as f64
}

/// A point in f64 is a whole vector already.
fn wants_bundles(segment: &Segment, target: &Target) -> bool {
    target.family.wants_vectors() && segment.precision != Precision::F64
}

/// For each of the segment's transforms.
pub fn radix_options(segment: &Segment, target: &Target) -> Vec<Vec<Radices>> {
    // Both want few points for each thread, and so small radices.
    let extra_stages = 1 + usize::from(is_scarce(segment, target) || segment.formulas().any(|of| of.is_long()));
    let lens = transforms(segment, &smallvec![1; segment.dims.len()]).0;
    let options = |transform: &Transform| {
        let mut options = factorisations(transform.len, extra_stages);
        // With the largest in the middle, a thread has several butterflies beside memory, which can be bundled.
        let inward = options.iter().filter(|of| wants_bundles(segment, target) && of.len() > 2 && of[0] > of[1]);
        options.extend(Vec::from_iter(inward.map(|of| [&[of[1], of[0]], &of[2..]].concat().into())));
        options
    };
    lens.iter().map(options).collect()
}

/// The most points that a tile transforms.
pub fn tile_points(segment: &Segment, lanes: &Lanes) -> u64 {
    transforms(segment, lanes).2
}

/// For a given number of threads: the cheapest radices in the first two classes of points per thread that have any.
pub fn with_threads(
    segment: &Segment,
    lanes: &Lanes,
    options: &[Vec<Radices>],
    threads: u32,
    target: &Target,
) -> Vec<Schedule> {
    let (transforms, _, points) = transforms(segment, lanes);
    let in_class = |&cap: &u64| {
        let cheapest = |(transform, options): (&Transform, &Vec<Radices>)| {
            let rated =
                options.iter().map(|radices| (work_per_thread(radices, transform.points, threads.into()), radices));
            let fitting = rated.filter(|((_, held), _)| *held <= cap);
            fitting.min_by(|a, b| a.0.0.total_cmp(&b.0.0)).map(|(_, radices)| (transform.slot, radices.clone()))
        };
        let radices = transforms.iter().zip(options).map(cheapest).collect::<Option<_>>()?;
        Some(Schedule::plain(lanes.clone(), threads, radices, target))
    };
    let classes = CLASSES.iter().filter(|&&cap| points.div_ceil(threads.into()) <= cap);
    let mut schedules = Vec::from_iter(classes.filter_map(in_class).take(2));
    schedules.dedup();
    schedules
}

/// The schedule itself, and if its accesses are scattered, ways to mend that.
pub fn regroupings(plain: &Schedule, profile: &Profile, target: &Target) -> Vec<Schedule> {
    let mut schedules = vec![plain.clone()];
    if profile.is_uncoalesced(0, target)
        && plain.radices.first().is_some_and(|(_, radices)| radices.first() != radices.last())
    {
        // A smaller first radix puts more threads side by side.
        schedules.push(plain.clone());
        schedules[1].radices[0].1.reverse();
    }
    for side in (0..2).filter(|&side| profile.is_uncoalesced(side, target) && !plain.regroup[side]) {
        let plain_so_far = schedules.len();
        schedules.extend_from_within(..);
        schedules[plain_so_far..].iter_mut().for_each(|schedule| schedule.regroup[side] = true);
    }
    schedules
}

/// Whether to split, and the limit on shared memory, for a tile whose real parts take `split_bytes`.
pub fn exchanges(split_bytes: f64, target: &Target) -> SmallVec<[(bool, u32); 3]> {
    // Slices need more room, since they cannot be cut just anywhere.
    let room = target.family.padding_room;
    let slice_bytes = split_bytes / (split_bytes / f64::from(target.shared_bytes)).ceil().max(1.0);
    let mut exchanges: SmallVec<_> = smallvec![(true, target.snug_shared_bytes(room * slice_bytes))];
    if slice_bytes > SMALL_EXCHANGE_BYTES {
        exchanges.push((true, target.snug_shared_bytes((room + 0.05) / 2.0 * slice_bytes)));
    }
    if split_bytes > 0.0 && 2.0 * split_bytes <= f64::from(target.shared_bytes) {
        exchanges.push((false, target.snug_shared_bytes(2.0 * room * split_bytes)));
    }
    exchanges.dedup();
    exchanges
}

/// Doubles the lanes again and again, each time on the side whose runs in memory are shorter.
pub fn tiles(segment: &Segment, sides: &[Footprint; 2], target: &Target) -> Vec<Lanes> {
    let limit = |slot: Slot| {
        let len = segment.most_lanes(slot);
        if matches!(segment.dims[slot], Dim::Open { .. }) { len.next_power_of_two() } else { len }
    };
    let mut lanes = Lanes::from_iter((0..segment.dims.len()).map(|slot| segment.fixed_lanes(slot).unwrap_or(1)));
    let mut tiles = Vec::new();
    loop {
        let (_, extents, points) = transforms(segment, &lanes);
        if points > target.max_tile(segment.precision) && !tiles.is_empty() {
            break;
        }
        if points <= if is_scarce(segment, target) { 32 } else { SMALL_POINTS } {
            tiles.clear();
        }
        tiles.push(lanes.clone());
        let runs = [sides[0].run(&extents[0].0), sides[1].run(&extents[1].0)];
        let needier = &sides[usize::from(runs[1] < runs[0])];
        let Some(&slot) = needier.order.iter().find(|&&slot| lanes[slot] < limit(slot)) else { break };
        if points >= AMPLE_POINTS
            && (runs[0].min(runs[1]) >= AMPLE_RUN_BYTES || lanes[slot] * needier.strides[slot] > AMPLE_RUN_BYTES)
        {
            break;
        }
        // Few tiles to a slot: even ones, though misaligned, may beat a last one that is mostly empty.
        let even = limit(slot).div_ceil(limit(slot).div_ceil(lanes[slot]));
        if even < lanes[slot] && lanes[slot] >= 8 {
            tiles.push(
                lanes.iter().enumerate().map(|(other, &lanes)| if other == slot { even } else { lanes }).collect(),
            );
        }
        lanes[slot] = (2 * lanes[slot]).min(limit(slot));
    }
    tiles
}

/// The tile's transforms, its extents at the load and at the store, and the most points that it transforms.
fn transforms(segment: &Segment, lanes: &Lanes) -> (Vec<Transform>, [Extents; 2], u64) {
    let dims = tiled(segment, lanes);
    let first = Extents::new(&dims);
    let (mut extents, mut transforms) = (first.clone(), Vec::<Transform>::new());
    for item in &segment.items {
        item.resize(&mut extents, &dims);
        if let Item::Dft { slot, .. } | Item::Rader { slot, .. } = *item
            && transforms.iter().all(|known| known.slot != slot)
        {
            let len = extents.0[slot] - u64::from(matches!(item, Item::Rader { .. }));
            transforms.push(Transform { slot, points: extents.lines(slot) * len, len });
        }
    }
    let points = transforms.iter().map(|transform| transform.points).max().unwrap_or(first.points());
    (transforms, [first, extents], points)
}

/// For each class of points per thread, the thread counts and radices that waste least.
pub fn thread_counts(segment: &Segment, lanes: Lanes, options: &[Vec<Radices>], target: &Target) -> Vec<Schedule> {
    let mut schedules = least_wasteful(segment, &lanes, options, false, target);
    if wants_bundles(segment, target) {
        let mut bundled = least_wasteful(segment, &lanes, options, true, target);
        bundled.retain(|schedule| !schedules.contains(schedule));
        schedules.extend(bundled);
    }
    schedules
}

/// With `in_pairs`, only those whose threads have an even number of butterflies in the first stage and in the last.
fn least_wasteful(
    segment: &Segment,
    lanes: &Lanes,
    options: &[Vec<Radices>],
    in_pairs: bool,
    target: &Target,
) -> Vec<Schedule> {
    let (transforms, _, points) = transforms(segment, lanes);
    let (subgroup, max_threads) = (u64::from(target.subgroup), u64::from(target.max_threads));
    let most = points.div_ceil(2).next_multiple_of(subgroup).min(max_threads);
    let least = points.div_ceil(target.family.max_points).next_multiple_of(subgroup).min(most);
    let mut found: Vec<(usize, f64, Schedule)> = Vec::new();
    for threads in (least..=most).step_by(subgroup as usize) {
        let mut previous = None;
        let rate = |(position, (transform, options)): (usize, (&Transform, &Vec<Radices>))| {
            let is_odd = |radix: &u64| (transform.points / radix).div_ceil(threads) % 2 == 1;
            let is_wanted = |of: &&Radices| {
                let ends =
                    [of.first().filter(|_| position == 0), of.last().filter(|_| position + 1 == transforms.len())];
                !(in_pairs && ends.into_iter().flatten().any(is_odd))
            };
            let work = |radices: &Radices| work_per_thread(radices, transform.points, threads);
            Vec::from_iter(options.iter().map(|radices| Some(radices).filter(is_wanted).map(work)))
        };
        let works: SmallVec<[_; 4]> = transforms.iter().zip(options).enumerate().map(rate).collect();
        for (class, &cap) in CLASSES.iter().enumerate() {
            let cheapest = |works: &Vec<Option<(f64, u64)>>| {
                let fitting =
                    |(index, work): (usize, &Option<(f64, u64)>)| work.filter(|of| of.1 <= cap).map(|of| (index, of.0));
                works.iter().enumerate().filter_map(fitting).min_by(|a, b| a.1.total_cmp(&b.1))
            };
            let Some(picks) = works.iter().map(cheapest).collect::<Option<SmallVec<[_; 4]>>>() else { continue };
            if points.div_ceil(threads) > cap
                || previous.replace(picks.clone()).is_some_and(|previous| previous == picks)
            {
                continue;
            }
            // With a subgroup fewer doing the same rounds, that subgroup is idle.
            let fewer = (threads - subgroup).max(1);
            let needs_all = |((transform, options), &(index, work)): ((&Transform, &Vec<Radices>), &(usize, f64))| {
                work_per_thread(&options[index], transform.points, fewer).0 > work
            };
            if threads > least && !transforms.is_empty() && !transforms.iter().zip(options).zip(&picks).any(needs_all) {
                continue;
            }
            let work = (picks.iter().map(|(_, work)| work).sum::<f64>() + THREAD_WORK) * threads as f64;
            let radices = transforms
                .iter()
                .zip(options)
                .zip(picks)
                .map(|((transform, options), (index, _))| (transform.slot, options[index].clone()));
            found.push((class, work, Schedule::plain(lanes.clone(), threads as u32, radices.collect(), target)));
        }
    }
    found.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    found
        .chunk_by(|a, b| a.0 == b.0)
        .flat_map(|class| class.iter().take(2).filter(|other| other.1 < RUNNER_UP_WORK * class[0].1))
        .map(|(_, _, schedule)| schedule.clone())
        .collect()
}
