//! Checks one execution's buffers, and turns it into a command.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::smallvec;

use super::catalog::{Catalog, Kernel};
use super::job::{Job, OPEN, Side};
use super::layout::Layout;
use super::plan::{Compiled, Plan};
use super::planner::{Pass, Place, Variant};
use super::problem::{Operation, Problem};
use crate::error::{Result, ensure, error};
use crate::kernel::{Factor, Step, argument};
use crate::memory::{Buffer, Pool, Region};
use crate::queue::{Command, Constants, Coverage, Op, Queue};
use crate::vulkan::Location;

pub struct Operand {
    pub buffer: Buffer,
    pub offset: u64,
}

pub struct Execution {
    pub operation: Operation,
    pub input: Operand,
    pub output: Operand,
    pub filter: Option<Operand>,
    pub window: Option<Operand>,
    pub scratch_pool: Option<Arc<Pool>>,
    /// A shorter first batch axis.
    pub batch: Option<u64>,
    pub overwrite_input: bool,
}

/// An array's memory, and where in it the element at position 0 of every axis lies.
#[derive(Clone)]
pub(super) struct Located {
    pub region: Region,
    pub first_element: u64,
}

impl Located {
    fn address(&self) -> u64 {
        self.region.address() + self.first_element
    }
}

/// Everything that a recipe's passes touch.
pub(super) struct Memory {
    /// By [`Side`].
    pub arrays: [Option<Located>; 4],
    pub scratch: [Option<Region>; 2],
}

/// A caller's array, cut out of its buffer.
struct Bound {
    buffer: Buffer,
    first_element: u64,
    coverage: Coverage,
}

impl Execution {
    pub fn enqueue(&self, plan: &Plan, catalog: &Catalog, queue: &Queue) -> Result<()> {
        let (problem, task) = (&plan.problem, plan.task(self.operation)?);
        let bound = self.bind(problem)?;
        if problem.is_empty() {
            return catalog.engine.gpu.ensure_alive();
        }
        let [Some(input), Some(output), ..] = &bound else { unreachable!("both are always bound") };
        let arrays = bound.each_ref().map(|bound| {
            bound.as_ref().map(|bound| Located { region: bound.buffer.region(), first_element: bound.first_element })
        });
        let mut memory = Memory { arrays, scratch: [None, None] };
        let mut command = Command::default();
        for (side, name) in [(Side::Input, "input"), (Side::Filter, "filter"), (Side::Window, "window")] {
            if let Some(array) = &bound[side as usize] {
                let is_clear = side == Side::Input || !memory.overlap(side, Side::Output);
                ensure!(is_clear, InvalidArgument, "{name} overlaps output");
                command.read(name, &array.buffer, array.coverage)?;
            }
        }
        command.write(&output.buffer, output.coverage);

        let overlaps = memory.overlap(Side::Input, Side::Output);
        let is_spared = [Side::Filter, Side::Window].iter().any(|&side| memory.overlap(side, Side::Input));
        let is_paired = |side: Side| {
            let pair_bytes = 2 * u64::from(task.job.element(side).precision.real_bytes());
            memory.arrays[side as usize].as_ref().is_none_or(|array| array.address().is_multiple_of(pair_bytes))
        };
        let mut variant = task.overlapping(Variant {
            in_place: overlaps && memory.of(Side::Input).address() == memory.of(Side::Output).address(),
            overwrite_input: overlaps || self.overwrite_input,
            window: self.window.is_some(),
            paired: [Side::Input, Side::Output, Side::Filter, Side::Window].map(is_paired),
            ..Variant::usual(self.operation)
        });
        variant.overwrite_input &= !is_spared;
        let copies_input = overlaps && !variant.in_place;
        let whole = plan.compiled(catalog, &variant)?;

        let permit = queue.admit(output.buffer.len())?;
        if copies_input {
            self.copy_input(catalog, &mut memory, &mut command)?;
        }
        let items = self
            .batch
            .zip(problem.first_batch_axis())
            .map_or(task.job.batch(), |(batch, axis)| task.job.batch() / problem.axes[axis].len * batch);
        let (compiled, slice, scratch) = self.find_scratch(plan, catalog, variant, whole, items)?;
        if compiled.recipe.overwrites_input() && !copies_input {
            command.write(&input.buffer, input.coverage);
        }
        memory.scratch = scratch.map(|area| (!area.is_empty()).then(|| command.use_scratch(area)));
        for first in (0..items).step_by(slice as usize) {
            for (pass, kernel) in compiled.recipe.passes.iter().zip(&compiled.kernels) {
                command.ops.push(memory.dispatch(&task.job, pass, kernel, first, slice.min(items - first)));
            }
        }
        permit.record(command).map(drop)
    }

