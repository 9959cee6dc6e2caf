//! A kernel as plain data.
//!
//! A kernel sees its array through *slots*, one coordinate each. A workgroup holds a *tile*: all of the slots that the
//! kernel transforms, and a few *lanes* of others. It loads the tile, applies its steps, and stores the result.

use std::sync::Arc;

use smallvec::SmallVec;

use super::array::Array;
use super::tables::Table;
use crate::format::Precision;
use crate::formula::Formula;
use crate::problem::{Frames, OperandId, PerAxis, PerOperand, Slot};

/// Slots, fastest first.
pub type Order = SmallVec<[Slot; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    /// All in the tile, where it starts with `len` points. Steps may change that.
    Whole { len: u64 },
    /// Shared out among workgroups, `lanes` points to each.
    Tiled { len: u64, lanes: u64 },
    /// Likewise, with a length that is known only at dispatch.
    Open { lanes: u64 },
    /// An axis too long for a tile, whose coordinate a [`Map::Digits`] computes.
    Derived,
}

impl Dim {
    pub fn in_tile(self) -> u64 {
        match self {
            Self::Whole { len } => len,
            Self::Tiled { lanes, .. } | Self::Open { lanes } => lanes,
            Self::Derived => 1,
        }
    }

    /// `count` is the length of the open slot.
    pub fn tiles(self, count: u64) -> u64 {
        match self {
            Self::Tiled { len, lanes } => len.div_ceil(lanes),
            Self::Open { lanes } => count.div_ceil(lanes),
            Self::Whole { .. } | Self::Derived => 1,
        }
    }
}

