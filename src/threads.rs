//! Running library code on a thread: panics caught in silence, and short-lived parallel work.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{LazyLock, Once};
use std::thread;

use parking_lot::Mutex;

use crate::error::{Result, error};

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, turning a panic into an error without printing it.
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
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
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

/// Maps `items` in order on up to one thread per core. The caller takes part, so a refused spawn only costs time.
pub fn map_parallel<I: Send, T: Send>(items: Vec<I>, work: impl Fn(I) -> Result<T> + Sync) -> Result<Vec<T>> {
    if items.len() <= 1 {
        return items.into_iter().map(work).collect();
    }
    let helpers = cores().min(items.len()) - 1;
    let waiting = Mutex::new(items.into_iter().enumerate());
    let finished = Mutex::new(Vec::new());
    let next = || waiting.lock().next();
    let drain = || {
        while let Some((position, item)) = next() {
            let outcome = contain(|| work(item));
            finished.lock().push((position, outcome));
        }
    };
    thread::scope(|scope| {
        for _ in 0..helpers {
            // Shader compilers recurse deeply on straight-line code.
            let _ = thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, drain);
        }
        drain();
    });
    let mut finished = finished.into_inner();
    finished.sort_by_key(|(position, _)| *position);
    finished.into_iter().map(|(_, outcome)| outcome).collect()
}
