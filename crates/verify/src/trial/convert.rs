//! A problem in the library's terms.

use kestrelfft::*;

use crate::problem::{Operation, Problem, Shift, entry};

pub fn operation(operation: Operation) -> i32 {
    match operation {
        Operation::Forward => KFFT_FORWARD,
        Operation::Inverse => KFFT_INVERSE,
        Operation::Convolve => KFFT_CONVOLVE,
    }
}

pub fn plan_desc(problem: &Problem) -> kfft_plan_desc {
    let bits = |flags: &[(bool, u32)]| flags.iter().filter(|(set, _)| *set).map(|(_, bit)| bit).sum();
    let lengths = |list: &[usize]| per_axis(list, |len| len as u64);
    let strides = |list: &[i64]| per_axis(list, |stride| stride);
    let shifts = |list: &[Shift]| {
        per_axis(list, |shift| [KFFT_SHIFT_NONE, KFFT_SHIFT_FFTSHIFT, KFFT_SHIFT_IFFTSHIFT][shift as usize])
    };
    let mut r2r = [0; KFFT_MAX_RANK];
    problem.axes.iter().zip(&problem.trig).for_each(|(&axis, &trig)| r2r[axis] = KFFT_DCT_1 + trig as i32);
    kfft_plan_desc {
        kind: problem.kind as i32,
        precision: problem.precision as i32,
        norm: problem.norm as i32,
        rank: problem.shape.len() as u32,
        axes: problem.axes.iter().map(|axis| 1 << axis).sum(),
        shape: lengths(&problem.shape),
        signal_strides: strides(&problem.signal.strides),
        spectrum_strides: strides(&problem.spectrum.strides),
        r2r,
        flags: bits(&[
            (problem.power, KFFT_PLAN_POWER),
            (problem.correlate, KFFT_PLAN_CORRELATE),
            (problem.complex_window, KFFT_PLAN_COMPLEX_WINDOW),
            (problem.measure, KFFT_PLAN_MEASURE),
        ]),
        prepare: problem.prepare.unwrap_or(bits(&[
            (problem.operation == Operation::Forward, KFFT_PREPARE_FORWARD),
            (problem.operation == Operation::Inverse, KFFT_PREPARE_INVERSE),
            (problem.operation == Operation::Convolve, KFFT_PREPARE_CONVOLVE),
            (problem.overlap == Some(0), KFFT_PREPARE_IN_PLACE),
            (problem.window, KFFT_PREPARE_WINDOW),
        ])),
        signal_extent: lengths(&problem.signal.extent),
        signal_origin: lengths(&problem.signal.origin),
        signal_shift: shifts(&problem.signal.shift),
        spectrum_extent: lengths(&problem.spectrum.extent),
        spectrum_origin: lengths(&problem.spectrum.origin),
        spectrum_shift: shifts(&problem.spectrum.shift),
        output_extent: lengths(&problem.output.extent),
        output_origin: lengths(&problem.output.origin),
        output_strides: strides(&problem.output.strides),
        filter_strides: strides(&problem.filter_strides),
        window_strides: strides(&problem.window_strides),
        ..Default::default()
    }
}

fn per_axis<T: Copy + Default, U>(list: &[T], convert: impl Fn(T) -> U) -> [U; KFFT_MAX_RANK] {
    std::array::from_fn(|axis| convert(entry(list, axis)))
}
