//! The kernel compiler: a [`ModuleSpec`] becomes typed IR, then SPIR-V or PTX, and the tables that it reads.

mod arguments;
mod array;
mod butterfly;
mod codegen;
mod ir;
mod link;
mod ptx;
mod spec;
mod spirv;
mod tables;

pub use self::arguments::{Argument, Parameters};
pub use self::array::{Array, Sizes};
pub(crate) use self::butterfly::{MAX_RADIX, butterfly_operations};
pub(crate) use self::codegen::{LONGEST_PLAIN_SUM, MOST_RELAYED_TILES, loaded_twiddles};
use self::ir::Program;
pub use self::link::{Chore, Link, ModuleSpec, Subgroups};
pub use self::ptx::ENTRY_POINT as PTX_ENTRY_POINT;
pub use self::spec::*;
pub use self::tables::{Host, Table, TableSet};

/// A kernel as IR, which either emitter can write out.
pub struct Module<'a> {
    pub spec: &'a ModuleSpec,
    program: Program,
    pub tables: TableSet,
}

pub fn compile(spec: &ModuleSpec) -> Module<'_> {
    let (program, tables) = codegen::generate(spec);
    let module = Module { spec, program, tables };
    assert!(spec.legs.iter().any(|leg| module.shared_bytes() <= leg.padded_bytes().into()), "an exchange overflows");
    module
}

impl Module<'_> {
    pub fn spirv(&self) -> Vec<u32> {
        spirv::emit(&self.program, &self.spec.legs[0])
    }

    pub fn ptx(&self) -> String {
        ptx::module(&self.program, self.spec)
    }

    pub fn parameters(&self) -> &Parameters {
        &self.program.parameters
    }

    pub fn threads(&self) -> u32 {
        self.spec.legs[0].threads
    }

    /// The most 32-bit words that a thread holds at once.
    pub fn live_registers(&self) -> u32 {
        self.program.live_registers(self.spec.has_shared_offsets)
    }

    /// None leaves it to the driver.
    pub fn subgroup_size(&self) -> Option<u32> {
        let Subgroups { size, halve_above } = self.spec.subgroups?;
        match halve_above.map(|most| (self.live_registers(), most)) {
            Some((live, most)) if live > most => Some(size / 2),
            // Whether these fit is hard to foresee. The driver tries, and halves if they do not.
            Some((live, most)) if 3 * live > 2 * most => None,
            _ => Some(size),
        }
    }

    /// How many workgroups make a cluster.
    pub fn cluster_size(&self) -> u32 {
        self.spec.cluster_size()
    }

    /// What a workgroup uses, which may be less than its spec allows.
    pub fn shared_bytes(&self) -> u64 {
        self.program.shared_words * u64::from(self.spec.legs[0].word_bytes())
    }
}
