//! Windows.
//!
//! Its exit runs the program's own handlers while all still works. Then it ends every other thread, wherever that is,
//! and only then tells the DLLs, the drivers among them. So no driver goes while a thread is inside it, and the library
//! has nothing to wait for. It must only refuse the calls that come after that point, as from a DLL's destructors: the
//! dead threads may hold its locks.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use libloading::Library;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::System::Memory::{MEM_COMMIT, MEMORY_BASIC_INFORMATION, VirtualQuery};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

pub use super::nt_handle::ExternalHandle;

pub const CUDA_DRIVER: Option<&str> = Some("nvcuda.dll");
pub const TO_GET_LOADER: &str = "it comes with the driver from the GPU's maker";
pub const TO_GET_DRIVER: &str = "install the one from the GPU's maker";
pub const TO_GET_VALIDATION: &str = "it comes with the Vulkan SDK";

pub fn vulkan_loaders() -> Vec<PathBuf> {
    vec!["vulkan-1.dll".into()]
}

super::at_load!(stay_loaded);

/// The library's threads and the drivers' callbacks may run after `FreeLibrary`.
extern "C" fn stay_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags, the name is any address within the module.
    unsafe { GetModuleHandleExW(flags, stay_loaded as *const u16, &mut std::ptr::null_mut()) };
}

/// The performance counter in nanoseconds, which callers can also read for themselves.
pub fn monotonic_ns() -> u64 {
    let (mut ticks, mut per_second) = (0, 0);
    // SAFETY: the pointers are to live integers, and neither call can fail.
    unsafe {
        QueryPerformanceCounter(&mut ticks);
        QueryPerformanceFrequency(&mut per_second);
    }
    (ticks as u128 * 1_000_000_000 / per_second as u128) as u64
}

/// Whether the process has memory at all `len` bytes from `page`, which is the start of a page.
pub fn is_mapped(page: *mut u8, len: usize) -> bool {
    let (mut covered, mut region) = (0, MEMORY_BASIC_INFORMATION::default());
    while covered < len {
        // SAFETY: any address may be asked about, and the result has room.
        let written = unsafe { VirtualQuery(page.wrapping_add(covered).cast(), &mut region, size_of_val(&region)) };
        if written == 0 || region.State != MEM_COMMIT {
            return false;
        }
        covered += region.RegionSize;
    }
    true
}

/// Loads a DLL, never to unload it.
///
/// The library's initialisers are sound.
pub unsafe fn load_for_good(name: &str) -> Option<ManuallyDrop<Library>> {
    // SAFETY: passed on from the caller.
    unsafe { Library::new(name) }.ok().map(ManuallyDrop::new)
}

#[inline]
pub fn exit_has_ended_threads() -> bool {
    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

/// In a DLL, the handler would run after the other threads have died, and wait for them in vain.
pub fn at_exit(_: extern "C" fn()) {}

/// No thread's end is the start of the exit.
pub fn is_main_thread() -> bool {
    false
}

/// There are no forks.
pub fn at_fork_in_child(_: extern "C" fn()) {}

/// Only a forked child needs this.
pub fn cut_exit_short_if(_: fn() -> bool) {}
