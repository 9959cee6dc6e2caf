//! A device whose log is kept, and judged when it has closed.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use kestrelfft::*;

use super::journal::Journal;
use super::process::take_turn;
use super::profile;

pub struct TestDevice {
    device: Device,
    pub journal: Arc<Journal>,
}

impl Deref for TestDevice {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

/// Modest lengths then take several passes.
pub fn small_workgroups() -> DeviceBuilder {
    profile::builder().max_shared_bytes(16384).max_threads(128)
}

impl TestDevice {
    pub fn open() -> Self {
        Self::with_flags(DeviceFlags::empty())
    }

    pub fn with_flags(flags: DeviceFlags) -> Self {
        Self::with(profile::builder().flags(flags)).unwrap()
    }

    pub fn with(builder: DeviceBuilder) -> Result<Self> {
        Self::journalled(builder.flags(DeviceFlags::VALIDATE), DeviceBuilder::open)
    }

    /// The device that `create` makes once the journal has been added to `builder`.
    pub fn journalled(builder: DeviceBuilder, create: impl FnOnce(&DeviceBuilder) -> Result<Device>) -> Result<Self> {
        take_turn();
        let journal = Arc::new(Journal::default());
        let writer = journal.clone();
        let device = create(&builder.log(LogLevel::Trace, move |level, message| writer.write(level, message)))?;
        Ok(Self { device, journal })
    }

    /// For a test whose threads touch the same bytes at once.
    pub fn skip_ordering_check(&self) {
        self.journal.unordered.store(true, Ordering::Relaxed);
    }

    /// The device's trace so far.
    pub fn trace(&self) -> Vec<String> {
        self.journal.lines(LogLevel::Trace)
    }

    /// How many lines of the trace start with `prefix`.
    pub fn traced(&self, prefix: &str) -> usize {
        self.journal.count(LogLevel::Trace, prefix)
    }

    /// How many of the device's notes so far start with `prefix`.
    pub fn logged(&self, prefix: &str) -> usize {
        self.journal.count(LogLevel::Info, prefix)
    }
}
