//! Typed buffers and views.

use std::any::type_name;
use std::marker::PhantomData;
use std::ptr::NonNull;

use ash::vk;
use bytemuck::Pod;

use super::call::{call, receive};
use super::device::Device;
use super::element::bytes_of;
use super::error::{Error, Result};
use super::external;
use super::handle::{Handle, raw_handle};
use super::pool::{Memory, Pool};
use super::vulkan::VulkanBuffer;
use crate::ffi::*;

bitflags::bitflags! {
    /// Options of a new [`Buffer`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct BufferFlags: u32 {
        /// Never zero the buffer. Reading elements that nothing wrote then fails, until it is
        /// [committed](Buffer::commit).
        const UNINITIALIZED = KFFT_BUFFER_UNINITIALIZED;
        /// Give the buffer an allocation of its own, which counts towards the pool's cap and is never kept for reuse.
        const DEDICATED = KFFT_BUFFER_DEDICATED;
        /// As `DEDICATED`, and the buffer can be exported or given to CUDA. Only in device memory.
        const EXPORTABLE = KFFT_BUFFER_EXPORTABLE;
    }
}

/// An array of `T` in device or pinned host memory, or a view of part of one. A [`Queue`](crate::Queue) reads and
/// writes it.
///
/// `T` is any [plain data](Pod). Offsets and lengths count elements. A plan checks the type of each buffer that it is
/// given, except for `Buffer<u8>`, which stands for bytes of any type.
///
/// Commands take `&Buffer` even when they write, since the library orders all commands that touch the same bytes. If
/// two threads do so at the same moment, the values are unspecified. Dropping a buffer does not disturb accepted
/// commands.
///
/// ```
/// use kestrelfft::num_complex::Complex32;
/// use kestrelfft::{Buffer, Device, Pool, Queue};
///
/// let device = Device::open()?;
/// let (pool, queue) = (Pool::new(&device)?, Queue::new(&device)?);
/// let buffer = Buffer::<f32>::new(&pool, 4)?;
/// queue.write(&buffer.view(2, 2)?, 0, &[3.0, 4.0])?;
/// let pairs = queue.read_to_vec(buffer.cast::<Complex32>()?)?;
/// assert_eq!(pairs, [Complex32::new(0.0, 0.0), Complex32::new(3.0, 4.0)]);
/// # Ok::<(), kestrelfft::Error>(())
/// ```
#[derive(Debug)]
// `cast` relies on one layout for every `T`.
#[repr(C)]
pub struct Buffer<T = u8> {
    pub(super) handle: Handle<kfft_buffer>,
    bytes: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Buffer<T> {
    /// A buffer of `len` elements that reads as zeros. Elements that are overwritten first are never zeroed.
    #[doc(alias = "kfft_buffer_create_shaped")]
    #[inline]
    pub fn new(pool: &Pool, len: usize) -> Result<Self> {
        Self::with_flags(pool, len, BufferFlags::empty())
    }

    /// As [`new`](Self::new), with options.
    #[inline]
    pub fn with_flags(pool: &Pool, len: usize, flags: BufferFlags) -> Result<Self> {
        let bytes = bytes_of::<T>(len);
        // SAFETY: the pointer comes from a reference.
        Self::own(
            pool.handle.child(|out| unsafe { kfft_buffer_create(pool.as_raw(), bytes, flags.bits(), out) })?,
            bytes,
        )
    }

    #[inline]
    fn own(handle: Handle<kfft_buffer>, bytes: u64) -> Result<Self> {
        Self::ensure_whole(bytes as usize).map(|()| Self { handle, bytes: bytes as usize, element: PhantomData })
    }

    #[inline]
    fn ensure_whole(bytes: usize) -> Result<()> {
        const { assert!(size_of::<T>() > 0, "a buffer's elements need a size") };
        if bytes.is_multiple_of(size_of::<T>()) {
            return Ok(());
        }
        let (name, size) = (type_name::<T>(), size_of::<T>());
        Err(Error::invalid(format!("the buffer has {bytes} bytes, which is not a multiple of the {size} of {name}")))
    }

    /// How many elements the buffer has.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes / size_of::<T>()
    }

    /// Whether the buffer has no elements.
    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// A buffer of the `len` elements at `offset`. It shares their contents, and keeps the whole buffer alive.
    pub fn view(&self, offset: usize, len: usize) -> Result<Self> {
        let (offset, bytes) = (bytes_of::<T>(offset), bytes_of::<T>(len));
        // SAFETY: the pointer comes from a reference.
        Self::own(self.handle.child(|out| unsafe { kfft_buffer_view(self.as_raw(), offset, bytes, out) })?, bytes)
    }

    /// The same bytes as elements of another type, of which they must make a whole number. This makes no call.
    #[inline]
    pub fn cast<U: Pod>(&self) -> Result<&Buffer<U>> {
        // SAFETY: the two types differ only in a marker, and the length suits `U`.
        Buffer::<U>::ensure_whole(self.bytes).map(|()| unsafe { &*std::ptr::from_ref(self).cast() })
    }

