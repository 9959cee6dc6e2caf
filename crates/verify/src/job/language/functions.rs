//! The functions of floating-point numbers.
//!
//! An argument's error is carried by the steepest slope within that distance of it. A result is unknown if a jump, a
//! pole or a branch cut lies so near.

use std::f64::consts::{LN_2, LN_10};

use super::operators::{FUNCTION_ROUNDINGS, divide, multiply, product};
use super::value::{Kind, Value};
use crate::job::format::Number;

/// All but those of axes and sums, and those that round to half precision.
pub const FUNCTIONS: [&str; 33] = [
    "real", "imag", "conj", "abs", "abs2", "angle", "sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tanh", "pow",
    "expm1", "log1p", "atan2", "hypot", "complex", "floor", "ceil", "trunc", "round", "sign", "min", "max", "where",
    "isnan", "isfinite", "int", "f32", "f64",
];

/// Random jobs leave these out, since so few digits would hide the errors of all else.
pub const TO_HALVES: [&str; 2] = ["f16", "bf16"];

pub fn to_half(a: Value, number: Number) -> Value {
    let error = if a.is_exact() { 0.0 } else { a.error + 2.0 * number.ulp(a.magnitude() + a.error) };
    Value { re: number.round(a.re), im: number.round(a.im), error, ..a }
}

pub fn apply(name: &str, arguments: &[Value], double: bool) -> Value {
    let like = |a: Value, re: f64| Value::real(re).plus_error(a.error);
    let smooth = match (name, arguments) {
        ("real", &[a]) => return like(a, a.re),
        ("imag", &[a]) if a.kind == Kind::Real => return Value::real(0.0),
        ("imag", &[a]) => return like(a, a.im),
        ("conj", &[a]) => return Value { im: -a.im, ..a },
        ("abs", &[a]) if a.kind == Kind::Real => return like(a, a.re.abs()),
        ("abs2", &[a]) => {
            let square = multiply(a, Value { im: -a.im, ..a }, double);
            return like(square, square.re);
        }
        ("complex", &[a, b]) => return Value::complex((a.re, b.re)).plus_error(a.error.hypot(b.error)),
        ("min", &[a, b]) => return Value::real(a.re.min(b.re)).plus_error(a.error.max(b.error)),
        ("max", &[a, b]) => return Value::real(a.re.max(b.re)).plus_error(a.error.max(b.error)),
        ("floor", &[a]) => return step(a, f64::floor),
        ("ceil", &[a]) => return step(a, f64::ceil),
        ("trunc", &[a]) => return step(a, f64::trunc),
        ("round", &[a]) => return step(a, f64::round_ties_even),
        ("sign", &[a]) => return step(a, |re| if re == 0.0 { 0.0 } else { re.signum() }),
        ("int", &[a]) => return Value::integer(a.re as i64).plus_error(step(a, |re| re as i64 as f64).error),
        ("sqrt" | "log" | "log2" | "log10", &[a]) if a.kind == Kind::Real && a.re < -a.error => {
            return Value::real(f64::NAN);
        }
        ("abs", &[a]) => like(a, a.magnitude()),
        ("hypot", &[a, b]) => Value::real(a.re.hypot(b.re)).plus_error(a.error.hypot(b.error)),
        ("angle", &[a]) if a.kind == Kind::Real => step(a, |re| 0f64.atan2(re)).unknown_unless(a.re != 0.0),
        ("angle", &[a]) => angle(a),
        ("atan2", &[y, x]) => angle(Value::complex((x.re, y.re)).plus_error(x.error.hypot(y.error))),
        ("sqrt", &[a]) => sqrt(a),
        ("exp", &[a]) => exp(a),
        ("expm1", &[a]) => Value::real(a.re.exp_m1()).plus_error(exp(a).error),
        ("log", &[a]) => log(a, 1.0),
        ("log2", &[a]) => log(a, LN_2),
        ("log10", &[a]) => log(a, LN_10),
        ("log1p", &[a]) => Value::real(a.re.ln_1p()).plus_error(a.error / (1.0 + a.re - a.error).max(0.0)),
        ("sin", &[a]) => wave(a, (a.re.sin() * a.im.cosh(), a.re.cos() * a.im.sinh())),
        ("cos", &[a]) => wave(a, (a.re.cos() * a.im.cosh(), -a.re.sin() * a.im.sinh())),
        ("tanh", &[a]) => tanh(a),
        ("pow", &[a, b]) => pow(a, b, double),
        _ => panic!("`{name}` does not take {} floating-point arguments", arguments.len()),
    };
    smooth.rounded(FUNCTION_ROUNDINGS, double)
}

