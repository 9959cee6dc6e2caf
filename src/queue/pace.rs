//! When a batch is submitted unasked, judged by an estimate of how long the device will take for it.
//!
//! Between two submissions an H100 stands still for about 7 µs, so a stream of commands should take few. But the
//! device must never run dry while work waits on the host. So work goes to an idle device at once, and behind a busy
//! one it gathers for a part of the time that the device still needs.
//!
//! For twenty transforms of 360 µs, the first is submitted alone. The second finds 350 µs of work left, and may wait a
//! quarter of that. By then the next twelve have filled the batch, and the last six are submitted 1.3 ms later.
//!
//! Starting at once gains nothing if the caller enqueues a few more commands and then waits, and costs that gap. So a
//! queue whose last burst of commands ended like that gives the next one a moment to do the same.

use std::time::{Duration, Instant};

use crate::memory::Region;
use crate::vulkan::Location;

/// Desktop drivers reset a GPU that spends half a second or more on one submission, and the estimate for a GPU that
/// nobody has timed may be far too low.
pub const LONGEST_BATCH: Duration = Duration::from_millis(5);

/// Less work than this waits for more, or for a call that needs it.
const WORTH_A_SUBMISSION: Duration = Duration::from_micros(50);

/// The device would otherwise stand idle while the host records many tiny commands.
const MOST_OPS: usize = 128;

/// With less work left than this, the device could run dry before a thread has woken.
const BUSY: Duration = Duration::from_micros(150);

/// A batch gathers for this part of the work that is left, which allows for an estimate that is too high.
const GATHERING: u32 = 4;

/// Where no thread may submit it later, a batch gathers only while it is less than this part of the work that is left.
const NEGLIGIBLE: u32 = 16;

/// A burst that the caller submits within this time is best left in one piece.
const BRIEF_BURST: Duration = Duration::from_micros(75);

#[derive(Clone, Copy)]
pub struct Speeds {
    /// How many bytes the device moves in a microsecond, in each kind of memory.
    pub device: f64,
    pub host: f64,
    /// For how long the device stands still at a barrier.
    pub barrier: Duration,
}

impl Speeds {
    pub fn time_to_move(&self, region: &Region) -> Duration {
        let speed = if region.block().location() == Location::Host { self.host } else { self.device };
        time_for(region.len as f64, speed)
    }

    /// For a kernel that the library knows nothing of: as if each workgroup moved 256 vectors.
    pub fn time_for_groups(&self, groups: [u32; 3]) -> Duration {
        let bytes = groups.into_iter().map(f64::from).product::<f64>() * 4096.0;
        time_for(bytes, self.device).min(LONGEST_BATCH)
    }
}

fn time_for(bytes: f64, bytes_per_us: f64) -> Duration {
    Duration::from_nanos((bytes * 1e3 / bytes_per_us) as u64)
}

#[derive(Debug, PartialEq)]
pub enum Start {
    Now,
    After(Duration),
    WhenAsked,
}

/// The commands since there was first enough work to start, until the caller asks for them.
struct Burst {
    began: Instant,
    has_sequel: bool,
}

/// Paces one stream.
#[derive(Default)]
pub struct Pacer {
    burst: Option<Burst>,
    expects_brief_burst: bool,
}

impl Pacer {
    /// After a command, for a batch of `ops` operations that takes `time`, on a stream whose submitted work needs
    /// `time_left` more.
    pub fn start(
        &mut self,
        ops: usize,
        time: Duration,
        time_left: impl FnOnce() -> Duration,
        may_defer: bool,
    ) -> Start {
        match &mut self.burst {
            Some(burst) => burst.has_sequel = true,
            None if time >= WORTH_A_SUBMISSION => self.burst = Some(Burst { began: Instant::now(), has_sequel: false }),
            None => {}
        }
        if ops >= MOST_OPS || time >= LONGEST_BATCH {
            return Start::Now;
        }
        match (time >= WORTH_A_SUBMISSION).then(time_left) {
            None => Start::WhenAsked,
            Some(left) if may_defer && left >= BUSY => Start::After((left / GATHERING).min(LONGEST_BATCH)),
            Some(_) if may_defer && self.expects_brief_burst => Start::After(BRIEF_BURST),
            Some(left) if time < left / NEGLIGIBLE => Start::WhenAsked,
            Some(_) => Start::Now,
        }
    }

    /// The caller has asked for its commands to start.
    pub fn note_request(&mut self) {
        if let Some(Burst { began, has_sequel }) = self.burst.take() {
            self.expects_brief_burst = has_sequel && began.elapsed() < BRIEF_BURST;
        }
    }

    /// A deferred batch has fallen due, so the caller has turned to other things.
    pub fn note_absence(&mut self) {
        *self = Self::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn micros(count: u64) -> Duration {
        Duration::from_micros(count)
    }

    #[test]
    fn work_goes_to_an_idle_device_at_once_and_gathers_behind_a_busy_one() {
        for (ops, time, left, may_defer, start) in [
            (1, 360, 0, true, Start::Now),
            (1, 360, 100, true, Start::Now),
            (1, 360, 360, true, Start::After(micros(90))),
            (1, 360, 1_000_000, true, Start::After(micros(5000))),
            (1, 5000, 1_000_000, true, Start::Now),
            (1, 360, 360, false, Start::Now),
            (1, 360, 1_000_000, false, Start::WhenAsked),
            (127, 10, 0, true, Start::WhenAsked),
            (128, 10, 1000, true, Start::Now),
        ] {
            let found = Pacer::default().start(ops, micros(time), || micros(left), may_defer);
            assert_eq!(found, start, "{ops} {time} {left}");
        }
    }

    #[test]
    fn only_a_brief_burst_of_several_commands_makes_the_next_one_wait() {
        let on_idle_device = |pacer: &mut Pacer| pacer.start(1, micros(360), || Duration::ZERO, true);
        // A start in the future keeps a burst brief however slowly the test runs.
        let (brief, long) = (Instant::now() + Duration::from_secs(3600), Instant::now() - BRIEF_BURST);
        let (mut pacer, waits) = (Pacer::default(), || Start::After(BRIEF_BURST));
        let mut first_of_burst = |commands: usize, began: Option<Instant>| {
            let mut starts = Vec::from_iter((0..commands).map(|_| on_idle_device(&mut pacer)));
            match began {
                Some(began) => {
                    pacer.burst.as_mut().unwrap().began = began;
                    pacer.note_request();
                }
                None => pacer.note_absence(),
            }
            starts.remove(0)
        };
        for (commands, began) in [(1, Some(brief)), (4, Some(long)), (4, None)] {
            assert_eq!(first_of_burst(4, Some(brief)), Start::Now);
            assert_eq!(first_of_burst(4, Some(brief)), waits());
            assert_eq!(first_of_burst(commands, began), waits());
        }
        assert_eq!(first_of_burst(1, None), Start::Now);
    }
}
