//! Random expressions as text, and the arrays and scalars that they name.

use crate::job::{Array, Format, Job, Number, Parts};
use crate::random::Random;

pub const MOST_ARRAYS: usize = 20;
pub const MOST_SCALARS: usize = 30;

/// Each is a kind and an expression of that kind. A capital stands for a truth value, an integer, a real number or a
/// complex one. Some keep their arguments where a function is defined, and some lean on precedence.
const PATTERNS: &str = "\
    T R < R; T R <= R; T R > 0; T R >= I; T I < I; T I <= I; T I > I; T I >= I; T I % 3 == 1; T I % 2 != I % 3; \
    T round(R) == 0; T R != R; T C == C; T C != 1j; T ~T; T T & T; T T | T; T T | T & ~T; T I < I & R > R | T; \
    T isnan(sqrt(R)); T isfinite(log(R)); T isfinite(C) & T; T isnan(I) | T; \
    I I + I; I I - I; I I * I; I I // I; I I % I; I I // 7; I I % -5; I -I; I +I; I I - I - I; I I + I * I % 11; \
    I I // 3 * 3; I abs(I); I abs2(I); I sign(I); I min(I, I); I max(I, I); I where(T, I, I); I floor(I) + ceil(I); \
    I round(I) - trunc(I); I I ** 2; I -I ** 3; I pow(I, 0) + I; I (I ** 41) % 1009; I int(R * 10); I int(I); I T + T; \
    I T * I; I -T; I I * 4294967311 % 1000003; I (I + 9007199254740993) % 97; I I * 6364136223846793005 // 2 ** 55; \
    I (I * 3000000000) // (abs(I) % 100000 + 5000000001); I int(f64(R) * 1e12) // 10 ** 10; \
    R R + R; R R - R; R R * R; R R * R + R; R R - R * R; R R / R; R R / (2 + abs(R)) / 3; R -R; R +R; R R + I; \
    R I * R; R I / 8; R I / I; R T * R; \
    R R + T; R real(I); R real(C); R imag(C); R imag(R) + R; R conj(R); R abs(R); R abs(C); \
    R abs2(R); R abs2(C); R angle(C); R angle(R); R sqrt(abs(R)); R sqrt(abs(I)); R exp(R); R exp(-abs(R)); \
    R log(abs(R) + 0.5); R log2(abs(I) + 1); R log2(abs(R)); R 10 * log10(abs2(C) + 1e-3); R sin(R); R cos(R); \
    R sin(I); R cos(f64(R * 1e5)); R tanh(R); R pow(abs(R) + 0.1, R); R 2 ** R; R 1.5 ** -abs(R) ** 0.5; R R ** 2; \
    R -R ** 3; R R ** -1; R R ** (I % 4); R expm1(R); R log1p(abs(R)); R atan2(R, R); R hypot(R, R); R hypot(I, R); \
    R floor(R * 4); R ceil(R * 4); R trunc(R * 4); R round(R * 4); R sign(R); R min(R, R); R max(R, I); \
    R min(max(R, -0.5), 0.5); R where(T, R, R); R where(T, I, R); R f32(R); R f32(I); R f64(R); R f64(I); \
    R f32(f64(R + 1000) - 1000); \
    C C + C; C C - C; C C * C; C C / C; C C * R; C R * C; C C / R; C R / C; C C + R; C R - C; C I * C; C C * T; C -C; \
    C R + 1j * R; C R * 2j; C complex(R, R); C complex(I, R); C conj(C); C C * conj(C); C sqrt(C); C exp(C); \
    C C * exp(1j * R); C exp(1j * f64(I * I * 1e-3)); C exp(-2j * pi * I / 37); C log(C); C log2(C); C log10(C); \
    C sin(C); C cos(C); C tanh(C); C pow(C, C); C C ** 2; C C ** R; C 2 ** C; C C ** -2; C where(T, C, C); \
    C where(T, R, C); C f32(C); C f64(C)";

const KINDS: [char; 4] = ['T', 'I', 'R', 'C'];

