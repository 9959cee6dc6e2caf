//! Devices, pools, buffers and queues through the C ABI, and the library as a C program meets it.

#[path = "../support/mod.rs"]
mod support;

mod buffers;
mod conventions;
mod devices;
mod library;
mod model;
mod order;
mod plans;
mod pools;
mod queues;
mod transfers;
