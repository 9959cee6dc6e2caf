//! Combines the axes' methods, and the choices of where kernels end.

use super::methods::{Methods, Route};
use crate::algorithm::{Decomposition, Method, core};
use crate::numbers::divisors;
use crate::problem::{INPUT, Kind, OUTPUT, Operation, Problem, Role, Slot};
use crate::target::Target;

/// A shorter axis gains nothing from a second kernel, even with the device nearly idle.
const SHORTEST_SPLIT: u64 = 1024;

/// Columns may gain sooner where the two kernels can be linked, since shorter ones leave room for more lanes.
const SHORTEST_SPLIT_COLUMN: u64 = 400;

/// About as many points as a workgroup takes at a time.
const USUAL_TILE: u64 = 4096;

/// Beyond this, adding up more frames in a workgroup saves little traffic.
const MOST_MERGED: u64 = 32;

/// lavapipe leaves a loop after 65,535 laps, and says nothing.
pub const MOST_LAPS: u64 = 1 << 15;

/// Fewest kernels first. One axis at a time departs from its first route.
pub fn list(problem: &Problem, target: &Target) -> Vec<Decomposition> {
    let (slots, max_tile) = (problem.transformed(), target.max_tile(problem.working));
    let mut methods = Methods::new(target, problem.working);
    let mut routes: Vec<Vec<Route>> = Vec::new();
    for &slot in &slots {
        let before = routes.last().and_then(|routes| routes.first()?.tiles.last().copied());
        routes.push(routes_for(problem, slot, &mut methods, before.map(|before| max_tile / before), target));
    }
    let Some(usual) = routes.iter().map(|routes| routes.first()).collect::<Option<Vec<_>>>() else { return Vec::new() };
    let mut choices = vec![usual.clone()];
    for (position, routes) in routes.iter().enumerate() {
        choices.extend(routes[1..].iter().map(|route| [&usual[..position], &[route], &usual[position + 1..]].concat()));
    }
    let mut decompositions = Vec::new();
    for choice in choices {
        for joined in (0..1 << slots.len().max(1)).step_by(2) {
            let methods = choice.iter().map(|route| route.method.clone()).collect();
            let decomposition = Decomposition { methods, joined, shares: 1, merged: 1 };
            decompositions
                .extend(tiles(problem, &slots, &choice, joined, max_tile).map(|tiles| (tiles, decomposition)));
        }
    }
    decompositions.sort_by_key(|(tiles, _)| tiles.len());
    let shares = shares(problem, target);
    let with_sums = |(tiles, plain): (Vec<u64>, Decomposition)| {
        let merges = merges(problem, if let [tile] = tiles[..] { max_tile / tile } else { 1 });
        let choices = shares.iter().flat_map(|&shares| merges.iter().map(move |&merged| (shares, merged)));
        Vec::from_iter(choices.map(|(shares, merged)| Decomposition { shares, merged, ..plain.clone() }))
    };
    decompositions.into_iter().flat_map(with_sums).collect()
}

/// How many overlapping frames a workgroup could add up, if it has `room` for so many.
fn merges(problem: &Problem, room: u64) -> Vec<u64> {
    let most = match problem.overlaps()[..] {
        [frames] if problem.axes[frames.framing.axis].role != Role::Batch && frames.depth() > 1 => frames.count,
        _ => 1,
    };
    (0..=most.min(room).clamp(1, MOST_MERGED).ilog2()).map(|bits| 1 << bits).collect()
}

/// Among how many workgroups each sum could be shared: from one, to enough to fill the device many times.
fn shares(problem: &Problem, target: &Target) -> Vec<u64> {
    if problem.formulas.sum.as_ref().is_none_or(|sum| !sum.frames.is_empty()) {
        return vec![1];
    }
    let terms: u64 = problem.summed().map(|slot| problem.axes[slot].len).product();
    let outputs = problem.axes.iter().map(|axis| axis.len).product::<u64>().max(terms) / terms;
    // The points of the last kernel's transform stay together, so they fill tiles as outputs do.
    let last = last_transformed(problem).filter(|&last| problem.summed().any(|slot| slot == last));
    let together = last.map_or(1, |slot| problem.axes[slot].len.min(USUAL_TILE));
    let outputs = outputs * together;
    let tiles = (terms / together).div_ceil((USUAL_TILE / outputs).max(1));
    let to_fill = |times: u64| (times * target.processors as u64 / outputs.div_ceil(USUAL_TILE)).next_power_of_two();
    let mut shares = match problem.kind {
        Kind::Map => Vec::from_iter((0..=to_fill(64).ilog2()).map(|bits| 1 << bits)),
        _ => vec![1, to_fill(4), to_fill(16), to_fill(64)],
    };
    shares.iter_mut().for_each(|shares| *shares = (*shares).min(tiles).max(terms.div_ceil(MOST_LAPS)));
    shares.dedup();
    shares
}

/// A convolution and a real inverse end with a forward transform's adjoint.
fn last_transformed(problem: &Problem) -> Option<Slot> {
    match (problem.operation, problem.kind) {
        (Operation::Convolve, _) | (Operation::Inverse, Kind::Real) => problem.transformed().first().copied(),
        _ => problem.transformed().pop(),
    }
}

/// `room` is how long a digit of this axis would fit beside the axis before it.
fn routes_for(problem: &Problem, slot: Slot, methods: &mut Methods, room: Option<u64>, target: &Target) -> Vec<Route> {
    let core = core(problem.axes[slot]);
    let mut routes = methods.in_one_kernel(core);
    let is_column = problem.memory_order()[0] != slot && target.can_link();
    if routes.is_empty() || core.len >= if is_column { SHORTEST_SPLIT_COLUMN } else { SHORTEST_SPLIT } {
        let mut long = methods.in_several_kernels(core);
        long.sort_by_key(|route| route.tiles.len());
        routes.extend(long);
    }
    if let Some(room) = room.filter(|_| is_plain(problem, slot)) {
        let firsts =
            divisors(core.len).into_iter().rev().filter(|&first| first > 1 && first < core.len && first <= room);
        routes.extend(firsts.take(3).filter_map(|first| methods.split_at(core, first)));
    }
    routes
}

/// The least tile of each kernel. None if one cannot hold what `joined` gives it.
fn tiles(problem: &Problem, slots: &[Slot], routes: &[&Route], joined: u32, max_tile: u64) -> Option<Vec<u64>> {
    // A kernel can take a digit along with other axes only if nothing else happens to the digit's axis there.
    let can_share = |position: usize| {
        routes[position].tiles.len() == 1
            || is_plain(problem, slots[position]) && matches!(routes[position].method, Method::Digits { .. })
    };
    let mut tiles: Vec<u64> = Vec::new();
    for (position, route) in routes.iter().enumerate() {
        let mut own = route.tiles.iter().copied();
        if joined >> position & 1 == 1 {
            let tile = tiles.pop()? * own.next()?;
            tiles.push((tile <= max_tile && can_share(position - 1) && can_share(position)).then_some(tile)?);
        }
        tiles.extend(own);
    }
    Some(tiles)
}

fn is_plain(problem: &Problem, slot: Slot) -> bool {
    let axis = problem.axes[slot];
    axis.role == Role::Fourier && [INPUT, OUTPUT].iter().all(|&id| !problem.stored(id, slot).is_rearranged(axis.len))
}
