//! Which memory transfers go through.

use std::sync::atomic::{AtomicBool, Ordering};

use num_complex::Complex32;

use crate::stand_in::*;
use crate::support::*;

/// Below an atom, ragged, and several chunks on several threads.
const LENGTHS: [usize; 4] = [1, 255, 70_001, 9 * MIB + 3];

fn pattern(len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    let mut bytes = vec![0; len];
    random.fill(&mut bytes);
    bytes
}

/// Writes and reads each length, and returns whether the device took part in the writes, and in the reads.
fn staged(device: &TestDevice, pool: &Pool) -> [bool; 2] {
    let (queue, mut counts) = (device.queue(), Vec::new());
    for len in LENGTHS {
        let (buffer, bytes, before) = (pool.buffer(len + 5), pattern(len), device.traced("op"));
        queue.write(&buffer, 5, &bytes).unwrap();
        let between = device.traced("op");
        assert_bytes(&queue.fetch(&buffer, 5, len).unwrap(), &bytes, len);
        counts.push([between > before, device.traced("op") > between]);
    }
    assert!(counts.iter().all(|one| *one == counts[0]), "{counts:?}");
    counts[0]
}

#[test]
fn unified_memory_is_not_staged_unless_that_is_forced() {
    Pose::apple().run(|device| assert_eq!(staged(&device, &device.pool()), [false, false]));
    let forced = Device::builder().flags(DeviceFlags::FORCE_STAGING);
    Pose::apple().run_on(forced, |device| assert_eq!(staged(&device, &device.pool()), [true, true]));
}

#[test]
fn a_discrete_cards_memory_is_staged_although_the_host_could_map_it() {
    for pose in [Pose::radeon(), Pose::nvidia()] {
        pose.run(|device| assert_eq!(staged(&device, &device.pool()), [true, true]));
    }
}

#[test]
fn uncached_memory_is_written_in_place_and_read_through_cached_memory() {
    for memory in [Memory::Device, Memory::Host] {
        Pose::adreno().run(|device| {
            assert_eq!(staged(&device, &Pool::builder().memory(memory).build(&device).unwrap()), [false, true]);
            assert!(seen().bytes_by_type[1] > 0);
        });
    }
}

#[test]
fn staging_memory_that_is_not_coherent_is_flushed() {
    Pose::adreno().run_on(Device::builder().flags(DeviceFlags::FORCE_STAGING), |device| {
        let (pool, queue) = (device.pool(), device.queue());
        assert_eq!(staged(&device, &pool), [true, true]);
        // Their staging memory lies side by side, and is all in use at once.
        let (buffer, bytes) = (pool.buffer(700), pattern(700));
        (0..).step_by(7).zip(bytes.chunks(7)).for_each(|(offset, part)| queue.write(&buffer, offset, part).unwrap());
        assert_bytes(&device.queue().contents(&buffer), &bytes, "neighbours");
        queue.fill(&buffer, 0, 700, &bytes[..35]).unwrap();
        assert_bytes(&queue.contents(&buffer), &bytes[..35].repeat(20), "a pattern");
        // The transform of a lone 1 at the second point is its table of roots.
        let mut signal = vec![Complex32::ZERO; 4096];
        signal[1].re = 1.0;
        let (plan, data) = (device.plan_1d(1, 4096).unwrap(), queue.upload(&pool, &signal).unwrap());
        queue.forward(&plan, &data, &data).unwrap();
        for (bin, root) in queue.read_to_vec(&data).unwrap().iter().enumerate() {
            let expected = Complex32::cis(-std::f32::consts::TAU * bin as f32 / 4096.0);
            assert!((root - expected).norm() < 1e-5, "bin {bin} is {root}");
        }
    });
}

#[cfg(feature = "fault-injection")]
#[test]
fn a_transfer_whose_flush_or_invalidation_fails_says_so_and_changes_nothing() {
    Pose::adreno().run_on(Device::builder().flags(DeviceFlags::FORCE_STAGING), |device| {
        let queue = device.queue();
        let (buffer, code) =
            (queue.upload(&device.pool(), &[1u8; 8]).unwrap(), ash::vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        inject_faults(Some("vkFlushMappedMemoryRanges"), 0, 1, code.as_raw());
        assert_fails(queue.write(&buffer, 0, &[2; 8]), Status::OutOfHostMemory, &["vkFlush"]);
        inject_faults(Some("vkInvalidateMappedMemoryRanges"), 0, 1, code.as_raw());
        assert_fails(queue.fetch(&buffer, 0, 8), Status::OutOfHostMemory, &["vkInvalidate"]);
        assert_eq!(queue.contents(&buffer), [1; 8]);
    });
}

#[test]
fn the_callers_mapping_needs_no_flush() {
    Pose::adreno().run(|device| {
        let (pool, queue, bytes) = (device.host_pool(), device.queue(), pattern(1000));
        let (source, target) = (pool.buffer(1000), pool.buffer(1000));
        let (mut from, mut to) = (source.view(0, 1000).unwrap(), target.view(0, 1000).unwrap());
        // SAFETY: the bytes are touched only while no command runs.
        let (from, to) = unsafe { (from.map().unwrap(), to.map().unwrap().as_ptr()) };
        from.copy_from_slice(&bytes);
        queue.copy(&source, 0, &target, 0, 1000).and_then(|()| queue.finish()).unwrap();
        // SAFETY: the address stays valid as long as the buffer.
        assert_bytes(unsafe { std::slice::from_raw_parts(to, 1000) }, &bytes, "mapped");
    });
}

#[test]
fn a_write_to_unified_memory_neither_overtakes_work_nor_waits_for_it() {
    Pose::apple().run(|device| {
        let (pool, queue) = (device.pool(), device.queue());
        let (source, target) = (queue.upload(&pool, &[1u8; 64]).unwrap(), pool.buffer(64));
        stall();
        queue.copy(&source, 0, &target, 0, 64).unwrap();
        device.queue().write(&source, 0, &[2; 64]).unwrap();
        assert_eq!(seen().slept_ns, 0);
        assert_eq!([queue.contents(&target), queue.contents(&source)], [[1; 64], [2; 64]]);
    });
}

#[test]
fn a_short_transfer_in_place_is_one_step_to_other_threads() {
    Pose::apple().run(|device| {
        device.skip_ordering_check();
        let (buffer, is_done) = (device.pool().buffer(2 * MIB), AtomicBool::new(false));
        let (writer, reader, versions) = (device.queue(), device.queue(), [1, 2].map(|byte| vec![byte; 2 * MIB]));
        let torn = std::thread::scope(|scope| {
            scope.spawn(|| {
                for version in versions.iter().cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                    writer.write(&buffer, 0, version).and_then(|()| writer.finish()).unwrap();
                }
            });
            let torn = (0..300).map(|_| reader.contents(&buffer)).filter(|bytes| bytes[1..] != bytes[..2 * MIB - 1]);
            (torn.count(), is_done.store(true, Ordering::Relaxed)).0
        });
        assert_eq!(torn, 0);
    });
}
