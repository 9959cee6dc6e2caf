//! Android: POSIX, with the drivers that the device came with.

use std::path::PathBuf;

pub use super::descriptor::ExternalHandle;
pub use super::posix::*;

pub const CUDA_DRIVER: Option<&str> = None;
pub const TO_GET_LOADER: &str = "it is part of Android 7 and later";
pub const TO_GET_DRIVER: &str = "only the device's maker can supply one";
pub const TO_GET_VALIDATION: &str = "put libVkLayer_khronos_validation.so among the app's libraries";

pub fn vulkan_loaders() -> Vec<PathBuf> {
    vec!["libvulkan.so".into()]
}

/// Here Rust's thread-local destructors do not run at exit, so a CPU driver is drained only by the exit handler.
pub fn is_main_thread() -> bool {
    // SAFETY: these calls take nothing and cannot fail.
    unsafe { libc::gettid() == libc::getpid() }
}
