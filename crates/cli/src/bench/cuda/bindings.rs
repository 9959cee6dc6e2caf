//! The functions of CUDA's driver and of cuFFT that the benchmark calls, loaded at run time.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::PathBuf;

use kestrelfft_verify::trial::Result;
use libloading::Library;

/// Device or host memory, or an opaque handle.
pub type Pointer = *mut c_void;

/// `CU_MEMPOOL_ATTR_RELEASE_THRESHOLD`.
pub const RELEASE_THRESHOLD: c_int = 4;

const DRIVER_FILES: &[&str] = if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so.1"] };
const CUFFT_FILES: &[&str] = if cfg!(windows) {
    &["cufft64_12.dll", "cufft64_11.dll"]
} else {
    &["libcufft.so.12", "libcufft.so.11", "libcufft.so"]
};
/// Where a CUDA installation keeps its libraries. On Windows, release 13 moved them.
const FOLDERS: [&str; 2] = if cfg!(windows) { [r"bin\x64", "bin"] } else { ["lib64", "lib"] };

/// Opens the first of these files that the system's search path or a CUDA installation has.
fn open(files: &[&str]) -> Result<&'static Library> {
    let homes = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    let homes = homes.chain(cfg!(unix).then(|| "/usr/local/cuda".into()));
    let folders = [PathBuf::new()].into_iter().chain(homes.flat_map(|home| FOLDERS.map(|folder| home.join(folder))));
    let mut paths = folders.flat_map(|folder| files.iter().map(move |file| folder.join(file)));
    // SAFETY: NVIDIA's libraries have initialisers that are safe to run at any time.
    let library = paths.find_map(|path| unsafe { Library::new(path) }.ok());
    // Never unloaded, since they keep threads and exit handlers.
    Ok(Box::leak(Box::new(library.ok_or_else(|| format!("cannot load {}", files.join(" or ")))?)))
}

/// Declares a library as a struct with a method per function, which turns any status but 0 into an error.
macro_rules! library {
    ($name:ident in $files:expr; $($function:ident($($argument:ident: $type:ty),*);)+) => {
        #[allow(non_snake_case)]
        pub struct $name {
            $($function: unsafe extern "C" fn($($type),*) -> c_int),+
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl $name {
            pub fn load() -> Result<&'static Self> {
                let library = open($files)?;
                Ok(Box::leak(Box::new(Self {$(
                    // SAFETY: the signature is the documented one, and the library stays loaded.
                    $function: *unsafe { library.get(stringify!($function).as_bytes()) }.map_err(|why| why.to_string())?
                ),+})))
            }

            $(pub unsafe fn $function(&self, $($argument: $type),*) -> Result<()> {
                // SAFETY: the caller keeps to what NVIDIA documents for the function.
                match unsafe { (self.$function)($($argument),*) } {
                    0 => Ok(()),
                    status => Err(format!("{} returned {status}", stringify!($function)).into()),
                }
            })+
        }
    };
}

library! { Driver in DRIVER_FILES;
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDeviceGetUuid_v2(uuid: *mut [u8; 16], device: c_int);
    cuDevicePrimaryCtxRetain(context: *mut Pointer, device: c_int);
    cuCtxSetCurrent(context: Pointer);
    cuCtxSynchronize();
    cuDeviceGetDefaultMemPool(pool: *mut Pointer, device: c_int);
    cuMemPoolSetAttribute(pool: Pointer, attribute: c_int, value: *mut u64);
    cuMemPoolTrimTo(pool: Pointer, keep_bytes: usize);
    cuMemAlloc_v2(memory: *mut Pointer, bytes: usize);
    cuMemHostAlloc(memory: *mut Pointer, bytes: usize, flags: c_uint);
    cuMemAllocAsync(memory: *mut Pointer, bytes: usize, stream: Pointer);
    cuMemFree_v2(memory: Pointer);
    cuMemFreeHost(memory: Pointer);
    cuMemFreeAsync(memory: Pointer, stream: Pointer);
    cuMemcpyAsync(dst: Pointer, src: *const c_void, bytes: usize, stream: Pointer);
    cuMemsetD8Async(dst: Pointer, value: u8, bytes: usize, stream: Pointer);
    cuStreamCreate(stream: *mut Pointer, flags: c_uint);
    cuStreamSynchronize(stream: Pointer);
    cuStreamDestroy_v2(stream: Pointer);
    cuEventCreate(event: *mut Pointer, flags: c_uint);
    cuEventRecord(event: Pointer, stream: Pointer);
    cuEventSynchronize(event: Pointer);
    cuEventElapsedTime(milliseconds: *mut f32, start: Pointer, end: Pointer);
    cuEventDestroy_v2(event: Pointer);
    cuModuleLoadData(module: *mut Pointer, image: *const c_char);
    cuModuleGetFunction(function: *mut Pointer, module: Pointer, name: *const c_char);
    cuModuleUnload(module: Pointer);
    cuLaunchKernel(
        function: Pointer, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: Pointer, parameters: *mut Pointer, extra: *mut Pointer
    );
}

library! { Cufft in CUFFT_FILES;
    cufftGetVersion(version: *mut c_int);
    cufftCreate(plan: *mut c_int);
    cufftMakePlanMany64(
        plan: c_int, rank: c_int, lengths: *mut i64, input_embed: *mut i64, input_stride: i64, input_distance: i64,
        output_embed: *mut i64, output_stride: i64, output_distance: i64, kind: c_int, batch: i64,
        work_bytes: *mut usize
    );
    cufftXtMakePlanMany(
        plan: c_int, rank: c_int, lengths: *mut i64, input_embed: *mut i64, input_stride: i64, input_distance: i64,
        input_type: c_int, output_embed: *mut i64, output_stride: i64, output_distance: i64, output_type: c_int,
        batch: i64, work_bytes: *mut usize, execution_type: c_int
    );
    cufftSetStream(plan: c_int, stream: Pointer);
    cufftExecC2C(plan: c_int, input: Pointer, output: Pointer, direction: c_int);
    cufftExecZ2Z(plan: c_int, input: Pointer, output: Pointer, direction: c_int);
    cufftExecR2C(plan: c_int, input: Pointer, output: Pointer);
    cufftExecD2Z(plan: c_int, input: Pointer, output: Pointer);
    cufftExecC2R(plan: c_int, input: Pointer, output: Pointer);
    cufftExecZ2D(plan: c_int, input: Pointer, output: Pointer);
    cufftXtExec(plan: c_int, input: Pointer, output: Pointer, direction: c_int);
    cufftDestroy(plan: c_int);
}

/// Makes a call that writes its result through a pointer.
pub fn receive<T>(mut result: T, call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    call(&mut result).map(|()| result)
}

/// Warns of a failure in a destructor, which has no caller to tell.
pub fn released(outcome: Result<()>) {
    if let Err(failure) = outcome {
        eprintln!("kestrelfft: {failure}");
    }
}