fn of(a: Value, parts: (f64, f64)) -> Value {
    if a.kind == Kind::Real { Value::real(parts.0) } else { Value::complex(parts) }
}

/// For a monotonic function that is constant between its jumps.
fn step(a: Value, function: fn(f64) -> f64) -> Value {
    Value::real(function(a.re)).unknown_unless(function(a.re - a.error) == function(a.re + a.error))
}

/// Whether it stays clear of zero and the negative numbers. Even on them, the sign of a zero would decide.
fn is_off_the_cut(a: Value) -> bool {
    if a.re > 0.0 { a.magnitude() > a.error } else { a.im.abs() > a.error }
}

fn angle(a: Value) -> Value {
    Value::real(a.im.atan2(a.re)).plus_error((a.error / a.magnitude()).asin()).unknown_unless(is_off_the_cut(a))
}

fn sqrt(a: Value) -> Value {
    if a.magnitude() == 0.0 && a.is_exact() {
        return a;
    }
    let large = ((a.magnitude() + a.re.abs()) / 2.0).sqrt();
    let small = a.im.abs() / (2.0 * large);
    let (re, im) = if a.re >= 0.0 { (large, small) } else { (small, large) };
    let carried = a.error / (2.0 * (a.magnitude() - a.error).sqrt());
    of(a, (re, im.copysign(a.im))).plus_error(carried).unknown_unless(is_off_the_cut(a))
}

fn exp(a: Value) -> Value {
    let (size, carried) = (a.re.exp(), (a.re + a.error).exp() * -(-a.error).exp_m1());
    of(a, (size * a.im.cos(), size * a.im.sin())).plus_error(carried)
}

fn log(a: Value, unit: f64) -> Value {
    // Taking the logarithm of a magnitude near 1 would lose its digits.
    let is_near_one = (0.5..2.0).contains(&a.re);
    let re = if is_near_one { ((a.re - 1.0) * (a.re + 1.0) + a.im * a.im).ln_1p() / 2.0 } else { a.magnitude().ln() };
    let carried = a.error / (a.magnitude() - a.error) / unit;
    of(a, (re / unit, a.im.atan2(a.re) / unit)).plus_error(carried).unknown_unless(is_off_the_cut(a))
}

fn wave(a: Value, parts: (f64, f64)) -> Value {
    let slope = if a.kind == Kind::Real { 1.0 } else { (a.im.abs() + a.error).cosh() };
    of(a, parts).plus_error(a.error * slope)
}

fn tanh(a: Value) -> Value {
    if a.kind == Kind::Real {
        return Value::real(a.re.tanh()).plus_error(a.error / (a.re.abs() - a.error).max(0.0).cosh().powi(2));
    }
    // The slope is 1 / cosh^2. Beyond 300 the value is 1 to all digits, and the squares would overflow.
    let re = a.re.clamp(-300.0, 300.0);
    let squared_cosh = re.sinh().powi(2) + a.im.cos().powi(2);
    let least_cosh = (squared_cosh.sqrt() - a.error * (re.abs() + a.error).cosh()).max(0.0);
    let parts = (re.sinh() * re.cosh() / squared_cosh, a.im.sin() * a.im.cos() / squared_cosh);
    Value::complex(parts).plus_error(a.error / least_cosh.powi(2))
}

fn pow(a: Value, b: Value, double: bool) -> Value {
    if b.kind == Kind::Real && b.is_exact() && b.re.fract() == 0.0 && b.re.abs() <= 8.0 {
        // A polynomial has no cut.
        let one = Value { kind: a.kind, ..Value::real(1.0) };
        let power = (0..b.re.abs() as usize).fold(one, |power, _| multiply(power, a, double));
        return if b.re < 0.0 { divide(one, power, double) } else { power };
    }
    let logarithm = log(a, 1.0);
    let carried = logarithm.magnitude() * b.error + (b.magnitude() + b.error) * logarithm.error;
    let exponent = Value::complex(product(logarithm.parts(), b.parts())).plus_error(carried);
    match a.kind.max(b.kind) {
        Kind::Real => Value::real(a.re.powf(b.re)).plus_error(exp(exponent).error),
        // Only a real power is promised to keep the digits that exp(b log a) loses.
        _ => exp(exponent.rounded(FUNCTION_ROUNDINGS, double)),
    }
}
