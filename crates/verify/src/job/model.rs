//! A job with everything that it leaves to the library worked out: formulas for its flags, shapes and formats.

use super::description::{Array, Frames, Job};
use super::format::{Format, Number};
use super::language::{Coordinate, Expression, Kind as ValueKind, Leaf, Statement, Summation, Value, evaluate, parse};
use super::operand::{Operand, decode, unframed};
use crate::layout::Layouts;
use crate::precision::Precision;
use crate::problem::{Kind, LayoutOptions, Operation, Problem, entry};
use crate::shape::packed_strides;

/// The positions at which a formula runs.
#[derive(Clone)]
pub struct Place {
    /// For each axis, the index that each position stands for.
    pub indices: Vec<Vec<usize>>,
    /// The axis along which it has half of a spectrum.
    halved: Option<usize>,
}

impl Place {
    fn new(problem: &Problem, is_spectrum: bool, options: &LayoutOptions) -> Self {
        let (lens, halved) =
            if is_spectrum { (problem.bins(), problem.halved_axis()) } else { (problem.shape.clone(), None) };
        let signal = LayoutOptions { strides: Vec::new(), ..options.clone() };
        let layout = Layouts::planned(&Problem { shape: lens, signal, ..Problem::default() }).input;
        Self { indices: layout.axes.iter().map(|axis| axis.stored_indices().collect()).collect(), halved }
    }

    pub fn whole(lens: &[usize]) -> Self {
        Self { indices: lens.iter().map(|&len| (0..len).collect()).collect(), halved: None }
    }

    pub fn lens(&self) -> Vec<usize> {
        self.indices.iter().map(Vec::len).collect()
    }

    pub fn coordinate(&self, job: &Job, coordinate: Coordinate, axis: usize, position: &[usize]) -> i64 {
        let size = Some(entry(&job.global_shape, axis)).filter(|&size| size > 0).unwrap_or(job.problem.shape[axis]);
        let index = entry(&job.origin, axis) + self.indices[axis][position[axis]];
        match coordinate {
            Coordinate::Size => size as i64,
            Coordinate::Frequency if self.halved != Some(axis) && 2 * index >= size => index as i64 - size as i64,
            _ => index as i64,
        }
    }
}

/// What a job means.
pub struct Model<'j> {
    pub job: &'j Job,
    /// In the order of the job's arrays.
    pub operands: Vec<Operand>,
    /// Of the signal.
    pub(super) shape: Vec<usize>,
    pub(super) load: Vec<Statement>,
    /// Empty unless it convolves.
    pub(super) middle: Vec<Statement>,
    pub(super) store: Vec<Statement>,
    pub(super) input: Place,
    pub(super) spectrum: Place,
    pub(super) output: Place,
    /// Where the statements with sums run.
    pub(super) summed: Place,
    pub summed_axes: Vec<usize>,
    pub adds_frames: bool,
}

impl<'j> Model<'j> {
    /// For the whole batch. It fails if it cannot read a formula.
    pub fn planned(job: &'j Job) -> Result<Self, String> {
        let (problem, operation) = (&job.problem, job.problem.operation);
        let [input, output] = [Job::INPUT, Job::OUTPUT].map(|nth| &job.arrays[nth].layout);
        let output = match operation {
            Operation::Convolve if *output == LayoutOptions::default() => input,
            Operation::Convolve => &LayoutOptions { shift: input.shift.clone(), ..output.clone() },
            _ => output,
        };
        let output_place = Place::new(problem, operation == Operation::Forward, output);
        let [load, middle, store] = formulas(job, &output_place.lens());
        let mut model = Self {
            job,
            operands: Vec::new(),
            shape: problem.shape.clone(),
            load: parse(load, job, false)?,
            middle: parse(middle, job, false)?,
            store: parse(store, job, true)?,
            input: Place::new(problem, operation == Operation::Inverse, input),
            spectrum: Place::new(problem, true, &LayoutOptions::default()),
            summed: output_place.clone(),
            output: output_place,
            summed_axes: Vec::new(),
            adds_frames: false,
        };
        model.find_summed_axes();
        model.find_operands(&output.strides);
        Ok(model)
    }

