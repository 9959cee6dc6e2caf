//! The planner and the kernel compiler under invented device limits.

mod families;

use std::io::Write;
use std::process::{Command, Stdio};

use super::*;
use crate::descriptor::Descriptor;
use crate::format::Precision;
use crate::internal::table_jobs;
use crate::kernel::{Abilities, KernelSpec, Link, Table, compile};
use crate::problem::{INPUT, Kind, OUTPUT, Operation, Problem};
use crate::target::{BackEnd, Class, Limits, Processor, Target};

fn large_limits() -> Limits {
    Limits {
        class: Class::Discrete,
        vendor_id: 0x10de,
        memory_bytes: 80 << 30,
        shared_bytes: 48 << 10,
        max_threads: 1024,
        subgroup_size: 32,
        processors: 132,
        abilities: Abilities {
            int64: true,
            storage8: true,
            storage16: true,
            specials: [true; 2],
            f16_subnormals: true,
        },
        ..Default::default()
    }
}

fn large() -> Target {
    Target::new(&large_limits())
}

fn under_cuda() -> Target {
    let processor = Processor {
        threads: 2048,
        groups: 32,
        shared_bytes: 228 << 10,
        reserved_shared_bytes: 1024,
        has_clusters: true,
    };
    Target::new(&Limits { back_end: BackEnd::Cuda(processor), shared_bytes: 227 << 10, ..large_limits() })
}

fn small() -> Target {
    Target::new(&Limits { shared_bytes: 16 << 10, max_threads: 128, subgroup_size: 128, ..Default::default() })
}

fn problem(kind: Kind, precision: Precision, shape: &[u64], operation: Operation) -> Problem {
    let batch = ((1 << 26) / shape.iter().product::<u64>()).max(1);
    Descriptor::packed(kind, precision, batch, shape).problem(operation).unwrap()
}

fn passes(problem: &Problem, target: &Target) -> Passes {
    Passes::new(problem, &estimate(problem, target).unwrap(), &Variant::usual(problem.operation), target)
}

