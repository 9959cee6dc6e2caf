//! Pools: reuse, caps, retention and statistics. Work that is not yet submitted stands in for work in flight.

use crate::support::*;

fn retaining(device: &TestDevice, retain_bytes: usize) -> Pool {
    Pool::builder().retention(retain_bytes).build(device).unwrap()
}

/// Every statistic, for comparing.
fn snapshot(pool: &Pool) -> [usize; 10] {
    let stats = pool.stats().unwrap();
    [
        stats.slabs,
        stats.used_bytes,
        stats.pending_bytes,
        stats.reserved_bytes,
        stats.peak_used_bytes,
        stats.peak_pending_bytes,
        stats.peak_reserved_bytes,
        stats.largest_free_bytes,
        stats.fresh_count,
        stats.reused_count,
    ]
}

#[test]
fn statistics_follow_a_buffer_from_used_through_pending_to_idle() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    assert_eq!(pool.stats().unwrap(), PoolStats::default());
    let (busy, idle) = (pool.buffer(1000), pool.buffer(3000));
    let (busy_bytes, idle_bytes) = (busy.info().unwrap().capacity, idle.info().unwrap().capacity);
    let (both, slab) = (busy_bytes + idle_bytes, pool.stats().unwrap().reserved_bytes);
    assert_eq!(snapshot(&pool), [1, both, 0, slab, both, 0, slab, slab - both, 2, 0]);
    queue.set(&busy, 1).unwrap();
    drop((busy, idle));
    assert_eq!(snapshot(&pool), [1, 0, busy_bytes, slab, both, busy_bytes, slab, slab, 2, 0]);
    let part = pool.buffer(256);
    assert_eq!(snapshot(&pool), [1, 256, busy_bytes - 256, slab, both, busy_bytes, slab, slab - 256, 2, 1]);
    queue.finish().unwrap();
    drop(part);
    assert_eq!(snapshot(&pool), [1, 0, 0, slab, both, busy_bytes, slab, slab, 2, 1]);
    pool.trim(0).unwrap();
    assert_eq!(snapshot(&pool), [0, 0, 0, 0, both, busy_bytes, slab, 0, 2, 1]);
}

#[test]
fn freed_neighbours_merge_and_holes_split() {
    let device = TestDevice::open();
    let pool = device.capped_pool(MIB);
    pool.reserve(MIB).unwrap();
    let mut quarters = [0; 4].map(|_| Some(pool.buffer(256 * KIB)));
    (quarters[0], quarters[2]) = (None, None);
    assert_eq!(pool.stats().unwrap().largest_free_bytes, 256 * KIB);
    assert_fails(<Buffer>::new(&pool, 512 * KIB), Status::PoolLimit, &["524288", "1048576", "262144"]);
    quarters[1] = None;
    assert_eq!(pool.stats().unwrap().largest_free_bytes, 768 * KIB);
    let parts = [pool.buffer(512 * KIB), pool.buffer(255 * KIB), pool.buffer(KIB)];
    assert!(parts.iter().all(|part| part.info().unwrap().reused));
    assert_eq!((pool.stats().unwrap().slabs, pool.stats().unwrap().largest_free_bytes), (1, 0));
}

#[test]
fn many_small_buffers_share_few_slabs() {
    let device = TestDevice::open();
    let pool = device.pool();
    let mut live = Vec::from_iter((0..100_000).map(|_| pool.buffer(256)));
    let slabs = pool.stats().unwrap().slabs;
    assert!(slabs <= 8, "{slabs} slabs");
    (0..live.len()).step_by(2).for_each(|index| live[index] = pool.buffer(256));
    drop(live);
    assert_eq!((pool.stats().unwrap().slabs, pool.stats().unwrap().used_bytes), (slabs, 0));
}

