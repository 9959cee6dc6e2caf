//! Turns a recipe's passes into dispatches on given memory.

use std::time::Duration;

use smallvec::smallvec;

use super::job::{Job, OPEN, Side};
use super::kernels::Kernel;
use super::planner::{Pass, Place};
use crate::kernel::{Factor, Step, argument};
use crate::memory::Region;
use crate::queue::{Constants, Op};

/// An array's memory, and where in it the element at position 0 of every axis lies.
#[derive(Clone)]
pub(super) struct Located {
    pub region: Region,
    pub first_element: u64,
}

impl Located {
    pub fn address(&self) -> u64 {
        self.region.address() + self.first_element
    }
}

/// Everything that a recipe's passes touch.
pub(super) struct Memory {
    /// By [`Side`].
    pub arrays: [Option<Located>; 4],
    pub scratch: [Option<Region>; 2],
}

impl Memory {
    pub fn of(&self, side: Side) -> &Located {
        self.arrays[side as usize].as_ref().expect("the recipe uses only arrays that were given")
    }

    pub fn overlap(&self, a: Side, b: Side) -> bool {
        let [a, b] = [a, b].map(|side| self.arrays[side as usize].as_ref());
        a.zip(b).is_some_and(|(a, b)| a.region.overlaps(&b.region))
    }

    /// One pass over `count` items of the batch, from item `first` on.
    pub fn dispatch(&self, job: &Job, pass: &Pass, kernel: &Kernel, first: u64, count: u64) -> Op {
        let array = |side: Side| {
            let item_bytes = job.axes[OPEN].on(side).stride.wrapping_mul(job.element(side).bytes() as i64);
            (
                self.of(side).region.clone(),
                self.of(side).address().wrapping_add_signed(item_bytes.wrapping_mul(first as i64)),
            )
        };
        let whole = |region: Region| (region.clone(), region.address());
        let place = |place: Place| match place {
            Place::Input => array(Side::Input),
            Place::Output => array(Side::Output),
            Place::Scratch(area) => whole(self.scratch[area].clone().expect("the recipe's scratch was allocated")),
        };
        let factors = pass.kernel.steps.iter().filter_map(|step| match step {
            Step::Multiply { factor: Factor::Array { argument, .. }, .. } => {
                Some((*argument, array(if *argument == argument::FILTER { Side::Filter } else { Side::Window })))
            }
            _ => None,
        });
        let tables = (argument::TABLES..).step_by(2).zip(&kernel.tables).filter(|(_, table)| !table.is_empty());
        let mut constants: Constants = smallvec![0; argument::TABLES + 2 * kernel.tables.len()];
        constants[argument::COUNT] = (count * pass.count_per_item) as u32;
        let mut pass_address = |(word, (region, address)): (usize, (Region, u64))| {
            constants[word..word + 2].copy_from_slice(&[address as u32, (address >> 32) as u32]);
            region
        };
        let written = pass_address((argument::OUTPUT, place(pass.to)));
        let read = [(argument::INPUT, place(pass.from))]
            .into_iter()
            .chain(factors)
            .chain(tables.map(|(word, table)| (word, whole(table.region()))));
        let read = read.map(pass_address).collect();
        let groups = pass.kernel.groups(count * pass.count_per_item);
        let time = Duration::from_nanos((groups as f64 * pass.us_per_group * 1e3) as u64);
        Op::dispatch(kernel.pipeline.clone(), constants, (groups as u32, Some(time)), read, written)
    }
}
