//! The value of an expression at one point, by the rules that choose between integers, f32 and f64.

use super::tree::{Expression, Leaf};
use super::value::{Kind, Value, Width};
use super::{functions, operators};
use crate::job::format::Number;

/// `double` says whether all of it is in f64, and `leaf` is told the same.
pub fn evaluate(expression: &Expression, double: bool, leaf: &dyn Fn(&Leaf, bool) -> Value) -> Value {
    let (name, expressions) = match expression {
        Expression::Number(number) => return *number,
        Expression::Leaf(which) => return leaf(which, double),
        Expression::Call(name, expressions) => (*name, expressions),
    };
    let mut arguments = [Value::integer(0); 3];
    for (argument, expression) in arguments.iter_mut().zip(expressions) {
        *argument = evaluate(expression, double || name == "f64", leaf);
    }
    let arguments = &mut arguments[..expressions.len()];
    let widest = arguments.iter().map(|argument| argument.width).max().unwrap_or(Width::Host);
    let width = match name {
        "f64" => return arguments[0].float(true).with_width(Width::Double),
        "f32" => return arguments[0].with_width(Width::Double).float(false).with_width(Width::Single),
        "f16" => return functions::to_half(arguments[0].float(true), Number::F16).with_width(Width::Single),
        "bf16" => return functions::to_half(arguments[0].float(true), Number::Bf16).with_width(Width::Single),
        _ if widest == Width::Host => Width::Host,
        _ if double => Width::Double,
        "sin" | "cos" | "exp" => Width::Single,
        _ => widest,
    };
    let is_written = matches!(*expressions[expressions.len() - 1], Expression::Number(_));
    let result = apply(name, arguments, is_written, double || widest != Width::Single, width != Width::Single);
    result.with_width(if result.is_whole() { width.min(Width::Single) } else { width })
}

/// The arguments and the result each have a precision of their own.
fn apply(name: &str, arguments: &mut [Value], ends_in_written: bool, takes_double: bool, gives_double: bool) -> Value {
    if let ("where", &mut [condition, a, b]) = (name, &mut *arguments) {
        let (chosen, kind) = (if condition.integer != 0 { a } else { b }, a.kind.max(b.kind));
        let chosen = if kind > Kind::Integer { chosen.float(takes_double) } else { chosen };
        return Value { kind, ..chosen }.unknown_unless(condition.is_exact());
    }
    if arguments.iter().all(|argument| argument.is_whole())
        && let Some(result) = operators::of_integers(name, arguments, ends_in_written)
    {
        return result.unknown_unless(arguments.iter().all(|argument| argument.is_exact()));
    }
    arguments.iter_mut().for_each(|argument| *argument = argument.float(takes_double));
    if let ("isnan" | "isfinite", &mut [a]) = (name, &mut *arguments) {
        let holds = if name == "isnan" { a.re.is_nan() } else { a.is_known() };
        return Value::truth(holds).unknown_unless(a.is_known() || a.is_exact());
    }
    let result = operators::of_floats(name, arguments, gives_double);
    let result = result.unwrap_or_else(|| functions::apply(name, arguments, gives_double));
    result.unknown_unless(arguments.iter().all(|argument| argument.is_known()))
}
