//! What an entry point of a module expects of the device and of each dispatch.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::module::{Member, ParsedModule, ResultId, id, literal};
use crate::error::{Result, ensure, error};
use crate::vulkan::BindingPoint;

#[derive(Default)]
pub struct Interface {
    pub capabilities: Vec<Capability>,
    pub has_debug_info: bool,
    pub group_size: [u64; 3],
    pub shared_bytes: u64,
    pub push_bytes: u64,
    pub push_members: Vec<Member>,
    pub bindings: Vec<Binding>,
    /// Declared in the module, but not used by this entry point.
    pub idle_points: Vec<BindingPoint>,
    pub idle_push_bytes: u64,
}

pub struct Binding {
    pub point: BindingPoint,
    /// The size of the block, up to its array of open length.
    pub least_bytes: u64,
    pub may_write: bool,
}

/// For each global variable that is used, whether it may be written.
type UsedVariables = FxHashMap<ResultId, bool>;

impl Interface {
    pub fn read(module: &ParsedModule, entry_point: &str) -> Result<Self> {
        let function = find_entry_point(module, entry_point)?;
        let usage = usage(module, function)?;
        let capability = |declaration: &Instruction| match declaration.operands[..] {
            [Operand::Capability(capability)] => Some(capability),
            _ => None,
        };
        let mut interface = Self {
            capabilities: module.all(Op::Capability).filter_map(capability).collect(),
            has_debug_info: module.all(Op::Extension).any(|one| one.operands == ["SPV_KHR_non_semantic_info".into()]),
            group_size: group_size(module, function)?,
            ..Self::default()
        };
        for variable in module.all(Op::Variable) {
            interface.add(module, variable, &usage)?;
        }
        Ok(interface)
    }

    fn add(&mut self, module: &ParsedModule, variable: &Instruction, usage: &UsedVariables) -> Result<()> {
        let pointee = || id(module.definition(variable.result_type?)?, 1);
        let (Some(name), Some(kind), Some(&Operand::StorageClass(class))) =
            (variable.result_id, pointee(), variable.operands.first())
        else {
            return Err(error!(BadData, "code is not valid SPIR-V: a variable's type is not a pointer"));
        };
        let decoration = |kind| module.decoration(name, None, kind);
        let point = decoration(Decoration::DescriptorSet).zip(decoration(Decoration::Binding));
        let Some(&is_written) = usage.get(&name) else {
            self.idle_points.extend(point);
            if class == StorageClass::PushConstant {
                self.idle_push_bytes = self.idle_push_bytes.max(module.size(kind));
            }
            return Ok(());
        };
        match class {
            StorageClass::Workgroup | StorageClass::PushConstant if !module.is_measured(kind) => {
                return Err(error!(
                    Unsupported,
                    "the length of an array in {class:?} memory is too involved to work out"
                ));
            }
            StorageClass::Workgroup => self.shared_bytes = self.shared_bytes.saturating_add(module.size(kind)),
            StorageClass::PushConstant => {
                (self.push_bytes, self.push_members) = (module.size(kind), module.members(kind))
            }
            StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::UniformConstant => {
                let point =
                    point.ok_or_else(|| error!(BadData, "code is not valid SPIR-V: a buffer has no set or binding"))?;
                // Before SPIR-V 1.3 a storage buffer was a kind of uniform.
                let block =
                    if class == StorageClass::StorageBuffer { Decoration::Block } else { Decoration::BufferBlock };
                ensure!(
                    module.decoration(kind, None, block).is_some(),
                    Unsupported,
                    "set {} binding {} is not a single storage buffer, which is all that a kernel may bind",
                    point.0,
                    point.1
                );
                let mut members = 0..module.members(kind).len() as u32;
                let is_read_only = decoration(Decoration::NonWritable).is_some()
                    || members.all(|member| module.decoration(kind, Some(member), Decoration::NonWritable).is_some());
                self.bindings.push(Binding {
                    point,
                    least_bytes: module.size(kind),
                    may_write: is_written && !is_read_only,
                });
            }
            _ => {}
        }
        Ok(())
    }

