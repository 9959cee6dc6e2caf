//! Listing, opening and releasing devices.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;
use std::time::Duration;

use super::arguments::{
    Out, OutStruct, check_flags, constant, copy_text, descriptor, nonzero_or, sized_struct, timeout,
};
use super::exit;
use super::handles::{self, Owned};
use super::status::{gate, kfft_status};
use crate::device::{Choice, Device, Options, Restrictions};
use crate::error::{Result, ensure};
use crate::log::{Level, Log};
use crate::memory::Reclaim;
use crate::process;
use crate::vulkan::{DeviceType, Feature, Properties};

/// A GPU, with a cache of plans and kernels. Objects of two device handles never mix, even on one GPU.
pub struct kfft_device;

/// The device that the variable KFFT_DEVICE names, by index, UUID or part of its name. If it is unset: a discrete GPU,
/// else an integrated one, else a CPU driver.
pub const KFFT_SELECT_DEFAULT: i32 = 0;
pub const KFFT_SELECT_INDEX: i32 = 1;
pub const KFFT_SELECT_UUID: i32 = 2;

/// For kfft_device_desc.flags, like the next four: turn on Vulkan's validation layers, with synchronization
/// validation. Their messages go to the log.
pub const KFFT_DEVICE_VALIDATE: u32 = 1;
/// Transfer through staging memory even where the host can reach the device's.
pub const KFFT_DEVICE_FORCE_STAGING: u32 = 2;
/// Behave as a device without 64-bit integers.
pub const KFFT_DEVICE_NO_INT64: u32 = 4;
/// Behave as a device without f64.
pub const KFFT_DEVICE_NO_F64: u32 = 8;
/// Behave as a device without 16-bit storage.
pub const KFFT_DEVICE_NO_F16: u32 = 16;

/// Messages of the validation layers.
pub const KFFT_LOG_WARNING: i32 = 0;
/// Also what the planner chose and measured.
pub const KFFT_LOG_INFO: i32 = 1;
/// Also every access, barrier, submission and wait.
pub const KFFT_LOG_TRACE: i32 = 2;

pub const KFFT_DEVICE_TYPE_OTHER: i32 = 0;
pub const KFFT_DEVICE_TYPE_DISCRETE: i32 = 1;
pub const KFFT_DEVICE_TYPE_INTEGRATED: i32 = 2;
pub const KFFT_DEVICE_TYPE_VIRTUAL: i32 = 3;
pub const KFFT_DEVICE_TYPE_CPU: i32 = 4;

/// The library can run on the device.
pub const KFFT_FEATURE_USABLE: u32 = 1;
pub const KFFT_FEATURE_F64: u32 = 2;
pub const KFFT_FEATURE_F16: u32 = 4;
/// Queues can make marks.
pub const KFFT_FEATURE_MARKS: u32 = 8;
/// Buffers can be exported and imported as file descriptors.
pub const KFFT_FEATURE_SHARED_BUFFERS: u32 = 16;
/// So can semaphores.
pub const KFFT_FEATURE_SHARED_SEMAPHORES: u32 = 32;
/// kfft_buffer_import_host works.
pub const KFFT_FEATURE_HOST_IMPORT: u32 = 64;

/// Receives one message, valid during the call. It may run on any thread, several at once, until the device and all its
/// children are released, and must not call the library. The wording of messages is not part of the ABI.
pub type kfft_log_fn = Option<unsafe extern "C" fn(user: *mut c_void, level: i32, message: *const c_char)>;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_device_desc {
    pub struct_size: u32,
    /// KFFT_DEVICE_ bits.
    pub flags: u32,
    /// A KFFT_SELECT_ constant.
    pub select: i32,
    /// For KFFT_SELECT_INDEX: the place in kfft_device_list.
    pub index: u32,
    /// For KFFT_SELECT_UUID.
    pub uuid: [u8; 16],
    /// Behave as a device with this much shared memory per workgroup (at least 16384), if that is less. 0: no limit.
    pub max_shared_bytes: u32,
    /// Likewise for threads per workgroup (at least 128).
    pub max_threads: u32,
    /// Likewise for workgroups per dispatch.
    pub max_groups: u32,
    /// How many plans, and how many kernels, the device remembers after their release. 0: 256.
    pub cache_entries: u32,
    /// NULL: no logging.
    pub log: kfft_log_fn,
    pub log_user: *mut c_void,
    /// The most detailed KFFT_LOG_ level to receive.
    pub log_level: i32,
    /// Must be 0.
    pub reserved: u32,
}
sized_struct!(kfft_device_desc, 4);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct kfft_device_info {
    pub struct_size: u32,
    /// The place in kfft_device_list.
    pub index: u32,
    /// A KFFT_DEVICE_TYPE_ constant.
    pub device_type: i32,
    /// KFFT_FEATURE_ bits.
    pub features: u32,
    /// The same as in Vulkan and CUDA.
    pub uuid: [u8; 16],
    /// The largest device-local heap.
    pub memory_bytes: u64,
    /// The PCI vendor.
    pub vendor_id: u32,
    /// Per workgroup.
    pub max_shared_bytes: u32,
    /// Per workgroup.
    pub max_threads: u32,
    pub subgroup_size: u32,
    /// Multiprocessors or compute units; 0 if the driver does not say.
    pub processors: u32,
    /// How many hardware queues the library spreads its queues over.
    pub hardware_queues: u32,
    pub name: [c_char; 256],
    pub driver: [c_char; 256],
    /// Why the device is not usable; empty if it is.
    pub rejection: [c_char; 256],
    /// What the address and size of imported host memory must be multiples of; 0 without KFFT_FEATURE_HOST_IMPORT.
    pub host_import_alignment: u64,
}
sized_struct!(kfft_device_info, 832);

