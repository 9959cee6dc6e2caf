//! Converts between f16 and f32 by their bits, for a driver that may flush the subnormal numbers of f16 to zero.
//!
//! Those begin below 2^-14, which the results of a scaled transform soon reach. Each is a multiple of 2^-24, and so an
//! ordinary number in f32.

use rspirv::spirv::Word;

use super::emitter::{Emitted, Emitter, Type};
use crate::formula::Type::{F32, Word as Bits};
use crate::formula::{self, Op};
use crate::kernel::ir::Unit;

/// The bits of an f32 have 13 more of significand, and an exponent that is biased by 112 more.
const EXTRA_BITS: u32 = 13;
const EXTRA_BIAS: u32 = 112 << 23;

/// In the bits of an f16.
const SIGN: u32 = 0x8000;
const LEAST_NORMAL: u32 = 0x0400;
const INFINITY: u32 = 0x7c00;
const NAN: u32 = 0x7e00;

/// The step between subnormal numbers is one over this.
const STEPS: f64 = (1 << 24) as f64;

/// The access that moves so many halves as integers: its unit, and how many of those.
pub fn bits_of_halves(width: u32) -> (Unit, u32) {
    (Unit::integer(2 * width), width.div_ceil(2))
}

impl Emitter<'_> {
    pub(super) fn unpack_halves(&mut self, words: Word, width: u32) -> Emitted {
        let uint = self.ty(Type::Uint(1));
        let number = |index: u32| {
            let word = if width > 2 { self.builder.composite_extract(uint, None, words, [index / 2])? } else { words };
            let half = self.with(Op::ShiftRight, word, 16 * (index % 2))?;
            self.widen(half)
        };
        let numbers = (0..width).map(number).collect::<Emitted<_>>()?;
        self.composite(F32, numbers)
    }

    pub(super) fn pack_halves(&mut self, numbers: &[Word]) -> Emitted<Vec<Word>> {
        let word = |pair: &[Word]| {
            let low = self.narrow(pair[0])?;
            let Some(&second) = pair.get(1) else { return Ok(low) };
            let high = self.narrow(second).and_then(|half| self.with(Op::ShiftLeft, half, 16))?;
            self.apply(Op::Or, Bits, &[low, high])
        };
        numbers.chunks(2).map(word).collect()
    }

    /// The upper 16 bits may be anything.
    fn widen(&mut self, half: Word) -> Emitted {
        let size = self.with(Op::And, half, SIGN - 1)?;
        let shifted = self.with(Op::ShiftLeft, size, EXTRA_BITS)?;
        let (normal, special) =
            (self.with(Op::Add, shifted, EXTRA_BIAS)?, self.with(Op::Add, shifted, 2 * EXTRA_BIAS)?);
        let steps = self.apply(Op::ConvertUnsigned(F32), Bits, &[size])?;
        let subnormal = self.scaled(steps, 1.0 / STEPS)?;
        let subnormal = self.apply(Op::Reinterpret(Bits), F32, &[subnormal])?;
        let finite = self.if_below(size, LEAST_NORMAL, subnormal, normal)?;
        let unsigned = self.if_below(size, INFINITY, finite, special)?;
        let sign = self.with(Op::And, half, SIGN).and_then(|sign| self.with(Op::ShiftLeft, sign, 16))?;
        let bits = self.apply(Op::Or, Bits, &[unsigned, sign])?;
        self.apply(Op::Reinterpret(F32), Bits, &[bits])
    }

    /// Rounds to nearest, and a tie to even.
    fn narrow(&mut self, number: Word) -> Emitted {
        let bits = self.apply(Op::Reinterpret(Bits), F32, &[number])?;
        let size = self.with(Op::And, bits, u32::MAX >> 1)?;
        // Just under half a step carries unless there is a tie, and then the odd bit decides.
        let odd = self.with(Op::ShiftRight, size, EXTRA_BITS).and_then(|kept| self.with(Op::And, kept, 1))?;
        let nudged = self.with(Op::Add, size, (1u32 << (EXTRA_BITS - 1)).wrapping_sub(EXTRA_BIAS + 1))?;
        let rounded = self.apply(Op::Add, Bits, &[nudged, odd])?;
        let normal =
            self.with(Op::ShiftRight, rounded, EXTRA_BITS).and_then(|of| self.with(Op::Minimum, of, INFINITY))?;
        let steps = self.apply(Op::Absolute, F32, &[number]).and_then(|size| self.scaled(size, STEPS))?;
        let whole = self.apply(Op::Round, F32, &[steps])?;
        let subnormal = self.apply(Op::ConvertUnsigned(Bits), F32, &[whole])?;
        let (number, nan) =
            (self.if_below(size, (LEAST_NORMAL << EXTRA_BITS) + EXTRA_BIAS, subnormal, normal)?, self.uint(NAN));
        let unsigned = self.if_below(size, f32::INFINITY.to_bits() + 1, number, nan)?;
        let sign = self.with(Op::ShiftRight, bits, 16).and_then(|upper| self.with(Op::And, upper, SIGN))?;
        self.apply(Op::Or, Bits, &[unsigned, sign])
    }

    fn apply(&mut self, op: Op, ty: formula::Type, operands: &[Word]) -> Emitted {
        self.operation(op, ty, operands, false)
    }

    fn with(&mut self, op: Op, bits: Word, constant: u32) -> Emitted {
        let operands = [bits, self.uint(constant)];
        self.apply(op, Bits, &operands)
    }

    fn scaled(&mut self, number: Word, factor: f64) -> Emitted {
        let operands = [number, self.constant(Type::of(F32, 1), factor.to_bits())];
        self.apply(Op::Multiply, F32, &operands)
    }

    fn if_below(&mut self, bits: Word, limit: u32, then: Word, otherwise: Word) -> Emitted {
        let is_below = self.with(Op::Less, bits, limit)?;
        self.apply(Op::Select, Bits, &[is_below, then, otherwise])
    }
}
