//! A *schedule* is the choices that turn a segment into a kernel: its tile, its threads and its radices.

use std::fmt;

use smallvec::SmallVec;

use super::bundling::bundle;
use super::footprint::Footprint;
use super::mapping::mapping;
use super::radices::Radices;
use super::segment::Segment;
use crate::algorithm::{Item, spans_kernels};
use crate::kernel::{Deal, Dim, Extents, KernelSpec, Order, Step};
use crate::problem::Slot;
use crate::target::Target;

pub type Lanes = SmallVec<[u64; 6]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// For each slot; 1 for those that are not shared out among workgroups.
    pub lanes: Lanes,
    pub threads: u32,
    /// For each transformed slot. Its transforms use these forwards and backwards in turn, so that one ends with the
    /// points that the next one starts from.
    pub radices: SmallVec<[(Slot, Radices); 2]>,
    /// Whether the load, and the store, go through shared memory in order to be coalesced.
    pub regroup: [bool; 2],
    pub split: bool,
    /// Often less than the device has, so that more workgroups fit at once. A larger tile is exchanged in slices.
    pub shared_bytes: u32,
    /// How many tiles a kernel that sums takes in each lap.
    pub unroll: u64,
}

impl Schedule {
    /// With nothing chosen yet for its exchanges. Without a transform, only regrouping deals the points.
    pub(super) fn plain(lanes: Lanes, threads: u32, radices: SmallVec<[(Slot, Radices); 2]>, target: &Target) -> Self {
        let regroup = [radices.is_empty(), false];
        Self { lanes, threads, radices, regroup, split: true, shared_bytes: target.shared_bytes, unroll: 1 }
    }

    pub(super) fn complete(&self, segment: &Segment, sides: &[Footprint; 2], target: &Target) -> KernelSpec {
        let dims = tiled(segment, &self.lanes);
        let mut writer = Writer {
            schedule: self,
            sides,
            extents: Extents::new(&dims),
            dims,
            steps: Vec::new(),
            transformed: Order::new(),
        };
        let regroup_at = regroup_positions(&segment.items);
        for position in 0..=segment.items.len() {
            (0..2).filter(|&side| self.regroup[side] && regroup_at[side] == position).for_each(|_| writer.regroup());
            segment.items.get(position).into_iter().for_each(|item| writer.item(item));
        }
        let is_in_grid = |&slot: &Slot| segment.grid_len(slot).is_some() && !segment.is_summed(slot);
        let mut grid: Order = (0..segment.dims.len()).rev().filter(is_in_grid).collect();
        let nearest = |slot: Slot| sides.iter().map(|side| side.strides[slot]).filter(|&stride| stride > 0).min();
        grid.sort_by_key(|&slot| nearest(slot));
        let (mut edges, mapping) =
            (segment.edges.clone(), mapping(segment, sides, &self.lanes, self.threads.into(), target));
        // Tiles that share cache lines of the output should run at the same time.
        let crosswise = mapping.iter().filter(|mapping| mapping.orders[0] != mapping.orders[1]);
        crosswise.for_each(|mapping| grid.sort_by_key(|&slot| slot != mapping.orders[1][0]));
        if let Some(sum) = &mut edges.sum {
            sum.unroll = self.unroll;
            sum.slots.sort_by_key(|&slot| nearest(slot));
            grid.sort_by_key(|&slot| sum.share == Some(slot));
        }
        grid.sort_by_key(|slot| segment.parcel.iter().position(|other| other == slot));
        let mut spec = KernelSpec {
            precision: segment.precision,
            dims: writer.dims,
            grid,
            operands: segment.operands.clone(),
            positions: segment.positions.clone(),
            edges,
            steps: writer.steps,
            mapping,
            threads: self.threads,
            split: self.split,
            shared_bytes: self.shared_bytes,
            abilities: target.abilities,
        };
        if target.family.wants_vectors() {
            bundle(&mut spec, segment, sides);
        }
        spec
    }
}

pub fn tiled(segment: &Segment, lanes: &Lanes) -> SmallVec<[Dim; 6]> {
    let dim = |(dim, &lanes): (&Dim, &u64)| match *dim {
        Dim::Tiled { len, .. } => Dim::Tiled { len, lanes },
        Dim::Open { .. } => Dim::Open { lanes },
        whole => whole,
    };
    segment.dims.iter().zip(lanes).map(dim).collect()
}

