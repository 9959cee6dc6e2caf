//! Where the data rests between kernels. The output serves wherever it can, so that most plans need no scratch.
//!
//! A chain of `n` kernels has `n + 1` *tensors*: the input, the output, and an intermediate at each cut. They are
//! placed from the last to the first. Each intermediate takes the first of these places that it fits and where it is
//! safe: that of the tensor after it, the output, the input if that may be overwritten, and one of two scratch areas. A
//! place is safe unless a kernel would both read and write it with tiles that get in each other's way.
//!
//! Take 65,536 complex points, as 256 × 256. The first kernel transposes: it reads columns and writes rows. The second
//! reads and writes the same columns.
//!
//! - Out of place, the intermediate goes into the output. The second kernel then works in place, which is safe, since
//!   each tile writes just what it read. There is no scratch.
//! - In place, the output is the input. The first kernel would write rows over columns that other tiles have yet to
//!   read, so neither will do, and the intermediate goes into scratch.
//!
//! The intermediate of a real inverse in 2D is complex, so it does not fit the real output. It goes into the input if
//! the caller allows that, and into scratch otherwise.
//!
//! Where one more kernel finishes a sum, the last tensor is not the output, but the partial sums or the frames in
//! scratch.

use smallvec::{SmallVec, smallvec};

use super::variant::Variant;
use crate::algorithm::{Chain, Decomposition, Item, is_whole, spans_kernels};
use crate::format::{Number, Parts};
use crate::formula::Type;
use crate::kernel::{Array, Dim, Extents, Map, Step};
use crate::problem::overlap::{Walk, tiles_stay_apart};
use crate::problem::{FILTER, Frames, INPUT, Kind, OPEN, OUTPUT, OperandId, Operation, Problem, Slot};

/// Rows of scratch start at multiples of this, so that no store shares a sector of memory with another row's.
const PITCH_BYTES: u64 = 32;

/// A shorter row is left packed: padding would cost more than it saves.
const SHORTEST_PADDED_ROW: u64 = 32;

/// Beyond this size, scratch that stands in for the input takes no more memory than the input does.
const LARGEST_PADDED_COPY: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Operand(OperandId),
    /// One of two areas.
    Scratch(usize),
}

/// The data at the start or the end of a kernel.
pub struct Tensor {
    pub place: Place,
    /// A slot that it does not have has extent 1.
    pub extents: Extents,
    pub array: Array,
}

/// A tensor that is yet to be placed: its extents, its kind of number, and how many of those an element has.
type Shape = (Extents, Number, u32);

/// The tensors before, between and after the chain's kernels.
pub fn place(problem: &Problem, chain: &Chain, variant: &Variant, decomposition: &Decomposition) -> Vec<Tensor> {
    let (placement, kernels) = (Placement { problem, chain, variant }, chain.kernels());
    let shapes = placement.shapes();
    let (first, last) = (placement.in_operand(INPUT, &shapes[0].0), &shapes[kernels.len()].0);
    let mut tensors =
        vec![placement.unfinished_sums(last, decomposition).unwrap_or_else(|| placement.in_operand(OUTPUT, last))];
    let is_safe = |kernel: usize, from: &Tensor, to: &Tensor| {
        let sums = kernel + 1 == kernels.len() && problem.formulas.sum.is_some();
        !aliases(variant, from.place, to.place) || !sums && tiles_stay_put(from, to, kernels[kernel])
    };
    for kernel in (1..kernels.len()).rev() {
        let next = &tensors[0];
        let places = [next.place, Place::Operand(OUTPUT), Place::Operand(INPUT), Place::Scratch(0), Place::Scratch(1)];
        let mut fitting = places.into_iter().filter_map(|place| placement.put(place, &shapes[kernel]));
        // The input's place is fixed, so the first intermediate must suit the kernel before it too.
        let tensor = fitting.find(|tensor| is_safe(kernel, tensor, next) && (kernel > 1 || is_safe(0, &first, tensor)));
        tensors.insert(0, tensor.expect("one of the two scratch areas is free"));
    }
    tensors.insert(0, first);
    tensors
}

/// An operand as a kernel sees it, given its `strides` in elements.
pub fn array_of(problem: &Problem, variant: &Variant, id: OperandId, strides: impl Iterator<Item = i64>) -> Array {
    let (operand, format) = (problem.operand(id), problem.format(id));
    let strides: SmallVec<[i64; 6]> = strides.map(|stride| stride.wrapping_mul(format.step())).collect();
    // A slice of the batch moves the address.
    let between_slices = strides[OPEN].wrapping_mul(problem.items_kept_together() as i64) as u64;
    let alignment = variant.misalignments.alignment(problem, id) / format.real_bytes();
    let vector = 1 << (alignment | between_slices).trailing_zeros();
    let along_signals =
        operand.frames.iter().map(|frames| operand.layout.axes[frames.framing.axis].stride * format.step());
    let frames = problem.frames(&operand.frames).zip(along_signals).collect();
    Array {
        strides,
        number: problem.number(id),
        parts: format.reals(),
        part_stride: operand.layout.imag_offset,
        vector,
        frames,
        sized_as: (problem.is_general && id != FILTER).then_some(id),
    }
}

