//! Gathers the data that the cost model is fitted to. `docs/architecture.md` has the procedure.

use std::io::Write;

use super::job::Job;
use super::measure::time_all;
use super::planner::{self, Breadth, Contender, Rated};
use super::{Kind, Operation, Precision, Problem};
use crate::device::{Device, Options};

const BREADTH: Breadth = Breadth { outlines: 3, schedules: 120 };

/// Reads a case such as `r2c f32 1080x1920 64 forward`.
fn parse(case: &str) -> (Problem, Job) {
    let [kind, precision, shape, batch, operation] = Vec::from_iter(case.split_whitespace())[..] else {
        panic!("bad case: {case}")
    };
    let kind = [("c2c", Kind::Complex), ("r2c", Kind::Real), ("dct2", Kind::Trig)]
        .into_iter()
        .find(|(name, _)| *name == kind)
        .unwrap()
        .1;
    let operations =
        [("forward", Operation::Forward), ("inverse", Operation::Inverse), ("convolve", Operation::Convolve)];
    let operation = operations.into_iter().find(|(name, _)| *name == operation).unwrap().1;
    let precision = if precision == "f64" { Precision::F64 } else { Precision::F32 };
    let shape: Vec<u64> = shape.split('x').map(|len| len.parse().unwrap()).collect();
    let problem = Problem::packed(kind, precision, batch.parse().unwrap(), &shape);
    let job = Job::new(&problem, operation).unwrap();
    (problem, job)
}

/// The best `count / 2` schedules, and as many from among the rest.
fn thin_out(schedules: &mut Vec<Rated>, count: usize) {
    let rest = schedules.split_off(schedules.len().min(count / 2));
    let step = rest.len().div_ceil(count / 2).max(1);
    schedules.extend(rest.into_iter().step_by(step));
}

#[test]
#[ignore = "a measurement, for a real GPU"]
fn survey() {
    let variable = |name: &str| std::env::var(name).unwrap_or_else(|_| panic!("set {name}"));
    let per_kernel: usize = variable("SURVEY_SCHEDULES").parse().unwrap();
    let mut output = std::fs::File::create(variable("SURVEY_OUTPUT")).unwrap();
    let catalog = Device::open(Options::default()).unwrap().plans;
    for case in std::fs::read_to_string(variable("SURVEY_CASES")).unwrap().lines() {
        let (problem, job) = parse(case);
        let mut contenders = planner::rank(&job, &catalog.machine, BREADTH).unwrap();
        let fewest = contenders[0].kernels.len();
        let (best, is_small) = (contenders[0].time(), contenders[0].time() < 100.0);
        contenders.retain(|contender: &Contender| {
            is_small || contender.kernels.len() == fewest || contender.time() < 1.25 * best
        });
        for (rank, contender) in contenders.iter_mut().enumerate() {
            contender.kernels.iter_mut().for_each(|schedules| thin_out(schedules, per_kernel >> rank.min(1)));
        }
        for (contender, kernels) in contenders.iter().zip(time_all(&catalog, &problem, &job, &contenders).unwrap()) {
            for (kernel, times) in kernels.into_iter().enumerate() {
                for (pick, measured) in times.into_iter().enumerate() {
                    let (schedule, estimate) = &contender.kernels[kernel][pick];
                    let strategy = contender.strategy(|other| if other == kernel { pick } else { 0 });
                    let profile = &planner::profiles(&job, &strategy, &catalog.machine)[kernel];
                    let outline = format!("{}/{}", contender.outline, contender.outline.joined);
                    writeln!(
                        output,
                        "{case}\t{outline}\t{kernel}\t{schedule}\t{estimate:.2}\t{measured:.2}\t{profile:?}"
                    )
                    .unwrap();
                }
            }
        }
    }
}
