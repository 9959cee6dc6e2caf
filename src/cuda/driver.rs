//! The functions of CUDA's driver that the library calls, loaded at run time.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use libloading::Library;

use crate::error::{Error, Kind, Result, ensure, error};
use crate::os::{self, RawExternal, USES_NT_HANDLES};
use crate::process;

/// The oldest driver that has every function below.
const LEAST_VERSION: (c_int, c_int) = (12, 0);

/// Any object of the driver's, such as a context or a stream.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct CuHandle(pub usize);

/// The type of a handle of memory that Vulkan exported: OPAQUE_WIN32 or OPAQUE_FD.
pub const SHARED_MEMORY: c_int = if USES_NT_HANDLES { 2 } else { 1 };
/// Likewise TIMELINE_SEMAPHORE_WIN32 or TIMELINE_SEMAPHORE_FD.
pub const SHARED_TIMELINE: c_int = if USES_NT_HANDLES { 10 } else { 9 };
pub const DEDICATED: c_uint = 1;

/// The start of both descriptors of a handle: a type, and a union of a file descriptor and an NT handle with its name.
#[derive(Default)]
#[repr(C)]
pub struct TypedHandle {
    kind: c_int,
    padding: c_int,
    /// A file descriptor is in the low half, which comes first.
    value: usize,
    name: usize,
}

impl TypedHandle {
    pub fn new(kind: c_int, RawExternal { fd, handle }: RawExternal) -> Self {
        Self { kind, value: if USES_NT_HANDLES { handle.addr() } else { fd as usize }, ..Self::default() }
    }
}

#[derive(Default)]
#[repr(C)]
pub struct MemoryDesc {
    pub handle: TypedHandle,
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
    pub handle: TypedHandle,
    pub flags_and_reserved: [c_uint; 18],
}

/// The parameters of a signal or a wait.
#[derive(Default)]
#[repr(C)]
pub struct SemaphoreParams {
    pub value: u64,
    pub unused: [u64; 17],
}

#[derive(Default)]
#[repr(C)]
pub struct PoolProperties {
    pub kind: c_int,
    pub handle_kinds: c_int,
    /// Its kind and its number.
    pub location: [c_int; 2],
    pub unused: [u64; 9],
}

pub type HostFunction = unsafe extern "C" fn(*mut c_void);

const _: () = assert!(size_of::<PoolProperties>() == 88);
const _: () = assert!(size_of::<MemoryDesc>() == 104 && size_of::<MappingDesc>() == 88);
const _: () = assert!(size_of::<SemaphoreDesc>() == 96 && size_of::<SemaphoreParams>() == 144);

