//! Takes the bricks of one crossing up to the device, through their plan, and down again.
//!
//! Each courier does those three in turn, so they overlap between couriers. One core copies more slowly than the bus,
//! so where there are few couriers each has several channels, and cuts its transfers into a stripe for each.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use kestrelfft_compiler::itinerary::{Brick, Cargo, Crossing, Memory, Needs, Runs, Strided};
use kestrelfft_compiler::problem::{INPUT, OperandId, PerAxis, Problem, present};

use super::bus::{BrickWork, Channel};
use super::progress::Progress;
use crate::error::Result;
use crate::threads::{self, map_interruptibly};
use crate::transform::arguments::Settings;
use crate::transform::catalog::Catalog;
use crate::transform::plan::Plan;

/// So many threads copy as fast as the host's memory allows.
pub fn most_channels() -> u64 {
    threads::cores().min(16) as u64
}

/// A shorter stripe is not worth starting a thread.
const LEAST_STRIPE_BYTES: u64 = 2 << 20;

/// After so many bytes a channel looks whether it should go on.
const SLICE_BYTES: u64 = 16 << 20;

/// The caller's arrays and the spare ones. `piece` begins at byte `start` of the buffer that the runs count in.
pub trait HostMemory: Sync {
    fn gather(&self, from: Memory, runs: Runs, start: u64, piece: &mut [u8]);
    fn scatter(&self, to: Memory, runs: Runs, start: u64, piece: &[u8]);
}

/// What the couriers of one crossing share.
pub struct Errand<'a> {
    pub catalog: &'a Catalog,
    pub plan: &'a Arc<Plan>,
    pub problem: &'a Problem,
    pub crossing: &'a Crossing,
    pub needs: Needs,
    pub couriers: u64,
    /// The caller's.
    pub settings: &'a Settings,
}

struct Courier<'a, 'arena> {
    errand: &'a Errand<'a>,
    memory: &'a dyn HostMemory,
    progress: &'a Progress<'a>,
    channels: &'a mut [Box<dyn Channel + 'arena>],
    /// Of its part of the arena.
    start: u64,
    /// For each operand, the copies whose bytes are still on the device.
    held: Vec<Option<Vec<Strided>>>,
}

impl Errand<'_> {
    pub fn channels(&self) -> usize {
        let longest = present(&self.crossing.cargo).map(|(_, cargo)| cargo.bytes()).max().unwrap_or(0);
        (self.couriers * (longest / LEAST_STRIPE_BYTES).clamp(1, most_channels() / self.couriers)) as usize
    }

    /// Up and down.
    pub fn bytes_per_brick(&self) -> u64 {
        self.uploads().chain(self.downloads()).map(|(_, cargo)| cargo.bytes()).sum()
    }

    pub fn run(
        &self,
        channels: &mut [Box<dyn Channel + '_>],
        memory: &dyn HostMemory,
        progress: &Progress,
    ) -> Result<()> {
        let (next, bricks) = (AtomicU64::new(0), self.crossing.bricks());
        let teams = channels[..self.channels()].chunks_mut(self.channels() / self.couriers as usize).zip(0..);
        in_parallel(teams.collect(), progress, |(channels, number): (_, u64)| {
            let (start, held) =
                (number * self.needs.courier_bytes(self.crossing), vec![None; self.crossing.cargo.len()]);
            let mut courier = Courier { errand: self, memory, progress, channels, start, held };
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            numbers
                .take_while(|&number| number < bricks)
                .try_for_each(|number| courier.carry(&self.crossing.brick(number)))
        })
    }

    /// Frames may leave parts of an output as they were.
    fn uploads(&self) -> impl Iterator<Item = (OperandId, &Cargo)> {
        present(&self.crossing.cargo)
            .filter(|(id, _)| self.problem.operand(*id).is_read || self.problem.operand(*id).is_framed())
    }

    fn downloads(&self) -> impl Iterator<Item = (OperandId, &Cargo)> {
        present(&self.crossing.cargo).filter(|(id, _)| self.problem.operand(*id).is_written)
    }

    fn settings_for(&self, brick: &Brick) -> Settings {
        let Settings { scalars, origin: callers, .. } = self.settings;
        let mut origin = PerAxis::from_slice(&brick.origin[..self.crossing.descriptor.job.global_shape.len()]);
        origin.iter_mut().zip(callers).filter(|_| self.crossing.is_callers).for_each(|(own, callers)| *own += callers);
        Settings {
            batch: None,
            overwrite_input: true,
            scalars: scalars[..self.problem.formulas.scalars].into(),
            origin,
        }
    }
}

