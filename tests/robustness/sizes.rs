//! Valid calls that ask for more host memory than there is.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

/// While it lives the process can have only 1 GiB more, and Rust code no allocation above 16 MiB. A tight limit on the
/// whole process would test the driver's compiler instead, which crashes when `malloc` fails.
pub struct MemoryCap;

static LARGEST: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Capped;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

// SAFETY: the system's allocator does the work, and any allocation may fail.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST.load(Ordering::Relaxed) {
            return std::ptr::null_mut();
        }
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn limit(process_bytes: u64, allocation_bytes: usize) {
    LARGEST.store(allocation_bytes, Ordering::Relaxed);
    let limit = libc::rlimit { rlim_cur: process_bytes, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live struct.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) }, 0);
}

impl MemoryCap {
    pub fn new() -> Self {
        take_turn();
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let kibibytes = status.split_once("VmData:").unwrap().1.split_whitespace().next().unwrap();
        limit(kibibytes.parse::<u64>().unwrap() * KIB + 1024 * MIB, 16 << 20);
        Self
    }
}

impl Drop for MemoryCap {
    fn drop(&mut self) {
        limit(libc::RLIM_INFINITY, usize::MAX);
    }
}

#[test]
fn tables_that_the_host_cannot_compute_are_refused() {
    let (device, _cap) = (Device::open(), MemoryCap::new());
    // Primes. The second's tables may not even fit the device.
    assert_fails(device.plan_1d(1, 4_000_037), KFFT_ERROR_OUT_OF_HOST_MEMORY, &["table"]);
    let status = device.plan_1d(1, 1_000_000_007).err().unwrap().status;
    assert!([KFFT_ERROR_OUT_OF_HOST_MEMORY, KFFT_ERROR_OUT_OF_DEVICE_MEMORY].contains(&status));
    device.plan_1d(1, 101).unwrap();
}

#[test]
fn a_batch_in_millions_of_slices_is_refused() {
    let (device, _cap) = (Device::open(), MemoryCap::new());
    // Every item reads the same signal and keeps one bin, so the arrays are small.
    let mut desc = kfft_plan_desc { rank: 2, axes: 2, prepare: KFFT_PREPARE_NOTHING, ..Default::default() };
    desc.shape[..2].copy_from_slice(&[1 << 22, 1 << 17]);
    (desc.signal_strides[1], desc.spectrum_extent[1]) = (1, 1);
    let (plan, pool, queue) = (device.plan(&desc).unwrap(), device.pool(), device.queue());
    let (input, output, scratch) = (pool.buffer(MIB), pool.buffer(32 * MIB), pool.buffer(2 * MIB));
    let desc = kfft_exec_desc { scratch: scratch.raw, ..Default::default() };
    assert_fails(
        queue.execute(&plan, KFFT_FORWARD, &desc, &input, &output),
        KFFT_ERROR_OUT_OF_HOST_MEMORY,
        &["slices"],
    );
    assert_eq!(queue.held(), (0, 0));
}

#[test]
fn a_blob_that_the_host_cannot_hold_is_refused() {
    let device = Device::open();
    let record = [&b"KFFTTUNE\x01\0\0\0\x01\0\0\0k"[..], &(20u32 << 20).to_le_bytes(), &vec![0; 20 << 20]].concat();
    let (blob, cap) = (blobs::sealed(&record), MemoryCap::new());
    assert_fails(device.import_tuning(&blob), KFFT_ERROR_OUT_OF_HOST_MEMORY, &["record"]);
    drop(cap);
    device.import_tuning(&blob).unwrap();
    let _cap = MemoryCap::new();
    assert_fails(device.export_tuning(), KFFT_ERROR_OUT_OF_HOST_MEMORY, &["blob"]);
}

#[test]
fn a_module_that_the_host_cannot_hold_is_refused() {
    // A million instructions that do nothing.
    let code = [glsl("void main() {}"), (1u32 << 16).to_ne_bytes().repeat(1 << 20)].concat();
    let (device, _cap) = (Device::open(), MemoryCap::new());
    assert_fails(device.kernel(&code), KFFT_ERROR_OUT_OF_HOST_MEMORY, &["instructions"]);
}
