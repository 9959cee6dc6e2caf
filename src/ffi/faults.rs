//! Fault injection for the tests. A Rust function, so no build exports it to C.

/// Lets `skip` Vulkan calls (named `only`, or any) pass, then fails `count` of them with the `VkResult` `code`.
/// The setting is process-wide. Returns how many faults the previous setting injected.
pub fn inject_faults(only: Option<&str>, skip: u64, count: u64, code: i32) -> u64 {
    crate::vulkan::faults::arm(only, skip, count, code)
}
