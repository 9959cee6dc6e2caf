//! Runs several passes in one dispatch, each so soon after the last that it finds its parcel in the cache.
//!
//! Take images of 256 × 256 points, with 16 tiles of rows (`A`) and 16 of columns (`B`), and a lag of two rounds. The
//! workgroups, in the order of their numbers, take these tiles:
//!
//! ```text
//! round      0          1          2           3           ...
//! tiles   16 A₀  -   16 A₁  -   16 A₂ 16 B₀  16 A₃ 16 B₁
//! ```
//!
//! A counter for each image tells how many of its `A` have started, and how many have finished. A `B` goes on once all
//! have finished. GPUs start workgroups in order, so it seldom waits for long. But nothing promises that order, nor
//! that a workgroup which has started gets on. So a `B` waits only if all its `A` have started, and only for a while.
//! Otherwise it *postpones* its tile: it adds it to a list, and ends. A small second dispatch *catches up* with that
//! list, which is nearly always empty. Every order of the workgroups thus gives the same result, and none a hang.

use super::deal::take_apart;
use super::generator::{End, Generator};
use crate::formula::{Op, Type};
use crate::kernel::arguments::Argument;
use crate::kernel::ir::{Address, Barrier, Bool, Index, Otherwise, Pointer, Uint};
use crate::kernel::link::ModuleSpec;
use crate::problem::MAX_COUNT;

/// A counter has the tiles that have finished in its low half, and those that have started in its high half.
const STARTED: u32 = 1 << 16;
pub const MOST_RELAYED_TILES: u64 = STARTED as u64 - 1;

/// How often a workgroup looks at a counter: to see all tiles start, whose word of that may still be on its way, and to
/// see them finish. A look takes an H100 about half a microsecond.
const LOOKS: [u32; 2] = [8, 2048];

impl<'a> Generator<'a> {
    pub(super) fn relay(&mut self, module: &'a ModuleSpec, lag: u64) {
        let (group, mut first, mut arms) = (self.group(), 0, Vec::new());
        let [round, place] = [Op::Divide, Op::Remainder].map(|op| self.with(op, group, module.round()));
        let parcels = self.parcels(module);
        for leg in 0..module.legs.len() {
            let tiles = module.tiles_per_parcel(leg);
            let is_here = Bool(self.with(Op::Less, place, first + tiles).0);
            let arm = (leg + 1 < module.legs.len()).then(|| self.program.begin_if(is_here));
            let start = self.with(Op::Multiply, round, tiles);
            let number = self.program.uint_op(Op::Add, start, place);
            // In the first rounds it wraps round, and so lies beyond the last.
            let tile = self.with(Op::Subtract, number, first + module.delay(leg, lag));
            let all = self.with(Op::Multiply, parcels, tiles);
            let exists = Bool(self.program.uint_op(Op::Less, tile, all).0);
            self.program.exit_unless(exists);
            self.run_in_turn(module, leg, tile);
            arms.extend(arm.map(|arm| self.program.begin_else(arm)));
            first += tiles;
        }
        arms.into_iter().rev().for_each(|arm| self.program.end_if(arm));
    }

    pub(super) fn clear(&mut self, module: &ModuleSpec) {
        let (parcels, threads) = (self.parcels(module), self.spec.threads);
        let rows = self.with(Op::Add, parcels, 1);
        let past = self.with(Op::Add, parcels, threads.into());
        let shares = self.with(Op::Divide, past, threads.into());
        self.share_out(shares, |generator, share| {
            let row = share * threads.into() + generator.program.thread(threads);
            let (exists, zero) = (generator.program.less_than_value(&row, rows), generator.program.uint(0));
            for cut in 0..module.legs.len() - 1 {
                let (address, offset) = generator.cell(module, Argument::Counters, &row, cut);
                generator.program.store(Pointer::word(address, offset), &[zero.0], exists.guard());
            }
        });
    }

