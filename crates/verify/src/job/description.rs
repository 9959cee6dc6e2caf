//! What a job asks of the library.

use std::fmt;

use super::format::{Format, Number};
use crate::names::named;
use crate::precision::Precision;
use crate::problem::{LayoutOptions, Operation, Problem};

named! {
    /// What a framed input reads as beyond its ends.
    Edge {
        Zero = "zero",
        Reflect = "reflect",
        Nearest = "nearest",
        Wrap = "wrap",
    }
}

/// Point `i` of frame `f` is point `start + f * hop + i` of a signal of `length` points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frames {
    pub axis: usize,
    pub length: usize,
    /// Ignored if `hop` is 0.
    pub frame_axis: usize,
    pub hop: usize,
    pub start: isize,
    pub edge: Edge,
}

/// What a job says of one of its arrays.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Array {
    pub name: String,
    pub format: Option<Format>,
    pub imag_offset: isize,
    /// Only the input and the output have more than strides.
    pub layout: LayoutOptions,
    pub broadcast: Vec<usize>,
    pub frames: Vec<Frames>,
    /// How many numbers its view lies past an aligned address.
    pub view: usize,
    /// How many numbers into that view it begins.
    pub offset: usize,
}

impl Array {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// A plan and one way to execute it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    /// The transform, its flags and its execution, but nothing of its layouts. Without transformed axes it is a map.
    pub problem: Problem,
    /// The input `x`, the output `out`, and then the named arrays. `window` and `filter` are the execution's own if
    /// [`has_window`](Self::has_window) and [`has_filter`](Self::has_filter) say so.
    pub arrays: Vec<Array>,
    pub load: Option<String>,
    pub middle: Option<String>,
    pub store: Option<String>,
    pub scalars: Vec<(String, f64)>,
    pub input_frames: Vec<Frames>,
    pub output_frames: Vec<Frames>,
    /// Empty, or a length for each axis.
    pub global_shape: Vec<usize>,
    pub origin: Vec<usize>,
    /// Which array shares the input's buffer, if the problem has an `overlap`.
    pub overlapping: usize,
    /// Give it too little scratch for the whole batch.
    pub sliced: bool,
}

impl Job {
    pub const INPUT: usize = 0;
    pub const OUTPUT: usize = 1;

    /// With packed arrays of the default formats, and no formula yet.
    pub fn new(problem: Problem) -> Self {
        Self { problem, arrays: vec![Array::new("x"), Array::new("out")], overlapping: Self::OUTPUT, ..Self::default() }
    }

    /// Likewise, for a map.
    pub fn map(precision: Precision, shape: &[usize]) -> Self {
        Self::new(Problem { precision, shape: shape.into(), ..Problem::default() })
    }

    pub fn is_map(&self) -> bool {
        self.problem.axes.is_empty()
    }

    /// A map without formulas, which moves bits if its formats agree.
    pub fn is_copy(&self) -> bool {
        self.is_map() && self.formulas().next().is_none()
    }

    pub fn has_window(&self) -> bool {
        self.problem.window
    }

    pub fn has_filter(&self) -> bool {
        self.problem.operation == Operation::Convolve && self.middle.is_none()
    }

    /// Whether the plan declares this one of `arrays` by its name.
    pub fn is_named(&self, nth: usize) -> bool {
        match self.arrays[nth].name.as_str() {
            "window" => !self.has_window(),
            "filter" => !self.has_filter(),
            _ => nth > Self::OUTPUT,
        }
    }

    /// The formulas that it has, with their names.
    pub fn formulas(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = [("load", &self.load), ("middle", &self.middle), ("store", &self.store)];
        all.into_iter().filter_map(|(name, text)| Some((name, text.as_deref()?)))
    }

    /// Whether a device may need to have this kind of number.
    pub fn mentions(&self, number: Number) -> bool {
        Number::from(self.problem.precision) == number
            || self.arrays.iter().any(|array| array.format.is_some_and(|format| format.number == number))
            || self.formulas().any(|(_, text)| text.contains(&format!("{number}(")))
    }

    /// The transform on one line.
    pub fn title(&self) -> String {
        if !self.is_map() {
            return self.problem.to_string();
        }
        let whole = Problem { axes: (0..self.problem.shape.len()).collect(), ..self.problem.clone() };
        whole.to_string().replacen("c2c", "map", 1)
    }
}

impl fmt::Display for Array {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let LayoutOptions { strides, extent, origin, shift } = &self.layout;
        write!(out, "{}: {}", self.name, self.format.map_or("default".into(), |format| format.to_string()))?;
        let fields: [(_, &dyn fmt::Debug); 9] = [
            ("imag_offset", &self.imag_offset),
            ("strides", strides),
            ("extent", extent),
            ("origin", origin),
            ("shift", shift),
            ("broadcast", &self.broadcast),
            ("frames", &self.frames),
            ("view", &self.view),
            ("offset", &self.offset),
        ];
        let texts = fields.into_iter().map(|(name, value)| (name, format!("{value:?}")));
        let mut set = texts.filter(|(_, text)| !matches!(text.as_str(), "0" | "[]"));
        set.try_for_each(|(name, text)| write!(out, ", {name} {text}"))
    }
}

impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut lines = vec![self.title()];
        lines.extend(self.formulas().map(|(name, text)| format!("{name}: {text:?}")));
        lines.extend(self.arrays.iter().map(Array::to_string));
        lines.extend((!self.scalars.is_empty()).then(|| format!("scalars: {:?}", self.scalars)));
        lines.extend(self.input_frames.iter().map(|frames| format!("input: {frames:?}")));
        lines.extend(self.output_frames.iter().map(|frames| format!("output: {frames:?}")));
        lines.extend((!self.origin.is_empty()).then(|| format!("at {:?} of {:?}", self.origin, self.global_shape)));
        lines.extend(self.problem.overlap.map(|_| format!("x overlaps {}", self.arrays[self.overlapping].name)));
        lines.extend(self.sliced.then(|| "with little scratch".into()));
        out.write_str(&lines.join("\n      "))
    }
}
