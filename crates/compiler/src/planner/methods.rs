//! The methods worth considering for one axis.

use rustc_hash::FxHashMap;

use super::radices::{EXCHANGE_WORK, line_work};
use crate::algorithm::{Core, Method};
use crate::format::Precision;
use crate::numbers::{divisors, largest_prime_factor};
use crate::target::{Spills, Target};

/// A larger prime's butterfly is slower than Rader's algorithm, and takes a second to compile.
const LARGEST_DIRECT_PRIME: u64 = 31;

/// Bluestein's lengths need the primes up to this one, whatever the registers.
const LEAST_DIRECT_PRIME: u64 = 7;

/// What a thread holds beside a butterfly's points, in registers.
const ADDRESS_REGISTERS: u64 = 16;

/// A real line this short is one butterfly, which the compiler prunes better than halving would.
const LONGEST_UNHALVED: u64 = 32;

/// Indices within an axis are 32-bit.
const MAX_PADDED: u64 = u32::MAX as u64;

/// A method, with what it takes.
#[derive(Clone)]
pub struct Route {
    pub method: Method,
    /// How many points of this axis each of its kernels holds.
    pub tiles: Vec<u64>,
    /// Instructions per line.
    pub work: f64,
}

pub struct Methods {
    max_tile: u64,
    /// No butterfly has a larger prime factor.
    max_prime: u64,
    in_one_kernel: FxHashMap<Core, Vec<Route>>,
}

impl Methods {
    pub fn new(target: &Target, precision: Precision) -> Self {
        // A prime's butterfly holds all of its inputs until its last output.
        let (registers, per_point) = (u64::from(target.most_live(target.subgroup)), u64::from(precision.real_bytes()));
        let max_prime = match target.family.spills {
            Spills::Priced => LARGEST_DIRECT_PRIME,
            _ => (registers.saturating_sub(ADDRESS_REGISTERS) / per_point)
                .clamp(LEAST_DIRECT_PRIME, LARGEST_DIRECT_PRIME),
        };
        Self { max_tile: target.max_tile(precision), max_prime, in_one_kernel: FxHashMap::default() }
    }

    /// Least work first; empty if the axis does not fit a workgroup.
    pub fn in_one_kernel(&mut self, core: Core) -> Vec<Route> {
        if !self.in_one_kernel.contains_key(&core) {
            let mut routes = self.list_in_one_kernel(core);
            routes.retain(|route| route.tiles[0] <= self.max_tile);
            routes.sort_by(|a, b| a.work.total_cmp(&b.work));
            self.in_one_kernel.insert(core, routes);
        }
        self.in_one_kernel[&core].clone()
    }

    /// With the fewest kernels possible, and with one more. The most even splits come first.
    pub fn in_several_kernels(&mut self, core: Core) -> Vec<Route> {
        let mut routes = self.splits(core, 6);
        if largest_prime_factor(core.len) > self.max_prime {
            for padded in padded_lengths(core, LEAST_DIRECT_PRIME, 3) {
                routes.extend(self.splits(Core::complex(padded), 2).into_iter().map(|inner| bluestein(padded, inner)));
            }
        }
        routes
    }

    /// In two kernels, the first of which takes a digit of length `first`.
    pub fn split_at(&mut self, core: Core, first: u64) -> Option<Route> {
        self.split(core, &[first, core.len / first])
    }

    fn list_in_one_kernel(&mut self, core: Core) -> Vec<Route> {
        let (len, prime) = (core.len, largest_prime_factor(core.len));
        if core.real && len.is_multiple_of(2) && (len > LONGEST_UNHALVED || prime > self.max_prime) {
            let halves = |inner: Route| Route {
                method: Method::Halves(inner.method.into()),
                work: inner.work + 6.0 * len as f64,
                ..inner
            };
            return self.in_one_kernel(Core::complex(len / 2)).into_iter().map(halves).collect();
        }
        if len > self.max_tile {
            return Vec::new();
        }
        if prime <= self.max_prime {
            return vec![direct(len)];
        }
        let mut routes = Vec::new();
        let rest = len / prime;
        if largest_prime_factor(prime - 1).max(largest_prime_factor(rest)) <= self.max_prime {
            let mut method = Method::Rader;
            let mut work = rest as f64 * 2.0 * line_work(prime - 1) + (6.0 + 4.0 * EXCHANGE_WORK) * len as f64;
            if rest > 1 {
                method = Method::Digits { digits: vec![(rest, Method::Direct), (prime, method)], fused: true };
                work += prime as f64 * line_work(rest) + 12.0 * len as f64;
            }
            routes.push(Route { method, tiles: vec![len], work });
        }
        let fitting = padded_lengths(core, self.max_prime.min(13), usize::MAX)
            .into_iter()
            .filter(|&padded| padded <= self.max_tile);
        let mut convolutions: Vec<_> = fitting.map(|padded| bluestein(padded, direct(padded))).collect();
        convolutions.sort_by(|a, b| a.work.total_cmp(&b.work));
        routes.extend(convolutions.into_iter().take(3));
        routes
    }

