//! The caller's own compute kernels: reading a module's interface, compiling it, and checking each dispatch against it.

mod dispatch;
mod interface;
mod limits;
mod module;
mod parser;
#[cfg(test)]
mod tests;

use std::ffi::CString;
use std::sync::Arc;

pub use dispatch::{Access, Argument, Dispatch, Passing};
pub use interface::Interface;

use crate::error::{Kind, Result, error};
use crate::log::Level;
use crate::vulkan::{Gpu, Program};

/// All that a pipeline depends on.
#[derive(PartialEq, Eq, Hash)]
pub struct Source {
    pub code: Vec<u32>,
    pub entry_point: CString,
    /// Each specialisation constant's number and bytes, in order of number.
    pub constants: Vec<(u32, Vec<u8>)>,
}

pub struct UserKernel {
    pub interface: Interface,
    program: Arc<Program>,
}

impl Source {
    pub fn interface(&self) -> Result<Interface> {
        Interface::read(&module::Module::new(&self.code, &self.constants)?, &self.entry_point.to_string_lossy())
    }
}

impl UserKernel {
    pub fn compile(gpu: &Arc<Gpu>, source: &Source) -> Result<Self> {
        let interface = source.interface()?;
        limits::check(&interface, gpu)?;
        gpu.log().write(Level::Info, format_args!("compiling the caller's kernel of {} words", source.code.len()));
        let (slots, push_bytes) = (interface.slots(), interface.push_bytes.next_multiple_of(4) as u32);
        let program = Program::new(gpu, &source.code, &source.entry_point, &source.constants, &slots, push_bytes);
        let program = program.map_err(|failure| match failure.kind {
            Kind::Internal | Kind::NoDevice => error!(BadData, "the driver could not compile the module: {failure}"),
            _ => failure,
        })?;
        Ok(Self { interface, program: Arc::new(program) })
    }
}
