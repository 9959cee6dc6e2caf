//! Compiles an operation's formulas. Where the caller gives none, flags and formats stand for built-in ones.

use std::sync::Arc;

use super::shapes::Shapes;
use super::types::{Array, Descriptor};
use crate::error::{Result, ensure};
use crate::format::{Format, Precision};
use crate::formula::{Compiler, Formula, Graph, Named, Output, Scope, Stage, Type, Use};
use crate::problem::{FILTER, Formulas, INPUT, Kind, NAMED, OUTPUT, Operation, Sum, WINDOW};

pub struct Arithmetic {
    pub formulas: Formulas,
    /// But for the window's.
    pub uses: Vec<Use>,
    /// Of the input, the output, the filter and the window.
    pub formats: [Format; 4],
}

impl Descriptor {
    pub(super) fn arithmetic(&self, operation: Operation, shapes: &Shapes) -> Result<Arithmetic> {
        let (Self { job, kind, .. }, working) = (self, self.precision.working());
        let Shapes { input: from, output: to, .. } = shapes;
        let frame_axes = to.frames.iter().filter_map(|frames| frames.framing.frame_axis);
        let scope = Scope {
            precision: if working == Precision::F64 { Type::F64 } else { Type::F32 },
            scalars: &job.scalars,
            coordinates: self.coordinates(shapes),
            batch_axes: self.batch_axes(),
            frame_axes: (!to.frames.is_empty()).then(|| frame_axes.fold(0, |bits, axis| bits | 1 << axis)),
        };
        let graph = Graph::default();
        let mut compiler = Compiler::new(&graph, &scope);
        let named = |(operand, array): (usize, _)| -> Named {
            let array: &Array = array;
            Named { name: &array.name, operand, format: self.format_of(array) }
        };
        let arrays = Vec::from_iter((NAMED..).zip(&job.arrays).map(named));

        // Both ends of a copy are like the signal by default, whichever way it goes.
        let copied = (*kind == Kind::Map && !job.has_formulas())
            .then(|| self.signal.placing.format.unwrap_or(self.natural_format(from.is_spectrum)));
        let input = from.side.placing.format.or(copied).unwrap_or(self.natural_format(from.is_spectrum));
        let filter = self.filter.format.unwrap_or(Format::new(working.number(), true));
        let window = self.window.format.unwrap_or(Format::new(working.number(), self.complex_window));
        let overlaps = to.frames.iter().any(|frames| frames.depth() > 1);
        let store = job.store.as_deref().or(match (self.power, overlaps) {
            (true, true) => Some("overlap_add(abs2(x))"),
            (true, false) => Some("abs2(x)"),
            (false, _) => overlaps.then_some("overlap_add(x)"),
        });
        let output = to.side.placing.format.or(match kind {
            Kind::Map => copied,
            _ => (job.store.is_none() && !self.power).then(|| self.natural_format(to.is_spectrum)),
        });
        let copies_bits = *kind == Kind::Map
            && job.load.is_none()
            && store.is_none()
            && output.is_some_and(|output| output.number == input.number);
        let as_moved = |format: Format| Format {
            number: if copies_bits { format.number.as_bits() } else { format.number },
            ..format
        };

        let parts =
            scope.coordinates[Stage::Load as usize].iter().zip(&self.axes).map(|(of, axis)| [axis.len, of.size]);
        let mut formulas =
            Formulas { copies_bits, scalars: job.scalars.len(), parts: parts.collect(), ..Formulas::default() };
        let load = job.load.as_deref().unwrap_or("x");
        let x = if *kind == Kind::Map {
            let (formula, x) = compiler.load_as_it_is(load, &arrays, (INPUT, as_moved(input)))?;
            formulas.load = Some(Arc::new(formula));
            x
        } else {
            let real_because =
                (!self.natural_format(from.is_spectrum).is_complex()).then_some("the transform takes real numbers");
            let is_real = job.load.is_some() || !input.is_complex() || real_because.is_none();
            ensure!(is_real, Invalid, "the {} is {input}, but the transform takes real numbers", from.side.name);
            let formula = compiler.load(load, &arrays, (INPUT, input), real_because)?;
            formulas.loads_real = formula.carried.len() == 1;
            formulas.load = (job.load.is_some() || !input.number.is_native(working)).then(|| Arc::new(formula));
            compiler.transformed(self.natural_format(to.is_spectrum).is_complex())
        };
        // The built-in formulas know neither the caller's arrays nor its scalars, whatever their names.
        let built_in = Scope { scalars: &[], coordinates: scope.coordinates.clone(), ..scope };
        if *kind != Kind::Map && job.load.is_none() && (input.is_complex() || !window.is_complex()) {
            let named = [Named { name: "window", operand: WINDOW, format: window }];
            let formula = Compiler::new(&graph, &built_in).load("x * window", &named, (INPUT, input), None)?;
            formulas.windowed_load = Some(Arc::new(formula));
        }
        if let Some(middle) = &job.middle {
            (formulas.middle, formulas.has_own_middle) = (Some(Arc::new(compiler.middle(middle, &arrays)?)), true);
        } else if operation == Operation::Convolve {
            let (text, named) =
                (["x * filter", "x * conj(filter)"], Named { name: "filter", operand: FILTER, format: filter });
            let formula = Compiler::new(&graph, &built_in).middle(text[usize::from(self.correlate)], &[named])?;
            formulas.middle = Some(Arc::new(formula));
            compiler.uses.push(Use { operand: FILTER, stage: Stage::Middle, is_written: false });
        }

        if let Some(output) = output.filter(|_| job.store.is_none() && !self.power) {
            let fits = output.is_complex() || !x.is_complex();
            ensure!(fits, Invalid, "the result is complex, but the {} is {output}", to.side.name);
        }
        let out = Output { operand: OUTPUT, format: output.map(as_moved), default: self.precision.number() };
        let stored =
            compiler.store(store.unwrap_or("x"), &arrays, (x, out), (*kind != Kind::Map).then_some(working))?;
        formulas.store = (store.is_some() || !stored.formula.stores.is_empty()).then(|| Arc::new(stored.formula));
        formulas.sum = stored.sum.map(|(summed, terms)| Sum {
            axes: summed.axes,
            terms: Arc::new(terms),
            frames: if summed.overlaps { to.frames.clone() } else { Vec::new() },
        });
        if *kind == Kind::Map && job.load.is_none() && !stored.uses_x {
            formulas.load = Some(Arc::new(Formula::default()));
            compiler.uses.retain(|used| used.operand != INPUT);
        }
        formulas.uniforms = compiler.uniforms();
        let formats = [input, output.or(stored.format).unwrap_or(self.natural_format(to.is_spectrum)), filter, window];
        formulas.key = self.key(formats);
        Ok(Arithmetic { formulas, uses: compiler.uses, formats })
    }

