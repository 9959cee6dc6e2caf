//! Emits a program as a SPIR-V 1.5 compute module for Vulkan 1.2.

mod memory;
mod types;

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Error, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl, GLOp,
    MemoryModel, MemorySemantics, Scope, StorageClass, Word,
};
use rustc_hash::FxHashMap;

use self::types::Type;
use super::ir::{Bool, FloatOp, Id, Node, Program, UintOp};
use super::spec::KernelSpec;

type Emitted<T = Word> = Result<T, Error>;

struct Emitter<'a> {
    spec: &'a KernelSpec,
    shared_words: u32,
    builder: Builder,
    types: FxHashMap<Type, Word>,
    pointers: FxHashMap<(StorageClass, Word), Word>,
    constants: FxHashMap<(Type, u64), Word>,
    variables: FxHashMap<Variable, Word>,
    glsl: Word,
    /// Each node's result, once it is emitted.
    results: Vec<Word>,
    /// The label of the block being written.
    block: Word,
    /// Accesses with one guard, held back so that they share one branch.
    guarded: Vec<(Id, &'a Node)>,
    guard: Option<Bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    BuiltIn(BuiltIn),
    Arguments,
    Shared,
}

pub fn emit(program: &Program, spec: &KernelSpec) -> Vec<u32> {
    let mut builder = Builder::new();
    builder.set_version(1, 5);
    builder.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450);
    builder.capability(Capability::Shader);
    builder.capability(Capability::PhysicalStorageBufferAddresses);
    let emitter = Emitter {
        spec,
        shared_words: program.shared_words as u32,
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
    };
    emitter.module(program).expect("instructions are emitted inside blocks")
}

impl<'a> Emitter<'a> {
    fn module(mut self, program: &'a Program) -> Emitted<Vec<u32>> {
        let void = self.builder.type_void();
        let signature = self.builder.type_function(void, []);
        let main = self.builder.begin_function(void, None, FunctionControl::NONE, signature)?;
        self.block = self.builder.begin_block(None)?;
        program.live_nodes().try_for_each(|(id, node)| self.schedule(id, node))?;
        self.flush_guarded()?;
        self.builder.ret()?;
        self.builder.end_function()?;
        let mut interface: Vec<_> = self.variables.into_values().collect();
        interface.sort_unstable();
        self.builder.entry_point(ExecutionModel::GLCompute, main, "main", interface);
        self.builder.execution_mode(main, ExecutionMode::LocalSize, [self.spec.threads, 1, 1]);
        Ok(self.builder.module().assemble())
    }

    /// Arithmetic overtakes the accesses that are held back, unless it needs one of them. Nothing else does.
    fn schedule(&mut self, id: Id, node: &'a Node) -> Emitted<()> {
        let guard = match node {
            Node::Load { guard, .. } | Node::Store { guard, .. } => Some(*guard),
            Node::Barrier => Some(None),
            _ => None,
        };
        let waits = node.operands().iter().any(|&operand| self.results[operand as usize] == 0);
        if waits || guard.is_some_and(|guard| guard != self.guard) {
            self.flush_guarded()?;
        }
        if let Some(guard @ Some(_)) = guard {
            self.guard = guard;
            self.guarded.push((id, node));
        } else {
            self.results[id as usize] = self.node(node)?;
        }
        Ok(())
    }

