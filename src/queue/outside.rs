//! Readies buffers and commands for use outside the library's queues, by the host or the application's Vulkan code.
//!
//! The scheduler cannot order what happens there. So these calls first store the zeros that a buffer owes, and wait for
//! the library's own work on it.

use std::any::Any;
use std::sync::atomic::Ordering;

use super::batch;
use super::command::Command;
use super::engine::Engine;
use super::op::Op;
use crate::error::{Result, ensure};
use crate::memory::{Buffer, Contents, Region};
use crate::vulkan::{Encoder, Location};

type Keep = Box<dyn Any + Send + Sync>;

/// A command that the application records into command buffers of its own, as often as it likes.
pub struct Detached {
    command: Command,
    _keep: Keep,
}

impl Engine {
    /// Waits for the work on a host buffer, stores the zeros that it owes, and returns its address.
    pub fn map(&self, buffer: &Buffer) -> Result<*mut u8> {
        ensure!(
            buffer.location() == Location::Host,
            InvalidArgument,
            "buffer is device memory; only buffers of a KFFT_MEMORY_HOST pool can be mapped"
        );
        self.gpu.ensure_alive()?;
        if buffer.is_empty() {
            return Ok(std::ptr::null_mut());
        }
        let region = buffer.region();
        self.scheduler.settle_region(&region, true)?;
        buffer.zero_on_host();
        // A read on another thread may have left those zeros to the device in the meantime.
        self.scheduler.settle_region(&region, false)?;
        Ok(region.block().map(region.range()))
    }

    /// Stores the zeros that `buffer` owes, which could later overwrite what the library did not see written.
    pub fn store_zeros(&self, buffer: &Buffer) -> Result<()> {
        self.gpu.ensure_alive()?;
        if buffer.is_empty() || buffer.contents() != Contents::Zeros {
            return Ok(());
        }
        self.scheduler.store_zeros(buffer)
    }

    /// Also waits for all work on `buffer`, which is not empty, an earlier owner's included.
    pub fn expose(&self, buffer: &Buffer) -> Result<()> {
        self.store_zeros(buffer)?;
        self.lend(&buffer.region(), true)
    }

    fn lend(&self, region: &Region, writing: bool) -> Result<()> {
        region.slab.is_lent.store(true, Ordering::Relaxed);
        self.scheduler.settle_region(region, writing)
    }

    /// Waits for all that `command` must follow. `keep` reserves the memory that it uses and does not itself hold.
    pub fn detach(&self, command: Command, keep: Keep) -> Result<Detached> {
        command.ops.iter().try_for_each(Op::check_usage)?;
        command.observed.iter().chain(&command.written).try_for_each(|buffer| self.store_zeros(buffer))?;
        for (region, writing) in command.ops.iter().flat_map(Op::accesses) {
            self.lend(region, writing)?;
        }
        command.written.iter().for_each(Buffer::mark_written);
        Ok(Detached { command, _keep: keep })
    }
}

impl Detached {
    pub fn record(&self, encoder: &mut Encoder) {
        let mut acquired = Vec::new();
        self.command.ops.iter().for_each(|op| batch::encode(encoder, &mut acquired, true, op));
        batch::release(encoder, &mut acquired);
    }
}
