//! Collects a device's log, and judges it once the device has closed.

use std::collections::HashSet;
use std::ffi::{c_char, c_void};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::thread::ThreadId;

use super::{KFFT_LOG_TRACE, KFFT_LOG_WARNING, ordering, text};

#[derive(Default)]
pub struct Journal {
    messages: Mutex<Vec<(i32, String)>>,
    /// Those that have submitted work, or seen it finish.
    threads: Mutex<HashSet<ThreadId>>,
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
        let line = text(message);
        if line.starts_with("submit ") || line.starts_with("reached ") {
            journal.threads.lock().unwrap().insert(std::thread::current().id());
        }
        journal.messages.lock().unwrap().push((level, line));
    }

    fn faults(&self) -> Vec<String> {
        // Vulkan lets a larger allocation be tried, and NVIDIA's driver grants it.
        let is_advice = |line: &str| line.contains("is larger than maxMemoryAllocationSize");
        // The layers (1.4.341, at least) can miss that one thread saw work finish while another was submitting, and
        // then report a hazard between hardware queues. The check of the trace covers those.
        let is_threaded = self.threads.lock().unwrap().len() > 1;
        let is_doubtful = |line: &str| is_threaded && line.contains("_RACING_");
        self.lines(KFFT_LOG_WARNING).into_iter().filter(|line| !is_advice(line) && !is_doubtful(line)).collect()
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let warnings = self.faults().join("\n");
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
