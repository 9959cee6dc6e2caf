//! The committed SPIR-V of the fixed kernels must be what their GLSL compiles to.
//!
//! Versions of glslang compile one source to different bytes. So `make shaders` records glslang's version and the
//! checksums of its inputs and outputs, which show drift under any version.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const RECORD: &str = include_str!("../shaders/checksums");

/// The names of the files in `shaders/` that have this extension.
fn files(extension: &str) -> Vec<PathBuf> {
    let names = fs::read_dir("shaders").unwrap().map(|entry| PathBuf::from(entry.unwrap().file_name()));
    let names = Vec::from_iter(names.filter(|name| name.extension().is_some_and(|found| found == extension)));
    assert!(!names.is_empty(), "shaders/ has no .{extension} file");
    names
}

fn run_in_shaders(command: &mut Command) -> String {
    let output = command.current_dir("shaders").output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    assert!(output.status.success(), "{command:?} failed: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn no_source_or_module_has_changed_since_they_were_compiled() {
    let current = run_in_shaders(Command::new("sha256sum").args(["glsl", "comp", "spv"].into_iter().flat_map(files)));
    let (mut current, mut recorded) = (Vec::from_iter(current.lines()), Vec::from_iter(RECORD.lines().skip(1)));
    current.sort();
    recorded.sort();
    assert_eq!(current, recorded, "the SPIR-V in shaders/ has drifted from its source; run `make shaders`");
}

#[test]
fn each_source_compiles_and_the_recorded_glslang_gives_the_committed_bytes() {
    let version = run_in_shaders(Command::new("glslangValidator").arg("--version"));
    let is_recorded_version = version.lines().next() == RECORD.lines().next().unwrap().strip_prefix("# ");
    for source in files("comp") {
        let module = source.with_extension("spv");
        let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&module);
        run_in_shaders(
            Command::new("glslangValidator").args(["--target-env", "vulkan1.2", "-o"]).args([&fresh, &source]),
        );
        let committed = fs::read(Path::new("shaders").join(&module)).unwrap();
        if is_recorded_version {
            assert!(
                fs::read(fresh).unwrap() == committed,
                "{module:?} has drifted from its source; run `make shaders`"
            );
        }
    }
}
