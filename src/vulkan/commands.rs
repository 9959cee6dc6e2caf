//! A reusable command buffer. The caller leaves it untouched from its submission until that has finished.

use std::sync::Arc;

use ash::vk;
use smallvec::SmallVec;

use super::encoder::Encoder;
use super::gpu::Gpu;
use super::semaphore::Semaphore;
use crate::error::Result;

pub struct CommandBuffer {
    pub encoder: Encoder,
    hardware_queue: usize,
    pool: vk::CommandPool,
}

impl CommandBuffer {
    pub fn new(gpu: &Arc<Gpu>, hardware_queue: usize) -> Result<Self> {
        let computes = hardware_queue < gpu.properties.hardware_queues as usize;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue_families[usize::from(!computes)]);
        // SAFETY: the device has queues of this family.
        let pool = gpu.call("vkCreateCommandPool", |device| unsafe { device.create_command_pool(&info, None) })?;
        let (raw, bound) = Default::default();
        let mut commands = Self { encoder: Encoder { gpu: gpu.clone(), raw, computes, bound }, hardware_queue, pool };
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool belongs to this value alone.
        commands.encoder.raw =
            gpu.call("vkAllocateCommandBuffers", |device| unsafe { device.allocate_command_buffers(&info) })?[0];
        Ok(commands)
    }

    pub fn begin(&mut self) -> Result<()> {
        let Encoder { gpu, raw, bound, .. } = &mut self.encoder;
        *bound = vk::Pipeline::null();
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        let keep_memory = vk::CommandPoolResetFlags::empty();
        // SAFETY: the last submission has finished, and `&mut self` excludes other users of the pool.
        gpu.call("vkResetCommandPool", |device| unsafe { device.reset_command_pool(self.pool, keep_memory) })?;
        // SAFETY: the buffer was just reset.
        gpu.call("vkBeginCommandBuffer", |device| unsafe { device.begin_command_buffer(*raw, &info) })
    }

    /// After a failure the buffer must be begun and recorded again.
    pub fn end(&mut self) -> Result<()> {
        let Encoder { gpu, raw, .. } = &self.encoder;
        // SAFETY: the buffer is recording.
        gpu.call("vkEndCommandBuffer", |device| unsafe { device.end_command_buffer(*raw) })
    }

    /// Submits the ended buffer, to signal `first` and then `last`. A failed submission can be retried.
    pub fn submit<'a>(
        &self,
        waits: impl Iterator<Item = (&'a Semaphore, u64)>,
        first: Option<(&Semaphore, u64)>,
        last: (&Semaphore, u64),
    ) -> Result<()> {
        type Few<T> = SmallVec<[T; 4]>;
        let native = |(semaphore, value): (&Semaphore, u64)| (semaphore.native(), value);
        let (waits, wait_values): (Few<_>, Few<_>) = waits.map(native).unzip();
        let (signals, signal_values): (Few<_>, Few<_>) = first.into_iter().chain([last]).map(native).unzip();
        let stages = Few::from_elem(vk::PipelineStageFlags::ALL_COMMANDS, waits.len());
        let (gpu, buffers) = (&self.encoder.gpu, [self.encoder.raw]);
        let values = vk::TimelineSemaphoreSubmitInfo::default();
        let mut of_work = values.wait_semaphore_values(&wait_values).signal_semaphore_values(&signal_values[..1]);
        let mut of_sequel = values.signal_semaphore_values(&signal_values[1..]);
        // The signals of one of these have no order among themselves.
        let infos = [
            vk::SubmitInfo::default()
                .wait_semaphores(&waits)
                .wait_dst_stage_mask(&stages)
                .command_buffers(&buffers)
                .signal_semaphores(&signals[..1])
                .push_next(&mut of_work),
            vk::SubmitInfo::default().signal_semaphores(&signals[1..]).push_next(&mut of_sequel),
        ];
        let infos = &infos[..signals.len()];
        gpu.queues[self.hardware_queue].locked(|queue| {
            // SAFETY: the lock gives exclusive use of the queue, and everything in `infos` is alive.
            gpu.call("vkQueueSubmit", |device| unsafe { device.queue_submit(queue, infos, vk::Fence::null()) })
        })
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        // SAFETY: the last submission has finished. Destroying the pool frees the buffer.
        unsafe { self.encoder.gpu.raw().destroy_command_pool(self.pool, None) };
    }
}
