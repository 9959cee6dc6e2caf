//! Items that each wait for a timeline to reach a value.
//!
//! Each timeline's items are sorted by value. Collecting those whose turn has come therefore stops at the first that
//! must still wait, however many lie behind it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::history::Use;
use crate::round::make_round;
use crate::vulkan::Timeline;

/// How many of the queues to look at.
#[derive(Clone, Copy)]
pub enum Reach {
    /// As many as take constant time, going on from the last look.
    Round,
    All,
}

pub struct Waitlist<T> {
    /// The queues that are waited for, in the order in which to look at them.
    timelines: VecDeque<Arc<Timeline>>,
    /// For each timeline's id, its items with their values.
    items: FxHashMap<u64, BTreeSet<(u64, T)>>,
    len: usize,
}

impl<T> Default for Waitlist<T> {
    fn default() -> Self {
        Self { timelines: VecDeque::new(), items: FxHashMap::default(), len: 0 }
    }
}

impl<T: Ord> Waitlist<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn add(&mut self, awaited: &Use, item: T) {
        let items = self.items.entry(awaited.timeline.id()).or_default();
        if items.is_empty() {
            self.timelines.push_back(awaited.timeline.clone());
        }
        self.len += usize::from(items.insert((awaited.value, item)));
    }

    /// Removes the items whose value `has_come`. If one value of a timeline has, so have all lower ones.
    pub fn take(&mut self, reach: Reach, has_come: impl Fn(&Timeline, u64) -> bool) -> Vec<T> {
        let (count, mut taken) = (self.timelines.len(), Vec::new());
        let mut is_next_unfinished = || {
            let timeline = self.timelines.pop_front().expect("no more are visited than there are");
            let items = self.items.get_mut(&timeline.id()).expect("a listed timeline has items");
            while items.first().is_some_and(|(value, _)| has_come(&timeline, *value)) {
                taken.extend(items.pop_first().map(|(_, item)| item));
            }
            let is_unfinished = !items.is_empty();
            match is_unfinished {
                true => self.timelines.push_back(timeline),
                false => _ = self.items.remove(&timeline.id()),
            }
            is_unfinished
        };
        match reach {
            Reach::Round => make_round(count, is_next_unfinished),
            Reach::All => (0..count).for_each(|_| _ = is_next_unfinished()),
        }
        self.len -= taken.len();
        taken
    }
}
