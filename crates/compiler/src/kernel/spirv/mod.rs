//! Emits a program as a SPIR-V 1.5 compute module for Vulkan 1.2.

mod emitter;
mod memory;

use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::{
    BuiltIn, ExecutionMode, ExecutionModel, FunctionControl, GLOp, MemorySemantics, Scope, SelectionControl,
};

use self::emitter::{Emitted, Emitter, Type, Variable};
use super::ir::{FloatOp, Id, Node, Otherwise, Program, UintOp};
use super::spec::KernelSpec;

pub fn emit(program: &Program, spec: &KernelSpec) -> Vec<u32> {
    Emitter::new(program, spec).module(program).expect("instructions are emitted inside blocks")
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

    /// Emits the accesses that were held back, inside one branch.
    fn flush_guarded(&mut self) -> Emitted<()> {
        let Some(guard) = self.guard.take() else { return Ok(()) };
        let accesses = std::mem::take(&mut self.guarded);
        let mut merges = Vec::new();
        for &(id, node) in &accesses {
            if let Node::Load { width, otherwise, .. } = *node {
                let (ty, ty_id) =
                    (Type::Float(self.spec.precision, width), self.ty(Type::Float(self.spec.precision, width)));
                let skipped = match otherwise {
                    Otherwise::Zero => self.constant(ty, 0),
                    Otherwise::Anything => self.builder.undef(ty_id, None),
                    Otherwise::Keep(kept) => self.results[kept.0 as usize],
                };
                merges.push((id as usize, ty_id, skipped));
            }
        }
        let (before, taken, after) = (self.block, self.builder.id(), self.builder.id());
        self.builder.selection_merge(after, SelectionControl::NONE)?;
        self.builder.branch_conditional(self.results[guard.0 as usize], taken, after, [])?;
        self.builder.begin_block(Some(taken))?;
        for (id, node) in accesses {
            self.results[id as usize] = self.node(node)?;
        }
        self.builder.branch(after)?;
        self.block = self.builder.begin_block(Some(after))?;
        for (id, ty, skipped) in merges {
            self.results[id] = self.builder.phi(ty, None, [(self.results[id], taken), (skipped, before)])?;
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
            Node::Load { pointer, width, .. } => self.load(pointer, width),
            Node::Component(_, index) => builder.composite_extract(float, None, a, [index]),
            Node::Store { pointer, ref values, .. } => self.store(pointer, values).map(|()| 0),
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
}
