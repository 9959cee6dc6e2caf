//! Finds shared values again by their key, without keeping them alive.

use std::hash::Hash;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

pub struct WeakMap<K, V> {
    entries: FxHashMap<K, Weak<V>>,
    /// The size at which dead entries next go; it doubles, so that costs constant time per entry.
    purge_at: usize,
}

impl<K, V> Default for WeakMap<K, V> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), purge_at: 0 }
    }
}

impl<K: Eq + Hash, V> WeakMap<K, V> {
    pub fn get_or_insert(&mut self, key: K, make: impl FnOnce() -> Arc<V>) -> Arc<V> {
        if self.entries.len() > self.purge_at {
            self.entries.retain(|_, value| value.strong_count() > 0);
            self.purge_at = 2 * self.entries.len() + 16;
            self.entries.shrink_to(self.purge_at);
        }
        let entry = self.entries.entry(key).or_default();
        let value = entry.upgrade().unwrap_or_else(make);
        *entry = Arc::downgrade(&value);
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn live_values_are_found_and_dead_ones_do_not_pile_up() {
        let mut map = WeakMap::default();
        let kept = map.get_or_insert(0, || Arc::new("first"));
        (1..1000).for_each(|key| drop(map.get_or_insert(key, || Arc::new("passing"))));
        assert!(Arc::ptr_eq(&map.get_or_insert(0, || Arc::new("second")), &kept) && map.entries.len() < 20);
        assert_eq!(*map.get_or_insert(999, || Arc::new("again")), "again");
    }
}