/// Stores in `count` how many Vulkan devices there are, usable or not, and describes the first `capacity` of them.
/// Set struct_size in infos[0]; it holds for the whole array. `infos` may be NULL if `capacity` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_device_list(infos: *mut kfft_device_info, capacity: u32, count: *mut u32) -> kfft_status {
    gate(|| {
        // SAFETY: the caller's pointers.
        let (count, first) =
            unsafe { (Out::new("count", count)?, (capacity > 0).then(|| OutStruct::new("infos", infos)).transpose()?) };
        let adapters = Device::list()?;
        for (index, adapter) in adapters.iter().enumerate().take(capacity as usize) {
            let info = describe(index, &adapter.properties, adapter.rejection.as_deref());
            // SAFETY: the index is below the caller's capacity.
            first.iter().for_each(|first| unsafe { first.element(index) }.set(info));
        }
        count.set(adapters.len() as u32);
        Ok(())
    })
}

/// Opens a device; a NULL `desc` opens the default one. KFFT_ERROR_NO_DEVICE says what is missing, and why each device
/// was passed over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_device_create(desc: *const kfft_device_desc, out: *mut *mut kfft_device) -> kfft_status {
    // SAFETY: the caller's pointers.
    gate(|| unsafe { handles::create(out, || Device::open(options(&descriptor(desc)?)?).map(own)) })
}

/// Describes an open device, with the limits and features that its descriptor left it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kfft_device_get_info(device: *mut kfft_device, info: *mut kfft_device_info) -> kfft_status {
    gate(|| {
        let device = handles::get("device", device)?.device;
        // SAFETY: the caller's pointer.
        unsafe { OutStruct::new("info", info) }?.set(describe(device.index, &device.engine.gpu.properties, None));
        Ok(())
    })
}

/// Submits all the device's queues, released ones included, and waits for their commands so far.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_finish(device: *mut kfft_device, timeout_ns: u64) -> kfft_status {
    gate(|| handles::get("device", device)?.device.engine.finish(timeout(timeout_ns)))
}

/// Forgets cached plans and kernels, and returns the library's own idle scratch, staging and table memory to the
/// driver, waiting for the work that last used it.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_trim(device: *mut kfft_device) -> kfft_status {
    gate(|| {
        let device = handles::get("device", device)?.device;
        device.plans.clear();
        device.engine.release_spare_memory()
    })
}

/// The device closes with the last of its handles and its children's. That last release waits for work in flight, and
/// drops the commands that still wait for a semaphore's signal.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_release(device: *mut kfft_device) -> kfft_status {
    gate(|| handles::release(device))
}

/// Releases the device and every handle that came from it, and returns once its queues' work has finished, calls on other
/// threads have returned, and all its Vulkan objects are destroyed. From then on no callback runs, and whatever the
/// library borrowed (an adopted device, wrapped buffers, imported host memory) may be destroyed. Waits for a signal that
/// has not come are given up. Command buffers of your own that use its objects must have finished first.
#[unsafe(no_mangle)]
pub extern "C" fn kfft_device_shutdown(device: *mut kfft_device) -> kfft_status {
    gate(|| {
        if device.is_null() || process::is_exiting() {
            return Ok(());
        }
        let (device, witness) = handles::get("device", device)
            .map(|owned| (Arc::downgrade(&owned.device), owned.device.engine.gpu.begin_closing()))?;
        // A call that is under way may still add a handle.
        handles::release_all(&device);
        while witness.strong_count() > 0 && !process::is_exiting() {
            std::thread::sleep(Duration::from_micros(200));
            handles::release_all(&device);
        }
        Ok(())
    })
}

