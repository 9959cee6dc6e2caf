//! The `kestrelfft` command, as its users run it.

mod cuda;
mod other_gpus;
mod output;
mod vulkan;