    fn splits(&mut self, core: Core, each: usize) -> Vec<Route> {
        if largest_prime_factor(core.len) > self.max_tile {
            return Vec::new();
        }
        let mut routes = Vec::new();
        let mut counts_left = 2;
        for count in 2..=8 {
            let known = routes.len();
            let lists = self.digit_lists(core.len, count, if count == 2 { each } else { each.min(3) });
            routes.extend(lists.into_iter().filter_map(|digits| self.split(core, &digits)));
            counts_left -= usize::from(routes.len() > known);
            if counts_left == 0 {
                break;
            }
        }
        routes
    }

    /// Up to `most` products of `count` lengths that each fit a kernel, the most even first.
    fn digit_lists(&mut self, len: u64, count: u32, most: usize) -> Vec<Vec<u64>> {
        let fits = |methods: &mut Self, len: u64| !methods.in_one_kernel(Core::complex(len)).is_empty();
        if count == 1 {
            return Vec::from_iter(fits(self, len).then(|| vec![len]));
        }
        let even = (len as f64).ln() / f64::from(count);
        let feasible = |&first: &u64| {
            first > 1 && first < len && first <= self.max_tile && len / first <= self.max_tile.saturating_pow(count - 1)
        };
        let mut firsts: Vec<_> = divisors(len).into_iter().filter(feasible).collect();
        firsts.sort_by(|&a, &b| ((a as f64).ln() - even).abs().total_cmp(&((b as f64).ln() - even).abs()));
        let list = |first: u64| {
            let later = fits(self, first).then(|| self.digit_lists(len / first, count - 1, 1).pop())??;
            Some([vec![first], later].concat())
        };
        firsts.into_iter().filter_map(list).take(most).collect()
    }

    fn split(&mut self, core: Core, lens: &[u64]) -> Option<Route> {
        let (mut digits, mut tiles, mut work) = (Vec::new(), Vec::new(), 0.0);
        for (position, &len) in lens.iter().enumerate() {
            let digit = self.in_one_kernel(Core { len, real: core.real && position == 0 }).into_iter().next()?;
            let lines = if core.real && position > 0 { core.len / len / 2 } else { core.len / len };
            work += digit.work * lines as f64;
            tiles.extend(digit.tiles);
            digits.push((len, digit.method));
        }
        Some(Route { method: Method::Digits { digits, fused: false }, tiles, work })
    }
}

fn direct(len: u64) -> Route {
    Route { method: Method::Direct, tiles: vec![len], work: line_work(len) }
}

fn bluestein(padded: u64, inner: Route) -> Route {
    let back = inner.tiles.iter().rev().skip(1);
    Route {
        tiles: inner.tiles.iter().chain(back).copied().collect(),
        work: 2.0 * inner.work + 10.0 * padded as f64,
        method: Method::Bluestein { padded, inner: inner.method.into() },
    }
}

/// Lengths for Bluestein's convolution: a power of two, and the `most` shortest with no factor above `max_prime`.
fn padded_lengths(core: Core, max_prime: u64, most: usize) -> Vec<u64> {
    let least = core.len + core.bins() - 1;
    let limit = (least + least / 4).min(MAX_PADDED);
    // A few factors of two keep the butterflies even and the tiles aligned.
    let mut lengths = vec![if least < 1 << 15 { 2 } else { 256 }];
    for prime in [2, 3, 5, 7, 11, 13].into_iter().filter(|&prime| prime <= max_prime) {
        let multiples = |start: u64| {
            std::iter::successors(Some(start), move |len| Some(len * prime)).take_while(|&len| len <= limit)
        };
        lengths = lengths.into_iter().flat_map(multiples).collect();
    }
    lengths.retain(|&len| len >= least);
    lengths.sort_unstable();
    lengths.truncate(most);
    lengths.extend(Some(least.next_power_of_two()).filter(|power| *power <= MAX_PADDED && !lengths.contains(power)));
    lengths
}
