//! A small typed IR: straight-line code whose only control flow is a guard on a memory access.
//!
//! Pure nodes are interned, so repeated expressions cost nothing, and nodes that no store needs are never emitted.

mod arithmetic;
mod index;
mod truth;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use arithmetic::{Complex, Real};
pub use index::Index;
pub use truth::Truth;

use super::spec::Precision;

/// A node's place in its program. Operands come before their users.
pub type Id = u32;

macro_rules! value_types {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub Id);
    )*};
}

value_types!(
    /// Of the kernel's working precision.
    Float,
    /// 32 bits, wrapping.
    Uint,
    Bool,
    /// 64 bits, wrapping.
    Address,
    /// The one or two floats that a load gave.
    Loaded
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UintOp {
    Add,
    Multiply,
    Divide,
    Remainder,
    Minimum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// `offset` is in bytes.
    Global { address: Address, offset: i64, precision: Precision },
    /// In entries of shared memory.
    Shared { index: Uint, offset: u32 },
}

/// What a load gives where its guard is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Otherwise {
    Zero,
    Anything,
    Keep(Loaded),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The bits of an `f64`.
    FloatConstant(u64),
    FloatOp(FloatOp, Float, Float),
    Negate(Float),
    MultiplyAdd(Float, Float, Float),
    SelectFloat(Bool, Float, Float),
    UintConstant(u32),
    Thread,
    Group,
    Argument(u32),
    UintOp(UintOp, Uint, Uint),
    SelectUint(Bool, Uint, Uint),
    Less(Uint, Uint),
    Not(Bool),
    And(Bool, Bool),
    /// From its low and high words.
    Address(Uint, Uint),
    /// Adds the product, in 64 bits.
    Advance(Address, Uint, i64),
    LoadUint(Address, i64),
    Load {
        place: Place,
        width: u32,
        guard: Option<Bool>,
        otherwise: Otherwise,
    },
    /// Of a load of width 2.
    Component(Loaded, u32),
    Store {
        place: Place,
        values: SmallVec<[Float; 2]>,
        guard: Option<Bool>,
    },
    Barrier,
}

impl Node {
    pub fn operands(&self) -> SmallVec<[Id; 4]> {
        let base = |place: &Place| match *place {
            Place::Global { address, .. } => address.0,
            Place::Shared { index, .. } => index.0,
        };
        match self {
            Self::FloatConstant(_) | Self::UintConstant(_) | Self::Argument(_) => smallvec![],
            Self::Thread | Self::Group | Self::Barrier => smallvec![],
            Self::Negate(Float(a)) | Self::Not(Bool(a)) => smallvec![*a],
            Self::LoadUint(Address(a), _) | Self::Component(Loaded(a), _) => smallvec![*a],
            Self::FloatOp(_, a, b) => smallvec![a.0, b.0],
            Self::UintOp(_, a, b) | Self::Less(a, b) | Self::Address(a, b) => smallvec![a.0, b.0],
            Self::And(a, b) => smallvec![a.0, b.0],
            Self::Advance(a, b, _) => smallvec![a.0, b.0],
            Self::MultiplyAdd(a, b, c) => smallvec![a.0, b.0, c.0],
            Self::SelectFloat(a, b, c) => smallvec![a.0, b.0, c.0],
            Self::SelectUint(a, b, c) => smallvec![a.0, b.0, c.0],
            Self::Load { place, guard, otherwise, .. } => {
                let kept = if let Otherwise::Keep(kept) = otherwise { Some(kept.0) } else { None };
                [base(place)].into_iter().chain(guard.map(|guard| guard.0)).chain(kept).collect()
            }
            Self::Store { place, values, guard } => [base(place)]
                .into_iter()
                .chain(guard.map(|guard| guard.0))
                .chain(values.iter().map(|value| value.0))
                .collect(),
        }
    }
}

#[derive(Default)]
pub struct Program {
    nodes: Vec<Node>,
    interned: FxHashMap<Node, Id>,
    atoms: index::Atoms,
    /// How many entries of shared memory the program uses.
    pub shared_words: u64,
}

impl Program {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The stores and barriers, and all that they depend on, in order.
    pub fn live_nodes(&self) -> impl Iterator<Item = (Id, &Node)> {
        let mut live = vec![false; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().rev() {
            live[id] |= matches!(node, Node::Store { .. } | Node::Barrier);
            if live[id] {
                node.operands().into_iter().for_each(|operand| live[operand as usize] = true);
            }
        }
        (0..).zip(&self.nodes).filter(move |(id, _)| live[*id as usize])
    }

    pub fn uint(&mut self, value: u32) -> Uint {
        Uint(self.intern(Node::UintConstant(value)))
    }

    pub fn uint_op(&mut self, op: UintOp, a: Uint, b: Uint) -> Uint {
        Uint(self.intern(Node::UintOp(op, a, b)))
    }

    pub fn argument(&mut self, word: usize) -> Uint {
        Uint(self.intern(Node::Argument(word as u32)))
    }

    pub fn address_argument(&mut self, word: usize) -> Address {
        let node = Node::Address(self.argument(word), self.argument(word + 1));
        Address(self.intern(node))
    }

    /// A kernel never loads what it has stored to device memory, so equal loads from there are one load.
    pub fn load(&mut self, place: Place, width: u32, guard: Option<Bool>, otherwise: Otherwise) -> Loaded {
        let node = Node::Load { place, width, guard, otherwise };
        Loaded(if matches!(place, Place::Global { .. }) { self.intern(node) } else { self.append(node) })
    }

    /// Later loads are made anew, so that earlier ones need not stay in registers.
    pub fn forget_loads(&mut self) {
        self.interned.retain(|node, _| !matches!(node, Node::Load { .. }));
    }

    pub fn component(&mut self, loaded: Loaded, index: u32) -> Real {
        let whole = matches!(self.nodes[loaded.0 as usize], Node::Load { width: 1, .. });
        Float(if whole { loaded.0 } else { self.intern(Node::Component(loaded, index)) }).into()
    }

    pub fn store(&mut self, place: Place, values: &[Float], guard: Option<Bool>) {
        self.append(Node::Store { place, values: values.into(), guard });
    }

    pub fn barrier(&mut self) {
        self.append(Node::Barrier);
    }

    fn intern(&mut self, node: Node) -> Id {
        *self.interned.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() as Id - 1
        })
    }

    fn append(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.nodes.len() as Id - 1
    }
}
