//! The way of host arrays under CUDA: a channel is a stream with pinned memory.

use std::ops::Range;

use super::execution::CudaExecution;
use crate::cuda::{Runtime, Stager, Transient};
use crate::error::Result;
use crate::transform::arguments::Span;
use crate::transform::host::{Arena, BrickWork, Bus, Channel, Drain, Fill};
use crate::vulkan::Interrupt;

pub struct CudaBus<'a> {
    pub runtime: &'a Runtime,
    pub interrupt: Option<&'a Interrupt>,
}

impl Bus for CudaBus<'_> {
    fn largest_arena(&self) -> (u64, bool) {
        (self.runtime.gpu.properties.memory_bytes, false)
    }

    fn make_room(&self, _: u64) -> u64 {
        u64::MAX
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.is_some_and(|interrupt| interrupt())
    }

    fn arena(&self, bytes: u64) -> Result<Box<dyn Arena + '_>> {
        Ok(Box::new((self.runtime, Transient::new(self.runtime, bytes)?)))
    }
}

impl Arena for (&Runtime, Transient<'_>) {
    fn channel(&self) -> Result<Box<dyn Channel + '_>> {
        Ok(Box::new(CudaChannel { runtime: self.0, stager: Stager::borrow(self.0)?, arena: self.1.address() }))
    }
}

struct CudaChannel<'a> {
    runtime: &'a Runtime,
    stager: Stager<'a>,
    arena: u64,
}

impl CudaChannel<'_> {
    fn part(&self, place: Range<u64>) -> Span {
        Span { address: self.arena + place.start, bytes: place.end - place.start }
    }
}

impl Channel for CudaChannel<'_> {
    fn upload(&mut self, place: Range<u64>, fill: Fill) -> Result<()> {
        let Span { address, bytes } = self.part(place);
        self.stager.upload(address, bytes, fill)
    }

    fn run(&mut self, BrickWork { catalog, plan, crossing, settings, start, scratch }: BrickWork) -> Result<()> {
        let places = crossing.cargo.iter().map(|cargo| cargo.as_ref().map(|cargo| &cargo.place));
        let arrays = places.map(|place| place.map(|place| self.part(start + place.start..start + place.end))).collect();
        let execution =
            CudaExecution { plan, operation: crossing.operation, arrays, scratch: Some(self.part(scratch)), settings };
        execution.run(catalog, self.runtime, self.stager.stream())
    }

    fn download(&mut self, place: Range<u64>, drain: Drain) -> Result<()> {
        let Span { address, bytes } = self.part(place);
        self.stager.download(address, bytes, drain)
    }

    fn hand_over(&mut self) -> Result<()> {
        self.stager.finish()
    }
}
