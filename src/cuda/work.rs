//! The work that one call puts into a stream.

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use super::context::Entered;
use super::driver::{CuHandle, Driver, receive};
use super::function::Function;
use super::graph;
use super::memory::{Allocation, MEMORY_TYPE, pointer_attribute};
use super::runtime::Runtime;
use super::stream::CudaStream;
use crate::error::{Error, Kind, Result, ensure, error};

/// The handles up to this one stand for default streams of whichever context is current.
const LAST_DEFAULT_STREAM: usize = 2;
/// `CU_STREAM_CAPTURE_STATUS_ACTIVE`
const CAPTURING: c_int = 1;

/// One call's use of a stream. The context is current meanwhile.
pub struct Work<'a> {
    runtime: &'a Runtime,
    driver: &'a Driver,
    stream: CuHandle,
    /// The one that the stream is being captured into.
    graph: Option<CuHandle>,
    _entered: Entered<'a>,
}

/// Memory that goes back to the pool in the order of its stream.
pub struct Scratch<'a> {
    work: &'a Work<'a>,
    pub address: u64,
}

impl<'a> Work<'a> {
    pub fn begin(runtime: &'a Runtime, CudaStream(stream): &'a CudaStream) -> Result<Self> {
        let (context, stream) = (&runtime.context, *stream);
        let (driver, _entered) = (context.driver, context.enter()?);
        let (mut status, mut graph) = Default::default();
        // SAFETY: the stream is alive, and results that are not wanted may be NULL.
        unsafe {
            if stream.0 > LAST_DEFAULT_STREAM {
                let is_ours = receive(|owner| driver.cuStreamGetCtx(stream, owner))? == context.raw;
                ensure!(is_ours, InvalidArgument, "stream belongs to another CUDA context than the device's");
            }
            driver.cuStreamGetCaptureInfo_v2(stream, &mut status, null_mut(), &mut graph, null_mut(), null_mut())?;
        }
        Ok(Self { runtime, driver, stream, graph: (status == CAPTURING).then_some(graph), _entered })
    }

    /// Refuses memory that CUDA does not know, since a kernel that touched it would ruin the whole context.
    pub fn check_address(&self, name: &str, address: u64) -> Result<()> {
        // What a graph allocates has no memory until the graph runs.
        if self.graph.is_some() || self.runtime.gpu.reaches_pageable_memory {
            return Ok(());
        }
        let kind = pointer_attribute(self.driver, MEMORY_TYPE, address)?;
        ensure!(kind != 0, InvalidArgument, "{name} ({address:#x}) is neither device memory nor pinned or managed");
        Ok(())
    }

    /// Keeps a value alive for as long as the work can be replayed. Work that runs only once needs no such care, since
    /// the driver waits for it before it frees or unloads anything.
    pub fn keep(&self, value: &Arc<impl Send + Sync + 'static>) -> Result<()> {
        // SAFETY: the graph is being captured.
        self.graph.map_or(Ok(()), |graph| unsafe { graph::keep(self.driver, graph, value.clone()) })
    }

    pub fn scratch(&self, bytes: u64) -> Result<Scratch<'_>> {
        Ok(Scratch { work: self, address: self.allocate(bytes)? })
    }

    /// From the pool, in the stream's order.
    pub(super) fn allocate(&self, bytes: u64) -> Result<u64> {
        let pool = self.runtime.scratch.as_ref().ok_or_else(|| {
            error!(Unsupported, "scratch is NULL, and this GPU cannot allocate the {bytes} bytes in stream order")
        })?;
        // SAFETY: the pool and the stream are alive.
        let take =
            |driver: &Driver| receive(|to| unsafe { driver.cuMemAllocFromPoolAsync(to, bytes, pool.raw, self.stream) });
        self.driver.beside_captures(take)
    }

    pub fn copy(&self, source: u64, target: u64, bytes: u64) -> Result<()> {
        // SAFETY: whoever made the stream vouches for the addresses.
        self.driver.beside_captures(|driver| unsafe { driver.cuMemcpyAsync(target, source, bytes, self.stream) })
    }

    /// `source` must be kept until the stream has been awaited.
    pub fn upload(&self, source: &[u8], target: &Allocation) -> Result<()> {
        let (address, bytes) = (source.as_ptr().expose_provenance() as u64, target.bytes.min(source.len() as u64));
        self.copy(address, target.address, bytes)
    }

    /// Word 0 is the number of the first workgroup, which this fills in.
    pub fn launch(&self, function: &Function, words: &mut [u32], groups: u32) -> Result<()> {
        let (Function { raw, threads, shared_bytes, cluster_size, .. }, stream) = (function, self.stream);
        let most = (self.runtime.gpu.properties.max_groups[0] / cluster_size).max(1) * cluster_size;
        for first in (0..groups).step_by(most as usize) {
            words[0] = first;
            let (count, parameter) = (most.min(groups - first), words.as_ptr());
            // SAFETY: the function takes these words, and whoever made the stream vouches for the addresses in them.
            unsafe {
                self.driver.cuLaunchKernel(*raw, count, 1, 1, *threads, 1, 1, *shared_bytes, stream, &parameter, null())
            }
            .map_err(|failure| match failure.kind {
                Kind::Unsupported => Error { kind: Kind::Internal, ..failure },
                _ => failure,
            })?;
        }
        Ok(())
    }

    /// Waits for the stream.
    pub fn finish(&self) -> Result<()> {
        ensure!(
            self.graph.is_none(),
            InvalidArgument,
            "stream is being captured into a graph, so it cannot be awaited"
        );
        // SAFETY: the stream is alive.
        self.driver.beside_captures(|driver| unsafe { driver.cuStreamSynchronize(self.stream) })
    }

    /// The GPU's time for what `enqueue` adds. The stream first idles for `head_start`, so that it is not the host's.
    pub fn time(&self, head_start: Duration, enqueue: impl FnOnce() -> Result<()>) -> Result<Duration> {
        unsafe extern "C" fn idle(microseconds: *mut c_void) {
            std::thread::sleep(Duration::from_micros(microseconds.addr() as u64));
        }
        let head_start = std::ptr::without_provenance_mut(head_start.as_micros() as usize);
        // SAFETY: the stream and the events are alive, and the host function calls nothing of CUDA's.
        self.driver.beside_captures(|driver| unsafe {
            let (start, end) = (Event::new(driver)?, Event::new(driver)?);
            driver.cuLaunchHostFunc(self.stream, idle, head_start)?;
            driver.cuEventRecord(start.raw, self.stream)?;
            enqueue()?;
            driver.cuEventRecord(end.raw, self.stream)?;
            driver.cuEventSynchronize(end.raw)?;
            let milliseconds: f32 = receive(|time| driver.cuEventElapsedTime(time, start.raw, end.raw))?;
            Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1e3))
        })
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let Work { driver, stream, .. } = self.work;
        // SAFETY: it is freed once, behind the work that uses it.
        let _ = driver.beside_captures(|driver| unsafe { driver.cuMemFreeAsync(self.address, *stream) });
    }
}

/// Lives only while its context is current.
struct Event<'a> {
    driver: &'a Driver,
    raw: CuHandle,
}

impl<'a> Event<'a> {
    fn new(driver: &'a Driver) -> Result<Self> {
        // SAFETY: a context is current.
        receive(|raw| unsafe { driver.cuEventCreate(raw, 0) }).map(|raw| Self { driver, raw })
    }
}

impl Drop for Event<'_> {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once.
        let _ = unsafe { self.driver.cuEventDestroy_v2(self.raw) };
    }
}
