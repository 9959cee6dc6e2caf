//! Checking one job from its plan to its numbers.

use std::fmt;

use kestrelfft::{Plan, Status};

use super::backend::{Operand, Operands, Scratch};
use super::convert::operation;
use super::device::WatchedDevice;
use super::error::{Error, Result};
use super::job_plan::{format, job_builder};
use crate::job::{Answer, Job, Memory, Model, Score};
use crate::problem::Problem;
use crate::require;

/// Below this, a pool's own rounding would decide whether a part of the scratch fits.
const LEAST_SLICED_SCRATCH: usize = 8192;

/// How a job fared. It prints as `kestrelfft check` reports it.
pub struct JobVerdict {
    /// What replays it.
    pub name: String,
    pub job: Job,
    /// The plan's description of itself, if it could be made.
    pub recipe: Option<String>,
    /// Whether it ran with less scratch than the plan asks for.
    pub was_sliced: bool,
    pub outcome: Result<Score>,
}

/// Plans the job, and checks that plan.
pub fn check_job(device: &WatchedDevice, name: impl fmt::Display, job: Job) -> JobVerdict {
    let (job, mut recipe, mut was_sliced) = (Job { problem: device.adapted(&job.problem), ..job }, None, false);
    let outcome = job_builder(&job).build(device).map_err(Error::from).and_then(|plan| {
        recipe = Some(plan.describe(operation(job.problem.operation))?);
        if let Some(cap) = scratch_cap(&plan, &job)? {
            let problem = Problem { scratch_cap: Some(cap), ..job.problem.clone() };
            match check_job_plan(device, &plan, &Job { problem, ..job.clone() }) {
                Err(Error::Library(refusal)) if may_lack_scratch(&job, &refusal)? => (),
                outcome => return outcome.inspect(|_| was_sliced = true),
            }
        }
        check_job_plan(device, &plan, &job)
    });
    JobVerdict { name: name.to_string(), job, recipe, was_sliced, outcome }
}

/// Enough for a part of the batch, if the job wants that and has a batch to cut.
fn scratch_cap(plan: &Plan, job: &Job) -> Result<Option<usize>> {
    let bytes = plan.info(operation(job.problem.operation))?.scratch_bytes;
    let has_batch = job.problem.first_batch_axis().is_some_and(|axis| job.problem.shape[axis] > 1);
    let is_sliced = job.sliced && has_batch && job.problem.overlap.is_none() && bytes >= LEAST_SLICED_SCRATCH;
    Ok(is_sliced.then_some(bytes / 4 * 3))
}

/// Only a batch whose items are apart is sure to run in slices.
fn may_lack_scratch(job: &Job, refusal: &kestrelfft::Error) -> Result<bool> {
    let model = Model::planned(job)?;
    let is_about_scratch = refusal.status() == Status::PoolLimit || refusal.sentence().contains("scratch has");
    Ok(is_about_scratch && (model.adds_frames || !model.summed_axes.is_empty()))
}

/// Checks a plan that should be the job's, by running it twice.
pub fn check_job_plan(device: &WatchedDevice, plan: &Plan, job: &Job) -> Result<Score> {
    check_reports(plan, &Model::planned(job)?)?;
    let model = Model::executed(job)?;
    let before = Memory::new(&model);
    let [first, second] = run(device, plan, &model, &before, [Scratch::Poisoned, Scratch::Any])?;
    let answer = Answer::new(&model, &before);
    let score = answer.judge(&model, &before, &first)?;
    answer.judge(&model, &before, &second).map_err(|fault| format!("in a second run, {fault}"))?;
    require!(answer.is_repeated(&model, &first, &second), "a second run on the same data gave other bits");
    Ok(score)
}

