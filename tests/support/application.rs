//! A Vulkan program with a device of its own, under the validation layers.

use std::ffi::{c_char, c_void};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ash::{ext, vk};
use kestrelfft::{Buffer, Device, DeviceBuilder, Result, VulkanApplication};

use super::device::TestDevice;
use super::profile;
use super::raw::text;

/// The layers (1.3.239, at least) report this fault of their own if one thread polls a semaphore while another signals
/// it from the host. The library never does both, but an application or CUDA's stand-in does one while it does the
/// other.
pub const LAYERS_OWN_RACE: &str = "UNASSIGNED-VkSemaphore-state-timeout";

/// Makes a Vulkan call.
macro_rules! vulkan {
    ($call:expr) => {{
        #[allow(clippy::macro_metavars_in_unsafe, reason = "the arguments are what makes the call unsafe")]
        // SAFETY: the objects are this program's own, and the validation layers check how they are used.
        unsafe {
            $call
        }
    }};
}

#[derive(Default)]
pub struct Observed {
    messages: Mutex<Vec<String>>,
    is_locked: AtomicBool,
    pub locks: AtomicUsize,
}

pub struct Application {
    pub device: ash::Device,
    pub observed: Arc<Observed>,
    physical_device: vk::PhysicalDevice,
    queue: vk::Queue,
    queue_family: u32,
    features: Box<Features>,
    commands: vk::CommandPool,
    buffers: Mutex<Vec<(vk::Buffer, vk::DeviceMemory)>>,
    semaphores: Vec<vk::Semaphore>,
    messenger: vk::DebugUtilsMessengerEXT,
    instance: ash::Instance,
}

#[derive(Default)]
pub struct Features {
    pub core: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub extensions: Vec<*const c_char>,
}

fn loader() -> &'static ash::Entry {
    static LOADER: std::sync::OnceLock<ash::Entry> = std::sync::OnceLock::new();
    LOADER.get_or_init(|| vulkan!(ash::Entry::load()).unwrap())
}

unsafe extern "system" fn hear(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    observed: *mut c_void,
) -> vk::Bool32 {
    let (observed, message) = vulkan!((&*observed.cast::<Observed>(), text((*data).p_message)));
    observed.messages.lock().unwrap().extend(Some(message).filter(|message| !message.contains(LAYERS_OWN_RACE)));
    vk::FALSE
}

impl Observed {
    fn lock(&self) {
        while self.is_locked.swap(true, Ordering::Acquire) {
            std::thread::yield_now();
        }
        self.locks.fetch_add(1, Ordering::Relaxed);
    }

    fn unlock(&self) {
        assert!(self.is_locked.swap(false, Ordering::Release));
    }
}

impl Features {
    fn create_info<'a>(&'a mut self, queues: &'a [vk::DeviceQueueCreateInfo]) -> vk::DeviceCreateInfo<'a> {
        (self.v11.p_next, self.v12.p_next) = (std::ptr::null_mut(), std::ptr::null_mut());
        let info = vk::DeviceCreateInfo::default().queue_create_infos(queues).enabled_extension_names(&self.extensions);
        info.enabled_features(&self.core).push_next(&mut self.v11).push_next(&mut self.v12)
    }
}

impl Application {
    pub fn new() -> Self {
        Self::without(|_| ())
    }

    /// `decline` turns off some of what the library asks for.
    pub fn without(decline: impl FnOnce(&mut Features)) -> Self {
        // The GPU that the other tests use.
        let index = TestDevice::open().info().unwrap().index;
        let (observed, mut features) = <(Arc<Observed>, Box<Features>)>::default();
        let user = std::ptr::from_ref(&*observed).cast_mut().cast();
        let version = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let (layers, extensions) = ([c"VK_LAYER_KHRONOS_validation".as_ptr()], [ext::debug_utils::NAME.as_ptr()]);
        let info = vk::InstanceCreateInfo::default().application_info(&version).enabled_layer_names(&layers);
        let instance = vulkan!(loader().create_instance(&info.enabled_extension_names(&extensions), None)).unwrap();
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(
                vk::DebugUtilsMessageSeverityFlagsEXT::WARNING | vk::DebugUtilsMessageSeverityFlagsEXT::ERROR,
            )
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(hear))
            .user_data(user);
        let debug_utils = ext::debug_utils::Instance::new(loader(), &instance);
        let messenger = vulkan!(debug_utils.create_debug_utils_messenger(&listener, None)).unwrap();

