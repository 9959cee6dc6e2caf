//! Compiles a caller's module, once its interface is read and the device is known to be able to run it.

use std::ffi::CString;
use std::sync::Arc;

use super::interface::Interface;
use super::limits;
use super::module::ParsedModule;
use crate::error::{Kind, Result, error};
use crate::log::Level;
use crate::vulkan::{Gpu, UserPipeline};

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
    pub(super) pipeline: Arc<UserPipeline>,
}

impl Source {
    pub fn interface(&self) -> Result<Interface> {
        Interface::read(&ParsedModule::new(&self.code, &self.constants)?, &self.entry_point.to_string_lossy())
    }
}

impl UserKernel {
    pub fn compile(gpu: &Arc<Gpu>, source: &Source) -> Result<Self> {
        let interface = source.interface()?;
        limits::check(&interface, gpu)?;
        gpu.log().write(Level::Info, format_args!("compiling the caller's kernel of {} words", source.code.len()));
        let (points, push_bytes) = (interface.binding_points(), interface.push_bytes.next_multiple_of(4) as u32);
        let pipeline =
            UserPipeline::new(gpu, &source.code, &source.entry_point, &source.constants, &points, push_bytes);
        let pipeline = pipeline.map_err(|failure| match failure.kind {
            Kind::Internal | Kind::NoDevice => error!(BadData, "the driver could not compile the module: {failure}"),
            _ => failure,
        })?;
        Ok(Self { interface, pipeline: Arc::new(pipeline) })
    }
}
