//! The bridge to CUDA, against the toolkit that KFFT_TEST_CUDA names, or else against the stand-in in `fake_cuda/`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::call;
use crate::examples::assert_all_correct;
use crate::support::toolchain::{self, Linkage};
use crate::support::*;

const FAKE: &str = "tests/interop/fake_cuda";
const HAND_OVER: &str = "tests/interop/c/hand_over.c";

static LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    let directory = toolchain::scratch_directory("fake-cuda");
    let mut cc = toolchain::command("cc");
    cc.args(toolchain::STRICT).args(["-std=c99", "-O2", "-shared", "-fPIC", "-o"]).arg(directory.join("libcuda.so.1"));
    toolchain::output(cc.args(["driver", "loader", "runtime"].map(|file| format!("{FAKE}/{file}.c"))).arg("-lm"));
    std::os::unix::fs::symlink("libcuda.so.1", directory.join("libvulkan.so.1")).unwrap();
    directory
});

pub fn program(source: &str, flags: &[&str]) -> Command {
    let Ok(toolkit) = std::env::var("KFFT_TEST_CUDA") else { return program_on_stand_in(source, flags) };
    take_turn();
    let paths =
        [format!("-isystem{toolkit}/include"), format!("-L{toolkit}/lib64"), format!("-Wl,-rpath,{toolkit}/lib64")];
    let own = [&paths[0], &paths[1], &paths[2], "-lcufft", "-lcudart"];
    let mut command = toolchain::command(toolchain::build_with(source, Linkage::Shared, &[flags, &own].concat()));
    command.env("VK_LAYER_MESSAGE_ID_FILTER", LAYERS_OWN_RACE);
    command
}

fn program_on_stand_in(source: &str, flags: &[&str]) -> Command {
    take_turn();
    let own = ["-I", FAKE, "-L", LIBRARIES.to_str().unwrap(), "-l:libcuda.so.1"];
    let mut command = toolchain::command(toolchain::build_with(source, Linkage::Shared, &[flags, &own].concat()));
    command.env("LD_LIBRARY_PATH", &*LIBRARIES).env("KFFT_DEVICE", "llvmpipe").env_remove("CUDA_VISIBLE_DEVICES");
    command.env("VK_LAYER_MESSAGE_ID_FILTER", LAYERS_OWN_RACE);
    command
}

#[test]
fn hand_overs_are_ordered() {
    assert_all_correct(&mut program(HAND_OVER, &[]));
}

#[test]
fn another_gpu_of_the_stand_in_is_refused() {
    let refused = program_on_stand_in(HAND_OVER, &[]).env("CUDA_VISIBLE_DEVICES", "0").output().unwrap();
    let printed = String::from_utf8(refused.stderr).unwrap();
    assert!(printed.contains("KFFT_ERROR_UNSUPPORTED") && printed.contains("a different GPU"), "{printed}");
}

#[test]
fn without_cuda_for_this_gpu_every_call_is_unsupported() {
    let device = Device::open();
    let (buffer, queue) = (device.pool().buffer_with(64, KFFT_BUFFER_EXPORTABLE).unwrap(), device.queue());
    for outcome in [
        created(|out| call!(kfft_buffer_get_cuda_pointer(buffer.raw, out))).map(drop),
        call!(kfft_queue_give_to_cuda(queue.raw, buffer.raw, std::ptr::null_mut())),
        call!(kfft_queue_take_from_cuda(queue.raw, buffer.raw, std::ptr::null_mut())),
    ] {
        match device.info().vendor_id {
            0x10de => outcome.unwrap(),
            _ => assert_fails(outcome, KFFT_ERROR_UNSUPPORTED, &["CUDA"]),
        }
    }
    assert_eq!(queue.contents(&buffer), [0; 64]);
}
