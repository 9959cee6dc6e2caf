//! Checks one execution's buffers, and turns it into a command.

use std::borrow::Cow;
use std::sync::Arc;

use super::catalog::Catalog;
use super::job::Side;
use super::layout::Layout;
use super::passes::{Located, Memory};
use super::plan::{Compiled, Plan};
use super::planner::Variant;
use super::problem::{Operation, Problem};
use crate::error::{Result, ensure, error};
use crate::memory::{Buffer, Region};
use crate::queue::{Command, Coverage, Detached, Op, Queue, Workspace};

/// Each takes host memory until the work has finished.
const MOST_SLICES: u64 = 1 << 16;

const READ_SIDES: [(Side, &str); 3] = [(Side::Input, "input"), (Side::Filter, "filter"), (Side::Window, "window")];

pub struct Operand {
    pub buffer: Buffer,
    pub offset: u64,
}

pub struct Execution {
    pub plan: Arc<Plan>,
    pub operation: Operation,
    pub input: Operand,
    pub output: Operand,
    pub filter: Option<Operand>,
    pub window: Option<Operand>,
    pub workspace: Workspace,
    /// A shorter first batch axis.
    pub batch: Option<u64>,
    pub overwrite_input: bool,
}

/// A caller's array, cut out of its buffer.
struct Bound {
    buffer: Buffer,
    first_element: u64,
    coverage: Coverage,
}

/// An execution that is valid and compiled, and has yet to take any memory.
struct Checked {
    input: Bound,
    output: Bound,
    memory: Memory,
    variant: Variant,
    compiled: Arc<Compiled>,
    /// Input and output overlap in a way that no recipe can work with.
    copies_input: bool,
}

impl Execution {
    pub fn enqueue(&self, catalog: &Catalog, queue: &Queue) -> Result<()> {
        let mut command = Command::default();
        let Some(mut checked) = self.check(catalog, &mut command)? else { return catalog.engine.gpu.ensure_alive() };
        let permit = queue.admit(checked.output.buffer.len())?;
        self.append(catalog, self.workspace.on(queue), &mut checked, &mut command)?;
        permit.record(command).map(drop)
    }

    /// The result keeps the plan and the buffers alive.
    pub fn detach(self, catalog: &Catalog) -> Result<Detached> {
        let mut command = Command::default();
        if let Some(mut checked) = self.check(catalog, &mut command)? {
            self.append(catalog, self.workspace.clone(), &mut checked, &mut command)?;
        }
        catalog.engine.detach(command, Box::new(self))
    }

    /// Declares the caller's buffers in `command`. None if there is nothing to do.
    fn check(&self, catalog: &Catalog, command: &mut Command) -> Result<Option<Checked>> {
        let (problem, task) = (&self.plan.problem, self.plan.task(self.operation)?);
        let bound = self.bind(problem)?;
        if problem.is_empty() {
            return Ok(None);
        }
        let arrays = bound.each_ref().map(|bound| {
            bound.as_ref().map(|bound| Located { region: bound.buffer.region(), first_element: bound.first_element })
        });
        let memory = Memory { arrays, scratch: [None, None] };
        self.workspace.check(memory.arrays.iter().flatten().map(|array| &array.region))?;
        for (side, name) in READ_SIDES {
            if let Some(array) = &bound[side as usize] {
                let is_clear = side == Side::Input || !memory.overlap(side, Side::Output);
                ensure!(is_clear, InvalidArgument, "{name} overlaps output");
                command.read(name, &array.buffer, array.coverage)?;
            }
        }
        let [Some(input), Some(output), ..] = bound else { unreachable!("both are always bound") };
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
        let compiled = self.plan.compiled(catalog, &variant)?;
        Ok(Some(Checked { input, output, memory, variant, compiled, copies_input: overlaps && !variant.in_place }))
    }