    /// For the batch that the job executes.
    pub fn executed(job: &'j Job) -> Result<Self, String> {
        let mut model = Self::planned(job)?;
        if let (Some(axis), Some(len @ 1..)) = (job.problem.first_batch_axis(), job.problem.run_batch) {
            model.shape[axis] = len;
            for place in [&mut model.input, &mut model.spectrum, &mut model.output, &mut model.summed] {
                place.indices[axis].truncate(len);
            }
            model.operands.iter_mut().for_each(|operand| operand.lens[axis] = operand.lens[axis].min(len));
        }
        Ok(model)
    }

    fn find_summed_axes(&mut self) {
        let Some((sum, _)) = self.store.iter().flat_map(|statement| statement.value.sums(false)).next() else { return };
        let batch_axes = (0..self.shape.len()).filter(|axis| !self.job.problem.axes.contains(axis));
        self.adds_frames = sum.summation == Summation::OverlapAdd;
        if self.adds_frames {
            for frames in &self.job.output_frames {
                self.summed.indices[frames.axis] = (0..frames.length).collect();
                self.summed_axes.extend((frames.hop > 0).then_some(frames.frame_axis));
            }
        } else {
            self.summed_axes = if sum.axes.is_empty() { batch_axes.collect() } else { sum.axes.clone() };
        }
        self.summed_axes.iter().for_each(|&axis| self.summed.indices[axis] = vec![0]);
    }

    pub(super) fn place_of(&self, statement: &Statement) -> &Place {
        if statement.value.sums(false).is_empty() { &self.output } else { &self.summed }
    }

    /// For each array, the place where it is read and the place where it is written.
    fn uses(&self) -> Vec<[Option<&Place>; 2]> {
        let mut uses = vec![[None; 2]; self.job.arrays.len()];
        let mut read = Vec::from_iter(self.load.iter().map(|statement| (&statement.value, &self.input)));
        read.extend(self.middle.iter().map(|statement| (&statement.value, &self.spectrum)));
        for statement in &self.store {
            statement.target.into_iter().for_each(|target| uses[target][1] = Some(self.place_of(statement)));
            read.push((&statement.value, self.place_of(statement)));
            read.extend(statement.value.sums(false).into_iter().map(|(sum, _)| (&sum.term, &self.output)));
        }
        for (nth, (expression, place)) in read.into_iter().enumerate() {
            for (leaf, _) in expression.leaves(false) {
                match leaf {
                    Leaf::Array(array) => uses[*array][0] = Some(place),
                    Leaf::Point if nth == 0 => uses[Job::INPUT][0] = Some(place),
                    _ => (),
                }
            }
        }
        uses
    }

    fn find_operands(&mut self, output_strides: &[isize]) {
        let (job, mut operands) = (self.job, Vec::new());
        for (nth, (array, [read, written])) in job.arrays.iter().zip(self.uses()).enumerate() {
            let frames: &[Frames] = match nth {
                Job::OUTPUT if !self.adds_frames => &job.output_frames,
                Job::INPUT => &job.input_frames,
                _ => &array.frames,
            };
            let usual = if nth == Job::INPUT { &self.input } else { &self.output };
            let mut lens = unframed(&written.or(read).unwrap_or(usual).lens(), frames);
            let strides = if nth == Job::OUTPUT { output_strides } else { &array.layout.strides };
            let is_packed = strides.iter().all(|&stride| stride == 0);
            let is_shared = is_packed && nth > Job::OUTPUT && !job.is_named(nth);
            for (axis, len) in lens.iter_mut().enumerate() {
                if array.broadcast.contains(&axis) || is_shared && !job.problem.axes.contains(&axis) {
                    *len = 1;
                }
            }
            let mut operand = Operand {
                format: self.format(nth, array),
                strides: if is_packed { packed_strides(&lens) } else { strides.into() },
                lens,
                imag_offset: array.imag_offset,
                frames: frames.into(),
                is_read: read.is_some(),
                is_written: written.is_some(),
            };
            if operand.imag_offset == 0 {
                operand.imag_offset = operand.span() as isize;
            }
            operands.push(operand);
        }
        self.operands = operands;
    }

