//! Branches, loops, and the variables that take values across them.

use super::index::Index;
use super::node::{Bool, Id, Node, Uint};
use super::program::Program;
use crate::formula::Type;

/// Where an arm of a branch begins.
#[must_use]
pub struct Arm(Id);

#[must_use]
pub struct Repeat(Id);

#[must_use]
pub struct Laps {
    start: Id,
    count: u32,
}

impl Program {
    pub fn variable(&mut self, ty: Type) -> Id {
        self.append(Node::Variable(ty))
    }

    pub fn get(&mut self, variable: Id) -> Id {
        self.append(Node::Get(variable))
    }

    pub fn set(&mut self, variable: Id, value: Id) {
        self.append(Node::Set(variable, value));
    }

    /// A branch has a barrier in it only if all threads of a workgroup go the same way.
    pub fn begin_if(&mut self, condition: Bool) -> Arm {
        Arm(self.append(Node::If(condition)))
    }

    pub fn begin_else(&mut self, arm: Arm) -> Arm {
        self.forget(arm);
        Arm(self.append(Node::Else))
    }

    pub fn end_if(&mut self, arm: Arm) {
        self.forget(arm);
        self.append(Node::EndIf);
    }

    /// Gives the number of the lap too.
    pub fn begin_loop(&mut self, count: u64) -> (Laps, Index) {
        let start = self.append(Node::Loop);
        (Laps { start, count: count as u32 }, self.uniform(Uint(start), count - 1))
    }

    pub fn end_loop(&mut self, Laps { start, count }: Laps) {
        self.append(Node::EndLoop { start, laps: count });
    }

    /// Begins a loop that `repeat_if` ends, and gives the number of the lap too.
    pub fn begin_repeat(&mut self) -> (Repeat, Uint) {
        let start = self.append(Node::Loop);
        (Repeat(start), Uint(start))
    }

    pub fn repeat_if(&mut self, Repeat(start): Repeat, condition: Bool) {
        self.append(Node::RepeatIf { start, condition });
    }

    pub fn exit_unless(&mut self, condition: Bool) {
        self.append(Node::ExitUnless(condition));
    }

    /// What an arm computed is not known outside it.
    fn forget(&mut self, Arm(start): Arm) {
        self.nodes[start as usize..].iter().for_each(|node| _ = self.interned.remove(node));
    }
}