    fn node(&mut self, node: &Node) -> Emitted {
        let operands = node.operands();
        let [a, b, c] =
            std::array::from_fn(|position| operands.get(position).map_or(0, |&id| self.results[id as usize]));
        let float_type = Type::Float(self.spec.precision, 1);
        let (float, uint, boolean) = (self.ty(float_type), self.ty(Type::Uint(1)), self.ty(Type::Bool));
        let builder = &mut self.builder;
        match *node {
            Node::FloatConstant(bits) => Ok(self.constant(float_type, bits)),
            Node::FloatOp(FloatOp::Add, ..) => builder.f_add(float, None, a, b),
            Node::FloatOp(FloatOp::Subtract, ..) => builder.f_sub(float, None, a, b),
            Node::FloatOp(FloatOp::Multiply, ..) => builder.f_mul(float, None, a, b),
            Node::Negate(_) => builder.f_negate(float, None, a),
            Node::MultiplyAdd(..) => {
                builder.ext_inst(float, None, self.glsl, GLOp::Fma as u32, [a, b, c].map(Operand::IdRef))
            }
            Node::SelectFloat(..) => builder.select(float, None, a, b, c),
            Node::UintConstant(value) => Ok(self.uint(value)),
            Node::Thread => self.read(Variable::BuiltIn(BuiltIn::LocalInvocationId), &[0]),
            Node::Group => self.read(Variable::BuiltIn(BuiltIn::WorkgroupId), &[0]),
            Node::Argument(word) => self.read(Variable::Arguments, &[0, word]),
            Node::UintOp(UintOp::Add, ..) => builder.i_add(uint, None, a, b),
            Node::UintOp(UintOp::Multiply, ..) => builder.i_mul(uint, None, a, b),
            Node::UintOp(UintOp::Divide, ..) => builder.u_div(uint, None, a, b),
            Node::UintOp(UintOp::Remainder, ..) => builder.u_mod(uint, None, a, b),
            Node::UintOp(UintOp::Minimum, ..) => {
                builder.ext_inst(uint, None, self.glsl, GLOp::UMin as u32, [a, b].map(Operand::IdRef))
            }
            Node::SelectUint(..) => builder.select(uint, None, a, b, c),
            Node::Less(..) => builder.u_less_than(boolean, None, a, b),
            Node::Not(_) => builder.logical_not(boolean, None, a),
            Node::And(..) => builder.logical_and(boolean, None, a, b),
            Node::Address(..) => self.address(a, b),
            Node::Advance(_, _, weight) => self.advance(a, b, weight),
            Node::LoadUint(_, offset) => self.load_global(a, offset, Type::Uint(1), 4),
            Node::Load { place, width, .. } => self.load(place, width),
            Node::Component(_, index) => builder.composite_extract(float, None, a, [index]),
            Node::Store { place, ref values, .. } => self.store(place, values).map(|()| 0),
            Node::Barrier => {
                let scope = self.uint(Scope::Workgroup as u32);
                let semantics =
                    self.uint((MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY).bits());
                self.builder.control_barrier(scope, scope, semantics).map(|()| 0)
            }
        }
    }

    /// Loads a word of a built-in vector or of the push constants.
    fn read(&mut self, variable: Variable, path: &[u32]) -> Emitted {
        let (base, class) = self.variable(variable);
        let path: Vec<_> = path.iter().map(|&index| self.uint(index)).collect();
        let (pointer, uint) = (self.pointer(class, Type::Uint(1)), self.ty(Type::Uint(1)));
        let word = self.builder.access_chain(pointer, None, base, path)?;
        self.builder.load(uint, None, word, None, [])
    }

    fn variable(&mut self, variable: Variable) -> (Word, StorageClass) {
        let (class, contents) = match variable {
            Variable::BuiltIn(_) => (StorageClass::Input, Type::Uint(3)),
            Variable::Arguments => (StorageClass::PushConstant, Type::Arguments),
            Variable::Shared => (StorageClass::Workgroup, Type::Shared),
        };
        if !self.variables.contains_key(&variable) {
            let (pointer, id) = (self.pointer(class, contents), self.builder.id());
            self.declare(rspirv::spirv::Op::Variable, pointer, id, vec![Operand::StorageClass(class)]);
            if let Variable::BuiltIn(built_in) = variable {
                self.builder.decorate(id, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
            }
            self.variables.insert(variable, id);
        }
        (self.variables[&variable], class)
    }
}
