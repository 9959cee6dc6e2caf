//! Buffers whose memory other processes and APIs see too.

use std::ffi::c_void;
use std::mem::offset_of;

use super::arguments::{OutStruct, check_flags, required, sized_struct};
use super::buffer::kfft_buffer;
use super::device::kfft_device;
use super::handles::{self, Owned};
use super::status::{gate, kfft_status};
use crate::device::Device;
use crate::error::ensure;
use crate::memory::{Buffer, Slab};
use crate::os::{RawExternal, USES_NT_HANDLES};
use crate::vulkan::{Block, Sharing, not_shared};

/// The allocation is dedicated to its VkBuffer, and an importer must say so and repeat that buffer: its size,
/// exclusive sharing, and the usages storage buffer, device address, and transfer source and destination.
pub const KFFT_SHARED_DEDICATED: u32 = 1;

/// An allocation as an opaque file descriptor, or on Windows as an NT handle, with all that an importer needs. Another
/// process gets the descriptor over a Unix socket or by inheritance, the handle through DuplicateHandle, and the other
/// fields as they are.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_shared_buffer {
    pub struct_size: u32,
    /// Always the caller's to close. On Windows an export gives -1, and an import ignores it.
    pub fd: i32,
    /// Of the buffer, which starts at the allocation's first byte. It is also the VkBuffer's size.
    pub bytes: u64,
    pub allocation_bytes: u64,
    /// Vulkan's memory type index.
    pub memory_type: u32,
    /// KFFT_SHARED_ bits.
    pub flags: u32,
    pub device_uuid: [u8; 16],
    /// For an import, all zeros skip the check that the driver is the same.
    pub driver_uuid: [u8; 16],
    /// Since 1.1. On Windows an NT handle, always the caller's to close. Elsewhere it is NULL.
    pub handle: *mut c_void,
}
sized_struct!(kfft_shared_buffer, 64);

/// Gives a new descriptor (closed on exec) or handle (not inherited) of a whole buffer that is KFFT_BUFFER_EXPORTABLE
/// or was imported. The memory lives until the last of those and its last import are gone. The zeros of a new buffer
/// are stored first; commit an uninitialised one that only others write.
///
/// The library cannot see what others do to the memory. Order that with a semaphore, or by finishing the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_buffer_export(buffer: *mut kfft_buffer, shared: *mut kfft_shared_buffer) -> kfft_status {
    gate(|| {
        let Owned { object: buffer, device } = handles::get("buffer", buffer)?;
        // SAFETY: the caller's pointer.
        let out = unsafe { OutStruct::new("shared", shared) }?;
        let has_handle = out.reaches(offset_of!(kfft_shared_buffer, handle) + size_of::<*mut c_void>());
        ensure!(
            has_handle || !USES_NT_HANDLES,
            Unsupported,
            "shared->struct_size leaves no room for handle, which Windows needs; use the header of release 1.1 or later"
        );
        let region = buffer.shared_region().ok_or_else(not_shared)?;
        let (bytes, whole) = (region.len, region.block().len());
        ensure!(
            bytes == whole,
            InvalidArgument,
            "buffer is a view of {bytes} bytes, but an export exposes all {whole}"
        );
        let (file, sharing) = region.block().export()?;
        device.engine.store_zeros(&buffer)?;
        let properties = &device.engine.gpu.properties;
        let RawExternal { fd, handle } = file.into_raw();
        out.set(kfft_shared_buffer {
            struct_size: 0,
            fd,
            bytes,
            allocation_bytes: sharing.allocation_bytes,
            memory_type: sharing.memory_type,
            flags: if sharing.dedicated { KFFT_SHARED_DEDICATED } else { 0 },
            device_uuid: properties.uuid,
            driver_uuid: properties.driver_uuid,
            handle,
        });
        Ok(())
    })
}

/// Makes a buffer of memory that this library or any Vulkan program exported from the same GPU and driver; others get
/// KFFT_ERROR_UNSUPPORTED. It belongs to no pool, and may be read at once. The library duplicates the descriptor or
/// handle, so the caller's stays open whether or not the call succeeds. Commands on two imports of one allocation are
/// not ordered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_buffer_import(
    device: *mut kfft_device,
    shared: *const kfft_shared_buffer,
    out: *mut *mut kfft_buffer,
) -> kfft_status {
    let make = |device: &Device| {
        // SAFETY: the caller's pointer.
        let (shared, gpu) = (unsafe { required("shared", shared) }?, &device.engine.gpu);
        check_flags("flags", shared.flags, KFFT_SHARED_DEDICATED)?;
        let kfft_shared_buffer { fd, handle, allocation_bytes, memory_type, .. } = shared;
        ensure!(
            USES_NT_HANDLES || handle.is_null(),
            Unsupported,
            "handle is {handle:p}, but only Windows has NT handles; leave it NULL, and set fd"
        );
        let drivers =
            (shared.driver_uuid != [0; 16]).then_some(("driver_uuid", shared.driver_uuid, gpu.properties.driver_uuid));
        for (name, theirs, ours) in
            [("device_uuid", shared.device_uuid, gpu.properties.uuid)].into_iter().chain(drivers)
        {
            let [theirs, ours] = [theirs, ours].map(u128::from_be_bytes);
            ensure!(theirs == ours, Unsupported, "{name} is {theirs:032x}, but this device's is {ours:032x}");
        }
        let sharing = Sharing { allocation_bytes, memory_type, dedicated: shared.flags != 0 };
        Ok(Buffer::foreign(Slab::new(Block::import(gpu, RawExternal { fd, handle }, sharing, shared.bytes)?)))
    };
    // SAFETY: the caller's pointer.
    gate(|| unsafe { handles::create_on(device, out, make) })
}

/// Makes a KFFT_MEMORY_HOST buffer of the caller's own writable memory, without a copy. `address` and `bytes` are
/// multiples of the device's host_import_alignment. Keep the memory until the buffer and its views are released and the
/// queues that used them have finished. Touch it only as you would a mapping.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_buffer_import_host(
    device: *mut kfft_device,
    address: *mut c_void,
    bytes: u64,
    out: *mut *mut kfft_buffer,
) -> kfft_status {
    let make = |device: &Device| {
        // SAFETY: the caller keeps the memory for as long as the header says.
        let block = unsafe { Block::import_host(&device.engine.gpu, address.cast(), bytes) }?;
        Ok(Buffer::foreign(Slab::new(block)))
    };
    // SAFETY: the caller's pointer.
    gate(|| unsafe { handles::create_on(device, out, make) })
}
