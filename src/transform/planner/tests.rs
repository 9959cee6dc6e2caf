//! The planner and the kernel compiler under invented device limits.

use std::io::Write;
use std::process::{Command, Stdio};

use super::*;
use crate::kernel::{Precision, compile};
use crate::transform::problem::{Kind, Operation, Problem};
use crate::vulkan::{DeviceType, Properties};

fn large() -> Machine {
    let machine = Machine::new(&Properties {
        device_type: DeviceType::Discrete,
        vendor_id: 0x10de,
        memory_bytes: 80 << 30,
        shared_bytes: 48 << 10,
        max_threads: 1024,
        subgroup_size: 32,
        processors: 132,
        ..Default::default()
    });
    Machine { int64: true, ..machine }
}

fn small() -> Machine {
    Machine::new(&Properties { shared_bytes: 16 << 10, max_threads: 128, subgroup_size: 128, ..Default::default() })
}

fn job(kind: Kind, precision: Precision, shape: &[u64], operation: Operation) -> Job {
    let batch = ((1 << 26) / shape.iter().product::<u64>()).max(1);
    Job::new(&Problem::packed(kind, precision, batch, shape), operation).unwrap()
}

fn recipe(job: &Job, machine: &Machine) -> Recipe {
    Recipe::new(job, &estimate(job, machine).unwrap(), &Variant::usual(job.operation), machine)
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
        assert_eq!(
            recipe(&job(kind, Precision::F32, shape, operation), &large()).passes.len(),
            trips,
            "{kind:?} {shape:?}"
        );
    }
}

#[test]
fn a_long_axis_needs_scratch_only_in_place() {
    let (job, machine) = (job(Kind::Complex, Precision::F32, &[1 << 19], Operation::Inverse), large());
    let in_place = Variant { in_place: true, overwrite_input: true, ..Variant::usual(job.operation) };
    assert_eq!(recipe(&job, &machine).scratch_bytes(3), [0, 0]);
    assert_eq!(
        Recipe::new(&job, &estimate(&job, &machine).unwrap(), &in_place, &machine).scratch_bytes(3),
        [3 << 22, 0]
    );
}

#[test]
fn every_contender_is_recalled_from_its_description() {
    let (job, machine) = (job(Kind::Real, Precision::F32, &[254, 360], Operation::Forward), large());
    for contender in rank(&job, &machine, Breadth { outlines: 3, schedules: 4 }).unwrap() {
        let strategy = contender.strategy(|kernel| contender.kernels[kernel].len() - 1);
        assert_eq!(recall(&job, &machine, &strategy.to_string()), Some(strategy));
    }
}

#[test]
fn kernels_keep_to_the_limits_and_are_valid_spirv() {
    let shapes: [&[u64]; 9] =
        [&[1], &[61], &[1009], &[16_384], &[10_007], &[1 << 30], &[(1 << 30) - 35], &[130, 77], &[2, 3, 4, 5, 6, 7, 8]];
    let operations = [Operation::Forward, Operation::Inverse, Operation::Convolve];
    let mut turn = 0;
    for (machine, shape) in [large(), small()].iter().flat_map(|machine| shapes.map(|shape| (machine, shape))) {
        for kind in [Kind::Complex, Kind::Real, Kind::Trig] {
            turn += 1;
            let precision = [Precision::F32, Precision::F64, Precision::F16, Precision::F32][turn % 4];
            let job = job(kind, precision, shape, operations[turn / 3 % if kind == Kind::Trig { 2 } else { 3 }]);
            for pass in recipe(&job, machine).passes {
                let (spec, module) = (&pass.kernel, compile(&pass.kernel));
                assert!(spec.threads <= machine.max_threads && spec.shared_bytes <= machine.shared_bytes, "{job}");
                assert_valid(&module.words, &job.to_string());
            }
        }
    }
}

#[test]
fn short_rows_are_never_stored_a_row_to_a_thread() {
    for (precision, len) in
        [Precision::F32, Precision::F64].into_iter().flat_map(|precision| (5..=32).map(move |len| (precision, len)))
    {
        let strategy = estimate(&job(Kind::Complex, precision, &[len], Operation::Forward), &large()).unwrap();
        let schedule = &strategy.schedules[0];
        assert!(schedule.radices[0].1.len() > 1 || schedule.regroup[1], "{precision:?}: {strategy}");
    }
}

#[test]
fn a_large_real_inverse_takes_one_copy_of_its_input_as_scratch() {
    for shape in [&[1024, 1024][..], &[256, 256, 256], &[90, 100, 110]] {
        let job = job(Kind::Real, Precision::F32, shape, Operation::Inverse);
        let (&columns, rows) = shape.split_last().unwrap();
        let input_bytes = job.batch() * rows.iter().product::<u64>() * (columns / 2 + 1) * 8;
        assert_eq!(recipe(&job, &large()).scratch_bytes(job.batch()).iter().sum::<u64>(), input_bytes, "{shape:?}");
    }
}
