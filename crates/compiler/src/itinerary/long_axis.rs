//! A DFT that is too long for the device, in steps that each transform the columns or the rows of a matrix.
//!
//! Write `n = A B`, fill the signal into `A` rows of `B` points, and let `w` be the `n`th root of unity. Then
//!
//! ```text
//! X[k + A l] = Σ_b w^(A b l) w^(b k) Σ_a w^(B a k) x[B a + b]
//! ```
//!
//! So one step transforms the columns and multiplies by the twiddles `w^(b k)`, and a second transforms the rows. That
//! leaves the spectrum filled in column by column. If the first step stores its point `(k, b)` in the place of the bin
//! `k + A b`, the second works in place, and the output is all the memory that they need.
//!
//! Real columns give only the rows up to `A / 2`. Of their bins, those beyond `n / 2` stand in for their mirror images,
//! which lie in the missing rows. With `n = 12` and `A = 4`, row 1 has the bins 1, 5 and 9, and 9 is stored as the
//! conjugate of bin 3. The *outer* rows, 0 and `A / 2`, are their own mirror images. The output has room for only half
//! of each, so they wait in a spare array. A real inverse takes the same steps backwards.
//!
//! If `n` has no such factors, Bluestein's algorithm makes a convolution of a length that has. Two steps transform its
//! filter. The data takes three, since the convolution can use its spectrum as it lies.

use super::reduction::{Dft, RealSide, root};
use super::step::{Spare, Spares, Step};
use super::view::{Part, Stretch, View};
use crate::descriptor::Job;
use crate::format::{Format, Precision};
use crate::numbers::divisors;
use crate::problem::{FILTER, Operation, PerAxis, Role};

pub struct LongAxis<'a> {
    pub dft: Dft,
    /// Its number among the caller's axes, which goes to the matrix's first. The second comes after all others.
    pub axis: usize,
    pub precision: Precision,
    /// Statements that end the last formula, and then give its value. They may use `x` and `j`.
    pub finish: String,
    /// The output may hold the data between the steps.
    pub may_use_output: bool,
    pub spares: &'a mut Spares,
}

