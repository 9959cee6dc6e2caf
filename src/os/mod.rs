//! The only code that differs between operating systems and processors.
//!
//! Each system has a file that supplies the names in the list below, and the rest of the library uses nothing else.
//! The other files hold the parts that several systems pass on as they are.

#[cfg(unix)]
mod descriptor;
mod external;
mod floating_point;
#[cfg(windows)]
mod nt_handle;
#[cfg(unix)]
mod posix;
#[cfg(target_os = "android")]
#[path = "android.rs"]
mod system;
#[cfg(target_os = "linux")]
#[path = "linux.rs"]
mod system;
#[cfg(target_os = "macos")]
#[path = "macos.rs"]
mod system;
#[cfg(windows)]
#[path = "windows.rs"]
mod system;

pub use external::{RawExternal, USES_NT_HANDLES};
pub use floating_point::in_default_environment;
pub use system::{
    CUDA_DRIVER, ExternalHandle, TO_GET_DRIVER, TO_GET_LOADER, TO_GET_VALIDATION, at_exit, at_fork_in_child,
    cut_exit_short_if, exit_has_ended_threads, is_main_thread, is_mapped, load_for_good, monotonic_ns, vulkan_loaders,
};

/// Whether the system itself moves device memory out to the host's, whatever the driver.
pub const PAGES_DEVICE_MEMORY: bool = cfg!(windows);

const _: () = assert!(size_of::<usize>() == 8, "the C ABI's structs are laid out for 64-bit pointers");

/// Has an `extern "C" fn()` called when the library is loaded.
macro_rules! at_load {
    ($function:path) => {
        #[used]
        #[allow(unsafe_code)]
        #[cfg_attr(any(target_os = "android", target_os = "linux"), unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
        static AT_LOAD: extern "C" fn() = $function;
    };
}

pub(crate) use at_load;

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    fn sources(folder: &Path) -> Vec<PathBuf> {
        let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
        files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).collect()
    }

    fn depends_on_the_system(file: &Path) -> bool {
        std::fs::read_to_string(file).unwrap().lines().any(|line| {
            let has_any = |words: &[&str]| words.iter().any(|word| line.contains(word));
            has_any(&["libc::", "std::os::", "std::arch", "libloading::os", "link_section"])
                || line.contains("cfg") && has_any(&["target_", "unix", "windows"])
        })
    }

    #[test]
    fn no_other_folder_depends_on_the_system() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut found = sources(&root);
        found.retain(|file| depends_on_the_system(file));
        assert!(found.contains(&root.join("os/posix.rs")));
        // The Rust API takes and gives the standard library's file descriptors and handles.
        found.retain(|file| !file.starts_with(root.join("os")) && !file.starts_with(root.join("api")));
        assert!(found.is_empty(), "what these need of the system belongs in src/os: {found:?}");
    }
}