/// As near to memory as shared memory can be: it knows digits, but not the long axes that they make up.
fn regroup_positions(items: &[Item]) -> [usize; 2] {
    let is_long = |item: &Item| item.remap().is_some_and(|remap| spans_kernels(remap, items));
    let first = items.iter().position(|item| item.transforms().is_some()).unwrap_or(0);
    let last = items.iter().rposition(|item| item.transforms().is_some()).unwrap_or(0);
    let after_long_reads = items[..first].iter().rposition(is_long).map_or(0, |position| position + 1);
    [after_long_reads, items[last..].iter().position(is_long).map_or(items.len(), |position| last + position)]
}

struct Writer<'a> {
    schedule: &'a Schedule,
    sides: &'a [Footprint; 2],
    dims: SmallVec<[Dim; 6]>,
    extents: Extents,
    steps: Vec<Step>,
    /// A slot for each transform so far.
    transformed: Order,
}

impl Writer<'_> {
    fn item(&mut self, item: &Item) {
        match *item {
            Item::Step(ref step) => self.push(step.clone()),
            Item::Dft { slot, inverse } => self.dft(slot, inverse),
            Item::Rader { slot, inverse } => {
                self.push(Step::RaderInput { slot });
                self.dft(slot, false);
                self.push(Step::RaderProduct { slot, inverse });
                self.dft(slot, true);
                self.push(Step::RaderOutput { slot });
            }
            Item::Untangle { slot, inverse } => self.untangle(slot, inverse),
            Item::Cut => unreachable!("a segment ends at a cut"),
        }
    }

    fn push(&mut self, step: Step) {
        self.extents.apply(&step, &self.dims);
        self.steps.push(step);
    }

    /// The first deal follows the memory that is loaded, and all later ones the memory that is stored.
    fn deal(&self, slot: Slot, per_line: u64) -> Deal {
        let side = usize::from(self.steps.iter().any(|step| step.deal().is_some()));
        Deal::new(slot, per_line, &self.sides[side].order)
    }

    fn regroup(&mut self) {
        let slot = self.sides[0].order[0];
        self.push(Step::Regroup(self.deal(slot, self.extents.0[slot])));
    }

    fn dft(&mut self, slot: Slot, inverse: bool) {
        let mut radices =
            self.schedule.radices.iter().find(|(of, _)| *of == slot).expect("each transform has radices").1.clone();
        if self.transformed.iter().filter(|&&earlier| earlier == slot).count() % 2 == 1 {
            radices.reverse();
        }
        self.transformed.push(slot);
        let mut done = 1;
        for radix in radices {
            self.push(Step::Butterflies { deal: self.deal(slot, self.extents.0[slot] / radix), radix, done, inverse });
            done *= radix;
        }
    }

    /// The pairs are one more than a round number. Where each line can have its own threads they take the pairs in
    /// turn, which keeps addresses simple; otherwise the pairs of all lines are dealt one by one.
    fn untangle(&mut self, slot: Slot, inverse: bool) {
        let pairs = (self.extents.0[slot] - u64::from(inverse)) / 2 + 1;
        let (threads, lines) = (u64::from(self.schedule.threads), self.extents.lines(slot));
        let mut deal = self.deal(slot, (threads / lines).clamp(1, pairs));
        let is_fastest = deal.order.iter().find(|&&other| self.extents.0[other] > 1) == Some(&slot);
        let in_turn = (lines * deal.per_line).div_ceil(threads) * pairs.div_ceil(deal.per_line);
        if is_fastest && deal.per_line < 8 || in_turn > (lines * pairs).div_ceil(threads) + 1 {
            deal.per_line = pairs;
        }
        self.push(Step::Untangle { deal, inverse });
    }
}

impl fmt::Display for Schedule {
    /// Tuning blobs hold this, so its wording must not change.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let joined = |numbers: &[u64], by: &str| Vec::from_iter(numbers.iter().map(u64::to_string)).join(by);
        let mut words = Vec::from_iter(self.radices.iter().map(|(_, radices)| joined(radices, "*")));
        let lanes: Vec<_> = self.lanes.iter().copied().filter(|&lanes| lanes > 1).collect();
        words.extend((!lanes.is_empty()).then(|| format!("lanes={}", joined(&lanes, "x"))));
        words.push(format!("threads={} shared={}", self.threads, self.shared_bytes));
        words.extend((self.unroll > 1).then(|| format!("unroll={}", self.unroll)));
        let flags = [(self.regroup[0], "regroup-in"), (self.regroup[1], "regroup-out"), (self.split, "split")];
        words.extend(flags.into_iter().filter(|(set, _)| *set).map(|(_, name)| name.to_owned()));

        write!(out, "{}", words.join(" "))
    }
}
