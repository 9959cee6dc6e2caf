//! Buffers: zeros, uninitialised leases, shapes, views and mappings.

use crate::call;
use crate::support::raw::owned;
use crate::support::*;

const LEN: usize = 1003;

/// A buffer of a new pool, whose memory an earlier owner filled with ones.
fn on_dirty_memory(queue: &Queue, pool: Pool, flags: BufferFlags) -> Buffer {
    queue.set(&pool.buffer(LEN), 0xff).unwrap();
    let buffer = <Buffer>::with_flags(&pool, LEN, flags).unwrap();
    assert!(buffer.info().unwrap().reused);
    buffer
}

fn shaped(pool: &Pool, element_bytes: u64, shape: &[u64]) -> Result<(Buffer, Vec<i64>)> {
    let (rank, mut strides) = (shape.len() as u32, vec![-1; shape.len()]);
    let buffer = owned(Buffer::from_raw, |out| {
        call!(kfft_buffer_create_shaped(
            pool.as_raw(),
            element_bytes,
            rank,
            shape.as_ptr(),
            0,
            strides.as_mut_ptr(),
            out
        ))
    });
    assert!(buffer.is_ok() || strides.iter().all(|&stride| stride == -1), "a refusal stored strides");
    buffer.map(|buffer| (buffer.unwrap(), strides))
}

#[test]
fn a_new_buffer_reads_as_zeros_wherever_it_was_not_overwritten() {
    let mut expected = vec![0; LEN];
    expected[5..10].fill(7);
    for flags in BOTH_TRANSFERS {
        let device = TestDevice::with_flags(flags);
        let (first, queue) = (device.queue(), device.queue());
        let partly_written = |pool: Pool| {
            let buffer = on_dirty_memory(&first, pool, BufferFlags::empty());
            queue.write(&buffer, 5, &[7; 5]).unwrap();
            buffer
        };
        assert_bytes(&queue.contents(&partly_written(device.pool())), &expected, "a read");
        partly_written(device.host_pool()).mapped(|bytes| assert_bytes(bytes, &expected, "a mapping")).unwrap();
        let target = queue.upload(&device.pool(), &[9; LEN]).unwrap();
        queue.copy(&partly_written(device.pool()), 0, &target, 0, LEN).unwrap();
        assert_bytes(&queue.contents(&target), &expected, "a copy");
        queue.fill_from(&partly_written(device.pool()), 4, 2, &target, 0, 4).unwrap();
        assert_eq!(queue.fetch(&target, 0, 4).unwrap(), [0, 7, 0, 7]);
        let committed = partly_written(device.pool());
        committed.commit().unwrap();
        assert_bytes(&queue.contents(&committed), &expected, "a commit");
    }
}

#[test]
fn zeroing_happens_once_and_never_for_overwritten_bytes() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    let (overwritten, untouched) = (pool.buffer(1024), pool.buffer(1024));
    // A staged read is an operation too.
    let fills = || device.trace().iter().filter(|line| line.starts_with("op") && !line.contains("read=")).count();
    queue.set(&overwritten, 1).unwrap();
    assert_eq!((queue.contents(&overwritten), fills()), (vec![1; 1024], 1));
    for _ in 0..2 {
        assert_eq!((queue.contents(&untouched), fills()), (vec![0; 1024], 2));
    }
}

#[test]
fn a_lease_refuses_reads_of_bytes_that_nothing_wrote() {
    let device = TestDevice::open();
    let (queue, target) = (device.queue(), device.pool().buffer(LEN));
    let lease = on_dirty_memory(&queue, device.pool(), BufferFlags::UNINITIALIZED);
    queue.write(&lease, 0, &[1; 10]).unwrap();
    queue.fill(&lease, 11, LEN - 11, &[2]).unwrap();
    let held = queue.held();
    let unwritten = |outcome: Result<()>| assert_fails(outcome, Status::Uninitialized, &["src", "offset 10"]);
    unwritten(queue.fetch(&lease, 0, LEN).map(drop));
    unwritten(queue.fetch(&lease.view(8, 4).unwrap(), 2, 1).map(drop));
    unwritten(queue.copy(&lease, 10, &target, 0, 1));
    unwritten(queue.copy(&lease, 9, &lease, 10, 2));
    unwritten(queue.fill_from(&lease, 9, 2, &target, 0, 4));
    assert_eq!((queue.held(), lease.info().unwrap().initialized), (held, false));
    assert_eq!(queue.fetch(&lease, 0, 10).unwrap(), [1; 10]);
    queue.copy(&target, 0, &lease.view(10, 1).unwrap(), 0, 1).unwrap();
    assert_eq!((queue.fetch(&lease, 9, 3).unwrap(), lease.info().unwrap().initialized), (vec![1, 0, 2], true));
}

#[test]
fn a_lease_is_never_zeroed_and_may_be_read_once_committed() {
    let device = TestDevice::open();
    let queue = device.queue();
    let lease = on_dirty_memory(&queue, device.host_pool(), BufferFlags::UNINITIALIZED);
    lease.mapped(|bytes| bytes[1] = 3).unwrap();
    assert_fails(queue.fetch(&lease, 1, 1), Status::Uninitialized, &["kfft_buffer_commit"]);
    lease.view(0, 3).unwrap().commit().unwrap();
    assert_eq!(queue.fetch(&lease, 0, 3).unwrap(), [0xff, 3, 0xff]);
    assert_fails(queue.fetch(&lease, 0, 4), Status::Uninitialized, &["offset 3"]);
    lease.commit().unwrap();
    assert_eq!(queue.fetch(&lease, 3, LEN - 3).unwrap(), [0xff; LEN - 3]);
}

