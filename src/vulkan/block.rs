//! One allocation from the driver, covered by one buffer.

use std::ops::Range;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;

use super::adapter::Properties;
use super::flags::{USAGE, Usage};
use super::gpu::Gpu;
use super::handle_types::SHARED_MEMORY;
pub(super) use super::memory_types::Location;
use super::memory_types::{self, HostAccess, Purpose};
use crate::error::{Error, Kind, Result, ensure, error};
use crate::os::ExternalHandle;

/// Tells an application's buffers apart. A destroyed one's handle may come back, so all else must agree too.
#[derive(PartialEq, Eq, Hash)]
pub struct BufferKey(vk::Buffer, u64, Usage, Option<u64>);

/// What an importer must repeat of an allocation.
#[derive(Clone, Copy)]
pub struct Sharing {
    pub allocation_bytes: u64,
    pub memory_type: u32,
    pub dedicated: bool,
}

/// What a block's buffer is bound to.
pub(super) enum BoundMemory {
    Unbound,
    Private {
        raw: vk::DeviceMemory,
        /// Where it is mapped, if the host can use it.
        address: Option<usize>,
        access: HostAccess,
    },
    /// Exportable, or imported from a descriptor.
    Shared {
        raw: vk::DeviceMemory,
        sharing: Sharing,
        imported_from: Option<ExternalHandle>,
    },
    /// The caller's host memory.
    Host {
        raw: vk::DeviceMemory,
        address: usize,
    },
    /// The buffer is the application's, and so is its memory.
    Borrowed,
}

pub struct Block {
    pub(super) gpu: Arc<Gpu>,
    pub(super) buffer: vk::Buffer,
    pub(super) memory: BoundMemory,
    pub(super) address: u64,
    pub(super) len: u64,
    pub(super) location: Location,
    pub(super) usage: Usage,
}

/// Kernels load the whole words around bytes at any offset, so the buffer must not end inside one.
pub(super) const PADDING: u64 = 16;

/// Flushes cover whole atoms. This is the largest `nonCoherentAtomSize` that Vulkan allows, so a multiple of each.
pub const ATOM_BYTES: u64 = 256;

impl Block {
    /// Those who share a block of staging memory must not share an atom of it.
    pub fn new(gpu: &Arc<Gpu>, purpose: Purpose, len: u64) -> Result<Self> {
        Self::if_room(gpu, purpose.location(), len, || Self::allocate(gpu, purpose, len))
    }

    /// Calls `allocate` unless the size is impossible. Either way, a lack of memory is told with the sizes.
    pub(super) fn if_room(
        gpu: &Gpu,
        location: Location,
        len: u64,
        allocate: impl FnOnce() -> Result<Self>,
    ) -> Result<Self> {
        Self::check_size(gpu, location, len)?;
        allocate().map_err(|failure| match failure.kind {
            Kind::OutOfDeviceMemory => exhausted(gpu, location, len),
            _ => failure,
        })
    }

    /// Refuses a size that freeing memory could never make room for.
    pub fn check_size(gpu: &Gpu, location: Location, len: u64) -> Result<()> {
        let Properties { memory_bytes, largest_buffer_bytes: most, buffer_limit, .. } = gpu.properties;
        let (most, limit, kind) = match location {
            Location::Device if memory_bytes <= most => (memory_bytes, "device memory", Kind::OutOfDeviceMemory),
            Location::Device => (most, buffer_limit, Kind::OutOfDeviceMemory),
            Location::Host => (most, buffer_limit, Kind::OutOfHostMemory),
        };
        let refusal = || format!("{len} bytes are too many for one buffer: the driver's {limit} allows {most}");
        if len <= most { Ok(()) } else { Err(Error { kind, sentence: refusal() }) }
    }

    fn allocate(gpu: &Arc<Gpu>, purpose: Purpose, len: u64) -> Result<Self> {
        let (location, unit) = (purpose.location(), if purpose == Purpose::Staging { ATOM_BYTES } else { PADDING });
        let mut block = Self::unbound(gpu, location, len, len.next_multiple_of(unit), Default::default())?;
        let (requirements, _) = block.requirements()?;
        let (memory_type, access) =
            memory_types::choose(&gpu.properties, &gpu.memory, requirements.memory_type_bits, purpose)
                .ok_or_else(|| exhausted(gpu, location, len))?;
        let sharing = Sharing { allocation_bytes: requirements.size, memory_type, dedicated: true };
        let raw = gpu.call("vkAllocateMemory", |_| block.allocate_memory(sharing, Default::default()))?;
        block.memory = BoundMemory::Private { raw, address: None, access: HostAccess::None };
        if access != HostAccess::None {
            // SAFETY: the memory is visible to the host and not yet mapped. Freeing it ends the mapping.
            let mapping = gpu.call("vkMapMemory", |device| unsafe {
                device.map_memory(raw, 0, vk::WHOLE_SIZE, Default::default())
            })?;
            block.memory = BoundMemory::Private { raw, address: Some(mapping.expose_provenance()), access };
        }
        block.bind(raw, 0)
    }

