//! What a device of the CUDA back end has of the driver.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::context::Context;
use super::driver::receive;
use super::gpu::Gpu;
use super::graph;
use super::memory::{Allocation, DEVICE_MEMORY, IS_MANAGED, MEMORY_TYPE, Pool, pointer_attribute};
use super::stream::Ring;
use crate::error::{Result, ensure};
use crate::log::Log;
use crate::queue::SHARE_OF_MEMORY;
use crate::vulkan::Location;

pub struct Runtime {
    pub gpu: Gpu,
    pub context: Arc<Context>,
    pub log: Log,
    pub(super) scratch: Option<Pool>,
    /// Those that no transfer uses.
    pub(super) rings: Mutex<Vec<Ring>>,
    shrink_caches: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl Runtime {
    pub fn new(gpu: Gpu, context: Context, log: Log) -> Result<Self> {
        let (context, retained_bytes) = (Arc::new(context), gpu.properties.memory_bytes / SHARE_OF_MEMORY);
        let scratch = gpu.has_pools.then(|| Pool::new(&context, gpu.ordinal, retained_bytes)).transpose()?;
        Ok(Self { gpu, context, log, scratch, rings: Mutex::default(), shrink_caches: OnceLock::new() })
    }

    /// `shrink_caches` releases tables that only caches keep.
    pub fn when_memory_runs_out(&self, shrink_caches: Box<dyn Fn() + Send + Sync>) {
        let _ = self.shrink_caches.set(shrink_caches);
    }

    pub fn allocate(&self, location: Location, bytes: u64) -> Result<Allocation> {
        self.with_room(|| Allocation::new(&self.context, location, bytes))
    }

    /// Tries again with less in the caches, if memory runs out.
    pub(super) fn with_room<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        match allocate() {
            Err(failure) if failure.is_out_of_memory() => self.make_room().and_then(|()| allocate()),
            outcome => outcome,
        }
    }

    /// Refuses memory that only the device can reach.
    pub fn check_host_address(&self, name: &str, address: u64) -> Result<()> {
        self.context.current(|driver| {
            let ask = |attribute| pointer_attribute(driver, attribute, address);
            let is_reachable = ask(MEMORY_TYPE)? != DEVICE_MEMORY || ask(IS_MANAGED)? != 0;
            ensure!(
                is_reachable,
                InvalidArgument,
                "{name} ({address:#x}) is device memory, which kfft_cuda_execute takes"
            );
            Ok(())
        })
    }

    /// Fails if that much device memory could not be had.
    pub fn probe(&self, bytes: u64) -> Result<()> {
        // SAFETY: a context is current.
        let free = || self.context.current(|driver| receive(|free| unsafe { driver.cuMemGetInfo_v2(free, &mut 0) }));
        if bytes > 0 && bytes > free()? {
            let free = self.make_room().and_then(|()| free())?;
            ensure!(bytes <= free, OutOfDeviceMemory, "the plan's tables take {bytes} bytes, and {free} are free");
        }
        Ok(())
    }

    /// Drops the kernels that only destroyed graphs kept. That may wait for the GPU.
    pub fn collect(&self) {
        graph::drop_what_was_let_go();
    }

    pub fn release_spare_memory(&self) -> Result<()> {
        self.collect();
        drop(std::mem::take(&mut *self.rings.lock()));
        self.scratch.as_ref().map_or_else(|| self.context.ensure_alive(), Pool::trim)
    }

    fn make_room(&self) -> Result<()> {
        self.shrink_caches.get().into_iter().for_each(|shrink| shrink());
        self.release_spare_memory()
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.collect();
    }
}
