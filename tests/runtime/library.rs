//! The header and the built libraries.

use std::collections::BTreeSet;
use std::ffi::CString;

use crate::support::header::{self, CUDA_HEADER, HEADER, VULKAN_HEADER, code, constants};
use crate::support::toolchain::{self, Linkage, STRICT, command, library, stdout};
use crate::support::*;

#[test]
fn the_committed_headers_are_the_generated_ones() {
    let generated = [
        include_str!(concat!(env!("OUT_DIR"), "/kestrelfft.h")),
        include_str!(concat!(env!("OUT_DIR"), "/kestrelfft_vulkan.h")),
        include_str!(concat!(env!("OUT_DIR"), "/kestrelfft_cuda.h")),
    ];
    assert!([HEADER, VULKAN_HEADER, CUDA_HEADER] == generated, "include/ has drifted from src/ffi; run `make header`");
}

#[test]
fn the_headers_compile_without_warnings_as_c99_and_cpp17_with_their_pinned_layouts() {
    for (compiler, language, standard) in [("cc", "c", "-std=c99"), ("c++", "c++", "-std=c++17")] {
        for header in ["kestrelfft.h", "kestrelfft_vulkan.h", "kestrelfft_cuda.h"] {
            let arguments =
                ["-fsyntax-only", standard, "-Iinclude", "-include", header, "-x", language, "native/layout.c"];
            assert!(toolchain::output(command(compiler).args(STRICT).args(arguments)).stderr.is_empty());
        }
    }
}

#[test]
fn the_header_keeps_to_portable_types() {
    let includes = Vec::from_iter(code(HEADER).filter(|line| line.starts_with("#include")));
    assert_eq!(includes, ["#include <stddef.h>", "#include <stdint.h>"]);
    let includes = Vec::from_iter(code(CUDA_HEADER).filter(|line| line.starts_with("#include")));
    assert_eq!(includes, [r#"#include "kestrelfft.h""#]);
    for line in code(&header::public()) {
        let mut words = line.split(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter));
        let unportable = ["enum", "bool", "int", "long", "short", "unsigned", "size_t", "union", "..."];
        assert!(!words.any(|word| unportable.contains(&word)), "{line}");
    }
}

#[test]
fn the_versions_agree() {
    let (major, minor, patch) = version();
    assert_eq!(format!("{major}.{minor}.{patch}"), env!("CARGO_PKG_VERSION"));
    let part = |name: &str| {
        constants(HEADER).into_iter().find(|(constant, _)| *constant == format!("KFFT_VERSION_{name}")).unwrap().1
    };
    assert_eq!(["MAJOR", "MINOR", "PATCH"].map(part).join("."), env!("CARGO_PKG_VERSION"));
    let [_, major, minor, patch] = kfft_version().to_be_bytes();
    assert_eq!(format!("{major}.{minor}.{patch}"), env!("CARGO_PKG_VERSION"));
}

#[test]
fn every_status_has_its_number_and_its_name() {
    let names = "INVALID_ARGUMENT INVALID_HANDLE NO_DEVICE UNSUPPORTED OUT_OF_DEVICE_MEMORY OUT_OF_HOST_MEMORY \
                 POOL_LIMIT UNINITIALIZED QUEUE_COMMAND_LIMIT QUEUE_BYTE_LIMIT DEADLINE TIMEOUT DEVICE_LOST MAP_FAILED \
                 BAD_DATA INTERNAL INTERRUPTED";
    for (status, name) in (1..).zip(names.split(' ')) {
        assert_eq!(text(kfft_status_name(status)), format!("KFFT_ERROR_{name}"));
        assert_eq!(Status::from_raw(status).unwrap().name(), format!("KFFT_ERROR_{name}"));
    }
    for (name, status) in
        constants(HEADER).into_iter().filter(|(name, _)| *name == "KFFT_OK" || name.starts_with("KFFT_ERROR_"))
    {
        assert_eq!(text(kfft_status_name(status.parse().unwrap())), name);
    }
    assert!(!text(kfft_status_name(-1)).is_empty());
}

#[test]
fn the_layout_assertions_cover_every_field_of_every_struct() {
    let (assertions, structs) = (header::LAYOUTS, header::structs(&header::public()));
    for header::Declaration { name, items } in &structs {
        let fixed = ["kfft_array_desc", "kfft_frames", "kfft_kernel_constant", "kfft_kernel_buffer", "kfft_mpi_box"];
        let is_element = fixed.contains(&name.as_str());
        assert!(is_element || items[0].name == "struct_size", "{name} starts with {}", items[0].name);
        let mut end = 0;
        for field in items {
            // Each field must start where the last one ended, which leaves no padding.
            let place = header::place(name, &field.name).filter(|place| place.start == end);
            end = place.unwrap_or_else(|| panic!("layout.c lacks {name}.{} at {end}", field.name)).end;
        }
        assert!(assertions.contains(&format!("SIZE({name}, {end});")), "layout.c lacks the size of {name}");
    }
    assert_eq!(structs.len(), assertions.matches("\nSIZE(").count());
}

#[test]
fn the_shared_library_exports_the_headers_functions_and_nothing_else() {
    let declared: BTreeSet<_> =
        header::functions(&header::current()).into_iter().map(|function| function.name).collect();
    let exported = toolchain::exports();
    assert_eq!(exported, declared);
    assert!(exported.contains("kfft_version") && exported.iter().all(|name| name.starts_with("kfft_")));
}

#[test]
fn the_shared_library_has_its_soname_and_needs_only_the_c_runtime() {
    let headers = stdout(command("objdump").arg("--private-headers").arg(library("so")));
    let entries = |tag: &str| Vec::from_iter(headers.lines().filter_map(|line| Some(line.split_once(tag)?.1.trim())));
    assert_eq!(entries("SONAME"), ["libkestrelfft.so.1"]);
    for needed in entries("NEEDED") {
        let runtime = ["libc.", "libm.", "libdl.", "libpthread.", "libgcc_s.", "ld-"];
        assert!(runtime.iter().any(|prefix| needed.starts_with(prefix)), "it needs {needed}");
    }
}

#[test]
fn a_c_program_links_statically() {
    let program = toolchain::build("tests/runtime/c/open_device.c", Linkage::Static);
    assert!(stdout(&mut command(program)).starts_with("opened "));
}

#[test]
fn another_copy_of_the_library_refuses_this_ones_handles() {
    type Create = unsafe extern "C" fn(*const kfft_device_desc, *mut *mut kfft_device) -> kfft_status;
    type Release = extern "C" fn(*mut kfft_device) -> kfft_status;
    let path = CString::new(library("so").to_str().unwrap()).unwrap();
    // SAFETY: the file is this crate's own library, and the two functions have these types.
    let (create, release) = unsafe {
        let copy = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!copy.is_null());
        let create: Option<Create> = std::mem::transmute(libc::dlsym(copy, c"kfft_device_create".as_ptr()));
        let release: Option<Release> = std::mem::transmute(libc::dlsym(copy, c"kfft_device_release".as_ptr()));
        (create.unwrap(), release.unwrap())
    };
    let (own, foreign) = (TestDevice::open(), created(|out| crate::call!(create(std::ptr::null(), out))).unwrap());
    assert_eq!([release(own.as_raw()), kfft_device_release(foreign)], [KFFT_ERROR_INVALID_HANDLE; 2]);
    assert_eq!(release(foreign), KFFT_OK);
}
