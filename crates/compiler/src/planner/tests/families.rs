//! What each family's table makes of a GPU like those that it is for.

use rspirv::binary::Disassemble;

use super::*;
use crate::kernel::ModuleSpec;
use crate::target::{Family, Spills};

/// As their drivers report them.
fn gpus() -> [(&'static str, Limits); 13] {
    let gpu = |vendor_id, class, [least, most]: [u32; 2], max_subgroups, shared_kib: u32| Limits {
        vendor_id,
        class,
        subgroup_size: most,
        subgroup_sizes: [least, most],
        max_subgroups,
        controls_subgroups: true,
        shared_bytes: shared_kib << 10,
        processors: 0,
        ..large_limits()
    };
    let adreno = |model_id| Limits { model_id, ..gpu(0x5143, Class::Other, [64, 128], 16, 32) };
    [
        ("nvidia-data-centre", large_limits()),
        ("nvidia-consumer", Limits { processors: 128, memory_bytes: 24 << 30, ..large_limits() }),
        ("amd-gcn", gpu(0x1002, Class::Other, [64, 64], u32::MAX, 64)),
        ("amd-rdna", gpu(0x1002, Class::Discrete, [32, 64], u32::MAX, 64)),
        ("amd-rdna-integrated", gpu(0x1002, Class::Other, [32, 64], u32::MAX, 64)),
        ("intel-xe", gpu(0x8086, Class::Other, [8, 32], 64, 64)),
        ("intel-xe2", gpu(0x8086, Class::Other, [16, 32], 64, 128)),
        ("apple", gpu(0x106b, Class::Other, [4, 32], 256, 32)),
        ("adreno-6", adreno(0x0606_0001)),
        ("adreno-7", adreno(0x4305_0a01)),
        ("mali", gpu(0x13b5, Class::Other, [16, 16], 64, 32)),
        ("cpu", gpu(0x10005, Class::Cpu, [8, 8], 128, 32)),
        ("default", gpu(0x1010, Class::Other, [32, 32], 32, 16)),
    ]
}

fn gpu(family: &str) -> Target {
    Target::new(&gpus().into_iter().find(|(name, _)| *name == family).unwrap().1)
}

fn modules(target: &Target, kind: Kind, precision: Precision, shape: &[u64]) -> Vec<ModuleSpec> {
    passes(&target.adapt(problem(kind, precision, shape, Operation::Forward)), target).modules().cloned().collect()
}

fn listing(target: &Target, precision: Precision, len: u64) -> String {
    let module = &modules(target, Kind::Complex, precision, &[len])[0];
    rspirv::dr::load_words(compile(module).spirv()).unwrap().disassemble()
}

#[test]
fn each_gpu_gets_its_table() {
    let names = gpus().map(|(name, _)| name);
    assert_eq!(gpus().map(|(_, limits)| Target::new(&limits).family.name), names);
    assert!(Family::all().iter().map(|family| family.name).eq(names));
    assert!(Family::named("amd").unwrap_err().to_string().contains("amd-gcn, amd-rdna"));
}

#[test]
fn only_the_h100_was_measured() {
    let measured = Family::all().iter().filter(|family| !family.measured.is_empty());
    assert_eq!(Vec::from_iter(measured.map(|family| family.name)), ["nvidia-data-centre"]);
}

#[test]
fn kernels_fit_the_registers_and_are_valid_spirv() {
    let cases: [(Kind, Precision, &[u64]); 7] = [
        (Kind::Complex, Precision::F32, &[6000]),
        (Kind::Complex, Precision::F32, &[31 * 29]),
        (Kind::Complex, Precision::F64, &[31 * 4]),
        (Kind::Complex, Precision::F32, &[2003]),
        (Kind::Complex, Precision::F16, &[1 << 18]),
        (Kind::Real, Precision::F32, &[620, 900]),
        (Kind::Trig, Precision::F32, &[48, 50]),
    ];
    for target in gpus().map(|(name, _)| gpu(name)).iter().filter(|target| target.family.spills != Spills::Priced) {
        // No Mali has f64.
        for (kind, precision, shape) in
            cases.into_iter().filter(|of| (target.family.name, of.1) != ("mali", Precision::F64))
        {
            for spec in modules(target, kind, precision, shape) {
                let (module, context) = (compile(&spec), format!("{} {shape:?}", target.family.name));
                assert!(module.live_registers() <= target.most_live(module.threads()), "{context}");
                assert_valid(&module.spirv(), &context);
            }
        }
    }
}

#[test]
fn a_kernel_that_barely_fits_is_taken_to_save_a_pass() {
    let target = gpu("adreno-7");
    let fullness = |len| {
        let [spec] = &modules(&target, Kind::Complex, Precision::F32, &[len])[..] else { panic!("{len}") };
        f64::from(compile(spec).live_registers()) / f64::from(target.most_live(compile(spec).threads()))
    };
    assert!(fullness(8192) > 1.0 - target.family.doubtful_share && fullness(1024) < 1.0 - target.family.doubtful_share);
}

#[test]
fn if_no_kernel_fits_a_frugal_one_is_taken() {
    let live = |spare_registers| {
        let mut target = gpu("amd-gcn");
        target.family.spare_registers = spare_registers;
        let [spec] = &modules(&target, Kind::Complex, Precision::F32, &[512])[..] else { panic!("several passes") };
        compile(spec).live_registers()
    };
    assert!(live(256.0) < live(8.0));
}

#[test]
fn after_a_spill_the_next_pick_has_fewer_registers() {
    let needs = |target: &Target| {
        let spec = &modules(target, Kind::Complex, Precision::F32, &[4096])[0];
        (compile(spec).threads(), compile(spec).live_registers())
    };
    let (threads, live) = needs(&gpu("default"));
    assert!(needs(&gpu("default").having_spilled(threads, live)).1 < live);
}

#[test]
fn threads_move_16_bytes_where_the_rows_are_aligned() {
    let bundles = |family, kind, len| {
        let spec = modules(&gpu(family), kind, Precision::F32, &[len]).remove(0);
        let bundles = Vec::from_iter(spec.legs[0].steps.iter().filter_map(|step| Some(step.deal()?.bundle)));
        [bundles[0], bundles[bundles.len() - 1]]
    };
    for family in ["amd-gcn", "amd-rdna"] {
        assert_eq!([256, 1000, 1024].map(|len| bundles(family, Kind::Complex, len)), [[2, 2]; 3], "{family}");
        assert_eq!(bundles(family, Kind::Complex, 625), [1, 1], "{family}");
    }
    assert_eq!(bundles("amd-rdna", Kind::Real, 1024), [2, 1], "a row has 513 bins");
    assert_eq!(bundles("nvidia-data-centre", Kind::Complex, 1024), [1, 1]);
}

#[test]
fn kernels_ask_for_a_size_of_subgroup_where_there_is_a_choice() {
    let size =
        |target: &Target, len| compile(&modules(target, Kind::Complex, Precision::F32, &[len])[0]).subgroup_size();
    assert_eq!(["amd-rdna", "adreno-7", "amd-gcn"].map(|family| size(&gpu(family), 64)), [Some(32), Some(64), None]);
    assert_eq!([4, 23].map(|len| size(&gpu("intel-xe"), len)), [Some(16), Some(8)]);
    assert_eq!(size(&Target::new(&Limits { controls_subgroups: false, ..gpu("amd-rdna").limits }), 64), None);
}

/// In place, a thread stores where another has loaded.
#[test]
fn the_first_barrier_orders_device_memory_unless_the_gpu_does_so_itself() {
    const ORDERS_DEVICE_MEMORY: u32 = 0x40;
    let barriers = |target: &Target| {
        let listing = listing(target, Precision::F32, 4096);
        let semantics = |line: &str| {
            let named = format!("{} = OpConstant", line.split_whitespace().last().unwrap());
            let constant = listing.lines().find(|line| line.starts_with(&named)).unwrap();
            constant.split_whitespace().last().unwrap().parse::<u32>().unwrap() & ORDERS_DEVICE_MEMORY != 0
        };
        Vec::from_iter(listing.lines().filter(|line| line.contains("OpControlBarrier")).map(semantics))
    };
    assert_eq!(barriers(&gpu("apple"))[..2], [true, false]);
    assert_eq!(barriers(&large())[..2], [false, false]);
}

/// Metal compiles with fast math.
#[test]
fn the_sum_that_makes_a_long_twiddle_is_exact() {
    let exact_sums = |shape| {
        let specs = modules(&gpu("apple"), Kind::Complex, Precision::F32, shape);
        let listings = specs.iter().map(|spec| rspirv::dr::load_words(compile(spec).spirv()).unwrap().disassemble());
        listings.map(|listing| listing.matches("NoContraction").count()).sum::<usize>()
    };
    assert!(exact_sums(&[1 << 24]) > 0);
    assert_eq!(exact_sums(&[1024]), 0);
}

#[test]
fn a_driver_converts_f16_only_if_it_keeps_subnormal_numbers() {
    for f16_subnormals in [true, false] {
        let limits = gpu("adreno-7").limits;
        let target = Target::new(&Limits { abilities: Abilities { f16_subnormals, ..limits.abilities }, ..limits });
        let listing = listing(&target, Precision::F16, 64);
        assert_eq!(["OpFConvert", "DenormPreserve 16"].map(|words| listing.contains(words)), [f16_subnormals; 2]);
    }
}
