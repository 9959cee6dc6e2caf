//! Running library code on a thread: panics caught in silence, and short-lived parallel work.

use std::cell::{Cell, OnceCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Once};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use crate::error::{Error, Kind, Result, error};
use crate::os::in_default_environment;

/// How often a waiting call asks whether it is interrupted.
pub const INTERRUPT_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
    /// Set on a helper: whether the call that it works for was interrupted.
    static INTERRUPTED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Runs `work` in the default floating-point environment, turning a panic into an error without printing it.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    // A statically linked Rust program shares the hook, so its own panics still go to the previous one.
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CONTAINED.get() {
                previous(info);
            }
        }));
    });
    let outer = CONTAINED.replace(true);
    let outcome = in_default_environment(|| panic::catch_unwind(AssertUnwindSafe(work)));
    CONTAINED.set(outer);
    outcome.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(error!(Internal, "a fault in KestrelFFT, please report it: {}", text.unwrap_or("no details")))
    })
}

pub fn cores() -> usize {
    // Finding out reads several files.
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Fails if the call that this thread works for should give up. Only the caller's own thread may `ask`.
pub fn ensure_uninterrupted(ask: impl FnOnce() -> bool) -> Result<()> {
    // The storage is already gone when a thread's destructors call in.
    let told = INTERRUPTED.try_with(|flag| flag.get().map(|flag| flag.load(Ordering::Relaxed)));
    if told.ok().flatten().unwrap_or_else(ask) { Err(interruption()) } else { Ok(()) }
}

fn interruption() -> Error {
    error!(Interrupted, "the interrupt callback ended the wait; work that was accepted goes on")
}

/// Maps `items` in order on up to one thread per core. The caller takes part, so a refused spawn only costs time.
pub fn map_parallel<I: Send, T: Send>(items: Vec<I>, work: impl Fn(I) -> Result<T> + Sync) -> Result<Vec<T>> {
    map_interruptibly(items, || false, work)
}

/// As `map_parallel`, for work that waits. An interruption of the caller's thread passes on to its helpers, and that
/// thread goes on asking for one while it waits for them.
pub fn map_interruptibly<I: Send, T: Send>(
    items: Vec<I>,
    ask: impl Fn() -> bool,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if items.len() <= 1 {
        return items.into_iter().map(work).collect();
    }
    let helpers = cores().min(items.len()) - 1;
    let waiting = Mutex::new(items.into_iter().enumerate());
    let (finished, interrupted) = (Mutex::new(Vec::new()), Arc::new(AtomicBool::new(false)));
    let next = || waiting.lock().next();
    let drain = || {
        while let Some((position, item)) = next() {
            let outcome = contain(|| work(item));
            let is_interruption = outcome.as_ref().is_err_and(|failure| failure.kind == Kind::Interrupted);
            interrupted.fetch_or(is_interruption, Ordering::Relaxed);
            finished.lock().push((position, outcome));
        }
    };
    thread::scope(|scope| {
        // Nothing is sent: the channel closes with the last helper.
        let (presence, departures) = mpsc::channel::<()>();
        for presence in std::iter::repeat_n(presence, helpers) {
            let help = || {
                let _presence = presence;
                INTERRUPTED.with(|flag| _ = flag.set(interrupted.clone()));
                drain();
            };
            // Shader compilers recurse deeply on straight-line code.
            let _ = thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, help);
        }
        drain();
        while departures.recv_timeout(INTERRUPT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if !interrupted.load(Ordering::Relaxed) && ensure_uninterrupted(&ask).is_err() {
                interrupted.store(true, Ordering::Relaxed);
            }
        }
    });
    if interrupted.load(Ordering::Relaxed) {
        return Err(interruption());
    }
    let mut finished = finished.into_inner();
    finished.sort_by_key(|(position, _)| *position);
    finished.into_iter().map(|(_, outcome)| outcome).collect()
}
