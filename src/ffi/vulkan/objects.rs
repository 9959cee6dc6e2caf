//! Buffers and semaphores, passed between the application and the library.

use ash::vk::{Buffer as VkBuffer, BufferUsageFlags as VkBufferUsageFlags, Semaphore as VkSemaphore};

use crate::device::Device;
use crate::error::ensure;
use crate::ffi::arguments::{Out, OutStruct, sized_struct};
use crate::ffi::buffer::kfft_buffer;
use crate::ffi::device::kfft_device;
use crate::ffi::handles::{self, Owned};
use crate::ffi::semaphore::{create_semaphore, kfft_semaphore};
use crate::ffi::status::{gate, kfft_status};
use crate::vulkan::{Block, Semaphore};

/// Where a buffer lies, as Vulkan knows it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_vulkan_buffer {
    pub struct_size: u32,
    pub usage: VkBufferUsageFlags,
    /// Other buffers may lie in the same VkBuffer.
    pub buffer: VkBuffer,
    pub offset: u64,
    pub bytes: u64,
}
sized_struct!(kfft_vulkan_buffer, 32);

/// Makes a buffer handle for all of a bound VkBuffer that was created with this size and usage, for the device's queue
/// family. Take a view for a part. It belongs to no pool, and may be read at once. Keep the VkBuffer until the handle
/// and its views are released and the work that uses them has finished.
///
/// With VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, transforms run on it directly. Without, they copy it to scratch and
/// back on the device. Those copies, transfers and fills need the transfer usages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_vulkan_wrap_buffer(
    device: *mut kfft_device,
    buffer: VkBuffer,
    bytes: u64,
    usage: VkBufferUsageFlags,
    out: *mut *mut kfft_buffer,
) -> kfft_status {
    let make = |device: &Device| {
        // SAFETY: the caller keeps the buffer for as long as the header says.
        Ok(device.wrap(unsafe { Block::borrow(&device.engine.gpu, buffer, bytes, usage) }?))
    };
    // SAFETY: the caller's pointer.
    gate(|| unsafe { handles::create_on(device, out, make) })
}

/// Stores the zeros of a new buffer, waits for all commands on it so far, and tells where it lies. That holds until the
/// buffer is released, which must wait for the application's own work on it. Commit an uninitialised buffer that only
/// the application writes. One that is exportable or imported belongs to VK_QUEUE_FAMILY_EXTERNAL between commands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_vulkan_get_buffer(
    buffer: *mut kfft_buffer,
    native: *mut kfft_vulkan_buffer,
) -> kfft_status {
    gate(|| {
        let Owned { object: buffer, device } = handles::get("buffer", buffer)?;
        // SAFETY: the caller's pointer.
        let out = unsafe { OutStruct::new("native", native) }?;
        ensure!(!buffer.is_empty(), InvalidArgument, "buffer is empty, so it lies in no VkBuffer");
        device.engine.expose(&buffer)?;
        let region = buffer.region();
        let (usage, buffer) = (region.block().usage(), region.block().native());
        out.set(kfft_vulkan_buffer { struct_size: 0, usage, buffer, offset: region.start, bytes: region.len });
        Ok(())
    })
}

/// Makes a handle for a timeline semaphore of the application's. Keep the VkSemaphore until the handle is released and
/// the queues that used it have finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_vulkan_wrap_semaphore(
    device: *mut kfft_device,
    semaphore: VkSemaphore,
    out: *mut *mut kfft_semaphore,
) -> kfft_status {
    // SAFETY: the caller's pointer, and it keeps the semaphore for as long as the header says.
    unsafe { create_semaphore(device, |gpu| Semaphore::borrow(gpu, semaphore), out) }
}

/// Gives the timeline semaphore behind a handle. Keep the handle until the application's work on it has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_vulkan_get_semaphore(
    semaphore: *mut kfft_semaphore,
    native: *mut VkSemaphore,
) -> kfft_status {
    gate(|| {
        let semaphore = handles::get("semaphore", semaphore)?;
        // SAFETY: the caller's pointer.
        unsafe { Out::new("native", native) }?.set(semaphore.object.raw.native());
        Ok(())
    })
}