impl LongAxis<'_> {
    /// None if it takes transforms of more than `most_points`.
    pub fn steps(mut self, most_points: u64) -> Option<Vec<Step>> {
        let len = self.dft.len;
        let height = divisors(len).into_iter().filter(|&height| height >= len / height).min()?;
        if height <= most_points && height < len {
            return Some(self.in_two_steps(height, len / height));
        }
        let outputs = self.dft.output.patches.iter().map(|patch| patch.axes[self.axis].indices.end).max()?;
        let least = len + outputs - 1;
        let height = least.isqrt().next_power_of_two();
        // It keeps its four highest bits, so that it has only small factors.
        let width = least.div_ceil(height);
        let width = width.next_multiple_of(1 << width.ilog2().saturating_sub(3));
        (height.max(width) <= most_points).then(|| self.by_bluestein(outputs, height, width))
    }

    fn in_two_steps(&mut self, height: u64, width: u64) -> Vec<Step> {
        let (axis, &Dft { len, is_inverse, real_side, .. }) = (self.axis, &self.dft);
        let (rows, column_role) = match real_side {
            RealSide::Neither => (height, Role::Fourier),
            _ => (height / 2 + 1, Role::Halved),
        };
        let inner_rows = 1..height.div_ceil(2);
        let by_rows = |view: &View| view.as_matrix(axis, width);
        let by_columns =
            |view: &View| view.as_matrix(axis, height).transposed(axis).remapped(axis, rows, &[Stretch::same(0..rows)]);
        let (input, mut output) = match real_side {
            RealSide::Output => (by_columns(&self.dft.input), by_rows(&self.dft.output)),
            _ => (by_rows(&self.dft.input), by_columns(&self.dft.output)),
        };
        if let Some(mirrored) = &self.dft.mirrored {
            output = output.and(by_columns(mirrored).keeping(axis, inner_rows.clone()));
        }

        let between = if !(self.may_use_output && self.dft.fills_output) {
            self.spare(Spare::Matrix, rows, width)
        } else if real_side == RealSide::Neither {
            output.clone()
        } else {
            // A column's real signal has room for the imaginary parts in its second half.
            let in_signal = [(1, 1, Part::Real), (height - 1, -1, Part::Imaginary)]
                .map(|(first, step, part)| Stretch::new(inner_rows.clone(), first, step, part));
            let outer = [Stretch::same(0..1), Stretch::new(inner_rows.end..rows, 1, 1, Part::Both)];
            let inner = match real_side {
                RealSide::Output => output.remapped(axis, rows, &in_signal),
                _ => output.keeping(axis, inner_rows),
            };
            inner.and(self.spare(Spare::OuterRows, 2, width).remapped(axis, rows, &outer))
        };

        let operation = if is_inverse { Operation::Inverse } else { Operation::Forward };
        let of_columns = (self.lens(height, width), (axis, column_role), self.index_by_rows(width));
        let of_rows = (self.lens(rows, width), self.along_rows(), format!("j = index({axis}) + {height} * index(-1);"));
        let [first, second] = if real_side == RealSide::Output { [of_rows, of_columns] } else { [of_columns, of_rows] };
        let (load, store) = (format!("{} {}", first.2, self.dft.before), self.twiddles(len, is_inverse));
        let last = format!("{} {}", second.2, self.last_formula(&output));
        vec![
            self.step(&first.0, first.1, operation, [Some(load), Some(store)], [Some(input), Some(between.clone())]),
            self.step(&second.0, second.1, operation, [None, Some(last)], [Some(between), Some(output)]),
        ]
    }

    /// For the first `outputs` bins.
    fn by_bluestein(&mut self, outputs: u64, height: u64, width: u64) -> Vec<Step> {
        let (axis, padded, &Dft { len, is_inverse, .. }) = (self.axis, height * width, &self.dft);
        let (lens, index, twiddles) =
            (self.lens(height, width), self.index_by_rows(width), self.twiddles(padded, false));
        let (columns, rows) = ((axis, Role::Fourier), self.along_rows());
        let chirp = |is_conjugate: bool| root(&format!("j * j % {}", 2 * len), 2 * len, is_conjugate != is_inverse);
        let as_matrix = |view: &View| view.remapped(axis, padded, &[Stretch::same(0..len)]).as_matrix(axis, width);
        let (input, output) = (as_matrix(&self.dft.input), as_matrix(&self.dft.output));
        let between = self.spare(Spare::Matrix, height, width);

        let alone = PerAxis::from_iter((0..lens.len() - 1).map(|other| if other == axis { padded } else { 1 }));
        let taps = self.spares.take(Spare::Taps, &alone, self.complex()).as_matrix(axis, width);
        let mut filter = taps.clone();
        for other in (0..alone.len()).filter(|&other| other != axis) {
            filter.lens[other] = lens[other];
            for span in filter.patches.iter_mut().map(|patch| &mut patch.axes[other]) {
                (span.indices.end, span.stride) = (lens[other], 0);
            }
        }
        let tap =
            format!("{index} j = where(j < {outputs}, j, {padded} - j); {} where(j < {len}, root, 0)", chirp(true));
        let load = format!("{index} {}; {} x * root", assigned_to_x(&self.dft.before), chirp(false));
        let real = if self.dft.real_side == RealSide::Output { "real" } else { "" };
        let scale = 1.0 / padded as f64;
        let store =
            format!("{index} {} x = {real}(x * root) * {scale:e}; {}", chirp(false), self.last_formula(&output));

        let (forward, in_place) = (Operation::Forward, |view: &View| [Some(view.clone()), Some(view.clone())]);
        let mut product =
            self.step(&lens, rows, Operation::Convolve, [None, Some(self.twiddles(padded, true))], in_place(&between));
        product.views[FILTER] = Some(filter);
        vec![
            self.step(&taps.lens, columns, forward, [Some(tap), Some(twiddles.clone())], [None, Some(taps.clone())]),
            self.step(&taps.lens, rows, forward, [None, None], in_place(&taps)),
            self.step(&lens, columns, forward, [Some(load), Some(twiddles)], [Some(input), Some(between.clone())]),
            product,
            self.step(&lens, columns, Operation::Inverse, [None, Some(store)], [Some(between), Some(output)]),
        ]
    }

    fn step(
        &self,
        lens: &[u64],
        along: (usize, Role),
        operation: Operation,
        [load, store]: [Option<String>; 2],
        ends: [Option<View>; 2],
    ) -> Step {
        let job = Job { operation: Some(operation), load, store, ..Job::default() };
        Step::plain(self.precision, lens, Some(along), job, ends)
    }

    fn last_formula(&self, output: &View) -> String {
        let kept = if output.is_complex() { "" } else { "x = real(x);" };
        format!("{}; {kept} {}", assigned_to_x(&self.dft.after), self.finish)
    }

    fn twiddles(&self, order: u64, is_inverse: bool) -> String {
        format!("{} x * root", root(&format!("index({}) * index(-1)", self.axis), order, is_inverse))
    }

    fn index_by_rows(&self, width: u64) -> String {
        format!("j = {width} * index({}) + index(-1);", self.axis)
    }

    fn along_rows(&self) -> (usize, Role) {
        (self.dft.input.lens.len(), Role::Fourier)
    }

    fn lens(&self, rows: u64, width: u64) -> PerAxis<u64> {
        let mut lens = self.dft.input.lens.clone();
        lens[self.axis] = rows;
        lens.push(width);
        lens
    }

    fn complex(&self) -> Format {
        Format::new(self.precision.number(), true)
    }

    fn spare(&mut self, spare: Spare, rows: u64, width: u64) -> View {
        let mut lens = self.dft.input.lens.clone();
        lens[self.axis] = rows * width;
        self.spares.take(spare, &lens, self.complex()).as_matrix(self.axis, width)
    }
}

/// The same statements, of which the last gives its value to `x`.
fn assigned_to_x(formula: &str) -> String {
    let (earlier, last) = formula.split_at(formula.rfind(';').map_or(0, |end| end + 1));
    format!("{earlier} x = {last}")
}
