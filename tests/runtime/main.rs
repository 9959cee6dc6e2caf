//! Devices, pools, buffers and queues through the C ABI, and the library as a C program meets it.

#[path = "../support/mod.rs"]
mod support;

mod order;
mod transfers;
