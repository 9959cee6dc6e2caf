//! Failures of the driver, injected.
