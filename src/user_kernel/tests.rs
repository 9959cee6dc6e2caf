//! Fuzzes the interface reader, which must give an answer for any words. FUZZ_SEED and FUZZ_SCALE choose other runs.

use std::process::Command;

use super::kernel::Source;
use crate::error::Kind;

fn module(shader: &str, version: &str) -> Vec<u32> {
    let file = std::env::temp_dir().join(format!("kestrelfft-{}-{version}.spv", std::process::id()));
    let compiled = Command::new("glslangValidator").args(["--target-env", version, shader, "-o"]).arg(&file).output();
    assert!(compiled.unwrap().status.success());
    let bytes = std::fs::read(&file).unwrap();
    std::fs::remove_file(file).unwrap();
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
}

#[test]
fn any_damage_to_a_module_is_read_or_refused() {
    let setting = |name: &str| std::env::var(name).map_or(1, |value| value.parse::<u64>().unwrap());
    let modules = [
        module("shaders/copy.comp", "vulkan1.2"),
        module("examples-c/poisson.comp", "vulkan1.2"),
        module("examples-c/poisson.comp", "vulkan1.0"),
    ];
    let (mut random, mut answers) = (fastrand::Rng::with_seed(setting("FUZZ_SEED")), [0; 2]);
    for _ in 0..20_000 * setting("FUZZ_SCALE") {
        let mut code = random.choice(&modules).unwrap().clone();
        for _ in 0..random.u32(1..4) {
            // Declarations come first, and are most of what is read.
            let [at, other] = [(); 2].map(|()| random.usize(..code.len()).min(random.usize(..code.len())));
            match random.u32(..8) {
                0..3 => code[at] = random.u32(..80),
                3 => code[at] = code[other],
                4 => code[at] ^= 1 << random.u32(..32),
                5 => code[at] = code[at] & 0xffff_0000 | random.u32(..80),
                6 => code[at] = u32::MAX >> random.u32(..3),
                _ => code.truncate(at.max(other) + 1),
            }
        }
        let constants = Vec::from_iter(random.bool().then(|| (0, random.u32(..).to_ne_bytes().to_vec())));
        let outcome = Source { code, entry_point: c"main".into(), constants }.interface();
        answers[usize::from(outcome.is_ok())] += 1;
        assert!(
            outcome.err().is_none_or(|refusal| matches!(
                refusal.kind,
                Kind::BadData | Kind::InvalidArgument | Kind::Unsupported
            ))
        );
    }
    assert!(answers.iter().all(|&count| count > 1000), "{answers:?}");
}
