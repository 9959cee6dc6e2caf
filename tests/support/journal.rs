//! Collects a device's log, and judges it once the device has closed.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use super::{KFFT_LOG_TRACE, KFFT_LOG_WARNING, ordering, text};

/// Parts of the layers' messages that tell of no fault.
const FALSE_ALARMS: [&str; 2] = [
    // Vulkan lets a larger allocation be tried, and NVIDIA's driver grants it.
    "is larger than maxMemoryAllocationSize",
    // Once the host has seen a batch finish, so has what that batch waited for on other hardware queues. The layers
    // (1.4.341, at least) do not follow that chain. The check of the trace does, and covers all hazards between queues.
    "_RACING_",
];

#[derive(Default)]
pub struct Journal {
    messages: Mutex<Vec<(i32, String)>>,
    /// The test races on purpose, so its conflicts have no order to check.
    pub unordered: AtomicBool,
    pub lost_handles: AtomicBool,
}

impl Journal {
    pub fn lines(&self, wanted: i32) -> Vec<String> {
        let messages = self.messages.lock().unwrap();
        messages.iter().filter(|(level, _)| *level == wanted).map(|(_, line)| line.clone()).collect()
    }

    /// `user` points to a live journal.
    pub unsafe extern "C" fn receive(user: *mut c_void, level: i32, message: *const c_char) {
        // SAFETY: every handle of the device holds its journal.
        let journal = unsafe { &*user.cast::<Self>() };
        journal.messages.lock().unwrap().push((level, text(message)));
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let mut warnings = self.lines(KFFT_LOG_WARNING);
        warnings.retain(|line| !FALSE_ALARMS.iter().any(|alarm| line.contains(alarm)));
        let warnings = warnings.join("\n");
        if std::thread::panicking() {
            eprintln!("{warnings}");
            return;
        }
        assert!(warnings.is_empty(), "the validation layers reported:\n{warnings}");
        let trace = self.lines(KFFT_LOG_TRACE);
        assert!(trace.is_empty() || trace.iter().any(|line| line == "idle"), "the device outlives its last handle");
        if !*self.unordered.get_mut() {
            ordering::check(&trace).unwrap_or_else(|fault| panic!("{fault}"));
        }
    }
}
