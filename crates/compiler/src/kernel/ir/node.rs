//! The IR's instructions, and the types of their results.

use smallvec::{SmallVec, smallvec};

use crate::format::Number;
use crate::formula::{Op, Type};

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
    /// The one to four numbers that a load gave.
    Loaded
);

/// What an access to device memory moves. The two narrow integers are the low bits of a word, and an f16 is an f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Byte,
    Short,
    Word,
    F16,
    F32,
    F64,
}

impl Unit {
    pub fn of(number: Number) -> Self {
        match number {
            Number::F16 => Self::F16,
            Number::F32 => Self::F32,
            Number::F64 => Self::F64,
            _ => Self::integer(number.bytes() as u32),
        }
    }

    /// The widest of at most this many bytes.
    pub fn integer(bytes: u32) -> Self {
        [Self::Byte, Self::Short, Self::Word][bytes.min(4).ilog2() as usize]
    }

    pub fn bytes(self) -> u32 {
        match self {
            Self::Byte => 1,
            Self::Short | Self::F16 => 2,
            Self::Word | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Byte | Self::Short | Self::Word => Type::Word,
            Self::F16 | Self::F32 => Type::F32,
            Self::F64 => Type::F64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pointer {
    /// `offset` is in bytes.
    Global { address: Address, offset: i64, unit: Unit, caching: Caching },
    /// In entries of shared memory.
    Shared { index: Uint, offset: u32 },
    /// In bytes of shared memory: the workgroup's own, or that of the one with this `rank` in its cluster.
    Inbox { rank: Option<Uint>, index: Uint, offset: i32 },
}

impl Pointer {
    pub fn word(address: Address, offset: i64) -> Self {
        Self::Global { address, offset, unit: Unit::Word, caching: Caching::Usual }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Caching {
    Usual,
    /// The data is not needed again, so it should leave the caches first.
    Streaming,
    /// The data passes between the workgroups of one dispatch, so no processor may keep a copy of its own.
    Coherent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Barrier {
    /// Among the threads of a workgroup, for shared memory.
    Shared,
    /// The same, for device memory too.
    Device,
    /// Waits for nobody. It only keeps the compiler from merging a later load from device memory with an earlier one.
    Loads,
    /// With these two a thread tells its cluster that it has read its shared memory, or has written that of others.
    ClusterFree,
    ClusterSent,
    /// Waits until all of the cluster's threads have.
    ClusterWait,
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
    /// A float of either type has the bits of an `f64`.
    Constant(Type, u64),
    /// Operands beyond the arity repeat the last one. The driver may not rearrange or fuse an `exact` operation.
    Op {
        op: Op,
        ty: Type,
        operands: [Id; 3],
        exact: bool,
    },
    Thread,
    Group,
    Argument(u32),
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
    /// Of a load of several numbers.
    Component(Loaded, u32),
    Store {
        pointer: Pointer,
        values: SmallVec<[Id; 4]>,
        guard: Option<Bool>,
    },
    Barrier(Barrier),
    /// Keeps a place for a barrier.
    Mark,
    /// These two are on a counter that workgroups share, and give its value. An addition that `releases` follows all
    /// stores that a barrier has ordered before it, and a load that `acquires` precedes all later ones.
    AtomicLoad {
        counter: (Address, i64),
        acquires: bool,
    },
    AtomicAdd {
        counter: (Address, i64),
        addend: u32,
        releases: bool,
    },
    /// Either all of a workgroup's threads end here, or none.
    ExitUnless(Bool),
    /// It starts as zero. Only through a variable does a value leave a branch, or reach the next lap of a loop.
    Variable(Type),
    Get(Id),
    Set(Id, Id),
    If(Bool),
    Else,
    EndIf,
    /// Its value counts the laps. There is at least one, so the values of the last are known after the loop.
    Loop,
    EndLoop {
        start: Id,
        laps: u32,
    },
    /// Ends a loop that goes on for as long as a condition holds.
    RepeatIf {
        start: Id,
        condition: Bool,
    },
}

impl Node {
    /// Whether no access may move past it.
    pub fn is_control(&self) -> bool {
        matches!(self, Self::Barrier(_) | Self::AtomicLoad { .. } | Self::AtomicAdd { .. } | Self::ExitUnless(_))
            || matches!(self, Self::If(_) | Self::Else | Self::EndIf)
            || matches!(self, Self::Loop | Self::EndLoop { .. } | Self::RepeatIf { .. })
    }

    pub fn operands(&self) -> SmallVec<[Id; 4]> {
        let base = |pointer: &Pointer| match *pointer {
            Pointer::Global { address, .. } => [address.0].into_iter().chain(None),
            Pointer::Shared { index, .. } => [index.0].into_iter().chain(None),
            Pointer::Inbox { rank, index, .. } => [index.0].into_iter().chain(rank.map(|rank| rank.0)),
        };
        match self {
            Self::Constant(..) | Self::Argument(_) | Self::Thread | Self::Group | Self::Variable(_) => smallvec![],
            Self::Barrier(_) | Self::Mark | Self::Else | Self::EndIf | Self::Loop => smallvec![],
            Self::ExitUnless(Bool(a)) => smallvec![*a],
            Self::AtomicLoad { counter: (Address(a), _), .. } | Self::AtomicAdd { counter: (Address(a), _), .. } => {
                smallvec![*a]
            }
            Self::RepeatIf { start, condition } => smallvec![*start, condition.0],
            Self::Op { op, operands, .. } => operands[..op.arity()].into(),
            Self::LoadUint(Address(a), _) | Self::Component(Loaded(a), _) => smallvec![*a],
            Self::Get(a) | Self::If(Bool(a)) | Self::EndLoop { start: a, .. } => smallvec![*a],
            Self::Address(Uint(a), Uint(b)) | Self::Advance(Address(a), Uint(b), _) | Self::Set(a, b) => {
                smallvec![*a, *b]
            }
            Self::Load { pointer, guard, otherwise, .. } => {
                let kept = if let Otherwise::Keep(kept) = otherwise { Some(kept.0) } else { None };
                base(pointer).chain(guard.map(|guard| guard.0)).chain(kept).collect()
            }
            Self::Store { pointer, values, guard } => {
                base(pointer).chain(guard.map(|guard| guard.0)).chain(values.iter().copied()).collect()
            }
        }
    }
}
