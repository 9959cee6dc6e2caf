//! Safe, owning wrappers of the C ABI. No other part of the tool calls the library.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::time::Duration;

use kestrelfft::*;
use parking_lot::Mutex;

use super::error::{Error, Result};

#[inline]
pub fn succeed(status: kfft_status) -> Result<()> {
    if status == KFFT_OK { Ok(()) } else { Err(last_failure(status)) }
}

#[cold]
fn last_failure(status: kfft_status) -> Error {
    // SAFETY: both return a NUL-terminated string that lasts until this thread's next failure.
    let [name, sentence] = [kfft_status_name(status), kfft_last_error()].map(|text| unsafe { CStr::from_ptr(text) });
    Error::Library { status, name: name.to_string_lossy().into(), sentence: sentence.to_string_lossy().into() }
}

/// Makes a call whose last argument receives its result.
pub fn receive<T>(mut result: T, call: impl FnOnce(&mut T) -> kfft_status) -> Result<T> {
    succeed(call(&mut result)).map(|()| result)
}

/// The text in a fixed-size field.
pub fn text(field: &[c_char]) -> String {
    let bytes: Vec<u8> = field.iter().map(|byte| byte.to_ne_bytes()[0]).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into()
}

pub struct Handle<T> {
    pub raw: *mut T,
    release: extern "C" fn(*mut T) -> kfft_status,
}

// SAFETY: a handle is a key, never dereferenced, and every call of the library is thread-safe.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as for Send.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    pub fn new(
        release: extern "C" fn(*mut T) -> kfft_status,
        create: impl FnOnce(&mut *mut T) -> kfft_status,
    ) -> Result<Self> {
        Ok(Self { raw: receive(null_mut(), create)?, release })
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        (self.release)(self.raw);
    }
}

pub type Pool = Handle<kfft_pool>;
pub type Buffer = Handle<kfft_buffer>;
pub type Queue = Handle<kfft_queue>;
pub type Plan = Handle<kfft_plan>;

pub fn list_devices() -> Result<Vec<kfft_device_info>> {
    // SAFETY: a capacity of 0 needs no array.
    let count = receive(0, |count| unsafe { kfft_device_list(null_mut(), 0, count) })?;
    let mut infos = vec![kfft_device_info::default(); count as usize];
    // SAFETY: the array has `count` entries.
    let now = receive(0, |now| unsafe { kfft_device_list(infos.as_mut_ptr(), count, now) })?;
    infos.truncate(now as usize);
    Ok(infos)
}

/// Takes a KFFT_LOG_ level and a message.
pub type Listener = Box<dyn Fn(i32, &str) + Send + Sync>;

struct Log {
    warnings: Mutex<Vec<String>>,
    listener: Option<Listener>,
}

unsafe extern "C" fn log_message(log: *mut c_void, level: i32, message: *const c_char) {
    // SAFETY: `log` is the Log that Device::open leaked, and the message is valid during this call.
    let (log, message) = unsafe { (&*log.cast::<Log>(), CStr::from_ptr(message).to_string_lossy()) };
    if level == KFFT_LOG_WARNING {
        log.warnings.lock().push(message.into());
    } else if let Some(listener) = &log.listener {
        listener(level, &message);
    }
}

pub struct Device {
    pub handle: Handle<kfft_device>,
    pub info: kfft_device_info,
    log: &'static Log,
}

/// Restricts a device to the least that Vulkan promises, and to so few groups that dispatches must be split.
pub fn smallest_limits(desc: kfft_device_desc) -> kfft_device_desc {
    let flags = desc.flags | KFFT_DEVICE_NO_INT64;
    kfft_device_desc { flags, max_shared_bytes: 16384, max_threads: 128, max_groups: 61, ..desc }
}