#[test]
fn a_lease_released_unused_goes_back_to_its_pool() {
    let device = TestDevice::open();
    let pool = device.capped_pool(MIB);
    for reused in [false, true] {
        assert_eq!(
            <Buffer>::with_flags(&pool, MIB, BufferFlags::UNINITIALIZED).unwrap().info().unwrap().reused,
            reused
        );
        assert_eq!((pool.stats().unwrap().used_bytes, pool.stats().unwrap().pending_bytes), (0, 0));
    }
}

#[test]
fn a_shape_gives_the_size_and_the_packed_strides() {
    let device = TestDevice::open();
    let pool = device.pool();
    let made = |element_bytes, shape| shaped(&pool, element_bytes, shape).map(|(made, strides)| (made.len(), strides));
    assert_eq!(made(8, &[2, 3, 5]), Ok((240, vec![15, 5, 1])));
    assert_eq!(made(32, &[]), Ok((32, vec![])));
    assert_eq!(made(4, &[0, 7]), Ok((0, vec![7, 1])));
    let before = pool.stats().unwrap();
    for (element_bytes, shape, word) in [
        (1, &[1 << 32, 1 << 32][..], "overflow"),
        (1 << 32, &[1 << 32], "overflow"),
        (0, &[4], "element_bytes"),
        (1, &[1; 9], "rank"),
    ] {
        assert_fails(made(element_bytes, shape), Status::InvalidArgument, &[word]);
    }
    assert_eq!(pool.stats().unwrap(), before);
}

#[test]
fn a_view_shares_a_range_and_keeps_the_whole_buffer_alive() {
    let device = TestDevice::open();
    let (pool, queue) = (device.host_pool(), device.queue());
    let buffer = queue.upload(&pool, &noise(1, LEN)).unwrap();
    let inner = buffer.view(100, 50).unwrap().view(7, 3).unwrap();
    let (whole, part) = (buffer.info().unwrap(), inner.info().unwrap());
    assert_eq!((whole.memory, whole.bytes, whole.capacity), (Memory::Host, LEN, pool.stats().unwrap().used_bytes));
    assert_eq!((part.memory, part.bytes, part.capacity), (Memory::Host, 3, 3));
    assert_fails(inner.view(1, 3), Status::InvalidArgument, &["3 bytes", "offset 1"]);
    assert_fails(inner.view(usize::MAX, 2), Status::InvalidArgument, &["offset"]);
    assert_eq!(inner.view(3, 0).unwrap().len(), 0);
    inner.mapped(|bytes| bytes[1] = 42).unwrap();
    assert_eq!(queue.fetch(&buffer, 108, 1).unwrap(), [42]);
    drop(buffer);
    assert_eq!((pool.stats().unwrap().used_bytes, queue.contents(&inner)[2]), (whole.capacity, noise(1, LEN)[109]));
    drop(inner);
    assert_eq!(pool.stats().unwrap().used_bytes, 0);
}

#[test]
fn mapping_waits_for_the_writers_and_readers_of_its_bytes_alone() {
    let device = TestDevice::open();
    let (queue, unrelated) = (device.queue(), device.queue());
    let (host, on_device) = (device.host_pool().buffer(2 * LEN), device.pool().buffer(LEN));
    let half = host.view(0, LEN).unwrap();
    unrelated.fill(&host, LEN, LEN, &[9]).unwrap();
    queue.set(&half, 1).unwrap();
    half.mapped(|bytes| assert_bytes(bytes, &[1; LEN], "a pending write")).unwrap();
    queue.copy(&half, 0, &on_device, 0, LEN).unwrap();
    half.mapped(|bytes| bytes.fill(2)).unwrap();
    assert_bytes(&queue.contents(&on_device), &[1; LEN], "a pending read");
    assert_eq!(unrelated.held(), (1, LEN));
    assert_fails(on_device.mapped(|_| ()), Status::InvalidArgument, &["KFFT_MEMORY_HOST"]);
}

#[test]
fn an_empty_buffer_takes_nothing_and_maps_to_null() {
    let device = TestDevice::open();
    let pool = device.host_pool();
    let empty = <Buffer>::with_flags(&pool, 0, BufferFlags::DEDICATED).unwrap();
    let mut address = std::ptr::dangling_mut();
    call!(kfft_buffer_map(empty.as_raw(), &mut address)).unwrap();
    assert!(address.is_null());
    assert_eq!((empty.info().unwrap().capacity, pool.stats().unwrap()), (0, PoolStats::default()));
}

#[test]
fn a_mapping_and_a_read_may_race_for_the_zeros() {
    let device = TestDevice::open();
    // Both may store the same zeros.
    device.skip_ordering_check();
    let (pool, queue) = (device.host_pool(), device.queue());
    for round in 0..100 {
        let buffer = pool.buffer(64 * KIB);
        std::thread::scope(|scope| {
            scope.spawn(|| assert_bytes(&queue.contents(&buffer), &[0; 64 * KIB], round));
            std::thread::yield_now();
            buffer.mapped(|bytes| assert_bytes(bytes, &[0; 64 * KIB], round)).unwrap();
        });
        queue.set(&buffer, 0xff).unwrap();
        queue.finish().unwrap();
    }
}
