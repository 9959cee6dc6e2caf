//! Zeroes the bytes of a new buffer when a command first needs them.
//!
//! A new buffer reads as zeros, but most are overwritten before anything reads them. So the zeros are only *owed*,
//! until a command reads bytes that nothing has written.
//!
//! Zeroing is a write, and all later uses of those bytes must wait for it. Suppose that queue A, which has a long
//! backlog, reads the buffer first, and queue B reads it next. Had the zeroing gone on A, then B would wait for A's
//! whole backlog, though both only read. So zeroing runs on a stream of its own, where it waits only for the memory's
//! previous owner.
//!
//! There is one exception. If the previous owner's work is in the batch that A is recording, B must wait for that batch
//! in any case. Then the zeroing simply joins that batch.

use std::sync::Arc;

use super::command::Command;
use super::load::Load;
use super::op::Op;
use super::stream::Garbage;
use super::streams::Streams;
use crate::error::Result;
use crate::memory::{Buffer, Region, Slab, Use, Uses};
use crate::vulkan::{Block, Gpu, Location, Purpose, Timeline};

/// More would share hardware queues, and so wait for each other all the same.
const MOST_STREAMS: usize = 8;

/// A word of zeros that never changes: the source for the odd bytes of a zero fill.
#[derive(Clone)]
pub struct ZeroWord(Region);

impl ZeroWord {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let word = Slab::new(Block::new(gpu, Purpose::Buffers(Location::Host), 4)?).whole();
        word.block().zero(word.range());
        Ok(Self(word))
    }

    /// The operations that zero `target`.
    pub fn fill(&self, target: &Region) -> Vec<Op> {
        let (edges, body) = target.split_aligned(4);
        let edges = edges.map(|(_, edge)| Op::copy(self.0.slice(0, edge.len), edge));
        edges.chain(body.map(|(_, body)| Op::fill(body, 0))).collect()
    }
}

pub struct Zeroing {
    zeros: ZeroWord,
    streams: Vec<Arc<Timeline>>,
}

impl Zeroing {
    pub fn new(zeros: ZeroWord) -> Self {
        Self { zeros, streams: Vec::new() }
    }

    /// Records the zeroing of what `command` only reads, and adds to it the zeroing of what it also writes: whoever
    /// touches that later follows the command anyway. `on` is the stream that the command is for.
    pub fn precede(
        &mut self,
        command: &mut Command,
        on: Option<&Timeline>,
        streams: &mut Streams,
        garbage: &mut Garbage,
    ) -> Result<()> {
        if command.observed.is_empty() {
            return Ok(());
        }
        let owed = || command.observed.iter().flat_map(Buffer::unwritten);
        let fill = |gap: &Buffer| self.zeros.fill(&gap.region());
        let mut apart = Command::default();
        apart.written.extend(owed().filter(|gap| !command.written.iter().any(|written| written.contains(gap))));
        if !apart.written.is_empty() {
            apart.ops.extend(apart.written.iter().flat_map(fill));
            let waits = apart.conflicts();
            let timeline = match on.filter(|on| apart.written.iter().all(|gap| follows_open_batch(gap, on))) {
                Some(on) => on,
                None => stream_for(&mut self.streams, &waits, streams)?,
            };
            streams.record(timeline, &mut apart, Load::default(), garbage)?;
        }
        let own = Vec::from_iter(owed().flat_map(|gap| fill(&gap)));
        command.ops.insert_many(0, own);
        Ok(())
    }

    pub fn does(&self, work: &Use) -> bool {
        self.streams.iter().any(|timeline| Arc::ptr_eq(timeline, &work.timeline))
    }
}

fn follows_open_batch(gap: &Buffer, on: &Timeline) -> bool {
    gap.region().conflicts(true).iter().any(|one| one.timeline.id() == on.id() && one.value > on.submitted())
}

/// One of `own` on which work that waits for `waits` does not wait for anything else.
fn stream_for<'a>(own: &'a mut Vec<Arc<Timeline>>, waits: &Uses, streams: &mut Streams) -> Result<&'a Timeline> {
    let found = own.iter().position(|timeline| streams.get(timeline).waits_only_for(waits));
    if found.is_none() && own.len() < MOST_STREAMS {
        own.push(streams.open()?);
    }
    Ok(&own[found.unwrap_or(own.len() - 1)])
}
