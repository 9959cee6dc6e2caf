//! Drivers whose largest buffer is smaller than their memory.

use num_complex::Complex32;

use crate::stand_in::*;
use crate::support::*;

/// RADV's limit too lies just below a round number.
const LIMIT: usize = 16 * MIB - 4;
const LARGEST: usize = 16 * MIB - 4096;

fn limited_allocations() -> Pose {
    Pose::radeon().with(|pose| pose.max_allocation_bytes = LIMIT)
}

#[test]
fn the_largest_buffer_can_be_had_and_a_refusal_quotes_the_limit_that_was_met() {
    let limited_buffers = Pose::radeon().with(|pose| pose.max_buffer_bytes = LIMIT);
    for (pose, name) in [(limited_allocations(), "maxMemoryAllocationSize"), (limited_buffers, "maxBufferSize")] {
        pose.run(|device| {
            assert_eq!(device.info().unwrap().max_buffer_bytes, LARGEST);
            for (pool, status) in
                [(device.pool(), Status::OutOfDeviceMemory), (device.host_pool(), Status::OutOfHostMemory)]
            {
                drop(pool.buffer(LARGEST));
                for bytes in [LARGEST + 1, 2 * HEAP_BYTES] {
                    let words = [name, &bytes.to_string(), &LARGEST.to_string()];
                    assert_fails(<Buffer>::new(&pool, bytes), status, &words);
                    assert_fails(pool.reserve(bytes), status, &words);
                }
            }
            assert_eq!(seen().largest_request, LARGEST);
        });
    }
    limited_allocations().with_heap(8 * MIB).run(|device| {
        assert_eq!(device.info().unwrap().max_buffer_bytes, 8 * MIB);
        assert_fails(<Buffer>::new(&device.pool(), 32 * MIB), Status::OutOfDeviceMemory, &[&(8 * MIB).to_string()]);
    });
}

#[test]
fn nvidia_grants_more_than_its_largest_allocation() {
    Pose::nvidia().with(|pose| pose.max_allocation_bytes = LIMIT).run(|device| {
        assert_eq!(device.info().unwrap().max_buffer_bytes, HEAP_BYTES);
        assert_eq!(device.queue().fetch(&device.pool().buffer(32 * MIB), 32 * MIB - 1, 1).unwrap(), [0]);
    });
}

#[test]
fn slabs_stop_growing_at_the_limit() {
    limited_allocations().run(|device| {
        let (pool, before) = (device.pool(), seen().allocations);
        let _buffers = Vec::from_iter((0..100).map(|_| pool.buffer(MIB)));
        assert!(seen().largest_request <= LIMIT && seen().allocations - before <= 10);
    });
}

#[test]
fn a_batch_is_cut_so_that_its_scratch_fits_one_buffer() {
    let (n, batch) = (4099, 24);
    let pose = Pose::radeon().with(|pose| pose.max_allocation_bytes = MIB);
    pose.run_on(small_workgroups(), |device| {
        let (plan, pool, queue) = (device.plan_1d(batch, n).unwrap(), device.pool(), device.queue());
        assert!(plan.info(Operation::Forward).unwrap().in_place_scratch_bytes > MIB);
        let mut signals = vec![Complex32::ZERO; n * batch];
        (1..).zip(signals.chunks_mut(n)).for_each(|(item, signal)| signal[0].re = item as f32);
        let data = queue.upload(&pool, &signals).unwrap();
        queue.forward(&plan, &data, &data).unwrap();
        for (item, bins) in (1..).zip(queue.read_to_vec(&data).unwrap().chunks(n)) {
            assert!(bins.iter().all(|bin| (bin / item as f32 - 1.0).norm() < 1e-5));
        }
        assert!(seen().largest_request <= MIB);
    });
}
