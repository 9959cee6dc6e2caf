//! When a batch is submitted unasked, judged by an estimate of how long the device will take for it.
//!
//! Between two submissions an H100 stands still for 9 to 16 µs, so a stream of commands should take few. But the device
//! must never run dry while work waits on the host. So work goes to an idle device at once, and behind a busy one it
//! gathers for a part of the time that the device still needs.
//!
//! For twenty transforms of 360 µs, the first is submitted alone. The second finds 350 µs of work left, and may wait a
//! quarter of that. By then the next twelve have filled the batch, and the last six are submitted 1.3 ms later.

use std::time::Duration;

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

/// How many bytes the device moves in a microsecond.
#[derive(Clone, Copy)]
pub struct Speeds {
    pub device: f64,
    pub host: f64,
}

impl Speeds {
    pub fn time_to_move(&self, region: &Region) -> Duration {
        let speed = if region.block().location() == Location::Host { self.host } else { self.device };
        Duration::from_nanos((region.len as f64 * 1e3 / speed) as u64)
    }

    /// For a kernel that the library knows nothing of: as if each workgroup moved 256 vectors.
    pub fn time_for_groups(&self, groups: [u32; 3]) -> Duration {
        let bytes = groups.into_iter().map(f64::from).product::<f64>() * 4096.0;
        Duration::from_nanos((bytes * 1e3 / self.device) as u64).min(LONGEST_BATCH)
    }
}

#[derive(Debug, PartialEq)]
pub enum Start {
    Now,
    After(Duration),
    WhenAsked,
}

impl Start {
    /// For a batch of `ops` operations that takes `time`, on a queue whose submitted work needs `time_left` more.
    pub fn of(ops: usize, time: Duration, time_left: impl FnOnce() -> Duration, may_defer: bool) -> Self {
        if ops >= MOST_OPS || time >= LONGEST_BATCH {
            return Self::Now;
        }
        match (time >= WORTH_A_SUBMISSION).then(time_left) {
            None => Self::WhenAsked,
            Some(left) if may_defer && left >= BUSY => Self::After((left / GATHERING).min(LONGEST_BATCH)),
            Some(left) if time < left / NEGLIGIBLE => Self::WhenAsked,
            Some(_) => Self::Now,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_goes_to_an_idle_device_at_once_and_gathers_behind_a_busy_one() {
        let micros = Duration::from_micros;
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
            assert_eq!(Start::of(ops, micros(time), || micros(left), may_defer), start, "{ops} {time} {left}");
        }
    }
}