/// Runs a job on the given contents of some of its arrays, and returns those of `out`. It judges nothing.
pub fn run_job(device: &WatchedDevice, job: &Job, contents: &[(&str, &[u8])]) -> Result<Vec<u8>> {
    let (plan, model) = (job_builder(job).build(device)?, Model::executed(job)?);
    let mut before = Memory::new(&model);
    for &(name, bytes) in contents {
        let nth = job.arrays.iter().position(|array| array.name == name);
        let (nth, spot) = nth.and_then(|nth| Some((nth, before.spots[nth]?))).ok_or(format!("{name} is not used"))?;
        require!(bytes.len() == model.operands[nth].bytes(), "{name} does not have {} bytes", bytes.len());
        before.buffers[spot.buffer][spot.start..][..bytes.len()].copy_from_slice(bytes);
    }
    let [after] = run(device, &plan, &model, &before, [Scratch::Poisoned])?;
    Ok(after.bytes(Job::OUTPUT)[..model.operands[Job::OUTPUT].bytes()].into())
}

/// The buffers after each run, all of which start from `before`.
fn run<const N: usize>(
    device: &WatchedDevice,
    plan: &Plan,
    model: &Model,
    before: &Memory,
    scratches: [Scratch; N],
) -> Result<[Memory; N]> {
    let mut backend = device.backend()?;
    before.buffers.iter().try_for_each(|buffer| backend.add_buffer(buffer.len()).map(drop))?;
    let (operands, mut results) = (operands(model, before), scratches.map(|_| before.clone()));
    for (after, scratch) in results.iter_mut().zip(scratches) {
        before.buffers.iter().enumerate().try_for_each(|(nth, buffer)| backend.write(nth, 0, buffer))?;
        backend.execute(plan, &model.job.problem, &operands, scratch)?;
        after.buffers.iter_mut().enumerate().try_for_each(|(nth, buffer)| backend.read(nth, 0, buffer))?;
    }
    device.no_warnings().map(|()| results)
}

fn operands(model: &Model, memory: &Memory) -> Operands {
    let job = model.job;
    let mut operands = Operands {
        input_bytes: model.operands[Job::INPUT].bytes(),
        scalars: job.scalars.clone(),
        origin: job.origin.clone(),
        ..Operands::default()
    };
    for (nth, (array, spot)) in job.arrays.iter().zip(&memory.spots).enumerate() {
        let Some(spot) = spot else { continue };
        let offset = spot.start - spot.view;
        let view_bytes = offset + model.operands[nth].bytes();
        let operand = Operand { buffer: spot.buffer, view_start: spot.view, view_bytes, offset };
        match array.name.as_str() {
            name if job.is_named(nth) => operands.arrays.push((name.into(), operand)),
            "x" => operands.input = Some(operand),
            "out" => operands.output = Some(operand),
            "window" => operands.window = Some(operand),
            _ => operands.filter = Some(operand),
        }
    }
    operands
}

/// What the plan says of each array's format, size and use.
fn check_reports(plan: &Plan, model: &Model) -> Result<()> {
    let (job, info) = (model.job, plan.info(operation(model.job.problem.operation))?);
    for (nth, (array, operand)) in job.arrays.iter().zip(&model.operands).enumerate() {
        let name = array.name.as_str();
        let reported = match name {
            _ if job.is_named(nth) => {
                let info = plan.array_info(name)?;
                let (reported, due) = ((info.is_read, info.is_written), (operand.is_read, operand.is_written));
                require!(reported == due, "the plan reports (read, written) = {reported:?} for {name}");
                (Some(info.format), info.bytes)
            }
            "x" => (info.input_format, info.input_bytes),
            "out" => (info.output_format, info.output_bytes),
            "window" => (info.window_format, info.window_bytes),
            _ => (info.filter_format, info.filter_bytes),
        };
        let is_used = operand.is_read || operand.is_written;
        let due = if is_used { (Some(format(operand.format, 0)), operand.bytes()) } else { (None, 0) };
        require!(reported == due, "the plan reports {reported:?} as the format and bytes of {name}, not {due:?}");
    }
    Ok(())
}

impl fmt::Display for JobVerdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self { name, job, .. }, recipe) = (self, self.recipe.as_deref().unwrap_or("none"));
        match &self.outcome {
            Ok(score) => write!(out, "ok    {name}  {}  {} numbers  {recipe}", job.title(), score.judged),
            Err(failure) => write!(out, "FAIL  {name}\n      {failure}\n      {job}\n      plan: {recipe}"),
        }
    }
}
