//! Fills with a pattern from the host or from another buffer.
//!
//! Vulkan's own fill serves zeros, and patterns that repeat every four bytes on whole words. Otherwise one kernel
//! repeats the pattern 16 times into a *tile*, which is thus a whole number of 16-byte vectors. A second kernel repeats
//! the tile over the aligned middle of the target, and the bytes at its two ends are copied from the tile.

use super::command::{Command, Coverage};
use super::fixed_kernels::VECTOR_BYTES;
use super::op::Op;
use super::queue::Queue;
use crate::error::{Result, ensure};
use crate::memory::{Buffer, Region};

const MAX_PATTERN_BYTES: u64 = 256;

impl Queue {
    /// Checks a pattern's length, before anything reads that many bytes.
    pub fn check_pattern(pattern_bytes: u64, bytes: u64) -> Result<()> {
        ensure!(
            (1..=MAX_PATTERN_BYTES).contains(&pattern_bytes),
            InvalidArgument,
            "pattern_bytes is {pattern_bytes}; a pattern has 1 to {MAX_PATTERN_BYTES} bytes"
        );
        ensure!(
            bytes.is_multiple_of(pattern_bytes),
            InvalidArgument,
            "bytes is {bytes}, which is not a multiple of pattern_bytes, {pattern_bytes}"
        );
        Ok(())
    }

    pub fn fill(&self, target: &Buffer, pattern: &[u8]) -> Result<()> {
        if target.is_empty() {
            return self.engine.gpu.ensure_alive();
        }
        let mut command = Command::default();
        command.write(target, Coverage::Whole);
        let permit = self.admit(target.len())?;
        let region = target.region();
        match as_word(pattern) {
            Some(0) => command.ops.extend(self.engine.scheduler.zeros.fill(&region)),
            Some(word) if (region.start | region.len).is_multiple_of(4) => command.ops.push(Op::fill(region, word)),
            _ => {
                let staged = self.engine.stage(&mut command, pattern.len() as u64)?;
                staged.block().write(staged.start, pattern)?;
                self.append_fill(&mut command, staged, &region)?;
            }
        }
        permit.record(command).map(drop)
    }

    /// The pattern is read first, so it may lie inside the target.
    pub fn fill_from(&self, pattern: &Buffer, target: &Buffer) -> Result<()> {
        if target.is_empty() {
            return self.engine.gpu.ensure_alive();
        }
        let mut command = Command::default();
        command.read("src", pattern, Coverage::Whole)?;
        command.write(target, Coverage::Whole);
        let permit = self.admit(target.len())?;
        let mut pattern = pattern.region();
        if !pattern.block().is_addressable() {
            pattern = self.workspace().copy_of(&self.engine, &mut command, &pattern)?;
        }
        self.append_fill(&mut command, pattern, &target.region())?;
        permit.record(command).map(drop)
    }

    /// Goes through a stand-in if kernels cannot reach `target`.
    fn append_fill(&self, command: &mut Command, pattern: Region, target: &Region) -> Result<()> {
        if target.block().is_addressable() {
            return self.append_fill_kernels(command, pattern, target);
        }
        let stand_in = self.workspace().stand_in(&self.engine, command, target)?;
        self.append_fill_kernels(command, pattern, &stand_in)?;
        command.ops.push(Op::copy(stand_in, target.clone()));
        Ok(())
    }

    fn append_fill_kernels(&self, command: &mut Command, pattern: Region, target: &Region) -> Result<()> {
        // Scratch would pass straight to the next fill, and make its queue wait for this one.
        let tile = command.hold(self.engine.table_memory(pattern.len * VECTOR_BYTES)?);
        // The tile starts where the target's first aligned vector would.
        let phase = target.start.next_multiple_of(VECTOR_BYTES) - target.start;
        command.ops.push(self.engine.kernels.tile(pattern, tile.clone(), phase)?);
        let (edges, body) = target.split_aligned(VECTOR_BYTES);
        let in_tile = |offset: u64| (offset + tile.len - phase) % tile.len;
        command.ops.extend(edges.map(|(offset, edge)| Op::copy(tile.slice(in_tile(offset), edge.len), edge)));
        if let Some((_, body)) = body {
            command.ops.push(self.engine.kernels.fill(tile, body)?);
        }
        Ok(())
    }
}

/// The word whose repetition equals the pattern's, if there is one.
fn as_word(pattern: &[u8]) -> Option<u32> {
    let byte = |position: usize| pattern[position % pattern.len()];
    let repeats = (0..pattern.len()).all(|position| byte(position) == byte(position + 4));
    repeats.then(|| u32::from_ne_bytes(std::array::from_fn(byte)))
}
