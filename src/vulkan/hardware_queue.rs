//! A `VkQueue`, which only one thread may use at a time.

use ash::vk;
use parking_lot::Mutex;

/// How an application that shares the queue keeps its own threads off it.
pub struct QueueLock {
    pub lock: Box<dyn Fn() + Send + Sync>,
    pub unlock: Box<dyn Fn() + Send + Sync>,
}

pub struct HardwareQueue {
    raw: Mutex<vk::Queue>,
    application: Option<QueueLock>,
}

impl HardwareQueue {
    pub(super) fn new(raw: vk::Queue, application: Option<QueueLock>) -> Self {
        Self { raw: raw.into(), application }
    }

    pub(super) fn has_application_lock(&self) -> bool {
        self.application.is_some()
    }

    /// Gives `work` exclusive use of the queue.
    #[inline]
    pub fn locked<T>(&self, work: impl FnOnce(vk::Queue) -> T) -> T {
        let raw = self.raw.lock();
        self.application.iter().for_each(|application| (application.lock)());
        let outcome = work(*raw);
        self.application.iter().for_each(|application| (application.unlock)());
        outcome
    }
}
