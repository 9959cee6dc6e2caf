//! The way of host arrays under Vulkan: an arena is a buffer, and a channel a queue.

use std::ops::Range;
use std::sync::Arc;

use super::execution::Execution;
use crate::error::Result;
use crate::memory::{Buffer, Pool, Region};
use crate::queue::{Engine, Queue, Workspace};
use crate::transform::host::{Arena, BrickWork, Bus, Channel, Drain, Fill};

pub struct VulkanBus<'a> {
    pub engine: &'a Arc<Engine>,
    /// The caller's, of device memory.
    pub pool: Option<Arc<Pool>>,
}

impl Bus for VulkanBus<'_> {
    fn largest_arena(&self) -> (u64, bool) {
        let largest = self.engine.gpu.properties.largest_buffer_bytes;
        self.pool
            .as_ref()
            .filter(|pool| pool.max_bytes() < largest)
            .map_or((largest, false), |pool| (pool.max_bytes(), true))
    }

    fn make_room(&self, wanted: u64) -> u64 {
        self.engine.make_room(wanted)
    }

    fn is_interrupted(&self) -> bool {
        self.engine.gpu.is_interrupted()
    }

    fn arena(&self, bytes: u64) -> Result<Box<dyn Arena + '_>> {
        let buffer = self.pool.clone().map_or(Workspace::Own(None), Workspace::Pool).take_one(self.engine, bytes)?;
        // Kernels may skip parts of a cargo that then travel unused.
        buffer.commit();
        Ok(Box::new((self.engine, buffer)))
    }
}

impl Arena for (&Arc<Engine>, Buffer) {
    fn channel(&self) -> Result<Box<dyn Channel + '_>> {
        Ok(Box::new(VulkanChannel { queue: Queue::borrow(self.0)?, arena: &self.1 }))
    }
}

struct VulkanChannel<'a> {
    queue: Queue,
    arena: &'a Buffer,
}

impl VulkanChannel<'_> {
    fn part(&self, place: Range<u64>) -> Buffer {
        self.arena.slice(place.start, place.end - place.start)
    }
}

impl Channel for VulkanChannel<'_> {
    fn upload(&mut self, place: Range<u64>, fill: Fill) -> Result<()> {
        let put = |offset, to: &Region| to.block().write_with(to.start, to.len, |piece| fill(offset, piece));
        self.queue.write_with(&self.part(place), 1, put)
    }

    fn run(&mut self, BrickWork { catalog, plan, crossing, settings, start, scratch }: BrickWork) -> Result<()> {
        let places = crossing.cargo.iter().map(|cargo| cargo.as_ref().map(|cargo| start + cargo.place.start));
        let buffers = places.map(|offset| offset.map(|offset| (self.arena.clone(), offset))).collect();
        let workspace = Workspace::Buffer(self.part(scratch), 0);
        Execution { plan: plan.clone(), operation: crossing.operation, buffers, workspace, settings }
            .enqueue(catalog, &self.queue)
    }

    fn download(&mut self, place: Range<u64>, drain: Drain) -> Result<()> {
        self.queue.read_with(&self.part(place), |offset, from| {
            from.block().read_with(from.start, from.len, |piece| drain(offset, piece))
        })
    }

    /// The scheduler orders the queues by the memory that they use.
    fn hand_over(&mut self) -> Result<()> {
        Ok(())
    }
}
