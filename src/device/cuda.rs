//! A device of the CUDA back end.

use std::sync::Arc;

use kestrelfft_compiler::target::{BackEnd, Limits, Target};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::options::{Options, limits};
use super::select::Choice;
use crate::cuda::{Allocation, Context, Gpu, Runtime};
use crate::error::{Result, ensure, error};
use crate::transform::Catalog;
use crate::vulkan::{Interrupt, Location};

pub struct CudaDevice {
    /// The whole process uses it, so no one caller may close it.
    pub is_shared: bool,
    pub plans: Arc<Catalog>,
    /// The caller's, by address.
    allocations: Mutex<FxHashMap<u64, Allocation>>,
    pub runtime: Arc<Runtime>,
    pub interrupt: Option<Interrupt>,
}

impl CudaDevice {
    /// Without a `context`, the options choose one.
    pub fn open(context: Option<Context>, options: Options) -> Result<Self> {
        let is_plain = !(options.validate || options.always_stage || options.restrictions.no_int64);
        ensure!(
            is_plain,
            Unsupported,
            "flags has KFFT_DEVICE_VALIDATE, _FORCE_STAGING or _NO_INT64, which only Vulkan devices have"
        );
        let context = match (context, &options.choice) {
            (Some(context), Choice::Best) => context,
            (Some(_), _) => return Err(error!(InvalidArgument, "desc has select, but the context settles the GPU")),
            (None, Choice::Best) => Context::of_this_thread()?,
            (None, choice) => {
                let gpus = Gpu::list()?;
                let rejections = Vec::from_iter(gpus.iter().map(Gpu::rejection));
                let listed = gpus.iter().zip(&rejections).map(|(gpu, why)| (&gpu.properties, why.as_deref()));
                Context::primary(choice.find(&Vec::from_iter(listed))?)?
            }
        };
        let mut gpu = Gpu::new(context.ordinal()?)?;
        if let Some(reason) = gpu.rejection() {
            return Err(error!(NoDevice, "GPU {} ({}) is not usable: {reason}", gpu.ordinal, gpu.properties.name));
        }
        options.restrictions.apply(&mut gpu.properties);
        let target = Target::new(&Limits { back_end: BackEnd::Cuda(gpu.processor), ..limits(&gpu.properties) });
        let runtime = Arc::new(Runtime::new(gpu, context, options.log)?);
        let plans = Catalog::new(Box::new(runtime.clone()), target, options.cache_entries);
        Ok(Self { is_shared: false, plans, allocations: Mutex::default(), runtime, interrupt: options.interrupt })
    }

    /// Gives the address, which is 0 for no bytes.
    pub fn allocate(&self, location: Location, bytes: u64) -> Result<u64> {
        let allocation = self.runtime.allocate(location, bytes)?;
        let address = allocation.address;
        self.allocations.lock().extend((bytes > 0).then_some((address, allocation)));
        Ok(address)
    }

    pub fn free(&self, address: u64) -> Result<()> {
        let allocation = self.allocations.lock().remove(&address);
        let is_known = allocation.is_some() || address == 0;
        ensure!(is_known, InvalidArgument, "pointer ({address:#x}) is not a live allocation of this device");
        Ok(())
    }
}
