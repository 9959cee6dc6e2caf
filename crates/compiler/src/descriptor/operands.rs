//! Gives each array of an operation its layout, from the stage at which the formulas use it.

use std::borrow::Cow;

use super::arithmetic::Arithmetic;
use super::shapes::{End, Shapes, joined};
use super::side::{Placing, check_output, frames};
use super::types::{Array, Descriptor};
use crate::error::{Error, Result, ensure};
use crate::format::Format;
use crate::formula::{Stage, Use};
use crate::problem::{Edge, Storage, Sum, WINDOW};
use crate::problem::{FILTER, Frames, INPUT, Kind, NAMED, OUTPUT, Operand, OperandId, Operation, PerAxis, PerOperand};

/// An array to be laid out.
struct Request<'a> {
    /// What refusals of its layout call it.
    name: &'a str,
    placing: &'a Placing,
    format: Format,
    /// As kernels walk it, and as its buffer holds it.
    axes: &'a [Storage],
    extents: PerAxis<u64>,
    frames: &'a [Frames],
    /// The axes along which it repeats by default, and those along which it does whatever its strides.
    shared: u32,
    broadcast: u32,
}

impl Request<'_> {
    fn operand(self, name: Cow<'static, str>, uses: &[Use]) -> Result<Operand> {
        let layout = self.placing.layout(self.name, &self.extents, self.format, self.shared, self.broadcast)?;
        let is_written = uses.iter().any(|used| used.is_written);
        if is_written {
            check_output(&layout, self.name)?;
        }
        let mut view: PerAxis<_> =
            self.axes.iter().zip(&layout.axes).map(|(axis, held)| Storage { stride: held.stride, ..*axis }).collect();
        for Frames { framing, .. } in self.frames {
            let stride = view[framing.axis].stride.wrapping_mul(framing.hop as i64);
            framing.frame_axis.into_iter().for_each(|axis| view[axis].stride = stride);
        }
        let (is_read, frames) = (uses.iter().any(|used| !used.is_written), self.frames.to_vec());
        let stages = uses.iter().fold(0, |bits, used| bits | 1 << used.stage as u8);
        Ok(Operand { name, layout, view, frames, stages, is_read, is_written, is_optional: false, refusal: None })
    }
}

/// The extents of the arrays that are used at `stage`.
fn extents(shapes: &Shapes, stage: Stage, sum: Option<&Sum>) -> PerAxis<u64> {
    let sum = sum.filter(|_| stage == Stage::Totals);
    let mut extents = joined(shapes.at(stage), sum.map_or(&[], |sum| &sum.frames));
    let summed = sum.map_or(0, |sum| sum.axes);
    (0..extents.len()).filter(|axis| summed >> axis & 1 == 1).for_each(|axis| extents[axis] = 1);
    extents
}

fn of_end<'a>(End { side, axes, frames, .. }: &'a End, format: Format) -> Request<'a> {
    let (name, placing, extents) = (side.name, &side.placing, joined(axes, frames));
    Request { name, placing, format, axes, extents, frames, shared: 0, broadcast: 0 }
}

/// Refuses an array that is written at one stage and read at another, where other threads have it.
fn check_stages(name: &str, uses: &[Use]) -> Result<()> {
    let written = uses.iter().find(|used| used.is_written).map(|used| used.stage);
    let other = uses.iter().map(|used| used.stage).find(|&stage| written.is_some_and(|written| written != stage));
    other.map_or(Ok(()), |stage| {
        let place = ["by load", "by middle", "before the sum", "after the sum"][stage as usize];
        Err(Error::Invalid(format!("{name} is written by store, so it cannot also be read {place}")))
    })
}

impl Descriptor {
    pub(super) fn operands(&self, shapes: &Shapes, arithmetic: &Arithmetic) -> Result<PerOperand<Operand>> {
        let Arithmetic { formulas, uses, formats } = arithmetic;
        let uses_of = |id: OperandId| Vec::from_iter(uses.iter().copied().filter(|used| used.operand == id));
        let sum = formulas.sum.as_ref();
        if let Some(axis) = (0..self.axes.len()).find(|&axis| {
            sum.is_some_and(|sum| (sum.axes & self.batch_axes()) >> axis & 1 == 1)
                && shapes.output.axes[axis].is_rearranged(self.axes[axis].len)
        }) {
            return Err(Error::Invalid(format!("axis {axis} is summed, so the output cannot crop or shift it")));
        }
        let mut operands = PerOperand::new();
        operands.push(Some(of_end(&shapes.input, formats[INPUT]).operand("input".into(), &uses_of(INPUT))?));
        operands.push(Some(self.main_output(shapes, formats[OUTPUT], &uses_of(OUTPUT), sum)?));
        let filter = self.multiplier("filter", &self.filter, formats[FILTER], &shapes.spectrum);
        operands.push((!uses_of(FILTER).is_empty()).then_some(filter).transpose()?);
        let refusal = match formulas.windowed_load {
            Some(_) => None,
            None if self.kind == Kind::Map => Some("window is set, but a map takes none: multiply in a formula"),
            None if self.job.load.is_some() => Some("window is set, but load takes its place: give it a named array"),
            None if self.complex_window => {
                Some("flags has KFFT_PLAN_COMPLEX_WINDOW, but this operation's input is real")
            }
            None => Some("the window is complex, but this operation's input is real"),
        };
        let window = self.multiplier("window", &self.window, formats[WINDOW], &shapes.input.axes)?;
        let may_be_given = self.kind != Kind::Map && self.job.load.is_none();
        let view = window.view.iter().map(|&axis| Storage { stride: axis.stride * i64::from(may_be_given), ..axis });
        operands.push(Some(Operand {
            is_optional: true,
            is_read: may_be_given,
            refusal,
            view: view.collect(),
            ..window
        }));
        for (id, array) in (NAMED..).zip(&self.job.arrays) {
            operands.push(Some(self.named(array, shapes, &uses_of(id), sum)?));
        }
        Ok(operands)
    }

