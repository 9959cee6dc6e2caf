//! A problem in the library's terms.

use kestrelfft::{Plan, PlanBuilder, PlanFlags, Prepare};

use crate::precision::Precision;
use crate::problem::{Kind, MAX_RANK, Norm, Operation, Problem, Shift, Trig};

const _: () = assert!(MAX_RANK == kestrelfft::MAX_RANK);

/// Describes the problem's plan. Nothing is checked until it is built.
pub fn plan_builder(problem: &Problem) -> PlanBuilder {
    builder_of_kind(kind(problem.kind), problem)
}

pub fn builder_of_kind(kind: kestrelfft::Kind, problem: &Problem) -> PlanBuilder {
    let Problem { signal, spectrum, output, .. } = problem;
    let mut builder = Plan::builder(kind, precision(problem.precision), &problem.shape)
        .norm(norm(problem.norm))
        .flags(flags(problem))
        .prepare(prepare(problem));
    if kind != kestrelfft::Kind::Map {
        builder = builder.axes(&problem.axes);
    }
    for (&axis, &of_axis) in problem.axes.iter().zip(&problem.trig) {
        builder = builder.r2r(axis, trig(of_axis));
    }
    let shifts = [signal, spectrum].map(|options| Vec::from_iter(options.shift.iter().copied().map(shift)));
    let builder = with_lists(
        builder,
        &[
            (&signal.strides, PlanBuilder::signal_strides),
            (&spectrum.strides, PlanBuilder::spectrum_strides),
            (&output.strides, PlanBuilder::output_strides),
            (&problem.filter_strides, PlanBuilder::filter_strides),
            (&problem.window_strides, PlanBuilder::window_strides),
        ],
    );
    let builder = with_lists(
        builder,
        &[
            (&signal.extent, PlanBuilder::signal_extent),
            (&signal.origin, PlanBuilder::signal_origin),
            (&spectrum.extent, PlanBuilder::spectrum_extent),
            (&spectrum.origin, PlanBuilder::spectrum_origin),
            (&output.extent, PlanBuilder::output_extent),
            (&output.origin, PlanBuilder::output_origin),
        ],
    );
    with_lists(builder, &[(&shifts[0], PlanBuilder::signal_shift), (&shifts[1], PlanBuilder::spectrum_shift)])
}

type Setter<T> = fn(PlanBuilder, &[T]) -> PlanBuilder;

/// An empty list leaves the builder's default.
fn with_lists<T>(builder: PlanBuilder, lists: &[(&[T], Setter<T>)]) -> PlanBuilder {
    lists.iter().filter(|(list, _)| !list.is_empty()).fold(builder, |builder, (list, set)| set(builder, list))
}

fn flags(problem: &Problem) -> PlanFlags {
    let mut flags = PlanFlags::empty();
    flags.set(PlanFlags::POWER, problem.power);
    flags.set(PlanFlags::CORRELATE, problem.correlate);
    flags.set(PlanFlags::COMPLEX_WINDOW, problem.complex_window);
    flags.set(PlanFlags::MEASURE, problem.measure);
    flags.set(PlanFlags::GENERAL, problem.general);
    flags
}

fn prepare(problem: &Problem) -> Prepare {
    let mut what_it_runs = match problem.operation {
        Operation::Forward => Prepare::FORWARD,
        Operation::Inverse => Prepare::INVERSE,
        Operation::Convolve => Prepare::CONVOLVE,
    };
    what_it_runs.set(Prepare::IN_PLACE, problem.overlap == Some(0));
    what_it_runs.set(Prepare::WINDOW, problem.window);
    // Unknown bits are passed on, for the library to refuse.
    problem.prepare.map_or(what_it_runs, Prepare::from_bits_retain)
}

/// The library's name for an operation.
pub fn operation(operation: Operation) -> kestrelfft::Operation {
    match operation {
        Operation::Forward => kestrelfft::Operation::Forward,
        Operation::Inverse => kestrelfft::Operation::Inverse,
        Operation::Convolve => kestrelfft::Operation::Convolve,
    }
}

pub fn kind(kind: Kind) -> kestrelfft::Kind {
    match kind {
        Kind::Complex => kestrelfft::Kind::Complex,
        Kind::Real => kestrelfft::Kind::Real,
        Kind::Trig => kestrelfft::Kind::R2r,
    }
}

fn precision(precision: Precision) -> kestrelfft::Precision {
    match precision {
        Precision::F32 => kestrelfft::Precision::F32,
        Precision::F64 => kestrelfft::Precision::F64,
        Precision::F16 => kestrelfft::Precision::F16,
    }
}

fn norm(norm: Norm) -> kestrelfft::Norm {
    match norm {
        Norm::Backward => kestrelfft::Norm::Backward,
        Norm::Ortho => kestrelfft::Norm::Ortho,
        Norm::Forward => kestrelfft::Norm::Forward,
        Norm::None => kestrelfft::Norm::None,
    }
}

fn shift(shift: Shift) -> kestrelfft::Shift {
    match shift {
        Shift::None => kestrelfft::Shift::None,
        Shift::Fft => kestrelfft::Shift::FftShift,
        Shift::Ifft => kestrelfft::Shift::IfftShift,
    }
}

fn trig(trig: Trig) -> kestrelfft::R2r {
    match trig {
        Trig::Dct1 => kestrelfft::R2r::Dct1,
        Trig::Dct2 => kestrelfft::R2r::Dct2,
        Trig::Dct3 => kestrelfft::R2r::Dct3,
        Trig::Dct4 => kestrelfft::R2r::Dct4,
        Trig::Dst1 => kestrelfft::R2r::Dst1,
        Trig::Dst2 => kestrelfft::R2r::Dst2,
        Trig::Dst3 => kestrelfft::R2r::Dst3,
        Trig::Dst4 => kestrelfft::R2r::Dst4,
    }
}
