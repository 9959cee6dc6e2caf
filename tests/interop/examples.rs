//! The programs in `examples-c/`. Each checks its own results, and fails if they are wrong.

use std::path::Path;
use std::process::Command;

use crate::programs::{assert_all_correct, with_cuda};
use crate::support;
use crate::support::toolchain::{self, Linkage};

fn build(source: &Path, flags: &[&str]) -> Command {
    let (name, text) = (source.to_str().unwrap(), std::fs::read_to_string(source).unwrap());
    if text.contains("<cuda_runtime_api.h>") {
        return with_cuda(name, flags);
    }
    let loader = text.contains("kestrelfft_vulkan.h").then_some("-lvulkan");
    let program = toolchain::build_with(name, Linkage::Shared, &[flags, loader.as_slice()].concat());
    let mut command = toolchain::command(&program);
    if let Ok(shader) = std::fs::read_to_string(source.with_extension("comp")) {
        std::fs::write(program.with_extension("spv"), toolchain::spirv(&shader, "vulkan1.2")).unwrap();
        command.arg(program.with_extension("spv"));
    }
    command
}

fn sources() -> Vec<std::path::PathBuf> {
    support::take_turn();
    let files = std::fs::read_dir("examples-c").unwrap().map(|entry| entry.unwrap().path());
    let programs = files.filter(|file| file.extension().is_some_and(|extension| extension == "c"));
    // `make test-mpi` runs those.
    let sources = Vec::from_iter(programs.filter(|file| !file.to_str().unwrap().contains("mpi_")));
    assert!(!sources.is_empty());
    sources
}

/// The leak checker sees the library's allocations too.
#[test]
fn every_example_is_clean_under_the_address_and_leak_sanitizers() {
    for source in sources() {
        let mut example =
            build(&source, &["-fsanitize=address", "-g", "-rdynamic", "tests/interop/c/excuse_drivers.c"]);
        assert!(toolchain::stdout(&mut example).ends_with("All correct.\n"), "{source:?}");
    }
}

#[test]
fn every_example_builds_and_passes_its_own_check() {
    sources().iter().for_each(|source| assert_all_correct(&mut build(source, &[])));
}

#[test]
fn the_programs_in_the_readme_and_the_guide_print_what_they_say() {
    for page in ["README.md", "docs/guide.md", "docs/host-arrays.md"] {
        let text = std::fs::read_to_string(page).unwrap();
        let blocks = text.split("```c\n").skip(1).map(|block| block.split_once("```").unwrap().0);
        let programs = Vec::from_iter(blocks.filter(|block| block.contains("int main")));
        assert!(!programs.is_empty(), "{page}");
        for program in programs {
            let source = toolchain::scratch_directory("page").join("program.c");
            std::fs::write(&source, program).unwrap();
            let (_, promise) = program.split_once("/* prints ").unwrap();
            support::take_turn();
            assert_eq!(toolchain::stdout(&mut build(&source, &[])).trim(), promise.split_once(" */").unwrap().0);
        }
    }
}
