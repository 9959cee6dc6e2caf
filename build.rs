//! Generates the C headers, checks their layouts with a C compiler, and names the shared library.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The files of `src/ffi` in the order in which to read them, each with its heading.
const SECTIONS: &[(&str, &str)] = &[
    ("status", "Statuses and the version"),
    ("device_desc", "Choosing a device"),
    ("device_info", "What a device offers"),
    ("device", "Devices"),
    ("pool", "Pools"),
    ("buffer", "Buffers"),
    ("queue", "Queues"),
    ("commands", "Transfers and fills"),
    ("formula_desc", "Formats, named arrays and frames"),
    ("plan_desc", "Describing a transform"),
    ("plan", "Plans"),
    ("execute", "Running plans"),
    ("host/execute", "Arrays in the host's memory"),
    ("tuning", "Saving what a device has learnt"),
    ("kernel", "Kernels of your own"),
    ("sharing", "Shared memory"),
    ("semaphore", "Semaphores"),
    ("bridge", "Sharing buffers with CUDA"),
];

const VULKAN_SECTIONS: &[(&str, &str)] =
    &[("vulkan/device", "Devices"), ("vulkan/objects", "Buffers and semaphores"), ("vulkan/execution", "Recording")];

const CUDA_SECTIONS: &[(&str, &str)] =
    &[("cuda/device", "Devices"), ("cuda/execute", "Running plans"), ("cuda/memory", "Memory, without a toolkit")];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for input in ["src/ffi", "native/layout.c"] {
        println!("cargo::rerun-if-changed={input}");
    }
    generate_header("kestrelfft.h", SECTIONS, &out);
    generate_header("kestrelfft_vulkan.h", VULKAN_SECTIONS, &out);
    generate_header("kestrelfft_cuda.h", CUDA_SECTIONS, &out);
    // The layouts are the same on every system, and a cross build may have no C compiler for its own.
    if env::var("HOST") == env::var("TARGET") {
        check_layouts(&out);
    }
    set_link_arguments();
}

fn set_link_arguments() {
    let system = env::var("CARGO_CFG_TARGET_OS").expect("cargo names the system");
    // Thread-local destructors may run after dlclose, so the code must stay mapped. macOS sees to that by itself.
    let arguments: &[&str] = match system.as_str() {
        "linux" => &["-soname,libkestrelfft.so.1", "-z,nodelete"],
        // An app's libraries have no version in their names.
        "android" => &["-soname,libkestrelfft.so", "-z,nodelete"],
        "macos" => &[
            "-install_name,@rpath/libkestrelfft.1.dylib",
            "-compatibility_version,1.0.0",
            concat!("-current_version,", env!("CARGO_PKG_VERSION")),
        ],
        _ => &[],
    };
    arguments.iter().for_each(|argument| println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}"));
    if matches!(system.as_str(), "linux" | "android") {
        // A function that the C library lacks must fail the link. Cargo would pass a cdylib's argument on to the
        // libraries that depend on this one, which may have good reason for undefined symbols.
        println!("cargo::rustc-link-arg=-Wl,-z,defs");
    }
}

fn generate_header(name: &str, sections: &[(&str, &str)], out: &Path) {
    let template = fs::read_to_string(format!("src/ffi/{name}.in")).expect("a header has a template");
    let section = |(file, heading): &(&str, &str)| format!("\n/* ---- {heading} ---- */\n\n{}\n", declarations(file));
    let header = template.replace("@SECTIONS@", &String::from_iter(sections.iter().map(section)));
    fs::write(out.join(name), header).expect("OUT_DIR is writable");
}

fn declarations(file: &str) -> String {
    let mut config = cbindgen::Config::default();
    (config.language, config.style) = (cbindgen::Language::C, cbindgen::Style::Both);
    (config.no_includes, config.line_length, config.tab_width) = (true, 120, 4);
    config.documentation_style = cbindgen::DocumentationStyle::Doxy;
    // Rust has to say that this pointer may be NULL.
    config.export.exclude.push("kfft_vulkan_lookup_fn".into());
    config.export.rename.insert("kfft_vulkan_lookup_fn".into(), "PFN_vkGetInstanceProcAddr".into());
    // No function of their own file names these.
    let unnamed = ["kfft_device_desc", "kfft_device_info", "kfft_plan_desc", "kfft_array_desc", "kfft_frames"];
    config.export.include = unnamed.map(String::from).into();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(format!("src/ffi/{file}.rs")).generate();
    let mut text = Vec::new();
    bindings.expect("src/ffi can be expressed in C").write(&mut text);
    tidy(String::from_utf8(text).expect("the source is UTF-8").trim())
}

/// Puts short comments on one line, and brackets negative ones.
fn tidy(text: &str) -> String {
    let mut lines = Vec::<String>::new();
    for line in text.lines() {
        match (&lines[..], line.split_once(" -")) {
            ([.., open, only], _) if open.trim() == "/**" && line.trim() == "*/" && only.len() <= 116 => {
                let joined = format!("{open}{} */", &only.trim()[1..]);
                lines.truncate(lines.len() - 2);
                lines.push(joined);
            }
            (_, Some((name, value))) if line.starts_with("#define") => lines.push(format!("{name} (-{value})")),
            _ => lines.push(line.into()),
        }
    }
    lines.join("\n")
}

fn check_layouts(out: &Path) {
    cc::Build::new()
        .file("native/layout.c")
        .include(out)
        .warnings_into_errors(true)
        .cargo_metadata(false)
        .compile_intermediates();
}
