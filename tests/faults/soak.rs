//! A long run, in which nothing may grow once the caches have filled.

use crate::call;
use crate::support::*;

const ROUNDS: u64 = 10;
const PLANS_PER_ROUND: u64 = 1000;
const OPERATIONS_PER_ROUND: u64 = 100_000;

/// Host bytes that are allocated, device bytes, descriptors and threads.
fn footprint() -> [u64; 4] {
    // SAFETY: it only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo2() };
    let threads = std::fs::read_dir("/proc/self/task").unwrap().count();
    [heap.uordblks + heap.hblkhd, held_bytes() as usize, open_descriptors(), threads].map(|count| count as u64)
}

#[test]
#[ignore = "takes minutes; `make test-long` runs it"]
fn a_million_operations_and_ten_thousand_plans_leave_memory_and_descriptors_flat() {
    // Without the layers or a log, which both grow.
    let open =
        |desc: &kfft_device_desc, out: &mut _| call!(kfft_device_create(&kfft_device_desc { log: None, ..*desc }, out));
    let device = Device::journalled(Default::default(), open).unwrap();
    let (pool, semaphore, mut random) = (device.pool(), device.semaphore(), fastrand::Rng::with_seed(1));
    let kernel = device.kernel(&glsl("layout(binding = 0) buffer B { uint x; }; void main() { x++; }")).unwrap();
    let (mut queues, mut signals) = ([device.queue(), device.queue()], 0);
    let mut buffers = [(); 16].map(|()| pool.buffer(4096));
    let mut round = |number: u64| {
        let plans = (number * PLANS_PER_ROUND..).take(PLANS_PER_ROUND as usize);
        for index in plans {
            // Each has a kernel of its own.
            let mut desc = kfft_plan_desc { rank: 1, prepare: KFFT_PREPARE_FORWARD, ..Default::default() };
            (desc.shape[0], desc.signal_strides[0], desc.spectrum_strides[0]) =
                (2 + index % 4, 1 + (index / 4 % 50) as i64, 1 + (index / 200) as i64);
            let plan = device.plan(&desc).unwrap();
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
        println!("round {number}: {now:?} host bytes, device bytes, descriptors and threads");
        now
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(&mut round));
    let ([host, on_device, rest @ ..], last) = (rounds[1], rounds[ROUNDS as usize - 1]);
    // Two bytes for each operation in between would be more than this.
    assert!(last[0] < host + MIB + MIB / 2 && last[1] <= on_device && last[2..] == rest, "{rounds:?}");
}
