//! Devices, pools, buffers and queues through the Rust API and the C ABI, and the library as a C program meets it.

#[path = "../support/mod.rs"]
mod support;

mod buffers;
mod conventions;
mod devices;
mod independence;
mod interrupts;
mod library;
mod model;
mod order;
mod pace;
mod plans;
mod pools;
mod queues;
mod transfers;
