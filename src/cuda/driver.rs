//! The functions of CUDA's driver that sharing needs, loaded at run time.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::OnceLock;

use libloading::Library;

use crate::error::{Result, error};
use crate::os::{self, CUDA_DRIVER};

/// A context, stream, semaphore or imported allocation.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct CuHandle(pub usize);

/// The type of a memory descriptor that Vulkan exported.
pub const MEMORY_FD: c_int = 1;
/// The type of a timeline semaphore's descriptor.
pub const TIMELINE_FD: c_int = 9;
pub const DEDICATED: c_uint = 1;

const OUT_OF_MEMORY: c_int = 2;

/// The start of both descriptors of a handle: a type, and a union of two pointers that here holds a file descriptor.
#[derive(Default)]
#[repr(C, align(8))]
pub struct FileHandle {
    pub kind: c_int,
    pub padding: c_int,
    pub fd: c_int,
    pub rest: [c_int; 3],
}

#[derive(Default)]
#[repr(C)]
pub struct MemoryDesc {
    pub handle: FileHandle,
    pub size: u64,
    pub flags: c_uint,
    pub reserved: [c_uint; 17],
}

#[derive(Default)]
#[repr(C)]
pub struct MappingDesc {
    pub offset: u64,
    pub size: u64,
    pub flags_and_reserved: [c_uint; 18],
}

#[derive(Default)]
#[repr(C)]
pub struct SemaphoreDesc {
    pub handle: FileHandle,
    pub flags_and_reserved: [c_uint; 18],
}

/// The parameters of a signal or a wait.
#[derive(Default)]
#[repr(C)]
pub struct SemaphoreParams {
    pub value: u64,
    pub unused: [u64; 17],
}

const _: () = assert!(size_of::<MemoryDesc>() == 104 && size_of::<MappingDesc>() == 88);
const _: () = assert!(size_of::<SemaphoreDesc>() == 96 && size_of::<SemaphoreParams>() == 144);

macro_rules! driver {
    ($($function:ident($($argument:ident: $type:ty),*);)+) => {
        pub struct Driver {
            cuGetErrorName: unsafe extern "C" fn(c_int, &mut *const c_char) -> c_int,
            $($function: unsafe extern "C" fn($($type),*) -> c_int),+
        }

        impl Driver {
            /// `library` is CUDA's driver, and stays loaded.
            unsafe fn bind(library: &Library) -> Result<Self> {
                // SAFETY: each field has the signature that NVIDIA documents for its name.
                unsafe {
                    Ok(Self {
                        cuGetErrorName: symbol(library, "cuGetErrorName")?,
                        $($function: symbol(library, stringify!($function))?),+
                    })
                }
            }

            $(pub unsafe fn $function(&self, $($argument: $type),*) -> Result<()> {
                // SAFETY: the caller keeps to what NVIDIA documents for the function.
                self.check(stringify!($function), unsafe { (self.$function)($($argument),*) })
            })+
        }
    };
}

driver! {
    cuInit(flags: c_uint);
    cuDeviceGetCount(count: &mut c_int);
    cuDeviceGet(device: &mut c_int, ordinal: c_int);
    cuDeviceGetUuid_v2(uuid: &mut [u8; 16], device: c_int);
    cuDevicePrimaryCtxRetain(context: &mut CuHandle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxPushCurrent_v2(context: CuHandle);
    cuCtxPopCurrent_v2(context: &mut CuHandle);
    cuCtxSynchronize();
    cuStreamGetCtx(stream: CuHandle, context: &mut CuHandle);
    cuStreamGetId(stream: CuHandle, id: &mut u64);
    cuStreamIsCapturing(stream: CuHandle, status: &mut c_int);
    cuImportExternalMemory(memory: &mut CuHandle, desc: &MemoryDesc);
    cuExternalMemoryGetMappedBuffer(address: &mut u64, memory: CuHandle, desc: &MappingDesc);
    cuMemFree_v2(address: u64);
    cuDestroyExternalMemory(memory: CuHandle);
    cuImportExternalSemaphore(semaphore: &mut CuHandle, desc: &SemaphoreDesc);
    cuSignalExternalSemaphoresAsync(semaphore: &CuHandle, value: &SemaphoreParams, count: c_uint, stream: CuHandle);
    cuWaitExternalSemaphoresAsync(semaphore: &CuHandle, value: &SemaphoreParams, count: c_uint, stream: CuHandle);
    cuDestroyExternalSemaphore(semaphore: CuHandle);
}

impl Driver {
    /// It is never unloaded, since it keeps threads and exit handlers.
    pub fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<Driver> = OnceLock::new();
        if let Some(driver) = DRIVER.get() {
            return Ok(driver);
        }
        // SAFETY: NVIDIA's driver is trusted to have sound initialisers.
        let library = unsafe { os::load_for_good(CUDA_DRIVER) }
            .ok_or_else(|| error!(Unsupported, "CUDA is not installed: {CUDA_DRIVER} could not be loaded"))?;
        // SAFETY: the library is the driver, and is not closed. Any thread may initialise it, at any time.
        let driver = unsafe { Self::bind(&library).and_then(|driver| driver.cuInit(0).map(|()| driver)) }?;
        Ok(DRIVER.get_or_init(|| driver))
    }

    fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        // SAFETY: the driver stores NULL, or a string that is valid for good.
        let name = unsafe {
            (self.cuGetErrorName)(status, &mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }.to_string_lossy()
        };
        Err(match status {
            OUT_OF_MEMORY => error!(OutOfDeviceMemory, "CUDA's {function} ran out of memory"),
            _ => error!(Unsupported, "CUDA's {function} failed with {name} ({status})"),
        })
    }
}

/// `F` is the type of the function `name`, and `library` stays loaded.
unsafe fn symbol<F: Copy>(library: &Library, name: &str) -> Result<F> {
    // SAFETY: passed on from the caller.
    let function = unsafe { library.get::<F>(name.as_bytes()) }.map(|function| *function);
    function.map_err(|_| error!(Unsupported, "CUDA's driver lacks {name}; version 12.0 or later is needed"))
}
