//! What the benchmark times: the suite, the everyday shapes, the user's problems, or a random sweep.

use clap::ValueEnum;
use kestrelfft::Prepare;
use kestrelfft_verify::cases::{lines, problem};
use kestrelfft_verify::trial::Result;
use kestrelfft_verify::{Kind, Norm, Operation, Precision, Problem, Random, require};

use super::options::{Group, Options};
use super::sweep::{draw, item_bytes};

/// The size of the signal where nothing else gives one.
pub const USUAL_BYTES: usize = 512 << 20;

/// The most points whose unscaled transform stays within f16, for uniform input from -1 to 1.
const MOST_UNSCALED_HALVES: usize = 1 << 26;

/// How a case's executions are timed.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// A few in a row, by the device's clock.
    Batched,
    /// A long stream of small ones, by the host's clock.
    Streamed,
    /// One at a time, from the call until the wait returns.
    Awaited,
}

pub struct Case {
    pub group: Group,
    /// Packed, with at least one batch axis.
    pub problem: Problem,
}

impl Case {
    pub fn pace(&self) -> Pace {
        match self.group {
            Group::Single => Pace::Streamed,
            Group::Everyday(_) => Pace::Awaited,
            _ => Pace::Batched,
        }
    }

    pub fn is_streamed(&self) -> bool {
        self.pace() == Pace::Streamed
    }

    /// What one execution does.
    pub fn operations(&self) -> Vec<Operation> {
        match self.problem.kind {
            Kind::Real if self.is_streamed() => vec![Operation::Forward, Operation::Inverse],
            _ => vec![self.problem.operation],
        }
    }

    /// Applies the options. A problem without a batch gets one that fills the usual size. One whose batch is
    /// not just its first axis keeps its shape.
    fn new(group: Group, given: &Problem, options: &Options) -> Self {
        let (lengths, streamed) = (given.lengths(), group == Group::Single);
        let fill = |bytes: usize| (bytes / item_bytes(given)).max(1);
        let batch = match (given.first_batch_axis(), options.bytes) {
            _ if streamed => 1,
            (Some(axis), _) if group == Group::Given || options.bytes.is_none() => given.shape[axis],
            (_, bytes) => fill(bytes.unwrap_or(USUAL_BYTES)),
        };
        let mut problem = Problem {
            operation: given.operation,
            norm: given.norm,
            trig: given.trig.clone(),
            measure: given.measure || options.measure,
            general: given.general,
            seed: given.seed,
            ..Problem::batched(given.kind, given.precision, batch, &lengths)
        };
        if !given.is_plain() {
            (problem.shape, problem.axes) = (given.shape.clone(), given.axes.clone());
        }
        let round_trip = streamed && problem.kind == Kind::Real;
        if round_trip {
            problem.prepare = Some((Prepare::FORWARD | Prepare::INVERSE).bits());
        } else if options.inverse && problem.operation == Operation::Forward {
            problem.operation = Operation::Inverse;
        }
        // Hundreds of unscaled transforms in place would not stay finite.
        let in_place = given.overlap.is_some() || options.in_place && !streamed;
        let grows_far = in_place
            || problem.operation == Operation::Convolve
            || lengths.iter().fold(1, |points: usize, &len| points.saturating_mul(len)) > MOST_UNSCALED_HALVES;
        if problem.precision == Precision::F16 && grows_far {
            // Any other norm would overflow.
            problem.norm = Norm::Ortho;
        } else if problem.norm == Norm::Backward && (round_trip || problem.operation != Operation::Forward) {
            // cuFFT does not scale.
            problem.norm = Norm::None;
        }
        Self { group, problem: if in_place { problem.in_place() } else { problem } }
    }
}

pub fn choose(options: &Options) -> Result<Vec<Case>> {
    for problem in &options.problems {
        require!(problem.is_packed() && !problem.tones, "{problem}: only packed batches can be timed");
        require!(problem.points() > 0, "{problem}: it is empty");
    }
    let wanted = |group: &Group| options.wants_group(*group);
    let most_bytes = options.bytes.unwrap_or(usize::MAX);
    let chosen: Vec<_> = if !options.problems.is_empty() {
        options.problems.iter().map(|problem| (Group::Given, problem.clone())).collect()
    } else if let Some(count) = options.sweep {
        let groups = Vec::from_iter(Group::of_suite().chain(Group::OF_SWEEP).filter(wanted));
        let draw =
            |(&group, stream)| Some((group, draw(group, options.bytes, &mut Random::new(options.seed, stream))?));
        groups.iter().cycle().zip(0..count).filter_map(draw).collect()
    } else {
        let list = match options.everyday {
            true => grouped(include_str!("everyday.txt"), Group::Everyday),
            false => grouped(include_str!("suite.txt"), |name| Group::from_str(name, false).expect("a group")),
        };
        list.into_iter().filter(|(group, problem)| wanted(group) && item_bytes(problem) <= most_bytes).collect()
    };
    require!(!chosen.is_empty(), "no case is left to time");
    Ok(chosen.iter().map(|(group, problem)| Case::new(*group, problem, options)).collect())
}

/// A list with a group's name and a problem on each line.
fn grouped(list: &'static str, group: fn(&'static str) -> Group) -> Vec<(Group, Problem)> {
    let pairs = lines(list).map(|line| line.split_once(' ').expect("a group and a problem"));
    pairs.map(|(name, text)| (group(name), problem(text))).collect()
}
