//! Collects a device's log, and judges it once the device has closed.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use kestrelfft::LogLevel;

use super::ordering;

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
    messages: Mutex<Vec<(LogLevel, String)>>,
    /// The test races on purpose, so its conflicts have no order to check.
    pub unordered: AtomicBool,
}

impl Journal {
    pub fn lines(&self, wanted: LogLevel) -> Vec<String> {
        let messages = self.messages.lock().unwrap();
        messages.iter().filter(|(level, _)| *level == wanted).map(|(_, line)| line.clone()).collect()
    }

    pub fn count(&self, level: LogLevel, prefix: &str) -> usize {
        self.lines(level).iter().filter(|line| line.starts_with(prefix)).count()
    }

    pub fn write(&self, level: LogLevel, message: &str) {
        self.messages.lock().unwrap().push((level, message.into()));
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let mut warnings = self.lines(LogLevel::Warning);
        warnings.retain(|line| !FALSE_ALARMS.iter().any(|alarm| line.contains(alarm)));
        let warnings = warnings.join("\n");
        if std::thread::panicking() {
            eprintln!("{warnings}");
            return;
        }
        assert!(warnings.is_empty(), "the validation layers reported:\n{warnings}");
        let trace = self.lines(LogLevel::Trace);
        assert!(trace.is_empty() || trace.iter().any(|line| line == "idle"), "the device outlives its last handle");
        if !*self.unordered.get_mut() {
            ordering::check(&trace).unwrap_or_else(|fault| panic!("{fault}"));
        }
    }
}
