//! Owned handles, and the calls on devices, pools and buffers.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::journal::Journal;
use super::*;
use crate::call;

pub struct Handle<H> {
    pub raw: *mut H,
    release: extern "C" fn(*mut H) -> kfft_status,
    journal: Arc<Journal>,
}

// SAFETY: a handle is a key, and every call is thread-safe.
unsafe impl<H> Send for Handle<H> {}
// SAFETY: as above.
unsafe impl<H> Sync for Handle<H> {}

pub type Device = Handle<kfft_device>;
pub type Pool = Handle<kfft_pool>;
pub type Buffer = Handle<kfft_buffer>;
pub type Queue = Handle<kfft_queue>;
pub type Plan = Handle<kfft_plan>;

impl<H> Handle<H> {
    /// Owns the handle of the same device that `create` stores.
    pub fn child<C>(
        &self,
        release: extern "C" fn(*mut C) -> kfft_status,
        create: impl FnOnce(&mut *mut C) -> Outcome<()>,
    ) -> Outcome<Handle<C>> {
        Ok(Handle { raw: created(create)?, release, journal: self.journal.clone() })
    }

    /// The device's trace so far.
    pub fn trace(&self) -> Vec<String> {
        self.journal.lines(KFFT_LOG_TRACE)
    }

    /// How many of the device's notes so far start with `prefix`.
    pub fn logged(&self, prefix: &str) -> usize {
        self.journal.lines(KFFT_LOG_INFO).iter().filter(|line| line.starts_with(prefix)).count()
    }

    /// How many lines of the trace start with `prefix`.
    pub fn traced(&self, prefix: &str) -> usize {
        self.trace().iter().filter(|line| line.starts_with(prefix)).count()
    }
}

impl<H> Drop for Handle<H> {
    fn drop(&mut self) {
        let status = (self.release)(self.raw);
        assert!(
            status == KFFT_OK || self.journal.lost_handles.load(Ordering::Relaxed),
            "a live handle can always be released"
        );
    }
}

/// Modest lengths then take several passes.
pub fn small_workgroups() -> kfft_device_desc {
    kfft_device_desc { max_shared_bytes: 16384, max_threads: 128, ..Default::default() }
}

impl Device {
    pub fn open() -> Self {
        Self::with_flags(0)
    }

    pub fn with_flags(flags: u32) -> Self {
        Self::with(kfft_device_desc { flags, ..Default::default() }).unwrap()
    }

    pub fn with(mut desc: kfft_device_desc) -> Outcome<Self> {
        desc.flags |= KFFT_DEVICE_VALIDATE;
        Self::journalled(desc, |desc, out| call!(kfft_device_create(desc, out)))
    }

    /// Owns the device that `create` makes from `desc`, with the journal added to that.
    pub fn journalled(
        mut desc: kfft_device_desc,
        create: impl FnOnce(&kfft_device_desc, &mut *mut kfft_device) -> Outcome<()>,
    ) -> Outcome<Self> {
        take_turn();
        let journal = Arc::new(Journal::default());
        desc = profile::apply(desc);
        desc.log = Some(Journal::receive);
        desc.log_user = Arc::as_ptr(&journal).cast_mut().cast();
        desc.log_level = KFFT_LOG_TRACE;
        Ok(Self { raw: created(|out| create(&desc, out))?, release: kfft_device_release, journal })
    }

    /// For a test whose threads touch the same bytes at once.
    pub fn skip_ordering_check(&self) {
        self.journal.unordered.store(true, Ordering::Relaxed);
    }

    pub fn shut_down(&self) {
        check(kfft_device_shutdown(self.raw)).unwrap();
        self.expect_lost_handles();
    }

    /// For a test that ends handles behind their owners' backs.
    pub fn expect_lost_handles(&self) {
        self.journal.lost_handles.store(true, Ordering::Relaxed);
    }

    pub fn export_tuning(&self) -> Outcome<Vec<u8>> {
        let export = |blob: &mut [u8]| {
            returned(|size| {
                call!(kfft_device_export_tuning(self.raw, blob.as_mut_ptr().cast(), blob.len() as u64, size))
            })
        };
        let mut blob = vec![0; export(&mut [])? as usize];
        export(&mut blob).map(|_| blob)
    }

    pub fn import_tuning(&self, blob: &[u8]) -> Outcome<()> {
        call!(kfft_device_import_tuning(self.raw, blob.as_ptr().cast(), blob.len() as u64))
    }

