//! macOS: POSIX, with Vulkan through MoltenVK.

use std::path::PathBuf;

pub use super::descriptor::ExternalHandle;
pub use super::posix::*;

pub const CUDA_DRIVER: Option<&str> = None;
pub const TO_GET_LOADER: &str = "install the Vulkan SDK, or: brew install molten-vk";
pub const TO_GET_DRIVER: &str = "install MoltenVK, with the Vulkan SDK or: brew install molten-vk";
pub const TO_GET_VALIDATION: &str = "install the Vulkan SDK, or: brew install vulkan-loader vulkan-validationlayers";

/// The loader, and failing that MoltenVK, which can stand in for it but has no layers. The system's own search covers
/// neither the SDK's folders nor Homebrew's.
pub fn vulkan_loaders() -> Vec<PathBuf> {
    let sdk = std::env::var_os("VULKAN_SDK").map(|sdk| PathBuf::from(sdk).join("lib"));
    let folders = [Some(PathBuf::new()), sdk, Some("/usr/local/lib".into()), Some("/opt/homebrew/lib".into())];
    let in_each_folder = |name| folders.iter().flatten().map(move |folder| folder.join(name));
    ["libvulkan.1.dylib", "libMoltenVK.dylib"].into_iter().flat_map(in_each_folder).collect()
}

/// As under glibc, `exit` starts with the destructors of the calling thread's variables.
pub fn is_main_thread() -> bool {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { libc::pthread_main_np() == 1 }
}
