//! Eight threads on one device, with releases racing uses.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::call;
use crate::support::signals::*;
use crate::support::*;

const N: u64 = 60;

/// A handle that any thread may use while another replaces and releases it.
struct Slot<H> {
    owner: Mutex<Handle<H>>,
}

impl<H> Slot<H> {
    fn new(handle: Handle<H>) -> Self {
        Self { owner: handle.into() }
    }

    fn raw(&self) -> *mut H {
        self.owner.lock().unwrap().raw
    }

    fn replace(&self, new: Handle<H>) {
        let old = std::mem::replace(&mut *self.owner.lock().unwrap(), new);
        drop(old);
    }
}

#[test]
fn eight_threads_share_everything_and_get_right_results() {
    for flags in [0, KFFT_DEVICE_FORCE_STAGING] {
        let device = Device::with(kfft_device_desc { flags, cache_entries: 2, ..Default::default() }).unwrap();
        let code = glsl("layout(binding = 0) buffer B { float x[]; }; void main() { x[gl_WorkGroupID.x] *= -1; }");
        let new_queue = || device.bounded_queue(0, 6, 0);
        let (queues, pool) = ([(); 3].map(|()| Slot::new(new_queue())), Slot::new(device.pool()));
        let (plan, kernel) = (Slot::new(device.plan_1d(1, N).unwrap()), Slot::new(device.kernel(&code).unwrap()));
        // Buffers that one thread has begun, for any to finish, with the spectra that they will hold.
        let (begun, finished) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
        // A call that lost the race changed nothing, so it is simply made again.
        let persist = |call: &mut dyn FnMut(*mut kfft_queue) -> Outcome<()>| loop {
            let queue = fastrand::choice(&queues).unwrap().raw();
            std::thread::yield_now();
            match call(queue) {
                Err(failure) if failure.status == KFFT_ERROR_INVALID_HANDLE => {}
                outcome => break outcome.unwrap(),
            }
        };
        let new_buffer = || loop {
            if let Ok(buffer) =
                device.child(kfft_buffer_release, |out| call!(kfft_buffer_create(pool.raw(), 8 * N, 0, out)))
            {
                break buffer;
            }
        };
        let begin = |seed: u64| {
            let (original, input, output) = (signal(seed, N), new_buffer(), new_buffer());
            persist(&mut |queue| call!(kfft_queue_write(queue, input.raw, 0, original.as_ptr().cast(), 8 * N)));
            persist(&mut |queue| check(kfft_queue_fft(queue, plan.raw(), KFFT_FORWARD, input.raw, output.raw)));
            begun.lock().unwrap().push((output, spectrum(&original, N)));
        };
        let finish = |(buffer, expected): (Buffer, Vec<u8>)| {
            let (argument, mut actual) =
                (buffer.bound(0, KFFT_ACCESS_READ | KFFT_ACCESS_WRITE), vec![0u8; expected.len()]);
            let desc = kfft_dispatch_desc { buffers: &argument, buffer_count: 1, ..Default::default() };
            persist(&mut |queue| call!(kfft_queue_dispatch(queue, kernel.raw(), &desc, 2 * N as u32, 1, 1)));
            persist(&mut |queue| call!(kfft_queue_read(queue, buffer.raw, 0, actual.as_mut_ptr().cast(), 8 * N)));
            assert_accurate(&bytes(floats(&actual).iter().map(|value| -value)), &expected);
            finished.fetch_add(1, Ordering::Relaxed);
        };
        let work = |thread: u64| {
            fastrand::seed(thread);
            for round in 0..40 {
                begin(thread << 16 | round);
                match fastrand::u32(..12) {
                    0..3 => fastrand::choice(&queues).unwrap().replace(new_queue()),
                    3 => pool.replace(device.pool()),
                    4 => plan.replace(device.plan_1d(1, N).unwrap()),
                    5 => kernel.replace(device.kernel(&code).unwrap()),
                    6 if round % 8 == 0 => check(kfft_device_trim(device.raw)).unwrap(),
                    7 => {
                        let semaphore = device.semaphore();
                        persist(&mut |queue| check(kfft_queue_wait_semaphore(queue, semaphore.raw, 1, 0)));
                        semaphore.signal(1).unwrap();
                    }
                    _ => {}
                }
                let oldest = begun.lock().unwrap().remove(0);
                finish(oldest);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || work(thread))));
        assert_eq!(finished.into_inner(), 320);
    }
}

#[test]
fn descriptor_sets_pass_between_threads_while_their_last_buffers_are_destroyed() {
    let device = Device::open();
    let code = glsl("layout(binding = 0) buffer B { float x; }; void main() { x += 1; }");
    let (pool, kernel) = (device.pool(), device.kernel(&code).unwrap());
    let work = || {
        let queue = device.queue();
        for _ in 0..60 {
            let buffer = pool.buffer_with(4, KFFT_BUFFER_DEDICATED).unwrap();
            let argument = [buffer.bound(0, KFFT_ACCESS_READ | KFFT_ACCESS_WRITE)];
            (0..16).for_each(|_| queue.dispatch(&kernel, &argument, &[], [1; 3]).unwrap());
            assert_eq!(floats(&queue.contents(&buffer)), [16.0]);
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(work)));
}
