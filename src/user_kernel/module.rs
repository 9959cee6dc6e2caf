//! A SPIR-V module, with the values of its constants and the sizes of its types worked out.
//!
//! Definitions precede their uses, so one pass does it, and no input can make it recurse.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parser::parse;
use crate::error::{Result, ensure, error};

pub type ResultId = u32;

#[derive(Default)]
pub struct ParsedModule {
    instructions: Vec<Instruction>,
    definitions: FxHashMap<ResultId, usize>,
    /// By target, member and kind. The value is the first literal, if there is one.
    decorations: FxHashMap<(ResultId, Option<u32>, Decoration), u32>,
    values: FxHashMap<ResultId, u64>,
    sizes: FxHashMap<ResultId, u64>,
    /// Types with an array whose length could not be worked out.
    vague: FxHashSet<ResultId>,
}

/// A member of a struct.
pub struct Member {
    pub offset: u64,
    pub bytes: u64,
    pub is_pointer: bool,
}

pub fn id(instruction: &Instruction, position: usize) -> Option<ResultId> {
    instruction.operands.get(position)?.id_ref_any()
}

pub fn literal(instruction: &Instruction, position: usize) -> Option<u64> {
    match *instruction.operands.get(position)? {
        Operand::LiteralBit32(value) => Some(value.into()),
        Operand::LiteralBit64(value) => Some(value),
        Operand::BuiltIn(name) => Some(name as u64),
        _ => None,
    }
}

impl ParsedModule {
    /// `constants` are specialisation constants: each one's number and bytes.
    pub fn new(words: &[u32], constants: &[(u32, Vec<u8>)]) -> Result<Self> {
        let (instructions, bound) = parse(words)?;
        let mut module = Self { instructions, ..Self::default() };
        for position in 0..module.instructions.len() {
            module.index(position, bound, constants)?;
        }
        module.check_constants(constants).map(|()| module)
    }

