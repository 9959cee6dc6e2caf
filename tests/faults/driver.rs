//! Injecting faults and stalls.

use ash::vk;

use crate::support::*;

pub const ALWAYS: u64 = u64::MAX;

/// The right to inject, which ends any injection when it is dropped.
pub struct Driver;

/// Lets the device go on when it is dropped.
pub struct Stall;

impl Driver {
    pub fn take() -> Self {
        take_turn();
        Self
    }

    /// Runs `work` while the next `count` calls of `function` fail, and asserts that at least one did.
    #[track_caller]
    pub fn failing<T>(&self, function: &str, count: u64, code: vk::Result, work: impl FnOnce() -> T) -> T {
        inject_faults(Some(function), 0, count, code.as_raw());
        let result = work();
        assert!(inject_faults(None, 0, 0, 0) > 0, "{function} was never called");
        result
    }

    pub fn stall(&self) -> Stall {
        stall_devices(true);
        Stall
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        inject_faults(None, 0, 0, 0);
    }
}

impl Drop for Stall {
    fn drop(&mut self) {
        stall_devices(false);
    }
}
