//! One allocation from the driver, covered by one buffer.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};

use super::gpu::Gpu;
use crate::error::{Error, Kind, Result, ensure, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Device,
    /// Pinned, mapped and coherent.
    Host,
}

pub struct Block {
    gpu: Arc<Gpu>,
    pub(super) buffer: vk::Buffer,
    allocation: Option<Allocation>,
    address: u64,
    len: u64,
    location: Location,
}

/// Beyond any address space. Drivers and layers overflow when they round such sizes up.
const IMPOSSIBLE_BYTES: u64 = 1 << 48;

/// Kernels load the whole words around bytes at any offset, so the buffer must not end inside one.
const PADDING: u64 = 16;

impl Block {
    pub fn new(gpu: &Arc<Gpu>, location: Location, len: u64) -> Result<Self> {
        Self::check_size(gpu, location, len)?;
        Self::allocate(gpu, location, len).map_err(|failure| match failure.kind {
            Kind::OutOfDeviceMemory => exhausted(gpu, location, len),
            _ => failure,
        })
    }

    /// Refuses a size that freeing memory could never make room for.
    pub fn check_size(gpu: &Gpu, location: Location, len: u64) -> Result<()> {
        let possible = len < IMPOSSIBLE_BYTES && (location == Location::Host || len <= gpu.properties.memory_bytes);
        if possible { Ok(()) } else { Err(exhausted(gpu, location, len)) }
    }

    fn allocate(gpu: &Arc<Gpu>, location: Location, len: u64) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SHADER_DEVICE_ADDRESS;
        let mut info = vk::BufferCreateInfo::default().size(len.next_multiple_of(PADDING)).usage(usage);
        if gpu.properties.transfer_queues > 0 {
            // Shared by both families, so that it never has to change owner.
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&gpu.queue_families);
        }
        // SAFETY: `info` is complete, and pools never ask for an empty block.
        let buffer = gpu.call("vkCreateBuffer", |device| unsafe { device.create_buffer(&info, None) })?;
        let mut block = Self { gpu: gpu.clone(), buffer, allocation: None, address: 0, len, location };
        // SAFETY: the buffer was just created on this device.
        let requirements = unsafe { gpu.raw().get_buffer_memory_requirements(buffer) };
        // Some drivers keep sizes in 32 bits.
        ensure!(requirements.size >= len, OutOfDeviceMemory, "the driver cannot address {len} bytes");
        let desc = AllocationCreateDesc {
            name: "",
            requirements,
            location: match location {
                Location::Device => MemoryLocation::GpuOnly,
                Location::Host => MemoryLocation::GpuToCpu,
            },
            linear: true,
            allocation_scheme: AllocationScheme::DedicatedBuffer(buffer),
        };
        let allocation = block.allocation.insert(gpu.call("vkAllocateMemory", |_| {
            gpu.allocator.lock().allocate(&desc).map_err(|cause| match cause {
                AllocationError::FailedToMap(_) => vk::Result::ERROR_MEMORY_MAP_FAILED,
                _ => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            })
        })?);
        // SAFETY: the memory is dedicated to this unbound buffer, and the block frees both together.
        gpu.call("vkBindBufferMemory", |device| unsafe {
            device.bind_buffer_memory(buffer, allocation.memory(), allocation.offset())
        })?;
        let query = vk::BufferDeviceAddressInfo::default().buffer(buffer);
        // SAFETY: the buffer is bound and has the device-address usage.
        block.address = unsafe { gpu.raw().get_buffer_device_address(&query) };
        Ok(block)
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn location(&self) -> Location {
        self.location
    }

    /// Whether the host can read and write the block in place at full speed, as on unified memory.
    pub fn is_host_accessible(&self) -> bool {
        use vk::MemoryPropertyFlags as Memory;
        let fast = Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED;
        self.location == Location::Host
            || self.allocation.as_ref().is_some_and(|allocation| allocation.memory_properties().contains(fast))
    }

    /// The address at which the library's caller may read and write `range`.
    pub fn map(&self, range: Range<u64>) -> *mut u8 {
        self.host_access("map", range)
    }

    pub fn write(&self, start: u64, bytes: &[u8]) {
        let target = self.host_access("write", start..start + bytes.len() as u64);
        // SAFETY: the target lies in a live mapping that no reference points into; the copy allows overlap.
        unsafe { target.copy_from(bytes.as_ptr(), bytes.len()) };
    }

    pub fn read(&self, start: u64, bytes: &mut [u8]) {
        let source = self.host_access("read", start..start + bytes.len() as u64);
        // SAFETY: the source lies in a live mapping; the copy allows overlap.
        unsafe { source.copy_to(bytes.as_mut_ptr(), bytes.len()) };
    }

    pub fn zero(&self, range: Range<u64>) {
        let len = (range.end - range.start) as usize;
        let target = self.host_access("write", range);
        // SAFETY: the target lies in a live mapping that no reference points into.
        unsafe { target.write_bytes(0, len) };
    }

    /// The host's address of `range`, in a block that is host-accessible.
    fn host_access(&self, verb: &str, range: Range<u64>) -> *mut u8 {
        assert!(range.start <= range.end && range.end <= self.len, "{range:?} lies outside its block");
        self.trace(verb, &range);
        let mapping = self.allocation.as_ref().and_then(Allocation::mapped_ptr).expect("the block is mapped");
        mapping.as_ptr().cast::<u8>().wrapping_add(range.start as usize)
    }

    fn trace(&self, verb: &str, range: &Range<u64>) {
        self.gpu.log().trace(format_args!("host {verb}={}+{}", self.address + range.start, range.end - range.start));
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.address != 0 {
            self.trace("free", &(0..self.len));
        }
        // SAFETY: batches hold the blocks that they use until they finish.
        unsafe { self.gpu.raw().destroy_buffer(self.buffer, None) };
        if let Some(allocation) = self.allocation.take() {
            // Freeing fails only for another allocator's allocation.
            let _ = self.gpu.allocator.lock().free(allocation);
        }
    }
}

fn exhausted(gpu: &Gpu, location: Location, len: u64) -> Error {
    let total = gpu.properties.memory_bytes;
    match location {
        Location::Device => {
            error!(OutOfDeviceMemory, "the driver cannot supply {len} bytes of device memory; the device has {total}")
        }
        Location::Host => error!(OutOfHostMemory, "the driver cannot supply {len} bytes of pinned host memory"),
    }
}