    /// As [`cast`](Self::cast), for an owner. The buffer is dropped if it fails.
    pub fn into_cast<U: Pod>(self) -> Result<Buffer<U>> {
        Buffer::own(self.handle, self.bytes as u64)
    }

    /// The same buffer as bytes, which any plan accepts.
    #[inline]
    pub fn as_bytes(&self) -> &Buffer<u8> {
        self.cast().expect("any length is a whole number of bytes")
    }

    /// Describes the buffer's memory.
    pub fn info(&self) -> Result<BufferInfo> {
        // SAFETY: the pointer comes from a reference.
        let raw = receive(|info| unsafe { kfft_buffer_get_info(self.as_raw(), info) })?;
        Ok(BufferInfo {
            memory: Memory::from_raw(raw.memory).unwrap_or_default(),
            bytes: raw.bytes as usize,
            capacity: raw.capacity as usize,
            reused: raw.reused != 0,
            initialized: raw.initialized != 0,
        })
    }

    /// Allows all of an uninitialised buffer to be read, whatever it holds. Call it after writing through a mapping,
    /// which the library cannot see.
    pub fn commit(&self) -> Result<()> {
        call(|| kfft_buffer_commit(self.as_raw()))
    }

    /// Waits for all commands so far that touch a buffer in [`Memory::Host`], and lends its elements without a copy.
    /// [`Queue::read`](crate::Queue::read) and [`write`](crate::Queue::write) are the safe way to the same elements.
    ///
    /// # Safety
    ///
    /// While the slice lives, nothing reaches these bytes by another way, such as a view or the raw handle, and the
    /// device is not shut down.
    ///
    /// ```
    /// use kestrelfft::{Buffer, Device, Memory, Pool, Queue};
    ///
    /// let device = Device::open()?;
    /// let mut pinned = Buffer::<u32>::new(&Pool::builder().memory(Memory::Host).build(&device)?, 3)?;
    /// Queue::new(&device)?.fill(&pinned, 1, 2, &[7])?;
    /// // SAFETY: the buffer has no views, and the device stays open.
    /// assert_eq!(unsafe { pinned.map() }?, [0, 7, 7]);
    /// # Ok::<(), kestrelfft::Error>(())
    /// ```
    pub unsafe fn map(&mut self) -> Result<&mut [T]> {
        // SAFETY: the pointer comes from a reference.
        let address = receive(|out| unsafe { kfft_buffer_map(self.as_raw(), out) })?.cast::<T>();
        let address = NonNull::new(address).unwrap_or(NonNull::dangling());
        if !address.is_aligned() {
            return Err(Error::invalid(format!("the buffer ({address:p}) is not aligned for {}", type_name::<T>())));
        }
        // SAFETY: the mapping has this length and lives as long as the handle, any bits are a `T`, the work on it has
        // finished, and the caller keeps all else away.
        Ok(unsafe { std::slice::from_raw_parts_mut(address.as_ptr(), self.len()) })
    }

    /// The address at which a [`Kernel`](crate::Kernel) finds the buffer, or 0 if it is empty. It does not change.
    pub fn address(&self) -> Result<u64> {
        // SAFETY: the pointer comes from a reference.
        receive(|address| unsafe { kfft_buffer_get_address(self.as_raw(), address) })
    }

    /// A new `OwnedFd`, or on Windows an `OwnedHandle`, of a whole buffer that is [exportable](BufferFlags::EXPORTABLE)
    /// or was imported, and what an importer needs with it. The memory lives until the last of those and its last
    /// import are gone.
    ///
    /// The library cannot see what others do to the memory. Order that with a [`Semaphore`](crate::Semaphore), or by
    /// finishing the queue.
    pub fn export(&self) -> Result<(external::Owned, SharedMemory)> {
        // SAFETY: the pointer comes from a reference.
        let mut raw = receive(|shared| unsafe { kfft_buffer_export(self.as_raw(), shared) })?;
        let kfft_shared_buffer { bytes, allocation_bytes, memory_type, flags, device_uuid, driver_uuid, .. } = raw;
        let dedicated = flags & KFFT_SHARED_DEDICATED != 0;
        let shared = SharedMemory { bytes, allocation_bytes, memory_type, dedicated, device_uuid, driver_uuid };
        // SAFETY: it is new, and the caller's to close.
        Ok((unsafe { external::own(*external::field(&mut raw)) }, shared))
    }

