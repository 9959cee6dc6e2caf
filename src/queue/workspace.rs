//! Where one command's scratch comes from, and stand-ins for memory that kernels cannot reach.

use std::sync::Arc;

use super::command::{Command, Op};
use super::engine::Engine;
use super::fixed_kernels::VECTOR_BYTES;
use crate::error::{Result, ensure};
use crate::memory::{ALIGNMENT, Buffer, Pool, Region};
use crate::vulkan::Location;

#[derive(Clone, Default)]
pub enum Workspace {
    /// The library's own pool.
    #[default]
    Own,
    Pool(Arc<Pool>),
    /// The caller's buffer, and how much of it is taken.
    Buffer(Buffer, u64),
}

impl Workspace {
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
        match self {
            Self::Own => engine.gpu.properties.memory_bytes / 4,
            Self::Pool(pool) => pool.max_bytes(),
            Self::Buffer(buffer, taken) => buffer.len().saturating_sub(*taken),
        }
    }

    /// All of the areas or none.
    pub fn take(&mut self, engine: &Engine, [first, second]: [u64; 2]) -> Result<[Buffer; 2]> {
        let pool = match self {
            Self::Own => None,
            Self::Pool(pool) => Some(&*pool),
            Self::Buffer(buffer, taken) => {
                let (has, end) = (buffer.len(), *taken + Self::footprint([first, second]));
                ensure!(
                    end == *taken || end <= has,
                    InvalidArgument,
                    "scratch has {has} bytes, but at least {end} are needed"
                );
                let areas =
                    [(*taken, first), (end - second, second)].map(|(start, len)| buffer.slice(start.min(has), len));
                *taken = end.next_multiple_of(ALIGNMENT);
                return Ok(areas);
            }
        };
        Ok([engine.scratch(pool, first)?, engine.scratch(pool, second)?])
    }

    /// Scratch as long as `region` and aligned like it.
    pub fn stand_in(&mut self, engine: &Engine, command: &mut Command, region: &Region) -> Result<Region> {
        let skew = region.start % VECTOR_BYTES;
        let [area, _] = self.take(engine, [skew + region.len, 0])?;
        Ok(command.use_scratch(area).slice(skew, region.len))
    }

    /// A stand-in that holds what `region` does when the command starts.
    pub fn copy_of(&mut self, engine: &Engine, command: &mut Command, region: &Region) -> Result<Region> {
        let copy = self.stand_in(engine, command, region)?;
        engine.append_copy(command, region, &copy).map(|()| copy)
    }
}

impl Command {
    /// Lets `append` have kernels write all of `target`, through a stand-in if they cannot reach it.
    pub(super) fn overwrite(
        &mut self,
        engine: &Engine,
        target: &Region,
        append: impl FnOnce(&mut Self, &Region) -> Result<()>,
    ) -> Result<()> {
        if target.block().is_addressable() {
            return append(self, target);
        }
        let stand_in = Workspace::Own.stand_in(engine, self, target)?;
        append(self, &stand_in)?;
        self.ops.push(Op::copy(stand_in, target.clone()));
        Ok(())
    }
}
