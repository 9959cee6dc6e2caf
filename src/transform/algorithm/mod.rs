//! Writes a job out as a *chain*: the steps of all its kernels, with cuts between them.
//!
//! Each algorithm is stated once, going forward. Its inverse is the chain conjugated, or the chain's adjoint.

mod fourier;
mod real;
mod trig;

use std::fmt;

use super::job::{Job, Side};
use super::layout::Storage;
use super::problem::{Kind, Norm, Operation, Role};
use crate::kernel::{Constant, Dim, Extents, Factor, Map, Remap, Slot, Step};

/// How one length is transformed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// Butterflies alone.
    Direct,
    /// A prime length, as a convolution one point shorter.
    Rader,
    /// Any length, as a convolution of the length `padded`.
    Bluestein { padded: u64, inner: Box<Method> },
    /// A product of lengths, with twiddles between them. Each has a kernel of its own, unless they are `fused`.
    Digits { digits: Vec<(u64, Method)>, fused: bool },
    /// A real signal of even length, as a complex one half as long.
    Halves(Box<Method>),
}

/// The DFT at the heart of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Core {
    pub len: u64,
    pub real: bool,
}

impl Core {
    pub fn of(job: &Job, slot: Slot) -> Self {
        let axis = job.axes[slot].axis;
        match axis.role {
            Role::Trig(trig) => trig::core(trig, axis.len),
            role => Self { len: axis.len, real: role == Role::Halved },
        }
    }

    pub fn bins(self) -> u64 {
        if self.real { self.len / 2 + 1 } else { self.len }
    }
}

/// The choices that shape a chain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outline {
    /// For each of [`Job::transformed`].
    pub methods: Vec<Method>,
    /// Bit `i` set: axis `i` starts in the kernel in which the axis before it ends.
    pub joined: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Step(Step),
    /// The planner picks radices for these three, and deals their points.
    Dft {
        slot: Slot,
        inverse: bool,
    },
    Rader {
        slot: Slot,
        inverse: bool,
    },
    Untangle {
        slot: Slot,
        inverse: bool,
    },
    /// Multiplies by one of the caller's arrays, whose alignment is known only later.
    Multiply {
        side: Side,
        conjugate: bool,
        remap: Option<Remap>,
    },
    /// A trip through memory.
    Cut,
}

impl Item {
    fn conjugate(mut self) -> Self {
        match &mut self {
            Self::Dft { inverse, .. } | Self::Rader { inverse, .. } | Self::Untangle { inverse, .. } => {
                *inverse ^= true
            }
            Self::Step(Step::Multiply { conjugate, .. }) => *conjugate ^= true,
            _ => {}
        }
        self
    }

    pub fn remap(&self) -> Option<&Remap> {
        if let Self::Step(Step::Read(remap) | Step::Write(remap)) = self { Some(remap) } else { None }
    }

    /// Whether the item transforms or remaps `slot`.
    pub fn touches(&self, slot: Slot) -> bool {
        self.transforms().or(self.remap().map(|remap| remap.slot)) == Some(slot)
    }

    /// Changes `extents` as the item's steps will.
    pub fn resize(&self, extents: &mut Extents, dims: &[Dim]) {
        match self {
            Self::Step(step) => extents.apply(step, dims),
            Self::Untangle { slot, inverse: false } => extents.0[*slot] += 1,
            Self::Untangle { slot, inverse: true } => extents.0[*slot] -= 1,
            _ => {}
        }
    }

    /// The slot that the item transforms.
    pub fn transforms(&self) -> Option<Slot> {
        match *self {
            Self::Dft { slot, .. } | Self::Rader { slot, .. } | Self::Untangle { slot, .. } => Some(slot),
            _ => None,
        }
    }
}

fn adjoint(items: Vec<Item>) -> Vec<Item> {
    let reversed = items.into_iter().rev().map(|item| match item {
        Item::Step(Step::Read(remap)) => Item::Step(Step::Write(remap)),
        Item::Step(Step::Write(remap)) => Item::Step(Step::Read(remap)),
        other => other.conjugate(),
    });
    reversed.collect()
}

pub struct Chain {
    pub items: Vec<Item>,
    /// For each slot, the axis that it is, or is a digit of. An axis's digits are stored in order of their slots.
    pub axis_of: Vec<Slot>,
}

impl Chain {
    pub fn new(job: &Job, outline: &Outline) -> Self {
        let (input, output) = (Some(Side::Input), Some(Side::Output));
        let mut chain = match (job.operation, job.kind) {
            (Operation::Convolve, _) => Self::convolution(job, outline),
            (Operation::Inverse, Kind::Real) => Self::forward(job, outline, output, input).map(adjoint),
            (Operation::Inverse, Kind::Complex) => {
                Self::forward(job, outline, input, output).map(|items| items.into_iter().map(Item::conjugate).collect())
            }
            _ => Self::forward(job, outline, input, output),
        };
        if job.scale() != 1.0 {
            chain.multiply(Factor::Constant(Constant::new(job.scale())));
        }
        if job.power {
            chain.items.push(Item::Step(Step::Power));
        } else if (job.operation, job.kind) == (Operation::Forward, Kind::Real) {
            chain.items.extend(real::own_mirrors(job).map(|axes| Item::Step(Step::RealBins(axes))));
        }
        chain
    }

