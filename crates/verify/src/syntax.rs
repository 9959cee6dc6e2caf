//! The problem string: `KIND:PRECISION:SHAPE[:OPTION]...`, as `docs/tool.md` describes it.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::problem::{Kind, MAX_RANK, Norm, Operation, Problem};
use crate::require;

type Parsed<T> = Result<T, String>;

/// What people type or paste between lengths, besides the letter.
const TIMES_SIGNS: [char; 5] = ['×', '✕', '⨯', '*', '·'];

fn parse<T: FromStr<Err: Display>>(text: &str) -> Parsed<T> {
    text.trim().parse().map_err(|reason| format!("cannot read `{text}`: {reason}"))
}

fn parse_list<T: FromStr<Err: Display>>(text: &str, separator: char) -> Parsed<Vec<T>> {
    text.split(separator).map(parse).collect()
}

fn join<T: Display>(list: &[T], separator: &str) -> String {
    Vec::from_iter(list.iter().map(T::to_string)).join(separator)
}

/// The value of an option. A flag's text is empty.
trait Value {
    /// `entries` is how many a list must have.
    fn read(&mut self, text: &str, entries: usize) -> Parsed<()>;
    /// None while it has its default.
    fn text(&self) -> Option<String>;
}

impl Value for bool {
    fn read(&mut self, text: &str, _: usize) -> Parsed<()> {
        require!(text.is_empty(), "it takes no value");
        *self = true;
        Ok(())
    }

    fn text(&self) -> Option<String> {
        self.then(String::new)
    }
}

impl Value for Norm {
    fn read(&mut self, text: &str, _: usize) -> Parsed<()> {
        parse(text).map(|norm| *self = norm)
    }

    fn text(&self) -> Option<String> {
        (*self != Self::default()).then(|| self.to_string())
    }
}

impl<T: FromStr<Err: Display> + Display> Value for Option<T> {
    fn read(&mut self, text: &str, _: usize) -> Parsed<()> {
        parse(text).map(|value| *self = Some(value))
    }

    fn text(&self) -> Option<String> {
        self.as_ref().map(T::to_string)
    }
}

impl<T: FromStr<Err: Display> + Display> Value for Vec<T> {
    fn read(&mut self, text: &str, entries: usize) -> Parsed<()> {
        *self = parse_list(text, ',')?;
        require!(self.len() == entries, "it needs {entries} entries, not {}", self.len());
        Ok(())
    }

    fn text(&self) -> Option<String> {
        (!self.is_empty()).then(|| join(self, ","))
    }
}

