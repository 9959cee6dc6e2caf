//! Chooses how a problem runs.
//!
//! 1. `methods` and `decompositions` list the ways to break the problem into kernels.
//! 2. For each of them, `placement` decides where the data rests between kernels, which gives each kernel's `segment`.
//! 3. `schedule_search` lists the tiles, threads and radices that could run a segment. Each such `schedule` is counted
//!    by `profile`, and `cost` turns the counts into a time. `map_search` does both for a kernel without transforms.
//! 4. `division` lists the ways to link neighbouring kernels, as far as `linking` allows. `link_search` and `link_cost`
//!    do step 3 for the legs of a link together.
//! 5. `search` keeps the best decomposition with its best links and schedules. That is the [`Recipe`].
//! 6. `passes` carries the recipe out for each [`Variant`] of the caller's buffers, by repeating step 2.
//!
//! To offer a new algorithm, list it in `methods`; to offer a new kind of kernel, list it in `schedule_search`. The
//! cost model then picks it where it pays, provided that `profile` counts what it does.

mod bundling;
mod cost;
mod decompositions;
mod division;
mod footprint;
mod link_cost;
mod link_search;
mod linking;
mod map_search;
mod mapping;
mod methods;
mod passes;
mod placement;
mod profile;
mod radices;
mod recipe;
mod schedule;
mod schedule_search;
mod search;
mod segment;
mod stations;
#[cfg(test)]
mod tests;
mod variant;

pub use self::decompositions::list as decompositions;
pub use self::link_cost::{Outline, time as estimated_us};
pub use self::passes::{Dispatch, Passes};
pub use self::placement::Place;
pub use self::recipe::{Lineup, Recipe};
pub use self::schedule::Schedule;
pub use self::search::{Breadth, Candidate, estimate, outlines, rank, recall};
pub use self::variant::{Misalignments, Variant};
pub use crate::algorithm::Decomposition;
