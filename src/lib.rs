//! KestrelFFT: FFTs, memory pools and queues on any Vulkan device.
//!
//! The only public items are those of the C ABI; `include/kestrelfft.h` is their manual.

#![deny(unsafe_code)]

mod clock;
mod device;
mod error;
#[allow(unsafe_code)]
mod ffi;
mod fft;
mod kernel;
mod log;
mod memory;
mod queue;
mod threads;
#[allow(unsafe_code)]
mod vulkan;

pub use ffi::*;
