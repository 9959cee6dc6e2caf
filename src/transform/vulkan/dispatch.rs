//! A dispatch as operations of a queue, with the memory that it reads and writes.

use std::any::Any;
use std::time::Duration;

use kestrelfft_compiler::kernel::Parameters;
use kestrelfft_compiler::problem::{Problem, present};

use crate::error::Result;
use crate::memory::{Buffer, Region};
use crate::queue::{Command, Engine, Op, Regions, Workspace};
use crate::transform::arguments::{Arguments, Memory};
use crate::transform::cache::Weight;
use crate::transform::compiled::{Constants, Run};

impl Memory for Region {
    fn address(&self) -> u64 {
        Region::address(self)
    }

    fn overlaps(&self, other: &Self) -> bool {
        Region::overlaps(self, other)
    }

    fn of_table(table: &dyn Constants) -> Self {
        buffer_of(table).region()
    }
}

impl Constants for Buffer {
    fn address(&self) -> u64 {
        if self.is_empty() { 0 } else { self.region().address() }
    }

    fn weight(&self) -> Weight {
        Weight { id: self.allocation_id(), bytes: self.len() }
    }
}

impl Arguments<Region> {
    /// Arguments that do not fit the push constants go into a piece of `spare`, by an operation of their own.
    pub(super) fn dispatch(
        &self,
        command: &mut Command,
        (engine, spare): (&Engine, &mut Workspace),
        problem: &Problem,
        run: Run,
    ) -> Result<()> {
        let (dispatch, ledger) = (run.dispatch, (run.kernels.len() > 1).then(|| self.ledger()));
        let regions = |is_written: bool| {
            let chosen = present(&dispatch.places).filter(move |(id, _)| dispatch.written.contains(*id) == is_written);
            chosen.map(|(_, &place)| self.at(place).clone())
        };
        for (module, kernel) in run.kernels.iter().enumerate() {
            let (mut words, groups) = self.words(problem, run, module);
            let tables = kernel.tables.iter().map(|table| buffer_of(&*table.memory)).filter(|table| !table.is_empty());
            let mut reads = Regions::from_iter(regions(false).chain(tables.map(Buffer::region)));
            if words.len() > Parameters::PUSHED_WORDS {
                let rest = Vec::from_iter(words.drain(Parameters::FIRST_IN_MEMORY..));
                let region = command.use_scratch(spare.take_one(engine, size_of_val(&rest[..]) as u64)?);
                words.extend([region.address() as u32, (region.address() >> 32) as u32]);
                command.ops.push(Op::update(region.clone(), rest));
                reads.push(region);
            }
            let middles = dispatch.middles.iter().map(|&place| self.at(place));
            let writes = regions(true).chain(middles.chain(ledger).cloned()).collect();
            let pipeline = kernel.code.clone().downcast().expect("Vulkan loaded the kernel");
            let us =
                if dispatch.modules[module].chore.is_none() { f64::from(groups) * dispatch.us_per_group } else { 0.0 };
            let time = Duration::from_nanos((us * 1e3) as u64);
            command.ops.push(Op::dispatch(pipeline, words, (groups, Some(time)), reads, writes));
        }
        Ok(())
    }
}

fn buffer_of(table: &dyn Constants) -> &Buffer {
    (table as &dyn Any).downcast_ref().expect("Vulkan uploaded the table")
}
