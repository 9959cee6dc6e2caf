//! Memory that is allocated at once, and the pool of memory that is taken in a stream's order.

use std::ffi::{c_int, c_uint};
use std::sync::Arc;

use super::context::Context;
use super::driver::{CuHandle, Driver, PoolProperties, receive};
use crate::error::Result;
use crate::vulkan::Location;

/// `CU_MEMHOSTALLOC_PORTABLE`: pinned for every context.
const PORTABLE: c_uint = 1;
/// `CU_MEM_ALLOCATION_TYPE_PINNED`, `CU_MEM_LOCATION_TYPE_DEVICE` and `CU_MEMPOOL_ATTR_RELEASE_THRESHOLD`.
const PINNED: c_int = 1;
const ON_A_DEVICE: c_int = 1;
const RELEASE_THRESHOLD: c_int = 4;

/// `CU_POINTER_ATTRIBUTE_MEMORY_TYPE`, its value `CU_MEMORYTYPE_DEVICE`, and `CU_POINTER_ATTRIBUTE_IS_MANAGED`.
pub(super) const MEMORY_TYPE: c_int = 2;
pub(super) const DEVICE_MEMORY: c_uint = 2;
pub(super) const IS_MANAGED: c_int = 8;

/// One of the two above, which are 0 for memory that CUDA does not know.
pub(super) fn pointer_attribute(driver: &Driver, attribute: c_int, address: u64) -> Result<c_uint> {
    // SAFETY: these attributes fit an unsigned int. Any address may be asked about.
    receive(|value| unsafe { driver.cuPointerGetAttributes(1, &attribute, &(value as _), address) })
}

/// Dropping it waits for the context's work, as the driver does before it frees.
pub struct Allocation {
    context: Arc<Context>,
    location: Location,
    /// 0 if it has no bytes.
    pub address: u64,
    pub bytes: u64,
}

impl Allocation {
    pub(super) fn new(context: &Arc<Context>, location: Location, bytes: u64) -> Result<Self> {
        // SAFETY: a context is current.
        let address = context.beside_captures(|driver| unsafe {
            match (bytes, location) {
                (0, _) => Ok(0),
                (_, Location::Device) => receive(|address| driver.cuMemAlloc_v2(address, bytes)),
                (_, Location::Host) => receive(|address| driver.cuMemHostAlloc(address, bytes, PORTABLE)),
            }
        })?;
        Ok(Self { context: context.clone(), location, address, bytes })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it is freed once, by the call that matches its allocation.
        let _ = self.context.beside_captures(|driver| unsafe {
            match (self.bytes, self.location) {
                (0, _) => Ok(()),
                (_, Location::Device) => driver.cuMemFree_v2(self.address),
                (_, Location::Host) => driver.cuMemFreeHost(self.address),
            }
        });
    }
}

/// The GPU's default pool would do, but it returns its memory at every wait unless its owner, the program, says not to.
pub(super) struct Pool {
    context: Arc<Context>,
    pub raw: CuHandle,
}

impl Pool {
    pub fn new(context: &Arc<Context>, ordinal: usize, retained_bytes: u64) -> Result<Self> {
        let properties =
            PoolProperties { kind: PINNED, location: [ON_A_DEVICE, ordinal as c_int], ..Default::default() };
        // SAFETY: the properties are whole, and the threshold is a 64-bit integer.
        context.beside_captures(|driver| unsafe {
            let pool = Self { context: context.clone(), raw: receive(|raw| driver.cuMemPoolCreate(raw, &properties))? };
            driver.cuMemPoolSetAttribute(pool.raw, RELEASE_THRESHOLD, &retained_bytes).map(|()| pool)
        })
    }

    /// Returns the memory that no work still uses.
    pub fn trim(&self) -> Result<()> {
        // SAFETY: the pool is alive.
        self.context.beside_captures(|driver| unsafe { driver.cuMemPoolTrimTo(self.raw, 0) })
    }
}

impl Drop for Pool {
    /// A pool belongs to the GPU, and so outlives a context that is reset or destroyed.
    fn drop(&mut self) {
        // SAFETY: it is destroyed once. The driver keeps its memory for as long as work uses it.
        let destroy = || unsafe { self.context.driver.cuMemPoolDestroy(self.raw) };
        let _ = self.context.beside_captures(|_| Ok(destroy())).unwrap_or_else(|_| destroy());
    }
}
