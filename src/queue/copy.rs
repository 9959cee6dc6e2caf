//! Copies between buffers.

use super::command::{Command, Coverage};
use super::op::Op;
use super::queue::Queue;
use super::route::{Route, Towards};
use crate::error::Result;
use crate::memory::{Buffer, Region};
use crate::vulkan::Location;

/// An overlapping copy goes through scratch of at most this size.
const BOUNCE_BYTES: u64 = 16 << 20;

impl Queue {
    /// Copies between buffers of one length, as `memmove` does.
    pub fn copy(&self, source: &Buffer, target: &Buffer) -> Result<()> {
        if target.is_empty() {
            return self.engine.gpu.ensure_alive();
        }
        let mut command = Command::default();
        command.read("src", source, Coverage::Whole)?;
        let permit = self.admit(target.len())?;
        let (from, to) = (source.region(), target.region());
        if source.location() != target.location() && Route::takes_transfer_queue(self, &[&from, &to]) {
            return permit.record(self.copy_across_bus(command, source, target)?).map(drop);
        }
        command.write(target, Coverage::Whole);
        if !from.overlaps(&to) {
            self.engine.append_copy(&mut command, &from, &to)?;
        } else if from.start != to.start {
            self.append_overlapping_copy(&mut command, &from, &to)?;
        }
        permit.record(command).map(drop)
    }

    /// Starts a copy across the bus, and returns the command that makes the queue wait for it.
    fn copy_across_bus(&self, prelude: Command, source: &Buffer, target: &Buffer) -> Result<Command> {
        let towards = if target.location() == Location::Device { Towards::Device } else { Towards::Host };
        let route = Route::new(self, towards, &target.region(), prelude)?;
        let (mut copy, mut sequel) = (Command::default(), Command::default());
        copy.write(target, Coverage::Whole);
        copy.ops.push(Op::copy(source.region(), target.region()));
        sequel.after = route.until(route.run(copy)?);
        Ok(sequel)
    }

    fn append_overlapping_copy(&self, command: &mut Command, source: &Region, target: &Region) -> Result<()> {
        let bounce = command.use_scratch(self.workspace().take_one(&self.engine, target.len.min(BOUNCE_BYTES))?);
        let mut offsets: Vec<u64> = (0..target.len).step_by(bounce.len as usize).collect();
        if target.start > source.start {
            offsets.reverse();
        }
        offsets.into_iter().try_for_each(|offset| {
            let len = bounce.len.min(target.len - offset);
            self.engine.append_copy(command, &source.slice(offset, len), &bounce.slice(0, len))?;
            self.engine.append_copy(command, &bounce.slice(0, len), &target.slice(offset, len))
        })
    }
}
