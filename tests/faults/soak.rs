//! A long run, in which nothing may grow once the caches have filled.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

const ROUNDS: usize = 10;
const PLANS_PER_ROUND: usize = 1000;
const OPERATIONS_PER_ROUND: usize = 100_000;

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
    own_bytes: usize,
    /// With the driver's.
    heap_bytes: usize,
    device_bytes: u64,
    descriptors: usize,
    threads: usize,
}

fn footprint() -> Footprint {
    // SAFETY: it only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo2() };
    Footprint {
        own_bytes: OWN_BYTES.load(Ordering::Relaxed),
        heap_bytes: heap.uordblks + heap.hblkhd,
        device_bytes: held_bytes(),
        descriptors: open_descriptors(),
        threads: std::fs::read_dir("/proc/self/task").unwrap().count(),
    }
}

/// Without the layers or a log, which both grow.
fn plain_device(cache_entries: u32) -> Device {
    take_turn();
    profile::builder().cache_entries(cache_entries).open().unwrap()
}

/// Each has a kernel of its own, and most have no table.
fn numbered_plan(device: &Device, number: usize) -> Plan {
    let builder = Plan::builder(Kind::Complex, Precision::F32, &[2 + number % 4]).prepare(Prepare::FORWARD);
    let [signal, spectrum] = [number / 4 % 50, number / 200].map(|step| [1 + step as isize]);
    builder.signal_strides(&signal).spectrum_strides(&spectrum).build(device).unwrap()
}

#[test]
fn plans_that_never_run_leave_nothing_behind() {
    let device = &plain_device(2);
    let heap_after = |numbers: std::ops::Range<usize>| {
        numbers.for_each(|number| drop(numbered_plan(device, number)));
        footprint().heap_bytes
    };
    let (before, after) = (heap_after(0..50), heap_after(50..250));
    assert!(after < before + 10 * MIB, "{before} bytes became {after}");
}

#[test]
#[ignore = "takes minutes; `make test-long` runs it"]
fn a_million_operations_and_ten_thousand_plans_leave_memory_and_descriptors_flat() {
    let device = &plain_device(0);
    let (pool, semaphore, mut random) = (device.pool(), device.semaphore(), fastrand::Rng::with_seed(1));
    let kernel = device.kernel(&glsl("layout(binding = 0) buffer B { uint x; }; void main() { x++; }")).unwrap();
    let (mut queues, mut signals) = ([device.queue(), device.queue()], 0);
    let mut buffers = [(); 16].map(|()| pool.buffer(4096));
    let mut round = |number: usize| {
        let plans = (number * PLANS_PER_ROUND..).take(PLANS_PER_ROUND);
        for index in plans {
            let plan = numbered_plan(device, index);
            for _ in 0..OPERATIONS_PER_ROUND / PLANS_PER_ROUND {
                let (queue, [one, other]) = (&queues[random.usize(..2)], [0, 8].map(|half| half + random.usize(..8)));
                let (source, target) = (&buffers[one], &buffers[other]);
                match random.u32(..100) {
                    0..20 => queue.forward(&plan, source, target),
                    20..35 => queue.copy(target, 1, source, 3, 1000),
                    35..50 => queue.fill(target, 0, 999, &[1, 2, 3]),
                    50..60 => queue.write(source, 0, &[1; 100]),
                    60..65 => queue.fetch(target, 0, 100).map(drop),
                    65..75 => queue.run(&kernel, Dispatch::new([1; 3]).bind(0, 0, source, Access::Write)),
                    75..80 => queue.mark().map(drop),
                    80..83 => {
                        signals += 1;
                        queue.wait_semaphore(&semaphore, signals).and_then(|()| semaphore.signal(signals))
                    }
                    83 => <Buffer>::with_flags(&pool, 4096, BufferFlags::EXPORTABLE)
                        .and_then(|one| one.export())
                        .and_then(|exported| device.import(&exported))
                        .and_then(|one| queue.set(&one, 1)),
                    84 => Queue::new(device).map(|new| queues[random.usize(..2)] = new),
                    _ => <Buffer>::new(&pool, random.usize(4096..65536)).map(|new| buffers[random.usize(..16)] = new),
                }
                .unwrap();
            }
        }
        device.finish().unwrap();
        let now = footprint();
        println!("round {number}: {now:?}");
        now
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(&mut round));
    let (first, last) = (rounds[1], rounds[ROUNDS - 1]);
    // One byte for each operation in between would be six times this.
    assert!(last.own_bytes < first.own_bytes + 128 * KIB && last.device_bytes <= first.device_bytes, "{rounds:?}");
    assert!(last.descriptors <= first.descriptors && last.threads <= first.threads, "{rounds:?}");
    // Lavapipe's compiler keeps about 700 bytes of each kernel that is new to its cache.
    assert!(last.heap_bytes < first.heap_bytes + ROUNDS * PLANS_PER_ROUND * KIB, "{rounds:?}");
}
