//! RADV grants memory past its budget, and then keeps some of it in the host's.

use crate::stand_in::*;
use crate::support::*;

fn radeon(budget_bytes: usize) -> Pose {
    Pose::radeon().with(|pose| pose.budget_bytes = budget_bytes)
}

fn device_bytes() -> usize {
    seen().bytes_by_type[0]
}

#[test]
fn idle_slabs_of_every_pool_go_before_the_budget_is_passed() {
    radeon(64 * MIB).run(|device| {
        let (other, retaining) = (device.pool(), Pool::builder().retention(usize::MAX).build(&device).unwrap());
        let (reserved, host, pool) = (device.pool(), device.host_pool(), device.pool());
        [&other, &retaining, &host].iter().for_each(|pool| drop(pool.buffer(16 * MIB)));
        reserved.reserve(8 * MIB).unwrap();
        let _within = pool.buffer(24 * MIB);
        assert_eq!(device_bytes(), 64 * MIB);
        let _next = pool.buffer(24 * MIB);
        assert_eq!(device_bytes(), 56 * MIB);
        let kept = [&other, &retaining, &reserved, &host].map(|pool| pool.stats().unwrap().reserved_bytes);
        assert_eq!(kept, [0, 0, 8 * MIB, 16 * MIB]);
    });
}

#[test]
fn the_librarys_idle_scratch_goes_for_a_reservation() {
    radeon(32 * MIB).run(|device| {
        let (pool, queue) = (device.pool(), device.queue());
        let buffer = pool.buffer(8 * MIB + 256);
        queue.copy(&buffer, 0, &buffer, 256, 8 * MIB).and_then(|()| queue.finish()).unwrap();
        assert_eq!(device_bytes(), 16 * MIB + 256);
        pool.reserve(20 * MIB).unwrap();
        assert_eq!(device_bytes(), 28 * MIB + 256);
    });
}

#[test]
fn cached_tables_go_only_if_idle_slabs_are_not_enough() {
    radeon(800 * MIB).with_heap(4096 * MIB).with(|pose| pose.skips_work = true).run(|device| {
        let plan = Plan::builder(Kind::Complex, Precision::F64, &[6_000_011]).prepare(Prepare::FORWARD);
        plan.build(&device).and_then(|_| device.finish()).unwrap();
        let (tables, idle, pool) = (device_bytes(), device.pool(), device.pool());
        assert!((256 * MIB..500 * MIB).contains(&tables));
        drop(idle.buffer(300 * MIB));
        let _first = pool.buffer(300 * MIB);
        assert!((556 * MIB..=800 * MIB).contains(&device_bytes()));
        let _second = pool.buffer(244 * MIB);
        assert!(device_bytes() <= 800 * MIB);
    });
}

#[test]
fn a_slab_takes_no_spare_room_past_the_budget() {
    radeon(40 * MIB).run(|device| {
        let pool = device.pool();
        let _buffers = [32 * MIB, MIB].map(|bytes| pool.buffer(bytes));
        assert_eq!(device_bytes(), 40 * MIB);
    });
}

#[test]
fn passing_the_budget_is_no_error_waits_for_nothing_and_still_shares_slabs() {
    radeon(16 * MIB).run(|device| {
        let (busy, pool, queue) = (device.pool(), device.pool(), device.queue());
        stall();
        queue.touch(&busy.buffer(12 * MIB));
        queue.submit().unwrap();
        let (_large, before) = (pool.buffer(12 * MIB), seen().allocations);
        let _small = Vec::from_iter((0..1000).map(|_| pool.buffer(KIB)));
        assert_eq!((device_bytes(), seen().allocations - before, seen().slept_ns), (26 * MIB, 1, 0));
    });
}

#[test]
fn the_budget_is_read_once_for_each_new_block_and_never_of_nvidia() {
    for (pose, queries) in [(Pose::radeon(), 1), (Pose::nvidia(), 0)] {
        pose.run(|device| {
            let (pool, queue) = (device.pool(), device.queue());
            for _ in 0..10 {
                pool.reserve(4 * MIB).unwrap();
                queue.write(&pool.buffer(MIB), 0, &[1; 8]).and_then(|()| queue.finish()).unwrap();
            }
            assert_eq!(seen().budget_queries, queries);
        });
    }
}