/// An expression, and the capital for its kind.
#[derive(Clone)]
pub struct Text {
    pub kind: char,
    pub text: String,
}

impl Text {
    pub fn new(kind: char, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }

    /// In brackets, unless it is a single word.
    pub fn operand(&self) -> String {
        let is_word = self.text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.[]".contains(letter));
        if is_word { self.text.clone() } else { format!("({})", self.text) }
    }
}

pub fn kind_of(format: Format) -> char {
    match format.number {
        _ if format.is_complex() => 'C',
        Number::Bool => 'T',
        number if number.is_float() => 'R',
        _ => 'I',
    }
}

/// Mostly of floating-point numbers.
pub fn random_format(is_complex: bool, random: &mut Random) -> Format {
    let numbers = if random.one_in(3) { &Number::ALL[..4] } else { Number::ALL };
    let number = random.pick(numbers);
    Format { number, parts: if is_complex { random.pick(&Parts::ALL[1..]) } else { Parts::Real } }
}

/// What the expressions of one place may use.
#[derive(Default)]
pub struct Scope {
    pub lens: Vec<usize>,
    pub is_load: bool,
    /// The axes that `index`, `freq` and `size` may not be asked of.
    pub hidden_axes: Vec<usize>,
    /// `x` and the intermediates.
    pub values: Vec<Text>,
}

/// Writes a job's formulas, one after another.
pub struct Writer<'a> {
    pub job: Job,
    pub random: &'a mut Random,
    pub scope: Scope,
    pub statements: Vec<String>,
    /// The arrays that any place of these lengths may read.
    readable: Vec<(Vec<usize>, Text)>,
}

fn patterns() -> impl Iterator<Item = (char, &'static str)> {
    PATTERNS.split("; ").map(|pattern| (char::from(pattern.as_bytes()[0]), &pattern[2..]))
}

impl<'a> Writer<'a> {
    pub fn new(job: Job, random: &'a mut Random) -> Self {
        Self { job, random, scope: Scope::default(), statements: Vec::new(), readable: Vec::new() }
    }

    /// Puts `value` through up to `most_steps` operations, and then as many as it takes to give one of `kinds`.
    pub fn grow(&mut self, mut value: Text, most_steps: usize, kinds: &str) -> Text {
        let mut steps = self.random.below(most_steps + 1);
        while steps > 0 || !kinds.contains(value.kind) {
            // Truth values forget too much to be the usual way on.
            let keeps_truth = self.random.one_in(3);
            let fitting =
                patterns().filter(|&(kind, pattern)| pattern.contains(value.kind) && (kind != 'T' || keeps_truth));
            let pattern = self.random.pick(&Vec::from_iter(fitting));
            value = self.fill(pattern, Some(value), 1);
            if self.random.one_in(4) {
                value = self.name(value);
            }
            steps = steps.saturating_sub(1);
        }
        value
    }

    /// Assigns it to an intermediate.
    pub fn name(&mut self, value: Text) -> Text {
        let name = Text::new(value.kind, format!("t{}", self.statements.len()));
        self.statements.push(format!("{} = {}", name.text, value.text));
        self.scope.values.push(name.clone());
        name
    }

    /// One of the pattern's capitals becomes `given`.
    fn fill(&mut self, (kind, pattern): (char, &str), given: Option<Text>, depth: usize) -> Text {
        let given = given.map(|given| (self.random.pick(&Vec::from_iter(pattern.match_indices(given.kind))).0, given));
        let mut text = String::new();
        for (at, letter) in pattern.char_indices() {
            let part = match &given {
                Some((slot, given)) if *slot == at => given.clone(),
                _ if KINDS.contains(&letter) => self.fresh(letter, depth),
                _ => Text::new(letter, letter),
            };
            let is_argument =
                pattern[..at].trim_end().ends_with(['(', ',']) && pattern[at + 1..].starts_with([',', ')']);
            text += &if KINDS.contains(&letter) && !is_argument { part.operand() } else { part.text };
        }
        Text { kind, text }
    }

