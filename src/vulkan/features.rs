//! The Vulkan features and extensions that the library enables where a device has them.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::handle_types::{SHARED_MEMORY_EXTENSION, SHARED_SEMAPHORE_EXTENSION};

/// The feature structs of Vulkan 1.0 to 1.2, and of two extensions.
#[derive(Clone, Copy, Default)]
pub struct FeatureStructs {
    pub core: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub subgroups: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    pub statistics: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR<'static>,
}

impl FeatureStructs {
    /// Links the structs that a device with these extensions knows.
    pub(super) fn chain(&mut self, has_extension: impl Fn(&CStr) -> bool) -> vk::PhysicalDeviceFeatures2<'_> {
        let chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
        let mut chain = chain.push_next(&mut self.v11).push_next(&mut self.v12);
        if has_extension(ext::subgroup_size_control::NAME) {
            chain = chain.push_next(&mut self.subgroups);
        }
        if has_extension(khr::pipeline_executable_properties::NAME) {
            chain = chain.push_next(&mut self.statistics);
        }
        chain
    }
}

macro_rules! features {
    ($($feature:ident: $part:ident.$field:ident, $name:literal;)* | $($extension:ident: $extension_name:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($feature,)*
            $($extension,)*
        }

        const EXTENSIONS: &[(Feature, &CStr)] = &[$((Feature::$extension, $extension_name),)*];

        impl Feature {
            /// As the specification spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$feature => $name,)*
                    $(Self::$extension => $extension_name.to_str().unwrap_or_default(),)*
                }
            }
        }

        impl FeatureStructs {
            fn fields(&mut self) -> impl Iterator<Item = (Feature, &mut vk::Bool32)> {
                [$((Feature::$feature, &mut self.$part.$field),)*].into_iter()
            }
        }
    };
}

features! {
    TimelineSemaphore: v12.timeline_semaphore, "timelineSemaphore";
    BufferDeviceAddress: v12.buffer_device_address, "bufferDeviceAddress";
    Float64: core.shader_float64, "shaderFloat64";
    Int64: core.shader_int64, "shaderInt64";
    Storage16: v11.storage_buffer16_bit_access, "storageBuffer16BitAccess";
    Storage8: v12.storage_buffer8_bit_access, "storageBuffer8BitAccess";
    SubgroupSizeControl: subgroups.subgroup_size_control, "subgroupSizeControl";
    PipelineStatistics: statistics.pipeline_executable_info, "pipelineExecutableInfo";
    // Only the caller's kernels use the rest.
    UniformStorage16: v11.uniform_and_storage_buffer16_bit_access, "uniformAndStorageBuffer16BitAccess";
    UniformStorage8: v12.uniform_and_storage_buffer8_bit_access, "uniformAndStorageBuffer8BitAccess";
    Push16: v11.storage_push_constant16, "storagePushConstant16";
    Push8: v12.storage_push_constant8, "storagePushConstant8";
    MemoryModel: v12.vulkan_memory_model, "vulkanMemoryModel";
    DeviceScope: v12.vulkan_memory_model_device_scope, "vulkanMemoryModelDeviceScope";
    SharedInt64Atomics: v12.shader_shared_int64_atomics, "shaderSharedInt64Atomics";
    Float16: v12.shader_float16, "shaderFloat16";
    Int16: core.shader_int16, "shaderInt16";
    Int8: v12.shader_int8, "shaderInt8";
    Int64Atomics: v12.shader_buffer_int64_atomics, "shaderBufferInt64Atomics";
    ScalarLayout: v12.scalar_block_layout, "scalarBlockLayout";
    SubgroupTypes: v12.shader_subgroup_extended_types, "shaderSubgroupExtendedTypes";
    BufferPointers: v11.variable_pointers_storage_buffer, "variablePointersStorageBuffer";
    VariablePointers: v11.variable_pointers, "variablePointers";
    |
    SharedMemory: SHARED_MEMORY_EXTENSION;
    SharedSemaphores: SHARED_SEMAPHORE_EXTENSION;
    MemoryBudget: ext::memory_budget::NAME;
    HostMemory: ext::external_memory_host::NAME;
    NonSemanticInfo: khr::shader_non_semantic_info::NAME;
    PortabilitySubset: khr::portability_subset::NAME;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Features(u32);

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        Self(features.into_iter().fold(0, |bits, feature| bits | 1 << feature as u32))
    }
}

impl Features {
    /// Those that `structs` turns on, and the extensions that `has_extension` accepts.
    pub(super) fn read(mut structs: FeatureStructs, has_extension: impl Fn(&CStr) -> bool) -> Self {
        let features = structs.fields().filter(|(_, value)| **value != vk::FALSE).map(|(feature, _)| feature);
        let extensions = EXTENSIONS.iter().filter(|(_, name)| has_extension(name)).map(|(feature, _)| *feature);
        features.chain(extensions).collect()
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u32 != 0
    }

    pub fn remove_if(&mut self, feature: Feature, condition: bool) {
        self.0 &= !(u32::from(condition) << feature as u32);
    }

    pub(super) fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// One that the library cannot run without.
    pub(super) fn missing(self) -> Option<Feature> {
        [Feature::TimelineSemaphore, Feature::BufferDeviceAddress].into_iter().find(|&feature| !self.has(feature))
    }

    /// Turns these on, and leaves the other fields as they are.
    pub fn enable_in(self, structs: &mut FeatureStructs) {
        structs.fields().filter(|(feature, _)| self.has(*feature)).for_each(|(_, value)| *value = vk::TRUE);
    }

    pub fn extensions(self) -> impl Iterator<Item = &'static CStr> {
        EXTENSIONS.iter().filter(move |(feature, _)| self.has(*feature)).map(|(_, name)| *name)
    }

    /// Those that only bring a feature. An application is not asked for them, since it would need their structs too.
    pub(super) fn extensions_of_features(self) -> impl Iterator<Item = &'static CStr> {
        let bringers = [
            (Feature::SubgroupSizeControl, ext::subgroup_size_control::NAME),
            (Feature::PipelineStatistics, khr::pipeline_executable_properties::NAME),
        ];
        bringers.into_iter().filter(move |(feature, _)| self.has(*feature)).map(|(_, name)| name)
    }
}
