//! Makes a plain DFT of the transform along one axis, by the identities that `algorithm/trig.rs` derives.
//!
//! Here the host changes the order as it copies, and formulas multiply. In those, `j` is the index of a point in the
//! DFT's input or output.

use std::f64::consts::{FRAC_1_SQRT_2, PI, SQRT_2};

use super::view::Part::{Both, Imaginary, Real};
use super::view::{Stretch, View};
use crate::problem::{Axis, Role, Trig};

/// Which side of a DFT is real, so that half of the other side says everything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RealSide {
    Neither,
    Input,
    Output,
}

pub struct Dft {
    pub len: u64,
    pub is_inverse: bool,
    pub real_side: RealSide,
    /// All of the input, and its formula.
    pub input: View,
    pub before: String,
    /// All that is wanted of the output, and its formula.
    pub output: View,
    pub after: String,
    /// For a real input: where an upper bin goes if it has to stand in for its mirror image.
    pub mirrored: Option<View>,
    /// The output has a place for each number of a half-done transform.
    pub fills_output: bool,
}

/// Statements that set `root` to `exp(-2πi power / order)`, or its conjugate. `power` is below `order`.
///
/// Whole quarter turns are taken off as integers. At most an eighth of a turn is left, which f32 holds well enough.
pub fn root(power: &str, order: u64, is_conjugate: bool) -> String {
    let (quarters_per_power, angle) = (4.0 / order as f64, -PI / (2.0 * order as f64));
    let conjugation = if is_conjugate { "root = conj(root);" } else { "" };
    format!(
        "power = {power}; quarters = int(power * {quarters_per_power:e} + 0.5)
        root = exp(1j * ((4 * power - quarters * {order}) * {angle:e}))
        root = where(quarters % 2 == 1, complex(imag(root), -real(root)), root)
        root = where((quarters == 2) | (quarters == 3), -root, root); {conjugation}"
    )
}

/// A view with its index along one axis.
struct End<'a>(&'a View, usize);

impl End<'_> {
    fn by(&self, len: u64, stretches: &[Stretch]) -> View {
        self.0.remapped(self.1, len, stretches)
    }

    /// `0 2 4 5 3 1`
    fn evens_then_odds(&self, n: u64) -> View {
        self.by(
            n,
            &[Stretch::new(0..n.div_ceil(2), 0, 2, Real), Stretch::new(n.div_ceil(2)..n, n / 2 * 2 - 1, -2, Real)],
        )
    }

    /// `x[2j] + i x[n-1-2j]`
    fn opposites(&self, n: u64) -> View {
        self.by(n / 2, &[Stretch::new(0..n / 2, 0, 2, Real), Stretch::new(0..n / 2, n - 1, -2, Imaginary)])
    }

    fn reversed_if(&self, reverses: bool, n: u64) -> View {
        self.by(n, &[if reverses { Stretch::new(0..n, n - 1, -1, Both) } else { Stretch::same(0..n) }])
    }
}

impl Dft {
    /// For axis `index` of the views, which is longer than 2. It leaves the scale to its caller.
    pub fn new(index: usize, axis: Axis, is_inverse: bool, is_orthogonal: bool, [input, output]: [&View; 2]) -> Self {
        let (n, ends) = (axis.len, [End(input, index), End(output, index)]);
        match axis.role {
            Role::Trig(trig) => Self::trig(n, if is_inverse { trig.inverse() } else { trig }, is_orthogonal, ends),
            Role::Halved => Self::real(n, is_inverse, ends),
            _ => Self { is_inverse, ..Self::forward(n, RealSide::Neither, input.clone(), output.clone()) },
        }
    }

    fn forward(len: u64, real_side: RealSide, input: View, output: View) -> Self {
        let [before, after] = ["x", "x"].map(String::from);
        Self { len, is_inverse: false, real_side, input, before, output, after, mirrored: None, fills_output: true }
    }

