//! A module under construction. Types, constants and variables are declared at first use, with their capabilities.

use rspirv::dr::{Builder, Error, Instruction, Operand};
use rspirv::spirv::{AddressingModel, BuiltIn, Capability, Decoration, MemoryModel, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use crate::formula;
use crate::kernel::arguments::Parameters;
use crate::kernel::ir::{Bool, Id, Node, Program, Unit};
use crate::kernel::spec::KernelSpec;

/// Numbers come with how many make up a vector, and floats and narrow integers with their bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Uint(u32),
    Ulong,
    Narrow(u32),
    Float(u32, u32),
    /// What the extended integer instructions return.
    TwoWords,
    /// A forward-declared pointer to a block of numbers of 8 or 16 bits. It is the only kind that may be cast to
    /// without arithmetic in those.
    NarrowPointer(Unit, u32),
    /// Likewise to a block of coherent numbers, since only a member can be declared so.
    CoherentPointer(Unit, u32),
    Arguments,
    Shared,
}

impl Type {
    pub fn of(ty: formula::Type, width: u32) -> Self {
        match ty {
            formula::Type::Bool => Self::Bool,
            formula::Type::Word => Self::Uint(width),
            float => Self::Float(32 * float.words() as u32, width),
        }
    }

    pub fn in_memory(unit: Unit, width: u32) -> Self {
        match unit {
            Unit::Byte | Unit::Short => Self::Narrow(8 * unit.bytes()),
            Unit::F16 => Self::Float(16, width),
            _ => Self::of(unit.ty(), width),
        }
    }
}

/// A construct that has yet to be closed, with its labels.
pub enum Open {
    If { otherwise: Option<Word>, after: Word },
    Loop { counter: Word, header: Word, next: Word, after: Word },
}

pub type Emitted<T = Word> = Result<T, Error>;

pub struct Emitter<'a> {
    pub spec: &'a KernelSpec,
    pub program: &'a Program,
    pub builder: Builder,
    types: FxHashMap<Type, Word>,
    pointers: FxHashMap<(StorageClass, Word), Word>,
    constants: FxHashMap<(Type, u64), Word>,
    pub variables: FxHashMap<Variable, Word>,
    pub glsl: Word,
    /// Each node's result, once it is emitted.
    pub results: Vec<Word>,
    /// The label of the block being written.
    pub block: Word,
    /// Accesses with one guard, held back so that they share one branch.
    pub guarded: Vec<(Id, &'a Node)>,
    pub guard: Option<Bool>,
    pub open: Vec<Open>,
    /// Whether there are exact operations in f32, and in f64.
    pub is_exact: [bool; 2],
    /// Whether the driver converts to or from f16.
    pub converts_f16: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    BuiltIn(BuiltIn),
    Arguments,
    Shared,
}

impl<'a> Emitter<'a> {
    pub fn new(program: &'a Program, spec: &'a KernelSpec) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 5);
        builder.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450);
        builder.capability(Capability::Shader);
        builder.capability(Capability::PhysicalStorageBufferAddresses);
        Self {
            spec,
            program,
            glsl: builder.ext_inst_import("GLSL.std.450"),
            builder,
            types: FxHashMap::default(),
            pointers: FxHashMap::default(),
            constants: FxHashMap::default(),
            variables: FxHashMap::default(),
            results: vec![0; program.len()],
            block: 0,
            guarded: Vec::new(),
            guard: None,
            open: Vec::new(),
            is_exact: [false; 2],
            converts_f16: false,
        }
    }

    pub(super) fn variable(&mut self, variable: Variable) -> (Word, StorageClass) {
        let (class, contents) = match variable {
            Variable::BuiltIn(_) => (StorageClass::Input, Type::Uint(3)),
            Variable::Arguments => (StorageClass::PushConstant, Type::Arguments),
            Variable::Shared => (StorageClass::Workgroup, Type::Shared),
        };
        if !self.variables.contains_key(&variable) {
            let (pointer, id) = (self.pointer(class, contents), self.builder.id());
            self.declare(Op::Variable, pointer, id, vec![Operand::StorageClass(class)]);
            if let Variable::BuiltIn(built_in) = variable {
                self.builder.decorate(id, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
            }
            self.variables.insert(variable, id);
        }
        (self.variables[&variable], class)
    }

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
            Type::Ulong | Type::Float(64, _) => Operand::LiteralBit64(bits),
            Type::Float(..) => Operand::LiteralBit32((f64::from_bits(bits) as f32).to_bits()),
            _ => Operand::LiteralBit32(bits as u32),
        };
        match ty {
            Type::Float(_, 2..) | Type::Uint(2..) if bits == 0 => self.declare(Op::ConstantNull, type_id, id, vec![]),
            Type::Bool => {
                self.declare(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, type_id, id, vec![])
            }
            _ => self.declare(Op::Constant, type_id, id, vec![literal]),
        }
        self.constants.insert((ty, bits), id);
        id
    }

    pub(super) fn uint(&mut self, value: u32) -> Word {
        self.constant(Type::Uint(1), value.into())
    }

    /// A vector, or its only part.
    pub(super) fn composite(&mut self, ty: formula::Type, parts: Vec<Word>) -> Emitted {
        let whole = self.ty(Type::of(ty, parts.len() as u32));
        if let [only] = parts[..] { Ok(only) } else { self.builder.composite_construct(whole, None, parts) }
    }

    pub(super) fn require(&mut self, capability: Capability) {
        if !self.builder.module_ref().capabilities.iter().any(|known| known.operands == [capability.into()]) {
            self.builder.capability(capability);
        }
    }

    /// Adds a value at module scope.
    fn declare(&mut self, op: Op, ty: Word, id: Word, operands: Vec<Operand>) {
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
            Type::Narrow(bits) | Type::Float(bits, 1) => {
                self.converts_f16 |= ty == Type::Float(16, 1);
                match bits {
                    8 => self.require(Capability::StorageBuffer8BitAccess),
                    16 => self.require(Capability::StorageBuffer16BitAccess),
                    64 => self.require(Capability::Float64),
                    _ => {}
                }
                if ty == Type::Narrow(bits) { self.builder.type_int(bits, 0) } else { self.builder.type_float(bits) }
            }
            Type::Uint(width) => self.vector(Type::Uint(1), width),
            Type::Float(bits, width) => self.vector(Type::Float(bits, 1), width),
            Type::TwoWords => {
                let uint = self.ty(Type::Uint(1));
                self.builder.type_struct([uint, uint])
            }
            Type::Arguments => {
                let words = self.array(Type::Uint(1), Parameters::PUSHED_WORDS as u32);
                self.builder.decorate(words, Decoration::ArrayStride, [Operand::LiteralBit32(4)]);
                self.block_of(words)
            }
            Type::NarrowPointer(unit, width) | Type::CoherentPointer(unit, width) => {
                let (pointer, class) = (self.builder.id(), StorageClass::PhysicalStorageBuffer);
                let numbers = self.ty(Type::in_memory(unit, width));
                self.builder.type_forward_pointer(pointer, class);
                let block = self.block_of(numbers);
                if ty == Type::CoherentPointer(unit, width) {
                    self.builder.member_decorate(block, 0, Decoration::Coherent, []);
                }
                self.builder.type_pointer(Some(pointer), class, block)
            }
            Type::Shared => {
                self.array(Type::of(self.program.float, self.spec.entry_reals()), self.program.shared_words as u32)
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
