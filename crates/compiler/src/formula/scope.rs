//! What a problem's formulas can name, and what they turn out to use.

use super::graph::{Graph, Leaf};
use super::integer::Integer;
use super::op::Type;
use super::tokens::{MAX_NAME_BYTES, is_name};
use crate::error::{Result, ensure};
use crate::format::Format;

pub const CONSTANTS: [(&str, f64); 3] = [("pi", std::f64::consts::PI), ("inf", f64::INFINITY), ("nan", f64::NAN)];

/// Each has a shape, which the arrays that are used there share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Load,
    Middle,
    /// The store, up to any sums.
    Store,
    /// What follows the sums.
    Totals,
}

pub struct Named<'a> {
    pub name: &'a str,
    pub operand: usize,
    pub format: Format,
}

/// One of the caller's axes, as one stage sees it. Index `i` is at position `(i + rotation) % len - origin`.
#[derive(Clone, Copy)]
pub struct Coordinate {
    pub len: u64,
    /// How many positions there are.
    pub extent: u64,
    pub origin: u64,
    pub rotation: u64,
    /// What `size` gives.
    pub size: u64,
    /// An execution says where the axis begins in one of that size.
    pub is_part: bool,
    pub is_halved: bool,
}

pub struct Scope<'a> {
    /// Of the arithmetic.
    pub precision: Type,
    pub scalars: &'a [String],
    /// By [`Stage`].
    pub coordinates: [Vec<Coordinate>; 4],
    /// A bit for each axis that a sum takes if it names none.
    pub batch_axes: u32,
    /// The axes that `overlap_add` sums, if the output has frames.
    pub frame_axes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub operand: usize,
    pub stage: Stage,
    pub is_written: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summed {
    /// A bit for each.
    pub axes: u32,
    pub overlaps: bool,
}

impl Coordinate {
    pub fn index(self, graph: &Graph, axis: usize) -> Integer<'_> {
        let within = |len: u64| [0, i128::from(len.max(1)) - 1];
        let shifted = graph.leaf(Type::Word, Leaf::Position(axis)) + self.origin as u32 - self.rotation as u32;
        let wraps = if self.rotation > 0 { !shifted.lt(self.len as u32) } else { graph.truth(false) };
        let index = shifted.unless(wraps, shifted + self.len as u32);
        Integer::narrow(
            if self.is_part { index + graph.leaf(Type::Word, Leaf::Origin(axis)) } else { index },
            within(self.size),
        )
    }

    pub fn frequency(self, graph: &Graph, axis: usize) -> Integer<'_> {
        let (index, size) = (self.index(graph, axis), self.size as u32);
        if self.is_halved {
            return index;
        }
        let signed = index.low.unless(!index.low.lt(size.div_ceil(2)), index.low - size);
        Integer::narrow(signed, [-i128::from(size / 2), (size.saturating_sub(1) / 2).into()])
    }
}

/// Refuses the names of arrays and scalars that a formula could not tell apart, or not write.
pub fn check_names<'a>(names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut known = Vec::new();
    for name in names {
        ensure!(
            is_name(name),
            Invalid,
            "{name:.70?} is no name for arrays or scalars: it needs a letter or _, and then only those or digits"
        );
        ensure!(
            name.len() <= MAX_NAME_BYTES,
            Unsupported,
            "the name {name:.70?} has more than {MAX_NAME_BYTES} letters"
        );
        let is_taken = ["x", "out"].contains(&name) || CONSTANTS.iter().any(|(constant, _)| *constant == name);
        ensure!(!is_taken, Invalid, "an array or a scalar cannot be named \"{name}\", which has a meaning already");
        ensure!(!known.contains(&name), Invalid, "two of the arrays and scalars are named \"{name}\"");
        known.push(name);
    }
    Ok(())
}
