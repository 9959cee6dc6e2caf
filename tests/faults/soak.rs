//! A long run, in which nothing may grow once the caches have filled.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::call;
use crate::support::*;

const ROUNDS: u64 = 10;
const PLANS_PER_ROUND: u64 = 1000;
const OPERATIONS_PER_ROUND: u64 = 100_000;

/// Counts what Rust code has allocated, which is the library's part of the heap.
struct Counting;

static OWN_BYTES: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        OWN_BYTES.fetch_add(layout.size(), Ordering::Relaxed);
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        OWN_BYTES.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(Clone, Copy, Debug)]
struct Footprint {
    own_bytes: u64,
    /// With the driver's.
    heap_bytes: u64,
    device_bytes: u64,
    descriptors: usize,
    threads: usize,
}

fn footprint() -> Footprint {
    // SAFETY: it only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo2() };
    Footprint {
        own_bytes: OWN_BYTES.load(Ordering::Relaxed) as u64,
        heap_bytes: (heap.uordblks + heap.hblkhd) as u64,
        device_bytes: held_bytes(),
        descriptors: open_descriptors(),
        threads: std::fs::read_dir("/proc/self/task").unwrap().count(),
    }
}

/// Without the layers or a log, which both grow.
fn plain_device(cache_entries: u32) -> Device {
    let open =
        |desc: &kfft_device_desc, out: &mut _| call!(kfft_device_create(&kfft_device_desc { log: None, ..*desc }, out));
    Device::journalled(kfft_device_desc { cache_entries, ..Default::default() }, open).unwrap()
}

/// Each has a kernel of its own, and most have no table.
fn numbered_plan(device: &Device, number: u64) -> Plan {
    let mut desc = kfft_plan_desc { rank: 1, prepare: KFFT_PREPARE_FORWARD, ..Default::default() };
    desc.shape[0] = 2 + number % 4;
    (desc.signal_strides[0], desc.spectrum_strides[0]) = (1 + (number / 4 % 50) as i64, 1 + (number / 200) as i64);
    device.plan(&desc).unwrap()
}

#[test]
fn plans_that_never_run_leave_nothing_behind() {
    let device = plain_device(2);
    let heap_after = |numbers: std::ops::Range<u64>| {
        numbers.for_each(|number| drop(numbered_plan(&device, number)));
        footprint().heap_bytes
    };
    let (before, after) = (heap_after(0..50), heap_after(50..250));
    assert!(after < before + 10 * MIB, "{before} bytes became {after}");
}

#[test]
#[ignore = "takes minutes; `make test-long` runs it"]
fn a_million_operations_and_ten_thousand_plans_leave_memory_and_descriptors_flat() {
    let device = plain_device(0);
    let (pool, semaphore, mut random) = (device.pool(), device.semaphore(), fastrand::Rng::with_seed(1));
    let kernel = device.kernel(&glsl("layout(binding = 0) buffer B { uint x; }; void main() { x++; }")).unwrap();
    let (mut queues, mut signals) = ([device.queue(), device.queue()], 0);
    let mut buffers = [(); 16].map(|()| pool.buffer(4096));
    let mut round = |number: u64| {
        let plans = (number * PLANS_PER_ROUND..).take(PLANS_PER_ROUND as usize);
        for index in plans {
            let plan = numbered_plan(&device, index);
            for _ in 0..OPERATIONS_PER_ROUND / PLANS_PER_ROUND {
                let (queue, [one, other]) = (&queues[random.usize(..2)], [0, 8].map(|half| half + random.usize(..8)));
                let (source, target) = (&buffers[one], &buffers[other]);
                match random.u32(..100) {
                    0..20 => queue.fft(&plan, KFFT_FORWARD, source, target),
                    20..35 => queue.copy(target, 1, source, 3, 1000),
                    35..50 => queue.fill(target, 0, 999, &[1, 2, 3]),
                    50..60 => queue.write(source, 0, &[1; 100]),
                    60..65 => queue.read(target, 0, 100).map(drop),
                    65..75 => queue.dispatch(&kernel, &[source.bound(0, KFFT_ACCESS_WRITE)], &[], [1; 3]),
                    75..80 => queue.mark().map(drop),
                    80..83 => {
                        signals += 1;
                        queue.await_signal(&semaphore, signals).and_then(|()| semaphore.signal(signals))
                    }
                    83 => pool
                        .buffer_with(4096, KFFT_BUFFER_EXPORTABLE)
                        .and_then(|one| one.export())
                        .and_then(|(shared, _file)| device.import(&shared))
                        .and_then(|one| queue.set(&one, 1)),
                    84 => device.queue_with(Default::default()).map(|new| queues[random.usize(..2)] = new),
                    _ => pool.buffer_with(random.u64(4096..65536), 0).map(|new| buffers[random.usize(..16)] = new),
                }
                .unwrap();
            }
        }
        check(kfft_device_finish(device.raw, KFFT_FOREVER)).unwrap();
        let now = footprint();
        println!("round {number}: {now:?}");
        now
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(&mut round));
    let (first, last) = (rounds[1], rounds[ROUNDS as usize - 1]);
    // One byte for each operation in between would be six times this.
    assert!(last.own_bytes < first.own_bytes + 128 * KIB && last.device_bytes <= first.device_bytes, "{rounds:?}");
    assert!(last.descriptors <= first.descriptors && last.threads <= first.threads, "{rounds:?}");
    // Lavapipe's compiler keeps about 700 bytes of each kernel that is new to its cache.
    assert!(last.heap_bytes < first.heap_bytes + ROUNDS * PLANS_PER_ROUND * KIB, "{rounds:?}");
}
