//! A fixed number of device timestamps.

use std::sync::Arc;

use ash::vk;

use super::gpu::Gpu;
use crate::error::{Result, ensure};

pub struct Timestamps {
    gpu: Arc<Gpu>,
    pub(super) raw: vk::QueryPool,
}

impl Timestamps {
    /// So many of the latest can be read, if the slots are written in turn.
    pub const KEPT: u32 = 1024;
    /// Slots are reset in groups, since a reset delays the timestamp behind it by microseconds.
    pub(super) const GROUP: u32 = 64;
    pub const SLOTS: u32 = Self::KEPT + Self::GROUP;

    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        ensure!(gpu.properties.timestamp_bits > 0, Unsupported, "{} has no timestamps", gpu.properties.name);
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(Self::SLOTS);
        // SAFETY: `info` is complete.
        let raw = gpu.call("vkCreateQueryPool", |device| unsafe { device.create_query_pool(&info, None) })?;
        Ok(Self { gpu: gpu.clone(), raw })
    }

    /// Nanoseconds between two slots whose commands have finished.
    pub fn elapsed_ns(&self, from: u32, to: u32) -> Result<u64> {
        let properties = &self.gpu.properties;
        let ticks = self.ticks(to)?.wrapping_sub(self.ticks(from)?) & (u64::MAX >> (64 - properties.timestamp_bits));
        Ok((ticks as f64 * properties.timestamp_period_ns) as u64)
    }

    fn ticks(&self, slot: u32) -> Result<u64> {
        assert!(slot < Self::SLOTS);
        let mut ticks = [0u64];
        // SAFETY: the slot exists, and the destination holds one 64-bit result.
        self.gpu.call("vkGetQueryPoolResults", |device| unsafe {
            device.get_query_pool_results(self.raw, slot, &mut ticks, vk::QueryResultFlags::TYPE_64)
        })?;
        Ok(ticks[0])
    }
}

impl Drop for Timestamps {
    fn drop(&mut self) {
        // SAFETY: the stream that owns the pool is dropped only once its batches have finished.
        unsafe { self.gpu.raw().destroy_query_pool(self.raw, None) };
    }
}
