//! A map that forgets what was used least recently, once it has too many entries or they weigh too much.

use std::borrow::Borrow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

pub trait Weigh {
    /// Device memory that the value keeps alive.
    fn bytes(&self) -> u64;
}

pub struct Cache<K, V> {
    entries: FxHashMap<K, (V, u64)>,
    clock: u64,
    max_entries: usize,
    max_bytes: u64,
}

impl<K: Clone + Eq + Hash, V: Clone + Weigh> Cache<K, V> {
    pub fn new(max_entries: usize, max_bytes: u64) -> Self {
        Self { entries: FxHashMap::default(), clock: 0, max_entries, max_bytes }
    }

    pub fn get<Q: Eq + Hash>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.clock += 1;
        let (value, last_used) = self.entries.get_mut(key)?;
        *last_used = self.clock;
        Some(value.clone())
    }

    /// Returns the key's value, which is an earlier one if another thread was faster.
    pub fn insert(&mut self, key: K, value: V) -> V {
        self.clock += 1;
        let kept = self.entries.entry(key).or_insert((value, self.clock)).0.clone();
        // One oversized value must not flush all the others.
        self.entries.retain(|_, (value, _)| value.bytes() <= self.max_bytes);
        while self.entries.len() > self.max_entries
            || self.entries.values().map(|(value, _)| value.bytes()).sum::<u64>() > self.max_bytes
        {
            let oldest = self.entries.iter().min_by_key(|(_, (_, last_used))| *last_used).map(|(key, _)| key.clone());
            self.entries.remove(&oldest.expect("an empty cache is within its bounds"));
        }
        kept
    }

    pub fn entries(&self) -> Vec<(K, V)> {
        self.entries.iter().map(|(key, (value, _))| (key.clone(), value.clone())).collect()
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Weigh for u64 {
        fn bytes(&self) -> u64 {
            *self
        }
    }

    #[test]
    fn the_least_recently_used_go_first() {
        let mut cache = Cache::new(3, 100);
        for (key, bytes) in [('a', 1), ('b', 60), ('c', 1)] {
            cache.insert(key, bytes);
        }
        cache.get(&'a');
        assert_eq!([cache.insert('d', 1), cache.insert('d', 2), cache.insert('e', 101)], [1, 1, 101]);
        assert_eq!(['a', 'b', 'c', 'd', 'e'].map(|key| cache.get(&key).is_some()), [true, false, true, true, false]);
        cache.insert('f', 99);
        assert_eq!(['a', 'c', 'd', 'f'].map(|key| cache.get(&key).is_some()), [false, false, true, true]);
    }
}