#[test]
fn a_cap_can_be_filled_and_never_passed() {
    let device = TestDevice::open();
    for memory in [Memory::Device, Memory::Host] {
        for (bytes, count) in [(1000, 1), (256, 1000), (3 * KIB, 7), (3 * MIB, 5)] {
            let max_bytes = bytes * count;
            let pool = Pool::builder().memory(memory).max_bytes(max_bytes).build(&device).unwrap();
            let mut live = Vec::from_iter((0..count).map(|_| pool.buffer(bytes)));
            assert_fails(<Buffer>::new(&pool, 1), Status::PoolLimit, &["max_bytes", &max_bytes.to_string()]);
            live.pop();
            live.push(pool.buffer(bytes));
            assert_eq!(pool.stats().unwrap().peak_reserved_bytes, max_bytes);
        }
    }
}

#[test]
fn equal_buffers_fill_a_cap_although_an_outgrown_slab_is_still_busy() {
    let device = TestDevice::open();
    let (pool, queue) = (device.capped_pool(60 * MIB), device.queue());
    queue.touch(&pool.buffer(1));
    let _all = [0; 20].map(|_| pool.buffer(3 * MIB));
    assert_eq!(pool.stats().unwrap().reserved_bytes, 60 * MIB);
}

#[test]
fn a_small_buffer_leaves_most_of_a_cap_to_a_large_one() {
    let device = TestDevice::open();
    let pool = device.capped_pool(4 * MIB);
    let _both = (pool.buffer(1), pool.buffer(3 * MIB + 512 * KIB));
    assert_eq!(pool.stats().unwrap().peak_reserved_bytes, 4 * MIB);
}

#[test]
fn a_request_that_can_never_fit_neither_trims_nor_waits() {
    let device = TestDevice::open();
    let (capped, open, host, queue) = (device.capped_pool(16 * MIB), device.pool(), device.host_pool(), device.queue());
    let _live = capped.buffer(8 * MIB);
    let too_large = device.info().unwrap().memory_bytes + 1;
    for (pool, bytes, status) in [
        (&capped, 16 * MIB + 1, Status::PoolLimit),
        (&capped, 9 * MIB, Status::PoolLimit),
        (&open, too_large, Status::OutOfDeviceMemory),
        (&open, usize::MAX, Status::OutOfDeviceMemory),
        (&host, usize::MAX, Status::OutOfHostMemory),
    ] {
        queue.touch(&pool.buffer(4 * MIB));
        let before = pool.stats().unwrap();
        assert_fails(<Buffer>::new(pool, bytes), status, &[&bytes.to_string()]);
        assert_fails(pool.reserve(bytes), status, &[&bytes.to_string()]);
        assert_eq!(pool.stats().unwrap(), before);
    }
    assert_eq!(device.traced("submit"), 0);
}

#[test]
fn before_refusing_a_pool_waits_for_pending_slabs_and_returns_them() {
    let device = TestDevice::open();
    let (pool, queue) = (device.capped_pool(8 * MIB), device.queue());
    let halves = [pool.buffer(4 * MIB), pool.buffer(4 * MIB)];
    halves.iter().for_each(|half| queue.touch(half));
    drop(halves);
    let whole = pool.buffer(8 * MIB);
    assert_eq!((queue.held(), device.traced("host free")), ((0, 0), 2));
    assert_eq!((pool.stats().unwrap().peak_reserved_bytes, whole.info().unwrap().reused), (8 * MIB, false));
}

#[test]
fn a_slab_is_really_gone_before_its_room_is_used_again() {
    let device = TestDevice::open();
    let (pool, host_pool, queue) = (retaining(&device, 0), device.host_pool(), device.queue());
    let (buffer, witness) = (pool.buffer(4 * MIB), host_pool.buffer(4));
    queue.touch(&buffer);
    queue.set(&witness, 1).unwrap();
    // Mapping waits for the batch without letting go of what it holds.
    witness.mapped(|_| ()).unwrap();
    drop(buffer);
    let _next = pool.buffer(4 * MIB);
    assert_eq!(device.traced("host free"), 1);
}

#[test]
fn zero_retention_keeps_only_what_work_still_uses() {
    let device = TestDevice::open();
    let (pool, queue) = (retaining(&device, 0), device.queue());
    drop(pool.buffer(1000));
    assert_eq!((pool.stats().unwrap().reserved_bytes, device.traced("host free")), (0, 1));
    queue.touch(&pool.buffer(4 * MIB));
    assert_eq!((pool.stats().unwrap().reserved_bytes, pool.stats().unwrap().pending_bytes), (4 * MIB, 4 * MIB));
    queue.finish().unwrap();
    assert_eq!((device.traced("host free"), pool.stats().unwrap().reserved_bytes), (2, 0));
}

