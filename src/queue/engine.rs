//! What a device's queues share: the scheduler, the library's own pools and the fixed kernels.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::command::{Command, Op};
use super::fixed_kernels::FixedKernels;
use super::scheduler::Scheduler;
use super::stream::Load;
use super::transfer::{CHUNK_BYTES, STAGING_BYTES};
use crate::error::Result;
use crate::memory::{Buffer, Contents, Placement, Pool, Reclaim, Uses};
use crate::vulkan::{DeviceType, Gpu, Location, Timeline};

pub struct Engine {
    // Drops first, and waits for the device.
    pub(super) scheduler: Scheduler,
    pub gpu: Arc<Gpu>,
    pub(super) kernels: FixedKernels,
    /// Transfers use staging even where the host could reach the memory.
    pub(super) always_stage: bool,
    staging: Arc<Pool>,
    scratch: Arc<Pool>,
    tables: Arc<Pool>,
    /// The stream that uploads tables, and zeroes memory that leaves the library.
    pub(super) uploads: Arc<Timeline>,
    /// The streams for long uploads and long downloads.
    pub(super) carriers: Option<[Arc<Timeline>; 2]>,
    /// How many queues there are.
    pub(super) queues: AtomicUsize,
    callers_pools: Mutex<Vec<Weak<Pool>>>,
}

impl Engine {
    pub fn new(gpu: Arc<Gpu>, always_stage: bool) -> Result<Arc<Self>> {
        let scheduler = Scheduler::new(&gpu)?;
        // Forced staging takes a discrete GPU's paths, so that they can be tested on any device.
        let has_carriers = gpu.properties.transfer_queues > 0 || always_stage;
        let carriers = || Ok([scheduler.open_transfer_stream()?, scheduler.open_transfer_stream()?]);
        Ok(Arc::new(Self {
            uploads: scheduler.open_stream()?,
            carriers: has_carriers.then(carriers).transpose()?,
            scheduler,
            kernels: FixedKernels::new(&gpu),
            always_stage,
            staging: Pool::new(&gpu, Location::Host, u64::MAX, 4 * STAGING_BYTES),
            scratch: Pool::new(&gpu, Location::Device, u64::MAX, gpu.properties.memory_bytes / 4),
            tables: Pool::new(&gpu, Location::Device, u64::MAX, 8 << 20),
            queues: AtomicUsize::new(0),
            callers_pools: Mutex::default(),
            gpu,
        }))
    }

    pub fn create_pool(&self, location: Location, max_bytes: u64, retention: u64) -> Result<Arc<Pool>> {
        self.gpu.ensure_alive()?;
        let pool = Pool::new(&self.gpu, location, max_bytes, retention);
        let mut pools = self.callers_pools.lock();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        Ok(pool)
    }

    /// Device memory for one command, from `pool` or the library's own.
    pub fn scratch(&self, pool: Option<&Arc<Pool>>, len: u64) -> Result<Buffer> {
        pool.unwrap_or(&self.scratch).clone().allocate(len, Contents::Uninitialized, Placement::Shared, self)
    }

    /// Host memory that no unfinished work uses.
    pub(super) fn staging(&self, len: u64) -> Result<Buffer> {
        let buffer = self.staging.clone().allocate(len, Contents::Uninitialized, Placement::Shared, self)?;
        // Only a transfer that failed halfway gives its staging back early.
        let leftovers = buffer.region().conflicts(true);
        if !leftovers.is_empty() {
            self.scheduler.settle(&leftovers)?;
        }
        Ok(buffer)
    }

    /// Device memory for data that kernels look up.
    pub(super) fn table_memory(&self, len: u64) -> Result<Buffer> {
        self.tables.clone().allocate(len, Contents::Uninitialized, Placement::Shared, self)
    }

    /// Fails if tables of this size could not be had.
    pub fn probe_tables(&self, len: u64) -> Result<()> {
        self.table_memory(len).map(drop)
    }

    /// Puts constant data in device memory. Readers are ordered behind the upload like behind any write.
    pub fn upload_table(&self, bytes: &[u8]) -> Result<Buffer> {
        let table = self.table_memory(bytes.len() as u64)?;
        for (offset, chunk) in (0..).step_by(CHUNK_BYTES as usize).zip(bytes.chunks(CHUNK_BYTES as usize)) {
            let target = table.slice(offset, chunk.len() as u64).region();
            if offset > 0 && offset.is_multiple_of(STAGING_BYTES) {
                self.settle(&table.region().conflicts(false))?;
            }
            let mut command = Command::default();
            let source = command.stage(self, chunk)?;
            command.ops.push(Op::copy(source, target));
            self.scheduler.record(&self.uploads, command, Load::default())?;
        }
        self.scheduler.with_stream(&self.uploads, |stream, _| stream.submit())?;
        Ok(table)
    }

    /// Older lavapipes keep a destroyed pipeline until the next submission, which a program that only plans never
    /// makes.
    pub fn free_destroyed_pipelines(&self) -> Result<()> {
        if self.gpu.properties.device_type != DeviceType::Cpu {
            return Ok(());
        }
        self.scheduler.with_stream(&self.uploads, |stream, garbage| {
            stream.prepare(&Uses::default(), None, garbage).and_then(|()| stream.submit()).map(drop)
        })
    }

    pub fn finish(&self, timeout: Duration) -> Result<()> {
        self.scheduler.settle_within(&self.scheduler.all_work(), timeout).map(|()| self.collect())
    }

    /// Waits for the work that the driver has, even on a device that counts as lost.
    pub fn drain(&self, deadline: Instant) {
        self.scheduler.drain(Some(deadline));
    }

    /// Lets go of finished work, and of the memory that pools kept only for its sake.
    pub fn collect(&self) {
        self.scheduler.collect();
        let callers: Vec<_> = self.callers_pools.lock().iter().filter_map(Weak::upgrade).collect();
        callers.iter().chain(self.own_pools()).for_each(|pool| pool.enforce_retention());
    }

    fn own_pools(&self) -> [&Arc<Pool>; 3] {
        [&self.staging, &self.scratch, &self.tables]
    }
}

impl Reclaim for Engine {
    fn settle(&self, uses: &Uses) -> Result<()> {
        self.scheduler.settle(uses)?;
        self.scheduler.collect();
        Ok(())
    }

    fn release_spare_memory(&self) -> Result<()> {
        let mut work = self.scheduler.all_work();
        // A signal may never come.
        work.retain(|one| !one.timeline.is_held(one.value));
        self.scheduler.settle(&work)?;
        self.collect();
        self.own_pools().into_iter().try_for_each(|pool| pool.trim(0, self))
    }
}