    fn bind(&self, problem: &Problem) -> Result<[Option<Bound>; 4]> {
        let arrays = problem.arrays(self.operation)?;
        let shortened = self.batch.map(|batch| shortened_axis(problem, batch).map(|axis| (axis, batch))).transpose()?;
        if self.window.is_some() {
            problem.check_window(self.operation)?;
        }
        let is_on_host = self.scratch_pool.as_ref().is_some_and(|pool| pool.location() == Location::Host);
        ensure!(!is_on_host, InvalidArgument, "scratch_pool is a KFFT_MEMORY_HOST pool, but scratch is device memory");
        let bind = |name: &str, operand: &Operand, layout: &Layout| {
            let mut layout = Cow::Borrowed(layout);
            shortened.into_iter().for_each(|(axis, batch)| layout.to_mut().axes[axis].extent = batch);
            let buffer = operand.buffer.view(name, operand.offset, layout.span_bytes())?;
            let (offset, real_bytes) = (buffer.offset(), layout.real_bytes);
            ensure!(
                offset.is_multiple_of(real_bytes.into()),
                InvalidArgument,
                "{name} begins at offset {offset} of its allocation, but must be aligned to one real number, {real_bytes} bytes"
            );
            let coverage = if layout.is_dense() { Coverage::Whole } else { Coverage::Strided };
            Ok(Bound { buffer, first_element: layout.first_element_offset(), coverage })
        };
        Ok([
            Some(bind("input", &self.input, &arrays.input)?),
            Some(bind("output", &self.output, &arrays.output)?),
            self.filter
                .as_ref()
                .zip(arrays.filter.as_ref())
                .map(|(filter, layout)| bind("filter", filter, layout))
                .transpose()?,
            self.window.as_ref().map(|window| bind("window", window, &arrays.window)).transpose()?,
        ])
    }

    /// Moves the input out of the output's way, to an address of the same alignment.
    fn copy_input(&self, catalog: &Catalog, memory: &mut Memory, command: &mut Command) -> Result<()> {
        let Located { region, first_element } = memory.of(Side::Input).clone();
        let skew = region.start % 16;
        let scratch = command.use_scratch(catalog.engine.scratch(self.scratch_pool.as_ref(), skew + region.len)?);
        let copy = scratch.slice(skew, region.len);
        catalog.engine.append_copy(command, &region, &copy)?;
        memory.arrays[Side::Input as usize] = Some(Located { region: copy, first_element });
        Ok(())
    }

    /// Halves the slice of the batch until its scratch can be had. Returns the kernels for that slice, and its length.
    fn find_scratch(
        &self,
        plan: &Plan,
        catalog: &Catalog,
        variant: Variant,
        mut compiled: Arc<Compiled>,
        items: u64,
    ) -> Result<(Arc<Compiled>, u64, [Buffer; 2])> {
        let (engine, pool) = (&catalog.engine, self.scratch_pool.as_ref());
        // Asking for what cannot be had makes a pool wait for the device.
        let affordable = pool.map_or(engine.gpu.properties.memory_bytes / 4, |pool| pool.max_bytes());
        let mut slice = items.min(compiled.recipe.most_items());
        let mut laid_out_for = plan.task(self.operation)?.job.batch();
        loop {
            let [first, second] = compiled.recipe.scratch_bytes(slice);
            // Unless the batch is its slowest axis, scratch shrinks with the slice only if it is laid out anew.
            let can_tighten = slice < laid_out_for && !compiled.recipe.scratch_is_by_item();
            let is_last_try = slice == 1 && !can_tighten;
            if first + second <= affordable || is_last_try {
                match engine.scratch(pool, first).and_then(|first| Ok([first, engine.scratch(pool, second)?])) {
                    Err(failure) if failure.is_out_of_memory() && !is_last_try => {}
                    outcome => return Ok((compiled, slice, outcome?)),
                }
            }
            if can_tighten && (slice == 1 || (first + second) / laid_out_for * slice <= affordable) {
                // Powers of two, so that a plan gathers few such variants.
                (slice, laid_out_for) = (1 << slice.ilog2(), 1 << slice.ilog2());
                compiled = plan.compiled(catalog, &Variant { slice: Some(slice), ..variant })?;
            } else {
                slice = slice.next_power_of_two() / 2;
            }
        }
    }
}

fn shortened_axis(problem: &Problem, batch: u64) -> Result<usize> {
    let axis = problem
        .first_batch_axis()
        .ok_or_else(|| error!(InvalidArgument, "batch is {batch}, but the plan has no batch axis"))?;
    let len = problem.axes[axis].len;
    ensure!(batch <= len, InvalidArgument, "batch is {batch}, but the plan's first batch axis has length {len}");
    Ok(axis)
}

impl Memory {
    fn of(&self, side: Side) -> &Located {
        self.arrays[side as usize].as_ref().expect("the recipe uses only arrays that were given")
    }

    fn overlap(&self, a: Side, b: Side) -> bool {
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
        Op::dispatch(
            kernel.pipeline.clone(),
            constants,
            pass.kernel.groups(count * pass.count_per_item) as u32,
            read,
            written,
        )
    }
}
