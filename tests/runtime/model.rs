//! Random creates, views, fills, copies, reads and releases over several queues and threads, against byte arrays.
//!
//! Threads share the pools and the queues, so they inherit each other's memory with work still on it. Each has buffers
//! of its own, and one stripe of a buffer common to all, so every result has one right value.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use fastrand::Rng;

use crate::support::*;

const THREADS: usize = 3;
const STEPS: usize = 500;
const STRIPE_BYTES: usize = 1001;
const CAP: usize = 512 * KIB;

/// None where nothing has written an uninitialised buffer.
type Bytes = Vec<Option<u8>>;

/// A buffer or a view, and what it should hold.
struct Tracked {
    buffer: Buffer,
    allocation: Rc<RefCell<Bytes>>,
    start: usize,
    len: usize,
}

impl Tracked {
    fn new(buffer: Buffer, initial: Option<u8>) -> Self {
        let len = buffer.len();
        Self { buffer, allocation: Rc::new(RefCell::new(vec![initial; len])), start: 0, len }
    }

    fn span(&self, offset: usize, len: usize) -> Range<usize> {
        self.start + offset..self.start + offset + len
    }

    /// None if reading them must be refused.
    fn get(&self, offset: usize, len: usize) -> Option<Vec<u8>> {
        self.allocation.borrow()[self.span(offset, len)].iter().copied().collect()
    }

    fn set(&self, offset: usize, bytes: &[u8]) {
        let span = self.span(offset, bytes.len());
        self.allocation.borrow_mut()[span].iter_mut().zip(bytes).for_each(|(slot, &byte)| *slot = Some(byte));
    }

    /// Where `len` bytes fit.
    fn offset_for(&self, len: usize, random: &mut Rng) -> usize {
        let offset = random.usize(0..=self.len - len);
        if random.bool() { offset } else { offset / 16 * 16 }
    }

    fn verify(&self, queue: &Queue, offset: usize, len: usize) {
        let outcome = queue.fetch(&self.buffer, offset, len);
        match self.get(offset, len) {
            Some(expected) => assert_bytes(&outcome.unwrap(), &expected, (offset, len)),
            None => assert_fails(outcome, Status::Uninitialized, &[]),
        }
    }

    /// Applies a command that stores `bytes`, or must be refused if there are none.
    fn expect(&self, offset: usize, bytes: Option<Vec<u8>>, outcome: Result<()>) {
        match bytes {
            Some(bytes) => outcome.map(|()| self.set(offset, &bytes)).unwrap(),
            None => assert_fails(outcome, Status::Uninitialized, &[]),
        }
    }
}

/// Small and large lengths alike.
fn length(most: usize, random: &mut Rng) -> usize {
    let bits = random.u32(4..20);
    random.usize(0..=most.min(1 << bits))
}

struct Worker<'shared> {
    pools: &'shared [Pool],
    queues: &'shared [Queue],
    random: Rng,
    /// The first is this worker's stripe, and stays.
    live: Vec<Tracked>,
}

