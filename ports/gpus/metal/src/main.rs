//! Translates each SPIR-V file to Metal's language, as MoltenVK would, and writes the result beside it.
//!
//! SPIRV-Cross writes a load where its value is first used. Some versions thereby move it behind a store, which is
//! wrong in place. So each translation must have the accesses to device memory in their order.

use std::error::Error;
use std::{env, fs};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::targets::Msl;
use spirv_cross2::{Compiler, Module};

#[derive(Debug, PartialEq)]
enum Access {
    Load,
    Store,
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths = Vec::from_iter(env::args().skip(1));
    for path in &paths {
        translate(path).map_err(|cause| format!("{path}: {cause}"))?;
    }
    println!("{} kernels translate to Metal's language", paths.len());
    Ok(())
}

fn translate(path: &str) -> Result<(), Box<dyn Error>> {
    let words = Vec::from_iter(fs::read(path)?.as_chunks().0.iter().copied().map(u32::from_ne_bytes));
    let mut options = Msl::options();
    // That of macOS 13, the first with addresses of buffers.
    options.version = (3, 0).into();
    let metal = Compiler::<Msl>::new(Module::from_words(&words))?.compile(&options)?.to_string();
    fs::write(format!("{path}.metal"), &metal)?;
    let module = rspirv::dr::load_words(&words)?;
    let accesses = Vec::from_iter(module.all_inst_iter().filter_map(access_in_spirv));
    // The fixed kernels call functions, so their text has no one order. They never write what they read.
    let is_generated = module.functions.len() == 1;
    if is_generated && (!accesses.contains(&Access::Store) || accesses != accesses_in_metal(&metal)) {
        return Err("the translation has other accesses to device memory, or another order".into());
    }
    Ok(())
}

/// Only an access through an address has an alignment.
fn access_in_spirv(instruction: &Instruction) -> Option<Access> {
    instruction.operands.iter().find(|operand| matches!(operand, Operand::MemoryAccess(_)))?;
    Some(if instruction.class.opcode == Op::Store { Access::Store } else { Access::Load })
}

fn accesses_in_metal(text: &str) -> Vec<Access> {
    let mut accesses = Vec::new();
    for (left, right) in text.lines().map(|line| line.split_once(" = ").unwrap_or(("", line))) {
        let [stores, loads] = [left, right].map(|side| side.matches("*(reinterpret_cast<device "));
        accesses.extend(loads.map(|_| Access::Load).chain(stores.map(|_| Access::Store)));
    }
    accesses
}

#[test]
fn a_load_that_moved_into_a_later_store_is_seen_behind_the_earlier_one() {
    let text = "*(reinterpret_cast<device float*>(_1)) = _3;
                *(reinterpret_cast<device float*>(_1 + 4ul)) = _3 - *(reinterpret_cast<device float*>(_2));";
    assert_eq!(accesses_in_metal(text), [Access::Store, Access::Load, Access::Store]);
}
