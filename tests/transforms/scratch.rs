//! Where scratch comes from, and what happens when there is little.

use kestrelfft::{Arguments, Operation, Pool, Status};
use kestrelfft_verify::Problem;
use kestrelfft_verify::cases::{listed, problem};

use crate::harness::{Harness, assert_refused, random_input};

fn scratch_bytes(harness: &Harness, problem: &Problem) -> usize {
    let info = harness.info(problem);
    let bytes = if problem.overlap.is_some() { info.in_place_scratch_bytes } else { info.scratch_bytes };
    assert!(bytes > 0, "{problem} needs no scratch, so it tests nothing here");
    bytes
}

#[test]
fn a_batch_is_worked_in_slices_under_a_capped_pool() {
    let harness = Harness::small();
    let problems = listed(
        "c2c:f32:8192:batch=11:inverse:in-place:window:window-strides=8192,1
         c2c:f32:4099:batch=11:convolve:filter-strides=4099,1
         c2c:f32:4099:batch=11:signal-strides=-4100,1:run-batch=10
         c2c:f32:3x4099x4:axes=1
         r2c:f32:100x120:batch=11:inverse
         c2c:f16:100x120:batch=11",
    );
    harness.check(problems.into_iter().map(|problem| {
        let cap = scratch_bytes(&harness, &problem) * 2 / 5;
        Problem { scratch_cap: Some(cap), ..problem }
    }));
}

#[test]
fn scratch_shrinks_to_one_item_even_where_the_batch_is_not_the_slowest_axis() {
    Harness::small().check(listed(
        "c2c:f32:8192x8:axes=0:in-place:run-batch=1:scratch-cap=70000
         c2c:f32:2x2x8192:axes=0,2:in-place:scratch-cap=140000",
    ));
}

#[test]
fn scratch_comes_from_the_named_pool_for_one_execution() {
    let (harness, problem) = (Harness::small(), problem("c2c:f32:8192:batch=3:in-place"));
    let (plan, buffer) = (harness.plan(&problem), harness.holding(&random_input(&problem)));
    let pool = Pool::new(&harness.device).unwrap();
    let arguments = Arguments::new(&buffer, &buffer).scratch_pool(&pool);
    harness.queue.execute(&plan, Operation::Forward, &arguments).unwrap();
    harness.queue.finish().unwrap();
    let (stats, reported) = (pool.stats().unwrap(), scratch_bytes(&harness, &problem));
    assert!((1..=reported + 1024).contains(&stats.peak_used_bytes), "{} of {reported}", stats.peak_used_bytes);
    assert_eq!((stats.used_bytes, stats.pending_bytes), (0, 0));
}

#[test]
fn a_pool_too_small_for_one_item_is_refused_and_changes_nothing() {
    let (harness, problem) = (Harness::small(), problem("c2c:f32:8192:batch=3:in-place"));
    let (plan, input) = (harness.plan(&problem), random_input(&problem));
    let (buffer, pool) = (harness.holding(&input), Pool::builder().max_bytes(1024).build(&harness.device).unwrap());
    let arguments = Arguments::new(&buffer, &buffer).scratch_pool(&pool);
    assert_refused(harness.queue.execute(&plan, Operation::Forward, &arguments), Status::PoolLimit, &["1024"]);
    assert!(harness.contents(&buffer, input.len()) == input);
    assert_eq!(pool.stats().unwrap().used_bytes, 0);
}
