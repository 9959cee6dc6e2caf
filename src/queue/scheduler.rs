//! Orders the commands of all of a device's queues.
//!
//! One lock guards all streams, so looking up a command's conflicts and recording it are one step to other threads. The
//! lock is never held while waiting for the device or compiling.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::command::{Command, Coverage};
use super::load::Load;
use super::pace::Speeds;
use super::stream::{Garbage, Stream};
use super::streams::Streams;
use super::watcher::{Outlook, Watcher};
use super::zeroing::{ZeroWord, Zeroing};
use crate::error::{Result, ensure};
use crate::memory::{Buffer, Region, Use, Uses};
use crate::process;
use crate::round::{MOST_UNFINISHED, make_round};
use crate::vulkan::{Gpu, Timeline, Wait};

pub struct Scheduler {
    gpu: Arc<Gpu>,
    pub zeros: ZeroWord,
    state: Arc<Mutex<SchedulerState>>,
    watcher: OnceLock<Watcher>,
}

struct SchedulerState {
    streams: Streams,
    zeroing: Zeroing,
}

impl Scheduler {
    pub fn new(gpu: &Arc<Gpu>, speeds: Speeds) -> Result<Self> {
        let zeros = ZeroWord::new(gpu)?;
        let state = SchedulerState { streams: Streams::new(gpu, speeds), zeroing: Zeroing::new(zeros.clone()) };
        Ok(Self { gpu: gpu.clone(), zeros, state: Arc::new(state.into()), watcher: OnceLock::new() })
    }

    pub fn open_stream(&self) -> Result<Arc<Timeline>> {
        self.locked(|state, _| state.streams.open())
    }

    pub fn open_transfer_stream(&self) -> Result<Arc<Timeline>> {
        self.locked(|state, _| state.streams.open_for_transfers())
    }

    /// Accepted work still completes.
    pub fn close_stream(&self, timeline: &Timeline) {
        self.state.lock().streams.close(timeline);
        self.collect([]);
    }

    pub fn with_stream<T>(
        &self,
        timeline: &Timeline,
        work: impl FnOnce(&mut Stream, &mut Garbage) -> Result<T>,
    ) -> Result<T> {
        self.locked(|state, garbage| state.streams.with(timeline.id(), |stream| work(stream, garbage)))
    }

    /// Records all of a part of a command or none of it, for the caller to submit. Returns the value at which it is
    /// complete.
    pub fn record(&self, timeline: &Timeline, mut part: Command) -> Result<u64> {
        self.locked(|state, garbage| self.record_in(state, timeline, &mut part, Load::default(), garbage))
    }

    /// As `record`, for a command that starts when that is worth it. `load` was counted at admission, and now passes
    /// to the batch.
    pub fn enqueue(&self, timeline: &Timeline, mut command: Command, load: Load) -> Result<u64> {
        let (value, is_deferred) = self.locked(|state, garbage| {
            let value = self.record_in(state, timeline, &mut command, load, garbage)?;
            Ok((value, state.streams.pace(timeline, self.gpu.may_submit_unasked())))
        })?;
        if is_deferred {
            match self.watch() {
                Ok(watcher) => watcher.wake(),
                Err(_) => _ = self.with_stream(timeline, |stream, _| stream.submit()),
            }
        }
        Ok(value)
    }

    fn record_in(
        &self,
        SchedulerState { streams, zeroing }: &mut SchedulerState,
        timeline: &Timeline,
        command: &mut Command,
        load: Load,
        garbage: &mut Garbage,
    ) -> Result<u64> {
        let was_held = timeline.has_held_work();
        zeroing.precede(command, Some(timeline), streams, garbage)?;
        let value = streams.record(timeline, command, load, garbage)?;
        if !was_held && timeline.has_held_work() {
            self.watcher.get().into_iter().for_each(Watcher::wake);
        }
        Ok(value)
    }

