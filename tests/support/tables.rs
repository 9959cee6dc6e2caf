//! Planning as for another family of GPUs.

use kestrelfft::Device;
use kestrelfft::survey::Planner;
use kestrelfft_compiler::target::{Family, Target};

pub fn use_table(device: &Device, family: &str) {
    let planner = Planner::of(device).unwrap();
    planner.retarget(Target::of_family(&planner.target().limits, Family::named(family).unwrap()));
}
