//! KestrelFFT: FFTs, memory pools and queues on Vulkan devices.
//!
//! The only public items are those of the C ABI; `include/kestrelfft.h` is their manual.

#![deny(unsafe_code)]

mod cuda;
mod device;
mod error;
#[allow(unsafe_code)]
mod ffi;
mod kernel;
mod log;
mod memory;
#[allow(unsafe_code)]
mod os;
mod process;
mod queue;
mod round;
mod threads;
mod transform;
mod user_kernel;
#[allow(unsafe_code)]
mod vulkan;
mod weak_map;

pub use ffi::*;
