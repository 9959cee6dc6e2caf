//! Which unfinished commands last wrote and read each range of a slab.
//!
//! A read must follow the last write, and a write must also follow the reads since then. The history belongs to the
//! memory and outlives any buffer. So when a pool hands a range to a new buffer while the old one's work is still
//! running, the new buffer's commands wait for that work by the same rule that orders two queues.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::intervals::Intervals;
use crate::vulkan::Timeline;

/// A place in a queue's work.
#[derive(Clone)]
pub struct Use {
    pub timeline: Arc<Timeline>,
    /// What the timeline reaches when the work has finished.
    pub value: u64,
    /// How many barriers the queue had recorded before the work.
    pub epoch: u64,
}

impl Use {
    pub fn is_over(&self) -> bool {
        self.timeline.is_over(self.value)
    }

    /// As `is_over`, but without asking the driver.
    pub fn is_known_over(&self) -> bool {
        self.timeline.reached() >= self.value
    }
}

impl PartialEq for Use {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.timeline, &other.timeline) && (self.value, self.epoch) == (other.value, other.epoch)
    }
}

/// The latest use on each of any number of queues.
#[derive(Clone, Default, PartialEq)]
pub struct Uses(SmallVec<[Use; 2]>);

/// Each is of another queue.
impl FromIterator<Use> for Uses {
    fn from_iter<I: IntoIterator<Item = Use>>(uses: I) -> Self {
        Self(uses.into_iter().collect())
    }
}

impl Uses {
    pub fn add(&mut self, added: &Use) {
        match self.0.iter_mut().find(|known| Arc::ptr_eq(&known.timeline, &added.timeline)) {
            Some(known) => (known.value, known.epoch) = (known.value.max(added.value), known.epoch.max(added.epoch)),
            None => self.0.push(added.clone()),
        }
    }

    pub fn add_all(&mut self, added: &Uses) {
        added.iter().for_each(|one| self.add(one));
    }

    /// Whether waiting for these uses also waits for `other`.
    pub fn covers(&self, other: &Use) -> bool {
        self.iter().any(|known| Arc::ptr_eq(&known.timeline, &other.timeline) && known.value >= other.value)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Use> {
        self.0.iter()
    }

    pub fn timelines(&self) -> impl Iterator<Item = &Timeline> {
        self.iter().map(|one| &*one.timeline)
    }

    /// Whether any lies behind a wait that nothing is yet known to end.
    pub fn are_held(&self) -> bool {
        self.iter().any(|one| one.timeline.is_held(one.value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn retain(&mut self, keep: impl Fn(&Use) -> bool) {
        self.0.retain(|one| keep(one));
    }
}

#[derive(Clone, Default, PartialEq)]
struct LastUses {
    write: Option<Use>,
    reads: Uses,
}

#[derive(Default)]
pub struct History {
    ranges: Intervals<LastUses>,
    /// The size at which finished work is next forgotten; it doubles, so forgetting costs constant time per use.
    forget_at: usize,
}

impl History {
    /// Adds to `conflicts` the unfinished work that an access to `range` must follow.
    pub fn collect_conflicts(&self, range: Range<u64>, writing: bool, conflicts: &mut Uses) {
        for (_, last) in self.ranges.overlapping(range) {
            let reads = last.reads.iter().filter(|_| writing);
            last.write.iter().chain(reads).filter(|one| !one.is_known_over()).for_each(|one| conflicts.add(one));
        }
    }

    /// The work that still touches `range`. If there is none the range is forgotten, so asking again costs nothing.
    pub fn unfinished_uses(&mut self, range: Range<u64>) -> Uses {
        let mut uses = Uses::default();
        if self.ranges.overlapping(range.clone()).next().is_some() {
            self.collect_conflicts(range.clone(), true, &mut uses);
            uses.retain(|one| !one.is_over());
            if uses.is_empty() {
                self.ranges.remove(range);
            }
        }
        uses
    }

    pub fn record(&mut self, range: Range<u64>, writing: bool, by: &Use) {
        if writing {
            self.ranges.set(range, LastUses { write: Some(by.clone()), reads: Uses::default() });
        } else {
            self.ranges.update(range, |last| {
                last.write.take_if(|write| write.is_known_over());
                last.reads.retain(|read| !read.is_known_over());
                last.reads.add(by);
            });
        }
        if self.ranges.len() > self.forget_at {
            self.ranges.retain(|_, last| !last.write.iter().chain(last.reads.iter()).all(Use::is_known_over));
            self.forget_at = 2 * self.ranges.len() + 16;
        }
    }
}
