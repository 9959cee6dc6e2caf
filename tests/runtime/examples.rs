//! The programs in `examples-c/`. Each checks its own results, and fails if they are wrong.

use crate::toolchain::{self, Linkage};

#[test]
fn every_example_builds_and_passes_its_own_check() {
    let files = std::fs::read_dir("examples-c").unwrap().map(|entry| entry.unwrap().path());
    let sources = Vec::from_iter(files.filter(|file| file.extension().is_some_and(|extension| extension == "c")));
    assert!(!sources.is_empty());
    for source in sources {
        let mut example = toolchain::command(toolchain::build(source.to_str().unwrap(), Linkage::Shared));
        // The examples open the default device, so the loader adds the layer, which then prints its messages.
        let printed = toolchain::stdout(example.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"));
        assert!(printed.ends_with("All correct.\n") && !printed.contains("Validation"), "{source:?}:\n{printed}");
    }
}
