//! Addresses, loads and stores.

use smallvec::SmallVec;

use super::emitter::{ADDRESS, Emitter, HALF, emit, literal, name_of};
use crate::formula::Type;
use crate::kernel::ir::{Address, Bool, Caching, Id, Otherwise, Pointer, Uint, Unit};

/// What an access to these registers adds to its name, and the operand that they make up.
fn vector(registers: &[String]) -> (String, String) {
    match registers {
        [only] => (String::new(), only.clone()),
        _ => (format!(".v{}", registers.len()), format!("{{{}}}", registers.join(", "))),
    }
}

impl Emitter<'_> {
    pub(super) fn address(&mut self, low: Uint, high: Uint) -> String {
        emit!(self, "mov.b64 %wide, {{{}, {}}}", self.value(low.0), self.value(high.0));
        self.result(ADDRESS, "cvta.to.global.u64", "%wide")
    }

    /// `address + value * weight`
    pub(super) fn advance(&mut self, address: Address, value: Uint, weight: i64) -> String {
        let (address, value) = (self.value(address.0).to_owned(), self.value(value.0).to_owned());
        if u32::try_from(weight).is_ok() {
            return self.result(ADDRESS, "mad.wide.u32", &format!("{value}, {weight}, {address}"));
        }
        emit!(self, "cvt.u64.u32 %wide, {value}");
        self.result(ADDRESS, "mad.lo.s64", &format!("%wide, {weight}, {address}"))
    }

    pub(super) fn load_uint(&mut self, address: Address, offset: i64) -> String {
        let from = self.global(address, offset);
        self.result(Type::Word as usize, "ld.global.u32", &from)
    }

    pub(super) fn atomic_load(&mut self, (address, offset): (Address, i64), acquires: bool) -> String {
        let (from, order) = (self.global(address, offset), if acquires { "acquire" } else { "relaxed" });
        self.result(Type::Word as usize, &format!("ld.{order}.gpu.global.u32"), &from)
    }

    pub(super) fn atomic_add(&mut self, (address, offset): (Address, i64), addend: u32, releases: bool) -> String {
        let (at, order) = (self.global(address, offset), if releases { "release" } else { "relaxed" });
        self.result(Type::Word as usize, &format!("atom.{order}.gpu.global.add.u32"), &format!("{at}, {addend}"))
    }

    pub(super) fn load(
        &mut self,
        at: Pointer,
        width: u32,
        guard: Option<Bool>,
        otherwise: Otherwise,
    ) -> SmallVec<[String; 1]> {
        let ((space, from), predicate, (stored, ty)) = (self.locate(at, false), self.predicate(guard), self.types(at));
        let (kind, held) = if is_half(at) { (HALF, stored) } else { (ty as usize, name_of(ty)) };
        let loaded = SmallVec::from_iter((0..width).map(|_| self.register(kind)));
        // Even where any value would do: a register that may stay undefined counts as live from the kernel's start.
        for (index, register) in loaded.iter().enumerate().filter(|_| guard.is_some()) {
            let skipped = match otherwise {
                Otherwise::Keep(kept) => self.values[kept.0 as usize][index].clone(),
                _ => literal(if is_half(at) { Type::Word } else { ty }, 0),
            };
            emit!(self, "mov.{held} {register}, {skipped}");
        }
        let (shape, registers) = vector(&loaded);
        emit!(self, "{predicate}ld.{space}{shape}.{stored} {registers}, {from}");
        if is_half(at) {
            loaded.iter().map(|half| self.result(ty as usize, "cvt.f32.f16", half)).collect()
        } else {
            loaded
        }
    }

    pub(super) fn store(&mut self, at: Pointer, values: &[Id], guard: Option<Bool>) {
        let ((space, to), predicate, (stored, _)) = (self.locate(at, true), self.predicate(guard), self.types(at));
        let mut parts = Vec::from_iter(values.iter().map(|&value| self.value(value).to_owned()));
        parts.iter_mut().filter(|_| is_half(at)).for_each(|part| *part = self.result(HALF, "cvt.rn.f16.f32", part));
        let (shape, registers) = vector(&parts);
        emit!(self, "{predicate}st.{space}{shape}.{stored} {to}, {registers}");
    }

    /// Of the numbers in memory, and of their values.
    fn types(&self, at: Pointer) -> (&'static str, Type) {
        match at {
            Pointer::Global { unit: Unit::Byte, .. } => ("u8", Type::Word),
            Pointer::Global { unit: Unit::Short, .. } => ("u16", Type::Word),
            Pointer::Global { unit: Unit::F16, .. } => ("b16", Type::F32),
            Pointer::Global { unit, .. } => (name_of(unit.ty()), unit.ty()),
            Pointer::Shared { .. } | Pointer::Inbox { .. } => (name_of(self.program.float), self.program.float),
        }
    }

    fn predicate(&self, guard: Option<Bool>) -> String {
        guard.map_or(String::new(), |guard| format!("@{} ", self.value(guard.0)))
    }

    /// The state space with any hint for the caches, and the address.
    fn locate(&mut self, at: Pointer, is_store: bool) -> (&'static str, String) {
        let bytes = self.spec.word_bytes();
        match at {
            Pointer::Global { address, offset, caching, .. } => {
                let space = match (caching, is_store) {
                    (Caching::Usual, _) | (Caching::Coherent, true) => "global",
                    (Caching::Streaming, _) => "global.cs",
                    (Caching::Coherent, false) => "global.cg",
                };
                (space, self.global(address, offset))
            }
            Pointer::Shared { index, offset } => {
                ("shared", format!("[{}+{}]", self.shared(index, bytes, None), offset.wrapping_mul(bytes) as i32))
            }
            Pointer::Inbox { rank, index, offset } => {
                let space = if rank.is_some() { "shared::cluster" } else { "shared" };
                (space, format!("[{}+{offset}]", self.shared(index, 1, rank)))
            }
        }
    }

    fn shared(&mut self, index: Uint, bytes: u32, rank: Option<Uint>) -> String {
        if !self.shared_addresses.contains_key(&(index, bytes, rank)) {
            let (instruction, sources) = match rank {
                None => ("mad.lo.u32", format!("{}, {bytes}, %tile", self.value(index.0))),
                Some(rank) => {
                    ("mapa.shared::cluster.u32", format!("{}, {}", self.shared(index, bytes, None), self.value(rank.0)))
                }
            };
            let address = self.result(Type::Word as usize, instruction, &sources);
            self.shared_addresses.insert((index, bytes, rank), address);
        }
        self.shared_addresses[&(index, bytes, rank)].clone()
    }

    /// An instruction has room for 32 bits of offset.
    fn global(&mut self, address: Address, offset: i64) -> String {
        if i32::try_from(offset).is_ok() {
            return format!("[{}+{offset}]", self.value(address.0));
        }
        emit!(self, "add.s64 %wide, {}, {offset}", self.value(address.0));
        "[%wide+0]".into()
    }
}

fn is_half(at: Pointer) -> bool {
    matches!(at, Pointer::Global { unit: Unit::F16, .. })
}
