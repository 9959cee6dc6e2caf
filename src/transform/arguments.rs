//! The memory that one execution works on, and the words that tell a kernel where it is.

use std::borrow::Cow;

use kestrelfft_compiler::kernel::{Argument as Word, Sizes};
use kestrelfft_compiler::planner::{Misalignments, Place, Variant};
use kestrelfft_compiler::problem::{
    INPUT, Layout, OUTPUT, OperandId, OperandSet, PerAxis, PerOperand, Problem, present,
};
use smallvec::{SmallVec, smallvec};

use super::compiled::{Binding, Constants, Run};
use crate::error::{Result, ensure, error};

/// What a kernel is told at a dispatch.
pub type Words = SmallVec<[u32; 32]>;

/// What an execution gives beside its arrays.
#[derive(Default)]
pub struct Settings {
    /// A shorter first batch axis.
    pub batch: Option<u64>,
    pub overwrite_input: bool,
    /// As many as the problem has.
    pub scalars: SmallVec<[f64; 4]>,
    /// Empty, or one for each axis.
    pub origin: PerAxis<u64>,
}

/// A range of memory, in a back end's own type.
pub trait Memory {
    fn address(&self) -> u64;
    fn overlaps(&self, other: &Self) -> bool;
    /// Of a table that is not empty.
    fn of_table(table: &dyn Constants) -> Self;
}

/// Memory by its address.
#[derive(Clone, Copy)]
pub struct Span {
    pub address: u64,
    pub bytes: u64,
}

impl Span {
    /// The part that an array spans, if it has that much.
    pub fn holding(self, name: &str, layout: &Layout) -> Result<Self> {
        let (bytes, needed) = (self.bytes.min(u64::MAX - self.address), layout.span_bytes());
        ensure!(self.address != 0, InvalidArgument, "{name} is NULL");
        ensure!(needed <= bytes, InvalidArgument, "{name} has {bytes} bytes, but its layout spans {needed}");
        Ok(Self { bytes: needed, ..self })
    }
}

impl Memory for Span {
    fn address(&self) -> u64 {
        self.address
    }

    fn overlaps(&self, other: &Self) -> bool {
        let end = |span: &Self| span.address.saturating_add(span.bytes);
        self.address.max(other.address) < end(self).min(end(other))
    }

    fn of_table(table: &dyn Constants) -> Self {
        Self { address: table.address(), bytes: table.weight().bytes }
    }
}

/// An operand's memory, and where in it the element at position 0 of every axis lies.
pub struct Argument<M> {
    pub memory: M,
    pub first_element: u64,
}

pub struct Arguments<M> {
    pub operands: PerOperand<Argument<M>>,
    pub scratch: [Option<M>; 2],
    /// For the counters and the lists of one relay at a time.
    pub ledger: Option<M>,
    /// The bits of what the formulas make of the scalars.
    pub uniforms: SmallVec<[u64; 8]>,
    /// Of a general plan's operands.
    pub sizes: Option<[(OperandId, Sizes); 3]>,
}

/// The part of a problem that one execution asks for.
pub struct Portion<'a> {
    pub problem: &'a Problem,
    /// The optional operands that are given.
    optional: OperandSet,
    /// The first batch axis and its length, if that is not the plan's.
    shortened: Option<(usize, u64)>,
    /// Of the merged batch.
    pub items: u64,
}

impl<'a> Portion<'a> {
    pub fn new<T>(problem: &'a Problem, given: &[Option<T>], settings: &Settings) -> Result<Self> {
        let (mut shortened, mut items) = (None, problem.batch());
        if let Some(batch) = settings.batch {
            let (axis, len, is_free) = problem
                .first_batch_axis
                .ok_or_else(|| error!(InvalidArgument, "batch is {batch}, but the plan has no batch axis"))?;
            ensure!(
                batch <= len,
                InvalidArgument,
                "batch is {batch}, but the plan's first batch axis has length {len}"
            );
            ensure!(
                batch == len || is_free || problem.is_empty,
                InvalidArgument,
                "batch is {batch}, but axis {axis} is summed, rearranged or framed, and so keeps its length of {len}"
            );
            (shortened, items) = if batch == len { (None, items) } else { (Some((axis, batch)), items / len * batch) };
        }
        problem.formulas.check_origin(&settings.origin, shortened)?;
        let optional = present(given).map(|(id, _)| id).filter(|&id| problem.operand(id).is_optional).collect();
        problem.check_given(optional)?;
        Ok(Self { problem, optional, shortened, items })
    }

    pub fn layout(&self, id: OperandId) -> Cow<'a, Layout> {
        let mut layout = Cow::Borrowed(&self.problem.operand(id).layout);
        self.shortened.into_iter().for_each(|(axis, batch)| layout.to_mut().axes[axis].extent = batch);
        layout
    }
}

impl<M> Arguments<M> {
    /// Without scratch.
    pub fn new(problem: &Problem, operands: PerOperand<Argument<M>>, settings: &Settings) -> Self {
        Self {
            operands,
            scratch: [None, None],
            ledger: None,
            sizes: None,
            uniforms: problem.formulas.uniforms.evaluate(&settings.scalars, &settings.origin),
        }
    }

    pub fn of(&self, id: OperandId) -> &Argument<M> {
        self.operands[id].as_ref().expect("passes use only operands that were given")
    }

