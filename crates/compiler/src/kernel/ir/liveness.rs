//! Counts the registers that a program needs: the most 32-bit words that one thread holds at once.
//!
//! A value is *live* from the node that makes it to the last node that uses it. Compilers keep to our order unless they
//! have registers to spare, so the peak says whether a kernel will spill.
//!
//! | Node | Live after it | Words |
//! |---|---|---|
//! | `p = address + 8 thread` | `p` | 2 |
//! | `z = load two from p` | `p`, `z.0`, `z.1` | 4 |
//! | `s = z.0 + z.1` | `p`, `s` | 3 |
//! | `store s to p` | | 0 |
//!
//! What is the same for all threads lies in registers of the whole subgroup, and so do truths. Neither counts. An
//! access adds a constant to its address. Unless the instruction does that itself, compilers keep the sum for any later
//! access to the same place, so it is a value too.

use rustc_hash::FxHashMap;

use super::node::{Id, Loaded, Node, Pointer};
use super::program::Program;
use crate::formula::{Op, Type};

/// The first and the last node of a value's life.
type Life = (Id, Id);

impl Program {
    /// With `shared_offsets`, an access to shared memory adds its constant itself.
    pub fn live_registers(&self, shared_offsets: bool) -> u32 {
        let (varies, lives) = (self.varying(), self.lives());
        let mut values = Vec::new();
        let mut sums: FxHashMap<(Id, i64), (Life, usize)> = FxHashMap::default();
        for (id, node) in self.live_nodes().filter(|(id, _)| varies[*id as usize]) {
            values.push((lives[id as usize], self.words(id, node)));
            let (Node::Load { pointer, .. } | Node::Store { pointer, .. }) = *node else { continue };
            let (base, offset, words) = match pointer {
                Pointer::Global { address, offset, .. } => (address.0, offset, 2),
                Pointer::Shared { index, offset } if !shared_offsets => (index.0, offset.into(), 1),
                _ => continue,
            };
            if offset != 0 && varies[base as usize] {
                sums.entry((base, offset)).or_insert(((id, id), words)).0.1 = id;
            }
        }
        let mut changes = vec![0; self.len()];
        for ((first, last), words) in values.into_iter().chain(sums.into_values()) {
            changes[first as usize] += words as i32;
            changes[last as usize] -= words as i32;
        }
        changes.iter().fold((0, 0), |(held, most), change| (held + change, most.max(held + change))).1 as u32
    }

    /// For each node, whether it differs between threads.
    fn varying(&self) -> Vec<bool> {
        let mut varies = Vec::with_capacity(self.len());
        for node in &self.nodes {
            let is_source = matches!(node, Node::Thread | Node::Variable(_) | Node::Load { .. } | Node::LoadUint(..));
            varies.push(is_source || node.operands().iter().any(|&operand| varies[operand as usize]));
        }
        varies
    }

    fn lives(&self) -> Vec<Life> {
        let mut lives = Vec::from_iter((0..self.len() as Id).map(|id| (id, id)));
        for (id, node) in self.live_nodes() {
            match *node {
                // The numbers of a load come together, and go one by one.
                Node::Component(Loaded(load), _) => {
                    lives[id as usize].0 = load;
                    continue;
                }
                Node::Set(variable, _) if lives[variable as usize].1 == variable => lives[variable as usize].0 = id,
                // What a loop takes from outside must last for all laps.
                Node::EndLoop { start, .. } | Node::RepeatIf { start, .. } => {
                    let used = (0..start).zip(&mut lives).filter(|(_, life)| life.1 > start);
                    used.for_each(|(made, life)| *life = (made.min(life.0), id));
                }
                _ => {}
            }
            for operand in node.operands() {
                // A negation rides on its user.
                let value = match self.nodes[operand as usize] {
                    Node::Op { op: Op::Negate, operands: [negated, ..], .. } => negated,
                    _ => operand,
                };
                lives[value as usize].1 = id;
            }
        }
        lives
    }

    fn words(&self, id: Id, node: &Node) -> usize {
        match (node, self.type_of(id)) {
            (Node::Address(..) | Node::Advance(..), _) => 2,
            (Node::Load { width, .. }, ty) => *width as usize * ty.words(),
            (_, Type::Bool) => 0,
            (_, ty) => ty.words(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Caching, Index, Otherwise, Uint, Unit};
    use super::*;
    use crate::kernel::arguments::Argument;

    #[test]
    fn the_worked_example_holds() {
        let mut program = Program::new(Type::F32);
        let (base, thread) = (program.address_argument(Argument::Operand(0)), program.thread(64));
        let (address, offset) = program.advance(base, &(thread * 8));
        let pointer = Pointer::Global { address, offset, unit: Unit::F32, caching: Caching::Usual };
        let loaded = program.load(pointer, 2, None, Otherwise::Anything);
        let parts = [0, 1].map(|index| program.part(loaded, index));
        let sum = program.op(Op::Add, &parts);
        program.store(pointer, &[sum], None);
        assert_eq!(program.live_registers(true), 4);
    }

    #[test]
    fn places_that_are_used_again_count_unless_the_instruction_adds_them() {
        let mut program = Program::new(Type::F32);
        let thread: Index = program.thread(64);
        let index: Uint = program.lower(&thread);
        let places = [64, 128, 192].map(|offset| Pointer::Shared { index, offset });
        let loaded = places.map(|place| program.load(place, 1, None, Otherwise::Anything).0);
        places.iter().zip(loaded.iter().rev()).for_each(|(&place, &value)| program.store(place, &[value], None));
        assert_eq!([true, false].map(|has_offsets| program.live_registers(has_offsets)), [4, 7]);
    }
}