macro_rules! driver {
    ($($function:ident($($argument:ident: $type:ty),*);)+) => {
        pub struct Driver {
            pub version: (c_int, c_int),
            cuGetErrorName: unsafe extern "C" fn(c_int, &mut *const c_char) -> c_int,
            $($function: unsafe extern "C" fn($($type),*) -> c_int),+
        }

        #[allow(clippy::too_many_arguments)]
        impl Driver {
            /// `library` is CUDA's driver, and stays loaded.
            unsafe fn bind(library: &Library) -> Result<Self> {
                // SAFETY: each field has the signature that NVIDIA documents for its name.
                unsafe {
                    Ok(Self {
                        version: version(library)?,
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
    cuDeviceGetName(name: *mut u8, capacity: c_int, device: c_int);
    cuDeviceGetAttribute(value: &mut u32, attribute: c_int, device: c_int);
    cuDeviceTotalMem_v2(bytes: &mut u64, device: c_int);

    cuDevicePrimaryCtxRetain(context: &mut CuHandle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxPushCurrent_v2(context: CuHandle);
    cuCtxPopCurrent_v2(context: &mut CuHandle);
    cuCtxGetCurrent(context: &mut CuHandle);
    cuCtxGetDevice(device: &mut c_int);
    cuCtxGetId(context: CuHandle, id: &mut u64);
    cuCtxSynchronize();

    cuStreamCreate(stream: &mut CuHandle, flags: c_uint);
    cuStreamSynchronize(stream: CuHandle);
    cuStreamDestroy_v2(stream: CuHandle);
    cuStreamGetCtx(stream: CuHandle, context: &mut CuHandle);
    cuStreamGetId(stream: CuHandle, id: &mut u64);
    cuStreamIsCapturing(stream: CuHandle, status: &mut c_int);
    cuStreamGetCaptureInfo_v2(
        stream: CuHandle, status: &mut c_int, id: *mut u64, graph: &mut CuHandle, nodes: *mut c_void, count: *mut usize
    );
    cuThreadExchangeStreamCaptureMode(mode: &mut c_int);
    cuUserObjectCreate(object: &mut CuHandle, user: *mut c_void, destroy: HostFunction, count: c_uint, flags: c_uint);
    cuUserObjectRelease(object: CuHandle, count: c_uint);
    cuGraphRetainUserObject(graph: CuHandle, object: CuHandle, count: c_uint, flags: c_uint);
    cuEventCreate(event: &mut CuHandle, flags: c_uint);
    cuEventRecord(event: CuHandle, stream: CuHandle);
    cuEventSynchronize(event: CuHandle);
    cuEventElapsedTime(milliseconds: &mut f32, start: CuHandle, end: CuHandle);
    cuEventDestroy_v2(event: CuHandle);

    cuMemGetInfo_v2(free: &mut u64, total: &mut u64);
    cuMemAlloc_v2(address: &mut u64, bytes: u64);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(address: &mut u64, bytes: u64, flags: c_uint);
    cuMemFreeHost(address: u64);
    cuMemPoolCreate(pool: &mut CuHandle, properties: &PoolProperties);
    cuMemPoolSetAttribute(pool: CuHandle, attribute: c_int, value: &u64);
    cuMemPoolTrimTo(pool: CuHandle, kept_bytes: u64);
    cuMemPoolDestroy(pool: CuHandle);
    cuMemAllocFromPoolAsync(address: &mut u64, bytes: u64, pool: CuHandle, stream: CuHandle);
    cuMemFreeAsync(address: u64, stream: CuHandle);
    cuMemcpyAsync(target: u64, source: u64, bytes: u64, stream: CuHandle);
    cuPointerGetAttributes(count: c_uint, attribute: &c_int, value: &*mut c_uint, address: u64);

    cuModuleLoadData(module: &mut CuHandle, code: *const u8);
    cuModuleGetFunction(function: &mut CuHandle, module: CuHandle, name: *const c_char);
    cuModuleUnload(module: CuHandle);
    cuFuncGetAttribute(value: &mut c_int, attribute: c_int, function: CuHandle);
    cuFuncSetAttribute(function: CuHandle, attribute: c_int, value: c_int);
    cuLinkCreate_v2(count: c_uint, options: *const c_int, values: *mut usize, linker: &mut CuHandle);
    cuLinkAddData_v2(
        linker: CuHandle, kind: c_int, data: *const u8, len: usize, name: *const c_char, count: c_uint,
        options: *const c_int, values: *const usize
    );
    cuLinkComplete(linker: CuHandle, code: &mut *const u8, len: &mut usize);
    cuLinkDestroy(linker: CuHandle);
    cuLaunchKernel(
        function: CuHandle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: CuHandle, parameter: &*const u32, extra: *const c_void
    );
    cuLaunchHostFunc(stream: CuHandle, function: HostFunction, user: *mut c_void);

    cuImportExternalMemory(memory: &mut CuHandle, desc: &MemoryDesc);
    cuExternalMemoryGetMappedBuffer(address: &mut u64, memory: CuHandle, desc: &MappingDesc);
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
        process::before_driver()?;
        if let Some(driver) = DRIVER.get() {
            return Ok(driver);
        }
        let name = os::CUDA_DRIVER.ok_or_else(|| error!(Unsupported, "this system has no CUDA; use Vulkan"))?;
        // SAFETY: NVIDIA's driver is trusted to have sound initialisers.
        let library = unsafe { os::load_for_good(name) }
            .ok_or_else(|| error!(NoDevice, "CUDA's driver is not installed: {name} could not be loaded"))?;
        // SAFETY: the library is the driver, and is not closed.
        let driver = unsafe { Self::bind(&library) }?;
        // SAFETY: any thread may initialise it, at any time.
        unsafe { driver.cuInit(0) }.map_err(|failure| error!(NoDevice, "there is no usable GPU: {failure}"))?;
        Ok(DRIVER.get_or_init(|| driver))
    }

    pub fn device(&self, ordinal: usize) -> Result<c_int> {
        // SAFETY: the driver is initialised.
        receive(|device| unsafe { self.cuDeviceGet(device, ordinal as c_int) })
    }

    /// Runs calls that would otherwise be refused while any thread captures a graph, and would spoil that graph.
    pub fn beside_captures<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        // CU_STREAM_CAPTURE_MODE_RELAXED.
        let mut mode = 2;
        // SAFETY: the mode is a valid one.
        unsafe { self.cuThreadExchangeStreamCaptureMode(&mut mode) }?;
        let outcome = work(self);
        // SAFETY: the mode is the one that the thread had.
        let _ = unsafe { self.cuThreadExchangeStreamCaptureMode(&mut mode) };
        outcome
    }

    #[inline]
    fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.failure(function, status)) }
    }

    #[cold]
    fn failure(&self, function: &str, status: c_int) -> Error {
        let mut name = std::ptr::null();
        // SAFETY: the driver stores NULL, or a string that is valid for good.
        let name = unsafe {
            (self.cuGetErrorName)(status, &mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }.to_string_lossy()
        };
        let kind = match status {
            2 if function == "cuMemHostAlloc" => return error!(OutOfHostMemory, "CUDA could not pin that much memory"),
            2 => return error!(OutOfDeviceMemory, "CUDA's {function} ran out of memory"),
            // The driver or the context has gone, or some kernel's fault has left the context unusable.
            4 | 214 | 220 | 226 | 700 | 702 | 709 | 710 | 714..=719 => Kind::DeviceLost,
            // A bad handle, or a stream that its capture forbids to use.
            400 | 900..=908 => Kind::InvalidArgument,
            _ => Kind::Unsupported,
        };
        Error::new(kind, format_args!("CUDA's {function} failed with {name} ({status})"))
    }
}

/// Makes a call that stores its result through a pointer.
pub fn receive<T: Default>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut result = T::default();
    call(&mut result).map(|()| result)
}

/// Refuses a driver that is too old. `library` is CUDA's driver.
unsafe fn version(library: &Library) -> Result<(c_int, c_int)> {
    let mut number = 0;
    // SAFETY: this is the documented signature. A failure leaves the number at 0.
    unsafe { symbol::<unsafe extern "C" fn(&mut c_int) -> c_int>(library, "cuDriverGetVersion")?(&mut number) };
    let ((major, minor), (least_major, least_minor)) = ((number / 1000, number % 1000 / 10), LEAST_VERSION);
    ensure!(
        (major, minor) >= LEAST_VERSION,
        NoDevice,
        "the driver is for CUDA {major}.{minor}, but {least_major}.{least_minor} or later is needed"
    );
    Ok((major, minor))
}

/// `F` is the type of the function `name`, and `library` stays loaded.
unsafe fn symbol<F: Copy>(library: &Library, name: &str) -> Result<F> {
    // SAFETY: passed on from the caller.
    let function = unsafe { library.get::<F>(name.as_bytes()) }.map(|function| *function);
    function.map_err(|_| error!(NoDevice, "CUDA's driver lacks {name}"))
}
