//! What a device's queues share: the scheduler, the library's own pools and the fixed kernels.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::command::Command;
use super::fixed_kernels::{FixedKernels, VECTOR_BYTES};
use super::op::Op;
use super::pace::Speeds;
use super::scheduler::Scheduler;
use super::scratch::ScratchPools;
use super::staging::{CHUNK_BYTES, STAGING_BYTES};
use crate::error::Result;
use crate::memory::{AllocationKind, Buffer, Contents, Pool, Reclaim, Region, Retention, Roster, Uses};
use crate::round::make_round;
use crate::vulkan::{DeviceType, Gpu, Location, PATIENCE, Purpose, Timeline};

pub struct Engine {
    // Drops first, and waits for the device.
    pub(super) scheduler: Scheduler,
    pub gpu: Arc<Gpu>,
    pub(super) kernels: FixedKernels,
    /// Transfers use staging even where the host could reach the memory.
    pub(super) always_stage: bool,
    staging: Arc<Pool>,
    pub(super) scratch: ScratchPools,
    tables: Arc<Pool>,
    /// The stream that uploads and computes tables.
    pub(super) uploads: Arc<Timeline>,
    /// The streams for long uploads and long downloads.
    pub(super) transfer_streams: Option<[Arc<Timeline>; 2]>,
    /// How many queues there are.
    pub(super) queues: AtomicUsize,
    /// Those that the library's own queues have given back.
    pub(super) idle_streams: Mutex<Vec<Arc<Timeline>>>,
    roster: Arc<Roster>,
    shrink_caches: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl Engine {
    pub fn new(gpu: Arc<Gpu>, speeds: Speeds, always_stage: bool) -> Result<Arc<Self>> {
        let scheduler = Scheduler::new(&gpu, speeds)?;
        let roster = Arc::default();
        let pool = |purpose, bytes| Pool::new(&gpu, &roster, purpose, u64::MAX, Retention { bytes, is_chosen: false });
        // Forced staging takes a discrete GPU's paths, so that they can be tested on any device.
        let has_transfer_streams = gpu.properties.transfer_queues > 0 || always_stage;
        let transfer_streams =
            || -> Result<_> { Ok([scheduler.open_transfer_stream()?, scheduler.open_transfer_stream()?]) };
        Ok(Arc::new(Self {
            uploads: scheduler.open_stream()?,
            transfer_streams: has_transfer_streams.then(transfer_streams).transpose()?,
            scheduler,
            kernels: FixedKernels::new(&gpu),
            always_stage,
            staging: pool(Purpose::Staging, 4 * STAGING_BYTES),
            scratch: ScratchPools::new(&gpu, &roster),
            tables: pool(Purpose::Buffers(Location::Device), 32 << 20),
            queues: AtomicUsize::new(0),
            idle_streams: Mutex::default(),
            roster,
            shrink_caches: OnceLock::new(),
            gpu,
        }))
    }

    /// `shrink_caches` releases tables that only caches keep.
    pub fn when_memory_runs_out(&self, shrink_caches: Box<dyn Fn() + Send + Sync>) {
        let _ = self.shrink_caches.set(shrink_caches);
    }

    pub fn create_pool(&self, location: Location, max_bytes: u64, retention: Retention) -> Result<Arc<Pool>> {
        self.gpu.ensure_alive()?;
        Ok(Pool::new(&self.gpu, &self.roster, Purpose::Buffers(location), max_bytes, retention))
    }

    /// Host memory. Commands keep it until their work has finished, so no unfinished work uses it.
    pub(super) fn staging(&self, len: u64) -> Result<Buffer> {
        self.allocate(&self.staging, len)
    }

    /// Staging memory that lives as long as the command's work.
    pub(super) fn stage(&self, command: &mut Command, len: u64) -> Result<Region> {
        let staging = self.staging(len)?;
        let region = staging.region();
        command.staging.push(staging);
        Ok(region)
    }

    /// How much device memory could be had before the driver moves some out to the host's. If that is less than
    /// `wanted`, idle memory is returned first.
    pub fn make_room(&self, wanted: u64) -> u64 {
        self.tables.make_room(wanted, self)
    }

    /// Appends a copy between regions that do not overlap.
    pub fn append_copy(&self, command: &mut Command, source: &Region, target: &Region) -> Result<()> {
        if [source, target]
            .iter()
            .any(|region| region.block().location() == Location::Host || !region.block().is_addressable())
        {
            command.ops.push(Op::copy(source.clone(), target.clone()));
            return Ok(());
        }
        // Within device memory a kernel is over three times as fast as the transfer engine.
        let (edges, body) = target.split_aligned(VECTOR_BYTES);
        command.ops.extend(edges.map(|(offset, edge)| Op::copy(source.slice(offset, edge.len), edge)));
        if let Some((offset, body)) = body {
            command.ops.push(self.kernels.copy(source.slice(offset, body.len), body)?);
        }
        Ok(())
    }

    pub(super) fn allocate(&self, pool: &Arc<Pool>, len: u64) -> Result<Buffer> {
        Buffer::allocate(pool.clone(), len, Contents::Uninitialized, AllocationKind::Suballocated, self)
    }

    /// Device memory for data that kernels look up.
    pub fn table_memory(&self, len: u64) -> Result<Buffer> {
        self.allocate(&self.tables, len)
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
            let source = self.stage(&mut command, target.len)?;
            source.block().write(source.start, chunk)?;
            command.ops.push(Op::copy(source, target));
            self.scheduler.record(&self.uploads, command)?;
        }
        self.scheduler.with_stream(&self.uploads, |stream, _| stream.submit())?;
        Ok(table)
    }

