//! The ways to take a length apart into butterflies, and the instructions that they cost.

use smallvec::{SmallVec, smallvec};

use crate::kernel::{MAX_RADIX, butterfly_operations, loaded_twiddles};

pub type Radices = SmallVec<[u64; 4]>;

/// Instructions per point for a trip through shared memory.
pub const EXCHANGE_WORK: f64 = 5.0;

/// Largest radix first. They have the fewest stages possible, or up to `extra_stages` more.
pub fn factorisations(len: u64, extra_stages: usize) -> Vec<Radices> {
    let radices: Vec<_> = (2..=MAX_RADIX).filter(|&radix| len.is_multiple_of(radix)).collect();
    let with_stages = |stages: usize| {
        let mut found = Vec::new();
        extend(len, stages, &radices, &mut Radices::new(), &mut found);
        found
    };
    let Some((fewest, mut found)) =
        (1..=32).map(|stages| (stages, with_stages(stages))).find(|(_, found)| !found.is_empty())
    else {
        return vec![smallvec![1]];
    };
    found.extend((fewest + 1..=fewest + extra_stages).flat_map(with_stages));
    found
}

fn extend(rest: u64, stages: usize, radices: &[u64], chosen: &mut Radices, found: &mut Vec<Radices>) {
    if stages == 0 {
        return found.extend((rest == 1).then(|| chosen.clone()));
    }
    let smallest_usable = radices.partition_point(|radix| radix.saturating_pow(stages as u32) < rest);
    for (position, &radix) in radices.iter().enumerate().skip(smallest_usable) {
        if rest.is_multiple_of(radix) {
            chosen.push(radix);
            extend(rest / radix, stages - 1, &radices[..=position], chosen, found);
            chosen.pop();
        }
    }
}

/// Floating-point operations and table loads for one butterfly's twiddles.
pub fn twiddle_work(radix: u64) -> (f64, f64) {
    let loads = loaded_twiddles(radix) as f64;
    (4.0 * (2.0 * (radix - 1) as f64 - loads), loads)
}

/// Instructions for one butterfly, with the exchange and the twiddles before it unless it is the first.
pub fn stage_work(radix: u64, is_first: bool) -> f64 {
    let (operations, loads) = twiddle_work(radix);
    f64::from(butterfly_operations(radix))
        + if is_first { 0.0 } else { operations + loads + 8.0 + EXCHANGE_WORK * radix as f64 }
}

/// The instructions that each of `threads` threads runs on a tile of `points`, and the most points that it holds.
pub fn work_per_thread(radices: &[u64], points: u64, threads: u64) -> (f64, u64) {
    radices.iter().enumerate().fold((0.0, 0), |(work, held), (stage, &radix)| {
        let rounds = (points / radix).div_ceil(threads);
        (work + rounds as f64 * stage_work(radix, stage == 0), held.max(rounds * radix))
    })
}

/// Instructions for one line with the best radices, counting the threads that some stages leave idle.
pub fn line_work(len: u64) -> f64 {
    let work = |radices: Radices| {
        let with = |threads: u64| work_per_thread(&radices, len, threads).0 * threads as f64;
        let most_held = radices[0].max(16) * 9 / 8;
        with(radices.iter().map(|radix| (len / radix).div_ceil(most_held / radix)).max().unwrap_or(1))
    };
    factorisations(len, 1).into_iter().map(work).fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factorisations_are_complete_and_short() {
        let lists = |len, extra| Vec::from_iter(factorisations(len, extra).into_iter().map(|radices| radices.to_vec()));
        assert_eq!(lists(4096, 0), [[16, 16, 16], [32, 16, 8], [32, 32, 4]]);
        assert_eq!(lists(12, 1), [vec![12], vec![4, 3], vec![6, 2]]);
        assert_eq!(lists(2 * 31, 1), [[31, 2]]);
        assert_eq!(lists(1, 1), [[1]]);
    }
}
