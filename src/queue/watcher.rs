//! A thread that polls while batches are held back, since their signal may come from another process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::RwLock;

use crate::error::{Result, error};
use crate::vulkan::POLLING;
use crate::{process, threads};

/// Each pause is this part of the time waited so far, which bounds the delay that it adds.
const PAUSES_PER_WAIT: u32 = 32;
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

/// Taken for good when the process exits, before drivers are torn down.
static RUNNING: RwLock<()> = RwLock::new(());

pub struct Watcher {
    thread: Option<JoinHandle<()>>,
    stopping: Arc<AtomicBool>,
    woken: Arc<AtomicBool>,
}

impl Watcher {
    /// After each `wake`, calls `poll` until it returns false.
    pub fn start(poll: impl Fn() -> bool + Send + 'static) -> Result<Self> {
        static AT_EXIT: Once = Once::new();
        AT_EXIT.call_once(|| process::at_exit(halt_all));
        let (stopping, woken) = <(Arc<AtomicBool>, Arc<AtomicBool>)>::default();
        let (should_stop, was_woken) = (stopping.clone(), woken.clone());
        let watch = move || {
            let mut since = Instant::now();
            while !should_stop.load(Ordering::Acquire) {
                if was_woken.swap(false, Ordering::AcqRel) {
                    since = Instant::now();
                }
                let running = RUNNING.read();
                let is_waiting = threads::contain(|| Ok(poll())).unwrap_or(false);
                drop(running);
                match since.elapsed() {
                    _ if !is_waiting => thread::park(),
                    waited if waited < POLLING => thread::yield_now(),
                    waited => thread::park_timeout((waited / PAUSES_PER_WAIT).min(LONGEST_PAUSE)),
                }
            }
        };
        let thread = thread::Builder::new().name("kfft-watcher".into()).spawn(watch);
        let thread = thread.map_err(|cause| error!(OutOfHostMemory, "a thread could not be started: {cause}"))?;
        Ok(Self { thread: Some(thread), stopping, woken })
    }

    pub fn wake(&self) {
        self.woken.store(true, Ordering::Release);
        self.thread.iter().for_each(|thread| thread.thread().unpark());
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Release);
        self.wake();
        self.thread.take().map(JoinHandle::join);
    }
}

extern "C" fn halt_all() {
    // A forked child inherits the lock without the thread that held it.
    std::mem::forget(RUNNING.try_write_for(Duration::from_millis(200)));
}
