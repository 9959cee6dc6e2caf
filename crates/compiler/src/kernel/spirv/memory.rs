//! Addresses, loads and stores. Without 64-bit integers an address is a vector of two words.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, FPRoundingMode, MemoryAccess, StorageClass, Word};

use super::emitter::{Emitted, Emitter, Type, Variable};
use crate::format::Precision;
use crate::kernel::ir::{Float, Pointer, Uint};

impl Emitter<'_> {
    pub(super) fn address(&mut self, low: Word, high: Word) -> Emitted {
        let pair = self.ty(Type::Uint(2));
        let words = self.builder.composite_construct(pair, None, [low, high])?;
        if !self.spec.int64 {
            return Ok(words);
        }
        let ulong = self.ty(Type::Ulong);
        self.builder.bitcast(ulong, None, words)
    }

    /// `address + value * weight`
    pub(super) fn advance(&mut self, address: Word, value: Word, weight: i64) -> Emitted {
        if self.spec.int64 {
            let (ulong, weight) = (self.ty(Type::Ulong), self.constant(Type::Ulong, weight as u64));
            let wide = self.builder.u_convert(ulong, None, value)?;
            let product = self.builder.i_mul(ulong, None, wide, weight)?;
            return self.builder.i_add(ulong, None, address, product);
        }
        let (uint, two_words) = (self.ty(Type::Uint(1)), self.ty(Type::TwoWords));
        let (weight_low, weight_high) = (self.uint(weight as u32), self.uint((weight >> 32) as u32));
        let product = self.builder.u_mul_extended(two_words, None, value, weight_low)?;
        let (low, spill) = self.halves(product)?;
        let upper = self.builder.i_mul(uint, None, value, weight_high)?;
        let high = self.builder.i_add(uint, None, upper, spill)?;
        self.add_words(address, low, high)
    }

    pub(super) fn load_global(&mut self, address: Word, offset: i64, ty: Type, alignment: u32) -> Emitted {
        let (pointer, ty) = (self.global_pointer(address, offset, ty)?, self.ty(ty));
        self.builder.load(ty, None, pointer, Some(MemoryAccess::ALIGNED), [Operand::LiteralBit32(alignment)])
    }

    pub(super) fn load(&mut self, at: Pointer, width: u32) -> Emitted {
        let working = self.ty(Type::Float(self.spec.precision, width));
        match at {
            Pointer::Global { address, offset, precision } => {
                let (address, stored) = (self.results[address.0 as usize], Type::Float(precision, width));
                let value = self.load_global(address, offset, stored, precision.real_bytes() * width)?;
                if precision == self.spec.precision { Ok(value) } else { self.builder.f_convert(working, None, value) }
            }
            Pointer::Shared { index, offset } => {
                let pointer = self.shared_pointer(index, offset, width)?;
                self.builder.load(working, None, pointer, None, [])
            }
        }
    }

    pub(super) fn store(&mut self, at: Pointer, values: &[Float]) -> Emitted<()> {
        let width = values.len() as u32;
        let working = self.ty(Type::Float(self.spec.precision, width));
        let parts: Vec<_> = values.iter().map(|value| self.results[value.0 as usize]).collect();
        let mut value = if width == 1 { parts[0] } else { self.builder.composite_construct(working, None, parts)? };
        match at {
            Pointer::Global { address, offset, precision } => {
                let pointer =
                    self.global_pointer(self.results[address.0 as usize], offset, Type::Float(precision, width))?;
                if precision != self.spec.precision {
                    let stored = self.ty(Type::Float(precision, width));
                    value = self.builder.f_convert(stored, None, value)?;
                    self.builder.decorate(
                        value,
                        Decoration::FPRoundingMode,
                        [Operand::FPRoundingMode(FPRoundingMode::RTE)],
                    );
                }
                let alignment = Operand::LiteralBit32(precision.real_bytes() * width);
                self.builder.store(pointer, value, Some(MemoryAccess::ALIGNED), [alignment])
            }
            Pointer::Shared { index, offset } => {
                let pointer = self.shared_pointer(index, offset, width)?;
                self.builder.store(pointer, value, None, [])
            }
        }
    }

    fn global_pointer(&mut self, mut address: Word, offset: i64, to: Type) -> Emitted {
        let pointer = self.pointer(StorageClass::PhysicalStorageBuffer, to);
        if self.spec.int64 {
            if offset != 0 {
                let (ulong, offset) = (self.ty(Type::Ulong), self.constant(Type::Ulong, offset as u64));
                address = self.builder.i_add(ulong, None, address, offset)?;
            }
            return self.builder.convert_u_to_ptr(pointer, None, address);
        }
        if offset != 0 {
            let (low, high) = (self.uint(offset as u32), self.uint((offset >> 32) as u32));
            address = self.add_words(address, low, high)?;
        }
        let Type::Float(Precision::F16, width) = to else { return self.builder.bitcast(pointer, None, address) };
        let (wrapped, member) = (self.ty(Type::HalvesPointer(width)), self.uint(0));
        let wrapper = self.builder.bitcast(wrapped, None, address)?;
        self.builder.access_chain(pointer, None, wrapper, [member])
    }

    fn shared_pointer(&mut self, index: Uint, offset: u32, width: u32) -> Emitted {
        let (shared, class) = self.variable(Variable::Shared);
        let (pointer, uint) = (self.pointer(class, Type::Float(self.spec.precision, width)), self.ty(Type::Uint(1)));
        let offset = self.uint(offset);
        let entry = self.builder.i_add(uint, None, self.results[index.0 as usize], offset)?;
        self.builder.access_chain(pointer, None, shared, [entry])
    }

    fn add_words(&mut self, address: Word, low: Word, high: Word) -> Emitted {
        let (uint, two_words) = (self.ty(Type::Uint(1)), self.ty(Type::TwoWords));
        let (address_low, address_high) = self.halves(address)?;
        let sum = self.builder.i_add_carry(two_words, None, address_low, low)?;
        let (low, carry) = self.halves(sum)?;
        let high = self.builder.i_add(uint, None, address_high, high)?;
        let high = self.builder.i_add(uint, None, high, carry)?;
        self.address(low, high)
    }

    fn halves(&mut self, pair: Word) -> Emitted<(Word, Word)> {
        let uint = self.ty(Type::Uint(1));
        Ok((
            self.builder.composite_extract(uint, None, pair, [0])?,
            self.builder.composite_extract(uint, None, pair, [1])?,
        ))
    }
}