pub(super) fn own(device: Device) -> Owned<()> {
    exit::prepare();
    Owned { object: (), device: Arc::new(device) }
}

pub(super) fn options(desc: &kfft_device_desc) -> Result<Options> {
    let known = KFFT_DEVICE_VALIDATE
        | KFFT_DEVICE_FORCE_STAGING
        | KFFT_DEVICE_NO_INT64
        | KFFT_DEVICE_NO_F64
        | KFFT_DEVICE_NO_F16;
    check_flags("flags", desc.flags, known)?;
    check_flags("reserved", desc.reserved, 0)?;
    let flag = |bit: u32| desc.flags & bit != 0;
    let limit = |name: &str, value: u32, least: u32| {
        ensure!(value == 0 || value >= least, InvalidArgument, "{name} is {value}, below Vulkan's minimum of {least}");
        Ok((value != 0).then_some(value))
    };
    let choices = [Choice::Best, Choice::Index(desc.index as usize), Choice::Uuid(desc.uuid)];
    Ok(Options {
        choice: constant("select", desc.select, "KFFT_SELECT_", &choices.each_ref())?.clone(),
        restrictions: Restrictions {
            shared_bytes: limit("max_shared_bytes", desc.max_shared_bytes, 16384)?,
            threads: limit("max_threads", desc.max_threads, 128)?,
            groups: limit("max_groups", desc.max_groups, 1)?,
            no_int64: flag(KFFT_DEVICE_NO_INT64),
            no_f64: flag(KFFT_DEVICE_NO_F64),
            no_f16: flag(KFFT_DEVICE_NO_F16),
        },
        validate: flag(KFFT_DEVICE_VALIDATE),
        always_stage: flag(KFFT_DEVICE_FORCE_STAGING),
        cache_entries: nonzero_or(desc.cache_entries, 256) as usize,
        log: log(desc)?,
    })
}

fn log(desc: &kfft_device_desc) -> Result<Log> {
    let level = constant("log_level", desc.log_level, "KFFT_LOG_", &[Level::Warning, Level::Info, Level::Trace])?;
    let Some(callback) = desc.log else { return Ok(Log::default()) };
    let user = desc.log_user.expose_provenance();
    Ok(Log::new(level, move |level, message| {
        let message = CString::new(message).unwrap_or_default();
        // SAFETY: the caller promised a callback that takes these arguments on any thread.
        unsafe { callback(std::ptr::with_exposed_provenance_mut(user), level as i32, message.as_ptr()) };
    }))
}

fn describe(index: usize, properties: &Properties, rejection: Option<&str>) -> kfft_device_info {
    let text = |text: &str| {
        let mut field = [0u8; 256];
        copy_text(text, &mut field);
        field.map(|byte| byte as c_char)
    };
    let has = |feature| properties.features.has(feature);
    let features = [
        (rejection.is_none(), KFFT_FEATURE_USABLE),
        (has(Feature::Float64), KFFT_FEATURE_F64),
        (has(Feature::Storage16), KFFT_FEATURE_F16),
        (has(Feature::MemoryFd), KFFT_FEATURE_SHARED_BUFFERS),
        (has(Feature::SemaphoreFd), KFFT_FEATURE_SHARED_SEMAPHORES),
        (has(Feature::HostMemory), KFFT_FEATURE_HOST_IMPORT),
        (properties.timestamp_bits > 0, KFFT_FEATURE_MARKS),
    ];
    kfft_device_info {
        struct_size: 0,
        index: index as u32,
        device_type: match properties.device_type {
            DeviceType::Discrete => KFFT_DEVICE_TYPE_DISCRETE,
            DeviceType::Integrated => KFFT_DEVICE_TYPE_INTEGRATED,
            DeviceType::Virtual => KFFT_DEVICE_TYPE_VIRTUAL,
            DeviceType::Cpu => KFFT_DEVICE_TYPE_CPU,
            DeviceType::Other => KFFT_DEVICE_TYPE_OTHER,
        },
        features: features.into_iter().filter_map(|(present, bit)| present.then_some(bit)).sum(),
        uuid: properties.uuid,
        memory_bytes: properties.memory_bytes,
        vendor_id: properties.vendor_id,
        max_shared_bytes: properties.shared_bytes,
        max_threads: properties.max_threads,
        subgroup_size: properties.subgroup_size,
        processors: properties.processors,
        hardware_queues: properties.hardware_queues,
        name: text(&properties.name),
        driver: text(&properties.driver),
        rejection: text(rejection.unwrap_or_default()),
        host_import_alignment: if has(Feature::HostMemory) { properties.host_import_alignment } else { 0 },
    }
}
