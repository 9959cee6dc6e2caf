//! Changes of coordinates on the way in and out: padding, shifts, real packing and the orders of cosine transforms.
//!
//! Each map names the *taps* of an inner point: the outer points that it is read from or written to.

use smallvec::{SmallVec, smallvec};

use super::generator::{Fragment, Generator, Point};
use crate::kernel::ir::{Complex, Index, Real, Truth};
use crate::kernel::spec::{Digit, Dim, Map, Remap};

/// Which part of the inner value an outer one is.
#[derive(Clone, Copy)]
enum Part {
    Whole,
    Re,
    Im,
}

struct Tap {
    to: Index,
    part: Part,
    exists: Truth,
    negated: Truth,
    conjugated: Truth,
}

impl Tap {
    fn new(to: Index, part: Part) -> Self {
        Self { to, part, exists: Truth::Always, negated: Truth::Never, conjugated: Truth::Never }
    }
}

pub fn weighted_sum(point: &Point, digits: &[Digit]) -> Index {
    digits.iter().fold(Index::default(), |sum, digit| sum + point.at[digit.slot].clone() * digit.weight as i64)
}

impl Generator<'_> {
    /// The values at the inner `points`, given a way to `fetch` outer ones.
    pub(super) fn read(
        &mut self,
        remap: &Remap,
        points: &[Point],
        fetch: impl FnOnce(&mut Self, &[Point]) -> Vec<Complex>,
    ) -> Vec<Complex> {
        let (mut taps, mut sources) = (Vec::new(), Vec::new());
        for (position, point) in points.iter().enumerate() {
            for tap in self.taps(remap, point, true) {
                sources.push(self.outer_point(remap, point, &tap));
                taps.push((position, tap));
            }
        }
        let mut values = vec![Complex::ZERO; points.len()];
        for ((position, tap), fetched) in taps.into_iter().zip(fetch(self, &sources)) {
            let fetched = self.signed(&tap, fetched);
            match tap.part {
                Part::Whole => values[position] = self.read_bin(remap, &tap.to, fetched),
                Part::Re => values[position].re = fetched.re,
                Part::Im => values[position].im = fetched.re,
            }
        }
        values
    }

    pub(super) fn write(&mut self, remap: &Remap, fragments: Vec<Fragment>) -> Vec<Fragment> {
        let mut written = Vec::new();
        for Fragment { point, value } in fragments {
            for tap in self.taps(remap, &point, false) {
                let part = match tap.part {
                    Part::Whole => value,
                    Part::Re => Complex::real(value.re),
                    Part::Im => Complex::real(value.im),
                };
                written.push(Fragment { point: self.outer_point(remap, &point, &tap), value: self.signed(&tap, part) });
            }
        }
        // The fold of a long axis reads every point of the tile.
        let are_all_needed = self.sums_long_axis() && self.spec.dims[remap.slot] == Dim::Derived;
        written.retain(|fragment| are_all_needed || fragment.point.exists != Truth::Never);
        written
    }

    /// Where a point goes under a map that has one tap for it, and whether it is conjugated there.
    pub(super) fn follow(&mut self, remap: &Remap, point: &Point) -> (Point, Truth) {
        let tap = self.taps(remap, point, true).remove(0);
        (self.outer_point(remap, point, &tap), tap.conjugated)
    }

    fn outer_point(&mut self, remap: &Remap, inner: &Point, tap: &Tap) -> Point {
        Point { exists: self.program.and(inner.exists, tap.exists), ..inner.moved(remap.slot, tap.to.clone()) }
    }

    fn signed(&mut self, tap: &Tap, value: Complex) -> Complex {
        let value = self.program.select(tap.negated, -value, value);
        self.program.select(tap.conjugated, value.conjugate(), value)
    }

    /// A real signal's first and middle bins are real and have no mirror image, whatever the spectrum holds there.
    pub(super) fn read_bin(&mut self, remap: &Remap, bin: &Index, value: Complex) -> Complex {
        let (len, weight) = match remap.map {
            Map::OneSided { len } => (len, 2.0),
            Map::Hermitian { .. } => (remap.inner, 1.0),
            _ => return value,
        };
        let has_mirror = self.program.within(bin, 1..len.div_ceil(2));
        self.program.select(has_mirror, value, Complex { re: value.re * (1.0 / weight), im: Real::ZERO }) * weight
    }

    fn taps(&mut self, remap: &Remap, point: &Point, reading: bool) -> SmallVec<[Tap; 2]> {
        let (program, i) = (&mut self.program, &point.at[remap.slot]);
        let (outer, inner) = (remap.outer, remap.inner);
        let line = |slope: i64, offset: u64| i.clone() * slope + offset as i64;
        let whole = |to: Index| Tap::new(to, Part::Whole);
        let negated_im = |to: Index| Tap { negated: Truth::Always, ..Tap::new(to, Part::Im) };
        match remap.map {
            Map::Stored { rotation: 0, origin } => {
                smallvec![Tap {
                    exists: program.within(i, origin..origin + outer),
                    ..whole(line(1, 0) - origin as i64)
                }]
            }
            Map::Stored { rotation, origin } => {
                let shift = rotation as i64 - origin as i64;
                let (to, _) = program.piecewise(i, inner - rotation, (1, shift), (1, shift - inner as i64));
                smallvec![Tap { exists: program.within(&to, 0..outer), ..whole(to) }]
            }
            Map::RealPart => smallvec![Tap::new(line(1, 0), Part::Re)],
            Map::Neighbours => smallvec![Tap::new(line(2, 0), Part::Re), Tap::new(line(2, 1), Part::Im)],
            Map::Opposites => {
                let negated = if reading { Truth::Never } else { Truth::Always };
                smallvec![Tap::new(line(2, 0), Part::Re), Tap { negated, ..Tap::new(line(-2, outer - 1), Part::Im) }]
            }
            Map::Mirrored => {
                // The middle point is its own mirror image: it is read twice, but written once.
                let exists = program.within(i, 1..if reading { outer } else { outer.div_ceil(2) });
                smallvec![Tap::new(line(1, 0), Part::Re), Tap { exists, ..negated_im(line(-1, outer)) }]
            }
            Map::Reversed => smallvec![whole(line(-1, outer - 1))],
            Map::EvensThenOdds => {
                smallvec![whole(program.piecewise(i, outer.div_ceil(2), (2, 0), (-2, 2 * outer as i64 - 1)).0)]
            }
            Map::EvenExtension => smallvec![whole(program.piecewise(i, outer, (1, 0), (-1, inner as i64)).0)],
            Map::OddExtension => {
                let (to, is_signal) = program.piecewise(i, outer + 1, (1, -1), (-1, inner as i64 - 1));
                smallvec![Tap { exists: program.within(&to, 0..outer), negated: program.not(is_signal), ..whole(to) }]
            }
            Map::SineBins => smallvec![Tap { exists: program.within(i, 1..outer + 1), ..negated_im(line(1, 0) - 1) }],
            Map::OneSided { .. } => smallvec![Tap { exists: program.less(i, outer), ..whole(line(1, 0)) }],
            Map::Hermitian { digit, base } => {
                let (to, is_lower) = program.piecewise(i, outer, (1, 0), (-1, inner as i64));
                // Where the digit is its own mirror image, the lower bin is at hand too, and is written from there.
                let alone = if reading { Truth::Always } else { program.within(&point.at[digit], 1..base.div_ceil(2)) };
                smallvec![Tap { exists: program.or(is_lower, alone), conjugated: program.not(is_lower), ..whole(to) }]
            }
            Map::Digits(ref digits) => smallvec![whole(program.simplify(weighted_sum(point, digits)))],
        }
    }
}