    pub fn fresh(&mut self, kind: char, depth: usize) -> Text {
        if depth > 0 && self.random.one_in(if kind == 'T' { 1 } else { 3 }) {
            let pattern = self.random.pick(&Vec::from_iter(patterns().filter(|&(gives, _)| gives == kind)));
            return self.fill(pattern, None, depth - 1);
        }
        let known = self.readable.iter().filter(|(lens, _)| *lens == self.scope.lens).map(|(_, array)| array);
        let known = Vec::from_iter(known.chain(&self.scope.values).filter(|value| value.kind == kind));
        let text = match (self.random.below(6), kind) {
            (0 | 1, _) if !known.is_empty() => return self.random.pick(&known).clone(),
            (0..3, _) | (_, 'T') if self.job.arrays.len() < MOST_ARRAYS => return self.array(kind),
            (_, 'T') => format!("{} % 3 > 0", self.coordinate()),
            (3 | 4, 'I') => self.coordinate(),
            (_, 'I') => self.random.pick(&["1", "2", "3", "10", "-4", "255", "65537"]).into(),
            (3 | 4, 'R') => self.scalar(),
            (_, 'R') => self.random.pick(&["0.5", "2.0", "pi", "1e-1", "-1.25", "0.3", "2.5e0"]).into(),
            (3, _) => format!("{} + 1j * {}", self.scalar(), self.scalar()),
            _ => self.random.pick(&["1j", "0.5 - 2j", "0.25j + 1", "-0.7j"]).into(),
        };
        Text { kind, text }
    }

    fn coordinate(&mut self) -> String {
        let rank = self.scope.lens.len();
        let axis = self.random.below(rank);
        let name = self.random.pick(&["index", "index", "freq", "freq", "size"]);
        if self.scope.hidden_axes.contains(&axis) { "7".into() } else { format!("{name}({})", self.axis(axis)) }
    }

    pub fn axis(&mut self, axis: usize) -> String {
        if self.random.one_in(4) { format!("-{}", self.scope.lens.len() - axis) } else { axis.to_string() }
    }

    pub fn scalar(&mut self) -> String {
        let count = self.job.scalars.len();
        if count == MOST_SCALARS || count > 0 && self.random.one_in(4) {
            return self.job.scalars[self.random.below(count)].0.clone();
        }
        // Functions have names of their own.
        let name =
            ["dz", "floor", "k_0", "max", "e", "index"].get(count).map_or(format!("s{count}"), |&name| name.into());
        self.job.scalars.push((name.clone(), 2.0 * self.random.signed()));
        name
    }

    /// Declares one, to be read.
    pub fn array(&mut self, kind: char) -> Text {
        let random = &mut *self.random;
        let mut array = Array::new(&format!("a{}", self.job.arrays.len()));
        if kind != 'R' || random.one_in(2) {
            array.format =
                std::iter::repeat_with(|| random_format(kind == 'C', random)).find(|&format| kind_of(format) == kind);
        }
        if self.scope.is_load && !self.job.input_frames.is_empty() && random.one_in(2) {
            array.frames = self.job.input_frames.clone();
        }
        let is_cut = |axis: usize| array.frames.iter().any(|of| of.axis == axis || of.hop > 0 && of.frame_axis == axis);
        array.broadcast = (0..self.scope.lens.len()).filter(|&axis| !is_cut(axis) && random.one_in(3)).collect();
        let text = Text::new(kind, array.name.clone() + if random.one_in(5) { "[...]" } else { "" });
        if array.frames.is_empty() {
            self.readable.push((self.scope.lens.clone(), text.clone()));
        }
        self.job.arrays.push(array);
        text
    }

    /// The text of the statements so far, which it forgets.
    pub fn finish(&mut self) -> String {
        let separator = self.random.pick(&["; ", "; ", "\n", "  # a comment; (\n\n"]);
        let text = std::mem::take(&mut self.statements).join(separator);
        if self.random.one_in(8) { text.replace(", ", ",\n    ") } else { text }
    }
}
