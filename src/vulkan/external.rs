//! Blocks whose memory something outside the library knows too.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use ash::prelude::VkResult;
use ash::{ext, khr, vk};

use super::block::{Block, BoundMemory, Location, PADDING, Sharing};
use super::features::Feature;
use super::flags::{HOST_MEMORY, Usage, memory_type};
use super::gpu::Gpu;
use super::handle_types::{HOST_POINTER, SHARED_MEMORY};
use crate::error::{Result, ensure, error};
use crate::os::{self, ExternalHandle, RawExternal, USES_NT_HANDLES};

impl Block {
    pub fn exportable(gpu: &Arc<Gpu>, len: u64) -> Result<Self> {
        gpu.require(Feature::SharedMemory, "an exportable buffer")?;
        Self::if_room(gpu, Location::Device, len, || {
            let mut block = Self::unbound(gpu, Location::Device, len, len, SHARED_MEMORY)?;
            let (requirements, dedicated) = block.requirements()?;
            let memory_type =
                memory_type(&gpu.memory, requirements.memory_type_bits, &[vk::MemoryPropertyFlags::DEVICE_LOCAL])
                    .ok_or_else(|| error!(Unsupported, "{} cannot export its device memory", gpu.properties.name))?;
            let dedicated = dedicated || gpu.properties.shares_only_dedicated;
            let sharing = Sharing { allocation_bytes: requirements.size, memory_type, dedicated };
            let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(SHARED_MEMORY);
            let raw = gpu.call("vkAllocateMemory", |_| block.allocate_shared(sharing, &mut export))?;
            block.memory = BoundMemory::Shared { raw, sharing, imported_from: None };
            // A driver may be asked only once for an allocation's NT handle, so exports copy that one.
            if USES_NT_HANDLES {
                block.memory = BoundMemory::Shared { raw, sharing, imported_from: Some(export_memory(gpu, raw)?) };
            }
            block.bind(raw, 0)
        })
    }

    /// Covers the first `len` bytes of the allocation behind `original`, which stays the caller's.
    pub fn import(gpu: &Arc<Gpu>, original: RawExternal, sharing: Sharing, len: u64) -> Result<Self> {
        gpu.require(Feature::SharedMemory, "importing a buffer")?;
        let Sharing { allocation_bytes, memory_type, dedicated } = sharing;
        let most = gpu.properties.largest_buffer_bytes;
        ensure!(
            (1..=allocation_bytes).contains(&len) && allocation_bytes <= most,
            InvalidArgument,
            "bytes is {len} and allocation_bytes {allocation_bytes}, not 0 < bytes <= allocation_bytes <= {most}"
        );
        let file = ExternalHandle::duplicate(original)?;
        let mut block = Self::unbound(gpu, Location::Device, len, len, SHARED_MEMORY)?;
        let (requirements, must_be_dedicated) = block.requirements()?;
        let types = requirements.memory_type_bits;
        ensure!(
            types.checked_shr(memory_type).is_some_and(|bits| bits & 1 != 0),
            InvalidArgument,
            "memory_type is {memory_type}, but a buffer needs one of the mask {types:#x}"
        );
        ensure!(
            requirements.size <= allocation_bytes,
            InvalidArgument,
            "a buffer of {len} bytes takes {}, but allocation_bytes is {allocation_bytes}",
            requirements.size
        );
        ensure!(
            dedicated || !(must_be_dedicated || gpu.properties.shares_only_dedicated),
            InvalidArgument,
            "flags lacks KFFT_SHARED_DEDICATED, but this driver shares only dedicated allocations"
        );
        let raw = file.hand_over(|RawExternal { fd, handle }| {
            gpu.import("vkAllocateMemory", |_| {
                if USES_NT_HANDLES {
                    let import = vk::ImportMemoryWin32HandleInfoKHR::default().handle_type(SHARED_MEMORY);
                    block.allocate_shared(sharing, &mut import.handle(handle as vk::HANDLE))
                } else {
                    let import = vk::ImportMemoryFdInfoKHR::default().handle_type(SHARED_MEMORY);
                    block.allocate_shared(sharing, &mut import.fd(fd))
                }
            })
        })?;
        block.memory = BoundMemory::Shared { raw, sharing, imported_from: Some(file) };
        block.bind(raw, 0)
    }

