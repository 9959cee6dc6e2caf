//! The random jobs cover what they are meant to.

use crate::cases::{JobName, job_names};
use crate::job::{Array, Edge, FUNCTIONS, Job, Model, Number, OPERATORS, Parts};
use crate::precision::Precision;
use crate::problem::{Kind, Operation, Shift};

#[test]
fn a_name_replays_its_job() {
    let name: JobName = "job:3:14:512".parse().unwrap();
    assert_eq!((name, name.to_string()), (job_names(15, 3, &[512])[14], "job:3:14:512".into()));
    assert_eq!(name.job(), name.job());
    assert!(["job:3:14", "job:3:14:0", "job:3:x:512"].iter().all(|text| text.parse::<JobName>().is_err()));
}

#[test]
fn every_feature_is_drawn() {
    let jobs = Vec::from_iter(job_names(1000, 0, &[256]).into_iter().map(JobName::job));
    let mut missing = Vec::new();
    let mut wants = |feature: &dyn std::fmt::Display, has: &dyn Fn(&Job, &Model) -> bool| {
        if jobs.iter().filter(|job| has(job, &Model::planned(job).unwrap())).count() < 3 {
            missing.push(feature.to_string());
        }
    };
    let others = ["index", "freq", "size", "sum", "mean", "overlap_add"];
    let calls = FUNCTIONS.iter().chain(&others).map(|name| format!("{name}("));
    let operators = OPERATORS.concat().into_iter().chain(["**", "+="]).map(|operator| format!(" {operator} "));
    for word in calls.chain(operators).chain(["~", "[...]", "#", "6364136223846793005"].map(String::from)) {
        wants(&word, &|job, _| job.formulas().any(|(_, text)| text.contains(&word)));
    }
    for (&number, &parts) in Number::ALL.iter().flat_map(|number| Parts::ALL.iter().map(move |parts| (number, parts))) {
        for is_written in [false, true] {
            wants(&format!("{parts} {number}, written: {is_written}"), &|_, model| {
                let mut used =
                    model.operands.iter().filter(|array| if is_written { array.is_written } else { array.is_read });
                used.any(|array| (array.format.number, array.format.parts) == (number, parts))
            });
        }
    }
    for (&kind, &operation) in Kind::ALL.iter().flat_map(|kind| Operation::ALL.iter().map(move |next| (kind, next))) {
        for &precision in Precision::ALL.iter().filter(|_| (kind, operation) != (Kind::Trig, Operation::Convolve)) {
            wants(&format!("{kind} {operation} {precision}"), &|job, _| {
                !job.is_map()
                    && (job.problem.kind, job.problem.operation, job.problem.precision) == (kind, operation, precision)
            });
        }
    }
    for edge in Edge::ALL {
        wants(edge, &|job, _| job.input_frames.iter().any(|frames| frames.edge == *edge && frames.start < 0));
    }
    type Feature<T> = (&'static str, fn(&T) -> bool);
    let of_arrays: [Feature<Array>; 8] = [
        ("a crop", |array| array.layout.origin.iter().any(|&origin| origin > 0)),
        ("a shift", |array| array.layout.shift.contains(&Shift::Fft)),
        ("a negative stride", |array| array.layout.strides.iter().any(|&stride| stride < 0)),
        ("a stride of 0", |array| array.layout.strides.contains(&0)),
        ("a broadcast", |array| !array.broadcast.is_empty()),
        ("an unaligned view", |array| array.view % 2 == 1),
        ("imaginary parts first", |array| array.imag_offset < 0),
        ("a framed array", |array| !array.frames.is_empty()),
    ];
    of_arrays.iter().for_each(|(name, has)| wants(name, &|job, _| job.arrays.iter().any(has)));
    let of_jobs: [Feature<Job>; 13] = [
        ("an inverse map", |job| job.is_map() && job.problem.operation == Operation::Inverse),
        ("no formula", |job| job.formulas().count() == 0),
        ("a window", Job::has_window),
        ("a filter", Job::has_filter),
        ("a power spectrum", |job| job.problem.power),
        ("rank 8", |job| job.problem.shape.len() == 8),
        ("in place", |job| job.problem.overlap == Some(0)),
        ("an overlap", |job| job.problem.overlap.is_some_and(|overlap| overlap != 0)),
        ("a named array over the input", |job| job.overlapping > Job::OUTPUT),
        ("a shorter batch", |job| job.problem.run_batch.is_some()),
        ("an origin", |job| job.origin.iter().any(|&origin| origin > 1 << 24)),
        ("a crowd", |job| job.arrays.len() >= 22 && job.scalars.len() >= 30),
        ("frames along two axes", |job| job.input_frames.len() == 2),
    ];
    of_jobs.iter().for_each(|(name, has)| wants(name, &|job, _| has(job)));
    wants(&"no input", &|_, model| !model.operands[Job::INPUT].is_read);
    wants(&"no output", &|_, model| !model.operands[Job::OUTPUT].is_written);
    wants(&"three outputs", &|_, model| model.operands.iter().filter(|array| array.is_written).count() >= 3);
    wants(&"a sum over several axes", &|_, model| model.summed_axes.len() > 1 && !model.adds_frames);
    wants(&"output frames without a sum", &|job, model| !job.output_frames.is_empty() && !model.adds_frames);
    assert!(missing.is_empty(), "fewer than three jobs have {missing:#?}");
}
