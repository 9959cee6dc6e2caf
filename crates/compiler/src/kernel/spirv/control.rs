//! Guards, branches, loops, variables and barriers, as structured control flow.

use rspirv::spirv::{LoopControl, MemorySemantics, Scope, SelectionControl, StorageClass, Word};

use super::emitter::{Emitted, Emitter, Open, Type};
use crate::formula;
use crate::kernel::ir::{Barrier, Id, Node, Otherwise};

pub enum Repeats {
    Times(u32),
    If(Word),
}

impl Emitter<'_> {
    /// Variables must come first in the function. A loop counts in one.
    pub(super) fn declare_variables(&mut self) {
        for (id, node) in self.program.live_nodes().filter(|(_, node)| matches!(node, Node::Variable(_) | Node::Loop)) {
            let ty = Type::of(if let Node::Variable(ty) = node { *ty } else { formula::Type::Word }, 1);
            let (pointer, zero) = (self.pointer(StorageClass::Function, ty), self.constant(ty, 0));
            self.results[id as usize] = self.builder.variable(pointer, None, StorageClass::Function, Some(zero));
        }
    }

    /// Emits the accesses that were held back, inside one branch.
    pub(super) fn flush_guarded(&mut self, emit: fn(&mut Self, Id, &Node) -> Emitted) -> Emitted<()> {
        let Some(guard) = self.guard.take() else { return Ok(()) };
        let accesses = std::mem::take(&mut self.guarded);
        let mut merges = Vec::new();
        for &(id, node) in &accesses {
            if let Node::Load { width, otherwise, .. } = *node {
                let ty = Type::of(self.program.type_of(id), width);
                let ty_id = self.ty(ty);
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
            self.results[id as usize] = emit(self, id, node)?;
        }
        self.go_to(after, after)?;
        for (id, ty, skipped) in merges {
            self.results[id] = self.builder.phi(ty, None, [(self.results[id], taken), (skipped, before)])?;
        }
        Ok(())
    }

    pub(super) fn begin_if(&mut self, condition: Word) -> Emitted<()> {
        let [then, otherwise, after] = [(); 3].map(|()| self.builder.id());
        self.builder.selection_merge(after, SelectionControl::DONT_FLATTEN)?;
        self.builder.branch_conditional(condition, then, otherwise, [])?;
        self.block = self.builder.begin_block(Some(then))?;
        self.open.push(Open::If { otherwise: Some(otherwise), after });
        Ok(())
    }

    /// Does nothing if the second arm has begun.
    pub(super) fn begin_else(&mut self) -> Emitted<()> {
        let Some(Open::If { otherwise, after }) = self.open.last_mut() else { unreachable!("a branch is open") };
        let (otherwise, after) = (otherwise.take(), *after);
        otherwise.map_or(Ok(()), |otherwise| self.go_to(after, otherwise))
    }

    pub(super) fn end_if(&mut self) -> Emitted<()> {
        self.begin_else()?;
        let Some(Open::If { after, .. }) = self.open.pop() else { unreachable!("a branch is open") };
        self.go_to(after, after)
    }

    /// Gives the number of the lap.
    pub(super) fn begin_loop(&mut self, counter: Word) -> Emitted {
        let ([header, body, next, after], uint) = ([(); 4].map(|()| self.builder.id()), self.ty(Type::Uint(1)));
        self.go_to(header, header)?;
        self.builder.loop_merge(after, next, LoopControl::DONT_UNROLL, [])?;
        self.go_to(body, body)?;
        self.open.push(Open::Loop { counter, header, next, after });
        self.builder.load(uint, None, counter, None, [])
    }

    pub(super) fn end_loop(&mut self, lap: Word, repeats: Repeats) -> Emitted<()> {
        let Some(Open::Loop { counter, header, next, after }) = self.open.pop() else { unreachable!("a loop is open") };
        let (uint, boolean, one) = (self.ty(Type::Uint(1)), self.ty(Type::Bool), self.uint(1));
        self.go_to(next, next)?;
        let done = self.builder.i_add(uint, None, lap, one)?;
        self.builder.store(counter, done, None, [])?;
        let goes_on = match repeats {
            Repeats::If(condition) => condition,
            Repeats::Times(laps) => {
                let laps = self.uint(laps);
                self.builder.u_less_than(boolean, None, done, laps)?
            }
        };
        self.builder.branch_conditional(goes_on, header, after, [])?;
        self.block = self.builder.begin_block(Some(after))?;
        Ok(())
    }

    pub(super) fn exit_unless(&mut self, condition: Word) -> Emitted<()> {
        let [leaving, after] = [(); 2].map(|()| self.builder.id());
        self.builder.selection_merge(after, SelectionControl::NONE)?;
        self.builder.branch_conditional(condition, after, leaving, [])?;
        self.builder.begin_block(Some(leaving))?;
        self.builder.ret()?;
        self.block = self.builder.begin_block(Some(after))?;
        Ok(())
    }

    pub(super) fn barrier(&mut self, barrier: Barrier) -> Emitted<()> {
        let shared = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let semantics = match barrier {
            Barrier::Shared => shared,
            Barrier::Device => shared | MemorySemantics::UNIFORM_MEMORY,
            Barrier::Loads => {
                let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::UNIFORM_MEMORY;
                let (scope, semantics) = (self.uint(Scope::Subgroup as u32), self.uint(semantics.bits()));
                return self.builder.memory_barrier(scope, semantics);
            }
            _ => unreachable!("Vulkan has no clusters"),
        };
        let (scope, semantics) = (self.uint(Scope::Workgroup as u32), self.uint(semantics.bits()));
        self.builder.control_barrier(scope, scope, semantics)
    }

    /// Ends the block with a jump to `target`, and begins the block `label`.
    fn go_to(&mut self, target: Word, label: Word) -> Emitted<()> {
        self.builder.branch(target)?;
        self.block = self.builder.begin_block(Some(label))?;
        Ok(())
    }
}
