//! One ordered sequence of batches: the *open* one that is being recorded, and those in flight.
//!
//! A batch that waits for a signal that no driver has been given yet is *held*. It counts as submitted, but the driver
//! gets it, and the batches behind it, only once that signal is assured.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::batch::{Batch, Payload};
use super::command::Command;
use super::load::Load;
use super::op::Op;
use super::pace::{LONGEST_BATCH, Pacer, Speeds, Start};
use super::semaphore::SemaphorePoint;
use crate::error::Result;
use crate::log::Level;
use crate::memory::{Buffer, Use, Uses};
use crate::vulkan::{CommandBuffer, CommandPool, Gpu, Timeline};

const SPARE_COMMAND_BUFFERS: usize = 8;

/// What finished work held. Dropping it can call the driver, so that happens outside the lock.
pub type Garbage = Vec<Payload>;

pub struct Stream {
    gpu: Arc<Gpu>,
    speeds: Speeds,
    pacer: Pacer,
    pub timeline: Arc<Timeline>,
    pub hardware_queue: usize,
    /// Admitted and not yet complete.
    pub load: Load,
    /// Its queue was released; it goes when its work has.
    pub closed: bool,
    /// How many barriers it has recorded. Work of an earlier epoch is behind one already.
    epoch: u64,
    /// The next operation must follow all earlier ones, whatever memory it uses.
    owes_barrier: bool,
    /// A submission's waits hold for all later ones too.
    waited: Uses,
    open: Option<Batch>,
    /// Submitted. The last ones may be held back from the driver.
    in_flight: VecDeque<Batch>,
    /// The sum of their durations.
    backlog: Duration,
    /// Made with the first batch.
    pool: Option<Arc<CommandPool>>,
    spare: Vec<CommandBuffer>,
    /// Already begun, for the next batch.
    ready: Option<CommandBuffer>,
}

