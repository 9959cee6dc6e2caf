//! The command under `--cuda`, on the stand-in for CUDA's driver, and without Vulkan.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::output::{assert_between, assert_has, assert_jobs, assert_verified, column, command, printed, table};

/// A folder in which these libraries are empty files, so that they cannot be loaded.
fn folder_without(name: &str, libraries: &[&str]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    libraries.iter().for_each(|library| std::fs::write(folder.join(library), "").unwrap());
    folder
}

static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = folder_without("tool-stand-in", &["libvulkan.so.1", "libvulkan.so"]);
    printed(Command::new("../../tests/fake_cuda/build").arg(&folder), 0);
    folder
});

#[track_caller]
fn run(arguments: &str, exit_code: i32) -> String {
    printed(command(arguments).arg("--cuda").env("LD_LIBRARY_PATH", &*STAND_IN), exit_code)
}

#[test]
fn every_command_says_when_there_is_no_driver() {
    let folder = folder_without("tool-no-driver", &["libcuda.so.1"]);
    for arguments in ["info", "check", "bench", "tune --output /dev/null"] {
        let text = printed(command(arguments).arg("--cuda").env("LD_LIBRARY_PATH", &folder), 1);
        assert_has(&text, &["KFFT_ERROR_NO_DEVICE", "libcuda.so.1"]);
    }
}

#[test]
fn info_lists_cuda_devices_and_chooses_among_them() {
    let listing = run("info", 0);
    let chosen = listing.lines().find(|line| line.ends_with("[chosen]")).unwrap();
    assert!(chosen.starts_with("0: ") && chosen.contains("CUDA"), "{listing}");
    let uuid = listing.lines().find_map(|line| line.trim().strip_prefix("uuid")).unwrap().trim();
    assert_has(&run(&format!("info --device GPU-{uuid}"), 0), &[chosen]);
    assert_has(&run("info --small-device", 0), &["128 threads, 16 KiB shared"]);
    assert_has(&run("info --device 99", 1), &["no device matches `99`"]);
}

#[test]
fn check_passes_its_quick_set() {
    assert_has(&run("check", 0), &["quick: 24 passed, 0 failed"]);
}

#[test]
fn check_takes_every_way_to_execute() {
    let problems = [
        "r2c:f32:60:batch=5:convolve:window:views=4,8,4,12:offsets=8,4,4,4:run-batch=3",
        "r2c:f64:6x10:batch=2:inverse:overwrite",
        "c2c:f32:64:batch=3:overlap=-24",
        "c2c:f32:8192:batch=2:overlap=40",
        "c2c:f32:8192:batch=3:in-place:scratch-cap=70000",
        "c2c:f32:8:batch=0",
        "r2c:f32:30x20:batch=3:in-place:tones",
        "c2c:f64:600:batch=120:tones",
    ];
    for options in ["--small-device", "--small-device --unguarded"] {
        assert_has(&run(&format!("check {} {options}", problems.join(" ")), 0), &["8 passed, 0 failed"]);
    }
}

#[test]
fn check_gives_the_plan_its_own_scratch() {
    let text = run("check c2c:f32:36000:in-place:scratch-cap=1024 --small-device", 1);
    assert_has(&text, &["KFFT_ERROR_INVALID_ARGUMENT", "scratch"]);
}

#[test]
fn bench_verifies_what_it_times() {
    for (arguments, cases) in [
        ("c2c:f32:64 r2c:f32:3x8x5:axes=1:inverse c2c:f32:30:convolve r2c:f32:6x10:in-place --bytes 2K", 4),
        ("--everyday --bytes 8K", 2),
    ] {
        assert_verified(&run(&format!("bench {arguments} --tsv"), 0), cases);
    }
}

#[test]
fn bench_verifies_jobs_formulas_and_maps() {
    assert_jobs(&run("bench --jobs --group jobs,maps --bytes 32K --tsv", 0), &[("jobs", 4), ("maps", 32)]);
    assert_jobs(&run("bench --jobs --group formulas --bytes 4K --tsv", 0), &[("formulas", 6)]);
}

#[test]
fn bench_times_only_transforms_among_the_rows_of_memory() {
    let text = run("bench --memory --bytes 8K --rows awaited --tsv", 0);
    let rows = table(&text);
    assert_eq!(column(&rows, "work")[..2], ["one 1024-point FFT, awaited", "one large FFT, awaited"]);
    assert_between(&column(&rows, "us"), 0.0, f64::INFINITY);
    let text = run("bench --memory --bytes 8K --rows upload --tsv", 0);
    assert_eq!(
        column(&table(&text), "work"),
        ["upload, FFT and download on one queue", "upload, FFT and download on three queues"]
    );
}

#[test]
fn tune_writes_a_blob_that_check_imports() {
    let path = format!("{}/tool-cuda.tuning", env!("CARGO_TARGET_TMPDIR"));
    assert_has(&run(&format!("tune c2c:f32:8:batch=9 --output {path}"), 0), &["c2c:f32:8:batch=9  [", "wrote"]);
    assert_has(&run(&format!("check c2c:f32:8:batch=9 --verbose --tuning {path}"), 0), &["loading a kernel"]);
}
