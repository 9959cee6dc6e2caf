//! The kernel compiler: a [`KernelSpec`] becomes typed IR, then SPIR-V and the tables that it reads.

mod butterfly;
mod codegen;
mod ir;
mod spec;
mod spirv;
mod tables;

pub(crate) use self::butterfly::{MAX_RADIX, butterfly_operations};
pub(crate) use self::codegen::loaded_twiddles;
pub use self::spec::*;
pub use self::tables::{Host, Table, TableSet};

pub struct Module {
    pub words: Vec<u32>,
    pub tables: TableSet,
}

pub fn compile(spec: &KernelSpec) -> Module {
    let (program, tables) = codegen::generate(spec);
    assert!(program.shared_words * u64::from(spec.word_bytes()) <= spec.shared_bytes.into(), "an exchange overflows");
    Module { words: spirv::emit(&program, spec), tables }
}
