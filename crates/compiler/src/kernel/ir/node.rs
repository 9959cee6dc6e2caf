//! The IR's instructions, and the types of their results.

use smallvec::{SmallVec, smallvec};

use crate::format::Precision;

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
pub enum Pointer {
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
        pointer: Pointer,
        width: u32,
        guard: Option<Bool>,
        otherwise: Otherwise,
    },
    /// Of a load of width 2.
    Component(Loaded, u32),
    Store {
        pointer: Pointer,
        values: SmallVec<[Float; 2]>,
        guard: Option<Bool>,
    },
    Barrier,
}

impl Node {
    pub fn operands(&self) -> SmallVec<[Id; 4]> {
        let base = |pointer: &Pointer| match *pointer {
            Pointer::Global { address, .. } => address.0,
            Pointer::Shared { index, .. } => index.0,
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
            Self::Load { pointer, guard, otherwise, .. } => {
                let kept = if let Otherwise::Keep(kept) = otherwise { Some(kept.0) } else { None };
                [base(pointer)].into_iter().chain(guard.map(|guard| guard.0)).chain(kept).collect()
            }
            Self::Store { pointer, values, guard } => [base(pointer)]
                .into_iter()
                .chain(guard.map(|guard| guard.0))
                .chain(values.iter().map(|value| value.0))
                .collect(),
        }
    }
}
