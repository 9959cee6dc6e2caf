//! Writes costs as the Rust source of a GPU's table.

use anyhow::{Context, Result};
use kestrelfft_compiler::target::Costs;

pub fn fields(mut costs: Costs) -> String {
    costs.fields_mut().into_iter().map(|(name, value)| format!("    {name}: {value:?},\n")).collect()
}

/// `source` with other values in its table.
pub fn replace_fields(source: &str, costs: Costs) -> Result<String> {
    const START: &str = "= Costs {\n";
    let (before, rest) = source.split_once(START).context("the file has no table of costs")?;
    let (_, after) = rest.split_once("};").context("the file's table of costs has no end")?;
    Ok(format!("{before}{START}{}}};{after}", fields(costs)))
}

#[cfg(test)]
mod tests {
    use kestrelfft_compiler::target::{Limits, Target};

    use super::*;

    #[test]
    fn only_the_values_that_differ_change_in_the_file() {
        let source = include_str!("../../compiler/src/target/h100.rs");
        let costs = Target::new(&Limits::default()).family.costs;
        let expected = source.replace(&format!("launch_us: {:?}", costs.launch_us), "launch_us: 99.5");
        assert_eq!(replace_fields(source, Costs { launch_us: 99.5, ..costs }).unwrap(), expected);
        assert!(expected != source && replace_fields("fn main() {}", costs).is_err());
    }
}