    fn bind(&self, problem: &Problem) -> Result<[Option<Bound>; 4]> {
        let arrays = problem.arrays(self.operation)?;
        let shortened = self.batch.map(|batch| shortened_axis(problem, batch).map(|axis| (axis, batch))).transpose()?;
        if self.window.is_some() {
            problem.check_window(self.operation)?;
        }
        let bind = |name: &str, operand: &Operand, layout: &Layout| {
            let mut layout = Cow::Borrowed(layout);
            shortened.into_iter().for_each(|(axis, batch)| layout.to_mut().axes[axis].extent = batch);
            let buffer = operand.buffer.view(name, operand.offset, layout.span_bytes())?;
            let (offset, real_bytes) = (buffer.offset(), layout.real_bytes);
            ensure!(
                offset.is_multiple_of(real_bytes.into()),
                InvalidArgument,
                "{name} begins at offset {offset} of its allocation, but must be aligned to one real number, \
                 {real_bytes} bytes"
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

    fn append(
        &self,
        catalog: &Catalog,
        mut workspace: Workspace,
        checked: &mut Checked,
        command: &mut Command,
    ) -> Result<()> {
        let (problem, job) = (&self.plan.problem, &self.plan.task(self.operation)?.job);
        let copy_back = checked.move_to_stand_ins(catalog, &mut workspace, command)?;
        let items = self
            .batch
            .zip(problem.first_batch_axis())
            .map_or(job.batch(), |(batch, axis)| job.batch() / problem.axes[axis].len * batch);
        let (slice, scratch) = self.find_scratch(catalog, &mut workspace, checked, items)?;
        let slices = items.div_ceil(slice);
        ensure!(
            slices <= MOST_SLICES,
            OutOfHostMemory,
            "the scratch holds {slice} of {items} items, which makes {slices} slices; the most is {MOST_SLICES}"
        );
        let Checked { input, memory, compiled, copies_input, .. } = checked;
        if compiled.recipe.overwrites_input() && !*copies_input {
            command.write(&input.buffer, input.coverage);
        }
        memory.scratch = scratch.map(|area| area.map(|area| command.use_scratch(area)));
        for first in (0..items).step_by(slice as usize) {
            for (pass, kernel) in compiled.recipe.passes.iter().zip(&compiled.kernels) {
                command.ops.push(memory.dispatch(job, pass, kernel, first, slice.min(items - first)));
            }
        }
        command.ops.extend(copy_back);
        command.keep(compiled.clone());
        Ok(())
    }

    /// Halves the slice of the batch until its scratch can be had, and leaves the kernels for it in `checked`.
    fn find_scratch(
        &self,
        catalog: &Catalog,
        workspace: &mut Workspace,
        Checked { compiled, variant, .. }: &mut Checked,
        items: u64,
    ) -> Result<(u64, [Option<Buffer>; 2])> {
        let affordable = workspace.affordable(&catalog.engine);
        let mut slice = items.min(compiled.recipe.most_items());
        let mut laid_out_for = self.plan.task(self.operation)?.job.batch();
        loop {
            let areas = compiled.recipe.scratch_bytes(slice);
            let bytes = Workspace::footprint(areas);
            // Unless the batch is its slowest axis, scratch shrinks with the slice only if it is laid out anew.
            let can_tighten = slice < laid_out_for && !compiled.recipe.scratch_is_by_item();
            let is_last_try = slice == 1 && !can_tighten;
            if bytes <= affordable || is_last_try {
                match workspace.take(&catalog.engine, areas) {
                    Err(failure) if failure.is_out_of_memory() && !is_last_try => {}
                    outcome => return Ok((slice, outcome?)),
                }
            }
            if can_tighten && (slice == 1 || bytes / laid_out_for * slice <= affordable) {
                // Powers of two, so that a plan gathers few such variants.
                (slice, laid_out_for) = (1 << slice.ilog2(), 1 << slice.ilog2());
                *compiled = self.plan.compiled(catalog, &Variant { slice: Some(slice), ..*variant })?;
            } else {
                slice = slice.next_power_of_two() / 2;
            }
        }
    }
}

impl Checked {
    /// Moves to scratch an input that is in the output's way, and arrays that kernels cannot reach. Returns the copy
    /// that then brings the output home.
    fn move_to_stand_ins(
        &mut self,
        catalog: &Catalog,
        workspace: &mut Workspace,
        command: &mut Command,
    ) -> Result<Option<Op>> {
        let (engine, memory) = (&*catalog.engine, &mut self.memory);
        for (side, _) in READ_SIDES.into_iter().filter(|&(side, _)| !(side == Side::Input && self.variant.in_place)) {
            let must_move =
                |region: &Region| side == Side::Input && self.copies_input || !region.block().is_addressable();
            if let Some(array) = memory.arrays[side as usize].as_mut().filter(|array| must_move(&array.region)) {
                array.region = workspace.copy_of(engine, command, &array.region)?;
            }
        }
        if memory.of(Side::Output).region.block().is_addressable() {
            return Ok(None);
        }
        let home = memory.of(Side::Output).region.clone();
        let sides = if self.variant.in_place { &[Side::Output, Side::Input][..] } else { &[Side::Output] };
        let hull = sides.iter().fold(home.clone(), |hull, &side| hull.hull(&memory.of(side).region));
        let stand_in = match self.variant.in_place || self.output.coverage == Coverage::Strided {
            true => workspace.copy_of(engine, command, &hull)?,
            false => workspace.stand_in(engine, command, &hull)?,
        };
        for &side in sides {
            let region = &mut memory.arrays[side as usize].as_mut().expect("both are always bound").region;
            *region = stand_in.slice(region.start - hull.start, region.len);
        }
        Ok(Some(Op::copy(memory.of(Side::Output).region.clone(), home)))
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
