//! The memory that one execution works on, and the dispatch of a pass on it.

use std::time::Duration;

use kestrelfft_compiler::kernel::argument;
use kestrelfft_compiler::planner::{Pass, Place};
use kestrelfft_compiler::problem::{OUTPUT, OperandId, PerOperand, Problem, present};
use smallvec::smallvec;

use super::kernels::Kernel;
use crate::memory::Region;
use crate::queue::{Constants, Op, Regions};

/// An operand's memory, and where in it the element at position 0 of every axis lies.
pub(super) struct Argument {
    pub region: Region,
    pub first_element: u64,
}

impl Argument {
    pub fn address(&self) -> u64 {
        self.region.address() + self.first_element
    }
}

pub(super) struct Arguments {
    pub operands: PerOperand<Argument>,
    pub scratch: [Option<Region>; 2],
}

impl Arguments {
    pub fn of(&self, id: OperandId) -> &Argument {
        self.operands[id].as_ref().expect("passes use only operands that were given")
    }

    pub fn overlap(&self, a: OperandId, b: OperandId) -> bool {
        self.of(a).region.overlaps(&self.of(b).region)
    }

    /// One pass over `count` items of the batch, from item `first` on.
    pub fn dispatch(&self, problem: &Problem, pass: &Pass, kernel: &Kernel, first: u64, count: u64) -> Op {
        let whole = |region: Region| (region.address(), region);
        let locate = |place: Place| match place {
            Place::Operand(id) => {
                let skipped = problem.item_stride(id).wrapping_mul(first as i64);
                (self.of(id).address().wrapping_add_signed(skipped), self.of(id).region.clone())
            }
            Place::Scratch(area) => whole(self.scratch[area].clone().expect("the passes' scratch was allocated")),
        };
        let operands = present(&pass.places).map(|(id, &place)| (id, locate(place)));
        let tables = (pass.places.len()..).zip(&kernel.tables).filter(|(_, table)| !table.is_empty());
        let mut constants: Constants = smallvec![0; argument::address(pass.places.len() + kernel.tables.len())];
        constants[argument::COUNT] = (count * pass.count_per_item) as u32;
        let (mut read, mut written) = (Regions::new(), None);
        for (position, (address, region)) in operands.chain(tables.map(|(at, table)| (at, whole(table.region())))) {
            constants[argument::address(position)..][..2].copy_from_slice(&[address as u32, (address >> 32) as u32]);
            if position == OUTPUT { written = Some(region) } else { read.push(region) }
        }
        let groups = pass.kernel.groups(count * pass.count_per_item);
        let time = Duration::from_nanos((groups as f64 * pass.us_per_group * 1e3) as u64);
        let written = written.expect("a pass has an output");
        Op::dispatch(kernel.pipeline.clone(), constants, (groups as u32, Some(time)), read, written)
    }
}
