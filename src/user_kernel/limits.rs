//! Whether a device can run an entry point. A driver need not say so itself, and may crash instead.

use rspirv::spirv::Capability;

use super::interface::Interface;
use crate::error::{Result, ensure};
use crate::vulkan::{Feature, Gpu};

pub fn check(interface: &Interface, gpu: &Gpu) -> Result<()> {
    interface.capabilities.iter().try_for_each(|&capability| check_capability(capability, gpu))?;
    if interface.has_debug_info {
        gpu.require(Feature::NonSemanticInfo, "a module with non-semantic instructions")?;
    }
    let (device, size) = (&gpu.properties, interface.group_size);
    let limits = &device.kernel_limits;
    ensure!(!size.contains(&0), InvalidArgument, "the kernel's workgroup size is {size:?}, which has no threads");
    let points = interface.binding_points();
    let needs = [
        ("threads per workgroup", size.into_iter().fold(1, u64::saturating_mul), device.max_threads),
        ("threads along x", size[0], limits.group_size[0]),
        ("threads along y", size[1], limits.group_size[1]),
        ("threads along z", size[2], limits.group_size[2]),
        ("bytes of shared memory", interface.shared_bytes, device.shared_bytes),
        ("bytes of push constants", interface.push_bytes, limits.push_bytes),
        ("descriptor sets", points.last().map_or(0, |&(set, _)| u64::from(set) + 1), limits.sets),
        ("storage buffers", points.len() as u64, limits.bindings),
        // Drivers allocate up to the highest number.
        (
            "as a binding's number",
            points.iter().map(|&(_, binding)| binding.into()).max().unwrap_or(0),
            u16::MAX.into(),
        ),
    ];
    for (what, needed, most) in needs {
        ensure!(
            needed <= most.into(),
            Unsupported,
            "the kernel has {needed} {what}, but {} allows {most}",
            device.name
        );
    }
    Ok(())
}

fn check_capability(capability: Capability, gpu: &Gpu) -> Result<()> {
    use Capability as C;
    let feature = match capability {
        C::Shader | C::Matrix | C::DeviceGroup | C::PhysicalStorageBufferAddresses | C::ShaderNonUniform => {
            return Ok(());
        }
        C::Float64 => Feature::Float64,
        C::Float16 => Feature::Float16,
        C::Int64 => Feature::Int64,
        C::Int16 => Feature::Int16,
        C::Int8 => Feature::Int8,
        C::Int64Atomics => Feature::Int64Atomics,
        C::StorageBuffer16BitAccess => Feature::Storage16,
        C::StorageBuffer8BitAccess => Feature::Storage8,
        C::UniformAndStorageBuffer16BitAccess => Feature::UniformStorage16,
        C::UniformAndStorageBuffer8BitAccess => Feature::UniformStorage8,
        C::StoragePushConstant16 => Feature::Push16,
        C::StoragePushConstant8 => Feature::Push8,
        C::VulkanMemoryModel | C::VulkanMemoryModelDeviceScope => Feature::MemoryModel,
        C::VariablePointersStorageBuffer => Feature::BufferPointers,
        C::VariablePointers => Feature::VariablePointers,
        _ => {
            let (limits, after) =
                (&gpu.properties.kernel_limits, |first: C| (capability as u32).wrapping_sub(first as u32));
            let is_offered = match (after(C::GroupNonUniform), after(C::DenormPreserve)) {
                // Vulkan's flags come in the order of these capabilities.
                (operation @ 0..8, _) => limits.subgroup_operations >> operation & 1 != 0,
                (_, control @ 0..5) => limits.float_controls[control as usize],
                // An application may have enabled more than the library knows of.
                _ => gpu.is_adopted(),
            };
            ensure!(is_offered, Unsupported, "the module needs the capability {capability:?}, which is not enabled");
            return Ok(());
        }
    };
    gpu.require(feature, "the module")
}
