//! Addresses, loads and stores. Without 64-bit integers an address is a vector of two words.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, FPRoundingMode, MemoryAccess, MemorySemantics, Scope, StorageClass, Word};

use super::emitter::{Emitted, Emitter, Type, Variable};
use super::halves::bits_of_halves;
use crate::formula;
use crate::kernel::ir::{Caching, Id, Pointer, Uint, Unit};

impl Emitter<'_> {
    pub(super) fn address(&mut self, low: Word, high: Word) -> Emitted {
        let pair = self.ty(Type::Uint(2));
        let words = self.builder.composite_construct(pair, None, [low, high])?;
        if !self.spec.abilities.int64 {
            return Ok(words);
        }
        let ulong = self.ty(Type::Ulong);
        self.builder.bitcast(ulong, None, words)
    }

    /// `address + value * weight`
    pub(super) fn advance(&mut self, address: Word, value: Word, weight: i64) -> Emitted {
        if self.spec.abilities.int64 {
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

    pub(super) fn load_word(&mut self, address: Word, offset: i64) -> Emitted {
        self.load_global(address, offset, (Unit::Word, 1), Caching::Usual)
    }

    pub(super) fn atomic_load(&mut self, address: Word, offset: i64, acquires: bool) -> Emitted {
        let (pointer, uint) =
            (self.global_pointer(address, offset, (Unit::Word, 1), Caching::Usual)?, self.ty(Type::Uint(1)));
        let acquire = MemorySemantics::ACQUIRE | MemorySemantics::UNIFORM_MEMORY;
        let [scope, acquire] =
            [Scope::Device as u32, acquire.bits() * u32::from(acquires)].map(|value| self.uint(value));
        self.builder.atomic_load(uint, None, pointer, scope, acquire)
    }

    pub(super) fn atomic_add(&mut self, address: Word, offset: i64, addend: u32, releases: bool) -> Emitted {
        let (pointer, uint) =
            (self.global_pointer(address, offset, (Unit::Word, 1), Caching::Usual)?, self.ty(Type::Uint(1)));
        let [scope, relaxed, addend] = [Scope::Device as u32, 0, addend].map(|value| self.uint(value));
        if releases {
            let release = self.uint((MemorySemantics::RELEASE | MemorySemantics::UNIFORM_MEMORY).bits());
            self.builder.memory_barrier(scope, release)?;
        }
        self.builder.atomic_i_add(uint, None, pointer, scope, relaxed, addend)
    }

    fn load_global(&mut self, address: Word, offset: i64, (unit, width): (Unit, u32), caching: Caching) -> Emitted {
        let pointer = self.global_pointer(address, offset, (unit, width), caching)?;
        let ty = self.ty(Type::in_memory(unit, width));
        self.builder.load(ty, None, pointer, Some(MemoryAccess::ALIGNED), [Operand::LiteralBit32(unit.bytes() * width)])
    }

    pub(super) fn load(&mut self, at: Pointer, width: u32) -> Emitted {
        match at {
            Pointer::Global { address, offset, unit: Unit::F16, caching } if !self.spec.abilities.f16_subnormals => {
                let (unit, count) = bits_of_halves(width);
                let bits = self.load(Pointer::Global { address, offset, unit, caching }, count)?;
                self.unpack_halves(bits, width)
            }
            Pointer::Global { address, offset, unit, caching } => {
                let (address, value_type) = (self.results[address.0 as usize], self.ty(Type::of(unit.ty(), width)));
                if !self.can_store(unit) {
                    let (word, shift) = self.word_around(address, offset)?;
                    let word = self.load_word(word, 0)?;
                    return self.builder.shift_right_logical(value_type, None, word, shift);
                }
                let value = self.load_global(address, offset, (unit, width), caching)?;
                match unit {
                    Unit::F16 => self.builder.f_convert(value_type, None, value),
                    Unit::Byte | Unit::Short => self.builder.u_convert(value_type, None, value),
                    _ => Ok(value),
                }
            }
            Pointer::Shared { index, offset } => {
                let value_type = self.ty(Type::of(self.program.float, width));
                let pointer = self.shared_pointer(index, offset, width)?;
                self.builder.load(value_type, None, pointer, None, [])
            }
            Pointer::Inbox { .. } => unreachable!("Vulkan has no clusters"),
        }
    }

    pub(super) fn store(&mut self, at: Pointer, values: &[Id]) -> Emitted<()> {
        let parts = values.iter().map(|&value| self.results[value as usize]).collect();
        self.store_parts(at, self.program.type_of(values[0]), parts)
    }

    fn store_parts(&mut self, at: Pointer, ty: formula::Type, parts: Vec<Word>) -> Emitted<()> {
        let width = parts.len() as u32;
        if let Pointer::Global { address, offset, unit: Unit::F16, caching } = at
            && !self.spec.abilities.f16_subnormals
        {
            let (words, unit) = (self.pack_halves(&parts)?, bits_of_halves(width).0);
            return self.store_parts(Pointer::Global { address, offset, unit, caching }, formula::Type::Word, words);
        }
        let mut value = self.composite(ty, parts)?;
        match at {
            Pointer::Global { address, offset, unit, .. } if !self.can_store(unit) => {
                self.store_in_word(self.results[address.0 as usize], offset, unit, value)
            }
            Pointer::Global { address, offset, unit, caching } => {
                let pointer = self.global_pointer(self.results[address.0 as usize], offset, (unit, width), caching)?;
                let stored = self.ty(Type::in_memory(unit, width));
                if unit == Unit::F16 {
                    value = self.builder.f_convert(stored, None, value)?;
                    self.builder.decorate(
                        value,
                        Decoration::FPRoundingMode,
                        [Operand::FPRoundingMode(FPRoundingMode::RTE)],
                    );
                } else if unit.bytes() < 4 {
                    value = self.builder.u_convert(stored, None, value)?;
                }
                let alignment = Operand::LiteralBit32(unit.bytes() * width);
                self.builder.store(pointer, value, Some(MemoryAccess::ALIGNED), [alignment])
            }
            Pointer::Shared { index, offset } => {
                let pointer = self.shared_pointer(index, offset, width)?;
                self.builder.store(pointer, value, None, [])
            }
            Pointer::Inbox { .. } => unreachable!("Vulkan has no clusters"),
        }
    }

    fn can_store(&self, unit: Unit) -> bool {
        match unit {
            Unit::Byte => self.spec.abilities.storage8,
            Unit::Short => self.spec.abilities.storage16,
            _ => true,
        }
    }

    /// Other threads may be storing the rest of the word.
    fn store_in_word(&mut self, address: Word, offset: i64, unit: Unit, value: Word) -> Emitted<()> {
        let ((word, shift), uint) = (self.word_around(address, offset)?, self.ty(Type::Uint(1)));
        let pointer = self.global_pointer(word, 0, (Unit::Word, 1), Caching::Usual)?;
        let [mask, scope, relaxed] =
            [(1 << (8 * unit.bytes())) - 1, Scope::Device as u32, 0].map(|value| self.uint(value));
        let [mask, value] = [mask, value].map(|bits| self.builder.shift_left_logical(uint, None, bits, shift));
        let (mask, value) = (mask?, value?);
        let (others, own) = (self.builder.not(uint, None, mask)?, self.builder.bitwise_and(uint, None, value, mask)?);
        self.builder.atomic_and(uint, None, pointer, scope, relaxed, others)?;
        self.builder.atomic_or(uint, None, pointer, scope, relaxed, own).map(drop)
    }

    /// The address of the word that has a byte in it, and the bit at which that byte begins.
    fn word_around(&mut self, address: Word, offset: i64) -> Emitted<(Word, Word)> {
        let (mut address, uint, pair) = (self.offset(address, offset)?, self.ty(Type::Uint(1)), self.ty(Type::Uint(2)));
        if self.spec.abilities.int64 {
            address = self.builder.bitcast(pair, None, address)?;
        }
        let ((low, high), three) = (self.halves(address)?, self.uint(3));
        let byte = self.builder.bitwise_and(uint, None, low, three)?;
        let low = self.builder.i_sub(uint, None, low, byte)?;
        Ok((self.address(low, high)?, self.builder.shift_left_logical(uint, None, byte, three)?))
    }

    fn offset(&mut self, address: Word, offset: i64) -> Emitted {
        match (offset, self.spec.abilities.int64) {
            (0, _) => Ok(address),
            (_, true) => {
                let (ulong, offset) = (self.ty(Type::Ulong), self.constant(Type::Ulong, offset as u64));
                self.builder.i_add(ulong, None, address, offset)
            }
            (_, false) => {
                let (low, high) = (self.uint(offset as u32), self.uint((offset >> 32) as u32));
                self.add_words(address, low, high)
            }
        }
    }

    fn global_pointer(&mut self, address: Word, offset: i64, (unit, width): (Unit, u32), caching: Caching) -> Emitted {
        let pointer = self.pointer(StorageClass::PhysicalStorageBuffer, Type::in_memory(unit, width));
        let (address, int64) = (self.offset(address, offset)?, self.spec.abilities.int64);
        let wrapped = match caching {
            Caching::Coherent => Some(Type::CoherentPointer(unit, width)),
            _ => (!int64 && unit.bytes() < 4).then_some(Type::NarrowPointer(unit, width)),
        };
        let ty = wrapped.map_or(pointer, |wrapped| self.ty(wrapped));
        let member = wrapped.map(|_| self.uint(0));
        let cast = match int64 {
            true => self.builder.convert_u_to_ptr(ty, None, address)?,
            false => self.builder.bitcast(ty, None, address)?,
        };
        member.map_or(Ok(cast), |member| self.builder.access_chain(pointer, None, cast, [member]))
    }

    fn shared_pointer(&mut self, index: Uint, offset: u32, width: u32) -> Emitted {
        let (shared, class) = self.variable(Variable::Shared);
        let (pointer, uint) = (self.pointer(class, Type::of(self.program.float, width)), self.ty(Type::Uint(1)));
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
