//! Memory under drivers that differ from lavapipe, which a stand-in for the Vulkan loader makes it pose as. The
//! stand-in serves the whole process, so these tests have a binary of their own and take turns.

#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod budget;
mod freeing;
mod host;
mod limits;
mod stand_in;
mod transfers;