    pub(super) fn format_of(&self, array: &Array) -> Format {
        array.placing.format.unwrap_or(Format::new(self.precision.working().number(), false))
    }

    /// What the kind and the precision say.
    pub(crate) fn natural_format(&self, is_spectrum: bool) -> Format {
        Format::new(self.precision.number(), self.kind == Kind::Complex || self.kind == Kind::Real && is_spectrum)
    }

    /// Empty for all that release 1.0 could describe.
    fn key(&self, [input, output, ..]: [Format; 4]) -> String {
        let (job, sides) = (&self.job, [&self.signal, &self.spectrum, &self.output]);
        let has_formats = sides.iter().any(|side| side.placing.format.is_some());
        if self.kind != Kind::Map && !has_formats && !job.has_formulas() && !job.has_frames() {
            return String::new();
        }
        let mut key = format!(" in f{}: {input} > {output}", 8 * self.precision.working().real_bytes());
        for formula in [&job.load, &job.middle, &job.store] {
            key += &format!(" | {}", formula.as_deref().unwrap_or_default());
        }
        for array @ Array { name, placing, broadcast, .. } in &job.arrays {
            key += &format!(" | {name}: {} {broadcast} {:?}", self.format_of(array), placing.strides);
        }
        let of_arrays = job.arrays.iter().flat_map(|array| &array.frames);
        job.input_frames.iter().chain(&job.output_frames).chain(of_arrays).fold(key, |key, framing| {
            key + &format!(" | frames {} {} {} {}", framing.axis, framing.length, framing.hop, framing.start)
        })
    }
}
