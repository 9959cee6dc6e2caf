//! The caller's own compute shaders.

use std::ffi::CStr;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use smallvec::SmallVec;

use super::buffer::Buffer;
use super::call::receive;
use super::constants::constants;
use super::device::Device;
use super::error::Result;
use super::handle::{Handle, raw_handle};
use crate::ffi::*;

/// A compute shader of the caller's, which [`Queue::dispatch`](crate::Queue::dispatch) orders like any other command.
///
/// The library checks its interface but trusts its code, so building and dispatching one are `unsafe`.
///
/// ```no_run
/// use kestrelfft::{Access, Buffer, Device, Dispatch, Kernel, Pool, Queue};
///
/// let device = Device::open()?;
/// let (pool, queue) = (Pool::new(&device)?, Queue::new(&device)?);
/// let (code, values) = (std::fs::read("scale.spv")?, Buffer::<f32>::new(&pool, 1024)?);
/// let dispatch = Dispatch::new([16, 1, 1]).bind(0, 0, &values, Access::ReadWrite).push(&0.5_f32);
/// // SAFETY: the module is valid, and each of its 16 * 64 threads touches one of the values.
/// unsafe { queue.dispatch(&Kernel::builder(&code).build(&device)?, &dispatch) }?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Kernel {
    handle: Handle<kfft_kernel>,
}

impl Kernel {
    /// Starts from a SPIR-V module of version 1.5 or earlier.
    pub fn builder(code: &[u8]) -> KernelBuilder<'_> {
        KernelBuilder { code, entry_point: c"main", constants: Vec::new() }
    }

    /// What a dispatch of the kernel must supply.
    pub fn info(&self) -> Result<KernelInfo> {
        // SAFETY: the pointer comes from a reference.
        let raw = receive(|info| unsafe { kfft_kernel_get_info(self.as_raw(), info) })?;
        Ok(KernelInfo {
            group_size: raw.group_size,
            push_bytes: raw.push_bytes as usize,
            bindings: raw.bindings as usize,
        })
    }

    raw_handle!(kfft_kernel, from_raw);
}

/// A [`Kernel`]'s module, entry point and specialisation constants.
#[derive(Clone, Debug)]
#[must_use]
pub struct KernelBuilder<'a> {
    code: &'a [u8],
    entry_point: &'a CStr,
    constants: Vec<(u32, Vec<u8>)>,
}

impl<'a> KernelBuilder<'a> {
    /// The entry point, if it is not `main`.
    pub fn entry_point(self, entry_point: &'a CStr) -> Self {
        Self { entry_point, ..self }
    }

    /// Sets a specialisation constant. `T` has the size of its type, and a `bool` is given as a `u32`.
    pub fn constant<T: Pod>(mut self, id: u32, value: T) -> Self {
        self.constants.push((id, bytemuck::bytes_of(&value).into()));
        self
    }

    /// Compiles the kernel. The device caches it, so asking again is cheap.
    ///
    /// # Safety
    ///
    /// The module is valid SPIR-V for Vulkan 1.2. On an adopted device, any capability of it that the library does not
    /// know is enabled.
    pub unsafe fn build(&self, device: &Device) -> Result<Kernel> {
        let constants = Vec::from_iter(self.constants.iter().map(|(id, value)| kfft_kernel_constant {
            id: *id,
            bytes: value.len() as u32,
            value: value.as_ptr().cast(),
        }));
        let desc = kfft_kernel_desc {
            constant_count: constants.len() as u32,
            constants: constants.as_ptr(),
            code: self.code.as_ptr().cast(),
            code_bytes: self.code.len() as u64,
            entry_point: self.entry_point.as_ptr(),
            ..Default::default()
        };
        // SAFETY: the pointers and lengths come from references, and the caller vouches for the code.
        Ok(Kernel { handle: device.handle.child(|out| unsafe { kfft_kernel_create(device.as_raw(), &desc, out) })? })
    }
}

