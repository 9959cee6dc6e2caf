//! Owners release their handles exactly once, in any order, on any thread.

use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::support::*;

#[test]
fn every_type_can_be_sent_and_shared() {
    fn is_plain<T: Send + Sync + std::fmt::Debug>() {}
    fn is_owner<T: Send + Sync + std::fmt::Debug + UnwindSafe + RefUnwindSafe + 'static>() {}
    is_owner::<(Device, Pool, Buffer<f32>, Queue, Plan, Kernel, Semaphore, Execution)>();
    is_plain::<(DeviceBuilder, PoolBuilder, QueueBuilder, PlanBuilder, KernelBuilder, Arguments, Dispatch)>();
    is_plain::<(DeviceInfo, VulkanApplication, VulkanDevice, VulkanBuffer, SharedMemory, Ticket, Mark)>();

    let failure = TestDevice::open().plan_1d(1, 0).unwrap_err();
    let boxed: Box<dyn std::error::Error + Send + Sync> = failure.clone().into();
    assert_eq!((boxed.to_string().as_str(), failure.status()), (failure.sentence(), Status::InvalidArgument));
}

#[test]
fn a_drop_releases_the_handle_and_whichever_comes_last_closes_the_device() {
    type Release = fn(*mut ()) -> kfft_status;
    let code = glsl("void main() {}");
    for last in 0..8 {
        let device = TestDevice::open();
        let (pool, queue, plan) = (device.pool(), device.queue(), device.plan_1d(1, 8).unwrap());
        let (buffer, kernel, semaphore) = (pool.buffer(64), device.kernel(&code).unwrap(), device.semaphore());
        let execution = Execution::new(&plan, Operation::Forward, &Arguments::new(&buffer, &buffer)).unwrap();
        queue.forward(&plan, &buffer, &buffer).unwrap();
        let journal = device.journal.clone();
        macro_rules! owners {
            ($($owner:ident: $release:ident),*) => {
                [$((
                    $owner.as_raw().cast::<()>(),
                    (|raw| $release(raw.cast())) as Release,
                    Box::new($owner) as Box<dyn Send>,
                )),*]
            };
        }
        let mut owners = owners!(
            device: kfft_device_release, pool: kfft_pool_release, queue: kfft_queue_release, plan: kfft_plan_release,
            buffer: kfft_buffer_release, kernel: kfft_kernel_release, semaphore: kfft_semaphore_release,
            execution: kfft_execution_release
        );
        owners.rotate_left(last);
        for (raw, release, owner) in owners {
            assert_eq!(journal.count(LogLevel::Trace, "idle"), 0);
            std::thread::spawn(move || drop(owner)).join().unwrap();
            assert_eq!(release(raw), KFFT_ERROR_INVALID_HANDLE);
        }
        assert_eq!(journal.count(LogLevel::Trace, "idle"), 1);
    }
}

#[test]
fn a_handle_passes_to_c_and_back() {
    // A journal would be leaked, and so never judged.
    take_turn();
    let device = &profile::builder().open().unwrap();
    let (pool, queue) = (device.pool(), device.queue());
    let raw = queue.upload(&pool, &[1_u16, 2, 3]).unwrap().into_raw();
    // SAFETY: each handle has just left its only owner.
    let (buffer, plan, ragged) = unsafe {
        let ragged = Buffer::<u32>::from_raw(pool.buffer(6).into_raw());
        (Buffer::<u16>::from_raw(raw).unwrap(), Plan::from_raw(device.plan_1d(1, 1).unwrap().into_raw()), ragged)
    };
    assert_eq!(queue.read_to_vec(&buffer).unwrap(), [1, 2, 3]);
    assert_fails(ragged, Status::InvalidArgument, &["6 bytes"]);
    drop(buffer);
    assert_eq!(pool.stats().unwrap().used_bytes, 0);
    // Nothing is known of the types of a plan from C.
    let words = queue.upload(&pool, &[0_u32; 2]).unwrap();
    queue.forward(&plan, &words, &words).unwrap();
}

#[test]
fn after_a_shutdown_every_owner_is_refused_and_can_still_be_dropped() {
    let (device, next) = (TestDevice::open(), TestDevice::open());
    let (pool, queue, plan) = (device.pool(), device.queue(), device.plan_1d(1, 8).unwrap());
    let buffer = pool.buffer(64);
    device.shutdown().unwrap();
    // These take the places of the others in the table of handles.
    let (new_queue, new_buffers) = (next.queue(), [(); 4].map(|()| next.pool().buffer(8)));
    for outcome in [
        device.shutdown(),
        pool.trim(0),
        buffer.mapped(|_| ()),
        queue.forward(&plan, &buffer, &buffer),
        plan.describe(Operation::Forward).map(drop),
    ] {
        assert_fails(outcome, Status::InvalidHandle, &["released"]);
    }
    drop((device, pool, queue, plan, buffer));
    new_buffers.iter().for_each(|buffer| assert_eq!(new_queue.contents(buffer), [0; 8]));
}
