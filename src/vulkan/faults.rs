//! Makes chosen Vulkan calls fail, process-wide. Compiled into test builds only.

use std::sync::atomic::AtomicBool;

use ash::vk;
use parking_lot::Mutex;

struct Fault {
    only: Option<String>,
    skip: u64,
    count: u64,
    code: vk::Result,
    injected: u64,
}

static FAULT: Mutex<Option<Fault>> = Mutex::new(None);

/// While it is set, no work is seen to finish.
pub static STALLED: AtomicBool = AtomicBool::new(false);

/// Lets `skip` calls (of the function `only`, or of any) pass, then fails `count` of them with the `VkResult` `code`.
/// Returns how many faults the previous setting injected.
pub fn arm(only: Option<&str>, skip: u64, count: u64, code: i32) -> u64 {
    let fault = Fault { only: only.map(str::to_owned), skip, count, code: vk::Result::from_raw(code), injected: 0 };
    FAULT.lock().replace(fault).map_or(0, |previous| previous.injected)
}

pub(super) fn next(name: &str) -> Option<vk::Result> {
    let mut armed = FAULT.lock();
    let fault = armed.as_mut().filter(|fault| fault.only.as_ref().is_none_or(|only| only == name))?;
    if fault.skip > 0 {
        fault.skip -= 1;
        return None;
    }
    (fault.injected < fault.count).then(|| {
        fault.injected += 1;
        fault.code
    })
}
