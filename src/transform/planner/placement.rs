//! Where the data rests between kernels. The output serves wherever it can, so that most plans need no scratch.

use smallvec::{SmallVec, smallvec};

use super::draft::is_whole;
use super::recipe::Variant;
use crate::kernel::{Array, Dim, Extents, Map, Slot, Step};
use crate::transform::algorithm::{Chain, Item, spans_kernels};
use crate::transform::job::{Element, Job, OPEN, Side};

/// Rows of scratch start at multiples of this, so that no store shares a sector of memory with another row's.
const PITCH_BYTES: u64 = 32;

/// A shorter row is left packed: padding would cost more than it saves.
const SHORTEST_PADDED_ROW: u64 = 32;

/// Beyond this size, scratch that stands in for the input takes no more memory than the input does.
const LARGEST_PADDED_COPY: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Input,
    Output,
    /// One of two areas.
    Scratch(usize),
}

/// The array at the start or the end of a kernel. A slot that it does not have has extent 1.
#[derive(Clone)]
pub struct Shape {
    pub extents: Extents,
    pub element: Element,
}

/// A shape in memory.
#[derive(Clone)]
pub struct Rest {
    pub place: Place,
    pub shape: Shape,
    pub array: Array,
}

impl Rest {
    /// Each slot's stride in bytes, and its extent.
    fn axes(&self) -> impl Iterator<Item = (i64, u64)> {
        let real_bytes = i64::from(self.array.precision.real_bytes());
        self.array
            .strides
            .iter()
            .map(move |stride| stride.wrapping_mul(real_bytes))
            .zip(self.shape.extents.0.iter().copied())
    }

    /// As `axes`, but a long axis that the kernel only takes apart, or only puts together, appears as its digits.
    fn axes_in(&self, kernel: &[Item], loading: bool) -> Vec<(i64, u64)> {
        let mut axes: Vec<_> = self.axes().collect();
        let facing = || {
            kernel.iter().filter(|item| matches!(item, Item::Step(Step::Read(_))) == loading).filter_map(Item::remap)
        };
        for remap in facing().filter(|remap| spans_kernels(remap, kernel)) {
            if let Map::Digits(digits) = &remap.map
                && axes[remap.slot].1 > 1
                && facing().filter(|other| other.slot == remap.slot).count() == 1
            {
                let (stride, _) = std::mem::replace(&mut axes[remap.slot], (0, 1));
                digits
                    .iter()
                    .for_each(|digit| axes[digit.slot] = (stride.wrapping_mul(digit.weight as i64), digit.len));
            }
        }
        axes
    }

    /// For scratch, whose strides are positive: the bytes that one item of the batch spans, and that each other adds.
    pub fn scratch_bytes(&self) -> (u64, u64) {
        let reach: u64 = self.axes().skip(1).map(|(stride, extent)| stride as u64 * (extent - 1)).sum();
        (reach + self.shape.element.bytes(), self.axes().next().map_or(0, |(stride, _)| stride as u64))
    }
}

/// The shapes before, between and after a chain's kernels.
pub fn shapes(job: &Job, chain: &Chain, batch: u64) -> Vec<Shape> {
    let whole: Vec<_> = chain.axis_of.iter().map(|_| Dim::Whole { len: 1 }).collect();
    let mut shape = Shape { extents: Extents::new(&whole), element: job.element(Side::Input) };
    job.axes.iter().enumerate().for_each(|(slot, axis)| shape.extents.0[slot] = axis.on(Side::Input).extent);
    shape.extents.0[OPEN] = batch;
    let mut shapes = vec![shape.clone()];
    shape.element.precision = job.working();
    for item in &chain.items {
        item.resize(&mut shape.extents, &whole);
        if *item == Item::Cut {
            shapes.push(shape.clone());
        }
        if let Some(Map::RealPart | Map::Neighbours | Map::Opposites | Map::Mirrored | Map::SineBins) =
            item.remap().map(|remap| &remap.map)
        {
            shape.element.complex = matches!(item, Item::Step(Step::Read(_)));
        }
    }
    shapes.push(Shape { element: job.element(Side::Output), ..shape });
    shapes
}

pub struct Placer<'a> {
    pub job: &'a Job,
    pub chain: &'a Chain,
    pub variant: &'a Variant,
}

