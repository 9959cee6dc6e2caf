//! The loader and the instance, with the validation layers on request.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, OnceLock};

use ash::{ext, khr, vk};
use parking_lot::Mutex;

use super::adapter::Adapter;
use super::call::call;
use crate::error::{Kind, Result, ensure, error};
use crate::log::{Level, Log};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// Loaders and layers have raced with themselves when instances and devices come and go on several threads.
pub(super) static LIFECYCLE: Mutex<()> = Mutex::new(());

pub struct Instance {
    pub(super) raw: ash::Instance,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// Boxed, since the messenger keeps its address.
    pub(super) log: Box<Log>,
}

impl Instance {
    pub fn new(validate: bool, log: Log) -> Result<Arc<Self>> {
        let entry = loader()?;
        let log = Box::new(log);
        let lifecycle = LIFECYCLE.lock();
        let raw = create(entry, validate)?;
        drop(lifecycle);
        let mut instance = Self { raw, messenger: None, log };
        if validate {
            instance.listen(entry)?;
        }
        Ok(Arc::new(instance))
    }

    pub fn adapters(&self) -> Result<Vec<Adapter>> {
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
            self.raw.destroy_instance(None);
        }
    }
}

/// The loader stays loaded for good: drivers leave threads and exit handlers behind.
fn loader() -> Result<&'static ash::Entry> {
    static ENTRY: OnceLock<ash::Entry> = OnceLock::new();
    if let Some(entry) = ENTRY.get() {
        return Ok(entry);
    }
    // SAFETY: the system's Vulkan loader is trusted to have sound initialisers.
    let entry = unsafe { ash::Entry::load() }.map_err(|cause| {
        error!(NoDevice, "the Vulkan loader is missing (Debian and Ubuntu: apt-get install libvulkan1): {cause}")
    })?;
    Ok(ENTRY.get_or_init(|| entry))
}

fn create(entry: &ash::Entry, validate: bool) -> Result<ash::Instance> {
    // SAFETY: the loader is loaded, and this query takes no object.
    let offered = call("vkEnumerateInstanceExtensionProperties", || unsafe {
        entry.enumerate_instance_extension_properties(None)
    })?;
    let (mut layers, mut extensions) = (Vec::new(), Vec::new());
    let mut flags = vk::InstanceCreateFlags::empty();
    if offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(khr::portability_enumeration::NAME)) {
        extensions.push(khr::portability_enumeration::NAME.as_ptr());
        flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
    }
    if validate {
        // SAFETY: as above.
        let installed =
            call("vkEnumerateInstanceLayerProperties", || unsafe { entry.enumerate_instance_layer_properties() })?;
        ensure!(
            installed.iter().any(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER)),
            Unsupported,
            "validation needs the Khronos layer (Debian and Ubuntu: apt-get install vulkan-validationlayers)"
        );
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
    // SAFETY: `info` and everything it points to outlive the call.
    call("vkCreateInstance", || unsafe { entry.create_instance(&info, None) }).map_err(|failure| match failure.kind {
        Kind::NoDevice => error!(
            NoDevice,
            "no Vulkan driver is installed: install the GPU's own, or mesa-vulkan-drivers for one that runs on the CPU"
        ),
        _ => failure,
    })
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
