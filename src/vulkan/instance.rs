//! The loader and the instance, with the validation layers on request.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ash::{ext, khr, vk};
use parking_lot::Mutex;

use super::adapter::Adapter;
use super::call::call;
use crate::error::{Kind, Result, error};
use crate::log::{Level, Log};
use crate::{os, process};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Loaders and layers have raced with themselves when instances and devices come and go on several threads.
pub(super) static LIFECYCLE: Mutex<()> = Mutex::new(());

pub struct Instance {
    pub(super) raw: ash::Instance,
    pub(super) lookup: vk::PFN_vkGetInstanceProcAddr,
    /// It is an application's, as is the device that is used with it.
    pub(super) is_borrowed: bool,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// Boxed, since the messenger keeps its address.
    pub(super) log: Box<Log>,
}

impl Instance {
    pub fn new(validate: bool, log: Log) -> Result<Arc<Self>> {
        process::before_driver()?;
        let entry = loader()?;
        let log = Box::new(log);
        let lifecycle = LIFECYCLE.lock();
        let raw = create(entry, validate)?;
        drop(lifecycle);
        let lookup = entry.static_fn().get_instance_proc_addr;
        let mut instance = Self { raw, lookup, is_borrowed: false, messenger: None, log };
        if validate {
            instance.listen(entry)?;
        }
        Ok(Arc::new(instance))
    }

    /// `raw` comes from `lookup`, or else from the system's loader, and outlives the result.
    pub(super) unsafe fn borrow(
        lookup: Option<vk::PFN_vkGetInstanceProcAddr>,
        raw: vk::Instance,
        log: Log,
    ) -> Result<Arc<Self>> {
        process::before_driver()?;
        let lookup = lookup.map_or_else(|| loader().map(|entry| entry.static_fn().get_instance_proc_addr), Ok)?;
        // SAFETY: passed on from the caller.
        let raw = unsafe { ash::Instance::load(&ash::StaticFn { get_instance_proc_addr: lookup }, raw) };
        Ok(Arc::new(Self { raw, lookup, is_borrowed: true, messenger: None, log: Box::new(log) }))
    }

    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        let adapters = self.enumerate()?;
        // Run in a child, this driver's exit handler crashes, and makes the parent hang.
        if adapters.iter().any(|adapter| adapter.properties.has_nvidias_driver()) {
            process::shorten_exit_of_children();
        }
        Ok(adapters)
    }

    fn enumerate(&self) -> Result<Vec<Adapter>> {
        let _lifecycle = LIFECYCLE.lock();
        // SAFETY: the instance is alive.
        match call("vkEnumeratePhysicalDevices", || unsafe { self.raw.enumerate_physical_devices() }) {
            Ok(devices) => devices.into_iter().map(|device| Adapter::inspect(&self.raw, device)).collect(),
            // A loader whose drivers all found no hardware reports that as a failure.
            Err(failure) if failure.kind == Kind::NoDevice => Ok(Vec::new()),
            Err(failure) => Err(failure),
        }
    }

    fn listen(&mut self, entry: &ash::Entry) -> Result<()> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};
        let debug_utils = ext::debug_utils::Instance::new(entry, &self.raw);
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(forward_message))
            .user_data(std::ptr::from_ref::<Log>(&self.log).cast_mut().cast());
        // SAFETY: the extension was enabled with validation, and the log outlives the messenger.
        let messenger = call("vkCreateDebugUtilsMessengerEXT", || unsafe {
            debug_utils.create_debug_utils_messenger(&info, None)
        })?;
        self.messenger = Some((debug_utils, messenger));
        Ok(())
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let _lifecycle = LIFECYCLE.lock();
        // SAFETY: every device holds this instance, so none is left.
        unsafe {
            if let Some((debug_utils, messenger)) = &self.messenger {
                debug_utils.destroy_debug_utils_messenger(*messenger, None);
            }
            if !self.is_borrowed {
                pin_drivers(self.messenger.is_some());
                self.raw.destroy_instance(None);
            }
        }
    }
}

/// Makes one instance that is never destroyed: the loader unloads drivers with the last one, and NVIDIA's fails to
/// load again after a few such rounds. It is never asked for its devices, since that starts a CPU driver's threads,
/// which would keep the process alive. The caller holds [`LIFECYCLE`].
fn pin_drivers(with_layers: bool) {
    static PINNED: AtomicBool = AtomicBool::new(false);
    if !PINNED.load(Ordering::Relaxed) {
        PINNED.store(loader().and_then(|entry| create(entry, with_layers)).is_ok(), Ordering::Relaxed);
    }
}

