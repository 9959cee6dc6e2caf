//! Checks one dispatch against its kernel's interface, and turns it into a command.

use super::interface::Interface;
use super::kernel::UserKernel;
use crate::error::{Result, ensure, error};
use crate::memory::{Buffer, Region};
use crate::queue::{Command, Coverage, Op, Queue, Regions};
use crate::vulkan::{BindingPoint, Properties, Usage};

const ADDRESS_BYTES: u64 = 8;

/// A C struct may end in this much padding, less one byte.
const PADDING: u64 = 16;

/// A block that is not used has not been checked against the device's limit, which is no higher than this.
const MOST_PUSH_BYTES: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
    /// Every byte is written.
    Overwrite,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Binding(BindingPoint),
    /// At this offset in the push constants.
    Address(u64),
    /// The kernel finds the address elsewhere.
    Nothing,
}

pub struct Argument {
    pub buffer: Buffer,
    pub access: Access,
    pub passing: Passing,
}

pub struct Dispatch<'a> {
    pub arguments: Vec<Argument>,
    pub push: &'a [u8],
    pub groups: [u32; 3],
}

impl Dispatch<'_> {
    pub fn enqueue(&self, kernel: &UserKernel, queue: &Queue) -> Result<()> {
        let (gpu, interface) = (&queue.engine().gpu, &kernel.interface);
        let (groups, most) = (self.groups, gpu.properties.max_groups);
        let fits = groups.iter().zip(most).all(|(&count, most)| count <= most);
        ensure!(fits, InvalidArgument, "the dispatch has {groups:?} workgroups, but the device allows {most:?}");
        if groups.contains(&0) {
            return gpu.ensure_alive();
        }
        let (bound, push) = (self.bind(interface, &gpu.properties)?, self.push_constants(interface)?);
        let (mut command, mut reads, mut writes) = (Command::default(), Regions::new(), Regions::new());
        for (index, Argument { buffer, access, .. }) in self.arguments.iter().enumerate() {
            if matches!(access, Access::Read | Access::ReadWrite) {
                let read = command.read("buffer", buffer, Coverage::Whole);
                read.map_err(|refusal| refusal.within(format_args!("buffers[{index}]")))?;
            }
            if *access != Access::Read {
                command.write(buffer, if *access == Access::Overwrite { Coverage::Whole } else { Coverage::Strided });
            }
            let regions = if *access == Access::Read { &mut reads } else { &mut writes };
            regions.extend((!buffer.is_empty()).then(|| buffer.region()));
        }
        let permit = queue.admit(writes.iter().fold(0, |bytes, region| region.len.saturating_add(bytes)))?;
        let ranges =
            Vec::from_iter(bound.iter().map(|(point, region)| (*point, region.block(), region.start, region.len)));
        command.ops.push(Op::user_dispatch(kernel.pipeline.bind(&ranges)?, push, groups, reads, writes));
        permit.record(command).map(drop)
    }

    /// The memory for each binding point that the kernel uses.
    fn bind(&self, interface: &Interface, device: &Properties) -> Result<Vec<(BindingPoint, Region)>> {
        let mut bound = Vec::<(BindingPoint, Region)>::new();
        for (index, Argument { buffer, access, passing }) in self.arguments.iter().enumerate() {
            let Passing::Binding(point @ (set, binding)) = *passing else { continue };
            let refuse = |why: std::fmt::Arguments| {
                Err(error!(InvalidArgument, "buffers[{index}] is for set {set} binding {binding}, {why}"))
            };
            let views = || interface.bindings.iter().filter(|view| view.point == point);
            let Some(least) = views().map(|view| view.least_bytes.max(1)).max() else {
                match (interface.idle_points.contains(&point), access) {
                    (false, _) => return refuse(format_args!("which the module does not have")),
                    (true, Access::Overwrite) => {
                        return refuse(format_args!("which is unused, so cannot be overwritten"));
                    }
                    (true, _) => continue,
                }
            };
            let (len, limits) = (buffer.len(), &device.kernel_limits);
            if bound.iter().any(|(known, _)| *known == point) {
                return refuse(format_args!("which an earlier buffer already fills"));
            } else if *access == Access::Read && views().any(|view| view.may_write) {
                return refuse(format_args!("which the kernel writes, but its access is KFFT_ACCESS_READ"));
            } else if *access == Access::Overwrite && !views().any(|view| view.may_write) {
                return refuse(format_args!("which the kernel never writes, but its access is KFFT_ACCESS_OVERWRITE"));
            } else if !(least..=limits.binding_bytes).contains(&len) {
                return refuse(format_args!("which takes {least} to {} bytes, but has {len}", limits.binding_bytes));
            }
            let (region, alignment) = (buffer.region(), limits.binding_alignment);
            if !region.start.is_multiple_of(alignment) {
                return refuse(format_args!("but its offset, {}, is not a multiple of {alignment}", buffer.offset()));
            } else if !region.block().usage().contains(Usage::STORAGE_BUFFER) {
                return refuse(format_args!("but its VkBuffer lacks VK_BUFFER_USAGE_STORAGE_BUFFER_BIT"));
            }
            bound.push((point, region));
        }
        let missing = interface.bindings.iter().find(|view| bound.iter().all(|(point, _)| *point != view.point));
        match missing.map(|view| view.point) {
            Some((set, binding)) => {
                Err(error!(InvalidArgument, "the kernel uses set {set} binding {binding}, but no buffer is for it"))
            }
            None => Ok(bound),
        }
    }

    /// The caller's bytes, with the addresses filled in.
    fn push_constants(&self, interface: &Interface) -> Result<Vec<u8>> {
        let (size, given) = (interface.push_bytes, self.push.len() as u64);
        ensure!(
            given <= size.max(interface.idle_push_bytes.min(MOST_PUSH_BYTES)).next_multiple_of(PADDING),
            InvalidArgument,
            "push_bytes is {given}, but the kernel takes {size}"
        );
        let mut push = self.push.to_vec();
        push.resize(size.next_multiple_of(4) as usize, 0);
        let mut filled = Vec::new();
        for (index, Argument { buffer, passing, .. }) in self.arguments.iter().enumerate() {
            let address = match passing {
                Passing::Binding(_) => continue,
                _ => buffer.address(format_args!("buffers[{index}]"))?,
            };
            let Passing::Address(offset) = *passing else { continue };
            let fits = |start: u64, bytes: u64| start <= offset && offset + ADDRESS_BYTES <= start + bytes;
            let is_free = filled.iter().all(|&other: &u64| other.abs_diff(offset) >= ADDRESS_BYTES);
            ensure!(
                offset.is_multiple_of(4)
                    && is_free
                    && interface.push_members.iter().any(|one| fits(one.offset, one.bytes)),
                InvalidArgument,
                "buffers[{index}].push_offset is {offset}, where the kernel's {size} bytes of push constants have no \
                 free member that could hold an address"
            );
            push[offset as usize..][..ADDRESS_BYTES as usize].copy_from_slice(&address.to_ne_bytes());
            filled.push(offset);
        }
        for member in &interface.push_members {
            let offset = member.offset;
            let is_set =
                |byte: u64| byte < given || filled.iter().any(|&start| (start..start + ADDRESS_BYTES).contains(&byte));
            ensure!(
                (offset..offset + member.bytes).all(is_set),
                InvalidArgument,
                "push_bytes is {given}, but the kernel takes {size}, and nothing fills its member at offset {offset}"
            );
            let pointer = push[offset as usize..].first_chunk().filter(|_| member.is_pointer);
            let address = pointer.map_or(0, |bytes| u64::from_ne_bytes(*bytes));
            ensure!(
                address == 0 || self.declares(address),
                InvalidArgument,
                "the push constants hold the address {address:#x} at offset {offset}, which lies in none of the buffers"
            );
        }
        Ok(push)
    }

    fn declares(&self, address: u64) -> bool {
        let mut regions = self.arguments.iter().filter(|one| !one.buffer.is_empty()).map(|one| one.buffer.region());
        regions.any(|region| (region.address()..=region.address() + region.len).contains(&address))
    }
}