impl Device {
    /// The listener hears the messages beyond warnings, down to `desc.log_level`.
    pub fn open(desc: kfft_device_desc, listener: Option<Listener>) -> Result<Self> {
        // Leaked, since the library may log until the last child of the device is released.
        let log: &Log = Box::leak(Box::new(Log { warnings: Mutex::default(), listener }));
        let log_user = std::ptr::from_ref(log).cast_mut().cast();
        let desc = kfft_device_desc { log: Some(log_message), log_user, ..desc };
        // SAFETY: the pointers come from references, and the log lives for good.
        let handle = Handle::new(kfft_device_release, |out| unsafe { kfft_device_create(&desc, out) })?;
        // SAFETY: the pointer comes from a reference.
        let info = receive(Default::default(), |info| unsafe { kfft_device_get_info(handle.raw, info) })?;
        Ok(Self { handle, info, log })
    }

    /// Fails if the validation layers have spoken since the last call.
    pub fn no_warnings(&self) -> Result<()> {
        let warnings = std::mem::take(&mut *self.log.warnings.lock());
        if warnings.is_empty() { Ok(()) } else { Err(format!("validation: {}", warnings.join("\n")).into()) }
    }

    /// A `max_bytes` of 0 means no cap.
    pub fn pool(&self, memory: i32, max_bytes: usize) -> Result<Pool> {
        let desc = kfft_pool_desc { memory, max_bytes: max_bytes as u64, ..Default::default() };
        // SAFETY: the pointers come from references.
        Handle::new(kfft_pool_release, |out| unsafe { kfft_pool_create(self.handle.raw, &desc, out) })
    }

    pub fn queue(&self) -> Result<Queue> {
        // SAFETY: the descriptor may be NULL, and `out` comes from a reference.
        Handle::new(kfft_queue_release, |out| unsafe { kfft_queue_create(self.handle.raw, std::ptr::null(), out) })
    }

    pub fn plan(&self, desc: &kfft_plan_desc) -> Result<Plan> {
        assert!(desc.struct_size as usize <= size_of_val(desc));
        // SAFETY: the pointers come from references, and the descriptor is as long as it says.
        Handle::new(kfft_plan_release, |out| unsafe { kfft_plan_create(self.handle.raw, desc, out) })
    }

    pub fn export_tuning(&self) -> Result<Vec<u8>> {
        let export = |blob: &mut [u8]| {
            let (data, capacity) = (blob.as_mut_ptr().cast(), blob.len() as u64);
            // SAFETY: the pointer and capacity are a slice's.
            receive(0, |size| unsafe { kfft_device_export_tuning(self.handle.raw, data, capacity, size) })
        };
        let mut blob = vec![0; export(&mut [])? as usize];
        let size = export(&mut blob)?;
        blob.truncate(size as usize);
        Ok(blob)
    }

    pub fn import_tuning(&self, blob: &[u8]) -> Result<()> {
        // SAFETY: the pointer and length are a slice's.
        succeed(unsafe { kfft_device_import_tuning(self.handle.raw, blob.as_ptr().cast(), blob.len() as u64) })
    }

    pub fn trim(&self) -> Result<()> {
        succeed(kfft_device_trim(self.handle.raw))
    }
}

impl Pool {
    pub fn buffer(&self, bytes: usize) -> Result<Buffer> {
        self.buffer_with(bytes, 0)
    }

    pub fn buffer_with(&self, bytes: usize, flags: u32) -> Result<Buffer> {
        // SAFETY: `out` comes from a reference.
        Handle::new(kfft_buffer_release, |out| unsafe { kfft_buffer_create(self.raw, bytes as u64, flags, out) })
    }

    pub fn trim(&self) -> Result<()> {
        succeed(kfft_pool_trim(self.raw, 0))
    }

    pub fn stats(&self) -> Result<kfft_pool_stats> {
        // SAFETY: the pointer comes from a reference.
        receive(Default::default(), |stats| unsafe { kfft_pool_get_stats(self.raw, stats) })
    }
}

impl Buffer {
    pub fn cuda_pointer(&self) -> Result<*mut c_void> {
        // SAFETY: `out` comes from a reference.
        receive(null_mut(), |out| unsafe { kfft_buffer_get_cuda_pointer(self.raw, out) })
    }

    pub fn view(&self, offset: usize, bytes: usize) -> Result<Buffer> {
        // SAFETY: `out` comes from a reference.
        Handle::new(kfft_buffer_release, |out| unsafe { kfft_buffer_view(self.raw, offset as u64, bytes as u64, out) })
    }
}

