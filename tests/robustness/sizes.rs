//! Valid calls that ask for more host memory than there is.

use crate::support::*;

/// Lets the process have only so many more bytes while it lives.
pub struct MemoryCap;

fn limit_data(bytes: u64) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live struct.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) }, 0);
}

impl MemoryCap {
    pub fn new(bytes: u64) -> Self {
        take_turn();
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let kibibytes = status.split_once("VmData:").unwrap().1.split_whitespace().next().unwrap();
        limit_data(kibibytes.parse::<u64>().unwrap() * KIB + bytes);
        Self
    }
}

impl Drop for MemoryCap {
    fn drop(&mut self) {
        limit_data(libc::RLIM_INFINITY);
    }
}

#[test]
fn tables_that_the_host_cannot_compute_are_refused() {
    let (device, _cap) = (Device::open(), MemoryCap::new(160 * MIB));
    // Primes whose tables take more than the cap to compute, and to hold.
    for n in [4_000_037, 1_000_000_007] {
        let failure = device.plan_1d(1, n).err().unwrap();
        assert!(
            [KFFT_ERROR_OUT_OF_HOST_MEMORY, KFFT_ERROR_OUT_OF_DEVICE_MEMORY].contains(&failure.status),
            "{failure:?}"
        );
    }
    device.plan_1d(1, 101).unwrap();
}

#[test]
fn a_batch_in_millions_of_slices_is_refused() {
    let (device, _cap) = (Device::open(), MemoryCap::new(512 * MIB));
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
