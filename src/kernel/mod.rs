//! The kernel compiler: a [`KernelSpec`] becomes typed IR, then SPIR-V and the tables that it reads.
//!
//! Pure: nothing here touches Vulkan.

mod butterfly;
mod ir;
pub mod numbers;
mod spec;
mod spirv;
mod stages;
mod tables;

pub use butterfly::{MAX_RADIX, butterfly_operations};
pub use spec::*;
pub use stages::loaded_twiddles;
pub use tables::{Table, TableSet};

pub struct Module {
    pub words: Vec<u32>,
    pub tables: TableSet,
}

pub fn compile(spec: &KernelSpec) -> Module {
    let (program, tables) = stages::generate(spec);
    assert!(program.shared_words * u64::from(spec.word_bytes()) <= spec.shared_bytes.into(), "an exchange overflows");
    Module { words: spirv::emit(&program, spec), tables }
}
