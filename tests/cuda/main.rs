//! `kestrelfft_cuda.h` and its Rust API. Each test has a process of its own, and runs against the stand-in for CUDA.
//! With KFFT_TEST_CUDA set, those without `stand_in` in their names run against the real driver.

#[path = "../support/mod.rs"]
mod support;

mod contexts;
mod devices;
mod driver;
mod faults;
mod formulas;
mod graphs;
mod host;
mod job;
mod links;
mod memory;
mod process;
mod ptxas;
mod refusals;
mod scratch;
mod stream;
mod streams;
mod tuning;
mod values;