/// The loader stays loaded for good: drivers leave threads and exit handlers behind.
fn loader() -> Result<&'static ash::Entry> {
    static ENTRY: OnceLock<ash::Entry> = OnceLock::new();
    if let Some(entry) = ENTRY.get() {
        return Ok(entry);
    }
    // SAFETY: the system's Vulkan loader is trusted to have sound initialisers.
    let mut attempts = os::vulkan_loaders().into_iter().map(|name| unsafe { ash::Entry::load_from(name) });
    let first = attempts.next().expect("every system names a loader");
    let entry = first
        .or_else(|cause| attempts.flatten().next().ok_or(cause))
        .map_err(|cause| error!(NoDevice, "the Vulkan loader is missing ({}): {cause}", os::TO_GET_LOADER))?;
    Ok(ENTRY.get_or_init(|| entry))
}

fn create(entry: &ash::Entry, validate: bool) -> Result<ash::Instance> {
    let (mut layers, mut extensions, mut settings) = (Vec::new(), Vec::new(), Vec::new());
    let mut flags = vk::InstanceCreateFlags::empty();
    if offers(entry, None, khr::portability_enumeration::NAME)? {
        extensions.push(khr::portability_enumeration::NAME.as_ptr());
        flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
    }
    if validate {
        let version = validation_version(entry)?;
        // Early checks across submissions know nothing of timeline semaphores, and flag correct code. They are on by
        // default in the layers that take settings.
        if version < vk::make_api_version(0, 1, 4, 0)
            && offers(entry, Some(VALIDATION_LAYER), ext::layer_settings::NAME)?
        {
            let renamed = version > vk::make_api_version(0, 1, 3, 283);
            // The layer reads settings without the extension, whose name older loaders refuse.
            settings.push(turned_off(if renamed { c"syncval_submit_time_validation" } else { c"sync_queue_submit" }));
        }
        layers.push(VALIDATION_LAYER.as_ptr());
        extensions.extend([ext::debug_utils::NAME.as_ptr(), ext::validation_features::NAME.as_ptr()]);
    }
    let application = vk::ApplicationInfo::default().engine_name(c"KestrelFFT").api_version(vk::API_VERSION_1_2);
    let mut checks = vk::ValidationFeaturesEXT::default()
        .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
    let mut info = vk::InstanceCreateInfo::default()
        .flags(flags)
        .application_info(&application)
        .enabled_layer_names(&layers)
        .enabled_extension_names(&extensions);
    if validate {
        info = info.push_next(&mut checks);
    }
    let mut layer_settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
    if !settings.is_empty() {
        info = info.push_next(&mut layer_settings);
    }
    // SAFETY: `info` and everything it points to outlive the call.
    call("vkCreateInstance", || unsafe { entry.create_instance(&info, None) }).map_err(|failure| match failure.kind {
        Kind::NoDevice => error!(NoDevice, "no Vulkan driver is installed: {}", os::TO_GET_DRIVER),
        _ => failure,
    })
}

/// Whether `layer`, or the loader and its drivers, offer an instance extension.
fn offers(entry: &ash::Entry, layer: Option<&CStr>, extension: &CStr) -> Result<bool> {
    // SAFETY: the loader is loaded, and this query takes no object.
    let offered = call("vkEnumerateInstanceExtensionProperties", || unsafe {
        entry.enumerate_instance_extension_properties(layer)
    })?;
    Ok(offered.iter().any(|one| one.extension_name_as_c_str() == Ok(extension)))
}

fn validation_version(entry: &ash::Entry) -> Result<u32> {
    // SAFETY: the loader is loaded, and this query takes no object.
    let layers = call("vkEnumerateInstanceLayerProperties", || unsafe { entry.enumerate_instance_layer_properties() })?;
    let installed = layers.iter().find(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER));
    let missing = || error!(Unsupported, "validation needs the Khronos layer ({})", os::TO_GET_VALIDATION);
    installed.map(|layer| layer.spec_version).ok_or_else(missing)
}

fn turned_off(setting: &'static CStr) -> vk::LayerSettingEXT<'static> {
    vk::LayerSettingEXT {
        p_layer_name: VALIDATION_LAYER.as_ptr(),
        p_setting_name: setting.as_ptr(),
        ty: vk::LayerSettingTypeEXT::BOOL32,
        value_count: 1,
        p_values: std::ptr::from_ref(&vk::FALSE).cast(),
        ..Default::default()
    }
}

unsafe extern "system" fn forward_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    log: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid callback data, and the pointer that `listen` registered.
    let (message, log) = unsafe { ((*data).message_as_c_str(), &*log.cast::<Log>()) };
    log.write(Level::Warning, format_args!("{}", message.unwrap_or_default().to_string_lossy()));
    vk::FALSE
}