    /// Stores the zeros that `buffer` owes, and waits for them.
    pub fn store_zeros(&self, buffer: &Buffer) -> Result<()> {
        let mut reading = Command::default();
        reading.read("buffer", buffer, Coverage::Whole)?;
        let work = self.locked(|SchedulerState { streams, zeroing }, garbage| {
            zeroing.precede(&mut reading, None, streams, garbage)?;
            // This call's zeros, or those of one that failed or is still running.
            let mut work = buffer.region().conflicts(false);
            work.retain(|one| zeroing.does(one));
            Ok(work)
        })?;
        self.settle(&work)
    }

    /// Makes sure that held and deferred batches go on by themselves.
    pub fn watch(&self) -> Result<&Watcher> {
        if let Some(watcher) = self.watcher.get() {
            return Ok(watcher);
        }
        let state = self.state.clone();
        let watcher = Watcher::start(move || {
            release_all_held(&state);
            let streams = &mut state.lock().streams;
            // The exit waits only for the work that it finds submitted.
            let due = if process::is_exiting() { None } else { streams.submit_due() };
            Outlook { is_holding: streams.holds_work_back(), due }
        })?;
        Ok(self.watcher.get_or_init(|| watcher))
    }

    /// Under the watcher's lock, since validation layers stall if a poll overtakes a signal from the host.
    pub fn signal_and_release(&self, signal: impl FnOnce() -> Result<()>) -> Result<()> {
        self.locked(|state, _| signal().map(|()| state.streams.release_held()))
    }

    /// Does at once, for a few streams, what the watcher would after a pause.
    pub fn release_held(&self) {
        self.state.lock().streams.release_held();
    }

    /// Submits `uses` and waits for them.
    pub fn settle(&self, uses: &Uses) -> Result<()> {
        self.settle_within(uses, Duration::MAX)
    }

    pub fn settle_within(&self, uses: &Uses, timeout: Duration) -> Result<()> {
        let mut wait = Wait::begin();
        self.locked(|state, _| state.streams.submit_producers(uses))?;
        for one in uses.iter() {
            let done = one.timeline.resume(&mut wait, one.value, one.timeline.time_until(one.value), timeout)?;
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
        self.state.lock().streams.all_work()
    }

    /// The part of that which the driver was given.
    pub fn work_in_driver(&self) -> Uses {
        self.all_work()
            .iter()
            .map(|latest| Use { value: latest.timeline.given_to_driver(), ..latest.clone() })
            .collect()
    }

    /// Waits for what the driver was given, and submits nothing.
    pub fn drain(&self, deadline: Option<Instant>) {
        self.all_work().iter().for_each(|latest| latest.timeline.drain(deadline));
    }

    pub fn await_lock(&self, deadline: Instant) {
        drop(self.state.try_lock_until(deadline));
    }

    /// Lets go of finished work, and of `settled` for certain. Failures are left for the calls that wait to report.
    pub fn collect<'a>(&self, settled: impl IntoIterator<Item = &'a Timeline>) {
        let _ = self.locked(|SchedulerState { streams, .. }, garbage| {
            settled.into_iter().for_each(|timeline| streams.retire(timeline.id(), garbage));
            make_round(streams.count_running(), || streams.visit_next(garbage));
            Ok(())
        });
    }

    fn locked<T>(&self, work: impl FnOnce(&mut SchedulerState, &mut Garbage) -> Result<T>) -> Result<T> {
        let mut garbage = Garbage::new();
        let mut state = self.state.lock();
        self.gpu.ensure_alive()?;
        work(&mut state, &mut garbage)
    }
}

impl Drop for Scheduler {
    /// What still waits for a signal is given up, since the signal may never come.
    fn drop(&mut self) {
        self.watcher.take();
        release_all_held(&self.state);
        self.drain(None);
        self.gpu.log().trace(format_args!("idle"));
    }
}

/// Takes the lock anew for each few streams, so that other calls get their turn.
fn release_all_held(state: &Mutex<SchedulerState>) {
    let rounds = state.lock().streams.count_held().div_ceil(MOST_UNFINISHED);
    (0..rounds).for_each(|_| state.lock().streams.release_held());
}