/// The options that each stand for one field, in the order in which they are printed.
fn options(problem: &mut Problem) -> [(&'static str, &mut dyn Value); 30] {
    [
        ("norm", &mut problem.norm),
        ("signal-strides", &mut problem.signal.strides),
        ("signal-extent", &mut problem.signal.extent),
        ("signal-origin", &mut problem.signal.origin),
        ("signal-shift", &mut problem.signal.shift),
        ("spectrum-strides", &mut problem.spectrum.strides),
        ("spectrum-extent", &mut problem.spectrum.extent),
        ("spectrum-origin", &mut problem.spectrum.origin),
        ("spectrum-shift", &mut problem.spectrum.shift),
        ("output-strides", &mut problem.output.strides),
        ("output-extent", &mut problem.output.extent),
        ("output-origin", &mut problem.output.origin),
        ("filter-strides", &mut problem.filter_strides),
        ("power", &mut problem.power),
        ("correlate", &mut problem.correlate),
        ("window", &mut problem.window),
        ("complex-window", &mut problem.complex_window),
        ("window-strides", &mut problem.window_strides),
        ("measure", &mut problem.measure),
        ("general", &mut problem.general),
        ("prepare", &mut problem.prepare),
        ("overlap", &mut problem.overlap),
        ("views", &mut problem.views),
        ("offsets", &mut problem.offsets),
        ("run-batch", &mut problem.run_batch),
        ("overwrite", &mut problem.overwrite),
        ("scratch-cap", &mut problem.scratch_cap),
        ("unguarded", &mut problem.unguarded),
        ("seed", &mut problem.seed),
        ("tones", &mut problem.tones),
    ]
}

fn read_option(problem: &mut Problem, name: &str, text: &str) -> Parsed<()> {
    let rank = problem.shape.len();
    match (name, text) {
        ("batch", _) => {
            require!(problem.axes.len() == rank, "it cannot follow `batch` or `axes`");
            problem.shape.insert(0, parse(text)?);
            problem.axes = (1..=rank).collect();
        }
        ("axes", _) => {
            require!(problem.axes.len() == rank, "it cannot follow `batch` or `axes`");
            problem.axes = parse_list(text, ',')?;
            let valid = problem.axes.is_sorted_by(|a, b| a < b) && problem.axes.iter().all(|&axis| axis < rank);
            require!(valid, "they must ascend and stay below the rank, {rank}");
        }
        ("forward" | "inverse" | "convolve", "") => problem.operation = parse(name)?,
        ("in-place", "") => *problem = std::mem::take(problem).in_place(),
        _ => {
            let entries = if matches!(name, "views" | "offsets") { 4 } else { rank };
            let option = options(problem).into_iter().find(|(known, _)| *known == name);
            option.ok_or("there is no such option")?.1.read(text, entries)?;
        }
    }
    Ok(())
}

impl FromStr for Problem {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        let text = text.to_lowercase().replace(TIMES_SIGNS, "x").replace('−', "-");
        let parts = Vec::from_iter(text.split(':').map(str::trim));
        let [kind, precision, shape, options @ ..] = &parts[..] else {
            return Err("a problem is KIND:PRECISION:SHAPE[:OPTION]..., such as c2c:f32:64x48:batch=3".into());
        };
        let mut problem = Self { precision: parse(precision)?, shape: parse_list(shape, 'x')?, ..Self::default() };
        problem.axes = (0..problem.shape.len()).collect();
        (problem.kind, problem.trig) = match (kind.parse(), parse_list(kind, ',')) {
            (Ok(kind @ (Kind::Complex | Kind::Real)), _) => (kind, Vec::new()),
            (_, Ok(types)) => (Kind::Trig, types),
            _ => return Err(format!("the kind is `{kind}`, not c2c, r2c, dct1 to dct4 or dst1 to dst4")),
        };
        let mut options = Vec::from_iter(options.iter().map(|option| option.split_once('=').unwrap_or((option, ""))));
        options.iter_mut().for_each(|(name, _)| *name = name.trim_end());
        // The lists depend on the rank, and the padding of `in-place` on the strides.
        options.sort_by_key(|&(name, _)| (!matches!(name, "batch" | "axes"), name == "in-place"));
        for (name, value) in options {
            read_option(&mut problem, name, value).map_err(|reason| format!("option `{name}`: {reason}"))?;
        }
        let (rank, axes, types) = (problem.shape.len(), problem.axes.len(), problem.trig.len());
        require!(rank <= MAX_RANK, "the rank is {rank}, above {MAX_RANK}");
        require!(types <= 1 || types == axes, "there are {types} types for {axes} transformed axes");
        problem.trig = problem.trig.into_iter().cycle().take(axes).collect();
        Ok(problem)
    }
}

impl Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = match &self.trig[..] {
            [] => self.kind.to_string(),
            [first, rest @ ..] if rest.iter().all(|other| other == first) => first.to_string(),
            types => join(types, ","),
        };
        let mut parts = vec![kind, self.precision.to_string()];
        if self.axes.iter().copied().eq(1..self.shape.len()) {
            parts.extend([join(&self.shape[1..], "x"), format!("batch={}", self.shape[0])]);
        } else {
            parts.push(join(&self.shape, "x"));
            parts.extend(self.first_batch_axis().map(|_| format!("axes={}", join(&self.axes, ","))));
        }
        parts.extend((self.operation != Operation::Forward).then(|| self.operation.to_string()));
        let mut rest = self.clone();
        let mut packed = Self { overlap: None, ..self.clone() };
        packed.signal.strides.clear();
        for simpler in [packed, Self { overlap: None, ..self.clone() }] {
            if simpler.clone().in_place() == *self {
                parts.push("in-place".into());
                rest = simpler;
                break;
            }
        }
        for (name, value) in options(&mut rest) {
            parts.extend(value.text().map(|text| if text.is_empty() { name.into() } else { format!("{name}={text}") }));
        }
        out.pad(&parts.join(":"))
    }
}