    pub(super) fn catch_up(&mut self, module: &'a ModuleSpec, leg: usize) {
        let (address, offset) = self.cell(module, Argument::Counters, &Index::default(), leg - 1);
        let count = self.program.load_uint(address, offset);
        self.share_out(count, |generator, row| {
            let (address, offset) = generator.cell(module, Argument::Postponed, &row, leg - 1);
            let tile = generator.program.load_uint(address, offset);
            generator.run_tile(module, leg, tile, true);
        });
    }

    /// The workgroups take the numbers below `count` in turn.
    fn share_out(&mut self, count: Uint, work: impl FnOnce(&mut Self, Index)) {
        let (group, groups) = (self.group(), self.program.argument(Argument::Groups));
        let has_work = Bool(self.program.uint_op(Op::Less, group, count).0);
        self.program.exit_unless(has_work);
        let (start, lap) = self.program.begin_repeat();
        let done = self.program.uint_op(Op::Multiply, lap, groups);
        let number = self.program.uint_op(Op::Add, done, group);
        let index = self.program.uniform(number, MAX_COUNT);
        work(self, index);
        let next = self.program.uint_op(Op::Add, number, groups);
        let goes_on = Bool(self.program.uint_op(Op::Less, next, count).0);
        self.program.repeat_if(start, goes_on);
    }

    fn run_in_turn(&mut self, module: &'a ModuleSpec, leg: usize, tile: Uint) {
        let parcel = self.with(Op::Divide, tile, module.tiles_per_parcel(leg));
        let row = self.program.uniform(parcel, MAX_COUNT) + 1;
        let own = (leg + 1 < module.legs.len()).then(|| self.cell(module, Argument::Counters, &row, leg));
        self.in_first_thread(|generator| {
            own.into_iter().for_each(|own| _ = generator.program.atomic_add(own, STARTED, false));
            if leg > 0 {
                let is_late = generator.await_parcel(module, leg - 1, &row);
                let is_ready = Bool(generator.program.op(Op::Not, &[is_late.0]));
                generator.tell_others(is_ready);
                let arm = generator.program.begin_if(is_late);
                own.into_iter().for_each(|own| _ = generator.program.atomic_add(own, STARTED.wrapping_neg(), false));
                generator.postpone(module, leg, tile);
                generator.program.end_if(arm);
            }
        });
        if leg > 0 {
            let is_ready = self.hear_from_first_thread();
            self.program.exit_unless(is_ready);
        }
        self.run_tile(module, leg, tile, leg > 0);
        if let Some(own) = own {
            self.program.synchronise(Barrier::Device);
            self.in_first_thread(|generator| _ = generator.program.atomic_add(own, 1, true));
        }
    }

    fn run_tile(&mut self, module: &'a ModuleSpec, leg: usize, tile: Uint, shared_in_use: bool) {
        let (spec, (within, along)) = (&module.legs[leg], module.grid(leg));
        let [parcel, place] = [Op::Divide, Op::Remainder].map(|op| self.with(op, tile, module.tiles_per_parcel(leg)));
        let origin = take_apart(&mut self.program, spec, &[(within, place, None), (along, parcel, None)]);
        let load = if leg > 0 { End::Relayed(leg - 1) } else { End::Streamed };
        let store = if leg + 1 < module.legs.len() { End::Relayed(leg) } else { End::Streamed };
        self.leg(module, leg, origin, [load, store], shared_in_use);
    }

