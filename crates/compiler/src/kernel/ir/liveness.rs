//! Counts the registers that a program needs: the most 32-bit words that one thread holds at once.
//!
//! A value is *live* from the node that makes it to the last node that uses it. Compilers keep our order unless they
//! have registers to spare, so the peak says whether a kernel will spill.
//!
//! | Node | Live after it | Words |
//! |---|---|---|
//! | `p = address + 8 thread` | `p` | 2 |
//! | `z = load two from p` | `p`, `z.0`, `z.1` | 4 |
//! | `s = z.0 + z.1` | `p`, `s` | 3 |
//! | `store s to p` | | 0 |
//!
//! What is the same for all threads lies in registers of the whole subgroup, and so do truths. Neither counts.

use super::node::{Id, Loaded, Node};
use super::program::Program;
use crate::formula::{Op, Type};

impl Program {
    pub fn live_registers(&self) -> u32 {
        let nodes = Vec::from_iter(self.live_nodes());
        // For each node: whether it differs between threads, which value it stands for, and that value's life.
        let (mut varies, mut owners) = (vec![false; self.len()], Vec::from_iter(0..self.len() as Id));
        let mut lives = Vec::from_iter((0..self.len() as Id).map(|id| (id, id)));
        for &(id, node) in &nodes {
            let (at, operands) = (id as usize, node.operands());
            varies[at] = matches!(node, Node::Thread | Node::Variable(_) | Node::Load { .. } | Node::LoadUint(..))
                || operands.iter().any(|&operand| varies[operand as usize]);
            match *node {
                // A negation rides on its user.
                Node::Op { op: Op::Negate, operands: [value, ..], .. } => owners[at] = owners[value as usize],
                // The numbers of a load come together, and go one by one.
                Node::Component(Loaded(load), _) => {
                    lives[at].0 = load;
                    continue;
                }
                Node::Set(variable, _) if lives[variable as usize].1 == variable => lives[variable as usize].0 = id,
                // What a loop takes from outside must last for all laps.
                Node::EndLoop { start, .. } | Node::RepeatIf { start, .. } => {
                    for (made, life) in (0..start).zip(&mut lives).filter(|(_, life)| life.1 > start) {
                        *life = (made, id);
                    }
                }
                _ => {}
            }
            operands.iter().for_each(|&operand| lives[owners[operand as usize] as usize].1 = id);
        }
        let mut changes = vec![0i64; self.len() + 1];
        for &(id, node) in nodes.iter().filter(|(id, _)| varies[*id as usize] && owners[*id as usize] == *id) {
            let (first, last) = lives[id as usize];
            let words = match node {
                Node::Address(..) | Node::Advance(..) => 2,
                Node::Load { width, .. } => i64::from(*width) * self.type_of(id).words() as i64,
                _ if self.type_of(id) == Type::Bool => 0,
                _ => self.type_of(id).words() as i64,
            };
            changes[first as usize] += words;
            changes[last as usize] -= words;
        }
        let held = changes.iter().scan(0, |held, change| {
            *held += change;
            Some(*held)
        });
        held.max().unwrap_or(0) as u32
    }
}
