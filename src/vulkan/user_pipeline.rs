//! The pipeline of a caller's kernel, with a layout of its own and descriptor sets for its dispatches.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::block::Block;
use super::gpu::{Gpu, create_pipeline_layout};
use super::pipeline::{Pipeline, ShaderStage};
use crate::error::Result;

/// Descriptor sets are made for this many dispatches at a time.
const DISPATCHES_PER_POOL: u32 = 32;

/// A descriptor set, and a binding in it.
pub type BindingPoint = (u32, u32);

type Sets = SmallVec<[vk::DescriptorSet; 2]>;

pub struct UserPipeline {
    pub(super) pipeline: Pipeline,
    pub(super) layout: PipelineLayout,
    descriptors: Mutex<DescriptorPools>,
}

pub(super) struct PipelineLayout {
    gpu: Arc<Gpu>,
    pub raw: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSetLayout>,
    descriptor_count: u32,
}

#[derive(Default)]
struct DescriptorPools {
    pools: Vec<vk::DescriptorPool>,
    idle: Vec<Sets>,
}

/// One dispatch's descriptor sets, which go back to their pipeline when it has finished.
pub struct DescriptorSets {
    pub(super) owner: Arc<UserPipeline>,
    pub(super) sets: Sets,
}

impl UserPipeline {
    /// The module is valid, its entry point uses storage buffers in `points` and `push_bytes` of push constants, and
    /// all of that is within the device's limits.
    pub fn new(
        gpu: &Arc<Gpu>,
        spirv: &[u32],
        entry_point: &CStr,
        constants: &[(u32, Vec<u8>)],
        points: &[BindingPoint],
        push_bytes: u32,
    ) -> Result<Self> {
        let layout = PipelineLayout::new(gpu, points, push_bytes)?;
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (id, value) in constants {
            entries.push(vk::SpecializationMapEntry { constant_id: *id, offset: data.len() as u32, size: value.len() });
            data.extend(value);
        }
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let constants = (!entries.is_empty()).then_some(&constants);
        let stage = ShaderStage { spirv, entry_point, constants, wishes: Default::default() };
        let pipeline = Pipeline::compile(gpu, &stage, layout.raw, vk::PipelineCache::null())?;
        Ok(Self { pipeline, layout, descriptors: Mutex::default() })
    }

    /// `buffers` fills every binding point of the pipeline with a range, as its start and length, that suits a storage
    /// buffer.
    pub fn bind(self: &Arc<Self>, buffers: &[(BindingPoint, &Block, u64, u64)]) -> Result<DescriptorSets> {
        let sets = if buffers.is_empty() { Sets::new() } else { self.idle_sets()? };
        let ranges = Vec::from_iter(
            buffers
                .iter()
                .map(|&(_, block, offset, range)| [vk::DescriptorBufferInfo { buffer: block.buffer, offset, range }]),
        );
        let writes = Vec::from_iter(buffers.iter().zip(&ranges).map(|(&((set, binding), ..), range)| {
            vk::WriteDescriptorSet::default()
                .dst_set(sets[set as usize])
                .dst_binding(binding)
                .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                .buffer_info(range)
        }));
        if !writes.is_empty() {
            let _rebinding = self.layout.gpu.rebinding.lock();
            // SAFETY: no unfinished work uses these sets, and the caller checked the ranges.
            unsafe { self.layout.gpu.raw().update_descriptor_sets(&writes, &[]) };
        }
        Ok(DescriptorSets { owner: self.clone(), sets })
    }

    fn idle_sets(&self) -> Result<Sets> {
        let mut descriptors = self.descriptors.lock();
        if descriptors.idle.is_empty() {
            let PipelineLayout { gpu, sets, descriptor_count, .. } = &self.layout;
            let layouts = sets.repeat(DISPATCHES_PER_POOL as usize);
            let sizes = [vk::DescriptorPoolSize {
                ty: vk::DescriptorType::STORAGE_BUFFER,
                descriptor_count: descriptor_count * DISPATCHES_PER_POOL,
            }];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
            // SAFETY: `info` is complete.
            let pool =
                gpu.call("vkCreateDescriptorPool", |device| unsafe { device.create_descriptor_pool(&info, None) })?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            // SAFETY: the pool is new, and has room for exactly these sets.
            let made = gpu.call("vkAllocateDescriptorSets", |device| unsafe { device.allocate_descriptor_sets(&info) });
            // SAFETY: nothing else knows the pool yet.
            let made = made.inspect_err(|_| unsafe { gpu.raw().destroy_descriptor_pool(pool, None) })?;
            descriptors.pools.push(pool);
            descriptors.idle.extend(made.chunks(sets.len()).map(Sets::from_slice));
        }
        Ok(descriptors.idle.pop().expect("sets were just made"))
    }
}

impl PipelineLayout {
    fn new(gpu: &Arc<Gpu>, points: &[BindingPoint], push_bytes: u32) -> Result<Self> {
        let mut layout = Self {
            gpu: gpu.clone(),
            raw: vk::PipelineLayout::null(),
            sets: Vec::new(),
            descriptor_count: points.len() as u32,
        };
        for set in 0..points.iter().map(|(set, _)| set + 1).max().unwrap_or(0) {
            let bindings = Vec::from_iter(points.iter().filter(|point| point.0 == set).map(|&(_, binding)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding)
                    .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            }));
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: `info` is complete.
            layout.sets.push(gpu.call("vkCreateDescriptorSetLayout", |device| unsafe {
                device.create_descriptor_set_layout(&info, None)
            })?);
        }
        layout.raw = gpu.latching(create_pipeline_layout(gpu.raw(), &layout.sets, push_bytes))?;
        Ok(layout)
    }
}

impl Drop for DescriptorSets {
    fn drop(&mut self) {
        if !self.sets.is_empty() {
            self.owner.descriptors.lock().idle.push(std::mem::take(&mut self.sets));
        }
    }
}

impl Drop for UserPipeline {
    fn drop(&mut self) {
        for &pool in &self.descriptors.get_mut().pools {
            // SAFETY: sets that are in use hold their pipeline.
            unsafe { self.layout.gpu.raw().destroy_descriptor_pool(pool, None) };
        }
    }
}

impl Drop for PipelineLayout {
    fn drop(&mut self) {
        let device = self.gpu.raw();
        // SAFETY: batches hold the pipelines that they use until they finish, and a null layout is ignored.
        unsafe {
            device.destroy_pipeline_layout(self.raw, None);
            self.sets.iter().for_each(|&set| device.destroy_descriptor_set_layout(set, None));
        }
    }
}
