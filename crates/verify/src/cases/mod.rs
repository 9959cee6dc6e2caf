//! The problems that `kestrelfft check` and the tests run: fixed lists, and generators of random ones.
//!
//! ```
//! use kestrelfft_verify::cases::{random_layout, sample};
//!
//! let draw = |seed| sample(10, seed, |random| random_layout(4096, random));
//! assert_eq!(draw(1), draw(1));
//! assert!(draw(1).iter().all(|problem| problem.points() <= 4096));
//! ```

mod jobs;
mod layouts;
mod lists;
mod shapes;

pub use self::jobs::{JobName, job_names};
pub use self::layouts::{random_batch, random_general, random_layout};
pub use self::lists::{hard, huge, lines, listed, problem, quick};
pub use self::shapes::{each_length, random_shape, varied};
use crate::problem::Problem;
use crate::random::Random;

/// `count` problems from a generator, each from a stream of its own.
pub fn sample(count: usize, seed: u64, generate: impl Fn(&mut Random) -> Problem) -> Vec<Problem> {
    (0..count as u64).map(|stream| generate(&mut Random::new(seed, stream))).collect()
}
