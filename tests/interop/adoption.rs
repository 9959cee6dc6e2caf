//! The library on an application's device, and an application on the library's.

use std::ffi::c_void;
use std::sync::atomic::Ordering;

use ash::vk;

use crate::call;
use crate::support::signals::*;
use crate::support::*;

#[test]
fn an_adopted_device_locks_the_queue_and_leaves_nothing_after_its_shutdown() {
    let mut application = Application::new();
    let device = application.adopt();
    let (queue, pool, plan, original) =
        (device.queue(), device.pool(), device.plan_1d(2, 360).unwrap(), signal(1, 720));
    let buffer = queue.upload(&pool, &original);
    queue.fft(&plan, KFFT_FORWARD, &buffer, &buffer).unwrap();
    assert_accurate(&queue.contents(&buffer), &spectrum(&original, 360));
    queue.fft(&plan, KFFT_FORWARD, &buffer, &buffer).unwrap();
    assert_eq!(device.info().hardware_queues, 1);
    // Another thread is inside the library, and all handles are live.
    std::thread::scope(|scope| {
        scope.spawn(|| while pool.buffer_with(64, 0).map(std::mem::forget).is_ok() {});
        device.shut_down();
    });
    assert_eq!(application.observed.locks.load(Ordering::Relaxed), device.traced("submit"));
    drop(application);
}

#[test]
fn only_what_the_application_enabled_is_used() {
    let mut application = Application::without(|features| {
        (features.core, features.v11, features.extensions) = Default::default();
        features.v12 =
            vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true).buffer_device_address(true);
    });
    let device = application.adopt();
    assert_eq!(device.info().features & !KFFT_FEATURE_MARKS, KFFT_FEATURE_USABLE);
    assert_fails(device.pool().buffer_with(8, KFFT_BUFFER_EXPORTABLE), KFFT_ERROR_UNSUPPORTED, &["created without"]);
    let (queue, original) = (device.queue(), signal(2, 97));
    let buffer = queue.upload(&device.pool(), &original);
    queue.fft(&device.plan_1d(1, 97).unwrap(), KFFT_FORWARD, &buffer, &buffer).unwrap();
    assert_accurate(&queue.contents(&buffer), &spectrum(&original, 97));
}

#[test]
fn features_count_in_the_structs_of_extensions_too() {
    let mut application = Application::new();
    let mut timeline = vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let mut core =
        vk::PhysicalDeviceFeatures2::default().features(vk::PhysicalDeviceFeatures::default().shader_float64(true));
    let mut adopt = |info: &vk::DeviceCreateInfo| {
        application.adopt_with(Default::default(), |native| native.create_info = std::ptr::from_ref(info).cast())
    };
    let info = vk::DeviceCreateInfo::default().push_next(&mut core).push_next(&mut timeline);
    assert_fails(adopt(&info), KFFT_ERROR_UNSUPPORTED, &["bufferDeviceAddress"]);
    let device = adopt(&info.push_next(&mut addresses)).unwrap();
    assert!(device.has(KFFT_FEATURE_F64) && !device.has(KFFT_FEATURE_F16));
}

#[test]
fn a_wrong_description_is_refused() {
    type Change = fn(&mut kfft_vulkan_device);
    let mut application = Application::new();
    let changes: [(Change, &str); 7] = [
        (|native| native.instance = vk::Instance::null(), "instance"),
        (|native| native.physical_device = vk::Handle::from_raw(64), "physical_device"),
        (|native| native.device = vk::Device::null(), "device"),
        (|native| native.queue = vk::Queue::null(), "queue"),
        (|native| native.queue_family = 99, "queue_family is 99"),
        (|native| native.create_info = std::ptr::null(), "create_info"),
        (|native| native.unlock_queue = None, "unlock_queue"),
    ];
    for (change, word) in changes {
        assert_fails(application.adopt_with(Default::default(), change), KFFT_ERROR_INVALID_ARGUMENT, &[word]);
    }
    let validating = kfft_device_desc { flags: KFFT_DEVICE_VALIDATE, ..Default::default() };
    assert_fails(application.adopt_with(validating, |_| ()), KFFT_ERROR_INVALID_ARGUMENT, &["KFFT_DEVICE_VALIDATE"]);
}

