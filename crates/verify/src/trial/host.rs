//! A trial's arrays in the host's memory, under either back end.

use std::cell::RefCell;

use kestrelfft::{HostArguments, Plan};

use super::backend::{Backend, Operand, Operands, Scratch};
use super::convert::operation;
use super::error::Result;
use crate::problem::Problem;

/// How much device memory a trial on host arrays allows.
#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Free,
    /// What the library names as the least.
    Least,
    /// The geometric mean of that, and of what it takes by default.
    Middling,
    Bytes(usize),
}

pub struct Host {
    budget: Budget,
    buffers: RefCell<Vec<Vec<u8>>>,
}

impl Host {
    pub fn new(budget: Budget) -> Self {
        Self { budget, buffers: RefCell::default() }
    }
}

impl Backend for Host {
    fn add_buffer(&mut self, bytes: usize) -> Result<usize> {
        self.buffers.get_mut().push(vec![0; bytes]);
        Ok(self.buffers.get_mut().len() - 1)
    }

    fn fill(&self, buffer: usize, bytes: usize, pattern: [u8; 2]) -> Result<()> {
        self.buffers.borrow_mut()[buffer][..bytes].as_chunks_mut().0.fill(pattern);
        Ok(())
    }

    fn write(&self, buffer: usize, start: usize, src: &[u8]) -> Result<()> {
        self.buffers.borrow_mut()[buffer][start..][..src.len()].copy_from_slice(src);
        Ok(())
    }

    fn read(&self, buffer: usize, start: usize, dst: &mut [u8]) -> Result<()> {
        dst.copy_from_slice(&self.buffers.borrow()[buffer][start..][..dst.len()]);
        Ok(())
    }

    fn execute(&mut self, plan: &Plan, problem: &Problem, operands: &Operands, _: Scratch) -> Result<()> {
        let Operands { input, output, filter, window, .. } = *operands;
        let (buffers, operation) = (self.buffers.get_mut(), operation(problem.operation));
        // Safe Rust lets the input share its slice only with the output.
        let shared = input.filter(|input| operands.arrays.iter().any(|(_, array)| array.buffer == input.buffer));
        let copy =
            shared.map(|input| buffers[input.buffer][input.start()..input.view_start + input.view_bytes].to_vec());
        let mut slices = Vec::from_iter(buffers.iter_mut().map(Some));
        let mut view = |of: Operand| {
            &mut slices[of.buffer].take().expect("each buffer has one owner")[of.view_start..][..of.view_bytes]
        };
        let mut array = |of: Operand| &mut view(of)[of.offset..];
        let mut arguments = match (input, output) {
            (Some(input), Some(output)) if input.buffer == output.buffer => {
                let whole = Operand { offset: 0, view_bytes: input.view_bytes.max(output.view_bytes), ..input };
                HostArguments::in_place(array(whole)).input_offset(input.offset).output_offset(output.offset)
            }
            _ => match (copy.as_deref().or_else(|| input.map(|input| &*array(input))), output.map(&mut array)) {
                (Some(input), Some(output)) => HostArguments::new(input, output),
                (Some(input), None) => HostArguments::from_input(input),
                (None, Some(output)) => HostArguments::to_output(output),
                (None, None) => HostArguments::empty(),
            },
        };
        arguments =
            operands.arrays.iter().fold(arguments, |arguments, (name, of)| arguments.array_mut(name, array(*of)));
        arguments = operands.scalars.iter().fold(arguments, |arguments, (name, value)| arguments.scalar(name, *value));
        arguments = filter.into_iter().fold(arguments, |arguments, filter| arguments.filter(array(filter)));
        arguments = window.into_iter().fold(arguments, |arguments, window| arguments.window(array(window)));
        if !operands.origin.is_empty() {
            arguments = arguments.origin(&operands.origin);
        }
        let budget = match self.budget {
            Budget::Free => None,
            Budget::Least => Some(plan.prepare_host(operation, &arguments)?.least_device_bytes),
            Budget::Middling => plan
                .prepare_host(operation, &arguments)
                .map(|info| Some((info.least_device_bytes * info.device_bytes).isqrt()))?,
            Budget::Bytes(bytes) => Some(bytes),
        };
        let arguments = budget.into_iter().filter(|&bytes| bytes > 0).fold(arguments, HostArguments::max_device_bytes);
        Ok(plan.execute_host(operation, arguments)?)
    }
}