#[test]
fn one_huge_release_does_not_flush_the_rest() {
    let device = TestDevice::open();
    let queue = device.queue();
    for busy in [false, true] {
        let pool = retaining(&device, 10 * MIB);
        let (small, huge) = ([pool.buffer(4 * MIB), pool.buffer(4 * MIB)], pool.buffer(64 * MIB));
        drop(small);
        queue.fill(&huge, 0, usize::from(busy), &[1]).unwrap();
        drop(huge);
        queue.finish().unwrap();
        assert_eq!(pool.stats().unwrap().reserved_bytes, 8 * MIB);
    }
}

#[test]
fn a_slight_excess_costs_only_a_small_slab() {
    let pool = retaining(&TestDevice::open(), 20 * MIB);
    drop([2, 4, 16].map(|size| pool.buffer(size * MIB)));
    assert_eq!(pool.stats().unwrap().reserved_bytes, 20 * MIB);
}

#[test]
fn a_loop_that_fits_the_retention_cap_stops_calling_the_driver() {
    let device = TestDevice::open();
    for retained in [11, 13, 15] {
        let pool = retaining(&device, retained * MIB);
        let round = || drop([0; 11].map(|_| pool.buffer(MIB)));
        round();
        let fresh = pool.stats().unwrap().fresh_count;
        round();
        assert_eq!(pool.stats().unwrap().fresh_count, fresh, "retaining {retained} MiB");
    }
}

#[test]
fn retention_can_change_and_trim_keeps_what_it_is_told_to() {
    let device = TestDevice::open();
    let (pool, queue) = (device.capped_pool(256 * MIB), device.queue());
    let [live, rest @ ..] = [0; 5].map(|_| pool.buffer(32 * MIB));
    rest.iter().for_each(|buffer| queue.fill(buffer, 0, 4, &[1]).unwrap());
    drop(rest);
    let slabs_after = |change: &dyn Fn()| {
        change();
        pool.stats().unwrap().reserved_bytes / (32 * MIB)
    };
    assert_eq!(
        slabs_after(&|| pool.set_retention(0).unwrap()),
        5,
        "their work is unfinished, and the call does not wait"
    );
    assert_eq!(slabs_after(&|| pool.set_retention(usize::MAX).unwrap()), 5);
    assert_eq!(slabs_after(&|| pool.trim(130 * MIB).unwrap()), 5);
    assert_eq!(slabs_after(&|| pool.trim(70 * MIB).unwrap()), 3);
    assert_eq!(slabs_after(&|| pool.set_retention(0).unwrap()), 1);
    assert_bytes(&queue.fetch(&live, 0, 64).unwrap(), &[0; 64], "the live buffer");
}

#[test]
fn reserved_memory_stays_and_serves_later_buffers() {
    let device = TestDevice::open();
    for retain_bytes in [0, 4 * MIB, usize::MAX] {
        let pool = retaining(&device, retain_bytes);
        drop(pool.buffer(1));
        pool.reserve(8 * MIB).unwrap();
        let reserved = pool.stats().unwrap();
        assert_eq!(pool.stats().unwrap().largest_free_bytes, 8 * MIB, "retaining {retain_bytes}");
        pool.reserve(8 * MIB).unwrap();
        assert_eq!(pool.stats().unwrap(), reserved);
        let (slabs, _live) = (pool.stats().unwrap().slabs, [pool.buffer(5 * MIB), pool.buffer(3 * MIB)]);
        assert_eq!(pool.stats().unwrap().slabs, slabs);
    }
}

