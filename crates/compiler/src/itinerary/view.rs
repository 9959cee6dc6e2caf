//! Where each point of an array lies in the host's memory.
//!
//! A *view* is a list of *patches*: boxes of indices, each with strides of its own. That covers shifts, mirror images,
//! and arrays that are spread over several places. A point that no patch has reads as zero, and is not written.

use std::ops::Range;

use crate::format::{Format, Number};
use crate::problem::{Layout, OperandId, PerAxis, Storage};

/// How many spare arrays an itinerary can have.
pub const SPARES: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// One of the caller's arrays.
    Operand(OperandId),
    /// One that is allocated for the call.
    Spare(usize),
}

/// What a patch has of one axis.
#[derive(Clone, Debug)]
pub struct Span {
    pub indices: Range<u64>,
    /// In bytes.
    pub stride: i64,
}

#[derive(Clone, Debug)]
pub struct Patch {
    pub memory: Memory,
    /// From the memory's lowest byte to where index 0 of every axis would lie. The sums wrap.
    pub offset: i64,
    pub axes: PerAxis<Span>,
    /// The real part has index 0, and the imaginary part 1.
    pub parts: Span,
}

#[derive(Clone, Debug)]
pub struct View {
    pub lens: PerAxis<u64>,
    pub number: Number,
    pub patches: Vec<Patch>,
}

/// Which parts of its points a [`Stretch`] gives.
#[derive(Clone, Copy)]
pub enum Part {
    Both,
    Real,
    /// The imaginary part, which is the real part of the old point.
    Imaginary,
}

/// New indices that stand for the old ones `first`, `first + step`, and so on.
#[derive(Clone)]
pub struct Stretch {
    pub indices: Range<u64>,
    pub first: i64,
    pub step: i64,
    pub part: Part,
}

pub fn common(one: &Range<u64>, other: &Range<u64>) -> Range<u64> {
    let start = one.start.max(other.start);
    start..one.end.min(other.end).max(start)
}

impl Stretch {
    pub fn new(indices: Range<u64>, first: u64, step: i64, part: Part) -> Self {
        Self { indices, first: first as i64, step, part }
    }

    /// These indices, as they are.
    pub fn same(indices: Range<u64>) -> Self {
        Self::new(indices.clone(), indices.start, 1, Part::Both)
    }

    /// From the natural order of an axis of `len` points to the positions in its buffer.
    pub fn stored(Storage { origin, rotation, .. }: Storage, len: u64) -> [Self; 2] {
        [(0..len - rotation, rotation), (len - rotation..len, 0)]
            .map(|(indices, first)| Self { first: first as i64 - origin as i64, ..Self::same(indices) })
    }

    /// Its indices that stand for one of `old`.
    pub fn within(&self, old: &Range<u64>) -> Range<u64> {
        let (start, end) = (old.start as i64 - self.first, old.end as i64 - self.first);
        let distances = if self.step > 0 { [start, end] } else { [1 - end, 1 - start] };
        let [start, end] = distances.map(|distance| (distance.max(0) as u64).div_ceil(self.step.unsigned_abs()));
        common(&self.indices, &(self.indices.start + start..self.indices.start + end))
    }
}

impl Patch {
    fn numbers(&self) -> u64 {
        self.axes.iter().chain([&self.parts]).map(|span| span.indices.end - span.indices.start).product()
    }
}

impl View {
    /// By the positions in the buffer.
    pub fn new(memory: Memory, layout: &Layout) -> Self {
        let Layout { axes, format, imag_offset } = layout;
        let span = |axis: &Storage| Span { indices: 0..axis.extent, stride: axis.stride * format.step_bytes() as i64 };
        let parts = Span { indices: 0..format.reals().into(), stride: imag_offset * format.real_bytes() as i64 };
        let offset = layout.first_element_offset() as i64;
        Self {
            lens: axes.iter().map(|axis| axis.extent).collect(),
            number: format.number,
            patches: vec![Patch { memory, offset, axes: axes.iter().map(span).collect(), parts }],
        }
    }

    /// Without gaps, with the axes nested as `fastest_first` lists them. Also gives its size.
    pub fn packed(memory: Memory, lens: &[u64], format: Format, fastest_first: &[usize]) -> (Self, u64) {
        let (mut axes, mut elements) = (PerAxis::from_iter(lens.iter().copied().map(Storage::whole)), 1);
        for &axis in fastest_first {
            axes[axis].stride = elements as i64;
            elements *= lens[axis];
        }
        let format = Format::new(format.number, format.is_complex());
        (Self::new(memory, &Layout { axes, format, imag_offset: 1 }), elements * format.step_bytes())
    }

