//! Orders the commands of all of a device's queues, under one lock that is never held while waiting or compiling.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::command::{Command, Op};
use super::stream::{Garbage, Load, Stream};
use super::watcher::Watcher;
use crate::error::{Result, ensure};
use crate::memory::{Region, Slab, Use, Uses};
use crate::vulkan::{Block, Gpu, Location, Timeline};

pub struct Scheduler {
    gpu: Arc<Gpu>,
    /// A word of zeros that never changes: the source for the odd bytes of a zero fill.
    zeros: Region,
    streams: Arc<Mutex<Streams>>,
    watcher: OnceLock<Watcher>,
}

#[derive(Default)]
struct Streams {
    by_id: FxHashMap<u64, Stream>,
    opened: u64,
}

impl Streams {
    fn of(&mut self, timeline: &Timeline) -> &mut Stream {
        self.by_id.get_mut(&timeline.id()).expect("a stream stays until its work has finished")
    }

    /// A wait ahead of its signal would hang a shared hardware queue, so producers always go first.
    fn submit_producers(&mut self, uses: &Uses) -> Result<()> {
        let mut unsubmitted = uses.iter().filter(|one| one.value > one.timeline.submitted());
        unsubmitted.try_for_each(|one| self.of(&one.timeline).submit().map(drop))
    }

    /// Returns whether any batch is still held back.
    fn release_held(&mut self, gpu: &Gpu) -> bool {
        while !gpu.is_lost() && self.by_id.values_mut().any(Stream::release_held) {}
        !gpu.is_lost() && self.by_id.values().any(|stream| stream.timeline.has_held_work())
    }
}

