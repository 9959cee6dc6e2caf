//! The library on an application's device, and an application on the library's.

use std::sync::atomic::Ordering;
use std::time::Duration;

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
    let buffer = queue.upload(&pool, &original).unwrap();
    queue.forward(&plan, &buffer, &buffer).unwrap();
    assert_accurate(&queue.contents(&buffer), &spectrum(&original, 360));
    queue.forward(&plan, &buffer, &buffer).unwrap();
    assert_eq!(device.info().unwrap().hardware_queues, 1);
    let mut kept = Vec::new();
    // Another thread is inside the library, and all handles are live.
    std::thread::scope(|scope| {
        scope.spawn(|| while <Buffer>::new(&pool, 64).map(|buffer| kept.push(buffer)).is_ok() {});
        device.shutdown().unwrap();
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
    assert_eq!(device.info().unwrap().features - Features::MARKS, Features::USABLE);
    assert_fails(
        <Buffer>::with_flags(&device.pool(), 8, BufferFlags::EXPORTABLE),
        Status::Unsupported,
        &["created without"],
    );
    let (queue, original) = (device.queue(), signal(2, 97));
    let buffer = queue.upload(&device.pool(), &original).unwrap();
    queue.forward(&device.plan_1d(1, 97).unwrap(), &buffer, &buffer).unwrap();
    assert_accurate(&queue.contents(&buffer), &spectrum(&original, 97));
}

#[test]
fn features_count_in_the_structs_of_extensions_too() {
    let mut application = Application::new();
    let mut timeline = vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
    let mut core =
        vk::PhysicalDeviceFeatures2::default().features(vk::PhysicalDeviceFeatures::default().shader_float64(true));
    let handle = application.device.handle();
    let mut adopt = |info: &vk::DeviceCreateInfo| {
        application.described(|described| Application::adopt_as(profile::builder(), &described.device(handle, info)))
    };
    let info = vk::DeviceCreateInfo::default().push_next(&mut core).push_next(&mut timeline);
    assert_fails(adopt(&info), Status::Unsupported, &["bufferDeviceAddress"]);
    let device = adopt(&info.push_next(&mut addresses)).unwrap();
    assert!(device.has(Features::F64) && !device.has(Features::F16));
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
        (|native| native.lock_queue = Some(raw::ignore_queue), "unlock_queue"),
    ];
    for (change, word) in changes {
        let outcome = application.described(|described| {
            let mut native = described.to_raw();
            change(&mut native);
            created(|out| call!(kfft_vulkan_adopt(&native, std::ptr::null(), out)))
        });
        assert_fails(outcome, Status::InvalidArgument, &[word]);
    }
    let validating = profile::builder().flags(DeviceFlags::VALIDATE);
    assert_fails(application.adopt_with(validating), Status::InvalidArgument, &["KFFT_DEVICE_VALIDATE"]);
}

#[test]
fn the_applications_own_signal_starts_held_commands_if_the_queue_can_be_locked() {
    let mut application = Application::new();
    let raw = application.semaphore();
    for (value, has_lock) in [(1, true), (2, false)] {
        let device = match has_lock {
            true => application.adopt(),
            false => application.described(|unlocked| Application::adopt_as(profile::builder(), &unlocked)).unwrap(),
        };
        // SAFETY: it is a timeline semaphore that outlives the device.
        let wrapped = unsafe { Semaphore::from_vulkan(&device, raw) }.unwrap();
        assert_eq!(wrapped.vulkan(), Ok(raw));
        let (queue, buffer) = (device.queue(), device.pool().buffer(8));
        if has_lock {
            queue.wait_semaphore(&wrapped, value).and_then(|()| queue.set(&buffer, 1)).unwrap();
            assert_fails(queue.finish_timeout(Duration::from_millis(5)), Status::Timeout, &[]);
        } else {
            assert_fails(queue.wait_semaphore(&wrapped, value), Status::Unsupported, &["lock_queue"]);
        }
        // SAFETY: the value rises, and nothing else signals.
        unsafe { application.device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(raw).value(value)) }
            .unwrap();
        queue.wait_semaphore(&wrapped, value).unwrap();
        assert_eq!(queue.contents(&buffer), [u8::from(has_lock); 8]);
    }
}

#[test]
fn the_callers_own_commands_run_on_the_librarys_device_and_buffers() {
    let device = TestDevice::open();
    let (pool, queue) = (device.pool(), device.queue());
    let _neighbour = pool.buffer(8);
    // An earlier owner's fill is still pending on the memory.
    queue.set(&pool.buffer(16), 0xff).unwrap();
    let buffer = pool.buffer(16);
    let (native, place) = (device.vulkan().unwrap(), buffer.vulkan().unwrap());
    assert_eq!((place.offset, place.bytes), (256, 16));
    // SAFETY: the handles are alive, and the layers check the calls.
    let fill = |queue: vk::Queue| unsafe {
        let lookup = ash::StaticFn { get_instance_proc_addr: native.get_instance_proc_addr };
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
    device.with_vulkan_queue(fill).unwrap();
    assert_eq!(words(&queue.contents(&buffer)), [0, 7, 0, 0]);
}