    /// Whether the parcel's tiles of `leg` are late. The loads that acquire stay outside the loop: they are
    /// slower, and lavapipe 22 takes each for a barrier, which all threads must pass equally often.
    fn await_parcel(&mut self, module: &ModuleSpec, leg: usize, row: &Index) -> Bool {
        let (counter, tiles) = (self.cell(module, Argument::Counters, row, leg), module.tiles_per_parcel(leg));
        let look = |generator: &mut Self, acquires: bool| {
            let seen = generator.program.atomic_load(counter, acquires);
            let is_ready = generator.with(Op::Equal, seen, tiles * u64::from(STARTED + 1)).0;
            (seen, Bool(generator.program.op(Op::Not, &[is_ready])))
        };
        let (is_late, (_, must_wait)) = (self.program.variable(Type::Bool), look(self, module.needs_fences));
        let arm = self.program.begin_if(must_wait);
        let (start, looks) = self.program.begin_repeat();
        let (seen, is_unfinished) = look(self, false);
        let some_are_missing = self.with(Op::Less, seen, tiles * u64::from(STARTED));
        let [few, many] = LOOKS.map(|looks| self.program.uint(looks).0);
        let most = Uint(self.program.op(Op::Select, &[some_are_missing.0, few, many]));
        let is_patient = self.program.uint_op(Op::Less, looks, most);
        let goes_on = Bool(self.program.op(Op::And, &[is_unfinished.0, is_patient.0]));
        self.program.repeat_if(start, goes_on);
        let is_unfinished = if module.needs_fences { look(self, true).1 } else { is_unfinished };
        self.program.set(is_late, is_unfinished.0);
        self.program.end_if(arm);
        Bool(self.program.get(is_late))
    }

    fn postpone(&mut self, module: &ModuleSpec, leg: usize, tile: Uint) {
        let length = self.cell(module, Argument::Counters, &Index::default(), leg - 1);
        let entry = self.program.atomic_add(length, 1, false);
        let row = self.program.index_of(entry, MAX_COUNT);
        let (address, offset) = self.cell(module, Argument::Postponed, &row, leg - 1);
        self.program.store(Pointer::word(address, offset), &[tile.0], None);
    }

    /// The word for one cut in a row of the counters or of the lists.
    fn cell(&mut self, module: &ModuleSpec, table: Argument, row: &Index, cut: usize) -> (Address, i64) {
        let base = self.program.address_argument(table);
        self.program.advance(base, &((row.clone() * (module.legs.len() as i64 - 1) + cut as i64) * 4))
    }

    fn parcels(&mut self, module: &ModuleSpec) -> Uint {
        let tiles = Vec::from_iter(module.grid(0).1.iter().map(|&slot| self.program.tiles(&module.legs[0], slot)));
        tiles.into_iter().reduce(|a, b| self.program.uint_op(Op::Multiply, a, b)).expect("the batch has parcels")
    }

    fn in_first_thread(&mut self, work: impl FnOnce(&mut Self)) {
        let thread = self.program.thread(self.spec.threads);
        let thread = self.program.lower(&thread);
        let is_first = Bool(self.with(Op::Equal, thread, 0).0);
        let arm = self.program.begin_if(is_first);
        work(self);
        self.program.end_if(arm);
    }

    /// Through the first entry of shared memory.
    fn tell_others(&mut self, truth: Bool) {
        let [yes, no] = [1.0, 0.0].map(|value| self.program.constant(self.program.float, value));
        let (value, index) = (self.program.op(Op::Select, &[truth.0, yes, no]), self.program.uint(0));
        self.program.shared_words = self.program.shared_words.max(1);
        self.program.store(Pointer::Shared { index, offset: 0 }, &vec![value; self.spec.entry_reals() as usize], None);
    }

    fn hear_from_first_thread(&mut self) -> Bool {
        self.program.synchronise(Barrier::Device);
        let (index, zero) = (self.program.uint(0), self.program.constant(self.program.float, 0.0));
        let pointer = Pointer::Shared { index, offset: 0 };
        let entry = self.program.load(pointer, self.spec.entry_reals(), None, Otherwise::Anything);
        let value = self.program.part(entry, 0);
        Bool(self.program.op(Op::Less, &[zero, value]))
    }

    fn with(&mut self, op: Op, value: Uint, constant: u64) -> Uint {
        let constant = self.program.uint(constant as u32);
        self.program.uint_op(op, value, constant)
    }
}