impl Tensor {
    /// For scratch, whose strides are positive: the bytes that one item of the batch spans, and that each other adds.
    pub fn scratch_bytes(&self) -> (u64, u64) {
        let walks = self.walks();
        let reach: u64 = walks[1..].iter().map(|(stride, extent)| *stride as u64 * (extent - 1)).sum();
        (reach + self.array.element_bytes(), walks[OPEN].0 as u64)
    }

    pub fn bytes(&self) -> f64 {
        self.extents.points() as f64 * self.array.element_bytes() as f64
    }

    fn walks(&self) -> Vec<Walk> {
        let strides = self.array.strides.iter().map(|stride| stride.wrapping_mul(self.array.number.bytes() as i64));
        strides.zip(self.extents.0.iter().copied()).collect()
    }

    /// As `walks`, but a long axis that the kernel only takes apart, or only puts together, appears as its digits.
    fn walks_in(&self, kernel: &[Item], loading: bool) -> Vec<Walk> {
        let mut walks = self.walks();
        let facing = || {
            kernel.iter().filter(|item| matches!(item, Item::Step(Step::Read(_))) == loading).filter_map(Item::remap)
        };
        for remap in facing().filter(|remap| spans_kernels(remap, kernel)) {
            if let Map::Digits(digits) = &remap.map
                && walks[remap.slot].1 > 1
                && facing().filter(|other| other.slot == remap.slot).count() == 1
            {
                let (stride, _) = std::mem::replace(&mut walks[remap.slot], (0, 1));
                for digit in digits {
                    walks[digit.slot] = (stride.wrapping_mul(digit.weight as i64), digit.len);
                }
            }
        }
        walks
    }
}

fn aliases(variant: &Variant, a: Place, b: Place) -> bool {
    a == b || variant.in_place && matches!((a, b), (Place::Operand(_), Place::Operand(_)))
}

/// Whether a kernel may write where it reads.
fn tiles_stay_put(from: &Tensor, to: &Tensor, kernel: &[Item]) -> bool {
    stay_apart([from, to], [from.walks_in(kernel, true), to.walks_in(kernel, false)], |slot| is_whole(kernel, slot))
}

/// Whether one parcel may be written to `to` while others are yet to be read from `from`. The two `kernels` do that.
pub fn parcels_stay_put(variant: &Variant, [from, to]: [&Tensor; 2], kernels: [&[Item]; 2], parcel: &[Slot]) -> bool {
    let as_digits = [from.walks_in(kernels[0], true), to.walks_in(kernels[1], false)];
    let are_apart = |walks| stay_apart([from, to], walks, |slot| !parcel.contains(&slot));
    !aliases(variant, from.place, to.place) || are_apart([from.walks(), to.walks()]) || are_apart(as_digits)
}

fn stay_apart(tensors: [&Tensor; 2], [read, written]: [Vec<Walk>; 2], in_tile: impl Fn(Slot) -> bool) -> bool {
    // The planes of a split format would have to be one more slot, and no intermediate has them.
    tensors.iter().all(|tensor| tensor.array.part_stride == 1)
        && tiles_stay_apart(read.into_iter().zip(written), tensors.map(|tensor| tensor.array.adjacent_bytes()), in_tile)
}

struct Placement<'a> {
    problem: &'a Problem,
    chain: &'a Chain,
    variant: &'a Variant,
}