fn assert_valid(words: &[u32], context: &str) {
    let mut validator =
        Command::new("spirv-val").args(["--target-env", "vulkan1.2", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
    validator.stdin.take().unwrap().write_all(&bytes).unwrap();
    assert!(validator.wait().unwrap().success(), "{context}");
}

#[test]
fn a_large_device_takes_the_fewest_trips() {
    use Operation::{Convolve, Forward, Inverse};
    let cases: [(Kind, &[u64], Operation, usize); 12] = [
        (Kind::Complex, &[12_000], Forward, 1),
        (Kind::Complex, &[5003], Inverse, 1),
        (Kind::Complex, &[20, 12, 18], Forward, 1),
        (Kind::Complex, &[2048], Convolve, 1),
        (Kind::Real, &[1155], Inverse, 1),
        (Kind::Trig, &[24, 40], Forward, 1),
        (Kind::Complex, &[720_000], Forward, 2),
        (Kind::Complex, &[96, 120, 80], Inverse, 2),
        (Kind::Real, &[600, 800], Inverse, 2),
        (Kind::Real, &[250_000], Forward, 2),
        (Kind::Complex, &[100_003], Forward, 3),
        (Kind::Real, &[600, 800], Convolve, 3),
    ];
    for (kind, shape, operation, trips) in cases {
        let recipe = estimate(&problem(kind, Precision::F32, shape, operation), &large()).unwrap();
        assert_eq!(recipe.passes(), trips, "{kind:?} {shape:?}: {recipe}");
    }
}

#[test]
fn passes_are_linked_where_the_gpu_allows_and_the_batch_outgrows_its_cache() {
    let links = |target: &Target, batch: u64, shape: &[u64]| {
        let problem = Descriptor::packed(Kind::Complex, Precision::F32, batch, shape).problem(Operation::Forward);
        Vec::from_iter(estimate(&problem.unwrap(), target).unwrap().lineups.iter().map(|lineup| lineup.link))
    };
    assert!(matches!(links(&large(), 1000, &[240, 300])[..], [Some(Link::Relay { .. })]));
    assert!(matches!(links(&under_cuda(), 1000, &[128, 256])[..], [Some(Link::Cluster { .. })]));
    assert!(matches!(links(&under_cuda(), 100, &[800, 600])[..], [Some(Link::Relay { .. })]));
    assert_eq!(links(&large(), 10, &[240, 300]), [None; 2], "the cache holds the batch");
    assert_eq!(links(&large(), 10, &[4000, 3000]), [None; 2], "the cache does not hold one image");
    let unknown = Target::new(&Limits { vendor_id: 0, ..large_limits() });
    assert_eq!(links(&unknown, 1000, &[240, 300]), [None; 2], "nothing says that its workgroups get on");
}

#[test]
fn without_relays_a_batch_goes_in_chunks_if_the_cache_is_large_for_the_speed_of_memory() {
    let images = problem(Kind::Complex, Precision::F32, &[512, 512], Operation::Forward);
    let chunk = |problem: &Problem, cache_mib: f64, makes_progress: bool| {
        let mut target = Target::new(&Limits { vendor_id: 0, processors: 16, ..large_limits() });
        (target.family.processor_cache_bytes, target.family.makes_progress) = (cache_mib * 65536.0, makes_progress);
        passes(problem, &target).chunk
    };
    assert_eq!(chunk(&images, 24.0, false), Some(6));
    assert_eq!(chunk(&images, 24.0, true), None);
    assert_eq!(chunk(&problem(Kind::Complex, Precision::F32, &[256, 128], Operation::Forward), 1.0, false), None);
    assert_eq!(chunk(&problem(Kind::Complex, Precision::F32, &[512], Operation::Forward), 24.0, false), None);
}

#[test]
fn the_tables_of_the_longest_prime_have_plans() {
    let (len, padded) = ((1 << 30) - 35, 1 << 31);
    for table in [Table::Chirp { len }, Table::ChirpSpectrum { len, outputs: len, padded }] {
        let jobs = table_jobs(table, Precision::F32).unwrap();
        assert!(jobs.iter().any(|job| job.first + job.items == table.entries()));
        for job in jobs {
            let (problem, target) = (job.descriptor.problem(Operation::Forward).unwrap(), large());
            let variant = Variant { in_place: true, ..Variant::usual(Operation::Forward) }.settled(&problem);
            let passes = Passes::new(&problem, &estimate(&problem, &target).unwrap(), &variant, &target);
            assert!(
                (variant.in_place || !problem.operand(INPUT).is_read) && passes.most_items() >= job.items,
                "{problem}"
            );
            for module in passes.modules() {
                assert_valid(&compile(module).spirv(), &problem.to_string());
            }
        }
    }
}

#[test]
fn a_long_axis_needs_scratch_only_in_place() {
    let (problem, target) = (problem(Kind::Complex, Precision::F32, &[1 << 19], Operation::Inverse), large());
    let in_place = Variant { in_place: true, overwrite_input: true, ..Variant::usual(problem.operation) };
    assert_eq!(passes(&problem, &target).scratch_bytes(3), [0, 0]);
    assert_eq!(
        Passes::new(&problem, &estimate(&problem, &target).unwrap(), &in_place, &target).scratch_bytes(3),
        [3 << 22, 0]
    );
}

/// Otherwise the planner would list other schedules for them than those which tuning blobs name.
#[test]
fn no_built_in_formula_is_long() {
    let mut count = 0;
    for (kind, precision) in [Kind::Complex, Kind::Real]
        .into_iter()
        .flat_map(|kind| [Precision::F16, Precision::F32, Precision::F64].map(|precision| (kind, precision)))
    {
        for (operation, power) in
            [(Operation::Forward, true), (Operation::Inverse, false), (Operation::Convolve, false)]
        {
            let plain = Descriptor::packed(kind, precision, 3, &[64]);
            let descriptor = Descriptor { power, correlate: true, complex_window: kind == Kind::Complex, ..plain };
            let problem = descriptor.problem(operation).unwrap();
            let decomposition = estimate(&problem, &large()).unwrap().decomposition;
            for segment in stations::Stations::usual(&problem, &decomposition).segments {
                count += segment.formulas().inspect(|formula| assert!(!formula.is_long(), "{formula:?}")).count();
            }
        }
    }
    assert!(count >= 12, "{count}");
}

#[test]
fn every_candidate_is_recalled_from_its_description() {
    let (problem, target) = (problem(Kind::Real, Precision::F32, &[254, 360], Operation::Forward), under_cuda());
    let mut all = String::new();
    for candidate in rank(&problem, &target, Breadth { candidates: 16, lineups: 4 }).unwrap() {
        let recipe = candidate.recipe(|dispatch| candidate.dispatches[dispatch].len() - 1);
        all += &recipe.to_string();
        assert_eq!(recall(&problem, &target, &recipe.to_string()), Some(recipe));
    }
    assert!(["[relay", "[cluster", "] ["].iter().all(|kind| all.contains(kind)), "{all}");
}

#[test]
fn kernels_keep_to_the_limits_and_are_valid_spirv() {
    let shapes: [&[u64]; 9] =
        [&[1], &[61], &[1009], &[16_384], &[10_007], &[1 << 30], &[(1 << 30) - 35], &[130, 77], &[2, 3, 4, 5, 6, 7, 8]];
    let operations = [Operation::Forward, Operation::Inverse, Operation::Convolve];
    let mut turn = 0;
    for (target, shape) in [large(), small()].iter().flat_map(|target| shapes.map(|shape| (target, shape))) {
        for kind in [Kind::Complex, Kind::Real, Kind::Trig] {
            turn += 1;
            let precision = [Precision::F32, Precision::F64, Precision::F16, Precision::F32][turn % 4];
            let problem =
                problem(kind, precision, shape, operations[turn / 3 % if kind == Kind::Trig { 2 } else { 3 }]);
            for module in passes(&problem, target).modules() {
                let fits =
                    |leg: &KernelSpec| leg.threads <= target.max_threads && leg.shared_bytes <= target.shared_bytes;
                assert!(module.legs.iter().all(fits), "{problem}");
                assert_valid(&compile(module).spirv(), &problem.to_string());
            }
        }
    }
}

#[test]
fn short_rows_are_never_stored_a_row_to_a_thread() {
    for (precision, len) in
        [Precision::F32, Precision::F64].into_iter().flat_map(|precision| (5..=32).map(move |len| (precision, len)))
    {
        let recipe = estimate(&problem(Kind::Complex, precision, &[len], Operation::Forward), &large()).unwrap();
        let schedule = &recipe.lineups[0].schedules[0];
        assert!(schedule.radices[0].1.len() > 1 || schedule.regroup[1], "{precision:?}: {recipe}");
    }
}

#[test]
fn a_large_real_inverse_takes_one_copy_of_its_input_as_scratch() {
    for shape in [&[1024, 1024][..], &[256, 256, 256], &[90, 100, 110]] {
        let problem = problem(Kind::Real, Precision::F32, shape, Operation::Inverse);
        let (&columns, rows) = shape.split_last().unwrap();
        let input_bytes = problem.batch() * rows.iter().product::<u64>() * (columns / 2 + 1) * 8;
        assert_eq!(
            passes(&problem, &large()).scratch_bytes(problem.batch()).iter().sum::<u64>(),
            input_bytes,
            "{shape:?}"
        );
    }
}

#[test]
fn the_worked_example_of_placement_holds() {
    let ends = |problem: &Problem, variant: Variant| {
        let passes = Passes::new(problem, &estimate(problem, &large()).unwrap(), &variant.settled(problem), &large());
        Vec::from_iter(passes.list.iter().flat_map(|of| of.middles.iter().copied().chain(of.places[OUTPUT])))
    };
    let (input, output, scratch) = (Place::Operand(INPUT), Place::Operand(OUTPUT), Place::Scratch(0));
    let long = problem(Kind::Complex, Precision::F32, &[65_536], Operation::Forward);
    let usual = Variant::usual(Operation::Forward);
    assert_eq!(ends(&long, usual), [output, output]);
    assert_eq!(ends(&long, Variant { in_place: true, ..usual }), [scratch, output]);
    let image = problem(Kind::Real, Precision::F32, &[1024, 1024], Operation::Inverse);
    let usual = Variant::usual(Operation::Inverse);
    assert_eq!(ends(&image, usual), [scratch, output]);
    assert_eq!(ends(&image, Variant { overwrite_input: true, ..usual }), [input, output]);
}

#[test]
fn problems_and_recipes_are_spelled_as_tuning_blobs_hold_them() {
    let cases: [(Kind, Precision, &[u64], Operation, &str); 3] = [
        (
            Kind::Real,
            Precision::F32,
            &[6, 10],
            Operation::Inverse,
            "inverse f32 2>1 batch:7:7*36>7*60 complex:6:6*6>6*10 real:10:6*1>10*1",
        ),
        (Kind::Trig, Precision::F64, &[9], Operation::Forward, "forward f64 1>1 batch:7:7*9>7*9 dct2:9:9*1>9*1"),
        (
            Kind::Complex,
            Precision::F16,
            &[5],
            Operation::Convolve,
            "convolve f16 2>2 batch:7:7*5>7*5 complex:5:5*1>5*1",
        ),
    ];
    for (kind, precision, shape, operation, key) in cases {
        assert_eq!(Descriptor::packed(kind, precision, 7, shape).problem(operation).unwrap().to_string(), key);
    }
    let choice = "split(2048:halvesx512) [32*32 lanes=16 threads=512 shared=49152 split] \
                  [32*16 lanes=32 threads=512 shared=49152 split]";
    let problem = Descriptor::packed(Kind::Real, Precision::F32, 128, &[1 << 20]).problem(Operation::Forward).unwrap();
    assert_eq!(recall(&problem, &large(), choice).map(|recipe| recipe.to_string()).as_deref(), Some(choice));
}
