//! Checks one execution's buffers, and turns it into a command.

use std::sync::Arc;

use kestrelfft_compiler::problem::{INPUT, OUTPUT, OperandId, Operation, PerOperand, present};

use crate::error::{Result, ensure};
use crate::memory::{Buffer, Region};
use crate::queue::{Command, Coverage, Detached, Engine, Op, Queue, Workspace};
use crate::transform::arguments::{Argument, Arguments, Portion, Settings};
use crate::transform::catalog::Catalog;
use crate::transform::launch::Launch;
use crate::transform::plan::Plan;

pub struct Execution {
    pub plan: Arc<Plan>,
    pub operation: Operation,
    /// For each operand that is given: its buffer, and where in that it begins.
    pub buffers: PerOperand<(Buffer, u64)>,
    pub workspace: Workspace,
    pub settings: Settings,
}

/// The part of a caller's buffer that an operand spans.
struct View {
    buffer: Buffer,
    first_element: u64,
    coverage: Coverage,
}

/// An execution that takes its scratch once a queue has admitted it.
struct Checked<'a> {
    engine: &'a Engine,
    launch: Launch<'a>,
    views: PerOperand<View>,
    arguments: Arguments<Region>,
}

impl Execution {
    pub fn enqueue(&self, catalog: &Catalog, queue: &Queue) -> Result<()> {
        let (engine, mut command) = (queue.engine(), Command::default());
        let Some(mut checked) = self.check(catalog, engine, &mut command)? else { return engine.gpu.ensure_alive() };
        let written = present(&checked.views).filter(|(id, _)| checked.launch.problem.operand(*id).is_written);
        let permit = queue.admit(written.map(|(_, view)| view.buffer.len()).sum())?;
        checked.append(self.workspace.on(queue), queue.workspace(), &mut command)?;
        permit.record(command).map(drop)
    }

    /// The result keeps the plan and the buffers alive.
    pub fn detach(self, catalog: &Catalog, engine: &Arc<Engine>) -> Result<Detached> {
        let mut command = Command::default();
        if let Some(mut checked) = self.check(catalog, engine, &mut command)? {
            checked.append(self.workspace.clone(), Workspace::Own(None), &mut command)?;
        }
        engine.detach(command, Box::new(self))
    }

    /// Declares the caller's buffers in `command`. None if there is nothing to do.
    fn check<'a>(
        &'a self,
        catalog: &'a Catalog,
        engine: &'a Engine,
        command: &mut Command,
    ) -> Result<Option<Checked<'a>>> {
        let portion = Portion::new(self.plan.problem(self.operation)?, &self.buffers, &self.settings)?;
        let mut views = PerOperand::new();
        for (id, given) in self.buffers.iter().enumerate() {
            views.push(given.as_ref().map(|given| View::new(&portion, id, given)).transpose()?);
        }
        if portion.problem.is_empty {
            return Ok(None);
        }

        let argument = |view: &View| Argument { memory: view.buffer.region(), first_element: view.first_element };
        let operands = views.iter().map(|view| view.as_ref().map(argument)).collect();
        let arguments = Arguments::new(portion.problem, operands, &self.settings);
        self.workspace.check(arguments.operands.iter().flatten().map(|argument| &argument.memory))?;
        let variant = arguments.variant(&portion, self.settings.overwrite_input)?;
        for (id, View { buffer, coverage, .. }) in present(&views) {
            let operand = portion.problem.operand(id);
            if operand.is_read {
                command.read(&operand.name, buffer, *coverage)?;
            }
            if operand.is_written {
                command.write(buffer, *coverage);
            }
        }
        Ok(Some(Checked { engine, launch: Launch::new(catalog, &self.plan, &portion, variant)?, views, arguments }))
    }
}

impl View {
    fn new(portion: &Portion, id: OperandId, (buffer, offset): &(Buffer, u64)) -> Result<Self> {
        let (operand, layout) = (portion.problem.operand(id), portion.layout(id));
        let name = &operand.name;
        let buffer = buffer.view(name, *offset, layout.span_bytes())?;
        let (offset, real_bytes) = (buffer.offset(), layout.format.real_bytes());
        ensure!(
            offset.is_multiple_of(real_bytes),
            InvalidArgument,
            "{name} begins at offset {offset} of its allocation, but must be aligned to one real number, \
             {real_bytes} bytes"
        );
        let coverage = if layout.is_dense() && !operand.is_framed() { Coverage::Whole } else { Coverage::Strided };
        Ok(Self { buffer, first_element: layout.first_element_offset(), coverage })
    }
}

impl Checked<'_> {
    /// `own` is the library's workspace, whichever the execution has.
    fn append(&mut self, mut workspace: Workspace, mut own: Workspace, command: &mut Command) -> Result<()> {
        let copies_back = self.move_to_stand_ins(&mut workspace, command)?;
        let Self { engine, launch, views, arguments } = self;
        let scratch = launch.find_scratch(workspace.affordable(engine), |areas| workspace.take(engine, areas))?;
        if let Some(input) =
            views[INPUT].as_ref().filter(|_| launch.executable.passes.overwrites_input() && !launch.copies_input)
        {
            command.write(&input.buffer, input.coverage);
        }
        arguments.scratch = scratch.map(|area| area.map(|area| command.use_scratch(area)));
        launch.executable.binding.iter().for_each(|binding| arguments.bind(binding));
        let [ledger, _] = own.take(engine, [launch.ledger_bytes(), 0])?;
        arguments.ledger = ledger.map(|ledger| command.use_scratch(ledger));
        launch.runs().try_for_each(|run| arguments.dispatch(command, (engine, &mut own), launch.problem, run))?;
        command.ops.extend(copies_back);
        command.keep(launch.executable.clone());
        Ok(())
    }

    /// Moves to scratch an input that is in an output's way, and operands that kernels cannot reach. Returns the copies
    /// that then bring the outputs home.
    fn move_to_stand_ins(&mut self, workspace: &mut Workspace, command: &mut Command) -> Result<Vec<Op>> {
        let (Self { engine, launch, views, arguments }, mut copies_back) = (self, Vec::new());
        let in_place = launch.variant.in_place;
        for (id, view) in present(views).filter(|(id, _)| *id != INPUT || !in_place) {
            let (operand, home) = (launch.problem.operand(id), &arguments.of(id).memory);
            if home.block().is_addressable() && !(id == INPUT && launch.copies_input) {
                continue;
            }
            let (home, together) = (home.clone(), if id == OUTPUT && in_place { &[OUTPUT, INPUT][..] } else { &[id] });
            let hull = together.iter().fold(home.clone(), |hull, &id| hull.hull(&arguments.of(id).memory));
            let stand_in = match operand.is_read || together.len() > 1 || view.coverage == Coverage::Strided {
                true => workspace.copy_of(engine, command, &hull)?,
                false => workspace.stand_in(engine, command, &hull)?,
            };
            for &id in together {
                let region = &mut arguments.operands[id].as_mut().expect("it has a view").memory;
                *region = stand_in.slice(region.start - hull.start, region.len);
            }
            copies_back.extend(operand.is_written.then(|| Op::copy(arguments.of(id).memory.clone(), home)));
        }
        Ok(copies_back)
    }
}
