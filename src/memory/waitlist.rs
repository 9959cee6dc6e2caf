//! Things that each wait for a place in a queue's work, found again without a look at those that must wait longer.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::history::Use;
use crate::vulkan::Timeline;

struct Line<T> {
    timeline: Arc<Timeline>,
    by_value: BTreeMap<u64, Vec<T>>,
}

pub struct Waitlist<T> {
    /// By the timeline's id.
    lines: BTreeMap<u64, Line<T>>,
    len: usize,
}

impl<T> Default for Waitlist<T> {
    fn default() -> Self {
        Self { lines: BTreeMap::new(), len: 0 }
    }
}

impl<T> Waitlist<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn add(&mut self, awaited: &Use, item: T) {
        let new = || Line { timeline: awaited.timeline.clone(), by_value: BTreeMap::new() };
        let line = self.lines.entry(awaited.timeline.id()).or_insert_with(new);
        line.by_value.entry(awaited.value).or_default().push(item);
        self.len += 1;
    }

    /// Removes the items whose value `has_come`. If one value of a timeline has, so have all lower ones.
    pub fn take(&mut self, has_come: impl Fn(&Timeline, u64) -> bool) -> Vec<T> {
        let mut taken = Vec::new();
        self.lines.retain(|_, Line { timeline, by_value }| {
            while let Some(first) = by_value.first_entry().filter(|first| has_come(timeline, *first.key())) {
                taken.extend(first.remove());
            }
            !by_value.is_empty()
        });
        self.len -= taken.len();
        taken
    }
}