/// Relates an inner coordinate, on the side of the butterflies, to outer ones, on the side of memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Map {
    /// Position `(i + rotation) % inner - origin`. Points outside the stored part read as zero and are not written.
    Stored {
        rotation: u64,
        origin: u64,
    },
    /// Real numbers, as complex ones without an imaginary part.
    RealPart,
    /// Real numbers `2i` and `2i + 1`, as one complex number.
    Neighbours,
    /// Real numbers `2i` and `outer - 1 - 2i`, as one complex number, conjugated when written.
    Opposites,
    /// Real numbers `i` and `outer - i`, as one conjugated complex number.
    Mirrored,
    Reversed,
    /// The even points in order, then the odd ones backwards.
    EvensThenOdds,
    /// The signal followed by its reflection.
    EvenExtension,
    /// A zero, the signal, a zero and its negated reflection.
    OddExtension,
    /// The negated imaginary parts of bins 1 and up.
    SineBins,
    /// The lower bins of a real signal of `len` points. Read, they are weighted to stand in for the upper ones too.
    OneSided {
        len: u64,
    },
    /// Any bin of a real signal of `inner` points, kept as itself or as the conjugate of its mirror image. The bins at
    /// hand are those whose lowest digit, in the slot `digit`, is at most `base / 2`.
    Hermitian {
        digit: Slot,
        base: u64,
    },
    /// The coordinate is the weighted sum of other slots.
    Digits(SmallVec<[Digit; 3]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digit {
    pub slot: Slot,
    pub len: u64,
    pub weight: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remap {
    pub slot: Slot,
    pub map: Map,
    pub outer: u64,
    pub inner: u64,
}

/// An `f64` that can be part of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant(u64);

impl Constant {
    pub fn new(value: f64) -> Self {
        Self(value.to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// A multiplier that depends on a point's coordinates.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Factor {
    Constant(Constant),
    /// Scales the one point at `position`.
    At {
        slot: Slot,
        position: u64,
        scale: Constant,
    },
    /// Negates the odd points.
    Alternating {
        slot: Slot,
    },
    Table {
        slot: Slot,
        table: Table,
    },
    /// The root of unity of this `order`, to the power `step * i + start`, for `i` below `len`.
    Phase {
        slot: Slot,
        len: u64,
        step: u64,
        start: u64,
        order: u64,
    },
    /// The root of unity of this `order`, to the power of the coordinate times the sum of the `later` digits.
    Twiddle {
        slot: Slot,
        later: SmallVec<[Digit; 3]>,
        order: u64,
    },
}

/// How a tile's lines along `slot` are dealt to the threads: `per_line` threads share a line, and each takes every
/// `per_line`th point. Threads that are neighbours differ in the first slot of `order`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Deal {
    pub slot: Slot,
    pub per_line: u64,
    pub order: Order,
    /// So many neighbouring shares go to one thread, which can then move their points together.
    pub bundle: u64,
}

impl Deal {
    pub fn new(slot: Slot, per_line: u64, order: &Order) -> Self {
        Self { slot, per_line, order: order.clone(), bundle: 1 }
    }

    /// How many shares lie along one slot of a tile.
    pub fn shares_along(&self, slot: Slot, tile: &Extents) -> u64 {
        if slot == self.slot { self.per_line } else { tile.0[slot] }
    }

    /// The slot along which neighbouring threads' shares lie. None if the tile has only one share.
    pub fn fastest_slot(&self, tile: &Extents) -> Option<Slot> {
        self.order.iter().copied().find(|&slot| self.shares_along(slot, tile) > 1)
    }

    /// How many of a tile's shares the busiest thread takes.
    pub fn rounds(&self, tile: &Extents, threads: u32) -> u64 {
        (tile.lines(self.slot) * self.per_line / self.bundle).div_ceil(threads.into()) * self.bundle
    }
}

/// The positions along one axis of a spectrum whose bins are their own mirror images.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OwnMirrors {
    pub slot: Slot,
    pub positions: SmallVec<[u64; 2]>,
    /// Where a slot walks several axes as one, the position is its coordinate divided by `weight`, modulo `len`.
    pub weight: u64,
    pub len: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Later steps see inner coordinates, and fetch the outer ones.
    Read(Remap),
    /// Sends each held point from its inner coordinate to the outer ones.
    Write(Remap),
    Multiply {
        factor: Factor,
        conjugate: bool,
    },
    /// Puts what the formula carries in the place of each point. With a `mirror`, which is [`Map::Hermitian`], the
    /// formula sees an upper bin as the lower one that it stands for.
    Apply {
        formula: Arc<Formula>,
        mirror: Option<Remap>,
    },
    /// Stores +0 as the imaginary part of the points that are their own mirror image along every one of these axes.
    RealBins(Vec<OwnMirrors>),
    /// Deals single points in the order of memory, so that the load or store beside it is coalesced.
    Regroup(Deal),
    /// One Stockham stage, after stages whose radices multiply to `done`.
    Butterflies {
        deal: Deal,
        radix: u64,
        done: u64,
        inverse: bool,
    },
    /// Turns the spectrum of a real signal read as [`Map::Neighbours`] into its true one, or back.
    Untangle {
        deal: Deal,
        inverse: bool,
    },
    /// Rader's algorithm is these three, with a transform between each two.
    RaderInput {
        slot: Slot,
    },
    RaderProduct {
        slot: Slot,
        inverse: bool,
    },
    RaderOutput {
        slot: Slot,
    },
}

/// A workgroup takes many tiles in turn, and adds up their points along some slots.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    /// They are not in the grid. A long axis is here with all its digits.
    pub slots: Order,
    /// A slot of the grid, along which workgroups share the tiles of each sum. They store partial sums.
    pub share: Option<Slot>,
    /// How many tiles it takes in each *lap* of its loop.
    pub unroll: u64,
}

/// What a kernel does between memory and its steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edges {
    /// Without it, the kernel loads the input's elements as they are.
    pub load: Option<Arc<Formula>>,
    /// After the steps come these. Each hands on what it carries, and what is left goes to `target`.
    pub terms: Option<Arc<Formula>>,
    /// The tile has this many overlapping frames, and adds them up to one.
    pub merged: Option<Frames>,
    pub sum: Option<Sum>,
    pub store: Option<Arc<Formula>>,
    pub target: OperandId,
}