impl Scheduler {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let zeros = Slab::new(Block::new(gpu, Location::Host, 4)?).whole();
        zeros.block().zero(zeros.range());
        Ok(Self { gpu: gpu.clone(), zeros, streams: Arc::default(), watcher: OnceLock::new() })
    }

    /// Puts a new stream on the least used compute queue.
    pub fn open_stream(&self) -> Result<Arc<Timeline>> {
        self.open_stream_among(0..self.gpu.properties.hardware_queues as usize)
    }

    /// Puts a new stream on the least used transfer queue, or a compute queue if there are none.
    pub fn open_transfer_stream(&self) -> Result<Arc<Timeline>> {
        let (first, count) =
            (self.gpu.properties.hardware_queues as usize, self.gpu.properties.transfer_queues as usize);
        self.open_stream_among(if count > 0 { first..first + count } else { 0..first })
    }

    fn open_stream_among(&self, hardware_queues: Range<usize>) -> Result<Arc<Timeline>> {
        self.locked(|streams, _| {
            let timeline = Arc::new(Timeline::new(&self.gpu, streams.opened)?);
            streams.opened += 1;
            let users = |&queue: &usize| {
                streams.by_id.values().filter(|stream| !stream.closed && stream.hardware_queue == queue).count()
            };
            let hardware_queue = hardware_queues.min_by_key(users).unwrap_or(0);
            streams.by_id.insert(timeline.id(), Stream::new(self.gpu.clone(), timeline.clone(), hardware_queue));
            Ok(timeline)
        })
    }

    /// Accepted work still completes.
    pub fn close_stream(&self, timeline: &Timeline) {
        self.streams.lock().of(timeline).closed = true;
        self.collect();
    }

    pub fn with_stream<T>(
        &self,
        timeline: &Timeline,
        work: impl FnOnce(&mut Stream, &mut Garbage) -> Result<T>,
    ) -> Result<T> {
        self.locked(|streams, garbage| work(streams.of(timeline), garbage))
    }

    /// Records all of a command or none of it. `load` was counted at admission, and now passes to the batch.
    /// Returns the value at which the command is complete.
    pub fn record(&self, timeline: &Timeline, mut command: Command, load: Load) -> Result<u64> {
        self.locked(|streams, garbage| {
            let mut zeroing = Vec::new();
            let owed: Vec<_> = command.observed.iter().flat_map(|buffer| buffer.unwritten()).collect();
            owed.iter().for_each(|owed| self.zero(&owed.region(), &mut zeroing));
            let ops = || zeroing.iter().chain(&command.ops);
            ops().try_for_each(Op::check_usage)?;
            let mut waits = command.after.clone();
            ops().flat_map(Op::accesses).for_each(|(region, writing)| region.collect_conflicts(writing, &mut waits));
            let stream = streams.of(timeline);
            waits.retain(|other| stream.must_wait_for(other));
            streams.submit_producers(&waits)?;
            let stream = streams.of(timeline);
            let has_waits = !waits.is_empty() || command.gate.is_some();
            if ops().next().is_some() || has_waits || command.signal.is_some() {
                stream.prepare(&waits, command.gate.take(), garbage)?;
            }
            zeroing.into_iter().chain(command.ops.drain(..)).for_each(|op| stream.encode(op));
            owed.iter().chain(&command.written).for_each(|buffer| buffer.mark_written());
            if let Some(signal) = command.signal.take() {
                stream.submit_with(signal)?;
            }
            stream.attach(load, &mut command);
            if has_waits && stream.is_blocked() {
                // From now on its memory counts as held. This can fail only if the signal has come meanwhile.
                let _ = stream.submit();
            }
            if has_waits && timeline.has_held_work() {
                self.watcher.get().into_iter().for_each(Watcher::wake);
            }
            Ok(stream.latest_value())
        })
    }

    /// Makes sure that held batches go on by themselves.
    pub fn watch(&self) -> Result<()> {
        if self.watcher.get().is_none() {
            let (streams, gpu) = (self.streams.clone(), self.gpu.clone());
            let _ = self.watcher.set(Watcher::start(move || streams.lock().release_held(&gpu))?);
        }
        Ok(())
    }

    /// Under the watcher's lock, since validation layers stall if a poll overtakes a signal from the host.
    pub fn signal_and_release(&self, signal: impl FnOnce() -> Result<()>) -> Result<()> {
        self.locked(|streams, _| signal().map(|()| _ = streams.release_held(&self.gpu)))
    }

    /// Does at once what the watcher would after a pause.
    pub fn release_held(&self) {
        if self.watcher.get().is_some() {
            self.streams.lock().release_held(&self.gpu);
        }
    }

    /// Appends the operations that zero `target`.
    pub fn zero(&self, target: &Region, ops: &mut impl Extend<Op>) {
        let (edges, body) = target.split_aligned(4);
        ops.extend(edges.map(|(_, edge)| Op::copy(self.zeros.slice(0, edge.len), edge)));
        ops.extend(body.map(|(_, body)| Op::fill(body, 0)));
    }

    /// Submits `uses` and waits for them.
    pub fn settle(&self, uses: &Uses) -> Result<()> {
        self.settle_within(uses, Duration::MAX)
    }

    pub fn settle_within(&self, uses: &Uses, timeout: Duration) -> Result<()> {
        let start = Instant::now();
        self.locked(|streams, _| streams.submit_producers(uses))?;
        for one in uses.iter() {
            let done = one.timeline.wait(one.value, timeout.saturating_sub(start.elapsed()))?;
            ensure!(done, Timeout, "the device's work did not finish within {} ns", timeout.as_nanos());
        }
        Ok(())
    }

    /// Waits for the work that the host's access to `region` must follow, including a command being recorded now.
    pub fn settle_region(&self, region: &Region, writing: bool) -> Result<()> {
        self.settle(&self.locked(|_, _| Ok(region.conflicts(writing)))?)
    }

    /// Everything recorded so far.
    pub fn all_work(&self) -> Uses {
        let mut latest = Uses::default();
        for stream in self.streams.lock().by_id.values() {
            latest.add(&Use { timeline: stream.timeline.clone(), value: stream.latest_value(), epoch: 0 });
        }
        latest
    }

    /// Waits for what the driver was given, and submits nothing.
    pub fn drain(&self, deadline: Option<Instant>) {
        self.all_work().iter().for_each(|latest| latest.timeline.drain(deadline));
    }

    /// Lets go of all finished work. Failures are left for the calls that wait to report.
    pub fn collect(&self) {
        let _ = self.locked(|streams, garbage| {
            streams.by_id.retain(|_, stream| {
                if stream.closed {
                    let _ = stream.submit();
                }
                let _ = stream.retire(garbage);
                !(stream.closed && stream.is_idle())
            });
            Ok(())
        });
    }

    fn locked<T>(&self, work: impl FnOnce(&mut Streams, &mut Garbage) -> Result<T>) -> Result<T> {
        let mut garbage = Garbage::new();
        let mut streams = self.streams.lock();
        self.gpu.ensure_alive()?;
        work(&mut streams, &mut garbage)
    }
}

impl Drop for Scheduler {
    /// What still waits for a signal is given up, since the signal may never come.
    fn drop(&mut self) {
        self.watcher.take();
        self.streams.lock().release_held(&self.gpu);
        self.drain(None);
        self.gpu.log().trace(format_args!("idle"));
    }
}