impl Courier<'_, '_> {
    fn carry(&mut self, brick: &Brick) -> Result<()> {
        let Self { errand, memory, start, .. } = *self;
        let Errand { catalog, plan, problem, crossing, needs, .. } = *errand;
        let results = Vec::from_iter(errand.downloads().map(|(_, cargo)| (cargo, crossing.copies(cargo, brick))));
        if results.iter().all(|(_, copies)| copies.is_empty()) {
            self.progress.advance(errand.bytes_per_brick());
            return Ok(());
        }
        for (id, cargo) in errand.uploads() {
            let copies = crossing.copies(cargo, brick);
            if self.held[id].as_ref() == Some(&copies) {
                self.progress.advance(cargo.bytes());
                continue;
            }
            let has_gaps = copies.iter().map(Strided::bytes).sum::<u64>() < cargo.bytes();
            self.in_stripes(cargo, |channel, place, first| {
                channel.upload(place, &|offset, piece| {
                    let range = first + offset..first + offset + piece.len() as u64;
                    if has_gaps {
                        piece.fill(0);
                    }
                    for copy in &copies {
                        copy.for_each(&range, &mut |runs| memory.gather(copy.memory, runs, range.start, piece));
                    }
                })
            })?;
            self.held[id] = (id != INPUT && !problem.operand(id).is_written).then_some(copies);
        }

        let is_shared = self.channels.len() > 1;
        self.channels[1..].iter_mut().try_for_each(|channel| channel.hand_over())?;
        let scratch = start + crossing.cargo_bytes..start + needs.courier_bytes(crossing);
        self.channels[0].run(BrickWork {
            catalog,
            plan,
            crossing,
            settings: errand.settings_for(brick),
            start,
            scratch,
        })?;
        if is_shared {
            self.channels[0].hand_over()?;
        }
        results.iter().try_for_each(|(cargo, copies)| {
            self.in_stripes(cargo, |channel, place, first| {
                channel.download(place, &|offset, piece| {
                    let range = first + offset..first + offset + piece.len() as u64;
                    for copy in copies {
                        copy.for_each(&range, &mut |runs| memory.scatter(copy.memory, runs, range.start, piece));
                    }
                })
            })
        })
    }

    /// `transfer` gets a slice's place in the arena, and its offset in the cargo.
    fn in_stripes(
        &mut self,
        cargo: &Cargo,
        transfer: impl Fn(&mut dyn Channel, Range<u64>, u64) -> Result<()> + Sync,
    ) -> Result<()> {
        let (progress, start, bytes) = (self.progress, self.start + cargo.place.start, cargo.bytes());
        let stripe = bytes.div_ceil(self.channels.len() as u64).max(LEAST_STRIPE_BYTES).next_multiple_of(4096);
        let stripes = self.channels.iter_mut().zip((0..bytes).step_by(stripe as usize));
        in_parallel(stripes.collect(), progress, |(channel, first): (&mut Box<dyn Channel>, u64)| {
            let end = bytes.min(first + stripe);
            (first..end).step_by(SLICE_BYTES as usize).try_for_each(|first| {
                let end = end.min(first + SLICE_BYTES);
                progress.check()?;
                transfer(&mut **channel, start + first..start + end, first).map(|()| progress.advance(end - first))
            })
        })
    }
}

fn in_parallel<I: Send>(items: Vec<I>, progress: &Progress, work: impl Fn(I) -> Result<()> + Sync) -> Result<()> {
    let outcome = map_interruptibly(items, || progress.check().is_err(), |item| progress.shared(work(item)));
    progress.shared(outcome).map(drop)
}
