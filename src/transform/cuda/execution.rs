//! Checks one execution's pointers, and launches its kernels in the caller's stream.

use kestrelfft_compiler::problem::{INPUT, OperandId, Operation, PerOperand, present};
use smallvec::SmallVec;

use crate::cuda::{CudaStream, Runtime, Scratch, Work};
use crate::error::{Result, ensure};
use crate::queue::{VECTOR_BYTES, Workspace};
use crate::transform::arguments::{Argument, Arguments, Memory, Portion, Settings, Span};
use crate::transform::catalog::Catalog;
use crate::transform::launch::Launch;
use crate::transform::plan::Plan;

pub struct CudaExecution<'a> {
    pub plan: &'a Plan,
    pub operation: Operation,
    /// For each operand that is given: its address, and how many bytes are there at most.
    pub arrays: PerOperand<Span>,
    /// The caller's own.
    pub scratch: Option<Span>,
    pub settings: Settings,
}

/// Where scratch comes from.
enum Supply<'a> {
    /// The caller's memory, and how much of it is taken.
    Given(Span, u64),
    Pool(&'a Work<'a>, SmallVec<[Scratch<'a>; 3]>),
}

impl CudaExecution<'_> {
    pub fn run(&self, catalog: &Catalog, runtime: &Runtime, stream: &CudaStream) -> Result<()> {
        let portion = Portion::new(self.plan.problem(self.operation)?, &self.arrays, &self.settings)?;
        let work = Work::begin(runtime, stream)?;
        if portion.problem.is_empty {
            return Ok(());
        }
        let given = self.arrays.iter().enumerate();
        let operands = given.map(|(id, array)| array.map(|array| argument(&work, &portion, id, array)).transpose());
        let mut arguments = Arguments::new(portion.problem, operands.collect::<Result<_>>()?, &self.settings);
        let mut supply = self.supply(&work, &arguments)?;
        let mut launch =
            Launch::new(catalog, self.plan, &portion, arguments.variant(&portion, self.settings.overwrite_input)?)?;

        let input = launch.copies_input.then(|| arguments.of(INPUT).memory);
        // The copy is aligned like the input, since the variant was chosen for that.
        let copy = input.map(|input| supply.take(Workspace::stand_in_footprint(input.bytes))).transpose()?;
        let copy = input.zip(copy).map(|(input, start)| (input, start + input.address % VECTOR_BYTES));
        let ledger = supply.take_ledger(&launch)?;
        arguments.scratch = launch.find_scratch(supply.affordable(), |[first, second]| {
            let bytes = Workspace::footprint([first, second]);
            let address = supply.take(bytes)?;
            Ok([Span { address, bytes: first }, Span { address: address + bytes - second, bytes: second }].map(Some))
        })?;
        // Scratch that was laid out anew may link more passes.
        let is_enough = launch.ledger_bytes() <= ledger.bytes;
        arguments.ledger = Some(if is_enough { ledger } else { supply.take_ledger(&launch)? });
        launch.executable.binding.iter().for_each(|binding| arguments.bind(binding));
        work.keep(&launch.executable)?;
        if let (Some((input, copy)), Some(moved)) = (copy, &mut arguments.operands[INPUT]) {
            work.copy(input.address, copy, input.bytes)?;
            moved.memory.address = copy;
        }
        launch.runs().try_for_each(|run| arguments.launch(&work, portion.problem, run))
    }

    fn supply<'a>(&self, work: &'a Work<'a>, arguments: &Arguments<Span>) -> Result<Supply<'a>> {
        let Some(scratch @ Span { address, bytes }) = self.scratch else {
            return Ok(Supply::Pool(work, SmallVec::new()));
        };
        let is_aligned = address.is_multiple_of(VECTOR_BYTES);
        ensure!(is_aligned, InvalidArgument, "scratch ({address:#x}) is not aligned to {VECTOR_BYTES} bytes");
        let is_apart = present(&arguments.operands).all(|(_, argument)| !argument.memory.overlaps(&scratch));
        ensure!(is_apart, InvalidArgument, "scratch overlaps one of the arrays");
        if bytes > 0 {
            work.check_address("scratch", address)?;
        }
        Ok(Supply::Given(scratch, 0))
    }
}

fn argument(work: &Work, portion: &Portion, id: OperandId, array: Span) -> Result<Argument<Span>> {
    let (name, layout) = (&portion.problem.operand(id).name, portion.layout(id));
    let (address, real_bytes) = (array.address, layout.format.real_bytes());
    ensure!(
        address.is_multiple_of(real_bytes),
        InvalidArgument,
        "{name} ({address:#x}) is not aligned to one real number, {real_bytes} bytes"
    );
    let memory = array.holding(name, &layout)?;
    work.check_address(name, address)?;
    Ok(Argument { memory, first_element: layout.first_element_offset() })
}

impl Supply<'_> {
    fn affordable(&self) -> u64 {
        match self {
            Self::Given(memory, taken) => memory.bytes - taken,
            // The pool says when it has no more. Slicing any sooner could need a variant that is not prepared.
            Self::Pool(..) => u64::MAX,
        }
    }

    fn take_ledger(&mut self, launch: &Launch) -> Result<Span> {
        let bytes = launch.ledger_bytes().next_multiple_of(VECTOR_BYTES);
        Ok(Span { address: self.take(bytes)?, bytes })
    }

    /// Gives the address.
    fn take(&mut self, bytes: u64) -> Result<u64> {
        match self {
            _ if bytes == 0 => Ok(0),
            Self::Given(Span { address, bytes: has }, taken) => {
                let start = taken.next_multiple_of(VECTOR_BYTES);
                let end = start + bytes;
                ensure!(end <= *has, InvalidArgument, "scratch has {has} bytes, but at least {end} are needed");
                *taken = end;
                Ok(*address + start)
            }
            Self::Pool(work, held) => {
                held.push(work.scratch(bytes)?);
                Ok(held[held.len() - 1].address)
            }
        }
    }
}