#[test]
fn a_dedicated_buffer_counts_towards_the_cap_and_is_never_kept() {
    let device = TestDevice::open();
    let (pool, queue) = (device.capped_pool(MIB), device.queue());
    let own = <Buffer>::with_flags(&pool, 768 * KIB, BufferFlags::DEDICATED).unwrap();
    assert_eq!((pool.stats().unwrap().reserved_bytes, pool.stats().unwrap().largest_free_bytes), (768 * KIB, 0));
    assert_fails(<Buffer>::with_flags(&pool, 512 * KIB, BufferFlags::DEDICATED), Status::PoolLimit, &["max_bytes"]);
    queue.touch(&own);
    drop(own);
    assert!(!pool.buffer(KIB).info().unwrap().reused);
    queue.finish().unwrap();
    assert!(pool.stats().unwrap().reserved_bytes <= 256 * KIB);
}

#[test]
fn threads_that_grow_one_pool_together_stay_within_its_cap() {
    let device = TestDevice::open();
    let pool = device.capped_pool(64 * MIB);
    let take_all = || Vec::from_iter(std::iter::from_fn(|| <Buffer>::new(&pool, MIB).ok()));
    let taken = std::thread::scope(|scope| [0; 4].map(|_| scope.spawn(take_all)).map(|thread| thread.join().unwrap()));
    assert_eq!((taken.iter().flatten().count(), pool.stats().unwrap().peak_reserved_bytes), (64, 64 * MIB));
}

#[test]
fn arrays_that_each_are_a_little_larger_leave_no_slabs_behind() {
    let device = TestDevice::open();
    // An input and an output; a real input, its complex copy and an output; three that fit the slabs of old ones.
    for shares in [&[1, 1][..], &[1, 2, 2], &[1, 1, 1]] {
        let (pool, queue) = (device.pool(), device.queue());
        for step in 0..60 {
            let arrays = Vec::from_iter(shares.iter().map(|share| pool.buffer(share * (MIB + step * 1500 * KIB))));
            arrays.iter().for_each(|array| queue.touch(array));
            queue.finish().unwrap();
            let stats = pool.stats().unwrap();
            assert!(stats.peak_reserved_bytes <= 2 * stats.peak_used_bytes + 64 * MIB, "{shares:?}, step {step}");
        }
    }
}

#[test]
fn growing_does_not_wait_for_an_outgrown_slab_which_goes_when_its_work_has() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    queue.touch(&pool.buffer(4 * MIB));
    let _larger = pool.buffer(5 * MIB);
    let both = pool.stats().unwrap().reserved_bytes;
    assert_eq!((pool.stats().unwrap().slabs, device.traced("submit")), (2, 0));
    queue.finish().unwrap();
    assert_eq!((device.traced("host free"), pool.stats().unwrap().reserved_bytes), (1, both - 4 * MIB));
}

#[test]
fn growing_arrays_whose_work_is_unfinished_do_not_get_a_slab_each() {
    let device = TestDevice::open();
    let queue = device.queue();
    // Sizes that grow sixtyfold with all their work in flight need a series of slabs that double.
    for (first, step, most_slabs, peaks) in [(32 * MIB, 256 * KIB, 2, 2), (128 * MIB, MIB, 2, 2), (MIB, MIB, 7, 4)] {
        let pool = device.pool();
        (0..60).for_each(|index| queue.touch(&pool.buffer(first + index * step)));
        let stats = pool.stats().unwrap();
        assert!(stats.slabs <= most_slabs && stats.peak_reserved_bytes <= peaks * stats.peak_used_bytes + 64 * MIB);
        queue.finish().unwrap();
    }
}

#[test]
fn growing_keeps_what_the_caller_retained_or_reserved() {
    let device = TestDevice::open();
    let [by_default, set_later, reserved, reserved_later] = [0; 4].map(|_| device.pool());
    set_later.set_retention(usize::MAX).unwrap();
    reserved.reserve(4 * MIB).unwrap();
    drop(reserved_later.buffer(4 * MIB));
    reserved_later.reserve(3 * MIB).unwrap();
    let pools =
        [by_default, set_later, reserved, reserved_later, retaining(&device, usize::MAX), retaining(&device, 4 * MIB)];
    let held = pools.map(|pool| {
        drop(pool.buffer(4 * MIB));
        let _larger = pool.buffer(5 * MIB);
        pool.stats().unwrap().reserved_bytes / MIB
    });
    assert_eq!(held, [5, 9, 9, 9, 9, 9]);
}
