//! Queues: admission, recording, submission and transfers.
//!
//! 1. A call builds a `Command`: a list of `Op`s, each with the memory that it reads and writes.
//! 2. The `Queue` admits it if its bounds leave room, and passes it to the device's one `Scheduler`.
//! 3. The scheduler looks up which unfinished work used that memory. Work on the same `Stream` needs a barrier, and
//!    work on another a wait for that stream's timeline. No other code orders anything.
//! 4. It records the operations into the stream's open `Batch`, which is one submission to the driver.
//! 5. The batch is submitted when the caller asks, when another stream needs its results, or when `pace` says so.
//!
//! Each queue has one stream. The library has further streams of its own, for tables, zeroing and long transfers.

mod admission;
mod batch;
mod command;
mod copy;
mod engine;
mod fill;
mod fixed_kernels;
mod load;
mod marks;
mod op;
mod outside;
mod pace;
#[allow(clippy::module_inception)]
mod queue;
mod route;
mod scheduler;
mod scratch;
mod semaphore;
mod signalling;
mod staging;
mod stream;
mod streams;
mod transfer;
mod watcher;
mod workspace;
mod zeroing;

pub use command::{Command, Coverage};
pub use engine::Engine;
pub use fixed_kernels::VECTOR_BYTES;
pub use load::Bounds;
pub use op::{Op, Regions};
pub use outside::Detached;
pub use pace::Speeds;
pub use queue::Queue;
pub use scratch::SHARE_OF_MEMORY;
pub use semaphore::{SemaphorePoint, SharedSemaphore};
pub use signalling::signal_from_host;
pub use staging::CHUNK_BYTES;
pub use workspace::Workspace;
