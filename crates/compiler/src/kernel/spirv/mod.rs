//! Emits a program as a SPIR-V 1.5 compute module for Vulkan 1.2.

mod arithmetic;
mod control;
mod emitter;
mod halves;
mod memory;

use rspirv::binary::Assemble;
use rspirv::spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, FunctionControl};

use self::control::Repeats;
use self::emitter::{Emitted, Emitter, Type, Variable};
use super::arguments::Parameters;
use super::ir::{Id, Node, Program};
use super::spec::KernelSpec;

pub fn emit(program: &Program, spec: &KernelSpec) -> Vec<u32> {
    Emitter::new(program, spec).module().expect("instructions are emitted inside blocks")
}

impl<'a> Emitter<'a> {
    fn module(mut self) -> Emitted<Vec<u32>> {
        let void = self.builder.type_void();
        let signature = self.builder.type_function(void, []);
        let main = self.builder.begin_function(void, None, FunctionControl::NONE, signature)?;
        self.block = self.builder.begin_block(None)?;
        self.declare_variables();
        self.program.live_nodes().try_for_each(|(id, node)| self.schedule(id, node))?;
        self.flush_guarded(Self::node)?;
        self.builder.ret()?;
        self.builder.end_function()?;
        let mut interface: Vec<_> = self.variables.values().copied().collect();
        interface.sort_unstable();
        self.builder.entry_point(ExecutionModel::GLCompute, main, "main", interface);
        self.builder.execution_mode(main, ExecutionMode::LocalSize, [self.spec.threads, 1, 1]);
        for (index, bits) in [32, 64].into_iter().enumerate() {
            if self.is_exact[index] && self.spec.abilities.specials[index] {
                self.require(Capability::SignedZeroInfNanPreserve);
                self.builder.execution_mode(main, ExecutionMode::SignedZeroInfNanPreserve, [bits]);
            }
        }
        if self.converts_f16 {
            self.require(Capability::DenormPreserve);
            self.builder.execution_mode(main, ExecutionMode::DenormPreserve, [16]);
        }
        Ok(self.builder.module().assemble())
    }

    /// Arithmetic overtakes the accesses that are held back, unless it needs one of them. Nothing else does.
    fn schedule(&mut self, id: Id, node: &'a Node) -> Emitted<()> {
        let guard = match node {
            Node::Load { guard, .. } | Node::Store { guard, .. } => Some(*guard),
            _ => node.is_control().then_some(None),
        };
        let waits = node.operands().iter().any(|&operand| self.results[operand as usize] == 0);
        if waits || guard.is_some_and(|guard| guard != self.guard) {
            self.flush_guarded(Self::node)?;
        }
        if let Some(guard @ Some(_)) = guard {
            self.guard = guard;
            self.guarded.push((id, node));
        } else {
            self.results[id as usize] = self.node(id, node)?;
        }
        Ok(())
    }

    fn node(&mut self, id: Id, node: &Node) -> Emitted {
        let operands = node.operands();
        let [a, b, c] =
            std::array::from_fn(|position| operands.get(position).map_or(0, |&id| self.results[id as usize]));
        // Every module declares these first.
        [Type::of(self.program.float, 1), Type::Uint(1), Type::Bool].into_iter().for_each(|ty| _ = self.ty(ty));
        let own_type = Type::of(self.program.type_of(id), 1);
        match *node {
            Node::Constant(_, bits) => Ok(self.constant(own_type, bits)),
            Node::Op { op, ty, exact, .. } => self.operation(op, ty, &[a, b, c][..op.arity()], exact),
            Node::Thread => self.read(Variable::BuiltIn(BuiltIn::LocalInvocationId), &[0]),
            Node::Group => self.read(Variable::BuiltIn(BuiltIn::WorkgroupId), &[0]),
            Node::Argument(word) => self.argument(word),
            Node::Address(..) => self.address(a, b),
            Node::Advance(_, _, weight) => self.advance(a, b, weight),
            Node::LoadUint(_, offset) => self.load_word(a, offset),
            Node::Load { pointer, width, .. } => self.load(pointer, width),
            Node::Component(_, index) => {
                let ty = self.ty(own_type);
                self.builder.composite_extract(ty, None, a, [index])
            }
            Node::Store { pointer, ref values, .. } => self.store(pointer, values).map(|()| 0),
            Node::Barrier(barrier) => self.barrier(barrier).map(|()| 0),
            Node::Mark => unreachable!("nothing depends on a mark"),
            Node::AtomicLoad { counter: (_, offset), acquires } => self.atomic_load(a, offset, acquires),
            Node::AtomicAdd { counter: (_, offset), addend, releases } => self.atomic_add(a, offset, addend, releases),
            Node::ExitUnless(_) => self.exit_unless(a).map(|()| 0),
            Node::Variable(_) => Ok(self.results[id as usize]),
            Node::Get(_) => {
                let ty = self.ty(own_type);
                self.builder.load(ty, None, a, None, [])
            }
            Node::Set(..) => self.builder.store(a, b, None, []).map(|()| 0),
            Node::If(_) => self.begin_if(a).map(|()| 0),
            Node::Else => self.begin_else().map(|()| 0),
            Node::EndIf => self.end_if().map(|()| 0),
            Node::Loop => self.begin_loop(self.results[id as usize]),
            Node::EndLoop { laps, .. } => self.end_loop(a, Repeats::Times(laps)).map(|()| 0),
            Node::RepeatIf { .. } => self.end_loop(a, Repeats::If(b)).map(|()| 0),
        }
    }

    fn argument(&mut self, word: u32) -> Emitted {
        let first = Parameters::FIRST_IN_MEMORY as u32;
        if word < first || self.program.parameters.words() == Parameters::PUSHED_WORDS {
            return self.read(Variable::Arguments, &[0, word]);
        }
        let (low, high) =
            (self.read(Variable::Arguments, &[0, first])?, self.read(Variable::Arguments, &[0, first + 1])?);
        let address = self.address(low, high)?;
        self.load_word(address, (4 * (word - first)).into())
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