impl Worker<'_> {
    fn run(mut self) {
        for _ in 0..STEPS {
            match self.random.u32(0..20) {
                0..4 if self.live.len() < 8 => self.create(),
                0..6 if self.live.len() > 1 => drop(self.live.swap_remove(self.random.usize(1..self.live.len()))),
                6 => self.view(),
                7 => self.control(),
                _ => self.command(),
            }
        }
        self.live.iter().for_each(|one| one.verify(&self.queues[0], 0, one.len));
    }

    fn create(&mut self) {
        let plain = BufferFlags::empty();
        let flags = [plain, plain, plain, BufferFlags::UNINITIALIZED, BufferFlags::DEDICATED][self.random.usize(..5)];
        let pool = self.random.choice(self.pools).unwrap();
        match <Buffer>::with_flags(pool, length(40_000, &mut self.random), flags) {
            Ok(buffer) => self.live.push(Tracked::new(buffer, (flags != BufferFlags::UNINITIALIZED).then_some(0))),
            Err(failure) => assert_eq!(failure.status(), Status::PoolLimit, "{failure:?}"),
        }
    }

    fn view(&mut self) {
        let parent = self.random.choice(&self.live).unwrap();
        let len = length(parent.len, &mut self.random);
        let offset = parent.offset_for(len, &mut self.random);
        let buffer = parent.buffer.view(offset, len).unwrap();
        self.live.push(Tracked { buffer, allocation: parent.allocation.clone(), start: parent.start + offset, len });
    }

    fn control(&mut self) {
        let random = &mut self.random;
        let (queue, other) = (random.choice(self.queues).unwrap(), random.choice(self.queues).unwrap());
        match random.u32(0..4) {
            0 => queue.finish(),
            1 => queue.wait_for(other, other.submit().unwrap()),
            2 => random.choice(self.pools).unwrap().trim(0),
            _ => queue.mark().map(drop),
        }
        .unwrap();
    }

    fn command(&mut self) {
        let random = &mut self.random;
        let queue = random.choice(self.queues).unwrap();
        let (source, target) = (random.choice(&self.live).unwrap(), random.choice(&self.live).unwrap());
        let len = length(target.len, random);
        let to = target.offset_for(len, random);
        let period = 1 + length(255, random);
        let repeats = len / period;
        let filled = repeats * period;
        match random.u32(0..9) {
            0 => target.verify(queue, to, len),
            1 => {
                let bytes = noise(random.usize(..), len);
                target.expect(to, Some(bytes.clone()), queue.write(&target.buffer, to, &bytes));
            }
            2 | 3 => {
                let pattern = if random.bool() { noise(to, period) } else { vec![random.u8(0..2); period] };
                target.expect(to, Some(pattern.repeat(repeats)), queue.fill(&target.buffer, to, filled, &pattern));
            }
            4 if period <= source.len && repeats > 0 => {
                let from = source.offset_for(period, random);
                let bytes = source.get(from, period).map(|pattern| pattern.repeat(repeats));
                target.expect(to, bytes, queue.fill_from(&source.buffer, from, period, &target.buffer, to, filled));
            }
            5 if len > 0 && target.buffer.info().unwrap().memory == Memory::Host => {
                let (view, bytes) = (target.buffer.view(to, len).unwrap(), noise(random.usize(..), len));
                let swap = |mapped: &mut [u8]| {
                    target.get(to, len).inspect(|expected| assert_bytes(mapped, expected, "a mapping"));
                    mapped.copy_from_slice(&bytes);
                };
                view.mapped(swap).unwrap();
                view.commit().unwrap();
                target.set(to, &bytes);
            }
            _ => {
                let len = len.min(source.len);
                let from = source.offset_for(len, random);
                target.expect(to, source.get(from, len), queue.copy(&source.buffer, from, &target.buffer, to, len));
            }
        }
    }
}

fn run(seeds: Range<usize>, builder: DeviceBuilder) {
    for seed in seeds {
        let device = TestDevice::with(builder.clone()).unwrap();
        let forgetful = Pool::builder().retention(0).build(&device).unwrap();
        let pools = [device.pool(), device.host_pool(), device.capped_pool(CAP), forgetful];
        let queues = [device.queue(), device.queue(), device.bounded_queue(3, 0), device.bounded_queue(0, 40_000)];
        let common = pools[seed % 2].buffer(THREADS * STRIPE_BYTES);
        std::thread::scope(|scope| {
            for thread in 0..THREADS {
                let stripe = common.view(thread * STRIPE_BYTES, STRIPE_BYTES).unwrap();
                let (pools, queues, random) = (&pools, &queues, Rng::with_seed((seed * THREADS + thread) as u64));
                let work = move || Worker { pools, queues, random, live: vec![Tracked::new(stripe, Some(0))] }.run();
                std::thread::Builder::new().name(format!("seed {seed}, {thread}")).spawn_scoped(scope, work).unwrap();
            }
        });
        drop(common);
        for queue in &queues {
            queue.finish().unwrap();
            assert_eq!((queue.held(), queue.load().unwrap().staged_bytes), ((0, 0), 0));
        }
        assert!(
            pools.iter().all(|pool| (pool.stats().unwrap().used_bytes, pool.stats().unwrap().pending_bytes) == (0, 0))
        );
        assert!(pools[2].stats().unwrap().peak_reserved_bytes <= CAP && pools[3].stats().unwrap().reserved_bytes == 0);
        let conflicts = ordering::check(&device.trace()).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
        assert!(conflicts > STEPS && pools[0].stats().unwrap().reused_count > 0, "seed {seed} tests too little");
    }
}

#[test]
fn random_commands_match_byte_arrays() {
    run(0..8, profile::builder());
}

#[test]
fn they_match_with_staging_forced() {
    run(100..108, profile::builder().flags(DeviceFlags::FORCE_STAGING));
}

#[test]
fn they_match_with_few_groups_per_dispatch() {
    run(200..208, profile::builder().max_groups(2));
}
