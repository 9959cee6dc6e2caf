//! A Vulkan device, and what it owns.

use std::sync::Arc;
use std::time::Duration;

use kestrelfft_compiler::target::Target;
use parking_lot::Mutex;

use super::options::{Options, limits};
use crate::cuda::Bridge;
use crate::error::Result;
use crate::log::Log;
use crate::memory::{Buffer, Slab};
use crate::queue::{Engine, Speeds};
use crate::transform::Catalog;
use crate::vulkan::{Adapter, ApplicationAdapter, ApplicationDevice, Block, BufferKey, Gpu, Instance};
use crate::weak_map::WeakMap;

pub struct Device {
    /// Its place in the list of devices.
    pub index: usize,
    pub plans: Arc<Catalog>,
    pub engine: Arc<Engine>,
    /// Drops after the engine has stopped.
    pub cuda: Arc<Bridge>,
    wrapped: Mutex<WeakMap<BufferKey, Slab>>,
}

impl Device {
    /// Every Vulkan device, whether fit or not.
    pub fn list() -> Result<Vec<Adapter>> {
        Instance::new(false, Log::default())?.adapters()
    }

    pub fn open(options: Options) -> Result<Self> {
        let choice = options.choice.clone().or_from_environment();
        let instance = Instance::new(options.validate, options.log.clone())?;
        let mut adapters = instance.adapters()?;
        let listed: Vec<_> =
            adapters.iter().map(|adapter| (&adapter.properties, adapter.rejection.as_deref())).collect();
        let index = choice.find(&listed)?;
        let mut adapter = adapters.swap_remove(index);
        options.restrictions.apply(&mut adapter.properties);
        Self::new(index, Gpu::open(instance, adapter)?, options)
    }

    pub fn adopt(mut adopted: ApplicationAdapter, application: ApplicationDevice, options: Options) -> Result<Self> {
        options.restrictions.apply(&mut adopted.adapter.properties);
        Self::new(adopted.index, adopted.adopt(application)?, options)
    }

    fn new(index: usize, gpu: Arc<Gpu>, options: Options) -> Result<Self> {
        let _ = options.interrupt.map(|interrupt| gpu.interrupt.set(interrupt));
        let target = Target::new(&limits(&gpu.properties));
        let barrier = Duration::from_secs_f64(target.family.costs.launch_us / 1e6);
        let speeds = Speeds { device: target.bytes_per_us, host: target.host_bytes_per_us, barrier };
        let (engine, (cuda, wrapped)) = (Engine::new(gpu, speeds, options.always_stage)?, Default::default());
        let plans = Catalog::new(Box::new(engine.clone()), target, options.cache_entries);
        Ok(Self { index, plans, engine, cuda, wrapped })
    }

    /// An application's buffer that is wrapped twice gets one history, so that its commands are still ordered.
    pub fn wrap(&self, block: Block) -> Buffer {
        Buffer::foreign(self.wrapped.lock().get_or_insert(block.key(), || Slab::new(block)))
    }
}
