//! Spreading work over the cores.

use std::ops::Range;
use std::sync::LazyLock;
use std::thread;

use parking_lot::Mutex;

/// Elements per task: enough work to pay for a thread.
pub const GRAIN: usize = 1 << 16;

/// How many threads can run at once.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Maps the items on up to `threads` threads, the caller's included, and keeps their order.
pub fn map_on<T: Send, R: Send>(
    threads: usize,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items = Vec::from_iter(items);
    let threads = threads.min(items.len());
    let waiting = Mutex::new(items.into_iter().enumerate());
    let drain = || Vec::from_iter(std::iter::from_fn(|| waiting.lock().next()).map(|(at, item)| (at, work(item))));
    let mut results = thread::scope(|scope| {
        let others = Vec::from_iter((1..threads).map(|_| scope.spawn(drain)));
        let mut results = drain();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Maps the items on all cores, and keeps their order.
pub fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    map_on(cores(), items, work)
}

/// Cuts `0..count` into pieces of at most `size`.
pub fn pieces(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(size).map(move |start| start..count.min(start + size))
}
