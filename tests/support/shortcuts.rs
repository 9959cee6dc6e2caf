//! Short forms of what many tests do. Their buffers hold bytes.

use std::os::fd::{AsFd, OwnedFd};

use kestrelfft::*;

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

/// Transfers reach memory directly where they can, and through staging.
pub const BOTH_TRANSFERS: [DeviceFlags; 2] = [DeviceFlags::empty(), DeviceFlags::FORCE_STAGING];

/// Host memory that any device can import.
#[repr(C, align(65536))]
pub struct Pages(pub [u8; 65536]);

pub trait DeviceShortcuts: std::ops::Deref<Target = Device> {
    fn has(&self, features: Features) -> bool {
        self.info().unwrap().features.contains(features)
    }

    fn pool(&self) -> Pool {
        Pool::new(self).unwrap()
    }

    fn host_pool(&self) -> Pool {
        Pool::builder().memory(Memory::Host).build(self).unwrap()
    }

    fn capped_pool(&self, max_bytes: usize) -> Pool {
        Pool::builder().max_bytes(max_bytes).build(self).unwrap()
    }

    fn queue(&self) -> Queue {
        Queue::new(self).unwrap()
    }

    fn bounded_queue(&self, max_commands: usize, max_bytes: usize) -> Queue {
        Queue::builder().max_commands(max_commands).max_bytes(max_bytes).build(self).unwrap()
    }

    fn semaphore(&self) -> Semaphore {
        Semaphore::new(self).unwrap()
    }

    /// Plans complex f32 transforms.
    fn plan_1d(&self, batch: usize, n: usize) -> Result<Plan> {
        Plan::builder(Kind::Complex, Precision::F32, &[batch, n]).axes(&[1]).build(self)
    }

    /// Imports what `Buffer::export` gave.
    fn import(&self, (file, shared): &(OwnedFd, SharedMemory)) -> Result<Buffer> {
        // SAFETY: the two were exported together.
        unsafe { Buffer::import(self, file.as_fd(), shared) }
    }

    fn kernel(&self, code: &[u8]) -> Result<Kernel> {
        // SAFETY: a test's module is valid, or is damaged in a way that the library refuses.
        unsafe { Kernel::builder(code).build(self) }
    }
}

impl<T: std::ops::Deref<Target = Device>> DeviceShortcuts for T {}

pub trait PoolShortcuts {
    fn buffer(&self, bytes: usize) -> Buffer;
}

impl PoolShortcuts for Pool {
    fn buffer(&self, bytes: usize) -> Buffer {
        Buffer::new(self, bytes).unwrap()
    }
}

pub trait BufferShortcuts {
    /// Maps the buffer for the length of `access`.
    fn mapped<T>(&self, access: impl FnOnce(&mut [u8]) -> T) -> Result<T>;
}

impl BufferShortcuts for Buffer {
    fn mapped<T>(&self, access: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        let mut view = self.view(0, self.len())?;
        // SAFETY: no test changes the same bytes while `access` runs.
        unsafe { view.map() }.map(access)
    }
}

pub trait QueueShortcuts {
    /// Reads `len` bytes.
    fn fetch(&self, src: &Buffer, offset: usize, len: usize) -> Result<Vec<u8>>;
    fn contents(&self, src: &Buffer) -> Vec<u8>;
    /// Sets every byte of `dst`.
    fn set(&self, dst: &Buffer, byte: u8) -> Result<()>;
    /// Writes one byte of `dst`: work too short to be submitted unasked, which therefore stays unfinished.
    fn touch(&self, dst: &Buffer);
    /// The commands and bytes that are accepted and not yet complete.
    fn held(&self) -> (usize, usize);
    /// Dispatches one of the tests' kernels.
    fn run(&self, kernel: &Kernel, dispatch: Dispatch) -> Result<()>;
}

impl QueueShortcuts for Queue {
    fn fetch(&self, src: &Buffer, offset: usize, len: usize) -> Result<Vec<u8>> {
        // Not zeros, so that a read which stores nothing cannot pass for a new buffer's.
        let mut bytes = vec![0xdb; len];
        self.read(src, offset, &mut bytes).map(|()| bytes)
    }

    fn contents(&self, src: &Buffer) -> Vec<u8> {
        self.fetch(src, 0, src.len()).unwrap()
    }

    fn set(&self, dst: &Buffer, byte: u8) -> Result<()> {
        self.fill(dst, 0, dst.len(), &[byte])
    }

    fn touch(&self, dst: &Buffer) {
        self.fill(dst, 0, 1, &[0]).unwrap();
    }

    fn held(&self) -> (usize, usize) {
        self.load().map(|load| (load.commands, load.bytes)).unwrap()
    }

    fn run(&self, kernel: &Kernel, dispatch: Dispatch) -> Result<()> {
        // SAFETY: the tests' kernels stay inside the buffers that they are given.
        unsafe { self.dispatch(kernel, &dispatch) }
    }
}
