//! All the streams of a device.
//!
//! A program may have thousands of queues, most of them idle, so no call may loop over all streams. Those that need
//! attention are kept on lists, and calls look only at those.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::command::Command;
use super::load::Load;
use super::op::Op;
use super::pace::Speeds;
use super::stream::{Garbage, Stream};
use crate::error::Result;
use crate::memory::{Use, Uses};
use crate::round::MOST_UNFINISHED;
use crate::vulkan::{Gpu, Timeline};

struct StreamEntry {
    stream: Stream,
    /// Whether it is on each list.
    is_busy: bool,
    is_held: bool,
    is_running: bool,
}

pub struct Streams {
    gpu: Arc<Gpu>,
    speeds: Speeds,
    by_id: FxHashMap<u64, StreamEntry>,
    opened: u64,
    /// For each hardware queue, the streams that are not closed.
    users: Vec<usize>,
    /// Those that are not idle.
    busy: BTreeSet<u64>,
    /// Those that hold batches back from the driver.
    held: BTreeSet<u64>,
    next_held: u64,
    /// Those that may have something to let go of, in the order in which to look at them.
    running: VecDeque<u64>,
    /// When to submit which one's open batch, if no call has by then.
    deferred: BTreeSet<(Instant, u64)>,
}

impl Streams {
    pub fn new(gpu: &Arc<Gpu>, speeds: Speeds) -> Self {
        let users = vec![0; (gpu.properties.hardware_queues + gpu.properties.transfer_queues) as usize];
        let (by_id, busy, held, running, deferred) = Default::default();
        Self { gpu: gpu.clone(), speeds, by_id, opened: 0, users, busy, held, next_held: 0, running, deferred }
    }

    /// Puts a new stream on the least used compute queue.
    pub fn open(&mut self) -> Result<Arc<Timeline>> {
        self.open_among(0..self.gpu.properties.hardware_queues as usize)
    }

    /// Puts a new stream on the least used transfer queue, or a compute queue if there are none.
    pub fn open_for_transfers(&mut self) -> Result<Arc<Timeline>> {
        let transfer_queues = self.gpu.properties.hardware_queues as usize..self.users.len();
        if transfer_queues.is_empty() { self.open() } else { self.open_among(transfer_queues) }
    }

    fn open_among(&mut self, hardware_queues: Range<usize>) -> Result<Arc<Timeline>> {
        let timeline = Arc::new(Timeline::new(&self.gpu, self.opened)?);
        self.opened += 1;
        let hardware_queue = hardware_queues.min_by_key(|&queue| self.users[queue]).unwrap_or(0);
        self.users[hardware_queue] += 1;
        let stream = Stream::new(self.gpu.clone(), self.speeds, timeline.clone(), hardware_queue);
        self.by_id.insert(timeline.id(), StreamEntry { stream, is_busy: false, is_held: false, is_running: false });
        Ok(timeline)
    }

    /// Submits what the stream holds. It goes when that has finished.
    pub fn close(&mut self, timeline: &Timeline) {
        let is_lost = self.gpu.is_lost();
        let hardware_queue = self.with(timeline.id(), |stream| {
            stream.closed = true;
            // A failure is tried again when finished work is collected.
            let _ = (!is_lost).then(|| stream.submit());
            stream.hardware_queue
        });
        self.users[hardware_queue] -= 1;
    }

    pub fn get(&self, timeline: &Timeline) -> &Stream {
        &self.by_id[&timeline.id()].stream
    }

    /// The one way to change a stream, which keeps the lists true.
    pub fn with<T>(&mut self, id: u64, change: impl FnOnce(&mut Stream) -> T) -> T {
        let entry = self.by_id.get_mut(&id).expect("a stream stays until its work has finished");
        let (outcome, stream) = (change(&mut entry.stream), &entry.stream);
        for (list, is_listed, belongs) in [
            (&mut self.busy, &mut entry.is_busy, !stream.is_idle()),
            (&mut self.held, &mut entry.is_held, stream.timeline.has_held_work()),
        ] {
            if std::mem::replace(is_listed, belongs) != belongs {
                _ = if belongs { list.insert(id) } else { list.remove(&id) };
            }
        }
        if stream.closed && stream.is_idle() {
            self.by_id.remove(&id);
        } else if !entry.is_running && stream.may_progress() {
            entry.is_running = true;
            self.running.push_back(id);
        }
        outcome
    }

