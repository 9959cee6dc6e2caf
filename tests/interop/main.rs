//! The library beside other code: shared memory, semaphores, CUDA, Vulkan applications and the caller's kernels.

#[path = "../support/mod.rs"]
mod support;

mod adoption;
mod cuda;
mod dispatches;
mod examples;
mod modules;
mod programs;
mod recording;
mod semaphores;
mod sharing;
mod wrapping;
