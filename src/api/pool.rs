//! Pools of memory.

use super::call::{call, receive};
use super::constants::constants;
use super::device::Device;
use super::error::Result;
use super::handle::{Handle, raw_handle};
use crate::ffi::*;

constants! {
    /// Where a pool's buffers lie.
    #[derive(Default)]
    Memory {
        /// The device's own memory.
        #[default]
        Device = KFFT_MEMORY_DEVICE,
        /// Pinned host memory, which can be mapped, and which the device reads and writes over the bus.
        Host = KFFT_MEMORY_HOST,
    }
}

/// Takes slabs of memory from the driver, and cuts [`Buffer`](crate::Buffer)s from them in constant time.
///
/// A dropped buffer's memory is reused at once, even while its work is in flight: the next owner's commands are ordered
/// behind that work. Buffers may outlive their pool.
///
/// ```
/// use kestrelfft::{Buffer, Device, Memory, Pool};
///
/// let pinned = Pool::builder().memory(Memory::Host).max_bytes(64 << 20).build(&Device::open()?)?;
/// let buffer = Buffer::<f32>::new(&pinned, 1024)?;
/// assert_eq!(pinned.stats()?.used_bytes, 4096);
/// # Ok::<(), kestrelfft::Error>(())
/// ```
#[derive(Debug)]
pub struct Pool {
    pub(super) handle: Handle<kfft_pool>,
}

impl Pool {
    /// An uncapped pool of device memory.
    pub fn new(device: &Device) -> Result<Self> {
        Self::builder().build(device)
    }

    /// Starts to choose a pool's options.
    pub fn builder() -> PoolBuilder {
        PoolBuilder::default()
    }

    /// What the pool holds now, and has held at most.
    pub fn stats(&self) -> Result<PoolStats> {
        // SAFETY: the pointer comes from a reference.
        let raw = receive(|stats| unsafe { kfft_pool_get_stats(self.as_raw(), stats) })?;
        Ok(PoolStats {
            slabs: raw.slabs as usize,
            used_bytes: raw.used_bytes as usize,
            pending_bytes: raw.pending_bytes as usize,
            reserved_bytes: raw.reserved_bytes as usize,
            peak_used_bytes: raw.peak_used_bytes as usize,
            peak_pending_bytes: raw.peak_pending_bytes as usize,
            peak_reserved_bytes: raw.peak_reserved_bytes as usize,
            largest_free_bytes: raw.largest_free_bytes as usize,
            fresh_count: raw.fresh_count as usize,
            reused_count: raw.reused_count as usize,
        })
    }

    /// Caps the bytes that the pool keeps in slabs without a buffer: 0 keeps none, and `usize::MAX` all. A slab that
    /// work still uses goes later; this call does not wait.
    #[doc(alias = "KFFT_UNLIMITED")]
    pub fn set_retention(&self, bytes: usize) -> Result<()> {
        call(|| kfft_pool_set_retention(self.as_raw(), bytes as u64))
    }

    /// Makes sure that `bytes` contiguous bytes are free, so that later buffers need not call the driver. A lower
    /// retention cap is raised to `bytes`.
    pub fn reserve(&self, bytes: usize) -> Result<()> {
        call(|| kfft_pool_reserve(self.as_raw(), bytes as u64))
    }

    /// Returns slabs without a buffer to the driver, until at most `keep_bytes` of them are left. It waits for the work
    /// that last used them.
    pub fn trim(&self, keep_bytes: usize) -> Result<()> {
        call(|| kfft_pool_trim(self.as_raw(), keep_bytes as u64))
    }

    raw_handle!(kfft_pool, from_raw);
}

/// The options of a [`Pool`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PoolBuilder {
    memory: Memory,
    max_bytes: usize,
    retention: Option<usize>,
}

impl PoolBuilder {
    /// Where the buffers lie.
    pub fn memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// Caps what the pool holds from the driver. 0, the default, means no cap.
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// The first cap of [`Pool::set_retention`]. Without one, the pool keeps slabs without a buffer until it must grow,
    /// and then returns those that are too small for the request.
    pub fn retention(self, bytes: usize) -> Self {
        Self { retention: Some(bytes), ..self }
    }

    /// Creates the pool.
    pub fn build(&self, device: &Device) -> Result<Pool> {
        let desc = kfft_pool_desc {
            memory: self.memory as i32,
            max_bytes: self.max_bytes as u64,
            retain_bytes: self.retention.unwrap_or(0) as u64,
            flags: if self.retention == Some(0) { KFFT_POOL_RETAIN_NOTHING } else { 0 },
            ..Default::default()
        };
        // SAFETY: the pointers come from references.
        Ok(Pool { handle: device.handle.child(|out| unsafe { kfft_pool_create(device.as_raw(), &desc, out) })? })
    }
}

/// What a [`Pool`] holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// How many allocations the pool holds from the driver.
    pub slabs: usize,
    /// The capacities of the live buffers.
    pub used_bytes: usize,
    /// Dropped and not yet reused, with work on them unfinished.
    pub pending_bytes: usize,
    /// Held from the driver: used, pending and idle.
    pub reserved_bytes: usize,
    /// The most that `used_bytes` has been.
    pub peak_used_bytes: usize,
    /// The most that `pending_bytes` has been.
    pub peak_pending_bytes: usize,
    /// The most that `reserved_bytes` has been.
    pub peak_reserved_bytes: usize,
    /// The largest buffer that needs no new slab.
    pub largest_free_bytes: usize,
    /// Buffers so far that start in memory which the pool had never handed out.
    pub fresh_count: usize,
    /// The other buffers so far. Empty ones count as neither.
    pub reused_count: usize,
}
