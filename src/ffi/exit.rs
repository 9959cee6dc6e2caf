//! Keeps the library away from drivers that tear themselves down when the process exits.

use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use super::handles;
use crate::device::Device;
use crate::vulkan::DeviceType;
use crate::{os, process, threads};

/// An exit is never held up for longer, whatever the device is doing.
const PATIENCE: Duration = Duration::from_secs(5);

/// A CPU driver works on threads of this process, and registers exit handlers as late as its latest compilation. Only
/// the destructors of the exiting thread run before all of them.
struct DrainCpuDrivers;

impl Drop for DrainCpuDrivers {
    fn drop(&mut self) {
        let deadline = Instant::now() + PATIENCE;
        let _ = threads::contain(|| {
            let mut devices = handles::devices()?;
            devices.retain(works_on_our_threads);
            if !devices.is_empty() {
                process::shut_out_other_threads();
            }
            for device in &devices {
                await_calls(device, deadline);
                device.engine.drain(deadline);
            }
            Ok(())
        });
    }
}

/// To be called once a driver has opened a device.
pub fn prepare() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| os::at_exit(stop));
    guard_main_thread();
}

// The main thread may leave all the library's calls to others, so it gets its guard when the library is loaded.
os::at_load!(guard_main_thread);

extern "C" fn guard_main_thread() {
    thread_local! {
        static GUARD: DrainCpuDrivers = const { DrainCpuDrivers };
    }
    // Any other thread may end while the process goes on.
    if os::is_main_thread() {
        let _ = GUARD.try_with(|_| ());
    }
}

/// An application may have destroyed its own device by now.
fn works_on_our_threads(device: &Arc<Device>) -> bool {
    device.engine.gpu.properties.device_type == DeviceType::Cpu && !device.engine.gpu.is_adopted()
}

extern "C" fn stop() {
    let Ok(devices) = handles::devices() else { return };
    process::begin_exit();
    // This ends the waits of other threads, and the library's own.
    devices.iter().for_each(|device| device.engine.gpu.latch_loss());
    // A thread that is still compiling would crash as the driver goes.
    let deadline = Instant::now() + PATIENCE;
    for device in &devices {
        await_calls(device, deadline);
        match works_on_our_threads(device) {
            // The guard has done this, unless another thread is the one that exits.
            true => device.engine.drain(deadline),
            false => device.engine.await_submission(deadline),
        }
    }
    std::mem::forget(devices);
}

/// Each call that is under way holds its device, as do its handles and the caller.
fn await_calls(device: &Arc<Device>, deadline: Instant) {
    while Arc::strong_count(device) > handles::count(device) + 1 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}