    /// A buffer of memory that this library or any Vulkan program exported from the same GPU and driver. `exported` is
    /// a `BorrowedFd`, or on Windows a `BorrowedHandle`, and is duplicated. Commands on two imports of one allocation
    /// are not ordered.
    ///
    /// # Safety
    ///
    /// `exported` is an opaque descriptor or NT handle of Vulkan memory, and `shared` describes it truly.
    pub unsafe fn import(device: &Device, exported: external::Borrowed, shared: &SharedMemory) -> Result<Self> {
        let SharedMemory { bytes, allocation_bytes, memory_type, dedicated, device_uuid, driver_uuid } = *shared;
        let flags = if dedicated { KFFT_SHARED_DEDICATED } else { 0 };
        let mut raw = kfft_shared_buffer {
            bytes,
            allocation_bytes,
            memory_type,
            flags,
            device_uuid,
            driver_uuid,
            ..Default::default()
        };
        *external::field(&mut raw) = external::lend(exported);
        // SAFETY: the pointers come from references, and the caller vouches for the memory.
        Self::own(device.handle.child(|out| unsafe { kfft_buffer_import(device.as_raw(), &raw, out) })?, bytes)
    }

    /// A buffer in [`Memory::Host`] over the caller's own `len` elements, without a copy. Their address and size are
    /// multiples of the device's [`host_import_alignment`](crate::DeviceInfo::host_import_alignment).
    ///
    /// # Safety
    ///
    /// The memory stays allocated and writable until the buffer and its views are dropped and the queues that used them
    /// have finished. No reference to it lives while a command on the buffer is unfinished.
    pub unsafe fn import_host(device: &Device, address: *mut T, len: usize) -> Result<Self> {
        let bytes = bytes_of::<T>(len);
        // SAFETY: passed on from the caller.
        let import = |out: &mut _| unsafe { kfft_buffer_import_host(device.as_raw(), address.cast(), bytes, out) };
        Self::own(device.handle.child(import)?, bytes)
    }

    /// CUDA's device pointer to an [exportable](BufferFlags::EXPORTABLE) or imported buffer. It is valid in the GPU's
    /// primary context until the buffer is dropped. See [`Queue::give_to_cuda`](crate::Queue::give_to_cuda).
    pub fn cuda_pointer(&self) -> Result<*mut T> {
        // SAFETY: the pointer comes from a reference.
        receive(|out| unsafe { kfft_buffer_get_cuda_pointer(self.as_raw(), out) }).map(|pointer| pointer.cast())
    }

    /// Stores the zeros of a new buffer, waits for all commands on it so far, and tells where it lies. Keep the buffer
    /// until your own work on it has finished.
    pub fn vulkan(&self) -> Result<VulkanBuffer> {
        // SAFETY: the pointer comes from a reference.
        let raw = receive(|native| unsafe { kfft_vulkan_get_buffer(self.as_raw(), native) })?;
        Ok(VulkanBuffer { buffer: raw.buffer, usage: raw.usage, offset: raw.offset, bytes: raw.bytes })
    }

    /// A buffer over all of a Vulkan buffer of `len` elements. With the usage `SHADER_DEVICE_ADDRESS`, transforms run
    /// on it directly; without, they copy it to scratch and back. Copies, transfers and fills need the transfer usages.
    ///
    /// # Safety
    ///
    /// `buffer` is bound, and was created on this device, for its queue family, with this size and usage. It lives
    /// until the result and its views are dropped and the work that uses them has finished.
    pub unsafe fn from_vulkan(
        device: &Device,
        buffer: vk::Buffer,
        len: usize,
        usage: vk::BufferUsageFlags,
    ) -> Result<Self> {
        let bytes = bytes_of::<T>(len);
        // SAFETY: passed on from the caller.
        let wrap = |out: &mut _| unsafe { kfft_vulkan_wrap_buffer(device.as_raw(), buffer, bytes, usage, out) };
        Self::own(device.handle.child(wrap)?, bytes)
    }

    raw_handle!(kfft_buffer);

    /// Takes over a handle from C, which must hold a whole number of elements. It is released if this fails.
    ///
    /// # Safety
    ///
    /// Nothing else will release the handle.
    pub unsafe fn from_raw(raw: *mut kfft_buffer) -> Result<Self> {
        let unmeasured = Self::own(Handle::new(raw, None), 0)?;
        let bytes = unmeasured.info()?.bytes;
        Self::own(unmeasured.handle, bytes as u64)
    }
}

/// Describes the memory of a [`Buffer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferInfo {
    /// Where it lies.
    pub memory: Memory,
    /// Its size.
    pub bytes: usize,
    /// The bytes that it takes from its pool. For a view, the same as `bytes`.
    pub capacity: usize,
    /// Whether its memory served an earlier buffer.
    pub reused: bool,
    /// Whether all of it may be read.
    pub initialized: bool,
}

/// What an importer needs besides the descriptor or handle. For memory from elsewhere, fill in the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedMemory {
    /// The size of the buffer, which starts at the allocation's first byte.
    pub bytes: u64,
    /// The size of the allocation.
    pub allocation_bytes: u64,
    /// Vulkan's memory type index.
    pub memory_type: u32,
    /// Whether the allocation is dedicated to its Vulkan buffer.
    pub dedicated: bool,
    /// The GPU.
    pub device_uuid: [u8; 16],
    /// The driver. For an import, all zeros skip the check that it is the same.
    pub driver_uuid: [u8; 16],
}
