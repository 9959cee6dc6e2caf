//! Moves bytes between the caller's own memory and buffers.
//!
//! A long transfer is cut into stripes, one per thread, since one core copies more slowly than the bus. Each thread
//! alternates between two staging chunks, so its copying overlaps the device's.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::command::{Command, Coverage};
use super::op::Op;
use super::queue::Queue;
use super::route::{Route, Towards};
use super::staging::{CHUNK_BYTES, CHUNKS_PER_THREAD, MAX_THREADS, STAGING_BYTES};
use crate::error::Result;
use crate::memory::{Buffer, Region};
use crate::threads;
use crate::vulkan::Wait;

/// One thread's part of a transfer.
struct Stripe {
    buffer: Buffer,
    staging: Buffer,
}

impl Stripe {
    fn chunks(&self) -> u64 {
        self.buffer.len().div_ceil(CHUNK_BYTES)
    }

    /// A chunk's part of the buffer, its staging memory, and its offset in the stripe.
    fn chunk(&self, index: u64) -> (Buffer, Region, u64) {
        let offset = index * CHUNK_BYTES;
        let len = CHUNK_BYTES.min(self.buffer.len() - offset);
        let staged = self.staging.slice(index % CHUNKS_PER_THREAD * CHUNK_BYTES, len).region();
        (self.buffer.slice(offset, len), staged, offset)
    }

    /// A command that keeps the staging memory from other transfers, even if this one is given up halfway.
    fn command(&self) -> Command {
        let mut command = Command::default();
        command.hold(self.staging.clone());
        command
    }

    /// Returns the route's value at which the stripe has arrived.
    fn write(&self, route: &Route, put: impl Fn(u64, &Region) -> Result<()>) -> Result<u64> {
        let mut wait = Wait::begin();
        let mut busy_until = [0; CHUNKS_PER_THREAD as usize];
        for index in 0..self.chunks() {
            let (target, staged, offset) = self.chunk(index);
            let busy_until = &mut busy_until[(index % CHUNKS_PER_THREAD) as usize];
            route.wait(*busy_until, &mut wait)?;
            put(offset, &staged)?;
            let mut command = self.command();
            command.write(&target, Coverage::Whole);
            command.ops.push(Op::copy(staged, target.region()));
            *busy_until = route.run(command)?;
        }
        Ok(busy_until.into_iter().max().unwrap_or(0))
    }

    fn read(&self, route: &Route, mut take: impl FnMut(u64, &Region) -> Result<()>) -> Result<()> {
        let request = |index: u64| {
            let (source, staged, _) = self.chunk(index);
            let mut command = self.command();
            command.ops.push(Op::copy(source.region(), staged));
            route.run(command)
        };
        let (mut arrival, mut wait) = (request(0)?, Wait::begin());
        for index in 0..self.chunks() {
            let next = if index + 1 < self.chunks() { request(index + 1)? } else { arrival };
            route.wait(std::mem::replace(&mut arrival, next), &mut wait)?;
            let (_, staged, offset) = self.chunk(index);
            take(offset, &staged)?;
        }
        Ok(())
    }
}

impl Queue {
    /// Returns once `bytes` has been copied away.
    pub fn write(&self, target: &Buffer, bytes: &[u8]) -> Result<()> {
        let put = |offset: u64, to: &Region| to.block().write(to.start, &bytes[offset as usize..][..to.len as usize]);
        self.write_with(target, MAX_THREADS, put)
    }

    /// `put` fills each piece, which is mapped, with the bytes from an offset on. The scheduler may be locked.
    pub fn write_with(
        &self,
        target: &Buffer,
        threads: u64,
        put: impl Fn(u64, &Region) -> Result<()> + Sync,
    ) -> Result<()> {
        if target.is_empty() {
            return self.engine.gpu.ensure_alive();
        }
        let permit = self.admit_staged(target.len(), target.len().min(STAGING_BYTES))?;
        let (mut command, region) = (Command::default(), target.region());
        command.write(target, Coverage::Whole);
        if self.write_in_place(target, &region, || put(0, &region))? {
            return permit.record(command).map(drop);
        }
        // Reusing a chunk means waiting for the device, and so for any signal that the queue waits for.
        if target.len() <= CHUNK_BYTES || target.len() <= STAGING_BYTES && self.is_held_up(&region) {
            let staged = self.engine.stage(&mut command, target.len())?;
            put(0, &staged)?;
            command.ops.push(Op::copy(staged, region));
        } else {
            let stripes = self.stripes(target, threads)?;
            let parts = stripes.iter().zip((0..).step_by(stripes[0].buffer.len() as usize)).collect();
            let route = Route::new(self, Towards::Device, &region, Command::default())?;
            let ends = self.in_parallel(parts, |(stripe, first): (&Stripe, u64)| {
                stripe.write(&route, |offset, to| put(first + offset, to))
            })?;
            command.after = route.until(ends.into_iter().max().unwrap_or(0));
            command.staging.extend(stripes.into_iter().map(|stripe| stripe.staging));
        }
        permit.record(command).map(drop)
    }

