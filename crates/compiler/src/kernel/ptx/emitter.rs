//! A module under construction.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::formula::Type;
use crate::kernel::ir::{Id, Program, Uint};
use crate::kernel::spec::KernelSpec;

/// The kinds of register: their names, and their types. The first four are the IR's types.
pub const REGISTERS: [(&str, &str); 6] =
    [("%p", "pred"), ("%r", "u32"), ("%f", "f32"), ("%d", "f64"), ("%a", "u64"), ("%h", "b16")];
pub const ADDRESS: usize = 4;
pub const HALF: usize = 5;

pub struct Emitter<'a> {
    pub spec: &'a KernelSpec,
    pub program: &'a Program,
    pub text: String,
    /// How many registers of each kind are taken.
    pub registers: [usize; REGISTERS.len()],
    /// Each node's register or literal, once it is emitted. A load has one for each number.
    pub values: Vec<SmallVec<[String; 1]>>,
    /// The addresses in shared memory that have been computed, by their index, its weight and any rank.
    pub shared_addresses: FxHashMap<(Uint, u32, Option<Uint>), String>,
    /// For each open branch, the label at which its current arm ends.
    pub labels: Vec<Id>,
}

/// Appends one statement.
macro_rules! emit {
    ($emitter:expr, $($statement:tt)+) => {{
        let statement = format!($($statement)+);
        $emitter.text.extend([&statement, ";\n"]);
    }};
}
pub(super) use emit;

pub fn name_of(ty: Type) -> &'static str {
    REGISTERS[ty as usize].1
}

/// A float of either type is given as the bits of an `f64`.
pub fn literal(ty: Type, bits: u64) -> String {
    match ty {
        Type::F64 => format!("0d{bits:016X}"),
        Type::F32 => format!("0f{:08X}", (f64::from_bits(bits) as f32).to_bits()),
        Type::Word | Type::Bool => bits.to_string(),
    }
}

impl<'a> Emitter<'a> {
    pub fn new(program: &'a Program, spec: &'a KernelSpec) -> Self {
        let (text, registers, shared_addresses, labels) = Default::default();
        Self { spec, program, text, registers, values: vec![SmallVec::new(); program.len()], shared_addresses, labels }
    }

    pub fn value(&self, id: Id) -> &str {
        &self.values[id as usize][0]
    }

    pub fn register(&mut self, kind: usize) -> String {
        self.registers[kind] += 1;
        format!("{}{}", REGISTERS[kind].0, self.registers[kind] - 1)
    }

    /// Emits an instruction, and gives the new register that has its result.
    pub fn result(&mut self, kind: usize, instruction: &str, sources: &str) -> String {
        let register = self.register(kind);
        emit!(self, "{instruction} {register}, {sources}");
        register
    }
}
