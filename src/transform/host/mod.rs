//! Runs plans on arrays in the host's memory, by the compiler's itineraries.

mod bus;
mod courier;
mod execution;
mod progress;
mod tours;

pub use bus::{Arena, BrickWork, Bus, Channel, Drain, Fill};
pub use courier::HostMemory;
pub use execution::HostExecution;
