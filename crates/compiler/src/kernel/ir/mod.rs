//! A small typed IR: straight-line code whose only control flow is a guard on a memory access.
//!
//! Pure nodes are interned, so repeated expressions cost nothing, and nodes that no store needs are never emitted. Code
//! generation rarely makes nodes itself. It computes with [`Index`], [`Truth`] and [`Real`], which work out as much as
//! they can while compiling, and make nodes only for the rest.

mod arithmetic;
mod atoms;
mod division;
mod index;
mod node;
mod program;
mod truth;

pub use self::arithmetic::{Complex, Real};
pub use self::index::Index;
pub use self::node::{Address, Bool, Float, FloatOp, Id, Loaded, Node, Otherwise, Pointer, Uint, UintOp};
pub use self::program::Program;
pub use self::truth::Truth;
