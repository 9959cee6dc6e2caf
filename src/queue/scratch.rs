//! The library's own scratch memory.
//!
//! A command returns its scratch to the pool as soon as it is recorded, and the next user of those bytes is ordered
//! behind it. Within a queue that takes only a barrier, but two queues that shared a pool would keep waiting for each
//! other. So queues that are busy at the same time get a pool each.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::memory::{Pool, Retention, Roster};
use crate::vulkan::{Gpu, Location, Purpose};

/// The first pool retains this part of the device's memory. The further ones retain as much between them.
pub const SHARE_OF_MEMORY: u64 = 4;
const FURTHER_POOLS: u64 = 8;

pub struct ScratchPools {
    gpu: Arc<Gpu>,
    roster: Arc<Roster>,
    /// Each with the queue that had it last.
    pools: Mutex<Vec<(Option<u64>, Arc<Pool>)>>,
}

impl ScratchPools {
    pub fn new(gpu: &Arc<Gpu>, roster: &Arc<Roster>) -> Self {
        let first = new_pool(gpu, roster, gpu.properties.memory_bytes / SHARE_OF_MEMORY);
        Self { gpu: gpu.clone(), roster: roster.clone(), pools: vec![(None, first)].into() }
    }

    /// The pool from which `queue` takes `len` bytes. It is shared with other queues only if that saves much memory.
    pub fn pool_for(&self, queue: Option<u64>, len: u64) -> Arc<Pool> {
        let retention = self.gpu.properties.memory_bytes / SHARE_OF_MEMORY / FURTHER_POOLS;
        let mut pools = self.pools.lock();
        let own_or_idle = |pools: &[(Option<u64>, Arc<Pool>)]| {
            let own = pools.iter().position(|(user, _)| *user == queue);
            own.or_else(|| pools.iter().position(|(_, pool)| pool.is_idle()))
        };
        let index = if len > retention {
            0
        } else if let Some(found) = own_or_idle(&pools) {
            found
        } else if pools.len() as u64 <= FURTHER_POOLS {
            pools.push((queue, new_pool(&self.gpu, &self.roster, retention)));
            pools.len() - 1
        } else {
            0
        };
        let (user, pool) = &mut pools[index];
        *user = queue;
        pool.clone()
    }

    pub fn all(&self) -> Vec<Arc<Pool>> {
        self.pools.lock().iter().map(|(_, pool)| pool.clone()).collect()
    }
}

fn new_pool(gpu: &Arc<Gpu>, roster: &Arc<Roster>, bytes: u64) -> Arc<Pool> {
    Pool::new(gpu, roster, Purpose::Buffers(Location::Device), u64::MAX, Retention { bytes, is_chosen: false })
}
