//! Compute pipelines. The library's own share one layout: push constants, and no descriptors.

use std::ffi::CStr;
use std::sync::Arc;

use ash::{khr, vk};

use super::features::Feature;
use super::gpu::Gpu;
use crate::error::Result;

pub struct Pipeline {
    gpu: Arc<Gpu>,
    pub(super) raw: vk::Pipeline,
}

/// What the library may ask of the compiler.
#[derive(Clone, Copy, Default)]
pub struct Wishes {
    /// One that the device lets kernels ask for.
    pub subgroup_size: Option<u32>,
    /// Has no effect on a device without `PipelineStatistics`.
    pub statistics: bool,
}

pub(super) struct ShaderStage<'a> {
    pub spirv: &'a [u32],
    pub entry_point: &'a CStr,
    pub constants: Option<&'a vk::SpecializationInfo<'a>>,
    pub wishes: Wishes,
}

impl Pipeline {
    /// Compiles a module that the library itself produced, with the entry point `main`.
    pub fn new(gpu: &Arc<Gpu>, spirv: &[u8]) -> Result<Self> {
        Self::load(gpu, spirv, Wishes::default(), None)
    }

    /// As `new`, but without the compiler if `code` is what [`Pipeline::code`] gave for this module.
    pub fn load(gpu: &Arc<Gpu>, spirv: &[u8], wishes: Wishes, code: Option<&[u8]>) -> Result<Self> {
        let compile = |cache| Self::with_cache(gpu, spirv, wishes, cache);
        code.map_or_else(|| compile(vk::PipelineCache::null()), |code| in_own_cache(gpu, code, compile))
    }

    /// The driver's code for a module. Collecting it slows a compilation down, so it takes one of its own.
    pub fn code(gpu: &Arc<Gpu>, spirv: &[u8], wishes: Wishes) -> Result<Vec<u8>> {
        in_own_cache(gpu, &[], |cache| {
            Self::with_cache(gpu, spirv, wishes, cache)?;
            // SAFETY: the cache is alive, and no other thread knows it.
            gpu.call("vkGetPipelineCacheData", |device| unsafe { device.get_pipeline_cache_data(cache) })
        })
    }

    /// Under the driver's own names. The pipeline was compiled with the wish for them.
    pub fn statistics(&self) -> Result<Vec<(String, u64)>> {
        if !self.gpu.properties.features.has(Feature::PipelineStatistics) {
            return Ok(Vec::new());
        }
        let extension = khr::pipeline_executable_properties::Device::new(self.gpu.instance(), self.gpu.raw());
        let first = vk::PipelineExecutableInfoKHR::default().pipeline(self.raw);
        // SAFETY: the feature is on, and a compute pipeline has an executable.
        let listed = self.gpu.call("vkGetPipelineExecutableStatisticsKHR", |_| unsafe {
            extension.get_pipeline_executable_statistics(&first)
        })?;
        let count = |statistic: &vk::PipelineExecutableStatisticKHR| {
            use vk::PipelineExecutableStatisticFormatKHR as Format;
            let name = statistic.name_as_c_str().ok()?.to_string_lossy().into_owned();
            // SAFETY: in both formats the value is an integer of 64 bits.
            matches!(statistic.format, Format::UINT64 | Format::INT64).then(|| (name, unsafe { statistic.value.u64 }))
        };
        Ok(listed.iter().filter_map(count).collect())
    }

    fn with_cache(gpu: &Arc<Gpu>, spirv: &[u8], wishes: Wishes, cache: vk::PipelineCache) -> Result<Self> {
        let spirv = &Vec::from_iter(spirv.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        Self::compile(gpu, &ShaderStage { spirv, entry_point: c"main", constants: None, wishes }, gpu.layout, cache)
    }

    pub(super) fn compile(
        gpu: &Arc<Gpu>,
        stage: &ShaderStage,
        layout: vk::PipelineLayout,
        cache: vk::PipelineCache,
    ) -> Result<Self> {
        let code = vk::ShaderModuleCreateInfo::default().code(stage.spirv);
        // SAFETY: the library's modules are valid for the device's features, and a caller's are trusted to be.
        let module = gpu.call("vkCreateShaderModule", |device| unsafe { device.create_shader_module(&code, None) })?;
        let shader = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(stage.entry_point);
        let shader = stage.constants.map_or(shader, |constants| shader.specialization_info(constants));
        let mut size = stage
            .wishes
            .subgroup_size
            .map(|size| vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(size));
        let shader = size.as_mut().map_or(shader, |size| shader.push_next(size));
        let flags = match stage.wishes.statistics && gpu.properties.features.has(Feature::PipelineStatistics) {
            true => vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR,
            false => vk::PipelineCreateFlags::empty(),
        };
        let info = [vk::ComputePipelineCreateInfo::default().flags(flags).stage(shader).layout(layout)];
        let created = gpu.call("vkCreateComputePipelines", |device| {
            // SAFETY: the module and the layout are alive.
            unsafe { device.create_compute_pipelines(cache, &info, None) }.map_err(|(_, code)| code)
        });
        // SAFETY: a pipeline does not need its module once it is created.
        unsafe { gpu.raw().destroy_shader_module(module, None) };
        Ok(Self { gpu: gpu.clone(), raw: created?[0] })
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: batches hold the pipelines that they use until they finish.
        unsafe { self.gpu.raw().destroy_pipeline(self.raw, None) };
    }
}

/// Each pipeline has a cache of its own, since a shared one could only grow.
fn in_own_cache<T>(gpu: &Gpu, contents: &[u8], work: impl FnOnce(vk::PipelineCache) -> Result<T>) -> Result<T> {
    let info = vk::PipelineCacheCreateInfo::default().initial_data(contents);
    // SAFETY: the contents are empty, or passed their checksum after coming from a driver with the same cache UUID.
    let cache = gpu.call("vkCreatePipelineCache", |device| unsafe { device.create_pipeline_cache(&info, None) })?;
    let outcome = work(cache);
    // SAFETY: a pipeline does not need its cache once it is created.
    unsafe { gpu.raw().destroy_pipeline_cache(cache, None) };
    outcome
}
