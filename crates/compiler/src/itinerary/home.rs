//! Finds room in the host's memory for the data between two phases.
//!
//! That is the output if it can hold the data, so all phases but the first work in place.

use super::phase::Work;
use super::router::{Overlap, Router};
use super::step::{Spare, Spares};
use super::view::{Stretch, View};
use crate::format::{Format, Parts};
use crate::problem::overlap::tiles_stay_apart;
use crate::problem::{INPUT, OUTPUT, OperandId, Operation, PerAxis, Storage};

impl Router<'_> {
    /// Where the data lies between two phases. `is_spectrum` is about the halved axis.
    pub(super) fn home(&self, is_spectrum: bool, may_use_output: bool, spares: &mut Spares) -> View {
        let (mut lens, is_complex) = (self.lens(is_spectrum), self.is_complex(is_spectrum));
        let format = Format::new(self.problem.working.number(), is_complex);
        let (stored, holds_spectrum) = (self.problem.format(OUTPUT), self.request.operation == Operation::Forward);
        let fits = may_use_output
            && self.output_is_whole_and_exact()
            && stored.is_complex() == self.is_complex(holds_spectrum);
        match self.halved_axis().filter(|_| is_spectrum != holds_spectrum) {
            None if fits => self.by_index(OUTPUT, OUTPUT, |_| true),
            // A row of n real numbers holds all but the last of its n / 2 + 1 bins.
            Some(axis) if fits && is_spectrum => {
                let bins = std::mem::replace(&mut lens[axis], 1);
                let last = Stretch { first: 0, ..Stretch::same(bins - 1..bins) };
                let last = spares.take(Spare::LastBins, &lens, format).remapped(axis, bins, &[last]);
                self.by_index(OUTPUT, OUTPUT, |other| other != axis).paired(axis, bins).and(last)
            }
            _ => spares.take(if is_complex { Spare::Complexes } else { Spare::Reals }, &lens, format),
        }
    }

    /// Whether the output has a place for every point, in the precision of the arithmetic, and holds nothing needed.
    pub(super) fn output_is_whole_and_exact(&self) -> bool {
        let (output, lens) = (self.problem.operand(OUTPUT), self.lens(self.request.operation == Operation::Forward));
        let is_whole = output.view.iter().zip(lens).all(|(axis, len)| axis.extent == len);
        output.is_written && !output.is_read && is_whole && output.layout.format.number == self.problem.working.number()
    }

    /// Whether no brick would overwrite another's input. A long axis has read all of it by its second step.
    pub(super) fn first_phase_may_write_output(&self, work: Work, is_spectrum: bool) -> bool {
        if self.request.overlap != Overlap::InPlace || matches!(work, Work::Long(_)) {
            return self.request.overlap == Overlap::Apart || matches!(work, Work::Long(_));
        }
        let [input, output] = [INPUT, OUTPUT].map(|id| self.problem.operand(id));
        let mut element_bytes = [input, output].map(|end| end.layout.format.step_bytes());
        let walks = |id: OperandId, step_bytes: u64| {
            let layout = &self.problem.operand(id).layout;
            let is_split = layout.format.parts == Parts::Split;
            let planes =
                Storage { stride: layout.imag_offset * i64::from(is_split), ..Storage::whole(1 + u64::from(is_split)) };
            PerAxis::from_iter(
                layout.axes.iter().chain([&planes]).map(|axis| (axis.stride * step_bytes as i64, axis.extent)),
            )
        };
        let [read, mut written] = [INPUT, OUTPUT].map(|id| walks(id, element_bytes[id]));
        let paired =
            self.halved_axis().filter(|&axis| is_spectrum && !output.layout.format.is_complex() && !work.has(axis));
        if let Some(axis) = paired {
            if output.layout.axes[axis].stride != 1 {
                return false;
            }
            element_bytes[OUTPUT] *= 2;
            written[axis] = (element_bytes[OUTPUT] as i64, self.descriptor.axes[axis].bins());
        }
        let order = |axis: &Storage| (axis.origin, axis.rotation);
        let keeps_order = (0..self.rank()).all(|axis| {
            let of_output = if paired == Some(axis) { (0, 0) } else { order(&output.view[axis]) };
            work.has(axis) || order(&input.view[axis]) == of_output
        });
        let in_brick = |axis: usize| axis == self.rank() || work.has(axis);
        keeps_order
            && read.last() == written.last()
            && tiles_stay_apart(read.into_iter().zip(written), element_bytes, in_brick)
    }

    pub(super) fn without_padding(&self, view: &View, axis: usize) -> View {
        let (stored, len) = (self.problem.operand(INPUT).view[axis], view.lens[axis]);
        if stored.extent == len {
            return view.clone();
        }
        view.remapped(axis, len, &Stretch::stored(stored, len).map(|of| Stretch::same(of.within(&(0..stored.extent)))))
    }
}
