//! A job in the library's terms.

use kestrelfft::PlanBuilder;

use super::convert::{builder_of_kind, kind, operation};
use crate::job::{Array, Edge, Format, Frames, Job, Number, Parts};
use crate::problem::{Operation, Problem};

type FormatSetter = fn(PlanBuilder, kestrelfft::Format) -> PlanBuilder;

/// Describes the job's plan. Nothing is checked until it is built.
pub fn job_builder(job: &Job) -> PlanBuilder {
    let (mut problem, mut formats) = (job.problem.clone(), Vec::new());
    for (_, array) in job.arrays.iter().enumerate().filter(|&(nth, _)| !job.is_named(nth)) {
        let set = describe(&mut problem, array);
        formats.extend(array.format.map(|own| (set, format(own, array.imag_offset))));
    }
    let mut builder = builder_of_kind(if job.is_map() { kestrelfft::Kind::Map } else { kind(problem.kind) }, &problem);
    builder = formats.into_iter().fold(builder, |builder, (set, format)| set(builder, format));

    let has_one_operation = job.formulas().count() + job.input_frames.len() + job.output_frames.len() > 0;
    if has_one_operation && problem.operation != Operation::Forward && job.middle.is_none() {
        builder = builder.operation(operation(problem.operation));
    }
    builder = job.load.as_deref().into_iter().fold(builder, PlanBuilder::load);
    builder = job.middle.as_deref().into_iter().fold(builder, PlanBuilder::middle);
    builder = job.store.as_deref().into_iter().fold(builder, PlanBuilder::store);
    let named = job.arrays.iter().enumerate().filter(|&(nth, _)| job.is_named(nth));
    builder = named.map(|(_, array)| named_array(array)).fold(builder, PlanBuilder::array);
    builder = job.scalars.iter().map(|(name, _)| name.as_str()).fold(builder, PlanBuilder::scalar);
    builder = job.input_frames.iter().map(frames).fold(builder, PlanBuilder::input_frames);
    builder = job.output_frames.iter().map(frames).fold(builder, PlanBuilder::output_frames);
    if job.global_shape.is_empty() { builder } else { builder.global_shape(&job.global_shape) }
}

/// Gives the problem the layout of an array that is not a named one, and returns what sets its format.
fn describe(problem: &mut Problem, array: &Array) -> FormatSetter {
    let (layout, set): (_, FormatSetter) = match (array.name.as_str(), problem.operation) {
        ("window", _) => {
            problem.window_strides = array.layout.strides.clone();
            return PlanBuilder::window_format;
        }
        ("filter", _) => {
            problem.filter_strides = array.layout.strides.clone();
            return PlanBuilder::filter_format;
        }
        ("out", Operation::Convolve) => (&mut problem.output, PlanBuilder::output_format),
        ("out", Operation::Forward) | ("x", Operation::Inverse) => {
            (&mut problem.spectrum, PlanBuilder::spectrum_format)
        }
        _ => (&mut problem.signal, PlanBuilder::signal_format),
    };
    *layout = array.layout.clone();
    set
}

fn named_array(array: &Array) -> kestrelfft::Array {
    let mut named = kestrelfft::Array::new(&array.name).broadcast(&array.broadcast);
    if let Some(own) = array.format {
        named = named.format(format(own, array.imag_offset));
    }
    if !array.layout.strides.is_empty() {
        named = named.strides(&array.layout.strides);
    }
    array.frames.iter().map(frames).fold(named, kestrelfft::Array::frames)
}

fn frames(frames: &Frames) -> kestrelfft::Frames {
    let edge = match frames.edge {
        Edge::Zero => kestrelfft::Edge::Zero,
        Edge::Reflect => kestrelfft::Edge::Reflect,
        Edge::Nearest => kestrelfft::Edge::Nearest,
        Edge::Wrap => kestrelfft::Edge::Wrap,
    };
    let single = kestrelfft::Frames::new(frames.axis, frames.length).start(frames.start).edge(edge);
    if frames.hop == 0 { single } else { single.every(frames.frame_axis, frames.hop) }
}

pub fn format(format: Format, imag_offset: isize) -> kestrelfft::Format {
    let number = match format.number {
        Number::Bool => kestrelfft::Number::Bool,
        Number::I8 => kestrelfft::Number::I8,
        Number::U8 => kestrelfft::Number::U8,
        Number::I16 => kestrelfft::Number::I16,
        Number::U16 => kestrelfft::Number::U16,
        Number::I32 => kestrelfft::Number::I32,
        Number::U32 => kestrelfft::Number::U32,
        Number::I64 => kestrelfft::Number::I64,
        Number::F16 => kestrelfft::Number::F16,
        Number::Bf16 => kestrelfft::Number::Bf16,
        Number::F32 => kestrelfft::Number::F32,
        Number::F64 => kestrelfft::Number::F64,
    };
    match format.parts {
        Parts::Real => kestrelfft::Format::real(number),
        Parts::Interleaved => kestrelfft::Format::complex(number),
        Parts::Split => kestrelfft::Format::split(number).imag_offset(imag_offset),
    }
}
