//! Cuts a step into bricks, and lays a brick's arrays out on the device.
//!
//! There an array has no gaps, and keeps the order and the directions of its axes, so that the host copies long runs.
//! All bricks are equal, and so share one plan. Where they do not divide an axis, the last one reaches back into its
//! neighbour, and the host leaves out the points that both have.

use std::ops::Range;

use super::step::Step;
use super::strided::{Loop, Strided};
use super::view::{Patch, Span, View, common};
use crate::descriptor::{Descriptor, Placing};
use crate::format::{Format, Parts};
use crate::problem::{
    FILTER, INPUT, Kind, Layout, NAMED, OUTPUT, OperandId, Operation, PerAxis, PerOperand, Role, Storage, WINDOW,
    present,
};

/// Each array of a brick begins at a multiple of this.
pub(super) const ALIGNMENT: u64 = 256;

/// One of a brick's arrays.
pub struct Cargo {
    /// Among the brick's bytes on the device.
    pub place: Range<u64>,
    view: View,
    layout: Layout,
    /// Its elements overlap, so it keeps its strides and travels as one run.
    is_one_run: bool,
}

pub struct Crossing {
    /// Of a brick.
    pub descriptor: Descriptor,
    pub operation: Operation,
    /// For each operand of its plan that is used.
    pub cargo: PerOperand<Cargo>,
    /// What they take on the device together.
    pub cargo_bytes: u64,
    /// Its formulas take the caller's scalars and origin.
    pub is_callers: bool,
    /// Of the whole step, and a bit for each axis along which that is cut.
    lens: PerAxis<u64>,
    free: u32,
}

pub struct Brick {
    /// Where it begins.
    pub origin: PerAxis<u64>,
    /// The indices that no earlier brick has.
    own: PerAxis<Range<u64>>,
}

impl Cargo {
    fn new(id: OperandId, view: &View, extents: &[u64]) -> Self {
        let (patch, real_bytes) = (view.largest_patch(), view.number.bytes() as i64);
        let is_interleaved = patch.parts.indices == (0..2) && patch.parts.stride == real_bytes;
        let parts = [Parts::Real, if is_interleaved { Parts::Interleaved } else { Parts::Split }]
            [usize::from(view.is_complex())];
        let format = Format { number: view.number, parts };
        let mut axes = PerAxis::from_iter(extents.iter().copied().map(Storage::whole));
        let mut fastest_first = PerAxis::from_iter((0..axes.len()).rev().filter(|&axis| extents[axis] > 1));
        fastest_first.sort_by_key(|&axis| patch.axes[axis].stride.unsigned_abs());
        let mut elements = 1;
        // An input repeats only if all of it does, since padding does not.
        for &axis in fastest_first.iter().filter(|&&axis| patch.axes[axis].stride != 0 || id == INPUT) {
            axes[axis].stride = if patch.axes[axis].stride < 0 { -elements } else { elements };
            elements *= extents[axis] as i64;
        }
        let packed = Layout { axes, format, imag_offset: if parts == Parts::Split { elements } else { 1 } };

        let mut own = packed.clone();
        let step_bytes = format.step_bytes() as i64;
        fastest_first.iter().for_each(|&axis| own.axes[axis].stride = patch.axes[axis].stride / step_bytes);
        let is_whole = view.patches.len() == 1
            && patch
                .axes
                .iter()
                .zip(&view.lens)
                .all(|(span, &len)| span.indices == (0..len) && span.stride % step_bytes == 0);
        let is_one_run = is_whole && parts != Parts::Split && own.is_dense() && own.span_bytes() < packed.span_bytes();
        let layout = if is_one_run { own } else { packed };
        Self { place: 0..layout.span_bytes(), view: view.clone(), layout, is_one_run }
    }

    pub fn bytes(&self) -> u64 {
        self.place.end - self.place.start
    }

    /// With its format only if `is_named`, since a plain plan's key in a tuning blob names none.
    fn placing(&self, is_named: bool) -> Placing {
        // Strides that were all 0 would stand for packed ones.
        let strides = self.layout.axes.iter().map(|axis| if axis.extent == 1 { 1 } else { axis.stride }).collect();
        Placing { strides, format: is_named.then_some(self.layout.format), imag_offset: 0 }
    }
}

impl Crossing {
    /// Its bricks are about `wanted` long, but no longer, and as even as the step allows.
    pub(super) fn new(step: &Step, wanted: &[u64]) -> Self {
        let (mut descriptor, operation, lens) = (step.descriptor.clone(), step.operation(), step.descriptor.lens());
        for (axis, own) in descriptor.axes.iter_mut().enumerate().filter(|(axis, _)| step.is_free(*axis)) {
            let even = lens[axis].div_ceil(lens[axis].div_ceil(wanted[axis]));
            // Long rows stay aligned.
            own.len = even.next_multiple_of((even / 16).clamp(1, 32).next_power_of_two()).min(wanted[axis]);
        }
        let brick = descriptor.lens();
        let carry = |(id, view): (OperandId, &Option<View>)| {
            let extent = |axis: usize| {
                if step.is_free(axis) { brick[axis] } else { view.as_ref().map_or(0, |view| view.lens[axis]) }
            };
            view.as_ref().map(|view| Cargo::new(id, view, &PerAxis::from_iter((0..brick.len()).map(extent))))
        };
        let mut cargo = PerOperand::from_iter(step.views.iter().enumerate().map(carry));
        place_in(&mut descriptor, operation, &cargo, step.free);

        let job = &descriptor.job;
        let ends = cargo[INPUT].as_ref().zip(cargo[OUTPUT].as_ref());
        let is_simple = descriptor.kind != Kind::Map && !job.has_frames() && !step.reads_output;
        let is_in_place = is_simple && ends.is_some_and(|(input, output)| input.layout == output.layout);
        let mut cargo_bytes = 0;
        for (id, cargo) in cargo.iter_mut().enumerate().filter_map(|(id, cargo)| Some((id, cargo.as_mut()?))) {
            let start = if id == OUTPUT && is_in_place { 0 } else { cargo_bytes };
            cargo.place = start..start + cargo.bytes();
            cargo_bytes = cargo.place.end.next_multiple_of(ALIGNMENT);
        }
        Self { descriptor, operation, cargo, cargo_bytes, is_callers: step.is_callers, lens, free: step.free }
    }

