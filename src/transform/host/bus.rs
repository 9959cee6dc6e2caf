//! What host arrays need of a back end.

use std::ops::Range;
use std::sync::Arc;

use kestrelfft_compiler::itinerary::Crossing;

use crate::error::Result;
use crate::transform::arguments::Settings;
use crate::transform::catalog::Catalog;
use crate::transform::plan::Plan;

/// Each gets a piece of a transfer, with its offset in that.
pub type Fill<'a> = &'a (dyn Fn(u64, &mut [u8]) + Sync);
pub type Drain<'a> = &'a dyn Fn(u64, &[u8]);

pub trait Bus: Sync {
    /// The most that an arena could have, and whether it is the caller's pool that says so.
    fn largest_arena(&self) -> (u64, bool);
    /// What is free, if the driver would grant more and then page. Otherwise only an allocation tells.
    fn make_room(&self, wanted: u64) -> u64;
    fn is_interrupted(&self) -> bool;
    fn arena(&self, bytes: u64) -> Result<Box<dyn Arena + '_>>;
}

/// The device memory of one call, which its couriers share out.
pub trait Arena: Sync {
    fn channel(&self) -> Result<Box<dyn Channel + '_>>;
}

/// One thread's way to an arena. Its work runs in order.
pub trait Channel: Send {
    fn upload(&mut self, place: Range<u64>, fill: Fill) -> Result<()>;
    fn run(&mut self, work: BrickWork) -> Result<()>;
    /// Returns once the bytes have arrived.
    fn download(&mut self, place: Range<u64>, drain: Drain) -> Result<()>;
    /// Makes the later work of other channels follow its work so far.
    fn hand_over(&mut self) -> Result<()>;
}

pub struct BrickWork<'a> {
    pub catalog: &'a Catalog,
    pub plan: &'a Arc<Plan>,
    pub crossing: &'a Crossing,
    pub settings: Settings,
    /// In the arena: where the places of the cargo count from, and the scratch.
    pub start: u64,
    pub scratch: Range<u64>,
}
