//! A thread that polls while batches are held back, since their signal may come from another process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::error::{Result, error};
use crate::threads;
use crate::vulkan::POLLING;

/// Each pause is this part of the time waited so far, which bounds the delay that it adds.
const PAUSES_PER_WAIT: u32 = 32;
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

pub struct Watcher {
    thread: Option<JoinHandle<()>>,
    stopping: Arc<AtomicBool>,
    woken: Arc<AtomicBool>,
}

impl Watcher {
    /// After each `wake`, calls `poll` until it returns false.
    pub fn start(poll: impl Fn() -> bool + Send + 'static) -> Result<Self> {
        let (stopping, woken) = <(Arc<AtomicBool>, Arc<AtomicBool>)>::default();
        let (should_stop, was_woken) = (stopping.clone(), woken.clone());
        let watch = move || {
            let mut since = Instant::now();
            while !should_stop.load(Ordering::Acquire) {
                if was_woken.swap(false, Ordering::AcqRel) {
                    since = Instant::now();
                }
                let is_waiting = threads::contain(|| Ok(poll())).unwrap_or(false);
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
