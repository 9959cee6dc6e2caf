//! What holds for every call: handles, struct sizes, constants, errors and lifetimes.

use std::ptr::{null, null_mut};

use crate::call;
use crate::support::raw::owned;
use crate::support::*;

/// A struct as a later release might have it.
#[repr(C)]
#[derive(Default)]
struct Extended<T> {
    known: T,
    tail: u64,
}

fn device_with(desc: *const kfft_device_desc) -> Result<Device> {
    owned(Device::from_raw, |out| call!(kfft_device_create(desc, out)))
}

fn pool_with(device: &Device, desc: *const kfft_pool_desc) -> Result<Pool> {
    owned(Pool::from_raw, |out| call!(kfft_pool_create(device.as_raw(), desc, out)))
}

fn queue_with(device: &Device, desc: *const kfft_queue_desc) -> Result<Queue> {
    owned(Queue::from_raw, |out| call!(kfft_queue_create(device.as_raw(), desc, out)))
}

#[test]
fn null_stale_wrong_typed_and_made_up_handles_are_refused() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    let released = pool.buffer(8).as_raw();
    // It takes the released handle's place in the table.
    let buffer = pool.buffer(8);
    let made_up =
        [1, 0xdead_beef, usize::MAX, buffer.as_raw().addr() ^ 1 << 32].map(std::ptr::without_provenance_mut::<u8>);
    for handle in [null_mut(), released.cast(), pool.as_raw().cast()].into_iter().chain(made_up) {
        let invalid = |outcome: Result<()>, name: &str| assert_fails(outcome, Status::InvalidHandle, &[name]);
        invalid(Error::check(kfft_queue_copy(queue.as_raw(), handle.cast(), 0, buffer.as_raw(), 0, 0)), "src");
        invalid(Error::check(kfft_queue_copy(queue.as_raw(), buffer.as_raw(), 0, handle.cast(), 0, 8)), "dst");
        invalid(Error::check(kfft_queue_copy(handle.cast(), buffer.as_raw(), 0, buffer.as_raw(), 0, 8)), "queue");
        invalid(
            Error::check(kfft_queue_fft(queue.as_raw(), handle.cast(), KFFT_FORWARD, buffer.as_raw(), buffer.as_raw())),
            "plan",
        );
        invalid(Error::check(kfft_queue_wait_for(queue.as_raw(), handle.cast(), 0)), "other");
        invalid(created(|out| call!(kfft_buffer_view(handle.cast(), 0, 0, out))).map(drop), "buffer");
        invalid(created(|out| call!(kfft_queue_create(handle.cast(), null(), out))).map(drop), "device");
        invalid(created(|out| call!(kfft_pool_create(handle.cast(), null(), out))).map(drop), "device");
        let releases = [
            kfft_device_release(handle.cast()),
            kfft_buffer_release(handle.cast()),
            kfft_queue_release(handle.cast()),
            kfft_plan_release(handle.cast()),
        ];
        assert_eq!(releases, [if handle.is_null() { KFFT_OK } else { KFFT_ERROR_INVALID_HANDLE }; 4]);
    }
    assert_eq!(kfft_pool_release(null_mut()), KFFT_OK);
    assert_fails(
        Error::check(kfft_pool_trim(buffer.as_raw().cast(), 0)),
        Status::InvalidHandle,
        &["is a buffer", "pool"],
    );
    assert_eq!((queue.held(), pool.stats().unwrap().used_bytes), ((0, 0), buffer.info().unwrap().capacity));
}

#[test]
fn handles_of_different_devices_do_not_mix() {
    let (device, other) = (TestDevice::open(), TestDevice::open());
    let (queue, own, foreign) = (device.queue(), device.pool().buffer(8), other.pool().buffer(8));
    let foreign_queue = other.queue();
    for (outcome, name) in [
        (queue.set(&foreign, 1), "dst"),
        (queue.write(&foreign, 0, &[1]), "dst"),
        (queue.fetch(&foreign, 0, 1).map(drop), "src"),
        (queue.copy(&foreign, 0, &own, 0, 8), "src"),
        (queue.fill_from(&own, 0, 1, &foreign, 0, 8), "dst"),
        (queue.wait_for(&foreign_queue, foreign_queue.submit().unwrap()), "other"),
    ] {
        assert_fails(outcome, Status::InvalidArgument, &[name, "another device"]);
    }
    assert_eq!(device.traced("op") + other.traced("op"), 0);
}

#[test]
fn a_descriptor_may_be_null_shorter_or_longer() {
    let device = TestDevice::open();
    assert_eq!(pool_with(&device, null()).unwrap().buffer(8).info().unwrap().memory, Memory::Device);
    let queue = queue_with(&device, null()).unwrap();
    assert_eq!(queue.load().unwrap().max_bytes, usize::MAX);

    let first_release = kfft_pool_desc { struct_size: 16, max_bytes: 512, flags: !0, ..Default::default() };
    assert_fails(<Buffer>::new(&pool_with(&device, &first_release).unwrap(), 513), Status::PoolLimit, &["512"]);
    for struct_size in [0, 15, u32::MAX] {
        let size = struct_size.to_string();
        let pool = pool_with(&device, &kfft_pool_desc { struct_size, ..Default::default() });
        assert_fails(pool, Status::InvalidArgument, &["struct_size", &size, "16"]);
        let queue = queue_with(&device, &kfft_queue_desc { struct_size, ..Default::default() });
        assert_fails(queue, Status::InvalidArgument, &["struct_size", &size, "24"]);
    }
    let device_desc = kfft_device_desc { struct_size: 0, ..Default::default() };
    assert_fails(device_with(&device_desc), Status::InvalidArgument, &["struct_size"]);

    let mut longer = Extended::<kfft_pool_desc>::default();
    (longer.known.struct_size, longer.known.memory) = (size_of_val(&longer) as u32, KFFT_MEMORY_HOST);
    assert_eq!(pool_with(&device, (&raw const longer).cast()).unwrap().buffer(8).info().unwrap().memory, Memory::Host);
    longer.tail = 1;
    assert_fails(pool_with(&device, (&raw const longer).cast()), Status::InvalidArgument, &["newer"]);
}