impl Placer<'_> {
    /// Places the shapes around `kernels`, from the last to the first.
    pub fn place(&self, shapes: &[Shape], kernels: &[&[Item]]) -> Vec<Rest> {
        let first = self.in_callers(Side::Input, &shapes[0]);
        let mut rests = vec![self.in_callers(Side::Output, &shapes[shapes.len() - 1])];
        for (kernel, shape) in shapes.iter().enumerate().rev().skip(1).take(shapes.len() - 2) {
            let next = &rests[0];
            let is_safe = |kernel: usize, from: &Rest, to: &Rest| {
                !self.aliases(from.place, to.place) || tiles_stay_put(from, to, kernels[kernel])
            };
            let places = [next.place, Place::Output, Place::Input, Place::Scratch(0), Place::Scratch(1)];
            let mut candidates = places.into_iter().filter_map(|place| self.rest(place, shape));
            let rest = candidates.find(|rest| is_safe(kernel, rest, next) && (kernel > 1 || is_safe(0, &first, rest)));
            rests.insert(0, rest.expect("one of the two scratch areas is free"));
        }
        rests.insert(0, first);
        rests
    }

    /// One of the caller's arrays, with `strides` in its elements.
    pub fn callers_array(&self, side: Side, strides: impl Iterator<Item = i64>) -> Array {
        let element = self.job.element(side);
        let strides: SmallVec<_> = strides.map(|stride| stride.wrapping_mul(element.reals())).collect();
        // A slice of the batch may start at any item.
        let paired = self.variant.paired[side as usize] && strides[OPEN] % 2 == 0;
        Array { strides, complex: element.complex, precision: element.precision, paired }
    }

    fn aliases(&self, a: Place, b: Place) -> bool {
        a == b
            || self.variant.in_place && matches!((a, b), (Place::Input, Place::Output) | (Place::Output, Place::Input))
    }

    fn rest(&self, place: Place, shape: &Shape) -> Option<Rest> {
        match place {
            Place::Input => (self.variant.overwrite_input && self.fits(Side::Input, shape))
                .then(|| self.in_callers(Side::Input, shape)),
            Place::Output => self.fits(Side::Output, shape).then(|| self.in_callers(Side::Output, shape)),
            Place::Scratch(_) => Some(self.in_scratch(place, shape)),
        }
    }

    fn slots_of(&self, axis: Slot) -> impl Iterator<Item = Slot> {
        (0..self.chain.axis_of.len()).filter(move |&slot| self.chain.axis_of[slot] == axis)
    }

    fn fits(&self, side: Side, shape: &Shape) -> bool {
        let points = |axis: Slot| self.slots_of(axis).map(|slot| shape.extents.0[slot]).product::<u64>();
        shape.element == self.job.element(side)
            && (1..self.job.axes.len()).all(|axis| points(axis) == self.job.axes[axis].on(side).extent)
    }

    /// An axis's digits take the axis's place.
    fn in_callers(&self, side: Side, shape: &Shape) -> Rest {
        let mut next: Vec<_> = self.job.axes.iter().map(|axis| axis.on(side).stride).collect();
        let stride = |(slot, &extent): (Slot, &u64)| {
            let next = &mut next[self.chain.axis_of[slot]];
            let stride = std::mem::replace(next, next.wrapping_mul(extent as i64));
            if extent > 1 || slot == OPEN { stride } else { 0 }
        };
        let array = self.callers_array(side, shape.extents.0.iter().enumerate().map(stride));
        Rest { place: if side == Side::Input { Place::Input } else { Place::Output }, shape: shape.clone(), array }
    }

    fn in_scratch(&self, place: Place, shape: &Shape) -> Rest {
        let Element { complex, precision } = shape.element;
        let mut strides: SmallVec<_> = smallvec![0; shape.extents.0.len()];
        let input_points: u64 = self.job.axes.iter().map(|axis| axis.on(Side::Input).extent).product();
        let is_large_copy = self.fits(Side::Input, shape) && input_points * shape.element.bytes() > LARGEST_PADDED_COPY;
        // Where the output could stand in for the scratch, the two must walk alike.
        let mut may_pad = !self.fits(Side::Output, shape) && !is_large_copy;
        let mut stride = 1;
        for slot in self.job.memory_order().into_iter().flat_map(|axis| self.slots_of(axis)) {
            let extent = shape.extents.0[slot];
            if extent > 1 || slot == OPEN {
                strides[slot] = stride as i64 * shape.element.reals();
                let pads = std::mem::take(&mut may_pad) && extent >= SHORTEST_PADDED_ROW;
                stride *= if pads { extent.next_multiple_of(PITCH_BYTES / shape.element.bytes()) } else { extent };
            }
        }
        Rest { place, shape: shape.clone(), array: Array { strides, complex, precision, paired: true } }
    }
}

/// Whether input and output at one address keep the items of the batch apart, so that a job can run in place.
pub fn shares_memory_by_item(job: &Job) -> bool {
    let axes = |side: Side| {
        let bytes = job.element(side).bytes() as i64;
        job.axes.iter().map(move |axis| (axis.on(side).stride.wrapping_mul(bytes), axis.on(side).extent))
    };
    let elements = [Side::Input, Side::Output].map(|side| job.element(side).bytes());
    stay_apart(axes(Side::Input).zip(axes(Side::Output)), elements, |slot| job.transformed().contains(&slot))
}

/// Whether a kernel may write where it reads: each workgroup's stores miss what all the others load.
fn tiles_stay_put(from: &Rest, to: &Rest, kernel: &[Item]) -> bool {
    let axes = from.axes_in(kernel, true).into_iter().zip(to.axes_in(kernel, false));
    stay_apart(axes, [from.shape.element.bytes(), to.shape.element.bytes()], |slot| is_whole(kernel, slot))
}

/// Takes each slot's stride and extent, as read and as written. The slots that differ must lie within a tile, and the
/// block that they span either way must nest inside the others.
fn stay_apart(
    axes: impl Iterator<Item = ((i64, u64), (i64, u64))>,
    mut block: [u64; 2],
    in_tile: impl Fn(Slot) -> bool,
) -> bool {
    let mut common = Vec::new();
    for (slot, (read, written)) in axes.enumerate().filter(|(_, (read, written))| read.1 > 1 || written.1 > 1) {
        if read == written {
            common.push((read.0.unsigned_abs(), read.1, in_tile(slot)));
        } else if in_tile(slot) && read.0 >= 0 && written.0 >= 0 {
            block = [block[0] + read.0 as u64 * (read.1 - 1), block[1] + written.0 as u64 * (written.1 - 1)];
        } else {
            return false;
        }
    }
    common.sort_unstable();
    // From the first slot that tells tiles apart on, all must nest; a tile's own slots below that one need not.
    let mut span = block[0].max(block[1]);
    let lowest_shared = common.iter().position(|&(_, _, in_tile)| !in_tile).unwrap_or(common.len());
    common.into_iter().enumerate().all(|(position, (stride, extent, _))| {
        let nests = position < lowest_shared || stride >= span;
        span = span.saturating_add(stride.saturating_mul(extent - 1));
        nests
    })
}
