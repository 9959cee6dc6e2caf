//! Transforms, judged as by `kestrelfft check --cuda`.

use kestrelfft_verify::Problem;
use kestrelfft_verify::cases::{listed, random_general, random_layout, sample};
use kestrelfft_verify::trial::{WatchedDevice, check};

use crate::job::{self, Job, SIMPLE, small};
use crate::stream::Stream;
use crate::support::stand_in::alone;
use crate::support::*;

pub fn check_all(builder: DeviceBuilder, problems: Vec<Problem>) {
    let device = WatchedDevice::open_cuda(builder, None).unwrap();
    let verdicts = problems.iter().map(|problem| check(&device, problem));
    let failures = Vec::from_iter(verdicts.filter(|one| one.outcome.is_err()).map(|one| one.to_string()));
    assert!(!problems.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_kind_of_transform_in_each_precision() {
    let list = "c2c:f32:1024:batch=3
                c2c:f64:6x10x7:inverse
                c2c:f16:360:batch=5
                r2c:f32:30x50:inverse
                r2c:f64:127:batch=3
                c2c:f32:1019
                r2c:f32:256:batch=30:signal-strides=64,1:window:power
                c2c:f64:45:batch=3:convolve:correlate:window:complex-window
                c2c:f32:8:batch=999:overlap=-516
                r2c:f32:8:batch=999:overlap=0
                c2c:f32:64:batch=0";
    alone(|| check_all(Device::builder(), listed(list)));
}

#[test]
fn random_layouts() {
    alone(|| check_all(Device::builder(), sample(20, 5, |random| random_layout(1 << 10, random))));
}

/// Here these sizes take several passes, and their launches are split.
#[test]
fn random_layouts_on_a_small_device() {
    alone(|| check_all(small(), sample(10, 6, |random| random_layout(1 << 14, random))));
}

#[test]
fn random_lines_on_general_kernels() {
    alone(|| check_all(Device::builder(), sample(20, 8, |random| random_general(1 << 11, random))));
}

#[test]
fn many_random_layouts_on_the_stand_in_of_the_oldest_gpu() {
    alone(|| check_all(Device::builder().index(1), sample(150, 7, |random| random_layout(1 << 12, random))));
}

#[test]
fn shared_memory_beyond_48_kib_is_used_unless_it_is_limited() {
    const LONG: &str = "c2c:f32:16384:batch=2000";
    alone(|| {
        let shared_bytes = |builder: DeviceBuilder| {
            let recipe =
                job::unprepared_plan(&builder.open_cuda().unwrap(), LONG).describe(Operation::Forward).unwrap();
            let (_, rest) = recipe.split_once("shared=").unwrap();
            rest.split([' ', ']']).next().unwrap().parse::<u32>().unwrap()
        };
        assert!(shared_bytes(Device::builder()) > 48 << 10);
        assert!(shared_bytes(Device::builder().max_shared_bytes(48 << 10)) <= 48 << 10);
        check_all(Device::builder(), listed(&format!("{LONG}:run-batch=2")));
    });
}

#[test]
fn the_shorthands_of_c_and_rust_transform_both_ways() {
    alone(|| {
        let device = job::open();
        let (plan, stream) = (job::plan(&device, SIMPLE), Stream::new(&device));
        for text in [SIMPLE, &format!("{SIMPLE}:inverse")] {
            let mut job = Job::new(&device, text);
            job.load(&stream).unwrap();
            match job.operation() {
                Operation::Forward => stream.forward(&plan, job.input(), job.output()).unwrap(),
                _ => stream.inverse(&plan, job.input(), job.output()).unwrap(),
            }
            job.check(&stream).unwrap();

            job.load(&stream).unwrap();
            let (direction, input, output) = (job.operation() as i32, job.input().as_ptr(), job.output().as_ptr());
            crate::call!(kfft_cuda_fft(plan.as_raw(), direction, input, output, stream.raw as _)).unwrap();
            job.check(&stream).unwrap();
            job.assert_input_kept(&stream);
        }
    });
}
