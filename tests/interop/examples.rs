//! The programs in `examples-c/`. Each checks its own results, and fails if they are wrong.

use std::path::Path;
use std::process::Command;

use crate::support::toolchain::{self, Linkage};
use crate::{cuda, support};

/// Runs a program that opens the default device, so the loader adds the layer, which then prints its messages.
pub fn assert_all_correct(program: &mut Command) {
    // A child process would hold the descriptors that other tests count.
    support::take_turn();
    let printed = toolchain::stdout(program.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"));
    assert!(printed.ends_with("All correct.\n") && !printed.contains("Validation"), "{program:?}:\n{printed}");
}

fn build(source: &Path, flags: &[&str]) -> Command {
    let (name, text) = (source.to_str().unwrap(), std::fs::read_to_string(source).unwrap());
    if text.contains("<cuda_runtime_api.h>") {
        return cuda::program(name, flags);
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
    let sources = Vec::from_iter(files.filter(|file| file.extension().is_some_and(|extension| extension == "c")));
    assert!(!sources.is_empty());
    sources
}

#[test]
fn every_example_builds_and_passes_its_own_check() {
    sources().iter().for_each(|source| assert_all_correct(&mut build(source, &[])));
}