    /// The `len` bytes at `address` stay mapped and writable while the block lives.
    pub unsafe fn import_host(gpu: &Arc<Gpu>, address: *mut u8, len: u64) -> Result<Self> {
        gpu.require(Feature::HostMemory, "importing host memory")?;
        let alignment = gpu.properties.host_import_alignment;
        ensure!(
            !address.is_null() && len > 0 && (address.addr() as u64 | len).is_multiple_of(alignment),
            InvalidArgument,
            "address is {address:p} and bytes {len}; both must be nonzero multiples of host_import_alignment, \
             {alignment}"
        );
        let is_mapped = (address.addr() as u64).checked_add(len).is_some() && os::is_mapped(address, len as usize);
        ensure!(is_mapped, InvalidArgument, "the {len} bytes at address {address:p} are not all mapped");
        Self::check_size(gpu, Location::Host, len)?;
        let mut block = Self::unbound(gpu, Location::Host, len, len, HOST_POINTER)?;
        let mut pointer = vk::MemoryHostPointerPropertiesEXT::default();
        let query = ext::external_memory_host::Device::new(gpu.instance(), gpu.raw());
        // SAFETY: the extension is enabled, and the address is aligned.
        gpu.call("vkGetMemoryHostPointerPropertiesEXT", |device| unsafe {
            let query = query.fp().get_memory_host_pointer_properties_ext;
            query(device.handle(), HOST_POINTER, address.cast(), &mut pointer).result()
        })?;
        let (requirements, _) = block.requirements()?;
        let types = requirements.memory_type_bits & pointer.memory_type_bits;
        let memory_type = memory_type(&gpu.memory, types, &HOST_MEMORY)
            .filter(|_| requirements.size <= len)
            .ok_or_else(|| error!(Unsupported, "{} cannot use the memory at {address:p}", gpu.properties.name))?;
        let mut import =
            vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HOST_POINTER).host_pointer(address.cast());
        let sharing = Sharing { allocation_bytes: len, memory_type, dedicated: false };
        let raw = gpu.import("vkAllocateMemory", |_| block.allocate_shared(sharing, &mut import))?;
        block.memory = BoundMemory::Host { raw, address: address.expose_provenance() };
        block.bind(raw, 0)
    }

    /// `buffer` is bound, was created on this device with this size and usage, and outlives the block.
    pub unsafe fn borrow(gpu: &Arc<Gpu>, buffer: vk::Buffer, len: u64, mut usage: Usage) -> Result<Self> {
        ensure!(buffer != vk::Buffer::null(), InvalidArgument, "buffer is VK_NULL_HANDLE");
        // SAFETY: passed on from the caller.
        let most = unsafe { gpu.raw().get_buffer_memory_requirements(buffer) }.size;
        ensure!((1..=most).contains(&len), InvalidArgument, "bytes is {len}, but the VkBuffer has 1 to {most}");
        let query = vk::BufferDeviceAddressInfo::default().buffer(buffer);
        // SAFETY: passed on from the caller.
        let address = usage
            .contains(Usage::SHADER_DEVICE_ADDRESS)
            .then(|| unsafe { gpu.raw().get_buffer_device_address(&query) });
        // Kernels take a block's start to be aligned for vectors.
        let address = address.filter(|address| address.is_multiple_of(PADDING)).unwrap_or_else(|| {
            usage &= !Usage::SHADER_DEVICE_ADDRESS;
            // No device has such addresses. They tell blocks apart in the trace.
            static COUNT: AtomicU16 = AtomicU16::new(0);
            1 << 63 | u64::from(COUNT.fetch_add(1, Ordering::Relaxed)) << 46
        });
        let (memory, location) = (BoundMemory::Borrowed, Location::Device);
        Ok(Self { gpu: gpu.clone(), buffer, memory, address, len, location, usage })
    }

    /// A new handle of the block's whole allocation.
    pub fn export(&self) -> Result<(ExternalHandle, Sharing)> {
        let BoundMemory::Shared { raw, sharing, imported_from } = &self.memory else { return Err(not_shared()) };
        self.gpu.ensure_alive()?;
        let file = imported_from.as_ref().map_or_else(|| export_memory(&self.gpu, *raw), ExternalHandle::try_clone)?;
        Ok((file, *sharing))
    }

    fn allocate_shared(
        &self,
        sharing: Sharing,
        link: &mut impl vk::ExtendsMemoryAllocateInfo,
    ) -> VkResult<vk::DeviceMemory> {
        self.allocate_memory(sharing, vk::MemoryAllocateInfo::default().push_next(link))
    }
}

/// `memory` was allocated for export.
fn export_memory(gpu: &Gpu, memory: vk::DeviceMemory) -> Result<ExternalHandle> {
    let raw = if USES_NT_HANDLES {
        let info = vk::MemoryGetWin32HandleInfoKHR::default().memory(memory).handle_type(SHARED_MEMORY);
        let sharing = khr::external_memory_win32::Device::new(gpu.instance(), gpu.raw());
        // SAFETY: the extension is enabled, and this is the allocation's only export.
        let handle = gpu.call("vkGetMemoryWin32HandleKHR", |_| unsafe { sharing.get_memory_win32_handle(&info) })?;
        RawExternal::from_handle(handle as _)
    } else {
        let info = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(SHARED_MEMORY);
        let sharing = khr::external_memory_fd::Device::new(gpu.instance(), gpu.raw());
        // SAFETY: the extension is enabled.
        RawExternal::from_fd(gpu.call("vkGetMemoryFdKHR", |_| unsafe { sharing.get_memory_fd(&info) })?)
    };
    // SAFETY: the driver has given it away.
    Ok(unsafe { ExternalHandle::from_raw(raw) })
}

pub fn not_shared() -> crate::error::Error {
    error!(
        InvalidArgument,
        "buffer was neither created with KFFT_BUFFER_EXPORTABLE nor imported from a descriptor or handle"
    )
}