    /// Whether the transform's input, or its output, is complex. A map's are whatever they are given.
    pub(super) fn is_complex(&self, at_input: bool) -> bool {
        let Problem { kind, operation, .. } = self.job.problem;
        let is_spectrum = operation == if at_input { Operation::Inverse } else { Operation::Forward };
        !self.job.is_map() && (kind == Kind::Complex || kind == Kind::Real && is_spectrum)
    }

    fn format(&self, nth: usize, array: &Array) -> Format {
        let (job, problem) = (self.job, &self.job.problem);
        let is_like_signal = job.is_copy() || job.store.is_none() && problem.operation == Operation::Convolve;
        let signal = if problem.operation == Operation::Inverse { Job::OUTPUT } else { Job::INPUT };
        if let Some(format) = array.format {
            return format;
        }
        let precision = if nth > Job::OUTPUT { problem.precision.working() } else { problem.precision };
        let is_complex = match nth {
            Job::INPUT | Job::OUTPUT if is_like_signal && nth != signal => {
                return self.format(signal, &job.arrays[signal]);
            }
            Job::INPUT => self.is_complex(true),
            Job::OUTPUT if job.is_copy() => false,
            Job::OUTPUT => self.stored_kind() == ValueKind::Complex,
            _ => !job.is_named(nth) && (array.name == "filter" || problem.complex_window),
        };
        Format::new(Number::from(precision), is_complex)
    }

    /// Of the value that is assigned to `out`.
    fn stored_kind(&self) -> ValueKind {
        let x = match self.job.is_map() {
            true => self.example(&self.load[0].value, self.example_of(Job::INPUT)),
            false if self.is_complex(false) => Value::complex((0.0, 0.0)),
            false => Value::real(0.0),
        };
        let statement = self.store.iter().find(|statement| statement.target == Some(Job::OUTPUT));
        statement.map_or(x, |statement| self.example(&statement.value, x)).kind
    }

    fn example_of(&self, nth: usize) -> Value {
        let array = &self.job.arrays[nth];
        // What `out` holds is real unless the rest of its statement is complex.
        let is_open = nth == Job::OUTPUT && array.format.is_none();
        if is_open { Value::real(0.0) } else { decode(self.format(nth, array), [&[0; 8]; 2], false) }
    }

    /// A value of the expression's kind.
    fn example(&self, expression: &Expression, x: Value) -> Value {
        evaluate(expression, false, &|leaf, _| match leaf {
            Leaf::Point => x,
            Leaf::Array(nth) => self.example_of(*nth),
            Leaf::Scalar(_) => Value::real(0.0),
            Leaf::Axis(..) => Value::integer(0),
            Leaf::Sum(sum) => self.example(&sum.term, x).float(false),
        })
    }

    pub(super) fn is_double(&self) -> bool {
        self.job.problem.precision == Precision::F64
    }
}

/// The load, the middle and the store, with those that the flags and frames stand for.
fn formulas<'j>(job: &'j Job, output_lens: &[usize]) -> [&'j str; 3] {
    let overlaps =
        |frames: &Frames| output_lens[frames.frame_axis] > 1 && (1..output_lens[frames.axis]).contains(&frames.hop);
    let load = if job.has_window() { "x * window" } else { "x" };
    let middle = match job.has_filter() {
        true if job.problem.correlate => "x * conj(filter)",
        true => "x * filter",
        false => "",
    };
    let store = match job.output_frames.iter().any(overlaps) {
        _ if job.problem.power => "abs2(x)",
        true => "overlap_add(x)",
        false => "x",
    };
    [(&job.load, load), (&job.middle, middle), (&job.store, store)].map(|(own, usual)| own.as_deref().unwrap_or(usual))
}
