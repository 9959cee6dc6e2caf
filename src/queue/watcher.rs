//! The thread that submits batches while the caller is away from the library.
//!
//! It has two jobs. A batch that was left open to gather more commands is submitted when its time is up. A batch that
//! is held for a semaphore is given to the driver when the signal has come. The signal may come from another process,
//! which cannot wake this thread, so it polls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::error::{Result, error};
use crate::threads;

/// A signal that comes this soon is seen without a pause.
const POLLING: Duration = Duration::from_micros(200);
/// Each later pause is this part of the time waited so far, which bounds the delay that it adds.
const PAUSES_PER_WAIT: u32 = 32;
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

/// What is left to do after a poll.
#[derive(Default)]
pub struct Outlook {
    pub is_holding: bool,
    pub due: Option<Instant>,
}

pub struct Watcher {
    thread: Option<JoinHandle<()>>,
    stopping: Arc<AtomicBool>,
    woken: Arc<AtomicBool>,
}

impl Watcher {
    /// After each `wake`, calls `poll` until nothing is left to do.
    pub fn start(poll: impl Fn() -> Outlook + Send + 'static) -> Result<Self> {
        let (stopping, woken) = <(Arc<AtomicBool>, Arc<AtomicBool>)>::default();
        let (should_stop, was_woken) = (stopping.clone(), woken.clone());
        let watch = move || {
            let mut since = Instant::now();
            while !should_stop.load(Ordering::Acquire) {
                if was_woken.swap(false, Ordering::AcqRel) {
                    since = Instant::now();
                }
                let Outlook { is_holding, due } = threads::contain(|| Ok(poll())).unwrap_or_default();
                let for_signal = is_holding.then(|| match since.elapsed() {
                    waited if waited < POLLING => Duration::ZERO,
                    waited => (waited / PAUSES_PER_WAIT).min(LONGEST_PAUSE),
                });
                let until_due = due.map(|due| due.saturating_duration_since(Instant::now()));
                match for_signal.into_iter().chain(until_due).min() {
                    None => thread::park(),
                    Some(Duration::ZERO) => thread::yield_now(),
                    Some(pause) => thread::park_timeout(pause),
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