    /// Records all of a command or none of it. Returns the value at which it is complete.
    pub fn record(&mut self, on: &Timeline, command: &mut Command, load: Load, garbage: &mut Garbage) -> Result<u64> {
        command.ops.iter().try_for_each(Op::check_usage)?;
        let (mut waits, stream) = (command.conflicts(), self.get(on));
        waits.retain(|other| stream.must_wait_for(other));
        self.submit_producers(&waits)?;
        self.with(on.id(), |stream| {
            let has_waits = !waits.is_empty() || command.semaphore_wait.is_some();
            if !command.ops.is_empty() || has_waits || command.signal.is_some() {
                stream.prepare(&waits, command.semaphore_wait.take(), garbage)?;
            }
            command.ops.drain(..).for_each(|op| stream.encode(op));
            command.written.iter().for_each(|buffer| buffer.mark_written());
            if let Some(signal) = command.signal.take() {
                stream.submit_with(signal)?;
            }
            stream.attach(load, command);
            if has_waits && stream.is_blocked() {
                // From now on its memory counts as held. This can fail only if the signal has come meanwhile.
                let _ = stream.submit();
            }
            Ok(stream.latest_value())
        })
    }

    /// Starts the stream's open batch if it is time to. Returns whether it was instead left to `submit_due`.
    pub fn pace(&mut self, timeline: &Timeline, may_defer: bool) -> bool {
        let due = self.with(timeline.id(), |stream| stream.pace(may_defer));
        due.is_some_and(|due| self.deferred.insert((due, timeline.id())))
    }

    /// Submits the batches whose time has come, and returns when the next one's will.
    pub fn submit_due(&mut self) -> Option<Instant> {
        while let Some(&(due, id)) = self.deferred.first().filter(|_| !self.gpu.is_lost()) {
            if due > Instant::now() {
                return Some(due);
            }
            self.deferred.pop_first();
            if self.by_id.contains_key(&id) {
                self.with(id, |stream| stream.submit_due(due));
            }
        }
        None
    }

    /// Submits the work that a batch is about to wait for. Streams share hardware queues, which may run their
    /// submissions strictly in order. If the waiting batch got there first, it would block the work that it waits for.
    pub fn submit_producers(&mut self, uses: &Uses) -> Result<()> {
        let mut unsubmitted = uses.iter().filter(|one| one.value > one.timeline.submitted());
        unsubmitted.try_for_each(|one| self.with(one.timeline.id(), Stream::submit).map(drop))
    }

    pub fn holds_work_back(&self) -> bool {
        !self.gpu.is_lost() && !self.held.is_empty()
    }

    pub fn count_held(&self) -> usize {
        self.held.len()
    }

    /// Gives the driver the batches that are no longer blocked, of the few held streams whose turn it is.
    pub fn release_held(&mut self) {
        let in_turn = self.held.range(self.next_held..).chain(self.held.range(..self.next_held));
        let ids = Vec::from_iter(in_turn.take(MOST_UNFINISHED).copied());
        self.next_held = ids.last().map_or(0, |last| last + 1);
        // One stream's batch may be what another's waits for.
        let mut has_released = true;
        while std::mem::take(&mut has_released) && !self.gpu.is_lost() {
            ids.iter().for_each(|&id| has_released |= self.with(id, Stream::release_held));
        }
    }

    /// Everything recorded so far that is not known to have finished.
    pub fn all_work(&self) -> Uses {
        let latest =
            |stream: &Stream| Use { timeline: stream.timeline.clone(), value: stream.latest_value(), epoch: 0 };
        self.busy.iter().map(|id| latest(&self.by_id[id].stream)).collect()
    }

    /// Lets go of the finished batches of a stream that may have gone. Failures are left for the calls that wait.
    pub fn retire(&mut self, id: u64, garbage: &mut Garbage) {
        if self.by_id.contains_key(&id) {
            self.with(id, |stream| {
                let _ = stream.closed.then(|| stream.submit());
                let _ = stream.retire(garbage);
            });
        }
    }

    pub fn count_running(&self) -> usize {
        self.running.len()
    }

    /// Retires the running stream whose turn it is. Returns whether it is still running.
    pub fn visit_next(&mut self, garbage: &mut Garbage) -> bool {
        let Some(id) = self.running.pop_front() else { return false };
        self.by_id.entry(id).and_modify(|entry| entry.is_running = false);
        self.retire(id, garbage);
        self.by_id.get(&id).is_some_and(|entry| entry.is_running)
    }
}
