//! Streams, and the library's own.

use std::ffi::c_uint;
use std::sync::Arc;

use super::context::Context;
use super::driver::{CuHandle, receive};
use super::memory::Allocation;
use crate::error::Result;

/// `CU_STREAM_NON_BLOCKING`
const NON_BLOCKING: c_uint = 1;

/// A stream that someone else owns.
pub struct CudaStream(pub(super) CuHandle);

impl CudaStream {
    /// `raw` is a CUDA stream that outlives the result, or one of the default streams. The addresses that its work is
    /// given are good for what that work does with them.
    pub unsafe fn new(raw: usize) -> Self {
        Self(CuHandle(raw))
    }
}

/// A stream for the library's own memory, which neither waits for the program's work nor holds it up.
pub struct OwnStream {
    context: Arc<Context>,
    pub stream: CudaStream,
}

impl OwnStream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: a context is current.
        let raw =
            context.beside_captures(|driver| receive(|raw| unsafe { driver.cuStreamCreate(raw, NON_BLOCKING) }))?;
        Ok(Self { context: context.clone(), stream: CudaStream(raw) })
    }
}

impl Drop for OwnStream {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once, and its work still completes.
        let _ = self.context.beside_captures(|driver| unsafe { driver.cuStreamDestroy_v2(self.stream.0) });
    }
}

/// One with two chunks of staging memory.
pub(super) struct Ring {
    pub own: OwnStream,
    pub pinned: Allocation,
}