    pub fn is_complex(&self) -> bool {
        self.patches.iter().any(|patch| patch.parts.indices.contains(&1))
    }

    /// The one whose strides matter most.
    pub fn largest_patch(&self) -> &Patch {
        self.patches.iter().rev().max_by_key(|patch| patch.numbers()).expect("a view has a point")
    }

    pub fn touches(&self, memory: Memory) -> bool {
        self.patches.iter().any(|patch| patch.memory == memory)
    }

    /// With the points of `other` too.
    pub fn and(mut self, other: Self) -> Self {
        self.patches.extend(other.patches);
        self
    }

    /// With a new `axis` of `len` points, which has those that the stretches give it.
    pub fn remapped(&self, axis: usize, len: u64, stretches: &[Stretch]) -> Self {
        let remap = |patch: &Patch, stretch: &Stretch| {
            let (mut new, Span { indices, stride }) = (patch.clone(), &patch.axes[axis]);
            let old_of_zero = stretch.first - stretch.step * stretch.indices.start as i64;
            new.offset = new.offset.wrapping_add(stride.wrapping_mul(old_of_zero));
            new.axes[axis] = Span { indices: stretch.within(indices), stride: stride.wrapping_mul(stretch.step) };
            let real = common(&patch.parts.indices, &(0..1));
            match stretch.part {
                Part::Both => {}
                Part::Real => new.parts.indices = real,
                Part::Imaginary => new.parts = Span { indices: real.start + 1..real.end + 1, stride: 0 },
            }
            new
        };
        let patches = self.patches.iter().flat_map(|patch| stretches.iter().map(|stretch| remap(patch, stretch)));
        let mut view = self.with(patches);
        view.lens[axis] = len;
        view
    }

    /// Only these indices of `axis`.
    pub fn keeping(&self, axis: usize, indices: Range<u64>) -> Self {
        self.remapped(axis, self.lens[axis], &[Stretch::same(indices)])
    }

    /// Neighbours along a whole real `axis` as the parts of one complex point, of which it then has `len`.
    pub fn paired(&self, axis: usize, len: u64) -> Self {
        let pair = |patch: &Patch| {
            let (mut new, Span { indices, stride }) = (patch.clone(), &patch.axes[axis]);
            new.axes[axis] = Span { indices: 0..indices.end / 2, stride: stride.wrapping_mul(2) };
            Patch { parts: Span { indices: 0..2, stride: *stride }, ..new }
        };
        let mut view = self.with(self.patches.iter().map(pair));
        view.lens[axis] = len;
        view
    }

    /// With `axis` as a matrix of this `width`, filled row by row. It counts the rows, and a new last axis the columns.
    ///
    /// A patch becomes up to three. With a width of 4, the indices 3 to 13 are the end of row 0, all of the rows 1 and
    /// 2, and the start of row 3.
    pub fn as_matrix(&self, axis: usize, width: u64) -> Self {
        let cut = |patch: &Patch| {
            let Span { indices: Range { start, end }, stride } = patch.axes[axis];
            let first_row = start.next_multiple_of(width).min(end);
            let last_row = (end / width * width).max(first_row);
            [start..first_row, first_row..last_row, last_row..end].map(|Range { start, end }| {
                let (mut new, column) = (patch.clone(), start % width);
                let rows = start / width..end.div_ceil(width);
                new.axes[axis] = Span { indices: rows, stride: stride.wrapping_mul(width as i64) };
                new.axes.push(Span { indices: column..column + width.min(end - start), stride });
                new
            })
        };
        let mut view = self.with(self.patches.iter().flat_map(cut));
        view.lens[axis] /= width;
        view.lens.push(width);
        view
    }

    /// With `axis` and the last one in each other's place.
    pub fn transposed(mut self, axis: usize) -> Self {
        let last = self.lens.len() - 1;
        self.lens.swap(axis, last);
        self.patches.iter_mut().for_each(|patch| patch.axes.swap(axis, last));
        self
    }

    fn with(&self, patches: impl Iterator<Item = Patch>) -> Self {
        let patches = patches.filter(|patch| patch.numbers() > 0).collect();
        Self { lens: self.lens.clone(), number: self.number, patches }
    }
}
