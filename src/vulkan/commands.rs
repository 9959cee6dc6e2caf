//! A reusable command buffer.
//!
//! The caller keeps whatever it records alive, and the buffer itself untouched, until the submission has finished.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;
use smallvec::SmallVec;

use super::block::Block;
use super::gpu::Gpu;
use super::pipeline::{PUSH_CONSTANT_WORDS, Pipeline};
use super::timeline::Timeline;
use super::timestamps::Timestamps;
use crate::error::{Result, error};
use crate::log::Level;

pub struct CommandBuffer {
    gpu: Arc<Gpu>,
    /// The timeline that each submission signals.
    timeline: Arc<Timeline>,
    hardware_queue: usize,
    /// A transfer queue knows neither dispatches nor their stage.
    computes: bool,
    pool: vk::CommandPool,
    raw: vk::CommandBuffer,
    bound: vk::Pipeline,
}

impl CommandBuffer {
    pub fn new(gpu: &Arc<Gpu>, timeline: &Arc<Timeline>, hardware_queue: usize) -> Result<Self> {
        let computes = hardware_queue < gpu.properties.hardware_queues as usize;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue_families[usize::from(!computes)]);
        // SAFETY: the device has queues of this family.
        let pool = gpu.call("vkCreateCommandPool", |device| unsafe { device.create_command_pool(&info, None) })?;
        let (raw, bound) = Default::default();
        let mut commands =
            Self { gpu: gpu.clone(), timeline: timeline.clone(), hardware_queue, computes, pool, raw, bound };
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool belongs to this value alone.
        commands.raw =
            gpu.call("vkAllocateCommandBuffers", |device| unsafe { device.allocate_command_buffers(&info) })?[0];
        Ok(commands)
    }

    pub fn begin(&mut self) -> Result<()> {
        self.bound = vk::Pipeline::null();
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        let keep_memory = vk::CommandPoolResetFlags::empty();
        // SAFETY: the last submission has finished, and `&mut self` excludes other users of the pool.
        self.gpu.call("vkResetCommandPool", |device| unsafe { device.reset_command_pool(self.pool, keep_memory) })?;
        // SAFETY: the buffer was just reset.
        self.gpu.call("vkBeginCommandBuffer", |device| unsafe { device.begin_command_buffer(self.raw, &info) })
    }

    /// Orders all earlier work on the queue before all later work.
    pub fn barrier(&mut self) {
        let (stages, reads, writes) = self.work();
        self.publish_writes("barrier", stages, reads | writes);
    }

    /// Lets the host read and overwrite what earlier work wrote, once the submission has finished.
    pub fn host_barrier(&mut self) {
        let later = vk::AccessFlags::HOST_READ | vk::AccessFlags::HOST_WRITE;
        self.publish_writes("host-barrier", vk::PipelineStageFlags::HOST, later);
    }

    /// The stages that this queue's work runs in, its reads and its writes.
    fn work(&self) -> (vk::PipelineStageFlags, vk::AccessFlags, vk::AccessFlags) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let (stages, reads, writes) = (Stage::TRANSFER, Access::TRANSFER_READ, Access::TRANSFER_WRITE);
        match self.computes {
            true => (stages | Stage::COMPUTE_SHADER, reads | Access::SHADER_READ, writes | Access::SHADER_WRITE),
            false => (stages, reads, writes),
        }
    }

    fn publish_writes(&mut self, name: &str, stages: vk::PipelineStageFlags, access: vk::AccessFlags) {
        let (earlier, _, writes) = self.work();
        let barrier = [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(access)];
        // SAFETY: the buffer is recording.
        unsafe {
            self.gpu.raw().cmd_pipeline_barrier(self.raw, earlier, stages, Default::default(), &barrier, &[], &[])
        };
        self.gpu.log().trace(format_args!("{name} queue={}", self.timeline.id()));
    }

    pub fn dispatch(&mut self, pipeline: &Pipeline, constants: &[u32], groups: u32) {
        assert!(self.computes && constants.len() <= PUSH_CONSTANT_WORDS && groups <= self.gpu.properties.max_groups);
        // SAFETY: any words may be read as bytes.
        let bytes = unsafe { std::slice::from_raw_parts(constants.as_ptr().cast::<u8>(), size_of_val(constants)) };
        let device = self.gpu.raw();
        // SAFETY: the buffer is recording, and the constants and the group count are within the limits.
        unsafe {
            if std::mem::replace(&mut self.bound, pipeline.raw) != pipeline.raw {
                device.cmd_bind_pipeline(self.raw, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
            }
            device.cmd_push_constants(self.raw, self.gpu.layout, vk::ShaderStageFlags::COMPUTE, 0, bytes);
            device.cmd_dispatch(self.raw, groups, 1, 1);
        }
    }

    pub fn copy(&mut self, source: &Block, source_start: u64, target: &Block, target_start: u64, len: u64) {
        assert!(len > 0 && source_start + len <= source.len() && target_start + len <= target.len());
        let region = [vk::BufferCopy { src_offset: source_start, dst_offset: target_start, size: len }];
        // SAFETY: the buffer is recording, and both ranges lie inside their blocks.
        unsafe { self.gpu.raw().cmd_copy_buffer(self.raw, source.buffer, target.buffer, &region) };
    }

    pub fn fill(&mut self, target: &Block, start: u64, len: u64, word: u32) {
        assert!(len > 0 && (start | len).is_multiple_of(4) && start + len <= target.len());
        // SAFETY: the buffer is recording, and the range is whole words inside the block.
        unsafe { self.gpu.raw().cmd_fill_buffer(self.raw, target.buffer, start, len, word) };
    }

    /// Stores the time at which all earlier work has finished.
    pub fn timestamp(&mut self, timestamps: &Timestamps, slot: u32) {
        assert!(slot < Timestamps::SLOTS);
        let device = self.gpu.raw();
        // SAFETY: the buffer is recording, and the slot exists and is reset before it is written.
        unsafe {
            device.cmd_reset_query_pool(self.raw, timestamps.raw, slot, 1);
            device.cmd_write_timestamp(self.raw, vk::PipelineStageFlags::BOTTOM_OF_PIPE, timestamps.raw, slot);
        }
    }

    /// A failure here loses commands that were accepted, which no retry can mend, so it counts as a lost device.
    pub fn end(&mut self) -> Result<()> {
        // SAFETY: the buffer is recording.
        self.gpu.call("vkEndCommandBuffer", |device| unsafe { device.end_command_buffer(self.raw) }).map_err(|cause| {
            self.gpu.latch_loss();
            error!(DeviceLost, "accepted commands were lost: {cause}")
        })
    }

    /// Submits the ended buffer, to start after `waits` and to signal `value`. A failed submission can be retried.
    pub fn submit(&mut self, waits: &[(&Timeline, u64)], value: u64) -> Result<()> {
        assert!(waits.iter().all(|(timeline, value)| *value <= timeline.submitted()), "a wait ahead of its signal");
        let semaphores: SmallVec<[_; 4]> = waits.iter().map(|(timeline, _)| timeline.raw).collect();
        let values: SmallVec<[_; 4]> = waits.iter().map(|(_, value)| *value).collect();
        let stages = SmallVec::<[_; 4]>::from_elem(vk::PipelineStageFlags::ALL_COMMANDS, waits.len());
        let (buffers, signals, signal_values) = ([self.raw], [self.timeline.raw], [value]);
        let mut timeline_values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&values)
            .signal_semaphore_values(&signal_values);
        let info = [vk::SubmitInfo::default()
            .wait_semaphores(&semaphores)
            .wait_dst_stage_mask(&stages)
            .command_buffers(&buffers)
            .signal_semaphores(&signals)
            .push_next(&mut timeline_values)];
        let queue = self.gpu.queues[self.hardware_queue].lock();
        // SAFETY: the lock gives exclusive use of the queue, and everything in `info` is alive.
        self.gpu.call("vkQueueSubmit", |device| unsafe { device.queue_submit(*queue, &info, vk::Fence::null()) })?;
        if self.gpu.log().wants(Level::Trace) {
            let waits: String =
                waits.iter().map(|(timeline, value)| format!(" wait={}:{value}", timeline.id())).collect();
            self.gpu.log().trace(format_args!("submit queue={} value={value}{waits}", self.timeline.id()));
        }
        self.timeline.submitted.store(value, Ordering::Release);
        Ok(())
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        // SAFETY: the last submission has finished. Destroying the pool frees the buffer.
        unsafe { self.gpu.raw().destroy_command_pool(self.pool, None) };
    }
}
