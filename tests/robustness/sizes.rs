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
        limit((kibibytes.parse::<usize>().unwrap() * KIB + 1024 * MIB) as u64, 16 << 20);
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
    let (device, _cap) = (TestDevice::open(), MemoryCap::new());
    // Primes. The second's tables may not even fit the device.
    assert_fails(device.plan_1d(1, 4_000_037), Status::OutOfHostMemory, &["table"]);
    let status = device.plan_1d(1, 1_000_000_007).err().unwrap().status();
    assert!([Status::OutOfHostMemory, Status::OutOfDeviceMemory].contains(&status));
    device.plan_1d(1, 101).unwrap();
}

#[test]
fn a_batch_in_millions_of_slices_is_refused() {
    let (device, _cap) = (TestDevice::open(), MemoryCap::new());
    // Every item reads the same signal and keeps one bin, so the arrays are small.
    let builder =
        Plan::builder(Kind::Complex, Precision::F32, &[1 << 22, 1 << 17]).axes(&[1]).prepare(Prepare::NOTHING);
    let plan = builder.signal_strides(&[0, 1]).spectrum_extent(&[0, 1]).build(&device).unwrap();
    let (pool, queue) = (device.pool(), device.queue());
    let (input, output, scratch) = (pool.buffer(MIB), pool.buffer(32 * MIB), pool.buffer(2 * MIB));
    let arguments = Arguments::new(&input, &output).scratch(&scratch);
    assert_fails(queue.execute(&plan, Operation::Forward, &arguments), Status::OutOfHostMemory, &["slices"]);
    assert_eq!(queue.held(), (0, 0));
}

#[test]
fn a_blob_that_the_host_cannot_hold_is_refused() {
    let device = TestDevice::open();
    let record = [&b"KFFTTUNE\x01\0\0\0\x01\0\0\0k"[..], &(20u32 << 20).to_le_bytes(), &vec![0; 20 << 20]].concat();
    let (blob, cap) = (blobs::sealed(&record), MemoryCap::new());
    // SAFETY: the blob holds no code.
    let import = || unsafe { device.import_tuning(&blob) };
    assert_fails(import(), Status::OutOfHostMemory, &["record"]);
    drop(cap);
    import().unwrap();
    let _cap = MemoryCap::new();
    assert_fails(device.export_tuning(), Status::OutOfHostMemory, &["blob"]);
}

#[test]
fn a_vector_that_the_host_cannot_hold_is_refused() {
    let device = TestDevice::open();
    let (buffer, queue, _cap) = (device.pool().buffer(20 * MIB), device.queue(), MemoryCap::new());
    assert_fails(queue.read_to_vec(&buffer), Status::OutOfHostMemory, &["20971520 bytes"]);
}

#[test]
fn a_module_that_the_host_cannot_hold_is_refused() {
    // A million instructions that do nothing.
    let code = [glsl("void main() {}"), (1u32 << 16).to_ne_bytes().repeat(1 << 20)].concat();
    let (device, _cap) = (TestDevice::open(), MemoryCap::new());
    assert_fails(device.kernel(&code), Status::OutOfHostMemory, &["instructions"]);
}
