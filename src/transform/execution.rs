//! Checks one execution's buffers, and turns it into a command.

use std::borrow::Cow;
use std::sync::Arc;

use kestrelfft_compiler::planner::Variant;
use kestrelfft_compiler::problem::{INPUT, OUTPUT, Operand, Operation, PerOperand, Problem, present};

use super::arguments::{Argument, Arguments};
use super::catalog::Catalog;
use super::plan::{Executable, Plan};
use crate::error::{Result, ensure, error};
use crate::memory::Buffer;
use crate::queue::{Command, Coverage, Detached, Op, Queue, Workspace};

/// Each takes host memory until the work has finished.
const MOST_SLICES: u64 = 1 << 16;

pub struct Execution {
    pub plan: Arc<Plan>,
    pub operation: Operation,
    /// For each operand that is given: its buffer, and where in that it begins.
    pub buffers: PerOperand<(Buffer, u64)>,
    pub workspace: Workspace,
    /// A shorter first batch axis.
    pub batch: Option<u64>,
    pub overwrite_input: bool,
}

/// The part of a caller's buffer that an operand spans.
struct View {
    buffer: Buffer,
    first_element: u64,
    coverage: Coverage,
}

impl Execution {
    pub fn enqueue(&self, catalog: &Catalog, queue: &Queue) -> Result<()> {
        let mut command = Command::default();
        let Some(mut launch) = self.check(catalog, &mut command)? else { return catalog.engine.gpu.ensure_alive() };
        let permit = queue.admit(launch.output.buffer.len())?;
        launch.append(self.workspace.on(queue), &mut command)?;
        permit.record(command).map(drop)
    }

    /// The result keeps the plan and the buffers alive.
    pub fn detach(self, catalog: &Catalog) -> Result<Detached> {
        let mut command = Command::default();
        if let Some(mut launch) = self.check(catalog, &mut command)? {
            launch.append(self.workspace.clone(), &mut command)?;
        }
        catalog.engine.detach(command, Box::new(self))
    }

    /// Declares the caller's buffers in `command`. None if there is nothing to do.
    fn check<'a>(&'a self, catalog: &'a Catalog, command: &mut Command) -> Result<Option<Launch<'a>>> {
        let problem = self.plan.problem(self.operation)?;
        let shortened = self.batch.map(|batch| shortened_axis(problem, batch).map(|axis| (axis, batch))).transpose()?;
        let optional =
            present(&self.buffers).map(|(id, _)| id).filter(|&id| problem.operand(id).is_optional()).collect();
        problem.check_given(optional)?;
        let mut views = PerOperand::new();
        for (id, given) in self.buffers.iter().enumerate() {
            views.push(given.as_ref().map(|given| View::new(problem.operand(id), given, shortened)).transpose()?);
        }
        if problem.is_empty {
            return Ok(None);
        }

        let argument = |view: &View| Argument { region: view.buffer.region(), first_element: view.first_element };
        let operands = views.iter().map(|view| view.as_ref().map(argument)).collect();
        let arguments = Arguments { operands, scratch: [None, None] };
        self.workspace.check(arguments.operands.iter().flatten().map(|argument| &argument.region))?;
        let mut input_is_shared = false;
        for (id, view) in present(&views).filter(|(id, _)| *id != OUTPUT) {
            let name = problem.operand(id).name;
            if id != INPUT {
                ensure!(!arguments.overlap(id, OUTPUT), InvalidArgument, "{name} overlaps output");
                input_is_shared |= arguments.overlap(id, INPUT);
            }
            command.read(name, &view.buffer, view.coverage)?;
        }
        let [input, output] = [INPUT, OUTPUT].map(|id| views[id].take().expect("both are always given"));
        command.write(&output.buffer, output.coverage);

        let overlaps = arguments.overlap(INPUT, OUTPUT);
        let unpaired = present(&arguments.operands)
            .filter(|(id, argument)| !problem.operand(*id).layout.format.is_paired(argument.address()));
        let wish = Variant {
            in_place: overlaps && arguments.of(INPUT).address() == arguments.of(OUTPUT).address(),
            overwrite_input: overlaps || self.overwrite_input,
            optional,
            unpaired: unpaired.map(|(id, _)| id).collect(),
            ..Variant::usual(self.operation)
        };
        let mut variant = wish.settled(problem);
        variant.overwrite_input &= !input_is_shared;
        Ok(Some(Launch {
            catalog,
            plan: &self.plan,
            problem,
            items: shortened
                .zip(problem.first_batch_axis)
                .map_or(problem.batch(), |((_, batch), (_, len))| problem.batch() / len * batch),
            input,
            output,
            arguments,
            executable: catalog.executable(&self.plan, &variant)?,
            variant,
            copies_input: overlaps && !variant.in_place,
        }))
    }
}

impl View {
    /// `shortened` is an axis, and its length in this execution.
    fn new(operand: &Operand, (buffer, offset): &(Buffer, u64), shortened: Option<(usize, u64)>) -> Result<Self> {
        let (name, mut layout) = (operand.name, Cow::Borrowed(&operand.layout));
        shortened.into_iter().for_each(|(axis, batch)| layout.to_mut().axes[axis].extent = batch);
        let buffer = buffer.view(name, *offset, layout.span_bytes())?;
        let (offset, real_bytes) = (buffer.offset(), layout.format.real_bytes());
        ensure!(
            offset.is_multiple_of(real_bytes),
            InvalidArgument,
            "{name} begins at offset {offset} of its allocation, but must be aligned to one real number, \
             {real_bytes} bytes"
        );
        let coverage = if layout.is_dense() { Coverage::Whole } else { Coverage::Strided };
        Ok(Self { buffer, first_element: layout.first_element_offset(), coverage })
    }
}