    /// Returns once the bytes have arrived.
    pub fn read(&self, source: &Buffer, bytes: &mut [u8]) -> Result<()> {
        if source.is_empty() {
            return self.engine.gpu.ensure_alive();
        }
        let (mut command, region) = (Command::default(), source.region());
        command.read("src", source, Coverage::Whole)?;
        let _room = self.admit(source.len())?;
        let take = |bytes: &mut [u8], offset: u64, from: &Region| {
            from.block().read(from.start, &mut bytes[offset as usize..][..from.len as usize])
        };
        if !self.read_in_place(&mut command, &region, || take(bytes, 0, &region))? {
            let stripes = self.stripes(source, MAX_THREADS)?;
            let parts = stripes.iter().zip(bytes.chunks_mut(stripes[0].buffer.len() as usize)).collect();
            let route = Route::new(self, Towards::Host, &region, command)?;
            self.in_parallel(parts, |(stripe, bytes): (&Stripe, &mut [u8])| {
                stripe.read(&route, |offset, from| take(bytes, offset, from))
            })?;
        }
        self.engine.collect([&*self.timeline]);
        self.engine.gpu.ensure_alive()
    }

    /// The counterpart of `write_with`, on this thread alone, for a buffer that is written and not empty.
    pub fn read_with(&self, source: &Buffer, take: impl Fn(u64, &Region) -> Result<()>) -> Result<()> {
        let region = source.region();
        if !self.read_in_place(&mut Command::default(), &region, || take(0, &region))? {
            self.stripes(source, 1)?[0].read(&Route::new(self, Towards::Host, &region, Command::default())?, take)?;
        }
        self.engine.collect([&*self.timeline]);
        self.engine.gpu.ensure_alive()
    }

    fn in_parallel<I: Send, T: Send>(&self, parts: Vec<I>, work: impl Fn(I) -> Result<T> + Sync) -> Result<Vec<T>> {
        threads::map_interruptibly(parts, || self.engine.gpu.is_interrupted(), work)
    }

    fn reaches_directly(&self, region: &Region) -> bool {
        !self.engine.always_stage && region.block().is_host_accessible() && !region.slab.is_lent.load(Ordering::Relaxed)
    }

    /// Has the host write `target` itself if it can do so now, and returns whether it did.
    fn write_in_place(&self, target: &Buffer, region: &Region, write: impl Fn() -> Result<()> + Copy) -> Result<bool> {
        let is_short = region.len <= CHUNK_BYTES;
        if !self.reaches_directly(region) || is_short && !self.engine.gpu.properties.has_unified_memory() {
            return Ok(false);
        }
        let is_idle = self.engine.scheduler.with_stream(&self.timeline, |stream, garbage| {
            stream.retire(garbage)?;
            let is_idle = stream.is_idle() && region.unfinished_uses().is_empty();
            if is_idle {
                // So that no other thread has it zeroed.
                target.mark_written();
            }
            // To other threads, a short transfer is one step.
            (is_idle && is_short).then(write).transpose().map(|_| is_idle)
        })?;
        (is_idle && !is_short).then(write).transpose().map(|_| is_idle)
    }

    /// Has the host read `region` itself if that is best, and returns whether it did. It may have recorded `prelude`.
    fn read_in_place(&self, prelude: &mut Command, region: &Region, read: impl FnOnce() -> Result<()>) -> Result<bool> {
        if !self.reaches_directly(region) || region.block().is_slow_to_read() {
            return Ok(false);
        }
        let scheduler = &self.engine.scheduler;
        scheduler.record(&self.timeline, std::mem::take(prelude))?;
        self.timeline.wait(self.submit()?, Duration::MAX)?;
        scheduler.settle_region(region, false)?;
        if region.len > CHUNK_BYTES || !self.engine.gpu.properties.has_unified_memory() {
            return read().map(|()| true);
        }
        // To other threads, a short transfer is one step. One of them may have enqueued a write in the meantime.
        scheduler.with_stream(&self.timeline, |_, _| {
            region.conflicts(false).is_empty().then(read).transpose().map(|done| done.is_some())
        })
    }

    /// Takes all staging memory up front, so that running out of it changes nothing.
    fn stripes(&self, buffer: &Buffer, most_threads: u64) -> Result<Vec<Stripe>> {
        let ring_bytes = CHUNK_BYTES * CHUNKS_PER_THREAD;
        let wanted = buffer.len().div_ceil(ring_bytes).min(most_threads);
        let threads = if wanted > 1 { wanted.min(threads::cores() as u64) } else { 1 };
        let stripe_bytes = buffer.len().div_ceil(threads).next_multiple_of(CHUNK_BYTES);
        let stripe = |offset: u64| {
            let buffer = buffer.slice(offset, stripe_bytes.min(buffer.len() - offset));
            Ok(Stripe { staging: self.engine.staging(buffer.len().min(ring_bytes))?, buffer })
        };
        (0..buffer.len()).step_by(stripe_bytes as usize).map(stripe).collect()
    }
}