impl Stream {
    pub fn new(gpu: Arc<Gpu>, speeds: Speeds, timeline: Arc<Timeline>, hardware_queue: usize) -> Self {
        let (load, waited, open, in_flight, spare) = Default::default();
        Self {
            gpu,
            speeds,
            pacer: Pacer::default(),
            timeline,
            hardware_queue,
            load,
            closed: false,
            epoch: 0,
            owes_barrier: false,
            waited,
            open,
            in_flight,
            backlog: Duration::ZERO,
            pool: None,
            spare,
            ready: None,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.open.is_none() && self.in_flight.is_empty()
    }

    /// Whether a later look may find something to do that no call on this stream has caused.
    pub fn may_progress(&self) -> bool {
        self.closed && self.open.is_some() || self.oldest_in_flight().is_some_and(|value| !self.timeline.is_held(value))
    }

    pub fn oldest_in_flight(&self) -> Option<u64> {
        self.in_flight.front().map(|batch| batch.value)
    }

    /// The value that the timeline reaches when everything recorded so far has finished.
    pub fn latest_value(&self) -> u64 {
        self.open.as_ref().map_or(self.timeline.submitted(), |batch| batch.value)
    }

    pub fn must_wait_for(&self, other: &Use) -> bool {
        !Arc::ptr_eq(&other.timeline, &self.timeline) && !self.waited.covers(other) && !other.is_over()
    }

    /// Readies a batch that starts after `waits`, which are submitted, and `semaphore_wait`. Recording into it cannot
    /// fail.
    pub fn prepare(
        &mut self,
        waits: &Uses,
        semaphore_wait: Option<SemaphorePoint>,
        garbage: &mut Garbage,
    ) -> Result<()> {
        // Waits hold up a whole batch, so earlier commands leave without them.
        if self.open.as_ref().is_some_and(|batch| {
            !batch.is_recording() || batch.ops() > 0 && (!waits.is_empty() || semaphore_wait.is_some())
        }) {
            self.submit()?;
        }
        let batch = match self.open.take() {
            Some(batch) => batch,
            None => self.begin_batch(garbage)?,
        };
        let batch = self.open.insert(batch);
        batch.waits.add_all(waits);
        batch.semaphore_waits.extend(semaphore_wait);
        self.waited.retain(|known| !known.is_known_over());
        self.waited.add_all(waits);
        Ok(())
    }

    /// Whether work that waits for `waits` would wait for nothing else here.
    pub fn waits_only_for(&self, waits: &Uses) -> bool {
        self.waited.iter().all(|known| waits.covers(known) || known.is_over())
    }

    /// Records into the prepared batch, and into further ones if it gets too long.
    pub fn encode(&mut self, op: Op) {
        let time = op.estimate(&self.speeds);
        let most = || time.as_nanos().div_ceil(LONGEST_BATCH.as_nanos()) as u64;
        match (time > LONGEST_BATCH).then(|| op.cut(most())).flatten() {
            Some(parts) => {
                let share = time / parts.len() as u32;
                parts.into_iter().for_each(|part| self.encode_whole(part, share));
            }
            None => self.encode_whole(op, time),
        }
    }

    /// The operation follows a barrier if earlier work on this queue conflicts.
    fn encode_whole(&mut self, op: Op, time: Duration) {
        if self.open.as_ref().is_some_and(|batch| batch.ops() > 0 && batch.estimate + time > LONGEST_BATCH) {
            // A command cannot be taken back halfway, so without memory its batch goes on growing.
            let _ = self.continue_in_new_batch();
        }
        let batch = self.open.as_mut().expect("a batch was prepared");
        let mut conflicts = Uses::default();
        op.collect_conflicts(&mut conflicts);
        let follows = |other: &Use| Arc::ptr_eq(&other.timeline, &self.timeline) && other.epoch == self.epoch;
        let after_barrier =
            std::mem::replace(&mut self.owes_barrier, op.holds_back_later_work()) || conflicts.iter().any(follows);
        if after_barrier {
            self.gpu.log().trace(format_args!("barrier queue={}", self.timeline.id()));
            self.epoch += 1;
        }
        let this_use = Use { timeline: self.timeline.clone(), value: batch.value, epoch: self.epoch };
        op.accesses().for_each(|(region, writing)| region.record(writing, &this_use));
        trace_op(&self.gpu, &this_use, &op);
        batch.push(after_barrier, op);
        batch.estimate += time;
    }

    fn continue_in_new_batch(&mut self) -> Result<()> {
        let commands = self.begin_commands()?;
        self.open = Some(Batch::new(commands, self.submit_unasked()? + 1));
        Ok(())
    }

    /// Makes the latest batch answer for `load`, which is already counted, and take over the command's buffers.
    pub fn attach(&mut self, mut load: Load, command: &mut Command) {
        let Some(batch) = self.open.as_mut().or(self.in_flight.back_mut()) else {
            self.load -= load;
            return;
        };
        // Admission counted the most that the command could stage.
        self.load.staged_bytes -= load.staged_bytes;
        load.staged_bytes = command.staging.iter().map(Buffer::capacity).sum();
        self.load.staged_bytes += load.staged_bytes;
        batch.payload.buffers.extend(command.staging.drain(..).chain(command.held.drain(..)));
        let owners = &mut batch.payload.owners;
        owners.extend(command.owner.take_if(|owner| owners.last().is_none_or(|last| !Arc::ptr_eq(last, owner))));
        batch.load += load;
    }

    /// Submits the open batch if it should start now. Returns the time at which it should, if that is new.
    pub fn pace(&mut self, may_defer: bool) -> Option<Instant> {
        let batch = self.open.as_mut()?;
        match self.pacer.start(batch.ops(), batch.estimate, || self.timeline.time_left(), may_defer) {
            // The commands stay accepted; the next call retries the submission and reports its failure.
            Start::Now => _ = self.submit_unasked(),
            Start::After(delay) if batch.due.is_none() => return Some(*batch.due.insert(Instant::now() + delay)),
            Start::After(_) | Start::WhenAsked => {}
        }
        None
    }

    /// Submits the open batch if it is the one that was due at this time. A failure is left for the next call.
    pub fn submit_due(&mut self, due: Instant) {
        if self.open.as_ref().is_some_and(|batch| batch.due == Some(due)) {
            self.pacer.note_absence();
            let _ = self.submit_unasked();
        }
    }

    /// Returns the value that stands for all work so far.
    pub fn submit(&mut self) -> Result<u64> {
        self.pacer.note_request();
        self.submit_unasked()
    }

    fn submit_unasked(&mut self) -> Result<u64> {
        let timeline = &self.timeline;
        if let Some(batch) = &mut self.open {
            if timeline.is_held(batch.value) {
                // It stays behind the earlier ones.
            } else if batch.is_blocked() {
                timeline.hold_from(Some(batch.value));
            } else {
                batch.give_to_driver(timeline)?;
            }
            trace_submission(&self.gpu, timeline, batch);
            let duration = batch.duration(&self.speeds);
            self.backlog += duration;
            timeline.set_time_left(timeline.time_left() + duration);
            timeline.set_submitted(batch.value);
        }
        self.in_flight.extend(self.open.take());
        Ok(timeline.submitted())
    }

    /// Submits the prepared batch with a signal, or leaves it without.
    pub fn submit_with(&mut self, signal: SemaphorePoint) -> Result<u64> {
        self.open.as_mut().expect("a batch was prepared").signal = Some(signal);
        self.submit().inspect_err(|_| self.open.iter_mut().for_each(|batch| batch.signal = None))
    }

    pub fn is_blocked(&self) -> bool {
        self.open.as_ref().is_some_and(Batch::is_blocked)
    }

    /// Gives the driver the held batches that are no longer blocked. Returns whether there were any.
    pub fn release_held(&mut self) -> bool {
        let first = self.in_flight.partition_point(|batch| !self.timeline.is_held(batch.value));
        for batch in self.in_flight.range_mut(first..) {
            // A failed submission is tried again next time.
            if batch.is_blocked() || batch.give_to_driver(&self.timeline).is_err() {
                break;
            }
            self.timeline.hold_from((batch.value < self.timeline.submitted()).then_some(batch.value + 1));
        }
        self.in_flight.get(first).is_some_and(|batch| !self.timeline.is_held(batch.value))
    }

    /// Lets go of finished batches.
    pub fn retire(&mut self, garbage: &mut Garbage) -> Result<()> {
        while let Some(value) = self.oldest_in_flight()
            && self.timeline.has_reached(value)?
        {
            let batch = self.in_flight.pop_front().expect("a batch is in flight");
            self.load -= batch.load;
            self.backlog -= batch.duration(&self.speeds);
            // Estimates that are too high would otherwise add up.
            self.timeline.set_time_left(self.timeline.time_left().min(self.backlog));
            garbage.push(batch.payload);
            if self.spare.len() < SPARE_COMMAND_BUFFERS {
                self.spare.push(batch.commands);
            }
        }
        Ok(())
    }

    /// Uses time that would be spent waiting. A failure is left for the next batch to meet.
    pub fn ready_next_batch(&mut self) {
        if self.ready.is_none() && !self.in_flight.is_empty() {
            self.ready = self.begin_commands().ok();
        }
    }

    fn begin_commands(&mut self) -> Result<CommandBuffer> {
        if let Some(ready) = self.ready.take() {
            return Ok(ready);
        }
        let pool = match &self.pool {
            Some(pool) => pool,
            None => self.pool.insert(CommandPool::new(&self.gpu, self.hardware_queue)?),
        };
        let mut commands = self.spare.pop().map_or_else(|| CommandBuffer::new(pool), Ok)?;
        commands.begin().map(|()| commands)
    }

    fn begin_batch(&mut self, garbage: &mut Garbage) -> Result<Batch> {
        self.retire(garbage)?;
        let commands = self.begin_commands()?;
        Ok(Batch::new(commands, self.timeline.submitted() + 1))
    }
}

fn trace_op(gpu: &Gpu, at: &Use, op: &Op) {
    if gpu.log().wants(Level::Trace) {
        let verb = |writing| if writing { "write" } else { "read" };
        let accesses: String = op
            .accesses()
            .map(|(region, writing)| format!(" {}={}+{}", verb(writing), region.address(), region.len))
            .collect();
        gpu.log().trace(format_args!("op queue={} value={}{accesses}", at.timeline.id(), at.value));
    }
}

fn trace_submission(gpu: &Gpu, timeline: &Timeline, batch: &Batch) {
    if gpu.log().wants(Level::Trace) {
        if batch.writes_host_memory {
            gpu.log().trace(format_args!("host-barrier queue={}", timeline.id()));
        }
        let waits: String =
            batch.waits.iter().map(|wait| format!(" wait={}:{}", wait.timeline.id(), wait.value)).collect();
        gpu.log().trace(format_args!("submit queue={} value={}{waits}", timeline.id(), batch.value));
    }
}
