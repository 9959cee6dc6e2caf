//! The only code that differs between operating systems and processors.
//!
//! Each system has a file that supplies the names in the list below, and the rest of the library uses nothing else.
//! `posix.rs` and `descriptor.rs` hold the parts that a POSIX system's file can pass on as they are.

#[cfg(unix)]
mod descriptor;
mod floating_point;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod posix;

pub use floating_point::in_default_environment;
#[cfg(target_os = "linux")]
use linux as system;
pub(crate) use system::{
    CUDA_DRIVER, ExternalHandle, VULKAN_LOADERS, at_exit, at_fork_in_child, at_load, cut_exit_short_if, is_main_thread,
    is_mapped, load_for_good, monotonic_ns,
};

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
        // The Rust API takes and gives the standard library's file descriptors.
        found.retain(|file| !file.starts_with(root.join("os")) && !file.starts_with(root.join("api")));
        assert!(found.is_empty(), "what these need of the system belongs in src/os: {found:?}");
    }
}
