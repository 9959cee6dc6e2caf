//! A random job's formulas, flags and formats.

use super::expressions::{MOST_ARRAYS, MOST_SCALARS, Scope, Text, Writer, kind_of, random_format};
use super::geometry::{Geometry, buffer_lens};
use crate::job::{Array, Format, Job, Number};
use crate::problem::{Kind, Operation};
use crate::random::Random;

const ANY: &str = "TIRC";

/// Each chain of operations has up to `steps` of them.
pub fn draw(geometry: &Geometry, steps: usize, random: &mut Random) -> Job {
    let mut writer = Writer::new(geometry.job.clone(), random);
    let loaded = load(&mut writer, steps);
    if writer.job.problem.operation == Operation::Convolve {
        middle(&mut writer, steps);
    }
    let kind = if writer.job.is_map() { loaded } else { transform_kind(&writer.job, Operation::Forward) };
    let may_go_without = geometry.summed_axes.is_empty() && !geometry.adds_frames || overlaps(&writer.job);
    if may_go_without && writer.random.one_in(3) {
        plain_output(&mut writer, kind);
    } else {
        store(&mut writer, geometry, Text::new(kind, "x"), steps);
    }
    writer.job
}

fn overlaps(job: &Job) -> bool {
    job.output_frames.iter().any(|frames| (1..buffer_lens(job, Job::OUTPUT)[frames.axis]).contains(&frames.hop))
}

/// The kind of the side that holds the spectrum if the job's operation is `operation`.
fn transform_kind(job: &Job, operation: Operation) -> char {
    let is_complex =
        job.problem.kind == Kind::Complex || job.problem.kind == Kind::Real && job.problem.operation == operation;
    if is_complex { 'C' } else { 'R' }
}

/// Returns the kind of what is loaded.
fn load(writer: &mut Writer, steps: usize) -> char {
    let (has_load, taken) = (writer.random.one_in(2), transform_kind(&writer.job, Operation::Inverse));
    let mut kind = if writer.job.is_map() { 'R' } else { taken };
    if writer.random.one_in(2) {
        let is_complex = if taken == 'C' { writer.random.one_in(2) } else { has_load && writer.random.one_in(5) };
        let format = random_format(is_complex, writer.random);
        (writer.job.arrays[Job::INPUT].format, kind) = (Some(format), kind_of(format));
    }
    if !has_load {
        if !writer.job.is_map() && writer.random.one_in(4) {
            let is_complex = kind == 'C' && writer.random.one_in(2);
            (writer.job.problem.window, writer.job.problem.complex_window) = (true, is_complex);
            multiplier(writer, "window", is_complex);
        }
        return kind;
    }
    writer.scope = Scope { lens: buffer_lens(&writer.job, Job::INPUT), is_load: true, ..Scope::default() };
    let first = if writer.job.input_frames.is_empty() && writer.random.one_in(6) {
        let kind = writer.random.pick(&['I', 'R', 'C']);
        writer.fresh(kind, 2)
    } else {
        writer.scope.values.push(Text::new(kind, "x"));
        Text::new(kind, "x")
    };
    let first = crowd(writer, first);
    let value = writer.grow(first, steps, if taken == 'C' { ANY } else { "TIR" });
    writer.statements.push(value.text);
    writer.job.load = Some(writer.finish());
    value.kind
}

/// Adds the execution's window or filter.
fn multiplier(writer: &mut Writer, name: &str, is_complex: bool) {
    let format = writer.random.one_in(2).then(|| random_format(is_complex, writer.random));
    writer.job.arrays.push(Array { format, ..Array::new(name) });
}

/// Sometimes adds so many arrays and scalars that they cannot all go where a few would.
fn crowd(writer: &mut Writer, mut value: Text) -> Text {
    if writer.random.one_in(20) {
        while writer.job.arrays.len() < 2 + MOST_ARRAYS || writer.job.scalars.len() < MOST_SCALARS {
            let factor =
                if writer.job.arrays.len() < 2 + MOST_ARRAYS { writer.array('R') } else { writer.fresh('R', 0) };
            let sum = format!("{} + {} * {}", value.operand(), writer.scalar(), factor.operand());
            value = writer.name(Text::new(if value.kind == 'C' { 'C' } else { 'R' }, sum));
        }
    }
    value
}

fn middle(writer: &mut Writer, steps: usize) {
    if writer.random.one_in(4) {
        writer.job.problem.correlate = writer.random.one_in(3);
        return multiplier(writer, "filter", true);
    }
    let x = Text::new('C', "x");
    writer.scope = Scope { lens: writer.job.problem.bins(), values: vec![x.clone()], ..Scope::default() };
    let first = crowd(writer, x);
    let value = writer.grow(first, steps, "RC");
    writer.statements.push(value.text);
    writer.job.middle = Some(writer.finish());
}

/// The output of a job without a store.
fn plain_output(writer: &mut Writer, kind: char) {
    let (job, random) = (&mut writer.job, &mut *writer.random);
    let is_forward = job.problem.operation == Operation::Forward;
    job.problem.power = !job.is_map() && is_forward && kind == 'C' && !overlaps(job) && random.one_in(4);
    let is_complex = kind == 'C' && !job.problem.power;
    let is_like_input = job.is_map() || job.problem.operation == Operation::Convolve;
    let input_is_complex = job.arrays[Job::INPUT].format.map_or(!job.is_map() && is_complex, Format::is_complex);
    let default_fits = !is_like_input || input_is_complex == is_complex && !overlaps(job);
    if job.is_map() && !is_forward {
        // The default would come from the other side.
        job.arrays[Job::INPUT].format.get_or_insert(Format::new(job.problem.precision.into(), false));
    }
    if !default_fits || job.is_map() && !is_forward || random.one_in(2) {
        job.arrays[Job::OUTPUT].format = Some(random_format(is_complex || random.one_in(8), random));
    }
}

