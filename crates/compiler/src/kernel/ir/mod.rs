//! A small typed IR: straight-line code with guards on its accesses, branches for rare cases, and a few loops.
//!
//! Pure nodes are interned, so repeated expressions cost nothing, and nodes that no store needs are never emitted. Code
//! generation rarely makes nodes itself. It computes with [`Index`], [`Truth`] and [`Real`], which work out as much as
//! they can while compiling, and make nodes only for the rest.

mod arithmetic;
mod atoms;
mod control;
mod division;
mod index;
mod liveness;
mod node;
mod program;
mod truth;

pub use self::arithmetic::{Complex, Real};
pub use self::control::Laps;
pub use self::index::Index;
pub use self::node::{Address, Barrier, Bool, Caching, Float, Id, Loaded, Node, Otherwise, Pointer, Uint, Unit};
pub use self::program::Program;
pub use self::truth::Truth;
