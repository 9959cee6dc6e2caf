//! Lets tests share the cores although the validation layer (1.3.239, at least) keeps its devices in a table without
//! a lock: opening or closing one can crash a call that another thread is making on a different one.

use std::cell::RefCell;

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

static DEVICES: RwLock<()> = RwLock::new(());

thread_local! {
    /// Held from a test's first device to the end of its thread.
    static USING: RefCell<Option<RwLockReadGuard<'static, ()>>> = const { RefCell::new(None) };
}

/// While it lives, no other test calls Vulkan.
pub struct Alone(Option<RwLockWriteGuard<'static, ()>>);

impl Alone {
    pub fn wait() -> Self {
        USING.take();
        Self(Some(DEVICES.write()))
    }
}

impl Drop for Alone {
    fn drop(&mut self) {
        USING.set(self.0.take().map(RwLockWriteGuard::downgrade));
    }
}

/// Gives waiting tests their moment alone.
pub fn give_way() {
    USING.with_borrow_mut(|using| using.as_mut().map(RwLockReadGuard::bump));
}