    fn real(n: u64, is_inverse: bool, [input, output]: [End; 2]) -> Self {
        let (bins, inner) = (n / 2 + 1, 1..n.div_ceil(2));
        let (upper, fold) = (Stretch::new(bins..n, n - bins, -1, Both), format!("where(j < {bins}, x, conj(x))"));
        if is_inverse {
            let own_mirrors = [0..1, inner.end..bins].map(|bin| Stretch { part: Real, ..Stretch::same(bin) });
            let whole = input.by(n, &[Stretch::same(inner), upper]).and(input.by(n, &own_mirrors));
            return Self { is_inverse, before: fold, ..Self::forward(n, RealSide::Output, whole, output.0.clone()) };
        }
        let dft = Self::forward(n, RealSide::Input, input.0.clone(), output.by(n, &[Stretch::same(0..bins)]));
        Self { after: fold, mirrored: Some(output.by(n, &[upper])), ..dft }
    }

    fn trig(n: u64, Trig { sine, number }: Trig, is_orthogonal: bool, [input, output]: [End; 2]) -> Self {
        let scale_where = |condition: &str, applies: bool, scale: f64| match applies {
            true => format!(" * where({condition}, {scale:e}, 1)"),
            false => String::new(),
        };
        let odd_points = format!("j >= {}", n.div_ceil(2));
        let (lower, upper) = (Stretch::new(0..n, 0, 1, Real), Stretch::new(1..n, n - 1, -1, Imaginary));
        let (reversed_input, reversed_output) = (input.reversed_if(sine, n), output.reversed_if(sine, n));
        let (reversed_input, reversed_output) = (End(&reversed_input, input.1), End(&reversed_output, output.1));
        match number {
            1 => {
                let (len, skipped) = (Trig { sine, number }.period(n), u64::from(sine));
                let own = [Stretch::new(skipped..n + skipped, 0, 1, Real)];
                let reflection = [Stretch::new(len / 2 + 1..len, n + skipped - 2, -1, Real)];
                let (ends, is_reflected) = (format!("(j == 0) | (j == {})", n - 1), format!("j > {}", len / 2));
                let [before, after] = match sine {
                    true => ["-x", "imag(x)"].map(|value| format!("{value} * where({is_reflected}, 1, -1)")),
                    false => [("x", SQRT_2), ("real(x)", FRAC_1_SQRT_2)]
                        .map(|(value, scale)| format!("{value}{}", scale_where(&ends, is_orthogonal, scale))),
                };
                let extended = input.by(len, &own).and(input.by(len, &reflection));
                let dft = Self::forward(len, RealSide::Input, extended, output.by(len, &own));
                Self { before, after, mirrored: Some(output.by(len, &reflection)), fills_output: false, ..dft }
            }
            2 => Self {
                before: format!("x{}", scale_where(&odd_points, sine, -1.0)),
                after: format!(
                    "{} 2 * conj(x * root){}",
                    root("j", 4 * n, false),
                    scale_where("j == 0", is_orthogonal, FRAC_1_SQRT_2)
                ),
                mirrored: Some(reversed_output.by(n, &[upper])),
                ..Self::forward(n, RealSide::Input, input.evens_then_odds(n), reversed_output.by(n, &[lower]))
            },
            3 => Self {
                is_inverse: true,
                before: format!(
                    "{} conj(x * root){}",
                    root("j", 4 * n, false),
                    scale_where("j == 0", is_orthogonal, SQRT_2)
                ),
                after: format!("x{}", scale_where(&odd_points, sine, -1.0)),
                ..Self::forward(n, RealSide::Output, reversed_input.by(n, &[lower, upper]), output.evens_then_odds(n))
            },
            _ if n.is_multiple_of(2) => Self {
                before: format!("{} x * root", root("4 * j + 1", 8 * n, false)),
                after: format!("{} 2 * {}(x * root)", root("4 * j", 8 * n, false), if sine { "" } else { "conj" }),
                ..Self::forward(n / 2, RealSide::Neither, reversed_input.opposites(n), output.opposites(n))
            },
            _ => Self {
                before: format!("{} x * root{}", root("4 * j", 8 * n, false), scale_where(&odd_points, true, -1.0)),
                after: format!(
                    "{} 2 * real(x * root){}",
                    root("2 * j + 1", 8 * n, false),
                    scale_where("j % 2 == 1", sine, -1.0)
                ),
                fills_output: false,
                ..Self::forward(n, RealSide::Neither, reversed_input.evens_then_odds(n), output.0.clone())
            },
        }
    }
}
