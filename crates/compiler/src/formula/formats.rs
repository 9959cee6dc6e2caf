//! Between the *pieces* in which numbers are stored and their values. A piece is a float or a word, and an i64 has two.

use super::functions::round;
use super::integer::{ALL, Integer, Range, SIGNED_WORD, UNSIGNED_WORD};
use super::op::{Op, Type};
use super::quantity::Part;
use super::value::Value;
use crate::format::Number;

/// The type of a number's pieces, and how many it has. A kernel converts an f16 as it moves it.
pub fn pieces(number: Number) -> (Type, usize) {
    match number {
        Number::F16 | Number::F32 => (Type::F32, 1),
        Number::F64 => (Type::F64, 1),
        Number::I64 => (Type::Word, 2),
        _ => (Type::Word, 1),
    }
}

fn integer_range(number: Number) -> Option<Range> {
    let values = 1 << (8 * number.bytes());
    match number {
        Number::I8 | Number::I16 | Number::I32 | Number::I64 => Some([-values / 2, values / 2 - 1]),
        Number::U8 | Number::U16 | Number::U32 => Some([0, values - 1]),
        _ => None,
    }
}

pub fn decode<'a>(number: Number, pieces: &[Value<'a>]) -> Part<'a> {
    let (piece, spare) = (pieces[0], 32u32.saturating_sub(8 * number.bytes() as u32));
    match (number, integer_range(number)) {
        (Number::Bool, _) => Part::Truth(!(piece & 0xff).eq(0)),
        (Number::Bf16, _) => Part::Float((piece << spare).unary(Op::Reinterpret(Type::F32))),
        (_, None) => Part::Float(piece),
        (_, Some(ALL)) => Part::Integer(Integer::new(piece, pieces[1], ALL)),
        (_, Some(range @ (SIGNED_WORD | UNSIGNED_WORD))) => Part::Integer(Integer::narrow(piece, range)),
        (_, Some(range @ [0, _])) => Part::Integer(Integer::narrow(piece & u32::MAX >> spare, range)),
        (_, Some(range)) => Part::Integer(Integer::narrow(piece.sign_extended(32 - spare), range)),
    }
}

pub fn encode(number: Number, part: Part) -> Vec<Value> {
    if let Some(range) = integer_range(number) {
        let integer = match part.integer() {
            Some(integer) => integer.max(integer.like(range[0] as i64)).min(integer.like(range[1] as i64)),
            None => Integer::from_float(round(as_float(part)), range),
        };
        return [integer.low, integer.high][..pieces(number).1].to_vec();
    }
    vec![match number {
        Number::Bool => (!part.integer().map_or_else(|| as_float(part).eq(0.0), |x| x.eq(x.like(0)))).to_bit(),
        Number::F16 => rounded_to_odd(part),
        Number::Bf16 => {
            let float = rounded_to_odd(part);
            ((float.high() + 0x7fff + (float.high() >> 16 & 1)) >> 16).unless(float.is_nan(), 0x7fc0)
        }
        _ => part.float(pieces(number).0),
    }]
}

/// The f32 that `part` would read back as from an f16 or a bf16. It needs no 16-bit storage.
pub fn rounded_to_half(number: Number, part: Part) -> Value {
    if number == Number::Bf16 {
        return as_float(decode(number, &encode(number, part)));
    }
    let (float, step) = (rounded_to_odd(part), 2f64.powi(-24));
    let normal = float.with_high((float.high() + 0xfff + (float.high() >> 13 & 1)) & !0x1fff);
    let subnormal = round(float * (1.0 / step)) * step;
    let finite = normal.unless(float.abs().lt(1024.0 * step), subnormal);
    finite.unless(!float.abs().lt(65520.0), float * f64::INFINITY)
}

/// In the type that it has, if any.
fn as_float(part: Part) -> Value {
    if let Part::Float(float) = part { float } else { part.float(Type::F32) }
}

/// An f32 whose last bit says whether any was lost, so that rounding it again is as good as rounding `x`.
fn rounded_to_odd(x: Part) -> Value {
    let nearest = x.float(Type::F32);
    let (is_exact, is_beyond) = match x {
        Part::Float(x) if x.ty() == Type::F64 => (nearest.to(Type::F64).eq(x), nearest.to(Type::F64).abs().gt(x.abs())),
        Part::Integer(x) if x.range.iter().any(|end| end.abs() > 1 << 24) => {
            let back = Integer::from_float(nearest, ALL);
            (back.eq(x), !back.eq(x) & (back.lt(x) ^ !x.is_negative()))
        }
        _ => return nearest,
    };
    nearest.with_high((nearest.high() - is_beyond.to_bit()) | (!is_exact).to_bit())
}
