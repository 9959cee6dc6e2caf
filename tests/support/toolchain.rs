//! Builds and runs C programs against the library that cargo built for these tests.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const STRICT: [&str; 5] = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"];

#[derive(Debug)]
pub enum Linkage {
    Shared,
    Static,
}

/// Cargo leaves the libraries beside the test executables.
pub fn library(extension: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libkestrelfft").with_extension(extension)
}

/// The symbols of the shared library.
pub fn exports() -> BTreeSet<String> {
    let symbols = stdout(command("nm").args(["--dynamic", "--defined-only"]).arg(library("so")));
    symbols.lines().filter_map(|line| line.rsplit(' ').next()).map(String::from).collect()
}

/// An empty directory. Tests that run away from cargo's directory find another in KFFT_TEST_SCRATCH.
pub fn scratch_directory(name: &str) -> PathBuf {
    let parent = std::env::var_os("KFFT_TEST_SCRATCH").unwrap_or(env!("CARGO_TARGET_TMPDIR").into());
    let directory = Path::new(&parent).join(name);
    if directory.exists() {
        fs::remove_dir_all(&directory).unwrap();
    }
    fs::create_dir_all(&directory).unwrap();
    directory
}

/// A command that does not inherit cargo's library path, which may hold another build.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_remove("LD_LIBRARY_PATH");
    command
}

/// Runs a command that must succeed.
pub fn output(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?} did not start: {cause}"));
    let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} ended with {}:\n{printed}", output.status);
    output
}

pub fn stdout(command: &mut Command) -> String {
    String::from_utf8(output(command).stdout).unwrap()
}

pub fn build(source: &str, linkage: Linkage) -> PathBuf {
    build_with(source, linkage, &[])
}

/// `extra` goes to the compiler after the library.
pub fn build_with(source: &str, linkage: Linkage, extra: &[&str]) -> PathBuf {
    let name = Path::new(source).file_stem().unwrap().to_str().unwrap();
    let directory = scratch_directory(&format!("{name}-{linkage:?}"));
    let program = directory.join(name);
    let mut cc = command("cc");
    cc.args(STRICT).args(["-std=c99", "-O1", "-Iinclude", source, "-o"]).arg(&program);
    match linkage {
        Linkage::Shared => {
            std::os::unix::fs::symlink(library("so"), directory.join("libkestrelfft.so.1")).unwrap();
            cc.arg(library("so")).arg("-Wl,-rpath,$ORIGIN")
        }
        Linkage::Static => cc.arg(library("a")).args(["-Wl,--gc-sections,--strip-debug", "-lpthread", "-ldl"]),
    };
    output(cc.args(extra).arg("-lm"));
    program
}

/// Compiles a GLSL compute shader for a version of Vulkan.
pub fn spirv(source: &str, version: &str) -> Vec<u8> {
    let thread = format!("{}-{:?}", std::process::id(), std::thread::current().id());
    let directory = scratch_directory(&format!("shader-{thread}"));
    fs::write(directory.join("it.comp"), source).unwrap();
    output(
        command("glslangValidator").args(["--target-env", version, "it.comp", "-o", "it.spv"]).current_dir(&directory),
    );
    let module = fs::read(directory.join("it.spv")).unwrap();
    fs::remove_dir_all(directory).unwrap();
    module
}

/// Compiles GLSL whose first line is left out.
pub fn glsl(source: &str) -> Vec<u8> {
    spirv(&format!("#version 460\n{source}"), "vulkan1.2")
}