impl Plan {
    pub fn info(&self, operation: i32) -> Result<kfft_plan_info> {
        // SAFETY: the pointer comes from a reference.
        receive(Default::default(), |info| unsafe { kfft_plan_get_info(self.raw, operation, info) })
    }

    /// Fills `field` as far as it goes, and returns the capacity that the whole description needs.
    pub fn describe_into(&self, operation: i32, field: &mut [c_char]) -> Result<usize> {
        let (start, capacity) = (field.as_mut_ptr(), field.len() as u64);
        // SAFETY: the field has that capacity.
        Ok(receive(0, |needed| unsafe { kfft_plan_describe(self.raw, operation, start, capacity, needed) })? as usize)
    }

    pub fn describe(&self, operation: i32) -> Result<String> {
        let mut field = vec![0; self.describe_into(operation, &mut [])?];
        self.describe_into(operation, &mut field)?;
        Ok(text(&field))
    }
}

impl Queue {
    pub fn write(&self, dst: &Buffer, offset: usize, src: &[u8]) -> Result<()> {
        // SAFETY: the pointer and length are a slice's, and the library is done with them on return.
        succeed(unsafe { kfft_queue_write(self.raw, dst.raw, offset as u64, src.as_ptr().cast(), src.len() as u64) })
    }

    pub fn read(&self, src: &Buffer, offset: usize, dst: &mut [u8]) -> Result<()> {
        let bytes = dst.len() as u64;
        // SAFETY: the pointer and length are a slice's, and the library is done with them on return.
        succeed(unsafe { kfft_queue_read(self.raw, src.raw, offset as u64, dst.as_mut_ptr().cast(), bytes) })
    }

    pub fn copy(&self, src: &Buffer, src_offset: usize, dst: &Buffer, dst_offset: usize, bytes: usize) -> Result<()> {
        succeed(kfft_queue_copy(self.raw, src.raw, src_offset as u64, dst.raw, dst_offset as u64, bytes as u64))
    }

    pub fn fill(&self, dst: &Buffer, bytes: usize, pattern: &[u8]) -> Result<()> {
        let (start, len) = (pattern.as_ptr().cast(), pattern.len() as u32);
        // SAFETY: the pointer and length are a slice's.
        succeed(unsafe { kfft_queue_fill(self.raw, dst.raw, 0, bytes as u64, start, len) })
    }

    pub fn execute(
        &self,
        plan: &Plan,
        operation: i32,
        desc: &kfft_exec_desc,
        input: &Buffer,
        output: &Buffer,
    ) -> Result<()> {
        assert!(desc.struct_size as usize <= size_of_val(desc));
        // SAFETY: the descriptor is as long as it says, and the handles in it are only looked up.
        succeed(unsafe { kfft_queue_execute(self.raw, plan.raw, operation, desc, input.raw, output.raw) })
    }

    /// Lends `buffer` to `stream`, a live CUDA stream, for what `work` enqueues there.
    pub unsafe fn lend(&self, buffer: &Buffer, stream: *mut c_void, work: impl FnOnce() -> Result<()>) -> Result<()> {
        // SAFETY: passed on from the caller.
        succeed(unsafe { kfft_queue_give_to_cuda(self.raw, buffer.raw, stream) })?;
        work()?;
        // SAFETY: passed on from the caller.
        succeed(unsafe { kfft_queue_take_from_cuda(self.raw, buffer.raw, stream) })
    }

    pub fn submit(&self) -> Result<()> {
        // SAFETY: the ticket may be NULL.
        succeed(unsafe { kfft_queue_submit(self.raw, null_mut()) })
    }

    pub fn finish(&self) -> Result<()> {
        succeed(kfft_queue_finish(self.raw, KFFT_FOREVER))
    }

    /// The device's time for the commands that `work` enqueues.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        // SAFETY: the pointer comes from a reference.
        let mark = || receive(0, |mark| unsafe { kfft_queue_mark(self.raw, mark) });
        let from = mark()?;
        work()?;
        let to = mark()?;
        // SAFETY: the pointer comes from a reference.
        receive(0, |ns| unsafe { kfft_queue_elapsed(self.raw, from, to, ns) }).map(Duration::from_nanos)
    }
}