    pub fn is_in_place(&self) -> bool {
        self.cargo[INPUT].is_some() && self.cargo[OUTPUT].as_ref().is_some_and(|output| output.place.start == 0)
    }

    pub fn has_window(&self) -> bool {
        self.cargo[WINDOW].is_some()
    }

    pub fn bricks(&self) -> u64 {
        self.lens.iter().zip(&self.descriptor.axes).map(|(len, axis)| len.div_ceil(axis.len)).product()
    }

    pub fn brick(&self, mut number: u64) -> Brick {
        let (mut origin, mut own) = (PerAxis::new(), PerAxis::new());
        for (&len, axis) in self.lens.iter().zip(&self.descriptor.axes).rev() {
            let count = len.div_ceil(axis.len);
            let start = number % count * axis.len;
            number /= count;
            origin.insert(0, start.min(len - axis.len));
            own.insert(0, start..len.min(start + axis.len));
        }
        Brick { origin, own }
    }

    /// Between the host's memory and the cargo's place. They leave out the points that it has no use for.
    pub fn copies(&self, cargo: &Cargo, brick: &Brick) -> Vec<Strided> {
        let Cargo { view, layout, .. } = cargo;
        let (first, step_bytes) = (layout.first_element_offset() as i64, layout.format.step_bytes() as i64);
        let copy = |patch: &Patch| {
            let (mut host, mut buffer, mut loops) = (patch.offset, first, PerAxis::new());
            let axes = (0..layout.axes.len()).map(|axis| {
                let is_cut = self.free >> axis & 1 == 1 && !cargo.is_one_run;
                let wanted = if is_cut { brick.own[axis].clone() } else { brick.origin[axis]..u64::MAX };
                (&patch.axes[axis], wanted, brick.origin[axis], layout.axes[axis].stride * step_bytes)
            });
            let parts = (&patch.parts, 0..2, 0, layout.imag_offset * view.number.bytes() as i64);
            for (Span { indices, stride }, wanted, origin, step) in axes.chain([parts]) {
                let Range { start, end } = Some(common(indices, &wanted)).filter(|indices| !indices.is_empty())?;
                host = host.wrapping_add(stride.wrapping_mul(start as i64));
                buffer += step * (start - origin) as i64;
                loops.push(Loop { count: end - start, host: *stride, buffer: step });
            }
            Some(match cargo.is_one_run {
                true => Strided::new(patch.memory, [host - first, 0], cargo.bytes(), [].into_iter()),
                false => Strided::new(patch.memory, [host, buffer], view.number.bytes(), loops.into_iter()),
            })
        };
        view.patches.iter().filter_map(copy).collect()
    }
}

/// Gives the descriptor the strides and the formats that the cargo has on the device.
fn place_in(descriptor: &mut Descriptor, operation: Operation, cargo: &[Option<Cargo>], free: u32) {
    let is_plain = |id: OperandId| {
        let is_spectrum = operation == [Operation::Inverse, Operation::Forward][id];
        cargo[id].as_ref().is_none_or(|cargo| cargo.layout.format == descriptor.natural_format(is_spectrum))
    };
    let is_plain =
        is_plain(INPUT) && is_plain(OUTPUT) && descriptor.kind != Kind::Map && descriptor.job.store.is_none();
    for (id, side) in descriptor.ends_mut(operation).into_iter().enumerate() {
        side.placing.strides.fill(0);
        (0..side.extent.len()).filter(|axis| free >> axis & 1 == 1).for_each(|axis| side.extent[axis] = 0);
        cargo[id].iter().for_each(|cargo| side.placing = cargo.placing(!is_plain));
    }
    // With no layout of its own, a convolution's output would be cropped like its input.
    if operation == Operation::Convolve && cargo[OUTPUT].is_none() {
        let Descriptor { axes, output, .. } = descriptor;
        let whole = (0..axes.len()).filter(|&axis| axes[axis].role != Role::Batch && output.extent[axis] == 0);
        PerAxis::from_iter(whole)
            .into_iter()
            .for_each(|axis| output.extent[axis] = axes[axis].len - output.origin[axis]);
    }
    [&mut descriptor.filter, &mut descriptor.window].into_iter().for_each(|unused| unused.strides.fill(0));
    for (id, cargo) in present(cargo).filter(|(id, _)| *id > OUTPUT) {
        match id {
            FILTER => descriptor.filter = cargo.placing(true),
            WINDOW => descriptor.window = cargo.placing(true),
            _ => {
                let array = &mut descriptor.job.arrays[id - NAMED];
                let repeats = cargo.layout.axes.iter().map(|axis| axis.extent > 1 && axis.stride == 0);
                let framed = array.frames.iter().fold(0, |bits, framing| bits | 1 << framing.axis);
                array.broadcast |=
                    repeats.zip(0..).fold(0, |bits, (repeats, axis)| bits | u32::from(repeats) << axis) & !framed;
                array.placing = cargo.placing(true);
            }
        }
    }
}