        let physical_device = vulkan!(instance.enumerate_physical_devices()).unwrap()[index];
        let families = vulkan!(instance.get_physical_device_queue_family_properties(physical_device));
        let computes = |family: &vk::QueueFamilyProperties| family.queue_flags.contains(vk::QueueFlags::COMPUTE);
        let queue_family = families.iter().position(computes).unwrap() as u32;
        let gpu = VulkanApplication::new(instance.handle(), physical_device);
        let Features { core, v11, v12, extensions } = &mut *features;
        vulkan!(gpu.enable_features(core, v11, v12)).unwrap();
        extensions.extend(vulkan!(gpu.extensions()).unwrap().iter().map(|name| name.as_ptr()));
        decline(&mut features);

        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
        let device = vulkan!(instance.create_device(physical_device, &features.create_info(&queues), None)).unwrap();
        let queue = vulkan!(device.get_device_queue(queue_family, 0));
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(queue_family);
        let commands = vulkan!(device.create_command_pool(&pool, None)).unwrap();
        let (buffers, semaphores) = Default::default();
        Self {
            device,
            observed,
            physical_device,
            queue,
            queue_family,
            features,
            commands,
            buffers,
            semaphores,
            messenger,
            instance,
        }
    }

    /// Passes `work` the description for adopting this device, without a lock for its queue.
    pub fn described<T>(&mut self, work: impl FnOnce(VulkanApplication) -> T) -> T {
        let info = self.features.create_info(&[]);
        let gpu = VulkanApplication::new(self.instance.handle(), self.physical_device);
        work(gpu.device(self.device.handle(), &info).queue(self.queue, self.queue_family))
    }

    pub fn adopt(&mut self) -> TestDevice {
        self.adopt_with(profile::builder()).unwrap()
    }

    pub fn adopt_with(&mut self, builder: DeviceBuilder) -> Result<TestDevice> {
        let (locker, unlocker) = (self.observed.clone(), self.observed.clone());
        self.described(|described| {
            Self::adopt_as(builder, &described.queue_lock(move |_| locker.lock(), move |_| unlocker.unlock()))
        })
    }

    /// `described` is of an application that outlives the device.
    pub fn adopt_as(builder: DeviceBuilder, described: &VulkanApplication) -> Result<TestDevice> {
        TestDevice::journalled(builder, |builder| vulkan!(builder.adopt(described)))
    }

    /// A buffer in coherent memory that holds `contents`. It lasts as long as the application.
    pub fn buffer(&self, usage: vk::BufferUsageFlags, contents: &[u8]) -> Mapped {
        let (device, len) = (&self.device, contents.len());
        let raw = vulkan!(device.create_buffer(&vk::BufferCreateInfo::default().size(len as u64).usage(usage), None))
            .unwrap();
        let needs = vulkan!(device.get_buffer_memory_requirements(raw));
        let types = vulkan!(self.instance.get_physical_device_memory_properties(self.physical_device)).memory_types;
        let is_coherent =
            |index: &u32| types[*index as usize].property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT);
        let kind = (0..32).filter(|index| needs.memory_type_bits >> index & 1 != 0).find(is_coherent).unwrap();
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind).push_next(&mut flags);
        let memory = vulkan!(device.allocate_memory(&info, None)).unwrap();
        vulkan!(device.bind_buffer_memory(raw, memory, 0)).unwrap();
        let address = vulkan!(device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())).unwrap().cast::<u8>();
        vulkan!(address.copy_from(contents.as_ptr(), len));
        self.buffers.lock().unwrap().push((raw, memory));
        Mapped { raw, usage, address, len }
    }

    /// A timeline semaphore. It lasts as long as the application.
    pub fn semaphore(&mut self) -> vk::Semaphore {
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
        let raw = vulkan!(self.device.create_semaphore(&info, None)).unwrap();
        self.semaphores.push(raw);
        raw
    }

    pub fn begin(&self) -> vk::CommandBuffer {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.commands).command_buffer_count(1);
        let commands = vulkan!(self.device.allocate_command_buffers(&info)).unwrap()[0];
        vulkan!(self.device.begin_command_buffer(commands, &Default::default())).unwrap();
        commands
    }

    /// A command buffer with what `work` records, and then a barrier to the host.
    pub fn record(&self, work: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let commands = self.begin();
        work(commands);
        let barrier =
            [vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE).dst_access_mask(Access::HOST_READ)];
        vulkan!(self.device.cmd_pipeline_barrier(
            commands,
            Stage::ALL_COMMANDS,
            Stage::HOST,
            Default::default(),
            &barrier,
            &[],
            &[]
        ));
        vulkan!(self.device.end_command_buffer(commands)).unwrap();
        commands
    }

    pub fn run(&self, commands: vk::CommandBuffer) {
        let queue = self.queue;
        self.observed.lock();
        vulkan!(self.device.queue_submit(
            queue,
            &[vk::SubmitInfo::default().command_buffers(&[commands])],
            vk::Fence::null()
        ))
        .unwrap();
        vulkan!(self.device.queue_wait_idle(queue)).unwrap();
        self.observed.unlock();
    }
}

/// One of the application's buffers.
pub struct Mapped {
    pub raw: vk::Buffer,
    pub usage: vk::BufferUsageFlags,
    address: *mut u8,
    len: usize,
}

impl Mapped {
    pub fn contents(&self) -> Vec<u8> {
        vulkan!(std::slice::from_raw_parts(self.address, self.len)).to_vec()
    }

    pub fn wrap(&self, device: &Device) -> Result<Buffer> {
        vulkan!(Buffer::from_vulkan(device, self.raw, self.len, self.usage))
    }
}

impl Drop for Application {
    /// The layers report whatever the library has left on the device, or destroyed that was not its own.
    fn drop(&mut self) {
        if std::thread::panicking() {
            return eprintln!("{}", self.observed.messages.lock().unwrap().join("\n"));
        }
        for (buffer, memory) in self.buffers.get_mut().unwrap().drain(..) {
            vulkan!(self.device.destroy_buffer(buffer, None));
            vulkan!(self.device.free_memory(memory, None));
        }
        self.semaphores.iter().for_each(|&raw| vulkan!(self.device.destroy_semaphore(raw, None)));
        vulkan!(self.device.destroy_command_pool(self.commands, None));
        vulkan!(self.device.destroy_device(None));
        vulkan!(
            ext::debug_utils::Instance::new(loader(), &self.instance)
                .destroy_debug_utils_messenger(self.messenger, None)
        );
        vulkan!(self.instance.destroy_instance(None));
        let messages = self.observed.messages.lock().unwrap().join("\n");
        assert!(messages.is_empty(), "the validation layers reported:\n{messages}");
    }
}
