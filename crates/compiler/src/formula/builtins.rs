//! The operators, and the functions whose value depends only on their arguments.

use std::f64::consts::E;

use super::formats::rounded_to_half;
use super::functions::complex::Complex;
use super::functions::{atan2, exp, expm1, hypot, log, log1p, pow, round, sin_cos, sqrt, tanh, trunc};
use super::integer::{ALL, Integer};
use super::op::{Op, Type};
use super::quantity::{Part, Quantity};
use super::value::Value;
use crate::format::Number;

/// Beyond these, repeated products of floats would be less accurate than the general way.
const MOST_REAL_FACTORS: i64 = 4;
const MOST_FACTORS: i64 = 64;

/// How many arguments a function takes, and whether they may be complex.
pub fn signature(name: &str) -> Option<(usize, bool)> {
    Some(match name {
        "real" | "imag" | "conj" | "abs" | "abs2" | "angle" | "isnan" | "isfinite" => (1, true),
        "f16" | "bf16" | "f32" | "f64" => (1, true),
        "sqrt" | "exp" | "log" | "log2" | "log10" | "sin" | "cos" | "tanh" => (1, true),
        "expm1" | "log1p" | "floor" | "ceil" | "trunc" | "round" | "sign" | "int" => (1, false),
        "pow" => (2, true),
        "atan2" | "hypot" | "complex" | "min" | "max" => (2, false),
        "where" => (3, true),
        _ => return None,
    })
}

/// `precision` is that of the arithmetic around it. A refusal is a sentence.
pub fn apply<'a>(name: &str, arguments: &[Quantity<'a>], precision: Type) -> Result<Quantity<'a>, String> {
    let is_complex = arguments.iter().any(|argument| argument.is_complex);
    let is_real_only = matches!(name, "<" | "<=" | ">" | ">=") || signature(name).is_some_and(|(_, complex)| !complex);
    if is_complex && is_real_only {
        return Err(format!("{name} takes real numbers, but gets a complex one"));
    }
    let truths: Option<Vec<_>> = arguments.iter().map(|argument| argument.truth()).collect();
    let integers: Option<Vec<_>> = arguments.iter().map(|argument| argument.integer()).collect();
    let condition = arguments[0].truth();
    Ok(match (name, truths.as_deref()) {
        ("~", Some(&[a])) => Part::Truth(!a).into(),
        ("&", Some(&[a, b])) => Part::Truth(a & b).into(),
        ("|", Some(&[a, b])) => Part::Truth(a | b).into(),
        ("where", Some(&[a, b, c])) => Part::Truth(a & b | !a & c).into(),
        ("~" | "&" | "|", _) => return Err(format!("{name} takes truth values, such as those of comparisons")),
        ("where", _) if condition.is_none() => return Err("the condition of where must be a truth value".into()),
        ("//" | "%", _) if integers.is_none() => {
            return Err(format!("{name} takes integers: for other numbers, use floor(a / b)"));
        }
        ("real" | "imag", _) => {
            let (z, is_real) = (arguments[0], name == "real");
            let zero = Part::Integer(Integer::constant(z.floats(precision).any().graph, 0));
            let zero = if z.integer().is_some() { zero } else { Part::Float(zero.float(z.float_type(precision))) };
            Quantity { raises: z.raises, ..if is_real { z.re } else { z.im }.unwrap_or(zero).into() }
        }
        ("f16" | "bf16", _) => {
            let (z, number) = (arguments[0], if name == "f16" { Number::F16 } else { Number::Bf16 });
            let [re, im] = [z.re, z.im].map(|part| part.map(|part| rounded_to_half(number, part)));
            Quantity::new(Complex { re, im }, z.is_complex, false)
        }
        _ => integers
            .and_then(|integers| of_integers(name, &integers, condition))
            .unwrap_or_else(|| of_floats(name, arguments, precision)),
    })
}

