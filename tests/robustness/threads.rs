//! Eight threads on one device, with releases racing uses.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::call;
use crate::support::raw::{bound, owned};
use crate::support::signals::*;
use crate::support::*;

const N: usize = 60;
const BYTES: u64 = 8 * N as u64;

/// A handle that any thread may use while another replaces and releases it.
struct Slot<T>(Mutex<T>);

impl<T> Slot<T> {
    fn new(owner: T) -> Self {
        Self(owner.into())
    }

    fn raw<H>(&self, as_raw: fn(&T) -> *mut H) -> *mut H {
        as_raw(&self.0.lock().unwrap())
    }

    fn replace(&self, new: T) {
        let old = std::mem::replace(&mut *self.0.lock().unwrap(), new);
        drop(old);
    }
}

#[test]
fn eight_threads_share_everything_and_get_right_results() {
    for flags in BOTH_TRANSFERS {
        let device = TestDevice::with(profile::builder().flags(flags).cache_entries(2)).unwrap();
        let code = glsl("layout(binding = 0) buffer B { float x[]; }; void main() { x[gl_WorkGroupID.x] *= -1; }");
        let new_queue = || device.bounded_queue(6, 0);
        let (queues, pool) = ([(); 3].map(|()| Slot::new(new_queue())), Slot::new(device.pool()));
        let (plan, kernel) = (Slot::new(device.plan_1d(1, N).unwrap()), Slot::new(device.kernel(&code).unwrap()));
        // Buffers that one thread has begun, for any to finish, with the spectra that they will hold.
        let (begun, finished) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
        // A call that lost the race changed nothing, so it is simply made again.
        let persist = |call: &mut dyn FnMut(*mut kfft_queue) -> Result<()>| loop {
            let queue = fastrand::choice(&queues).unwrap().raw(Queue::as_raw);
            std::thread::yield_now();
            match call(queue) {
                Err(failure) if failure.status() == Status::InvalidHandle => {}
                outcome => break outcome.unwrap(),
            }
        };
        let new_buffer = || loop {
            let create = |out: &mut _| call!(kfft_buffer_create(pool.raw(Pool::as_raw), BYTES, 0, out));
            if let Ok(buffer) = owned(<Buffer>::from_raw, create) {
                break buffer.unwrap();
            }
        };
        let begin = |seed: usize| {
            let (original, input, output) = (signal(seed, N), new_buffer(), new_buffer());
            persist(&mut |queue| call!(kfft_queue_write(queue, input.as_raw(), 0, original.as_ptr().cast(), BYTES)));
            persist(&mut |queue| {
                Error::check(kfft_queue_fft(
                    queue,
                    plan.raw(Plan::as_raw),
                    KFFT_FORWARD,
                    input.as_raw(),
                    output.as_raw(),
                ))
            });
            begun.lock().unwrap().push((output, spectrum(&original, N)));
        };
        let finish = |(buffer, expected): (Buffer, Vec<u8>)| {
            let argument = bound(&buffer, 0, KFFT_ACCESS_READ | KFFT_ACCESS_WRITE);
            let mut actual = vec![0u8; expected.len()];
            let desc = kfft_dispatch_desc { buffers: &argument, buffer_count: 1, ..Default::default() };
            persist(&mut |queue| {
                call!(kfft_queue_dispatch(queue, kernel.raw(Kernel::as_raw), &desc, 2 * N as u32, 1, 1))
            });
            persist(&mut |queue| call!(kfft_queue_read(queue, buffer.as_raw(), 0, actual.as_mut_ptr().cast(), BYTES)));
            assert_accurate(&bytes(floats(&actual).iter().map(|value| -value)), &expected);
            finished.fetch_add(1, Ordering::Relaxed);
        };
        let work = |thread: usize| {
            fastrand::seed(thread as u64);
            for round in 0..40 {
                begin(thread << 16 | round);
                match fastrand::u32(..12) {
                    0..3 => fastrand::choice(&queues).unwrap().replace(new_queue()),
                    3 => pool.replace(device.pool()),
                    4 => plan.replace(device.plan_1d(1, N).unwrap()),
                    5 => kernel.replace(device.kernel(&code).unwrap()),
                    6 if round % 8 == 0 => device.trim().unwrap(),
                    7 => {
                        let semaphore = device.semaphore();
                        persist(&mut |queue| Error::check(kfft_queue_wait_semaphore(queue, semaphore.as_raw(), 1, 0)));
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
    let device = TestDevice::open();
    let code = glsl("layout(binding = 0) buffer B { float x; }; void main() { x += 1; }");
    let (pool, kernel) = (device.pool(), device.kernel(&code).unwrap());
    let work = || {
        let queue = device.queue();
        for _ in 0..60 {
            let buffer = <Buffer>::with_flags(&pool, 4, BufferFlags::DEDICATED).unwrap();
            let dispatch = Dispatch::new([1; 3]).bind(0, 0, &buffer, Access::ReadWrite);
            (0..16).for_each(|_| queue.run(&kernel, dispatch.clone()).unwrap());
            assert_eq!(floats(&queue.contents(&buffer)), [16.0]);
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(work)));
}
