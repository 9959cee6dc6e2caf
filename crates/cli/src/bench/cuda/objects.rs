//! Streams, events and memory of CUDA's runtime, released on drop.

use std::ptr::null_mut;

use kestrelfft_verify::trial::Result;

use super::bindings::{Pointer, Runtime, receive, released};

/// Something of the runtime's, and the function that releases it.
pub struct Owned {
    runtime: &'static Runtime,
    pub raw: Pointer,
    release: Release,
}

enum Release {
    With(unsafe fn(&Runtime, Pointer) -> Result<()>),
    /// Memory from the pool, which goes back on this stream. The stream must outlive it.
    OnStream(Pointer),
}

impl Owned {
    fn new(
        runtime: &'static Runtime,
        release: Release,
        create: impl FnOnce(&mut Pointer) -> Result<()>,
    ) -> Result<Self> {
        Ok(Self { runtime, raw: receive(null_mut(), create)?, release })
    }

    /// A blocking stream, so that `cudaMemcpy` takes its turn with the stream's work.
    pub fn stream(runtime: &'static Runtime) -> Result<Self> {
        // SAFETY: the pointer comes from a reference.
        Self::new(runtime, Release::With(Runtime::cudaStreamDestroy), |out| unsafe { runtime.cudaStreamCreate(out) })
    }

    pub fn event(runtime: &'static Runtime) -> Result<Self> {
        // SAFETY: the pointer comes from a reference.
        Self::new(runtime, Release::With(Runtime::cudaEventDestroy), |out| unsafe { runtime.cudaEventCreate(out) })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this owns the object, and was given the way of release that matches its creation.
        released(unsafe {
            match self.release {
                Release::With(release) => release(self.runtime, self.raw),
                Release::OnStream(stream) => self.runtime.cudaFreeAsync(self.raw, stream),
            }
        });
    }
}

pub struct Allocation {
    memory: Owned,
    pub bytes: usize,
}

impl Allocation {
    pub fn on_device(runtime: &'static Runtime, bytes: usize) -> Result<Self> {
        // SAFETY: the pointer comes from a reference.
        let create = |out: &mut Pointer| unsafe { runtime.cudaMalloc(out, bytes) };
        Ok(Self { memory: Owned::new(runtime, Release::With(Runtime::cudaFree), create)?, bytes })
    }

    pub fn pinned(runtime: &'static Runtime, bytes: usize) -> Result<Self> {
        // SAFETY: the pointer comes from a reference.
        let create = |out: &mut Pointer| unsafe { runtime.cudaMallocHost(out, bytes) };
        Ok(Self { memory: Owned::new(runtime, Release::With(Runtime::cudaFreeHost), create)?, bytes })
    }

    /// From the device's default pool, in the order of a stream.
    pub fn pooled(stream: &Owned, bytes: usize) -> Result<Self> {
        // SAFETY: the pointer comes from a reference, and the stream is alive.
        let create = |out: &mut Pointer| unsafe { stream.runtime.cudaMallocAsync(out, bytes, stream.raw) };
        Ok(Self { memory: Owned::new(stream.runtime, Release::OnStream(stream.raw), create)?, bytes })
    }

    /// The address of a range, which must lie inside.
    pub fn at(&self, offset: usize, bytes: usize) -> Pointer {
        assert!(offset + bytes <= self.bytes, "{bytes} bytes at {offset} of a buffer of {}", self.bytes);
        self.memory.raw.wrapping_byte_add(offset)
    }
}
