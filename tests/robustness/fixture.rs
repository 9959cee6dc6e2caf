//! A valid value for every parameter of every export, by its type and name.

use std::os::fd::{FromRawFd, OwnedFd};

use ash::vk::{self, Handle as _};

use crate::call;
use crate::support::header::Item;
use crate::support::*;

pub const BYTES: usize = 65536;

/// Aligned memory behind a pointer parameter.
pub type Memory = Vec<u64>;

pub struct Fixture {
    execution: Execution,
    kernel: Kernel,
    semaphore: Semaphore,
    plan: Plan,
    plan_with_arrays: Plan,
    queue: Queue,
    pub buffer: Buffer,
    other_buffer: Buffer,
    host_buffer: Buffer,
    pool: Pool,
    pub device: TestDevice,
    shared: (kfft_shared_buffer, OwnedFd),
    blob: Vec<u8>,
    pages: Box<Pages>,
}

/// What outlives every fixture.
pub struct Surroundings {
    pub native: kfft_vulkan_device,
    pub buffer: vk::Buffer,
    pub semaphore: vk::Semaphore,
    pub code: Vec<u8>,
}

fn memory_of<T>(value: T) -> Memory {
    let mut memory = vec![0; 1024];
    // SAFETY: every struct is shorter than the memory.
    unsafe { memory.as_mut_ptr().cast::<T>().write(value) };
    memory
}

fn plan_with_arrays(device: &Device) -> Plan {
    let builder = Plan::builder(Kind::Map, Precision::F32, &[8]).load("a + b").prepare(Prepare::NOTHING);
    builder.array(Array::new("a")).array(Array::new("b")).build(device).unwrap()
}

impl Fixture {
    pub fn new(device: TestDevice, code: &[u8]) -> Self {
        let (pool, queue, plan) = (device.pool(), device.queue(), device.plan_1d(1, 8).unwrap());
        let (buffer, other_buffer) =
            (<Buffer>::with_flags(&pool, BYTES, BufferFlags::EXPORTABLE).unwrap(), pool.buffer(BYTES));
        queue.mark().unwrap();
        let execution = Execution::new(&plan, Operation::Forward, &Arguments::new(&buffer, &buffer)).unwrap();
        let shared: kfft_shared_buffer = returned(|shared| call!(kfft_buffer_export(buffer.as_raw(), shared))).unwrap();
        Self {
            execution,
            kernel: device.kernel(code).unwrap(),
            semaphore: device.semaphore(),
            // SAFETY: the descriptor is the caller's.
            shared: (shared, unsafe { OwnedFd::from_raw_fd(shared.fd) }),
            blob: device.export_tuning().unwrap(),
            host_buffer: device.host_pool().buffer(BYTES),
            pages: Box::new(Pages([0; BYTES])),
            plan,
            plan_with_arrays: plan_with_arrays(&device),
            queue,
            buffer,
            other_buffer,
            pool,
            device,
        }
    }

    /// Each type of handle, with a live one.
    pub fn handles(&self) -> [(&'static str, u64); 8] {
        [
            ("kfft_device*", self.device.as_raw() as u64),
            ("kfft_pool*", self.pool.as_raw() as u64),
            ("kfft_buffer*", self.buffer.as_raw() as u64),
            ("kfft_queue*", self.queue.as_raw() as u64),
            ("kfft_plan*", self.plan.as_raw() as u64),
            ("kfft_kernel*", self.kernel.as_raw() as u64),
            ("kfft_semaphore*", self.semaphore.as_raw() as u64),
            ("kfft_execution*", self.execution.as_raw() as u64),
        ]
    }

    /// The value of a parameter that is passed as it is.
    pub fn value(&self, around: &Surroundings, function: &str, item @ Item { kind, name }: &Item) -> Option<u64> {
        Some(match (kind.as_str(), name.as_str()) {
            ("kfft_buffer*", "filter") => self.other_buffer.as_raw() as u64,
            ("kfft_buffer*", _) if function == "kfft_buffer_map" => self.host_buffer.as_raw() as u64,
            ("kfft_plan*", _) if function == "kfft_plan_get_array_info" => self.plan_with_arrays.as_raw() as u64,
            ("VkBuffer", _) => around.buffer.as_raw(),
            ("VkSemaphore", _) => around.semaphore.as_raw(),
            ("VkBufferUsageFlags", _) => vk::BufferUsageFlags::TRANSFER_SRC.as_raw().into(),
            ("kfft_vulkan_queue_fn", _) => raw::ignore_queue as *const () as u64,
            ("const void*", "data") | ("void*", "user" | "stream") => return plain_value(&[], &self.blob, item),
            ("void*" | "const void*" | "char*", _) => self.pages.0.as_ptr() as u64,
            ("int32_t", "fd") => self.shared.0.fd as u64,
            ("uint64_t", "value") => function.contains("signal").into(),
            _ => return plain_value(&self.handles(), &self.blob, item),
        })
    }

    /// What any other parameter points to.
    pub fn pointee(&self, around: &Surroundings, item: &Item) -> Memory {
        match item.kind.as_str() {
            "const kfft_kernel_desc*" => {
                let (code, code_bytes) = (around.code.as_ptr().cast(), around.code.len() as u64);
                memory_of(kfft_kernel_desc { code, code_bytes, ..Default::default() })
            }
            "const kfft_shared_buffer*" => memory_of(self.shared.0),
            "const kfft_vulkan_device*" => memory_of(around.native),
            _ => plain_pointee(item),
        }
    }
}

/// The same for a CUDA device.
pub struct CudaFixture {
    plan: Plan,
    plan_with_arrays: Plan,
    pub device: Device,
    /// Pinned, so that it serves as any array. It is the device's to free.
    arrays: [u64; 2],
    blob: Vec<u8>,
}

impl CudaFixture {
    pub fn new() -> Self {
        let device = Device::builder().open_cuda().unwrap();
        let plan = Plan::builder(Kind::Complex, Precision::F32, &[8]).build(&device).unwrap();
        let allocate = |out: &mut _| call!(kfft_cuda_allocate(device.as_raw(), KFFT_MEMORY_HOST, BYTES as u64, out));
        let arrays = [0; 2].map(|_| created(allocate).unwrap() as u64);
        Self {
            blob: device.export_tuning().unwrap(),
            plan,
            plan_with_arrays: plan_with_arrays(&device),
            device,
            arrays,
        }
    }

