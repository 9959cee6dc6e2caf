//! Moves bytes between the host's pageable memory and the device, through pinned memory of the library's own.
//!
//! The driver would stage them too, but on one thread, and only from contiguous memory.

use super::memory::Allocation;
use super::runtime::Runtime;
use super::stream::{CudaStream, OwnStream, Ring};
use super::work::Work;
use crate::error::Result;
use crate::queue::CHUNK_BYTES;
use crate::vulkan::Location;

/// One thread's use of a ring. At most one of its two chunks is on the bus while the host works on the other.
pub struct Stager<'a> {
    runtime: &'a Runtime,
    /// None once it is given back.
    ring: Option<Ring>,
    /// How many chunks it has sent.
    turn: u64,
}

impl<'a> Stager<'a> {
    pub fn borrow(runtime: &'a Runtime) -> Result<Self> {
        let idle = runtime.rings.lock().pop();
        let new = || -> Result<_> {
            Ok(Ring {
                own: OwnStream::new(&runtime.context)?,
                pinned: runtime.allocate(Location::Host, 2 * CHUNK_BYTES)?,
            })
        };
        Ok(Self { runtime, ring: Some(idle.map_or_else(new, Ok)?), turn: 0 })
    }

    pub fn stream(&self) -> &CudaStream {
        &self.ring().own.stream
    }

    pub fn finish(&self) -> Result<()> {
        Work::begin(self.runtime, self.stream())?.finish()
    }

    /// `fill` gets each piece with its offset.
    pub fn upload(&mut self, target: u64, bytes: u64, fill: impl Fn(u64, &mut [u8])) -> Result<()> {
        let (first_turn, offsets) = (self.turn, (0..bytes).step_by(CHUNK_BYTES as usize));
        self.turn += bytes.div_ceil(CHUNK_BYTES);
        let work = Work::begin(self.runtime, self.stream())?;
        for (turn, offset) in (first_turn..).zip(offsets) {
            let (chunk, len) = (self.chunk(turn), CHUNK_BYTES.min(bytes - offset));
            // SAFETY: the chunk is this value's alone, and its last copy was awaited before the other chunk's began.
            fill(offset, unsafe { std::slice::from_raw_parts_mut(pointer(chunk), len as usize) });
            if turn > 0 {
                work.finish()?;
            }
            work.copy(chunk, target + offset, len)?;
        }
        Ok(())
    }

    /// `drain` gets each piece with its offset.
    pub fn download(&mut self, source: u64, bytes: u64, drain: impl Fn(u64, &[u8])) -> Result<()> {
        self.turn = 0;
        let work = Work::begin(self.runtime, self.stream())?;
        let piece = |offset: u64| (self.chunk(offset / CHUNK_BYTES), CHUNK_BYTES.min(bytes - offset));
        let request = |offset: u64| work.copy(source + offset, piece(offset).0, piece(offset).1);
        request(0)?;
        for offset in (0..bytes).step_by(CHUNK_BYTES as usize) {
            work.finish()?;
            if offset + CHUNK_BYTES < bytes {
                request(offset + CHUNK_BYTES)?;
            }
            let (chunk, len) = piece(offset);
            // SAFETY: the chunk's copy was awaited, and only the other chunk has one under way.
            drain(offset, unsafe { std::slice::from_raw_parts(pointer(chunk), len as usize) });
        }
        Ok(())
    }

    fn ring(&self) -> &Ring {
        self.ring.as_ref().expect("it has its ring until it is dropped")
    }

    fn chunk(&self, turn: u64) -> u64 {
        self.ring().pinned.address + turn % 2 * CHUNK_BYTES
    }
}

fn pointer(address: u64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

impl Drop for Stager<'_> {
    /// Work that a failure left behind must end before its memory has another owner.
    fn drop(&mut self) {
        if self.finish().is_ok() {
            self.runtime.rings.lock().extend(self.ring.take());
        }
    }
}

/// Device memory for one call, which any stream may use. All that work must have finished when it is dropped.
pub enum Transient<'a> {
    /// With the stream that allocated it, so that freeing it needs nothing new.
    Pooled(u64, Stager<'a>),
    /// Much slower, for a GPU without pools.
    Own(Allocation),
}

impl<'a> Transient<'a> {
    pub fn new(runtime: &'a Runtime, bytes: u64) -> Result<Self> {
        if runtime.scratch.is_none() {
            return runtime.allocate(Location::Device, bytes).map(Self::Own);
        }
        let stager = Stager::borrow(runtime)?;
        let address = runtime.with_room(|| Work::begin(runtime, stager.stream())?.allocate(bytes))?;
        let (is_there, pooled) = (stager.finish(), Self::Pooled(address, stager));
        is_there.map(|()| pooled)
    }

    pub fn address(&self) -> u64 {
        match self {
            Self::Pooled(address, _) | Self::Own(Allocation { address, .. }) => *address,
        }
    }
}

impl Drop for Transient<'_> {
    fn drop(&mut self) {
        if let Self::Pooled(address, stager) = self {
            let (context, stream) = (&stager.runtime.context, stager.stream().0);
            // SAFETY: it is freed once, and no work uses it.
            let _ = context.beside_captures(|driver| unsafe { driver.cuMemFreeAsync(*address, stream) });
        }
    }
}
