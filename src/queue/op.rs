//! One step of a command, such as a dispatch or a copy, with the memory that it reads and writes.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use smallvec::{SmallVec, smallvec};

use super::pace::Speeds;
use crate::error::{Result, ensure};
use crate::memory::{ALIGNMENT, Region, Uses};
use crate::vulkan::{DescriptorSets, Encoder, Location, PUSH_CONSTANT_WORDS, Pipeline, Timestamps, Usage};

/// Word 0 is the index of a dispatch's first group, which the recorder fills in.
pub type Constants = SmallVec<[u32; PUSH_CONSTANT_WORDS]>;

pub type Regions = SmallVec<[Region; 2]>;

enum Action {
    Dispatch {
        pipeline: Arc<Pipeline>,
        constants: Constants,
        groups: Range<u32>,
        /// Estimated for arrays in device memory. None if the kernel only moves all its bytes.
        time: Option<Duration>,
    },
    UserDispatch {
        sets: DescriptorSets,
        push: Vec<u8>,
        groups: [u32; 3],
    },
    Copy,
    Fill(u32),
    Update(Vec<u32>),
    Timestamp(Arc<Timestamps>, u32),
    /// Stands for work that another API does.
    Outside,
}

pub struct Op {
    action: Action,
    reads: Regions,
    writes: Regions,
}

impl Op {
    pub fn dispatch(
        pipeline: Arc<Pipeline>,
        constants: Constants,
        (groups, time): (u32, Option<Duration>),
        reads: Regions,
        writes: Regions,
    ) -> Self {
        let action = Action::Dispatch { pipeline, constants, groups: 0..groups, time };
        Self { action, reads, writes }
    }

    /// A dispatch of a caller's kernel.
    pub fn user_dispatch(
        sets: DescriptorSets,
        push: Vec<u8>,
        groups: [u32; 3],
        reads: Regions,
        writes: Regions,
    ) -> Self {
        Self { action: Action::UserDispatch { sets, push, groups }, reads, writes }
    }

    /// Records nothing, but is ordered as a write of `region`.
    pub fn outside(region: Region) -> Self {
        Self { action: Action::Outside, reads: Regions::new(), writes: smallvec![region] }
    }

    /// A copy by the transfer engine, between regions that do not overlap.
    pub fn copy(source: Region, target: Region) -> Self {
        Self { action: Action::Copy, reads: smallvec![source], writes: smallvec![target] }
    }

    /// Fills whole, aligned words.
    pub fn fill(target: Region, word: u32) -> Self {
        Self { action: Action::Fill(word), reads: Regions::new(), writes: smallvec![target] }
    }

    /// Writes a few words, which the operation itself holds.
    pub fn update(target: Region, words: Vec<u32>) -> Self {
        Self { action: Action::Update(words), reads: Regions::new(), writes: smallvec![target] }
    }

    pub fn timestamp(timestamps: Arc<Timestamps>, slot: u32) -> Self {
        Self { action: Action::Timestamp(timestamps, slot), reads: Regions::new(), writes: Regions::new() }
    }

    /// Each region, and whether it is written.
    pub(super) fn accesses(&self) -> impl Iterator<Item = (&Region, bool)> {
        self.reads.iter().map(|region| (region, false)).chain(self.writes.iter().map(|region| (region, true)))
    }

    /// Adds to `conflicts` the unfinished work that the operation must follow.
    pub(super) fn collect_conflicts(&self, conflicts: &mut Uses) {
        self.accesses().for_each(|(region, writing)| region.collect_conflicts(writing, conflicts));
    }

    /// How long the device is likely to take, leaving out the few microseconds that any operation does.
    pub(super) fn estimate(&self, speeds: &Speeds) -> Duration {
        let moving = |is_counted: fn(&Region) -> bool| -> Duration {
            let regions = self.accesses().map(|(region, _)| region).filter(|region| is_counted(region));
            regions.map(|region| speeds.time_to_move(region)).sum()
        };
        match &self.action {
            Action::Dispatch { time: Some(time), .. } => {
                *time + moving(|region| region.block().location() == Location::Host)
            }
            Action::UserDispatch { groups, .. } => moving(|_| true).max(speeds.time_for_groups(*groups)),
            Action::Outside => Duration::ZERO,
            _ => moving(|_| true),
        }
    }

    /// At most `most` operations that together do what this one does. None if it cannot be cut.
    pub(super) fn cut(&self, most: u64) -> Option<Vec<Self>> {
        let (len, unit) = match &self.action {
            Action::Dispatch { groups, .. } => (groups.len() as u64, 1),
            Action::Copy | Action::Fill(_) => (self.writes[0].len, ALIGNMENT),
            _ => return None,
        };
        let step = len.div_ceil(most).next_multiple_of(unit);
        let part = |start: u64| {
            let len = step.min(len - start);
            match &self.action {
                // The workgroups of one dispatch may run in any order, even those of a relay.
                Action::Dispatch { pipeline, constants, groups, .. } => {
                    let groups = groups.start + start as u32..groups.start + (start + len) as u32;
                    let (pipeline, constants) = (pipeline.clone(), constants.clone());
                    let action = Action::Dispatch { pipeline, constants, groups, time: None };
                    Self { action, reads: self.reads.clone(), writes: self.writes.clone() }
                }
                Action::Fill(word) => Self::fill(self.writes[0].slice(start, len), *word),
                _ => Self::copy(self.reads[0].slice(start, len), self.writes[0].slice(start, len)),
            }
        };
        Some((0..len).step_by(step as usize).map(part).collect())
    }

    /// Whether later work must not start early, though it shares no memory with this.
    pub(super) fn holds_back_later_work(&self) -> bool {
        matches!(self.action, Action::Timestamp(..))
    }

    pub(super) fn runs_here(&self) -> bool {
        !matches!(self.action, Action::Outside)
    }

    /// An application's buffer may have been created for less than the library's are.
    pub(super) fn check_usage(&self) -> Result<()> {
        self.accesses().try_for_each(|(region, writing)| {
            let needed = match self.action {
                Action::Dispatch { .. } => Usage::SHADER_DEVICE_ADDRESS,
                Action::Copy | Action::Fill(_) | Action::Update(_) if writing => Usage::TRANSFER_DST,
                Action::Copy => Usage::TRANSFER_SRC,
                _ => Usage::empty(),
            };
            ensure!(
                region.block().usage().contains(needed),
                InvalidArgument,
                "the command needs VK_BUFFER_USAGE_{needed:?}_BIT, which a wrapped VkBuffer's usage lacks"
            );
            Ok(())
        })
    }

    pub(super) fn encode(&self, encoder: &mut Encoder) {
        match &self.action {
            Action::Dispatch { pipeline, constants, groups, .. } => {
                encoder.dispatch(pipeline, constants, groups.clone())
            }
            Action::UserDispatch { sets, push, groups } => encoder.dispatch_user(sets, push, *groups),
            Action::Copy => {
                let (source, target) = (&self.reads[0], &self.writes[0]);
                encoder.copy(source.block(), source.start, target.block(), target.start, target.len);
            }
            Action::Fill(word) => {
                let target = &self.writes[0];
                encoder.fill(target.block(), target.start, target.len, *word);
            }
            Action::Update(words) => encoder.update(self.writes[0].block(), self.writes[0].start, words),
            Action::Timestamp(timestamps, slot) => encoder.timestamp(timestamps, *slot),
            Action::Outside => {}
        }
    }
}