    /// The last forward kernel and the first inverse one are one kernel, with the product between them.
    fn convolution(job: &Job, outline: &Outline) -> Self {
        let mut chain = Self::forward(job, outline, Some(Side::Input), None);
        let mut back = Self::forward(job, outline, Some(Side::Output), None).items;
        // Upper bins stay where they are, and fetch the filter's mirror image instead.
        let folds = |item: &mut Item| item.remap().is_some_and(|remap| matches!(remap.map, Map::Hermitian { .. }));
        let remap = chain.items.pop_if(folds).and(back.pop_if(folds)).and_then(|fold| fold.remap().cloned());
        chain.items.push(Item::Multiply { side: Side::Filter, conjugate: job.correlate, remap });
        chain.items.extend(adjoint(back));
        chain
    }

    /// From the array `before` to the array `after`; None stands for whole axes in natural order.
    fn forward(job: &Job, outline: &Outline, before: Option<Side>, after: Option<Side>) -> Self {
        let mut chain = Self { items: Vec::new(), axis_of: (0..job.axes.len()).collect() };
        for (position, (slot, method)) in job.transformed().into_iter().zip(&outline.methods).enumerate() {
            if position > 0 && outline.joined >> position & 1 == 0 {
                chain.items.push(Item::Cut);
            }
            let (axis, stored) = (job.axes[slot].axis, |side: Option<Side>| side.map(|side| job.axes[slot].on(side)));
            chain.items.extend(stored_map(slot, stored(before), axis.len).map(|remap| Item::Step(Step::Read(remap))));
            match axis.role {
                Role::Trig(trig) => {
                    let trig = if job.operation == Operation::Inverse { trig.inverse() } else { trig };
                    chain.trig(slot, axis.len, trig, job.norm == Norm::Ortho, method);
                }
                Role::Halved => chain.real(slot, axis.len, method),
                _ => chain.fourier(slot, Core { len: axis.len, real: false }, method),
            }
            chain
                .items
                .extend(stored_map(slot, stored(after), axis.bins()).map(|remap| Item::Step(Step::Write(remap))));
        }
        chain.items.split_mut(|item| *item == Item::Cut).for_each(move_digits_outwards);
        chain
    }

    fn map(self, change: impl FnOnce(Vec<Item>) -> Vec<Item>) -> Self {
        Self { items: change(self.items), ..self }
    }

    fn read(&mut self, slot: Slot, map: Map, outer: u64, inner: u64) {
        self.items.push(Item::Step(Step::Read(Remap { slot, map, outer, inner })));
    }

    fn write(&mut self, slot: Slot, map: Map, outer: u64, inner: u64) {
        self.items.push(Item::Step(Step::Write(Remap { slot, map, outer, inner })));
    }

    fn multiply(&mut self, factor: Factor) {
        self.items.push(Item::Step(Step::Multiply { factor, conjugate: false }));
    }

    /// Appends the adjoint of what `forward` would append.
    fn backwards(&mut self, forward: impl FnOnce(&mut Self)) {
        let start = self.items.len();
        forward(self);
        let appended = self.items.split_off(start);
        self.items.extend(adjoint(appended));
    }
}

/// Whether an axis is stored otherwise than whole and in natural order.
pub fn is_rearranged(storage: Storage, len: u64) -> bool {
    storage.extent != len || storage.rotation != 0
}

fn stored_map(slot: Slot, storage: Option<Storage>, len: u64) -> Option<Remap> {
    let Storage { extent, origin, rotation, .. } = storage.filter(|&storage| is_rearranged(storage, len))?;
    Some(Remap { slot, map: Map::Stored { rotation, origin }, outer: extent, inner: len })
}

/// Whether `remap` spreads its axis over digits that the kernel `items` does not all transform.
pub fn spans_kernels(remap: &Remap, items: &[Item]) -> bool {
    let is_here = |slot: Slot| items.iter().any(|item| item.touches(slot));
    matches!(&remap.map, Map::Digits(digits) if !digits.iter().all(|digit| is_here(digit.slot)))
}

/// Where a kernel takes a digit of one axis along with other axes, those must see digits, not the long axis.
fn move_digits_outwards(kernel: &mut [Item]) {
    for position in 0..kernel.len() {
        if let Item::Step(Step::Read(remap)) = &kernel[position]
            && spans_kernels(remap, kernel)
            && !kernel[..position].iter().any(|item| item.remap().is_some_and(|earlier| earlier.slot == remap.slot))
            && kernel[..position].iter().any(|item| item.transforms().is_some())
        {
            kernel[..=position].rotate_right(1);
        }
    }
    for position in (0..kernel.len()).rev() {
        if let Item::Step(Step::Write(remap)) = &kernel[position]
            && spans_kernels(remap, kernel)
            && !kernel[position + 1..].iter().any(|item| item.remap().is_some_and(|later| later.slot == remap.slot))
            && kernel[position..].iter().any(|item| item.transforms().is_some())
        {
            kernel[position..].rotate_left(1);
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let suffix = |method: &Method| if *method == Method::Direct { String::new() } else { format!(":{method}") };
        match self {
            Self::Direct => write!(out, "direct"),
            Self::Rader => write!(out, "rader"),
            Self::Bluestein { padded, inner } => write!(out, "bluestein({padded}{})", suffix(inner)),
            Self::Halves(inner) => write!(out, "halves{}", suffix(inner)),
            Self::Digits { digits, fused } => {
                let digits: Vec<_> = digits.iter().map(|(len, method)| format!("{len}{}", suffix(method))).collect();
                write!(out, "{}({})", if *fused { "fused" } else { "split" }, digits.join("x"))
            }
        }
    }
}

impl fmt::Display for Outline {
    /// The methods and a space, or nothing if all are direct. The kernels' radices tell which axes are joined.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.methods.iter().all(|method| *method == Method::Direct) {
            return Ok(());
        }
        write!(out, "{} ", Vec::from_iter(self.methods.iter().map(Method::to_string)).join(","))
    }
}