fn store(writer: &mut Writer, geometry: &Geometry, x: Text, steps: usize) {
    let whole = buffer_lens(&writer.job, Job::OUTPUT);
    writer.scope = Scope { lens: whole.clone(), values: vec![x.clone()], ..Scope::default() };
    let mut first = crowd(writer, x);
    let has_main_output = !writer.job.output_frames.is_empty() || !writer.random.one_in(8);
    if !geometry.summed_axes.is_empty() || geometry.adds_frames {
        if writer.random.one_in(4) {
            named_output(writer, first.clone(), steps);
        }
        first = sums(writer, geometry, first, steps);
    }
    let steps = if writer.scope.lens != whole && writer.random.one_in(2) { 0 } else { steps };
    for _ in 0..writer.random.pick(&[0, 0, 0, 1, 2]).max(usize::from(!has_main_output)) {
        named_output(writer, first.clone(), steps);
    }
    if has_main_output {
        output(writer, Job::OUTPUT, first, steps);
    }
    writer.job.store = Some(writer.finish());
}

/// Returns one sum or a mix of two, and leaves the scope that follows them.
fn sums(writer: &mut Writer, geometry: &Geometry, x: Text, steps: usize) -> Text {
    let sum = |writer: &mut Writer| {
        let term = writer.grow(x.clone(), steps / 2, ANY);
        let kind = if term.kind == 'C' { 'C' } else { 'R' };
        if geometry.adds_frames {
            return Text::new(kind, format!("overlap_add({})", term.text));
        }
        let is_batch = |axis: usize| !writer.job.problem.axes.contains(&axis);
        let takes_all = (0..writer.scope.lens.len()).all(|axis| geometry.summed_axes.contains(&axis) == is_batch(axis));
        let mut arguments = Vec::from_iter(geometry.summed_axes.iter().map(|&axis| writer.axis(axis)));
        writer.random.shuffle(&mut arguments);
        arguments.retain(|_| !takes_all || geometry.job.problem.seed.is_some_and(|seed| seed % 2 == 0));
        arguments.insert(0, term.text);
        Text::new(kind, format!("{}({})", writer.random.pick(&["sum", "mean"]), arguments.join(", ")))
    };
    let mut value = sum(writer);
    if writer.random.one_in(3) {
        let (other, operator) = (sum(writer), writer.random.pick(&["+", "-", "*", "/"]));
        value = Text::new(value.kind.min(other.kind), format!("{} {operator} {}", value.text, other.text));
    }
    let mut scope =
        Scope { lens: writer.scope.lens.clone(), hidden_axes: geometry.summed_axes.clone(), ..Scope::default() };
    for frames in writer.job.output_frames.iter().filter(|_| geometry.adds_frames) {
        scope.lens[frames.axis] = frames.length;
        scope.hidden_axes.extend((frames.hop > 0).then_some(frames.frame_axis));
    }
    scope.hidden_axes.iter().for_each(|&axis| scope.lens[axis] = 1);
    // Of the long signal, only `index` is defined.
    let long_axes = Vec::from_iter(writer.job.output_frames.iter().map(|frames| frames.axis));
    scope.values.extend(long_axes.iter().map(|axis| Text::new('I', format!("index({axis})"))));
    scope.hidden_axes.extend(long_axes);
    writer.scope = scope;
    if writer.random.one_in(2) { writer.name(value) } else { value }
}

fn named_output(writer: &mut Writer, first: Text, steps: usize) {
    // The library takes 24, beside the input and the output.
    if writer.job.arrays.len() < 2 + 24 {
        writer.job.arrays.push(Array::new(&format!("o{}", writer.job.arrays.len())));
        output(writer, writer.job.arrays.len() - 1, first, steps);
    }
}

fn output(writer: &mut Writer, nth: usize, first: Text, steps: usize) {
    let mut value = writer.grow(first, steps, ANY);
    let (job, random) = (&mut writer.job, &mut *writer.random);
    let has_default =
        if nth == Job::OUTPUT { !job.is_map() || job.arrays[Job::INPUT].format.is_none() } else { value.kind != 'C' };
    if !has_default || random.one_in(2) {
        let format = random_format(value.kind == 'C' || random.one_in(8), random);
        if format.number == Number::Bool && value.kind != 'T' {
            value.text = format!("where(real({0}) < 0.3, 0, {0})", value.text);
        } else if !format.number.is_float() && "RC".contains(value.kind) {
            let factor = random.pick(&[3, 100, if format.number == Number::I64 { 1_i64 << 40 } else { 40_000 }]);
            value.text = format!("{} * {factor}", value.operand());
        }
        job.arrays[nth].format = Some(format);
    }
    let name = &job.arrays[nth].name;
    writer.statements.push(match random.below(8) {
        0 => format!("{name} += {}", value.text),
        1 => format!("{name} = {} - 0.5 * {name}", value.operand()),
        2..6 if nth == Job::OUTPUT => value.text,
        _ => format!("{name} = {}", value.text),
    });
}
