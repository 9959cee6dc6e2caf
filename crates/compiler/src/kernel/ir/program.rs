//! A list of nodes, built in order.

use rustc_hash::FxHashMap;

use super::index::Atoms;
use super::node::{Address, Barrier, Bool, Id, Loaded, Node, Otherwise, Pointer, Uint};
use crate::formula::{Op, Type};
use crate::kernel::arguments::{Argument, Parameters};

pub struct Program {
    /// The type of the transforms' numbers, and of shared memory.
    pub float: Type,
    pub parameters: Parameters,
    pub(super) nodes: Vec<Node>,
    pub(super) interned: FxHashMap<Node, Id>,
    pub(super) atoms: Atoms,
    /// How many entries of shared memory the program uses.
    pub shared_words: u64,
}

impl Program {
    pub fn new(float: Type) -> Self {
        let (parameters, nodes, interned, atoms) = Default::default();
        Self { float, parameters, nodes, interned, atoms, shared_words: 0 }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The stores and the control, and all that they depend on, in order.
    pub fn live_nodes(&self) -> impl Iterator<Item = (Id, &Node)> {
        let mut live = vec![false; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().rev() {
            live[id] |= match *node {
                // A variable is read after its last change, if at all.
                Node::Set(variable, _) => live[variable as usize],
                _ => node.is_control() || matches!(node, Node::Store { .. }),
            };
            if live[id] {
                node.operands().into_iter().for_each(|operand| live[operand as usize] = true);
            }
        }
        (0..).zip(&self.nodes).filter(move |(id, _)| live[*id as usize])
    }

    /// Of a value, or of each number of a load.
    pub fn type_of(&self, id: Id) -> Type {
        match self.nodes[id as usize] {
            Node::Constant(ty, _) | Node::Variable(ty) => ty,
            Node::Op { op, ty, .. } => op.result(ty),
            Node::Load { pointer: Pointer::Global { unit, .. }, .. } => unit.ty(),
            Node::Load { .. } => self.float,
            Node::Component(Loaded(other), _) | Node::Get(other) => self.type_of(other),
            _ => Type::Word,
        }
    }

    pub fn constant(&mut self, ty: Type, value: f64) -> Id {
        self.intern(Node::Constant(ty, if ty.is_float() { value.to_bits() } else { value as u64 }))
    }

    pub fn uint(&mut self, value: u32) -> Uint {
        Uint(self.constant(Type::Word, value.into()))
    }

    /// The driver may fuse it with others.
    pub fn op(&mut self, op: Op, operands: &[Id]) -> Id {
        self.operation(op, operands, false)
    }

    pub fn exact_op(&mut self, op: Op, operands: &[Id]) -> Id {
        self.operation(op, operands, true)
    }

    fn operation(&mut self, op: Op, given: &[Id], exact: bool) -> Id {
        let operands = std::array::from_fn(|position| given[position.min(given.len() - 1)]);
        let ty = self.type_of(operands[2]);
        if op == Op::Convert(ty) {
            return operands[0];
        }
        // A narrow number that was loaded with its neighbours.
        if let (Op::SignedField, &Node::Op { op: Op::ShiftRight, operands: [word, first, _], .. }) =
            (op, &self.nodes[operands[0] as usize])
            && self.nodes[operands[1] as usize] == Node::Constant(Type::Word, 0)
        {
            return self.intern(Node::Op { op, ty, operands: [word, first, operands[2]], exact: false });
        }
        self.intern(Node::Op { op, ty, operands, exact: exact && ty.is_float() })
    }

    pub fn uint_op(&mut self, op: Op, a: Uint, b: Uint) -> Uint {
        Uint(self.op(op, &[a.0, b.0]))
    }

    /// The bits of a value of any type.
    pub fn words_of(&mut self, value: Id) -> Vec<Id> {
        match self.type_of(value) {
            Type::Bool => {
                let operands = [value, self.uint(1).0, self.uint(0).0];
                vec![self.op(Op::Select, &operands)]
            }
            Type::Word => vec![value],
            Type::F32 => vec![self.op(Op::Reinterpret(Type::Word), &[value])],
            Type::F64 => vec![self.op(Op::Low, &[value]), self.op(Op::High, &[value])],
        }
    }

    pub fn join_words(&mut self, ty: Type, words: &[Id]) -> Id {
        match ty {
            Type::Bool => {
                let zero = self.uint(0);
                self.op(Op::Less, &[zero.0, words[0]])
            }
            Type::Word => words[0],
            Type::F32 => self.op(Op::Reinterpret(ty), words),
            Type::F64 => self.op(Op::Join, words),
        }
    }

    /// The word at `index` of an argument of so many `words`.
    pub fn argument_word(&mut self, argument: Argument, index: usize, words: usize) -> Uint {
        let word = self.parameters.place(argument, words) + index;
        Uint(self.intern(Node::Argument(word as u32)))
    }

    pub fn argument(&mut self, argument: Argument) -> Uint {
        self.argument_word(argument, 0, 1)
    }

    pub fn address_argument(&mut self, argument: Argument) -> Address {
        let node = Node::Address(self.argument_word(argument, 0, 2), self.argument_word(argument, 1, 2));
        Address(self.intern(node))
    }

    /// A workgroup never loads what it has stored to device memory, so equal loads from there are one load.
    pub fn load(&mut self, pointer: Pointer, width: u32, guard: Option<Bool>, otherwise: Otherwise) -> Loaded {
        let node = Node::Load { pointer, width, guard, otherwise };
        Loaded(if matches!(pointer, Pointer::Global { .. }) { self.intern(node) } else { self.append(node) })
    }

    pub fn part(&mut self, loaded: Loaded, index: u32) -> Id {
        let whole = matches!(self.nodes[loaded.0 as usize], Node::Load { width: 1, .. });
        if whole { loaded.0 } else { self.intern(Node::Component(loaded, index)) }
    }

    /// Later loads are made anew, so that earlier ones need not stay in registers.
    pub fn forget_loads(&mut self) {
        self.interned.retain(|node, _| !matches!(node, Node::Load { .. }));
    }

    pub fn store(&mut self, pointer: Pointer, values: &[Id], guard: Option<Bool>) {
        self.append(Node::Store { pointer, values: values.into(), guard });
    }

    pub fn barrier(&mut self) {
        self.synchronise(Barrier::Shared);
    }

    pub fn synchronise(&mut self, barrier: Barrier) {
        self.append(Node::Barrier(barrier));
    }

    /// A place that may turn out to need a barrier.
    pub fn mark(&mut self) -> Id {
        self.append(Node::Mark)
    }

    pub fn replace_mark(&mut self, mark: Id, barrier: Barrier) {
        self.nodes[mark as usize] = Node::Barrier(barrier);
    }

    pub fn load_uint(&mut self, address: Address, offset: i64) -> Uint {
        Uint(self.intern(Node::LoadUint(address, offset)))
    }

    pub fn atomic_load(&mut self, counter: (Address, i64), acquires: bool) -> Uint {
        Uint(self.append(Node::AtomicLoad { counter, acquires }))
    }

    pub fn atomic_add(&mut self, counter: (Address, i64), addend: u32, releases: bool) -> Uint {
        Uint(self.append(Node::AtomicAdd { counter, addend, releases }))
    }

    pub(super) fn intern(&mut self, node: Node) -> Id {
        *self.interned.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() as Id - 1
        })
    }

    pub(super) fn append(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.nodes.len() as Id - 1
    }
}