impl Edges {
    pub fn formulas(&self) -> impl Iterator<Item = &Arc<Formula>> {
        [&self.load, &self.terms, &self.store].into_iter().flatten()
    }
}

/// How a kernel without transforms deals its tile: for the load, and for the store. Its steps are only remaps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mapping {
    pub orders: [Order; 2],
    /// How many neighbours along the first slot of that order a thread takes.
    pub runs: [u64; 2],
    /// The array that takes most of what is stored.
    pub lead: OperandId,
    /// So many points fill a sector of memory, if each line of the store is to move back to the start of one. Else 0.
    pub skew: u64,
    /// So many neighbours of the load share a word of shared memory, if they are narrow and only copied.
    pub packed: Option<u64>,
    /// The input is these frames. The kernel sees the signal that they add up to, and the frames over each point.
    pub overlaps: Vec<Frames>,
}

/// What a kernel may use of its device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Abilities {
    /// Addresses may be 64-bit integers, instead of pairs of words.
    pub int64: bool,
    /// Without these, a narrow number is moved as a part of its word.
    pub storage8: bool,
    pub storage16: bool,
    /// The driver can be told to mind signed zeros, infinities and NaN, in f32 and in f64.
    pub specials: [bool; 2],
    /// It can be told to keep the subnormal numbers of f16. Otherwise kernels convert that type themselves.
    pub f16_subnormals: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelSpec {
    /// Of its transforms, and of its shared memory.
    pub precision: Precision,
    pub dims: SmallVec<[Dim; 6]>,
    /// The tiled and open slots, in the order in which consecutive workgroups walk them.
    pub grid: Order,
    pub operands: PerOperand<Array>,
    /// The slots of the caller's axes whose positions its formulas use.
    pub positions: PerAxis<Option<Slot>>,
    pub edges: Edges,
    pub steps: Vec<Step>,
    pub mapping: Option<Mapping>,
    pub threads: u32,
    /// Threads exchange real parts and then imaginary parts, in half the shared memory.
    pub split: bool,
    /// A tile larger than this is exchanged in slices.
    pub shared_bytes: u32,
    pub abilities: Abilities,
}

/// The length of each slot within the tile, as the steps change it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extents(pub SmallVec<[u64; 6]>);

impl Extents {
    pub fn new(dims: &[Dim]) -> Self {
        Self(dims.iter().map(|dim| dim.in_tile()).collect())
    }

    pub fn points(&self) -> u64 {
        self.0.iter().fold(1, |points, &extent| points.saturating_mul(extent))
    }

    /// How many lines run along `slot`.
    pub fn lines(&self, slot: Slot) -> u64 {
        self.points() / self.0[slot]
    }

    pub fn apply(&mut self, step: &Step, dims: &[Dim]) {
        match step {
            Step::Read(remap) | Step::Write(remap) if dims[remap.slot] != Dim::Derived => {
                let reading = matches!(step, Step::Read(_));
                self.0[remap.slot] = if reading { remap.inner } else { remap.outer };
                if let Map::Digits(digits) = &remap.map {
                    self.0[remap.slot] = if reading { 1 } else { remap.outer };
                    digits.iter().for_each(|digit| self.0[digit.slot] = if reading { digit.len } else { 1 });
                }
            }
            Step::Untangle { deal: Deal { slot, .. }, inverse: false } | Step::RaderOutput { slot } => {
                self.0[*slot] += 1
            }
            Step::Untangle { deal: Deal { slot, .. }, inverse: true } | Step::RaderInput { slot } => self.0[*slot] -= 1,
            _ => {}
        }
    }
}

impl Edges {
    /// Whether anything is left for the target.
    pub fn stores_target(&self) -> bool {
        self.store.as_ref().is_none_or(|store| !store.carried.is_empty())
    }

    pub fn written(&self) -> impl Iterator<Item = OperandId> {
        let stores = self.terms.iter().chain(&self.store).flat_map(|formula| &formula.stores);
        self.stores_target().then_some(self.target).into_iter().chain(stores.map(|(operand, _)| *operand))
    }
}

