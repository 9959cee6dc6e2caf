//! Emits a program as a PTX module, which CUDA's driver compiles for any GPU of compute capability 7.0 or more, and
//! 9.0 or more if it has clusters.
//!
//! Each node gets a register of its own, and a guard becomes a predicate. The entry
//! point takes the arguments as one array of words, and is launched with its shared memory.
//!
//! The driver is left to choose a thread's registers, and is not told which loads are constant. `.minnctapersm` and
//! `ld.global.nc` together gain 2% on an H100, but leave some kernels so short of registers that the compiler of driver
//! 580 recomputes an index wrongly. The last problem of `kestrelfft check --part hard` shows it.

mod arithmetic;
mod division;
mod emitter;
mod memory;

use smallvec::{SmallVec, smallvec};

use self::emitter::{Emitter, REGISTERS, emit, literal, name_of};
use super::ir::{Barrier, Id, Node, Program};
use super::link::ModuleSpec;
use crate::formula::Type;

pub const ENTRY_POINT: &str = "kestrelfft";

const WORD: usize = Type::Word as usize;

pub fn module(program: &Program, module: &ModuleSpec) -> String {
    let spec = &module.legs[0];
    let mut emitter = Emitter::new(program, spec);
    emit!(emitter, "mov.u32 %tile, tile");
    for (id, node) in program.live_nodes() {
        if let Node::Variable(ty) = *node {
            let zero = emitter.result(ty as usize, &format!("mov.{}", name_of(ty)), &literal(ty, 0));
            emitter.values[id as usize].push(zero);
        }
    }
    for (id, node) in program.live_nodes().filter(|(_, node)| !matches!(node, Node::Variable(_))) {
        emitter.values[id as usize] = emitter.node(id, node);
    }
    let declared = REGISTERS.iter().zip(emitter.registers).filter(|(_, count)| *count > 0);
    let declarations = String::from_iter(declared.map(|((name, ty), count)| format!(".reg .{ty} {name}<{count}>;\n")));
    let (version, cluster) = match module.cluster_size() {
        1 => ("7.0\n.target sm_70", String::new()),
        size => ("8.0\n.target sm_90", format!(".reqnctapercluster {size}\n")),
    };
    format!(
        ".version {version}\n.address_size 64\n.extern .shared .align 16 .b8 tile[];\n\
         .visible .entry {ENTRY_POINT}(.param .align 8 .b8 arguments[{}])\n.reqntid {}\n{cluster}{{\n\
         .reg .u32 %tile;\n.reg .u64 %wide;\n.reg .pred %again;\n{declarations}{}ret;\n}}\n",
        4 * program.parameters.words(),
        spec.threads,
        emitter.text
    )
}

impl Emitter<'_> {
    /// Gives the registers or the literal that have the node's value.
    fn node(&mut self, id: Id, node: &Node) -> SmallVec<[String; 1]> {
        smallvec![match *node {
            Node::Constant(Type::Bool, bits) => self.result(Type::Bool as usize, "setp.eq.u32", &format!("{bits}, 1")),
            Node::Constant(ty, bits) => literal(ty, bits),
            Node::Op { op, ty, operands, .. } => self.operation(op, ty, operands),
            Node::Thread => self.result(WORD, "mov.u32", "%tid.x"),
            Node::Group => self.result(WORD, "mov.u32", "%ctaid.x"),
            Node::Argument(word) => self.result(WORD, "ld.param.u32", &format!("[arguments+{}]", 4 * word)),
            Node::Address(low, high) => self.address(low, high),
            Node::Advance(address, value, weight) => self.advance(address, value, weight),
            Node::LoadUint(address, offset) => self.load_uint(address, offset),
            Node::AtomicLoad { counter, acquires } => self.atomic_load(counter, acquires),
            Node::AtomicAdd { counter, addend, releases } => self.atomic_add(counter, addend, releases),
            Node::Load { pointer, width, guard, otherwise } => return self.load(pointer, width, guard, otherwise),
            Node::Component(loaded, index) => self.values[loaded.0 as usize][index as usize].clone(),
            Node::Get(variable) => {
                let (ty, source) = (self.program.type_of(variable), self.value(variable).to_owned());
                self.result(ty as usize, &format!("mov.{}", name_of(ty)), &source)
            }
            Node::Loop => {
                let counter = self.register(WORD);
                emit!(self, "mov.u32 {counter}, 0");
                self.text += &format!("$L{id}:\n");
                // The last lap's number outlives the loop, so the counter has a register of its own.
                return SmallVec::from_iter([self.result(WORD, "mov.u32", &counter), counter]);
            }
            _ => {
                self.statement(id, node);
                String::new()
            }
        }]
    }

    fn statement(&mut self, id: Id, node: &Node) {
        match *node {
            Node::Store { pointer, ref values, guard } => self.store(pointer, values, guard),
            Node::Barrier(Barrier::Shared | Barrier::Device) => emit!(self, "bar.sync 0"),
            Node::Barrier(Barrier::Loads) => {}
            // Only reads of the block's own shared memory must come first, and a fence for the cluster costs 6%.
            Node::Barrier(Barrier::ClusterFree) => {
                emit!(self, "fence.acq_rel.cta");
                emit!(self, "barrier.cluster.arrive.relaxed.aligned");
            }
            Node::Barrier(Barrier::ClusterSent) => emit!(self, "barrier.cluster.arrive.aligned"),
            Node::Barrier(Barrier::ClusterWait) => emit!(self, "barrier.cluster.wait.aligned"),
            Node::ExitUnless(condition) => emit!(self, "@!{} ret", self.value(condition.0)),
            Node::Set(variable, value) => {
                emit!(
                    self,
                    "mov.{} {}, {}",
                    name_of(self.program.type_of(variable)),
                    self.value(variable),
                    self.value(value)
                );
            }
            Node::If(condition) => {
                emit!(self, "@!{} bra $L{id}", self.value(condition.0));
                self.labels.push(id);
            }
            Node::Else | Node::EndIf => {
                let end = self.labels.pop().expect("a branch is open");
                self.shared_addresses.clear();
                if *node == Node::Else {
                    emit!(self, "bra $L{id}");
                    self.labels.push(id);
                }
                self.text += &format!("$L{end}:\n");
            }
            Node::EndLoop { start, laps } => {
                let counter = self.values[start as usize][1].clone();
                emit!(self, "add.u32 {counter}, {counter}, 1");
                emit!(self, "setp.lt.u32 %again, {counter}, {laps}");
                emit!(self, "@%again bra $L{start}");
            }
            Node::RepeatIf { start, condition } => {
                let counter = self.values[start as usize][1].clone();
                emit!(self, "add.u32 {counter}, {counter}, 1");
                emit!(self, "@{} bra $L{start}", self.value(condition.0));
            }
            _ => unreachable!("{node:?} has a value"),
        }
    }
}