/// A [`Kernel`]'s entry point, with its specialisation constants applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Threads per workgroup along x, y and z.
    pub group_size: [u32; 3],
    /// The size of its push constants.
    pub push_bytes: usize,
    /// How many storage buffers it needs bound.
    pub bindings: usize,
}

constants! {
    /// What a kernel does to a buffer.
    Access {
        /// It only reads.
        Read = KFFT_ACCESS_READ as i32,
        /// It only writes. Bytes that it leaves alone keep their values.
        Write = KFFT_ACCESS_WRITE as i32,
        /// It reads what was there, and writes.
        ReadWrite = (KFFT_ACCESS_READ | KFFT_ACCESS_WRITE) as i32,
        /// It writes every byte, and reads none that it did not write, so a new buffer need not be zeroed.
        Overwrite = KFFT_ACCESS_OVERWRITE as i32,
    }
}

/// The workgroups, buffers and push constants of one run of a [`Kernel`]. Pass a view for a part of a buffer.
#[derive(Clone)]
#[must_use]
pub struct Dispatch<'a> {
    pub(super) groups: [u32; 3],
    buffers: SmallVec<[kfft_kernel_buffer; 4]>,
    push: &'a [u8],
    borrowed: PhantomData<&'a Buffer>,
}

// SAFETY: the pointers in `buffers` are handles, which any thread may use.
unsafe impl Send for Dispatch<'_> {}
// SAFETY: as for Send.
unsafe impl Sync for Dispatch<'_> {}

impl<'a> Dispatch<'a> {
    /// So many workgroups along x, y and z.
    pub fn new(groups: [u32; 3]) -> Self {
        Self { groups, buffers: SmallVec::new(), push: &[], borrowed: PhantomData }
    }

    /// Passes a buffer as the storage buffer at `set` and `binding`. A view must meet the device's alignment, which is
    /// at most 256 bytes.
    pub fn bind<T: Pod>(self, set: u32, binding: u32, buffer: &'a Buffer<T>, access: Access) -> Self {
        self.with(kfft_kernel_buffer { set, binding, ..passed(buffer, access, KFFT_PASS_BINDING) })
    }

    /// Passes a buffer as a 64-bit address, which the library stores at this byte of the push constants.
    pub fn address<T: Pod>(self, push_offset: u32, buffer: &'a Buffer<T>, access: Access) -> Self {
        self.with(kfft_kernel_buffer { push_offset, ..passed(buffer, access, KFFT_PASS_ADDRESS) })
    }

    /// Declares a buffer whose [address](Buffer::address) the kernel gets in some other way.
    pub fn declare<T: Pod>(self, buffer: &'a Buffer<T>, access: Access) -> Self {
        self.with(passed(buffer, access, KFFT_PASS_NOTHING))
    }

    /// The push constants. With the addresses, they must fill each member of the kernel's block.
    pub fn push<T: Pod>(self, constants: &'a T) -> Self {
        self.push_bytes(bytemuck::bytes_of(constants))
    }

    /// As [`push`](Self::push), for a block whose size is known only at run time.
    pub fn push_bytes(self, push: &'a [u8]) -> Self {
        Self { push, ..self }
    }

    fn with(mut self, buffer: kfft_kernel_buffer) -> Self {
        self.buffers.push(buffer);
        self
    }

    /// The result points into `self`.
    pub(super) fn to_raw(&self) -> kfft_dispatch_desc {
        kfft_dispatch_desc {
            buffer_count: self.buffers.len() as u32,
            buffers: self.buffers.as_ptr(),
            push: self.push.as_ptr().cast(),
            push_bytes: self.push.len() as u64,
            ..Default::default()
        }
    }
}

fn passed<T: Pod>(buffer: &Buffer<T>, access: Access, pass: i32) -> kfft_kernel_buffer {
    let (buffer, access) = (buffer.as_raw(), access as u32);
    kfft_kernel_buffer { buffer, access, pass, set: 0, binding: 0, push_offset: 0, reserved: 0 }
}

impl fmt::Debug for Dispatch<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Dispatch").field("groups", &self.groups).finish_non_exhaustive()
    }
}
