//! The sizes of the pinned host memory that the caller's bytes pass through on their way to and from the device.

pub const CHUNK_BYTES: u64 = 2 << 20;
pub const CHUNKS_PER_THREAD: u64 = 2;
pub const MAX_THREADS: u64 = 8;

/// The most that one transfer pins.
pub const STAGING_BYTES: u64 = CHUNK_BYTES * CHUNKS_PER_THREAD * MAX_THREADS;