    pub fn all(&self, opcode: Op) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().filter(move |instruction| instruction.class.opcode == opcode)
    }

    pub fn definition(&self, id: ResultId) -> Option<&Instruction> {
        self.from(id)?.first()
    }

    /// The instructions from the one that defines `id` on.
    pub fn from(&self, id: ResultId) -> Option<&[Instruction]> {
        self.definitions.get(&id).map(|&position| &self.instructions[position..])
    }

    pub fn decoration(&self, id: ResultId, member: Option<u32>, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, kind)).copied()
    }

    pub fn value(&self, id: ResultId) -> Option<u64> {
        self.values.get(&id).copied()
    }

    /// Without the part that only the run or the driver's arithmetic decides.
    pub fn size(&self, id: ResultId) -> u64 {
        self.sizes.get(&id).copied().unwrap_or(0)
    }

    pub fn is_measured(&self, id: ResultId) -> bool {
        !self.vague.contains(&id)
    }

    /// Members without an offset are taken as packed.
    pub fn members(&self, id: ResultId) -> Vec<Member> {
        let definition = self.definition(id).filter(|definition| definition.class.opcode == Op::TypeStruct);
        let types = definition.iter().flat_map(|definition| &definition.operands).filter_map(Operand::id_ref_any);
        let mut end = 0;
        let member = |(index, kind): (u32, ResultId)| {
            let offset = self.decoration(id, Some(index), Decoration::Offset).map_or(end, u64::from);
            let bytes = self.strided_matrix_size(id, index, kind).unwrap_or(self.size(kind));
            end = offset.saturating_add(bytes);
            let is_pointer = self.definition(kind).is_some_and(|kind| kind.class.opcode == Op::TypePointer);
            Member { offset, bytes, is_pointer }
        };
        (0..).zip(types).map(member).collect()
    }

    fn strided_matrix_size(&self, parent: ResultId, index: u32, kind: ResultId) -> Option<u64> {
        let stride = u64::from(self.decoration(parent, Some(index), Decoration::MatrixStride)?);
        let matrix = self.definition(kind).filter(|matrix| matrix.class.opcode == Op::TypeMatrix)?;
        let by_rows = self.decoration(parent, Some(index), Decoration::RowMajor).is_some();
        stride.checked_mul(literal(if by_rows { self.definition(id(matrix, 0)?)? } else { matrix }, 1)?)
    }

    fn index(&mut self, position: usize, bound: u32, constants: &[(u32, Vec<u8>)]) -> Result<()> {
        let instruction = &self.instructions[position];
        let number = |at: usize| literal(instruction, at).unwrap_or(0) as u32;
        match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::Decorate, &[Operand::IdRef(target), Operand::Decoration(kind), ..]) => {
                self.decorations.insert((target, None, kind), number(2));
            }
            (Op::MemberDecorate, &[Operand::IdRef(target), _, Operand::Decoration(kind), ..]) => {
                self.decorations.insert((target, Some(number(1)), kind), number(3));
            }
            (Op::TypeForwardPointer, &[Operand::IdRef(pointer), ..]) => _ = self.sizes.insert(pointer, 8),
            _ => {}
        }
        let Some(result) = instruction.result_id else { return Ok(()) };
        let is_new = self.definitions.insert(result, position).is_none();
        ensure!(
            is_new && (1..bound).contains(&result),
            BadData,
            "code defines id {result} twice, or outside 1 to {bound}"
        );
        let given = self.decoration(result, None, Decoration::SpecId).and_then(|wanted| {
            let (_, bytes) = constants.iter().find(|(number, _)| *number == wanted)?;
            Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
        });
        let (value, size) = (given.or_else(|| self.evaluate(instruction)), self.measure(instruction));
        let has_vague_part =
            instruction.operands.iter().filter_map(Operand::id_ref_any).any(|part| !self.is_measured(part));
        let opcode = instruction.class.opcode;
        if matches!(opcode, Op::TypeArray | Op::TypeStruct) && has_vague_part
            || opcode == Op::TypeArray && size.is_none()
        {
            self.vague.insert(result);
        }
        self.values.extend(value.map(|value| (result, value)));
        self.sizes.extend(size.map(|size| (result, size)));
        Ok(())
    }

    /// Enough of integer arithmetic for the usual lengths of arrays.
    fn evaluate(&self, constant: &Instruction) -> Option<u64> {
        // From 2^31 on, signs and wrapping would matter.
        let operand = |position: usize| self.value(id(constant, position)?).filter(|&value| value < 1 << 31);
        match (constant.class.opcode, constant.operands.first()) {
            (Op::Constant | Op::SpecConstant, _) => literal(constant, 0),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => Some(0),
            (Op::SpecConstantOp, Some(Operand::LiteralSpecConstantOpInteger(operation))) => match operation {
                Op::CompositeExtract => {
                    self.value(id(self.definition(id(constant, 1)?)?, literal(constant, 2)? as usize)?)
                }
                Op::Select => operand(if operand(1)? != 0 { 2 } else { 3 }),
                Op::UConvert | Op::SConvert => operand(1),
                Op::LogicalNot => Some((operand(1)? == 0).into()),
                _ => arithmetic(*operation, operand(1)?, operand(2)?),
            },
            _ => None,
        }
    }

    fn measure(&self, kind: &Instruction) -> Option<u64> {
        let element = || id(kind, 0).map(|element| self.size(element));
        match kind.class.opcode {
            Op::TypeBool => Some(4),
            Op::TypeInt | Op::TypeFloat => Some(literal(kind, 0)? / 8),
            Op::TypePointer => Some(8),
            Op::TypeVector | Op::TypeMatrix => Some(element()?.saturating_mul(literal(kind, 1)?)),
            Op::TypeArray => {
                let stride = self.decoration(kind.result_id?, None, Decoration::ArrayStride).map(u64::from);
                Some(stride.or_else(element)?.saturating_mul(self.value(id(kind, 1)?)?))
            }
            Op::TypeStruct => {
                self.members(kind.result_id?).iter().map(|one| one.offset.saturating_add(one.bytes)).max()
            }
            _ => None,
        }
    }

    fn check_constants(&self, constants: &[(u32, Vec<u8>)]) -> Result<()> {
        let declared = self.instructions.iter().filter_map(|constant| {
            Some((self.decoration(constant.result_id?, None, Decoration::SpecId)?, self.size(constant.result_type?)))
        });
        let sizes: FxHashMap<u32, u64> = declared.collect();
        for (number, bytes) in constants {
            let (size, given) = (sizes.get(number), bytes.len() as u64);
            let size = *size.ok_or_else(|| error!(InvalidArgument, "the module has no constant with id {number}"))?;
            ensure!(
                size == given,
                InvalidArgument,
                "constant {number} has {size} bytes in the module, but {given} were given"
            );
        }
        Ok(())
    }
}

fn arithmetic(operation: Op, a: u64, b: u64) -> Option<u64> {
    Some(match operation {
        Op::IAdd => a + b,
        Op::ISub => a.checked_sub(b)?,
        Op::IMul => a * b,
        Op::UDiv | Op::SDiv => a.checked_div(b)?,
        Op::UMod | Op::SMod | Op::SRem => a.checked_rem(b)?,
        Op::ShiftLeftLogical if b < 32 => a << b,
        Op::ShiftRightLogical | Op::ShiftRightArithmetic if b < 32 => a >> b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan | Op::SLessThan => (a < b).into(),
        Op::ULessThanEqual | Op::SLessThanEqual => (a <= b).into(),
        Op::UGreaterThan | Op::SGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual | Op::SGreaterThanEqual => (a >= b).into(),
        _ => return None,
    })
}
