//! Generates the C headers, checks their layouts with a C compiler, and compiles the fixed shaders.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for input in ["src/ffi", "cbindgen.toml", "cbindgen-vulkan.toml", "shaders", "native/layout.c"] {
        println!("cargo::rerun-if-changed={input}");
    }
    generate_header("cbindgen.toml", "src/ffi/mod.rs", &out.join("kestrelfft.h"));
    generate_header("cbindgen-vulkan.toml", "src/ffi/vulkan/mod.rs", &out.join("kestrelfft_vulkan.h"));
    check_layouts(&out);
    compile_shaders(&out);
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libkestrelfft.so.1");
        // Thread-local destructors may run after dlclose, so the code must stay mapped.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}

fn generate_header(config: &str, source: &str, header: &Path) {
    let config = cbindgen::Config::from_file(config).expect("the configuration is valid");
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(source)
        .generate()
        .expect("src/ffi can be expressed in C")
        .write_to_file(header);
}

fn check_layouts(out: &Path) {
    cc::Build::new()
        .file("native/layout.c")
        .include(out)
        .std("c99")
        .warnings_into_errors(true)
        .cargo_metadata(false)
        .compile_intermediates();
}

fn compile_shaders(out: &Path) {
    let files =
        fs::read_dir("shaders").expect("shaders/ exists").map(|entry| entry.expect("shaders/ is readable").path());
    for source in files.filter(|file| file.extension().is_some_and(|extension| extension == "comp")) {
        let module = out.join(source.with_extension("spv").file_name().expect("a shader has a name"));
        let compiled = Command::new("glslangValidator")
            .args(["--target-env", "vulkan1.2", "-o"])
            .args([&module, &source])
            .output()
            .expect("glslangValidator runs (Debian and Ubuntu: apt-get install glslang-tools)");
        assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stdout));
    }
}
