//! Where one command's scratch comes from: the library's pools, the caller's pool or the caller's buffer.
//!
//! Kernels reach memory by its device address, which an application's `VkBuffer` may lack. Such an array gets a
//! *stand-in*: scratch that kernels use in its place, with a copy before or after them.

use std::sync::Arc;

use super::command::Command;
use super::engine::Engine;
use super::fixed_kernels::VECTOR_BYTES;
use super::queue::Queue;
use super::scratch::SHARE_OF_MEMORY;
use crate::error::{Result, ensure};
use crate::memory::{ALIGNMENT, Buffer, Pool, Region};
use crate::vulkan::{Location, Properties};

#[derive(Clone)]
pub enum Workspace {
    /// The library's own, for the queue with this id.
    Own(Option<u64>),
    Pool(Arc<Pool>),
    /// The caller's buffer, and how much of it is taken.
    Buffer(Buffer, u64),
}

impl Workspace {
    /// As it serves a command of `queue`.
    pub fn on(&self, queue: &Queue) -> Self {
        if matches!(self, Self::Own(_)) { queue.workspace() } else { self.clone() }
    }

    /// What two areas take together, the second starting aligned.
    pub fn footprint([first, second]: [u64; 2]) -> u64 {
        if second == 0 { first } else { first.next_multiple_of(ALIGNMENT) + second }
    }

    /// What a stand-in for `bytes` takes at most, with the padding before the next area.
    pub fn stand_in_footprint(bytes: u64) -> u64 {
        (bytes + VECTOR_BYTES - 1).next_multiple_of(ALIGNMENT)
    }

    /// Refuses what cannot serve a command that works on `arrays`.
    pub fn check<'a>(&self, mut arrays: impl Iterator<Item = &'a Region>) -> Result<()> {
        match self {
            Self::Pool(pool) => {
                let is_device = pool.location() == Location::Device;
                ensure!(
                    is_device,
                    InvalidArgument,
                    "scratch_pool is a KFFT_MEMORY_HOST pool, but scratch is device memory"
                );
            }
            Self::Buffer(buffer, _) if !buffer.is_empty() => {
                let (address, offset, region) =
                    (buffer.address(format_args!("scratch"))?, buffer.offset(), buffer.region());
                let is_aligned = address.is_multiple_of(VECTOR_BYTES);
                ensure!(
                    is_aligned,
                    InvalidArgument,
                    "scratch begins at offset {offset}, not a multiple of {VECTOR_BYTES}"
                );
                ensure!(
                    !arrays.any(|array| array.overlaps(&region)),
                    InvalidArgument,
                    "scratch overlaps one of the arrays"
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Asking for more than this would at best make a pool wait for the device.
    pub fn affordable(&self, engine: &Engine) -> u64 {
        let Properties { memory_bytes, largest_buffer_bytes, .. } = engine.gpu.properties;
        match self {
            Self::Own(_) => largest_buffer_bytes.min(memory_bytes / SHARE_OF_MEMORY),
            Self::Pool(pool) => largest_buffer_bytes.min(pool.max_bytes()),
            Self::Buffer(buffer, taken) => buffer.len().saturating_sub(*taken),
        }
    }

    /// All of the areas or none. An empty one takes nothing.
    pub fn take(&mut self, engine: &Engine, areas: [u64; 2]) -> Result<[Option<Buffer>; 2]> {
        let ([first, second], footprint) = (areas, Self::footprint(areas));
        let pool = match self {
            _ if footprint == 0 => return Ok([None, None]),
            Self::Own(queue) => engine.scratch.pool_for(*queue, footprint),
            Self::Pool(pool) => pool.clone(),
            Self::Buffer(buffer, taken) => {
                let (has, end) = (buffer.len(), *taken + footprint);
                ensure!(end <= has, InvalidArgument, "scratch has {has} bytes, but at least {end} are needed");
                let areas = [(*taken, first), (end - second, second)];
                *taken = end.next_multiple_of(ALIGNMENT);
                return Ok(areas.map(|(start, len)| (len > 0).then(|| buffer.slice(start, len))));
            }
        };
        let allocate = |len: u64| (len > 0).then(|| engine.allocate(&pool, len)).transpose();
        Ok([allocate(first)?, allocate(second)?])
    }

    /// One area, which is not empty.
    pub fn take_one(&mut self, engine: &Engine, len: u64) -> Result<Buffer> {
        self.take(engine, [len, 0]).map(|[area, _]| area.expect("the area is not empty"))
    }

    /// Scratch as long as `region` and aligned like it.
    pub fn stand_in(&mut self, engine: &Engine, command: &mut Command, region: &Region) -> Result<Region> {
        let skew = region.start % VECTOR_BYTES;
        let area = self.take_one(engine, skew + region.len)?;
        Ok(command.use_scratch(area).slice(skew, region.len))
    }

    /// A stand-in that holds what `region` does when the command starts.
    pub fn copy_of(&mut self, engine: &Engine, command: &mut Command, region: &Region) -> Result<Region> {
        let copy = self.stand_in(engine, command, region)?;
        engine.append_copy(command, region, &copy).map(|()| copy)
    }
}

impl Queue {
    /// The library's own scratch.
    pub fn workspace(&self) -> Workspace {
        Workspace::Own(Some(self.timeline.id()))
    }
}
