//! Memory that waits to be freed, on a driver whose work depends on memory that it does not use.
//!
//! MoltenVK declares the Metal buffer of every live addressable `VkBuffer` to each kernel that is submitted, and
//! retains none. Freeing one before that kernel has finished loses the device. Destroying the `VkBuffer` keeps it from
//! later kernels, and frees nothing: the Metal buffer of a dedicated or imported allocation belongs to the memory.
//!
//! So the memory waits for a signal that is submitted behind all that the hardware queues have by then. That includes
//! an application's work on a queue that it shares, and leaves out the batches that are held back from the driver.

use std::collections::VecDeque;
use std::time::Duration;

use ash::vk;
use parking_lot::Mutex;

use super::call::call;
use super::hardware_queue::HardwareQueue;
use crate::error::{Kind, Result};

/// Each takes one of the few command buffers that a Metal queue has, and a submission blocks when none is left.
const MOST_SIGNALS: u64 = 8;

pub(super) struct Disposal {
    /// One for each hardware queue.
    semaphores: Vec<vk::Semaphore>,
    backlog: Mutex<Backlog>,
}

#[derive(Default)]
struct Backlog {
    /// Each with the value that it waits for.
    memory: VecDeque<(u64, vk::DeviceMemory)>,
    /// The last value that any queue was given, and the last that all were.
    tried: u64,
    submitted: u64,
}

/// The device, and its hardware queues.
type Driver<'gpu> = (&'gpu ash::Device, &'gpu [HardwareQueue]);

impl Disposal {
    pub fn new((device, queues): Driver) -> Result<Self> {
        let mut new = Self { semaphores: Vec::new(), backlog: Mutex::default() };
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        for _ in queues {
            // SAFETY: timeline semaphores are enabled on every device that is used.
            let created = call("vkCreateSemaphore", || unsafe { device.create_semaphore(&info, None) });
            let semaphore = created.inspect_err(|_| new.destroy(device))?;
            new.semaphores.push(semaphore);
        }
        Ok(new)
    }

    /// Takes over memory whose buffer is destroyed.
    pub fn add(&self, memory: vk::DeviceMemory) {
        let mut backlog = self.backlog.lock();
        let value = backlog.tried + 1;
        backlog.memory.push_back((value, memory));
    }

    pub fn is_empty(&self) -> bool {
        self.backlog.lock().memory.is_empty()
    }

    /// Frees the memory whose work has finished, or does within `patience`. After a failure it can be tried again.
    pub fn collect(&self, driver: Driver, patience: Duration) -> Result<()> {
        let outcome = self.advance(driver, patience);
        if outcome.as_ref().is_err_and(|failure| failure.kind == Kind::DeviceLost) {
            // SAFETY: a lost device runs nothing.
            self.backlog.lock().memory.drain(..).for_each(|(_, memory)| unsafe { driver.0.free_memory(memory, None) });
        }
        outcome
    }

    /// Leaves to the driver what work still depends on.
    pub fn destroy(&mut self, device: &ash::Device) {
        if self.is_empty() {
            // SAFETY: each signal was submitted for some memory, which waited for it.
            self.semaphores.drain(..).for_each(|semaphore| unsafe { device.destroy_semaphore(semaphore, None) });
        }
    }

    fn advance(&self, driver @ (device, _): Driver, patience: Duration) -> Result<()> {
        if !patience.is_zero() && !self.is_empty() {
            let latest = self.signal(driver, &mut self.backlog.lock())?;
            self.wait(device, latest, patience)?;
        }
        let mut backlog = self.backlog.lock();
        while let Some(&(value, memory)) = backlog.memory.front() {
            if value > backlog.submitted || !self.wait(device, value, Duration::ZERO)? {
                if backlog.submitted + 1 < value + MOST_SIGNALS {
                    self.signal(driver, &mut backlog)?;
                }
                break;
            }
            backlog.memory.pop_front();
            // SAFETY: all work that was submitted while its buffer lived has finished.
            unsafe { device.free_memory(memory, None) };
        }
        Ok(())
    }

    /// Submits a signal if some memory lacks one. Returns the value that is enough for all.
    fn signal(&self, (device, queues): Driver, backlog: &mut Backlog) -> Result<u64> {
        if backlog.memory.back().is_some_and(|(value, _)| *value > backlog.submitted) {
            backlog.tried += 1;
            let value = [backlog.tried];
            // The semaphores go with the last memory, so that must wait for the last signal, even if it is a retry.
            backlog.memory.back_mut().into_iter().for_each(|(last, _)| *last = value[0]);
            for (queue, semaphore) in queues.iter().zip(self.semaphores.chunks(1)) {
                let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&value);
                let info = [vk::SubmitInfo::default().signal_semaphores(semaphore).push_next(&mut values)];
                // SAFETY: the lock gives exclusive use of the queue, and the value is above all earlier ones.
                let submit = |queue| unsafe { device.queue_submit(queue, &info, vk::Fence::null()) };
                queue.locked(|queue| call("vkQueueSubmit", || submit(queue)))?;
            }
            backlog.submitted = backlog.tried;
        }
        Ok(backlog.submitted)
    }

    fn wait(&self, device: &ash::Device, value: u64, timeout: Duration) -> Result<bool> {
        let values = vec![value; self.semaphores.len()];
        let info = vk::SemaphoreWaitInfo::default().semaphores(&self.semaphores).values(&values);
        // SAFETY: the semaphores are alive, and `info` outlives the call.
        call("vkWaitSemaphores", || match unsafe { device.wait_semaphores(&info, timeout.as_nanos() as u64) } {
            Err(vk::Result::TIMEOUT) => Ok(false),
            outcome => outcome.map(|()| true),
        })
    }
}