    pub fn has(&self, feature: u32) -> bool {
        self.info().features & feature != 0
    }

    pub fn info(&self) -> kfft_device_info {
        returned(|info| call!(kfft_device_get_info(self.raw, info))).unwrap()
    }

    pub fn pool(&self) -> Pool {
        self.pool_with(Default::default()).unwrap()
    }

    pub fn host_pool(&self) -> Pool {
        self.pool_with(kfft_pool_desc { memory: KFFT_MEMORY_HOST, ..Default::default() }).unwrap()
    }

    pub fn capped_pool(&self, max_bytes: u64) -> Pool {
        self.pool_with(kfft_pool_desc { max_bytes, ..Default::default() }).unwrap()
    }

    pub fn pool_with(&self, desc: kfft_pool_desc) -> Outcome<Pool> {
        self.child(kfft_pool_release, |out| call!(kfft_pool_create(self.raw, &desc, out)))
    }

    pub fn queue(&self) -> Queue {
        self.bounded_queue(0, 0, 0)
    }

    pub fn bounded_queue(&self, flags: u32, max_commands: u64, max_bytes: u64) -> Queue {
        self.queue_with(kfft_queue_desc { flags, max_commands, max_bytes, ..Default::default() }).unwrap()
    }

    pub fn queue_with(&self, desc: kfft_queue_desc) -> Outcome<Queue> {
        self.child(kfft_queue_release, |out| call!(kfft_queue_create(self.raw, &desc, out)))
    }

    pub fn plan(&self, desc: &kfft_plan_desc) -> Outcome<Plan> {
        self.child(kfft_plan_release, |out| call!(kfft_plan_create(self.raw, desc, out)))
    }

    /// Plans complex f32 transforms.
    pub fn plan_1d(&self, batch: u64, n: u64) -> Outcome<Plan> {
        self.child(kfft_plan_release, |out| {
            call!(kfft_plan_create_1d(self.raw, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, batch, n, out))
        })
    }
}

impl Pool {
    pub fn buffer(&self, bytes: u64) -> Buffer {
        self.buffer_with(bytes, 0).unwrap()
    }

    pub fn buffer_with(&self, bytes: u64, flags: u32) -> Outcome<Buffer> {
        self.child(kfft_buffer_release, |out| call!(kfft_buffer_create(self.raw, bytes, flags, out)))
    }

    pub fn stats(&self) -> kfft_pool_stats {
        returned(|stats| call!(kfft_pool_get_stats(self.raw, stats))).unwrap()
    }

    /// Every statistic, for comparing.
    pub fn snapshot(&self) -> [u64; 10] {
        let stats = self.stats();
        [
            stats.slabs.into(),
            stats.used_bytes,
            stats.pending_bytes,
            stats.reserved_bytes,
            stats.peak_used_bytes,
            stats.peak_pending_bytes,
            stats.peak_reserved_bytes,
            stats.largest_free_bytes,
            stats.fresh_count,
            stats.reused_count,
        ]
    }

    pub fn set_retention(&self, bytes: u64) {
        check(kfft_pool_set_retention(self.raw, bytes)).unwrap();
    }

    pub fn reserve(&self, bytes: u64) -> Outcome<()> {
        check(kfft_pool_reserve(self.raw, bytes))
    }

    pub fn trim(&self, keep_bytes: u64) -> Outcome<()> {
        check(kfft_pool_trim(self.raw, keep_bytes))
    }
}

impl Buffer {
    pub fn view(&self, offset: u64, bytes: u64) -> Outcome<Buffer> {
        self.child(kfft_buffer_release, |out| call!(kfft_buffer_view(self.raw, offset, bytes, out)))
    }

    pub fn info(&self) -> kfft_buffer_info {
        returned(|info| call!(kfft_buffer_get_info(self.raw, info))).unwrap()
    }

    pub fn len(&self) -> u64 {
        self.info().bytes
    }

    pub fn commit(&self) {
        check(kfft_buffer_commit(self.raw)).unwrap();
    }

    /// Maps a buffer that is not empty, for the length of `access`.
    pub fn mapped<T>(&self, access: impl FnOnce(&mut [u8]) -> T) -> Outcome<T> {
        let address = created(|out| call!(kfft_buffer_map(self.raw, out)))?;
        // SAFETY: the mapping has the buffer's length, and no test touches the same bytes while `access` runs.
        Ok(access(unsafe { std::slice::from_raw_parts_mut(address.cast(), self.len() as usize) }))
    }
}
