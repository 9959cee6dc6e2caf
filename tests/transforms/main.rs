//! Transforms, judged as by `kestrelfft check`, which also replays any failure.

#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../support/blobs.rs"]
mod blobs;
#[path = "../support/linked.rs"]
mod linked;
#[path = "../support/ordering.rs"]
mod ordering;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../support/profile.rs"]
mod profile;
#[path = "../support/tables.rs"]
mod tables;

mod families;
mod general;
mod harness;
mod host;
mod isolation;
mod layouts;
mod lengths;
mod links;
mod plans;
mod refusals;
mod scratch;
mod thresholds;
mod tuning;
mod turns;
mod wrong_plans;
