//! Points in a queue's work whose device time can be read.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::admission::Permit;
use super::command::Command;
use super::op::Op;
use crate::error::{Result, ensure, error};
use crate::vulkan::{Gpu, Timestamps};

#[derive(Default)]
pub struct Marks(Mutex<Ring>);

#[derive(Default)]
struct Ring {
    timestamps: Option<Arc<Timestamps>>,
    /// Marks count from 1.
    latest: u64,
    /// The timeline values of the marks that still have their slots, latest first.
    values: VecDeque<u64>,
}

impl Ring {
    fn value_of(&self, name: &str, mark: u64) -> Result<u64> {
        let age = self.latest.checked_sub(mark).and_then(|age| usize::try_from(age).ok());
        age.and_then(|age| self.values.get(age).copied()).ok_or_else(|| {
            let (kept, latest) = (self.values.len(), self.latest);
            error!(InvalidArgument, "{name} is {mark}, but the queue keeps {kept} marks, the latest being {latest}")
        })
    }
}

fn slot(mark: u64) -> u32 {
    ((mark - 1) % u64::from(Timestamps::SLOTS)) as u32
}

impl Marks {
    pub fn add(&self, gpu: &Arc<Gpu>, permit: Permit) -> Result<u64> {
        let mut ring = self.0.lock();
        let timestamps = match &ring.timestamps {
            Some(timestamps) => timestamps.clone(),
            None => ring.timestamps.insert(Arc::new(Timestamps::new(gpu)?)).clone(),
        };
        let mut command = Command::default();
        command.ops.push(Op::timestamp(timestamps, slot(ring.latest + 1)));
        let value = permit.record(command)?;
        ring.latest += 1;
        ring.values.push_front(value);
        ring.values.truncate(Timestamps::KEPT as usize);
        Ok(ring.latest)
    }

    /// `wait` is given the timeline value at which the later mark is complete.
    pub fn elapsed_ns(&self, from: u64, to: u64, wait: impl FnOnce(u64) -> Result<()>) -> Result<u64> {
        let both_kept = |ring: &Ring| ring.value_of("from", from).and(ring.value_of("to", to));
        let value = both_kept(&self.0.lock())?;
        ensure!(from <= to, InvalidArgument, "from is {from}, which is later than to, {to}");
        wait(value)?;
        let ring = self.0.lock();
        both_kept(&ring)?;
        ring.timestamps.as_ref().expect("a mark was made").elapsed_ns(slot(from), slot(to))
    }
}