/// An execution that is valid and compiled, and takes its scratch once a queue has admitted it.
struct Launch<'a> {
    catalog: &'a Catalog,
    plan: &'a Plan,
    problem: &'a Problem,
    /// Of the merged batch.
    items: u64,
    input: View,
    output: View,
    arguments: Arguments,
    variant: Variant,
    executable: Arc<Executable>,
    /// Input and output overlap in a way that no passes can work with.
    copies_input: bool,
}

impl Launch<'_> {
    fn append(&mut self, mut workspace: Workspace, command: &mut Command) -> Result<()> {
        let copy_back = self.move_to_stand_ins(&mut workspace, command)?;
        let (items, (slice, scratch)) = (self.items, self.find_scratch(&mut workspace)?);
        let slices = items.div_ceil(slice);
        ensure!(
            slices <= MOST_SLICES,
            OutOfHostMemory,
            "the scratch holds {slice} of {items} items, which makes {slices} slices; the most is {MOST_SLICES}"
        );
        let Executable { passes, kernels } = &*self.executable;
        if passes.overwrites_input() && !self.copies_input {
            command.write(&self.input.buffer, self.input.coverage);
        }
        self.arguments.scratch = scratch.map(|area| area.map(|area| command.use_scratch(area)));
        for first in (0..items).step_by(slice as usize) {
            for (pass, kernel) in passes.list.iter().zip(kernels) {
                command.ops.push(self.arguments.dispatch(self.problem, pass, kernel, first, slice.min(items - first)));
            }
        }
        command.ops.extend(copy_back);
        command.keep(self.executable.clone());
        Ok(())
    }

    /// Halves the slice of the batch until its scratch can be had, and takes the executable for that slice.
    fn find_scratch(&mut self, workspace: &mut Workspace) -> Result<(u64, [Option<Buffer>; 2])> {
        let engine = &self.catalog.engine;
        let affordable = workspace.affordable(engine);
        let mut slice = self.items.min(self.executable.passes.most_items());
        let mut laid_out_for = self.problem.batch();
        loop {
            let areas = self.executable.passes.scratch_bytes(slice);
            let bytes = Workspace::footprint(areas);
            // Unless the batch is its slowest axis, scratch shrinks with the slice only if it is laid out anew.
            let can_tighten = slice < laid_out_for && !self.executable.passes.scratch_is_by_item();
            let is_last_try = slice == 1 && !can_tighten;
            if bytes <= affordable || is_last_try {
                match workspace.take(engine, areas) {
                    Err(failure) if failure.is_out_of_memory() && !is_last_try => {}
                    outcome => return Ok((slice, outcome?)),
                }
            }
            if can_tighten && (slice == 1 || bytes / laid_out_for * slice <= affordable) {
                // Powers of two, so that a plan gathers few such variants.
                (slice, laid_out_for) = (1 << slice.ilog2(), 1 << slice.ilog2());
                self.executable =
                    self.catalog.executable(self.plan, &Variant { slice: Some(slice), ..self.variant })?;
            } else {
                slice = slice.next_power_of_two() / 2;
            }
        }
    }

    /// Moves to scratch an input that is in the output's way, and operands that kernels cannot reach. Returns the copy
    /// that then brings the output home.
    fn move_to_stand_ins(&mut self, workspace: &mut Workspace, command: &mut Command) -> Result<Option<Op>> {
        let (engine, arguments) = (&*self.catalog.engine, &mut self.arguments);
        let written = if self.variant.in_place { &[OUTPUT, INPUT][..] } else { &[OUTPUT] };
        for (id, argument) in arguments.operands.iter_mut().enumerate().filter(|(id, _)| !written.contains(id)) {
            if let Some(Argument { region, .. }) = argument
                && (id == INPUT && self.copies_input || !region.block().is_addressable())
            {
                *region = workspace.copy_of(engine, command, region)?;
            }
        }
        if arguments.of(OUTPUT).region.block().is_addressable() {
            return Ok(None);
        }
        let home = arguments.of(OUTPUT).region.clone();
        let hull = written.iter().fold(home.clone(), |hull, &id| hull.hull(&arguments.of(id).region));
        let stand_in = match self.variant.in_place || self.output.coverage == Coverage::Strided {
            true => workspace.copy_of(engine, command, &hull)?,
            false => workspace.stand_in(engine, command, &hull)?,
        };
        for &id in written {
            let region = &mut arguments.operands[id].as_mut().expect("both are always given").region;
            *region = stand_in.slice(region.start - hull.start, region.len);
        }
        Ok(Some(Op::copy(arguments.of(OUTPUT).region.clone(), home)))
    }
}

fn shortened_axis(problem: &Problem, batch: u64) -> Result<usize> {
    let (axis, len) = problem
        .first_batch_axis
        .ok_or_else(|| error!(InvalidArgument, "batch is {batch}, but the plan has no batch axis"))?;
    ensure!(batch <= len, InvalidArgument, "batch is {batch}, but the plan's first batch axis has length {len}");
    Ok(axis)
}