    /// `info` is empty but for what imports or exports the memory.
    pub(super) fn allocate_memory(&self, sharing: Sharing, info: vk::MemoryAllocateInfo) -> VkResult<vk::DeviceMemory> {
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(self.buffer);
        let mut info =
            info.allocation_size(sharing.allocation_bytes).memory_type_index(sharing.memory_type).push_next(&mut flags);
        if sharing.dedicated {
            info = info.push_next(&mut dedicated);
        }
        // SAFETY: `info` is complete, and the extensions that it uses are enabled.
        unsafe { self.gpu.raw().allocate_memory(&info, None) }
    }

    /// A buffer of `size` bytes without memory, which may come from handles of the kind `external`.
    pub(super) fn unbound(
        gpu: &Arc<Gpu>,
        location: Location,
        len: u64,
        size: u64,
        external: vk::ExternalMemoryHandleTypeFlags,
    ) -> Result<Self> {
        gpu.ensure_alive()?;
        let mut handles = vk::ExternalMemoryBufferCreateInfo::default().handle_types(external);
        let mut info = vk::BufferCreateInfo::default().size(size).usage(USAGE);
        if !external.is_empty() {
            info = info.push_next(&mut handles);
        }
        // An importer may have to repeat this struct, and cannot know the library's families.
        if external != SHARED_MEMORY && gpu.properties.transfer_queues > 0 {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&gpu.queue_families);
        }
        // SAFETY: `info` is complete, and no caller asks for an empty block.
        let buffer = gpu.call("vkCreateBuffer", |device| unsafe { device.create_buffer(&info, None) })?;
        #[cfg(feature = "fault-injection")]
        super::faults::BLOCK_BYTES.fetch_add(len, std::sync::atomic::Ordering::Relaxed);
        let (gpu, memory) = (gpu.clone(), BoundMemory::Unbound);
        Ok(Self { gpu, buffer, memory, address: 0, len, location, usage: USAGE })
    }

    /// Also whether the allocation must be dedicated.
    pub(super) fn requirements(&self) -> Result<(vk::MemoryRequirements, bool)> {
        let mut dedicated = vk::MemoryDedicatedRequirements::default();
        let mut chain = vk::MemoryRequirements2::default().push_next(&mut dedicated);
        let query = vk::BufferMemoryRequirementsInfo2::default().buffer(self.buffer);
        // SAFETY: the buffer was created on this device.
        unsafe { self.gpu.raw().get_buffer_memory_requirements2(&query, &mut chain) };
        let requirements = chain.memory_requirements;
        // Some drivers keep sizes in 32 bits.
        ensure!(requirements.size >= self.len, OutOfDeviceMemory, "the driver cannot address {} bytes", self.len);
        Ok((requirements, dedicated.requires_dedicated_allocation == vk::TRUE))
    }

    /// Binds the memory that the block already owns.
    pub(super) fn bind(mut self, memory: vk::DeviceMemory, offset: u64) -> Result<Self> {
        let (gpu, buffer) = (&self.gpu, self.buffer);
        // SAFETY: the memory meets the requirements of this unbound buffer.
        gpu.call("vkBindBufferMemory", |device| unsafe { device.bind_buffer_memory(buffer, memory, offset) })?;
        let query = vk::BufferDeviceAddressInfo::default().buffer(self.buffer);
        // SAFETY: the buffer is bound and has the device-address usage.
        self.address = unsafe { self.gpu.raw().get_buffer_device_address(&query) };
        Ok(self)
    }

    pub fn native(&self) -> vk::Buffer {
        self.buffer
    }

    pub fn key(&self) -> BufferKey {
        BufferKey(self.buffer, self.len, self.usage, self.is_addressable().then_some(self.address))
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Whether kernels can reach the block.
    pub fn is_addressable(&self) -> bool {
        self.usage.contains(Usage::SHADER_DEVICE_ADDRESS)
    }

    /// Whether another device handle, process or API may use the memory between the library's batches.
    pub fn is_shared(&self) -> bool {
        matches!(self.memory, BoundMemory::Shared { .. })
    }

    /// Shared memory and the application's buffers belong to the compute family alone.
    pub fn suits_transfer_queues(&self) -> bool {
        matches!(self.memory, BoundMemory::Private { .. } | BoundMemory::Host { .. })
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

    /// Whether the host can read and write the block in place, as on unified memory.
    pub fn is_host_accessible(&self) -> bool {
        self.mapping().is_some()
    }

    /// Whether the host reads it more slowly than a copy in staging memory.
    pub fn is_slow_to_read(&self) -> bool {
        matches!(self.memory, BoundMemory::Private { access: HostAccess::Writes, .. })
    }

    /// By the library, or by whoever else knows the memory.
    pub fn may_be_mapped(&self) -> bool {
        self.is_host_accessible() || !matches!(self.memory, BoundMemory::Private { .. })
    }

    /// The address at which the library's caller may read and write `range`.
    pub fn map(&self, range: Range<u64>) -> *mut u8 {
        self.host_access("map", range)
    }

    pub fn write(&self, start: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the target lies in a live mapping that no reference points into; the copy allows overlap.
        self.writing(start, bytes.len() as u64, |target| unsafe { target.copy_from(bytes.as_ptr(), bytes.len()) })
    }

    pub fn read(&self, start: u64, bytes: &mut [u8]) -> Result<()> {
        let source = self.for_reading(start, bytes.len() as u64)?;
        // SAFETY: the source lies in a live mapping; the copy allows overlap.
        unsafe { source.copy_to(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    /// For a range that only the library knows, and that neither work nor another thread is using.
    pub fn write_with(&self, start: u64, len: u64, fill: impl FnOnce(&mut [u8])) -> Result<()> {
        // SAFETY: the range lies in a live mapping, and is this call's alone.
        self.writing(start, len, |target| fill(unsafe { std::slice::from_raw_parts_mut(target, len as usize) }))
    }

    /// Likewise.
    pub fn read_with(&self, start: u64, len: u64, drain: impl FnOnce(&[u8])) -> Result<()> {
        // SAFETY: the range lies in a live mapping, and is this call's alone.
        self.for_reading(start, len).map(|source| drain(unsafe { std::slice::from_raw_parts(source, len as usize) }))
    }

    fn writing(&self, start: u64, len: u64, write: impl FnOnce(*mut u8)) -> Result<()> {
        write(self.host_access("write", start..start + len));
        self.atoms(start..start + len).map_or(Ok(()), |atoms| {
            // SAFETY: the atoms are mapped.
            self.gpu.call("vkFlushMappedMemoryRanges", |device| unsafe { device.flush_mapped_memory_ranges(&[atoms]) })
        })
    }

    fn for_reading(&self, start: u64, len: u64) -> Result<*mut u8> {
        let source = self.host_access("read", start..start + len);
        if let Some(atoms) = self.atoms(start..start + len) {
            // SAFETY: the atoms are mapped, and hold no write that was not flushed.
            self.gpu.call("vkInvalidateMappedMemoryRanges", |device| unsafe {
                device.invalidate_mapped_memory_ranges(&[atoms])
            })?;
        }
        Ok(source)
    }

    /// Those that hold `range`, if the memory is not coherent.
    fn atoms(&self, range: Range<u64>) -> Option<vk::MappedMemoryRange<'static>> {
        let BoundMemory::Private { raw, access: HostAccess::Flushed, .. } = self.memory else { return None };
        let (start, end) = (range.start / ATOM_BYTES * ATOM_BYTES, range.end.next_multiple_of(ATOM_BYTES));
        Some(vk::MappedMemoryRange::default().memory(raw).offset(start).size(end - start))
    }

    /// Not for staging memory, which may need a flush.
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
        let mapping: *mut u8 = std::ptr::with_exposed_provenance_mut(self.mapping().expect("the block is mapped"));
        mapping.wrapping_add(range.start as usize)
    }

    fn mapping(&self) -> Option<usize> {
        match self.memory {
            BoundMemory::Private { address, .. } => address,
            BoundMemory::Host { address, .. } => Some(address),
            _ => None,
        }
    }

    fn trace(&self, verb: &str, range: &Range<u64>) {
        self.gpu.log().trace(format_args!("host {verb}={}+{}", self.address + range.start, range.end - range.start));
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let memory = std::mem::replace(&mut self.memory, BoundMemory::Unbound);
        if matches!(memory, BoundMemory::Borrowed) {
            return;
        }
        #[cfg(feature = "fault-injection")]
        super::faults::BLOCK_BYTES.fetch_sub(self.len, std::sync::atomic::Ordering::Relaxed);
        if self.address != 0 {
            self.trace("free", &(0..self.len));
        }
        let rebinding = self.gpu.rebinding.lock();
        // SAFETY: batches hold the blocks that they use until they finish.
        unsafe { self.gpu.raw().destroy_buffer(self.buffer, None) };
        drop(rebinding);
        if let BoundMemory::Private { raw, .. } | BoundMemory::Shared { raw, .. } | BoundMemory::Host { raw, .. } =
            memory
        {
            // SAFETY: only the buffer used the memory.
            unsafe { self.gpu.free(raw) };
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