    pub fn handles(&self) -> [(&'static str, u64); 2] {
        [("kfft_device*", self.device.as_raw() as u64), ("kfft_plan*", self.plan.as_raw() as u64)]
    }

    pub fn value(&self, function: &str, item: &Item) -> Option<u64> {
        match (item.kind.as_str(), item.name.as_str()) {
            ("kfft_plan*", _) if function == "kfft_plan_get_array_info" => Some(self.plan_with_arrays.as_raw() as u64),
            ("const void*", "input" | "src") => Some(self.arrays[0]),
            ("void*" | "char*", name) if !["stream", "context"].contains(&name) => Some(self.arrays[1]),
            _ => plain_value(&self.handles(), &self.blob, item),
        }
    }
}

/// The values that need no particular back end.
fn plain_value(handles: &[(&str, u64)], blob: &[u8], Item { kind, name }: &Item) -> Option<u64> {
    Some(match (kind.as_str(), name.as_str()) {
        ("const void*", "data") => blob.as_ptr() as u64,
        ("void*", "user" | "stream" | "context") => 0,
        ("int32_t", "direction" | "operation") => KFFT_INVERSE as u64,
        ("uint64_t", "size") => blob.len() as u64,
        ("uint64_t", "bytes" | "capacity") => BYTES as u64,
        ("uint64_t", "timeout_ns" | "deadline_ns") => KFFT_FOREVER,
        ("uint64_t", "ticket") | ("uint32_t", "flags") | ("int32_t", _) => 0,
        ("uint64_t", _) if name.ends_with("offset") => 0,
        ("uint64_t" | "uint32_t", _) => 1,
        _ => return handles.iter().find(|(handle, _)| handle == kind).map(|&(_, value)| value),
    })
}

pub fn plain_pointee(Item { kind, .. }: &Item) -> Memory {
    macro_rules! default_of {
        ($($type:ident),*) => {
            $(if kind.trim_start_matches("const ") == concat!(stringify!($type), "*") {
                return memory_of($type::default());
            })*
        };
    }
    match kind.as_str() {
        "const kfft_plan_desc*" => return memory_of(kfft_plan_desc { rank: 1, shape: [8; 8], ..Default::default() }),
        "const uint64_t*" => return vec![1; 8],
        _ => {}
    }
    default_of!(kfft_device_desc, kfft_pool_desc, kfft_queue_desc, kfft_exec_desc, kfft_dispatch_desc);
    default_of!(kfft_device_info, kfft_pool_stats, kfft_buffer_info, kfft_queue_load, kfft_plan_info, kfft_kernel_info);
    default_of!(kfft_shared_buffer, kfft_vulkan_device, kfft_vulkan_buffer, kfft_cuda_exec_desc, kfft_array_info);
    default_of!(kfft_host_exec_desc, kfft_host_info);
    assert!(kind.ends_with('*') && !kind.starts_with("const k"), "the test has no valid {kind}");
    memory_of(1u64)
}