/// None if the result is no integer.
fn of_integers<'a>(name: &str, arguments: &[Integer<'a>], condition: Option<Value<'a>>) -> Option<Quantity<'a>> {
    let truth = |value: Value<'a>| Some(Part::Truth(value).into());
    Some(Quantity::from(match (name, arguments) {
        ("+" | "conj" | "floor" | "ceil" | "trunc" | "round" | "int", &[a]) => a,
        ("-", &[a]) => -a,
        ("abs", &[a]) => a.abs(),
        ("abs2", &[a]) => a.abs() * a.abs(),
        ("sign", &[a]) => a.max(a.like(-1)).min(a.like(1)),
        ("+", &[a, b]) => a + b,
        ("-", &[a, b]) => a - b,
        ("*", &[a, b]) => a * b,
        ("//", &[a, b]) => a.div_rem(b).0,
        ("%", &[a, b]) => a.div_rem(b).1,
        ("min", &[a, b]) => a.min(b),
        ("max", &[a, b]) => a.max(b),
        ("**" | "pow", &[a, b]) => match b.as_constant().filter(|exponent| (0..=MOST_FACTORS).contains(exponent))? {
            0 => a.like(1),
            exponent => product(a, exponent, &|a, b| a * b),
        },
        ("where", &[_, a, b]) => b.unless(condition?, a),
        ("<", &[a, b]) | (">", &[b, a]) => return truth(a.lt(b)),
        (">=", &[a, b]) | ("<=", &[b, a]) => return truth(!a.lt(b)),
        ("==", &[a, b]) => return truth(a.eq(b)),
        ("!=", &[a, b]) => return truth(!a.eq(b)),
        _ => return None,
    }))
}

