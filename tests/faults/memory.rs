//! Exhausted memory and failed mappings: each has its own status, changes nothing, and can be survived.

use ash::vk;

use crate::driver::{ALWAYS, Driver};
use crate::support::*;

const ALLOCATE: &str = "vkAllocateMemory";
const FULL: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;

#[test]
fn each_cause_has_its_own_status_and_the_pool_recovers() {
    let driver = Driver::take();
    let device = TestDevice::open();
    for (pool, code, status) in [
        (device.pool(), FULL, Status::OutOfDeviceMemory),
        (device.pool(), vk::Result::ERROR_OUT_OF_HOST_MEMORY, Status::OutOfHostMemory),
        (device.host_pool(), FULL, Status::OutOfHostMemory),
        (device.host_pool(), vk::Result::ERROR_MEMORY_MAP_FAILED, Status::MapFailed),
    ] {
        driver.failing(ALLOCATE, ALWAYS, code, || {
            assert_fails(<Buffer>::new(&pool, 1000), status, &[]);
            assert_fails(<Buffer>::with_flags(&pool, 1000, BufferFlags::DEDICATED), status, &[]);
            assert_fails(pool.reserve(1000), status, &[]);
        });
        assert_eq!(pool.stats().unwrap(), PoolStats::default());
        assert_eq!(device.queue().contents(&pool.buffer(1000)), [0; 1000]);
    }
}

#[test]
fn a_pool_tries_the_exact_size_when_a_whole_slab_is_refused() {
    let driver = Driver::take();
    let device = TestDevice::open();
    let pool = device.pool();
    let buffer = driver.failing(ALLOCATE, 1, FULL, || pool.buffer(1000));
    assert_eq!(pool.stats().unwrap().reserved_bytes, buffer.info().unwrap().capacity);
}

#[test]
fn a_pool_gives_up_its_own_slabs_and_then_whatever_work_still_holds() {
    let driver = Driver::take();
    // The first attempt asks twice: with room to grow, and for the exact size.
    for (refusals, freed) in [(2, 1), (3, 2)] {
        let device = TestDevice::open();
        let (pool, queue, other_queue) = (device.pool(), device.queue(), device.queue());
        queue.touch(&pool.buffer(4 * MIB));
        // Only this command keeps the memory of a pool that is already released.
        other_queue.touch(&device.pool().buffer(4 * MIB));
        let _larger = driver.failing(ALLOCATE, refusals, FULL, || pool.buffer(8 * MIB));
        assert_eq!((pool.stats().unwrap().reserved_bytes, device.traced("host free")), (8 * MIB, freed));
    }
}

#[test]
fn a_command_without_staging_scratch_or_a_command_buffer_changes_nothing() {
    let driver = Driver::take();
    let device = TestDevice::with_flags(DeviceFlags::FORCE_STAGING);
    let (pool, queue) = (device.pool(), device.queue());
    let (zeros, lease) =
        (pool.buffer(9 * MIB), <Buffer>::with_flags(&pool, 9 * MIB, BufferFlags::UNINITIALIZED).unwrap());
    let refused = |function: &str, status: Status, command: &dyn Fn() -> Result<()>| {
        assert_fails(driver.failing(function, ALWAYS, FULL, command), status, &[]);
        assert_eq!((queue.held(), queue.load().unwrap().staged_bytes, device.traced("op")), ((0, 0), 0, 0));
    };
    let (host, on_device) = (Status::OutOfHostMemory, Status::OutOfDeviceMemory);
    refused(ALLOCATE, host, &|| queue.write(&lease, 0, &[1; 8]));
    refused(ALLOCATE, host, &|| queue.write(&lease, 0, &vec![1; 9 * MIB]));
    refused(ALLOCATE, host, &|| queue.fetch(&zeros, 0, 8).map(drop));
    refused(ALLOCATE, on_device, &|| queue.copy(&zeros, 0, &zeros, 1, 8));
    refused(ALLOCATE, on_device, &|| queue.fill_from(&zeros, 0, 4, &lease, 0, 8));
    refused("vkCreateComputePipelines", on_device, &|| queue.copy(&zeros, 0, &lease, 0, 64));
    refused("vkCreateCommandPool", on_device, &|| queue.copy(&zeros, 0, &lease, 0, 64));
    refused("vkBeginCommandBuffer", on_device, &|| queue.write(&lease, 0, &[1; 8]));
    refused("vkCreateQueryPool", on_device, &|| queue.mark().map(drop));
    assert_fails(queue.fetch(&lease, 0, 1), Status::Uninitialized, &[]);
    assert_eq!(queue.fetch(&zeros, 0, 64).unwrap(), [0; 64]);
}

