//! Points in a queue's work whose device time can be read.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::Queue;
use super::command::{Command, Op};
use crate::error::{Result, ensure, error};
use crate::vulkan::Timestamps;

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
    (mark % u64::from(Timestamps::SLOTS)) as u32
}

impl Queue {
    pub fn mark(&self) -> Result<u64> {
        let permit = self.admit(0)?;
        let mut ring = self.marks.0.lock();
        let timestamps = match &ring.timestamps {
            Some(timestamps) => timestamps.clone(),
            None => ring.timestamps.insert(Arc::new(Timestamps::new(&self.engine.gpu)?)).clone(),
        };
        let mut command = Command::default();
        command.ops.push(Op::timestamp(timestamps, slot(ring.latest + 1)));
        let value = permit.record(command)?;
        ring.latest += 1;
        ring.values.push_front(value);
        ring.values.truncate(Timestamps::SLOTS as usize);
        Ok(ring.latest)
    }

    /// Waits for the later mark.
    pub fn elapsed_ns(&self, from: u64, to: u64) -> Result<u64> {
        let both_kept = |ring: &Ring| ring.value_of("from", from).and(ring.value_of("to", to));
        let value = both_kept(&self.marks.0.lock())?;
        ensure!(from <= to, InvalidArgument, "from is {from}, which is later than to, {to}");
        self.submit()?;
        self.wait(value, Duration::MAX)?;
        let ring = self.marks.0.lock();
        both_kept(&ring)?;
        ring.timestamps.as_ref().expect("a mark was made").elapsed_ns(slot(from), slot(to))
    }
}