    pub fn at(&self, place: Place) -> &M {
        match place {
            Place::Operand(id) => &self.of(id).memory,
            Place::Scratch(area) => self.scratch[area].as_ref().expect("the passes' scratch was allocated"),
        }
    }

    pub fn ledger(&self) -> &M {
        self.ledger.as_ref().expect("a relay's ledger was allocated")
    }

    /// The same arguments in other memory.
    pub fn try_map<N>(&self, mut convert: impl FnMut(&M) -> Result<N>) -> Result<Arguments<N>> {
        let mut argument =
            |&Argument { ref memory, first_element }| Ok(Argument { memory: convert(memory)?, first_element });
        let operands = self.operands.iter().map(|one| one.as_ref().map(&mut argument).transpose());
        let operands = operands.collect::<Result<_>>()?;
        let [first, second] = self.scratch.each_ref().map(|area| area.as_ref().map(&mut convert).transpose());
        let ledger = self.ledger.as_ref().map(&mut convert).transpose()?;
        Ok(Arguments {
            operands,
            scratch: [first?, second?],
            ledger,
            uniforms: self.uniforms.clone(),
            sizes: self.sizes,
        })
    }
}

impl<M: Memory> Arguments<M> {
    /// The variant that suits these operands, and whether the input must first be copied out of the outputs' way.
    pub fn variant(&self, portion: &Portion, overwrite_input: bool) -> Result<(Variant, bool)> {
        let (problem, given) = (portion.problem, present(&self.operands).map(|(id, _)| id));
        let overlapping = |id: OperandId| {
            let own = self.operands[id].as_ref().map(|own| &own.memory);
            given
                .clone()
                .filter(move |&other| other != id && own.is_some_and(|own| own.overlaps(&self.of(other).memory)))
        };
        let is_written = |&id: &OperandId| problem.operand(id).is_written;
        for id in given.clone().filter(is_written) {
            if let Some(other) = overlapping(id).find(|&other| other != INPUT) {
                return Err(error!(
                    InvalidArgument,
                    "{} overlaps {}",
                    problem.operand(other).name,
                    problem.operand(id).name
                ));
            }
        }
        let mut outputs = overlapping(INPUT).filter(is_written);
        let first = outputs.next();
        let wish = Variant {
            in_place: (first, outputs.next()) == (Some(OUTPUT), None) && self.address(INPUT) == self.address(OUTPUT),
            overwrite_input: first.is_some() || overwrite_input,
            optional: portion.optional,
            misalignments: Misalignments::new(problem, given.clone().map(|id| (id, self.address(id)))),
            ..Variant::usual(problem.operation)
        };
        let mut variant = wish.settled(problem);
        variant.overwrite_input &= overlapping(INPUT).all(|id| is_written(&id));
        Ok((variant, first.is_some() && !variant.in_place))
    }

    /// Adds what a general plan takes beside the caller's input and output.
    pub fn bind(&mut self, binding: &Binding) {
        for (id, table) in &binding.tables {
            self.operands.resize_with(self.operands.len().max(id + 1), || None);
            self.operands[*id] = Some(Argument { memory: M::of_table(&*table.memory), first_element: 0 });
        }
        (self.uniforms, self.sizes) = (binding.uniforms.clone(), Some(binding.sizes));
    }

    /// The arguments of one of a run's modules, and its number of workgroups.
    pub fn words(&self, problem: &Problem, run: Run, module: usize) -> (Words, u32) {
        let (Run { dispatch, first, items, .. }, kernel) = (run, &run.kernels[module]);
        let mut words: Words = smallvec![0; kernel.parameters.words()];
        let groups = dispatch.groups_for(&dispatch.modules[module], items);
        let address = |place: Place| match place {
            Place::Operand(id) => {
                self.address(id).wrapping_add_signed(problem.item_stride(id).wrapping_mul(first as i64))
            }
            scratch => self.at(scratch).address(),
        };
        for &(argument, start, len) in &kernel.parameters.list {
            let value = match argument {
                // Whoever dispatches fills that in.
                Word::FirstGroup => 0,
                Word::Count => items * dispatch.count_per_item,
                Word::FirstItem => first,
                Word::Operand(id) => address(dispatch.places[id].expect("a kernel's operands have places")),
                Word::Table(number) => kernel.tables[number].memory.address(),
                Word::Uniform(number) => self.uniforms[number],
                Word::Extent(id) => self.sizes_of(id).extent.into(),
                Word::Stride(id, slot) => self.sizes_of(id).strides[slot].into(),
                Word::Middle(leg) => address(dispatch.middles[leg]),
                Word::Counters => self.ledger().address(),
                Word::Postponed => self.ledger().address() + dispatch.ledger_bytes(items)[0],
                Word::Groups => groups,
            };
            words[start..][..len].copy_from_slice(&[value as u32, (value >> 32) as u32][..len]);
        }
        (words, groups as u32)
    }

    fn sizes_of(&self, id: OperandId) -> Sizes {
        self.sizes.iter().flatten().find(|(other, _)| *other == id).expect("the general plan was bound").1
    }

    /// Of an operand's first element.
    fn address(&self, id: OperandId) -> u64 {
        self.of(id).memory.address() + self.of(id).first_element
    }
}
