//! CUDA and cuFFT as a contestant.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::time::Duration;

use kestrelfft::Memory;
use kestrelfft_verify::trial::Result;
use kestrelfft_verify::{Kind, Norm, Operation, Precision, Problem};

use super::bindings::{ANY_DIRECTION, Cufft, Driver, Pointer, RELEASE_THRESHOLD, Runtime, receive};
use super::objects::{Allocation, Owned};
use super::plan::Plan;
use crate::bench::backend::{At, Backend, Operands};

pub struct Cuda {
    driver: &'static Driver,
    pub(super) runtime: &'static Runtime,
    cufft: &'static Cufft,
    /// The device's default memory pool.
    pool: Pointer,
    pub versions: String,
}

impl Cuda {
    /// Opens the GPU that has this UUID.
    pub fn load(uuid: [u8; 16]) -> Result<Self> {
        let driver = Driver::load()?;
        let ordinal = find_device(driver, uuid)?;
        let (runtime, cufft) = (Runtime::load()?, Cufft::load()?);
        // SAFETY: the pointers come from references, and the threshold is a 64-bit integer as documented.
        unsafe {
            runtime.cudaSetDevice(ordinal)?;
            // Creates the context and makes it current, which the driver's calls rely on.
            runtime.cudaFree(null_mut())?;
            let pool = receive(null_mut(), |pool| runtime.cudaDeviceGetDefaultMemPool(pool, ordinal))?;
            let mut keep_everything = u64::MAX;
            runtime.cudaMemPoolSetAttribute(pool, RELEASE_THRESHOLD, &mut keep_everything)?;
            let cuda = receive(0, |version| runtime.cudaRuntimeGetVersion(version))?;
            let fft = receive(0, |version| cufft.cufftGetVersion(version))?;
            let versions =
                format!("CUDA {}.{}, cuFFT {}.{}", cuda / 1000, cuda % 1000 / 10, fft / 1000, fft % 1000 / 100);
            let cuda = Self { driver, runtime, cufft, pool, versions };
            // cuFFT's first plan pays for loading the library, which is no case's cost.
            cuda.plan(&Problem::batched(Kind::Complex, Precision::F32, 1, &[8]))?;
            Ok(cuda)
        }
    }

    /// Whether cuFFT computes the same values.
    pub fn offers(problem: &Problem) -> bool {
        let unscaled = matches!(
            (problem.norm, problem.operation),
            (Norm::None, _) | (Norm::Backward, Operation::Forward) | (Norm::Forward, Operation::Inverse)
        );
        unscaled && problem.kind != Kind::Trig && problem.precision != Precision::F16 && problem.axes.len() <= 3
    }
}

fn find_device(driver: &Driver, uuid: [u8; 16]) -> Result<c_int> {
    // SAFETY: the pointers come from references, and a CUuuid is 16 bytes.
    unsafe {
        driver.cuInit(0)?;
        for ordinal in 0..receive(0, |count| driver.cuDeviceGetCount(count))? {
            let device = receive(0, |device| driver.cuDeviceGet(device, ordinal))?;
            if receive([0; 16], |uuid| driver.cuDeviceGetUuid_v2(uuid, device))? == uuid {
                return Ok(ordinal);
            }
        }
    }
    Err("CUDA has no device with this one's UUID".to_string().into())
}

impl Backend for Cuda {
    type Buffer = Allocation;
    type Queue = Owned;
    type Plan = Plan;

    const REAL_INVERSE_OVERWRITES: bool = true;
    const SCALES: bool = false;

    fn queue(&self) -> Result<Owned> {
        Owned::stream(self.runtime)
    }

    fn buffer(&self, memory: Memory, bytes: usize) -> Result<Allocation> {
        match memory {
            Memory::Host => Allocation::pinned(self.runtime, bytes),
            _ => Allocation::on_device(self.runtime, bytes),
        }
    }

    fn pooled_buffer(&self, queue: &Owned, bytes: usize) -> Result<Allocation> {
        Allocation::pooled(queue, bytes)
    }

    fn write(&self, queue: &Owned, dst: &Allocation, src: &[u8]) -> Result<()> {
        // A copy between two host addresses would not wait for the stream by itself.
        self.finish(queue)?;
        // SAFETY: both ranges are valid, and the call is done with `src` when it returns.
        unsafe { self.runtime.cudaMemcpy(dst.at(0, src.len()), src.as_ptr().cast(), src.len(), ANY_DIRECTION) }?;
        // SAFETY: it takes no arguments. The last bytes of a pageable upload may still be on their way.
        unsafe { self.runtime.cudaDeviceSynchronize() }
    }

    fn read(&self, queue: &Owned, src: &Allocation, dst: &mut [u8]) -> Result<()> {
        self.finish(queue)?;
        // SAFETY: both ranges are valid, and the call returns when the bytes are in `dst`.
        unsafe { self.runtime.cudaMemcpy(dst.as_mut_ptr().cast(), src.at(0, dst.len()), dst.len(), ANY_DIRECTION) }
    }

    fn copy(&self, queue: &Owned, src: At<Self>, dst: At<Self>, bytes: usize) -> Result<()> {
        let [src, dst] = [src, dst].map(|(buffer, offset)| buffer.at(offset, bytes));
        // SAFETY: both ranges are valid, and freeing either buffer waits for the device.
        unsafe { self.runtime.cudaMemcpyAsync(dst, src, bytes, ANY_DIRECTION, queue.raw) }
    }

    fn fill(&self, queue: &Owned, dst: &Allocation, bytes: usize, value: u8) -> Result<()> {
        // SAFETY: the range is valid, and freeing the buffer waits for the device.
        unsafe { self.runtime.cudaMemsetAsync(dst.at(0, bytes), value.into(), bytes, queue.raw) }
    }

    /// CUDA starts each command as it is enqueued.
    fn submit(&self, _: &Owned) -> Result<()> {
        Ok(())
    }

    fn finish(&self, queue: &Owned) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { self.runtime.cudaStreamSynchronize(queue.raw) }
    }

    fn time(&self, queue: &Owned, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let (runtime, start, end) = (self.runtime, Owned::event(self.runtime)?, Owned::event(self.runtime)?);
        // SAFETY: the event and the stream are alive.
        let record = |event: &Owned| unsafe { runtime.cudaEventRecord(event.raw, queue.raw) };
        record(&start)?;
        work()?;
        record(&end)?;
        // SAFETY: both events were recorded, and the pointer comes from a reference.
        let milliseconds = unsafe {
            runtime.cudaEventSynchronize(end.raw)?;
            receive(0.0, |milliseconds| runtime.cudaEventElapsedTime(milliseconds, start.raw, end.raw))?
        };
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }

    fn plan(&self, problem: &Problem) -> Result<Plan> {
        Plan::new(self.driver, self.runtime, self.cufft, problem)
    }

    fn describe(&self, plan: &Plan, _: &Problem) -> Result<(usize, String)> {
        Ok((plan.work_bytes(), String::new()))
    }

    fn execute(
        &self,
        queue: &Owned,
        plan: &Plan,
        operation: Operation,
        operands: Operands<Self::Buffer>,
    ) -> Result<()> {
        plan.run(queue.raw, operation, operands)
    }

    fn trim(&self) -> Result<()> {
        // SAFETY: the default pool lasts as long as the device.
        unsafe { self.runtime.cudaDeviceSynchronize().and_then(|()| self.runtime.cudaMemPoolTrimTo(self.pool, 0)) }
    }
}