    /// A plan with several operations is refused for a mistake in the layouts of any.
    pub(super) fn check_layouts(&self) -> Result<()> {
        for operation in [Operation::Forward, Operation::Convolve] {
            let shapes = self.shapes(operation)?;
            for end in [&shapes.input, &shapes.output].into_iter().filter(|_| self.kind != Kind::Map) {
                let natural = self.natural_format(end.is_spectrum);
                let default = Format::new(natural.number, natural.is_complex() && !(self.power && end.is_spectrum));
                of_end(end, end.side.placing.format.unwrap_or(default)).operand("".into(), &[])?;
            }
            let complex = Format::new(self.precision.working().number(), true);
            self.multiplier("filter", &self.filter, self.filter.format.unwrap_or(complex), &shapes.spectrum)?;
        }
        Ok(())
    }

    fn main_output(&self, shapes: &Shapes, format: Format, uses: &[Use], sum: Option<&Sum>) -> Result<Operand> {
        check_stages("out", uses)?;
        let mut added = sum.iter().flat_map(|sum| &sum.frames);
        let drops = added.all(|frames| frames.framing.edge == Edge::Zero);
        ensure!(drops, Invalid, "an edge is set in output_frames, but overlap_add drops what lies beyond the ends");
        let mut request = of_end(&shapes.output, format);
        let is_summed = uses.iter().any(|used| used.stage == Stage::Totals);
        if let Some(sum) = sum.filter(|_| is_summed) {
            let adds_frames = request.frames.is_empty() || !sum.frames.is_empty();
            ensure!(adds_frames, Invalid, "output_frames is set, so the output's sum must be overlap_add");
            (request.extents, request.frames) = (extents(shapes, Stage::Totals, Some(sum)), &[]);
        }
        let overlap = request.frames.iter().any(|frames| frames.depth() > 1) && !uses.is_empty();
        ensure!(!overlap, Invalid, "the output's frames overlap, so store must add them with overlap_add");
        request.operand("output".into(), uses)
    }

    /// By default it is packed over the transformed axes, and shared by the batch.
    fn multiplier(&self, name: &'static str, placing: &Placing, format: Format, axes: &[Storage]) -> Result<Operand> {
        let (extents, shared) = (joined(axes, &[]), self.batch_axes());
        let request = Request { name, placing, format, axes, extents, frames: &[], shared, broadcast: 0 };
        Ok(Operand { is_read: true, ..request.operand(name.into(), &[])? })
    }

    fn named(&self, array: &Array, shapes: &Shapes, uses: &[Use], sum: Option<&Sum>) -> Result<Operand> {
        let (name, broadcast) = (format!("array \"{}\"", array.name), array.broadcast);
        let stage = uses.first().ok_or_else(|| Error::Invalid(format!("no formula uses the {name}")))?.stage;
        check_stages(&name, uses)?;
        let own = |stage: Stage| -> Vec<_> {
            let all = extents(shapes, stage, sum).into_iter().zip(0..);
            all.map(|(extent, axis)| if broadcast >> axis & 1 == 1 { 1 } else { extent }).collect()
        };
        if let Some(other) = uses.iter().map(|used| own(used.stage)).find(|other| *other != own(stage)) {
            let first = own(stage);
            return Err(Error::Invalid(format!("{name} has shape {first:?} in one place, but {other:?} in another")));
        }
        let is_framed = !array.frames.is_empty();
        let (is_written, is_total) =
            (uses.iter().any(|used| used.is_written), uses.iter().any(|used| used.stage == Stage::Totals));
        ensure!(!(is_framed && is_total), Invalid, "{name} has frames, so it cannot be used after a sum");
        let axes = shapes.at(stage);
        let frames = &frames((&format!("the frames of {name}"), is_written), &array.frames, axes, self.batch_axes())?;
        let overlap = is_written && frames.iter().any(|frames| frames.depth() > 1);
        ensure!(!overlap, Invalid, "{name} is written, but its frames overlap");
        let cut = |frames: &Frames| [Some(frames.framing.axis), frames.framing.frame_axis];
        if let Some(axis) = frames.iter().flat_map(cut).flatten().find(|axis| broadcast >> axis & 1 == 1) {
            return Err(Error::Invalid(format!("{name} has frames along axis {axis}, so it cannot repeat along it")));
        }
        let extents = if is_framed { joined(axes, frames) } else { extents(shapes, stage, sum) };
        let (placing, format) = (&array.placing, self.format_of(array));
        let request = Request { name: &name, placing, format, axes, extents, frames, shared: 0, broadcast };
        request.operand(name.clone().into(), uses)
    }
}
