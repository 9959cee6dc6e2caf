//! Vulkan's GPU, memory and semaphores as CUDA sees them.

use std::sync::Arc;

use crate::cuda::context::Context;
use crate::cuda::driver::*;
use crate::cuda::gpu::Gpu;
use crate::cuda::stream::CudaStream;
use crate::error::{Error, Kind, Result, ensure, error};
use crate::os::ExternalHandle;
use crate::vulkan::{Block, Properties};

/// A block as CUDA sees it.
pub struct ExternalMemory {
    context: Arc<Context>,
    memory: CuHandle,
    pub address: u64,
}

/// A timeline semaphore as CUDA sees it. All of CUDA's work on it must be over before it is dropped.
pub struct ExternalSemaphore {
    context: Arc<Context>,
    raw: CuHandle,
}

/// Whatever is wrong with CUDA, the Vulkan device is still good.
fn unshareable(failure: Error) -> Error {
    match failure.kind {
        Kind::NoDevice | Kind::DeviceLost | Kind::InvalidArgument => Error { kind: Kind::Unsupported, ..failure },
        _ => failure,
    }
}

impl Context {
    /// As `current`, with the statuses that suit a Vulkan device.
    fn bridged<T>(&self, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        self.current(work).map_err(unshareable)
    }

    /// The primary context of a Vulkan device's GPU.
    pub(super) fn matching(gpu: &Properties) -> Result<Self> {
        let gpus = Gpu::list().map_err(unshareable)?;
        let (count, uuid) = (gpus.len(), u128::from_be_bytes(gpu.uuid));
        let same = gpus.iter().find(|other| other.properties.uuid == gpu.uuid).ok_or_else(|| {
            error!(Unsupported, "{} (UUID {uuid:032x}) is a different GPU than the {count} that CUDA sees", gpu.name)
        })?;
        Self::primary(same.ordinal).map_err(unshareable)
    }

    /// Checks a stream, and returns a number that no other has had.
    pub(super) fn identify(&self, stream: &CudaStream) -> Result<u64> {
        let (mut capturing, mut owner, mut id) = (0, CuHandle::default(), 0);
        // SAFETY: the stream is alive.
        self.bridged(|driver| unsafe {
            driver.cuStreamIsCapturing(stream.0, &mut capturing)?;
            // Its signal would become a node of a graph, and the queue would wait for it in vain.
            ensure!(capturing == 0, Unsupported, "stream is being captured into a graph");
            driver.cuStreamGetCtx(stream.0, &mut owner).and_then(|()| driver.cuStreamGetId(stream.0, &mut id))
        })?;
        ensure!(
            owner == self.raw,
            Unsupported,
            "stream belongs to a different GPU, or not to this one's primary context"
        );
        Ok(id)
    }
}

impl ExternalMemory {
    pub fn new(context: &Arc<Context>, block: &Block) -> Result<Self> {
        let (file, sharing) = block.export()?;
        let mut mapping = Self { context: context.clone(), memory: CuHandle::default(), address: 0 };
        let (size, flags) = (sharing.allocation_bytes, if sharing.dedicated { DEDICATED } else { 0 });
        context.bridged(|driver| {
            file.hand_over(|external| {
                let handle = TypedHandle::new(SHARED_MEMORY, external);
                let desc = MemoryDesc { handle, size, flags, ..Default::default() };
                // SAFETY: the handle is of an allocation of this GPU, with this size and these flags.
                unsafe { driver.cuImportExternalMemory(&mut mapping.memory, &desc) }
            })?;
            let desc = MappingDesc { size, ..Default::default() };
            // SAFETY: the range is the whole allocation.
            unsafe { driver.cuExternalMemoryGetMappedBuffer(&mut mapping.address, mapping.memory, &desc) }
        })?;
        Ok(mapping)
    }
}

impl Drop for ExternalMemory {
    fn drop(&mut self) {
        // SAFETY: each is released once, if it was made, and the mapping goes before its memory.
        let _ = self.context.bridged(|driver| unsafe {
            if self.address != 0 {
                driver.cuMemFree_v2(self.address)?;
            }
            if self.memory == CuHandle::default() { Ok(()) } else { driver.cuDestroyExternalMemory(self.memory) }
        });
    }
}

impl ExternalSemaphore {
    pub fn import(context: &Arc<Context>, file: &ExternalHandle) -> Result<Self> {
        let mut raw = CuHandle::default();
        file.hand_over(|external| {
            let handle = TypedHandle::new(SHARED_TIMELINE, external);
            let desc = SemaphoreDesc { handle, ..Default::default() };
            // SAFETY: the handle is of a timeline semaphore of this GPU.
            context.bridged(|driver| unsafe { driver.cuImportExternalSemaphore(&mut raw, &desc) })
        })?;
        Ok(Self { context: context.clone(), raw })
    }

    pub fn signal(&self, stream: &CudaStream, value: u64) -> Result<()> {
        let value = SemaphoreParams { value, ..Default::default() };
        // SAFETY: the semaphore and the stream are alive, and each array has its one element.
        self.context.bridged(|driver| unsafe { driver.cuSignalExternalSemaphoresAsync(&self.raw, &value, 1, stream.0) })
    }

    pub fn wait(&self, stream: &CudaStream, value: u64) -> Result<()> {
        let value = SemaphoreParams { value, ..Default::default() };
        // SAFETY: as for a signal.
        self.context.bridged(|driver| unsafe { driver.cuWaitExternalSemaphoresAsync(&self.raw, &value, 1, stream.0) })
    }
}

impl Drop for ExternalSemaphore {
    fn drop(&mut self) {
        // SAFETY: the owner has waited for CUDA's work.
        let _ = self.context.bridged(|driver| unsafe { driver.cuDestroyExternalSemaphore(self.raw) });
    }
}
