//! A survey's file: JSON, with the GPU on the first line and a kernel on each of the others. A user's report
//! has notes among those.
//!
//! It names kernels and schedules, and holds nothing that the cost model counts. So it stays of use when the model
//! changes, for as long as the kernels do not.

use anyhow::{Context, Result, ensure};
use kestrelfft_compiler::kernel::Abilities;
use kestrelfft_compiler::planner::{self, Decomposition};
use kestrelfft_compiler::target::{BackEnd, Class, Family, Limits, Processor, Target};
use serde::{Deserialize, Serialize};

use crate::fit::{Survey, Timings};
use crate::problem::parse_problem;

#[derive(Serialize, Deserialize)]
pub struct Gpu {
    pub name: String,
    /// As tuning blobs name it.
    #[serde(default)]
    pub model: String,
    /// The name of its family. None: the one that its limits have.
    pub table: Option<String>,
    #[serde(with = "LimitsFields")]
    pub limits: Limits,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Limits")]
struct LimitsFields {
    #[serde(default, with = "BackEndNames")]
    back_end: BackEnd,
    vendor_id: u32,
    #[serde(default)]
    model_id: u32,
    #[serde(with = "ClassNames")]
    class: Class,
    processors: u32,
    memory_bytes: u64,
    shared_bytes: u32,
    max_threads: u32,
    subgroup_size: u32,
    #[serde(default)]
    subgroup_sizes: [u32; 2],
    #[serde(default)]
    max_subgroups: u32,
    #[serde(default)]
    controls_subgroups: bool,
    #[serde(flatten, with = "AbilitiesFields")]
    abilities: Abilities,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Abilities")]
struct AbilitiesFields {
    int64: bool,
    #[serde(default)]
    storage8: bool,
    #[serde(default)]
    storage16: bool,
    #[serde(default)]
    specials: [bool; 2],
    #[serde(default)]
    f16_subnormals: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BackEnd")]
enum BackEndNames {
    Vulkan,
    Cuda(#[serde(with = "ProcessorFields")] Processor),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Processor")]
struct ProcessorFields {
    threads: u32,
    groups: u32,
    shared_bytes: u32,
    reserved_shared_bytes: u32,
    #[serde(default)]
    has_clusters: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Class")]
enum ClassNames {
    Discrete,
    Cpu,
    Other,
}

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    pub problem: String,
    pub decomposition: String,
    /// Its place among the decomposition's kernels, or that of its first leg.
    pub pass: usize,
    /// Lineups, each with its microseconds.
    pub times: Vec<(String, f64)>,
}

/// A line that one of the tool's commands printed.
#[derive(Serialize, Deserialize)]
pub struct Note {
    pub command: String,
    pub line: String,
}

/// The methods, and the bits of the axes that share a kernel.
pub fn name_of(decomposition: &Decomposition) -> String {
    format!("{decomposition}joined={}", decomposition.joined)
}

/// The GPU that a survey was made on.
pub fn gpu(survey: &str) -> Result<Gpu> {
    // An editor may have put a byte order mark first.
    let first = survey.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    serde_json::from_str(first).context("the survey's first line does not describe a GPU")
}

pub fn target(survey: &str) -> Result<Target> {
    let Gpu { table, limits, .. } = gpu(survey)?;
    let is_possible = limits.max_threads >= 128 && limits.shared_bytes >= 16 << 10;
    ensure!(is_possible, "the survey's GPU has less than Vulkan's least workgroup");
    let named = |name: String| Ok(Target::of_family(&limits, Family::named(&name)?));
    table.map_or(Ok(Target::new(&limits)), named)
}

/// Lineups that the planner no longer lists are left out.
pub fn read(survey: &str) -> Result<Survey> {
    let target = target(survey)?;
    let kernel = |(number, line)| serde_json::from_str(line).with_context(|| format!("line {number} is not a kernel"));
    let is_timing = |(_, line): &(u32, &str)| serde_json::from_str::<Note>(line).is_err() && !line.trim().is_empty();
    let kernels: Vec<Kernel> =
        (1..).zip(survey.lines()).skip(1).filter(is_timing).map(kernel).collect::<Result<_>>()?;
    let (mut found, mut problems) = (Vec::new(), Vec::new());
    for of_problem in kernels.chunk_by(|a, b| a.problem == b.problem) {
        let problem =
            target.adapt(parse_problem(&of_problem[0].problem).with_context(|| of_problem[0].problem.clone())?);
        let (listed, mut ways) = (planner::decompositions(&problem, &target), Vec::new());
        for way in of_problem.chunk_by(|_, next| next.pass > 0) {
            let Some(decomposition) = listed.iter().find(|one| name_of(one) == way[0].decomposition) else { continue };
            let start = found.len();
            for kernel in way {
                let is_timed = kernel.times.iter().all(|(_, us)| *us > 0.0);
                ensure!(is_timed, "{} has a time that is not positive", kernel.problem);
                let like = kernel.times.first().map_or("", |(name, _)| name);
                let listed = planner::outlines(&problem, decomposition, (kernel.pass, like), &target);
                let timed = listed.into_iter().filter_map(|(lineup, outline)| {
                    let name = lineup.to_string();
                    kernel.times.iter().find(|(timed, _)| *timed == name).map(|(_, us)| (outline, *us))
                });
                found.extend(Some(Timings::from_iter(timed)).filter(|timings| !timings.is_empty()));
            }
            ways.extend(Some(start..found.len()).filter(|places| places.len() == way.len()));
        }
        problems.extend((!ways.is_empty()).then_some(ways));
    }
    ensure!(!found.is_empty(), "the survey has no timing of a kernel that the planner lists");
    Ok(Survey { target, kernels: found, problems })
}