    /// Several variables may view one binding.
    pub fn binding_points(&self) -> Vec<BindingPoint> {
        let mut points = Vec::from_iter(self.bindings.iter().map(|binding| binding.point));
        points.sort_unstable();
        points.dedup();
        points
    }
}

fn find_entry_point(module: &ParsedModule, wanted: &str) -> Result<ResultId> {
    let computing = || {
        module.all(Op::EntryPoint).filter_map(|entry| match &entry.operands[..] {
            [
                Operand::ExecutionModel(ExecutionModel::GLCompute),
                Operand::IdRef(function),
                Operand::LiteralString(name),
                ..,
            ] => Some((*function, name.as_str())),
            _ => None,
        })
    };
    computing().find(|(_, name)| *name == wanted).map(|(function, _)| function).ok_or_else(|| {
        let names = Vec::from_iter(computing().map(|(_, name)| name).take(8));
        error!(InvalidArgument, "entry_point is {wanted:?}, but the module's compute entry points are {names:?}")
    })
}

/// Follows pointers from the variables through all code that `entry` can call.
fn usage(module: &ParsedModule, entry: ResultId) -> Result<UsedVariables> {
    let mut roots: FxHashMap<ResultId, ResultId> =
        module.all(Op::Variable).filter_map(|one| one.result_id).map(|one| (one, one)).collect();
    let (mut usage, mut seen, mut waiting) = (UsedVariables::default(), FxHashSet::from_iter([entry]), vec![entry]);
    while let Some(function) = waiting.pop() {
        for instruction in body(module, function)? {
            let opcode = instruction.class.opcode;
            waiting.extend(id(instruction, 0).filter(|&callee| opcode == Op::FunctionCall && seen.insert(callee)));
            for position in 0..instruction.operands.len() {
                let Some(&root) = id(instruction, position).and_then(|pointer| roots.get(&pointer)) else { continue };
                let is_written = usage.entry(root).or_default();
                match (opcode, position) {
                    (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject, 0) => {
                        roots.extend(instruction.result_id.map(|derived| (derived, root)));
                    }
                    (Op::Load | Op::AtomicLoad | Op::ArrayLength, 0) | (Op::CopyMemory, 1) => {}
                    // A pointer that goes out of sight may be written through.
                    _ => *is_written = true,
                }
            }
        }
    }
    Ok(usage)
}

fn body(module: &ParsedModule, function: ResultId) -> Result<&[Instruction]> {
    let rest =
        module.from(function).and_then(<[_]>::split_first).filter(|(first, _)| first.class.opcode == Op::Function);
    let whole = rest.and_then(|(_, rest)| {
        let end = rest.iter().position(|one| matches!(one.class.opcode, Op::Function | Op::FunctionEnd))?;
        (rest[end].class.opcode == Op::FunctionEnd).then(|| &rest[..end])
    });
    whole.ok_or_else(|| error!(BadData, "code is cut short or damaged: function {function} is missing or has no end"))
}

/// A constant that is marked as the size overrides the entry point's own.
fn group_size(module: &ParsedModule, function: ResultId) -> Result<[u64; 3]> {
    ensure!(
        module.all(Op::ExecutionModeId).next().is_none(),
        Unsupported,
        "the module uses OpExecutionModeId, which Vulkan 1.2 lacks; compile it for that version"
    );
    let is_marked = |constant: &&Instruction| {
        let built_in = constant.result_id.and_then(|name| module.decoration(name, None, Decoration::BuiltIn));
        built_in == Some(BuiltIn::WorkgroupSize as u32)
    };
    let is_local_size = |mode: &&Instruction| {
        mode.operands.starts_with(&[Operand::IdRef(function), Operand::ExecutionMode(ExecutionMode::LocalSize)])
    };
    let marked = module.all(Op::ConstantComposite).chain(module.all(Op::SpecConstantComposite)).find(is_marked);
    let local_size = module.all(Op::ExecutionMode).find(is_local_size);
    let sizes = [0, 1, 2].map(|axis| match marked {
        Some(constant) => module.value(id(constant, axis)?),
        None => literal(local_size?, 2 + axis),
    });
    let [Some(x), Some(y), Some(z)] = sizes else {
        return Err(error!(BadData, "the entry point has no workgroup size that can be worked out"));
    };
    Ok([x, y, z])
}
