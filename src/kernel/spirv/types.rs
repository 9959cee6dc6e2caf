//! Types and constants, declared at first use along with the capabilities that they need.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};

use super::Emitter;
use crate::kernel::spec::Precision;

const ARGUMENT_WORDS: u32 = 32;

/// Numbers come with how many make up a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Uint(u32),
    Ulong,
    Float(Precision, u32),
    /// What the extended integer instructions return.
    TwoWords,
    /// A forward-declared pointer to a block of f16. It is the only kind that may be cast to without f16 arithmetic.
    HalvesPointer(u32),
    Arguments,
    Shared,
}

impl Emitter<'_> {
    pub(super) fn ty(&mut self, ty: Type) -> Word {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let id = self.declare_type(ty);
        self.types.insert(ty, id);
        id
    }

    pub(super) fn pointer(&mut self, class: StorageClass, to: Type) -> Word {
        let to = self.ty(to);
        *self.pointers.entry((class, to)).or_insert_with(|| self.builder.type_pointer(None, class, to))
    }

    /// A float of any precision is given as the bits of an `f64`.
    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Word {
        if let Some(&known) = self.constants.get(&(ty, bits)) {
            return known;
        }
        let (type_id, id) = (self.ty(ty), self.builder.id());
        let literal = match ty {
            Type::Ulong | Type::Float(Precision::F64, _) => Operand::LiteralBit64(bits),
            Type::Float(..) => Operand::LiteralBit32((f64::from_bits(bits) as f32).to_bits()),
            _ => Operand::LiteralBit32(bits as u32),
        };
        match ty {
            Type::Float(_, 2) if bits == 0 => self.declare(Op::ConstantNull, type_id, id, vec![]),
            _ => self.declare(Op::Constant, type_id, id, vec![literal]),
        }
        self.constants.insert((ty, bits), id);
        id
    }

    pub(super) fn uint(&mut self, value: u32) -> Word {
        self.constant(Type::Uint(1), value.into())
    }

    /// Adds a value at module scope.
    pub(super) fn declare(&mut self, op: Op, ty: Word, id: Word, operands: Vec<Operand>) {
        self.builder.module_mut().types_global_values.push(Instruction::new(op, Some(ty), Some(id), operands));
    }

    fn declare_type(&mut self, ty: Type) -> Word {
        match ty {
            Type::Bool => self.builder.type_bool(),
            Type::Uint(1) => self.builder.type_int(32, 0),
            Type::Ulong => {
                self.builder.capability(Capability::Int64);
                self.builder.type_int(64, 0)
            }
            Type::Float(precision, 1) => {
                match precision {
                    Precision::F16 => self.builder.capability(Capability::StorageBuffer16BitAccess),
                    Precision::F32 => {}
                    Precision::F64 => self.builder.capability(Capability::Float64),
                }
                self.builder.type_float(8 * precision.real_bytes())
            }
            Type::Uint(width) => self.vector(Type::Uint(1), width),
            Type::Float(precision, width) => self.vector(Type::Float(precision, 1), width),
            Type::TwoWords => {
                let uint = self.ty(Type::Uint(1));
                self.builder.type_struct([uint, uint])
            }
            Type::Arguments => {
                let words = self.array(Type::Uint(1), ARGUMENT_WORDS);
                self.builder.decorate(words, Decoration::ArrayStride, [Operand::LiteralBit32(4)]);
                self.block_of(words)
            }
            Type::HalvesPointer(width) => {
                let (pointer, class) = (self.builder.id(), StorageClass::PhysicalStorageBuffer);
                let halves = self.ty(Type::Float(Precision::F16, width));
                self.builder.type_forward_pointer(pointer, class);
                let block = self.block_of(halves);
                self.builder.type_pointer(Some(pointer), class, block)
            }
            Type::Shared => {
                self.array(Type::Float(self.spec.precision, if self.spec.split { 1 } else { 2 }), self.shared_words)
            }
        }
    }

    fn block_of(&mut self, member: Word) -> Word {
        let block = self.builder.type_struct([member]);
        self.builder.decorate(block, Decoration::Block, []);
        self.builder.member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);
        block
    }

    fn vector(&mut self, component: Type, width: u32) -> Word {
        let component = self.ty(component);
        self.builder.type_vector(component, width)
    }

    fn array(&mut self, element: Type, len: u32) -> Word {
        let (element, len) = (self.ty(element), self.uint(len));
        self.builder.type_array(element, len)
    }
}
