//! What formulas do not cost: passes, and compiling for new scalars.

use kestrelfft_verify::cases::job_names;
use kestrelfft_verify::job::{Job, Model};
use kestrelfft_verify::trial::{job_builder, operation, smallest_limits};
use kestrelfft_verify::{LayoutOptions, Problem};

use crate::harness::{assert_none, open};
use crate::support::signals::{bytes, floats};
use crate::support::*;

/// The same transform with the same padding and cropping, and nothing else.
fn bare(job: &Job) -> Job {
    let mut bare = Job::new(Problem {
        window: false,
        complex_window: false,
        power: false,
        correlate: false,
        ..job.problem.clone()
    });
    for (bare, array) in bare.arrays.iter_mut().zip(&job.arrays) {
        bare.layout = LayoutOptions { strides: Vec::new(), ..array.layout.clone() };
    }
    bare
}

#[test]
fn formulas_and_formats_add_no_pass_and_sums_at_most_one() {
    let (mut faults, mut most) = (Vec::new(), 0);
    let jobs = Vec::from_iter(job_names(100, 3, &[1 << 9, 1 << 14]).into_iter().map(|name| (name, name.job())));
    for device in [open(|builder| builder), open(smallest_limits)] {
        let plan = |job: &Job| job_builder(job).prepare(Prepare::NOTHING).build(&device).unwrap();
        for (name, job) in &jobs {
            let [own, bare] = [plan(job), plan(&bare(job))];
            let (model, operation) = (Model::planned(job).unwrap(), operation(job.problem.operation));
            let [passes, without] = [&own, &bare].map(|plan| plan.info(operation).unwrap().passes);
            most = most.max(without);
            if passes > without + usize::from(model.adds_frames || !model.summed_axes.is_empty()) {
                let [own, bare] = [own, bare].map(|plan| plan.describe(operation).unwrap());
                faults.push(format!("{name} takes {passes} passes for {without}: {own} for {bare}"));
            }
        }
    }
    assert_none(faults);
    assert!(most >= 3);
}

#[test]
fn new_scalars_and_origins_compile_nothing() {
    let device = TestDevice::open();
    let builder = Plan::builder(Kind::Map, Precision::F32, &[3]).global_shape(&[1000]).scalar("gain").scalar("bias");
    let plan = builder.load("x * gain ** 2 + bias * index(0)").build(&device).unwrap();
    let (pool, queue, compiled) = (device.pool(), device.queue(), device.logged("compiling"));
    assert!(compiled > 0);
    let input = queue.upload(&pool, &bytes([1.0, 2.0, 3.0])).unwrap();
    let cases =
        [(0.0, 1.0, 0, [0.0, 1.0, 2.0]), (1.0, 0.0, 7, [1.0, 2.0, 3.0]), (-3.0, 0.5, 997, [507.5, 517.0, 526.5])];
    // All are enqueued before any is read, so each must have kept its own values.
    let outputs = cases.map(|(gain, bias, origin, _)| {
        let output = pool.buffer(12);
        let arguments = Arguments::new(&input, &output).scalar("gain", gain).scalar("bias", bias).origin(&[origin]);
        queue.execute(&plan, Operation::Forward, &arguments).unwrap();
        output
    });
    assert_eq!(outputs.map(|output| floats(&queue.contents(&output))), cases.map(|case| case.3));
    assert_eq!(device.logged("compiling"), compiled);
}

#[test]
fn the_estimated_time_follows_the_work() {
    let device = open(|builder| builder);
    let time = |shape: &[usize]| {
        let plan = Plan::builder(Kind::Complex, Precision::F32, shape).axes(&[1]).prepare(Prepare::NOTHING);
        plan.build(&device).unwrap().info(Operation::Forward).unwrap().estimated_time.as_secs_f64()
    };
    assert_eq!(time(&[0, 1024]), 0.0);
    assert!((1.9..2.1).contains(&(time(&[1 << 17, 1024]) / time(&[1 << 16, 1024]))));
    assert!(time(&[1 << 16, 1021]) > time(&[1 << 16, 1024]), "a prime length costs more");
    assert!(time(&[1 << 6, 1 << 20]) > 1.5 * time(&[1 << 16, 1024]), "so does a second pass");
}
