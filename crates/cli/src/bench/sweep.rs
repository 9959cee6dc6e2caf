//! Random shapes like those of each group, which no cost was fitted to.

use kestrelfft_verify::{Kind, Operation, Precision, Problem, Random, Trig, is_smooth};

use super::options::Group;

/// Of the signal, if the options give no size.
const BYTES: (usize, usize) = (4 << 20, 2 << 30);

/// The groups whose shapes the others borrow.
const USUAL: [Group; 6] = [Group::Pow2, Group::Smooth, Group::Large, Group::Planes, Group::Volumes, Group::Prime];

/// The bytes of one item's signal, or of them all where the batch cannot be resized.
pub fn item_bytes(problem: &Problem) -> usize {
    let element = problem.precision.bytes() * if problem.kind == Kind::Complex { 2 } else { 1 };
    let shape = if problem.is_plain() { problem.lengths() } else { problem.shape.clone() };
    shape.iter().fold(element, |bytes, &len| bytes.saturating_mul(len))
}

/// With a batch that fills `bytes`, or a random size. None if the group has no shape that small.
pub fn draw(group: Group, bytes: Option<usize>, random: &mut Random) -> Option<Problem> {
    let bytes = bytes.unwrap_or_else(|| random.scaled(BYTES.0, BYTES.1));
    let mut shapes = std::iter::repeat_with(|| shape(group, random)).take(100);
    let mut problem = shapes.find(|problem| item_bytes(problem) <= bytes)?;
    if problem.operation == Operation::Forward && group != Group::Single && random.one_in(3) {
        problem.operation = Operation::Inverse;
    }
    let mut batch = bytes / item_bytes(&problem);
    if group == Group::Strided {
        // As often as not it is odd, so that no row starts at a sector.
        let pitch = if random.one_in(2) { batch } else { random.scaled(2.min(batch), batch) };
        let pitch = if random.one_in(2) { (pitch - 1) | 1 } else { 1 << pitch.ilog2() };
        problem.shape.push(pitch);
        batch /= pitch;
    }
    problem.shape.insert(0, batch);
    problem.axes.iter_mut().for_each(|axis| *axis += 1);
    Some(problem)
}

/// Without a batch.
fn shape(group: Group, random: &mut Random) -> Problem {
    let like = |groups: &[Group], random: &mut Random| shape(random.pick(groups), random);
    let (largest_prime, kind) = (random.pick(&[2, 5, 7, 13]), random.pick(&[Kind::Complex, Kind::Real]));
    let mut axes = |rank, least, most| Vec::from_iter((0..rank).map(|_| random.smooth(least, most, largest_prime)));
    let lengths = match group {
        Group::Large => axes(1, 1 << 15, 1 << 26),
        Group::Planes => axes(2, 16, 8192),
        Group::Volumes => axes(3, 12, 512),
        Group::Pow2 => vec![random.smooth(8, (1 << 15) - 1, 2)],
        Group::Smooth => vec![random.smooth(12, 1 << 14, largest_prime.max(5))],
        Group::Prime => {
            let most = random.pick(&[1 << 13, 1 << 13, 1 << 20]);
            (random.scaled(17, most)..).filter(|&len| !is_smooth(len, 13)).take(1).collect()
        }
        _ => Vec::new(),
    };
    match group {
        Group::Real => Problem { kind: Kind::Real, ..like(&USUAL, random) },
        Group::Double => Problem { precision: Precision::F64, kind, ..like(&USUAL, random) },
        Group::Conv => Problem { operation: Operation::Convolve, ..like(&USUAL[..4], random) },
        Group::Strided => Problem { kind, ..like(&[Group::Pow2, Group::Smooth, Group::Smooth, Group::Planes], random) },
        Group::Half => {
            // cuFFT has only powers of two.
            let problem = like(&[Group::Pow2, Group::Large, Group::Planes, Group::Volumes], random);
            let shape = problem.shape.iter().map(|len| 1 << len.ilog2()).collect();
            Problem { precision: Precision::F16, kind, shape, ..problem }
        }
        Group::Dct => {
            let problem = like(&[Group::Pow2, Group::Smooth, Group::Planes], random);
            let trig =
                vec![random.pick(&[Trig::Dct2, Trig::Dct2, Trig::Dct3, Trig::Dct4, Trig::Dst2]); problem.axes.len()];
            Problem { kind: Kind::Trig, trig, ..problem }
        }
        Group::Single => loop {
            let problem = Problem { kind, ..like(&USUAL[..5], random) };
            if (1 << 10..=1 << 21).contains(&problem.points()) {
                break problem;
            }
        },
        _ => Problem { axes: (0..lengths.len()).collect(), shape: lengths, ..Problem::default() },
    }
}