#[test]
fn the_applications_own_signal_starts_held_commands_if_the_queue_can_be_locked() {
    let mut application = Application::new();
    let raw = application.semaphore();
    for (value, has_lock) in [(1, true), (2, false)] {
        let unlocked = |native: &mut kfft_vulkan_device| (native.lock_queue, native.unlock_queue) = (None, None);
        let device =
            if has_lock { application.adopt() } else { application.adopt_with(Default::default(), unlocked).unwrap() };
        let wrapped = device
            .child(kfft_semaphore_release, |out| call!(kfft_vulkan_wrap_semaphore(device.raw, raw, out)))
            .unwrap();
        assert_eq!(returned(|native| call!(kfft_vulkan_get_semaphore(wrapped.raw, native))), Ok(raw));
        let (queue, buffer) = (device.queue(), device.pool().buffer(8));
        if has_lock {
            queue.await_signal(&wrapped, value).and_then(|()| queue.set(&buffer, 1)).unwrap();
            assert_fails(queue.finish_within(5_000_000), KFFT_ERROR_TIMEOUT, &[]);
        } else {
            assert_fails(queue.await_signal(&wrapped, value), KFFT_ERROR_UNSUPPORTED, &["lock_queue"]);
        }
        // SAFETY: the value rises, and nothing else signals.
        unsafe { application.device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(raw).value(value)) }
            .unwrap();
        queue.await_signal(&wrapped, value).unwrap();
        assert_eq!(queue.contents(&buffer), [u8::from(has_lock); 8]);
    }
}

#[test]
fn the_callers_own_commands_run_on_the_librarys_device_and_buffers() {
    unsafe extern "C" fn submit(work: *mut c_void, queue: vk::Queue) {
        // SAFETY: the test passes a pointer to such a closure.
        (unsafe { *work.cast::<&dyn Fn(vk::Queue)>() })(queue);
    }
    let device = Device::open();
    let (pool, queue) = (device.pool(), device.queue());
    let _neighbour = pool.buffer(8);
    // An earlier owner's fill is still pending on the memory.
    queue.set(&pool.buffer(16), 0xff).unwrap();
    let buffer = pool.buffer(16);
    let native: kfft_vulkan_device = returned(|native| call!(kfft_vulkan_get_device(device.raw, native))).unwrap();
    let place: kfft_vulkan_buffer = returned(|place| call!(kfft_vulkan_get_buffer(buffer.raw, place))).unwrap();
    assert_eq!((place.offset, place.bytes), (256, 16));
    // SAFETY: the handles are alive, and the layers check the calls.
    let fill = |queue: vk::Queue| unsafe {
        let lookup = ash::StaticFn { get_instance_proc_addr: native.get_instance_proc_addr.unwrap() };
        let raw = ash::Device::load(ash::Instance::load(&lookup, native.instance).fp_v1_0(), native.device);
        let pool = raw
            .create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(native.queue_family), None)
            .unwrap();
        let commands = raw
            .allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
            )
            .unwrap();
        raw.begin_command_buffer(commands[0], &Default::default()).unwrap();
        raw.cmd_fill_buffer(commands[0], place.buffer, place.offset + 4, 4, 7);
        raw.end_command_buffer(commands[0]).unwrap();
        raw.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null()).unwrap();
        raw.queue_wait_idle(queue).unwrap();
        raw.destroy_command_pool(pool, None);
    };
    let mut work: &dyn Fn(vk::Queue) = &fill;
    call!(kfft_vulkan_use_queue(device.raw, Some(submit), (&raw mut work).cast())).unwrap();
    assert_eq!(words(&queue.contents(&buffer)), [0, 7, 0, 0]);
}
