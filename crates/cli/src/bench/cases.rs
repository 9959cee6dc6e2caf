//! What the benchmark times: the suite, the user's problems, or a random sweep.

use clap::ValueEnum;
use kestrelfft::Prepare;
use kestrelfft_verify::cases::lines;
use kestrelfft_verify::trial::Result;
use kestrelfft_verify::{Kind, Norm, Operation, Precision, Problem, Random, Trig, is_smooth, require};

use super::options::{Group, Options};

/// The size of the signal where nothing else gives one.
pub const USUAL_BYTES: usize = 512 << 20;

pub struct Case {
    pub group: Group,
    /// Packed, with one batch axis that comes first.
    pub problem: Problem,
}

impl Case {
    /// Whether it is timed as a long stream of small executions.
    pub fn is_streamed(&self) -> bool {
        self.group == Group::Single
    }

    /// What one execution does.
    pub fn operations(&self) -> Vec<Operation> {
        match self.problem.kind {
            Kind::Real if self.is_streamed() => vec![Operation::Forward, Operation::Inverse],
            _ => vec![self.problem.operation],
        }
    }

    /// Applies the options. A problem without a batch gets one that fills the usual size.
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
            seed: given.seed,
            ..Problem::batched(given.kind, given.precision, batch, &lengths)
        };
        let round_trip = streamed && problem.kind == Kind::Real;
        if round_trip {
            problem.prepare = Some((Prepare::FORWARD | Prepare::INVERSE).bits());
        } else if options.inverse && problem.operation == Operation::Forward {
            problem.operation = Operation::Inverse;
        }
        if problem.precision == Precision::F16 {
            // Any other norm would overflow when a transform is repeated in place.
            problem.norm = Norm::Ortho;
        } else if problem.norm == Norm::Backward && (round_trip || problem.operation != Operation::Forward) {
            // cuFFT does not scale.
            problem.norm = Norm::None;
        }
        // Hundreds of unscaled transforms in place would not stay finite.
        let in_place = given.overlap.is_some() || options.in_place && !streamed;
        Self { group, problem: if in_place { problem.in_place() } else { problem } }
    }
}

/// The bytes of one item's signal.
fn item_bytes(problem: &Problem) -> usize {
    let element = problem.precision.bytes() * if problem.kind == Kind::Complex { 2 } else { 1 };
    problem.lengths().iter().fold(element, |bytes, &len| bytes.saturating_mul(len))
}

pub fn choose(options: &Options) -> Result<Vec<Case>> {
    for problem in &options.problems {
        require!(problem.is_plain() && !problem.tones, "{problem}: only packed batches can be timed");
        require!(problem.points() > 0, "{problem}: it is empty");
    }
    let wanted = |group: &Group| options.group.is_empty() || options.group.contains(group);
    let most_bytes = options.bytes.unwrap_or(usize::MAX);
    let chosen: Vec<_> = if !options.problems.is_empty() {
        options.problems.iter().map(|problem| (Group::Given, problem.clone())).collect()
    } else if let Some(count) = options.sweep {
        let groups = Vec::from_iter(Group::value_variants().iter().copied().filter(wanted));
        let draw = |(&group, stream)| {
            let mut random = Random::new(options.seed, stream);
            let mut draws = std::iter::repeat_with(|| random_problem(group, &mut random)).take(100);
            Some((group, draws.find(|problem| item_bytes(problem) <= most_bytes)?))
        };
        groups.iter().cycle().zip(0..count).filter_map(draw).collect()
    } else {
        suite().filter(|(group, problem)| wanted(group) && item_bytes(problem) <= most_bytes).collect()
    };
    require!(!chosen.is_empty(), "no case is left to time");
    Ok(chosen.iter().map(|(group, problem)| Case::new(*group, problem, options)).collect())
}

fn suite() -> impl Iterator<Item = (Group, Problem)> {
    lines(include_str!("suite.txt")).map(|line| {
        let (group, problem) = line.split_once(' ').expect("a group and a problem");
        (Group::from_str(group, false).expect("a group"), problem.parse().expect("a problem"))
    })
}

/// A shape like those of a group, without a batch.
fn random_problem(group: Group, random: &mut Random) -> Problem {
    let like = |groups: &[Group], random: &mut Random| random_problem(random.pick(groups), random);
    let largest_prime = random.pick(&[2, 5, 7, 13]);
    let mut axes = |rank, least, most| Vec::from_iter((0..rank).map(|_| random.smooth(least, most, largest_prime)));
    let lengths = match group {
        Group::Large => axes(1, 1 << 15, 1 << 24),
        Group::Planes => axes(2, 16, 4096),
        Group::Volumes => axes(3, 12, 320),
        Group::Pow2 => vec![random.smooth(8, (1 << 15) - 1, 2)],
        Group::Smooth => vec![random.smooth(12, 1 << 14, largest_prime.max(5))],
        Group::Prime => {
            let most = random.pick(&[1 << 13, 1 << 13, 1 << 20]);
            (random.scaled(17, most)..).filter(|&len| !is_smooth(len, 13)).take(1).collect()
        }
        _ => Vec::new(),
    };
    let usual = [Group::Pow2, Group::Smooth, Group::Large, Group::Planes, Group::Volumes, Group::Prime];
    match group {
        Group::Real => Problem { kind: Kind::Real, ..like(&usual, random) },
        Group::Double => {
            Problem { precision: Precision::F64, kind: random.pick(&Kind::ALL[..2]), ..like(&usual, random) }
        }
        Group::Conv => Problem { operation: Operation::Convolve, ..like(&usual[..4], random) },
        Group::Dct => {
            let problem = like(&[Group::Pow2, Group::Smooth, Group::Planes], random);
            let trig =
                vec![random.pick(&[Trig::Dct2, Trig::Dct2, Trig::Dct3, Trig::Dct4, Trig::Dst2]); problem.axes.len()];
            Problem { kind: Kind::Trig, trig, ..problem }
        }
        Group::Single => loop {
            let problem = Problem { kind: random.pick(&Kind::ALL[..2]), ..like(&usual[..5], random) };
            if (1 << 10..=1 << 21).contains(&problem.points()) {
                break problem;
            }
        },
        _ => Problem { axes: (0..lengths.len()).collect(), shape: lengths, ..Problem::default() },
    }
}