    /// Starts a command that writes tables. Their readers are ordered behind it.
    pub fn start_on_tables(&self, command: Command) -> Result<()> {
        self.scheduler.record(&self.uploads, command)?;
        self.scheduler.with_stream(&self.uploads, |stream, _| stream.submit()).map(drop)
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
        let work = self.scheduler.all_work();
        self.scheduler.settle_within(&work, timeout).map(|()| self.collect(work.timelines()))
    }

    /// Waits for the work that the driver has, even on a device that counts as lost.
    pub fn drain(&self, deadline: Instant) {
        self.scheduler.drain(Some(deadline));
    }

    /// Waits for a submission that the library's own thread may be in.
    pub fn await_submission(&self, deadline: Instant) {
        self.scheduler.await_lock(deadline);
    }

    /// Lets go of finished work, that of `settled` for certain, and of the memory that pools kept only for its sake.
    pub fn collect<'a>(&self, settled: impl IntoIterator<Item = &'a Timeline>) {
        self.scheduler.collect(settled);
        make_round(self.roster.count_overdue(), || self.roster.visit_next());
        self.gpu.collect_freed(Duration::ZERO);
    }
}

impl Reclaim for Engine {
    fn settle(&self, uses: &Uses) -> Result<()> {
        self.scheduler.settle(uses)?;
        self.scheduler.collect(uses.timelines());
        self.gpu.collect_freed(Duration::ZERO);
        Ok(())
    }

    fn shrink_caches(&self) {
        self.shrink_caches.get().into_iter().for_each(|shrink| shrink());
    }

    fn release_spare_memory(&self) -> Result<()> {
        self.shrink_caches();
        let mut work = self.scheduler.all_work();
        // A signal may never come.
        work.retain(|one| !one.timeline.is_held(one.value));
        self.scheduler.settle(&work)?;
        self.collect(work.timelines());
        self.scratch.all().iter().chain([&self.staging, &self.tables]).try_for_each(|pool| pool.trim(0, self))?;
        if self.gpu.is_freeing() {
            // That memory also waits for what was submitted since, and for what precedes a held batch.
            self.scheduler.settle(&self.scheduler.work_in_driver())?;
            self.gpu.collect_freed(PATIENCE);
        }
        Ok(())
    }
}