fn of_floats<'a>(name: &str, arguments: &[Quantity<'a>], precision: Type) -> Quantity<'a> {
    let (raises, is_complex) = arguments.iter().fold((false, false), |(r, c), z| (r | z.raises, c | z.is_complex));
    let precision = if arguments.iter().all(|argument| argument.is_uniform()) { Type::F64 } else { precision };
    let ty = if raises { Type::F64 } else { precision };
    let (z, w) = (arguments[0].floats(ty), arguments[arguments.len() - 1].floats(ty));
    let ((a, a_im), (b, b_im)) = (z.parts(), w.parts());
    let same = |result: Complex<'a>| Quantity::new(result, is_complex, raises);
    let real = |result: Value<'a>| Quantity::new(Complex::real(result), false, raises);
    let truth = |result: Value<'a>| Part::Truth(result).into();
    let either = |complex: &dyn Fn() -> Complex<'a>, of_real: &dyn Fn() -> Value<'a>| {
        if is_complex { same(complex()) } else { real(of_real()) }
    };
    let logarithm = |base: f64| either(&|| z.log(base), &|| log(a, base));
    let narrowed = |result: Quantity<'a>| Quantity { raises: false, ..result };
    match (name, arguments.len()) {
        ("+", 1) => same(z),
        ("-", 1) => same(z.map(|part| -part)),
        ("+" | "-", _) => same(z.plus(w, name == "-")),
        ("*", _) => same(z.times(w)),
        ("/", _) => same(z.over(w)),
        ("**" | "pow", _) => same(power(z, w, is_complex)),
        ("<", _) => truth(a.lt(b)),
        (">", _) => truth(b.lt(a)),
        ("<=", _) => truth(a.binary(Op::LessOrEqual, b)),
        (">=", _) => truth(b.binary(Op::LessOrEqual, a)),
        ("==", _) => truth(a.eq(b) & a_im.eq(b_im)),
        ("!=", _) => truth(!(a.eq(b) & a_im.eq(b_im))),
        ("isnan", _) => truth(a.is_nan() | a_im.is_nan()),
        ("isfinite", _) => truth(a.is_finite() & a_im.is_finite()),
        ("conj", _) => same(z.conjugate()),
        ("abs", _) => real(z.magnitude()),
        ("abs2", _) => real(z.squared_magnitude()),
        ("angle", _) => real(z.angle()),
        ("complex", _) => Quantity::new(Complex::new(a, b), true, raises),
        ("f32", _) => Quantity::new(arguments[0].floats(Type::F32), is_complex, false),
        ("f64", _) => Quantity::new(arguments[0].floats(Type::F64), is_complex, true),
        ("sqrt", _) => either(&|| z.sqrt(), &|| sqrt(a)),
        ("exp", _) => narrowed(either(&|| z.exp(precision), &|| exp(a, precision))),
        ("sin", _) => narrowed(either(&|| z.sin(precision), &|| sin_cos(a, precision).0)),
        ("cos", _) => narrowed(either(&|| z.cos(precision), &|| sin_cos(a, precision).1)),
        ("tanh", _) => either(&|| z.tanh(), &|| tanh(a)),
        ("log", _) => logarithm(E),
        ("log2", _) => logarithm(2.0),
        ("log10", _) => logarithm(10.0),
        ("expm1", _) => real(expm1(a)),
        ("log1p", _) => real(log1p(a)),
        ("atan2", _) => real(atan2(a, b)),
        ("hypot", _) => real(hypot(a, b)),
        ("floor", _) => real(a.unary(Op::Floor)),
        ("ceil", _) => real(-(-a).unary(Op::Floor)),
        ("trunc", _) => real(trunc(a)),
        ("round", _) => real(round(a)),
        ("sign", _) => real(a.abs().unless(a.gt(0.0), 1.0).unless(a.lt(0.0), -1.0)),
        ("int", _) => Integer::from_float(trunc(a), ALL).into(),
        ("min" | "max", _) => {
            // The test for NaN then goes to the constant, if there is one.
            let (a, b) = if a.is_uniform() { (b, a) } else { (a, b) };
            real(a.unless(if name == "min" { b.lt(a) } else { a.lt(b) } | b.is_nan(), b))
        }
        ("where", _) => {
            let (condition, then) = (arguments[0].truth().expect("it was checked"), arguments[1].floats(ty));
            let re = then.re.or(w.re).map(|_| condition.select(then.parts().0, b));
            same(Complex { re, im: then.im.or(w.im).map(|_| condition.select(then.parts().1, b_im)) })
        }
        _ => unreachable!("{name} has a signature"),
    }
}

fn power<'a>(base: Complex<'a>, exponent: Complex<'a>, is_complex: bool) -> Complex<'a> {
    let written = exponent.re.filter(|_| exponent.im.is_none()).and_then(Value::as_constant);
    let (most, one) = (if is_complex { MOST_FACTORS } else { MOST_REAL_FACTORS }, Complex::real(base.any().like(1.0)));
    match written {
        Some(0.0) => one,
        Some(0.5) if is_complex => base.sqrt(),
        Some(0.5) => {
            let x = base.any();
            Complex::real(sqrt(x).unless(x.eq(0.0) | x.is_infinite(), x.abs()))
        }
        Some(n) if n.fract() == 0.0 && (1.0..=most as f64).contains(&n) => product(base, n as i64, &Complex::times),
        Some(n) if n.fract() == 0.0 && (if is_complex { -most as f64 } else { -2.0 }..0.0).contains(&n) => {
            product(one.over(base), -n as i64, &Complex::times)
        }
        _ if is_complex => base.pow(exponent),
        _ => Complex::real(pow(base.any(), exponent.any())),
    }
}

/// Of one or more equal factors, by squaring.
fn product<T: Copy>(factor: T, count: i64, times: &impl Fn(T, T) -> T) -> T {
    match count {
        1 => factor,
        _ if count % 2 == 1 => times(product(factor, count - 1, times), factor),
        _ => product(times(factor, factor), count / 2, times),
    }
}