impl Placement<'_> {
    /// Follows the extents and the format through the chain, and notes them at each cut and at both ends.
    fn shapes(&self) -> Vec<Shape> {
        let problem = self.problem;
        let whole: Vec<_> = self.chain.axis_of.iter().map(|_| Dim::Whole { len: 1 }).collect();
        let (mut extents, number) = (Extents::new(&whole), problem.working.number());
        let mut is_complex =
            problem.kind == Kind::Complex || (problem.kind, problem.operation) == (Kind::Real, Operation::Inverse);
        (0..problem.axes.len()).for_each(|slot| extents.0[slot] = problem.stored(INPUT, slot).extent);
        extents.0[OPEN] = self.variant.slice.unwrap_or(problem.batch());
        let mut shapes = vec![(extents.clone(), number, 1 + u32::from(is_complex))];
        for item in &self.chain.items {
            item.resize(&mut extents, &whole);
            if *item == Item::Cut {
                shapes.push((extents.clone(), number, 1 + u32::from(is_complex)));
            }
            if let Some(Map::RealPart | Map::Neighbours | Map::Opposites | Map::Mirrored | Map::SineBins) =
                item.remap().map(|remap| &remap.map)
            {
                is_complex = matches!(item, Item::Step(Step::Read(_)));
            }
        }
        shapes.push((extents, number, 1 + u32::from(is_complex)));
        shapes
    }

    /// What the last kernel leaves of a result of these `extents`, if it does not finish the sums.
    fn unfinished_sums(
        &self,
        extents: &Extents,
        &Decomposition { shares, merged, .. }: &Decomposition,
    ) -> Option<Tensor> {
        let sum = self.problem.formulas.sum.as_ref().filter(|sum| shares > 1 || !sum.frames.is_empty())?;
        let mut extents = extents.clone();
        for (position, slot) in self.problem.summed().enumerate().filter(|_| shares > 1) {
            extents.0[slot] = if position == 0 { shares } else { 1 };
        }
        for frames in self.problem.overlaps().into_iter().filter(|_| merged > 1) {
            let Frames { framing, count, points } = frames.merged(merged);
            extents.0[framing.axis] = points;
            framing.frame_axis.into_iter().for_each(|slot| extents.0[slot] = count);
        }
        let number = if sum.terms.carried_types().any(|ty| ty == Type::F64) { Number::F64 } else { Number::F32 };
        self.put(Place::Scratch(0), &(extents, number, sum.terms.carried.len() as u32))
    }

    /// None if the shape does not fit the place, or may not go there.
    fn put(&self, place: Place, shape: &Shape) -> Option<Tensor> {
        match place {
            Place::Operand(id) => {
                let is_free = id == OUTPUT || self.variant.overwrite_input;
                (is_free && self.fits(id, shape)).then(|| self.in_operand(id, &shape.0))
            }
            Place::Scratch(_) => Some(Tensor { place, extents: shape.0.clone(), array: self.in_scratch(shape) }),
        }
    }

    fn slots_of(&self, axis: Slot) -> impl Iterator<Item = Slot> {
        (0..self.chain.axis_of.len()).filter(move |&slot| self.chain.axis_of[slot] == axis)
    }

    /// Only an operand's own elements may be written, so the shape must have its format and extents.
    fn fits(&self, id: OperandId, (extents, number, parts): &Shape) -> bool {
        let points = |axis: Slot| self.slots_of(axis).map(|slot| extents.0[slot]).product::<u64>();
        let (operand, format) = (self.problem.operand(id), self.problem.format(id));
        let is_spare = id == INPUT || !operand.is_read && self.problem.formulas.sum.is_none();
        let is_plain =
            operand.is_used() && !operand.is_framed() && format.parts != Parts::Split && !self.problem.is_general;
        is_spare
            && is_plain
            && (*number, *parts) == (format.number, format.reals())
            && (1..self.problem.axes.len()).all(|axis| points(axis) == self.problem.stored(id, axis).extent)
    }

    /// An axis's digits take the axis's place, the first of them fastest.
    fn in_operand(&self, id: OperandId, extents: &Extents) -> Tensor {
        let mut next: Vec<_> = (0..self.problem.axes.len()).map(|axis| self.problem.stored(id, axis).stride).collect();
        let stride = |(slot, &extent): (Slot, &u64)| {
            let next = &mut next[self.chain.axis_of[slot]];
            let stride = std::mem::replace(next, next.wrapping_mul(extent as i64));
            if extent > 1 || slot == OPEN { stride } else { 0 }
        };
        let array = array_of(self.problem, self.variant, id, extents.0.iter().enumerate().map(stride));
        Tensor { place: Place::Operand(id), extents: extents.clone(), array }
    }

    /// Packed in the output's order, perhaps with its rows padded.
    fn in_scratch(&self, shape: &Shape) -> Array {
        let (problem, &(ref extents, number, parts)) = (self.problem, shape);
        let bytes = number.bytes() * u64::from(parts);
        let mut strides: SmallVec<_> = smallvec![0; extents.0.len()];
        let input_points: u64 = (0..problem.axes.len()).map(|axis| problem.stored(INPUT, axis).extent).product();
        let is_large_copy = self.fits(INPUT, shape) && input_points * bytes > LARGEST_PADDED_COPY;
        // Where the output could stand in for the scratch, the two must walk alike.
        let mut may_pad = !self.fits(OUTPUT, shape) && !is_large_copy;
        let mut stride = 1;
        for slot in problem.memory_order().into_iter().flat_map(|axis| self.slots_of(axis)) {
            let extent = extents.0[slot];
            if extent > 1 || slot == OPEN {
                strides[slot] = stride as i64 * i64::from(parts);
                let pads = std::mem::take(&mut may_pad) && extent >= SHORTEST_PADDED_ROW;
                stride *= if pads { extent.next_multiple_of((PITCH_BYTES / bytes).max(1)) } else { extent };
            }
        }
        let vector = (problem.alignment_of(number.bytes()) / number.bytes()) as u32;
        Array { strides, number, parts, part_stride: 1, vector, frames: Vec::new(), sized_as: None }
    }
}