#[test]
fn a_result_struct_is_filled_as_far_as_its_size() {
    let device = TestDevice::open();
    let buffer = device.pool().buffer(8);
    let size = size_of::<kfft_buffer_info>() as u32;
    let get = |struct_size: u32| {
        let mut info = Extended { known: kfft_buffer_info { struct_size, ..Default::default() }, tail: 7 };
        let outcome = call!(kfft_buffer_get_info(buffer.as_raw(), (&raw mut info).cast()));
        assert_eq!((info.known.struct_size, info.known.bytes), (struct_size, if outcome.is_ok() { 8 } else { 0 }));
        outcome.map(|()| info.tail)
    };
    assert_eq!((get(size), get(size + 8)), (Ok(7), Ok(0)));
    assert_fails(get(size - 1), Status::InvalidArgument, &["struct_size"]);
}

#[test]
fn unknown_constants_and_flags_and_null_results_are_refused() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    let device_with = |desc| device_with(&desc).map(drop);
    let pool_with = |desc| pool_with(&device, &desc).map(drop);
    let (pool_desc, device_desc) = (kfft_pool_desc::default(), kfft_device_desc::default());
    for (outcome, name) in [
        (device_with(kfft_device_desc { flags: 1 << 31, ..device_desc }), "flags"),
        (device_with(kfft_device_desc { select: 3, ..device_desc }), "select is 3"),
        (device_with(kfft_device_desc { reserved: 1, ..device_desc }), "reserved"),
        (device_with(kfft_device_desc { max_threads: 127, ..device_desc }), "max_threads is 127"),
        (pool_with(kfft_pool_desc { memory: -1, ..pool_desc }), "memory is -1"),
        (pool_with(kfft_pool_desc { flags: 2, ..pool_desc }), "flags"),
        (pool_with(kfft_pool_desc { reserved: 1, ..pool_desc }), "reserved"),
        (pool_with(kfft_pool_desc { flags: KFFT_POOL_RETAIN_NOTHING, retain_bytes: 1, ..pool_desc }), "retain_bytes"),
        (queue_with(&device, &kfft_queue_desc { flags: 2, ..Default::default() }).map(drop), "flags"),
        (<Buffer>::with_flags(&pool, 8, BufferFlags::from_bits_retain(1 << 31)).map(drop), "flags"),
        (call!(kfft_buffer_create(pool.as_raw(), 8, 0, null_mut())), "out is NULL"),
        (call!(kfft_pool_get_stats(pool.as_raw(), null_mut())), "stats is NULL"),
        (call!(kfft_queue_mark(queue.as_raw(), null_mut())), "mark is NULL"),
    ] {
        assert_fails(outcome, Status::InvalidArgument, &[name]);
    }
    assert_eq!((pool.stats().unwrap(), queue.held()), (PoolStats::default(), (0, 0)));
}

#[test]
fn the_last_error_is_per_thread_and_lasts_until_the_next_failure() {
    let sentence = Error::check(kfft_queue_finish(null_mut(), 0)).unwrap_err().to_string();
    let pointer = kfft_last_error();
    std::thread::spawn(|| {
        assert_eq!(text(kfft_last_error()), "");
        assert_fails(Error::check(kfft_pool_trim(null_mut(), 0)), Status::InvalidHandle, &["pool"]);
    })
    .join()
    .unwrap();
    assert_eq!(kfft_queue_release(null_mut()), KFFT_OK);
    assert_eq!((kfft_last_error(), text(pointer)), (pointer, sentence));
}

#[test]
fn handles_may_be_released_in_any_order_on_any_thread() {
    for seed in 0..8 {
        let device = TestDevice::open();
        let (pool, host_pool, queue) = (device.pool(), device.host_pool(), device.queue());
        let (source, target) = (queue.upload(&pool, &noise(seed, 999)).unwrap(), host_pool.buffer(1000));
        let survivor = target.view(1, 999).unwrap();
        queue.copy(&source, 0, &target, 1, 999).unwrap();
        let mut handles: [Box<dyn Send>; 6] = [
            Box::new(device),
            Box::new(pool),
            Box::new(host_pool),
            Box::new(queue),
            Box::new(source),
            Box::new(target),
        ];
        fastrand::Rng::with_seed(seed as u64).shuffle(&mut handles);
        handles.into_iter().for_each(|handle| std::thread::spawn(move || drop(handle)).join().unwrap());
        survivor.mapped(|bytes| assert_bytes(bytes, &noise(seed, 999), seed)).unwrap();
    }
}

#[test]
fn the_last_release_closes_the_device_with_work_in_flight() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    queue.fill(&pool.buffer(3 * MIB), 0, 3 * KIB, &[1, 2, 3]).unwrap();
    queue.mark().unwrap();
    let journal = device.journal.clone();
    drop((device, pool));
    // The journal fails the test unless the device then closes, and frees nothing before its work is over.
    assert_eq!(["submit", "idle"].map(|event| journal.count(LogLevel::Trace, event)), [0, 0]);
}