impl Step {
    pub fn formula(&self) -> Option<&Arc<Formula>> {
        if let Self::Apply { formula, .. } = self { Some(formula) } else { None }
    }

    pub fn deal(&self) -> Option<&Deal> {
        match self {
            Self::Regroup(deal) | Self::Butterflies { deal, .. } | Self::Untangle { deal, .. } => Some(deal),
            _ => None,
        }
    }
}

impl KernelSpec {
    pub fn operand(&self, id: OperandId) -> &Array {
        self.operands[id].as_ref().expect("the kernel has this operand")
    }

    /// The registers that a thread needs for its points alone, if they are complex.
    pub fn held_words(&self) -> u64 {
        let mut tile = Extents::new(&self.dims);
        let held = |step: &Step| {
            tile.apply(step, &self.dims);
            if let Step::Butterflies { deal, radix, .. } = step { deal.rounds(&tile, self.threads) * radix } else { 0 }
        };
        self.steps.iter().map(held).max().unwrap_or(0) * u64::from(self.precision.real_bytes()) / 2
    }

    /// Workgroups for an open slot of length `count`.
    pub fn groups(&self, count: u64) -> u64 {
        self.grid.iter().fold(1, |groups: u64, &slot| groups.saturating_mul(self.tiles(slot, count)))
    }

    /// Along one slot, with its margin.
    pub fn tiles(&self, slot: Slot, count: u64) -> u64 {
        match self.dims[slot] {
            Dim::Tiled { len, lanes } => (len + self.margin(slot)).div_ceil(lanes),
            dim => dim.tiles(count + self.margin(slot)),
        }
    }

    /// How far before its start a tile may reach along a slot. The tiles then go on as far past the slot's end.
    pub fn margin(&self, slot: Slot) -> u64 {
        self.mapping.as_ref().filter(|mapping| mapping.orders[1][0] == slot).map_or(0, |mapping| mapping.skew)
    }

    /// A long formula or a sum. Such a kernel is often bound by its instructions, and not by memory.
    pub fn has_formulas(&self) -> bool {
        let applied = self.steps.iter().filter_map(Step::formula);
        self.edges.sum.is_some() || self.edges.formulas().chain(applied).any(|formula| formula.is_long())
    }

    /// How often a workgroup goes through its steps.
    pub fn laps(&self) -> u64 {
        let Some(Sum { slots, share, unroll }) = &self.edges.sum else { return 1 };
        let tiles = |slot: &Slot| self.dims[*slot].tiles(0);
        slots.iter().map(tiles).product::<u64>().div_ceil(share.as_ref().map_or(1, tiles) * unroll)
    }

    /// How many points of the tile `held` pass through shared memory at once, on their way to `readers`. Slices end
    /// between the points of a reader's line, so that each read knows its slice in advance.
    pub fn points_per_slice(&self, held: &Extents, readers: &Deal) -> u64 {
        let (points, capacity) = (held.points(), u64::from(self.shared_bytes / self.word_bytes()));
        if points <= capacity {
            return points;
        }
        let along_lines = held.0[readers.slot] > readers.per_line;
        let unit = if along_lines { held.lines(readers.slot) * readers.per_line } else { self.threads.into() };
        let unit = if unit <= capacity { unit } else { 1 };
        let units = points.div_ceil(unit);
        units.div_ceil(units.div_ceil(capacity / unit)) * unit
    }

    /// The most that padding may make of its shared memory. So many small workgroups fit a processor that one fewer
    /// hurts less than bank conflicts do, and every device has room for them.
    pub fn padded_bytes(&self) -> u32 {
        self.shared_bytes + if self.shared_bytes <= 10 << 10 { self.shared_bytes / 16 } else { 0 }
    }

    /// The real numbers in one entry of shared memory.
    pub fn entry_reals(&self) -> u32 {
        if self.split { 1 } else { 2 }
    }

    /// The bytes of one entry of shared memory.
    pub fn word_bytes(&self) -> u32 {
        self.precision.real_bytes() * self.entry_reals()
    }
}
