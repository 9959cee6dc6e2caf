//! What the benchmarks need from a GPU library, so that both contestants are timed by the same code.

use std::time::Duration;

use kestrelfft::{KFFT_MEMORY_DEVICE, KFFT_MEMORY_HOST, kfft_exec_desc};

use kestrelfft_verify::api::{self, Device, Pool};
use kestrelfft_verify::error::Result;
use kestrelfft_verify::problem::{Operation, Problem};

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Device,
    Pinned,
}

/// A buffer and a byte offset in it.
pub type At<'a, B> = (&'a <B as Backend>::Buffer, usize);

pub struct Operands<'a, B: Backend> {
    pub input: &'a B::Buffer,
    pub output: &'a B::Buffer,
    /// For a convolution.
    pub filter: Option<&'a B::Buffer>,
}

pub trait Backend: Sized {
    type Buffer;
    type Queue;
    type Plan;

    /// Whether an inverse real transform leaves its input unspecified.
    const REAL_INVERSE_OVERWRITES: bool;
    /// Whether it has norms.
    const SCALES: bool;

    fn queue(&self) -> Result<Self::Queue>;
    fn buffer(&self, memory: Memory, bytes: usize) -> Result<Self::Buffer>;
    /// Device memory from a pool that keeps what it is given back.
    fn pooled_buffer(&self, queue: &Self::Queue, bytes: usize) -> Result<Self::Buffer>;
    fn write(&self, queue: &Self::Queue, dst: &Self::Buffer, src: &[u8]) -> Result<()>;
    fn read(&self, queue: &Self::Queue, src: &Self::Buffer, dst: &mut [u8]) -> Result<()>;
    fn copy(&self, queue: &Self::Queue, src: At<Self>, dst: At<Self>, bytes: usize) -> Result<()>;
    fn fill(&self, queue: &Self::Queue, dst: &Self::Buffer, bytes: usize, value: u8) -> Result<()>;
    /// Starts what the queue holds.
    fn submit(&self, queue: &Self::Queue) -> Result<()>;
    fn finish(&self, queue: &Self::Queue) -> Result<()>;
    /// The device's time for what `work` enqueues.
    fn time(&self, queue: &Self::Queue, work: impl FnOnce() -> Result<()>) -> Result<Duration>;
    fn plan(&self, problem: &Problem) -> Result<Self::Plan>;
    /// Bytes of scratch, and the recipe if the library tells it.
    fn describe(&self, plan: &Self::Plan, problem: &Problem) -> Result<(usize, String)>;
    fn execute(
        &self,
        queue: &Self::Queue,
        plan: &Self::Plan,
        operation: Operation,
        operands: Operands<Self>,
    ) -> Result<()>;
    /// Returns idle memory to the driver, and forgets cached plans.
    fn trim(&self) -> Result<()>;
}

pub struct Kestrel {
    pub device: Device,
    pub pool: Pool,
    pinned: Pool,
}

impl Kestrel {
    pub fn new(device: Device) -> Result<Self> {
        Ok(Self { pool: device.pool(KFFT_MEMORY_DEVICE, 0)?, pinned: device.pool(KFFT_MEMORY_HOST, 0)?, device })
    }
}

impl Backend for Kestrel {
    type Buffer = api::Buffer;
    type Queue = api::Queue;
    type Plan = api::Plan;

    const REAL_INVERSE_OVERWRITES: bool = false;
    const SCALES: bool = true;

    fn queue(&self) -> Result<Self::Queue> {
        self.device.queue()
    }

    fn buffer(&self, memory: Memory, bytes: usize) -> Result<Self::Buffer> {
        if memory == Memory::Pinned { &self.pinned } else { &self.pool }.buffer(bytes)
    }

    fn pooled_buffer(&self, _: &Self::Queue, bytes: usize) -> Result<Self::Buffer> {
        self.pool.buffer(bytes)
    }

    fn write(&self, queue: &Self::Queue, dst: &Self::Buffer, src: &[u8]) -> Result<()> {
        queue.write(dst, 0, src)
    }

    fn read(&self, queue: &Self::Queue, src: &Self::Buffer, dst: &mut [u8]) -> Result<()> {
        queue.read(src, 0, dst)
    }

    fn copy(&self, queue: &Self::Queue, src: At<Self>, dst: At<Self>, bytes: usize) -> Result<()> {
        queue.copy(src.0, src.1, dst.0, dst.1, bytes)
    }

    fn fill(&self, queue: &Self::Queue, dst: &Self::Buffer, bytes: usize, value: u8) -> Result<()> {
        queue.fill(dst, bytes, &[value])
    }

    fn submit(&self, queue: &Self::Queue) -> Result<()> {
        queue.submit()
    }

    fn finish(&self, queue: &Self::Queue) -> Result<()> {
        queue.finish()
    }

    fn time(&self, queue: &Self::Queue, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        queue.time(work)
    }

    fn plan(&self, problem: &Problem) -> Result<Self::Plan> {
        self.device.plan(&problem.plan_desc())
    }

    fn describe(&self, plan: &Self::Plan, problem: &Problem) -> Result<(usize, String)> {
        let info = plan.info(problem.operation as i32)?;
        let scratch = if problem.overlap.is_some() { info.in_place_scratch_bytes } else { info.scratch_bytes };
        Ok((scratch as usize, plan.describe(problem.operation as i32)?))
    }

    fn execute(
        &self,
        queue: &Self::Queue,
        plan: &Self::Plan,
        operation: Operation,
        operands: Operands<Self>,
    ) -> Result<()> {
        let filter = operands.filter.map_or(std::ptr::null_mut(), |filter| filter.raw);
        let desc = kfft_exec_desc { filter, ..Default::default() };
        queue.execute(plan, operation as i32, &desc, operands.input, operands.output)
    }

    fn trim(&self) -> Result<()> {
        self.pool.trim()?;
        self.pinned.trim()?;
        self.device.trim()
    }
}
