//! KestrelFFT as a contestant.

use std::time::Duration;

use kestrelfft::{KFFT_MEMORY_DEVICE, KFFT_MEMORY_HOST, kfft_exec_desc};
use kestrelfft_verify::trial::api::{self, Device, Pool};
use kestrelfft_verify::trial::{self, Result, plan_desc};
use kestrelfft_verify::{Operation, Problem};

use super::backend::{At, Backend, Memory, Operands};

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
        self.device.plan(&plan_desc(problem))
    }

    fn describe(&self, plan: &Self::Plan, problem: &Problem) -> Result<(usize, String)> {
        let info = plan.info(trial::operation(problem.operation))?;
        let scratch = if problem.overlap.is_some() { info.in_place_scratch_bytes } else { info.scratch_bytes };
        Ok((scratch as usize, plan.describe(trial::operation(problem.operation))?))
    }

    fn execute(
        &self,
        queue: &Self::Queue,
        plan: &Self::Plan,
        operation: Operation,
        operands: Operands<Self::Buffer>,
    ) -> Result<()> {
        let filter = operands.filter.map_or(std::ptr::null_mut(), |filter| filter.raw);
        let desc = kfft_exec_desc { filter, ..Default::default() };
        queue.execute(plan, trial::operation(operation), &desc, operands.input, operands.output)
    }

    fn trim(&self) -> Result<()> {
        self.pool.trim()?;
        self.pinned.trim()?;
        self.device.trim()
    }
}
