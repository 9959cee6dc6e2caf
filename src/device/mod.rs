//! A device, and what it owns.

mod select;

use std::sync::Arc;

pub use select::Choice;

use crate::error::Result;
use crate::fft::Catalog;
use crate::log::Log;
use crate::queue::Engine;
use crate::vulkan::{Adapter, Gpu, Instance, Properties};

/// Makes a device behave as a smaller one, to try out code for other hardware.
#[derive(Default)]
pub struct Restrictions {
    pub shared_bytes: Option<u32>,
    pub threads: Option<u32>,
    pub groups: Option<u32>,
    pub no_int64: bool,
    pub no_f64: bool,
    pub no_f16: bool,
}

impl Restrictions {
    fn apply(&self, properties: &mut Properties) {
        properties.shared_bytes = properties.shared_bytes.min(self.shared_bytes.unwrap_or(u32::MAX));
        properties.max_threads = properties.max_threads.min(self.threads.unwrap_or(u32::MAX));
        properties.max_groups = properties.max_groups.min(self.groups.unwrap_or(u32::MAX));
        properties.int64 &= !self.no_int64;
        properties.f64 &= !self.no_f64;
        properties.f16_storage &= !self.no_f16;
    }
}

#[derive(Default)]
pub struct Options {
    pub choice: Choice,
    pub restrictions: Restrictions,
    pub validate: bool,
    pub always_stage: bool,
    pub cache_entries: usize,
    pub log: Log,
}

pub struct Device {
    /// Its place in the list of devices.
    pub index: usize,
    pub plans: Catalog,
    pub engine: Arc<Engine>,
}

impl Device {
    /// Every Vulkan device, whether fit or not.
    pub fn list() -> Result<Vec<Adapter>> {
        Instance::new(false, Log::default())?.adapters()
    }

    pub fn open(options: Options) -> Result<Self> {
        let choice = options.choice.or_from_environment();
        let instance = Instance::new(options.validate, options.log)?;
        let mut adapters = instance.adapters()?;
        let listed: Vec<_> =
            adapters.iter().map(|adapter| (&adapter.properties, adapter.rejection.as_deref())).collect();
        let index = choice.find(&listed)?;
        let mut adapter = adapters.swap_remove(index);
        options.restrictions.apply(&mut adapter.properties);
        let engine = Engine::new(Gpu::open(instance, adapter)?, options.always_stage)?;
        Ok(Self { index, plans: Catalog::new(&engine, options.cache_entries), engine })
    }
}
