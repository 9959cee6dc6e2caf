//! A kernel that the driver has compiled and loaded.

use std::ffi::{CStr, CString, c_int};
use std::ptr::null;
use std::sync::Arc;

use kestrelfft_compiler::kernel::{Module, PTX_ENTRY_POINT};

use super::context::Context;
use super::driver::{CuHandle, receive};
use crate::error::{Error, Result, try_vec};

/// `CU_JIT_ERROR_LOG_BUFFER` and its size.
const ERROR_LOG: [c_int; 2] = [5, 6];
/// `CU_JIT_INPUT_PTX`.
const PTX: c_int = 1;
/// `CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES`.
const MAX_SHARED_BYTES: c_int = 8;
/// `CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED`.
const LARGE_CLUSTERS: c_int = 14;

/// `CU_FUNC_ATTRIBUTE_NUM_REGS` and `CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES`, under the names that Vulkan has for them.
const STATISTICS: [(&str, c_int); 2] = [("Register Count", 4), ("Local Memory Size", 3)];

/// Dropping it waits for the context's work, as the driver does before it unloads.
pub struct Function {
    context: Arc<Context>,
    module: CuHandle,
    pub(super) raw: CuHandle,
    pub(super) threads: u32,
    pub(super) shared_bytes: u32,
    pub(super) cluster_size: u32,
}

impl Function {
    /// `code` comes from `machine_code`, of the `source`.
    pub fn load(context: &Arc<Context>, code: &[u8], source: &Module) -> Result<Self> {
        let (threads, shared_bytes, cluster_size) =
            (source.threads(), source.shared_bytes() as u32, source.cluster_size());
        let name = CString::new(PTX_ENTRY_POINT).expect("a name has no NUL");
        // SAFETY: the code is whole.
        context.beside_captures(|driver| unsafe {
            let module = receive(|module| driver.cuModuleLoadData(module, code.as_ptr()))?;
            let mut function =
                Self { context: context.clone(), module, raw: CuHandle(0), threads, shared_bytes, cluster_size };
            driver.cuModuleGetFunction(&mut function.raw, module, name.as_ptr())?;
            if cluster_size > 1 {
                driver.cuFuncSetAttribute(function.raw, LARGE_CLUSTERS, 1)?;
            }
            driver.cuFuncSetAttribute(function.raw, MAX_SHARED_BYTES, shared_bytes as c_int).map(|()| function)
        })
    }

    pub fn statistics(&self) -> Result<Vec<(String, u64)>> {
        let ask = |(name, attribute): (&str, c_int)| {
            // SAFETY: the function is loaded.
            let value = self.context.beside_captures(|driver| unsafe {
                receive(|value| driver.cuFuncGetAttribute(value, attribute, self.raw))
            })?;
            Ok((name.into(), value as u64))
        };
        STATISTICS.into_iter().map(ask).collect()
    }

    /// Compiles PTX that ends in NUL for the context's GPU. Loading it as a module would do that too, but the driver
    /// then compiles only one at a time.
    pub fn machine_code(context: &Context, ptx: &[u8]) -> Result<Vec<u8>> {
        let mut log = [0u8; 512];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len() - 1];
        // SAFETY: the source is whole, the log outlives the linker, and the code is copied before that goes.
        let compiled = context.beside_captures(|driver| unsafe {
            let linker = receive(|linker| driver.cuLinkCreate_v2(2, ERROR_LOG.as_ptr(), values.as_mut_ptr(), linker))?;
            let (mut code, mut len) = (null(), 0);
            let copy = driver
                .cuLinkAddData_v2(linker, PTX, ptx.as_ptr(), ptx.len(), null(), 0, null(), null())
                .and_then(|()| driver.cuLinkComplete(linker, &mut code, &mut len))
                .and_then(|()| try_vec(len, "a kernel's code"))
                .map(|mut copy| {
                    copy.extend_from_slice(std::slice::from_raw_parts(code, len));
                    copy
                });
            let _ = driver.cuLinkDestroy(linker);
            copy
        });
        compiled.map_err(|failure| {
            match CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().trim() {
                "" => failure,
                log => Error::new(failure.kind, format_args!("{failure}: {log}")),
            }
        })
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: it is unloaded once.
        let _ = self.context.beside_captures(|driver| unsafe { driver.cuModuleUnload(self.module) });
    }
}
