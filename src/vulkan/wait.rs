//! How the host waits for the device: it wakes in time, but does not keep a core busy for long.
//!
//! A thread that sleeps in the driver wakes up to a quarter of a millisecond late, which only a long wait can afford.
//! So a short wait polls, a middling one naps between polls, and only a long one sleeps in the driver.

use std::thread;
use std::time::{Duration, Instant};

use super::gpu::Gpu;
use super::semaphore::Semaphore;
use crate::error::Result;
use crate::threads::{self, INTERRUPT_INTERVAL};

/// Until then, not even a system call is worth its time.
const SPINNING: Duration = Duration::from_micros(200);
/// From then on, a nap's tenth of a millisecond of lateness is a few percent.
const POLLING: Duration = Duration::from_millis(2);
/// From then on, so is the driver's.
const NAPPING: Duration = Duration::from_millis(16);
const NAPS_PER_WAIT: u32 = 64;

#[derive(Debug, PartialEq)]
enum Pause {
    Spin,
    Yield,
    Nap(Duration),
    Sleep,
}

impl Pause {
    /// For a wait that takes at least about `length` in all.
    fn within(length: Duration) -> Self {
        match length {
            _ if length < SPINNING => Self::Spin,
            _ if length < POLLING => Self::Yield,
            _ if length < NAPPING => Self::Nap(length / NAPS_PER_WAIT),
            _ => Self::Sleep,
        }
    }
}

/// One wait as the caller sees it, which may be for several things in turn.
pub struct Wait {
    start: Instant,
    /// When the interrupt callback is next asked, from the start.
    next_check: Duration,
}

impl Wait {
    pub fn begin() -> Self {
        Self { start: Instant::now(), next_check: INTERRUPT_INTERVAL }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Fails if the call is interrupted, which it asks only now and then. Returns the time since the start.
    #[inline]
    pub fn check_interrupt(&mut self, gpu: &Gpu) -> Result<Duration> {
        let elapsed = self.elapsed();
        if elapsed >= self.next_check {
            self.next_check = elapsed + INTERRUPT_INTERVAL;
            threads::ensure_uninterrupted(|| gpu.is_interrupted())?;
        }
        Ok(elapsed)
    }

    /// Goes on until `has_reached` sees `value`, which is `expected` to take about that long. Returns false once the
    /// whole wait has lasted `limit`.
    #[inline]
    pub fn until(
        &mut self,
        (semaphore, value): (&Semaphore, u64),
        expected: Duration,
        limit: Duration,
        has_reached: impl Fn() -> Result<bool>,
    ) -> Result<bool> {
        while !has_reached()? {
            let waited = self.check_interrupt(&semaphore.gpu)?;
            if waited >= limit {
                return Ok(false);
            }
            match Pause::within(waited.max(expected)) {
                Pause::Spin => std::hint::spin_loop(),
                Pause::Yield => thread::yield_now(),
                Pause::Nap(nap) => thread::sleep(nap.min(limit - waited)),
                // It also ends in time to notice a loss that another thread saw.
                Pause::Sleep => _ = semaphore.sleep(value, limit.min(self.next_check) - waited)?,
            }
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_is_a_small_part_of_the_wait_and_long_waits_leave_the_core() {
        let pause = |micros| Pause::within(Duration::from_micros(micros));
        assert_eq!([pause(20), pause(360), pause(1500)], [Pause::Spin, Pause::Yield, Pause::Yield]);
        assert_eq!([pause(6400), pause(100_000)], [Pause::Nap(Duration::from_micros(100)), Pause::Sleep]);
    }
}