#[test]
fn accepted_commands_survive_a_submission_that_runs_out_of_memory() {
    let driver = Driver::take();
    let device = TestDevice::open();
    let (buffer, queue, other) = (device.pool().buffer(8), device.queue(), device.queue());
    queue.set(&buffer, 1).unwrap();
    driver.failing("vkQueueSubmit", ALWAYS, FULL, || {
        for outcome in [queue.finish(), queue.fill(&buffer, 0, 4, &[2]), other.fill(&buffer, 4, 4, &[3])] {
            assert_fails(outcome, Status::OutOfDeviceMemory, &["vkQueueSubmit"]);
        }
        assert_eq!((queue.held(), other.held()), ((1, 8), (0, 0)));
        drop(queue);
    });
    assert_eq!(other.contents(&buffer), [1; 8]);
}

#[test]
fn a_long_command_is_whole_although_memory_runs_out_between_its_submissions() {
    let driver = Driver::take();
    for (function, skip) in [("vkQueueSubmit", 0), ("vkEndCommandBuffer", 0), ("vkAllocateCommandBuffers", 1)] {
        let device = TestDevice::open();
        let (buffer, queue) = (device.host_pool().buffer(256 * MIB), device.queue());
        inject_faults(Some(function), skip, 1, FULL.as_raw());
        queue.set(&buffer, 7).unwrap();
        assert_eq!(inject_faults(None, 0, 0, 0), 1, "{function}");
        assert!(buffer.mapped(|bytes| bytes.iter().all(|&byte| byte == 7)).unwrap(), "{function}");
    }
    drop(driver);
}

#[test]
fn large_tables_of_released_plans_go_when_memory_runs_out() {
    let driver = Driver::take();
    let device = TestDevice::open();
    drop(Plan::builder(Kind::Complex, Precision::F64, &[6_000_011]).prepare(Prepare::FORWARD).build(&device).unwrap());
    assert!(held_bytes() > 256 * MIB as u64);
    let _buffer = driver.failing(ALLOCATE, 2, FULL, || device.pool().buffer(8 * MIB));
    assert!(held_bytes() < 256 * MIB as u64);
}

#[test]
fn memory_goes_back_with_its_work_however_many_other_queues_are_held() {
    let _driver = Driver::take();
    let device = TestDevice::open();
    let (semaphore, held) = (device.semaphore(), Vec::from_iter((0..100).map(|_| device.queue())));
    let (theirs, before) = (device.capped_pool(100 * 256), held_bytes());
    for queue in &held {
        queue.wait_semaphore(&semaphore, 1).unwrap();
        queue.touch(&theirs.buffer(256));
    }
    let pool = Pool::builder().retention(0).build(&device).unwrap();
    for queue in [0; 8].map(|_| device.queue()).iter() {
        queue.set(&pool.buffer(4 * MIB), 1).and_then(|()| queue.finish()).unwrap();
        assert_eq!(held_bytes(), before + 100 * 256);
    }
    semaphore.signal(1).and_then(|()| device.finish()).unwrap();
    let _all_again = Vec::from_iter((0..100).map(|_| theirs.buffer(256)));
}
