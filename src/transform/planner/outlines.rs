//! Combines the axes' methods, and the choices of where kernels end.

use super::machine::Machine;
use super::methods::{Methods, Route};
use crate::kernel::Slot;
use crate::kernel::numbers::divisors;
use crate::transform::algorithm::{Core, Method, Outline, is_rearranged};
use crate::transform::job::{Job, Side};
use crate::transform::problem::Role;

/// Bounds the planning time for high ranks.
const MOST_OUTLINES: usize = 40;

/// A shorter axis gains nothing from a second kernel, even with the device nearly idle.
const SHORTEST_SPLIT: u64 = 1024;

/// Fewest kernels first. One axis at a time departs from its first route.
pub fn list(job: &Job, machine: &Machine) -> Vec<Outline> {
    let (slots, max_tile) = (job.transformed(), machine.max_tile(job.working()));
    let mut methods = Methods::new(machine, job.working());
    let mut routes: Vec<Vec<Route>> = Vec::new();
    for &slot in &slots {
        let before = routes.last().and_then(|routes| routes.first()?.footprints.last().copied());
        routes.push(routes_for(job, slot, &mut methods, before.map(|before| max_tile / before)));
    }
    let Some(usual) = routes.iter().map(|routes| routes.first()).collect::<Option<Vec<_>>>() else { return Vec::new() };
    let mut choices = vec![usual.clone()];
    for (position, routes) in routes.iter().enumerate() {
        choices.extend(routes[1..].iter().map(|route| [&usual[..position], &[route], &usual[position + 1..]].concat()));
    }
    let mut outlines = Vec::new();
    for choice in choices {
        for joined in (0..1 << slots.len().max(1)).step_by(2) {
            if let Some(kernels) = count_kernels(job, &slots, &choice, joined, max_tile) {
                outlines.push((
                    kernels,
                    Outline { methods: choice.iter().map(|route| route.method.clone()).collect(), joined },
                ));
            }
        }
    }
    outlines.sort_by_key(|(kernels, _)| *kernels);
    outlines.into_iter().take(MOST_OUTLINES).map(|(_, outline)| outline).collect()
}

/// `room` is how long a digit of this axis would fit beside the axis before it.
fn routes_for(job: &Job, slot: Slot, methods: &mut Methods, room: Option<u64>) -> Vec<Route> {
    let core = Core::of(job, slot);
    let mut routes = methods.in_one_kernel(core);
    if routes.is_empty() || core.len >= SHORTEST_SPLIT {
        let mut long = methods.in_several_kernels(core);
        long.sort_by_key(|route| route.footprints.len());
        routes.extend(long);
    }
    if let Some(room) = room.filter(|_| is_plain(job, slot)) {
        let firsts =
            divisors(core.len).into_iter().rev().filter(|&first| first > 1 && first < core.len && first <= room);
        routes.extend(firsts.take(3).filter_map(|first| methods.split_at(core, first)));
    }
    routes
}

/// None if some kernel cannot hold what `joined` gives it.
fn count_kernels(job: &Job, slots: &[Slot], routes: &[&Route], joined: u32, max_tile: u64) -> Option<usize> {
    // A kernel can take a digit along with other axes only if nothing else happens to the digit's axis there.
    let can_share = |position: usize| {
        routes[position].footprints.len() == 1
            || is_plain(job, slots[position]) && matches!(routes[position].method, Method::Digits { .. })
    };
    let mut tiles: Vec<u64> = Vec::new();
    for (position, route) in routes.iter().enumerate() {
        let mut footprints = route.footprints.iter().copied();
        if joined >> position & 1 == 1 {
            let tile = tiles.pop()? * footprints.next()?;
            tiles.push((tile <= max_tile && can_share(position - 1) && can_share(position)).then_some(tile)?);
        }
        tiles.extend(footprints);
    }
    Some(tiles.len())
}

fn is_plain(job: &Job, slot: Slot) -> bool {
    let axis = &job.axes[slot];
    axis.axis.role == Role::Fourier
        && [Side::Input, Side::Output].iter().all(|&side| !is_rearranged(axis.on(side), axis.axis.len))
}
