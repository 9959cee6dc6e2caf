//! Records commands into a command buffer, the library's or an application's.
//!
//! The caller keeps whatever it records alive until the buffer has run.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;

use super::block::Block;
use super::gpu::{Gpu, PUSH_CONSTANT_WORDS};
use super::pipeline::Pipeline;
use super::timestamps::Timestamps;
use super::user_pipeline::{DescriptorSets, UserPipeline};
use crate::error::{Result, ensure};

pub struct Encoder {
    pub(super) gpu: Arc<Gpu>,
    pub(super) raw: vk::CommandBuffer,
    /// A transfer queue knows neither dispatches nor their stage.
    pub(super) computes: bool,
    pub(super) bound: vk::Pipeline,
}

/// Which way shared memory passes between this device and whatever else imported it.
#[derive(Clone, Copy)]
pub enum OwnershipTransfer {
    Acquire,
    Release,
}

impl Encoder {
    /// `raw` is recording, outside a render pass, for the compute family of `gpu`, and no other thread uses its pool.
    pub unsafe fn borrow(gpu: &Arc<Gpu>, raw: vk::CommandBuffer) -> Result<Self> {
        ensure!(raw != vk::CommandBuffer::null(), InvalidArgument, "commands is NULL");
        gpu.ensure_alive()?;
        Ok(Self { gpu: gpu.clone(), raw, computes: true, bound: vk::Pipeline::null() })
    }

    /// Orders all earlier work on the queue before all later work.
    pub fn barrier(&mut self) {
        let (stages, reads, writes) = self.work();
        self.publish_writes(stages, reads | writes);
    }

    /// Lets the host read and overwrite what earlier work wrote, once the submission has finished.
    pub fn host_barrier(&mut self) {
        self.publish_writes(vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ | vk::AccessFlags::HOST_WRITE);
    }

    /// Without this, a driver need not keep the contents of shared memory.
    pub fn transfer_ownership(&mut self, block: &Block, transfer: OwnershipTransfer) {
        let ((stages, reads, writes), family) = (self.work(), self.gpu.queue_families[0]);
        let barrier = vk::BufferMemoryBarrier::default().buffer(block.buffer).size(vk::WHOLE_SIZE);
        let (from, to, barrier) = match transfer {
            OwnershipTransfer::Acquire => (vk::QUEUE_FAMILY_EXTERNAL, family, barrier.dst_access_mask(reads | writes)),
            OwnershipTransfer::Release => (family, vk::QUEUE_FAMILY_EXTERNAL, barrier.src_access_mask(writes)),
        };
        let barrier = [barrier.src_queue_family_index(from).dst_queue_family_index(to)];
        // SAFETY: the buffer is recording, and shared blocks belong to this one family.
        unsafe {
            self.gpu.raw().cmd_pipeline_barrier(self.raw, stages, stages, Default::default(), &[], &barrier, &[])
        };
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

    fn publish_writes(&mut self, stages: vk::PipelineStageFlags, access: vk::AccessFlags) {
        let (earlier, _, writes) = self.work();
        let barrier = [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(access)];
        // SAFETY: the buffer is recording.
        unsafe {
            self.gpu.raw().cmd_pipeline_barrier(self.raw, earlier, stages, Default::default(), &barrier, &[], &[])
        };
    }

    /// Runs one of the library's kernels, whose word 0 is the index of a dispatch's first group.
    pub fn dispatch(&mut self, pipeline: &Pipeline, constants: &[u32], groups: Range<u32>) {
        let mut words = [0; PUSH_CONSTANT_WORDS];
        words[..constants.len()].copy_from_slice(constants);
        let most = self.gpu.properties.max_groups[0];
        for first in groups.clone().step_by(most as usize) {
            words[0] = first;
            // SAFETY: any words may be read as bytes.
            let bytes = unsafe { std::slice::from_raw_parts(words.as_ptr().cast::<u8>(), size_of_val(constants)) };
            self.launch(pipeline, self.gpu.layout, bytes, [most.min(groups.end - first), 1, 1]);
        }
    }

    /// Runs a caller's kernel. `push` is as long as the kernel's push constants.
    pub fn dispatch_user(&mut self, descriptors: &DescriptorSets, push: &[u8], groups: [u32; 3]) {
        let UserPipeline { pipeline, layout, .. } = &*descriptors.owner;
        if !descriptors.sets.is_empty() {
            let compute = vk::PipelineBindPoint::COMPUTE;
            // SAFETY: the buffer is recording, and the sets were made for this layout and have been written.
            unsafe {
                self.gpu.raw().cmd_bind_descriptor_sets(self.raw, compute, layout.raw, 0, &descriptors.sets, &[])
            };
        }
        self.launch(pipeline, layout.raw, push, groups);
    }

    fn launch(&mut self, pipeline: &Pipeline, layout: vk::PipelineLayout, push: &[u8], [x, y, z]: [u32; 3]) {
        let (device, most) = (self.gpu.raw(), self.gpu.properties.max_groups);
        assert!(self.computes && x <= most[0] && y <= most[1] && z <= most[2]);
        // SAFETY: the buffer is recording, the constants fit the pipeline's layout, and the groups are within limits.
        unsafe {
            if std::mem::replace(&mut self.bound, pipeline.raw) != pipeline.raw {
                device.cmd_bind_pipeline(self.raw, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
            }
            if !push.is_empty() {
                device.cmd_push_constants(self.raw, layout, vk::ShaderStageFlags::COMPUTE, 0, push);
            }
            device.cmd_dispatch(self.raw, x, y, z);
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

    /// The words are copied into the command buffer.
    pub fn update(&mut self, target: &Block, start: u64, words: &[u32]) {
        let bytes = size_of_val(words) as u64;
        assert!((1..=1 << 16).contains(&bytes) && start.is_multiple_of(4) && start + bytes <= target.len());
        // SAFETY: the buffer is recording, and the range is whole words inside the block, within Vulkan's limit.
        unsafe { self.gpu.raw().cmd_update_buffer(self.raw, target.buffer, start, bytemuck::cast_slice(words)) };
    }

    /// Stores the time at which all earlier work has finished. The slots must be written in turn, from 0 on.
    pub fn timestamp(&mut self, timestamps: &Timestamps, slot: u32) {
        assert!(slot < Timestamps::SLOTS);
        let device = self.gpu.raw();
        // SAFETY: the buffer is recording, and the slot exists and has been reset with its group.
        unsafe {
            if slot.is_multiple_of(Timestamps::GROUP) {
                device.cmd_reset_query_pool(self.raw, timestamps.raw, slot, Timestamps::GROUP);
            }
            device.cmd_write_timestamp(self.raw, vk::PipelineStageFlags::BOTTOM_OF_PIPE, timestamps.raw, slot);
        }
    }
}
